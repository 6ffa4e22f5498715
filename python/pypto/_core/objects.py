"""Looks inside the user's Python objects: to key a cache by them, and to see them change."""

import builtins
import collections
import enum
import functools
import io
import logging
import math
import operator
import os
import sys
from collections.abc import Callable, Container, Hashable, Iterable
from types import CellType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from . import source
from .arguments import is_host_tensor
from .source import Origin

# Gives the objects directly inside another. They are the same objects until it changes.
Probe: TypeAlias = Callable[[Any], tuple[object, ...]]

_PLAIN = (type(None), bool, int, str, bytes)
_LEAVES = (*_PLAIN, float, complex, range, enum.Enum, np.generic, np.dtype, ModuleType)
_SERVICES = (io.IOBase, logging.Logger)  # these change all the time, and hold nothing of a program
_MISSING = object()
_SMALL = 256  # elements


class Opaque:
    """The base of ptoc's own objects that are never looked into."""

    __slots__ = ()


def _array_header(array: Any) -> tuple[object, ...]:
    return (f"{array.dtype}{array.shape}".encode(),)


def _array_contents(array: Any) -> tuple[object, ...]:
    if isinstance(array, np.ndarray):
        return (f"{array.dtype}{array.shape}".encode() + array.tobytes(),)
    readable = array.is_cpu and array.layout is sys.modules["torch"].strided
    return (f"{array.dtype}{array.shape}{readable and array.tolist()}".encode(),)


def _mapping_contents(mapping: Any) -> tuple[object, ...]:
    return (*mapping, *mapping.values())


def _class_contents(cls: type) -> tuple[object, ...]:
    return (*cls.__bases__, *vars(cls).values())


@functools.lru_cache(maxsize=256)
def _slots(cls: type) -> tuple[str, ...]:
    members = [
        item for base in cls.__mro__ if "__slots__" in vars(base) for item in vars(base).items()
    ]
    return tuple(name for name, member in members if isinstance(member, MemberDescriptorType))


def _instance_contents(instance: object) -> tuple[object, ...]:
    slots = (getattr(instance, name, _MISSING) for name in _slots(type(instance)))  # type: ignore[arg-type]
    return (type(instance), getattr(instance, "__dict__", None), *slots)


_PROBES: list[tuple[type | tuple[type, ...], Probe]] = [
    ((list, tuple, set, frozenset, collections.deque), tuple),
    (dict, _mapping_contents),
    (bytearray, lambda data: (bytes(data),)),
    (type, _class_contents),
    (FunctionType, operator.attrgetter("__code__", "__defaults__", "__kwdefaults__")),
    (MethodType, operator.attrgetter("__func__", "__self__")),
    (functools.partial, operator.attrgetter("func", "args", "keywords")),
    (property, operator.attrgetter("fget", "fset")),
    ((staticmethod, classmethod), lambda method: (method.__func__,)),
]


def probe_for(value: Any, used: bool = False) -> Probe | None:
    """How to look inside a value, or None when nothing there can matter to a kernel.

    Installed code and the elements of large arrays count only if they are known to be `used`.
    """
    if isinstance(value, (*_LEAVES, *_SERVICES, Opaque)):
        return None
    if is_host_tensor(value):
        return _array_contents if used or math.prod(value.shape) <= _SMALL else _array_header
    if isinstance(value, type | FunctionType):
        origin = source.origin_of(value)
        if origin is Origin.LIBRARY or (origin is Origin.INSTALLED and not used):
            return None
    for kinds, probe in _PROBES:
        if isinstance(value, kinds):
            return probe
    has_state = hasattr(value, "__dict__") or _slots(type(value))  # type: ignore[arg-type]
    return _instance_contents if has_state else None


def same_contents(old: tuple[object, ...], new: tuple[object, ...]) -> bool:
    if len(old) != len(new):
        return False
    if all(map(operator.is_, old, new)):
        return True
    return len(old) == 1 and type(old[0]) is type(new[0]) is bytes and old == new


def freeze(value: object, within: tuple[int, ...] = ()) -> Hashable:
    """A key that is equal for two values only if no kernel could tell them apart."""
    kind: Any = type(value)
    if kind in _PLAIN:
        return kind, value
    if isinstance(value, float | complex | np.generic):
        return kind, repr(value)  # tells -0.0 from 0.0, and finds a NaN again
    if id(value) in within:
        return within.index(id(value))
    probe = None if isinstance(value, FunctionType | type) else probe_for(value, used=True)
    if probe is None:
        if isinstance(value, Hashable):
            return kind, value
        return kind, repr(value)
    within = (*within, id(value))
    return kind, *[freeze(part, within) for part in probe(value)]


class Dependencies:
    """All that some functions can reach by name: globals, closures, helpers and what these hold.

    It errs on the side of too much. That costs a needless reading of the kernel, but no compile.
    """

    def __init__(self, roots: Iterable[object], used: Container[int]) -> None:
        """`used` holds the ids of the objects that the evaluated source really used."""
        self._tables: list[dict[str, object]] = []  # with _keys and _values: the globals read
        self._keys: list[str] = []
        self._values: list[object] = []
        self._cells: list[tuple[CellType, object]] = []
        self._objects: list[tuple[Probe, object, tuple[object, ...]]] = []

        self._pending = list(roots)
        self._used = used
        self._seen: dict[int, object] = {}
        self._read: set[tuple[int, str]] = set()
        self._names: set[str] = set()
        self._modules: list[ModuleType] = []
        while self._pending:
            while self._pending:
                self._visit(self._pending.pop())
            # A module may be passed around, so any function's names may be its attributes.
            for module in self._modules:
                self._watch_names(vars(module), self._names)
        del self._pending, self._used, self._seen, self._read, self._names, self._modules

    def unchanged(self) -> bool:
        if not all(map(operator.is_, map(dict.get, self._tables, self._keys), self._values)):
            return False
        try:
            for cell, value in self._cells:
                if cell.cell_contents is not value:
                    return False
        except ValueError:  # the variable was deleted
            return False
        for probe, value, contents in self._objects:
            if not same_contents(contents, probe(value)):
                return False
        return True

    def _visit(self, value: object) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        used = id(value) in self._used
        if isinstance(value, ModuleType):
            if source.origin_of(value) is Origin.USER or (
                used and source.origin_of(value) is Origin.INSTALLED
            ):
                self._modules.append(value)
        elif probe := probe_for(value, used):
            contents = probe(value)
            self._pending += contents
            if not isinstance(value, tuple | frozenset | MethodType):
                self._objects.append((probe, value, contents))
            if isinstance(value, FunctionType):
                self._visit_function(value)
        elif isinstance(value, FunctionType):
            self._pending.append(getattr(value, "__wrapped__", None))

    def _visit_function(self, function: FunctionType) -> None:
        names = {name for code in source.nested_code(function.__code__) for name in code.co_names}
        self._names |= names
        self._watch_names(function.__globals__, names)
        if "environ" in names or "getenv" in names:
            self._pending.append(os.environ)
        for cell in function.__closure__ or ():
            try:
                self._cells.append((cell, cell.cell_contents))
            except ValueError:  # not assigned yet, so not used either
                continue
            self._pending.append(cell.cell_contents)

    def _watch_names(self, table: dict[str, object], names: set[str]) -> None:
        if not names.isdisjoint(("getattr", "globals", "vars")):  # these compute their names
            names = {name for name in table if not name.startswith("__")}
        for name in names:
            exists = name in table or name in vars(builtins)  # which a new global would hide
            if exists and (id(table), name) not in self._read:
                self._read.add((id(table), name))
                self._tables.append(table)
                self._keys.append(name)
                self._values.append(table.get(name))
                self._pending.append(table.get(name))
