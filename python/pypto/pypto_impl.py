"""The few names of PyPTO's extension module that public programs import."""

from typing import NoReturn

from ._core import monitor, output
from ._core.errors import UnsupportedNameError
from ._core.settings import TileL0Info, TileL1Info
from .frontend.arithmetic import div
from .frontend.element import Element
from .frontend.tensor import Tensor

__all__ = [
    "Element",
    "GetCompilerMonitorTotalElapsed",
    "LogTopFolder",
    "ScalarDivS",
    "TileL0Info",
    "TileL1Info",
]


def ScalarDivS(tensor: Tensor, number: Element, reverse: bool = False) -> Tensor:
    return div(number, tensor) if reverse else div(tensor, number)


def GetCompilerMonitorTotalElapsed() -> float:
    """The seconds that this process has spent compiling."""
    return monitor.total_seconds


def LogTopFolder() -> str:
    """The folder of the latest profile or dump."""
    return str(output.latest or output.new_folder())


def __getattr__(name: str) -> NoReturn:
    raise UnsupportedNameError(f"pypto.pypto_impl.{name} is not supported")
