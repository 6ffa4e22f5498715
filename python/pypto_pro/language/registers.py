"""The arithmetic core of `pl.Vf`. The ISA has no registers, so each is a tile of one line.

The 32 of them fill the top 8 KiB of an a5's vector space. A variable owns one, and assigning to it
copies; any other lasts until the end of its statement.
"""

import contextlib
import enum
import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pypto._core.errors import CompileError, UnsupportedError, UnsupportedNameError
from pypto._core.machine import CHIPS
from pypto._core.objects import Opaque
from pypto._reader import scalar

from . import scalars
from .enums import DataType, MemorySpace, member
from .graph import current
from .handles import Handle
from .instructions import issue
from .mutexes import Mutexes
from .scalars import Int
from .tiles import Tile, TileType, as_tile

_BYTES, _COUNT = 256, 32
_FIRST_ADDRESS = 248 * 1024
_LANEWISE = (
    *("add", "sub", "mul", "div", "max", "min", "adds", "subs", "muls", "maxs", "mins"),
    *("abs", "neg", "relu", "exp", "log", "sqrt"),
)


class MaskPattern(enum.Enum):
    """How many lanes are active, from the first."""

    ALL = _BYTES
    ALLF = 0
    VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128 = 1, 2, 3, 4, 8, 16, 32, 64, 128


MemBarMode = enum.Enum("MemBarMode", "VST_VLD VLD_VST VST_VST VV_ALL")


@dataclass(frozen=True, eq=False)
class Mask(Handle):
    size: int  # of a lane, in bytes
    active: Int

    varying = ("active",)

    def kind(self) -> object:
        return self.size


@dataclass(eq=False)
class Register(Opaque):
    number: int
    dtype: DataType
    alive: bool = True

    def tile(self, mask: Mask | None = None) -> Tile:
        if not self.alive:
            raise UnsupportedError("a register can be kept only in a variable of its own function")
        home = _FIRST_ADDRESS + self.number * _BYTES
        return _line(home, self.dtype, Mutexes.of(()), mask)


def _release(registers: Iterable[Register]) -> None:
    for register in registers:
        register.alive = False


@dataclass
class RegisterFile:
    """The registers in use, by the statement or the call that they last for."""

    statements: list[list[Register]] = field(default_factory=list)
    calls: list[dict[tuple[str, DataType], Register]] = field(default_factory=list)

    @contextlib.contextmanager
    def statement(self) -> Iterator[None]:
        self.statements.append([])
        try:
            yield
        finally:
            _release(self.statements.pop())

    @contextlib.contextmanager
    def call(self) -> Iterator[None]:
        self.calls.append({})
        try:
            yield
        finally:
            _release(self.calls.pop().values())

    def _free(self, dtype: DataType) -> Register:
        if not CHIPS[current().target].has_registers:
            raise UnsupportedError("only an a5 has vector registers")
        owners = (*self.statements, *(call.values() for call in self.calls))
        free = {*range(_COUNT)} - {register.number for owner in owners for register in owner}
        if not free:
            raise UnsupportedError(f"this needs more than {_COUNT} vector registers at once")
        current().share_vec(registers_start=_FIRST_ADDRESS)
        return Register(min(free), dtype)

    def temporary(self, dtype: DataType) -> Register:
        self.statements[-1].append(register := self._free(dtype))
        return register

    def snapshot(self, value: object) -> object:
        """What a tuple holds must not change when a variable is assigned, as in `a, b = b, a`."""
        if not isinstance(value, Register):
            return value
        issue("tmov", [value.tile(), (copy := self.temporary(value.dtype)).tile()])
        return copy

    def assign(self, name: str, value: Register) -> Register:
        key, variables = (name, value.dtype), self.calls[-1]
        own = variables.get(key) or variables.setdefault(key, self._free(value.dtype))
        if own is not value:
            issue("tmov", [value.tile(), own.tile()])
        return own


def _line(address: Int, dtype: DataType, mutexes: Mutexes, mask: Mask | None = None) -> Tile:
    lanes = _BYTES // dtype.size
    if mask is not None and (not isinstance(mask, Mask) or mask.size != dtype.size):
        raise CompileError(f"this wants a mask that was made for {dtype}")
    return Tile(TileType([1, lanes], dtype), address, (1, mask.active if mask else lanes), mutexes)


def _memory(tile: Tile, offset: Any, mask: Mask | None = None) -> Tile:
    if as_tile(tile).space is not MemorySpace.Vec:
        raise CompileError(f"registers reach only Vec tiles, not {tile!r}")
    if isinstance(offset, list | tuple):
        row, column = scalars.integers(offset, "the offset", 2)
        offset = row * tile.shape[1] + column
    return _line((tile + offset).address, tile.dtype, tile.mutexes, mask)


def _result(dtype: DataType, mask: Mask | None) -> Register:
    """Inactive lanes are 0."""
    register = current().registers.temporary(dtype)
    if not scalar.provably_equal(register.tile(mask).valid_shape[1], _BYTES // dtype.size):
        issue("texpands", [0, register.tile()])
    return register


def _register(value: object) -> Register:
    if not isinstance(value, Register):
        raise CompileError(f"this wants a register, not {value!r}")
    return value


def _lanewise(mnemonic: str, *operands: Any) -> Register:
    """The last operand is the mask."""
    *sources, mask = operands
    result = _result(_register(sources[0]).dtype, mask)
    tiles = [each if scalars.is_number(each) else _register(each).tile(mask) for each in sources]
    issue(mnemonic, [*tiles, result.tile(mask)])
    return result


class _Operations(type):
    def __getattr__(cls, name: str) -> Callable[..., Register]:
        if name in _LANEWISE:
            return functools.partial(_lanewise, f"t{name}")
        raise UnsupportedNameError(f"pl.Vf.{name} is not supported")


class Vf(metaclass=_Operations):
    """Also has the operations in `_LANEWISE`, which take their operands and then a mask."""

    @staticmethod
    def create_mask(pattern: Any = MaskPattern.ALL, dtype: DataType = DataType.FP32) -> Mask:
        return Vf.update_mask(member(pattern, MaskPattern).value, dtype)

    @staticmethod
    def update_mask(count: Int, dtype: DataType = DataType.FP32) -> Mask:
        """The first `count` lanes."""
        size = member(dtype, DataType).size
        return Mask(size, scalar.maximum(scalar.minimum(count, _BYTES // size), 0))

    @staticmethod
    def load_align(src: Tile, offset: Any = 0) -> Register:
        memory = _memory(src, offset)
        register = _result(src.dtype, None)
        issue("tmov", [memory, register.tile()])
        return register

    @staticmethod
    def store_align(dst: Tile, src: Register, mask: Mask, offset: Any = 0) -> None:
        issue("tmov", [_register(src).tile(mask), _memory(dst, offset, mask)])

    @staticmethod
    def full(value: scalars.Number, mask: Mask | None = None, *, dtype: DataType) -> Register:
        register = _result(member(dtype, DataType), mask)
        issue("texpands", [value, register.tile(mask)])
        return register

    @staticmethod
    def exp_sub(src: Register, max_val: Register, mask: Mask) -> Register:
        if _register(src).dtype is not DataType.FP32:
            raise UnsupportedError(f"pl.Vf.exp_sub of {src.dtype} is not supported")
        return _lanewise("texp", _lanewise("tsub", src, max_val, mask), mask)

    @staticmethod
    def mem_bar(mode: MemBarMode = MemBarMode.VST_VLD) -> None:
        """Tile instructions on an a5's vector pipe keep this order already."""
        member(mode, MemBarMode)
