"""`jit`: compiles a kernel for each variant that is launched, and runs it on the host."""

import inspect
import operator
import re
import sys
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

import _ptoc
from pypto._core import arguments, cache, options, source
from pypto._core.arguments import untraced
from pypto._core.dependencies import Dependencies
from pypto._core.errors import ArgumentError, CompileError, Error, UnsupportedError, from_failure
from pypto._core.objects import Opaque
from pypto._reader import graph
from pypto.toolkit import profile

from ..language.enums import DataType
from ..language.pipeline import PipelineConfig
from . import parameters, platform
from .parameters import Parameter, Shape
from .reading import Reading, Variant
from .tilingkey import TilingKeyError, TilingKeySchema

_MOST_BLOCKS = 32767


class _Compiled(NamedTuple):
    program: cache.Program
    dependencies: Dependencies


class _Call(NamedTuple):
    variant: Variant
    arguments: list[parameters.Argument]


class Kernel(Opaque):
    """Call it, or `kernel[stream, blocks, tiling key, dtypes]`; each part may be left out."""

    def __init__(
        self,
        function: FunctionType,
        surroundings: Mapping[str, object],
        *,
        arch: str | None = None,
        auto_mutex: bool = True,
        name: str | None = None,
        tiling_key: type | None = None,
        datatype: Mapping[str, str] | None = None,
        pipeline: object = None,
        compile_timeout: float | None = None,
    ) -> None:
        source.remember(function)
        self.__name__, self.__doc__ = function.__name__, function.__doc__
        self.function, self.func_name = function, name or function.__name__
        self.arch, self.datatype = arch, dict(datatype or {})
        self.schema = None if tiling_key is None else TilingKeySchema(tiling_key)
        self._auto_mutex, self._pipeline = auto_mutex, pipeline
        self._given = {"host_options": {"compile_timeout": compile_timeout}}
        self._signature = inspect.signature(function)
        postponed = " ".join(a for a in function.__annotations__.values() if isinstance(a, str))
        self._surroundings = {name: v for name, v in surroundings.items() if name in postponed}
        # PyPTO's programs reach these two caches by name, to clear them and to count variants.
        self._kernel_def_by_static_signature: dict[Hashable, list[Parameter]] = {}
        self._compiled_by_signature: dict[Hashable, _Compiled] = {}
        self._lock = threading.Lock()
        names = [*self._signature.parameters, *{*self.datatype.values()}]
        names += self.schema.fields if self.schema else []
        if clash := next((name for name in names if names.count(name) > 1), None):
            raise CompileError(f"'{clash}' names two things: a parameter, a key's field or a dtype")
        if unknown := self.datatype.keys() - self._signature.parameters.keys():
            raise CompileError(f"datatype names {sorted(unknown)}, which are not parameters")

    def __getitem__(self, given: object) -> "Launch":
        items = [*given] if isinstance(given, tuple) else [given]
        dicts = [item for item in items if isinstance(item, Mapping)]
        *stream, blocks = items[: len(items) - len(dicts)] or [1]
        wanted = ["a tiling key"] * bool(self.schema) + ["a dict of dtypes"] * bool(self.datatype)
        if len(dicts) != len(wanted) or len(stream) > 1:
            form = ", ".join(["stream", "blocks", *wanted])
            raise TilingKeyError(f"launch this kernel as {self.func_name}[{form}](...)")
        if not hasattr(blocks, "__index__") or not 1 <= operator.index(blocks) <= _MOST_BLOCKS:
            message = f"the number of blocks is from 1 to {_MOST_BLOCKS}, not {blocks!r}"
            raise ArgumentError(message, source.caller())
        key, dtypes = dicts[0] if self.schema else {}, dicts[-1] if self.datatype else {}
        return Launch(self, operator.index(blocks), self.constants(key, dtypes))

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        self[1](*args, **kwargs)

    def compile(self, *args: Any, **kwargs: Any) -> Path:
        return self[1].compile(*args, **kwargs)

    def mlir(self, *args: Any, **kwargs: Any) -> str:
        return self[1].mlir(*args, **kwargs)

    def constants(self, key: Mapping[str, int], dtypes: Mapping[str, Any]) -> dict[str, Hashable]:
        """The names that a tiling key and the parameters' dtypes define."""
        if self.schema:
            self.schema.validate_concrete(key)
        found: dict[str, Hashable] = {name: int(value) for name, value in key.items()}
        for parameter, name in self.datatype.items():
            dtype = dtypes.get(parameter)
            if not isinstance(dtype, DataType) or found.setdefault(name, dtype) is not dtype:
                wanted = found.get(name, "a dtype such as pl.DT_FP16")
                message = f"the dtype of '{parameter}' is {dtype!r}, but must be {wanted}"
                raise ArgumentError(message, source.caller())
        return found

    def parameters(self, constants: Mapping[str, Hashable]) -> list[Parameter]:
        key = frozenset(constants.items())
        if key not in self._kernel_def_by_static_signature:
            self._kernel_def_by_static_signature[key] = parameters.of(
                self.function, {**self._surroundings, **constants}
            )
        return self._kernel_def_by_static_signature[key]

    def variant(
        self,
        target: str,
        constants: Mapping[str, Hashable],
        shapes: Sequence[Shape | None],
        owners: Sequence[int],
    ) -> Variant:
        if not isinstance(self._pipeline, PipelineConfig | None):
            raise CompileError("pipeline= takes a pl.pipeline.PipelineConfig", source.caller())
        fixed = (self.function, self.func_name, target, self._auto_mutex, self._pipeline)
        return Variant(*fixed, constants, self.parameters(constants), shapes, owners)

    def _bind(self, constants: Mapping[str, Hashable], args: Any, kwargs: Any) -> _Call:
        if graph.in_kernel():
            raise UnsupportedError("calling a kernel from a kernel is not supported; drop its @jit")
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise ArgumentError(f"{self.func_name}(): {error}") from None
        bound.apply_defaults()
        given = [each.accept(bound.arguments[each.name]) for each in self.parameters(constants)]
        memories = [argument.memory or at for at, argument in enumerate(given)]
        owners, shapes = [*map(memories.index, memories)], [argument.shape for argument in given]
        passed = [given[at] for at in sorted({*owners})]
        if sizes := [size for argument in given for size in argument.dynamic_sizes()]:
            passed.append(parameters.memory(np.array(sizes, np.int64), DataType.INT64, "sizes"))
        return _Call(self.variant(platform.target(self.arch), constants, shapes, owners), passed)

    def _program(self, variant: Variant) -> cache.Program:
        chosen = options.updated(options.current(), self._given)._replace(target=variant.target)
        constants = frozenset(variant.constants.items())
        key = (constants, *variant.shapes, *variant.owners, chosen, cache.environment())
        with self._lock:
            compiled = self._compiled_by_signature.get(key)
            if compiled is None or not compiled.dependencies.unchanged():
                reading = Reading(variant)
                program = cache.load(reading.module(), self.function.__name__, chosen)
                compiled = _Compiled(program, Dependencies([self.function], reading.usage))
                self._compiled_by_signature[key] = compiled
            return compiled.program


def _run_error(message: str, name: str) -> Error:
    """At the instruction's line, if it has one. There is only one task, so that is not named."""
    task = r"^task \d+ '\w+' \([^\n]+?:\d+\)(?:, ([^:\n]+))?: ([^\n]+?:\d+): "
    moved = re.sub(
        task, lambda m: f"{m[2]}: {m[1] + ': ' if m[1] else ''}", message.removeprefix(f"{name}: ")
    )
    return from_failure(moved)


class Launch(NamedTuple):
    """A kernel with its number of blocks and its compile-time choices."""

    kernel: Kernel
    blocks: int
    constants: Mapping[str, Hashable]

    @untraced
    def __call__(self, *args: Any, **kwargs: Any) -> None:
        """Runs every block, and returns when they have ended."""
        try:
            call = self.kernel._bind(self.constants, args, kwargs)
            program = self.kernel._program(call.variant)
            assert program.loaded is not None  # a bare kernel cannot stop early
            passed = [*call.arguments, parameters.number(self.blocks, DataType.INT16, "blocks")]
            for argument, written in zip(passed, program.loaded.written(), strict=True):
                if written and not argument.host[3]:
                    raise ArgumentError(f"'{argument.name}' is read-only, but may be written")
                if argument.array is not None:
                    arguments.announce(argument.array, argument.name, written)
            profile.run(program, [argument.host for argument in passed], options.current())
        except _ptoc.Failure as failure:
            raise _run_error(failure.args[0], self.kernel.func_name).at(source.caller()) from None
        except Error as error:
            raise error.at(source.caller()) from error.__cause__

    def compile(self, *args: Any, **kwargs: Any) -> Path:
        """Compiles for these arguments without running, and gives the program's directory."""
        call = self.kernel._bind(self.constants, args, kwargs)
        return self.kernel._program(call.variant).directory

    def mlir(self, *args: Any, **kwargs: Any) -> str:
        """The kernel's IR for these arguments, as pto-as and pto-run take it."""
        return Reading(self.kernel._bind(self.constants, args, kwargs).variant).module().text(False)


def jit(function: Callable[..., None] | None = None, /, **given: Any) -> Any:
    """Makes a function a kernel. The keywords are those of `Kernel`."""
    surroundings = sys._getframe(1).f_locals

    def decorate(function: Callable[..., None]) -> Kernel:
        function = function.function if isinstance(function, Kernel) else function
        try:
            if not isinstance(function, FunctionType):
                raise CompileError(f"jit expects a function, not {function!r}")
            if unknown := given.keys() - inspect.signature(Kernel).parameters.keys():
                raise UnsupportedError(f"jit: {min(unknown)}= is not supported")
            return Kernel(function, surroundings, **given)
        except Error as error:
            raise error.at(source.caller()) from None

    return decorate if function is None else decorate(function)
