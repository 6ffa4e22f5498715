"""Partial evaluation of statements and calls: what is known now runs, and the rest becomes IR."""

import ast
import contextlib
import functools
import inspect
import operator
from collections.abc import Iterator, Mapping, Sequence
from types import FunctionType, MethodType, ModuleType
from typing import Any

from .._core import options, source
from .._core.arguments import is_host_tensor
from .._core.dependencies import is_random
from .._core.errors import CompileError, Error, UnsupportedError
from .._core.objects import Opaque
from . import liveness, scalar
from .expressions import BINARY, Expressions
from .graph import Graph
from .scopes import Closure, Scope

_MOST_CALLERS = 8  # shown under an error


class _Jump(BaseException):
    """Unwinds for `break`, `continue` or `return`."""

    def __init__(self, keyword: str, value: object = None) -> None:
        self.keyword = keyword
        self.value = value


class Evaluator(Expressions):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._raised: BaseException | None = None  # by the user's own `raise` or `assert`

    def evaluate(self, function: FunctionType, variables: Mapping[str, object]) -> object:
        """Evaluates a function's body with these parameters, and gives what it returns."""
        token = options.invoke.set(self.call)
        try:
            return self._enter(definition(function), function, None, variables)
        finally:
            options.invoke.reset(token)

    def iterate(self, node: ast.For, iterable: Any) -> None:
        """Runs a `for` statement now. A language builds its run-time loops here instead."""
        self._unroll(node, map(functools.partial(self.assign, node.target), iterable))

    # ---- Calls ----

    def call(self, function: Any, args: Sequence[object], kwargs: dict[str, object]) -> object:
        """Inlines the user's functions, and simply calls all others."""
        if isinstance(function, MethodType):
            return self.call(function.__func__, [function.__self__, *args], kwargs)
        if isinstance(function, functools.partial):
            return self.call(function.func, [*function.args, *args], function.keywords | kwargs)
        if isinstance(function, Closure):
            variables = _bind(function.__name__, function.signature, args, kwargs)
            return self._enter(function.node, function.scope.origin, function.scope, variables)
        if source.is_readable(function) and (node := source.read(function)):
            signature = inspect.signature(function, follow_wrapped=False)
            variables = _bind(function.__name__, signature, args, kwargs)
            return self._enter(node, function, None, variables)
        if source.is_readable(method := inspect.getattr_static(type(function), "__call__", None)):
            return self.call(method, [function, *args], kwargs)
        if is_random(function) and any(region.repeats for region in self.graph.regions):
            raise UnsupportedError(
                "this would draw one number for all iterations of a run-time loop; draw it before"
            )
        if not isinstance(function, FunctionType) or not source.is_own(function):
            self.hand(function, *args, *kwargs.values())
        return function(*args, **kwargs)

    def _enter(
        self,
        node: source.FunctionNode,
        origin: FunctionType,
        parent: Scope | None,
        variables: Mapping[str, object],
    ) -> object:
        caller = self.graph.location
        self.use(origin)
        self.scopes.append(Scope(origin, source.local_names(node).union(variables), parent))
        self.scope.node, self.scope.arguments = node, variables
        try:
            for name, value in variables.items():
                self.bind(name, value)
            if isinstance(node, ast.Lambda):
                return self.visit(node.body)
            return self._function_body(node.body)
        except _Jump as jump:
            self.graph.location = caller
            return jump.value
        except Exception as exception:
            error = self._located(exception)
            if (
                isinstance(error, Error)
                and len(self.scopes) > 1
                and len(error.related) < _MOST_CALLERS
            ):
                error.related.append((caller, "called from here"))
            raise error from error.__cause__
        finally:
            self.scopes.pop()

    def _function_body(self, statements: Sequence[ast.stmt]) -> object:
        self._block(statements)
        return None

    def _located(self, exception: Exception) -> Exception:
        """What the user raised keeps its type; all else becomes one of ours."""
        if exception is self._raised:
            return exception
        if isinstance(exception, Error):
            return exception.at(self.graph.location)
        error = CompileError(f"{type(exception).__name__}: {exception}", self.graph.location)
        error.__cause__ = None if isinstance(exception, RecursionError) else exception
        return error

    def define(self, node: source.FunctionNode) -> object:
        arguments, kinds = node.args, inspect.Parameter
        named: list[tuple[ast.arg, Any]] = [
            (arg, kinds.POSITIONAL_ONLY) for arg in arguments.posonlyargs
        ]
        named += [(arg, kinds.POSITIONAL_OR_KEYWORD) for arg in arguments.args]
        defaults = [*[None] * (len(named) - len(arguments.defaults)), *arguments.defaults]
        rows: list[tuple[ast.arg | None, Any, ast.expr | None]] = [
            *((arg, kind, default) for (arg, kind), default in zip(named, defaults, strict=True)),
            (arguments.vararg, kinds.VAR_POSITIONAL, None),
            *(
                (arg, kinds.KEYWORD_ONLY, default)
                for arg, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
            ),
            (arguments.kwarg, kinds.VAR_KEYWORD, None),
        ]
        parameters = [
            inspect.Parameter(
                arg.arg, kind, default=self.visit(default) if default else kinds.empty
            )
            for arg, kind, default in rows
            if arg
        ]
        return Closure(node, inspect.Signature(parameters), self.scope)

    def _FunctionDef(self, node: ast.FunctionDef) -> None:
        decorators = [self.visit(decorator) for decorator in node.decorator_list]
        function = self.define(node)
        for decorator in reversed(decorators):
            function = self.call(decorator, [function], {})
        self.bind(node.name, function)

    # ---- Assignment ----

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.bind(name, value)
            case ast.Tuple(targets) | ast.List(targets):
                self._unpack(targets, list(value))
            case ast.Attribute(owner, name):
                self.set_attribute(self.visit(owner), name, value)
            case ast.Subscript(owner, key):
                self._written(owner)[self.visit(key)] = value

    def set_attribute(self, owner: object, name: str, value: object) -> None:
        if self.graph.regions and isinstance(owner, ModuleType | type | FunctionType):
            raise UnsupportedError(
                f"a run-time loop or branch cannot change '{name}', which lies outside the kernel"
            )
        setattr(owner, name, value)

    def _written(self, node: ast.expr) -> Any:
        """Evaluates `x` in `x[...] = value`."""
        owner = self.visit(node)
        if is_host_tensor(owner) and any(r.began_after(owner) for r in self.graph.regions):
            raise UnsupportedError("a run-time loop or branch cannot change a NumPy or torch array")
        return owner

    def replaces_output(self, argument: object, value: object) -> bool:
        """Whether a parameter's name no longer leads to memory that the kernel's caller sees."""
        return False

    def _check_rebinding(self, node: ast.stmt, targets: Sequence[ast.expr]) -> None:
        """`out = x` was meant as `out[:] = x`, if nothing reads `out` afterwards."""
        scope = self.scope
        for target in targets:
            if isinstance(target, ast.Tuple | ast.List):
                self._check_rebinding(node, target.elts)
            name = target.id if isinstance(target, ast.Name) else ""
            if (
                name in scope.arguments
                and isinstance(scope.node, ast.FunctionDef)
                and self.replaces_output(scope.arguments[name], scope.variables[name])
                and liveness.is_wasted(scope.node, node, name)
            ):
                raise self.lost_write(
                    f"this only rebinds the name '{name}', and nothing reads it afterwards; "
                    f"to write the tensor, use `{name}[:] = ...`"
                )

    lost_write: type[CompileError] = CompileError

    def _unpack(self, targets: Sequence[ast.expr], values: list[object]) -> None:
        for at, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(values) >= len(targets) - 1:
                end = len(values) - (len(targets) - at - 1)
                values[at:end] = [values[at:end]]
        if len(values) != len(targets):
            raise CompileError(f"cannot unpack {len(values)} values into {len(targets)} names")
        for target, value in zip(targets, values, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, value)

    def _Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self.assign(target, value)
        self._check_rebinding(node, node.targets)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.visit(node.value))
            self._check_rebinding(node, [node.target])

    def _AugAssign(self, node: ast.AugAssign) -> None:
        def apply(old: object, in_place: bool = True) -> object:
            operation = getattr(operator, f"__{'i' * in_place}{BINARY[type(node.op)]}__")
            return self.apply(operation, old, self.visit(node.value))

        match node.target:
            case ast.Name(name):
                self.bind(name, apply(self.visit(node.target)))
                self._check_rebinding(node, [node.target])
            case ast.Attribute(value, name):
                owner = self.visit(value)
                self.set_attribute(owner, name, apply(getattr(owner, name)))
            case ast.Subscript(value, index):
                owner, key = self._written(value), self.visit(index)
                owner[key] = apply(owner[key], in_place=not isinstance(owner, Opaque))

    def _Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            match target:
                case ast.Name(name):
                    del self.scope.variables[name]
                case ast.Subscript(owner, key):
                    del self.visit(owner)[self.visit(key)]
                case _:
                    raise UnsupportedError("'del' is supported only for a name or an item")

    # ---- Control flow ----

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.visit(statement)

    def _run_time_block(self, statements: Sequence[ast.stmt]) -> None:
        try:
            self._block(statements)
        except _Jump as jump:
            raise UnsupportedError(
                f"'{jump.keyword}' is not supported inside a run-time loop or branch"
            ) from None

    def _If(self, node: ast.If) -> None:
        condition = self.visit(node.test)
        block = self._run_time_block if scalar.is_unknown(condition) else self._block
        self.choose(condition, lambda: block(node.body), lambda: block(node.orelse))

    def _For(self, node: ast.For) -> None:
        self.iterate(node, self.visit(node.iter))

    def _While(self, node: ast.While) -> None:
        self._unroll(node, iter(lambda: bool(self.visit(node.test)), False))

    def _unroll(self, node: ast.For | ast.While, iterations: Iterator[object]) -> None:
        location = self.graph.location
        for _ in iterations:
            self.graph.location = location
            self.graph.count_iteration()
            try:
                self._block(node.body)
            except _Jump as jump:
                if jump.keyword == "return":
                    raise
                self.graph.location = location
                if jump.keyword == "break":
                    return
        self._block(node.orelse)

    def _With(self, node: ast.With) -> None:
        jump = None
        with contextlib.ExitStack() as stack:
            for item in node.items:
                value = stack.enter_context(self.visit(item.context_expr))
                if item.optional_vars:
                    self.assign(item.optional_vars, value)
            try:
                self._block(node.body)
            except _Jump as leaving:  # which is no failure, as far as the managers know
                jump = leaving
        if jump:
            raise jump

    def _Return(self, node: ast.Return) -> None:
        raise _Jump("return", node.value and self.visit(node.value))

    def _Break(self, node: ast.Break) -> None:
        raise _Jump("break")

    def _Continue(self, node: ast.Continue) -> None:
        raise _Jump("continue")

    def _Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def _Pass(self, node: ast.stmt) -> None:
        pass

    _Nonlocal = _Pass  # source.local_names has taken it into account

    def _Assert(self, node: ast.Assert) -> None:
        condition = self.visit(node.test)
        if not scalar.is_unknown(condition) and condition:
            return
        message = str(self.visit(node.msg)) if node.msg else f"not true: {ast.unparse(node.test)}"
        if scalar.is_unknown(condition):
            self.graph.require(scalar.to_condition(condition), message.replace("{}", "{ }"))
        else:
            self._raise(AssertionError(message))

    def _Raise(self, node: ast.Raise) -> None:
        exception = self.visit(node.exc) if node.exc else RuntimeError("nothing to raise again")
        self._raise(exception() if isinstance(exception, type) else exception)

    def _raise(self, exception: BaseException) -> None:
        note = "raised while compiling"
        if self.graph.regions:
            note += ", which evaluates both arms of a run-time branch; `assert` checks at run time"
        exception.add_note(self.graph.location.describe(note))
        self._raised = exception
        raise exception


def definition(function: FunctionType) -> ast.FunctionDef:
    node = source.read(function)
    if not isinstance(node, ast.FunctionDef):
        raise CompileError(
            f"cannot read the source of '{function.__name__}'; "
            "define it with `def`, in a file, a notebook or at the prompt, and not through `exec`"
        )
    return node


def _bind(
    name: str, signature: inspect.Signature, args: Sequence[object], kwargs: dict[str, object]
) -> dict[str, object]:
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError as error:
        raise CompileError(f"{name}(): {error}") from None
    bound.apply_defaults()
    return bound.arguments
