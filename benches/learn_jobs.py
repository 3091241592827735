"""The jobs of the `learn` benchmark, on TPC-H tables: spark-submit learn_jobs.py JOB FOLDER"""

import sys
from collections import Counter

from pyspark.sql import SparkSession

QUERIES = {
    "join": """
        SELECT c_nationkey, o_orderpriority, sum(l_extendedprice * (1 - l_discount)) AS revenue, max(l_comment)
        FROM lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
        GROUP BY c_nationkey, o_orderpriority""",
    "aggregation": """
        SELECT l_partkey, l_suppkey, count(*), sum(l_quantity), avg(l_extendedprice), max(l_shipdate)
        FROM lineitem GROUP BY l_partkey, l_suppkey""",
    "udf": "SELECT commonest_word(o_comment) AS word, count(*), sum(o_totalprice) FROM orders GROUP BY word",
}


def commonest_word(text: str) -> str:
    return Counter(text.split() or [""]).most_common(1)[0][0]


job, folder = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
spark.udf.register("commonest_word", commonest_word)
for table in ("lineitem", "orders", "customer"):
    if table in QUERIES[job]:
        spark.read.parquet(f"{folder}/{table}").createOrReplaceTempView(table)
spark.sql(QUERIES[job]).write.format("noop").mode("overwrite").save()
spark.stop()
