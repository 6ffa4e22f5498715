"""Upstream's place for these names."""

from typing import Any

from .worker import DistributedRunHandle, DistributedWorker

__all__ = ["DistributedRunHandle", "DistributedWorker"]


def _tensor_from_continuous(tensor: Any) -> Any:
    """A callback's arguments are tensors already."""
    return tensor
