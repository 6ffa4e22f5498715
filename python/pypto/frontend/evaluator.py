"""What the tensor language adds to the source reader: its loops, and names for its tensors."""

import ast
import functools
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from .._core import options, source
from .._core.errors import CompileError, UnsupportedError
from .._reader import evaluator, regions, scalar
from .._reader.scalar import Int, SymbolicScalar
from . import merge, tensor
from .graph import Graph
from .loops import Loop, Trip

merge.register()


class Evaluator(evaluator.Evaluator):
    graph: Graph

    def run(self, function: FunctionType, variables: Mapping[str, object]) -> None:
        """Evaluates a kernel's body."""
        if self.evaluate(function, variables) is not None:
            parts = ast.walk(evaluator.definition(function))
            last = [part for part in parts if isinstance(part, ast.Return)][-1]
            raise CompileError(
                "a kernel returns nothing; write its result to a parameter, as in `out[:] = y`",
                source.locate(function.__code__.co_filename, last),
            )

    def bind(self, name: str, value: object) -> None:
        super().bind(name, value)
        if isinstance(value, tensor.Tensor):
            tensor.set_name(value, name)

    def iterate(self, node: ast.For, iterable: Any) -> None:
        if isinstance(iterable, Loop):
            self._run_time_loop(node, iterable)
        else:
            super().iterate(node, iterable)

    def _run_time_loop(self, node: ast.For, loop: Loop) -> None:
        if node.orelse:
            raise UnsupportedError("'else' is not supported after a pypto.loop")
        target = next(part.id for part in ast.walk(node.target) if isinstance(part, ast.Name))

        def trip(index: Int, covered: Int, item: object) -> None:
            self.assign(node.target, item)
            self.graph.trips.append(Trip(index, loop.start, loop.stop, covered))
            try:
                self._run_time_block(node.body)
            finally:
                self.graph.trips.pop()

        def body(factor: int, first: SymbolicScalar) -> None:
            if loop.gives_width:
                trip(first, loop.step * factor, (first, loop.step * factor))
                return
            for copy in range(factor):
                index = first + copy * loop.step
                trip(index, loop.step, index)

        if loop.has_one_trip():  # programs write loop(1) for a scope, which may change shapes
            with options.scope(options.current()):
                body(1, scalar.wrap(loop.start))
            return
        for factor, bounds in loop.tiers():
            names = (loop.name, loop.index_name or target)
            regions.loop(self.scopes, bounds, names, functools.partial(body, factor))
