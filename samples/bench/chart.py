"""Draws what mathdx-shapes-bench measured as an SVG chart: each shape's ratio to the peer, against the peer's time."""

import argparse
import csv
import math
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from html import escape
from pathlib import Path

LEFT, TOP, PLOT_WIDTH, PLOT_HEIGHT, GAP, BOTTOM = 52, 72, 400, 340, 28, 48
LEAST_TIME, MOST_TIME = 1.0, 1e5
# A ratio beyond these lies on the edge, so that the differences near 1 stay visible.
LEAST_RATIO, MOST_RATIO = 0.5, 2.0
TITLE = "Speed relative to the best of cuBLAS and cuBLASLt"
SERIES = {
    "kernel_us": ("a kernel with no tile", 'fill="#2a78d6" fill-opacity="0.7"'),
    "library_us": ("the library", 'fill="none" stroke="#d95f02"'),
}


@dataclass
class Point:
    series: str
    peer_time: float
    ratio: float


def read_points(path: Path) -> tuple[str, list[Point]]:
    """The device's name, and a point of each series for each shape."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    if not rows:
        raise ValueError("it has no shapes")
    points = []
    for row in rows:
        peer = float(row["peer_us"])
        for series in SERIES:
            ours = float(row[series])
            if not (0 < peer < math.inf and 0 < ours < math.inf):
                raise ValueError(f"the times of {row['problem']} must be positive")
            points.append(Point(series, peer, peer / ours))
    return rows[0]["device"], points


def share(value: float, least: float, most: float) -> float:
    """On a logarithmic axis."""
    return math.log(min(max(value, least), most) / least) / math.log(most / least)


def y_of(ratio: float) -> float:
    return round(TOP + PLOT_HEIGHT * (1 - share(ratio, LEAST_RATIO, MOST_RATIO)), 1)


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(content)}</text>'


def draw_panel(left: int, device: str, points: list[Point]) -> list[str]:
    def x_of(time: float) -> float:
        return round(left + PLOT_WIDTH * share(time, LEAST_TIME, MOST_TIME), 1)

    axis = TOP + PLOT_HEIGHT
    parts = [text(left, TOP - 10, device)]
    for ratio in (0.5, 0.67, 0.8, 1, 1.25, 1.5, 2):
        parts.append(f'<path d="M{left} {y_of(ratio)}h{PLOT_WIDTH}" stroke="{"#222" if ratio == 1 else "#ddd"}"/>')
        if left == LEFT:
            parts.append(text(left - 8, y_of(ratio) + 4, f"{ratio:g}", 'text-anchor="end"'))
    for time, label in ((10, "10 us"), (100, "100 us"), (1e3, "1 ms"), (1e4, "10 ms")):
        parts.append(f'<path d="M{x_of(time)} {axis}v4" stroke="#222"/>')
        parts.append(text(x_of(time), axis + 18, label, 'text-anchor="middle"'))
    parts.append(text(left + PLOT_WIDTH / 2, axis + 38, "the peer's time", 'text-anchor="middle" fill="#666"'))
    for series, (_, style) in SERIES.items():
        own = (point for point in points if point.series == series)
        circles = "".join(f'<circle cx="{x_of(point.peer_time)}" cy="{y_of(point.ratio)}" r="2.2"/>' for point in own)
        parts.append(f"<g {style}>{circles}</g>")
    return parts


def draw(panels: list[tuple[str, list[Point]]]) -> str:
    width = LEFT + len(panels) * (PLOT_WIDTH + GAP)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{TOP + PLOT_HEIGHT + BOTTOM}" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 22, TITLE, 'font-size="15"'),
    ]
    for index, (label, style) in enumerate(SERIES.values()):
        parts.append(f'<circle cx="{LEFT + 4 + 150 * index}" cy="38" r="3" {style}/>')
        parts.append(text(LEFT + 12 + 150 * index, 42, label))
    for index, panel in enumerate(panels):
        parts += draw_panel(LEFT + index * (PLOT_WIDTH + GAP), *panel)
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
    parser.add_argument("csv", type=Path, nargs="+", help="what mathdx-shapes-bench printed, for each GPU")
    parser.add_argument("svg", type=Path, help="the chart to write")
    arguments = parser.parse_args()
    panels = []
    for path in arguments.csv:
        try:
            panels.append(read_points(path))
        except KeyError as column:
            sys.exit(f"chart.py: {path} has no column {column}")
        except (OSError, TypeError, ValueError, csv.Error) as fault:
            sys.exit(f"chart.py: {path}: {fault}")
    try:
        save(draw(panels), arguments.svg)
    except OSError as fault:
        sys.exit(f"chart.py: {arguments.svg}: {fault}")


if __name__ == "__main__":
    main()
