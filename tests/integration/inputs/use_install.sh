#!/usr/bin/env bash
# Builds the linear sample against an installed tree, with CMake and with pkg-config, and runs both in its simulator.
# usage: use_install.sh PREFIX COMPILER CMAKE_COMMAND...
set -euxo pipefail
prefix=$1 compiler=$2
shift 2

cp -r "$(dirname "$0")/project" .
cp "$prefix"/share/doc/mathdx-clang/samples/{linear.cu,linear.hpp,self_check.hpp} project
"$@" -S project -B build -DCMAKE_PREFIX_PATH="$prefix"
cmake --build build
"$prefix/bin/mathdx-sim" build/app

# pkg-config escapes the spaces in paths, which only eval undoes.
declare -a flags
eval "flags=($(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs mathdx-clang))"
"$compiler" --cuda-gpu-arch=sm_80 -O3 project/linear.cu "${flags[@]}"
"$prefix/bin/mathdx-sim" ./a.out
