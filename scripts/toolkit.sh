# shellcheck shell=bash disable=SC2154  # setup.sh sets the folders
# Finds, chooses and installs CUDA toolkits.

# shellcheck disable=SC2034  # the tests install the newest
oldest_cuda=12.8 usual_cuda=13.0 newest_cuda=13.5

at_least() { printf '%s\n' "$2" "$1" | sort -VC; }
cuda_version() { "$1/bin/nvcc" --version 2>/dev/null | sed -n 's/.*release \([0-9]*\.[0-9]*\).*/\1/p'; }
has_cuda_13() { [[ $(cuda_version "$(cuda_root)") == 13.* ]]; }

# The newest CUDA that the driver knows, or nothing.
driver_cuda() { nvidia-smi 2>/dev/null | sed -n 's/.*CUDA[A-Z ]* Version *: *\([0-9]*\.[0-9]*\).*/\1/p' || true; }

# A driver for CUDA 12 runs nothing that CUDA 13 builds.
wanted_cuda() {
  if [[ $(driver_cuda) == 12.* ]]; then echo $oldest_cuda; else echo $usual_cuda; fi
}

# Prints why the folder is no toolkit that will do, or nothing.
toolkit_fault() {
  local version file
  version=$(cuda_version "$1") || true
  if [[ -z $version ]]; then
    echo "has no bin/nvcc that runs"
  elif ! at_least "$version" $oldest_cuda || at_least "$version" 14; then
    echo "is CUDA $version"
  else
    # Clang includes a header of cuRAND in every CUDA file.
    for file in bin/ptxas include/cuda_runtime.h include/curand_mtgp32_kernel.h; do
      [[ -e $1/$file ]] || { echo "has no $file" && break; }
    done
  fi
}

has_toolkit_part() { [[ -f $tools/cuda-$1/$2.pins && $(<"$tools/cuda-$1/$2.pins") == "$(pins "cuda-$1")" ]]; }

cuda_root() {
  local wanted nvcc folder
  if [[ -n ${CUDAToolkit_ROOT:-} ]]; then
    [[ -z $(toolkit_fault "$CUDAToolkit_ROOT") ]] && realpath --no-symlinks "$CUDAToolkit_ROOT"
    return
  fi
  wanted=$(wanted_cuda)
  if has_toolkit_part "$wanted" compiler; then
    echo "$tools/cuda-$wanted"
    return
  fi
  nvcc=$(readlink -f "$(command -v nvcc)") || nvcc=
  for folder in "${CUDA_PATH:-}" "${nvcc%/bin/nvcc}" /usr/local/cuda /usr/local/cuda-13* /usr/local/cuda-12*; do
    if [[ -n $folder && -z $(toolkit_fault "$folder") && ($wanted == 13.* || $(cuda_version "$folder") == 12.*) ]]; then
      echo "$folder"
      return
    fi
  done
  return 1
}

# Leaves a part of a toolkit in the folder `files`, with bin/, include/, lib/ and nvvm/ side by side.
fetch_toolkit_part() {
  local version=$1 part=$2 work=$3 packages only=()
  if [[ $version == 13.* ]]; then
    [[ $part == cublas ]] || only=(--invert-match)
    mapfile -t packages < <(pins "cuda-$version" | grep "${only[@]}" cublas)
    fetch_wheels "$work/wheels" "${packages[@]}" && mv "$work/wheels/nvidia/cu13" "$work/files"
  else
    packages=(cuda-{nvcc-tools,nvvm-impl,crt-dev_linux-64,cudart-dev,cuobjdump,nvdisasm} libcurand-dev)
    [[ $part != cublas ]] || packages=(libcublas-dev)
    fetch_from_conda "$work/conda" "cuda-$version" "${packages[@]}" && mkdir "$work/files" &&
      mv "$work"/conda/targets/x86_64-linux/{include,lib} "$work/files" &&
      { [[ $part == cublas ]] || mv "$work"/conda/{bin,nvvm} "$work/files"; }
  fi
}

# install_toolkit VERSION PART..., into $tools/cuda-VERSION. The parts are `compiler` and then `cublas`.
install_toolkit() {
  local version=$1 root=$tools/cuda-$1 work=$downloads/toolkit part library
  for part in "${@:2}"; do
    has_toolkit_part "$version" "$part" && continue
    echo "run: installing CUDA $version ($part) into $root" >&2
    [[ $part != compiler ]] || rm -rf "$root"
    rm -rf "$work" && mkdir -p "$work" "$root" && fetch_toolkit_part "$version" "$part" "$work" &&
      cp --archive --link --remove-destination "$work/files/." "$root" && rm -rf "$work" || return
    # Wheels hold no links, and linkers look for these.
    ln -sfn lib "$root/lib64"
    for library in "$root"/lib/lib*.so.??; do
      [[ -e ${library%.*} ]] || ln -s "${library##*/}" "${library%.*}"
    done
    pins "cuda-$version" >"$root/$part.pins"
  done
}

# Prints why the GPU cannot run the demo that the given version of CUDA builds, or nothing.
gpu_fault() {
  local capability driver needed=${1%.*}.0
  capability=$(nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || capability=
  driver=$(driver_cuda)
  if [[ ! $capability =~ ^[0-9]+\.[0-9]+$ || ${CUDA_VISIBLE_DEVICES-0} =~ ^(-1)?$ ]]; then
    echo "there is no GPU"
    return
  fi
  # The demo has machine code for sm_80 and sm_90a. For later GPUs the driver compiles its PTX, and must know that.
  ! at_least "$capability" 10 || needed=$1
  if ! at_least "$capability" 8; then
    echo "the GPU is an sm_${capability/./}, and the demo needs sm_80 or later"
  elif [[ -n $driver ]] && ! at_least "$driver" "$needed"; then
    echo "the driver is for CUDA $driver, and this GPU needs one for $needed to run what CUDA $1 builds"
  fi
}
