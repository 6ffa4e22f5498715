"""How much the runtime's `LOG_*` macros print."""

import os

from .. import logging
from .._core.errors import ArgumentError

_LEVELS = ("error", "warn", "timing", "info", "debug")


def configure_log(level: str, *, sync_pypto: bool = False) -> None:
    """With `sync_pypto`, the level is also that of `pypto.log_info` and its kin."""
    if level not in _LEVELS:
        raise ArgumentError(f"the log's level is one of {', '.join(_LEVELS)}, not {level!r}")
    os.environ["PTO_LOG"] = level
    if sync_pypto:
        logging.set_log_level(logging.LogLevel[level.replace("timing", "warn").upper()])


def current_level() -> str:
    return os.environ.get("PTO_LOG") or "warn"
