"""Element types."""

import enum

import _ptoc


class DataType(enum.Enum):
    """Every element type that programs name. Its value is (name in the IR, bits)."""

    DT_FP32 = ("f32", 32)
    DT_FP16 = ("f16", 16)
    DT_BF16 = ("bf16", 16)
    DT_INT32 = ("i32", 32)
    DT_INT8 = ("i8", 8)
    DT_INT16 = ("i16", 16)
    DT_INT64 = ("i64", 64)
    DT_UINT8 = ("ui8", 8)
    DT_UINT16 = ("ui16", 16)
    DT_UINT32 = ("ui32", 32)
    DT_UINT64 = ("ui64", 64)
    DT_BOOL = ("i1", 8)
    DT_FP8E4M3 = ("f8E4M3FN", 8)
    DT_FP8E5M2 = ("f8E5M2", 8)
    DT_FP8E8M0 = ("f8E8M0FNU", 8)

    # These can only be named, so that a file which mentions one still imports.
    DT_DOUBLE = ("f64", 64)
    DT_INT4 = ("i4", 4)
    DT_FP4_E2M1 = ("f4E2M1FN", 4)
    DT_FP4_E2M1X2 = ("f4E2M1x2", 8)
    DT_HF8 = ("hif8", 8)

    def __init__(self, element: str, bits: int) -> None:
        self.element = element
        self.bits = bits
        self.is_float = element.startswith(("f", "bf", "hif"))

    def get_byte(self) -> int:
        return bytes_of(self)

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
    return -(-dtype.bits // 8)


# The types that kernels take: the name that NumPy and torch both give each, and the runtime's.
_TAKEN = {
    DataType.DT_FP32: ("float32", "f32"),
    DataType.DT_FP16: ("float16", "f16"),
    DataType.DT_BF16: ("bfloat16", "bf16"),
    DataType.DT_INT8: ("int8", "i8"),
    DataType.DT_INT16: ("int16", "i16"),
    DataType.DT_INT32: ("int32", "i32"),
    DataType.DT_INT64: ("int64", "i64"),
    DataType.DT_UINT8: ("uint8", "u8"),
    DataType.DT_UINT16: ("uint16", "u16"),
    DataType.DT_UINT32: ("uint32", "u32"),
    DataType.DT_UINT64: ("uint64", "u64"),
    DataType.DT_BOOL: ("bool", "bool"),
    DataType.DT_FP8E4M3: ("float8_e4m3fn", "f8e4m3"),
    DataType.DT_FP8E5M2: ("float8_e5m2", "f8e5m2"),
    DataType.DT_FP8E8M0: ("float8_e8m0fnu", "f8e8m0"),
}
HOST_DTYPES = {name: dtype for dtype, (name, _) in _TAKEN.items()}
BY_ELEMENT = {dtype.element: dtype for dtype in DataType}
RUNTIME_CODES = {dtype: _ptoc.dtype_codes()[name] for dtype, (_, name) in _TAKEN.items()}
BY_RUNTIME_CODE = {code: dtype for dtype, code in RUNTIME_CODES.items()}
