"""Matmuls of MXFP8: 8-bit floats, with a power of two for every 32 along k.

a5's cube applies the scales, in pairs. On other targets, and for a k that is not whole pairs, the
vector cores do, and the cube multiplies bf16, which holds each result exactly.
"""

from dataclasses import replace
from typing import Any

from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._core.machine import CHIPS
from .._reader import scalar
from . import arithmetic, data, graph, matrix, memory, shaping
from .data import Data, Sizes
from .types import MemorySpace, TensorLayout

_GROUP = 32  # elements with one scale
_BOX = (16, 2)  # rows of the left factor, or columns of the right one, and groups


def load(
    tensor: Data,
    offsets: Any,
    shapes: Any,
    valid_shape: Any = None,
    target_memory: MemorySpace = MemorySpace.Vec,
    clamp: bool = False,
) -> Data:
    """Copies the part of a tensor that starts at `offsets` into a tile of `shapes`."""
    if not data.wanted(tensor, "load").window or not (tensor.window and tensor.window.boxes):
        return memory.load(tensor, offsets, shapes, valid_shape, target_memory, clamp)
    layout, whole = tensor.window.boxes
    if valid_shape is not None or not data.same(whole, tensor.shape):
        raise UnsupportedError(f"a view or a valid_shape of a tensor in {layout} is not supported")
    order = -1 if layout is TensorLayout.MX_B_NN else 1
    shape, offset = (data.sizes(given, "load", 2)[::order] for given in (shapes, offsets))
    scales = _unboxed(tensor, whole[::order], shape, offset)
    return replace(scales if order == 1 else _turned(scales), tile_level=True)


def _turned(scales: Data) -> Data:
    """The right side's scales, from a row of them for each column. The cube takes only such."""
    turned = shaping.transpose_view(scales)
    graph.current().turned_scales.add(data.tile_of(turned))
    return turned


def _unboxed(tensor: Data, whole: Sizes, shape: Sizes, offset: Sizes) -> Data:
    assert tensor.window
    for sizes in (whole, shape, offset):
        for size, unit in zip(sizes, _BOX, strict=True):
            scalar.require(scalar.wrap(size) % unit == 0, "{} cuts a box of {} scales", size, unit)
    for at, size, end in zip(offset, shape, whole, strict=True):
        inside = (scalar.wrap(at) >= 0) & (scalar.wrap(at) + size <= end)
        scalar.require(inside, "{} scales from {} on are not among {}", size, at, end)
    (rows, groups), box = _BOX, _BOX[0] * _BOX[1]
    sizes = (shape[0] // rows, rows, shape[1] // groups, groups)
    window = replace(
        tensor.window,
        offset=tensor.window.offset + offset[0] * whole[1] + offset[1] * rows,
        strides=(rows * whole[1], groups, box, 1),
        room=sizes,
        boxes=None,
    )
    return shaping.reshape(data.loaded(Data(tensor.dtype, sizes, sizes, window)), shape)


def _decoded(scales: Data) -> Data:
    """A code is an f32's exponent, except that 0 is 2 ** -127 and 255 is NaN."""
    code = shaping.cast(shaping.reinterpret_view(scales, DataType.DT_UINT8), DataType.DT_INT32)
    binary, half = arithmetic.binary, 1 << 22
    is_nan = binary("shr", binary("add", code, 1), 8)
    bits = binary("add", binary("max", binary("shl", code, 23), half), binary("mul", is_nan, half))
    return shaping.reinterpret_view(bits, DataType.DT_FP32)


def _check(factor: Data, scales: Data, axis: int) -> None:
    """`axis` is that of k."""
    factor, scales = data.wanted(factor, "matmul_mx"), data.wanted(scales, "matmul_mx")
    wanted = [*factor.plane()]
    wanted[axis] //= _GROUP
    kinds = (factor.dtype.bits, factor.dtype.is_float, scales.dtype)
    if (
        kinds != (8, True, DataType.DT_FP8E8M0)
        or factor.plane()[axis] % _GROUP
        or wanted != [*scales.shape]
    ):
        raise CompileError(
            f"matmul_mx expects 8-bit floats with an FP8E8M0 for every {_GROUP} along k, not "
            f"{factor!r} and {scales!r}"
        )


def _scaled(factor: Data, scales: Data, axis: int) -> Data:
    part = [_GROUP if at == axis else size for at, size in enumerate(factor.plane())]
    line = [1 if at == axis else size for at, size in enumerate(part)]
    wide, powers = shaping.cast(factor, DataType.DT_FP32), _decoded(scales)
    result = data.apply("empty", [], factor, dtype=DataType.DT_BF16)
    for group in range(scales.shape[axis]):
        corner, place = ([group * step * (at == axis) for at in range(2)] for step in (_GROUP, 1))
        values = memory.slice(wide, part, corner)
        values = arithmetic.binary("mul", values, memory.slice(powers, line, place))
        narrow = shaping.cast(values, DataType.DT_BF16, "rint")
        result = data.apply("insert", [result, narrow, *corner], result)
    return result


def _operands(
    lhs: Data, lhs_scale: Data, rhs: Data, rhs_scale: Data
) -> tuple[Data, Data, matrix.Scales]:
    """The factors, and the scales that are left for the cube to apply."""
    lhs, rhs = (shaping.widened(data.wanted(factor, "matmul_mx")) for factor in (lhs, rhs))
    _check(lhs, lhs_scale, 1)
    _check(rhs, rhs_scale, 0)
    builder, depth = graph.current(), lhs.shape[-1]
    along_k = (
        lhs.valid[-1],
        rhs.valid[0],
        lhs_scale.valid[-1] * _GROUP,
        rhs_scale.valid[0] * _GROUP,
    )
    whole = data.same(along_k, (depth,) * 4) and len(lhs.shape) == len(rhs.shape) == 2
    if not (CHIPS[builder.target].has_registers and whole and depth % (2 * _GROUP) == 0):
        return _scaled(lhs, lhs_scale, 1), _scaled(rhs, rhs_scale, 0), ()
    if rhs_scale.tile not in builder.turned_scales:
        rhs_scale = _turned(shaping.transpose_view(rhs_scale))
    return lhs, rhs, (lhs_scale, rhs_scale)


def matmul_mx(lhs: Data, lhs_scale: Data, rhs: Data, rhs_scale: Data) -> Data:
    """The matmul of two matrices with their scales, which are [m, k / 32] and [k / 32, n]."""
    lhs, rhs, scales = _operands(lhs, lhs_scale, rhs, rhs_scale)
    return matrix.multiply(lhs, rhs, (False, False), None, False, scales)


def matmul_mx_acc(acc: Data, lhs: Data, lhs_scale: Data, rhs: Data, rhs_scale: Data) -> Data:
    """Adds the result of `matmul_mx` to a tile, in place."""
    lhs, rhs, scales = _operands(lhs, lhs_scale, rhs, rhs_scale)
    sum = matrix.multiply(lhs, rhs, (False, False), data.wanted(acc, "matmul_mx"), False, scales)
    return matrix.accumulated(acc, sum)


def matmul_mx_bias(lhs: Data, lhs_scale: Data, rhs: Data, rhs_scale: Data, bias: Data) -> Any:
    """`matmul_mx`, plus a row that is added to every row."""
    lhs, rhs, scales = _operands(lhs, lhs_scale, rhs, rhs_scale)
    return matrix.with_bias(lhs, rhs, bias, scales)
