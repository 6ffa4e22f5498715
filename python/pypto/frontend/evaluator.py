"""What the tensor language adds to the source reader: its loops, and names for its tensors."""

import ast
import functools
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from .._core import options, source
from .._core.errors import CompileError, UnsupportedError
from .._reader import evaluator, real, regions, scalar
from .._reader.scalar import Int, SymbolicScalar
from . import merge, shaping, tensor
from .graph import Graph
from .loops import Iteration, Loop
from .tensor import Tensor

merge.register()


@functools.lru_cache(maxsize=1024)
def _state_taken_by(function: source.FunctionNode, node: ast.Assign) -> str | None:
    """The name in `state = first[key]`, if the function also has `last[key] = state`.

    PyPTO's recurrences begin and end so, and update `state[:]` in between. Since the result has a
    place of its own, the subscript is a copy.
    """
    match node:
        case ast.Assign([ast.Name(name)], ast.Subscript(first, key)):
            pass
        case _:
            return None
    carried = stored = False
    for loop in (part for part in ast.walk(function) if isinstance(part, ast.For)):
        for part in ast.walk(loop) if loop.lineno > node.lineno else ():
            match part:
                case ast.Assign([ast.Subscript(ast.Name(id), ast.Slice(None, None, None))]):
                    carried |= id == name
    for part in ast.walk(function) if carried else ():
        match part:
            case ast.Assign([ast.Subscript(last, place)], ast.Name(id)) if id == name:
                stored |= ast.dump(place) == ast.dump(key) and ast.dump(last) != ast.dump(first)
    return name if stored else None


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
        if isinstance(value, Tensor):
            tensor.set_name(value, name)

    def replaces_output(self, argument: object, value: object) -> bool:
        if not isinstance(argument, Tensor) or not tensor.storage_of(argument)._is_argument:
            return False
        if isinstance(value, Tensor):
            return tensor.storage_of(value) is not tensor.storage_of(argument)
        return real.is_number(value)

    def _Assign(self, node: ast.Assign) -> None:
        super()._Assign(node)
        takes_part = isinstance(node.value, ast.Subscript) and self.scope.node
        if takes_part and (name := _state_taken_by(takes_part, node)):
            state = self.scope.lookup(name)
            self.bind(name, shaping.clone(state) if isinstance(state, Tensor) else state)

    def iterate(self, node: ast.For, iterable: Any) -> None:
        if isinstance(iterable, Loop):
            self._run_time_loop(node, iterable)
        else:
            super().iterate(node, iterable)

    def _run_time_loop(self, node: ast.For, loop: Loop) -> None:
        if node.orelse:
            raise UnsupportedError("'else' is not supported after a pypto.loop")
        target = next(part.id for part in ast.walk(node.target) if isinstance(part, ast.Name))

        def iteration(index: Int, covered: Int, item: object) -> None:
            self.assign(node.target, item)
            self.graph.iterations.append(Iteration(index, loop.start, loop.stop, covered))
            try:
                self._run_time_block(node.body)
            finally:
                self.graph.iterations.pop()

        def body(factor: int, first: SymbolicScalar) -> None:
            if loop.gives_width:
                iteration(first, loop.step * factor, (first, loop.step * factor))
                return
            for copy in range(factor):
                index = first + copy * loop.step
                iteration(index, loop.step, index)

        if loop.has_one_iteration():  # programs write loop(1) for a scope, which may change shapes
            with options.scope(options.current()):
                body(1, scalar.wrap(loop.start))
            return
        for factor, bounds in loop.tiers():
            names = (loop.name, loop.index_name or target)
            regions.loop(self.scopes, bounds, names, functools.partial(body, factor))
