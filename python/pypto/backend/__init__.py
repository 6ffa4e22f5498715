"""The chips that `pypto.language` compiles for."""

import enum

__all__ = ["BackendType", "get_backend_type", "set_backend_type"]


class BackendType(enum.Enum):
    """Its value is ptoc's name for the target."""

    Ascend910B = "a2a3"
    Ascend950 = "a5"


_chosen = [BackendType.Ascend910B]


def set_backend_type(backend_type: BackendType) -> None:
    """Chooses the chip for compilations that name neither a platform nor a backend."""
    _chosen[0] = BackendType(backend_type)


def get_backend_type() -> BackendType:
    return _chosen[0]
