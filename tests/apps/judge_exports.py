"""Has each platform's own package read a folder of exports, and prints what it made of them, by file name.

Usage: judge_exports.py FORMAT FOLDER. It fails on any field that the package does not know.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


def spark_operator(documents):
    from kubeflow_spark_api.models import SparkV1beta2SparkApplication

    # The models drop a field that they do not know, so only a document that comes back whole is right.
    read = [SparkV1beta2SparkApplication.from_dict(document).to_dict() for document in documents]
    for document, result in zip(documents, read):
        assert result == document, f"the models read {document} as {result}"
    return read


def dataproc(documents):
    from google.cloud.dataproc_v1.types import Batch

    batches = [Batch.from_json(json.dumps(document)) for document in documents]
    return [json.loads(Batch.to_json(batch, always_print_fields_with_no_presence=False)) for batch in batches]


def emr_serverless(documents):
    from awscli.botocore import session, validate

    shape = session.get_session().get_service_model("emr-serverless").operation_model("StartJobRun").input_shape
    given_to_aws = {"applicationId": "a", "executionRoleArn": "arn:aws:iam::123456789012:role/job", "clientToken": "t"}
    for document in documents:
        validate.validate_parameters(document | given_to_aws, shape)
    return documents


def emr_step(documents):
    """Runs `aws emr add-steps` once for all the steps, and gives them as they reach a stand-in for EMR."""
    received = []

    class Emr(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            received.extend(request.get("Steps", []))
            is_question = self.headers["X-Amz-Target"].endswith("DescribeCluster")
            reply = {"Cluster": {"ReleaseLabel": "emr-7.5.0"}} if is_question else {"StepIds": ["s-1"]}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Emr)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    steps = [step for document in documents for step in document]
    Path("steps.json").write_text(json.dumps(steps, ensure_ascii=False), encoding="utf-8")
    command = [Path(sys.executable).with_name("aws"), "emr", "add-steps", "--cluster-id", "j-1"]
    command += ["--steps", "file://steps.json", "--endpoint-url", f"http://127.0.0.1:{server.server_port}"]
    account = {
        "AWS_ACCESS_KEY_ID": "made-up",
        "AWS_SECRET_ACCESS_KEY": "made-up",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    subprocess.run(command, env=os.environ | account, check=True, stdout=subprocess.DEVNULL)
    return received


JUDGES = {
    "spark-operator": spark_operator,
    "dataproc": dataproc,
    "emr-serverless": emr_serverless,
    "emr-step": emr_step,
}

if __name__ == "__main__":
    paths = sorted(Path(sys.argv[2]).iterdir())
    results = JUDGES[sys.argv[1]]([json.loads(path.read_text(encoding="utf-8")) for path in paths])
    print(json.dumps(dict(zip((path.name for path in paths), results, strict=True))))
