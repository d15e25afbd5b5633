"""Gives the tests a user's shell: the build tree's programs and package files are on the paths."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import lit.formats

config.name = "integration"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = str(Path(__file__).parent)

folders = [f"{config.build_root}/bin", *map(os.path.dirname, config.tool_files), f"{config.cuda_root}/bin"]
path = os.pathsep.join([*folders, os.environ["PATH"]])
config.environment.update(PATH=path, PKG_CONFIG_PATH=f"{config.build_root}/lib/pkgconfig", HOME=str(Path.home()))

programs = ["ccache", "clang-tidy", "clangd", "cuobjdump", "dpkg-deb", "g++"]
config.available_features = {name for name in programs if shutil.which(name, path=path)}
if Path(config.source_root, ".git").exists():
    config.available_features.add("git-checkout")

compiler = shlex.quote(config.compiler)
configure = (
    f"cmake -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=90a -DCUDAToolkit_ROOT={config.cuda_root}"
)
config.substitutions += [
    ("%{cxx}", "%{clang} $(pkg-config --cflags mathdx-clang)"),
    ("%{libs}", "$(pkg-config --libs mathdx-clang)"),
    ("%{syntax}", "--cuda-gpu-arch=sm_90a --cuda-device-only -fsyntax-only"),
    ("%{configure_clang}", f"{configure} -DCMAKE_CUDA_COMPILER=%{{clang}} -DCMAKE_CUDA_FLAGS=--cuda-gpu-arch=sm_90a"),
    ("%{configure_nvcc}", f"{configure} -DCMAKE_CUDA_COMPILER={config.cuda_root}/bin/nvcc"),
    ("%{fresh}", "rm -rf %t && mkdir %t && cd %t"),
    ("%{split}", "rm -rf %t && split-file %s %t && cd %t"),
    ("%{clang}", compiler),
    ("%{python}", shlex.quote(sys.executable)),
    ("%{inputs}", shlex.quote(f"{config.test_source_root}/inputs")),
    ("%{root}", shlex.quote(config.source_root)),
    ("%{build}", shlex.quote(config.build_root)),
    ("%{cuda}", shlex.quote(config.cuda_root)),
]
