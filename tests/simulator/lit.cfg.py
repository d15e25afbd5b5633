"""Puts the simulator, FileCheck and the test programs within the tests' reach."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import lit.formats

config.name = "simulator"
config.suffixes = [".test", ".cu"]
config.excludes = ["answers", "inputs", "recorder", "runtime_test.cu"]
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = str(Path(__file__).parent)
config.environment["PATH"] = os.pathsep.join([config.bin, os.path.dirname(config.filecheck), os.environ["PATH"]])

# nvcc's host compiler, which set-up may have had to go without.
if shutil.which("g++"):
    config.available_features.add("g++")

library = [
    "-std=c++20",
    f"-fplugin={config.lib}/mathdx-clang.so",
    f"-I{config.source_root}/include",
    f"-idirafter{config.boost}",
    *config.simulator_flags,
    f"{config.lib}/libmathdx.a",
    f"-L{config.cuda_libraries}",
    "-lcudart",
]
config.substitutions += [
    ("%{library}", shlex.join(library)),
    ("%{python}", shlex.quote(sys.executable)),
    ("%{clang}", shlex.join([*config.compiler, "-Wno-unused-command-line-argument"])),
    ("%{nvcc}", shlex.join([f"{config.cuda_root}/bin/nvcc", f"-L{config.cuda_libraries}"])),
    ("%{cuda_libraries}", shlex.quote(config.cuda_libraries)),
    ("%{stand_ins}", shlex.quote(f"{config.lib}/mathdx/simulator")),
    ("%{ends_with}", shlex.quote(f"{config.test_source_root}/ends-with.sh")),
    ("%{programs}", shlex.quote(config.test_exec_root)),
]
