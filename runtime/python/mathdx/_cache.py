"""The disk cache. An entry is one zip file, which appears whole and whose checksums show any damage."""

import contextlib
import dataclasses
import hashlib
import json
import os
import stat
import tempfile
import time
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from . import _toolkit
from ._errors import warn_of_speed

MOST_BYTES = 1 << 30
_ABANDONED_SECONDS = 3600
_INDEX = "index.json"


class Input(NamedTuple):
    """A path that was looked at, and what it held."""

    path: str
    state: str  # "none", "stamp:..." or "sha256:..."

    @staticmethod
    def stamped(path: str | os.PathLike[str]) -> "Input":
        """For files that only an installer changes."""
        return Input(os.fspath(path), "stamp:" + _toolkit.stamp(path))

    def is_unchanged(self) -> bool:
        try:
            if self.state.startswith("sha256:"):
                return self.state == "sha256:" + hashlib.sha256(Path(self.path).read_bytes()).hexdigest()
            return self == Input.stamped(self.path)
        except OSError:
            return self.state == "none"


@dataclasses.dataclass(frozen=True)
class Entry:
    files: dict[str, bytes]
    inputs: Sequence[Input] = ()


def _open_folder() -> Path | None:
    named = os.environ.get("MATHDX_CACHE")
    if named == "off":
        return None
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(named or os.path.join(home, "mathdx-clang"), "kernels")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if status.st_uid != os.geteuid():
            raise PermissionError("it belongs to another user")
        if stat.S_IMODE(status.st_mode) != 0o700:
            folder.chmod(0o700)
    except OSError as error:
        _warn_unusable(folder, error)
        return None
    return folder


def _warn_unusable(folder: Path, error: OSError) -> None:
    warn_of_speed(
        f"cannot keep kernels in '{folder}' ({error.strerror or error}), so they are compiled each time; "
        "set MATHDX_CACHE to another folder, or to 'off'"
    )


def _read(path: Path) -> Entry | None:
    try:
        with path.open("rb") as file:
            # Whoever else could once write to the folder must not supply code.
            if os.fstat(file.fileno()).st_uid != os.geteuid():
                return None
            with zipfile.ZipFile(file) as archive:
                index = json.loads(archive.read(_INDEX))
                inputs = [Input(*each) for each in index["inputs"]]
                if index["key"] != path.stem or not all(each.is_unchanged() for each in inputs):
                    return None
                entry = Entry({name: archive.read(name) for name in index["files"]}, inputs)
    except Exception:  # damage can take any form
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return entry


def _write(path: Path, entry: Entry) -> None:
    handle, unfinished = tempfile.mkstemp(".unfinished", dir=path.parent)
    try:
        with open(handle, "wb") as file, zipfile.ZipFile(file, "w") as archive:
            index = {"key": path.stem, "inputs": entry.inputs, "files": list(entry.files)}
            for name, content in {_INDEX: json.dumps(index).encode(), **entry.files}.items():
                archive.writestr(zipfile.ZipInfo(name), content)
        os.replace(unfinished, path)
    finally:
        Path(unfinished).unlink(missing_ok=True)


def _prune(folder: Path) -> None:
    """Removes the least recently used entries beyond the bound, and what killed processes left."""
    entries = []
    for each in os.scandir(folder):
        with contextlib.suppress(FileNotFoundError):  # another process prunes too
            status = each.stat()
            if each.name.endswith(".entry"):
                entries.append((status.st_mtime_ns, status.st_size, each.path))
            elif each.name.endswith(".unfinished") and status.st_mtime < time.time() - _ABANDONED_SECONDS:
                os.unlink(each.path)
    kept = 0
    for _, size, path in sorted(entries, reverse=True):
        kept += size
        if kept > MOST_BYTES:
            Path(path).unlink(missing_ok=True)


def cached(key: object, build: Callable[[], Entry]) -> Entry:
    """The entry of that key, which is anything that JSON can hold. It is built unless its inputs are unchanged."""
    folder = _open_folder()
    if folder is None:
        return build()
    path = folder / (hashlib.sha256(json.dumps(key).encode()).hexdigest() + ".entry")
    if found := _read(path):
        return found
    entry = build()
    try:
        _write(path, entry)
        _prune(folder)
    except OSError as error:
        _warn_unusable(folder, error)
    return entry
