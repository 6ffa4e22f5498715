"""Views, as NumPy has them: subscripts, and the methods that give a tensor another shape.

A view is a value of the IR, and hands what is written to it on to the tensor that it came from.
If that tensor is written in some other way, NumPy's view would change and PyPTO's would not, so
using the view afterwards is an error.
"""

import functools
import itertools
import operator
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from .._core import ir
from .._core.errors import CompileError, Location, UnsupportedError
from .._core.objects import Opaque
from .._reader import scalar
from .._reader.regions import Region, StartOver
from .._reader.scalar import Int
from . import graph, layout, shaping, tensor
from .tensor import Tensor, from_value, read

Box: TypeAlias = Sequence[tuple[Int, Int]]  # the start and the length on each axis

_numbers = itertools.count()


@dataclass(frozen=True)
class Derivation:
    """How a view comes from its parent."""

    take: Callable[[], Tensor]  # a copy of it, as the parent is now
    put: Callable[[Tensor], None]  # assigns the whole of it
    put_part: Callable[[Tensor, Sequence[Int]], None] | None = None  # if there is a direct way
    window: Box | None = None  # of a subscript, in the parent
    dropped: Sequence[int] = ()  # the axes that a subscript indexes
    contiguous: bool = False  # it is one run of the parent's elements, in their order


class View(Opaque):
    def __init__(self, parent: Tensor, derivation: Derivation, taken: ir.Value) -> None:
        builder, outer = graph.current(), parent._view
        self.taken = taken
        self.frame: Tensor = outer.frame if outer else parent  # the nearest that is no view
        self.contiguous: bool = derivation.contiguous and (not outer or outer.contiguous)
        self._derivation = derivation
        self._location, self._depth = builder.location, len(builder.regions)
        self._written = self._writing = False
        self._read_in: Region | None = (
            None  # the outermost later loop, whose next iteration reads it
        )
        self._checks: list[ir.Tentative] = []  # that writes have missed it, in case it is read
        self._overwritten: Location | None = None

        # The part of the frame that it lies within, and the frame's axes that it has, if any.
        self._box: Box | None = outer._box if outer else None
        self._axes: Sequence[int] | None = None
        axes = outer._axes if outer else range(parent.dim)
        if derivation.window is not None and axes is not None:
            box: list[tuple[Int, Int]] = [*(self._box or [(0, 0)] * parent.dim)]
            for axis, (start, length) in zip(axes, derivation.window, strict=True):
                box[axis] = (box[axis][0] + start, length)
            self._box = box
            self._axes = [axis for at, axis in enumerate(axes) if at not in derivation.dropped]

    def read(self) -> ir.Value:
        later = graph.current().regions[self._depth :]
        self._read_in = next((region for region in later if region.repeats), self._read_in)
        self._confirm()
        return read(self._derivation.take()) if self._written else self.taken

    def is_stale(self) -> bool:
        """Whether its elements may have been overwritten."""
        return bool(self._overwritten or self._checks)

    def _confirm(self) -> None:
        if self._overwritten:
            error = CompileError(self._complaint(), self._overwritten)
            error.related.append((self._location, "the view was taken here"))
            raise error
        while self._checks:
            self._checks.pop().needed = True

    def _complaint(self) -> str:
        return (
            f"this overwrites the view from line {self._location.line}, which is used afterwards; "
            "clone() the view to keep its old elements, or take it again for the new ones"
        )

    def disturb(self, written: Tensor, box: Box | None) -> None:
        """Is told of a write to the tensor that holds its elements."""
        if self._writing or not self.taken.block.visible:
            return
        builder, apart = graph.current(), scalar.wrap(False)
        for (a, m), (b, n) in zip(self._box or (), box or (), strict=False):
            if written is self.frame:
                apart |= (scalar.wrap(a + m) <= b) | (scalar.wrap(b + n) <= a)
        if scalar.is_unknown(apart):
            self._checks.append(check := ir.Tentative())
            operands, message = [scalar.to_condition(apart)], {"message": self._complaint()}
            builder.op("pto_exec.require", operands, attributes=message, effects=check)
        elif not apart:
            self._overwritten = self._overwritten or builder.location
        if self._read_in in builder.regions:
            self._confirm()

    def write(self, source: Tensor, offsets: Sequence[Int] | None) -> None:
        put, put_part = self._derivation.put, self._derivation.put_part
        if offsets is None and source._view is not self:
            tensor.require_same_shape(source, from_value(self.taken))
            self._hand_on(lambda: put(source))
        elif offsets is not None and put_part:
            self._hand_on(lambda: put_part(source, offsets))
        elif offsets is not None:
            self.change(lambda copy: tensor.write(copy, source, offsets))

    def change(self, write: Callable[[Tensor], None]) -> None:
        """Has a copy written to, and assigns that."""
        write(copy := from_value(self.read()))
        self.write(copy, None)

    def _hand_on(self, put: Callable[[], None]) -> None:
        if not self._written:
            self._written = True
            if (
                len(graph.current().regions) > self._depth
            ):  # earlier reads may see this next iteration
                raise StartOver(self._depth, lambda: None)
        self._writing = True
        try:
            put()
        finally:
            self._writing = False


def derive(parent: Tensor, derivation: Derivation) -> Tensor:
    taken = read(derivation.take())
    result, storage = from_value(taken), tensor.storage_of(parent)
    result._view = View(parent, derivation, taken)
    if storage._views is None:
        storage._views = weakref.WeakValueDictionary()
    storage._views[next(_numbers)] = result._view
    return result


# ---- Other shapes ----


def _wide_sizes(shape: Sequence[Int]) -> list[Int]:
    return [size for size in shape if not scalar.provably_equal(size, 1)]


def _refuse_write(_: Tensor) -> NoReturn:
    raise UnsupportedError(
        "writing to a reshape of elements that are not contiguous is not supported; write to the "
        "tensor itself, or to a clone()"
    )


def _reshape(
    self: Tensor,
    shape: Any,
    *more: Int,
    valid_shape: Sequence[Int] | None = None,
    inplace: bool = False,
) -> Tensor:
    """A view of the same elements in row-major order. One size may be -1."""
    shape = shape if isinstance(shape, list | tuple) else [shape, *more]
    if inplace and not self._view:
        return shaping.reshape(self, shape, valid_shape=valid_shape, inplace=True)
    take = functools.partial(shaping.reshape, self, [*shape], valid_shape=valid_shape)

    def put(source: Tensor) -> None:
        old, new = _wide_sizes(self.shape), _wide_sizes(source.shape)
        only_ones = len(old) == len(new) and all(map(scalar.provably_equal, old, new))
        if self._view and not self._view.contiguous and not only_ones:
            _refuse_write(source)
        valid = None if valid_shape is None else self.valid_shape
        shaping.move(self, shaping.reshape(source, self.shape, valid_shape=valid))

    def put_part(source: Tensor, offsets: Sequence[Int]) -> None:
        tensor.write(take(inplace=True), source, offsets)

    direct = not self._view and valid_shape is None
    return derive(self, Derivation(take, put, put_part if direct else None, contiguous=True))


def _unsqueeze(self: Tensor, dim: int) -> Tensor:
    """A view with a new axis of size 1."""
    axis = shaping.axis_of(self, dim, extra=1)

    def put(source: Tensor) -> None:
        shaping.move(self, shaping.drop_axes(source, [axis]))

    return derive(self, Derivation(lambda: shaping.unsqueeze(self, axis), put, contiguous=True))


def _transpose(self: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two axes swapped."""
    swap = functools.partial(shaping.transpose, dim0=dim0, dim1=dim1)
    return derive(self, Derivation(lambda: swap(self), lambda new: shaping.move(self, swap(new))))


def _permute(self: Tensor, perm: Sequence[int]) -> Tensor:
    """A view whose axis i is axis perm[i] of the tensor."""
    order = [shaping.axis_of(self, axis) for axis in perm]

    def put(source: Tensor) -> None:
        shaping.move(self, layout.permute(source, [*map(order.index, range(self.dim))]))

    return derive(self, Derivation(lambda: layout.permute(self, order), put))


for _method in (_reshape, _unsqueeze, _transpose, _permute):
    setattr(Tensor, _method.__name__.removeprefix("_"), _method)


# ---- Augmented assignment ----


def _in_place(name: str) -> Callable[[Tensor, Any], Tensor]:
    def apply(self: Tensor, other: Any) -> Tensor:
        result: Tensor = getattr(operator, f"__{name}__")(self, other)
        shares = self._is_argument or self._view or self._base
        if result._type != self._type and not shares:  # NumPy would refuse; PyPTO rebinds
            return result
        shaping.move(self, result)
        return self

    return apply


for _name in "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split():  # noqa: SIM905
    setattr(Tensor, f"__i{_name}__", _in_place(_name))
