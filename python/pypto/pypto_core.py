"""The few names of the tile language's extension module that public programs import."""

import sys
from typing import NoReturn

from . import backend, ir, passes
from ._core.dtypes import DataType
from ._core.errors import UnsupportedNameError

__all__ = ["DataType", "backend", "ir", "passes"]
__path__: list[str] = []  # programs import from its parts
sys.modules.update({f"{__name__}.{name}": globals()[name] for name in __all__[1:]})


def __getattr__(name: str) -> NoReturn:
    raise UnsupportedNameError(f"pypto.pypto_core.{name} is not supported")
