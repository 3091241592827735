"""A small suite, as a team would write it: one session, rows from Python, and a file."""

from pathlib import Path

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F


def visits() -> DataFrame:
    rows = [("ann", "/home", 3), ("ann", "/cart", 9), ("bob", "/home", 4), ("cy", None, 1)]
    return SparkSession.builder.getOrCreate().createDataFrame(rows, "user string, page string, seconds int")


def test_rows_without_a_page_are_dropped() -> None:
    assert visits().dropna().count() == 3


def test_seconds_are_summed() -> None:
    totals = visits().groupBy("user").sum("seconds").orderBy("user")
    assert [row[1] for row in totals.collect()] == [12, 4, 1]


def test_the_longest_visit_comes_first() -> None:
    ranked = visits().withColumn("rank", F.rank().over(Window.partitionBy("user").orderBy(F.desc("seconds"))))
    assert [row.page for row in ranked.where("user = 'ann' AND rank = 1").collect()] == ["/cart"]


def test_users_who_bought_nothing() -> None:
    buyers = visits().where(F.col("page") == "/cart").select("user")
    assert sorted(row.user for row in visits().join(buyers, "user", "left_anti").collect()) == ["bob", "cy"]


def test_a_file_reads_back(tmp_path: Path) -> None:
    frame = visits()
    frame.write.parquet(str(tmp_path / "visits"), compression="gzip")
    assert frame.sparkSession.read.parquet(str(tmp_path / "visits")).count() == 4
