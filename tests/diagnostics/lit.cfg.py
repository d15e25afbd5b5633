"""The commands that the tests of the plugin share."""

import os
import shlex
import sys
from pathlib import Path

import lit.formats

config.name = "diagnostics"
config.suffixes = [".cu", ".test"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = str(Path(__file__).parent)
config.environment["PATH"] = os.pathsep.join([*map(os.path.dirname, config.tool_files), os.environ["PATH"]])

inputs = f"{config.test_source_root}/Inputs"
flags = [
    "-std=c++20",
    "-ferror-limit=0",
    "-Wno-unknown-cuda-version",
    f"--cuda-path={config.cuda_root}",
    f"-isystem{config.cuda_root}/include/cccl",
    f"-idirafter{config.boost_include}",
    f"-I{config.source_root}/include",
    f"-I{inputs}",
]
config.substitutions += [
    # One pass, whose every diagnostic must be listed in the file.
    ("%verify", "%device -Xclang -verify"),
    ("%device", "%cuda -fsyntax-only --cuda-device-only --cuda-gpu-arch=sm_90a"),
    ("%host", "%cuda -fsyntax-only --cuda-host-only"),
    ("%compile", "%cuda -Wall -Wextra -Wno-unused-parameter -Werror --cuda-gpu-arch=sm_80"),
    ("%cuda", "%clang %flags -fplugin=%plugin"),
    ("%clang", shlex.quote(config.compiler)),
    ("%flags", shlex.join(flags)),
    ("%plugin", shlex.quote(config.plugin)),
    ("%generated", shlex.quote(config.generated_include)),
    ("%python", shlex.quote(sys.executable)),
    ("%inputs", shlex.quote(inputs)),
    ("%root", shlex.quote(config.source_root)),
]
