#!/usr/bin/env bash
# Installs the package into a new virtual environment, and runs main_job.py there with the checkout, every compiler, their
# headers and the toolkit hidden.
# usage: use_wheel.sh PYTHON_WITH_PIP REQUIREMENT
set -euo pipefail
inputs=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=scripts/setup.sh
source "$inputs/../../../scripts/setup.sh"

if [[ $1 == --inside ]]; then
  hidden=(/usr/{include,local} /usr/lib/{gcc,llvm-*} "$tools"/{include,lib,cuda-*,x86_64-*} "$(cuda_root)" "$scripts/..")
  for folder in "${hidden[@]}"; do
    [[ ! -d $folder ]] || mount -t tmpfs -o ro none "$folder"
  done
  exec env -i HOME="$PWD" PATH="$PWD/venv/bin" mathdx-sim python main_job.py
fi

home=$(mktemp -d -p /tmp 'a home.XXXXXX')
trap 'rm -rf "$home"' EXIT
"$1" -m venv --without-pip "$home/venv"
"$1" -m pip --python "$home/venv/bin/python" install --quiet "$2"
cp "$inputs/main_job.py" "$home"
cd "$home"

# Nothing is loaded from the machine but what every Linux has, and nothing is searched for where the wheel was built.
package=$(echo venv/lib/python3.*/site-packages/mathdx)
for file in "$package"/{_native.*.so,prefix/bin/*,prefix/lib/*.so.1,prefix/lib/mathdx/{mathdx-jit,simulator/*}}; do
  linked=$("$(llvm_root)/bin/llvm-readelf" --dynamic "$file")
  [[ ! $linked =~ \[lib(elf|lz4|zstd)\.so|\[lib(LLVM|clang)|(\[|:)/ ]] || die "$file depends on its builder: ${BASH_REMATCH[0]}"
  [[ $linked != *RUNPATH* ]] || die "$file would pass over the libstdc++ of a Python from conda"
done

unshare --mount --map-root-user "$inputs/use_wheel.sh" --inside
