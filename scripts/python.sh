# shellcheck shell=bash disable=SC2154  # setup.sh sets the folders
# Installs the Python that builds and tests the package. It has a prefix of its own, so that one list of pins serves every
# machine. Its parts are `python_package` and `python_tests`.

python_root=$tools/python
package_python=$python_root/bin/python3

has_python_part() {
  [[ ! -e $python_root/unfinished && -f $python_root/$1.pins && $(<"$python_root/$1.pins") == "$(pins python && pins "$1")" ]]
}

install_python_part() (
  local packages=(python pip) wheels
  [[ $1 != python_tests ]] || packages+=(pytorch numpy)
  mapfile -t wheels < <(pins "$1")
  echo "run: installing ${labels[$1]} into $python_root" >&2
  fetch_from_conda "$python_root" python "${packages[@]}" && find_certificates || return
  export PIP_USER=0 PIP_REQUIRE_VIRTUALENV=0 PIP_DISABLE_PIP_VERSION_CHECK=1 TMPDIR=$downloads
  # An interrupted run may have left a package half there.
  quietly "$package_python" -I -m pip install --force-reinstall --only-binary :all: --no-deps --no-cache-dir "${wheels[@]}" &&
    { pins python && pins "$1"; } >"$python_root/$1.pins"
)
