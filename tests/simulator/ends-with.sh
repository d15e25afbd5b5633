#!/usr/bin/env bash
# Runs a command, prints both its outputs, and succeeds if it ends with the given status.
# usage: ends-with.sh STATUS COMMAND...
"${@:2}" 2>&1
status=$?
((status == $1)) || echo "the status is $status, not $1" >&2
((status == $1))
