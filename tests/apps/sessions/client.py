"""Starts a session with an empty builder, and prints what it has. With arguments, it gives them to `activate` first."""

import sys

import sparkrig
from pyspark.sql import SparkSession

if sys.argv[1:]:
    sparkrig.activate(options=sys.argv[1:])
spark = SparkSession.builder.getOrCreate()
print(type(spark).__module__, *map(spark.conf.get, ["spark.acme.stage", "spark.sql.shuffle.partitions"]))
