"""Prints what a kept server is and has: kept.py [KEY=VALUE...]"""

import json
import os
import sys

if "WITH_ACTIVATE" in os.environ:
    import sparkrig

    del os.environ["WITH_ACTIVATE"]
    sparkrig.activate("dev", "keep-warm")

from pyspark.sql import SparkSession, functions


def in_worker(_):
    import rates

    return f"{rates.RATE} {os.environ.get('STAGE')}"


builder = SparkSession.builder.master("local[2]").appName(f"run {os.getpid()}")
builder = builder.config("spark.acme.password", "larkspur").config("acme.plain", "kept")
for pair in sys.argv[1:]:
    builder = builder.config(*pair.split("="))
spark = builder.getOrCreate()
assert SparkSession.builder.getOrCreate() is spark
assert spark.conf.get("acme.plain") == "kept"
# The server has the secret, and shows it to no client.
assert "(redacted)" in spark.sql("SELECT '${spark.acme.password}'").first()[0]
seen = {key: spark.conf.get(f"spark.{key}", None) for key in ("app.id", "master", "acme.site", "acme.stage")}
seen["worker"] = spark.range(1, numPartitions=1).select(functions.udf(in_worker)("id")).first()[0]
seen["file"] = spark.read.text("rates.py").cache().first()[0]
seen["has_own_hook"] = hasattr(sys, "has_own_hook")
print(json.dumps(seen))
