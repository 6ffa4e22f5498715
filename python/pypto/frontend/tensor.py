"""Tensors as a kernel's source sees them: objects that can be written to.

The IR has only pure values and buffers, so a Tensor is one of four things:

- A value. Assigning the whole of it puts another in its place, which loops and branches carry.
- A buffer: an argument, or a value that was given storage when a part of it was first written.
- Another shape for some other tensor, from `reshape(inplace=True)`.
- A view: a value taken from another tensor, to which it hands on what is written (views.py).

The operations attach themselves as methods, with `@method`.
"""

import enum
import functools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

import _ptoc

from .._core import ir
from .._core.arguments import is_host_tensor
from .._core.dtypes import BY_ELEMENT, HOLDERS, HOST_NAMES, PAIRS, DataType
from .._core.errors import CompileError, Location, UnsupportedError, UnsupportedNameError
from .._core.objects import Opaque
from .._reader import scalar
from .._reader.merge import Lost
from .._reader.regions import StartOver
from .._reader.scalar import Int
from . import graph
from .enums import CachePolicy, TileOpFormat
from .methods import Methods

if TYPE_CHECKING:
    from .views import View

P = ParamSpec("P")
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Annotation:
    """What a tensor was declared with outside a kernel. It is checked when that is called."""

    shape: Any = None
    dtype: Any = None
    format: object = None


@dataclass(frozen=True, eq=False)
class Unwritten:
    """The contents of a declared tensor."""

    type: ir.Type
    sizes: tuple[Int, ...]

    def zeros(self) -> ir.Value:
        zero = graph.current().constant(0, scalar_type(self.type))
        valid = indices(self.sizes) if None in self.type.shape else []
        return graph.current().value("pto_tensor.full", [zero, *valid], self.type)


class Tensor(Methods, Opaque):
    """Declares a tensor without contents. Outside a kernel, that also annotates a parameter."""

    __slots__ = (
        "_base",
        "_buffer",
        "_cell",
        "_copy_writes",
        "_declared",
        "_depth",
        "_format",
        "_is_argument",
        "_sizes",
        "_twins",
        "_type",
        "_view",
        "_views",
        "name",
    )
    __array_ufunc__ = None  # NumPy's scalars leave mixed arithmetic to us
    __hash__ = object.__hash__

    name: str
    _declared: Annotation | None  # outside a kernel; the rest is unset until a function uses it
    _type: ir.Type | None  # None until a tensor declared without a shape is assigned
    _sizes: tuple[Int, ...] | None  # None where the value tells
    _depth: int  # how many run-time loops and branches were open when it was made
    _buffer: ir.Value | None
    _is_argument: bool
    _format: TileOpFormat  # only a tag: elements are always in row-major order
    _base: "Tensor | None"  # of which it is another shape
    _twins: "set[Tensor]"  # those that it may or may not be, after a run-time loop or branch
    _view: "View | None"  # how it was taken from another tensor
    _views: "weakref.WeakValueDictionary[int, View] | None"  # those that were taken from it
    _copy_writes: dict[Location, ir.Block] | None  # only for a copy that may be taken for a view
    # Its one entry is what loops and branches carry. For a value: an ir.Value, Unwritten or Lost.
    # For a buffer, or another shape: the valid extents, or None.
    _cell: list[Any]

    def __new__(
        cls, shape: Any = None, dtype: Any = None, name: str = "", format: Any = None
    ) -> Any:
        declared = Annotation(shape, dtype, format)
        if graph.in_kernel():
            return declare(declared, name)
        tensor = object.__new__(cls)
        tensor.name, tensor._declared = name, declared
        return tensor

    def __class_getitem__(cls, parameters: Any) -> Annotation:
        if isinstance(parameters, tuple) and not isinstance(parameters[0], int | enum.Enum):
            kinds = (DataType, TileOpFormat)
            given = (next((p for p in parameters if isinstance(p, k)), None) for k in kinds)
            named = all(isinstance(p, (*kinds, str)) for p in parameters[1:])
            return Annotation(parameters[0], *(given if named else parameters[1:]))
        return Annotation(parameters)

    @property
    def dtype(self) -> DataType:
        if self._declared and not graph.in_kernel():
            return self._declared.dtype or DataType.DT_FP32
        return BY_ELEMENT[type_of(self).element]

    @property
    def dim(self) -> int:
        return len(type_of(self).shape if graph.in_kernel() else self.shape)

    @property
    def format(self) -> TileOpFormat:
        return format_of(self._declared.format) if self._declared else _owner(self)._format

    def is_empty(self) -> bool:
        """Whether it was declared without a shape, and is not assigned yet."""
        return self._type is None if graph.in_kernel() else not self.shape

    def copy(self, name: str = "") -> "Tensor":
        """Declares another like it, without contents."""
        other: Tensor = Tensor(self.shape, self.dtype, name or self.name, self.format)
        return other

    @property
    def id(self) -> int:
        return (ids := graph.current().ids).setdefault(self, len(ids))

    def set_cache_policy(self, policy: CachePolicy, value: bool) -> None:
        """Tags an argument of the kernel."""
        self._tags(policy)[policy.value] = bool(value)

    def get_cache_policy(self, policy: CachePolicy) -> bool:
        return bool(self._tags(policy).get(policy.value))

    def _tags(self, policy: object) -> dict[str, ir.Attribute]:
        tags, buffer = graph.current().tags, _owner(self)._buffer
        if not isinstance(policy, CachePolicy):
            raise CompileError(f"expected a CachePolicy, not {policy!r}")
        if buffer is None or buffer not in tags:
            raise UnsupportedError("a cache policy is supported only on an argument of the kernel")
        return tags[buffer]

    @property
    def shape(self) -> list[Any]:
        """An int for each static axis, and a SymbolicScalar for each dynamic one."""
        if self._declared and not graph.in_kernel():
            return list(self._declared.shape or ())
        if self._sizes is not None:
            return list(self._sizes)
        sizes = enumerate(type_of(self).shape)
        return [extent(_shaped(self), axis) if size is None else size for axis, size in sizes]

    @property
    def valid_shape(self) -> list[Any]:
        """How much of each axis holds data."""
        if self._is_argument:
            return [scalar.wrap(size) for size in self.shape]
        value = _shaped(self)
        return [extent(value, axis) for axis in range(self.dim)]

    def __repr__(self) -> str:
        if self._declared:
            return f"Tensor({self._declared.shape}, {self._declared.dtype})"
        if self._type is None:
            return "Tensor()"
        sizes = ", ".join("?" if size is None else str(size) for size in self._type.shape)
        return f"Tensor([{sizes}], {self.dtype.name})"

    if not TYPE_CHECKING:  # which would take any name

        def __getattr__(self, name: str) -> Any:
            if name not in self.__slots__:
                raise UnsupportedNameError(f"Tensor.{name} is not supported")
            graph.current().adopt(self)
            return object.__getattribute__(self, name)

    def __bool__(self) -> bool:
        raise CompileError("a tensor is neither true nor false")

    def __iter__(self) -> NoReturn:
        raise UnsupportedError("iterating over a tensor is not supported; use pypto.loop")


def attach(name: str, function: Callable[..., Any]) -> None:
    """Makes it a method of Tensor. methods.pyi declares each one."""
    setattr(Tensor, name, function)


def method(*operators: str) -> Callable[[F], F]:
    """Makes a function a method of Tensor too, under its own name and these."""

    def decorate(function: F) -> F:
        for name in (function.__name__, *operators):
            if not name.startswith("_") or name in operators:
                setattr(Tensor, name, function)
        return function

    return decorate


# ---- Checks and conversions of the operations' arguments ----


def format_of(format: object) -> TileOpFormat:
    if not isinstance(format, TileOpFormat | None):
        raise CompileError(f"expected a TileOpFormat, not {format!r}")
    return format or TileOpFormat.TILEOP_ND


def format_tag(format: TileOpFormat) -> dict[str, ir.Attribute]:
    return {"pto.format": "nz"} if format is TileOpFormat.TILEOP_NZ else {}


def element_of(dtype: object) -> str:
    if not isinstance(dtype, DataType):
        raise CompileError(f"expected a dtype such as pypto.DT_FP32, not {dtype!r}")
    dtype = PAIRS.get(dtype, dtype)
    if dtype not in HOST_NAMES and dtype not in HOLDERS:
        names = ", ".join(known.name for known in (*HOST_NAMES, *HOLDERS))
        raise UnsupportedError(f"{dtype.name} is not supported; use one of {names}")
    return dtype.element


def int_list(numbers: object, what: str) -> list[Int]:
    if not isinstance(numbers, list | tuple):
        raise CompileError(f"{what} expects a list of integers, not {numbers!r}")
    return [scalar.simplify(number, what) for number in numbers]


def size_list(numbers: object, what: str) -> list[Int]:
    sizes = int_list(numbers, what)
    if not 1 <= len(sizes) <= _ptoc.MAX_RANK:
        raise CompileError(f"{what} expects 1 to {_ptoc.MAX_RANK} sizes, not {len(sizes)}")
    if any(isinstance(size, int) and not 0 <= size < 1 << 31 for size in sizes):
        raise CompileError(f"{what} expects sizes from 0 to {(1 << 31) - 1}, not {sizes}")
    return sizes


def indices(numbers: Sequence[Int]) -> list[ir.Value]:
    return [scalar.to_index(number) for number in numbers]


def tensor_type(sizes: Sequence[Int], dtype: object) -> ir.Type:
    shape = tuple(size if isinstance(size, int) else None for size in sizes)
    return ir.Type(element_of(dtype), "tensor", shape)


def scalar_type(type: ir.Type) -> ir.Type:
    """The type of the scalars that go with a tensor."""
    return ir.F32 if BY_ELEMENT[type.element].is_float else ir.I32


def type_of(tensor: object) -> ir.Type:
    if isinstance(tensor, Lost):
        tensor.fail("this value")
    if not isinstance(tensor, Tensor):
        if is_host_tensor(tensor):
            raise CompileError("a NumPy array or torch tensor must come as an annotated parameter")
        raise CompileError(f"expected a pypto tensor, not {type(tensor).__name__}")
    if tensor._type is None:
        if isinstance(lost := tensor._cell[0], Lost):
            lost.fail(f"'{tensor.name}'" if tensor.name else "this tensor")
        raise CompileError("this tensor was declared without a shape, and is not assigned yet")
    return tensor._type


def extent(value: ir.Value, axis: int) -> scalar.SymbolicScalar:
    result = graph.current().value("pto_tensor.extent", [value], ir.INDEX, axis=axis)
    return scalar.from_value(result)


# ---- Making tensors ----


def _new(type: ir.Type | None, sizes: tuple[Int, ...] | None, held: Any, name: str = "") -> Tensor:
    tensor = object.__new__(Tensor)
    tensor.name, tensor._type, tensor._sizes, tensor._cell = name, type, sizes, [held]
    tensor._declared = None
    tensor._depth, tensor._format = len(graph.current().regions), TileOpFormat.TILEOP_ND
    tensor._buffer, tensor._is_argument, tensor._base, tensor._twins = None, False, None, set()
    tensor._view = tensor._views = tensor._copy_writes = None
    return tensor


def declare(declared: Annotation, name: str) -> Tensor:
    if declared.shape is None or len(declared.shape) == 0:
        tensor = _new(None, None, None, name)
    else:
        sizes = tuple(size_list(declared.shape, "a tensor's shape"))
        type = tensor_type(sizes, declared.dtype or DataType.DT_FP32)
        tensor = _new(type, sizes, Unwritten(type, sizes), name)
    tensor._format = format_of(declared.format)
    return tensor


_STATE = [slot for slot in Tensor.__slots__ if slot not in ("name", "_declared")]


def become(tensor: Tensor, other: Tensor | None) -> None:
    """Gives an object the state of a new tensor, or else takes its own away."""
    for slot in _STATE:
        setattr(tensor, slot, getattr(other, slot)) if other is not None else delattr(tensor, slot)


def from_value(value: ir.Value) -> Tensor:
    return _new(value.type, None, value)


def with_sizes(tensor: Tensor, sizes: Sequence[Int]) -> Tensor:
    """Its value, for a caller that has simpler expressions for the sizes."""
    return _new(type_of(tensor), tuple(sizes), read(tensor))


def as_copy(tensor: Tensor) -> Tensor:
    """Marks a copy that a reader may take for a view, so that a write which nothing reads fails."""
    tensor._copy_writes = {}
    return tensor


def from_argument(buffer: ir.Value, name: str, format: TileOpFormat) -> Tensor:
    if (dtype := BY_ELEMENT[buffer.type.element]) in HOLDERS:
        raise UnsupportedError(f"only a jit kernel can have a parameter of {dtype.name}")
    sizes: list[Int] = []
    for axis, size in enumerate(buffer.type.shape):
        if size is None:
            operands = [buffer, scalar.to_index(axis)]
            dim = graph.current().value("memref.dim", operands, ir.INDEX)
            sizes.append(scalar.from_value(dim))
        else:
            sizes.append(size)
    tensor = _new(buffer.type._replace(kind="tensor"), tuple(sizes), None, name)
    tensor._buffer, tensor._is_argument, tensor._format = buffer, True, format
    graph.current().tags[buffer] = format_tag(format)
    return tensor


def another_shape(base: Tensor, sizes: Sequence[Int], valid: Sequence[Int] | None) -> Tensor:
    """A tensor that shares the elements of `base`, now and after writes to either."""
    tensor = _new(tensor_type(sizes, base.dtype), tuple(sizes), valid and tuple(valid))
    tensor._base = _owner(base)
    if None in (*type_of(tensor).shape, *type_of(tensor._base).shape):
        give_buffer(tensor._base)
        if valid is None and tensor._base._cell[0] is not None:
            message = "cannot reshape an axis with {} of its {} elements valid; give valid_shape"
            for length, size in zip(tensor._base._cell[0], tensor._base.shape, strict=True):
                scalar.require(length == size, message, length, size)
    if not isinstance(tensor._base._cell[0], Unwritten):
        read(tensor)  # so that a wrong shape is reported here
    return tensor


def of_unknown_shape(candidates: Sequence[Tensor], lost: Lost) -> Tensor | None:
    """What a variable holds when control flow decides only among shapes of one tensor, if so.

    All that can be done with it is to reshape it in place again.
    """
    owner = _owner(candidates[0])
    for other in candidates:
        if _owner(other) is not owner or (other is not owner and isinstance(other._cell[0], tuple)):
            return None
    tensor = _new(None, None, lost)
    tensor._base = owner
    return tensor


def shape_giver(tensor: Tensor) -> Tensor:
    """The tensor, or for one of unknown shape, the tensor whose elements it has."""
    return _owner(tensor) if isinstance(tensor, Tensor) and tensor._type is None else tensor


def merged(value: ir.Value, candidates: Sequence[Tensor]) -> Tensor:
    """The tensor that a variable holds when control flow decides among `candidates`."""
    tensor = from_value(value)
    for candidate in map(storage_of, candidates):
        tensor._twins |= {candidate, *candidate._twins}
    for twin in tensor._twins:
        twin._twins.add(tensor)
    return tensor


def set_name(tensor: Tensor, name: str) -> None:
    tensor.name = tensor.name or name
    if isinstance(value := tensor._buffer or tensor._cell[0], ir.Value):
        graph.current().name(value, tensor.name)


# ---- Reading ----


def _owner(tensor: Tensor) -> Tensor:
    return tensor if tensor._base is None else tensor._base


def storage_of(tensor: Tensor) -> Tensor:
    """The tensor that holds the elements, behind any views and other shapes."""
    return _owner(tensor._view.frame if tensor._view else tensor)


def _shaped(tensor: Tensor) -> ir.Value:
    """A value with the tensor's valid extents."""
    return tensor._view.taken if tensor._view else read(tensor)


def known_extent(tensor: Tensor, axis: int) -> Int:
    """The valid extent, where a tensor without contents counts as wholly valid."""
    held = tensor._cell[0]
    if isinstance(held, tuple):
        return scalar.simplify(held[axis])
    whole = isinstance(held, Unwritten | None) and isinstance(
        _owner(tensor)._cell[0], Unwritten | None
    )
    return scalar.simplify((tensor.shape if whole else tensor.valid_shape)[axis])


def _whole_buffer(tensor: Tensor) -> ir.Value | None:
    """The tensor's buffer, if it has one and all of it is valid."""
    owner = _owner(tensor)
    if owner._buffer is None or owner._cell[0] is not None or tensor._cell[0] is not None:
        return None
    return _buffer_of(tensor)


def _buffer_of(tensor: Tensor) -> ir.Value:
    buffer = _owner(tensor)._buffer
    assert buffer is not None
    if tensor._base is None:
        return buffer
    type, sizes = type_of(tensor)._replace(kind="memref"), _dynamic_sizes(tensor)
    return graph.current().op(
        "pto_tensor.alias", [buffer, *sizes], [type], name=tensor.name or None
    )[0]


def _dynamic_sizes(tensor: Tensor) -> list[ir.Value]:
    pairs = zip(tensor.shape, type_of(tensor).shape, strict=True)
    return indices([size for size, static in pairs if static is None])


def _part(
    source: ir.Value, type: ir.Type, offsets: Sequence[Int], valid: Sequence[Int]
) -> ir.Value:
    op = "pto_tensor.view" if source.type.kind == "memref" else "pto_tensor.slice"
    operands = [source, *indices(offsets), *indices(valid)]
    return graph.current().op(op, operands, [type], ir.segments([source], offsets, valid))[0]


def read(tensor: Tensor, unwritten_ok: bool = False) -> ir.Value:
    """What the tensor holds now."""
    type, owner, held = type_of(tensor), _owner(tensor), tensor._cell[0]
    if isinstance(held, Lost):
        held.fail(f"'{tensor.name}'" if tensor.name else "this tensor")
    if tensor._view:
        return tensor._view.read()
    _count_as_read(owner)
    if isinstance(held, ir.Value):
        return held
    if isinstance(held, Unwritten):
        if not unwritten_ok:
            graph.current().unwritten_reads.append(graph.current().location)
        return held.zeros()
    static = None not in (*type.shape, *type_of(owner).shape)
    if owner is not tensor and static and _whole_buffer(owner) is None:
        operands = [read(owner, unwritten_ok), *indices(held or ())]
        return graph.current().value("pto_tensor.reshape", operands, type, packed=bool(held))
    return _part(_buffer_of(tensor), type, (), held or ())


def _count_as_read(tensor: Tensor) -> None:
    """A statement that reads only its own write, of a loop's previous iteration, does not count."""
    builder = graph.current()
    for location, block in (tensor._copy_writes or {}).items():
        if block.visible or location.line != builder.location.line:
            builder.copy_writes[location] = True


def read_part(
    tensor: Tensor, type: ir.Type, offsets: Sequence[Int], valid: Sequence[Int]
) -> Tensor:
    buffer = _whole_buffer(tensor)
    _count_as_read(_owner(tensor))
    part = _part(buffer or read(tensor), type, offsets, valid)
    if buffer:
        graph.current().origins[part] = tensor, offsets
    return from_value(part)


# ---- Writing ----


def _hold(tensor: Tensor, held: object) -> None:
    for region in graph.current().regions[tensor._depth :]:
        region.watch_cell(tensor._cell, tensor.name)
    tensor._cell[0] = held


def give_buffer(tensor: Tensor) -> None:
    builder = graph.current()
    if tensor._buffer is not None:
        return
    if len(builder.regions) > tensor._depth:
        raise StartOver(tensor._depth, lambda: give_buffer(tensor))
    type, sizes = type_of(tensor), tuple(tensor.shape)
    value = None if isinstance(tensor._cell[0], Unwritten) else read(tensor)
    [buffer] = builder.op(
        "pto_tensor.declare",
        _dynamic_sizes(tensor),
        [type._replace(kind="memref")],
        format_tag(tensor._format) | {"pto.maybe_unwritten": value is None and not builder.pinned},
        name=tensor.name or None,
    )
    tensor._buffer, tensor._sizes, tensor._cell[0] = buffer, sizes, None
    if value is not None:
        builder.op("pto_tensor.assemble", [value, buffer])
        tensor._cell[0] = tuple(extent(value, axis) for axis in range(tensor.dim))


def stored(tensor: Tensor) -> ir.Value:
    """The buffer that a value is given."""
    give_buffer(tensor)
    return _buffer_of(tensor)


def has_contents(tensor: Tensor) -> bool:
    """Whether reading it now is no error, and leaves no later write an error."""
    return (
        not tensor._declared
        and tensor._type is not None
        and not isinstance(tensor._cell[0], Unwritten | Lost)
        and not (tensor._view and tensor._view.is_stale())
    )


def _part_from_twins(tensor: Tensor, assigned: Tensor | None) -> None:
    """A write may or may not reach a twin, which is then lost, unless it is what was assigned."""
    lost = Lost(
        "a run-time loop or branch decides whether it is the tensor that was then written; "
        "clone() one of them",
        graph.current().location,
    )
    for twin in tensor._twins - {assigned}:
        if twin._buffer is None:
            _disturb_views(twin, None)
            _hold(twin, lost)
        elif twin._is_argument or tensor._buffer is None:
            raise CompileError(
                f"cannot write to this tensor: a run-time loop or branch decides whether it is "
                f"'{twin.name}'; write to that by name, or start from a clone()"
            )


def _adopt_shape(tensor: Tensor, source: Tensor) -> None:
    """Completes a declaration that gave no shape."""
    type = type_of(source)
    if None in type.shape and len(graph.current().regions) > tensor._depth:
        raise CompileError(f"a tensor declared without a shape cannot become {source!r} here")
    tensor._type, tensor._sizes = type, tuple(source.shape)
    tensor._cell[0] = Unwritten(type, tensor._sizes)


def _is_same_storage(one: Tensor, other: Tensor) -> bool:
    """Whether both are all of one buffer, under whatever shapes."""
    owner = _owner(one)
    whole = owner._buffer is not None and all(x._cell[0] is None for x in (one, other, owner))
    return whole and owner is _owner(other)


def _disturb_views(tensor: Tensor, box: Sequence[tuple[Int, Int]] | None) -> None:
    """Is told of each write: the start and the length on each axis, or None for anywhere."""
    for view in [*(_owner(tensor)._views or {}).values()]:
        view.disturb(tensor, box)


def _record_write(tensor: Tensor) -> None:
    builder = graph.current()
    if (writes := _owner(tensor)._copy_writes) is not None:
        writes[builder.location] = builder.block
        builder.copy_writes.setdefault(builder.location, False)


def _attempted(write: Callable[P, None]) -> Callable[P, None]:
    @functools.wraps(write)
    def attempt(*args: P.args, **kwargs: P.kwargs) -> None:
        graph.current().attempt(lambda: write(*args, **kwargs))

    return attempt


@_attempted
def scatter(tensor: Tensor, source: Tensor, index: Tensor, axis: int, reduce: str | None) -> None:
    """Writes the source's elements to the index's positions along one axis."""
    if tensor._view:
        return tensor._view.change(lambda copy: scatter(copy, source, index, axis, reduce))
    value, positions = read(source), read(index)
    _part_from_twins(_owner(tensor), None)
    give_buffer(_owner(tensor))
    _disturb_views(tensor, None)
    attributes = {"axis": axis, "reduce": reduce, **graph.tuning()}
    graph.current().op("pto_tensor.scatter", [value, _buffer_of(tensor), positions], [], attributes)
    return _record_write(tensor)


def require_same_shape(source: Tensor, tensor: Tensor) -> None:
    if source.dim != tensor.dim:
        raise CompileError(f"cannot assign {source!r} to {tensor!r}")
    for axis, (size, wanted) in enumerate(zip(source.shape, tensor.shape, strict=True)):
        message = f"cannot assign a value of size {{}} on axis {axis} to a tensor of size {{}}"
        scalar.require(size == wanted, message, size, wanted)


def _is_fresh(tensor: Tensor) -> bool:
    return isinstance(tensor._cell[0], Unwritten) and not tensor._view


def _is_like(tensor: Tensor, other: Tensor) -> bool:
    """Whether it is a value of the other's static type."""
    is_value = _owner(tensor) is tensor and tensor._buffer is None
    return is_value and tensor._type == other._type and None not in type_of(other).shape


def can_be_replaced(tensor: Tensor, source: Tensor) -> bool:
    """Whether `move` is to give it the source's other dtype or shape. Nothing else may see that."""
    old, new = tensor._type, type_of(source)
    if old is None or tensor._is_argument or tensor._base or tensor._twins:
        return False
    sizes = zip(old.shape, new.shape, strict=False)
    differs = old.element != new.element or len(old.shape) != len(new.shape)
    differs |= any(None not in pair and pair[0] != pair[1] for pair in sizes)
    return differs and (tensor._depth == len(graph.current().regions) or _is_fresh(tensor))


def replace(tensor: Tensor, source: Tensor) -> None:
    """As if it had been declared without a shape, and were now assigned."""
    value, blank = from_value(read(source)), _new(None, None, None)
    blank._depth = tensor._depth
    become(tensor, blank)
    write(tensor, value, None)


@_attempted
def write(tensor: Tensor, source: Tensor, offsets: Sequence[Int] | None) -> None:
    """Writes the source's valid region at the offsets, or as the whole tensor."""
    if tensor._view:
        tensor._view.write(source, offsets)
        return
    if offsets is None and _is_fresh(source) and _is_like(tensor, source):
        _disturb_views(tensor, None)
        _hold(tensor, source._cell[0])  # declared anew
        return
    value, owner = read(source), _owner(tensor)
    if offsets is None and (source is tensor or _is_same_storage(tensor, source)):
        return  # as in `cache[:] = scatter_update(cache, ...)`
    whole = offsets is None and tensor is owner
    _part_from_twins(owner, source if whole or owner._buffer else None)
    if whole and tensor._type is None:
        _adopt_shape(tensor, source)
    if owner._views:
        _disturb_views(tensor, [*zip(offsets, source.shape, strict=False)] if offsets else None)
    if whole and tensor._buffer is None and value.type == tensor._type:
        require_same_shape(source, tensor)
        if tensor.name:
            graph.current().name(value, tensor.name)
        _hold(tensor, value)
    else:
        give_buffer(owner)
        operands = [value, _buffer_of(tensor), *indices(offsets or ())]
        graph.current().op("pto_tensor.assemble", operands, attributes=graph.tuning())
        if whole and not tensor._is_argument:
            _hold(tensor, tuple(extent(value, axis) for axis in range(tensor.dim)))
    _record_write(tensor)
