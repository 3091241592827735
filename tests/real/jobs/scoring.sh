#!/usr/bin/env bash
# Scores a model on Kubernetes, with its settings from the environment: scoring.sh MODEL
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
model=$1
region=${AWS_REGION:-eu-west-1}
image=registry.example.com/acme/scoring:${IMAGE_TAG:?}
export MARK=scoring-$model

options=(
  --master k8s://https://127.0.0.1:1
  --name "scoring-$model"
  --py-files "$here/lib/features.py"
  --num-executors 6
  --executor-memory 6g
  --conf spark.executor.memoryOverhead=3g
  --conf "spark.kubernetes.container.image=$image"
  --conf spark.kubernetes.namespace=ml
  --conf spark.kubernetes.authenticate.driver.serviceAccountName=spark
  --conf spark.kubernetes.executor.request.cores=3500m
  --conf "spark.kubernetes.executor.label.model=$model"
  --conf "spark.hadoop.fs.s3a.endpoint.region=$region"
  --conf "spark.hadoop.fs.s3a.secret.key=$S3_SECRET"
  --conf spark.sql.execution.arrow.pyspark.enabled=true
  --conf 'spark.metrics.namespace=${spark.app.name}'
)
for variable in "MODEL=$model" OMP_NUM_THREADS=1 "AWS_REGION=$region"; do
  options+=(--conf "spark.executorEnv.$variable")
done

exec spark-submit "${options[@]}" "$here/probe.jar" --model "$model" --where "score > 0.5 AND name != 'O''Neil'" ''
