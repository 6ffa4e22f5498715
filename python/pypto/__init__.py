"""Tensor programs for Ascend AI processors, compiled by ptoc and run on the host."""

import difflib
from typing import NoReturn

from . import frontend
from ._core.dtypes import DataType
from ._core.errors import (
    ArgumentError,
    CompileError,
    CompileWarning,
    Error,
    RunError,
    UnsupportedError,
    UnsupportedNameError,
)
from ._core.options import options, reset_options, set_options
from ._core.settings import CompStage, RunMode
from .frontend import jit
from .frontend.arithmetic import (
    abs,
    add,
    amax,
    amin,
    cast,
    clip,
    div,
    exp,
    matmul,
    maximum,
    minimum,
    mul,
    neg,
    reciprocal,
    relu,
    rms_norm,
    rsqrt,
    sigmoid,
    softmax,
    sqrt,
    sub,
    sum,
    transpose,
)
from .frontend.enums import (
    CachePolicy,
    CastMode,
    PrecisionType,
    ReLuType,
    SaturationMode,
    StatusType,
    TileOpFormat,
    TopKAlgo,
    TransMode,
)
from .frontend.loops import cond, is_loop_begin, is_loop_end, loop, loop_unroll
from .frontend.scalar import SymbolicScalar, ceildiv
from .frontend.scalar import maximum as max
from .frontend.scalar import minimum as min
from .frontend.shaping import assemble, clone, concat, full, ones, reshape, unsqueeze, view, zeros
from .frontend.tensor import Tensor
from .frontend.tuning import (
    PassConfigKey,
    get_codegen_options,
    get_cube_tile_shapes,
    get_debug_options,
    get_host_options,
    get_pass_config,
    get_pass_options,
    get_runtime_options,
    get_vec_tile_shapes,
    get_verify_options,
    set_codegen_options,
    set_cube_tile_shapes,
    set_debug_options,
    set_host_options,
    set_matrix_size,
    set_pass_config,
    set_pass_options,
    set_runtime_options,
    set_semantic_label,
    set_vec_tile_shapes,
    set_verify_options,
)

tensor = Tensor
symbolic_scalar = SymbolicScalar
DYNAMIC = DYN = StatusType.DYNAMIC
STATIC = StatusType.STATIC

DT_FP32 = DataType.DT_FP32
DT_FP16 = DataType.DT_FP16
DT_BF16 = DataType.DT_BF16
DT_INT32 = DataType.DT_INT32
globals().update(DataType.__members__)  # the rest can be named, but not yet computed with


def __getattr__(name: str) -> NoReturn:
    close = difflib.get_close_matches(name, [n for n in globals() if n[0] != "_"], 1, cutoff=0.9)
    hint = f" (did you mean {close[0]}?)" if close else ""
    raise UnsupportedNameError(f"pypto.{name} is not supported{hint}")
