"""Prints what some mistaken settings came to, then counts the arguments with whose settings no session starts."""

import sys

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
print("partitions", spark.conf.get("spark.sql.shuffle.partitions"))
print("hadoop", spark._jsc.hadoopConfiguration().get("fs.probe"))
print("heap under 1g", spark._jvm.Runtime.getRuntime().maxMemory() <= 1 << 30)
print("arrow", spark.conf.get("spark.sql.execution.arrow.pyspark.enabled"))
spark.stop()

cases = [argument for argument in sys.argv[1:] if argument.startswith("spark.")]
refused = 0
for case in cases:
    try:
        SparkContext(conf=SparkConf().setAll([setting.split("=") for setting in case.split()])).stop()
    except Exception:
        refused += 1
print("refused", refused, "of", len(cases))
