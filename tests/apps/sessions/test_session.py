"""A test suite with a session fixture. It prints what the session has."""

import os

import pytest
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf


@pytest.fixture(scope="session")
def spark():
    builder = SparkSession.builder.config("spark.acme.day", f"day-{os.getppid() > 0}").config("acme.plain", "kept")
    with builder.config("spark.driver.memory", f"{7 * 100}m").getOrCreate() as session:
        yield session


def test_the_session(spark):
    heap = spark._jvm.Runtime.getRuntime().maxMemory() >> 20
    assert 600 < heap <= 700
    assert spark.range(3).select(udf(lambda n: n * 2, "long")("id")).collect()[2][0] == 4
    print("session:", spark.version, *map(spark.conf.get, ["spark.acme.stage", "spark.acme.day", "acme.plain"]))
