"""Gives the tests a user's shell: the build tree's programs and package files are on the paths."""

import atexit
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import lit.formats

config.name = "integration"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = str(Path(__file__).parent)


def chosen_programs() -> dict[str, str]:
    """The tools that `./run tests` accepts, by their names without a version."""
    script = """source "$0" || exit
        for need in cuobjdump $optional; do paths=$(programs_of "$need") && echo "$paths"; done; true"""
    command = ["bash", "-c", script, f"{config.source_root}/scripts/setup.sh"]
    environment = {**os.environ, "CUDAToolkit_ROOT": config.cuda_root}
    paths = subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout.splitlines()
    return {Path(path).name.removesuffix("-22"): path for path in paths}


# Their own folders hold other versions of other tools, so the tests get links to them.
programs = chosen_programs()
links = tempfile.mkdtemp(prefix="tools-", dir=config.test_exec_root)
atexit.register(shutil.rmtree, links)
for name, program in {**programs, **{Path(path).name: path for path in config.cmake_files}}.items():
    Path(links, name).symlink_to(program)

# The tests split pkg-config's flags at spaces, which the toolkit's path may hold.
if " " in config.cuda_root:
    Path(links, "cuda").symlink_to(config.cuda_root)
    command = shlex.join([str(shutil.which("pkg-config")), f"--define-variable=cuda={links}/cuda"])
    Path(links, "pkg-config").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    Path(links, "pkg-config").chmod(0o755)

folders = [links, f"{config.build_root}/bin", *map(os.path.dirname, config.tool_files), f"{config.cuda_root}/bin"]
path = os.pathsep.join([*folders, os.environ["PATH"]])
config.environment.update(PATH=path, PKG_CONFIG_PATH=f"{config.build_root}/lib/pkgconfig", HOME=str(Path.home()))
# Set-up needs these to reach its folder and the network.
passed_on = re.compile(
    r"MATHDX_TOOLS|XDG_CACHE_HOME|CCACHE_DIR|CMAKE_BUILD_PARALLEL_LEVEL|PIP_.*|SSL_CERT_.*|.*_proxy", re.IGNORECASE
)
config.environment.update({name: value for name, value in os.environ.items() if passed_on.fullmatch(name)})
# The machine's g++ does not see conda-forge's Boost.
if config.boost_include != "/usr/include":
    config.environment["CPLUS_INCLUDE_PATH"] = config.boost_include

config.available_features = set(programs)
if shutil.which("dpkg-deb"):
    config.available_features.add("dpkg-deb")
if Path(config.source_root, ".git").exists():
    config.available_features.add("git-checkout")
if config.package_python:
    config.available_features.add("python-package")

compiler = shlex.quote(config.compiler)
configure = "cmake -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=90a -DCUDAToolkit_ROOT=%{cuda}"
config.substitutions += [
    ("%{cxx}", "%{clang} $(pkg-config --cflags mathdx-clang)"),
    ("%{nvcc}", f"nvcc -std=c++20 --expt-relaxed-constexpr -arch=sm_90a -I{shlex.quote(config.build_root)}/include"),
    ("%{libs}", "$(pkg-config --libs mathdx-clang)"),
    ("%{syntax}", "--cuda-gpu-arch=sm_90a --cuda-device-only -fsyntax-only"),
    ("%{configure_clang}", f"{configure} -DCMAKE_CUDA_COMPILER=%{{clang}} -DCMAKE_CUDA_FLAGS=--cuda-gpu-arch=sm_90a"),
    ("%{configure_nvcc}", f"{configure} -DCMAKE_CUDA_COMPILER=%{{cuda}}/bin/nvcc"),
    ("%{fresh}", "rm -rf %t && mkdir %t && cd %t"),
    ("%{split}", "rm -rf %t && split-file %s %t && cd %t"),
    ("%{clang}", compiler),
    ("%{python}", shlex.quote(sys.executable)),
    ("%{package_python}", shlex.quote(config.package_python)),
    ("%{werror}", config.werror),
    ("%{inputs}", shlex.quote(f"{config.test_source_root}/inputs")),
    ("%{root}", shlex.quote(config.source_root)),
    ("%{build}", shlex.quote(config.build_root)),
    ("%{cuda}", shlex.quote(config.cuda_root)),
]
