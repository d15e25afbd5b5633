"""Prints the figures, and writes them as CSV."""

import csv
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from batched.row import Row

OURS, COPY = "ours", "copy"
COLUMNS = ("gpu", "row", "contestant", "microseconds", "copy_share", "error", "ratio", "target", "local_bytes", "fault")


@dataclass
class Result:
    row: Row
    local_bytes: int | None
    times: dict[str, float] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)

    @property
    def peers(self) -> list[str]:
        """The fastest comes first."""
        return sorted(self.times.keys() - {OURS, COPY}, key=self.times.__getitem__)

    @property
    def ratio(self) -> float | None:
        return self.times[self.peers[0]] / self.times[OURS] if self.peers and OURS in self.times else None

    def share(self, name: str) -> float:
        return self.times[COPY] / self.times[name]


def print_row(result: Result) -> None:
    parts = [f"{name} {result.times[name]:.1f}" for name in (*result.peers, COPY)]
    if OURS in result.times:
        ratio = "" if result.ratio is None else f"ratio {result.ratio:.2f} (target {result.row.target.lowest}), "
        ours = f"{ratio}{result.times[OURS]:.1f} us, {result.share(OURS):.2f} of a copy, {result.local_bytes} B local; "
    else:
        ours = ""
    print(f"{result.row.name}: {ours}{', '.join(parts)} us")
    for name, reason in result.absent.items():
        print(f"    without {name}: {reason}")
    for name, fault in result.faults.items():
        print(f"    FAILED: {name}: {fault}")


def print_summaries(results: Sequence[Result], rows: Sequence[Row]) -> None:
    """A row that failed or did not run leaves its group without a verdict."""
    for target in dict.fromkeys(row.target for row in rows):
        ratios = [each.ratio for each in results if each.row.target == target and each.ratio and not each.faults]
        if not ratios:
            continue
        whole = sum(row.target == target for row in rows)
        mean, lowest = statistics.geometric_mean(ratios), min(ratios)
        is_met = lowest >= target.lowest and mean >= (target.mean or 0)
        verdict = "incomplete" if len(ratios) < whole else "met" if is_met else "missed"
        mean_target = "" if target.mean is None else f" (target {target.mean})"
        print(
            f"{target.group}, {len(ratios)} of {whole} rows: geometric mean {mean:.2f}{mean_target},"
            f" lowest {lowest:.2f} (target {target.lowest}): {verdict}"
        )


def write_csv(path: Path, gpu: str, results: Sequence[Result]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        for result in results:
            for name in result.times | result.faults:
                record: dict[str, object] = {"gpu": gpu, "row": result.row.name, "contestant": name}
                record |= {"error": result.errors.get(name), "fault": result.faults.get(name)}
                if name in result.times:
                    record |= {"microseconds": f"{result.times[name]:.2f}", "copy_share": f"{result.share(name):.3f}"}
                if name == OURS:
                    record |= {"ratio": result.ratio, "target": result.row.target.lowest}
                    record["local_bytes"] = result.local_bytes
                writer.writerow(record)
