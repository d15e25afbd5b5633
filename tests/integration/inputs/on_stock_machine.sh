#!/usr/bin/env bash
# Runs a script of the checkout in a copy of it, as an ordinary user whose home has a space in its name. Of this machine it
# sees Python without pip, apt and the base utilities, and no compiler, header, toolkit or conda client.
# usage: on_stock_machine.sh CHECKOUT SCRIPT
set -euo pipefail

if [[ $1 != --inside ]]; then
  machine=$(mktemp -d -p /tmp)  # TMPDIR may be closed to that user
  trap 'chmod -R u+w "$machine" && rm -rf "$machine"' EXIT
  mkdir -p "$machine/bin" "$machine/a home/checkout"
  tar -C "$1" --exclude='./build*' --exclude=./.git -c . | tar -C "$machine/a home/checkout" -x
  # What a minimal Debian has, and Python.
  for package in apt bash coreutils dash diffutils dpkg findutils grep gzip libc-bin mawk sed tar util-linux; do
    dpkg-query --listfiles $package | grep -E '^(/usr)?/bin/.' | xargs --no-run-if-empty ln -sf -t "$machine/bin"
  done
  ln -sf /usr/bin/{python3,awk,gpgv,sqv} "$machine/bin"
  if ((EUID == 0)); then
    chown -R 65534:65534 "$machine"
    unshare --mount "$0" --inside "$machine" "$2" setpriv --reuid=65534 --regid=65534 --clear-groups
  else
    unshare --mount --map-root-user "$0" --inside "$machine" "$2" unshare --map-user=65534 --map-group=65534
  fi
  exit
fi

machine=$2 script=$3
shift 3
for folder in /usr/{local,include} /usr/lib/{gcc,llvm-*,cmake,x86_64-linux-gnu/cmake,python3/dist-packages} /opt; do
  [[ ! -d $folder ]] || mount -t tmpfs -o ro none "$folder"
done
mapfile -t network < <(env | grep -iE '^(PIP_(CERT|INDEX_URL)|SSL_CERT_.*|[a-z]*_proxy|CMAKE_BUILD_PARALLEL_LEVEL)=')
cd "$machine/a home/checkout"
exec "$@" env -i "${network[@]}" HOME="$machine/a home" PATH="$machine/bin" bash "$script"
