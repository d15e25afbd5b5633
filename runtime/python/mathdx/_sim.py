"""The command `mathdx-sim`, which becomes the package's simulator."""

import os
import signal
import sys

from ._toolkit import PREFIX


def main() -> None:
    # Python ignores these, and the simulated program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PREFIX / "bin/mathdx-sim", ["mathdx-sim", *sys.argv[1:]])
