"""From a kernel's source to a module of the pto dialect.

The source is read once for each kind of core, into a section of the one function.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import _ptoc
from pypto._core import ir, options, source
from pypto._core.dependencies import Usage
from pypto._core.errors import CompileError, Error
from pypto._reader import graph, scalar
from pypto._reader.evaluator import definition

from ..language import scalars, structs
from ..language.enums import DataType
from ..language.evaluator import Evaluator
from ..language.graph import Core, Graph, Needs
from ..language.pipeline import PipelineConfig
from ..language.tensors import Ptr, TensorType, make_tensor, pointer_type
from .parameters import Parameter, Shape
from .tiling import TilingLayout


@dataclass
class Variant:
    """All that one program of a kernel depends on."""

    function: FunctionType
    name: str
    target: str
    auto_mutex: bool
    pipeline: PipelineConfig | None
    constants: Mapping[str, object]
    parameters: Sequence[Parameter]
    shapes: Sequence[Shape | None]  # of the tensors
    owners: Sequence[int]  # for each parameter, the first that is given the same memory
    untyped: bool = False  # every pointer arrives as one to bytes


class Reading:
    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        function = variant.function
        self._location = source.locate(function.__code__.co_filename, definition(function))
        self._builder = Graph(self._location, variant.target, variant.auto_mutex)
        self._builder.pipeline = variant.pipeline
        self._arguments: list[ir.Value] = []
        self.usage = Usage()

    def module(self) -> _ptoc.Module:
        """Its parameters are the kernel's distinct ones, then a list of any dynamic sizes."""
        builder = self._builder
        try:
            with graph.building(builder), options.scope(options.current()):
                self._function()
        except Error as error:
            raise error.at(builder.location) from error.__cause__
        return builder.finish()

    def _function(self) -> None:
        builder = self._builder
        with builder.new_block() as body:
            with builder.inside(body):
                self._declare_arguments()
                failures = {core: self._section(core) for core in Core}
                for core in Core:
                    if (failure := failures[core]) and self._runs_on(core):
                        raise failure
                builder.op("func.return", terminator=True)
            signature = ", ".join(str(argument.type) for argument in self._arguments)
            attributes: dict[str, ir.Attribute] = {
                "sym_name": self._variant.name,
                "function_type": ir.Verbatim(f"({signature}) -> ()"),
                "pto.blocks_parameter": True,
                "pto.both_vector_cores": len(builder.sections) > 1,
            }
            builder.op("func.func", attributes=attributes, regions=[body])

    def _runs_on(self, core: Core) -> bool:
        return core in (self._builder.sections or {Core.VECTOR})

    def _declare_arguments(self) -> None:
        builder, variant = self._builder, self._variant
        for at in sorted({*variant.owners}):
            parameter = variant.parameters[at]
            builder.location = parameter.location
            if isinstance(parameter.type, DataType):
                type = ir.Type(parameter.type.signed().element)
            else:
                type = pointer_type(DataType.UINT8 if variant.untyped else parameter.dtype)
            self._arguments.append(builder.argument(type, parameter.name))
            if not isinstance(parameter.type, DataType):
                builder.any_pointer = self._arguments[-1]
        builder.location = self._location
        if any(None in shape for shape in variant.shapes if shape):
            self._arguments.append(builder.argument(pointer_type(DataType.INT64), "sizes"))

    def _variables(self) -> dict[str, object]:
        variant, sizes_read = self._variant, 0
        variables: dict[str, object] = {}
        arguments = dict(zip(sorted({*variant.owners}), self._arguments, strict=False))
        for parameter, shape, owner in zip(
            variant.parameters, variant.shapes, variant.owners, strict=True
        ):
            self._builder.location = parameter.location
            if isinstance(parameter.type, DataType):
                variables[parameter.name] = scalars.from_value(arguments[owner], parameter.type)
                continue
            given = DataType.UINT8 if variant.untyped else variant.parameters[owner].dtype
            value: object = (pointer := Ptr(arguments[owner], given).cast(parameter.dtype))
            if isinstance(parameter.type, TilingLayout):
                value = parameter.type.read(pointer)
            elif isinstance(parameter.type, TensorType):
                sizes: list[Any] = [*(shape or ())]
                for axis in (axis for axis, size in enumerate(sizes) if size is None):
                    size = Ptr(self._arguments[-1], DataType.INT64).load(sizes_read)
                    sizes[axis] = scalar.from_value(scalar.to_index(size), natural=True)  # type: ignore[arg-type]
                    sizes_read += 1
                value = make_tensor(pointer, sizes or [1])
            variables[parameter.name] = value
        self._builder.location = self._location
        return variables

    def _section(self, core: Core) -> Exception | None:
        """Gives any error, which does not matter if the kernel never runs on such a core."""
        builder = self._builder
        builder.core, builder.declared = core, Needs()
        while True:
            builder.location, builder.needed = self._location, Needs()
            with builder.new_block() as block:
                try:
                    with builder.inside(block):
                        self._body()
                except Exception as error:
                    builder.location = self._location
                    return error
                if not self._runs_on(core):
                    return None
                if builder.declared.covers(builder.needed):
                    builder.op(f"pto.section.{core.value}", regions=[block])
                    return None
            builder.declared |= builder.needed

    def _body(self) -> None:
        evaluator = Evaluator(self._builder, self._variant.constants)
        structs.declare_columns(self._builder)
        try:
            result = evaluator.evaluate(self._variant.function, self._variables())
        except Error as error:
            raise error.at(self._builder.location) from error.__cause__
        if result is not None:
            raise CompileError("a kernel returns nothing; store its results", self._location)
        self.usage.add(evaluator.usage)
