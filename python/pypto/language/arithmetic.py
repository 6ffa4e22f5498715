"""Elementwise operations, broadcasts and reductions."""

import inspect
import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from .._core import ir
from .._core.dtypes import DataType
from .._core.errors import CompileError
from .._reader import real, scalar
from . import batches, data, memory, numbers, shaping
from .data import Data

_COMMUTATIVE = ("add", "mul", "max", "min", "and", "or", "xor")
_BITWISE = ("and", "or", "xor")
_BROADCASTING = ("add", "sub", "mul", "div", "max", "min")  # have forms for a row and a column
# The ops of pto_tile that are not simply the stem. Those that start with a `t` are instructions.
_OPS = {
    "max": "maximum", "min": "minimum", "and": "bitwise_and", "or": "bitwise_or",
    "xor": "bitwise_xor", "shl": "shift_left", "shr": "shift_right", "rem": "trem",
    "recip": "trecip", "relu": "trelu", "not": "tnot",
}  # fmt: skip
_OF_NUMBERS = {
    "add": "add", "sub": "sub", "mul": "mul", "div": "truediv", "rem": "mod", "and": "and",
    "or": "or", "xor": "xor", "shl": "lshift", "shr": "rshift",
}  # fmt: skip
_BLOCK_BYTES = 32
RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
Operation = Callable[..., Any]


def _precise(kind: str) -> dict[str, Any]:
    """What makes an instruction more exact."""
    mode = ir.Verbatim(f"#pto<{kind}_precision high_precision>")
    return {"scratch": True} if kind == "rsqrt" else {"precisionType": mode}


def _promoted(a: Data, b: Data) -> tuple[Data, Data]:
    """A float wins over an integer, and then the wider type."""
    dtype = max(a.dtype, b.dtype, key=lambda dtype: (dtype.is_float, dtype.bits))
    return shaping.cast(a, dtype, "rint"), shaping.cast(b, dtype, "rint")


def _repeated(part: Data, like: Data) -> Data:
    """A row, a column or one element, in the shape of `like`."""
    (rows, cols), (all_rows, all_cols) = data.plane(part.shape), data.plane(like.shape)
    if not data.have_same_leading_axes(part, like):
        return _repeated_by_matrices(part, like)
    if rows not in (1, all_rows) or cols not in (1, all_cols):
        raise CompileError(f"cannot broadcast {part!r} to {like!r}")
    if cols != all_cols:
        valid = (1 if rows == 1 else like.extents()[0], like.valid[-1])
        part = data.apply("broadcast", [part], part, shape=(rows, all_cols), valid=valid)
    if rows != all_rows:
        return data.apply("broadcast", [part], like, dtype=part.dtype)
    return replace(
        part,
        shape=like.shape,
        valid=like.valid if cols != all_cols else part.valid,
        window=None,
        tile=data.tile_of(part),
    )


def _repeated_by_matrices(part: Data, like: Data) -> Data:
    frame = _outer_frame(part, like)
    if not data.same(frame.shape, like.shape):
        raise CompileError(f"cannot broadcast {part!r} to {like!r}")
    part, frame = shaping.held(part), replace(frame, dtype=part.dtype)
    matrix = Data(part.dtype, frame.shape[-2:], frame.valid[-2:])
    return batches.stacked(frame, lambda at: _repeated(batches.matrix_of(part, at), matrix))


def _outer_frame(a: Data, b: Data) -> Data:
    """Of operands whose leading axes differ, which broadcast as in NumPy."""
    rank = max(len(a.shape), len(b.shape))
    first, second = ([(1, 1)] * rank + [*zip(x.shape, x.valid, strict=True)] for x in (a, b))
    axes = []
    for x, y in zip(first[-rank:], second[-rank:], strict=True):
        if x[0] != y[0] and 1 not in (x[0], y[0]):
            raise CompileError(f"cannot broadcast {a!r} and {b!r}")
        axes.append(y if x[0] < y[0] else x)
    shape, valid = zip(*axes, strict=True)
    return Data(a.dtype, shape, valid, tile_level=a.tile_level)


def _require_inner_rows(a: Data, b: Data) -> None:
    """That `b` is valid where `a` is, on the axes that their coverage does not tell apart."""
    if data.same(a.shape, b.shape) and b.may_have_gaps():
        message = "the operands have {} and {} valid elements on axis {}"
        for axis in data.leading_axes(a.shape)[1:]:
            x, y = a.valid[axis], b.valid[axis]
            scalar.require(scalar.wrap(x) <= y, message, x, y, axis)


def _frame(a: Data, b: Data) -> Data:
    """What the result of two operands is like."""
    first, second = data.plane(a.shape), data.plane(b.shape)
    if not data.have_same_leading_axes(a, b):
        frame = _outer_frame(a, b)
        return next((x for x in (a, b) if data.same(x.shape, frame.shape)), frame)
    if all(x >= y for x, y in zip(first, second, strict=True)):
        return a
    if all(x <= y for x, y in zip(first, second, strict=True)):
        return b
    column, row = (a, b) if first[0] > second[0] else (b, a)
    return replace(
        a, shape=(*column.shape[:-1], row.shape[-1]), valid=(*column.valid[:-1], row.valid[-1])
    )


def _of_tiles(stem: str, a: Data, b: Data, precise: bool = False) -> Data:
    a, b = _promoted(a, b)
    like = _frame(a, b)
    if like is b and stem in _COMMUTATIVE:
        a, b = b, a
    if like is not a:
        a = _repeated(a, like)
    if not data.have_same_leading_axes(b, like):
        b = _repeated(b, like)
    _require_inner_rows(a, b)
    (rows, cols), whole = data.plane(b.shape), data.plane(like.shape)
    if stem in _BROADCASTING and (rows, cols) in {(whole[0], 1), (1, whole[1])} - {whole}:
        return data.apply(_OPS.get(stem, stem), [a, b], like)
    b = b if (rows, cols) == whole else _repeated(b, like)
    if precise:
        return data.apply("tdiv", [a, b], like, **_precise(stem))
    return data.apply(_OPS.get(stem, stem), [a, b], like)


def _of_numbers(stem: str, a: Any, b: Any) -> Any:
    if stem in ("min", "max"):
        return numbers.extreme(stem, a, b)
    if stem not in _OF_NUMBERS:
        raise CompileError(f"{stem} expects a tensor or a tile")
    whole = stem == "div" and not numbers.is_real(a) and not numbers.is_real(b)
    name = "floordiv" if whole else _OF_NUMBERS[stem]
    return scalar.settled(getattr(operator, f"__{name}__")(a, b))


def _beside(tile: Data, number: Any, stem: str = "") -> tuple[Data, Any]:
    """Integers become floats to meet a fraction, and f16 becomes f32 for what it cannot hold."""
    if not numbers.is_number(number):
        raise CompileError(f"this expects tensors, tiles or numbers, not {number!r}")
    if isinstance(number, float) and number.is_integer() and not tile.dtype.is_float:
        number = int(number)
    if stem in _BITWISE and isinstance(number, int) and number >> tile.dtype.bits - 1 == 1:
        number += tile.dtype.limits()[0] * 2  # a mask may be written without a sign
    promote = numbers.is_real(number) and not tile.dtype.is_float
    if promote or (tile.dtype is DataType.DT_FP16 and real.is_lost_in_f16(number)):
        tile = shaping.cast(tile, DataType.DT_FP32, "rint")
    memory.require_fits(number, tile.dtype)
    return tile, number


def _narrowed(result: Data, operand: Data) -> Any:
    """Undoes a widening of f16."""
    return shaping.cast(result, operand.dtype, "rint") if operand.dtype.is_float else result


def binary(stem: str, lhs: Any, rhs: Any, precise: bool = False) -> Any:
    if isinstance(lhs, Data) and isinstance(rhs, Data):
        return _of_tiles(stem, lhs, rhs, precise)
    if isinstance(lhs, Data):
        tile, number = _beside(lhs, rhs, stem)
        name = "trems" if stem == "rem" else _OPS.get(stem, stem)
        return _narrowed(data.apply(name, [tile, numbers.to_scalar(number, tile.dtype)], tile), lhs)
    if not isinstance(rhs, Data):
        return _of_numbers(stem, lhs, rhs)
    if stem in _COMMUTATIVE:
        return binary(stem, rhs, lhs)
    tile, number = _beside(rhs, lhs)
    return _narrowed(_of_tiles(stem, memory.expands(tile, number), tile), rhs)


def _binary(stem: str) -> Operation:
    return lambda lhs, rhs, tmp=None: binary(stem, lhs, rhs)


def _side_by_side(block: Data, like: Data) -> Data:
    """Each row's block of 32 bytes, repeated along the row."""
    width, block = int(block.shape[-1]), shaping.held(block)
    if like.shape[-1] % width:
        raise CompileError(f"blocks of {width} elements do not fill the rows of {like!r}")
    result = data.apply("empty", [], like, dtype=block.dtype)
    for col in range(0, like.shape[-1], width):
        result = data.apply("insert", [result, block, 0, col], result)
    return result


def _expanding(stem: str, axis: int) -> Operation:
    """The right side has one value for each row (axis 1), or for each column."""

    def operation(lhs: Data, rhs: Data, tmp: Any = None) -> Any:
        name = f"{'row' if axis else 'col'}_expand{stem and '_'}{stem}"
        wanted = list(data.plane(data.wanted(lhs, name).shape))
        wanted[axis] = 1
        block = [wanted[0], _BLOCK_BYTES * 8 // data.wanted(rhs, name).dtype.bits]
        if axis and stem and list(data.plane(rhs.shape)) == block:
            rhs = _side_by_side(rhs, lhs)
        elif list(data.plane(rhs.shape)) != wanted:
            raise CompileError(f"{name} expects {wanted} to go with {lhs!r}, not {rhs!r}")
        if stem == "expdif":
            return data.apply("exp", [difference := binary("sub", lhs, rhs)], difference)
        return binary(stem, lhs, rhs) if stem else _repeated(rhs, lhs)

    return operation


def _reduction(stem: str, axis: int) -> Operation:
    def operation(input: Data, tmp_tile: Any = None) -> Data:
        source = data.wanted(input, f"{'row' if axis else 'col'}_{stem}")
        if not axis and not all(map(data.is_one, source.shape[:-2])):
            raise CompileError(f"col_{stem} expects two axes, not {source!r}")
        shape, valid = (
            (*items[:-1], 1) if axis else (*(1,) * (len(items) - 1), items[-1])
            for items in (source.shape, source.valid)
        )
        like = replace(source, shape=shape, valid=valid)
        if stem.startswith("arg"):
            name = f"t{'row' if axis else 'col'}{stem}"
            return data.apply(name, [source], like, dtype=DataType.DT_INT32)
        if stem == "sum" and not axis and isinstance(tmp_tile, Data):  # it then sums in pairs
            return data.apply("tcolsum", [source], like, scratch=True, isBinary=ir.Verbatim("true"))
        return data.apply(f"a{stem}" if stem in ("max", "min") else stem, [source], like, axis=axis)

    return operation


def _same_shape(what: str, names: str) -> Operation:
    """Its operands, which have these names, go to the instruction as they are."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, kind) for name in names.split()]
    signature = inspect.Signature([*parameters, inspect.Parameter("tmp", kind, default=None)])

    def operation(*args: Any, **kwargs: Any) -> Data:
        try:
            given = signature.bind(*args, **kwargs).args[: len(parameters)]
        except TypeError as error:
            raise CompileError(f"{what[1:]} expects {len(parameters)} operands: {error}") from None
        for other in (x for x in given[1:] if isinstance(x, Data)):
            data.require_same_leading_axes(data.wanted(given[0], what[1:]), other)
        return data.apply(what, given, data.wanted(given[0], what[1:]))

    vars(operation)["__signature__"] = signature
    return operation


def _function(stem: str) -> Operation:
    def operation(input: Any, high_precision: Any = False, tmp: Any = None) -> Any:
        if stem == "neg" and numbers.is_number(input):
            return binary("sub", 0, input)
        if stem == "abs" and numbers.is_number(input):
            return numbers.extreme("max", input, binary("sub", 0, input))
        source = data.wanted(input, stem)
        if stem not in ("neg", "abs", "relu", "not") and not source.dtype.is_float:
            source = shaping.cast(source, DataType.DT_FP32, "rint")
        high = isinstance(high_precision, Data) or isinstance(tmp, Data) or bool(high_precision)
        if high and stem in ("log", "recip", "rsqrt"):
            return data.apply(f"t{stem}", [source], source, **_precise(stem))
        return data.apply(_OPS.get(stem, stem), [source], source)

    return operation


def _partial(stem: str) -> Operation:
    """Valid where either operand is."""

    def operation(lhs: Data, rhs: Data) -> Data:
        a, b = data.wanted(lhs, f"part_{stem}"), data.wanted(rhs, f"part_{stem}")
        data.require_same_leading_axes(a, b)
        valid = tuple(numbers.extreme("max", x, y) for x, y in zip(a.valid, b.valid, strict=True))
        return data.apply(f"tpart{stem}", [a, b], a, valid=valid)

    return operation


def div(lhs: Any, rhs: Any, high_precision: bool = False) -> Any:
    """The quotient of each pair of elements. The operands broadcast, and one may be a number."""
    return binary("div", lhs, rhs, high_precision)


def expand_clone(src: Data, target: Data) -> Data:
    """Writes `src` to `target`, repeated along its axes of size 1, and gives the target."""
    src, target = data.wanted(src, "expand_clone"), data.wanted(target, "expand_clone")
    if target.window is None or target.tile_level:
        return memory.update(target, _repeated(src, target))
    shape = (1,) * (len(target.shape) - len(src.shape)) + src.shape
    fits = (
        data.is_one(a) or scalar.provably_equal(a, b)
        for a, b in zip(shape, target.shape, strict=False)
    )
    if len(shape) != len(target.shape) or not all(fits):
        raise CompileError(f"cannot broadcast {src!r} to {target!r}")
    src = shaping.reshape(src, shape)
    rows = replace(
        src, shape=(*shape[:-1], target.shape[-1]), valid=(*src.valid[:-1], target.valid[-1])
    )
    tile = _repeated(src, rows)
    memory.expand_into(shaping.reshape(tile, rows.shape), replace(target, tile=None))
    return replace(target, tile=None)


# ---- Comparisons ----


def _mask(lhs: Data, rhs: Any, cmp_type: int) -> Data:
    if cmp_type not in range(len(RELATIONS)):
        raise CompileError(f"cmp_type is 0 to 5, for {', '.join(RELATIONS)}; not {cmp_type!r}")
    rows, cols = data.plane(lhs.shape)
    valid = (lhs.extents()[0], (lhs.valid[-1] + 7) // 8)
    return data.apply(
        "tcmp" if isinstance(rhs, Data) else "tcmps",
        [lhs, rhs],
        lhs,
        dtype=DataType.DT_UINT8,
        shape=(rows, (cols + 255) // 256 * 32),
        valid=valid,
        cmpMode=ir.Verbatim(f"#pto<cmp {RELATIONS[cmp_type]}>"),
    )


def cmp(lhs: Data, rhs: Any, cmp_type: int = 0) -> Data:
    """Of tensors, ones and zeros of their type. Of tiles, a mask of bits for `sel`."""
    lhs = data.wanted(lhs, "cmp")
    if isinstance(rhs, Data):
        lhs, rhs = _promoted(lhs, rhs)
        like = _frame(lhs, rhs)
        lhs, rhs = _repeated(lhs, like), _repeated(rhs, like)
    else:
        lhs, rhs = _beside(lhs, rhs)
    mask = _mask(lhs, rhs, cmp_type)
    return mask if lhs.tile_level else sels(mask, memory.expands(lhs, 1), None, 0)


def sel(mask: Data, lhs: Data, rhs: Data, tmp: Any = None) -> Data:
    """Takes `lhs` where the mask from `cmp` is set, and `rhs` elsewhere."""
    data.require_same_leading_axes(data.wanted(lhs, "sel"), data.wanted(rhs, "sel"))
    return data.apply("tsel", [mask, lhs, rhs], data.wanted(lhs, "sel"))


def sels(mask: Data, src: Data, tmp: Any, scalar: Any) -> Data:
    """Takes `src` where the mask from `cmp` is set, and `scalar` elsewhere."""
    dtype = data.wanted(src, "sels").dtype
    if (
        isinstance(scalar, int | float)
        and not dtype.is_float
        and -(1 << dtype.bits - 1) <= scalar < 0
    ):
        scalar = numbers.cast(scalar, dtype)  # instructions have no unsigned scalars
    memory.require_fits(scalar, dtype)
    return data.apply("tsels", [mask, src, scalar], data.wanted(src, "sels"))


# ---- The table of names ----

_OF_TWO = {
    "add": "sum", "sub": "difference", "mul": "product", "div": "quotient",
    "max": "maximum", "min": "minimum", "rem": "remainder, with the divisor's sign,",
    "fmod": "remainder, with the dividend's sign,", "and": "bitwise AND", "or": "bitwise OR",
    "xor": "bitwise XOR", "shl": "left shift", "shr": "right shift",
    "expdif": "exponential of the difference",
}  # fmt: skip
_SPELLINGS = {"and": "and_ ands", "or": "or_ ors", "max": "max maximum maximums",
              "min": "min minimum minimums", "div": "divs", "expdif": ""}  # fmt: skip
_OF_ONE = {
    "exp": "exponential", "log": "natural logarithm", "sqrt": "square root",
    "rsqrt": "reciprocal square root", "recip": "reciprocal", "neg": "negation",
    "abs": "absolute value", "relu": "positive part", "not_": "bitwise NOT",
    "sin": "sine", "cos": "cosine",
}  # fmt: skip
_OF_SEVERAL = {
    "addc": ("lhs rhs rhs2", "a + b + c, for three tiles"),
    "subc": ("lhs rhs rhs2", "a - b + c, for three tiles"),
    "addsc": ("lhs rhs rhs2", "a + s + b, for two tiles and the number s"),
    "subsc": ("lhs rhs rhs2", "a - s + b, for two tiles and the number s"),
    "lrelu": ("tile slope", "x where it is positive, and x times a number elsewhere"),
    "prelu": ("tile slope", "x where it is positive, and x times another tile elsewhere"),
}
_OF_LINES = {
    "sum": "sum", "prod": "product", "max": "maximum", "min": "minimum",
    "argmax": "index of the first maximum", "argmin": "index of the first minimum",
}  # fmt: skip


def _rows() -> Iterator[tuple[str, Operation, str]]:
    """Each made operation's name, itself and its docstring."""
    for stem, noun in _OF_TWO.items():
        text = f"The {noun} of each pair of elements. They broadcast, and one may be a number."
        for name in _SPELLINGS.get(stem, f"{stem} {stem}s").split():
            yield name, _binary(stem), text
    for name, noun in _OF_ONE.items():
        yield name, _function(name.rstrip("_")), f"The {noun} of each element."
    for name, (operands, text) in _OF_SEVERAL.items():
        yield name, _same_shape(f"t{name}", operands), f"Gives {text}."
    for stem in ("add", "mul", "max", "min"):
        text = f"The {_OF_TWO[stem]} where both operands are valid, and elsewhere the one that is."
        yield f"part_{stem}", _partial(stem), text
    for axis, (side, line) in enumerate({"col": "column", "row": "row"}.items()):
        text = f"`rhs`, which has one value for each {line}, repeated to the shape of `lhs`."
        yield f"{side}_expand", _expanding("", axis), text
        for stem in (*_BROADCASTING, "expdif"):
            text = f"The {_OF_TWO[stem]} of each element and its {line}'s value in `rhs`."
            yield f"{side}_expand_{stem}", _expanding(stem, axis), text
        for stem, noun in _OF_LINES.items():
            yield f"{side}_{stem}", _reduction(stem, axis), f"The {noun} of each {line}."


def _table() -> dict[str, Operation]:
    table: dict[str, Operation] = {f.__name__: f for f in (cmp, sel, sels, div, expand_clone)}
    for name, operation, text in _rows():
        operation.__name__ = operation.__qualname__ = name
        operation.__doc__, table[name] = text, operation
    return table | {"cmps": cmp}


OPERATIONS = _table()
