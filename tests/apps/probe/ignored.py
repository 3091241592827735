"""Prints what some mistaken settings came to, then counts the arguments with whose settings no session starts."""

import sys

from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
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
    except (Py4JJavaError, PySparkException):
        refused += 1
print("refused", refused, "of", len(cases))
