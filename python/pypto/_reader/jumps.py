"""Run-time `while`, and `break`, `continue` and `return` under run-time conditions.

A jump sets a hidden variable, and whatever it would skip becomes a branch on that variable. Where
the jump is known to be taken or not, these branches fold like any other.
"""

import ast
import functools
from collections.abc import Callable, Iterator, Sequence

from .._core.errors import UnsupportedError
from . import regions, scalar
from .evaluator import Evaluator
from .merge import ABSENT, Lost
from .scalar import Int

# No variable of the user's has these names.
_RETURNED, BROKE, _CONTINUED, _RESULT = "has returned", "has broken", "has continued", "the result"
_NEXT = "next index"
_JUMPS = (_RETURNED, BROKE, _CONTINUED)


def holds(statements: Sequence[ast.AST], kind: type[ast.stmt]) -> bool:
    """Whether a loop with this body has such a jump of its own."""
    for node in statements:
        if isinstance(node, kind):
            return True
        inner = isinstance(node, ast.For | ast.While) and kind is ast.Break
        children = node.orelse if inner else [*ast.iter_child_nodes(node)]  # type: ignore[attr-defined]
        if not isinstance(node, ast.FunctionDef) and holds(children, kind):
            return True
    return False


class JumpingEvaluator(Evaluator):
    """Every `while` is a run-time loop. A language calls `count` for its run-time `for`."""

    def count(self, node: ast.For, start: Int, stop: Int, step: Int) -> None:
        """Builds a loop over a range, whose step is not 0."""
        name = node.target.id if isinstance(node.target, ast.Name) else None

        def iteration(index: Int) -> None:
            self.assign(node.target, index)
            self._iteration(node)

        self._refuse_else(node)
        if holds(node.body, ast.Break) or holds(node.body, ast.Return):
            variables, counter = self.scope.variables, f"{_NEXT} {node.lineno}"

            def goes_on() -> object:
                index = scalar.wrap(variables[counter])
                return self.choose(step > 0, lambda: index < stop, lambda: index > stop)

            def advance() -> None:
                index = scalar.simplify(variables[counter])
                variables[counter] = index + step
                iteration(index)

            variables[counter] = start
            self._repeat(goes_on, advance)
            del variables[counter]
        elif not scalar.is_unknown(step) and step > 0:
            regions.loop(self.scopes, (start, stop, step), (None, name), iteration)
        else:
            span = scalar.wrap(stop - start)
            count = (span + step - scalar.wrap(step).min(1).max(-1)) // step
            regions.loop(
                self.scopes, (0, count, 1), (None, None), lambda t: iteration(start + t * step)
            )

    def _While(self, node: ast.While) -> None:
        self._refuse_else(node)
        self._repeat(lambda: self.visit(node.test), lambda: self._iteration(node))
        endless = isinstance(node.test, ast.Constant) and node.test.value
        if endless and not holds(node.body, ast.Break):
            self.scope.variables[_RETURNED] = True

    def _repeat(self, goes_on: Callable[[], object], iteration: Callable[[], None]) -> None:
        variables = self.scope.variables

        def taken() -> Int:
            iteration()
            leaves = scalar.wrap(variables[BROKE]) | variables[_RETURNED]
            variables[BROKE] = False
            return ~leaves

        def body() -> object:
            variables[_RETURNED] = False
            return self.choose(goes_on(), taken, lambda: False)

        self._build_while(body)

    def _build_while(self, body: Callable[[], object]) -> None:
        regions.repeat(self.scopes, body)

    def _iteration(self, node: ast.For | ast.While) -> None:
        self._block(node.body)
        self.scope.variables[_CONTINUED] = False

    def _unroll(self, node: ast.For | ast.While, iterations: Iterator[object]) -> None:
        variables, more, location = self.scope.variables, True, self.graph.location

        def iteration() -> None:
            nonlocal more
            self.graph.location = location
            if more := next(iterations, ABSENT) is not ABSENT:
                self.graph.count_iteration()
                self._iteration(node)

        while more and not self._has_jumped():
            self._unless_jumped(iteration)
        self._block(node.orelse)
        if holds(node.body, ast.Break):  # one in the `else` belongs to the loop around
            if holds(node.orelse, ast.Break):
                raise UnsupportedError("'break' in both a loop and its 'else' is not supported")
            variables[BROKE] = False

    @staticmethod
    def _refuse_else(node: ast.For | ast.While) -> None:
        if node.orelse:
            raise UnsupportedError("'else' is not supported after a run-time loop")

    def _function_body(self, statements: Sequence[ast.stmt]) -> object:
        variables = self.scope.variables
        variables.update(dict.fromkeys(_JUMPS, False) | {_RESULT: ABSENT})
        self._block(statements)
        self._unless_jumped(lambda: self._return(None))
        return None if variables[_RESULT] is ABSENT else variables[_RESULT]

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for at, statement in enumerate(statements):
            if any(self.scope.variables[jump] is not False for jump in _JUMPS):
                self._unless_jumped(functools.partial(self._block, statements[at:]))
                return
            self.visit(statement)

    _run_time_block = _block

    def _has_jumped(self) -> bool:
        return any(self.scope.variables[jump] is True for jump in _JUMPS)

    def _unless_jumped(self, rest: Callable[[], None]) -> None:
        variables = self.scope.variables
        jump = next((jump for jump in _JUMPS if variables[jump] is not False), None)

        def go_on(jump: str) -> None:
            variables[jump] = False
            self._unless_jumped(rest)

        if jump is None:
            rest()
        elif not self._has_jumped():
            self.choose(variables[jump], lambda: self._jump(jump), lambda: go_on(jump))

    def _jump(self, jump: str) -> None:
        """What has no value here needs none, since no path from here reads it."""
        variables = self.scope.variables
        for name in sorted(self._wanted_later()):
            if isinstance(variables.get(name, ABSENT), Lost):
                variables[name] = ABSENT
        variables[jump] = True

    def _wanted_later(self) -> frozenset[str]:
        """The variables that may be read where this path joins another."""
        return self.scope.own

    def _return(self, value: object) -> None:
        self.scope.variables[_RESULT] = value
        self._jump(_RETURNED)

    def _Return(self, node: ast.Return) -> None:
        self._return(node.value and self.visit(node.value))

    def _Break(self, node: ast.Break) -> None:
        self._jump(BROKE)

    def _Continue(self, node: ast.Continue) -> None:
        self._jump(_CONTINUED)
