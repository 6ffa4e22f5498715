"""The values that a running program sends. runtime/tile/record.h has their layout."""

import functools
import linecache
import re
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

import _ptoc

from .._core.dtypes import BY_RUNTIME_CODE, numpy_type
from .._core.errors import Location
from .._core.machine import ELEMENTS

_HEADER = struct.Struct(f"{11 + _ptoc.MAX_RANK}q")

# Where a line names what an instruction writes: in C++, in .pto, and in the two Python languages.
_DESTINATIONS = (
    r"\b{instruction}\s*(?:<.*?>)?\(\s*(\w+)",
    r"outs\(%([\w.]+)",
    r"^\s*(\w+)\s*(?:\[.*?\]|:.*?)?\s*[-+*/]?=[^=]",
    r"^\s*[\w.]+\(\s*(\w+)",
)


class Value(NamedTuple):
    """One value of a run: a variable of the tensor language, or what an instruction wrote."""

    name: str
    location: Location
    data: Any  # a NumPy array of the valid region
    instruction: str = ""
    task: int = -1
    block: int = -1
    core: int = -1  # of a mixed task: 0 is its first kernel's
    address: int = 0  # of a store's first element in global memory
    row_bytes: int = 0

    @property
    def place(self) -> tuple[int, int, int]:
        return self.task, self.block, self.core

    def heading(self) -> str:
        """What a print begins with."""
        return f"{self.location}:" + f" task {self.task}, block {self.block}:" * (self.block >= 0)

    def origin(self) -> str:
        """Which instruction wrote it, and where that ran."""
        return f"{self.instruction} in task {self.task}, block {self.block}, core {self.core}"


@functools.lru_cache(maxsize=4096)
def _destination(location: Location, instruction: str) -> str:
    text = linecache.getline(location.file, location.line)
    found = (re.search(pattern.format(instruction=instruction), text) for pattern in _DESTINATIONS)
    return next((match[1] for match in found if match), instruction.lower())


@functools.cache
def _dtype(code: int) -> Any:
    if code == ELEMENTS["f64"].code:
        return np.float64
    return numpy_type(BY_RUNTIME_CODE[code]) if code in BY_RUNTIME_CODE else np.uint8


def read(stream: BinaryIO) -> Iterator[tuple[str, Value]]:
    """Each value with its kind, until the program disconnects."""
    while len(header := stream.read(_HEADER.size)) == _HEADER.size:
        line, *lengths, task, block, core, code, rank = (fields := _HEADER.unpack(header))[:9]
        file, label, data = parts = [*map(stream.read, lengths)]
        if [*map(len, parts)] != lengths:
            return
        location = Location(file.decode(errors="replace"), line)
        kind, _, text = label.decode(errors="replace").partition(" ")
        array = np.frombuffer(data, _dtype(code)).reshape(fields[9 : 9 + rank])
        if kind == "instruction":
            name = _destination(location, text)
            yield "value", Value(name, location, array, text, task, block, core, *fields[-2:])
        else:
            yield kind, Value(text, location, array, "", task, block, core)
