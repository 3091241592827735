"""Steps that each need somewhat more of one kind of memory than Spark's default: `spark-submit memory.py STEP...`."""

import sys
import time

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()


def overhead():
    """A Python worker holds 2.2 GB for long enough that YARN sees it."""

    def hold(_):
        block = b"x" * 2_200_000_000
        time.sleep(2)
        return len(block)

    spark.sparkContext.parallelize([0], 1).map(hold).collect()


def heap():
    """A task builds one string of 1.1 GB."""
    spark.range(1, 2, 1, 1).selectExpr("hash(repeat('0123456789', int(id * 110000000)))").collect()


def driver():
    """The driver's JVM collects 600 MB of rows, which are small while they are compressed, and then copies them."""
    spark.range(0, 6000, 1, 2).selectExpr("repeat(string(id % 10), 100000) AS text")._jdf.collect()


for step in sys.argv[1:]:
    globals()[step]()
spark.stop()
