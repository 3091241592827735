"""Gives the Spark session of a notebook or a script the team's profiles. Call `activate` before the first session."""

import functools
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
    line = [_program(), "env", *(f"--profile={profile}" for profile in profiles), *options, "--format=json"]
    environment = {**os.environ, "SPARKRIG_PYSPARK": package}
    ran = subprocess.run(line, env=environment, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise Error(ran.stderr.strip())
    variables = json.loads(ran.stdout)
    if pyspark.SparkContext._gateway is not None:
        # A notebook's first cell is often run again.
        if variables["SPARKRIG_OPTIONS"] == os.environ.get("SPARKRIG_OPTIONS") and _has_started:
            print("sparkrig: a session is already running, with these same options", file=sys.stderr)
            return
        raise Error(
            "a Spark session is already running, or has run, and its JVM keeps the settings that it started with; "
            "restart Python or the kernel, and call sparkrig.activate() before the first session"
        )
    os.environ.update(variables)
    context: Any = sys.modules[pyspark.SparkContext.__module__]
    launch = getattr(context.launch_gateway, "__wrapped__", context.launch_gateway)
    context.launch_gateway = _with_trace(launch, package)


_has_started = False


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
