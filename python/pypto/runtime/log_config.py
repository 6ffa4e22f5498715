"""How much the runtime's `LOG_*` macros print."""

import os

from .._core.errors import ArgumentError

_LEVELS = ("error", "warn", "timing", "info", "debug")


def configure_log(level: str) -> None:
    if level not in _LEVELS:
        raise ArgumentError(f"the log's level is one of {', '.join(_LEVELS)}, not {level!r}")
    os.environ["PTO_LOG"] = level


def current_level() -> str:
    return os.environ.get("PTO_LOG") or "warn"
