"""The instruction-level language: tiles at given addresses, and pipes that you order."""

import sys
from typing import NoReturn, TypeVar

from pypto._core.errors import UnsupportedNameError
from pypto._core.examples import attach as _attach_examples

from ..runtime.jit import jit
from . import pipeline, simt, system, system as mutex
from ._examples import OPERANDS as _OPERANDS, TABLE as _EXAMPLES
from .cores import (
    constexpr,
    get_block_idx,
    get_block_num,
    get_subblock_idx,
    get_subblock_num,
    range,
    reset_mask,
    section_cube,
    section_vector,
    set_mask_count,
    set_mask_norm,
    set_vec_mask,
)
from .debug import dump_data, printf, pto_assert, trap
from .enums import (
    AccPhase,
    AccToVecMode,
    AtomicType,
    CacheLine,
    CrossCoreSyncMode,
    DataType,
    DcciDst,
    FillPadMode,
    MemorySpace,
    PipeType,
    QuantMode,
    ReluPreMode,
    RoundMode,
    STPhase,
    SyncAllMode,
    SyncCoreType,
    TensorLayout,
    TilePad,
)
from .modes import (
    BinType,
    CastLayout,
    DataCopyMode,
    DuplicatePos,
    HistType,
    IndexOrder,
    LoadDist,
    MaskPattern,
    MaskWidth,
    MemBarMode,
    MergeMode,
    PackPart,
    SaturateMode,
    SqueezeMode,
    StoreDist,
    VFRoundMode,
)
from .movement import getval, insert, load, load_tile, move, setval, store, store_tile
from .operations import (
    abs,
    add,
    add_relu,
    add_relu_cast,
    addc,
    adds,
    and_,
    argmax,
    argmin,
    axpy,
    cast,
    col_expand_add,
    col_expand_div,
    col_expand_mul,
    col_expand_sub,
    col_max,
    col_min,
    col_sum,
    dequant,
    div,
    divs,
    eq,
    exp,
    expand_div,
    expand_max,
    expand_min,
    expand_mul,
    expand_sub,
    expands,
    fill_index,
    fillpad,
    fused_mul_add,
    fused_mul_add_relu,
    gather,
    gatherb,
    gathermask,
    ge,
    gt,
    histogram,
    le,
    log,
    lt,
    matmul,
    matmul_acc,
    matmul_mx,
    matmul_mx_acc,
    maximum,
    minimum,
    mrgsort,
    mrgsort2,
    mul,
    mul_add_dst,
    mul_cast,
    muls,
    ne,
    neg,
    or_,
    partadd,
    partmax,
    partmin,
    partmul,
    quant,
    recip,
    relu,
    row_expand_add,
    row_expand_div,
    row_expand_mul,
    row_expand_sub,
    row_max,
    row_min,
    row_sum,
    rsqrt,
    scatter,
    select,
    shl,
    shr,
    sort32,
    sqrt,
    sub,
    sub_relu,
    sub_relu_cast,
    subs,
    sum,
    transpose,
    xor,
)
from .registers import vector_function
from .scalars import const, max, min
from .ssbuf import ssbuf_load, ssbuf_store
from .structs import make_tuple, struct, struct_array
from .tensors import Ptr, ShapePolicy, Tensor, addptr, make_ptr, make_tensor, set_stride
from .tiles import Tile, TileType, make_tile, make_tile_group, set_validshape
from .vf import Vf

_Function = TypeVar("_Function")

DYNAMIC, STATIC = ShapePolicy
ND, DN, NZ, ZN, ZZ, NN = TensorLayout

DT_FP32 = DataType.FP32
DT_FP16 = DataType.FP16
DT_BF16 = DataType.BF16
DT_INT4 = DataType.INT4
DT_INT8 = DataType.INT8
DT_INT16 = DataType.INT16
DT_INT32 = DataType.INT32
DT_INT64 = DataType.INT64
DT_UINT8 = DataType.UINT8
DT_UINT16 = DataType.UINT16
DT_UINT32 = DataType.UINT32
DT_UINT64 = DataType.UINT64
DT_BOOL = DataType.BOOL
DT_FP8E4M3FN = DataType.FP8E4M3FN
DT_FP8E5M2 = DataType.FP8E5M2
DT_FP8E8M0 = DataType.FP8E8M0
DT_HF8 = DataType.HF8
DT_FP4E2M1 = DataType.FP4E2M1
DT_FP4E1M2 = DataType.FP4E1M2


def inline(function: _Function) -> _Function:
    """Every function of yours that a kernel calls is inlined, with or without this."""
    return function


def __getattr__(name: str) -> NoReturn:
    raise UnsupportedNameError(f"pypto_pro.language.{name} is not supported")


_attach_examples(sys.modules[__name__], "pl", _EXAMPLES, _OPERANDS)
