"""Sums one day's orders for each shop, and writes the sums to that day's folder."""

import argparse

from pyspark.sql import SparkSession


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--day", required=True)
    parser.add_argument("--output", required=True)
    parser.add_argument("--shops", type=int, default=3)
    arguments = parser.parse_args()

    spark = SparkSession.builder.getOrCreate()
    orders = spark.range(100).selectExpr(f"id % {arguments.shops} AS shop", "id AS amount")
    folder = f"{arguments.output}/day={arguments.day}"
    orders.groupBy("shop").sum("amount").write.mode("overwrite").parquet(folder)
    spark.read.parquet(folder).orderBy("shop").show()
    print("wrote", folder)


if __name__ == "__main__":
    main()
