"""Tells rounding from a fault, and says where in an array the fault is."""

from typing import Any

import numpy as np

# Of an element's size plus the array's root mean square, by the fraction bits of the coarsest type.
_TOLERANCES = {23: 1e-4, 10: 1e-2, 7: 5e-2}
_PICTURE = 12, 64  # rows and columns


def fraction_bits(array: Any) -> int:
    """Integers count as exact."""
    name = array.dtype.name
    return {"float16": 10, "bfloat16": 7}.get(name, 3 if name.startswith("float8") else 23)


def errors(found: Any, expected: Any) -> Any:
    """Each element's, as a share of what it is measured against. NaN equals NaN."""
    exact = found.dtype.kind in "iub" and expected.dtype.kind in "iub"
    if exact:
        return np.where(found == expected, 0, np.inf)
    found, expected = found.astype(float), expected.astype(float)
    finite = expected[np.isfinite(expected)]
    typical = np.sqrt(np.mean(finite**2)) if finite.size else 0
    with np.errstate(all="ignore"):
        shares = np.abs(found - expected) / (np.abs(expected) + typical)
    same = (found == expected) | (np.isnan(found) & np.isnan(expected))
    return np.where(same, 0, np.nan_to_num(shares, nan=np.inf, posinf=np.inf))


def tolerance(bits: int) -> float:
    return _TOLERANCES.get(bits, 0.25)


def _span(wrong: Any, axis: int) -> str:
    places = np.flatnonzero(wrong.any(tuple({*range(wrong.ndim)} - {axis})))
    size = wrong.shape[axis]
    if len(places) == size:
        return "all"
    steps = {*np.diff(places).tolist()}
    shown = f"{places[0]} to {places[-1]}" if steps else f"{places[0]}"
    shown += f" in steps of {min(steps)}" if len(steps) == 1 and steps != {1} else ""
    return shown + " (the tail)" * bool(places[-1] == size - 1 and places[0] >= size / 2)


def picture(wrong: Any) -> str:
    """The last axis goes across and the others down. `#` is all wrong, `+` partly and `.` right."""
    rows = wrong.reshape(-1, wrong.shape[-1])
    lines = [
        "".join(
            "#" if cell.all() else "+" if cell.any() else "."
            for cell in np.array_split(band, min(rows.shape[1], _PICTURE[1]), 1)
        )
        for band in np.array_split(rows, min(len(rows), _PICTURE[0]))
    ]
    return "\n".join(f"    {line}" for line in lines)


def describe(found: Any, expected: Any, wrong: Any) -> str:
    found, expected, wrong = np.atleast_1d(found, expected, wrong)
    first = tuple(np.argwhere(wrong)[0].tolist())
    spans = "; ".join(f"axis {axis}: {_span(wrong, axis)}" for axis in range(wrong.ndim))
    return (
        f"{wrong.sum()} of its {wrong.size} elements are wrong ({spans}).\n"
        f"The first is {list(first)}: {float(found[first]):.7g}, but {float(expected[first]):.7g} "
        f"was expected.\n{picture(wrong)}"
    )
