"""Of the tile language's passes, only what its settings are written with. ptoc's are pto-opt's."""

from typing import NoReturn

from ._core.errors import UnsupportedNameError
from .runtime.runner import MemoryPlanner

__all__ = ["MemoryPlanner"]


def __getattr__(name: str) -> NoReturn:
    raise UnsupportedNameError(f"pypto.passes.{name} is not supported")
