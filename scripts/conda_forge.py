"""Installs packages of conda-forge into a prefix, at the versions of a list that is read from standard input."""

import argparse
import asyncio
import os
import sys
from pathlib import Path

import rattler


def mend(prefix: Path) -> None:
    """Makes the tools work in a prefix with a space in its path."""
    for path in [*prefix.glob("lib/gcc/*/*/specs"), *prefix.glob("bin/*-conda-*.cfg")]:
        text = path.read_text()
        if " " in str(prefix) and str(prefix) in text:
            path.write_text(text.replace(str(prefix), str(prefix).replace(" ", "\\ ")))
    # conda-forge's own pkg-config is a script that breaks there, and behind a link too.
    link = prefix / "bin/pkg-config"
    if link.with_name("pkgconf").exists() and not link.exists():
        link.symlink_to("pkgconf")


def mend_cuda_wrapper(prefix: Path) -> None:
    """The headers of CUDA 13.2 and later use a macro that Clang 22.1.0 does not define, though later releases do."""
    for path in prefix.glob("lib/clang/*/include/__clang_cuda_runtime_wrapper.h"):
        text = path.read_text()
        if "_NV_RSQRT_SPECIFIER" not in text:
            path.unlink()  # it is a hard link into the downloads
            path.write_text(f"// Added by mathdx-clang's set-up, for CUDA 13.2.\n#define _NV_RSQRT_SPECIFIER\n{text}")


async def install(prefix: Path, cache: Path, names: list[str], pins: list[str]) -> None:
    # What an interrupted run asked for is installed now, and what is present gets its pinned version.
    unfinished = prefix / "unfinished"
    present = [rattler.PrefixRecord.from_path(path) for path in prefix.glob("conda-meta/*.json")]
    earlier = {each.name.normalized for each in present}
    if unfinished.exists():
        earlier.update(unfinished.read_text().split())
    wanted = set(names) | (earlier & {pin.partition("=")[0] for pin in pins})

    client = rattler.Client.default_client()
    records = await rattler.solve(
        ["conda-forge"],
        sorted(wanted),
        gateway=rattler.Gateway(cache_dir=cache / "index", client=client),
        constraints=["{} =={} {}".format(*pin.split("=")) for pin in pins],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    unpinned = {f"{each.name.normalized}={each.version}={each.build}" for each in records} - set(pins)
    if unpinned:
        raise LookupError("\n".join(["scripts/versions.txt must list these too:", *sorted(unpinned)]))
    # The installer removes whatever it is not given, and the prefix may hold packages that are not ours.
    solved = {each.name for each in records}
    records += [each for each in present if each.name not in solved]

    prefix.mkdir(parents=True, exist_ok=True)
    unfinished.write_text("\n".join(wanted))
    await rattler.install(records, prefix, cache_dir=cache / "packages", client=client, show_progress=False)
    mend(prefix)
    mend_cuda_wrapper(prefix)
    (prefix / "pins").write_text("\n".join(pins))
    unfinished.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("cache", type=Path, help="a folder for the downloads")
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    status = 0
    try:
        asyncio.run(install(arguments.prefix, arguments.cache, arguments.names, sys.stdin.read().split()))
    except Exception as error:  # rattler's have no other base
        print(f"conda-forge: {error}", file=sys.stderr, flush=True)
        status = 1
    # rattler's threads still hold Python objects, and can crash an interpreter that is shutting down.
    os._exit(status)


if __name__ == "__main__":
    main()
