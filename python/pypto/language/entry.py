"""Reads a function as the entry of a program, for given kinds of argument."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import _ptoc

from .._core import arguments, ir, options
from .._core.dependencies import Dependencies
from .._core.dtypes import BY_RUNTIME_CODE, HOLDERS, HOST_DTYPES, PAIRS, DataType
from .._core.errors import ArgumentError, Error, UnsupportedError
from .._core.machine import CHIPS
from .._reader import graph as reader, scalar
from ..runtime.runner import number
from . import data, external, numbers, tasks
from .data import Data
from .evaluator import Evaluator
from .functions import Function
from .graph import Graph, PartialCodegenError as PartialCodegenError
from .types import RUNTIME, DynVar, ParamDirection


@dataclass(frozen=True)
class Formal:
    """A parameter of a compiled program."""

    name: str
    direction: ParamDirection
    dtype: DataType
    shape: ir.Shape | None  # None for a scalar
    value: Any = RUNTIME  # that a scalar is compiled for
    in_window: bool = False  # other ranks reach it
    ranks: int = 0  # it is no parameter of the function, but the context of so many ranks


class Reading(NamedTuple):
    module: _ptoc.Module
    returned: list[int | None]  # for each result, the parameter that it is
    dependencies: Dependencies


def described(tensor: Any, name: str) -> tuple[DataType, tuple[int, ...]]:
    if isinstance(tensor, arguments.Remote):
        return tensor.data_type, tensor.shape
    code, shape, _, _ = arguments.describe(tensor, name)
    return BY_RUNTIME_CODE[code], tuple(shape)


def _tensor(function: Function, name: str, sample: Any) -> tuple[DataType, ir.Shape]:
    annotation = function.annotations.get(name)
    declared = annotation.shape if annotation else None
    if sample is None:
        if annotation is None or declared is None or not isinstance(annotation.dtype, DataType):
            raise ArgumentError(
                f"'{name}' needs a sample, or a shape and a dtype in its annotation"
            )
        dtype, shape = annotation.dtype, [None if isinstance(n, DynVar) else n for n in declared]
    else:
        dtype, given = described(sample, name)
        shape = list(given)
    if annotation and (annotation.dtype in HOLDERS or annotation.dtype in PAIRS):
        message = f"give '{name}' as UINT8, and pl.reinterpret_view its tiles as {annotation.dtype}"
        raise UnsupportedError(message, function.location)
    if dtype not in HOST_DTYPES.values():
        raise UnsupportedError(
            f"a tensor of {dtype.name}, as '{name}' is, is not supported", function.location
        )
    if annotation and annotation.dtype not in (None, dtype):
        raise ArgumentError(f"'{name}' expects {annotation.dtype}, not {dtype}")
    if declared and (
        len(declared) != len(shape)
        or any(not isinstance(a, DynVar) and a != b for a, b in zip(declared, shape, strict=True))
    ):
        raise ArgumentError(f"'{name}' expects the shape {list(declared)}, not {shape}")
    if not 1 <= len(shape) <= _ptoc.MAX_RANK:
        raise ArgumentError(f"'{name}' must have 1 to {_ptoc.MAX_RANK} axes, not {len(shape)}")
    for owner, axis, _ in function.dynamic_axes():
        if owner == name:
            if not -len(shape) <= axis < len(shape):
                raise ArgumentError(f"'{name}' has no axis {axis} to make dynamic")
            shape[axis] = None
    return dtype, tuple(shape)


def formals(function: Function, samples: Mapping[str, Any]) -> tuple[Formal, ...]:
    """From the samples where there are any, and otherwise from the annotations."""
    found = []
    for parameter in function.params:
        name, annotation = parameter
        sample = samples.get(name)
        is_tensor = arguments.is_host_tensor(sample) or isinstance(sample, arguments.Remote)
        if annotation.kind == "Tensor" if annotation else is_tensor:
            found.append(Formal(name, parameter.direction, *_tensor(function, name, sample)))
            continue
        if annotation and annotation.kind != "Scalar":
            raise ArgumentError(
                f"an entry takes tensors and scalars, but '{name}' is a {annotation.kind}"
            )
        value = RUNTIME if sample is None or sample is RUNTIME else number(sample, name)
        real = (
            getattr(annotation.dtype, "is_float", False)
            if annotation and annotation.dtype
            else isinstance(value, float)
        )
        if isinstance(value, float) and not real:
            raise ArgumentError(f"'{name}' expects an integer, not {value}")
        dtype = DataType.DT_FP32 if real else DataType.DT_INT64
        found.append(Formal(name, ParamDirection.In, dtype, None, value))
    return tuple(found)


def kind_of(formal: Formal, value: Any) -> Any:
    """A scalar's value, or a tensor's dtype and shape. They must suit the parameter."""
    if formal.shape is None:
        given = number(value, formal.name)
        if not formal.dtype.is_float and (isinstance(given, float) or abs(given) >> 63):
            raise ArgumentError(f"'{formal.name}' expects an integer of 64 bits, not {given}")
        return float(given) if formal.dtype.is_float else int(given)
    dtype, shape = described(value, formal.name)
    if dtype is not formal.dtype:
        raise ArgumentError(f"'{formal.name}' expects {formal.dtype}, not {dtype}")
    if len(shape) != len(formal.shape) or any(
        a not in (None, b) for a, b in zip(formal.shape, shape, strict=True)
    ):
        raise ArgumentError(
            f"'{formal.name}' expects the shape {list(formal.shape)}, not {list(shape)}"
        )
    return dtype, shape


def _type(formal: Formal) -> ir.Type:
    element = formal.dtype.element
    return ir.Type(element) if formal.shape is None else ir.Type(element, "memref", formal.shape)


def _declare(builder: Graph, formal: Formal, argument: ir.Value) -> object:
    if formal.shape is not None:
        sizes = [
            scalar.from_value(
                builder.value("memref.dim", [argument, scalar.to_index(axis)], ir.INDEX),
                natural=True,
            )
            if size is None
            else size
            for axis, size in enumerate(formal.shape)
        ]
        tensor = data.whole(argument, tuple(sizes))
        builder.parameters.add(argument)
        if formal.in_window:
            builder.windows.add(argument)
        if formal.ranks:
            builder.comm_context = tensor, formal.ranks
        return tensor
    if argument.type != ir.F32:
        argument = builder.value("arith.index_cast", [argument], ir.INDEX)
    given = numbers.from_value(argument)
    if formal.value is RUNTIME:
        return given
    if formal.value == formal.value:  # which a NaN would fail
        message = f"the program was compiled for {formal.name} = {formal.value}; use pl.RUNTIME"
        builder.require(scalar.to_condition(given == formal.value), message)
    return formal.value


def _returned(
    builder: Graph, result: object, declared: Mapping[Formal, object]
) -> list[int | None]:
    """Also refuses the likeliest mistake: assigning to an output's name."""
    buffers = [
        x.window.buffer if isinstance(x, Data) and x.window else x for x in declared.values()
    ]
    places = {id(buffer): at for at, buffer in enumerate(buffers)}
    results = result if isinstance(result, tuple) else () if result is None else (result,)
    found = [
        places.get(id(x.window.buffer)) if isinstance(x, Data) and x.window else None
        for x in results
    ]
    for formal, buffer in zip(declared, buffers, strict=True):
        if (
            formal.direction is ParamDirection.Out
            and None in found
            and isinstance(buffer, data.Buffer)
            and not builder.stores.get(buffer.value)
            and not builder.passes_buffers
        ):
            raise PartialCodegenError(
                f"nothing writes the output '{formal.name}': `{formal.name} = ...` only rebinds "
                f"the name; write `{formal.name}[:] = ...`"
            )
    return found


def read(
    function: Function, parameters: tuple[Formal, ...], target: str, dump_level: int = 0
) -> Reading:
    builder = Graph(function.location, target)
    builder.dump_level = dump_level
    if options.current().recorded and CHIPS[target].is_host:
        builder.keep_unfused()
    evaluator = Evaluator(builder)
    try:
        function.check_callable()
        if function.external:
            raise UnsupportedError(f"'{function.name}' is written in C++; call it from an entry")
        with reader.building(builder), builder.new_block() as body:
            with builder.inside(body):
                values = [builder.argument(_type(formal), formal.name) for formal in parameters]
                declared = {
                    f: _declare(builder, f, v) for f, v in zip(parameters, values, strict=True)
                }
                variables = {f.name: value for f, value in declared.items() if not f.ranks}

                def whole() -> object:
                    return evaluator.inline(function, variables)

                result = (
                    tasks.launch(tasks.Task(function.name), whole)[1]
                    if function.in_core
                    else whole()
                )
                returned = _returned(builder, result, declared)
                builder.op("func.return", terminator=True)
            builder.function(function.name, [value.type for value in values], body)
            external.declare_kernels(builder)
    except Error as error:
        raise error.at(builder.location) from error.__cause__
    usage = evaluator.usage
    return Reading(builder.finish(), returned, Dependencies(usage.functions(), usage))
