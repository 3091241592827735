#!/usr/bin/env bash
# A daily load with three stages and two versions of Spark: orders.sh STAGE DAY [MORE ARGUMENTS]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
stage=$1 day=$2
shift 2

case $stage in
  dev) queue=default executors=2 memory=2g ;;
  test) queue=test executors=4 memory=4g ;;
  prod) queue=production executors=20 memory=12g ;;
esac
bucket=s3a://acme-$stage

by_version=(--conf spark.sql.legacy.timeParserPolicy=LEGACY)
if [[ $SPARK_VERSION == 4.* ]]; then
  by_version=(--conf spark.sql.ansi.enabled=false)
fi

exec spark-submit \
  --master yarn \
  --name "orders $stage $day" \
  --queue "$queue" \
  --proxy-user etl \
  --class Probe \
  --driver-memory 768m \
  --driver-java-options "-Duser.timezone=UTC -Dacme.stage=$stage" \
  --num-executors "$executors" \
  --executor-cores 4 \
  --executor-memory "$memory" \
  --jars "$here/lib/udfs-${SPARK_VERSION%.*}.jar" \
  --files "$here/settings/$stage.ini" \
  --conf "spark.sql.warehouse.dir=$bucket/warehouse/$USER" \
  --conf spark.sql.session.timeZone=UTC \
  --conf spark.sql.sources.partitionOverwriteMode=dynamic \
  --conf 'spark.executor.extraJavaOptions=-XX:+UseG1GC -Xloggc:/tmp/gc-{{APP_ID}}-{{EXECUTOR_ID}}.log' \
  --conf "spark.yarn.tags=orders,$stage" \
  --conf spark.yarn.maxAppAttempts=1 \
  "${by_version[@]}" \
  "$here/probe.jar" --day "$day" --input "$bucket/raw/orders/day=$day" --output "$bucket/clean/orders" "$@"
