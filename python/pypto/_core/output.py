"""Folders for what the debugging options write."""

from pathlib import Path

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
