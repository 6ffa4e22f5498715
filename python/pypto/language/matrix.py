"""Matmuls. Floats are summed in f32, and bytes in i32."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from .._reader.scalar import Int
from . import arithmetic, batches, data, graph, memory, shaping
from .data import Data, Sizes

Scales = tuple[Data, ...]


def _matrix(operand: Data, place: Sizes, transposed: bool) -> Data:
    """The matrix of an operand at a place in the batch, where its axes of size 1 repeat."""
    matrix = shaping.matrix_at(operand, place)
    return shaping.transpose_view(matrix) if transposed else matrix


def _batch(*operands: Data) -> tuple[int, ...]:
    for operand in operands:
        data.plane(operand.shape)  # its sizes are static
    try:
        return np.broadcast_shapes(*([*map(int, x.shape[:-2])] for x in operands))
    except ValueError:
        listed = " and ".join(map(repr, operands))
        raise CompileError(f"matmul expects equal leading axes, or ones: not {listed}") from None


def _valid_batch(leading: tuple[int, ...], *operands: Data) -> list[Int]:
    valid: list[Int] = [*leading]
    for operand in operands:
        for axis in range(-len(operand.shape), -2):
            if not data.is_one(operand.shape[axis]):
                valid[axis + 2] = scalar.minimum(valid[axis + 2], operand.valid[axis])
    return valid


def _matmul(lhs: Data, rhs: Data, sum: Data | None, first: Any, scales: Scales) -> Data:
    dtype = DataType.DT_FP32 if lhs.dtype.is_float else DataType.DT_INT32
    shape, valid = (lhs.shape[0], rhs.shape[1]), (lhs.valid[0], rhs.valid[1])
    start: Any = None if sum is None else shaping.cast(sum, dtype)
    if sum is None:
        start, first = (
            data.apply("empty", [], lhs, dtype=dtype, shape=shape, valid=valid).tile,
            True,
        )
    elif start.plane() != shape:
        raise CompileError(
            f"matmul expects an accumulator like its result, not {sum!r} and {list(shape)}"
        )
    inputs = [start, lhs, rhs, scalar.to_condition(first), *scales]
    return data.apply("matmul", inputs, lhs, dtype=dtype, shape=shape, valid=valid)


def multiply(
    lhs: Any, rhs: Any, turned: tuple[bool, bool], sum: Data | None, first: Any, scales: Scales = ()
) -> Data:
    """sum + lhs @ rhs, or where `first` holds only the latter. `scales` make it an MX matmul."""
    lhs, rhs = data.wanted(lhs, "matmul"), data.wanted(rhs, "matmul")
    if graph.current().in_core("matmul").split is not None:
        raise UnsupportedError("a matmul inside pl.split_aiv is not supported; put it before")
    leading = _batch(lhs, rhs)
    if sum is not None and {math.prod(_batch(lhs, rhs, sum)), math.prod(_batch(sum))} != {
        math.prod(leading)
    }:
        raise CompileError(f"cannot add the matmul of {lhs!r} and {rhs!r} to {sum!r}")
    if math.prod(leading) > 1:
        lhs, rhs = shaping.held(lhs), shaping.held(rhs)
        sum = None if sum is None else shaping.held(sum)

    def product(place: Sizes) -> Data:
        a, b = _matrix(lhs, place, turned[0]), _matrix(rhs, place, turned[1])
        return _matmul(a, b, None if sum is None else _matrix(sum, place, False), first, scales)

    one = product((0,) * len(leading))
    if math.prod(leading) == 1:
        return shaping.reshape(one, (*leading, *one.shape))
    valid = (*_valid_batch(leading, lhs, rhs), *one.valid)
    return batches.joined(replace(one, shape=(*leading, *one.shape), valid=valid), product)


def matmul(
    lhs: Data,
    rhs: Data,
    out_dtype: DataType | None = None,
    a_trans: bool = False,
    b_trans: bool = False,
    c_matrix_nz: bool = False,
) -> Data:
    """The matmul of the last two axes, summed in FP32 or INT32 on the cube core."""
    if c_matrix_nz:
        raise UnsupportedError("matmul: c_matrix_nz=True is not supported")
    product = multiply(lhs, rhs, (a_trans, b_trans), None, False)
    return product if out_dtype is None else shaping.cast(product, out_dtype, "rint")


def matmul_acc(
    acc: Data,
    lhs: Data,
    rhs: Data,
    a_trans: bool = False,
    b_trans: bool = False,
    init_cond: Any = None,
) -> Data:
    """Adds lhs @ rhs to a tile, in place; or replaces it by that, where `init_cond` holds."""
    first = False if init_cond is None else init_cond
    sum = multiply(lhs, rhs, (a_trans, b_trans), data.wanted(acc, "matmul_acc"), first)
    return accumulated(acc, sum)


def accumulated(acc: Data, sum: Data) -> Data:
    """Makes `sum` the contents of the tile that it was computed from."""
    result: Data = shaping.cast(sum, acc.dtype, "rint")
    in_place = acc.window is None and data.same(acc.shape, result.shape)
    return memory.update(acc, result) if in_place else result


def with_bias(lhs: Data, rhs: Data, bias: Data, scales: Scales = ()) -> Any:
    """The sum starts as the bias if that is a plain row, so that the cube can add it."""
    lhs, rhs, bias = (data.wanted(x, "matmul_bias") for x in (lhs, rhs, bias))
    dtype = DataType.DT_FP32 if lhs.dtype.is_float else DataType.DT_INT32
    is_row = data.same((*bias.shape, *bias.valid), (1, rhs.shape[-1], 1, rhs.valid[-1]))
    if not is_row or bias.dtype is not dtype or {len(lhs.shape), len(rhs.shape)} != {2}:
        product = multiply(lhs, rhs, (False, False), None, False, scales)
        return arithmetic.binary("add", product, bias)
    shape, valid = (lhs.shape[0], rhs.shape[1]), (lhs.valid[0], rhs.valid[1])
    start = data.apply("broadcast", [bias], lhs, dtype=dtype, shape=shape, valid=valid)
    return multiply(lhs, rhs, (False, False), start, False, scales)


def matmul_bias(lhs: Data, rhs: Data, bias: Data) -> Any:
    """The matmul plus `bias`, a row that is added to every row."""
    return with_bias(lhs, rhs, bias)


def _check_phase(acc_phase: str) -> None:
    phases = ("unspecified", "partial", "final")
    if acc_phase not in phases:
        raise CompileError(f"acc_phase is one of {', '.join(phases)}, not {acc_phase!r}")


def gemv(lhs: Data, rhs: Data, acc_phase: str = "unspecified") -> Data:
    """`matmul`. The compiler orders a matmul and its store, whatever `acc_phase` says."""
    _check_phase(acc_phase)
    return matmul(lhs, rhs)


def gemv_acc(acc: Data, lhs: Data, rhs: Data, acc_phase: str = "unspecified") -> Data:
    """`matmul_acc`, for a left operand of one row."""
    _check_phase(acc_phase)
    return matmul_acc(acc, lhs, rhs)


def gemv_bias(lhs: Data, rhs: Data, bias: Data, acc_phase: str = "unspecified") -> Any:
    """`matmul_bias`, for a left operand of one row."""
    _check_phase(acc_phase)
    return matmul_bias(lhs, rhs, bias)
