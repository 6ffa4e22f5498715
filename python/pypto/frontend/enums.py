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
