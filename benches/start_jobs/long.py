"""About a minute of work on two cores: a join, an aggregation and text functions over millions of rows."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
orders = spark.range(24_000_000).select(
    (F.xxhash64("id") % 1_000_000).alias("customer"), F.sha2(F.col("id").cast("string"), 256).alias("note")
)
customers = spark.range(1_000_000).select(F.col("id").alias("customer"), (F.col("id") % 9).alias("region"))
joined = orders.join(customers.hint("merge"), "customer").withColumn("note", F.regexp_replace("note", "[0-4]+", "-"))
print(joined.groupBy("region").agg(F.sum(F.length("note")), F.countDistinct("customer")).orderBy("region").collect())
