"""Writes and reads a table with the shipped profiles on real Spark: python3 scripts/prove-profiles.py SPARKRIG

It fetches jars from Maven Central, so CI does not run it. More arguments choose Sparks and libraries: `4.3.0 avro`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("SPARKRIG_CACHE", Path.home() / ".cache/sparkrig"))
# Spark 3.5, and the newest 4.x that has a release of each library.
RELEASES = ["3.5.10", "4.1.4", "4.3.0"]
FORMATS = ["delta", "iceberg", "avro"]

PROFILES = """
[job.tables]
application = "tables.py"

[job.tables.conf]
"spark.master" = "local[1]"
"spark.ui.enabled" = false
"spark.jars.ivy" = "${{ ivy }}"
"spark.sql.shuffle.partitions" = 1
"spark.databricks.delta.snapshotPartitions" = 1
"spark.sql.warehouse.dir" = "${{ root }}/warehouse"

[profile.lake]
extends = ["with-iceberg"]

[profile.lake.conf]
"spark.sql.catalog.lake" = "org.apache.iceberg.spark.SparkCatalog"
"spark.sql.catalog.lake.type" = "hadoop"
"spark.sql.catalog.lake.warehouse" = "${{ root }}/lake"
"""
JOB = """import sys
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
for name in sys.argv[1:]:
    table = "lake.db.numbers" if name == "iceberg" else name + "_numbers"
    spark.sql(f"CREATE TABLE {table} USING {name} AS SELECT id FROM range(5)")
    print("read", name, sum(row.id for row in spark.table(table).collect()))
"""


def failures(sparkrig: str, release: str, wanted: list[str], root: Path) -> list[str]:
    """Launches once, with all the libraries that this Spark has a release of."""
    home = subprocess.check_output([REPOSITORY / "scripts/provide/spark", release], text=True).strip()
    env = os.environ | {
        "SPARKRIG_SPARK_SUBMIT": f"{home}/bin/spark-submit",
        "SPARK_HOME": home,
        "SPARK_CONF_DIR": str(root),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1",
        "PYSPARK_PYTHON": sys.executable,
    }
    (root / "sparkrig.toml").write_text(PROFILES)
    (root / "tables.py").write_text(JOB)

    def run(formats: list[str], *options: str) -> subprocess.CompletedProcess[str]:
        profiles = ",".join("lake" if name == "iceberg" else f"with-{name}" for name in formats)
        line = [sparkrig, "run", "tables", "--var", f"ivy={CACHE}/ivy", "--profile", profiles, *options, "--", *formats]
        return subprocess.run(line, check=False, cwd=root, env=env, capture_output=True, text=True, timeout=900)

    lacking = [name for name in wanted if "no release of" in run([name], "--dry-run").stderr]
    formats = [name for name in wanted if name not in lacking]
    ran = run(formats)
    failed = [name for name in formats if f"read {name} 10\n" not in ran.stdout]
    for name in wanted:
        outcome = "has no release" if name in lacking else "FAILED" if name in failed else "wrote and read a table"
        print(f"Spark {release}: with-{name} {outcome}", flush=True)
    print(*(line for line in ran.stderr.splitlines() if line.startswith("warning[")), sep="\n", end="")
    if failed:
        print(ran.stdout[-3000:], ran.stderr[-3000:], sep="\n")
    return failed


def main() -> None:
    sparkrig, has_failed = str(Path(sys.argv[1]).resolve()), False
    wanted = [name for name in FORMATS if name in sys.argv] or FORMATS
    for release in [word for word in sys.argv[2:] if word not in FORMATS] or RELEASES:
        with tempfile.TemporaryDirectory() as root:
            has_failed |= bool(failures(sparkrig, release, wanted, Path(root).resolve()))
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
