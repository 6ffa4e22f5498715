"""Folders for what the debugging options write."""

import csv
from pathlib import Path
from typing import Any

import _ptoc

from .errors import Error

latest: Path | None = None  # the last that this process made


def new_folder() -> Path:
    """output/output_<date>_<time>_<microseconds>_<pid>_<host>, or under TILE_FWK_OUTPUT_DIR."""
    global latest
    try:
        latest = Path(_ptoc.new_output_folder()).absolute()
        return latest
    except _ptoc.Failure as failure:
        raise Error(failure.args[0]) from None


def save_tensor(folder: Path, name: str, data: Any, dtype: str) -> None:
    """As `pass_verify_save` does: the raw elements, and a .csv that describes them."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        data.tofile(folder / f"{name}.data")
        with open(folder / f"{name}.csv", "w", newline="") as file:
            csv.writer(file).writerows([["shape", list(data.shape)], ["dtype", dtype]])
    except OSError as error:
        raise Error(f"cannot save '{name}': {error}") from None
