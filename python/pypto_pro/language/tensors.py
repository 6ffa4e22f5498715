"""Global memory: pointers and tensors, and their annotations."""

import enum
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import Any, NamedTuple

from pypto._core import ir
from pypto._core.errors import CompileError
from pypto._core.objects import Opaque
from pypto._reader import merge, scalar

from . import scalars, structs
from .enums import DataType, TensorLayout, member
from .graph import current
from .handles import Handle
from .scalars import Int


class ShapePolicy(enum.Enum):
    DYNAMIC = enum.auto()  # one program for every size
    STATIC = enum.auto()  # a program for each


class TensorType(NamedTuple):
    shape: tuple[int | ShapePolicy | EllipsisType, ...]
    dtype: DataType
    layout: TensorLayout = TensorLayout.ND


class PtrType(NamedTuple):
    dtype: DataType


def pointer_type(dtype: DataType) -> ir.Type:
    return ir.Type(f"!pto.ptr<{dtype.element}>")


@dataclass(frozen=True, eq=False, repr=False)
class Ptr(Opaque):
    """An address in global memory. `Ptr[dtype]` annotates a parameter."""

    value: ir.Value
    dtype: DataType

    def __class_getitem__(cls, dtype: DataType) -> PtrType:
        return PtrType(member(dtype, DataType))

    def __repr__(self) -> str:
        return f"a pointer to {self.dtype}"

    def __add__(self, offset: object) -> "Ptr":
        count = scalars.integer(offset, "the offset")
        if scalar.provably_equal(count, 0):
            return self
        operands = [self.value, scalar.to_index(count)]
        return Ptr(current().value("pto.addptr", operands, self.value.type), self.dtype)

    def cast(self, dtype: DataType | None) -> "Ptr":
        dtype = self.dtype if dtype is None else member(dtype, DataType)
        if dtype.element == self.dtype.element:
            return Ptr(self.value, dtype)
        return Ptr(current().value("pto.castptr", [self.value], pointer_type(dtype)), dtype)

    def load(self, offset: Int) -> scalars.Number:
        signed = self.cast(self.dtype.signed())
        operands = [signed.value, scalar.to_index(offset)]
        op = "pto.load" if current().in_threads else "pto.load_scalar"
        value = current().value(op, operands, ir.Type(signed.dtype.element))
        return scalars.from_value(value, self.dtype)

    def store(self, offset: Int, number: object) -> None:
        pointer, value = self.cast(self.dtype.signed()), scalars.to_element(number, self.dtype)
        place = [pointer.value, scalar.to_index(offset)]
        if current().in_threads:
            current().op("pto.store", [value, *place])
        else:
            current().op("pto.store_scalar", [*place, value])


@dataclass
class _Pointers(merge.Plan):
    dtype: DataType

    def widen(self, value: object) -> merge.Plan:
        fits = isinstance(value, Ptr) and value.dtype is self.dtype
        return self if fits else merge.conflict(f"a pointer to {self.dtype}", value)

    def types(self) -> list[ir.Type]:
        return [pointer_type(self.dtype)]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [value.value]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return Ptr(next(values), self.dtype)


merge.register(Ptr, lambda pointer: _Pointers(pointer.dtype))


@dataclass(frozen=True, eq=False, repr=False)
class Tensor(Handle):
    """A strided view of global memory. `Tensor[shape, dtype]` annotates a parameter."""

    pointer: Ptr
    shape: tuple[Int, ...]
    strides: tuple[Int, ...]
    override: structs.Record | tuple[Int, ...]  # whether set_stride was called, and its strides

    varying = ("pointer", "shape", "strides", "override")

    def __class_getitem__(cls, given: Any) -> TensorType:
        if not isinstance(given, tuple) or not 2 <= len(given) <= 3:
            raise CompileError("write pl.Tensor[shape, dtype] or pl.Tensor[shape, dtype, layout]")
        shape, dtype, *layout = given
        for at, size in enumerate(shape, 1 - len(shape)):
            fixed = isinstance(size, int) and size > 0
            if not (fixed or isinstance(size, ShapePolicy) or (size is ... and at == 0)):
                raise CompileError(f"a size is positive, DYNAMIC, STATIC or a final ...: {size!r}")
        if layout and member(layout[0], TensorLayout).name not in ("ND", "NZ"):
            raise CompileError(f"a tensor's layout is ND or NZ, not {layout[0].name}")
        return TensorType(tuple(shape), member(dtype, DataType), *layout)

    @property
    def dtype(self) -> DataType:
        return self.pointer.dtype

    def kind(self) -> object:
        return self.dtype, len(self.shape)

    def __repr__(self) -> str:
        return f"a tensor of {self.dtype} with {len(self.shape)} axes"

    def offset(self, indices: object) -> Int:
        checked = scalars.integers(indices, "the offsets", len(self.shape))
        for axis, index in enumerate(checked):
            size = self.shape[axis]
            if isinstance(index, int) and (index < 0 or (isinstance(size, int) and index >= size)):
                raise CompileError(f"the offset {index} is outside axis {axis}, of size {size}")
        return scalar.simplify(sum(i * s for i, s in zip(checked, self.strides, strict=True)))

    def steps(self, axes: Sequence[int]) -> list[Int]:
        """How far a tile's rows and its columns are apart, when they run along these axes."""
        is_set, *given = structs.read_state(self.override)
        own = [self.strides[axis] for axis in axes]
        return [scalars.pick(pair, is_set) for pair in zip(own, given[-len(own) :], strict=True)]

    def _element(self, key: object) -> Int:
        if any(isinstance(part, slice) for part in (key if isinstance(key, tuple) else [key])):
            raise CompileError("a tensor cannot be sliced; give offsets to pl.load or pl.store")
        return self.offset(key)

    def __getitem__(self, key: object) -> scalars.Number:
        return self.pointer.load(self._element(key))

    def __setitem__(self, key: object, number: object) -> None:
        self.pointer.store(self._element(key), number)


_STEPS = structs.Layout("tensor", (structs.Field("steps", length=3),), owner=Tensor)


def as_tensor(value: object) -> Tensor:
    if not isinstance(value, Tensor):
        raise CompileError(f"this expects a tensor, not {value!r}")
    return value


def make_ptr(tensor: Tensor | Ptr, dtype: DataType | None = None) -> Ptr:
    """The address of a tensor's first element, perhaps as a pointer to another type."""
    return (tensor if isinstance(tensor, Ptr) else as_tensor(tensor).pointer).cast(dtype)


def addptr(ptr: Ptr, offset: Int) -> Ptr:
    """The pointer that is so many elements further on."""
    return make_ptr(ptr) + offset


def make_tensor(
    ptr: Tensor | Ptr,
    shape: Sequence[Int],
    stride: Sequence[Int] | None = None,
    dtype: DataType | None = None,
) -> Tensor:
    """A view at an address. Strides count elements, and are a dense tensor's by default."""
    sizes = scalars.integers(shape, "the shape")
    if not sizes:
        raise CompileError("a tensor requires non-empty shape")
    dense = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    strides = scalars.integers(dense if stride is None else stride, "the strides", len(sizes))
    return Tensor(make_ptr(ptr, dtype), sizes, strides, structs.state(_STEPS, (0, 0, 0)))


def set_stride(tensor: Tensor, stride: Sequence[Int]) -> None:
    """Sets the steps between the rows and columns of later loads and stores, not their start."""
    steps = scalars.integers(stride, "the strides", 2)
    structs.write_state(_STEPS, as_tensor(tensor).override, (1, *steps))
