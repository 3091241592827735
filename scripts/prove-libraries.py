"""Tries each row of the table of libraries on real Spark: python3 scripts/prove-libraries.py target/debug/sparkrig

For each library, a job that uses it must fail without it, and sparkrig must say why. With sparkrig's own fix the job
must then run, and earn no finding. A library that needs a server must get as far as calling one on loopback.

More arguments choose Sparks and libraries, as in `4.3.0 delta`. Without them, a row for some Sparks is tried on the
first and the last release of its range, and a row for every Spark on two.
"""

import json
import os
import re
import shlex
import socketserver
import subprocess
import sys
import tempfile
import threading
import tomllib
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
LAST_RELEASES = ["3.3.4", "3.4.4", "3.5.10", "4.0.5", "4.1.4", "4.2.1", "4.3.0"]
FOR_EVERY_SPARK = ["3.5.10", "4.3.0"]
CACHE = Path(os.environ.get("SPARKRIG_CACHE", Path.home() / ".cache/sparkrig"))

SESSION = "from pyspark.sql import SparkSession\nspark = SparkSession.builder.getOrCreate()\n"
FILES = 'spark.range(3).write.format("{0}").save("{0}")\nassert spark.read.format("{0}").load("{0}").count() == 3\n'
JDBC = 'spark.read.format("jdbc").option("url", "{}").option("query", "select 1 x").load().collect()\n'
# Each job, and the settings that are the job's own. PORT is that of the server on loopback.
JOBS: dict[str, tuple[str, dict[str, str]]] = {
    "delta": (FILES.format("delta"), {"spark.databricks.delta.snapshotPartitions": "1"}),
    "avro": (FILES.format("avro"), {}),
    "iceberg": (
        (
            'spark.sql("CREATE TABLE lake.db.t (id bigint) USING iceberg")\n'
            'spark.sql("ALTER TABLE lake.db.t ADD PARTITION FIELD id")\n'
            'spark.range(3).writeTo("lake.db.t").append()\n'
            'assert spark.table("lake.db.t").count() == 3\n'
        ),
        {
            "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
            "spark.sql.catalog.lake.type": "hadoop",
            "spark.sql.catalog.lake.warehouse": "ROOT/lake",
        },
    ),
    "hudi": (
        (
            'rows = spark.range(3).selectExpr("id", "id ts")\n'
            'rows.write.format("hudi").option("hoodie.table.name", "t").option("hoodie.metadata.enable", "false")'
            '.option("hoodie.embed.timeline.server", "false").save("ROOT/hudi")\n'
            'assert spark.read.format("hudi").load("ROOT/hudi").count() == 3\n'
        ),
        {},
    ),
    "kafka": (
        (
            'spark.read.format("kafka").option("kafka.bootstrap.servers", "127.0.0.1:PORT").option("subscribe", "t")'
            '.option("kafka.default.api.timeout.ms", "1000").option("kafka.request.timeout.ms", "500").load().count()\n'
        ),
        {},
    ),
    "s3a": (
        'spark.read.text("s3a://bucket/key")\n',
        {
            "spark.hadoop.fs.s3a.endpoint": "http://127.0.0.1:PORT",
            "spark.hadoop.fs.s3a.endpoint.region": "us-east-1",
            "spark.hadoop.fs.s3a.path.style.access": "true",
        },
    ),
    "azure": (
        'spark.read.text("abfs://data@account.localhost/key")\n',
        {
            "spark.hadoop.fs.azure.abfs.endpoint": "127.0.0.1:PORT",
            "spark.hadoop.fs.azure.always.use.https": "false",
            "spark.hadoop.fs.azure.networking.library": "JDK_HTTP_URL_CONNECTION",
            "spark.hadoop.fs.azure.account.hns.enabled": "true",
            "spark.hadoop.fs.azure.account.key": "bm90IGEga2V5",
        },
    ),
    "gcs": (
        'spark.read.text("gs://bucket/key")\n',
        {
            "spark.hadoop.fs.gs.storage.root.url": "http://127.0.0.1:PORT/",
            "spark.hadoop.fs.gs.auth.service.account.enable": "false",
            "spark.hadoop.fs.gs.auth.type": "UNAUTHENTICATED",
            "spark.hadoop.fs.gs.auth.null.enable": "true",
        },
    ),
    "postgresql": (JDBC.format("jdbc:postgresql://127.0.0.1:PORT/db"), {}),
    "mysql": (JDBC.format("jdbc:mysql://127.0.0.1:PORT/db"), {}),
    "mariadb": (JDBC.format("jdbc:mariadb://127.0.0.1:PORT/db"), {}),
    "sqlserver": (JDBC.format("jdbc:sqlserver://127.0.0.1:PORT;loginTimeout=1"), {}),
    "oracle": (JDBC.format("jdbc:oracle:thin:@//127.0.0.1:PORT/db"), {}),
    "sqlite": (JDBC.format("jdbc:sqlite:ROOT/db.sqlite"), {}),
    "h2": (JDBC.format("jdbc:h2:mem:db"), {}),
}
SITE = {
    "spark.master": "local[1]",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.jars.ivy": str(CACHE / "ivy"),
}
ENV = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "SPARK_SUBMIT_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "PYSPARK_PYTHON": sys.executable,
    # No connector may look for a cloud's credentials.
    "AWS_ACCESS_KEY_ID": "none",
    "AWS_SECRET_ACCESS_KEY": "none",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "GCE_METADATA_HOST": "127.0.0.1:9",
}
# Runs several jobs in one session, and prints those that fail.
EACH = """import sys
for name in sys.argv[1:]:
    try:
        exec(open(name + ".py").read())
    except Exception:
        print("failed:", name)
"""


class Refusal(socketserver.BaseRequestHandler):
    """Counts its callers, and refuses each."""

    calls = 0

    def handle(self) -> None:
        Refusal.calls += 1
        self.request.settimeout(0.3)
        try:
            self.request.recv(65536)
            self.request.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        except OSError:
            pass


class Trial:
    """One Spark, in a folder with every job."""

    def __init__(self, sparkrig: str, release: str, root: Path, port: int) -> None:
        self.sparkrig, self.root = sparkrig, root
        provide = [str(REPOSITORY / "scripts/provide/spark"), release]
        self.home = Path(subprocess.check_output(provide, text=True).strip())
        path = f"{self.home}/bin:{os.environ['PATH']}"
        self.env = {**os.environ, **ENV, "PATH": path, "SPARK_HOME": str(self.home), "SPARK_CONF_DIR": str(root)}
        site = SITE | {key: value for _, settings in JOBS.values() for key, value in settings.items()}
        files = {f"{name}.py": SESSION + job for name, (job, _) in JOBS.items()}
        files["spark-defaults.conf"] = "".join(f"{key} {value}\n" for key, value in site.items())
        for name, text in (files | {"each.py": EACH}).items():
            (root / name).write_text(text.replace("PORT", str(port)).replace("ROOT", str(root)))

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, text=True, check=False)

    def findings(self, *line: str) -> list[dict[str, Any]]:
        plan = json.loads(self.run(self.sparkrig, "--dry-run", "--format=json", "--no-sizing", *line).stdout)
        return list(plan["findings"])

    def failing(self, names: list[str]) -> list[str]:
        return re.findall(r"^failed: (\w+)", self.run("spark-submit", "each.py", *names).stdout, re.MULTILINE)

    def follow(self, fix: str, job: Path) -> list[str]:
        """Does what a fix says, and gives the options that it asks for."""
        if driver := re.search(r', and add the option ("driver", ".*") at', fix):
            job.write_text(job.read_text().replace(".load()", f".option({driver[1]}).load()"))
            fix = fix[: driver.start()]
        if jar := re.match(r"download the (\w+) jar of (\S+), and add it to --jars", fix):
            folder = CACHE / "jars"
            copy = ["mvn", "-q", "dependency:copy", f"-Dartifact={jar[2]}:jar:{jar[1]}", f"-DoutputDirectory={folder}"]
            self.run(*copy).check_returncode()
            _, name, version = jar[2].split(":")
            fix = f"--jars {folder}/{name}-{version}-{jar[1]}.jar{fix[jar.end() :]}"
        return shlex.split(fix.replace(", and ", " "))

    def fault(self, name: str) -> str | None:
        """What went wrong with a library, if anything."""
        job = f"{name}.py"
        findings = self.findings(job)
        if [finding["check"] for finding in findings] != ["class-not-found"]:
            return f"without it, sparkrig finds {findings}"
        line, calls = [*self.follow(findings[0]["fix"], self.root / job), job], Refusal.calls
        if left := self.findings(*line):
            return f"{shlex.join(line)} earns {left}"
        ran = self.run(self.sparkrig, "--no-sizing", *line)
        lacks_class = re.search("NoClassDefFoundError|ClassNotFoundException|NoSuchMethodError", ran.stdout)
        has_called = "PORT" in str(JOBS[name]) and Refusal.calls > calls and not lacks_class
        if ran.returncode == 0 or has_called:
            return None
        causes = re.findall(r"^.*(?:Exception|Error)\b.*", ran.stdout + ran.stderr, re.MULTILINE)
        return f"{shlex.join(line)} fails: {[cause[:300] for cause in causes[:3]]}"


def ends_of_ranges(libraries: list[dict[str, Any]]) -> list[str]:
    """The first release of each row, and the last of each feature release."""
    rows = {row for library in libraries for row in library["packages"]} - {"*"}
    firsts = {row if row.count(".") == 2 else f"{row}.0" for row in rows}
    return sorted(firsts | set(LAST_RELEASES), key=lambda release: [int(part) for part in release.split(".")])


def main() -> None:
    sparkrig, chosen = str(Path(sys.argv[1]).resolve()), sys.argv[2:]
    table = tomllib.loads((REPOSITORY / "src/runtime/libraries.toml").read_text())["library"]
    # No job names Comet, so no check can miss it. The real tests run its row.
    table = [library for library in table if library["name"] != "comet"]
    libraries = [library for library in table if library["name"] in chosen] or table
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Refusal)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    has_failed = False
    for release in [word for word in chosen if word[0].isdigit()] or ends_of_ranges(libraries):
        rows = {release.rsplit(".", 1)[0]} | ({"*"} if release in FOR_EVERY_SPARK or libraries != table else set())
        names = [library["name"] for library in libraries if rows & library["packages"].keys()]
        with tempfile.TemporaryDirectory() as root:
            trial = Trial(sparkrig, release, Path(root).resolve(), server.server_address[1])
            calls = Refusal.calls
            failing = trial.failing(names)
            assert Refusal.calls == calls, "a job reached the server without its library"
            for name in names:
                fault = trial.fault(name) if name in failing else "the job runs without it"
                has_failed |= fault is not None
                print(f"Spark {release:7} {name:11} {fault or 'ok'}", flush=True)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
