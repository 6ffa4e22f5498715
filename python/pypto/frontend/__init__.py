"""The tensor language: functions on whole tensors, compiled by `jit`."""

from typing import NoReturn, TypeVar

from .._core.errors import UnsupportedNameError
from . import subscripts as subscripts  # it gives Tensor its subscripts and views
from .kernel import Kernel, jit

__all__ = ["Kernel", "function", "jit"]

F = TypeVar("F")


def function(helper: F) -> F:
    """Gives its argument: every function that a kernel calls is inlined."""
    return helper


def __getattr__(name: str) -> NoReturn:
    raise UnsupportedNameError(f"pypto.frontend.{name} is not supported")
