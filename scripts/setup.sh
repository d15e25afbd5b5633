# shellcheck shell=bash disable=SC2034  # the lists are for the scripts that source this one
# Defines `provide NEED...`, which uses what is installed and gets the rest from apt, or else from conda-forge.

# What comes from conda-forge goes here, so that all checkouts share it.
tools=${MATHDX_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/mathdx-clang/tools}
PATH=$tools/bin:$PATH

# Clang comes first, because the libraries are looked for through it.
build_needs=(clang cmake ninja python lit boost gtest cli11 libelf lz4 zstd cuda)
test_needs=(pkg_config git ccache cuobjdump clangd clang_tidy gxx)
lint_needs=(clang_format shellcheck ruff mypy)

declare -A labels from_apt from_conda
need() { labels[$1]=$2 from_apt[$1]=$3 from_conda[$1]=$4; }
need clang 'Clang 22 with its development files' \
  'clang-22, clang-tools-22, libclang-22-dev, libclang-cpp22-dev, llvm-22-dev, lld-22' \
  'clangxx=22 clangdev=22 llvmdev=22 lld=22 libstdcxx-devel_linux-64=14'
need cmake 'CMake 3.25 or later' 'cmake (>= 3.25)' 'cmake'
need ninja 'Ninja' 'ninja-build' 'ninja'
need python 'Python 3' 'python3' 'python'
need lit "LLVM's lit and FileCheck" 'llvm-22-tools' 'lit llvm-tools=22'
need boost 'Boost 1.81 or later' 'libboost-dev (>= 1.81) | libboost1.81-dev' 'libboost-headers'
need gtest 'GoogleTest' 'libgtest-dev' 'gtest'
need cli11 'CLI11' 'libcli11-dev' 'cli11'
need libelf 'libelf' 'libelf-dev' 'elfutils'
need lz4 'LZ4' 'liblz4-dev' 'lz4-c'
need zstd 'zstd' 'libzstd-dev' 'zstd'
need cuda 'the CUDA 13 toolkit' '' 'cuda-version=13.0 cuda-nvcc-tools cuda-nvvm-impl cuda-crt-dev_linux-64
  cuda-cudart-dev cuda-cccl_linux-64 libcublas-dev libcurand-dev'
need pkg_config 'pkg-config' 'pkg-config' 'pkg-config'
need gxx 'g++, for nvcc' 'g++' ''
need git 'Git' 'git' 'git'
need ccache 'ccache' 'ccache' 'ccache'
need cuobjdump "CUDA's cuobjdump and nvdisasm" '' 'cuda-version=13.0 cuda-cuobjdump cuda-nvdisasm'
need clang_format 'clang-format 22' 'clang-format-22' 'clang-format=22'
need clang_tidy 'clang-tidy 22' 'clang-tidy-22' 'clang-tools=22'
need clangd 'clangd 22' 'clangd-22' 'clang-tools=22'
need shellcheck 'ShellCheck' 'shellcheck' 'shellcheck'
need ruff 'Ruff' '' 'ruff'
need mypy 'mypy' 'mypy' 'mypy'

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
  for name in "$1-22" "$1"; do
    if [[ $("$name" --version 2>/dev/null) == *'version 22.'* ]]; then
      command -v "$name"
      return
    fi
  done
  return 1
}

clang_path() { llvm_program clang++; }
llvm_root() { dirname "$(dirname "$(readlink -f "$(clang_path)")")"; }
preprocesses() { printf '%s\n' "$@" | "$(clang_path)" -isystem "$tools/include" -x c++ -E - >/dev/null 2>&1; }
has_header() { preprocesses "#if !__has_include(<$1>)" '#error' '#endif'; }

cuda_root() {
  local nvcc folder
  nvcc=$(readlink -f "$(command -v nvcc)") || nvcc=
  for folder in "${CUDAToolkit_ROOT:-}" "${CUDA_PATH:-}" "$tools/targets/x86_64-linux" "${nvcc%/bin/nvcc}" \
    "${nvcc%/bin/nvcc}/targets/x86_64-linux" /usr/local/cuda /usr/local/cuda-13*; do
    if [[ -f $folder/include/cublasLt.h && $("$folder/bin/nvcc" --version 2>/dev/null) == *'release 13.'* ]]; then
      echo "$folder"
      return
    fi
  done
  return 1
}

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
    clang) clang_path && (cd "$(llvm_root)" && ls -d include/{clang/Frontend,llvm/IR} lib/libclang-cpp.so \
      bin/clang-linker-wrapper 2>&1) ;;
    cmake) exists cmake && printf 'cmake version 3.25\n%s\n' "$(cmake --version | sed 1q)" | sort -VC ;;
    lit) PATH=$(llvm_root)/bin:$PATH exists lit &&
      PATH=$(llvm_root)/bin:$(llvm_root)/libexec/llvm exists FileCheck not split-file ;;
    boost) preprocesses '#include <boost/version.hpp>' '#if BOOST_VERSION < 108100' '#error' '#endif' ;;
    gtest) has_header gtest/gtest.h ;;
    cli11) has_header CLI/CLI.hpp ;;
    libelf) has_header gelf.h ;;
    lz4 | zstd) has_header "$1.h" ;;
    cuda) cuda_root ;;
    *) programs_of "$1" ;;
  esac >/dev/null
}

# Asks whether apt may be run through sudo, to install this first. With no terminal, nobody can say yes.
may_use_sudo() {
  local answer
  [[ -t 0 && -t 2 ]] && exists sudo || return
  read -r -p "run: use sudo to install $1, and whatever else is missing, with apt? [y/N] " answer &&
    [[ ${answer,,} == y || ${answer,,} == yes ]]
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Shows the end of a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  tail -n 15 <<<"$output" >&2
  return 1
}

# With --no-remove, apt gives up where it would have to remove a package.
apt_install=(apt-get satisfy --no-remove --no-install-recommends)
apt_state=unknown
install_from_apt() {
  [[ -n ${from_apt[$1]} ]] && exists apt-get || return
  # A Clang from conda-forge has its own C++ library, and does not see the system's.
  if [[ $1 =~ ^(boost|gtest|lit|cli11|libelf|lz4|zstd)$ ]] && [[ -d $(llvm_root)/conda-meta ]]; then return 1; fi
  if [[ $apt_state == unknown ]]; then
    apt_state=refused
    ((EUID == 0)) || { may_use_sudo "${labels[$1]}" && sudo true; } || return
    apt_state=ready
    # One unreachable source must not hide the packages of the others.
    as_root apt-get update -qq >/dev/null 2>&1 || true
  fi
  [[ $apt_state == ready ]] && "${apt_install[@]}" --simulate "${from_apt[$1]}" >/dev/null 2>&1 || return
  echo "run: installing ${labels[$1]} with apt" >&2
  quietly as_root env DEBIAN_FRONTEND=noninteractive "${apt_install[@]}" -y "${from_apt[$1]}"
}

install_from_conda() {
  local client action=create packages toolkit=$tools/targets/x86_64-linux
  [[ -n ${from_conda[$1]} ]] || return
  client=$(command -v micromamba || command -v mamba || command -v conda) || return
  [[ ! -d $tools/conda-meta ]] || action=install
  read -r -a packages <<<"${from_conda[$1]//$'\n'/ }"
  echo "run: installing ${labels[$1]} from conda-forge into $tools" >&2
  quietly "$client" "$action" --yes --prefix "$tools" --override-channels --channel conda-forge "${packages[@]}" || return
  if [[ $1 == cuda ]]; then
    # Clang wants the whole toolkit under one folder.
    ln -sfn ../../bin "$toolkit/bin"
    ln -sfn ../../nvvm "$toolkit/nvvm"
  fi
}

say_how_to_install() {
  [[ $apt_state == refused && -n ${from_apt[$1]} ]] || return 0
  echo "run: for ${labels[$1]}, run: sudo ${apt_install[*]} '${from_apt[$1]}'" >&2
}

provide() {
  local name missing=
  for name; do
    is_installed "$name" && continue
    if { install_from_apt "$name" || install_from_conda "$name"; } && hash -r && is_installed "$name"; then
      continue
    fi
    say_how_to_install "$name"
    if [[ $optional == *" $name "* && -z ${CI:-} ]]; then
      echo "run: going on without ${labels[$name]}" >&2
    else
      missing+="${missing:+, }${labels[$name]}"
    fi
  done
  [[ -z $missing ]] || die "please install $missing (or micromamba, with which this script does it)"
}
