"""Leads a local session to the Connect server that Spark keeps for its settings. Python loads this as it starts.

Only the builder knows all of those settings, so `getOrCreate` asks sparkrig for the server's folder.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys

# Each Python of the command loads this file, so it imports little until a session starts.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any, Callable, Iterator

FOLDER = os.path.dirname(__file__)
MODULE = "pyspark.sql.session"
SERVER_CLASS = "org.apache.spark.sql.connect.service.SparkConnectServer"
DISCOVERY = "SPARK_LOCAL_CONNECT_DISCOVERY"
# These tell terminals, tests, kernels and earlier sessions apart. The server does not get them, so they need not match.
WITHHELD = ("COLORTERM", "COLUMNS", "LINES", "STY", "TERM", "TMUX", "TMUX_PANE", "WINDOWID", DISCOVERY)
WITHHELD_STARTS = (
    *("GNOME_TERMINAL_", "ITERM_", "JPY_", "KITTY_", "KONSOLE_", "PYTEST_", "SSH_", "TERM_", "VSCODE_"),
    *("SPARK_CONNECT_AUTHENTICATE_TOKEN", "SPARK_CONNECT_MODE_ENABLED"),
)
# A server has one name, however many applications use it.
NOT_OF_SERVER = ("spark.app.name", "spark.api.mode", "spark.remote")

locks: dict[str, IO[str]] = {}
server: dict[str, str] = {}


def get_or_create(original: Callable[[Any], Any], builder: Any) -> Any:
    from pyspark import SparkContext

    options = dict(builder._options)
    is_elsewhere = "SPARK_REMOTE" in os.environ or not str(options.get("spark.remote", "local")).startswith("local")
    has_jvm = SparkContext._gateway is not None or "PYSPARK_GATEWAY_PORT" in os.environ
    if "SPARKRIG_KEEP_WARM" not in os.environ or is_elsewhere or has_jvm:
        return original(builder)
    if "spark.remote" in options:
        options["spark.master"] = options["spark.remote"]

    def connect(values: dict[str, Any]) -> Any:
        os.environ[DISCOVERY] = os.path.join(server["folder"], "server.json")
        own = type(builder)()
        own._options = {**values, "spark.remote": server["master"], "spark.local.connect.reuse": "true"}
        own._options.pop("spark.master", None)
        return original(own)

    if server and has_session():
        return connect(options)
    with environment_of_server(options):
        found = which_server()
        if found:
            server.update(found)
            import_client()
            with lock(found["folder"]) as is_alone:
                session = connect({"spark.local.connect.server.port": free_port()})
                if is_alone:
                    # An earlier run may have cached files that have changed since.
                    session.catalog.clearCache()
                # A session keeps these, while a server drops them as it starts.
                for key in [key for key in options if not key.startswith("spark.")]:
                    session.conf.set(key, options[key])
                return session
    return original(builder)


@functools.lru_cache(maxsize=None)
def import_client() -> None:
    """It brings pandas and gRPC. To search their objects for garbage would take a third of a short run."""
    import gc

    was_enabled = gc.isenabled()
    gc.disable()
    try:
        importlib.import_module("pyspark.sql.connect.session")
        gc.freeze()
    except ImportError as error:
        raise RuntimeError('keep-warm needs Spark\'s client: pip install "pyspark[connect]"') from error
    finally:
        if was_enabled:
            gc.enable()


def has_session() -> bool:
    session = importlib.import_module("pyspark.sql.connect.session").SparkSession
    return (session.getActiveSession() or session._get_default_session()) is not None


@contextlib.contextmanager
def environment_of_server(options: dict[str, Any]) -> Iterator[None]:
    import json

    before = dict(os.environ)
    values = [f"{key}={value}" for key, value in options.items() if key not in NOT_OF_SERVER]
    # A session's workers import from the working folder. A server's start in another.
    folders = [os.getcwd(), *(it for it in before.get("PYTHONPATH", "").split(os.pathsep) if it not in (FOLDER, ""))]
    changed = {
        "SPARKRIG_SERVERS_BUILDER": json.dumps(values),
        "PYTHONPATH": os.pathsep.join(folders),
        "PYSPARK_PYTHON": before.get("PYSPARK_PYTHON", sys.executable),
    }
    withheld = [name for name in before if name in WITHHELD or name.startswith(WITHHELD_STARTS)]
    for name in withheld:
        del os.environ[name]
    os.environ.update(changed)
    try:
        yield
    finally:
        for name in changed:
            del os.environ[name]
        # Spark has set some of them itself.
        os.environ.update({name: before[name] for name in before if name not in os.environ})


def which_server() -> dict[str, str] | None:
    """Plans the server's launch, and shows its trace."""
    import json
    import subprocess

    line = [os.path.join(os.path.dirname(FOLDER), "bin", "spark-submit"), "--class", SERVER_CLASS]
    environment = {**os.environ, "SPARKRIG_WHICH_SERVER": "1", "SPARK_HOME": os.path.dirname(FOLDER)}
    ran = subprocess.run(line, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if ran.returncode != 0:
        raise RuntimeError(ran.stderr.strip())
    sys.stderr.write(ran.stderr)
    # `spark-env.sh` may have printed something first.
    found: dict[str, str] | None = json.loads(ran.stdout.splitlines()[-1])
    return found


@contextlib.contextmanager
def lock(folder: str) -> Iterator[bool]:
    """Tells whether no other process uses this server. Until this one ends, no new server takes its place."""
    import fcntl

    if folder not in locks:
        locks[folder] = open(os.path.join(folder, "users"), "a")  # noqa: SIM115
    try:
        fcntl.flock(locks[folder], fcntl.LOCK_EX | fcntl.LOCK_NB)
        is_alone = True
    except BlockingIOError:
        fcntl.flock(locks[folder], fcntl.LOCK_SH)
        is_alone = False
    try:
        yield is_alone
    finally:
        fcntl.flock(locks[folder], fcntl.LOCK_SH)


def free_port() -> int:
    """Spark would take the usual port, which two servers that start together could both find free."""
    import socket

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def patch(module: Any) -> None:
    builder = module.SparkSession.Builder
    original = getattr(builder.getOrCreate, "__wrapped__", builder.getOrCreate)
    builder.getOrCreate = functools.wraps(original)(lambda self: get_or_create(original, self))


class Finder:
    """Patches PySpark's module once it has been imported, which takes too long to do unasked."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != MODULE:
            return None
        from importlib.util import find_spec

        sys.meta_path.remove(self)
        spec: Any = find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_patch(module: Any) -> None:
            execute(module)
            if module.__name__ == MODULE:
                patch(module)

        spec.loader.exec_module = execute_and_patch
        return spec


def load_hidden_module() -> None:
    """The machine or the project may have a `sitecustomize` too, behind this one."""
    own = sys.modules.pop(__name__)
    sys.path[:] = [folder for folder in sys.path if folder != FOLDER]
    try:
        importlib.import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


if MODULE in sys.modules:
    patch(sys.modules[MODULE])
else:
    sys.meta_path.insert(0, Finder())
if __name__ == "sitecustomize":
    load_hidden_module()
