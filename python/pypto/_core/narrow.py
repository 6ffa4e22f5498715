"""FP4, INT4 and HiFloat8, for the tensor language and the tile language.

A kernel holds each such element in a wider type that has all its values, and which the compiler
knows. The functions here round to those values, and convert between them and their own bytes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from .dtypes import HOLDERS, DataType

_F32, _I32, _U8 = DataType.DT_FP32, DataType.DT_INT32, DataType.DT_UINT8
_EXPONENT, _ONE = 255 << 23, 127  # an f32's field, and its value for 1

# As a function of an FP4's magnitude m, the code of the same FP8E4M3 is the least of
# `start + (m << shift)`, or 0 for 0.
_LINES = {DataType.DT_FP4_E2M1: [(48, 2)], DataType.DT_FP4_E1M2: [(32, 3), (40, 2), (48, 1)]}


class Language(NamedTuple):
    binary: Callable[[str, Any, Any], Any]  # by the name of the tensor op; a number may be second
    cast: Callable[[Any, DataType, str], Any]
    view: Callable[[Any, DataType], Any]  # the same bytes, so the last axis scales


def _binary(name: str) -> Callable[["Lanes", "Lanes | float"], "Lanes"]:
    def apply(self: "Lanes", other: "Lanes | float") -> "Lanes":
        operand = other.value if isinstance(other, Lanes) else other
        return Lanes(self.language.binary(name, self.value, operand), self.language)

    return apply


@dataclass(frozen=True)
class Lanes:
    """A tensor or a tile of one of the compiler's own types."""

    value: Any
    language: Language

    __add__, __sub__, __mul__ = _binary("add"), _binary("sub"), _binary("mul")
    __and__, __or__ = _binary("bitwise_and"), _binary("bitwise_or")
    __lshift__, __rshift__ = _binary("shift_left"), _binary("shift_right")
    at_least, at_most = _binary("maximum"), _binary("minimum")

    def cast(self, dtype: DataType, mode: str = "none") -> "Lanes":
        return Lanes(self.language.cast(self.value, dtype, mode), self.language)

    def view(self, dtype: DataType) -> "Lanes":
        return Lanes(self.language.view(self.value, dtype), self.language)

    def reaches(self, bound: int) -> "Lanes":
        """Of integers: 1 where it is at least the bound, and else 0."""
        return (self - (bound - 1)).at_least(0).at_most(1)

    def pick(self, yes: "Lanes | int", no: "Lanes") -> "Lanes":
        return no - (no - yes) * self


# ---- Rounding ----


def _in_steps(x: Lanes, exponent: Lanes, mode: str) -> Lanes:
    """Rounds to multiples of the f32 with that exponent field, and keeps the sign of a zero."""
    inverse, step = (exponent * -1 + 2 * _ONE) << 23, exponent << 23
    whole = (x * inverse.view(_F32)).cast(_I32, mode).cast(_F32, "rint")
    return ((whole * step.view(_F32)).view(_I32) | x.view(_I32) >> 31 << 31).view(_F32)


def _rounded_hif8(x: Lanes, mode: str) -> Lanes:
    bounded = x.at_most(65536.0).at_least(-65536.0)
    power = ((bounded.view(_I32) & _EXPONENT) >> 23) - _ONE
    size = power.at_least(power * -1)
    dropped = size.reaches(4) + size.reaches(8) + (power * -1).reaches(16)  # of three digits
    bits = _in_steps(bounded, power.at_least(-22) + dropped + (_ONE - 3), mode).view(_I32)
    overflows = (bits & 0x7FFFFFFF).reaches(0x47000001)  # 32768 is the largest
    is_nan = (x.view(_I32) & 0x7FFFFFFF).reaches(_EXPONENT + 1)
    magnitude = is_nan.pick(0x7FC00000, overflows.pick(_EXPONENT, bits & 0x7FFFFFFF))
    return (magnitude | bits >> 31 << 31).view(_F32)


def rounded(x: Lanes, dtype: DataType, mode: str) -> Lanes:
    """From f32 to the type that holds `dtype`. The 4-bit types saturate."""
    if dtype is DataType.DT_INT4:
        whole = x.at_most(7.0).at_least(-8.0).cast(_I32, "trunc" if mode == "none" else mode)
        return whole.cast(HOLDERS[dtype])
    if dtype is DataType.DT_HF8:
        return _rounded_hif8(x, "round" if mode == "none" else mode).cast(HOLDERS[dtype], "rint")
    largest, least_step = (6.0, _ONE - 1) if dtype is DataType.DT_FP4_E2M1 else (1.75, _ONE - 2)
    x = x.at_most(largest).at_least(-largest)
    power = ((x.view(_I32) & _EXPONENT) >> 23).at_least(_ONE) - _ONE
    x = _in_steps(x, power + least_step, "rint" if mode == "none" else mode)
    return x.cast(HOLDERS[dtype], "rint")


# ---- Bytes ----


def _widened(nibble: Lanes, dtype: DataType) -> Lanes:
    if dtype is DataType.DT_INT4:
        return nibble + (nibble & 8) * 30
    magnitude = nibble & 7
    code = magnitude * 48
    for start, shift in _LINES[dtype]:
        code = code.at_most((magnitude << shift) + start)
    return code | (nibble & 8) << 4


def _narrowed(byte: Lanes, dtype: DataType) -> Lanes:
    if dtype is DataType.DT_INT4:
        return byte & 15
    code = byte & 127
    magnitude = code.at_most(1)
    for start, shift in _LINES[dtype]:
        magnitude = magnitude.at_least((code - start) >> shift)
    return magnitude.at_most(7) | byte >> 4 & 8


# A HiFloat8 has a sign; a prefix that says how many bits its exponent has; the exponent's own sign;
# and then the digits of `size`, which is eight times the exponent's magnitude plus the fraction.
# For each prefix from 16 on: the first code, the first size, and the size's step as a shift.
_PREFIXES = [(16, 8, 0), (32, 16, 0), (64, 32, 1), (96, 64, 2)]
_HIF8_INFINITY, _HIF8_NAN = 0x6F, 0x80


def _bf16_of_hif8(byte: Lanes) -> Lanes:
    code = byte & 127
    size, is_small = code & 7, code * 0
    for first, start, shift in _PREFIXES:
        width, is_past = 3 if first == 16 else 4, code.reaches(first)
        size = is_past.pick(((code & (1 << width) - 1) << shift) + start, size)
        is_small = is_past.pick(code >> width & 1, is_small)
    normal = (size - is_small * (size >> 3 << 4) + 8 * _ONE) << 4
    bits = code.reaches(8).pick(normal, ((code + (_ONE - 23)) << 7) * code.at_most(1))
    bits = (code.reaches(_HIF8_INFINITY) - code.reaches(_HIF8_INFINITY + 1)).pick(0x7F80, bits)
    is_nan = byte.reaches(_HIF8_NAN) - byte.reaches(_HIF8_NAN + 1)
    return is_nan.pick(0x7FC0, bits | byte >> 7 << 15)


def _hif8_of_bf16(bits: Lanes) -> Lanes:
    magnitude = bits & 0x7FFF
    power = (magnitude >> 7) - _ONE
    size, is_small = (power.at_least(power * -1) << 3) + (bits >> 4 & 7), (power * -1).reaches(1)
    code = size + 8
    for first, start, shift in _PREFIXES:
        own = ((size - start) >> shift) + is_small * min(first // 2, 16) + first
        code = size.reaches(start).pick(own, code)
    code = power.reaches(-15).pick(code, (power + 23).at_least(0))
    code = magnitude.reaches(0x7F80).pick(_HIF8_INFINITY, code)
    return magnitude.reaches(0x7F81).pick(_HIF8_NAN, code | (bits >> 15) * code.at_most(1) << 7)


def unpacked(raw: Lanes, dtype: DataType) -> Lanes:
    """From u8 to the type that holds `dtype`. The low half of a byte is first."""
    byte = raw.cast(_I32)
    if dtype is DataType.DT_HF8:
        word = _bf16_of_hif8(byte)
    else:
        word = _widened(byte & 15, dtype) | _widened(byte >> 4, dtype) << 8
    return (word << 16 >> 16).cast(DataType.DT_INT16).view(HOLDERS[dtype])


def packed(held: Lanes, dtype: DataType) -> Lanes:
    """The reverse."""
    word = held.view(DataType.DT_INT16).cast(_I32) & 0xFFFF
    if dtype is DataType.DT_HF8:
        return _hif8_of_bf16(word).cast(_U8)
    return (_narrowed(word & 255, dtype) | _narrowed(word >> 8, dtype) << 4).cast(_U8)
