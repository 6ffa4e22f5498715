"""What a process has asked of its simulated device, for every run."""

from collections.abc import Callable
from typing import Any

observers: list[Callable[[Any, Any, Any], None]] = []  # get a program, its arguments and its model
limits: dict[str, int] = {}  # the most clusters, by "device" or "stream"


def cluster_limit() -> int:
    """A stream's limit replaces the device's. 0 means none."""
    return limits.get("stream") or limits.get("device", 0)
