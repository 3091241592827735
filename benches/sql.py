"""Times SQL jobs with and without the profiles: python3 benches/sql.py target/release/sparkrig [CASE...]

Every launch of a job has the same cores and memory, and must give the same rows.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from start import JOBS, REPOSITORY, environment, medians, provide

WITH_COMET = "4.1.4"
PLAIN, BY_HAND, FAST_SQL, BOTH = "plain", "Comet by hand", "fast-sql", "fast-sql,with-comet"
OWN_SCAN = "and Comet's scan"
MIN_FAST_SQL, MIN_BOTH, MIN_OVER_BY_HAND, MIN_UNTUNED = 1.5, 5.0, 1.6, 1 / 1.1
MIN_KEPT_QUERY, MIN_KEPT_SUITE = 7.0, 5.0
TPCH = [f"q{number}" for number in range(1, 23)]
TPCDS = [f"q{number}" for number in range(1, 100, 6)]
# Those that hold the most in memory.
LARGEST = ["q9", "q18", "q21"]


@dataclass
class Timed:
    queries: float
    whole: float


@dataclass
class Bench:
    sparkrig: str
    root: Path
    is_met: bool = True

    def judge(self, label: str, ratio: float, goal: float) -> None:
        print(f"  {label}: {ratio:.2f} times (goal: {goal:.2f})", flush=True)
        self.is_met &= ratio >= goal

    def launches(self, env: dict[str, str], options: list[str]) -> dict[str, list[str]]:
        """Each gets the memory that sizing would give the job as one heap."""
        plan = subprocess.check_output([self.sparkrig, "--dry-run", "--format=json", *options], env=env)
        properties = json.loads(plan)["properties"]
        key = "spark.executor.memory" if "spark.executor.memory" in properties else "spark.driver.memory"
        sized = {key: entry["value"] for key, entry in properties.items() if entry["source"] == "sizing"}
        memory = int(sized[key][:-1]) * (1024 if sized[key].endswith("g") else 1)
        plain = [env["SPARKRIG_SPARK_SUBMIT"], *options, *confs(sized)]
        jar = str(provide("maven", "org.apache.datafusion", "comet-spark-spark4.1_2.13", "1.2.0"))
        by_manual = {
            "spark.jars": jar,
            "spark.driver.extraClassPath": jar,
            "spark.executor.extraClassPath": jar,
            "spark.plugins": "org.apache.spark.CometPlugin",
            "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
            "spark.memory.offHeap.enabled": "true",
            "spark.memory.offHeap.size": f"{memory - memory // 3}m",
            key: f"{memory // 3}m",
        }
        with_profiles = {name: [self.sparkrig, "--profile", name, *options] for name in (FAST_SQL, BOTH)}
        own_scan = with_profiles[BOTH] + confs({"spark.comet.scan.enabled": "true"})
        return {PLAIN: plain, BY_HAND: plain + confs(by_manual), OWN_SCAN: own_scan, **with_profiles}

    def compare(
        self, title: str, env: dict[str, str], names: list[str], job: list[str], options: list[str] | None = None
    ) -> dict[str, Timed]:
        print(title, flush=True)
        launches = self.launches(env, options or ["--master", "local[2]"])
        times: dict[str, Timed] = {}
        expected = None
        for name in names:
            start = time.perf_counter()
            line = [*launches[name], str(REPOSITORY / "benches/sql_jobs.py"), *job]
            ran = subprocess.run(line, env=env, capture_output=True, text=True, check=False)
            whole = time.perf_counter() - start
            if ran.returncode:
                sys.exit(f"{name} failed:\n{ran.stderr[-5000:]}")
            result = json.loads(ran.stdout.splitlines()[-1])
            expected = expected or result["rows"]
            if differing := [query for query, rows in result["rows"].items() if rows != expected[query]]:
                sys.exit(f"{name} gave other rows for {differing}")
            times[name] = Timed(sum(result["seconds"].values()), whole)
            print(f"  {name:20} queries {times[name].queries:6.1f} s, whole launch {whole:6.1f} s", flush=True)
        return times

    def machine(self, version: str, gib: int = 6) -> dict[str, str]:
        """One on which sizing gives a local job this much memory. The first launch with Comet fetches it."""
        env = environment(version, self.root) | {"SLURM_MEM_PER_NODE": str(4 * 1024 * gib)}
        (self.root / "conf/spark-defaults.conf").write_text(f"spark.jars.ivy {self.root}/ivy\nspark.ui.port 0\n")
        if version == WITH_COMET and not (self.root / "ivy").exists():
            (self.root / "empty.py").touch()
            subprocess.run([self.sparkrig, "--profile", BOTH, "empty.py"], env=env, capture_output=True, check=True)
        return env

    def job(self, name: str, scale: int, queries: list[str] | None = None) -> list[str]:
        data = provide("tpc", "tpcds" if name == "tpcds" else "tpch", str(scale))
        jar = provide("maven", "org.apache.spark", "spark-sql_2.13", WITH_COMET, "tests")
        return [name, str(data), str(self.root), *([str(jar), *queries] if queries else [])]

    def tpch(self) -> None:
        title = f"TPC-H at scale 3, Spark {WITH_COMET}"
        times = self.compare(
            title, self.machine(WITH_COMET), [PLAIN, FAST_SQL, BY_HAND, BOTH, OWN_SCAN], self.job("tpch", 3, TPCH)
        )
        self.judge(FAST_SQL, times[PLAIN].queries / times[FAST_SQL].queries, MIN_FAST_SQL)
        self.judge(BOTH, times[PLAIN].queries / times[BOTH].queries, MIN_BOTH)
        self.judge(f"{BOTH}, against {BY_HAND}", times[BY_HAND].queries / times[BOTH].queries, MIN_OVER_BY_HAND)

    def other_sparks(self) -> None:
        for version in ("3.5.10", "4.3.0"):
            title = f"TPC-H at scale 3, Spark {version}"
            times = self.compare(title, self.machine(version), [PLAIN, FAST_SQL], self.job("tpch", 3, TPCH))
            self.judge(FAST_SQL, times[PLAIN].queries / times[FAST_SQL].queries, MIN_FAST_SQL)

    def never_much_slower(self, title: str, env: dict[str, str], job: list[str]) -> None:
        times = self.compare(title, env, [PLAIN, FAST_SQL, BOTH], job)
        for name in (FAST_SQL, BOTH):
            self.judge(name, times[PLAIN].queries / times[name].queries, MIN_UNTUNED)

    def untuned(self) -> None:
        env = self.machine(WITH_COMET)
        self.never_much_slower("Every sixth query of TPC-DS at scale 1", env, self.job("tpcds", 1, TPCDS))
        self.compare("Writing JSON for the next job", env, [PLAIN], self.job("write_json", 3))
        for name in ("json_to_parquet", "skewed_join", "python_function"):
            self.never_much_slower(name, env, self.job(name, 3))

    def large(self) -> None:
        env = self.machine(WITH_COMET, gib=2)
        self.never_much_slower("TPC-H's largest queries at scale 10, in 2g", env, self.job("tpch", 10, LARGEST))
        self.never_much_slower("Padded rows, in 2g", env, self.job("padded", 10))

    def yarn(self) -> None:
        env = self.machine(WITH_COMET)
        with yarn_cluster(self.root / "yarn", env) as conf:
            options = ["--master", "yarn", "--num-executors", "1", "--executor-cores", "2"]
            options += confs({"spark.yarn.jars": f"local:{env['SPARK_HOME']}/jars/*", "spark.driver.memory": "2g"})
            title = "TPC-H at scale 3, on YARN with its memory check on"
            env |= {"HADOOP_CONF_DIR": conf, "SPARKRIG_CLUSTER": "auto"}
            self.compare(title, env, [PLAIN, BOTH], self.job("tpch", 3, TPCH), options)

    def keep_warm(self) -> None:
        print("keep-warm, Spark 4.3.0", flush=True)
        shutil.copytree(JOBS, self.root, dirs_exist_ok=True)
        env = self.machine("4.3.0")
        python = str(provide("python", "connect") / "python")
        pytest = next(provide("python", "notebook").parent.glob("lib/*/site-packages"))
        env |= {"PYSPARK_PYTHON": python, "PYTHONPATH": f"{env['PYTHONPATH']}:{pytest}"}
        kept = [self.sparkrig, "exec", "--profile", "keep-warm", "--"]
        suite = [python, "-m", "pytest", "-qq", "test_suite.py"]
        cases = [
            ("a query", [env["SPARKRIG_SPARK_SUBMIT"], "query.py"], [python, "query.py"], MIN_KEPT_QUERY),
            ("a pytest suite", suite, suite, MIN_KEPT_SUITE),
        ]
        try:
            for label, plain, command, goal in cases:
                (first,) = medians([kept + command], env, 1)
                before, after = medians([plain, kept + command], env, 3)
                self.judge(
                    f"{label}, plain {before:.1f} s, first {first:.1f} s, then {after:.2f} s", before / after, goal
                )
                subprocess.run([self.sparkrig, "warm", "--stop"], env=env, capture_output=True, check=True)
        finally:
            subprocess.run([self.sparkrig, "warm", "--stop"], env=env, capture_output=True, check=True)


def confs(settings: dict[str, str]) -> list[str]:
    return [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]


@contextlib.contextmanager
def yarn_cluster(folder: Path, env: dict[str, str]) -> Iterator[str]:
    """One node, with room for the application master and an executor of 7g. It gives HADOOP_CONF_DIR."""
    script = REPOSITORY / "scripts/clusters/yarn"
    settings = ["yarn.nodemanager.pmem-check-enabled=true", "yarn.nodemanager.resource.memory.enforced=false"]
    try:
        up = [str(script), "up", str(folder), "1", "4", "8192", *settings]
        yield subprocess.check_output(up, env=os.environ | {"SPARK_HOME": env["SPARK_HOME"]}, text=True).split()[0]
    finally:
        subprocess.run([script, "down", folder], check=False)


def main() -> None:
    sparkrig = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as root, contextlib.chdir(root):
        bench = Bench(sparkrig, Path(root).resolve())
        cases: dict[str, Callable[[], None]] = {
            "tpch": bench.tpch,
            "other-sparks": bench.other_sparks,
            "untuned": bench.untuned,
            "large": bench.large,
            "yarn": bench.yarn,
            "keep-warm": bench.keep_warm,
        }
        if unknown := set(sys.argv[2:]) - cases.keys():
            sys.exit(f"{', '.join(unknown)}: no such case; there are {', '.join(cases)}")
        for name in sys.argv[2:] or cases:
            cases[name]()
    sys.exit(0 if bench.is_met else 1)


if __name__ == "__main__":
    main()
