"""The modes of instructions on registers. A value is the mode's word in the pto dialect."""

import enum


class MaskPattern(enum.Enum):
    ALL = "PAT_ALL"
    ALLF = "PAT_ALLF"
    H = "PAT_H"
    Q = "PAT_Q"
    M3 = "PAT_M3"
    M4 = "PAT_M4"
    VL1 = "PAT_VL1"
    VL2 = "PAT_VL2"
    VL3 = "PAT_VL3"
    VL4 = "PAT_VL4"
    VL8 = "PAT_VL8"
    VL16 = "PAT_VL16"
    VL32 = "PAT_VL32"
    VL64 = "PAT_VL64"
    VL128 = "PAT_VL128"


class MemBarMode(enum.Enum):
    VST_VLD = "VST_VLD"
    VLD_VST = "VLD_VST"
    VST_VST = "VST_VST"
    VV_ALL = "VV_ALL"
    VST_LD = "VST_LD"
    VLD_ST = "VLD_ST"
    VST_ST = "VST_ST"
    VS_ALL = "VS_ALL"
    ST_VLD = "ST_VLD"
    LD_VST = "LD_VST"
    ST_VST = "ST_VST"
    SV_ALL = "SV_ALL"


class LoadDist(enum.Enum):
    NORM = "NORM"
    BLK = "BLK"
    UNPK4 = "UNPK4"
    BRC = "BRC"
    BRC_B8 = "BRC_B8"
    BRC_B16 = "BRC_B16"
    BRC_B32 = "BRC_B32"
    US = "US"
    US_B8 = "US_B8"
    US_B16 = "US_B16"
    DS = "DS"
    DS_B8 = "DS_B8"
    DS_B16 = "DS_B16"
    UNPK = "UNPK"
    UNPK_B8 = "UNPK_B8"
    UNPK_B16 = "UNPK_B16"
    UNPK_B32 = "UNPK_B32"
    E2B = "E2B"
    E2B_B16 = "E2B_B16"
    E2B_B32 = "E2B_B32"
    DINTLV_B8 = "DINTLV_B8"
    DINTLV_B16 = "DINTLV_B16"
    DINTLV_B32 = "DINTLV_B32"


class MergeMode(enum.Enum):
    ZEROING = "ZEROING"
    MERGING = "MERGING"


class DuplicatePos(enum.Enum):
    LOWEST = "LOWEST"
    HIGHEST = "HIGHEST"


class DataCopyMode(enum.Enum):
    NORM = "NORM"
    DATA_BLOCK_COPY = "DATA_BLOCK_COPY"
    DATA_BLOCK_LOAD = "DATA_BLOCK_LOAD"


class StoreDist(enum.Enum):
    """A word without a width takes that of the register."""

    NORM = "NORM"
    NORM_B16 = "NORM_B16"
    FIRST_ELEMENT = "1PT"
    PACK = "PK"
    PACK4 = "PK4_B32"
    INTLV = "INTLV"
    INTLV_B32 = "INTLV_B32"


class CastLayout(enum.Enum):
    """Which part of each wider lane the narrower type uses."""

    ZERO, ONE, TWO, THREE = range(4)


class VFRoundMode(enum.Enum):
    CAST_RINT, CAST_ROUND, CAST_FLOOR, CAST_CEIL = "R", "A", "F", "C"
    CAST_TRUNC, CAST_ODD, CAST_HYBRID = "Z", "O", "H"


class SaturateMode(enum.Enum):
    OFF, ON = "NOSAT", "SAT"


class BinType(enum.Enum):
    BIN0, BIN1 = 0, 1


class HistType(enum.Enum):
    ACCUMULATE, FREQUENCY = "chistv2", "dhistv2"


class SqueezeMode(enum.Enum):
    STORE_REG, NO_STORE_REG = "STORED", "NO_STORED"


class IndexOrder(enum.Enum):
    INCREASE_ORDER, DECREASE_ORDER = "ASC", "DESC"


class PackPart(enum.Enum):
    LOWER, UPPER = "LOWER", "HIGHER"


class MaskWidth(enum.Enum):
    B16, B32 = 16, 32
