#!/usr/bin/env bash
# Builds solvers_and_ffts.cu with a toolkit's nvcc, and runs it. A warning, or any local memory, is a failure.
# usage: solvers_by_nvcc.sh TOOLKIT SOURCE BUILD [FLAG...]
set -euo pipefail
cuda=$1 source=$2 build=$3
# The simulator reads the PTX, and ptxas reports the local memory.
flags=(-std=c++20 --expt-relaxed-constexpr -O3 -gencode 'arch=compute_90a,code=[sm_90a,compute_90a]' -Werror all-warnings
  -I"$build/include" -I"$source/samples" "${@:4}")

"$build/bin/mathdx" lower "$(dirname "$0")/solvers_and_ffts.cu" -o solvers.cu -- "${flags[@]}" --cuda-path="$cuda" \
  -fplugin-arg-mathdx-no-slow-path
"$cuda/bin/nvcc" "${flags[@]}" -Xcompiler -Wall,-Wextra,-Werror -Xptxas --warn-on-local-memory-usage --no-compress \
  -cudart shared -L"$cuda/lib" -Xlinker "-rpath,$cuda/lib:$cuda/lib64" solvers.cu "$build/lib/libmathdx.a" -o solvers
"$build/bin/mathdx-sim" ./solvers
