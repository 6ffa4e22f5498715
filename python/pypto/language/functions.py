"""Functions and programs, as their decorators leave them. They are read only when compiled."""

import ast
import functools
import inspect
import sys
import textwrap
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .._core import options, source
from .._core.annotated import subscripted
from .._core.errors import CompileError, Error, Location, UnsupportedError
from .._core.objects import Opaque
from .._reader import evaluator, graph
from .types import Annotation, AnyType, DynVar, FunctionType, Level, ParamDirection, Scalar

_IN_CORE = (FunctionType.InCore, FunctionType.AIC, FunctionType.AIV)
_ATTRIBUTES = {"split", "dual_aiv_dispatch", "slot_num"}  # how the cores share its work
_ON_CHIP = (None, Level.AIV, Level.AIC, Level.CORE_GROUP, Level.CHIP_DIE, Level.CHIP)


class Parameter(NamedTuple):
    name: str
    annotation: Annotation | None

    @property
    def direction(self) -> ParamDirection:
        return self.annotation.direction if self.annotation else ParamDirection.In


class External(NamedTuple):
    """Where a function's C++ is. Relative paths start at the file that declares it."""

    sources: Mapping[str, Any]  # for "cube", "vector" or both
    include_dirs: Sequence[Any] = ()
    both_lanes: bool = False


def is_bind_dynamic(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(), "bind_dynamic"), [_, _])):
            return True
    return False


class Function(Opaque):
    """A function of the language. Another calls it; a program or `pl.jit` makes it an entry."""

    def __init__(
        self,
        function: Any,
        func_type: FunctionType,
        surroundings: Mapping[str, object],
        level: Level | None = None,
        role: Any = None,
        external: External | None = None,
        attrs: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(function, types.FunctionType):
            raise CompileError(
                f"this decorator expects a function, not {function!r}", source.caller()
            )
        functools.update_wrapper(self, function)
        source.remember(function)
        self.source, self.name = function, function.__name__
        self.func_type, self.level, self.role = func_type, level, role
        self.external, self.attrs = external, dict(attrs or {})
        self.in_core = func_type in _IN_CORE
        self.location = Location(function.__code__.co_filename, function.__code__.co_firstlineno)
        self.program: Program | None = None  # of which it is a method
        self.text: str | None = None  # that pl.parse made it from
        self._surroundings = dict(surroundings) if surroundings is not function.__globals__ else {}
        parameters = [*inspect.signature(function).parameters.values()]
        self._is_method = bool(parameters) and parameters[0].name == "self"
        self.signature = inspect.Signature(parameters[self._is_method :])

    def __repr__(self) -> str:
        return f"<{self.func_type.name} function {self.name}>"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not graph.in_kernel():
            message = f"'{self.name}' can be called only from a function of pypto.language"
            raise CompileError(message, source.caller())
        return options.invoke.get()(self, args, kwargs)

    def check_callable(self) -> None:
        """Refuses a kind of function that a chip cannot run."""
        if self.level not in _ON_CHIP:
            raise UnsupportedError(f"a chip cannot run '{self.name}', of {self.level}")

    @property
    def requires_runtime_binding(self) -> bool:
        """Whether its body is only `...`, so that a worker must be given a callback for it."""
        body = evaluator.definition(self.source).body
        return (
            all(isinstance(getattr(node, "value", None), ast.Constant) for node in body)
            and ast.unparse(body[-1]) == "..."
        )

    def with_self(self, variables: dict[str, object]) -> dict[str, object]:
        return {"self": self.program, **variables} if self._is_method else variables

    def _evaluated(self, code: Any) -> Any:
        cells = zip(self.source.__code__.co_freevars, self.source.__closure__ or (), strict=True)
        names = self._surroundings | {name: cell.cell_contents for name, cell in cells}
        try:
            return eval(code, self.source.__globals__, names)
        except Error:
            raise
        except Exception as error:
            message = f"cannot evaluate the signature of '{self.name}': {error}"
            raise CompileError(message, self.location) from None

    @functools.cached_property
    def _declared(self) -> dict[str, Any]:
        found = inspect.get_annotations(self.source)
        found = {name: self._evaluated(a) if isinstance(a, str) else a for name, a in found.items()}
        return {name: subscripted(annotation) for name, annotation in found.items()}

    @functools.cached_property
    def annotations(self) -> dict[str, Annotation]:
        """Of the parameters that have one of the language's."""
        found = {n: Scalar[a] if isinstance(a, AnyType) else a for n, a in self._declared.items()}
        return {n: a for n, a in found.items() if isinstance(a, Annotation) and n != "return"}

    @property
    def params(self) -> list[Parameter]:
        return [Parameter(name, self.annotations.get(name)) for name in self.signature.parameters]

    @property
    def return_types(self) -> list[Any]:
        declared = self._declared.get("return")
        return [] if declared is None else list(getattr(declared, "__args__", None) or [declared])

    @functools.cache  # noqa: B019 (functions live as long as their modules)
    def dynamic_axes(self) -> list[tuple[str, int, DynVar]]:
        """Each parameter's, from its annotation and from `x.bind_dynamic(axis, size)`."""
        found = [
            (name, axis, size)
            for name, annotation in self.annotations.items()
            for axis, size in enumerate(annotation.shape or ())
            if isinstance(size, DynVar)
        ]
        for node in filter(is_bind_dynamic, evaluator.definition(self.source).body):
            call: Any = node.value  # type: ignore[attr-defined]
            axis, size = (self._evaluated(ast.unparse(argument)) for argument in call.args)
            if call.func.value.id in self.signature.parameters and isinstance(size, DynVar):
                found.append((call.func.value.id, axis, size))
        return found

    def as_python(self) -> str:
        """Its source, without comments."""
        return ast.unparse(evaluator.definition(self.source))


class Program(Opaque):
    """The functions of a class, which call one another through `self`."""

    def __init__(self, cls: type) -> None:
        self.name = self.__name__ = cls.__name__
        self.text: str | None = None
        self.functions = {f.name: f for f in vars(cls).values() if isinstance(f, Function)}
        if not self.functions:
            raise CompileError(f"the program '{self.name}' has no @pl.function", source.caller())
        for function in self.functions.values():
            function.program = self

    def __getattr__(self, name: str) -> Function:
        if name not in vars(self).get("functions", ()):
            raise AttributeError(f"the program has no function '{name}'")
        return self.functions[name]

    def get_function(self, name: str) -> Function | None:
        return self.functions.get(name)

    def entry(self) -> Function:
        """The function that no other calls; of several, the one that orchestrates."""
        nodes = [
            n for f in self.functions.values() for n in ast.walk(evaluator.definition(f.source))
        ]
        called = {
            n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) == "self"
        }
        roots = [function for name, function in self.functions.items() if name not in called]
        roots = [function for function in roots if not function.in_core] or roots
        if len(roots) != 1:
            names = ", ".join(function.name for function in roots) or "none"
            message = f"'{self.name}' needs one function that no other calls, but has {names}"
            raise CompileError(message, next(iter(self.functions.values())).location)
        return roots[0]

    def as_python(self) -> str:
        methods = "\n\n".join(function.as_python() for function in self.functions.values())
        return f"@pl.program\nclass {self.name}:\n{textwrap.indent(methods, '    ')}"


def surroundings(depth: int = 2) -> Mapping[str, object]:
    """The variables where a decorator is written, and around the class that it is in."""
    frame = sys._getframe(depth)
    in_class = "__qualname__" in frame.f_locals and frame.f_back
    return frame.f_back.f_locals if in_class and frame.f_back else frame.f_locals


def function(
    func: Callable[..., Any] | None = None,
    *,
    type: FunctionType = FunctionType.Opaque,
    level: Level | None = None,
    role: Any = None,
    strict_ssa: bool = False,
    auto_scope: bool = True,
    external_source: Any = None,
    attrs: Mapping[str, Any] | None = None,
) -> Any:
    """Marks a function as part of a program: its orchestration, or a kernel for a core."""
    attrs = dict(attrs or {})
    if unknown := attrs.keys() - _ATTRIBUTES:
        message = f"function: the attribute '{min(unknown)}' is not supported"
        raise UnsupportedError(message, source.caller())
    cores = {FunctionType.AIC: "cube", FunctionType.AIV: "vector"}
    if external_source and type not in cores:
        raise CompileError("external_source expects the type AIC or AIV", source.caller())
    external = External({cores[type]: external_source}) if external_source else None
    if strict_ssa:
        raise UnsupportedError("function: strict_ssa=True is not supported", source.caller())
    kind = FunctionType.InCore if level in _ON_CHIP[1:4] else type
    make = functools.partial(
        Function,
        func_type=kind,
        surroundings=surroundings(),
        level=level,
        role=role,
        external=external,
        attrs=attrs,
    )
    return make if func is None else make(func)


def func_attr(attrs: Mapping[str, Any]) -> None:
    """At the start of a function's body: what `attrs=` of its decorator would say."""
    if unknown := attrs.keys() - _ATTRIBUTES:
        raise UnsupportedError(f"func_attr: the attribute '{min(unknown)}' is not supported")


def inline(func: Callable[..., Any]) -> Function:
    """Marks a function whose body is expanded wherever it is called."""
    return Function(func, FunctionType.Inline, surroundings())


def program(cls: type | None = None, *, strict_ssa: bool = False) -> Any:
    """Makes a program of a class whose methods are marked with `pl.function`."""
    if strict_ssa:
        raise UnsupportedError("program: strict_ssa=True is not supported", source.caller())
    return Program if cls is None else Program(cls)
