"""`pypto.autotune`: a search for better tile shapes and merge settings."""

import contextlib
import hashlib
import inspect
import json
import math
import numbers
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import _ptoc

from .._core import arguments, cache, housekeeping, options, source
from .._core.errors import ArgumentError, CompileError, from_failure
from .._core.options import Choices, Site
from ..frontend.kernel import Kernel
from . import profile
from .constants import ConstantSearch
from .knobs import KNOBS, statement
from .trials import Trials, copy_of

FORMAT = 1
_LEAST_GAIN = {True: 0.002, False: 0.03}  # by whether times are modelled, and so free of noise
_BAR = 24


class Tuning(NamedTuple):
    clock: str  # "modelled" or "measured"
    before_us: float
    after_us: float
    candidates: int  # that were timed; 0 if the winner was remembered
    wrong: int  # of those, how many were faster but gave other values
    lines: list[str]  # to paste into the kernel, each group after a comment that says where

    def __str__(self) -> str:
        found = f"the best of {self.candidates} candidates" if self.candidates else "remembered"
        wrong = f"; {self.wrong} faster ones gave other values" if self.wrong else ""
        head = f"{self.before_us:.1f} us -> {self.after_us:.1f} us, {self.clock} ({found}{wrong})"
        return "\n".join([head, *(self.lines or ["# nothing to change"])])


class _Search:
    """Tries the usual starting points, and then each step from the best, until none is better."""

    def __init__(self, trials: Trials, deadline: float, tolerance: float | None) -> None:
        self._trials, self._deadline, self._tolerance = trials, deadline, tolerance
        self.best: Choices = {}
        self._program = trials.original
        self.before = self.after = trials.microseconds(trials.original)
        self.count, self.wrong = 1, 0
        self.is_finished = False
        self._seen = {trials.fingerprint({})}
        self._longest = 0.0  # that a candidate has taken, in seconds

    def _groups(self) -> list[list[Site]]:
        """An option's places change together, since equal tiles fuse; then each by itself."""
        together, apart = [], []
        for name, knob in KNOBS.items():
            if knob.for_chips == self._trials.is_modelled and (
                not knob.for_matmuls or "pto_tensor.matmul" in self._trials.text
            ):
                sites = [site for site in self._trials.sites if site.name == name]
                together.append(sites)
                apart += [[site] for site in sites if len(sites) > 1]
        return together + apart

    def _value(self, site: Site) -> Any:
        return self.best.get(site, site.written)

    def _is_faster(self, program: cache.Program) -> float | None:
        trials, factor = self._trials, 1 - _LEAST_GAIN[self._trials.is_modelled]
        found = trials.microseconds(program)
        self.count += 1
        if found < self.after * factor and not trials.is_modelled:  # the machine may have changed
            rival, again = trials.microseconds(self._program), trials.microseconds(program)
            return min(found, again) if again < rival * factor else None
        return found if found < self.after * factor else None

    def _attempt(self, changes: Choices) -> bool:
        choices = {s: x for s, x in {**self.best, **changes}.items() if x != s.written}
        try:
            fingerprint = self._trials.fingerprint(choices)
            if fingerprint in self._seen:
                return False
            self._seen.add(fingerprint)
            program = self._trials.compile(choices)
            found = self._is_faster(program)
            if found is None:
                return False
            if not self._trials.is_right(program, self._tolerance):
                self.wrong += 1
                return False
        except (CompileError, AssertionError, _ptoc.Failure):  # such as a tile that does not fit
            return False
        self.best, self._program, self.after = choices, program, found
        return True

    def _candidates(self) -> Iterator[Choices]:
        shapes = [host[1] for host in self._trials.variants.hosts]
        groups = self._groups()
        starts = [
            dict.fromkeys(group, start)
            for group in groups
            for start in KNOBS[group[0].name].starts(group[-1].written, shapes)
        ]
        while True:
            before = self.after
            yield from starts
            for group in groups:
                moves = {site: KNOBS[site.name].moves(self._value(site)) for site in group}
                for at in range(max(map(len, moves.values()))):
                    made = {site: each[at] for site, each in moves.items() if at < len(each)}
                    yield {site: value for site, value in made.items() if value is not None}
            if self.after == before:
                return

    def run(self) -> Iterator[None]:
        """Yields after each candidate. Begins none that is unlikely to end in time."""
        for changes in self._candidates():
            start = time.monotonic()
            if start + self._longest > self._deadline:
                return
            if not self._attempt(changes):  # a winner's check is no guide to the next
                self._longest = max(self._longest / 2, time.monotonic() - start)
            yield
        self.is_finished = True

    def tidy(self) -> None:
        """Drops the choices that no op reads."""
        fingerprint = self._trials.fingerprint(self.best)
        for site in list(self.best):
            fewer = {other: value for other, value in self.best.items() if other != site}
            with contextlib.suppress(CompileError, AssertionError):
                self.best = fewer if self._trials.fingerprint(fewer) == fingerprint else self.best


def _lines(name: str, sites: list[Site], choices: Choices) -> list[str]:
    lines = []
    for place in dict.fromkeys(site.place for site in sites if site in choices):
        here = [site for site in sites if site.place == place]
        lines.append(f"# in place of {place}" if place else f"# at the start of {name}")
        names = [site.name for site in here]
        for site in filter(choices.__contains__, here):
            settings = {other.name: choices.get(other, other.written) for other in here}
            line = statement(site.name, settings | {site.name: choices[site]})
            line += f"  # where it sets {site.written}" * (names.count(site.name) > 1)
            lines += [line] * (line != lines[-1])
    return lines


def _record_path(trials: Trials, tolerance: float | None) -> Path:
    options = trials.variants.options
    shapes = [tuple(host[1]) for host in trials.variants.hosts]
    runs = options.num_threads, options.stitch_function_max_num, options.device_sched_mode
    settings = [os.environ.get(name) for name in ("PTO_MODEL", "PTO_NUM_THREADS")]
    key = trials.original.directory.name, trials.sites, shapes, runs, settings, tolerance
    name = hashlib.sha256(ascii(key).encode()).hexdigest()[:32]
    return cache.root(options) / "autotune" / f"{name}.json"


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _recall(path: Path, trials: Trials, budget: float) -> tuple[float, float, Choices] | None:
    """A search that ran out of time is not the answer to a longer one."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, CompileError):
        housekeeping.prepare(path.parent)
        record = json.loads(path.read_bytes())
        if record["format"] == FORMAT and (record["finished"] or record["budget"] >= budget):
            choices = {trials.sites[at]: _frozen(value) for at, value in record["choices"]}
            trials.fingerprint(choices)  # refuses what is no setting
            return float(record["before_us"]), float(record["after_us"]), choices
    return None


def _remember(path: Path, sites: list[Site], search: _Search, budget: float) -> None:
    record = {
        "format": FORMAT,
        "budget": budget,
        "finished": search.is_finished,
        "before_us": search.before,
        "after_us": search.after,
        "choices": [[sites.index(site), value] for site, value in search.best.items()],
    }
    with contextlib.suppress(OSError):  # the next process will search again
        housekeeping.prepare(path.parent)
        fresh = path.with_suffix(f".{os.getpid()}")
        fresh.write_text(json.dumps(record))
        fresh.replace(path)


def _follow(
    name: str, search: _Search | ConstantSearch, steps: Iterator[None], start: float, budget: float
) -> None:
    """A terminal gets a bar that changes and then goes."""
    terminal = sys.stderr if sys.stderr and sys.stderr.isatty() else None
    try:
        for _ in steps:
            spent = time.monotonic() - start
            bar = "#" * min(round(_BAR * spent / budget), _BAR)
            state = f"{spent:.0f}/{budget:.0f} s, {search.count} tried, best {search.after:.1f} us"
            if terminal:
                print(
                    f"\rtuning {name} [{bar:{_BAR}}] {state}\x1b[K",
                    end="",
                    file=terminal,
                    flush=True,
                )
    finally:
        if terminal:
            print("\r\x1b[K", end="", file=terminal, flush=True)


def _is_amount(value: Any) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value) and float(value) >= 0


class _Request(NamedTuple):
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    budget: float
    tolerance: float | None
    scratch: str


def _tune_settings(kernel: Kernel, request: _Request) -> tuple[Tuning, Callable[[], None]]:
    """Also gives what makes the kernel use the winner."""
    args, kwargs, budget, tolerance, scratch = request
    start, trials = time.monotonic(), Trials(kernel, args, kwargs, scratch)
    path = _record_path(trials, tolerance)
    if recalled := _recall(path, trials, budget):
        (before, after, choices), counts = recalled, (0, 0)
    else:
        try:
            search = _Search(trials, start + budget, tolerance)
        except _ptoc.Failure as failure:
            raise from_failure(failure.args[0]).at(source.caller()) from None
        _follow(kernel.name, search, search.run(), start, budget)
        search.tidy()
        _remember(path, trials.sites, search, budget)
        before, after, choices = search.before, search.after, search.best
        counts = search.count, search.wrong
    clock = "modelled" if trials.is_modelled else "measured"
    tuning = Tuning(clock, before, after, *counts, _lines(kernel.name, trials.sites, choices))
    return tuning, lambda: trials.variants.adopt(choices)


def _tune_constants(kernel: Any, request: _Request) -> tuple[Tuning, Callable[[], None]]:
    args, kwargs, budget, tolerance, scratch = request
    start, search = time.monotonic(), ConstantSearch(kernel, args, kwargs)
    _follow(kernel.__name__, search, search.run(start + budget, tolerance, scratch), start, budget)
    lines = [f"{name} = {value}" for name, value in search.best.items()]
    tuning = Tuning("modelled", search.before, search.after, search.count, search.wrong, lines)
    return tuning, lambda: None


def _write_report(kernel: Any, request: _Request, tuning: Tuning) -> None:
    def copied(value: Any) -> Any:
        is_tensor = arguments.is_host_tensor(value)
        return copy_of(arguments.describe(value, "an argument")) if is_tensor else value

    kwargs = {name: copied(value) for name, value in request.kwargs.items()}
    profiled = options.options(debug_options={"runtime_debug_mode": 1})
    with profiled, profile.advising(tuning._asdict()):
        kernel(*map(copied, request.args), **kwargs)


def autotune(
    kernel: Callable[..., Any],
    /,
    *args: Any,
    budget: float = 60,
    tolerance: float | None = None,
    kwargs: Mapping[str, Any] | None = None,
    report: bool = False,
) -> Tuning:
    """Searches for `budget` seconds for what makes `kernel(*args, **kwargs)` faster.

    Prints the lines to paste. A tensor kernel uses them from now on, for arguments like these.
    A winner's floats are within `tolerance` of the kernel's own. No argument changes.
    With `report`, the kernel is first profiled as it is, and its report shows those lines.
    """
    if not inspect.isfunction(getattr(kernel, "__wrapped__", None)):
        raise ArgumentError(
            f"autotune expects a pypto.jit kernel, or one of pl.jit, not {kernel!r}",
            source.caller(),
        )
    if not (_is_amount(budget) and budget > 0 and _is_amount(tolerance or 0)):
        message = (
            f"autotune expects a positive budget and tolerance, not {budget!r} and {tolerance!r}"
        )
        raise ArgumentError(message, source.caller())
    with tempfile.TemporaryDirectory(prefix="pypto-autotune-") as scratch:
        request = _Request(args, kwargs or {}, budget, tolerance, scratch)
        if isinstance(kernel, Kernel):
            tuning, adopt = _tune_settings(kernel, request)
        else:
            tuning, adopt = _tune_constants(kernel, request)
    print(f"autotune {kernel.__name__}: {tuning}")
    if report:
        _write_report(kernel, request, tuning)
    adopt()
    return tuning
