#!/usr/bin/env bash
# What a new user types, in the checkout of a machine with no tools.
set -euxo pipefail
((EUID != 0))
if type -P clang++-22 g++ cc ld make cmake nvcc pkg-config curl wget micromamba || python3 -m pip --version; then exit 1; fi
tools=$HOME/.cache/mathdx-clang/tools

# The first try is killed while it puts files in place.
setsid ./run demo &
until compgen -G "$tools/conda-meta/*.json" >/dev/null; do
  kill -0 $!
  sleep 0.2
done
kill -KILL -- -$!
wait $! || true
[[ -e $tools/unfinished ]]

# Two runs at once share one install and one build.
./run build mathdx-lowering &
./run demo
wait $!

# Only what is pinned arrived, and nothing that only tests or timings need.
for record in "$tools"/conda-meta/*.json; do
  tr '=' - <scripts/versions.txt | grep -xF "$(basename "$record" .json)" >/dev/null
done
if ls -d "$tools"/include/gtest || ls "$tools"/bin/lit || ls "$tools"/cuda-*/include/cublas*; then exit 1; fi
if grep -q -e -Werror build/build.ninja; then exit 1; fi

# The Python package's compiler links against this Clang too, and then needs none of it.
./run build mathdx-jit
if ldd build/lib/mathdx/mathdx-jit | grep -F "$tools"; then exit 1; fi
[[ -f build/lib/mathdx/sysroot/c++/vector && -f build/lib/mathdx/sysroot/c/stdio.h ]]
# pip may give it the newest CUDA, whose headers need this.
grep -q 'define _NV_RSQRT_SPECIFIER' build/lib/mathdx/clang/include/__clang_cuda_runtime_wrapper.h

export PATH=$PWD/build/bin:$PATH PKG_CONFIG_PATH=$PWD/build/lib/pkgconfig
mkdir ../work
cp -r tests/integration/inputs/project ../work
cp samples/{linear.cu,linear.hpp,self_check.hpp} ../work/project
cd ../work
mathdx c++ project/linear.cu -o driven
mathdx-sim ./driven
# pkg-config escapes the spaces in paths, which only eval undoes.
eval "clang++-22 $(pkg-config --cflags mathdx-clang) --cuda-gpu-arch=sm_90a -O3 project/linear.cu $(pkg-config --libs mathdx-clang)"
mathdx-sim ./a.out
for compiler in clang++-22 nvcc; do
  # Make cannot run from a path with a space.
  cmake -G Ninja -S project -B $compiler -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=90a -DCMAKE_CUDA_COMPILER=$compiler
  cmake --build $compiler
  mathdx-sim $compiler/app
done
set +x
echo 'the first steps work'
