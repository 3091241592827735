"""Times Spark's start with and without sparkrig: python3 benches/start.py target/release/sparkrig [SPARK_VERSION...]"""

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
JOBS = REPOSITORY / "benches/start_jobs"
SPARKS = ["3.5.10", "4.3.0"]
# The least that each has been measured at, less the noise between runs.
MIN_WARM, MIN_FAST_START, MIN_LONG = 1.3, 2.0, 1.0


def provide(*tool: str) -> Path:
    return Path(subprocess.check_output([REPOSITORY / "scripts/provide" / tool[0], *tool[1:]], text=True).strip())


def medians(commands: list[list[str]], env: dict[str, str], rounds: int) -> list[float]:
    """Takes the commands in turn, so that all meet the same load. Each must print what the first does."""
    times: list[list[float]] = [[] for _ in commands]
    results = set()
    for _ in range(rounds):
        for command, taken in zip(commands, times, strict=True):
            start = time.perf_counter()
            ran = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
            taken.append(time.perf_counter() - start)
            results.add(ran.stdout)
            if ran.returncode or len(results) > 1:
                sys.exit(f"{command} failed, or gave another result:\n{ran.stdout}{ran.stderr}")
    return [statistics.median(taken) for taken in times]


def environment(version: str, root: Path) -> dict[str, str]:
    """That of a user whose home is ROOT, with this Spark and its Python package."""
    home = provide("spark", version, "--as-shipped")
    (root / "conf").mkdir(exist_ok=True)
    shutil.copy(REPOSITORY / "examples/conf/log4j2.properties", root / "conf")
    return {name: os.environ[name] for name in ("PATH", "JAVA_HOME") if name in os.environ} | {
        "HOME": str(root),
        "SPARK_HOME": str(home),
        "SPARKRIG_SPARK_SUBMIT": str(home / "bin/spark-submit"),
        "SPARK_CONF_DIR": str(root / "conf"),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": str(provide("python", "notebook") / "python"),
        "PYTHONPATH": ":".join(map(str, [home.parent, *home.glob("python/lib/py4j*.zip")])),
    }


def measure(sparkrig: str, version: str, root: Path) -> bool:
    shutil.copytree(JOBS, root, dirs_exist_ok=True)
    env = environment(version, root)
    python = env["PYSPARK_PYTHON"]
    start = time.perf_counter()
    subprocess.run([sparkrig, "warm"], env=env, stderr=subprocess.DEVNULL, check=True)
    print(f"`sparkrig warm` took {time.perf_counter() - start:.0f} s")

    spark_submit, fast = env["SPARKRIG_SPARK_SUBMIT"], ["--profile", "fast-start"]
    pytest = [python, "-m", "pytest", "-qq", "test_suite.py"]
    goals = {"warm": MIN_WARM, "fast-start": MIN_FAST_START}
    is_met = True
    for label, job, starts, rounds, least in [
        ("a query", ["query.py"], [[spark_submit], [sparkrig], [sparkrig, *fast]], 5, goals),
        ("a pytest suite", pytest, [[], [sparkrig, "exec", "--"], [sparkrig, "exec", *fast, "--"]], 3, goals),
        ("a long job", ["long.py"], [[spark_submit], [sparkrig]], 2, {"warm": MIN_LONG}),
        ("a long job", ["long.py"], [[spark_submit], [sparkrig, *fast]], 1, {"fast-start": 0.0}),
    ]:
        plain, *others = medians([start + job for start in starts], env, rounds)
        row = f"Spark {version:6} {label:14}  plain {plain:5.1f} s"
        for (name, goal), seconds in zip(least.items(), others, strict=True):
            row += f"  {name} {seconds:5.1f} s: {plain / seconds:.2f} times" + (f" (goal: {goal})" if goal else "")
            is_met &= plain / seconds >= goal
        print(row, flush=True)
    return is_met


def main() -> None:
    sparkrig, results = str(Path(sys.argv[1]).resolve()), []
    for version in sys.argv[2:] or SPARKS:
        with tempfile.TemporaryDirectory() as root, contextlib.chdir(root):
            results.append(measure(sparkrig, version, Path(root).resolve()))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
