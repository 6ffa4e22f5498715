"""`pl.jit`: a function that is compiled for each set of shapes, dtypes and scalars it meets."""

import functools
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from .._core import cache, options, source
from .._core.arguments import untraced
from .._core.errors import ArgumentError, CompileError, UnsupportedError, UnsupportedNameError
from .._reader import graph
from ..runtime.runner import RunConfig
from . import compiled, entry, functions
from .compiled import CompiledProgram, LoweredProgram
from .functions import Function
from .types import FunctionType, Level

_MOST_PROGRAMS = 256  # kept loaded for one function


class JITFunction(Function):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._cache: dict[Hashable, CompiledProgram] = {}  # programs clear it by this name
        self._lock = threading.RLock()

    @untraced
    def __call__(self, *args: Any, config: RunConfig | None = None, **kwargs: Any) -> Any:
        """Runs it. Outputs are written in place, and nothing is returned."""
        if graph.in_kernel():
            return super().__call__(*args, **kwargs)
        config = config or RunConfig()
        formals, given = self._bind(args, kwargs, complete=True)
        samples = [*given.values()] if options.current().enable_pass_verify else []
        if config.keeps_files() or samples:
            program = compiled.build(self, formals, config, config.keeps_files(), samples=samples)
        else:
            program = self._find(formals, config)
        if not config.codegen_only:
            program(*given.values(), config=config)
        return None

    @untraced
    def compile(
        self, *args: Any, config: RunConfig | None = None, **kwargs: Any
    ) -> CompiledProgram:
        """Compiles it into a directory of its own, for these samples or else its annotations."""
        formals, _ = self._bind(args, kwargs, complete=False)
        return compiled.build(self, formals, config or RunConfig(), keep=True)

    def lower(self, *args: Any, config: RunConfig | None = None, **kwargs: Any) -> LoweredProgram:
        """Runs every pass, but not the C++ compiler, and leaves no files."""
        formals, _ = self._bind(args, kwargs, complete=False)
        return compiled.lower(self, formals, config or RunConfig())

    def _bind(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], complete: bool
    ) -> tuple[tuple[entry.Formal, ...], dict[str, Any]]:
        try:
            try:
                bound = (self.signature.bind if complete else self.signature.bind_partial)(
                    *args, **kwargs
                )
            except TypeError as error:
                raise ArgumentError(str(error)) from None
            bound.apply_defaults()
            return entry.formals(self, bound.arguments), bound.arguments
        except ArgumentError as error:
            error.related.append((self.location, f"in the parameters of '{self.name}'"))
            raise error.at(source.caller()) from None

    def _find(self, formals: tuple[entry.Formal, ...], config: RunConfig) -> CompiledProgram:
        values = tuple(repr(formal.value) for formal in formals)  # tells -0.0 from 0.0
        devices = config.distributed_config and len(config.distributed_config.device_ids)
        chosen = options.current().isa_root, options.current().recorded
        key = (formals, values, devices, config.target, chosen, cache.environment())
        with self._lock:
            program = self._cache.get(key)
            if program is None or not program.dependencies.unchanged():
                if len(self._cache) >= _MOST_PROGRAMS:
                    del self._cache[next(iter(self._cache))]
                program = self._cache[key] = compiled.build(self, formals, config)
            return program


class _Decorator:
    """`@pl.jit` or `@pl.jit(...)`, and likewise each of its kinds."""

    def __init__(self, func_type: FunctionType, level: Any = None) -> None:
        self._func_type, self._level = func_type, level

    def __call__(
        self,
        func: Callable[..., Any] | None = None,
        *,
        auto_scope: bool = True,
        level: Any = None,
        **others: Any,
    ) -> Any:
        if others:
            raise UnsupportedError(f"jit: '{min(others)}' is not supported", source.caller())
        around = functions.surroundings()
        make = functools.partial(
            JITFunction, func_type=self._func_type, surroundings=around, level=level or self._level
        )
        return make if func is None else make(func)


class _Jit(_Decorator):
    incore = _Decorator(FunctionType.InCore)
    inline = _Decorator(FunctionType.Inline)
    opaque = _Decorator(FunctionType.Opaque)
    host = _Decorator(FunctionType.Orchestration, level=Level.HOST)

    def extern(
        self,
        *,
        core_type: str = "aiv",
        dual_aiv_dispatch: bool = False,
        include_dirs: Sequence[Any] | None = None,
        **paths: Any,
    ) -> Callable[[Callable[..., Any]], JITFunction]:
        """Declares a kernel in C++: by `source`, or by `aic_source` and `aiv_source`."""
        cores = {"aic": ["aic"], "aiv": ["aiv"], "mixed": ["aic", "aiv"]}.get(core_type, [])
        paths = {name: path for name, path in paths.items() if path is not None}
        if len(cores) == 1 and paths.keys() == {"source"}:
            paths = {f"{core_type}_source": paths["source"]}
        fits = cores and paths.keys() == {f"{core}_source" for core in cores}
        if not fits or (dual_aiv_dispatch and core_type != "mixed"):
            raise CompileError(
                "extern expects core_type 'aic' or 'aiv' with a source, or else 'mixed' with "
                "aic_source, aiv_source and perhaps dual_aiv_dispatch",
                source.caller(),
            )
        sources = {"cube" if core == "aic" else "vector": paths[f"{core}_source"] for core in cores}
        return functools.partial(
            JITFunction,
            func_type=FunctionType.InCore,
            surroundings=functions.surroundings(),
            external=functions.External(sources, include_dirs or (), dual_aiv_dispatch),
        )

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedNameError(f"pl.jit.{name} is not supported")


jit = _Jit(FunctionType.Orchestration)
