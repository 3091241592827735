"""Ordinary work, so that Java loads the classes that most jobs need. It must run on Python 3.7 and Spark 3.3."""

import contextlib
import datetime
import decimal
import io

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

QUERY = """
WITH sold AS (
  SELECT * FROM sales JOIN kinds USING (id)
  WHERE shop LIKE 's%' AND kind IN (1, 2) AND weight BETWEEN 0 AND 9 OR day IS NULL
)
SELECT upper(shop) AS shop, count(*) AS n, sum(price), min(day), max(seen), round(avg(weight), 1), count(DISTINCT kind),
  CASE WHEN sum(id) > (SELECT max(id) FROM kinds) THEN 'many' ELSE 'few' END
FROM sold GROUP BY shop HAVING count(*) > 0 ORDER BY n DESC LIMIT 5
"""

spark = SparkSession.builder.config("spark.eventLog.enabled", "true").config("spark.eventLog.dir", ".").getOrCreate()
spark.sparkContext.setLogLevel("ERROR")
spark.conf.set("spark.sql.shuffle.partitions", "2")

day, price = datetime.date(2020, 1, 1), decimal.Decimal("9.50")
rows = [(n, f"shop {n % 3}", n / 4, price, day, [n, 1], {"a": "b"}) for n in range(40)]
sales = spark.createDataFrame(rows, ["id", "shop", "weight", "price", "day", "items", "tags"])
kinds = spark.range(20).selectExpr("id", "cast(id % 4 AS int) AS kind", "current_timestamp() AS seen")


def sql() -> None:
    sales.createOrReplaceTempView("sales")
    kinds.createOrReplaceTempView("kinds")
    spark.sql(QUERY).show()


def shuffles() -> None:
    by_shop = Window.partitionBy("shop").orderBy("id")
    ranked = sales.join(kinds.hint("merge"), "id", "left").withColumn("n", F.row_number().over(by_shop))
    ranked.withColumn("total", F.sum("weight").over(by_shop)).drop("tags").fillna(0).orderBy("n").collect()
    words = sales.select(
        F.explode(F.split(F.regexp_replace(F.trim("shop"), "p", "t"), " ")).alias("word"),
        F.year(F.date_add("day", 1)).alias("year"),
        F.when(F.col("id") > 1, F.concat(F.lit("a"), "shop")).otherwise(F.coalesce("shop", F.lit(""))).alias("label"),
    )
    words.union(words).distinct().groupBy("word").agg(F.collect_list("year"), F.first("label")).cache().count()


def parquet() -> None:
    sales.write.partitionBy("shop").parquet("parquet")
    spark.read.parquet("parquet").where("id > 3").collect()


def text() -> None:
    kinds.coalesce(1).write.csv("csv", header=True)
    spark.read.csv("csv", header=True, inferSchema=True).write.json("json")
    spark.read.json("json").first()


def python() -> None:
    kinds.select(F.udf(lambda n: n + 1, "long")("id")).collect()
    spark.sparkContext.textFile(__file__).map(lambda line: (line, 1)).reduceByKey(max).count()


STEPS = {"SQL": sql, "shuffles": shuffles, "Parquet": parquet, "CSV and JSON": text, "a Python UDF and RDDs": python}
for name, step in STEPS.items():
    print(f"step: Training: {name}", flush=True)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            step()
    except Exception:  # noqa: BLE001
        # Snappy, for one, does not load on every machine. The other classes are still worth having.
        print("step: That failed on this machine, so such work will gain less", flush=True)
spark.stop()
print("step: Writing the archive", flush=True)
