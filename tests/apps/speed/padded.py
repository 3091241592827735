"""Joins rows that compress as well as any can, and prints the join that Spark chose for each size.

Each side is one partition: first just under the limit for hash joins, and then far too large for the task's memory.
"""

import json
import re
import sys

from pyspark.sql import SparkSession

WIDTH = 4000
spark = SparkSession.builder.config("spark.sql.autoBroadcastJoinThreshold", -1).getOrCreate()
spark.conf.set("spark.sql.shuffle.partitions", 1)
limit = int(spark.conf.get("spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold").rstrip("m")) << 20
joins = []
for times in (15, 150):
    count = limit * times // WIDTH
    path = f"{sys.argv[1]}/padded-{times}"
    spark.range(0, count, 1, 2).selectExpr("id", "'x' AS text").write.parquet(path)
    left, right = (
        spark.read.parquet(path).selectExpr("id", f"rpad(text, {WIDTH + it}, text) AS text{it}") for it in (0, 1)
    )
    query = left.join(right, "id").selectExpr("count_if(text0 < text1)")
    assert query.collect()[0][0] == count
    joins.append(re.search(r"\w*(Hash|SortMerge)Join", query._jdf.queryExecution().executedPlan().toString())[0])
collectors = spark._jvm.java.lang.management.ManagementFactory.getGarbageCollectorMXBeans()
print(json.dumps({"joins": joins, "collector": collectors[0].getName()}))
