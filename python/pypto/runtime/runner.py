"""The settings of a run, and running a program directory."""

import ctypes
import enum
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import _ptoc

from .. import backend
from .._core import arguments, cache, options, source
from .._core.errors import (
    ArgumentError,
    Error,
    Refusing,
    UnsupportedError,
    from_failure,
    refuse_keywords,
)
from .._core.machine import ELEMENTS
from ..backend import BackendType
from ..toolkit import profile

OptimizationStrategy = enum.Enum("OptimizationStrategy", "Default")
MemoryPlanner = enum.Enum("MemoryPlanner", "PYPTO DSA_RP PTOAS")
PLATFORMS = {"a2a3": "a2a3", "a2a3sim": "a2a3", "a5": "a5", "a5sim": "a5", "cpu": "cpu"}
SIMULATORS = {target: platform for platform, target in PLATFORMS.items()}


def target_of(platform: str) -> str:
    if platform not in PLATFORMS:
        message = f"the platform is one of {', '.join(PLATFORMS)}, not {platform!r}"
        raise ArgumentError(message, source.caller())
    return PLATFORMS[platform]


@dataclass
class _DfxOpts(Refusing):
    """What to record about a run."""

    enable_chip_swimlane: int | bool = 0
    enable_dump_args: int = 0
    enable_pmu: int = 0
    enable_dep_gen: bool = False
    enable_scope_stats: bool = False
    enable_l2_swimlane: int | bool = 0  # the older name of the first

    def __post_init__(self) -> None:
        self.enable_chip_swimlane = self.enable_chip_swimlane or self.enable_l2_swimlane
        try:
            other = self.enable_dump_args not in (0, 1, 2) and self.enable_dump_args
            refuse_keywords(
                "a run", enable_scope_stats=self.enable_scope_stats, enable_dump_args=other
            )
        except Error as error:
            raise error.at(source.caller()) from None

    def any_dfx_enabled(self) -> bool:
        return bool(self.enable_chip_swimlane or self.enable_dep_gen or self.enable_pmu)

    def options(self) -> options.Options:
        """The current ones, with a profile if any of these asks for one."""
        if self.enable_dump_args:
            message = "enable_dump_args is supported only where a program is called directly"
            raise UnsupportedError(message, source.caller())
        traced = self.any_dfx_enabled()
        return options.current()._replace(runtime_debug_mode=1) if traced else options.current()


@dataclass(kw_only=True)
class RunConfig(_DfxOpts):
    """Every platform runs on the host. docs/reference/tile-language.md explains the fields."""

    __test__ = False  # whatever pytest makes of the name

    platform: str = field(default_factory=lambda: SIMULATORS[backend.get_backend_type().value])
    backend_type: BackendType | None = None
    device_id: int = 0
    rtol: float = 1e-5
    atol: float = 1e-5
    strategy: OptimizationStrategy = OptimizationStrategy.Default
    dump_passes: bool = False
    dump_ptoas_passes: bool = False
    save_kernels: bool = False
    save_kernels_dir: str | None = None
    codegen_only: bool = False
    compile_profiling: bool = False
    diagnostic_phase: Any = None
    disabled_diagnostics: Any = None
    golden_data_dir: str | None = None
    aicpu_thread_num: int | None = None
    ring_task_window: Any = None
    ring_heap: Any = None
    ring_dep_pool: Any = None
    distributed_config: Any = None
    analyze_auto_scopes_for_deps: bool = False
    memory_planner: MemoryPlanner | None = None
    enable_pypto_l0c_double_buffer: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if target_of(self.platform) == "a2a3" and self.backend_type is BackendType.Ascend950:
            self.platform = self.platform.replace("a2a3", "a5")
        self.backend_type = BackendType(self.target)
        absent = ("diagnostic_phase", "disabled_diagnostics", "golden_data_dir")
        if not isinstance(self.memory_planner, MemoryPlanner | None):
            message = f"memory_planner expects a MemoryPlanner, not {self.memory_planner!r}"
            raise ArgumentError(message, source.caller())
        try:
            refuse_keywords("RunConfig", **{name: getattr(self, name) for name in absent})
        except Error as error:
            raise error.at(source.caller()) from None

    @property
    def target(self) -> str:
        return target_of(self.platform)

    def keeps_files(self) -> bool:
        wishes = ("dump_passes", "dump_ptoas_passes", "save_kernels", "save_kernels_dir")
        return self.codegen_only or self.compile_profiling or any(getattr(self, w) for w in wishes)


@dataclass
class RunResult:
    """What a test's harness reports. ptoc itself raises errors instead."""

    __test__ = False

    passed: bool
    test_name: str | None = None
    error: str | None = None
    execution_time: float | None = None
    profile: dict[str, Any] | None = None


def number(value: Any, name: str) -> int | float:
    """From any of the ways to pass a scalar."""
    if isinstance(value, ctypes._SimpleCData):
        value = value.value
    if isinstance(value, np.generic) or (arguments.is_host_tensor(value) and not value.shape):
        value = value.item()
    if not isinstance(value, int | float):
        raise ArgumentError(f"'{name}' expects a number, not {type(value).__name__}")
    return value


class Executable:
    """A program directory, loaded."""

    def __init__(self, program: cache.Program) -> None:
        self.program = program
        self.manifest = json.loads((program.directory / "manifest.json").read_bytes())

    def _argument(self, parameter: dict[str, Any], value: Any) -> Any:
        name = parameter["name"]
        if "shape" not in parameter:
            given, real = number(value, name), "f" in parameter["dtype"]
            if not real and (isinstance(given, float) or not -(1 << 63) <= given < 1 << 63):
                raise ArgumentError(f"'{name}' expects an integer of 64 bits, not {given}")
            if real:
                arguments.check_f32(given, name)
            return (
                ELEMENTS[parameter["dtype"]].code,
                None,
                float(given) if real else int(given),
                False,
            )
        host = arguments.describe(value, name)
        if parameter["written"] and not host[3]:
            raise ArgumentError(f"'{name}' is read-only, but the program writes to it")
        arguments.announce(value, name, parameter["written"])
        return host

    def run(self, values: Sequence[Any], recorded: _DfxOpts) -> None:
        parameters, name = self.manifest["parameters"], self.manifest["name"]
        try:
            if len(values) != len(parameters):
                raise ArgumentError(f"{name} takes {len(parameters)} arguments, not {len(values)}")
            hosts = list(map(self._argument, parameters, values))
            profile.run(self.program, hosts, recorded.options())
        except _ptoc.Failure as failure:
            raise from_failure(failure.args[0].removeprefix(f"{name}: ")).at(
                source.caller()
            ) from None
        except Error as error:
            raise error.at(source.caller()) from None


def execute_compiled(
    work_dir: str | os.PathLike[str],
    args: Sequence[Any],
    *,
    platform: str | None = None,
    device_id: int = 0,
    dfx: _DfxOpts | None = None,
    level: int = 2,
    aicpu_thread_num: int | None = None,
    analyze_auto_scopes_for_deps: bool = False,
) -> None:
    """Runs a directory that `compile` wrote, on all its parameters in order."""
    refuse_keywords("execute_compiled", level=level != 2 and level)
    executable = Executable(cache.open_program(Path(work_dir).absolute()))
    target = executable.manifest["target"]
    if platform is not None and target_of(platform) != target:
        raise ArgumentError(f"{work_dir} is compiled for {target}, not {platform}", source.caller())
    executable.run(args, dfx or _DfxOpts())


def run(program: Any, *tensors: Any, config: RunConfig | None = None) -> Any:
    """Compiles a program, and runs it if it is given arguments. Gives the compiled program."""
    from ..language import compiled  # which imports this module

    config = config or RunConfig()
    result = compiled.compile_declared(program, config)
    if tensors and not config.codegen_only:
        result(*tensors, config=config)
    return result


def compile_program(program: Any, work_dir: str | os.PathLike[str], **settings: Any) -> None:
    """`pypto.ir.compile`, for `execute_compiled` to run."""
    from .. import ir  # which imports this module

    ir.compile(program, work_dir, **settings)


def ensure_pto_isa_root() -> Path:
    """The folder above that of `pto_isa_include_dir`. Nothing is fetched."""
    return pto_isa_include_dir().parent


def pto_isa_include_dir() -> Path:
    """The folder that holds pto/pto-inst.hpp."""
    return cache.include_directory()
