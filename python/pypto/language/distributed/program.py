"""A compiled host function: a program for each function that it calls, and plans for its calls."""

import atexit
import collections
import contextlib
import dataclasses
import math
import os
import threading
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from ..._core import source
from ..._core.dependencies import Dependencies
from ..._core.dtypes import DataType
from ..._core.errors import ArgumentError, CompileError, Error, UnsupportedError
from ...runtime.plan import CONTEXT_WORDS, Collective, Context, Launch, Plan, Root
from ...runtime.runner import RunConfig, number
from ...runtime.worker import DistributedConfig, DistributedWorker, Worker
from .. import compiled, entry
from ..compiled import CompiledProgram
from ..entry import Formal
from ..functions import Function
from ..types import RUNTIME, ParamDirection, Role
from . import host
from .host import Host, Tensor

_MOST_PLANS = 256

_shared: dict[tuple[int, int], Worker] = {}  # by process and ranks; it holds one at most
_shared_lock = threading.RLock()


@atexit.register
def _close_shared() -> None:
    while _shared:
        _shared.popitem()[1].close()


def _windows(operands: dict[str, Any]) -> list[Root]:
    tensors = [operand for operand in operands.values() if isinstance(operand, Tensor)]
    return [tensor.root for tensor in tensors if tensor.root.window_offset is not None]


class DistributedCompiledProgram(CompiledProgram):
    """A call starts ranks, and the next finds them running. A worker has ranks of its own."""

    def __init__(
        self,
        function: Function,
        parameters: tuple[Formal, ...],
        config: RunConfig,
        directory: Path | None,
        skip_cpp: bool,
    ) -> None:
        self.parameters, self.platform = parameters, config.platform
        self.output_dir = directory or Path()
        self.ranks = len((config.distributed_config or DistributedConfig()).device_ids)
        self.dependencies: Any = self
        functions = function.program.functions.values() if function.program else ()
        workers = [each for each in functions if each.role is Role.SubWorker]
        self.sub_workers = [each.name for each in workers]
        self.unbound = [each.name for each in workers if each.requires_runtime_binding]
        self._function, self._config = function, config
        self._keeps, self._skip_cpp = directory is not None, skip_cpp
        self._chips: dict[tuple[Function, tuple[Formal, ...]], CompiledProgram] = {}
        self._plans: dict[Hashable, Plan] = {}
        self._read: Dependencies | None = None
        self._returned = [
            at for at, formal in enumerate(parameters) if formal.direction is ParamDirection.Out
        ]
        self.declared_plan = None
        with contextlib.suppress(host.Undecided):
            self.declared_plan = self._plan(tuple(map(self._declared, parameters)))

    def unchanged(self) -> bool:
        read = [self._read, *(chip.dependencies for chip in self._chips.values())]
        is_whole = all(map(Path.exists, self.directories()))  # the cache may have dropped one
        return is_whole and all(each.unchanged() for each in read if each)

    def directories(self) -> list[Path]:
        return [chip.output_dir for chip in self._chips.values()]

    def _get_metadata(self) -> tuple[list[Formal], list[int | None], list[Any]]:
        return list(self.parameters), self._returned, self._function.return_types

    @classmethod
    def from_dir(cls, *args: Any, **kwargs: Any) -> NoReturn:
        message = "from_dir is not supported: a host function is read again for each kind of call"
        raise UnsupportedError(message, source.caller())

    # ---- Plans ----

    def _declared(self, formal: Formal) -> Hashable:
        """A first axis that is dynamic is taken for the ranks'."""
        if formal.shape is None:
            return formal.value  # type: ignore[no-any-return]
        if None in formal.shape[1:] or (formal.shape[0] is None and len(formal.shape) == 1):
            raise host.Undecided
        return formal.dtype, (formal.shape[0] or self.ranks, *formal.shape[1:])

    def plan_for(self, values: Sequence[Any]) -> Plan:
        if self._skip_cpp:
            raise ArgumentError("this program's C++ was not compiled", source.caller())
        return self._plan(self._kinds(values))

    def _plan(self, kinds: tuple[Any, ...]) -> Plan:
        """For a scalar's value or a tensor's dtype and shape, of each parameter."""
        key = repr(kinds)
        if key not in self._plans:
            if len(self._plans) >= _MOST_PLANS:
                del self._plans[next(iter(self._plans))]
            self._plans[key] = self._make_plan(kinds)
        return self._plans[key]

    def _make_plan(self, kinds: tuple[Any, ...]) -> Plan:
        values: dict[str, Any] = {}
        for at, (formal, kind) in enumerate(zip(self.parameters, kinds, strict=True)):
            values[formal.name] = kind
            if formal.shape is not None:
                values[formal.name] = Tensor.of_argument(formal.name, at, *kind)
        groups = self._survey(values)
        reader = Host(self._function, self.ranks, lambda *call: self._launch(groups, *call))
        result = reader.read(self._function, values)
        if result is not None:
            places = [*values.values()]
            results = result if isinstance(result, tuple) else (result,)
            self._returned = [places.index(x) if x in places else None for x in results]
        self._read = Dependencies(reader.usage.functions(), reader.usage)
        return reader.plan

    def _survey(self, values: dict[str, Any]) -> dict[int | None, set[int]]:
        """The ranks that use each window buffer, by its offset. They number one another."""
        groups: dict[int | None, set[int]] = collections.defaultdict(set)

        def note(_: Host, function: Function, rank: int, operands: dict[str, Any]) -> Any:
            for root in _windows(operands):
                groups[root.window_offset].add(rank)
            return host.outputs(function, operands)

        reader = Host(self._function, self.ranks, note)
        try:
            reader.read(self._function, values)
        except Error:  # the next reading, which knows what functions return, may do better
            return {}
        for step in reader.plan.steps:
            for part in (step.source, step.target) if isinstance(step, Collective) else ():
                groups[part.root.window_offset].update(range(self.ranks))
        return dict(groups)

    def _launch(
        self,
        groups: dict[int | None, set[int]],
        reader: Host,
        function: Function,
        rank: int,
        given: dict[str, Any],
    ) -> Any:
        site = reader.graph.location
        given = {name: _as_declared(function, name, x) for name, x in given.items()}
        samples = {name: x if isinstance(x, Tensor) else _any_like(x) for name, x in given.items()}
        formals = [
            _placed(function, formal, given[formal.name])
            for formal in entry.formals(function, samples)
        ]
        operands = [
            x if formal.shape is not None or x is RUNTIME else entry.kind_of(formal, x)
            for formal, x in zip(formals, given.values(), strict=True)
        ]
        everyone = range(self.ranks)
        sharing = {tuple(sorted(groups.get(x.window_offset, everyone))) for x in _windows(given)}
        if len(sharing) > 1:
            message = f"windows that different ranks share are not supported in one call: {sharing}"
            raise UnsupportedError(message)
        for group in sharing:
            words = DataType.DT_INT64, (CONTEXT_WORDS,)
            formals.append(Formal("comm_context", ParamDirection.In, *words, ranks=len(group)))
            operands.append(Context(group))
        chip = self._chip(function, tuple(formals))
        reader.plan.steps.append(
            Launch(rank, chip.output_dir, tuple(operands), chip.written(), site)
        )
        results = [None if at is None else operands[at] for at in chip._returned]
        return results[0] if len(results) == 1 else tuple(results)

    def _chip(self, function: Function, formals: tuple[Formal, ...]) -> CompiledProgram:
        if (function, formals) not in self._chips:
            namesakes = sum(chip.name == function.name for chip, _ in self._chips)
            name = function.name + (f"_{namesakes}" if namesakes else "")
            place = str(self.output_dir / "next_levels" / name) if self._keeps else None
            config = dataclasses.replace(self._config, save_kernels_dir=place)
            chip = compiled.build(function, formals, config, self._keeps, self._skip_cpp)
            self._chips[function, formals] = chip
        return self._chips[function, formals]

    # ---- Running ----

    def prepare(
        self,
        config: RunConfig | None = None,
        *,
        extra_compiled: Sequence[Any] = (),
        **settings: Any,
    ) -> DistributedWorker:
        return DistributedWorker([self, *extra_compiled], config, **settings)

    def _execute(self, values: Sequence[Any], config: RunConfig) -> None:
        """After a failure, no rank is left."""
        plan, key = self.plan_for(values), (os.getpid(), self.ranks)
        with _shared_lock:
            if key not in _shared:
                _close_shared()
                _shared[key] = Worker(self.ranks, plan)
            try:
                _shared[key].execute(self, values, config)
            except BaseException:
                _close_shared()
                raise


def _any_like(value: Any) -> Any:
    """One program serves every value of a scalar."""
    return value if value is RUNTIME else type(number(value, "a scalar"))()


def _as_declared(function: Function, name: str, value: Any) -> Any:
    """A window takes the parameter's shape, if that has as many elements."""
    annotation = function.annotations.get(name)
    shape = annotation.shape if annotation and _windows({name: value}) else None
    if (
        shape
        and all(isinstance(n, int) for n in shape)
        and math.prod(shape) == math.prod(value.shape)
    ):
        return dataclasses.replace(value, shape=shape)
    return value


def _placed(function: Function, formal: Formal, given: Any) -> Formal:
    if isinstance(given, Tensor) != (formal.shape is not None):
        wanted = "a number" if formal.shape is None else "a tensor"
        raise CompileError(f"'{formal.name}' of {function.name} expects {wanted}, not {given!r}")
    in_window = isinstance(given, Tensor) and given.root.window_offset is not None
    annotation = function.annotations.get(formal.name)
    if annotation and annotation.in_window and not in_window:
        raise CompileError(f"'{formal.name}' of {function.name} expects what pld.window gives")
    return dataclasses.replace(formal, value=RUNTIME, in_window=in_window)
