"""Which variables a function may still read, at each of its statements.

Programs reuse names freely. Forgetting the dead ones keeps loops from carrying them, and tells
which tiles must outlive their task.
"""

import ast
import functools
from collections.abc import Sequence

Names = frozenset[str]


def _names(node: ast.AST | None, context: type) -> Names:
    nodes = ast.walk(node) if node else ()
    return frozenset(n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context))


class Liveness:
    def __init__(self, function: ast.FunctionDef, ignored: ast.stmt | None = None) -> None:
        """What the `ignored` statement reads does not count."""
        self._ignored = ignored
        self.before: dict[ast.stmt, Names] = {}
        self.after: dict[ast.stmt, Names] = {}
        self.between_iterations: dict[ast.stmt, Names] = {}
        nested = (ast.FunctionDef, ast.Lambda, ast.GeneratorExp)
        inner = [n for n in ast.walk(function) if isinstance(n, nested) and n is not function]
        self._always = frozenset[str]().union(*(_names(node, ast.Load) for node in inner))
        self._block(function.body, self._always, self._always, self._always)

    def _block(
        self, body: Sequence[ast.stmt], live: Names, broken: Names, continued: Names
    ) -> Names:
        for node in reversed(body):
            self.after[node] = live
            live = self.before[node] = self._statement(node, live, broken, continued) | self._always
        return live

    def _statement(self, node: ast.stmt, live: Names, broken: Names, continued: Names) -> Names:
        match node:
            case self._ignored:
                return live
            case ast.If(test, body, orelse):
                arms = [self._block(arm, live, broken, continued) for arm in (body, orelse)]
                return _names(test, ast.Load).union(*arms)
            case ast.For() | ast.While():
                head = self._block(node.orelse, live, broken, continued)
                head |= _names(getattr(node, "test", None), ast.Load)
                target = _names(getattr(node, "target", None), ast.Store)
                known = self.between_iterations.get(node)  # from the first look at a loop around
                head |= (
                    known
                    if known is not None
                    else self._block(node.body, head, live, head) - target
                )
                self.between_iterations[node] = head
                self._block(node.body, head, live, head)
                return head | _names(getattr(node, "iter", None), ast.Load)
            case ast.With(items, body):
                named = frozenset[str]().union(*(_names(item, ast.Store) for item in items))
                live = self._block(body, live, broken, continued) - named
                return live.union(*(_names(item, ast.Load) for item in items))
            case ast.Break():
                return broken
            case ast.Continue():
                return continued
            case ast.Assign() | ast.AnnAssign() if node.value:
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                live = live.difference(*(_names(target, ast.Store) for target in targets))
                return live.union(*(_names(part, ast.Load) for part in (*targets, node.value)))
        return live | _names(node, ast.expr_context)


of = functools.lru_cache(maxsize=1024)(Liveness)


def is_wasted(function: ast.FunctionDef, assignment: ast.stmt, name: str) -> bool:
    """Whether no other statement reads what this one gives to a name."""
    return name not in of(function, assignment).after.get(assignment, {name})
