"""Gives the Spark session of a notebook or a script the team's profiles. Call `activate` before the first session."""

from __future__ import annotations

import functools
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from typing import Any, Callable, Sequence

__all__ = ["Error", "activate"]


class Error(RuntimeError):
    """sparkrig cannot apply the profiles. The message says why."""


def activate(*profiles: str, options: Sequence[str] = ()) -> None:
    """Starts this process's Spark through sparkrig, with these profiles and any other options of a launch."""
    import pyspark

    if "PYSPARK_GATEWAY_PORT" in os.environ:
        print(
            "sparkrig: Spark is already running, since it started this program; it keeps its settings", file=sys.stderr
        )
        return
    if isinstance(options, str):
        raise Error('options must be a list of words, such as ["--conf", "spark.a=b"]')
    package = os.path.dirname(pyspark.__file__)
    variables, notes = _environment_under_exec([*(f"--profile={name}" for name in profiles), *options], package)
    if "SPARKRIG_OPTIONS" not in variables:
        print("sparkrig: SPARKRIG_DISABLE is set, so no profile applies", file=sys.stderr)
        return
    is_connected = "SPARK_CONNECT_MODE_ENABLED" in os.environ and _has_connect_session()
    if pyspark.SparkContext._gateway is not None or is_connected:
        # A notebook's first cell is often run again.
        if variables["SPARKRIG_OPTIONS"] == os.environ.get("SPARKRIG_OPTIONS") and (_has_started or is_connected):
            print("sparkrig: a session is already running, with these same options", file=sys.stderr)
            return
        raise Error(
            "a Spark session is already running, or has run, and it keeps the settings that it started with; "
            "restart Python or the kernel, and call sparkrig.activate() before the first session"
        )
    sys.stderr.write(notes)
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    folders = variables.get("PYTHONPATH", "").split(os.pathsep)
    sys.path[:0] = [folder for folder in folders if folder and folder not in inherited]
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
    if "SPARKRIG_KEEP_WARM" in variables:
        _load(variables["SPARKRIG_KEEP_WARM"])
    context: Any = sys.modules[pyspark.SparkContext.__module__]
    launch = getattr(context.launch_gateway, "__wrapped__", context.launch_gateway)
    context.launch_gateway = _with_trace(launch, package)


_has_started = False


def _environment_under_exec(options: Sequence[str], package: str) -> tuple[dict[str, str], str]:
    """The variables, and sparkrig's notes. `sparkrig env` would not print a secret, such as a Connect token."""
    script = "import json, os; print(json.dumps(dict(os.environ)))"
    line = [_program(), "exec", *options, "--", sys.executable, "-I", "-S", "-c", script]
    if "--dry-run" in options:
        raise Error("activate() has no dry run; `sparkrig exec --dry-run` shows what a session gets")
    environment = {**os.environ, "SPARKRIG_PYSPARK": package}
    ran = subprocess.run(line, env=environment, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise Error(ran.stderr.strip())
    variables: dict[str, str] = json.loads(ran.stdout)
    variables.pop("SPARKRIG_PYSPARK", None)
    return variables, ran.stderr


def _load(path: str) -> None:
    """Under `sparkrig exec`, Python loads this file as it starts."""
    spec: Any = importlib.util.spec_from_file_location("sparkrig_keep_warm", path)
    spec.loader.exec_module(importlib.util.module_from_spec(spec))


def _has_connect_session() -> bool:
    module = sys.modules.get("pyspark.sql.connect.session")
    return module is not None and module.SparkSession.getActiveSession() is not None


def _with_trace(launch: Callable[..., Any], package: str) -> Callable[..., Any]:
    """A notebook shows what Python prints, but not always what its child processes do."""

    @functools.wraps(launch)
    def launch_with_trace(*arguments: Any, **named: Any) -> Any:
        global _has_started
        with tempfile.NamedTemporaryFile("r", encoding="utf-8") as log:
            os.environ.update(SPARKRIG_SESSION_LOG=log.name, SPARKRIG_PYSPARK=package)
            try:
                gateway = launch(*arguments, **named)
                _has_started = True
                return gateway
            finally:
                del os.environ["SPARKRIG_SESSION_LOG"], os.environ["SPARKRIG_PYSPARK"]
                sys.stderr.write(log.read())

    return launch_with_trace


def _program() -> str:
    """The one that came in the same wheel. A kernel's PATH often lacks its environment."""
    packages = os.path.dirname(os.path.dirname(__file__))
    folders = [os.path.join(packages, "bin"), os.path.join(packages, "../../../bin"), sysconfig.get_path("scripts")]
    program = shutil.which("sparkrig", path=os.pathsep.join(folders)) or shutil.which("sparkrig")
    if program is None:
        raise Error("the sparkrig program is not beside this module or on PATH; install the package again")
    return program
