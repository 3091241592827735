"""A query that the training lacks. All that this prints must be the same with the archive as without it."""

import hashlib
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
numbers = spark.range(1000).select((F.col("id") % 5).alias("rest"), F.abs("id").alias("size"))
print(numbers.groupBy("rest").agg(F.countDistinct("size")).orderBy("rest").collect())

# Every folder has the empty name and most jars have a manifest, so these show the order of the whole class path.
jvm: Any = spark.sparkContext._jvm
loader = jvm.ClassLoader.getSystemClassLoader()
for name in ("", "META-INF/MANIFEST.MF"):
    print(hashlib.sha256(jvm.java.util.Collections.list(loader.getResources(name)).toString().encode()).hexdigest())
