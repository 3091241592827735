"""Submits the probe through Airflow's own hook, once to succeed and once to fail."""

import logging
import sys

from airflow.exceptions import AirflowException
from airflow.providers.apache.spark.hooks.spark_submit import SparkSubmitHook

for status in ("0", "3"):
    hook = SparkSubmitHook(conf={"spark.sparkrig.profile": "geospatial"}, application_args=["exit", status])
    hook._log = logging.getLogger("hook")
    hook._log.addHandler(logging.StreamHandler(sys.stdout))
    hook._log.setLevel(logging.INFO)
    try:
        hook.submit("probe.jar")
        print(f"exit {status}: succeeded")
    except AirflowException as error:
        assert "Error code is: 3" in str(error), error
        print(f"exit {status}: failed")
