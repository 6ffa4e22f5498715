"""Summarises values, and their differences from a reference, for the HTML report."""

import json
import linecache
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..toolkit import traces
from .values import Value

_MOST_PER_LINE = 32  # values; those that differ are counted apart
_CELLS = 32, 64  # of a map, down and across
_SHOWN = 8  # rows and columns of elements


def _rows(array: Any) -> Any:
    return np.atleast_2d(array).reshape(-1, np.atleast_1d(array).shape[-1])


def _cells(rows: Any) -> list[list[float | None]]:
    """The mean of each cell of a coarse grid. None stands for what is not finite."""
    for axis, most in enumerate(_CELLS):
        starts = np.unique(np.arange(most) * rows.shape[axis] // most)
        counts = np.diff(starts, append=rows.shape[axis])
        rows = np.add.reduceat(rows, starts, axis) / np.expand_dims(counts, 1 - axis)
    return [[float(f"{x:.3g}") if np.isfinite(x) else None for x in row] for row in rows.tolist()]


def _summary(value: Value, expected: Any, wrong: Any) -> dict[str, Any]:
    data = _rows(value.data).astype(float)
    finite = data[np.isfinite(data)]
    first = np.argwhere(_rows(wrong))[0] if wrong is not None else (0, 0)
    corner = [int(at) // _SHOWN * _SHOWN for at in first]
    part = tuple(slice(at, at + _SHOWN) for at in corner)
    summary = {
        "name": value.name,
        "file": value.location.file,
        "line": value.location.line,
        "origin": value.instruction and value.origin(),
        "type": f"{value.data.dtype}{list(value.data.shape)}",
        "range": [finite.min(), finite.max()] if finite.size else None,
        "not_finite": data.size - finite.size,
        "cells": _cells(data),
        "corner": corner,
        "elements": np.char.mod("%.5g", data[part]).tolist(),
    }
    if expected is not None:
        summary["expected"] = np.char.mod("%.5g", _rows(expected)[part].astype(float)).tolist()
    if wrong is not None:
        summary["wrong"] = {
            "count": int(wrong.sum()),
            "cells": _cells(_rows(wrong).astype(float)),
            "elements": _rows(wrong)[part].tolist(),
        }
    return summary


def write(
    path: str | os.PathLike[str],
    values: Sequence[Value],
    compared: Mapping[int, tuple[Any, Any]] | None = None,
    verdict: str = "",
    culprit: Value | None = None,
) -> None:
    """`compared` has, by position, the expected array and which elements are wrong, or None."""
    shown, counts, first = list[object](), dict[object, int](), 0
    for at, value in enumerate(values):
        expected, wrong = (compared or {}).get(at, (None, None))
        key = value.location, wrong is None
        counts[key] = counts.get(key, 0) + 1
        if value.data.size and (counts[key] <= _MOST_PER_LINE or value is culprit):
            first = len(shown) if value is culprit else first
            with np.errstate(all="ignore"):
                shown.append(_summary(value, expected, wrong))
    lines: dict[str, dict[int, str]] = {}
    for file, line, _ in {value.location for value in values}:
        for near in range(max(line - 2, 1), line + 2):
            lines.setdefault(file, {})[near] = linecache.getline(file, near).rstrip()
    contents = {
        "verdict": verdict,
        "first": first,
        "total": len(values),
        "values": shown,
        "lines": lines,
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "values.json").write_text(json.dumps(contents))
        traces.report(folder, out=path)
