"""Draws the benchmark's CSV as an SVG bar chart: each problem's best kernel, as a ratio to the best library choice."""

import argparse
import csv
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from html import escape
from pathlib import Path

LABEL_WIDTH, PLOT_WIDTH, FIGURES_WIDTH = 280, 420, 200
TOP, ROW_HEIGHT, BOTTOM = 56, 22, 32
# Longer bars are cut off, so that the differences near 1 stay visible.
LARGEST_RATIO = 1.25
TITLE = "Speed relative to the best of cuBLAS and cuBLASLt"


@dataclass
class Bar:
    problem: str
    ratio: float
    tflops: float
    baseline_tflops: float


def read_bars(path: Path) -> tuple[str, list[Bar]]:
    """The device's name, and the best row of each problem that has a baseline's rate."""
    best: dict[str, Bar] = {}
    device = ""
    with path.open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            if row["peer_tflops"]:
                bar = Bar(row["problem"], float(row["ratio"]), float(row["tflops"]), float(row["peer_tflops"]))
                best[bar.problem] = max(bar, best.get(bar.problem, bar), key=lambda candidate: candidate.ratio)
                device = row["device"]
    if not best:
        raise ValueError("no row has a baseline's rate")
    return device, list(best.values())


def x_of(ratio: float) -> float:
    return round(LABEL_WIDTH + PLOT_WIDTH * min(ratio, LARGEST_RATIO) / LARGEST_RATIO, 1)


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(content)}</text>'


def draw(device: str, bars: list[Bar]) -> str:
    width = LABEL_WIDTH + PLOT_WIDTH + FIGURES_WIDTH
    axis = TOP + ROW_HEIGHT * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{axis + BOTTOM}" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 24, f"{TITLE}, {device}", 'font-size="15"'),
        text(width - 12, TOP - 6, "TFLOP/s, ours and theirs", 'text-anchor="end" fill="#666"'),
    ]
    for index, bar in enumerate(bars):
        y = TOP + ROW_HEIGHT * index
        end = x_of(bar.ratio)
        outline = f"M{LABEL_WIDTH} {y + 3}H{end}"
        outline += "l8 8l-8 8" if bar.ratio > LARGEST_RATIO else "v16"
        parts += [
            text(LABEL_WIDTH - 8, y + 15, bar.problem, 'text-anchor="end"'),
            f'<path d="{outline}H{LABEL_WIDTH}z" fill="#3b76af"/>',
            text(x_of(LARGEST_RATIO) + 16, y + 15, f"{bar.ratio:.2f}", 'font-weight="bold"'),
            text(width - 72, y + 15, f"{bar.tflops:.0f}", 'text-anchor="end"'),
            text(width - 12, y + 15, f"{bar.baseline_tflops:.0f}", 'text-anchor="end" fill="#666"'),
        ]
    parts.append(f'<path d="M{x_of(1)} {TOP}V{axis}" stroke="#222" stroke-dasharray="4 3"/>')
    parts += [text(x_of(tick / 4), axis + 16, f"{tick / 4:g}", 'text-anchor="middle"') for tick in range(6)]
    return "\n".join([*parts, "</svg>\n"])


def save(chart: str, path: Path) -> None:
    """Writes the file whole or not at all, and over nothing but an earlier chart."""
    if str(path) == "-" or (path.exists() and os.path.samestat(path.stat(), os.fstat(1))):
        sys.stdout.write(chart)
        return
    if path.exists() and not path.is_file():
        path.write_text(chart, encoding="utf-8")
        return
    old = path.read_bytes() if path.exists() else b""
    if old and not (old.startswith(b"<svg ") and TITLE.encode() in old):
        sys.exit(f"chart.py: {path} is no chart of this script's, so it is kept; name another file")
    if path.exists() and not os.access(path, os.W_OK):
        sys.exit(f"chart.py: {path} is read-only")
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, "chart.svg")
        draft.write_text(chart, encoding="utf-8")
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="what mathdx-bench --csv wrote")
    parser.add_argument("svg", type=Path, help="the chart to write")
    arguments = parser.parse_args()
    try:
        save(draw(*read_bars(arguments.csv)), arguments.svg)
    except KeyError as column:
        sys.exit(f"chart.py: {arguments.csv} has no column {column}")
    except (OSError, TypeError, ValueError) as fault:
        sys.exit(f"chart.py: {arguments.csv}: {fault}")


if __name__ == "__main__":
    main()
