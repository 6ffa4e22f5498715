"""Element types."""

import enum

import _ptoc


class DataType(enum.Enum):
    """Every element type that programs name. Its value is (name in the IR, bits)."""

    DT_FP32 = ("f32", 32)
    DT_FP16 = ("f16", 16)
    DT_BF16 = ("bf16", 16)
    DT_INT32 = ("i32", 32)

    # These can be named, so that a file which mentions one still imports.
    DT_DOUBLE = ("f64", 64)
    DT_INT4 = ("i4", 4)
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

    def __init__(self, element: str, bits: int) -> None:
        self.element = element
        self.bits = bits
        self.is_float = element.startswith(("f", "bf"))

    def __repr__(self) -> str:
        return f"DataType.{self.name}"


# The types that kernels take, by the name that NumPy and torch both give them.
HOST_DTYPES = {
    "float32": DataType.DT_FP32,
    "float16": DataType.DT_FP16,
    "bfloat16": DataType.DT_BF16,
    "int32": DataType.DT_INT32,
}
BY_ELEMENT = {dtype.element: dtype for dtype in DataType}
RUNTIME_CODES = {dtype: _ptoc.dtype_codes()[dtype.element] for dtype in HOST_DTYPES.values()}
BY_RUNTIME_CODE = {code: dtype for dtype, code in RUNTIME_CODES.items()}
