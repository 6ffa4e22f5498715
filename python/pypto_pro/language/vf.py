"""`pl.Vf`: operations on an a5's registers. Each gives its result, and its last operand is a mask.

Inactive lanes are 0, or with `mode=MERGING` keep those of the variable that is assigned. An
operation that accumulates also reads that variable.
"""

import math
from collections.abc import Callable
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError, UnsupportedError, UnsupportedNameError
from pypto._reader import real, scalar

from . import registers, scalars, vf_memory
from .enums import DataType, member
from .graph import current
from .modes import (
    BinType,
    CastLayout,
    DuplicatePos,
    HistType,
    IndexOrder,
    MaskPattern,
    MaskWidth,
    MergeMode,
    PackPart,
    SaturateMode,
    SqueezeMode,
    VFRoundMode,
)
from .registers import Mask, Register, issue, mask_bits, mask_type, register, vector_type
from .scalars import Int, Number

_F32 = DataType.FP32


def _number(value: object, dtype: DataType) -> ir.Value:
    if not scalars.is_number(value):
        raise CompileError(f"expected a number, not {value!r}")
    if not dtype.is_integer:
        return scalars.to_f32(value)
    if isinstance(value, int):  # it may be the bits of a lane, with either sign
        real.require_fits(value, f"{'ui' if value > 0 else 'i'}{dtype.bits}", str(dtype))
    return scalars.to_value(value, DataType.INT64 if dtype.size == 8 else DataType.INT32)


def _for(dtype: DataType, mask: object) -> ir.Value:
    return registers.mask(mask, mask_bits(dtype))


def _same(dtype: DataType, other: object) -> ir.Value:
    """A second source, whose lanes must be as wide as the first's."""
    if register(other).dtype.size != dtype.size:
        raise CompileError(f"expected a register of {dtype}, not {other!r}")
    return register(other).viewed(dtype).value


def _old(dtype: DataType) -> ir.Value:
    old = current().destination
    if not isinstance(old, Register):
        raise CompileError("this reads its destination, so assign it to a variable with a register")
    return old.viewed(dtype).value


def _make(mnemonic: str, dtype: DataType, *operands: ir.Value, **modes: str | None) -> Register:
    return Register(issue(mnemonic, operands, [vector_type(dtype)], **modes)[0], dtype)


def _merged(result: Register, mask: object, mode: MergeMode | None) -> Register:
    merges = mode is not None and member(mode, MergeMode) is MergeMode.MERGING
    if not merges or current().destination is None:
        return result
    return _make("vsel", result.dtype, result.value, _old(result.dtype), _for(result.dtype, mask))


def _on_masks(mnemonic: str, *masks: Any, **modes: str | None) -> Mask:
    operands = [registers.mask(each, masks[0].bits) for each in masks]
    return Mask(issue(mnemonic, operands, [operands[0].type], **modes)[0], masks[0].bits)


def _lanewise(mnemonic: str, src: Any, others: list[Any], mask: Any, mode: Any) -> Register:
    dtype = register(src).dtype
    rest = [_same(dtype, x) if isinstance(x, Register) else _number(x, dtype) for x in others]
    return _merged(_make(mnemonic, dtype, src.value, *rest, _for(dtype, mask)), mask, mode)


# ---- Families ----


def _unary(mnemonic: str) -> Callable[..., Any]:
    def operation(src: Any, mask: Mask, mode: Any = None, precision: object = None) -> Any:
        """A function of each active lane, which is as exact as any `precision` asks."""
        if isinstance(src, Mask) and mnemonic == "vnot":
            return _on_masks("pnot", src, mask)
        return _lanewise(mnemonic, src, [], mask, mode)

    return operation


def _binary(mnemonic: str) -> Callable[..., Any]:
    def operation(src0: Any, src1: Any, mask: Mask, mode: Any = None, dtype: Any = None) -> Any:
        """A function of each active pair of lanes."""
        if isinstance(src0, Mask) and mnemonic in ("vand", "vor", "vxor", "vsel"):
            return _on_masks(f"p{mnemonic[1:]}", src0, src1, mask)
        return _lanewise(mnemonic, register(src0).viewed(dtype), [register(src1)], mask, mode)

    return operation


def _with_carry(plain: str, carrying: str) -> Callable[..., Any]:
    def operation(src0: Any, src1: Any, mask: Mask, mode: Any = None) -> Any:
        """The sum or difference. Assigned to two variables, it gives the carries first."""
        if not isinstance(current().destination, tuple):
            return _lanewise(plain, src0, [register(src1)], mask, mode)
        return _carried(carrying, src0, src1, mask)

    return operation


def _carried(mnemonic: str, src0: Any, src1: Any, *masks: Any) -> tuple[Mask, Register]:
    dtype = register(src0).dtype
    operands = [src0.value, _same(dtype, src1), *(_for(dtype, mask) for mask in masks)]
    lanes, carries = issue(mnemonic, operands, [src0.value.type, operands[-1].type])
    return Mask(carries, mask_bits(dtype)), Register(lanes, dtype)


def _with_scalar(mnemonic: str) -> Callable[..., Register]:
    def operation(src: Register, scalar: Number, mask: Mask, mode: Any = None) -> Register:
        """A function of each active lane and one number."""
        _number_only(scalar)
        return _lanewise(mnemonic, src, [scalar], mask, mode)

    return operation


def _number_only(value: object) -> None:
    if not scalars.is_number(value):
        raise CompileError(f"expected a number, not {value!r}")


def _shift(mnemonic: str) -> Callable[..., Register]:
    def operation(src: Any, shift: Any, mask: Mask, mode: Any = None, dtype: Any = None) -> Any:
        """Shifts each active lane by a number, or by another register's lanes."""
        name = mnemonic if isinstance(shift, Register) else f"{mnemonic}s"
        return _lanewise(name, register(src).viewed(dtype), [shift], mask, mode)

    return operation


def _accumulating(mnemonic: str) -> Callable[..., Register]:
    def operation(src0: Register, src1: Register, mask: Mask, mode: Any = None) -> Register:
        """A multiply-add whose third operand is the variable that is assigned."""
        old = Register(_old(register(src0).dtype), src0.dtype)
        return _lanewise(mnemonic, old, [src0, register(src1)], mask, mode)

    return operation


def _logarithm(base: int) -> Callable[..., Register]:
    def operation(src: Register, mask: Mask, mode: Any = None, precision: object = None) -> Any:
        """The logarithm of each active lane."""
        natural = _lanewise("vln", src, [], mask, None)
        return _lanewise("vmuls", natural, [1 / math.log(base)], mask, mode)

    return operation


def _comparison(test: str) -> Callable[..., Mask]:
    def operation(a: Register, b: Any, mask: Mask, cmp_dtype: DataType | None = None) -> Mask:
        """The mask of the active lanes for which the comparison holds."""
        a, of_two = register(a).viewed(cmp_dtype), isinstance(b, Register)
        other = b.viewed(a.dtype).value if of_two else _number(b, a.dtype)
        operands = [a.value, other, _for(a.dtype, mask)]
        holds = issue("vcmp" if of_two else "vcmps", operands, [operands[2].type], cmp_mode=test)
        return Mask(holds[0], mask_bits(a.dtype))

    return operation


def _resized(dtype: DataType, bits: int, is_unsigned: bool) -> DataType:
    name = f"{'U' * is_unsigned}INT{bits}"
    if not dtype.is_integer or name not in DataType.__members__:
        raise CompileError(f"this cannot make lanes of {bits} bits from {dtype}")
    return DataType[name]


def _reduction(fold: str) -> Callable[..., Register]:
    def operation(src: Any, mask: Mask, datablock: bool = False, merge_mode: Any = None) -> Any:
        """Gives lane 0, or with `datablock` a lane for each 32 bytes. Narrow sums widen."""
        if member(merge_mode or MergeMode.ZEROING, MergeMode) is MergeMode.MERGING:
            raise UnsupportedError("a reduction takes only MergeMode.ZEROING")
        dtype = result = register(src).dtype
        if fold == "add" and not datablock and dtype.is_integer and dtype.size < 4:
            result = _resized(dtype, 2 * dtype.bits, dtype.is_unsigned)
        return _make(f"vc{'g' * datablock}{fold}", result, src.value, _for(dtype, mask))

    return operation


def _interleaving(mnemonic: str) -> Callable[..., Any]:
    def operation(src0: Any, src1: Any, dtype: DataType | None = None) -> Any:
        """Two registers from the alternating lanes of two others, or the reverse."""
        if isinstance(src0, Mask):
            bits = mask_bits(dtype) if dtype else src0.bits
            operands = [registers.mask(each, bits) for each in (src0, src1)]
            both = issue(f"p{mnemonic}_b{bits}", operands, [mask_type(bits)] * 2)
            return tuple(Mask(value, bits) for value in both)
        a = register(src0).viewed(dtype)
        operands = [a.value, register(src1).viewed(a.dtype).value]
        return tuple(
            Register(x, a.dtype) for x in issue(f"v{mnemonic}", operands, [a.value.type] * 2)
        )

    return operation


def _part(layout: CastLayout | None, one: DataType, other: DataType) -> str | None:
    number = member(layout or CastLayout.ZERO, CastLayout).value
    parts = max(one.bits, other.bits) // min(one.bits, other.bits)
    if parts > 1 and number >= parts:
        raise CompileError(f"between {one} and {other}, the layout is ZERO or ONE")
    return None if parts == 1 else f"P{number}" if parts > 2 else ("EVEN", "ODD")[number]


class _Operations(type):
    def __getattr__(cls, name: str) -> Any:
        raise UnsupportedNameError(f"pl.Vf.{name} is not supported")


class Vf(metaclass=_Operations):
    """Its members are called on the class."""

    add, sub = _with_carry("vadd", "vaddc"), _with_carry("vsub", "vsubc")
    mul, div, max, min = map(_binary, ("vmul", "vdiv", "vmax", "vmin"))
    and_, or_, xor, select = map(_binary, ("vand", "vor", "vxor", "vsel"))
    abs_sub, prelu = map(_binary, ("vabsdif", "vprelu"))
    adds, muls, maxs, mins = map(_with_scalar, ("vadds", "vmuls", "vmaxs", "vmins"))
    leaky_relu = _with_scalar("vlrelu")
    shift_left, shift_right = map(_shift, ("vshl", "vshr"))
    abs, neg, relu, not_ = map(_unary, ("vabs", "vneg", "vrelu", "vnot"))
    exp, ln, log, sqrt, pair_reduce_sum = map(_unary, ("vexp", "vln", "vln", "vsqrt", "vcpadd"))
    log2, log10 = map(_logarithm, (2, 10))
    mul_add_dst, mul_dst_add = map(_accumulating, ("vmula", "vmadd"))
    eq, ne, lt, le, gt, ge = map(_comparison, ("eq", "ne", "lt", "le", "gt", "ge"))
    reduce_sum, reduce_max, reduce_min = map(_reduction, ("add", "max", "min"))
    interleave, de_interleave = map(_interleaving, ("intlv", "dintlv"))

    load_align, store_align = vf_memory.load_align, vf_memory.store_align
    load, store = vf_memory.load, vf_memory.store
    gather, scatter = vf_memory.gather, vf_memory.scatter
    load_unalign_init, load_unalign_pre = vf_memory.load_unalign_init, vf_memory.load_unalign_pre
    load_unalign, unalign_reg_for_store = vf_memory.load_unalign, vf_memory.unalign_reg_for_store
    store_unalign, store_unalign_post = vf_memory.store_unalign, vf_memory.store_unalign_post
    create_addr_reg, clear_spr = vf_memory.create_addr_reg, vf_memory.clear_spr
    mem_bar = vf_memory.mem_bar

    # ---- Masks ----

    @staticmethod
    def create_mask(pattern: MaskPattern = MaskPattern.ALL, dtype: DataType = _F32) -> Mask:
        """A mask with a fixed pattern, by default of all lanes."""
        bits, word = mask_bits(member(dtype, DataType)), member(pattern, MaskPattern).value
        return Mask(issue(f"pset_b{bits}", [], [mask_type(bits)], pattern=word)[0], bits)

    @staticmethod
    def update_mask(count: Int, dtype: DataType = _F32) -> Mask:
        """The first `count` lanes."""
        bits = mask_bits(member(dtype, DataType))
        lanes = scalar.maximum(
            scalar.minimum(scalars.integer(count, "the count"), registers.BYTES), 0
        )
        number = scalars.to_value(lanes * (8 * dtype.size // bits), DataType.INT32)
        return Mask(issue(f"plt_b{bits}", [number], [mask_type(bits), ir.I32])[0], bits)

    @staticmethod
    def get_mask_spr(width: MaskWidth = MaskWidth.B32) -> Mask:
        """What `pl.set_vec_mask` has set."""
        bits = member(width, MaskWidth).value
        return Mask(issue(f"movp_b{bits}", [], [mask_type(bits)])[0], bits)

    @staticmethod
    def mask_gen_with_reg_tensor(src: Register, offset: Int = 0) -> Mask:
        """From a register's bits, one for each lane. `offset` counts such groups of bits."""
        bits = mask_bits(register(src).dtype)
        operands = [src.viewed(DataType[f"UINT{bits}"]).value, _number(offset, DataType.INT32)]
        return Mask(issue("movvp", operands, [mask_type(bits)])[0], bits)

    # ---- Making and moving lanes ----

    @staticmethod
    def full(
        value: Any,
        mask: Mask | None = None,
        dtype: DataType | None = None,
        mode: MergeMode | None = None,
        pos: DuplicatePos = DuplicatePos.LOWEST,
    ) -> Register:
        """A number, or a register's first or last lane, in the active lanes."""
        if isinstance(value, Register):
            value, position = value.viewed(dtype), member(pos, DuplicatePos).value
            mask = mask or Vf.create_mask(dtype=value.dtype)
            operands = value.value, _for(value.dtype, mask)
            return _merged(_make("vdup", value.dtype, *operands, position=position), mask, mode)
        dtype = member(dtype or (_F32 if scalars.is_real(value) else DataType.INT32), DataType)
        if mask is None:
            return _make("vbr", dtype, _number(value, dtype))
        return _merged(_make("vdup", dtype, _number(value, dtype), _for(dtype, mask)), mask, mode)

    @staticmethod
    def arange(
        start: Number,
        dtype: DataType = DataType.INT32,
        index_order: IndexOrder = IndexOrder.INCREASE_ORDER,
    ) -> Register:
        """Lanes that count up from a number, or down."""
        order = member(index_order, IndexOrder).value
        return _make("vci", member(dtype, DataType), _number(start, dtype), order=order)

    @staticmethod
    def move(src: Any, mask: Mask | None = None, mode: MergeMode = MergeMode.MERGING) -> Any:
        """A register's inactive lanes keep the destination's values, and a mask's are 0."""
        if isinstance(src, Mask):
            return _on_masks("pmov", src, mask) if mask else src
        if mask is None:
            return register(src)
        return _merged(_lanewise("vor", src, [src], mask, None), mask, mode)

    @staticmethod
    def bit_cast(src: Register, *, dtype: DataType) -> Register:
        """The same bits as lanes of another type."""
        return register(src).viewed(member(dtype, DataType))

    @staticmethod
    def pack(src: Any, dtype: DataType | None = None, part: PackPart = PackPart.LOWER) -> Any:
        """The low half of each lane, in one half of the result."""
        half = member(part, PackPart).value
        if isinstance(src, Mask):
            return _on_masks("ppack", src, part=half)
        narrow = _resized(register(src).dtype, src.dtype.bits // 2, True)
        return _make("vpack", narrow, src.value, part=half).viewed(dtype)

    @staticmethod
    def unpack(src: Any, dtype: DataType | None = None, part: PackPart = PackPart.LOWER) -> Any:
        """One half of the lanes, widened."""
        if isinstance(src, Mask):
            return _on_masks("punpack", src, part=member(part, PackPart).value)
        wide = _resized(register(src).dtype, 2 * src.dtype.bits, src.dtype.is_unsigned)
        half = scalar.to_index(int(member(part, PackPart) is PackPart.UPPER))
        mnemonic = "vzunpack" if wide.is_unsigned else "vsunpack"
        return _make(mnemonic, wide, src.value, half).viewed(dtype)

    @staticmethod
    def squeeze(
        src: Register,
        mask: Mask,
        gather_mode: SqueezeMode = SqueezeMode.STORE_REG,
        dtype: DataType | None = None,
    ) -> Register:
        """The active lanes, moved to the front."""
        src, mode = register(src).viewed(dtype), member(gather_mode, SqueezeMode).value
        return _make("vsqz", src.dtype, src.value, _for(src.dtype, mask), mode=mode)

    @staticmethod
    def unsqueeze(mask: Mask, dtype: DataType = DataType.INT32) -> Register:
        """In each lane, the number of active lanes before it."""
        return _make("vusqz", dtype, Vf.full(0, dtype=dtype).value, _for(dtype, mask))

    # ---- Arithmetic with a form of its own ----

    @staticmethod
    def subs(src: Register, scalar: Any, mask: Mask, mode: MergeMode | None = None) -> Register:
        """Each active lane minus a number."""
        _number_only(scalar)
        return _lanewise("vadds", src, [-scalar], mask, mode)

    @staticmethod
    def axpy(src: Register, scalar: Number, mask: Mask, mode: MergeMode | None = None) -> Register:
        """Adds `src * scalar` to the destination."""
        _number_only(scalar)
        old = Register(_old(register(src).dtype), src.dtype)
        return _lanewise("vaxpy", src, [old, scalar], mask, mode)

    @staticmethod
    def addc(src0: Register, src1: Register, carry_in: Mask, mask: Mask) -> tuple[Mask, Register]:
        """The carries and the sums of two registers and a carry."""
        return _carried("vaddcs", src0, src1, carry_in, mask)

    @staticmethod
    def subc(src0: Register, src1: Register, borrow_in: Mask, mask: Mask) -> tuple[Mask, Register]:
        """The borrows and the differences of two registers and a borrow."""
        return _carried("vsubcs", src0, src1, borrow_in, mask)

    @staticmethod
    def mull(src0: Register, src1: Register, mask: Mask) -> tuple[Register, ...]:
        """The low and the high half of each product."""
        dtype = register(src0).dtype
        operands = [src0.value, _same(dtype, src1), _for(dtype, mask)]
        return tuple(Register(x, dtype) for x in issue("vmull", operands, [src0.value.type] * 2))

    @staticmethod
    def exp_sub(
        src: Register, max_val: Register, mask: Mask, layout: CastLayout | None = None
    ) -> Register:
        """`exp(src - max_val)` in f32; of f16, the even or the odd lanes."""
        dtype = register(src).dtype
        operands = src.value, _same(dtype, max_val), _for(dtype, mask)
        return _make("vexpdif", _F32, *operands, part=_part(layout, DataType.FP16, _F32))

    @staticmethod
    def histograms(
        src: Register,
        mask: Mask,
        bin_type: BinType = BinType.BIN0,
        hist_type: HistType = HistType.ACCUMULATE,
    ) -> Register:
        """Counts bytes into the destination's 128 bins."""
        byte, bins = DataType.UINT8, DataType.UINT16
        half = _number(member(bin_type, BinType).value, bins)
        operands = _old(bins), register(src).viewed(byte).value, _for(byte, mask), half
        return _make(member(hist_type, HistType).value, bins, *operands)

    # ---- Conversions ----

    @staticmethod
    def astype(
        src: Register,
        mask: Mask,
        dtype: DataType,
        layout: CastLayout | None = None,
        round_mode: VFRoundMode | None = None,
        saturate: SaturateMode = SaturateMode.OFF,
        mode: MergeMode = MergeMode.ZEROING,
    ) -> Register:
        """The mask is the source's. `layout` says where in a wider lane the narrower type is."""
        if member(mode, MergeMode) is MergeMode.MERGING:
            raise UnsupportedError("astype takes only MergeMode.ZEROING")
        return _make(
            "vcvt",
            member(dtype, DataType),
            register(src).value,
            registers.mask(mask),
            rnd=round_mode and member(round_mode, VFRoundMode).value,
            sat=member(saturate, SaturateMode).value,
            part=_part(layout, src.dtype, dtype),
        )

    @staticmethod
    def muls_cast(
        src: Register,
        scalar: Number,
        mask: Mask,
        dtype: DataType = DataType.FP16,
        layout: CastLayout | None = None,
    ) -> Register:
        """Multiplies by a number, and converts."""
        operands = register(src).value, _number(scalar, src.dtype), _for(src.dtype, mask)
        return _make("vmulscvt", dtype, *operands, rnd="A", part=_part(layout, src.dtype, dtype))

    @staticmethod
    def truncate(src: Register, mask: Mask, mode: MergeMode | None = None) -> Register:
        """Rounds each active lane toward zero."""
        dtype = register(src).dtype
        return _merged(
            _make("vtrc", dtype, src.value, _for(dtype, mask), round_mode="Z"), mask, mode
        )
