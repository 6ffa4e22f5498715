"""PyPTO's logging and checking helpers, over Python's logger `pypto`."""

import enum
import functools
import logging

__all__ = [
    "InternalError", "LogLevel", "check", "get_log_level", "internal_check", "log_debug",
    "log_error", "log_event", "log_fatal", "log_info", "log_warn", "set_log_level",
]  # fmt: skip


class LogLevel(enum.IntEnum):
    DEBUG = 0
    INFO = 1
    WARN = 2
    ERROR = 3
    FATAL = 4
    EVENT = 5
    NONE = 6


class InternalError(RuntimeError):
    """What `internal_check` raises."""


_logger = logging.getLogger("pypto")
_STEP = logging.DEBUG  # Python's levels are the multiples of this


def set_log_level(level: LogLevel) -> None:
    """Messages below it are dropped."""
    _logger.setLevel((LogLevel(level) + 1) * _STEP)


def get_log_level() -> LogLevel:
    return LogLevel(min(max(_logger.getEffectiveLevel() // _STEP - 1, 0), LogLevel.NONE))


def _log(level: LogLevel, message: str) -> None:
    if not _logger.hasHandlers():
        _logger.addHandler(logging.StreamHandler())
    _logger.log((level + 1) * _STEP, "%s", message)


log_debug, log_info, log_warn, log_error, log_fatal, log_event = (
    functools.partial(_log, level) for level in LogLevel if level is not LogLevel.NONE
)


def check(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


def internal_check(condition: bool, message: str) -> None:
    if not condition:
        raise InternalError(message)
