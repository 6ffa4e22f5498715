"""Builds the `pto_tensor` program of a functional ATen graph."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch

import _ptoc
import pypto

from .._core import ir, options
from .._core.dtypes import DataType
from .._core.errors import Error, Location, UnsupportedError
from .._reader import scalar
from ..frontend import graph, showing, tensor, verifying
from ..frontend.enums import TileOpFormat
from . import elementwise, matmuls, movement, reductions, sizes  # noqa: F401  (they add rules)
from .graphs import Part, hint, is_empty, is_float_scalar, is_tensor, locate, memory_order, value_of
from .rules import Rule, Wanted, cast, held_type, reshaped, rule_for, stored_type, wide

# INT32 wraps around, so the same sum in FP32 tells whether int64 would have differed. The margin
# covers that sum's rounding.
INTEGER_LIMIT = 1 << 30


class Lowered(NamedTuple):
    """Its arguments are the inputs, the integers, the outputs and `overflow`, in that order.

    A tensor is given with its axes in the order of its memory. `overflow` receives 0, or else the
    position from 1, among `watched`, of an op whose int64 result is beyond `INTEGER_LIMIT`.
    """

    module: _ptoc.Module
    watched: list[Location]


def _refuse_unknown(nodes: Sequence[Any], default: Location) -> None:
    unknown: dict[str, Location] = {}
    for node in nodes:
        if node.target is not operator.getitem and not rule_for(node.target):
            unknown.setdefault(f"{node.target} is not supported", locate(node, default))
    for message, location in unknown.items():
        error = UnsupportedError(message, location)
        error.related += [(place, text) for text, place in unknown.items()][1:]
        raise error


class _Lowering:
    def __init__(self, builder: graph.Graph, fixed: Mapping[Any, int]) -> None:
        self.builder, self.default = builder, builder.location
        self.types: list[ir.Type] = []
        self.fixed = fixed
        self.symbols: dict[Any, Any] = dict(fixed)
        self.values: dict[Any, Any] = {}
        self.watched: list[Location] = []
        self.overflow = pypto.zeros(1, dtype=pypto.DT_INT32)

    def argument(self, shape: Sequence[Any], dtype: DataType, name: str) -> Any:
        static = [sizes.constant(size, self.fixed) for size in shape]
        if len(static) > _ptoc.MAX_RANK:
            raise UnsupportedError(f"'{name}' has rank {len(static)}, above {_ptoc.MAX_RANK}")
        self.types.append(ir.Type(dtype.element, "memref", tuple(static) or (1,)))
        buffer = self.builder.argument(self.types[-1], name)
        result = tensor.from_argument(buffer, name, TileOpFormat.TILEOP_ND)
        for size, actual in zip(shape, result.shape, strict=False):
            if symbol := sizes.symbol_of(size):
                self.symbols.setdefault(symbol, actual)
        return result

    def buffer(self, node: Any) -> Any:
        fake = value_of(node)
        shape = [fake.shape[axis] for axis in memory_order(fake)]
        return self.argument(shape, given_type(fake), node.name)

    def wanted(self, fake: Any) -> Wanted:
        shape = [scalar.simplify(sizes.evaluate(size, self.symbols)) for size in fake.shape]
        return Wanted(
            shape or [1], pypto.DT_FP32 if is_float_scalar(fake) else held_type(fake.dtype)
        )

    def watch(self, estimate: Any) -> None:
        self.watched.append(self.builder.location)
        beyond = pypto.abs(cast(estimate, pypto.DT_FP32)) >= INTEGER_LIMIT
        beyond = cast(beyond, pypto.DT_INT32)
        for axis in range(beyond.dim):
            beyond = pypto.amax(beyond, axis, keepdim=True)
        first = reshaped(beyond, [1]) * len(self.watched)
        self.overflow = pypto.where(self.overflow > 0, self.overflow, first)

    def fitted(self, result: Any, fake: Any, name: str) -> Any:
        """A rule's result, with the dtype and the very sizes that PyTorch expects."""
        if result is None or fake is None:
            return None
        if isinstance(fake, list | tuple):
            return [self.fitted(*pair, name) for pair in zip(result, fake, strict=True)]
        shape, dtype = self.wanted(fake)
        result = cast(result, dtype)
        if len(shape) > _ptoc.MAX_RANK:
            return result
        if result.dim != len(shape) or not _may_agree(result.shape, shape):
            result = reshaped(result, shape)
        if tensor.type_of(result) != tensor.tensor_type(shape, dtype):
            result = pypto.view(result, shape, [0] * len(shape))
        result = tensor.with_sizes(result, shape)
        tensor.set_name(result, name)
        return result

    def take_input(self, node: Any, stored: Any) -> None:
        order = memory_order(fake := value_of(node))
        if fake.dtype is torch.int64 and not is_empty(fake):
            self.builder.location = locate(next(iter(node.users), node), self.default)
            self.watch(stored)
        stored = pypto.permute(stored, [*map(order.index, range(len(order)))] or [0])
        self.values[node] = self.fitted(stored, fake, node.name)

    def operand(self, node: Any) -> Any:
        if node not in self.values:
            return sizes.evaluate(value_of(node), self.symbols)
        if self.values[node] is None:
            source, which = node.args
            raise UnsupportedError(f"result {which} of {source.target} is not supported")
        return self.values[node]

    def apply(self, rule: Rule, node: Any, wanted: Wanted, common: DataType | None) -> Any:
        def operand(source: Any) -> Any:
            return cast(self.operand(source), common) if common else self.operand(source)

        args, kwargs = torch.fx.node.map_arg((node.args, node.kwargs), operand)
        return rule.build(wanted, *args, **kwargs)

    def compute(self, node: Any) -> Any:
        fake, rule = value_of(node), rule_for(node.target)
        first = fake[0] if isinstance(fake, list | tuple) else fake
        wanted = self.wanted(first)
        if fake is first and is_empty(fake):
            return pypto.zeros([0] if _is_too_deep(node) else wanted.shape, dtype=wanted.dtype)
        if rule is None:  # one of several results
            return self.values[node.args[0]][node.args[1]]
        common = _common_type(node, rule) if rule.promotes else None
        if not rule.any_rank and any(map(_is_too_deep, (node, *node.all_input_nodes))):
            raise UnsupportedError(f"{node.target} is not supported above rank {_ptoc.MAX_RANK}")
        if rule.converts and first.dtype is torch.int64 and _has_floats(node.args[0]):
            real = wide(self.operand(node.args[0]))
            self.watch(real := pypto.where(pypto.isfinite(real), real, 0))  # else it is undefined
            return self.fitted(real, fake, node.name)
        if rule.grows and first.dtype is torch.int64:
            roughly = wanted._replace(dtype=pypto.DT_FP32)
            self.watch(self.apply(rule, node, roughly, common and pypto.DT_FP32))
        return self.fitted(self.apply(rule, node, wanted, common), fake, node.name)


def _may_agree(one: Sequence[Any], other: Sequence[Any]) -> bool:
    """Whether shapes of one rank differ only as two ways to compute a size do."""
    return all(
        not (isinstance(a, int) and isinstance(b, int)) or a == b
        for a, b in zip(one, other, strict=True)
    )


def given_type(fake: Any) -> DataType:
    return pypto.DT_FP32 if is_float_scalar(fake) else stored_type(fake.dtype)


def _has_floats(node: Any) -> bool:
    return bool(value_of(node).dtype.is_floating_point)


def _is_too_deep(node: Any) -> bool:
    return is_tensor(node) and value_of(node).dim() > _ptoc.MAX_RANK


def _common_type(node: Any, rule: Rule) -> DataType:
    """The type that PyTorch computes in: the result's, unless that is only a truth value."""
    fake = value_of(node)
    if fake.dtype is not torch.bool:
        return pypto.DT_FP32 if is_float_scalar(fake) else held_type(fake.dtype)
    operands = torch.fx.node.map_arg(node.args, value_of)
    operands = [_example(x) for x in operands if x is not None]
    dtype = torch.result_type(operands[0], operands[-1])
    return held_type(torch.int32 if dtype is torch.bool and rule.grows else dtype)


def _example(operand: Any) -> Any:
    if isinstance(operand, torch.Tensor):
        return torch.empty([1] * operand.dim(), dtype=operand.dtype, device="meta")
    return hint(operand)


def lower(
    name: str, part: Part, integers: Sequence[Any], fixed: Mapping[Any, int], location: Location
) -> Lowered:
    """`integers` are the symbols that are no input's size. `fixed` has every symbol, or none."""
    _refuse_unknown(part.nodes, location)
    builder = graph.Graph(location, verifying.Observers())
    try:
        with graph.building(builder), options.scope(options.current()), builder.new_block() as body:
            with builder.inside(body):
                state = _Lowering(builder, fixed)
                stored = [*map(state.buffer, part.inputs)]
                for symbol in integers:
                    given = state.argument([1], DataType.DT_INT64, str(symbol))
                    state.symbols.setdefault(symbol, given[0])
                for node, buffer in zip(part.inputs, stored, strict=True):
                    state.take_input(node, buffer)
                for node in part.nodes:
                    builder.location = locate(node, location)
                    state.values[node] = state.compute(node)
                    if options.current().recorded:
                        showing.show(f"value {node.name}", state.values[node])
                for node in part.outputs:
                    builder.location, fake = locate(node, location), value_of(node)
                    result = pypto.permute(state.operand(node), memory_order(fake) or [0])
                    state.buffer(node).move(cast(result, given_type(fake)))
                builder.location = location
                state.argument([1], pypto.DT_INT32, "overflow").move(state.overflow)
            builder.entry(name, state.types, body)
    except Error as error:
        raise error.at(builder.location) from error.__cause__
    return Lowered(builder.finish(), state.watched)
