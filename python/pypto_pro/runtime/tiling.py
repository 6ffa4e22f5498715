"""Tiling data: a dataclass that a kernel reads from global memory, laid out as a C struct."""

import dataclasses
import re
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypto._core.errors import ArgumentError, CompileError
from pypto._core.objects import Opaque

from ..language import scalars, structs
from ..language.enums import DataType
from ..language.tensors import Ptr

_LONGEST_ARRAY = 2048
_KINDS = {  # the element, its C type, and its code in the struct module
    "int": (DataType.INT64, "int64_t", "q"),
    "float": (DataType.FP32, "float", "f"),
    "bool": (DataType.BOOL, "bool", "?"),
}


class Field(NamedTuple):
    name: str
    dtype: DataType
    c_type: str
    code: str
    length: int | None  # of an array
    offset: int


@dataclasses.dataclass(frozen=True, eq=False)
class _Array(Opaque):
    field: Field
    first: Ptr

    def __len__(self) -> int:
        return self.field.length or 1

    def __iter__(self) -> Iterator[Any]:
        return map(self.first.load, range(len(self)))

    def __getitem__(self, key: object) -> Any:
        return self.first.load(
            scalars.position(key, len(self), f"the index of '{self.field.name}'")
        )


class TilingLayout:
    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.fields: list[Field] = []
        end = 0
        for field in dataclasses.fields(cls):
            text = field.type.__name__ if isinstance(field.type, type) else str(field.type)
            found = re.fullmatch(r"(int|float|bool)(?:\[(\d+)\])?", text.strip("'\""))
            if not found or not 1 <= int(found[2] or 1) <= _LONGEST_ARRAY:
                raise CompileError(
                    f"{cls.__name__}.{field.name} is {text}, but must be int, float or bool, "
                    f"or an array such as int[4] of up to {_LONGEST_ARRAY}"
                )
            dtype, c_type, code = _KINDS[found[1]]
            offset, length = end + -end % dtype.size, int(found[2]) if found[2] else None
            self.fields.append(Field(field.name, dtype, c_type, code, length, offset))
            end = offset + dtype.size * (length or 1)
        if not self.fields:
            raise CompileError(f"{cls.__name__} has no fields")
        self.size = end + -end % max(field.dtype.size for field in self.fields)

    def pack(self, value: object, name: str) -> bytearray:
        if not isinstance(value, self.cls):
            raise ArgumentError(f"'{name}' expects a {self.cls.__name__}, not {value!r}")
        data = bytearray(self.size)
        for field in self.fields:
            given: Any = getattr(value, field.name)
            try:
                items = given if field.length else [given]
                struct.pack_into(f"={field.length or 1}{field.code}", data, field.offset, *items)
            except (struct.error, TypeError, OverflowError):
                wanted = field.c_type + (f"[{field.length}]" if field.length else "")
                message = f"'{name}.{field.name}' expects {wanted}, not {given!r:.200}"
                raise ArgumentError(message) from None
        return data

    def read(self, data: Ptr) -> object:
        """The fields inside a kernel. An array's elements are read where they are used."""

        def value(field: Field) -> object:
            first = data.cast(field.dtype) + field.offset // field.dtype.size
            return _Array(field, first) if field.length else first.load(0)

        return structs.make_tuple(**{field.name: value(field) for field in self.fields})
