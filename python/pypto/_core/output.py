"""Folders for what the debugging options write."""

import datetime
import os
import platform
from pathlib import Path

from .errors import Error


def new_folder() -> Path:
    """output/output_<date>_<time>_<microseconds>_<pid>_<host>, or under TILE_FWK_OUTPUT_DIR."""
    root = Path(os.environ.get("TILE_FWK_OUTPUT_DIR") or "output").absolute()
    try:
        root.mkdir(parents=True, exist_ok=True)
        while True:
            now = f"{datetime.datetime.now():%Y%m%d_%H%M%S_%f}"
            folder = root / f"output_{now}_{os.getpid()}_{platform.node()}"
            try:
                folder.mkdir()
            except FileExistsError:  # another thread was as quick
                continue
            return folder
    except OSError as error:
        raise Error(f"cannot write in {root}: {error}; set TILE_FWK_OUTPUT_DIR") from None
