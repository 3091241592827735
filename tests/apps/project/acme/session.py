from pyspark.sql import SparkSession

from . import settings


def get_spark(name):
    builder = SparkSession.builder.appName(name).config("spark.executor.memory", settings.MEMORY)
    return builder.getOrCreate()


if __name__ == "__main__":
    get_spark("demo")
