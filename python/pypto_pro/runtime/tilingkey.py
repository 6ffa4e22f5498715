"""Tiling keys: compile-time choices, each of which gives a kernel of its own."""

import itertools
from collections.abc import Mapping, Sequence

from pypto._core import source
from pypto._core.errors import Error

_KEY_BITS = 64


class TilingKeyError(Error, ValueError):
    """A tiling key is badly declared, or is not one of those declared."""

    def __init__(self, message: str) -> None:
        super().__init__(message, source.caller())


class TilingKeyField:
    """A field of `bits` bits. A packed key holds the position of its value among `values`."""

    def __init__(self, bits: int, values: Sequence[int]) -> None:
        self.bits, self.values = bits, [*values]
        if type(bits) is not int or bits < 1:
            raise TilingKeyError(f"bits must be a positive integer, not {bits!r}")
        if {*map(type, self.values)} != {int} or len({*self.values}) < len(self.values):
            raise TilingKeyError(f"values must be one or more different integers, not {values!r}")
        if (len(self.values) - 1).bit_length() > bits:
            raise TilingKeyError(f"{len(self.values)} values do not fit in {bits} bits")


class TilingKeySchema:
    """The fields of a key's class, which are packed from bit 0 in their order."""

    def __init__(self, cls: type) -> None:
        members = vars(cls) if isinstance(cls, type) else {}
        self.fields = {name: m for name, m in members.items() if isinstance(m, TilingKeyField)}
        if not self.fields:
            raise TilingKeyError(f"tiling_key expects a class with a TilingKeyField, not {cls!r}")
        if (bits := sum(field.bits for field in self.fields.values())) > _KEY_BITS:
            raise TilingKeyError(f"{cls.__name__} has {bits} bits, but a key has {_KEY_BITS}")
        self.cls_name = cls.__name__
        self._is_valid = getattr(cls(), "is_valid", lambda key: True)
        if not callable(self._is_valid):
            raise TilingKeyError(f"{cls.__name__}.is_valid must be a method")

    def field_names(self) -> list[str]:
        return [*self.fields]

    def enumerate_valid(self) -> list[tuple[int, ...]]:
        choices = (field.values for field in self.fields.values())
        return [*filter(self._is_valid, itertools.product(*choices))]

    def validate_concrete(self, key: object) -> None:
        if not isinstance(key, Mapping) or key.keys() != self.fields.keys():
            raise TilingKeyError(f"the key must be a dict of {self.field_names()}, not {key!r}")
        for name, field in self.fields.items():
            if key[name] not in field.values:
                raise TilingKeyError(f"{name} is {key[name]!r}, but must be in {field.values}")
        if not self._is_valid(tuple(key[name] for name in self.fields)):
            raise TilingKeyError(f"{self.cls_name}.is_valid refuses {key}")

    def pack(self, key: Mapping[str, int]) -> int:
        self.validate_concrete(key)
        packed = 0
        for name, field in reversed(self.fields.items()):
            packed = packed << field.bits | field.values.index(key[name])
        return packed
