"""Builds MLIR. The rules of each op stay in the compiler, which checks it as it is made."""

import contextlib
import functools
import os
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

import _ptoc

from . import options
from .dtypes import HELD_AS
from .errors import CompileError, Location, from_diagnostics
from .limits import MOST_OPS

Shape: TypeAlias = tuple[int | None, ...]  # None on a dynamic axis


class Type(NamedTuple):
    element: str
    kind: str = ""  # "tensor" or "memref"; empty for a scalar
    shape: Shape = ()

    def __str__(self) -> str:
        if not self.kind:
            return self.element
        sizes = "".join(f"{'?' if size is None else size}x" for size in self.shape)
        return f"{self.kind}<{sizes}{HELD_AS.get(self.element, self.element)}>"

    @staticmethod
    @functools.lru_cache(maxsize=1024)
    def parse(text: str) -> "Type":
        found = re.fullmatch(r"(tensor|memref)<((?:[\d?]+x)*)(\w+)>", text)
        if not found:
            return Type(text)
        sizes = found[2].split("x")[:-1]
        return Type(found[3], found[1], tuple(None if s == "?" else int(s) for s in sizes))


INDEX, I1, I32, I64, F32, F64 = map(Type, ["index", "i1", "i32", "i64", "f32", "f64"])


class Verbatim(str):
    """An attribute in MLIR's own syntax."""


# None and False leave the attribute out, and True is a flag.
Attribute: TypeAlias = "bool | float | str | Sequence[int] | Mapping[str, Attribute] | None"


@functools.lru_cache(maxsize=1024)
def quoted(text: str) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in text.encode(errors="backslashreplace")) + '"'


def _literal(number: float, type: Type) -> str:
    if type in (F32, F64):
        try:
            return f"0x{struct.pack('>f' if type == F32 else '>d', number).hex()} : {type}"
        except OverflowError:
            raise CompileError(f"{number} does not fit in a float of 32 bits") from None
    bits = 32 if type == I32 else 64
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise CompileError(f"{number} does not fit in {bits} bits")
    return f"{int(number)} : {type}"


def dictionary(attributes: Mapping[str, Attribute]) -> Verbatim:
    present = (item for item in attributes.items() if item[1] is not None and item[1] is not False)
    return Verbatim(f"{{{', '.join(_entry(*item) for item in present)}}}")


def _entry(name: str, value: Attribute) -> str:
    name = name if name.isascii() and name.isidentifier() else quoted(name)
    if value is True:
        return name
    if isinstance(value, Verbatim | int):
        return f"{name} = {value}"
    if isinstance(value, float):
        return f"{name} = {_literal(value, F32)}"
    if isinstance(value, str):
        return f"{name} = {quoted(value)}"
    if isinstance(value, Mapping):
        return f"{name} = {dictionary(value)}"
    return f"{name} = array<i64: {', '.join(map(str, value or ()))}>"


def segments(*groups: Sequence[object]) -> dict[str, Attribute]:
    """The attribute that divides an op's operands into these groups."""
    sizes = ", ".join(str(len(group)) for group in groups)
    return {"operandSegmentSizes": Verbatim(f"array<i32: {sizes}>")}


@dataclass(eq=False)
class Tentative:
    """An op with effects, which is removed in the end unless it has been found to be needed."""

    needed: bool = False
    op: int = 0


@dataclass(eq=False)
class Block:
    handle: int
    module: _ptoc.Module
    owned: bool = True  # no op has taken it yet
    visible: bool = False  # it is being built, or holds the block that is
    constants: dict[str, "Value"] = field(default_factory=dict)
    removable: list[int | Tentative] = field(default_factory=list)  # if unused; in order


@dataclass(eq=False)
class Value:
    handle: int
    type: Type
    block: Block
    location: Location
    unnamed_op: int | None = None  # its op, until that is given a variable's name
    padded: bool = False  # it is made from a part whose rows the program widened on purpose

    def holding(self, element: str) -> "Value":
        """As another element type, which is the same to the compiler."""
        return replace(self, type=self.type._replace(element=element))


class Relation(NamedTuple):
    difference: int | None  # if it is a constant
    ratio: int | None  # likewise
    natural: bool  # the first is never negative


class Builder:
    """Appends ops to the current block, at the current location."""

    verifies_late = False  # only with the function: for ops whose rules depend on the module

    def __init__(self, location: Location) -> None:
        self.location = location
        self._module = _ptoc.Module()
        self._made = 0
        self._blocks = [Block(self._module.body(), self._module, owned=False, visible=True)]

    @property
    def block(self) -> Block:
        """The current one."""
        return self._blocks[-1]

    @contextlib.contextmanager
    def new_block(self) -> Iterator[Block]:
        """A block for a region. It is discarded on exit, unless an op has taken it."""
        block = Block(self._module.new_block(), self._module)
        try:
            yield block
        finally:
            if block.owned:
                self._module.discard_block(block.handle)

    @contextlib.contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        self._blocks.append(block)
        block.visible = True
        try:
            yield
        finally:
            block.visible = False
            self._blocks.pop()

    def argument(self, type: Type, name: str | None) -> Value:
        """Adds an argument to the current block."""
        block = self._blocks[-1]
        with reported():
            handle = self._module.add_argument(block.handle, str(type), _place(self.location, name))
        return Value(handle, type, block, self.location)

    def op(
        self,
        op_name: str,
        operands: Sequence[Value] = (),
        results: Sequence[Type] = (),
        attributes: Mapping[str, Attribute] | None = None,
        *,
        regions: Sequence[Block] = (),
        name: str | None = None,
        infer: bool = False,
        terminator: bool = False,
        effects: bool | Tentative = False,
    ) -> list[Value]:
        """Creates and verifies an op. With `infer`, the operands decide the result's shape.

        An op with results and no regions has no other purpose, unless it has `effects`.
        """
        block, module = self._blocks[-1], self._module
        self._made += 1
        if self._made > MOST_OPS:
            raise CompileError(
                f"this kernel makes over {MOST_OPS} ops; a run-time loop is not unrolled"
            )
        for operand in operands:
            self._check_visible(operand)
        for region in regions:
            region.owned = False
            block.removable += region.removable
        with reported():
            op = module.append(
                block.handle,
                op_name,
                [operand.handle for operand in operands],
                [str(result) for result in results],
                dictionary(attributes or {}),
                [region.handle for region in regions],
                _place(self.location, name),
            )
            if infer:
                module.infer_type(op)
            # Control flow is verified with the function: until then its blocks have no parent.
            if not (block.owned and (terminator or regions or self.verifies_late)):
                module.verify(op)
        if results and not regions and not effects:
            block.removable.append(op)
        elif isinstance(effects, Tentative):
            effects.op = op
            block.removable.append(effects)
        unnamed = op if name is None and len(results) == 1 else None
        values = [
            Value(handle, Type.parse(type), block, self.location, unnamed)
            for handle, type in module.results(op)
        ]
        for at, (value, given) in enumerate(zip(values, results, strict=False)):
            if value.type.kind and HELD_AS.get(given.element) == value.type.element:
                values[at] = value.holding(given.element)
        return values

    def value(
        self, op_name: str, operands: Sequence[Value], type: Type, **attributes: Attribute
    ) -> Value:
        """The only result of a new op."""
        return self.op(op_name, operands, [type], attributes)[0]

    def constant(self, number: float, type: Type) -> Value:
        text = _literal(number, type)
        for block in self._blocks:
            if text in block.constants:
                return block.constants[text]
        value = self.value("arith.constant", [], type, value=Verbatim(text))
        value.unnamed_op = None  # it is shared
        self._blocks[-1].constants[text] = value
        return value

    def name(self, value: Value, name: str) -> None:
        """Gives a value the name of the first variable that holds it."""
        if value.unnamed_op is not None and value.block.visible:
            self._module.locate(value.unnamed_op, _place(value.location, name))
            value.unnamed_op = None

    def function(
        self,
        name: str,
        parameters: Sequence[Type],
        body: Block,
        tags: Sequence[Mapping[str, Attribute]] = (),
        flags: Sequence[str] = (),
    ) -> None:
        """`tags` has the attributes of each parameter."""
        if options.current().fuse_registers:
            self._module.set_attribute("pto.fuse_registers", "unit")
        signature = Verbatim(f"({', '.join(map(str, parameters))}) -> ()")
        attributes: dict[str, Attribute] = {"sym_name": name, "function_type": signature}
        attributes |= dict.fromkeys(flags, True)
        if any(tags):
            attributes["arg_attrs"] = Verbatim(f"[{', '.join(map(dictionary, tags))}]")
        self.op("func.func", attributes=attributes, regions=[body])

    def finish(self) -> _ptoc.Module:
        """Removes what was made and never used, and hands over the module."""
        ops = [op for op in self._blocks.pop().removable if isinstance(op, int) or not op.needed]
        self._module.finish([op if isinstance(op, int) else op.op for op in ops])
        return self._module

    def relate(self, a: Value, b: Value | None = None) -> Relation:
        """What the compiler can tell of two integers; by default the second is 0."""
        if a.block.module is not self._module or (b or a).block.module is not self._module:
            return Relation(None, None, False)
        return Relation(*self._module.relate(a.handle, b.handle if b else 0))

    def assume_natural(self, value: Value) -> None:
        self._check_visible(value)
        self._module.assume_natural(value.handle)

    def _check_visible(self, value: Value) -> None:
        if not value.block.visible:
            error = CompileError(
                "this uses a value outside the kernel, run-time loop or branch that made it"
            )
            error.related.append((value.location, "it was made here"))
            raise error


def _place(location: Location, name: str | None) -> tuple[bytes, int, int, str | None]:
    return os.fsencode(location.file), location.line, location.column, name


@contextlib.contextmanager
def reported() -> Iterator[None]:
    """Raises the compiler's diagnostics as errors at the user's lines."""
    try:
        yield
    except _ptoc.Diagnostics as diagnostics:
        raise from_diagnostics(diagnostics.args[0]) from None
