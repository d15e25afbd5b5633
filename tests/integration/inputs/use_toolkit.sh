#!/usr/bin/env bash
# Installs a pinned CUDA toolkit, and tries the project's sources, the linear sample, solvers and FFTs with it.
# usage: use_toolkit.sh oldest|newest SOURCE BUILD COMPILER TOOLKIT_OF_BUILD
set -Eeuo pipefail
trap 'echo "line $LINENO failed (${PIPESTATUS[*]}): $BASH_COMMAND" >&2' ERR
end=$1_cuda source=$2 build=$3 compiler=$4 other=$5
inputs=$(dirname "$0")
cuda=$(
  # shellcheck source=scripts/setup.sh
  source "$source/scripts/setup.sh" && pinned_toolkit "${!end}"
)
version=$("$cuda/bin/nvcc" --version | sed -n 's/.*release \([0-9]*\).*/\1/p')

# check PROGRAM LOG: it is this toolkit's, gives the right result, and has its WGMMA unserialised and in registers.
check() {
  llvm-readelf --needed-libs "$1" | grep libcudart | tee runtime
  grep -qw "libcudart.so.$version" runtime
  "$build/bin/mathdx-sim" "$1"
  grep 'bytes spill' "$2" >spills
  if grep -v '\b0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads' spills || grep '(C75' "$2"; then exit 1; fi
  NVDISASM_PATH=$cuda/bin "$cuda/bin/cuobjdump" -sass "$1" >sass
  grep -c HGMMA sass
}

# This toolkit builds the runtime and the simulator with no warning, and that simulator serves the other toolkit's programs.
cmake -G Ninja -S "$source" -B own -DCMAKE_CXX_COMPILER="$compiler" -DCUDAToolkit_ROOT="$cuda" -DMATHDX_WERROR=ON
cmake --build own --target mathdx-host mathdx-sim cublaslt-product -- --quiet
"$compiler" -std=c++20 -Wall -Wextra -Werror -fsyntax-only -I"$source/include" -I"$source/runtime" -isystem "$cuda/include" \
  "$source"/runtime/gemm/*.cpp
own/bin/mathdx-sim --arch sm_90 "$source/tests/simulator/answers/compare.sh" "$build/tests/simulator/cuda-answers"
echo 'int main() { return cudaFree(nullptr); }' >static.cpp
for toolkit in "$cuda" "$other"; do
  "$compiler" -I"$toolkit/include" -include cuda_runtime_api.h static.cpp -L"$toolkit"/{lib,lib64} -lcudart_static -o static
  (own/bin/mathdx-sim ./static 2>&1 || true) | grep 'links the static CUDA runtime'
done

# CUDA gives a function another symbol when its arguments change. libmathdx.a calls none such, so it suits either runtime.
imports() { llvm-nm --undefined-only --just-symbol-name "$1/lib/libmathdx.a" | grep '^cu' | sort -u; }
imports own >own.imports
imports "$build" | diff own.imports -
if grep -xE 'cuda(Graph(Add|Remove)Dependencies|GraphAddNode|GraphGetEdges|GraphNodeGetDependen.*|MemAdvise|MemPrefetchAsync|Memcpy(3D)?BatchAsync|StreamUpdateCaptureDependencies|PointerGetAttributes)' own.imports; then
  exit 1 # these changed under their old symbols
fi

cp -r "$inputs/project" .
cp "$source"/samples/{linear.cu,linear.hpp,self_check.hpp} project
# As NVIDIA's installer lays it out, with no lib/.
mkdir toolkit
ln -s "$cuda"/{bin,include,lib64,nvvm} toolkit
declare -a flags
eval "flags=($(pkg-config --define-variable=cuda="$PWD/toolkit" --cflags --libs mathdx-clang))"
"$compiler" --cuda-gpu-arch=sm_90a -O3 -Wall -Wextra -Werror -Xcuda-ptxas -v project/linear.cu "${flags[@]}" -o clang 2>&1 | tee log
check ./clang log
own/bin/mathdx-sim ./clang

# This toolkit's libmathdx.a, with the other's headers and runtime.
eval "flags=($(pkg-config --cflags mathdx-clang))"
"$compiler" --cuda-gpu-arch=sm_90a -O1 project/linear.cu "${flags[@]}" own/lib/libmathdx.a -L"$other"/{lib,lib64} -lcudart -o mixed
"$build/bin/mathdx-sim" ./mixed

cmake -G Ninja -S project -B nvcc -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=90a -DCMAKE_PREFIX_PATH="$build" \
  -DCMAKE_CUDA_COMPILER="$cuda/bin/nvcc" -DCMAKE_CUDA_FLAGS=-Xptxas=-v
cmake --build nvcc 2>&1 | tee log
check nvcc/app log

"$inputs/solvers_by_nvcc.sh" "$cuda" "$source" "$build"
