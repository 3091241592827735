"""Steps that each need somewhat more of one kind of memory than Spark's default: `spark-submit memory.py STEP...`."""

import sys
import time

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()


def overhead():
    """A Python worker holds 2.2 GB. In a container of the default size, it does so until YARN has seen it."""
    fits = spark.sparkContext.getConf().contains("spark.executor.memoryOverhead")

    def hold(_):
        block = b"x" * 2_200_000_000
        # Where it fits, YARN gets some time to disagree.
        time.sleep(2 if fits else 600)
        return len(block)

    spark.sparkContext.parallelize([0], 1).map(hold).collect()


def heap():
    """A task asks for one array of 1.1 GB. It needs the jar of `Heap.java`."""
    spark.range(1, 2, 1, 1).selectExpr("reflect('Heap', 'fill')").collect()


def driver():
    """The driver's JVM collects a row of 320 MB, which is small while it is compressed, and then copies it twice.

    A whole copy fails at once, so the heap is never too full for the thread that writes the event log.
    """
    spark.range(1, 2, 1, 1).selectExpr("repeat('0123456789', int(id * 32000000)) AS text")._jdf.collect()


for step in sys.argv[1:]:
    globals()[step]()
spark.stop()
