"""Random tensors from Philox4x32-10 (Salmon et al., 2011), computed in INT32 that wraps around."""

import math
from collections.abc import Sequence

from .._core import options
from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from . import arithmetic as ops
from .arithmetic import add, bitwise_and, bitwise_xor, cast, mul
from .compute import constant
from .element import Element
from .layout import iota
from .shaping import concat, reshape, unsqueeze, view
from .tensor import Tensor

_ROUNDS = 10
_TILE = 2048  # small enough for the many words that a round keeps live
_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)
_FRACTION_BITS = {DataType.DT_FP32: 23, DataType.DT_FP16: 10, DataType.DT_BF16: 7}


def _word(number: int, at: int = 0) -> int:
    """32 bits of a number, as an INT32."""
    return ((number >> 32 * at) + (1 << 31)) % (1 << 32) - (1 << 31)


def _halves(x: Tensor) -> tuple[Tensor, Tensor]:
    return bitwise_and(ops.bitwise_right_shift(x, 16), 0xFFFF), bitwise_and(x, 0xFFFF)


def _high_product(x: Tensor, factor: int) -> Tensor:
    """The upper 32 bits of the unsigned product."""
    (high, low), (upper, lower) = _halves(x), divmod(factor, 1 << 16)
    carry, middle = _halves(add(mul(high, lower), _halves(mul(low, lower))[0]))
    return add(add(mul(high, upper), carry), _halves(add(mul(low, upper), middle))[0])


def _philox(blocks: int, key: int, counter: int) -> list[Tensor]:
    """Four words for each of so many consecutive counters."""
    offsets = iota(blocks)
    wrapped = ops.ge(offsets, min((1 << 32) - counter % (1 << 32), blocks))
    words = [add(offsets, _word(counter))]
    for at in (1, 2, 3):
        after, before = _word(counter + (1 << 32), at), _word(counter, at)
        words.append(ops.where(wrapped, Element(DataType.DT_INT32, after), before))
    for turn in range(_ROUNDS):
        mixed = []
        for half, source in enumerate((words[2], words[0])):
            factor, salt = _MULTIPLIERS[1 - half], _word(_word(key, half) + turn * _KEY_STEPS[half])
            high = bitwise_xor(_high_product(source, factor), words[2 * half + 1])
            mixed += [bitwise_xor(high, salt), mul(source, _word(factor))]
        words = mixed
    return words


def _number(function: str, name: str, parts: object, count: int) -> int:
    """From 64-bit parts, the lowest first."""
    if not isinstance(parts, list | tuple) or len(parts) != count:
        raise CompileError(f"{function} wants a list of {count} for {name}, not {parts!r}")
    checked = (constant(function, name, part, -1 << 63, (1 << 64) - 1) for part in parts)
    return sum(part % (1 << 64) << 64 * at for at, part in enumerate(checked))


def _draw(
    function: str, shape: Sequence[int], key: object, counter: object, alg: object, dtype: DataType
) -> list[Tensor]:
    if _number(function, "alg", alg, 1) not in (1, 3):
        raise UnsupportedError(f"{function}: alg={alg} is not supported; use [1], Philox")
    if dtype not in _FRACTION_BITS:
        raise CompileError(f"{function} gives DT_FP32, DT_FP16 or DT_BF16, not {dtype!r}")
    count = math.prod(constant(function, "sizes", size, 1) for size in shape)
    seed, first = _number(function, "key", key, 1), _number(function, "counter", counter, 2)
    with options.options(vec_tile_shapes=[_TILE]):
        return _philox(-(-count // 4), seed, first)


def _fraction(word: Tensor, bits: int) -> Tensor:
    return mul(cast(bitwise_and(word, (1 << bits) - 1), DataType.DT_FP32), 2.0**-bits)


def _in_order(four: Sequence[Tensor], shape: Sequence[int], dtype: DataType) -> Tensor:
    flat = reshape(concat([unsqueeze(cast(part, dtype), 1) for part in four], 1), [-1])
    return reshape(view(flat, [math.prod(shape)], [0]), shape)


def uniform(
    shape: Sequence[int],
    key: Sequence[int],
    counter: Sequence[int],
    alg: Sequence[int],
    dtype: DataType,
) -> Tensor:
    """In [0, 1). Each element is the low bits of one word, as many as the dtype's fraction has."""
    words = _draw("uniform", shape, key, counter, alg, dtype)
    return _in_order([_fraction(word, _FRACTION_BITS[dtype]) for word in words], shape, dtype)


def normal(
    shape: Sequence[int],
    key: Sequence[int],
    counter: Sequence[int],
    alg: Sequence[int],
    dtype: DataType,
) -> Tensor:
    """Mean 0 and variance 1, by the Box-Muller transform of each pair of words."""
    draws = [_fraction(word, 23) for word in _draw("normal", shape, key, counter, alg, dtype)]
    results = []
    for first, second in (draws[:2], draws[2:]):
        radius = ops.sqrt(mul(ops.log(ops.maximum(first, 1e-7)), -2))
        angle = mul(second, math.tau)
        results += [mul(ops.sin(angle), radius), mul(ops.cos(angle), radius)]
    return _in_order(results, shape, dtype)
