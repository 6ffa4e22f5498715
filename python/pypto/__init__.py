"""Tensor programs for Ascend AI processors, compiled by ptoc and run on the host."""

import difflib
import importlib
import sys
from types import ModuleType

import _ptoc

from . import (
    _aliases,
    debug,
    error,
    experimental,
    frontend,
    operation,
    platform,
    pypto_impl,
    runtime,
    toolkit,
)
from ._core.dtypes import DataType, bytes_of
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
from ._reader.scalar import SymbolicScalar, ceildiv
from ._reader.scalar import maximum as max
from ._reader.scalar import minimum as min
from .frontend import jit
from .frontend.arithmetic import (
    abs,
    acos,
    acosh,
    add,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    axpy_,
    bitwise_and,
    bitwise_left_shift,
    bitwise_not,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    cast,
    cbrt,
    ceil,
    ceil_div,
    clip,
    copysign,
    cos,
    cosh,
    div,
    eq,
    erf,
    erfc,
    exp,
    exp2,
    expand_exp_dif,
    expm1,
    floor,
    floor_div,
    fmod,
    gcd,
    ge,
    gt,
    hypot,
    isfinite,
    isnan,
    le,
    log,
    log1p,
    log2,
    log10,
    logical_and,
    logical_not,
    lrelu,
    lt,
    maximum,
    minimum,
    mul,
    ne,
    neg,
    pow,
    prelu,
    reciprocal,
    relu,
    remainder,
    round,
    rsqrt,
    sigmoid,
    sign,
    signbit,
    sin,
    sinh,
    sqrt,
    sub,
    tan,
    tanh,
    trunc,
    where,
)
from .frontend.element import Element
from .frontend.enums import (
    AtomicType,
    CachePolicy,
    CastMode,
    DequantScaleRoundingMode,
    OpType,
    OutType,
    PrecisionType,
    ReduceMode,
    ReLuType,
    SaturationMode,
    ScatterMode,
    StatusType,
    TileOpFormat,
    TopKAlgo,
    TransMode,
)
from .frontend.indexing import (
    atomic_add,
    gather,
    index_add,
    index_add_,
    index_put_,
    index_select,
    scatter,
    scatter_,
    scatter_update,
)
from .frontend.layout import (
    arange,
    deinterleave,
    expand_clone,
    fillpad,
    gathermask,
    interleave,
    one_hot,
    pack,
    pad,
    permute,
    tril,
    triu,
    unpack,
)
from .frontend.loops import cond, is_loop_begin, is_loop_end, loop, loop_unroll
from .frontend.matrix import conv, dequantize, matmul, quant_mx, quantize, scaled_mm
from .frontend.random import normal, uniform
from .frontend.reductions import (
    amax,
    amin,
    argmax,
    argmin,
    argsort,
    cumprod,
    cumsum,
    prod,
    rms_norm,
    softmax,
    sum,
    topk,
    var,
)
from .frontend.shaping import (
    assemble,
    clone,
    concat,
    full,
    ones,
    reshape,
    transpose,
    unsqueeze,
    view,
    zeros,
)
from .frontend.signature import from_torch
from .frontend.tensor import Annotation as TensorAnnotation
from .frontend.tensor import Tensor
from .frontend.tracing import function
from .frontend.tuning import (
    PassConfigKey,
    PassConfigs,
    get_codegen_options,
    get_conv_tile_shapes,
    get_cube_tile_shapes,
    get_debug_options,
    get_host_options,
    get_pass_config,
    get_pass_configs,
    get_pass_default_config,
    get_pass_options,
    get_runtime_options,
    get_vec_tile_shapes,
    get_verify_options,
    set_codegen_options,
    set_conv_tile_shapes,
    set_cube_tile_shapes,
    set_debug_options,
    set_host_options,
    set_matrix_size,
    set_pass_config,
    set_pass_default_config,
    set_pass_options,
    set_runtime_options,
    set_semantic_label,
    set_vec_tile_shapes,
    set_verify_options,
)
from .frontend.verifying import pass_verify_print, pass_verify_save, set_verify_golden_data
from .toolkit.tuner import autotune

__version__ = _ptoc.VERSION

tensor = Tensor
element = Element
greater = gt
index_add_ub, index_add__ub = index_add, index_add_
symbolic_scalar = SymbolicScalar
SymInt = int | SymbolicScalar
DYNAMIC = DYN = StatusType.DYNAMIC
STATIC = StatusType.STATIC
ROUND_UP, ROUND_DOWN = DequantScaleRoundingMode

DT_FP32 = DataType.DT_FP32
DT_FP16 = DataType.DT_FP16
DT_BF16 = DataType.DT_BF16
DT_INT32 = DataType.DT_INT32
DT_INT8 = DataType.DT_INT8
DT_FP8E4M3FN, DT_FP4 = DataType.DT_FP8E4M3, DataType.DT_FP4_E2M1
DT_INT16 = DataType.DT_INT16
DT_INT64 = DataType.DT_INT64
DT_UINT8 = DataType.DT_UINT8
DT_UINT16 = DataType.DT_UINT16
DT_UINT32 = DataType.DT_UINT32
DT_UINT64 = DataType.DT_UINT64
DT_BOOL = DataType.DT_BOOL
DT_FP8E4M3 = DataType.DT_FP8E4M3
DT_FP8E5M2 = DataType.DT_FP8E5M2
DT_FP8E8M0 = DataType.DT_FP8E8M0
globals().update(DataType.__members__)  # those that can only be named

from . import lib  # noqa: E402  (it is written with the names above)

_aliases.install(sys.modules[__name__])


def _missing(name: str) -> object:
    if name in ("backend", "ir", "language", "passes"):  # these load only when they are wanted
        return importlib.import_module(f".{name}", __name__)
    if name in (helpers := importlib.import_module(".logging", __name__)).__all__:
        return getattr(helpers, name)
    close = difflib.get_close_matches(name, [n for n in globals() if n[0] != "_"], 1, cutoff=0.9)
    hint = f" (did you mean {close[0]}?)" if close else ""
    raise UnsupportedNameError(f"pypto.{name} is not supported{hint}")


globals()["__getattr__"] = (
    _missing  # where type checkers do not see it, and so refuse a misspelling
)
