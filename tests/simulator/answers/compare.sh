#!/usr/bin/env bash
# Compares the answers on each topic with those that an sm_90 GPU gave. To record a topic: cuda-answers TOPIC >TOPIC.txt
# usage: compare.sh CUDA_ANSWERS
set -o pipefail
status=0
for recorded in "$(dirname "$0")"/*.txt; do
  "$1" "$(basename "$recorded" .txt)" | diff -u "$recorded" - || status=1
done
exit $status
