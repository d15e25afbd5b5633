# shellcheck shell=bash disable=SC2034  # the lists are for the scripts that source this one
# Defines `provide NEED...`, which uses what is installed. The rest comes from apt if this is root and apt has it, and
# otherwise from conda-forge and PyPI, into a folder of the user's.

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# All checkouts share this folder.
tools=$(realpath --canonicalize-missing "${MATHDX_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/mathdx-clang/tools}")
downloads=$tools/downloads
PATH=$tools/bin:$PATH

# shellcheck source=scripts/fetch.sh
source "$scripts/fetch.sh"
# shellcheck source=scripts/toolkit.sh
source "$scripts/toolkit.sh"
# shellcheck source=scripts/several-gpus.sh
source "$scripts/several-gpus.sh"
# shellcheck source=scripts/python.sh
source "$scripts/python.sh"

# Clang comes first, because the libraries are looked for through it.
build_needs=(clang boost cli11 libelf lz4 zstd cmake ninja pkg_config cuda)
package_needs=(static_libraries python_package)
test_needs=(gtest lit python git ccache clangd clang_tidy gxx cublas cuobjdump nvshmem mpich "${package_needs[@]}" python_tests)
lint_needs=(clang_format shellcheck ruff python_tests)

declare -A labels from_apt from_conda
need() { labels[$1]=$2 from_apt[$1]=$3 from_conda[$1]=$4; }
need clang 'Clang 22 with its development files' \
  'clang-22, clang-tools-22, libclang-22-dev, libclang-cpp22-dev, llvm-22-dev, lld-22' \
  'clangxx clangdev llvmdev lld gxx'  # without gxx it links libstdc++ statically, and LLVM's libraries get a second one
need cmake 'CMake 3.25 or later' 'cmake (>= 3.25), make' 'cmake make'
need ninja 'Ninja' 'ninja-build' 'ninja'
need python 'Python 3.10 or later' 'python3 (>= 3.10)' 'python'
need certificates 'CA certificates' 'ca-certificates' ''
need lit "LLVM's lit and FileCheck" 'llvm-22-tools' 'lit llvm-tools'
need boost 'Boost 1.81 or later' 'libboost-dev (>= 1.81) | libboost1.81-dev' 'libboost-headers'
need gtest 'GoogleTest' 'libgtest-dev' 'gtest'
need cli11 'CLI11' 'libcli11-dev' 'cli11'
need libelf 'libelf' 'libelf-dev' 'elfutils'
need lz4 'LZ4' 'liblz4-dev' 'lz4-c'
need zstd 'zstd' 'libzstd-dev' 'zstd'
need static_libraries 'lld, and the static libraries of Clang, zlib and zstd' 'lld-22, zlib1g-dev, libzstd-dev' 'zlib zstd-static'
need python_package 'a Python with nanobind' '' ''
need python_tests "the Python tests' packages" '' ''
need cuda 'the CUDA toolkit' '' ''
need cublas 'cuBLAS' '' ''
need nvshmem 'NVSHMEM' '' ''
need mpich 'MPICH' '' ''
need pkg_config 'pkg-config' 'pkg-config' 'pkgconf'
need gxx 'g++' 'g++' 'gxx'
need git 'Git' 'git' 'git'
need ccache 'ccache' 'ccache' 'ccache'
need cuobjdump "CUDA's cuobjdump and nvdisasm" '' 'cuda-cuobjdump cuda-nvdisasm'
need clang_format 'clang-format 22' 'clang-format-22' 'clang-format'
need clang_tidy 'clang-tidy 22' 'clang-tidy-22' 'clang-tools'
need clangd 'clangd 22' 'clangd-22' 'clang-tools'
need shellcheck 'ShellCheck' 'shellcheck' 'shellcheck'
need ruff 'Ruff' '' 'ruff'

# These come from where Clang does, since each source has a C++ library of its own.
with_clang=' boost cli11 libelf lz4 zstd static_libraries gtest lit clangd clang_tidy '
# The tests that need these are skipped without them, except in CI.
optional=' ccache clangd clang_tidy gxx '

die() {
  echo "run: $*" >&2
  exit 1
}

exists() { type -P "$@" >/dev/null; }

# The path of an LLVM 22 program, whether or not its name carries the version.
llvm_program() {
  local name
  for name in "$tools/bin/$1-22" "$tools/bin/$1" "$1-22" "$1"; do
    if [[ $("$name" --version 2>/dev/null) == *'version 22.'* ]]; then
      command -v "$name"
      return
    fi
  done
  return 1
}

clang_path() { llvm_program clang++; }
llvm_root() { dirname "$(dirname "$(readlink -f "$(clang_path)")")"; }
preprocesses() { printf '%s\n' "$@" | "$(clang_path)" -x c++ -E - >/dev/null 2>&1; }
has_header() { preprocesses "#if !__has_include(<$1>)" '#error' '#endif'; }

# The paths of the programs that meet a need. The tests take cuobjdump and their optional tools from here, and from nowhere else.
programs_of() {
  case $1 in
    python) type -P python3 ;;
    gxx) type -P g++ ;;
    cuobjdump) PATH=$(cuda_root)/bin:$PATH type -P cuobjdump nvdisasm ;;
    clang_format | clang_tidy | clangd) llvm_program "${1/_/-}" ;;
    *) type -P "${1/_/-}" ;;
  esac
}

is_installed() {
  case $1 in
    clang) has_header fstream && (cd "$(llvm_root)" && ls -d include/{clang/Frontend,llvm/IR} lib/libclang-cpp.so \
      bin/clang-linker-wrapper 2>&1) ;;
    cmake) exists cmake && at_least "$(cmake --version | sed -n '1s/.* //p')" 3.25 ;;
    python) python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>&1 ;;
    lit) PATH=$(llvm_root)/bin:$PATH exists lit &&
      PATH=$(llvm_root)/bin:$(llvm_root)/libexec/llvm exists FileCheck not split-file ;;
    boost) preprocesses '#include <boost/version.hpp>' '#if BOOST_VERSION < 108100' '#error' '#endif' ;;
    gtest) has_header gtest/gtest.h ;;
    cli11) has_header CLI/CLI.hpp ;;
    libelf) has_header gelf.h ;;
    lz4 | zstd) has_header "$1.h" ;;
    static_libraries) [[ -f $(llvm_root)/lib/libclangAST.a ]] &&
      "$(clang_path)" -x c++ - -fuse-ld=lld -l:libz.a -l:libzstd.a -o /dev/null <<<'int main() {}' 2>&1 ;;
    python_package | python_tests) has_python_part "$1" ;;
    cuda) cuda_root ;;
    cublas) cuda_root && [[ -f $(cuda_root)/include/cublasLt.h ]] && has_whole_cublas ;;
    nvshmem) has_nvshmem ;;
    mpich) has_mpich ;;
    *) programs_of "$1" ;;
  esac >/dev/null
}
has_whole_cublas() { [[ $(cuda_root) != "$tools/cuda-$(wanted_cuda)" ]] || has_toolkit_part "$(wanted_cuda)" cublas; }

# With --no-remove, apt gives up where it would have to remove a package.
apt_install=(apt-get satisfy --no-remove --no-install-recommends)
apt_updated=
install_from_apt() {
  ((EUID == 0)) && [[ -n ${from_apt[$1]} ]] && exists apt-get || return
  if [[ $with_clang == *" $1 "* ]] && { ! is_installed clang || [[ -d $(llvm_root)/conda-meta ]]; }; then return 1; fi
  # One unreachable source must not hide the packages of the others.
  [[ -n $apt_updated ]] || apt-get update -qq >/dev/null 2>&1 || true
  apt_updated=yes
  "${apt_install[@]}" --simulate "${from_apt[$1]}" >/dev/null 2>&1 || return
  echo "run: installing ${labels[$1]} with apt" >&2
  quietly env DEBIAN_FRONTEND=noninteractive "${apt_install[@]}" -y "${from_apt[$1]}" && hash -r
}

# The installers are written in Python.
require_python() {
  has_own_python || { install_from_apt python && has_own_python; } ||
    die "installing what is missing needs ${labels[python]}; on Debian or Ubuntu, run: sudo apt-get install python3"
  [[ -s /etc/ssl/certs/ca-certificates.crt ]] || install_from_apt certificates || true
}

# False after an interrupted install, and after a change of the pins. conda_forge.py keeps both files.
conda_is_current() { [[ ! -e $tools/unfinished && (! -e $tools/pins || $(<"$tools/pins") == "$(pins tools)") ]]; }

# install_from_conda NEED...
install_from_conda() {
  local name list='' packages=()
  for name; do
    read -r -a packages <<<"${packages[*]} ${from_conda[$name]}"
    list+="${list:+, }${labels[$name]}"
  done
  require_python
  echo "run: installing ${list:-the pinned tools} from conda-forge into $tools" >&2
  fetch_from_conda "$tools" tools "${packages[@]}" && hash -r
}

is_optional() { [[ $optional == *" $1 "* && -z ${CI:-} ]]; }

# Of the given needs, those to take from conda-forge.
choose_from_conda() {
  local name conda_clang=
  [[ $(llvm_root) != "$tools" ]] || conda_clang=installed
  for name; do
    if [[ -z $conda_clang && " clang$with_clang" == *" $name "* ]] && ! is_optional "$name" && ! is_installed "$name"; then
      conda_clang=wanted
      echo clang
    fi
  done
  for name; do
    if [[ $with_clang == *" $name "* && $conda_clang != installed ]]; then
      [[ -z $conda_clang ]] || echo "$name"
    elif [[ -n ${from_conda[$name]} && $name$conda_clang != clangwanted ]]; then
      is_installed "$name" || echo "$name"
    fi
  done
}

# Runs a command while no other run installs anything. The wheels' and packages' folders are shared too.
alone() {
  local lock status=0
  mkdir -p "$tools" || true
  [[ -w $tools ]] || die "cannot write to $tools; set MATHDX_TOOLS to another folder"
  exec {lock}<"$tools"
  flock --nonblock "$lock" || { echo "run: waiting for another run that installs into $tools" >&2 && flock "$lock"; }
  "$@" || status=$?
  exec {lock}<&-
  return $status
}

install_missing() {
  local name names
  conda_is_current || install_from_conda || die "could not finish the install in $tools"
  for name; do is_installed "$name" || install_from_apt "$name" || true; done
  mapfile -t names < <(choose_from_conda "$@")
  ((${#names[@]} == 0)) || install_from_conda "${names[@]}" || true
  for name; do
    if [[ $name == cuda || $name == cublas ]] && ! is_installed "$name"; then
      require_python
      install_toolkit "$(wanted_cuda)" compiler "${name/cuda/compiler}" || break
    elif [[ $name == nvshmem || $name == mpich ]] && ! is_installed "$name"; then
      require_python
      "install_$name" || true
    elif [[ $name == python_* ]] && ! is_installed "$name"; then
      require_python
      install_python_part "$name" || true
    fi
  done
}

has_all() {
  local name
  for name; do is_installed "$name" || return; done
}

check_given_toolkit() {
  local fault cure="Name CUDA $oldest_cuda to 13.x, or unset it, and ./run installs a toolkit"
  [[ -n ${CUDAToolkit_ROOT:-} ]] || return 0
  fault=$(toolkit_fault "$CUDAToolkit_ROOT")
  [[ -n $fault || " $* " != *' cublas '* ]] || is_installed cublas || fault="has no cuBLAS, which this command needs"
  [[ -z $fault ]] || die "CUDAToolkit_ROOT, $CUDAToolkit_ROOT, $fault. $cure."
}

provide() {
  local name missing=
  check_given_toolkit "$@"
  conda_is_current && has_all "$@" && return
  [[ $(uname -sm) == 'Linux x86_64' ]] || die "mathdx-clang needs Linux on x86-64"
  alone install_missing "$@"
  for name; do
    if is_installed "$name"; then
      continue
    elif is_optional "$name"; then
      echo "run: going on without ${labels[$name]}" >&2
    else
      missing+="${missing:+, }${labels[$name]}"
    fi
  done
  [[ -z $missing ]] || die "could not install $missing. The next run goes on from here."
}

# Prints the folder of a pinned toolkit, which it installs if need be.
pinned_toolkit() {
  has_toolkit_part "$1" cublas || { require_python && alone install_toolkit "$1" compiler cublas; } || return
  echo "$tools/cuda-$1"
}
