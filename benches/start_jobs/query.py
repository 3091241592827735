"""A small query that the training run of `sparkrig warm` does not contain."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
readings = spark.range(1000).select((F.col("id") % 7).alias("sensor"), F.sqrt("id").alias("level"))
print(readings.groupBy("sensor").agg(F.round(F.stddev("level"), 6)).orderBy("sensor").collect())
