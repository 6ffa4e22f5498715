"""Element types."""

import enum
from typing import Any

import numpy as np

from .machine import ELEMENTS


def _row(name: str) -> tuple[str, int]:
    return ELEMENTS[name].mlir, ELEMENTS[name].bits


class _Spellings(enum.EnumMeta):
    """The tile language leaves out the prefix, and has two names of its own."""

    def __getattr__(cls, name: str) -> Any:
        own = {"FP8E4M3FN": "FP8E4M3", "FP4": "FP4_E2M1"}.get(name, name)
        members = vars(cls).get("_member_map_", {})
        if (found := members.get(name) or members.get(f"DT_{own}")) is None:
            raise AttributeError(name)
        return found


class DataType(enum.Enum, metaclass=_Spellings):
    """Every element type that programs name. Its value is (name in the IR, bits)."""

    DT_FP32 = _row("f32")
    DT_FP16 = _row("f16")
    DT_BF16 = _row("bf16")
    DT_INT32 = _row("i32")
    DT_INT8 = _row("i8")
    DT_INT16 = _row("i16")
    DT_INT64 = _row("i64")
    DT_UINT8 = _row("u8")
    DT_UINT16 = _row("u16")
    DT_UINT32 = _row("u32")
    DT_UINT64 = _row("u64")
    DT_BOOL = _row("bool")
    DT_FP8E4M3 = _row("f8e4m3")
    DT_FP8E5M2 = _row("f8e5m2")
    DT_FP8E8M0 = _row("f8e8m0")

    # A kernel holds these in wider types. The names that end in X2 are for arrays of pairs.
    DT_INT4 = ("i4", 4)
    DT_FP4_E2M1 = ("f4E2M1FN", 4)
    DT_FP4_E2M1X2 = ("f4E2M1x2", 8)
    DT_FP4_E1M2 = ("f4E1M2", 4)
    DT_FP4_E1M2X2 = ("f4E1M2x2", 8)
    DT_HF8 = ("hif8", 8)

    # These can only be named, so that a file which mentions one still imports.
    DT_DOUBLE = ("f64", 64)
    DT_UINT4 = ("ui4", 4)
    DT_FP8 = ("f8", 8)
    DT_HF4 = ("hif4", 4)

    def __init__(self, element: str, bits: int) -> None:
        self.element = element
        self.bits = bits
        self.is_float = element.startswith(("f", "bf", "hif"))

    def get_byte(self) -> int:
        return bytes_of(self)

    def get_bit(self) -> int:
        return self.bits

    def limits(self) -> tuple[int, int]:
        """The lowest and the highest value of an integer type."""
        if self.element == "i1":
            return 0, 1
        if self.element.startswith("u"):
            return 0, (1 << self.bits) - 1
        return -1 << self.bits - 1, (1 << self.bits - 1) - 1

    def __repr__(self) -> str:
        return f"DataType.{self.name}"


def bytes_of(dtype: DataType) -> int:
    """The bytes that one element takes, rounded up."""
    return -(-dtype.bits // 8)


BY_ELEMENT = {dtype.element: dtype for dtype in DataType}
HOLDERS = {
    DataType.DT_INT4: DataType.DT_INT8,
    DataType.DT_FP4_E2M1: DataType.DT_FP8E4M3,
    DataType.DT_FP4_E1M2: DataType.DT_FP8E4M3,
    DataType.DT_HF8: DataType.DT_BF16,
}
HELD_AS = {dtype.element: holder.element for dtype, holder in HOLDERS.items()}
PAIRS = {
    DataType.DT_FP4_E2M1X2: DataType.DT_FP4_E2M1,
    DataType.DT_FP4_E1M2X2: DataType.DT_FP4_E1M2,
}
# The types that kernels take.
_TAKEN = {BY_ELEMENT[row.mlir]: row for row in ELEMENTS.values() if row.numpy and row.name != "f64"}
HOST_DTYPES = {row.numpy: dtype for dtype, row in _TAKEN.items()}
HOST_NAMES = {dtype: name for name, dtype in HOST_DTYPES.items()}
RUNTIME_CODES = {dtype: row.code for dtype, row in _TAKEN.items()}
HOST_DTYPES["float4_e2m1fn_x2"] = DataType.DT_UINT8  # an annotation says what its bytes hold
BY_RUNTIME_CODE = {code: dtype for dtype, code in RUNTIME_CODES.items()}


def numpy_type(dtype: DataType) -> "np.dtype[Any]":
    if not hasattr(np, HOST_NAMES[dtype]):
        import ml_dtypes  # noqa: F401  (teaches NumPy the names of its types)
    return np.dtype(HOST_NAMES[dtype])
