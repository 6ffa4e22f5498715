"""The enumerations that operations and annotations take."""

import enum


class StatusType(enum.Enum):
    """Marks an axis in an annotation."""

    DYNAMIC = "DYNAMIC"  # one program serves every size
    DYN = DYNAMIC
    STATIC = "STATIC"  # each size has its own program

    def __repr__(self) -> str:
        return self.name


class CastMode(enum.Enum):
    """How a cast rounds. The value is the mode's name in the IR."""

    CAST_NONE = None  # to even, but toward zero for an integer result
    CAST_RINT = "rint"  # ties to even
    CAST_ROUND = "round"  # ties away from zero
    CAST_FLOOR = "floor"
    CAST_CEIL = "ceil"
    CAST_TRUNC = "trunc"
    CAST_ODD = "odd"


class SaturationMode(enum.Enum):
    OFF = 0
    ON = 1


class TileOpFormat(enum.Enum):
    TILEOP_ND = 0
    TILEOP_NZ = 1


class CachePolicy(enum.Enum):
    """The value is the tag's name in the IR."""

    PREFETCH = "pto.prefetch"
    NONE_CACHEABLE = "pto.uncached"


class PrecisionType(enum.Enum):
    """Both are computed as HIGH_PRECISION, which is within what INTRINSIC allows."""

    INTRINSIC = 0
    HIGH_PRECISION = 1


class ReLuType(enum.Enum):
    NO_RELU = 0
    RELU = 1


class TransMode(enum.Enum):
    """How a matmul rounds FP32 operands to TF32."""

    CAST_NONE = 0  # it does not
    CAST_RINT = 1
    CAST_ROUND = 2


class DequantScaleRoundingMode(enum.Enum):
    """How `quant_mx` chooses a block's power of two."""

    ROUND_UP = 0  # the least at which nothing saturates
    ROUND_DOWN = 1  # from the largest element's exponent, as the OCP standard does


class TopKAlgo(enum.Enum):
    """Both give the same elements."""

    MERGE_SORT = 0
    RADIX_SELECT = 1


# PyPTO's operations choose among these for themselves, so programs only name them.
OpType = enum.Enum("OpType", "EQ NE LT LE GT GE", start=0)
OutType = enum.Enum("OutType", "BOOL BIT", start=0)
ScatterMode = enum.Enum("ScatterMode", "NONE ADD MULTIPLY", start=0)
ReduceMode = enum.Enum("ReduceMode", "ATOMIC_ADD", start=0)
AtomicType = enum.Enum("AtomicType", "SET ADD", start=0)
