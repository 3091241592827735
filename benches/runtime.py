"""Times the checks of the class path on real Spark's jars: python3 benches/runtime.py target/release/sparkrig"""

import json
import os
import random
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from launch import REPOSITORY, SESSION, median_ms

ROUNDS = 50
MAX_MS = 50.0
MAX_FIRST_MS = 500.0
JARS = 300
APPLICATION_BYTES = 200_000_000
APPLICATION_CLASSES = 100_000
MAIN = "package com.acme; public class Main { public static void main(String[] arguments) {} }"


def write_application(root: Path) -> None:
    """A fat jar. Its other classes are noise, which does not shrink when it is packed."""
    (root / "Main.java").write_text(MAIN)
    subprocess.run(["javac", "-d", root, root / "Main.java"], check=True)
    noise = random.Random(0)
    with zipfile.ZipFile(root / "app.jar", "w") as jar:
        for number in range(APPLICATION_CLASSES):
            name = f"com/vendor{number // 5000}/library/internal/part{number // 50}/GeneratedHandler{number}.class"
            jar.writestr(name, noise.randbytes(APPLICATION_BYTES // APPLICATION_CLASSES))
        jar.write(root / "com/acme/Main.class", "com/acme/Main.class")


def forget(files: list[Path]) -> None:
    """Takes files out of the kernel's cache, where the system has a way to."""
    os.sync()
    for file in files if hasattr(os, "posix_fadvise") else []:
        with file.open() as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(sparkrig: str, root: Path) -> bool:
    home = Path(subprocess.check_output([REPOSITORY / "scripts/provide/spark", "4.3.0"], text=True).strip())
    jars = sorted((home / "jars").glob("*.jar"))
    (root / "lib").mkdir()
    for number in range(JARS - len(jars)):
        (root / f"lib/extra{number}.jar").write_bytes(jars[number].read_bytes())
    write_application(root)
    (root / "app.py").write_text(SESSION + 'spark.read.format("delta").load("s3a://lake/orders")\n')
    (root / "plain.py").write_text(SESSION)
    os.chdir(root)
    env = {"HOME": str(root), "SPARK_HOME": str(home), "PATH": f"{home}/bin:{os.environ['PATH']}"}
    start = [sparkrig, "--dry-run", "--format=json", "--no-sizing"]
    without = [f"--allow={name}" for name in ("class-not-found", "incompatible", "library-settings")]
    without.append("--allow=python-environment")
    fat = "--jars lib/*.jar --class com.acme.Main"
    is_met = True
    # A class that is missing takes longest, since every jar must be searched.
    for label, line, findings in [
        ("nothing to look for", "plain.py", 0),
        ("a sound fat jar", f"{fat} --conf spark.extraListeners=org.apache.spark.SparkFirehoseListener app.jar", 0),
        ("a missing class", f"{fat} --conf spark.plugins=com.acme.Missing app.jar", 1),
        ("two missing connectors", "--jars lib/*.jar,app.jar app.py", 2),
    ]:
        checked, unchecked = [*start, *line.split()], [*start, *without, *line.split()]
        found = json.loads(subprocess.check_output(checked, env=env))["findings"]
        assert len(found) == findings, found
        with_ms, without_ms = median_ms([checked, unchecked], env, ROUNDS)
        forget([*jars, *root.rglob("*.jar")])
        added, first = with_ms - without_ms, median_ms([checked], env, 1)[0] - without_ms
        print(f"{label:24} {added:+6.2f} ms (goal: under {MAX_MS}), from disk {first:+4.0f} ms ({MAX_FIRST_MS})")
        is_met &= added < MAX_MS and first < MAX_FIRST_MS
    return is_met


def main() -> None:
    sparkrig = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as root:
        sys.exit(0 if measure(sparkrig, Path(root).resolve()) else 1)


if __name__ == "__main__":
    main()
