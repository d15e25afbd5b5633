#!/bin/sh
# Stands in for ptxas on tuned kernels, and reports what it only mentions in passing: spills, and the C75xx notes that
# mean a serialised WGMMA sequence. CMake fills in the toolkit and whether they are errors.
strict='@MATHDX_WERROR@'

if ! report=$('@MATHDX_CUDA_ROOT@/bin/ptxas' --verbose "$@" 2>&1); then
  printf '%s\n' "$report" >&2
  exit 1
fi
faults=$(printf '%s\n' "$report" | awk '
  /Function properties for/ { kernel = $NF }
  /bytes spill/ && !/ 0 bytes spill stores, 0 bytes spill loads/ { print kernel ":" $0 }
  /\(C75[0-9][0-9]\)|ptxas warning/')
[ -n "$faults" ] || exit 0

printf 'a tuned kernel would be slow (-DMATHDX_WERROR=OFF allows it):\n%s\n' "$faults" >&2
[ "$strict" = OFF ]
