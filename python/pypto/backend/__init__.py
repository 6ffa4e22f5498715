"""The targets that `pypto.language` compiles for."""

import enum
from typing import NoReturn

import _ptoc

from .._core import options, source
from .._core.errors import CompileError, UnsupportedNameError
from .chips import Backend, Backend910B, Backend950, Cluster, Core, Die, SoC

__all__ = [
    "Backend",
    "Backend910B",
    "Backend950",
    "BackendType",
    "Cluster",
    "Core",
    "Die",
    "SoC",
    "get_backend_type",
    "is_backend_configured",
    "reset_for_testing",
    "set_backend_type",
]


class BackendType(enum.Enum):
    """Its value is ptoc's name for the target."""

    Ascend910B = "a2a3"
    Ascend950 = "a5"
    CPU = "cpu"


_chosen: list[BackendType] = []


def set_backend_type(backend_type: BackendType) -> None:
    """Chooses the chip for compilations that name neither a platform nor a backend."""
    _chosen[:] = [BackendType(backend_type)]


def reset_for_testing() -> None:
    """Forgets that choice."""
    _chosen.clear()


def is_backend_configured() -> bool:
    return bool(_chosen)


def get_backend_type() -> BackendType:
    """What was set; or else the option `target`, PTO_TARGET or a2a3."""
    if _chosen:
        return _chosen[0]
    target = options.current().target or _ptoc.environment("PTO_TARGET") or "a2a3"
    try:
        return BackendType("a2a3" if target == "a3" else target)
    except ValueError:
        message = f"unknown target '{target}'; use a2a3, a5 or cpu"
        raise CompileError(message, source.caller()) from None


def __getattr__(name: str) -> NoReturn:
    raise UnsupportedNameError(f"pypto.backend.{name} is not supported")
