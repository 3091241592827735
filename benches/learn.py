"""Compares learned sizes with a fixed one on real YARN: python3 benches/learn.py target/release/sparkrig [JOB...]

Each job runs on eight days' data. On each day it runs twice, in turn: with plain spark-submit and the fixed size of the
textbook rule, and through sparkrig with `from = "last"`. A failed run is tried again, as a scheduler would.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any, NamedTuple

REPOSITORY = Path(__file__).resolve().parent.parent
JOBS = ["join", "aggregation", "udf"]
# TPC-H scale factors: they grow, but the second day is nearly empty and the fourth has 4 times its share.
DAYS = [0.5, 0.001, 0.6, 4 * 0.65, 0.7, 0.75, 0.8, 0.85]
SPIKE_DAY = 4
JUDGED_DAYS = 4
# Nodes have the usual 4g for each core. Each keeps 1 core and 1g for its system, and offers the rest.
SHAPE, OFFERED = "3x4x16g", ["3", "3", "15360", "yarn.scheduler.maximum-allocation-mb=15360"]
MEMORY_CHECK = ["yarn.nodemanager.pmem-check-enabled=true", "yarn.nodemanager.resource.memory.enforced=false"]
MAX_MEMORY, MAX_TIME = 0.5, 1.2
MAX_TRIES = 3


class Try(NamedTuple):
    day: int
    has_failed: bool
    seconds: float
    gib_seconds: float


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def generate(folder: Path) -> None:
    generator = Path(output(REPOSITORY / "scripts/provide/python", "tpch")) / "tpchgen-cli"
    for day, scale in enumerate(DAYS, 1):
        tables = ["--tables=lineitem,orders,customer", "--parts=6", "--compression=ZSTD(1)"]
        subprocess.run([generator, "parquet", f"-s{scale}", *tables, "--quiet", f"-o{folder}/day-{day}"], check=True)


def configure(folder: Path, spark: str) -> None:
    for name in ("conf", "fixed", "learned"):
        (folder / name).mkdir()
    # Three JVMs share this machine's cores, so both sides do without the optimising compiler.
    (folder / "conf/spark-defaults.conf").write_text(f"""
        spark.master yarn
        spark.yarn.jars local:{spark}/jars/*
        spark.yarn.stagingDir {folder}/staging
        spark.ui.enabled false
        spark.eventLog.enabled true
        spark.driver.defaultJavaOptions -XX:TieredStopAtLevel=1
        spark.executor.defaultJavaOptions -XX:TieredStopAtLevel=1
        spark.yarn.am.extraJavaOptions -XX:TieredStopAtLevel=1
    """)
    (folder / "sparkrig.toml").write_text(f"""
        [profile.nightly]
        cluster = "{SHAPE}"
        conf = {{ "spark.eventLog.dir" = "{folder}/learned" }}
        sizing = {{ from = "last" }}
    """)


def newest_application(manager: str) -> Any:
    """YARN's own account of it, once it has let go of every container."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while True:
        with direct.open(f"{manager}/ws/v1/cluster/apps") as reply:
            application = max(json.load(reply)["apps"]["app"], key=lambda application: application["id"])
        if application["state"] in ("FINISHED", "FAILED", "KILLED"):
            return application
        time.sleep(0.3)


def run_day(launcher: list[str], job: str, day: int, manager: str) -> list[Try]:
    tries: list[Try] = []
    line = [*launcher, "--name", job, str(REPOSITORY / "benches/learn_jobs.py"), job, f"{Path.cwd()}/day-{day}"]
    while len(tries) < MAX_TRIES and all(earlier.has_failed for earlier in tries):
        start = time.perf_counter()
        ran = subprocess.run(line, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        if ran.returncode != 0:
            print(ran.stderr[-2000:], file=sys.stderr)
        tries.append(Try(day, ran.returncode != 0, seconds, newest_application(manager)["memorySeconds"] / 1024))
    return tries


def describe(tries: list[Try]) -> str:
    figures = (f"{run.seconds:5.1f} s {run.gib_seconds:5.0f} GiB-s{' FAILED' * run.has_failed}" for run in tries)
    return ", ".join(figures)


def measure(job: str, sparkrig: str, plain: list[str], manager: str) -> tuple[list[Try], list[Try]]:
    launchers = {"fixed": plain, "learned": [sparkrig, "--profiles-file=sparkrig.toml", "--profile=nightly"]}
    tries: dict[str, list[Try]] = {side: [] for side in launchers}
    for day in range(1, len(DAYS) + 1):
        today = {side: run_day(launchers[side], job, day, manager) for side in sorted(launchers, reverse=day % 2 == 0)}
        review = json.loads(output(sparkrig, "review", "last", *launchers["learned"][1:], "--format=json"))
        keys = ("instances", "cores", "memory", "memoryOverhead")
        size = " x ".join(filter(None, (review["properties"].get(f"spark.executor.{key}") for key in keys)))
        print(f"{job:12} day {day}  fixed {describe(today['fixed'])}  learned {describe(today['learned'])}  {size}")
        for side in tries:
            tries[side] += today[side]
    return tries["fixed"], tries["learned"]


def goals(job: str, fixed: list[Try], learned: list[Try]) -> dict[str, bool]:
    old, new = ([run for run in side if run.day > len(DAYS) - JUDGED_DAYS] for side in (fixed, learned))
    memory = sum(run.gib_seconds for run in new) / sum(run.gib_seconds for run in old)
    seconds = sum(run.seconds for run in new) / sum(run.seconds for run in old)
    failed_days = [run.day for run in learned if run.has_failed]
    return {
        f"{job}: {memory:.2f} of the memory-seconds (goal: at most {MAX_MEMORY})": memory <= MAX_MEMORY,
        f"{job}: {seconds:.2f} times the time (goal: at most {MAX_TIME})": seconds <= MAX_TIME,
        f"{job}: {len(failed_days)} failures (goal: at most one, at the spike)": failed_days in ([], [SPIKE_DAY]),
    }


def main() -> int:
    sparkrig, yarn = str(Path(sys.argv[1]).resolve()), REPOSITORY / "scripts/clusters/yarn"
    spark, java = (output(REPOSITORY / "scripts/provide" / tool, "4.3.0") for tool in ("spark", "java"))
    os.environ.update(SPARK_HOME=spark, JAVA_HOME=java, SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    os.environ["SPARKRIG_SPARK_SUBMIT"] = f"{spark}/bin/spark-submit"
    results: dict[str, bool] = {}
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        configure(Path(work), spark)
        generate(Path(work))
        hadoop, manager = output(yarn, "up", f"{work}/yarn", *OFFERED, *MEMORY_CHECK).split()
        try:
            os.environ.update(HADOOP_CONF_DIR=hadoop, SPARK_CONF_DIR=f"{work}/conf")
            textbook = json.loads(output(sparkrig, "size", SHAPE, "--format=json"))["properties"]
            sizes = [f"--conf={key}={value['value']}" for key, value in textbook.items()]
            print("fixed:", *sizes)
            plain = [f"{spark}/bin/spark-submit", *sizes, f"--conf=spark.eventLog.dir={work}/fixed"]
            for job in sys.argv[2:] or JOBS:
                results |= goals(job, *measure(job, sparkrig, plain, manager))
        finally:
            subprocess.run([yarn, "down", f"{work}/yarn"], check=True)
    for goal, is_met in results.items():
        print("met:   " if is_met else "MISSED:", goal)
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
