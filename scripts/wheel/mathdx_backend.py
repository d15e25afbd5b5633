"""The build backend: scikit-build-core, with the tools that ./run would use, and then auditwheel."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import mathdx_licenses
from scikit_build_core import build as scikit_build

Settings = dict[str, list[str] | str]

build_sdist = scikit_build.build_sdist


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings | None = None) -> str:
    """It needs no CMake, which may not be there yet."""
    settings: Settings = {**(config_settings or {}), "wheel.cmake": "false", "wheel.platlib": "true"}
    return scikit_build.prepare_metadata_for_build_wheel(metadata_directory, settings)


def get_requires_for_build_wheel(config_settings: Settings | None = None) -> list[str]:
    """CMake and Ninja are not among them, since set-up brings those."""
    return ["auditwheel>=6.4,<7", "patchelf>=0.17.2"]


def provide_tools() -> dict[str, str]:
    environment = {**os.environ, "PATH": os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])}
    command = ["bash", str(Path(__file__).with_name("tools.sh"))]
    result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.returncode)
    return dict(line.split("=", 1) for line in result.stdout.splitlines())


def build_plain_wheel(found: dict[str, str], work: Path, settings: Settings) -> Path:
    mathdx_licenses.collect(Path(found["llvm"]), Path(found["python"]), work / "licenses")
    definitions = {
        "CMAKE_CXX_COMPILER": found["clang"],
        "CMAKE_MAKE_PROGRAM": found["ninja"],
        "CMAKE_PREFIX_PATH": found["tools"],
        "CUDAToolkit_ROOT": found["cuda"],
        "MATHDX_LICENSES": str(work / "licenses"),
        "MATHDX_PYTHON": found["python"],
        "MATHDX_WERROR": os.environ.get("MATHDX_WERROR", "OFF"),
    }
    own: Settings = {f"cmake.define.{name}": value for name, value in definitions.items()}
    os.environ.update(CMAKE_EXECUTABLE=found["cmake"], CMAKE_GENERATOR="Ninja")
    os.environ["PATH"] = os.pathsep.join([f"{found['tools']}/bin", *os.get_exec_path()])
    os.environ.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
    return work / scikit_build.build_wheel(str(work), {"build-dir": work.name, **own, **settings})


def repair(wheel: Path, libraries: Path, destination: Path, environment: dict[str, str]) -> Path:
    """Bundles the libraries that a machine may lack, and tags the wheel with the oldest Linux that can run it."""
    command = [
        sys.executable,
        "-m",
        "auditwheel",
        "repair",
        "--exclude=libcudart.so.13",
        f"-w{destination}",
        str(wheel),
    ]
    subprocess.run(command, env={**environment, "AUDITWHEEL_LD_LIBRARY_PATH": str(libraries)}, check=True)
    return next(destination.iterdir())


def build_wheel(
    wheel_directory: str, config_settings: Settings | None = None, metadata_directory: str | None = None
) -> str:
    isolated = dict(os.environ)
    # Through this, pip hides an interpreter's own packages from a build. Set-up needs its pip, and CMake its nanobind.
    os.environ.pop("PYTHONPATH", None)
    found = provide_tools()
    # Beside build/, where paths relative to the sources are the same, so that ccache serves both.
    with tempfile.TemporaryDirectory(prefix="build-wheel-", dir=Path.cwd()) as work:
        plain = build_plain_wheel(found, Path(work), config_settings or {})
        wheel = repair(plain, Path(found["llvm"], "lib"), Path(work, "repaired"), isolated)
        Path(wheel_directory).mkdir(parents=True, exist_ok=True)
        Path(wheel_directory, wheel.name).write_bytes(wheel.read_bytes())
    return wheel.name
