"""Counts the words of a sentence, and prints a setting that it received."""

from pyspark.sql import SparkSession, functions

TEXT = "the site sets a value and the team sets a value and the user sets the last"


def main() -> None:
    spark = SparkSession.builder.appName("word count").getOrCreate()
    words = spark.range(1).select(functions.explode(functions.split(functions.lit(TEXT), " ")).alias("word"))
    words.groupBy("word").count().orderBy(functions.desc("count"), "word").limit(3).show()
    print("shuffle partitions:", spark.conf.get("spark.sql.shuffle.partitions"))


if __name__ == "__main__":
    main()
