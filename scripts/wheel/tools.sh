#!/usr/bin/env bash
# Installs what building the wheel needs, and prints where it is, one NAME=VALUE to a line.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../setup.sh"

{
  provide "${build_needs[@]}" "${package_needs[@]}"
  cuda=$(cuda_root)
  if ! has_cuda_13; then
    [[ -z ${CUDAToolkit_ROOT:-} ]] || die "the Python package needs CUDA 13, and CUDAToolkit_ROOT, $cuda, is older. Unset it."
    cuda=$tools/cuda-$usual_cuda
    require_python
    alone install_toolkit $usual_cuda compiler
  fi
} >&2

printf '%s\n' "tools=$tools" "clang=$(clang_path)" "llvm=$(llvm_root)" "cuda=$cuda" "python=$package_python" \
  "cmake=$(type -P cmake)" "ninja=$(type -P ninja)"
