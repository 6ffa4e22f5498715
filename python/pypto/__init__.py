"""Tensor programs for Ascend AI processors, compiled by ptoc and run on the host."""

import difflib
import importlib
import sys

import _ptoc

from . import (
    _aliases,
    _examples,
    debug as debug,
    error as error,
    experimental as experimental,
    frontend as frontend,
    operation as operation,
    platform as platform,
    pypto_impl as pypto_impl,
    runtime as runtime,
    toolkit as toolkit,
)
from ._core.dtypes import DataType as DataType, bytes_of as bytes_of
from ._core.errors import (
    ArgumentError as ArgumentError,
    CompileError as CompileError,
    CompileWarning as CompileWarning,
    Error as Error,
    RunError as RunError,
    UnsupportedError as UnsupportedError,
    UnsupportedNameError as UnsupportedNameError,
)
from ._core.examples import attach as _attach_examples
from ._core.options import (
    options as options,
    reset_options as reset_options,
    set_options as set_options,
)
from ._core.settings import CompStage as CompStage, RunMode as RunMode
from ._reader.scalar import (
    SymbolicScalar as SymbolicScalar,
    ceildiv as ceildiv,
    maximum as _maximum,
    minimum as _minimum,
)
from .frontend import jit as jit
from .frontend.arithmetic import (
    abs as abs,
    acos as acos,
    acosh as acosh,
    add as add,
    asin as asin,
    asinh as asinh,
    atan as atan,
    atan2 as atan2,
    atanh as atanh,
    axpy_ as axpy_,
    bitwise_and as bitwise_and,
    bitwise_left_shift as bitwise_left_shift,
    bitwise_not as bitwise_not,
    bitwise_or as bitwise_or,
    bitwise_right_shift as bitwise_right_shift,
    bitwise_xor as bitwise_xor,
    cast as cast,
    cbrt as cbrt,
    ceil as ceil,
    ceil_div as ceil_div,
    clip as clip,
    copysign as copysign,
    cos as cos,
    cosh as cosh,
    div as div,
    eq as eq,
    erf as erf,
    erfc as erfc,
    exp as exp,
    exp2 as exp2,
    expand_exp_dif as expand_exp_dif,
    expm1 as expm1,
    floor as floor,
    floor_div as floor_div,
    fmod as fmod,
    gcd as gcd,
    ge as ge,
    gt as gt,
    hypot as hypot,
    isfinite as isfinite,
    isnan as isnan,
    le as le,
    log as log,
    log1p as log1p,
    log2 as log2,
    log10 as log10,
    logical_and as logical_and,
    logical_not as logical_not,
    lrelu as lrelu,
    lt as lt,
    maximum as maximum,
    minimum as minimum,
    mul as mul,
    ne as ne,
    neg as neg,
    pow as pow,
    prelu as prelu,
    reciprocal as reciprocal,
    relu as relu,
    remainder as remainder,
    round as round,
    rsqrt as rsqrt,
    sigmoid as sigmoid,
    sign as sign,
    signbit as signbit,
    sin as sin,
    sinh as sinh,
    sqrt as sqrt,
    sub as sub,
    tan as tan,
    tanh as tanh,
    trunc as trunc,
    where as where,
)
from .frontend.element import Element as Element
from .frontend.enums import (
    AtomicType as AtomicType,
    CachePolicy as CachePolicy,
    CastMode as CastMode,
    DequantScaleRoundingMode as DequantScaleRoundingMode,
    OpType as OpType,
    OutType as OutType,
    PrecisionType as PrecisionType,
    ReduceMode as ReduceMode,
    ReLuType as ReLuType,
    SaturationMode as SaturationMode,
    ScatterMode as ScatterMode,
    StatusType as StatusType,
    TileOpFormat as TileOpFormat,
    TopKAlgo as TopKAlgo,
    TransMode as TransMode,
)
from .frontend.indexing import (
    atomic_add as atomic_add,
    gather as gather,
    index_add as index_add,
    index_add_ as index_add_,
    index_put_ as index_put_,
    index_select as index_select,
    scatter as scatter,
    scatter_ as scatter_,
    scatter_update as scatter_update,
)
from .frontend.layout import (
    arange as arange,
    deinterleave as deinterleave,
    expand_clone as expand_clone,
    fillpad as fillpad,
    gathermask as gathermask,
    interleave as interleave,
    one_hot as one_hot,
    pack as pack,
    pad as pad,
    permute as permute,
    tril as tril,
    triu as triu,
    unpack as unpack,
)
from .frontend.loops import (
    cond as cond,
    is_loop_begin as is_loop_begin,
    is_loop_end as is_loop_end,
    loop as loop,
    loop_unroll as loop_unroll,
)
from .frontend.matrix import (
    conv as conv,
    dequantize as dequantize,
    matmul as matmul,
    quant_mx as quant_mx,
    quantize as quantize,
    scaled_mm as scaled_mm,
)
from .frontend.random import normal as normal, uniform as uniform
from .frontend.reductions import (
    amax as amax,
    amin as amin,
    argmax as argmax,
    argmin as argmin,
    argsort as argsort,
    cumprod as cumprod,
    cumsum as cumsum,
    prod as prod,
    rms_norm as rms_norm,
    softmax as softmax,
    sum as sum,
    topk as topk,
    var as var,
)
from .frontend.shaping import (
    assemble as assemble,
    clone as clone,
    concat as concat,
    full as full,
    ones as ones,
    reshape as reshape,
    transpose as transpose,
    unsqueeze as unsqueeze,
    view as view,
    zeros as zeros,
)
from .frontend.signature import from_torch as from_torch
from .frontend.tensor import Annotation as _Annotation, Tensor as Tensor
from .frontend.tracing import function as function
from .frontend.tuning import (
    PassConfigKey as PassConfigKey,
    PassConfigs as PassConfigs,
    get_codegen_options as get_codegen_options,
    get_conv_tile_shapes as get_conv_tile_shapes,
    get_cube_tile_shapes as get_cube_tile_shapes,
    get_debug_options as get_debug_options,
    get_host_options as get_host_options,
    get_pass_config as get_pass_config,
    get_pass_configs as get_pass_configs,
    get_pass_default_config as get_pass_default_config,
    get_pass_options as get_pass_options,
    get_runtime_options as get_runtime_options,
    get_vec_tile_shapes as get_vec_tile_shapes,
    get_verify_options as get_verify_options,
    set_codegen_options as set_codegen_options,
    set_conv_tile_shapes as set_conv_tile_shapes,
    set_cube_tile_shapes as set_cube_tile_shapes,
    set_debug_options as set_debug_options,
    set_host_options as set_host_options,
    set_matrix_size as set_matrix_size,
    set_pass_config as set_pass_config,
    set_pass_default_config as set_pass_default_config,
    set_pass_options as set_pass_options,
    set_runtime_options as set_runtime_options,
    set_semantic_label as set_semantic_label,
    set_vec_tile_shapes as set_vec_tile_shapes,
    set_verify_options as set_verify_options,
)
from .frontend.verifying import (
    pass_verify_print as pass_verify_print,
    pass_verify_save as pass_verify_save,
    set_verify_golden_data as set_verify_golden_data,
)
from .toolkit.tuner import autotune as autotune

__version__ = _ptoc.VERSION

max, min = _maximum, _minimum
tensor, TensorAnnotation = Tensor, _Annotation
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

from . import lib as lib  # noqa: E402  (it is written with the names above)

_aliases.install(sys.modules[__name__])
_attach_examples(sys.modules[__name__], "pypto", _examples.TABLE, _examples.OPERANDS)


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
