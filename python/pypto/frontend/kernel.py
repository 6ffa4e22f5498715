"""`pypto.frontend.jit`: reads a function when it is first called, compiles it and runs it."""

import functools
import inspect
import operator
import sys
import threading
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, TypeAlias, overload

import numpy as np

import _ptoc

from .._core import arguments, cache, ir, options, source
from .._core.arguments import HostTensor
from .._core.dependencies import Dependencies
from .._core.errors import (
    ArgumentError,
    CompileError,
    Error,
    Location,
    UnsupportedError,
    from_failure,
)
from .._core.objects import Opaque, freeze
from .._core.settings import RunMode
from ..toolkit import profile
from . import graph, narrow, signature, tensor, verifying
from .enums import TileOpFormat
from .evaluator import Evaluator

_MOST_PROGRAMS = 256  # kept loaded for one kernel


class _Call(NamedTuple):
    """What decides the program, apart from the state that the kernel's source refers to."""

    types: list[ir.Type]
    owners: list[int]  # for each tensor parameter, the first one that was given the same buffer
    constants: dict[str, object]
    options: options.Options
    formats: tuple[tuple[str, TileOpFormat], ...]  # by name: those that `from_torch` gave

    def kind(self) -> Hashable:
        """What an autotuner's choices are good for."""
        target = self.options.target or cache.environment()[0]
        return *self.types, freeze(self.constants), target or "a2a3"

    def distinct(self, hosts: Sequence[HostTensor]) -> list[HostTensor]:
        """The program's arguments."""
        return [host for at, host in enumerate(hosts) if self.owners[at] == at]


class _Compiled(NamedTuple):
    program: cache.Program
    written: list[int]  # the parameters whose buffers it may change
    dependencies: Dependencies


class _Latest(NamedTuple):
    """A call that took only tensors, each with a buffer of its own."""

    kinds: list[tuple[int, Sequence[int]]]  # their dtypes and shapes
    environment: tuple[str | None, ...]
    options: options.Options
    compiled: _Compiled


_Run: TypeAlias = tuple[cache.Program, list[HostTensor], options.Options]
_kind, _address, _writable = map(operator.itemgetter, (slice(2), 2, 3))


class Kernel(Opaque):
    """A function compiled for each set of static shapes, dtypes, constants and options it meets."""

    def __init__(
        self,
        function: FunctionType,
        given: Mapping[str, Any],
        surroundings: Mapping[str, object],
        annotations: Mapping[str, tensor.Annotation] | None = None,
    ) -> None:
        """`annotations` take the place of the function's own."""
        functools.update_wrapper(self, function)
        source.remember(function)
        self.name = function.__name__
        self._function = function
        self._given = given  # the dicts in it are read at each call: programs change them
        self._signature = inspect.signature(function, follow_wrapped=False)
        self._location = signature.locate(function)
        self._annotations = annotations or signature.annotations(function, surroundings)
        self._with_more_tensors: dict[tuple[str, ...], Kernel] = {}
        self._tensors = [
            signature.TensorParameter(name, annotation, signature.locate(function, name))
            for name, annotation in self._annotations.items()
        ]
        # Whether positional arguments, as many as there are tensors, are all that a call needs.
        kinds = [parameter.kind for parameter in self._signature.parameters.values()]
        self._only_tensors = kinds == [inspect.Parameter.POSITIONAL_OR_KEYWORD] * len(self._tensors)
        self._positional = set(kinds) == {inspect.Parameter.POSITIONAL_OR_KEYWORD}
        # The latest options around a call, and those with `given` laid over, if it cannot change.
        self._settled: tuple[options.Options | None, options.Options] = (None, options.Options())
        self._programs: dict[Hashable, _Compiled] = {}
        self._names = [parameter.name for parameter in self._tensors]
        self._latest: _Latest | None = None
        self._tuned: dict[Hashable, options.Choices] = {}  # by `_Call.kind`
        self._lock = threading.RLock()

    @arguments.untraced
    def __call__(self, *args: Any, **kwargs: Any) -> None:
        """Runs the kernel, which writes its results to tensors that the caller passes."""
        run = not kwargs and self._repeat(args)
        if not run and (taker := self._taker(args, kwargs)) is not self:
            return taker(*args, **kwargs)
        program, hosts, chosen = run or self._prepare(args, kwargs)
        if program.loaded is None:
            return None
        try:
            profile.run(program, hosts, chosen)
        except _ptoc.Failure as failure:
            message = failure.args[0].removeprefix(f"{self._function.__name__}: ")
            raise from_failure(message).at(source.caller()) from None
        if chosen.enable_pass_verify:
            self._compare_with_goldens(self._separate(args, kwargs)[0], chosen)
        return None

    def _taker(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> "Kernel":
        """The kernel in which whatever `from_torch` gave is a tensor, annotated or not."""
        if signature.Described not in map(type, (*args, *kwargs.values())):
            return self
        given = {**dict(zip(self._signature.parameters, args, strict=False)), **kwargs}
        names = tuple(
            name
            for name in self._signature.parameters
            if name in self._annotations or type(given.get(name)) is signature.Described
        )
        if len(names) == len(self._names):
            return self
        if names not in self._with_more_tensors:
            annotations = {name: self._annotations.get(name, tensor.Annotation()) for name in names}
            self._with_more_tensors[names] = Kernel(self._function, self._given, {}, annotations)
        return self._with_more_tensors[names]

    def _announce(self, tensors: Sequence[Any], written: Container[int]) -> None:
        for at, value in enumerate(tensors):
            if type(value) is not np.ndarray:
                data = value.data if type(value) is signature.Described else value
                arguments.announce(data, self._names[at], at in written)

    def _prepare(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> _Run:
        try:
            hosts, call = self._bind(args, kwargs)
            compiled = self._find(call, hosts)
            for at in compiled.written:
                sharers = zip(hosts, call.owners, strict=True)
                if not hosts[at][3] and not any(host[3] for host, o in sharers if o == at):
                    name = self._names[at]
                    raise ArgumentError(f"'{name}' is read-only, but the kernel writes to it")
            written = [at for at, owner in enumerate(call.owners) if owner in compiled.written]
            self._announce(self._separate(args, kwargs)[0], written)
        except ArgumentError as error:
            raise self._explained(error) from None
        distinct = call.distinct(hosts)
        plain = self._only_tensors and signature.Described not in map(type, args)
        if plain and not kwargs and len(distinct) == len(hosts):
            self._latest = _Latest(
                [*map(_kind, hosts)], cache.environment(), call.options, compiled
            )
        return compiled.program, distinct, call.options

    def _repeat(self, args: Sequence[Any]) -> _Run | None:
        """Does as `_prepare` in half the time, if the call is like the latest and has no fault."""
        latest = self._latest
        if latest is None or len(args) != len(self._names) or graph.in_kernel():
            return None
        try:
            hosts = [*map(arguments.describe, args, self._names)]
        except ArgumentError:
            return None
        alike = (
            [*map(_kind, hosts)] == latest.kinds
            and len({*map(_address, hosts)}) == len(hosts)
            and all(map(_writable, hosts))
            and self._settings() == latest.options
            and cache.environment() == latest.environment
            and latest.compiled.dependencies.unchanged()
        )
        if not alike:
            return None
        try:
            self._announce(args, latest.compiled.written)
        except ArgumentError:
            return None
        return latest.compiled.program, hosts, latest.options

    def _compare_with_goldens(self, tensors: Sequence[Any], chosen: options.Options) -> None:
        try:
            verifying.compare_with_goldens(
                self._names, tensors, chosen.value("pass_verify_error_tol")
            )
        except Error as error:
            raise error.at(source.caller()) from None

    @arguments.untraced
    def compile(self, *args: Any, **kwargs: Any) -> Path:
        """Compiles for these arguments without running, and gives the program's directory."""
        kernel = self._taker(args, kwargs)
        try:
            hosts, call = kernel._bind(args, kwargs)
            return kernel._find(call, hosts).program.directory
        except ArgumentError as error:
            raise self._explained(error) from None

    @arguments.untraced
    def mlir(self, *args: Any, locations: bool = False, **kwargs: Any) -> str:
        """The kernel's pto_tensor IR for these arguments, as pto-opt and pto-run take it."""
        kernel = self._taker(args, kwargs)
        try:
            call = kernel._bind(args, kwargs)[1]
            return kernel._read(call, verifying.Observers())[0].text(locations)
        except ArgumentError as error:
            raise self._explained(error) from None

    def variants(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> "Variants":
        """For the autotuner."""
        kernel = self._taker(args, kwargs)
        try:
            return Variants(kernel, *kernel._bind(args, kwargs))
        except ArgumentError as error:
            raise self._explained(error) from None

    def _explained(self, error: ArgumentError) -> ArgumentError:
        """Moves an error from the parameter's declaration to the call."""
        declaration = error.location or self._location
        error.related.append((declaration, f"in the parameters of '{self._function.__name__}'"))
        error.location = source.caller()
        return error

    def _bind(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[list[HostTensor], _Call]:
        if graph.in_kernel():
            raise UnsupportedError("calling a kernel from a kernel is not supported; drop its @jit")
        constants: dict[str, object] = {}
        if kwargs or not self._only_tensors or len(args) != len(self._tensors):
            args, constants = self._separate(args, kwargs)
        hosts, types, formats = [], [], []
        for parameter, value in zip(self._tensors, args, strict=True):
            try:
                if type(value) is signature.Described:
                    hosts.append(host := value.describe(parameter.name))
                    types.append(parameter.accept(host[0], host[1], value.dynamic))
                    formats += [(parameter.name, value.format)] if value.format else []
                else:
                    hosts.append(host := arguments.describe(value, parameter.name))
                    types.append(parameter.accept(host[0], host[1]))
            except Error as error:
                raise error.at(parameter.location) from None
        buffers = [host[:3] if 0 not in host[1] else at for at, host in enumerate(hosts)]
        owners = [buffers.index(buffer) for buffer in buffers]
        return hosts, _Call(types, owners, constants, self._settings(), tuple(formats))

    def _settings(self) -> options.Options:
        around, settings = self._settled
        if around is options.current():
            return settings
        try:
            settings = options.updated(options.current(), self._given)
        except Error as error:
            decorator = Location(self._location.file, self._function.__code__.co_firstlineno)
            raise error.at(decorator) from None
        if all(isinstance(value, str | int | None) for value in self._given.values()):
            self._settled = options.current(), settings
        return settings

    def _separate(
        self, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[list[Any], dict[str, object]]:
        """Gives the tensor arguments, in order, and the constants."""
        if self._positional and not kwargs and len(args) == len(self._signature.parameters):
            named = dict(zip(self._signature.parameters, args, strict=True))  # faster than `bind`
        else:
            try:
                bound = self._signature.bind(*args, **kwargs)
            except TypeError as error:
                raise ArgumentError(str(error)) from None
            bound.apply_defaults()
            named = bound.arguments
        tensors = [named.pop(parameter.name) for parameter in self._tensors]
        for name, value in named.items():
            if arguments.is_host_tensor(value):
                message = f"'{name}' is given a tensor, so it needs a pypto.Tensor annotation"
                raise ArgumentError(message, signature.locate(self._function, name))
        return tensors, named

    def _find(self, call: _Call, hosts: Sequence[HostTensor]) -> _Compiled:
        constants = freeze(call.constants) if call.constants else None
        key = (
            *call.types,
            *call.owners,
            constants,
            call.options,
            call.formats,
            cache.environment(),
        )
        compiled = self._programs.get(key)
        if compiled is not None and compiled.dependencies.unchanged():
            return compiled
        with self._lock:
            if self._programs.get(key) is compiled:  # else another thread has just built it
                if len(self._programs) >= _MOST_PROGRAMS:
                    del self._programs[next(iter(self._programs))]
                self._programs[key] = self._build(call, hosts)
            return self._programs.get(key) or self._build(call, hosts)

    def _build(self, call: _Call, hosts: Sequence[HostTensor]) -> _Compiled:
        if call.options.run_mode is RunMode.NPU:
            options.warn_of_simulation()
        observers = verifying.Observers(call.options.value("pass_verify_save_tensor_dir"))
        module, dependencies = self._read(call, observers)
        try:
            program = cache.load(
                module,
                self._function.__name__,
                call.options,
                call.distinct(hosts),
                observers.replay,
            )
        except Error as error:
            raise error.at(self._location) from None
        if program.loaded is None:
            return _Compiled(program, [], dependencies)
        flags = zip(sorted(set(call.owners)), program.loaded.written(), strict=True)
        return _Compiled(program, [at for at, written in flags if written], dependencies)

    def _read(
        self,
        call: _Call,
        observers: verifying.Observers,
        choices: options.Choices | None = None,
        sites: list[options.Site] | None = None,
    ) -> tuple[_ptoc.Module, Dependencies]:
        """Reads it with `choices`, or else the autotuner's. Fills in `sites`, where they apply."""
        builder = graph.Graph(self._location, observers)
        choices = self._tuned.get(call.kind(), {}) if choices is None else choices
        settings = options.retuned(call.options, choices, sites, lambda: builder.location)
        evaluator = Evaluator(builder)
        try:
            with graph.building(builder), settings, builder.new_block() as body:
                with builder.inside(body):
                    types, tensors = self._declare(builder, call)
                    builder.location = self._location
                    with narrow.parameters(tensors, self._tensors) as unpacked:
                        evaluator.run(self._function, unpacked | call.constants)
                    verifying.save_parameters(tensors)
                builder.entry(self._function.__name__, types, body)
        except Error as error:
            raise error.at(builder.location) from error.__cause__
        return builder.finish(), Dependencies(
            [self._function, *call.constants.values()], evaluator.usage
        )

    def _declare(
        self, builder: graph.Graph, call: _Call
    ) -> tuple[list[ir.Type], dict[str, object]]:
        """One argument for each distinct buffer, and a tensor for each parameter."""
        types: list[ir.Type] = []
        tensors: dict[str, object] = {}
        for at, (parameter, owner) in enumerate(zip(self._tensors, call.owners, strict=True)):
            if owner != at:
                tensors[parameter.name] = tensors[self._tensors[owner].name]
                continue
            # An axis is static if any parameter that shares the buffer says so.
            shapes = [
                type.shape for type, o in zip(call.types, call.owners, strict=True) if o == at
            ]
            shape = tuple(
                next(filter(None, sizes), sizes[0]) for sizes in zip(*shapes, strict=True)
            )
            types.append(call.types[at]._replace(shape=shape))
            builder.location = parameter.location
            buffer = builder.argument(types[-1], parameter.name)
            format = dict(call.formats).get(parameter.name, parameter.format)
            tensors[parameter.name] = tensor.from_argument(buffer, parameter.name, format)
        return types, tensors


class Variants:
    """One call of a kernel, under whatever choices the autotuner makes."""

    def __init__(self, kernel: Kernel, hosts: Sequence[HostTensor], call: _Call) -> None:
        self._kernel, self._call = kernel, call
        self.hosts = call.distinct(hosts)
        self.options = call.options._replace(
            compile_debug_mode=None, dump_pass_graph=None, enable_pass_verify=None
        )

    def _read(
        self, choices: options.Choices, sites: list[options.Site] | None = None
    ) -> _ptoc.Module:
        return self._kernel._read(self._call, verifying.Observers(), choices, sites)[0]

    def text(self, choices: options.Choices, sites: list[options.Site] | None = None) -> str:
        return self._read(choices, sites).text(False)

    def compile(self, choices: options.Choices, cache_dir: str) -> cache.Program:
        settings = self.options._replace(cache_dir=cache_dir)
        return cache.load(self._read(choices), self._kernel.name, settings)

    def adopt(self, choices: options.Choices) -> None:
        """Has later calls of this kind use them."""
        with self._kernel._lock:
            self._kernel._tuned[self._call.kind()] = choices
            self._kernel._programs.clear()
            self._kernel._latest = None


@overload
def jit(function: Callable[..., None], /, **given: Any) -> Kernel: ...
@overload
def jit(**given: Any) -> Callable[[Callable[..., None]], Kernel]: ...
def jit(function: Callable[..., None] | None = None, /, **given: Any) -> Any:
    """Makes a function a kernel. The keywords are those of `pypto.options`, and outrank them."""
    surroundings = sys._getframe(1).f_locals
    for name in ("new_ir", "create_new_logical_tensor"):  # these choose among PyPTO's own readers
        given.pop(name, None)

    def decorate(function: Callable[..., None]) -> Kernel:
        if (
            not isinstance(function, FunctionType)
            or source.origin_of(function) is source.Origin.LIBRARY
        ):
            message = f"jit expects a function, before any other decorator, not {function!r}"
            raise CompileError(message, source.caller())
        return Kernel(function, given, surroundings)

    return decorate if function is None else decorate(function)
