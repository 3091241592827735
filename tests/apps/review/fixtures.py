"""Writes tests/fixtures/review/spill.* from a plain log of the `spill` job: `spark-submit fixtures.py LOG FOLDER`.

It takes out what describes the machine, and compresses the rest with each of Spark's own codecs.
"""

import json
import re
import sys
from pathlib import Path

from pyspark import SparkContext

log, folder = map(Path, sys.argv[1:])


def portable(properties):
    is_local = re.compile(r"JavaOptions|\.dir$|\.host$|\.port$")
    return {key: value for key, value in properties.items() if not is_local.search(key)}


def scrubbed(line):
    event = json.loads(line)
    if event["Event"] == "SparkListenerEnvironmentUpdate":
        event = {
            "Event": event["Event"],
            "Spark Properties": portable(event["Spark Properties"]),
            "System Properties": {"sun.java.command": "org.apache.spark.deploy.SparkSubmit jobs.py spill"},
        }
    if "Properties" in event:
        event["Properties"] = portable(event["Properties"])
    return json.dumps(event, separators=(",", ":")).encode() + b"\n"


context = SparkContext()
jvm = context._jvm
for name in ["lz4", "lzf", "snappy", "zstd"]:
    codec = jvm.org.apache.spark.io.CompressionCodec.createCodec(context.getConf()._jconf, name)
    stream = codec.compressedContinuousOutputStream(jvm.java.io.FileOutputStream(str(folder / f"spill.{name}")))
    for line in log.read_text().splitlines():
        stream.write(bytearray(scrubbed(line)))
        if "SparkListenerTask" not in line[:30]:
            stream.flush()
    stream.close()
