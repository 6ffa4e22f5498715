"""The tensor language: functions on whole tensors, compiled by `jit`."""

from typing import NoReturn

from .._core.errors import UnsupportedNameError
from .kernel import Kernel, jit

__all__ = ["Kernel", "jit"]


def __getattr__(name: str) -> NoReturn:
    raise UnsupportedNameError(f"pypto.frontend.{name} is not supported")
