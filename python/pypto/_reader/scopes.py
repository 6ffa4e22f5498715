"""The variables of the functions being evaluated."""

import builtins
import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from .._core import options, source
from .._core.errors import CompileError
from .._core.objects import Opaque


class Variables(dict[str, object]):
    """Unlike a dict of the user's, it may gain entries inside a run-time loop or branch."""


@dataclass(eq=False)
class Scope(Opaque):
    """One call of a function, or one comprehension."""

    origin: FunctionType  # the real function that it is, or lies within
    own: frozenset[str]  # the names that are bound here
    parent: "Scope | None" = None
    variables: Variables = field(default_factory=Variables)
    node: source.FunctionNode | None = None  # of a function, with what it was called with
    arguments: Mapping[str, object] = field(default_factory=dict)

    def holder(self, name: str) -> "Scope | None":
        scope: Scope | None = self
        while scope is not None and name not in scope.own:
            scope = scope.parent
        return scope

    def lookup(self, name: str) -> object:
        if holder := self.holder(name):
            if name not in holder.variables:
                raise CompileError(f"'{name}' is used before it is assigned")
            return holder.variables[name]
        free = self.origin.__code__.co_freevars
        if name in free and self.origin.__closure__:
            return self.origin.__closure__[free.index(name)].cell_contents
        for table in (self.origin.__globals__, vars(builtins)):
            if name in table:
                return table[name]
        raise CompileError(f"'{name}' is not defined")


class Closure(Opaque):
    """A function or a lambda that was defined while a kernel was being read."""

    __slots__ = ("__dict__", "node", "scope", "signature")  # functools.wraps copies the dict

    def __init__(self, node: source.FunctionNode, signature: inspect.Signature, scope: Scope):
        self.__name__: str = getattr(node, "name", "<lambda>")
        self.node = node
        self.signature = signature
        self.scope = scope

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return options.invoke.get()(self, args, kwargs)
