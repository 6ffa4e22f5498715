"""The tile language, imported as `pl`: the program says what each task computes, tile by tile."""

import sys
from typing import Any

from .._core.dtypes import DataType
from .._core.examples import attach as _attach_examples
from . import _examples, namespaces
from .evaluator import spmd_submit, submit
from .functions import func_attr, function, inline, program
from .jitting import JITFunction, jit
from .loops import (
    cond,
    parallel,
    pipeline,
    range,
    split_aiv,
    static_assert,
    static_print,
    unroll,
    while_,
    yield_,
)
from .namespaces import array, optimizations, prefetch, system, tensor, tile
from .numbers import const
from .tasks import at, auto_chunk, cluster, cross_core_slot, manual_scope, scope, split, spmd
from .text import loads, parse
from .types import (
    RUNTIME,
    Annotation,
    Array,
    AtomicType,
    CompactMode,
    DynVar,
    FunctionType,
    InOut,
    Level,
    MemorySpace,
    MemRef,
    Out,
    PadValue,
    PipeType,
    Role,
    Scalar,
    ScalarType,
    ScopeMode,
    SplitMode,
    Tensor,
    TensorLayout,
    TensorView,
    Tile,
    TileLayout,
    TileView,
    dynamic,
)

parse_program, loads_program, Mem = parse, loads, MemorySpace
INDEX, TASK_ID = ScalarType
Tuple, IntLike = tuple, int | Annotation
TaskId = Scalar[TASK_ID]
ND, DN, NZ, MX_A_ZZ, MX_B_NN = TensorLayout
FP8E4M3FN, FP4 = DataType.DT_FP8E4M3, DataType.DT_FP4_E2M1
globals().update({name.removeprefix("DT_"): dtype for name, dtype in DataType.__members__.items()})
globals().update(
    namespaces.SHARED | namespaces.OF_TENSORS | namespaces.OF_TILES | namespaces.OF_FIFOS
)
_attach_examples(sys.modules[__name__], "pl", _examples.TABLE, _examples.OPERANDS)


def __getattr__(name: str) -> Any:
    namespaces.refuse("pl", name, globals())
