"""The backend of torch.compile: a graph becomes programs, which compute all its results.

PyTorch itself only allocates those, takes views of them, and copies the inputs that are scattered
or, for a chip, misaligned.
"""

import contextlib
import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch.nn.attention import SDPBackend, sdpa_kernel

import _ptoc

from .._core import arguments, cache, options as settings, source
from .._core.errors import CompileError, Error, Location, RunError, from_failure
from ..toolkit import profile
from . import decompositions, graphs, lowering, sizes
from .graphs import value_of

_NAME = "model"


def _as_stored(tensor: Any, order: list[int], aligned: bool = False) -> Any:
    """Weights that are mapped from a file need not be aligned, but a chip's must be."""
    if aligned and tensor.data_ptr() % tensor.element_size():
        tensor = tensor.clone()
    if not order:
        return tensor.reshape(1).to(torch.float32 if graphs.is_float_scalar(tensor) else None)
    return (tensor if order == sorted(order) else tensor.permute(order)).contiguous()


class _Program:
    """A part of a graph. It is compiled when it is first run under some options."""

    def __init__(self, part: graphs.Part, symbols: Iterable[Any], location: Location) -> None:
        self._part, self._location = part, location
        self._orders = {x: graphs.memory_order(value_of(x)) for x in (*part.inputs, *part.outputs)}
        shown = {sizes.symbol_of(size) for x in part.inputs for size in value_of(x).shape}
        self._integers = [symbol for symbol in symbols if symbol not in shown]
        self._specialises = False  # some symbol must be a constant, as an image's width must
        self._loaded: dict[Hashable, tuple[cache.Program, list[Location]]] = {}

    def _load(
        self, symbols: Mapping[Any, int], options: settings.Options
    ) -> tuple[cache.Program, list[Location]]:
        fixed = symbols if self._specialises else {}
        if (key := (options, cache.environment(), *fixed.values())) not in self._loaded:
            try:
                with settings.scope(options):
                    lowered = lowering.lower(
                        _NAME, self._part, self._integers, fixed, self._location
                    )
                self._loaded[key] = cache.load(lowered.module, _NAME, options), lowered.watched
            except CompileError:
                if self._specialises or not symbols:
                    raise
                self._specialises = True
                return self._load(symbols, options)
        return self._loaded[key]

    def run(
        self, known: dict[Any, Any], symbols: Mapping[Any, int], options: settings.Options
    ) -> None:
        """Adds its outputs to the tensors that are `known`."""
        program, watched = self._load(symbols, options)
        outputs = []
        for node in self._part.outputs:
            shape = [sizes.evaluate(size, symbols) for size in value_of(node).shape]
            order, dtype = self._orders[node], value_of(node).dtype
            known[node] = torch.empty_permuted(shape, order, dtype=dtype, device="cpu")
            outputs.append(_as_stored(known[node], order))
        overflow = torch.zeros(1, dtype=torch.int32, device="cpu")
        on_chip = (options.target or cache.environment()[0]) != "cpu"
        given = [_as_stored(known[x], self._orders[x], on_chip) for x in self._part.inputs]
        given += [torch.tensor([symbols[symbol]], device="cpu") for symbol in self._integers]
        hosts = [arguments.describe(x, "an input") for x in (*given, *outputs, overflow)]
        try:
            profile.run(program, hosts, options)
        except _ptoc.Failure as failure:
            raise from_failure(failure.args[0].removeprefix(f"{_NAME}: ")) from None
        if (at := int(overflow)) > 0:
            limit = lowering.INTEGER_LIMIT
            raise RunError(f"an int64 value is not between -{limit} and {limit}", watched[at - 1])
        for node, stored in zip(self._part.outputs, outputs, strict=True):
            if graphs.is_float_scalar(known[node]):
                known[node].fill_(float(stored))


class _Graph:
    def __init__(self, module: Any, given: Mapping[str, Any], location: Location) -> None:
        self._given, self._location = given, location
        nodes = [*module.graph.nodes]
        self._placeholders = [node for node in nodes if node.op == "placeholder"]
        self._constants = {
            node: operator.attrgetter(node.target)(module)
            for node in nodes
            if node.op == "get_attr"
        }
        # Where a call gives each symbol: as an argument, or else as the size of one's axis.
        self._symbols: dict[Any, tuple[Any, int | None]] = {}
        for node in self._placeholders:
            held = value_of(node)
            for axis, size in enumerate(held.shape) if graphs.is_tensor(node) else [(None, held)]:
                if (symbol := sizes.symbol_of(size)) is not None and symbol.is_integer:
                    self._symbols.setdefault(symbol, (node, axis))
        self._results = nodes[-1].args[0]
        roots = [graphs.root_of(x) for x in nodes[-1].all_input_nodes if graphs.is_tensor(x)]
        parts = graphs.cut(nodes, roots, len(self._symbols) + 1)
        self._programs = [_Program(part, self._symbols, location) for part in parts]

    @arguments.untraced
    def __call__(self, *args: Any) -> list[Any]:
        known = dict(zip(self._placeholders, args, strict=True)) | self._constants
        symbols = {
            symbol: known[node] if axis is None else known[node].shape[axis]
            for symbol, (node, axis) in self._symbols.items()
        }

        def result(node: Any) -> Any:
            if node not in known and graphs.viewed(node) is None:
                return sizes.evaluate(value_of(node), symbols)
            if node not in known:
                operands, named = torch.fx.node.map_arg((node.args, node.kwargs), result)
                known[node] = node.target(*operands, **named)
            return known[node]

        try:
            options = settings.updated(settings.current(), self._given)
            for program in self._programs:
                program.run(known, symbols, options)
            return [*torch.fx.node.map_arg(self._results, result)]
        except Error as error:
            raise error.at(self._location) from None


def backend(module: Any, inputs: Sequence[Any], options: Mapping[str, Any] | None = None) -> Any:
    """`torch.compile(model, backend="ptoc")`. Its `options` are those of `pypto.options`."""
    given = dict(options or {})
    settings.updated(settings.current(), given)  # refuses an unknown one
    calls = (node for node in module.graph.nodes if node.op.startswith("call"))
    location = graphs.locate(next(calls), source.caller())

    def compile(graph: Any, _: Any) -> Any:
        return make_boxed_func(_Graph(graph, given, location))

    # The gradient of attention comes from its plain formula.
    trains = torch.is_grad_enabled() and any(getattr(x, "requires_grad", False) for x in inputs)
    with sdpa_kernel(SDPBackend.MATH) if trains else contextlib.nullcontext():
        return aot_autograd(fw_compiler=compile, decompositions=decompositions.table())(
            module, inputs
        )
