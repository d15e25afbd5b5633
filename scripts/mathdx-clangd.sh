#!/bin/sh
# clangd 22 with the plugin loaded. clangd ignores -fplugin, so the dynamic linker brings it in.
plugin=$(dirname "$(readlink -f "$0")")/../lib/mathdx-clang.so

for clangd in ${MATHDX_CLANGD:+"$MATHDX_CLANGD"} clangd-22 clangd; do
  case $("$clangd" --version 2>/dev/null) in
    *'clangd version 22.'*)
      # LD_PRELOAD splits paths at spaces, and LD_LIBRARY_PATH does not.
      export LD_LIBRARY_PATH="${plugin%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
      export LD_PRELOAD="${plugin##*/}${LD_PRELOAD:+:$LD_PRELOAD}"
      exec "$clangd" "$@"
      ;;
  esac
done
echo 'mathdx-clangd: found no clangd 22; install clangd-22, or set MATHDX_CLANGD to its path' >&2
exit 1
