#!/usr/bin/env bash
# A stream on standalone, with a properties file: clicks.sh TOPIC
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
topic=$1
brokers=kafka-1:9092,kafka-2:9092,kafka-3:9092
checkpoints=hdfs:///checkpoints/$USER/$topic
java="-Dlog4j2.formatMsgNoLookups=true -Dtopic=$topic"

exec spark-submit \
  --master spark://127.0.0.1:1 \
  --deploy-mode client \
  --class Probe \
  --properties-file "$here/settings/stream.conf" \
  --total-executor-cores 12 \
  --executor-cores 3 \
  --executor-memory 5g \
  --driver-class-path "$here/lib:$here/settings" \
  --driver-java-options "$java" \
  --jars "$here/lib/udfs-3.5.jar,$here/lib/udfs-4.3.jar" \
  --conf "spark.executor.extraJavaOptions=$java" \
  --conf "spark.sql.streaming.checkpointLocation=$checkpoints" \
  --conf spark.sql.shuffle.partitions=24 \
  --conf spark.streaming.stopGracefullyOnShutdown=true \
  --conf "spark.acme.title=Clicks für $topic" \
  "$here/probe.jar" "$brokers" "$topic" "{\"$topic\": {\"0\": -1}}" --trigger '30 seconds'
