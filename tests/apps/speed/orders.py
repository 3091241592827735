"""Runs queries on Parquet, and writes to FOLDER/seen.json their rows and which engine ran each: orders.py FOLDER"""

import json
import sys

from pyspark.sql import SparkSession

folder = sys.argv[1]
spark = SparkSession.builder.getOrCreate()
columns = ["id", "id % 3 AS shop", "IF(id % 2 = 0, 0.0D, -0.0D) AS zero"]
spark.range(0, 3000, 1, 2).selectExpr(*columns).write.mode("overwrite").parquet(f"{folder}/orders")
spark.read.parquet(f"{folder}/orders").createOrReplaceTempView("orders")

QUERIES = {
    "join": "SELECT /*+ MERGE(a) */ a.shop, sum(b.id) FROM orders a JOIN orders b ON a.id = b.id GROUP BY 1",
    "first": "SELECT shop, first(shop) FROM orders GROUP BY 1",
    "zero": "SELECT count(*) FROM orders WHERE zero = 0.0D",
    # Comet's other shuffle would take this, and fail without the jar on the class path.
    "wide": "SELECT sum(id) FROM (SELECT /*+ REPARTITION(201, id) */ id FROM range(0, 10, 1, 1))",
}
seen = {}
for name, text in QUERIES.items():
    query = spark.sql(text)
    rows = sorted(list(row) for row in query.collect())
    plan = query._jdf.queryExecution().executedPlan().toString().split("== Initial Plan")[0]
    seen[name] = {"rows": rows, "native": [it for it in ("Exchange", "HashAggregate") if f"Comet{it}" in plan]}
with open(f"{folder}/seen.json", "w") as file:
    json.dump(seen, file)
