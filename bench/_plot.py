"""Draws the table of tensor programs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ptoc",  # so that the same figures give the same file
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def plot(machine: str, rows: Sequence[dict[str, Any]], path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(9, 1.2 + 0.2 * len(rows)), layout="constrained")
        left, right = figure.subplots(1, 2, sharey=True)
        names = [row["name"] for row in rows]
        for axes, base, label, style in (
            (left, "peer", "Speed, relative to the fastest peer", "{:.2f}x"),
            (right, "limit", "Share of the machine's measured limit", "{:.0%}"),
        ):
            bars = axes.barh(names, [row["speeds"][base] for row in rows], 0.7, color="#4878a8")
            axes.axvline(1, color="#999999", linewidth=0.8, zorder=0)
            axes.bar_label(bars, fmt=style, padding=2, fontsize=8)
            axes.margins(x=0.12, y=0.01)
            axes.set_xlabel(label)
        right.xaxis.set_major_formatter(PercentFormatter(1))
        left.invert_yaxis()
        figure.suptitle(f"ptoc on {machine}")
        figure.savefig(path, metadata={"Date": None, "Creator": None})
