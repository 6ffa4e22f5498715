"""Matrix products. Floats are summed in f32, and bytes in i32."""

from typing import Any

from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from . import arithmetic, data, graph, memory, shaping
from .data import Data


def _matrix(operand: Data, batch: int, transposed: bool) -> Data:
    """One matrix of an operand, whose leading axes have one element or all of the batch's."""
    leading = operand.shape[:-2]
    if not all(map(data.is_one, leading)):
        place = [
            batch // pitch % size
            for pitch, size in zip(data.dense_strides(leading), leading, strict=True)
        ]
        operand = memory.slice(operand, [*(1,) * len(leading), *operand.shape[-2:]], [*place, 0, 0])
    operand = shaping.reshape(operand, data.plane(operand.shape))
    return shaping.transpose_view(operand) if transposed else operand


def _product(lhs: Data, rhs: Data, sum: Data | None, first: Any) -> Data:
    dtype = DataType.DT_FP32 if lhs.dtype.is_float else DataType.DT_INT32
    shape, valid = (lhs.shape[0], rhs.shape[1]), (lhs.valid[0], rhs.valid[1])
    inputs: list[Any] = [lhs, rhs]
    if sum is not None:
        inputs += [shaping.cast(sum, dtype), scalar.to_condition(first)]
    return data.apply("matmul", inputs, lhs, dtype=dtype, shape=shape, valid=valid)


def _multiply(lhs: Any, rhs: Any, turned: tuple[bool, bool], sum: Data | None, first: Any) -> Data:
    lhs, rhs = data.wanted(lhs, "matmul"), data.wanted(rhs, "matmul")
    if graph.current().in_core("matmul").split is not None:
        raise UnsupportedError("a product inside pl.split_aiv is not supported; put it before")
    leading = max(
        lhs.shape[:-2], rhs.shape[:-2], key=lambda sizes: (data.plane((*sizes, 1)), len(sizes))
    )
    count = data.plane((*leading, 1))[0]
    if any(data.plane((*x.shape[:-2], 1))[0] not in (1, count) for x in (lhs, rhs)):
        raise CompileError(f"matmul wants equal leading axes, or ones: not {lhs!r} and {rhs!r}")
    result = None
    for batch in range(count):
        a, b = _matrix(lhs, batch, turned[0]), _matrix(rhs, batch, turned[1])
        product = _product(a, b, None if sum is None else _matrix(sum, batch, False), first)
        if count == 1:
            return shaping.reshape(product, (*leading, *product.shape))
        if result is None:
            result = data.apply("empty", [], product, shape=(*leading, *product.shape))
        result = data.apply("insert", [result, product, batch * product.shape[0], 0], result)
    assert result is not None
    return result


def matmul(
    lhs: Data,
    rhs: Data,
    out_dtype: DataType | None = None,
    a_trans: bool = False,
    b_trans: bool = False,
    c_matrix_nz: bool = False,
) -> Data:
    if c_matrix_nz:
        raise UnsupportedError("matmul: c_matrix_nz=True is not supported")
    product = _multiply(lhs, rhs, (a_trans, b_trans), None, False)
    return product if out_dtype is None else shaping.cast(product, out_dtype, "rint")


def matmul_acc(
    acc: Data,
    lhs: Data,
    rhs: Data,
    a_trans: bool = False,
    b_trans: bool = False,
    init_cond: Any = None,
) -> Data:
    """acc + lhs @ rhs; or only the product, where `init_cond` holds."""
    first = False if init_cond is None else init_cond
    sum = _multiply(lhs, rhs, (a_trans, b_trans), data.wanted(acc, "matmul_acc"), first)
    return shaping.cast(sum, acc.dtype, "rint")  # type: ignore[no-any-return]


def matmul_bias(lhs: Data, rhs: Data, bias: Data) -> Any:
    return arithmetic.binary("add", matmul(lhs, rhs), bias)
