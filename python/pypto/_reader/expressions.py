"""Partial evaluation of expressions: Python's own meaning, over real objects and symbolic ones."""

import ast
import builtins
import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any

from .._core import source
from .._core.arguments import is_host_tensor
from .._core.dependencies import Usage
from .._core.errors import CompileError, UnsupportedError
from .._core.objects import Opaque
from . import real, regions, scalar, showing
from .graph import Graph
from .merge import Lost
from .scalar import SymbolicScalar
from .scopes import Scope

# The operator module's name for each; `i` before it gives the augmented form.
BINARY = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul", ast.LShift: "lshift",
    ast.RShift: "rshift", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
}  # fmt: skip
_CONVERSIONS: dict[int, Callable[[object], str]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}
_HEADER = ("shape", "dtype", "ndim")
_NEED_A_FRAME = (eval, exec, globals, locals, super)


def _not(value: Any) -> object:
    return value == 0 if scalar.is_unknown(value) else not value


def invert(value: Any) -> object:
    """`~` of a condition is its opposite, whether or not it is known now."""
    return not value if isinstance(value, bool) else ~value


def contains(items: Any, item: object) -> object:
    listed = items if isinstance(items, list | tuple) else ()
    if not any(map(real.is_unknown, (item, *listed))):
        return item in items
    return functools.reduce(operator.or_, (item == other for other in items), False)


def _equal(a: Any, b: Any) -> object:
    """Also compares shapes that have dynamic axes."""
    sequences = type(a) is type(b) and isinstance(a, list | tuple) and len(a) == len(b)
    if sequences and any(map(scalar.is_unknown, (*a, *b))):
        return functools.reduce(operator.and_, map(operator.eq, a, b))
    return a == b


def _unequal(a: Any, b: Any) -> object:
    return _not(_equal(a, b)) if isinstance(a, list | tuple) else a != b


_UNARY: dict[type, Callable[[Any], object]] = {
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: invert, ast.Not: _not,
}  # fmt: skip
_COMPARE: dict[type, Callable[[Any, Any], object]] = {
    ast.Eq: _equal, ast.NotEq: _unequal, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Is: operator.is_, ast.IsNot: operator.is_not,
    ast.In: lambda item, items: contains(items, item),
    ast.NotIn: lambda item, items: _not(contains(items, item)),
}  # fmt: skip


class Expressions:
    """The half of the evaluator that gives values. `scope` is the innermost of `scopes`."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.scopes: list[Scope] = []
        self.usage = Usage()

    @property
    def scope(self) -> Scope:
        return self.scopes[-1]

    def call(self, function: Any, args: Sequence[object], kwargs: dict[str, object]) -> object:
        raise NotImplementedError

    def define(self, node: source.FunctionNode) -> object:
        raise NotImplementedError

    def assign(self, target: ast.expr, value: object) -> None:
        raise NotImplementedError

    def operate(self, operation: Callable[..., object], *operands: Any) -> object:
        """Applies a function of the `operator` module. A language may give it another meaning."""
        return operation(*operands)

    def use(self, value: object) -> None:
        if not isinstance(value, Opaque):
            self.usage.used[id(value)] = value

    def hand(self, *values: object) -> None:
        """They go to code that is not read."""
        for value in values:
            if not isinstance(value, Opaque | int | float | str):
                self.usage.handed[id(value)] = value

    def apply(self, operation: Callable[..., object], *operands: Any) -> object:
        self.hand(*operands)
        return self.operate(operation, *operands)

    def visit(self, node: ast.expr | ast.stmt) -> Any:
        """Evaluates a node at its own location. After an exception, that location stays."""
        outer = self.graph.location
        if not self.graph.pinned:
            self.graph.location = source.locate(self.scope.origin.__code__.co_filename, node)
        handler = getattr(self, f"_{type(node).__name__}", None)
        if handler is None:
            raise UnsupportedError(f"'{type(node).__name__.lower()}' is not supported in a kernel")
        value = handler(node)
        if isinstance(value, Lost):
            value.fail(f"'{ast.unparse(node)}'")
        self.use(value)
        self.graph.location = outer
        return value

    def choose(
        self, condition: Any, then: Callable[[], object], otherwise: Callable[[], object]
    ) -> object:
        if scalar.is_unknown(condition):
            return regions.branch(self.scopes, condition, then, otherwise)
        return then() if condition else otherwise()

    def bind(self, name: str, value: object) -> None:
        holder = self.scope.holder(name)
        if holder is None:
            raise UnsupportedError(f"assigning '{name}', from outside the kernel, is not supported")
        if isinstance(value, SymbolicScalar):
            scalar.set_name(value, name)
        holder.variables[name] = value

    def _Constant(self, node: ast.Constant) -> object:
        return node.value

    def _Name(self, node: ast.Name) -> object:
        value = self.scope.lookup(node.id)
        return self._reached(value, node, outside=self.scope.holder(node.id) is None)

    def _reached(self, value: object, node: ast.expr, outside: bool = False) -> object:
        """What lies `outside` the kernel is not carried, so no loop or branch may change it."""
        if not self.graph.regions or isinstance(value, Opaque | int | float | str | ModuleType):
            return value
        for region in self.graph.regions if outside else ():
            region.fix(value, ast.unparse(node))
        if isinstance(value, Iterator) and any(r.began_after(value) for r in self.graph.regions):
            raise UnsupportedError(f"the iterator '{ast.unparse(node)}' cannot advance at run time")
        return value

    def _NamedExpr(self, node: ast.NamedExpr) -> object:
        self.bind(node.target.id, value := self.visit(node.value))
        return value

    def _Attribute(self, node: ast.Attribute) -> object:
        used = self.usage.used
        known = len(used)
        owner = self.visit(node.value)
        if (
            node.attr in _HEADER
            and is_host_tensor(owner)
            and len(used) > known
            and next(reversed(used)) == id(owner)
        ):
            used.popitem()  # so far, its elements do not matter
        return self.attribute(owner, node)

    def attribute(self, owner: object, node: ast.Attribute) -> object:
        if isinstance(owner, Opaque):
            return getattr(owner, node.attr)
        if type(owner) is int and node.attr in ("min", "max", "as_variable"):  # static by chance
            owner = SymbolicScalar(owner)
        if isinstance(owner, ModuleType):
            self.usage.attributes[id(owner), node.attr] = owner
        member = getattr(type(owner), node.attr, None)
        if isinstance(member, functools.cached_property) and node.attr not in vars(owner):
            return self.call(member.func, [owner], {})
        if isinstance(member, property) and source.is_readable(member.fget):
            return self.call(member.fget, [owner], {})
        shared = isinstance(owner, ModuleType | type | FunctionType) or member is not None
        return self._reached(getattr(owner, node.attr), node, outside=shared)

    def _Subscript(self, node: ast.Subscript) -> object:
        return self._reached(self.visit(node.value)[self.visit(node.slice)], node)

    def _Slice(self, node: ast.Slice) -> object:
        return slice(*(part and self.visit(part) for part in (node.lower, node.upper, node.step)))

    def _items(self, nodes: Sequence[ast.expr]) -> list[object]:
        items: list[object] = []
        for node in nodes:
            items += self.visit(node.value) if isinstance(node, ast.Starred) else [self.visit(node)]
        return items

    def _List(self, node: ast.List) -> object:
        return self._items(node.elts)

    def _Tuple(self, node: ast.Tuple) -> object:
        return tuple(self._items(node.elts))

    def _Set(self, node: ast.Set) -> object:
        return set(self._items(node.elts))

    def _Dict(self, node: ast.Dict) -> object:
        result: dict[object, object] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            result.update({self.visit(key): self.visit(value)} if key else self.visit(value))
        return result

    def _JoinedStr(self, node: ast.JoinedStr) -> object:
        return "".join(map(self.visit, node.values))

    def _FormattedValue(self, node: ast.FormattedValue) -> object:
        self.hand(value := self.visit(node.value))
        if node.conversion in _CONVERSIONS:
            value = _CONVERSIONS[node.conversion](value)
        return format(value, self.visit(node.format_spec) if node.format_spec else "")

    def _UnaryOp(self, node: ast.UnaryOp) -> object:
        return self.apply(_UNARY[type(node.op)], self.visit(node.operand))

    def _BinOp(self, node: ast.BinOp) -> object:
        apply = getattr(operator, f"__{BINARY[type(node.op)]}__")
        return self.apply(apply, self.visit(node.left), self.visit(node.right))

    def _IfExp(self, node: ast.IfExp) -> object:
        return self.choose(
            self.visit(node.test), lambda: self.visit(node.body), lambda: self.visit(node.orelse)
        )

    def _BoolOp(self, node: ast.BoolOp, first: int = 0) -> object:
        value = self.visit(node.values[first])
        if first + 1 == len(node.values):
            return value
        arms = (lambda: self._BoolOp(node, first + 1), lambda: value)
        return self.choose(value, *(arms if isinstance(node.op, ast.And) else reversed(arms)))

    def _Compare(self, node: ast.Compare) -> object:
        def chain(left: object, at: int) -> object:
            right = self.visit(node.comparators[at])
            holds = self.apply(_COMPARE[type(node.ops[at])], left, right)
            if at + 1 == len(node.ops):
                return holds
            return self.choose(holds, lambda: chain(right, at + 1), lambda: holds)

        return chain(self.visit(node.left), 0)

    def _Lambda(self, node: ast.Lambda) -> object:
        return self.define(node)

    def _Call(self, node: ast.Call) -> object:
        function, args = self.visit(node.func), self._items(node.args)
        kwargs: dict[str, object] = {}
        for keyword in node.keywords:
            value = self.visit(keyword.value)
            for name, item in ({keyword.arg: value} if keyword.arg else value).items():
                if name in kwargs:
                    raise CompileError(f"the keyword '{name}' is given twice")
                kwargs[name] = item
        if any(function is builtin for builtin in _NEED_A_FRAME):
            raise UnsupportedError(f"{function.__name__}() is not supported in a kernel")
        if function is builtins.breakpoint:
            self.breakpoint()
            return None
        if (function is builtins.min or function is builtins.max) and not kwargs:
            items: list[Any] = list(args[0]) if len(args) == 1 else args  # type: ignore[call-overload]
            if any(isinstance(item, SymbolicScalar | real.Real) for item in items):
                return functools.reduce(functools.partial(real.extreme, function.__name__), items)
            return function(items)
        converts = any(function is kind for kind in (int, float, bool)) and len(args) == 1
        if converts and real.is_unknown(args[0]):
            return real.convert(function, args[0])
        if function is SymbolicScalar and not kwargs and [*map(type, args)] == [str]:
            args = [self.visit(ast.copy_location(ast.Name(str(args[0])), node))]  # that variable
        return self.call(function, args, kwargs)

    def breakpoint(self) -> None:
        showing.stop(self.scope.variables)

    def _generate(
        self, clauses: Sequence[ast.comprehension], item: Callable[[], Any]
    ) -> Iterator[Any]:
        """Evaluates the first iterable now, and the rest as items are asked for."""
        targets = [node for clause in clauses for node in ast.walk(clause.target)]
        names = frozenset(node.id for node in targets if isinstance(node, ast.Name))
        scope = Scope(self.scope.origin, names, self.scope)

        def expand(depth: int, values: Any) -> Iterator[Any]:
            for value in values:
                self.graph.count_iteration()
                self.assign(clauses[depth].target, value)
                if not all(self.visit(condition) for condition in clauses[depth].ifs):
                    continue
                if depth + 1 == len(clauses):
                    yield item()
                else:
                    yield from expand(depth + 1, self.visit(clauses[depth + 1].iter))

        def within_scope(items: Iterator[Any]) -> Iterator[Any]:
            while True:
                self.scopes.append(scope)
                try:
                    value = next(items)
                except StopIteration:
                    return
                finally:
                    self.scopes.pop()
                yield value

        return within_scope(expand(0, iter(self.visit(clauses[0].iter))))

    def _GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp) -> Iterator[Any]:
        return self._generate(node.generators, lambda: self.visit(node.elt))

    def _ListComp(self, node: ast.ListComp) -> object:
        return list(self._GeneratorExp(node))

    def _SetComp(self, node: ast.SetComp) -> object:
        return set(self._GeneratorExp(node))

    def _DictComp(self, node: ast.DictComp) -> object:
        return dict(
            self._generate(node.generators, lambda: (self.visit(node.key), self.visit(node.value)))
        )
