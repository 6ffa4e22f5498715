"""What a reading of a kernel depended on. Unless all is proven unchanged, it is read again."""

import builtins
import functools
import operator
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any

from . import source
from .arguments import is_host_tensor
from .objects import Opaque, Probe, is_transparent, probe_for, same_contents
from .source import Origin

# The libraries whose functions give what their arguments decide, and the exceptions among those.
_PURE_MODULES = frozenset(
    """builtins math cmath operator _operator itertools functools _functools collections dataclasses
    enum typing types abc copy contextlib string re bisect heapq statistics fractions warnings
    logging numpy ml_dtypes""".split()  # noqa: SIM905
)
_PURE_NAMES = frozenset("finfo iinfo tensor Size dtype getenv".split())  # noqa: SIM905
_IMPURE_NAMES = frozenset(
    "open input id __import__ load loadtxt genfromtxt fromfile fromregex memmap empty".split()  # noqa: SIM905
)
# What makes, shows or compares an object, and so gives no value of its own to a kernel.
_ROUTINE = frozenset(
    f"__{name}__" for name in ["init", "post_init", "repr", "eq", "hash", "setattr", "delattr"]
)


@dataclass
class Usage(Opaque):
    """What the reader met, by id."""

    used: dict[int, object] = field(default_factory=dict)  # all that an expression gave
    # What went to code that the reader did not follow, which may have used anything inside.
    handed: dict[int, object] = field(default_factory=dict)
    attributes: dict[tuple[int, str], ModuleType] = field(default_factory=dict)  # of modules

    def add(self, other: "Usage") -> None:
        self.used |= other.used
        self.handed |= other.handed
        self.attributes |= other.attributes

    def functions(self) -> list[object]:
        return [each for each in self.used.values() if isinstance(each, FunctionType)]


def _module_of(function: Any) -> str:
    return getattr(function, "__module__", None) or type(function).__module__


def is_random(function: Any) -> bool:
    """Whether it is a library's, and gives other numbers every time."""
    owner = getattr(function, "__self__", None)
    module = _module_of(function if owner is None or isinstance(owner, ModuleType) else type(owner))
    name = getattr(function, "__name__", "")
    return module.startswith(("random", "_random", "numpy.random", "secrets")) or (
        module.startswith("torch") and name.startswith("rand")
    )


def _is_pure(function: Any) -> bool:
    """Of a library's function or class: that it reads nothing but its arguments."""
    module, name = _module_of(function), getattr(function, "__name__", "")
    owner = getattr(function, "__self__", None)
    if is_random(function):
        return False
    if isinstance(function, BuiltinMethodType) and not isinstance(owner, ModuleType | type | None):
        return True  # its object is one of its arguments
    return source.is_own(function) or (
        name not in _IMPURE_NAMES
        and (module.partition(".")[0] in _PURE_MODULES or name in _PURE_NAMES)
    )


def _is_library_code(value: object) -> bool:
    if isinstance(value, FunctionType | type):
        return source.origin_of(value) is Origin.LIBRARY
    return isinstance(value, BuiltinMethodType)


def _names_in(function: FunctionType) -> set[str]:
    return {name for code in source.nested_code(function.__code__) for name in code.co_names}


def _cell_contents(function: FunctionType) -> Iterable[tuple[CellType, object]]:
    for cell in function.__closure__ or ():
        try:
            yield cell, cell.cell_contents
        except ValueError:  # not assigned yet, so not used either
            continue


@functools.lru_cache(maxsize=256)
def _acts_unseen(cls: type) -> bool:
    """Whether using an instance may run code of the user's that the reader does not follow."""
    return any(
        name.startswith("__") and name not in _ROUTINE
        if isinstance(member, FunctionType)
        else hasattr(type(member), "__get__")
        and source.origin_of(type(member)) is not Origin.LIBRARY
        for base in cls.__mro__
        if source.origin_of(base) is not Origin.LIBRARY
        for name, member in vars(base).items()
    )


class _Handed:
    """All that code which was not followed may have read."""

    def __init__(self, usage: Usage) -> None:
        self.found: dict[int, object] = {}
        self.are_pure = True
        self._names: set[str] = set()  # that the user's functions among them mention
        self._owners: list[Any] = []  # classes and modules, whose members count by those names
        pending = [*usage.handed.values()]
        pending += (x for x in usage.used.values() if _acts_unseen(type(x)))  # type: ignore[arg-type]
        while pending:
            while pending:
                pending += self._visit(pending.pop())
            pending += (each for each in self._members() if id(each) not in self.found)

    def _members(self) -> Iterable[object]:
        for owner in self._owners:
            is_class = isinstance(owner, type) and not _is_library_code(owner)
            for name, member in vars(owner).items():
                special = is_class and isinstance(member, FunctionType)
                if name in self._names or (special and name.startswith("__")):
                    yield member

    def _visit(self, value: Any) -> Iterable[object]:
        if id(value) in self.found:
            return ()
        self.found[id(value)] = value
        if _is_library_code(value):
            self.are_pure &= _is_pure(value)
            if value is os.getenv:
                return [os.environ]
            return [value.__self__] if isinstance(value, BuiltinMethodType) else ()
        if isinstance(value, type | ModuleType):
            self._owners.append(value)
            return [b for b in getattr(value, "__bases__", ()) if not _is_library_code(b)]
        probe = probe_for(value, used=True)
        inside = [*probe(value)] if probe and not is_host_tensor(value) else []
        if probe and not isinstance(value, MethodType) and _is_library_code(type(value)):
            inside = [each for each in inside if each is not type(value)]  # it is not called
            if not isinstance(value, FunctionType | os._Environ):  # but its methods may be
                self._owners += type(value).__mro__[:-1]
        if isinstance(value, FunctionType):
            self._names |= (names := _names_in(value))
            tables = (value.__globals__, vars(builtins))
            inside += (table[name] for name in names for table in tables if name in table)
            if value.__code__.co_filename != "<string>":  # as what a dataclass is given
                inside += (contents for _, contents in _cell_contents(value))
        return inside


class Dependencies:
    """All that some functions can reach by name: globals, closures, helpers and what these hold.

    It errs on the side of too much. That costs a needless reading of the kernel, but no compile.
    """

    def __init__(self, roots: Iterable[object], usage: Usage) -> None:
        self._tables: list[dict[str, object]] = []  # with _keys and _values: the globals read
        self._keys: list[str] = []
        self._values: list[object] = []
        self._cells: list[tuple[CellType, object]] = []
        self._objects: list[tuple[Probe, object, tuple[object, ...]]] = []
        self._roots = list(roots)  # a key may know them by their identities

        handed = _Handed(usage)
        self._provable = handed.are_pure
        self._pending = [*self._roots, *filter(lambda x: x is os.environ, handed.found.values())]
        self._used = usage.used | handed.found
        self._seen: dict[int, object] = {}
        self._read: set[tuple[int, str]] = set()
        self._names: set[str] = set()
        self._modules: list[ModuleType] = []
        for (_, name), module in usage.attributes.items():
            self._provable &= name in vars(module) or source.origin_of(module) is Origin.LIBRARY
            if not _is_library_code(vars(module).get(name)) or not source.is_own(
                vars(module)[name]
            ):
                self._watch_name(vars(module), name)
        while self._pending:
            while self._pending:
                self._visit(self._pending.pop())
            # A module may be passed around, so any function's names may be its attributes.
            for module in self._modules:
                self._watch_names(vars(module), self._names)
        del self._pending, self._used, self._seen, self._read, self._names, self._modules

    def unchanged(self) -> bool:
        if not self._provable:
            return False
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
        if used and not is_transparent(value):
            self._provable = False
        if isinstance(value, ModuleType):
            if source.origin_of(value) is Origin.USER or (
                used and source.origin_of(value) is Origin.INSTALLED
            ):
                self._modules.append(value)
        elif probe := probe_for(value, used):
            contents = probe(value)
            self._pending += contents
            if type(value) not in (tuple, frozenset, MethodType, BuiltinMethodType):
                self._objects.append((probe, value, contents))
            if isinstance(value, FunctionType):
                self._visit_function(value)
        elif isinstance(value, FunctionType):
            self._pending.append(getattr(value, "__wrapped__", None))

    def _visit_function(self, function: FunctionType) -> None:
        self._names |= (names := _names_in(function))
        self._watch_names(function.__globals__, names)
        for cell, contents in _cell_contents(function):
            self._cells.append((cell, contents))
            self._pending.append(contents)

    def _watch_names(self, table: dict[str, object], names: set[str]) -> None:
        if not names.isdisjoint(("getattr", "globals", "vars")):  # these compute their names
            names = {name for name in table if not name.startswith("__")}
        for name in names:
            if name in table or name in vars(builtins):  # which a new global would hide
                self._watch_name(table, name)

    def _watch_name(self, table: dict[str, object], name: str) -> None:
        if (id(table), name) not in self._read:
            self._read.add((id(table), name))
            self._tables.append(table)
            self._keys.append(name)
            self._values.append(table.get(name))
            self._pending.append(table.get(name))
