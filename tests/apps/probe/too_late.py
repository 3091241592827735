"""Sets in code what only the launcher can, and prints what came of it."""

import sys

from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.config("spark.driver.memory", "3g")
    .config("spark.driver.extraJavaOptions", "-Dprobe=set")
    .config("spark.driver.extraClassPath", "/probe")
    .config("spark.jars.packages", "no.such:package:1")
    .getOrCreate()
)
print("shown", spark.conf.get("spark.driver.memory"))
print("heap under 1g", spark._jvm.Runtime.getRuntime().maxMemory() <= 1 << 30)
print("option", spark._jvm.System.getProperty("probe"))
print("class path", "/probe" in spark._jvm.System.getProperty("java.class.path").split(":"))
# Inside a `try`, the call would not be certain to run.
sys.excepthook = lambda kind, *_: print("refused with", kind.__name__)
spark.conf.set("spark.executor.cores", 3)
