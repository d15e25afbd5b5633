#!/usr/bin/env bash
# Runs a program on the GPU if that would run the given architecture's code, and otherwise in the simulator.
# usage: on-device.sh SIMULATOR SM [SIMULATOR_OPTION...] -- PROGRAM [ARGUMENT...]
set -eu

# With few multiprocessors, small problems span several waves.
simulator=("$1" --arch "$2" --sms 4)
wanted=${2//[!0-9]/}
shift 2
while [[ $1 != -- ]]; do
  simulator+=("$1")
  shift
done
shift

present=$(nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || present=0
present=${present//[!0-9]/}
if ((present / 10 == wanted / 10 && present >= wanted)); then
  exec "$@"
fi
exec "${simulator[@]}" "$@"
