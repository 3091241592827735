"""Chooses its Spark with findspark, and prints what the session and a worker have."""

import os
import sys

import findspark
import shared

findspark.init(sys.argv[1], python_path=os.environ["PYSPARK_PYTHON"])

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
in_jvm = spark._jvm.System.getenv("PYTHONPATH").split(":")
print(spark.version, spark.conf.get("spark.acme.stage"))
print("lists:", [folder for folder in in_jvm if folder.endswith("/lib")])
print("module:", shared.__file__)
print("worker:", spark.sparkContext.range(1).map(lambda _: os.environ["STARTED_BY"]).first())
