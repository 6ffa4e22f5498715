"""The tables that the compiler and the runtime share: element types and chips."""

from typing import NamedTuple

import _ptoc


class Element(NamedTuple):
    code: int
    name: str  # in a manifest
    bits: int
    mlir: str
    numpy: str  # which is torch's name too; empty where they have none


class Chip(NamedTuple):
    name: str
    clusters: int
    is_host: bool
    joins_cores: bool  # the cores of a cluster write one another's memory
    has_registers: bool
    has_mutexes: bool


ELEMENTS = {row[1]: Element(*row) for row in _ptoc.elements()}
CHIPS = {row[0]: Chip(*row) for row in _ptoc.chips()}
