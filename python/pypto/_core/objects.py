"""Looks inside the user's Python objects: to key a cache by them, and to see them change."""

import collections
import enum
import functools
import logging
import math
import operator
import re
import sys
import types
from collections.abc import Callable, Hashable
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np

from . import source
from .arguments import is_host_tensor
from .source import Origin

# Gives the objects directly inside another. They are the same objects until it changes.
Probe: TypeAlias = Callable[[Any], tuple[object, ...]]

_PLAIN = (type(None), bool, int, str, bytes)
_MISSING = object()
_SMALL, _LARGE = 256, 1 << 16  # elements
_IMMUTABLE_TYPE = 1 << 8  # the flag of a class that is written in C


class Opaque:
    """The base of ptoc's own objects that are never looked into."""

    __slots__ = ()


def _array_header(array: Any) -> tuple[object, ...]:
    return (f"{array.dtype}{array.shape}".encode(),)


def _array_contents(array: Any) -> tuple[object, ...]:
    header = f"{array.dtype}{array.shape}".encode()
    if not isinstance(array, np.ndarray):
        dense = array.detach().resolve_conj().resolve_neg().contiguous().reshape(-1)
        array = dense.view(sys.modules["torch"].uint8).numpy() if len(dense) else np.empty(0)
    return (header + array.tobytes(),)


def is_readable(array: Any) -> bool:
    """Whether an array's elements can be kept, and compared again at every call."""
    if isinstance(array, np.ndarray):
        return array.size <= _LARGE and not array.dtype.hasobject
    return array.is_cpu and array.layout is sys.modules["torch"].strided and array.numel() <= _LARGE


def _mapping_contents(mapping: Any) -> tuple[object, ...]:
    return (*mapping, *mapping.values())


def _function_contents(function: Any) -> tuple[object, ...]:
    return function.__code__, function.__defaults__, function.__kwdefaults__, function.__dict__


# The classes written in C whose whole state is known, with how to see it. A class that is written
# in Python adds only attributes. Any other may hide what it likes.
_NOTHING: tuple[type, ...] = (
    *_PLAIN, object, float, complex, range, np.generic, np.dtype, np.ufunc, re.Pattern,
    types.SimpleNamespace, types.CodeType, types.EllipsisType, types.GenericAlias, types.UnionType,
    types.MethodDescriptorType, types.WrapperDescriptorType,
)  # fmt: skip
_STATES: dict[type, Probe | None] = {
    **dict.fromkeys(_NOTHING),
    **dict.fromkeys([list, tuple, set, frozenset, collections.deque], tuple),
    **dict.fromkeys([dict, collections.OrderedDict], _mapping_contents),
    collections.defaultdict: lambda mapping: (mapping.default_factory, *_mapping_contents(mapping)),
    bytearray: lambda data: (bytes(data),),
    slice: operator.attrgetter("start", "stop", "step"),
    FunctionType: _function_contents,
    MethodType: operator.attrgetter("__func__", "__self__"),
    types.BuiltinMethodType: lambda method: (method.__self__,),
    functools.partial: operator.attrgetter("func", "args", "keywords"),
    property: operator.attrgetter("fget", "fset"),
    **dict.fromkeys([staticmethod, classmethod], lambda method: (method.__func__,)),
}


def _native_base(cls: type) -> type:
    """The nearest class that is written in C."""
    return next(
        base
        for base in cls.__mro__
        if base.__flags__ & _IMMUTABLE_TYPE
        or isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
    )


def _class_contents(cls: type) -> tuple[object, ...]:
    return (*cls.__bases__, *vars(cls).values())


@functools.lru_cache(maxsize=1024)
def _probe_of(cls: type) -> Probe | None:
    state = _STATES.get(_native_base(cls))
    if cls is _native_base(cls) and (state or not cls.__dictoffset__):
        return state
    members = [
        item for base in cls.__mro__ if "__slots__" in vars(base) for item in vars(base).items()
    ]
    slots = [name for name, member in members if isinstance(member, MemberDescriptorType)]

    def contents(instance: object) -> tuple[object, ...]:
        attributes = getattr(instance, "__dict__", None)
        held = (getattr(instance, name, _MISSING) for name in slots)
        return (type(instance), attributes, *held, *(state(instance) if state else ()))

    return contents


def _holds_nothing(value: object) -> bool:
    """Of a program: ptoc's own objects and the enums of libraries, and what only takes output."""
    if isinstance(value, enum.Enum):
        return source.origin_of(type(value)) is Origin.LIBRARY
    return isinstance(value, Opaque | ModuleType | logging.Logger) or any(
        value is stream for stream in (sys.stdout, sys.stderr)
    )


def is_transparent(value: object) -> bool:
    """Whether its probe, if it has one, sees everything about it that can change."""
    if is_host_tensor(value):
        return is_readable(value)
    base = _native_base(type(value))
    if base in _STATES or issubclass(base, type | np.generic | np.dtype) or _holds_nothing(value):
        return True
    return base.__module__ == "torch" and base.__name__ in ("dtype", "device", "Size")


def probe_for(value: Any, used: bool = False) -> Probe | None:
    """How to look inside a value, or None when nothing there can be seen to matter to a kernel.

    Installed code and the elements of large arrays count only if they are known to be `used`.
    """
    if type(value) in _PLAIN or _holds_nothing(value):
        return None
    if is_host_tensor(value):
        matters = used or math.prod(value.shape) <= _SMALL
        return _array_contents if matters and is_readable(value) else _array_header
    if isinstance(value, type | FunctionType):
        origin = source.origin_of(value)
        if origin is Origin.LIBRARY or (origin is Origin.INSTALLED and not used):
            return None
    return _class_contents if isinstance(value, type) else _probe_of(type(value))  # type: ignore[arg-type]


def same_contents(old: tuple[object, ...], new: tuple[object, ...]) -> bool:
    if len(old) != len(new):
        return False
    if all(map(operator.is_, old, new)):
        return True
    return len(old) == 1 and type(old[0]) is type(new[0]) is bytes and old == new


def freeze(value: object, within: tuple[int, ...] = ()) -> Hashable:
    """A key that is equal for two values only if no kernel could tell them apart.

    What cannot be looked into counts by its identity, so whoever keeps the key keeps the value too.
    """
    kind: Any = type(value)
    if kind in _PLAIN:
        return kind, value
    if kind in (float, complex) or isinstance(value, np.generic):
        return kind, repr(value)  # tells -0.0 from 0.0, and finds a NaN again
    if id(value) in within:
        return within.index(id(value))
    if not is_transparent(value):
        return kind, id(value)
    probe = None if isinstance(value, FunctionType | type | enum.Enum) else probe_for(value, True)
    if probe is None:
        return kind, value if isinstance(value, Hashable) else id(value)
    number = [base.__repr__(value) for base in (int, float, str, bytes) if isinstance(value, base)]
    within = (*within, id(value))
    return kind, *number, *[freeze(part, within) for part in probe(value)]
