"""The language's enumerations. A member's value is its spelling in the pto dialect."""

import enum
from typing import Any, TypeVar

from pypto._core import ir
from pypto._core.errors import CompileError
from pypto._core.machine import ELEMENTS

E = TypeVar("E", bound=enum.Enum)


class DataType(enum.Enum):
    """The value is the type's name in the shared table; and torch's, if the table has none.

    An element of a 4-bit type is a pair in global memory, and one value in a tile.
    """

    FP32 = "f32"
    FP16 = "f16"
    BF16 = "bf16"
    INT4 = ("i4", "int4")
    INT8 = "i8"
    INT16 = "i16"
    INT32 = "i32"
    INT64 = "i64"
    UINT8 = "u8"
    UINT16 = "u16"
    UINT32 = "u32"
    UINT64 = "u64"
    BOOL = ("u8", "bool")
    FP8E4M3FN = "f8e4m3"
    FP8E5M2 = "f8e5m2"
    FP8E8M0 = "f8e8m0"
    HF8 = ("hif8", "hifloat8")
    FP4E2M1 = ("f4e2m1", "float4_e2m1fn_x2")
    FP4E1M2 = ("f4e1m2", "float4_e1m2fn_x2")

    def __init__(self, name: str, host_name: str = "") -> None:
        row = ELEMENTS[name]
        self.element = element = row.mlir
        self.runtime_name = name
        self.code = row.code
        self.bits = row.bits
        self.size = -(-row.bits // 8)
        self.host_name = host_name or row.numpy
        self.is_unsigned = element.startswith("ui")
        self.is_integer = self.is_unsigned or element.startswith("i")

    def signed(self) -> "DataType":
        """The type with the same bits that arith can compute on."""
        return DataType[f"INT{self.bits}"] if self.is_unsigned else self

    def __repr__(self) -> str:
        return f"DT_{self.name}"

    __str__ = __repr__


class MemorySpace(enum.Enum):
    Vec = "vec"
    Mat = "mat"
    Left = "left"
    Right = "right"
    Acc = "acc"
    Bias = "bias"
    Scaling = "scaling"
    ScaleLeft = "left_scales"
    ScaleRight = "right_scales"


class TensorLayout(enum.Enum):
    """The order of the boxes, or of the elements; then the order inside a box."""

    ND = ("row_major", "none_box")
    DN = ("col_major", "none_box")
    NZ = ("col_major", "row_major")
    ZN = ("row_major", "col_major")
    ZZ = ("row_major", "row_major")
    NN = ("col_major", "col_major")


class TilePad(enum.IntEnum):
    null = 0
    zero = 1
    max = 2
    min = 3


class PipeType(enum.Enum):
    S = "PIPE_S"
    V = "PIPE_V"
    M = "PIPE_M"
    MTE1 = "PIPE_MTE1"
    MTE2 = "PIPE_MTE2"
    MTE3 = "PIPE_MTE3"
    FIX = "PIPE_FIX"
    ALL = "PIPE_ALL"


class ReluPreMode(enum.Enum):
    NoRelu = "no_relu"
    NormalRelu = "normal_relu"


class AtomicType(enum.Enum):
    AtomicNone = "atomic_none"
    AtomicAdd = "atomic_add"


class STPhase(enum.Enum):
    Unspecified = "unspecified"
    Partial = "partial"
    Final = "final"


class AccPhase(enum.Enum):
    Unspecified = "unspecified"
    Partial = "partial"
    Final = "final"


class AccToVecMode(enum.Enum):
    SingleModeVec0 = "single_mode_vec0"
    SingleModeVec1 = "single_mode_vec1"
    DualModeSplitM = "dual_mode_split_m"
    DualModeSplitN = "dual_mode_split_n"


class RoundMode(enum.Enum):
    CAST_NONE = "NONE"
    CAST_RINT = "RINT"
    CAST_ROUND = "ROUND"
    CAST_FLOOR = "FLOOR"
    CAST_CEIL = "CEIL"
    CAST_TRUNC = "TRUNC"
    CAST_ODD = "ODD"


class QuantMode(enum.Enum):
    SYM = "INT8_SYM"
    ASYM = "INT8_ASYM"


class FillPadMode(enum.Enum):
    NORMAL = "tfillpad"
    EXPAND = "tfillpad_expand"
    INPLACE = "tfillpad_inplace"


class CrossCoreSyncMode(enum.Enum):
    INTER_BLOCK = 0
    INTER_SUBBLOCK = 1
    INTRA_BLOCK = 2
    UNICAST_BLOCK = 3


class SyncCoreType(enum.Enum):
    AIV_ONLY = "aiv_only"
    AIC_ONLY = "aic_only"
    MIX = "mix"


class SyncAllMode(enum.Enum):
    HARD = "hard"
    SOFT = "soft"


class CacheLine(enum.Enum):
    SINGLE_CACHE_LINE = 0
    ENTIRE_DATA_CACHE = 1


class DcciDst(enum.Enum):
    AUTO = enum.auto()
    CACHELINE_OUT = enum.auto()
    CACHELINE_UB = enum.auto()
    CACHELINE_ALL = enum.auto()
    CACHELINE_ATOMIC = enum.auto()


_ATTRIBUTES: dict[type, str] = {
    PipeType: "#pto.pipe<{}>",
    ReluPreMode: "#pto<relu_pre_mode {}>",
    AtomicType: "#pto<atomic_type {}>",
    STPhase: "#pto<st_phase {}>",
    AccPhase: "#pto<acc_phase {}>",
    AccToVecMode: "#pto.acc_to_vec_mode<{}>",
    RoundMode: "#pto<round_mode {}>",
    QuantMode: "#pto<quant_type {}>",
    SyncCoreType: "#pto.sync_core_type<{}>",
    SyncAllMode: "#pto.sync_all_mode<{}>",
}


def member(value: Any, kind: type[E]) -> E:
    if not isinstance(value, kind):
        raise CompileError(f"this expects a pl.{kind.__name__}, not {value!r}")
    return value


def attribute(value: Any, kind: type[enum.Enum]) -> ir.Verbatim | None:
    """None leaves the attribute out."""
    if value is None:
        return None
    return ir.Verbatim(_ATTRIBUTES[kind].format(member(value, kind).value))
