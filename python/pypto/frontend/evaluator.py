"""What the tensor language adds to the source reader: its loops, and names for its tensors."""

import ast
import contextlib
import functools
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from .._core import options, source
from .._core.errors import CompileError
from .._reader import evaluator, jumps, liveness, real, regions
from .._reader.scalar import SymbolicScalar
from . import merge, shaping, showing, tensor
from .graph import Graph
from .loops import Loop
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


class Evaluator(jumps.JumpingEvaluator):
    graph: Graph

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._branches: list[ast.If] = []  # that are being evaluated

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

    def assign(self, target: ast.expr, value: Any) -> None:
        super().assign(target, value)
        self._record(target, value)

    def _AugAssign(self, node: ast.AugAssign) -> None:
        super()._AugAssign(node)
        if isinstance(node.target, ast.Name):
            self._record(node.target, self.scope.lookup(node.target.id))

    def _record(self, target: ast.expr, value: object) -> None:
        """What is stored in a part of a tensor goes by that tensor's name."""
        if options.current().recorded and not self.graph.pinned:
            named = target.value if isinstance(target, ast.Subscript) else target
            if isinstance(named, ast.Name | ast.Attribute):
                showing.show(f"value {ast.unparse(named)}", value)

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
        """After a `break` or a `return`, the remaining iterations do nothing."""
        self._refuse_else(node)
        target = next(part.id for part in ast.walk(node.target) if isinstance(part, ast.Name))

        def iteration(item: object) -> None:
            self.assign(node.target, item)
            self._iteration(node)

        def body(factor: int, first: SymbolicScalar) -> None:
            with contextlib.closing(loop.items(factor, first)) as items:
                for item in items:
                    self._unless_jumped(functools.partial(iteration, item))

        if loop.has_one_iteration():
            with options.scope(options.current()):
                body(1, SymbolicScalar(loop.start))
        else:
            for factor, bounds in loop.tiers():
                names = (loop.name, loop.index_name or target)
                regions.loop(self.scopes, bounds, names, functools.partial(body, factor))
        self.scope.variables[jumps.BROKE] = False

    _While = evaluator.Evaluator._While  # it runs while compiling

    def _If(self, node: ast.If) -> None:
        self._branches.append(node)
        try:
            super()._If(node)
        finally:
            self._branches.pop()

    def _wanted_later(self) -> frozenset[str]:
        """A branch would copy any other tensor for nothing."""
        after = liveness.of(self.scope.node).after
        later = (after.get(branch, ()) for branch in self._branches)
        return self.scope.own & frozenset[str]().union(*later)
