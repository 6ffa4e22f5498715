"""The operations that compute on tiles. The destination comes first."""

import inspect
from collections.abc import Callable
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError, refuse_keywords
from pypto._core.machine import CHIPS

from . import scalars
from .enums import (
    AccPhase,
    DataType,
    FillPadMode,
    MemorySpace,
    PipeType,
    QuantMode,
    RoundMode,
    attribute,
    member,
)
from .graph import current
from .instructions import i32, issue
from .tiles import Tile, as_tile

Operation = Callable[..., None]

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_PATTERNS = ("P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111")


def _operation(parameters: str, steps: str, **attributes: ir.Attribute) -> Operation:
    """Each of the steps, between semicolons, is a mnemonic and the operands of its row.

    Where `rhs` is a number, the instruction is the one whose mnemonic has a further `s`.
    """
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind) for name in parameters.split()])

    def operation(*args: Any, **kwargs: Any) -> None:
        given = signature.bind(*args, **kwargs).arguments
        for mnemonic, *names in map(str.split, steps.split(";")):
            ending = "s" if "rhs" in names and scalars.is_number(given["rhs"]) else ""
            operands = [
                given[n] if scalars.is_number(given[n]) else as_tile(given[n]) for n in names
            ]
            issue(mnemonic + ending, operands, PipeType.V, None, **attributes)

    operation.__doc__ = (
        "Issues "
        + ", then ".join(
            f"{mnemonic.upper()}({', '.join([names[-1], *names[:-1]])})"
            for mnemonic, *names in map(str.split, steps.split(";"))
        )
        + "."
    )
    operation.__signature__ = signature  # type: ignore[attr-defined]
    return operation


def _unary(mnemonic: str) -> Operation:
    return _operation("out src", f"{mnemonic} src out")


def _binary(mnemonic: str, **attributes: ir.Attribute) -> Operation:
    return _operation("out lhs rhs", f"{mnemonic} lhs rhs out", **attributes)


def _partial(name: str) -> Operation:
    return _operation("out src0 src1", f"tpart{name} src0 src1 out")


def _comparison(name: str) -> Operation:
    return _binary("tcmp", cmpMode=ir.Verbatim(f"#pto<cmp {name}>"))


def _along(by_rows: Operation, by_columns: Operation) -> Operation:
    def operation(*args: Any, dim: int = 0, **kwargs: Any) -> None:
        chosen = scalars.position(scalars.constant(dim, "dim"), 2, "dim")
        (by_columns if chosen else by_rows)(*args, **kwargs)

    operation.__doc__ = f"With dim=0: {by_rows.__doc__} With dim=1: {by_columns.__doc__}"
    return operation


def _reduction(name: str, column_scratch: str = "tmp") -> tuple[Operation, Operation]:
    return (
        _operation("out src tmp", f"trow{name} src tmp out"),
        _operation("out src tmp", f"tcol{name} src {column_scratch} out"),
    )


def _expansion(name: str) -> tuple[Operation, Operation]:
    return (
        _operation("out src scalar", f"trowexpand{name} src scalar out"),
        _operation("out src scalar", f"tcolexpand{name} src scalar out"),
    )


def _extreme(name: str) -> Operation:
    elementwise, reduce = _binary(f"t{name}"), _along(*_reduction(name, ""))

    def operation(out: Tile, lhs: Tile, rhs: Any, *, dim: int | None = None) -> None:
        """Element by element; or with `dim` a reduction of lhs, for which rhs is scratch."""
        elementwise(out, lhs, rhs) if dim is None else reduce(out, lhs, rhs, dim=dim)

    return operation


def _then_cast(steps: str) -> Operation:
    compute = _operation("lhs rhs", steps)

    def operation(
        out: Tile, lhs: Tile, rhs: Tile, *, target_type: DataType, mode: Any = RoundMode.CAST_ROUND
    ) -> None:
        """Computes in lhs, and converts that."""
        if as_tile(out).dtype is not target_type:
            raise CompileError(f"target_type is {target_type}, but out is {out!r}")
        compute(lhs, rhs)
        cast(out, lhs, mode=mode)

    return operation


neg, abs, exp, log = map(_unary, ("tneg", "tabs", "texp", "tlog"))
sqrt, rsqrt, recip, relu = map(_unary, ("tsqrt", "trsqrt", "trecip", "trelu"))
add, sub, mul, div = map(_binary, ("tadd", "tsub", "tmul", "tdiv"))
adds, subs, muls, divs = add, sub, mul, div
and_, or_, shl, shr = map(_binary, ("tand", "tor", "tshl", "tshr"))
eq, ne, lt, le, gt, ge = map(_comparison, _COMPARISONS)
partadd, partmul, partmax, partmin = map(_partial, ("add", "mul", "max", "min"))
maximum, minimum = map(_extreme, ("max", "min"))
xor = _operation("out lhs rhs tmp", "txor lhs rhs tmp out")
expands = _operation("out scalar", "texpands scalar out")
axpy = _operation("out src alpha", "taxpy src alpha out")
addc = _operation("out a b c", "taddc a b c out")
gatherb = _operation("out src offsets", "tgatherb src offsets out")
scatter = _operation("out src idx", "tscatter src idx out")
dequant = _operation("out src scale offset", "tdequant src scale offset out")

# These are several instructions on the chip too, and leave their first step's result where it is.
add_relu = _operation("out lhs rhs", "tadd lhs rhs lhs; trelu lhs out")
sub_relu = _operation("out lhs rhs", "tsub lhs rhs lhs; trelu lhs out")
mul_add_dst = _operation("out lhs rhs", "tmul lhs rhs lhs; tadd lhs out out")
fused_mul_add = _operation("out lhs rhs", "tmul lhs out out; tadd out rhs out")
fused_mul_add_relu = _operation("out a b", "tmul out a out; tadd out b out; trelu out out")
add_relu_cast = _then_cast("tadd lhs rhs lhs; trelu lhs lhs")
sub_relu_cast = _then_cast("tsub lhs rhs lhs; trelu lhs lhs")
mul_cast = _then_cast("tmul lhs rhs lhs")

row_sum, col_sum = _reduction("sum")
row_max, col_max = _reduction("max", "")
row_min, col_min = _reduction("min", "")
sum = _along(row_sum, col_sum)
argmax, argmin = _along(*_reduction("argmax")), _along(*_reduction("argmin"))

row_expand_add, col_expand_add = _expansion("add")
row_expand_sub, col_expand_sub = _expansion("sub")
row_expand_mul, col_expand_mul = _expansion("mul")
row_expand_div, col_expand_div = _expansion("div")
expand_sub, expand_mul, expand_div, expand_max, expand_min = (
    _along(*_expansion(name)) for name in ("sub", "mul", "div", "max", "min")
)


def cast(out: Tile, src: Tile, *, mode: RoundMode = RoundMode.CAST_ROUND) -> None:
    """Converts to the type of `out`."""
    same = as_tile(out).dtype is as_tile(src).dtype
    if same and out.dtype is not DataType.FP32:  # which rounds to whole numbers
        issue("tmov", [src, out])
    else:
        issue("tcvt", [src, out], rmode=attribute(mode, RoundMode))


def select(out: Tile, mask: Tile, lhs: Tile, rhs: Any, tmp: Tile) -> None:
    """lhs where the mask's bit is set, or else rhs, which may be a number."""
    if scalars.is_number(rhs):
        issue("tsels", [mask, lhs, tmp, rhs, out])
    else:
        issue("tsel", [mask, lhs, rhs, tmp, out])


def fillpad(out: Tile, src: Tile, *, mode: FillPadMode = FillPadMode.NORMAL) -> None:
    """Copies the valid region, and fills the rest of `out` with its pad value."""
    pipe = PipeType.MTE2 if as_tile(out).space is MemorySpace.Mat else PipeType.V
    issue(member(mode, FillPadMode).value, [src, out], pipe)


def fill_index(out: Tile, start: scalars.Int) -> None:
    """Counts up from `start`."""
    issue("tci", [scalars.integer(start, "start"), out], PipeType.S)


def transpose(out: Tile, src: Tile) -> None:
    """An a5 needs no scratch for this; elsewhere it is refused."""
    refuse_keywords("transpose", arch=not CHIPS[current().target].has_registers and "a3")
    unplaced = current().value("pto.declare_tile", [], as_tile(src).type.ir_type())
    issue("ttrans", [src, unplaced, out])


def gather(
    out: Tile, src: Tile, idx: Tile, tmp: Tile, *more: Tile, cmp_mode: int = 0, offset: int = 0
) -> None:
    """The elements at the positions in idx.

    `gather(out, src, limit, count, tmp)` instead lists the positions that compare with a limit.
    """
    if not more:
        refuse_keywords("gather by index", cmp_mode=cmp_mode, offset=offset)
        issue("tgather", [src, out, idx, tmp])
        return
    mode = _COMPARISONS[scalars.position(cmp_mode, len(_COMPARISONS), "cmp_mode")]
    relation = ir.Verbatim(f"#pto<cmp {mode}>")
    issue("tgather", [src, out, tmp, idx, *more], cmpMode=relation, offset=i32(offset, "offset"))


def gathermask(out: Tile, src: Tile, *, pattern_mode: int) -> None:
    """Modes 1 and 2 take one column in two, 3 to 6 one in four, and 7 all."""
    if not 1 <= scalars.constant(pattern_mode, "pattern_mode") <= len(_PATTERNS):
        raise CompileError(f"pattern_mode is from 1 to {len(_PATTERNS)}, not {pattern_mode}")
    pattern = ir.Verbatim(f"#pto.mask_pattern<{_PATTERNS[pattern_mode - 1]}>")
    issue("tgather", [src, out], maskPattern=pattern)


def sort32(dst: Tile, src: Tile, idx: Tile, tmp: Tile | None = None) -> None:
    """Sorts each 32 elements downwards, into (value, index) records."""
    issue("tsort32", [src, idx, tmp, dst])


def mrgsort(dst: Tile, src: Tile, *, block_len: scalars.Int) -> None:
    """Merges each four sorted runs of `block_len` elements."""
    issue("tmrgsort", [src, scalars.integer(block_len, "block_len"), dst])


def mrgsort2(
    src0: Tile, src1: Tile, dst: Tile, tmp: Tile, *more: Tile, exhausted: bool = False
) -> None:
    """Merges two to four sorted lists; with `exhausted`, only until one runs out."""
    type = ir.Type("vector<4xi16>")
    counts = current().value("arith.constant", [], type, value=ir.Verbatim(f"dense<0> : {type}"))
    stops = ir.Verbatim("true") if exhausted else None
    issue("tmrgsort", [src0, src1, *more, tmp, dst, counts], exhausted=stops)


def histogram(dst: Tile, src: Tile, idx: Tile, *, is_msb: bool) -> None:
    """Cumulative counts of the high byte; or of the low one, where the high one is idx."""
    issue("thistogram", [src, idx, dst], isMSB=ir.Verbatim("true" if is_msb else "false"))


def quant(
    out: Tile, src: Tile, scale: Tile, *, mode: Any = QuantMode.SYM, offset: Tile | None = None
) -> None:
    """Scales each row, adds its offset in the ASYM mode, and rounds to 8 bits."""
    operands = [src, scale, offset if mode is QuantMode.ASYM else None, out]
    issue("tquant", operands, quant_type=attribute(mode, QuantMode))


def _product(mnemonic: str, dst: Tile, operands: list[Tile], phase: AccPhase | None) -> None:
    """With a phase, the accumulator's own flag orders the matmul and its store."""
    unguarded = None if phase in (None, AccPhase.Unspecified) else dst
    tiles = [*map(as_tile, (*operands, dst))]
    issue(mnemonic, tiles, PipeType.M, unguarded, accPhase=attribute(phase, AccPhase))


def matmul(
    dst_tile: Tile, lhs_tile: Tile, rhs_tile: Tile, *bias: Tile, phase: AccPhase | None = None
) -> None:
    """lhs · rhs, plus any bias in every row. As in PyPTO, the bias has no keyword."""
    tiles = [lhs_tile, rhs_tile, *(tile for tile in bias if tile is not None)]
    if len(tiles) > 3:
        raise CompileError(f"matmul takes one bias at most, not {len(bias)}")
    _product("tmatmul.bias" if tiles[2:] else "tmatmul", dst_tile, tiles, phase)


def matmul_acc(
    dst_tile: Tile, acc_tile: Tile, lhs_tile: Tile, rhs_tile: Tile, *, phase: AccPhase | None = None
) -> None:
    """acc + lhs · rhs."""
    _product("tmatmul.acc", dst_tile, [acc_tile, lhs_tile, rhs_tile], phase)


def matmul_mx(
    dst_tile: Tile,
    lhs_tile: Tile,
    rhs_tile: Tile,
    scale_a: Tile,
    scale_b: Tile,
    *,
    phase: AccPhase | None = None,
) -> None:
    """`matmul` with a scale for every 32 values of K."""
    _product("tmatmul.mx", dst_tile, [lhs_tile, scale_a, rhs_tile, scale_b], phase)


def matmul_mx_acc(
    dst_tile: Tile,
    acc_tile: Tile,
    lhs_tile: Tile,
    rhs_tile: Tile,
    scale_a: Tile,
    scale_b: Tile,
    *,
    phase: AccPhase | None = None,
) -> None:
    """`matmul_acc` with such scales."""
    _product("tmatmul.mx.acc", dst_tile, [acc_tile, lhs_tile, scale_a, rhs_tile, scale_b], phase)
