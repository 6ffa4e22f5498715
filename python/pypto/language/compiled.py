"""Compiling an entry, and calling the result."""

import contextlib
import dataclasses
import datetime
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._core import arguments, cache, compiler, housekeeping, options, output, source
from .._core.dtypes import RUNTIME_CODES
from .._core.errors import (
    ArgumentError,
    CompileError,
    Error,
    UnsupportedError,
    UnsupportedNameError,
)
from .._core.settings import CompStage
from ..debug import dumps
from ..runtime.plan import Launch, Part, Plan
from ..runtime.runner import SIMULATORS, Executable, RunConfig
from . import entry
from .entry import Formal
from .functions import Function, Program
from .types import FunctionType, Level, ParamDirection


class CompiledProgram:
    """It writes its outputs in place. Called without them, it makes and returns them."""

    ranks = 1
    is_kept = False  # it has a directory of its own, outside the cache
    unbound: Sequence[str] = ()  # the SubWorkers that need callbacks

    def __init__(
        self,
        program: cache.Program,
        function: Function,
        parameters: tuple[Formal, ...],
        reading: entry.Reading,
    ) -> None:
        self._function = function
        self.output_dir = program.directory
        self.parameters = parameters
        self.dependencies = reading.dependencies
        self._returned = reading.returned
        self._executable = Executable(program) if program.loaded else None

    def __fspath__(self) -> str:
        return os.fspath(self.output_dir)

    __str__ = __fspath__

    @property
    def param_names(self) -> list[str]:
        return [formal.name for formal in self.parameters]

    @property
    def output_indices(self) -> list[int]:
        return [at for at, x in enumerate(self.parameters) if x.direction is ParamDirection.Out]

    @property
    def program(self) -> "LoweredProgram":
        return _lowered(self._function, self.output_dir)

    @property
    def has_return(self) -> bool:
        return bool(self._returned)

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedNameError(f"CompiledProgram.{name} is not supported")

    def __call__(self, *args: Any, config: RunConfig | None = None) -> Any:
        """With a tensor that a worker holds, it runs on that worker."""
        for value in args:
            if isinstance(value, arguments.Remote):
                if value.worker is None:
                    raise ArgumentError(f"no worker holds {value}", source.caller())
                return value.worker.run(self, *args, config=config)
        return self.call(args, config, self._execute)

    def _execute(self, values: Sequence[Any], config: RunConfig) -> None:
        if not config.enable_dump_args:
            return self._loaded().run(values, config)
        plain = RunConfig(platform=SIMULATORS[self._loaded().manifest["target"]])
        dumping = build(self._function, self.parameters, plain, dump_level=config.enable_dump_args)
        own = self.output_dir if self.is_kept else output.new_folder()
        with dumps.arguments_to(own / "dfx_outputs" / "args_dump", config.enable_dump_args):
            return dumping._loaded().run(values, dataclasses.replace(config, enable_dump_args=0))

    def _loaded(self) -> Executable:
        if self._executable is None:
            raise ArgumentError("this program's C++ was not compiled", source.caller())
        return self._executable

    def call(
        self,
        args: Sequence[Any],
        config: RunConfig | None,
        execute: Callable[[Sequence[Any], RunConfig], None],
    ) -> Any:
        """Has `execute` run it on a value for every parameter."""
        inputs = [
            formal for formal in self.parameters if formal.direction is not ParamDirection.Out
        ]
        if len(args) != len(inputs) or len(inputs) == len(self.parameters):
            return execute(args, config or RunConfig())
        places = [place for place in self._returned if place is not None]
        if not places or len(places) < len(self._returned):
            message = "pass the outputs too: the function returns something other than parameters"
            raise ArgumentError(message, source.caller())
        given = iter(args)
        values = [
            next(given) if formal in inputs else _zeros(formal, args) for formal in self.parameters
        ]
        execute(values, config or RunConfig())
        return values[places[0]] if len(places) == 1 else tuple(values[at] for at in places)

    # ---- For workers ----

    def directories(self) -> list[Path]:
        return [self.output_dir]

    def written(self) -> tuple[bool, ...]:
        declared = self._executable.manifest["parameters"] if self._executable else []
        return tuple(bool(parameter.get("written")) for parameter in declared)

    def _kinds(self, values: Sequence[Any]) -> tuple[Any, ...]:
        """Each scalar's value, and each tensor's dtype and shape."""
        try:
            if len(values) != len(self.parameters):
                raise ArgumentError(
                    f"this takes {len(self.parameters)} arguments, not {len(values)}"
                )
            return tuple(map(entry.kind_of, self.parameters, values))
        except Error as error:
            raise error.at(source.caller()) from None

    def plan_for(self, values: Sequence[Any]) -> Plan:
        self._loaded()
        operands = tuple(
            kind if formal.shape is None else Part.of_argument(formal.name, at, *kind)
            for at, (formal, kind) in enumerate(
                zip(self.parameters, self._kinds(values), strict=True)
            )
        )
        return Plan([Launch(0, self.output_dir, operands, self.written(), source.caller())])


def _zeros(formal: Formal, others: Sequence[Any]) -> Any:
    shape = [size for size in formal.shape or () if size is not None]
    if not formal.shape or len(shape) < len(formal.shape):
        raise ArgumentError(f"pass '{formal.name}' too: it has a dynamic axis", source.caller())
    return arguments.filled(shape, formal.dtype, 0, others)


def _new_directory(name: str, chosen: str | None) -> Path:
    """A chosen one may already hold a program, which is replaced."""
    if not chosen:
        root = Path(os.environ.get("PYPTO_PROG_BUILD_DIR") or "build_output").absolute()
        root.mkdir(parents=True, exist_ok=True)
        return Path(
            tempfile.mkdtemp(prefix=f"{name}_{datetime.datetime.now():%Y%m%d_%H%M%S}_", dir=root)
        )
    directory = Path(chosen).absolute()
    directory.mkdir(parents=True, exist_ok=True)
    return directory


@contextlib.contextmanager
def _replacing(directory: Path) -> Iterator[Path]:
    """A folder to fill. Only if that succeeds do its files replace a program in the directory."""
    if not (directory / "manifest.json").exists():
        yield directory
        return
    with housekeeping.removed(Path(tempfile.mkdtemp(prefix=".ptoc-", dir=directory))) as fresh:
        yield fresh
        (directory / "manifest.json").unlink()
        (directory / "program.so").unlink(missing_ok=True)  # a process may have it loaded
        files = [path for path in fresh.rglob("*") if path.is_file()]
        for path in sorted(files, key=lambda path: path.name == "manifest.json"):
            (new := directory / path.relative_to(fresh)).parent.mkdir(parents=True, exist_ok=True)
            path.replace(new)


def _host(formal: Formal, value: Any) -> Any:
    if formal.shape is None:
        return RUNTIME_CODES[formal.dtype], None, entry.kind_of(formal, value), False
    return arguments.describe(value, formal.name)


def build(
    function: Function,
    parameters: tuple[Formal, ...],
    config: RunConfig,
    keep: bool = False,
    skip_cpp: bool = False,
    samples: Sequence[Any] = (),
    dump_level: int = 0,
) -> CompiledProgram:
    """Through the cache; with `keep`, the program is then given a directory of its own.

    Passes are verified on `samples`, which has a value for each parameter.
    """
    if function.level is Level.HOST:
        from .distributed.program import DistributedCompiledProgram  # which imports this module

        own = _new_directory(function.name, config.save_kernels_dir) if keep else None
        return DistributedCompiledProgram(function, parameters, config, own, skip_cpp)
    started = time.perf_counter()
    reading = entry.read(function, parameters, config.target, dump_level)
    read = time.perf_counter()
    chosen = options.current()._replace(target=config.target)
    hosts = list(map(_host, parameters, samples))
    dumps_passes = bool(config.dump_passes or config.dump_ptoas_passes)
    try:
        if dumps_passes or skip_cpp:
            stage = CompStage.CODEGEN_INSTRUCTION if skip_cpp else None
            chosen = chosen._replace(compile_debug_mode=int(dumps_passes), compile_stage=stage)
            directory = _new_directory(function.name, config.save_kernels_dir)
            with _replacing(directory) as fresh:
                compiler.warn(compiler.run(reading.module, function.name, fresh, chosen, hosts))
            program = cache.Program(directory, None) if skip_cpp else cache.open_program(directory)
        else:
            program = cache.load(reading.module, function.name, chosen, hosts)
            if keep:
                directory = _new_directory(function.name, config.save_kernels_dir)
                with _replacing(directory) as fresh:
                    shutil.copytree(program.directory, fresh, dirs_exist_ok=True)
                program = program._replace(directory=directory)
        if config.compile_profiling:
            times = {"reading_s": read - started, "compiling_s": time.perf_counter() - read}
            (directory / "compile_profile.json").write_text(json.dumps({"format": 1, **times}))
    except OSError as error:
        raise CompileError(f"cannot write the program: {error}", source.caller()) from None
    except Error as error:
        raise error.at(function.location) from None
    compiled = CompiledProgram(program, function, parameters, reading)
    compiled.is_kept = keep or dumps_passes
    return compiled


def compile_declared(program: Any, config: RunConfig, skip_cpp: bool = False) -> CompiledProgram:
    """A program or a function, for the shapes in its annotations."""
    function = program.entry() if isinstance(program, Program) else program
    if not isinstance(function, Function):
        raise ArgumentError(f"this expects a @pl.program, not {program!r}", source.caller())
    try:
        parameters = entry.formals(function, {})
    except ArgumentError as error:
        raise error.at(function.location) from None
    return build(function, parameters, config, keep=True, skip_cpp=skip_cpp)


class LoweredFunction(NamedTuple):
    name: str
    func_type: FunctionType


class LoweredProgram(NamedTuple):
    """A program's orchestration and kernels, after every pass."""

    name: str
    functions: dict[str, LoweredFunction]
    mlir: str
    source: str

    def as_python(self) -> str:
        """The entry's source. The passes' result has no form in Python; it is `mlir`."""
        return self.source


def lower(function: Function, parameters: tuple[Formal, ...], config: RunConfig) -> LoweredProgram:
    if function.level is Level.HOST:
        raise UnsupportedError(
            "lowering a host function is not supported; lower what it calls", source.caller()
        )
    with tempfile.TemporaryDirectory() as scratch:
        settings = RunConfig(platform=config.platform, save_kernels_dir=scratch)
        directory = build(function, parameters, settings, skip_cpp=True).output_dir
        return _lowered(function, directory)


def _lowered(function: Function, directory: Path) -> LoweredProgram:
    kernels = json.loads((directory / "manifest.json").read_bytes())["kernels"]
    mlir = (directory / "ir" / "isa.mlir").read_text(encoding="utf-8")
    kinds = {
        k["name"]: FunctionType.AIC if k["core"] == "cube" else FunctionType.AIV for k in kernels
    }
    kinds[function.name] = FunctionType.Orchestration
    functions = {name: LoweredFunction(name, kind) for name, kind in kinds.items()}
    return LoweredProgram(function.name, functions, mlir, function.as_python())
