"""Runs a compiled program for any of the languages, with the profile that was asked for."""

import contextlib
import contextvars
import json
import os
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import _ptoc

from .._core import cache, output, source
from .._core.arguments import HostTensor
from .._core.errors import ArgumentError, Error
from .._core.options import Options
from .._core.settings import RunMode
from . import device, traces, vendor_files

_MOST_REMEMBERED = 4096


class Summary(NamedTuple):
    """Of one run, or of several one after another."""

    latency_us: float  # from the call to the end
    kernel_us: float  # from the first block's start to the last one's end
    tasks: int
    blocks: int
    utilisation: dict[str, float]  # by kind of core, from 0 to 1

    def then(self, other: "Summary") -> "Summary":
        latency = self.latency_us + other.latency_us
        shares = {
            kind: (share * self.latency_us + other.utilisation[kind] * other.latency_us) / latency
            for kind, share in self.utilisation.items()
        }
        counts = self.tasks + other.tasks, self.blocks + other.blocks
        return Summary(latency, self.kernel_us + other.kernel_us, *counts, shares)


class Watch(NamedTuple):
    """While one is set, calls write no files, and add their summaries to it instead."""

    measures: bool
    measured: list[Summary]
    modelled: list[Summary | None]  # None for a target without a model


_watch: contextvars.ContextVar[Watch | None] = contextvars.ContextVar("pypto watch", default=None)
_advice: contextvars.ContextVar[object] = contextvars.ContextVar("pypto advice", default=None)
_simulated: set[Hashable] = set()  # the calls that RunMode.SIM has modelled


@contextlib.contextmanager
def watching(measures: bool) -> Iterator[Watch]:
    """Calls are either measured or modelled."""
    watch = Watch(measures, [], [])
    token = _watch.set(watch)
    try:
        yield watch
    finally:
        _watch.reset(token)


@contextlib.contextmanager
def advising(advice: object) -> Iterator[None]:
    """Profiles get this as their advice.json."""
    token = _advice.set(advice)
    try:
        yield
    finally:
        _advice.reset(token)


def model(function: Callable[..., object], /, *args: Any, **kwargs: Any) -> Summary:
    """The modelled time of a kernel, or of all that a function calls. No kernel runs."""
    with watching(measures=False) as watch:
        function(*args, **kwargs)
    summaries = [summary for summary in watch.modelled if summary]
    if not summaries or len(summaries) < len(watch.modelled):
        message = "only a kernel for a2a3 or a5 can be modelled, and this call runs "
        raise ArgumentError(
            message + ("one for cpu" if watch.modelled else "none"), source.caller()
        )
    for summary in summaries[1:]:
        summaries[0] = summaries[0].then(summary)
    return summaries[0]


def _is_first_simulation(
    program: cache.Program, hosts: Sequence[HostTensor], options: Options
) -> bool:
    call = program.directory, options, *(tuple(host[1]) for host in hosts)
    if call in _simulated:
        return False
    if len(_simulated) >= _MOST_REMEMBERED:
        _simulated.clear()
    _simulated.add(call)
    return program.loaded is not None and program.loaded.has_model()


def current_watch() -> Watch | None:
    return _watch.get()


def is_wanted(options: Options) -> bool:
    """Whether a run is to write a profile."""
    asked = options.runtime_debug_mode in (1, 2) or options.enable_pmu_trace
    return bool(asked or _ptoc.environment_profiles())


def settings(options: Options) -> tuple[int, int, int, int]:
    """Those of the runtime, as `_ptoc` takes them."""
    return (
        options.num_threads or 0,
        1
        if options.check or options.runtime_debug_mode in (3, 4)
        else -(options.check is not None),
        options.stitch_function_max_num or 0,
        (options.device_sched_mode or 0) & 1,  # 2 asks for fairness, which always holds
    )


def run(program: cache.Program, hosts: list[HostTensor], options: Options, rank: int = 0) -> None:
    """Raises `_ptoc.Failure`. Does nothing if compiling stopped early."""
    loaded = program.loaded
    if loaded is None:
        return
    if program.speaks and not _watch.get():
        from ..debug import sessions  # which imports the languages

        with sessions.hearing(tiles=program.speaks == "kernels"):
            run(program._replace(speaks=None), hosts, options, rank)
        return
    how = (hosts, *settings(options), device.cluster_limit())
    for observer in device.observers if loaded.has_model() else ():
        if modelled := loaded.profile(how, None, False, True)[1]:
            observer(program, hosts, Summary(*modelled))
    if watch := _watch.get():
        measured, modelled, _ = loaded.profile(how, None, watch.measures, not watch.measures)
        if measured:
            watch.measured.append(Summary(*measured))
        else:
            watch.modelled.append(Summary(*modelled) if modelled else None)
        return
    whole = bool(options.enable_pmu_trace)
    if is_wanted(options):
        folder = output.new_folder()
        print(loaded.profile(how, os.fsencode(folder), True, True, whole, rank)[2], end="")
        print(f"profile: {folder}")
        if advice := _advice.get():
            (folder / "advice.json").write_text(json.dumps(advice))
        vendor_files.write(folder)
        traces.report(folder)
        return
    problem = None
    if options.run_mode is RunMode.SIM and _is_first_simulation(program, hosts, options):
        try:
            loaded.profile(how, os.fsencode(output.new_folder()), False, True, False, rank)
        except (_ptoc.Failure, Error) as error:  # if it is the program's, the run gives it again
            problem = error
    loaded.run(*how)
    if problem:
        warnings.warn(f"RunMode.SIM: the run was not modelled: {problem}", stacklevel=3)
