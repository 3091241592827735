"""The jobs of sql.py: sql_jobs.py JOB DATA WORK [QUERIES_JAR QUERY...]

It prints the seconds of its queries and a hash of each one's rows, as JSON.
"""

import functools
import hashlib
import json
import sys
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

job, data, work, *rest = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
for file in Path(data).glob("*.parquet"):
    spark.read.parquet(str(file)).createOrReplaceTempView(file.stem)


def write_json() -> DataFrame:
    spark.table("orders").repartition(8).write.json(f"{work}/orders")
    return spark.range(1)


def json_to_parquet() -> DataFrame:
    orders = spark.read.schema(spark.table("orders").schema).json(f"{work}/orders")
    of_customer = Window.partitionBy("o_custkey").orderBy("o_orderdate", "o_orderkey")
    columns = {
        "number": F.row_number().over(of_customer),
        "spent": F.sum("o_totalprice").over(of_customer),
        "days": F.datediff("o_orderdate", F.lag("o_orderdate").over(of_customer)),
        "year": F.year("o_orderdate"),
    }
    orders.withColumns(columns).write.mode("overwrite").partitionBy("year").parquet(f"{work}/history")
    return spark.read.parquet(f"{work}/history").groupBy("year").sum("number", "spent", "days")


def skewed_join() -> DataFrame:
    """Six of ten rows have one key."""
    key = F.when(F.col("l_partkey") % 10 < 6, 1).otherwise(F.col("l_orderkey"))
    items = spark.table("lineitem").select(key.alias("o_orderkey"), "l_extendedprice", "l_shipmode")
    joined = items.join(spark.table("orders"), "o_orderkey")
    return joined.groupBy("o_orderpriority", "l_shipmode").agg(F.sum("l_extendedprice"), F.max("o_clerk"))


def python_function() -> DataFrame:
    longest_word = F.udf(lambda text: max(text.split(), key=len, default=""))
    return spark.table("orders").groupBy(longest_word("o_comment").alias("word")).count()


def padded() -> DataFrame:
    """Rows that compress very well, and so look small to Spark, in a join and in one window."""
    rows = spark.table("customer").select("c_custkey", F.rpad("c_mktsegment", 1000, "x").alias("text"))
    joined = rows.join(rows.toDF("c_custkey", "other").repartition("c_custkey"), "c_custkey")
    longest = F.max(F.length("other")).over(Window.partitionBy(F.col("c_custkey") % 2))
    return joined.select(longest.alias("longest"), "text").agg(F.sum("longest"), F.max("text"))


def text(value: object) -> str:
    """Sums of floats depend on the order of their terms."""
    return f"{value:.9g}" if isinstance(value, float) else repr(value)


queries: dict[str, Callable[[], DataFrame]]
if rest:
    with zipfile.ZipFile(rest[0]) as jar:
        queries = {name: functools.partial(spark.sql, jar.read(f"{job}/{name}.sql").decode()) for name in rest[1:]}
else:
    queries = {
        job: {it.__name__: it for it in (write_json, json_to_parquet, skewed_join, python_function, padded)}[job]
    }
seconds, hashes = {}, {}
for name, query in queries.items():
    start = time.perf_counter()
    rows = query().collect()
    seconds[name] = time.perf_counter() - start
    hashes[name] = hashlib.sha256(repr(sorted([text(value) for value in row] for row in rows)).encode()).hexdigest()
print(json.dumps({"seconds": seconds, "rows": hashes}))
