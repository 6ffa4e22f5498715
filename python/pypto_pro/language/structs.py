"""Mutable scalars: the user's structs, and the state of tiles and groups.

All the records of one layout share an array for each field, so a reference to one is an index,
which a loop or branch can carry.
"""

import collections
import functools
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pypto._core import ir
from pypto._core.errors import CompileError
from pypto._core.objects import Opaque
from pypto._reader import scalar

from . import scalars
from .graph import Graph, current
from .handles import Handle
from .scalars import Int

_MOST_NUMBERS = 4096


class Field(NamedTuple):
    name: str
    is_real: bool = False
    length: int | None = None  # of an array


class Layout(NamedTuple):
    name: str
    fields: tuple[Field, ...]
    owner: Hashable = None  # None for a struct of the user's


def _declare(builder: Graph, layout: Layout, field: Field, records: int) -> ir.Value:
    element = ir.F32 if field.is_real else ir.INDEX
    type = ir.Type(f"!pto.local_array<{records * (field.length or 1)}x{element}>")
    name = f"{layout.name}_{field.name}"
    return builder.op("pto.declare_local_array", [], [type], name=name)[0]


def declare_columns(builder: Graph) -> None:
    layouts: Any = builder.declared.records
    builder.columns = {
        (layout, field): _declare(builder, layout, field, records)
        for layout, records in layouts.items()
        for field in layout.fields
    }


@dataclass(frozen=True, eq=False)
class _Cells(Opaque):
    """One field of one record."""

    layout: Layout
    field: Field
    record: Int

    def _place(self, key: object) -> list[ir.Value]:
        builder, length = current(), self.field.length or 1
        index = scalars.position(key, length, f"the index of '{self.field.name}'")
        column = builder.columns.get((self.layout, self.field))  # else this reading is repeated
        column = column or _declare(builder, self.layout, self.field, 1)
        return [column, scalar.to_index(self.record * length + index)]

    def __len__(self) -> int:
        return self.field.length or 1

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: object) -> Any:
        type = ir.F32 if self.field.is_real else ir.INDEX
        value = current().value("pto.local_array_get", self._place(key), type)
        return scalars.Real(value) if self.field.is_real else scalar.from_value(value)

    def __setitem__(self, key: object, number: object) -> None:
        if self.field.is_real:
            value = scalars.to_f32(number)
        else:
            value = scalar.to_index(scalars.integer(number, f"the field '{self.field.name}'"))
        current().op("pto.local_array_set", [*self._place(key), value])


@dataclass(frozen=True, eq=False, repr=False)
class Record(Handle):
    _layout: Layout
    _index: Int

    varying = ("_index",)

    def kind(self) -> object:
        return self._layout

    def __repr__(self) -> str:
        return f"a struct {self._layout.name}"


def cells(record: Record, name: str) -> _Cells:
    for field in record._layout.fields:
        if field.name == name:
            return _Cells(record._layout, field, record._index)
    raise CompileError(f"the struct {record._layout.name} has no field '{name}'")


def all_cells(record: Record) -> list[_Cells]:
    return [_Cells(record._layout, field, record._index) for field in record._layout.fields]


def read(record: Record, name: str) -> Any:
    found = cells(record, name)
    return found if found.field.length else found[0]


def write(record: Record, name: str, value: Any) -> None:
    found = cells(record, name)
    items = [*value] if found.field.length else [value]
    if len(items) != len(found):
        raise CompileError(f"the field '{name}' has {len(found)} entries, not {len(items)}")
    for at, item in enumerate(items):
        found[at] = item


def allocate(layout: Layout, values: Sequence[Any], count: int = 1) -> Record:
    """The first of `count` new records, whose fields all start with these values."""
    if count * sum(field.length or 1 for field in layout.fields) > _MOST_NUMBERS:
        raise CompileError(
            f"structs are on a core's stack, so these may hold {_MOST_NUMBERS} numbers"
        )
    records = current().needed.records
    first = Record(layout, records[layout])
    records[layout] += count
    for at in range(count):
        for field, value in zip(layout.fields, values, strict=True):
            write(neighbour(first, at), field.name, value)
    return first


def neighbour(record: Record, distance: Int) -> Record:
    return Record(record._layout, scalar.simplify(record._index + distance))


# Integers that an operation can change in place. They are constants in a kernel that never does.


def state(layout: Layout, values: tuple[Int, ...], count: int = 1) -> Record | tuple[Int, ...]:
    return allocate(layout, [values], count) if layout in current().declared.changing else values


def read_state(held: Record | tuple[Int, ...]) -> tuple[Int, ...]:
    return tuple(read(held, held._layout.fields[0].name)) if isinstance(held, Record) else held


def write_state(layout: Layout, held: Record | tuple[Int, ...], values: Sequence[Int]) -> None:
    current().needed.changing.add(layout)
    if isinstance(held, Record):
        write(held, layout.fields[0].name, values)


@dataclass(frozen=True, eq=False)
class StructArray(Handle):
    first: Record
    size: int

    varying = ("first",)

    def kind(self) -> object:
        return self.first.kind(), self.size

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, range(self.size))

    def __getitem__(self, key: object) -> Record:
        return neighbour(self.first, scalars.position(key, self.size, "the index"))

    def __setitem__(self, key: object, other: object) -> None:
        target = self[key]
        if not isinstance(other, Record) or other.kind() != target.kind():
            raise CompileError(f"this expects {target!r}, not {other!r}")
        for field in target._layout.fields:
            write(target, field.name, read(other, field.name))


def _layout(name: object, fields: Mapping[str, Any]) -> Layout:
    def describe(name: str, value: Any) -> Field:
        is_array = isinstance(value, list | tuple | _Cells)
        items = [*value] if is_array else [value]
        if not items or not all(map(scalars.is_number, items)):
            raise CompileError(f"the field '{name}' expects a number or a list of them: {value!r}")
        return Field(name, any(map(scalars.is_real, items)), len(items) if is_array else None)

    if not isinstance(name, str) or not name.isidentifier() or not fields:
        raise CompileError("a struct needs an identifier for its name, and at least one field")
    return Layout(name, tuple(describe(*item) for item in fields.items()))


def struct(name: str = "Struct", /, **fields: Any) -> Any:
    """A mutable record of numbers and arrays of them. Assigning it to a name does not copy it."""
    return allocate(_layout(name, fields), [*fields.values()])


def struct_array(size: int, name: str = "Struct", /, **fields: Any) -> Any:
    """`size` such records."""
    if scalars.constant(size, "the size") < 1:
        raise CompileError(f"the size must be at least 1, not {size}")
    return StructArray(allocate(_layout(name, fields), [*fields.values()], size), size)


@functools.cache
def _tuple_class(names: tuple[str, ...]) -> Any:
    return collections.namedtuple("Tuple", names)


def make_tuple(**fields: Any) -> Any:
    """An immutable tuple whose items have names."""
    return _tuple_class(tuple(fields))(**fields)
