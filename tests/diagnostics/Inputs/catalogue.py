"""Fails unless the tags in the sources, in the tests and in docs/diagnostics.md are the same."""

import re
import sys
from pathlib import Path

# The ways in which the sources name a tag.
NAMINGS = [
    r'misuse<\s*"([a-z-]+)"',
    r'(?:faults\.add|report\.\w+|refuse)\((?:unit, written,)?\s*\{?\s*"([a-z-]+)",',
    r'(?:finding|fault)(?: found)?\s*\{\s*"([a-z-]+)",',
    r'(?:check_range\(|\.tag = )"([a-z-]+)"',
    r"\[mathdx-([a-z-]+)\]",
]


def tags_in(files: list[Path], *patterns: str) -> set[str]:
    texts = [file.read_text() for file in files]
    return {tag for text in texts for pattern in patterns for tag in re.findall(pattern, text)}


def main() -> int:
    root = Path(sys.argv[1])
    tests = [file for suffix in ("cu", "test") for file in root.glob(f"tests/diagnostics/**/*.{suffix}")]
    emitted = tags_in([*root.glob("plugin/**/*.?pp"), *root.glob("include/**/*.hpp")], *NAMINGS)
    listed = {
        "the tests": tags_in(tests, r"\[mathdx-([a-z-]+)\]"),
        "docs/diagnostics.md": tags_in([root / "docs/diagnostics.md"], r"(?m)^\| `mathdx-([a-z-]+)` \|"),
    }
    problems = [f"{where} lack mathdx-{tag}" for where, tags in listed.items() for tag in sorted(emitted - tags)]
    problems += [f"nothing emits mathdx-{tag} of {where}" for where, tags in listed.items() for tag in tags - emitted]
    print(*problems, f"{len(emitted)} tags", sep="\n")
    return 1 if problems or not emitted else 0


if __name__ == "__main__":
    sys.exit(main())
