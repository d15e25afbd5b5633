"""Writes the kernels of one architecture among a range of seeds to a file."""

import argparse
from pathlib import Path

from generator.source import ARCHITECTURES, architecture_of, file_text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architecture", choices=ARCHITECTURES)
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    seeds = range(options.first, options.last + 1)
    options.output.write_text(file_text(seed for seed in seeds if architecture_of(seed) == options.architecture))


if __name__ == "__main__":
    main()
