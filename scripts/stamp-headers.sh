#!/usr/bin/env bash
# Writes the digest of the language's headers into core/version.hpp, or with --check fails if it is out of date.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../include/mathdx"

digest=$(find . -name '*.hpp' ! -name version.hpp ! -name gemm.hpp -print0 | LC_ALL=C sort -z | xargs -0 cat | sha256sum)
line="#define MATHDX_HEADERS 0x${digest:0:8}"
grep -qxF "$line" core/version.hpp && exit
if [[ ${1:-} == --check ]]; then
  echo "the headers have changed; run scripts/stamp-headers.sh" >&2
  exit 1
fi
sed -i "s/^#define MATHDX_HEADERS .*/$line/" core/version.hpp
