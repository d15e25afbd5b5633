"""The package's exceptions and warnings."""

import os
import re
import sys
import warnings

_PLACE = re.compile(r"^(.+?):(\d+):(\d+): (?:fatal )?error: ", re.MULTILINE)
_PACKAGE = os.path.dirname(__file__) + os.sep


class CompileError(Exception):
    """A mistake in a source or an epilogue. The attributes give the place of the first, or are None."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        place = _PLACE.search(message)
        self.filename = place[1] if place else None
        self.lineno = int(place[2]) if place else None
        self.column = int(place[3]) if place else None


class LaunchError(RuntimeError):
    """CUDA could not run a kernel."""


class CompileWarning(UserWarning):
    """What the compiler said of a source that it compiled."""


class PerformanceWarning(UserWarning):
    """A call took a slower way than it could have."""


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the first line that is neither the package's own nor PyTorch's, which calls operators."""
    folders = (_PACKAGE, *(each + os.sep for each in getattr(sys.modules.get("torch"), "__path__", ())))
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_code.co_filename.startswith(folders):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def warn_of_speed(message: str) -> None:
    warn(message, PerformanceWarning)
