"""Integers that a chip's instruction does not take are computed as signed 32-bit ones."""

from collections.abc import Sequence
from typing import Any

from .._core import machine
from .._core.dtypes import RUNTIME_CODES, DataType
from . import data, graph
from .data import Data

_INT32, _FP32 = DataType.DT_INT32, DataType.DT_FP32
_SIGNED = {
    DataType.DT_UINT16: DataType.DT_INT16,
    DataType.DT_UINT32: _INT32,
    DataType.DT_UINT64: DataType.DT_INT64,
}
_WRAPPING = ("add", "adds", "sub", "subs", "mul", "muls", "neg", "sum", "prod")
_ORDERING = ("max", "maxs", "min", "mins", "cmp", "cmps")


def takes(what: str, dtype: DataType) -> bool:
    return machine.takes(graph.current().target, what.upper(), RUNTIME_CODES[dtype])


def _step(what: str, tile: Data, *others: Any) -> Data:
    return data.apply(what, [tile, *others], tile)


def _bits_as(tile: Data, dtype: DataType) -> Data:
    return tile if tile.dtype is dtype else data.apply("reshape", [tile], tile, dtype=dtype)


def _converted(tile: Data, dtype: DataType, mode: str = "rint") -> Data:
    return tile if tile.dtype is dtype else data.apply("cast", [tile], tile, dtype=dtype, mode=mode)


def _real_of_unsigned(words: Data) -> Data:
    high = _converted(_step("tands", _step("tshrs", words, 16), 0xFFFF), _FP32)
    return _step(
        "tadd", _step("tmuls", high, 65536.0), _converted(_step("tands", words, 0xFFFF), _FP32)
    )


def cast(tile: Data, dtype: DataType, mode: str = "rint") -> Data:
    """The chips convert few unsigned types, so those go by the signed ones with their bits."""
    source = tile.dtype
    if source is dtype or machine.CHIPS[graph.current().target].is_host:
        return _converted(tile, dtype, mode)
    if source in _SIGNED and not dtype.is_float and dtype.bits <= source.bits:
        return cast(_bits_as(tile, _SIGNED[source]), dtype, mode)
    if source is DataType.DT_UINT16:
        words = _converted(_bits_as(tile, DataType.DT_INT16), _INT32)
        return cast(_step("tands", words, 0xFFFF), dtype, mode)
    if source is DataType.DT_UINT32 and dtype.is_float:
        return cast(_real_of_unsigned(_bits_as(tile, _INT32)), dtype, mode)
    if dtype not in _SIGNED:
        return _converted(tile, dtype, mode)
    if source.is_float and dtype.bits < 64:
        tile = _converted(tile, DataType.DT_INT64 if dtype.bits == 32 else _INT32, mode)
    return _bits_as(_converted(tile, _SIGNED[dtype], mode), dtype)


def narrowed(words: Data, dtype: DataType) -> Data:
    """Keeps the low bits. Bytes are made from f16, which must hold them exactly."""
    if dtype.bits == 8:
        low = dtype.limits()[0]
        words = _step("tadds", _step("tands", _step("tadds", words, -low), 0xFF), low)
    return cast(words, dtype)


def _widened(operand: Any, ordered: bool) -> Any:
    """Adding 2**31 moves between the orders of unsigned and signed words."""
    if isinstance(operand, Data):
        operand = cast(operand, _INT32)
        return _step("tadds", operand, -(2**31)) if ordered else operand
    return operand - 2**31 if ordered else operand


def apply(
    what: str, inputs: Sequence[Any], like: Data, *, always: bool = False, **given: Any
) -> Data:
    """`data.apply` of an instruction whose tiles all hold the same. `always` widens in any case."""
    dtype = inputs[0].dtype
    ordered = dtype is DataType.DT_UINT32 and what.endswith(_ORDERING)
    fits = dtype.bits < 32 or ordered or what.endswith(_WRAPPING)
    is_integer = not dtype.is_float and dtype.bits <= 32 and dtype is not DataType.DT_BOOL
    if not is_integer or not fits or not takes(what, _INT32) or (takes(what, dtype) and not always):
        return data.apply(what, inputs, like, **given)
    result_type = given.pop("dtype", None)
    wide = [_widened(operand, ordered) for operand in inputs]
    result = data.apply(what, wide, like, dtype=result_type or _INT32, **given)
    if result_type:
        return result
    return narrowed(_step("tadds", result, -(2**31)) if ordered else result, dtype)


def _sign(words: Data) -> Data:
    return _step("tmaxs", _step("tmins", words, 1), -1)


def remainder(stem: str, lhs: Data, rhs: Data) -> Data:
    """`rem` or `fmod` of integers. Two quotients in f32 bring it within half the divisor."""
    x, y = cast(lhs, _INT32), cast(rhs, _INT32)
    rest, divisor = x, _converted(y, _FP32)
    for _ in range(2):
        quotient = _converted(_step("tdiv", _converted(rest, _FP32), divisor), _INT32)
        rest = _step("tsub", rest, _step("tmul", quotient, y))
    wanted = _sign(y if stem == "rem" else x)
    opposed = _step("tmins", _step("tmaxs", _step("tneg", _step("tmul", rest, wanted)), 0), 1)
    step = y if stem == "rem" else _step("tmul", _step("tmul", y, _sign(y)), wanted)
    return narrowed(_step("tadd", rest, _step("tmul", opposed, step)), lhs.dtype)
