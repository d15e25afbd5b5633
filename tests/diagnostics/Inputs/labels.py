"""Fails unless the headers' labels are those in the rows of plugin/model/operations.cpp."""

import re
import sys
from pathlib import Path

# The plugin gives these itself.
OWN_LABELS = {"unknown", "block_barrier", "warp_barrier", "external", "helper", "bind"}


def main() -> int:
    root = Path(sys.argv[1])
    headers = "".join(file.read_text() for file in root.glob("include/**/*.hpp"))
    labels = set(re.findall(r'MATHDX_OPERATION\("([^"]+)"\)', headers)) | OWN_LABELS
    rows = set(re.findall(r'(?m)^ +\{"([^"]+)"[,}]', (root / "plugin/model/operations.cpp").read_text()))
    problems = [f"{label} has no row" for label in sorted(labels - rows)]
    problems += [f"nothing has the label {label}" for label in sorted(rows - labels)]
    print(*problems, f"{len(labels)} labels", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
