"""What the library's functions share. They are read as a kernel's source is."""

from typing import Any, TypeAlias

import pypto

from .._reader.scalar import require
from ..frontend.library import operation

__all__ = ["Tensor", "matmul", "operation", "require", "valid_like", "wide"]

Tensor: TypeAlias = Any  # a pypto.Tensor, whose operators and methods type checkers do not see


def wide(x: Tensor) -> Tensor:
    return pypto.cast(x, pypto.DT_FP32)


def matmul(a: Tensor, b: Tensor, b_trans: bool = False) -> Tensor:
    """In FP32. Operands of different types are widened, which is exact."""
    if a.dtype is not b.dtype:
        a, b = wide(a), wide(b)
    return pypto.matmul(a, b, pypto.DT_FP32, b_trans=b_trans)


def valid_like(result: Tensor, x: Tensor) -> Tensor:
    """A declared tensor that was written in parts, as valid as `x` on all axes but the last."""
    valid = [*x.valid_shape[:-1], result.shape[-1]]
    return pypto.view(result, result.shape, [0] * result.dim, valid_shape=valid)
