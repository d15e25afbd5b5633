"""Copies the headers that mathdx-jit reads in place of a host compiler's: those that Clang opens for wanted.cuh.

usage: collect.py DESTINATION OWN_FOLDER... -- CLANG [FLAG...]

It fills clang/include and sysroot/ of the destination. What lies in one of the own folders is not copied.
"""

import shutil
import subprocess
import sys
from pathlib import Path

# The libraries open other files by the language's version, and when optimising.
MODES = (("-std=c++20", "-O0", "-D_GLIBCXX_ASSERTIONS"), ("-std=c++23", "-O3", "-DNDEBUG"))


def opened_headers(command: list[str]) -> tuple[set[Path], set[Path]]:
    """Returns the folders that the command searches, and the headers that it opens."""
    wanted = Path(__file__).with_name("wanted.cuh")
    flags = ["-xcuda", "--cuda-device-only", "--cuda-gpu-arch=sm_90a", "-M", "-v", "-w", str(wanted)]
    result = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.stderr)
    searched = result.stderr.partition("#include <...> search starts here:\n")[2].partition("End of search list.")[0]
    rule = result.stdout.partition(": ")[2].replace("\\\n", " ").replace("\\ ", "\0")
    headers = {Path(word.replace("\0", " ")) for word in rule.split()}
    return {Path(line.strip()) for line in searched.splitlines()}, headers - {wanted}


def main() -> None:
    split = sys.argv.index("--")
    destination, *own = (Path(argument).resolve() for argument in sys.argv[1:split])
    command = sys.argv[split + 1 :]
    resources = Path(subprocess.check_output([command[0], "-print-resource-dir"], text=True).strip(), "include")

    copies: dict[Path, Path] = {}
    for mode in MODES:
        folders, headers = opened_headers([*command, *mode])
        for header in headers:
            if any(header.resolve().is_relative_to(folder) for folder in own):
                continue
            if header.is_relative_to(resources):
                copies[Path("clang/include") / header.relative_to(resources)] = header
                continue
            # <backward/...> is named through its parent.
            holders = [folder for folder in folders if header.is_relative_to(folder) and folder.name != "backward"]
            folder = max(holders, key=lambda holder: len(holder.parts))
            copies[Path("sysroot", "c++" if "c++" in folder.parts else "c") / header.relative_to(folder)] = header

    for name in ("clang", "sysroot"):
        shutil.rmtree(destination / name, ignore_errors=True)
    for copy, header in copies.items():
        (destination / copy).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(header, destination / copy)
    # Clang includes it in every CUDA file, and needs nothing of it. The real one comes with 60 MB of cuRAND.
    (destination / "sysroot/c/curand_mtgp32_kernel.h").touch()


if __name__ == "__main__":
    main()
