"""Timing that the benchmarks share: paired, interleaved, and with no side disturbing the other."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

THREADS = 2
_SHORTEST, _LONG = 0.01, 0.08  # seconds

# glibc reads these at start-up. Without them a peer's large temporaries fault in afresh each time.
_ENVIRONMENT = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 34),
    "OMP_NUM_THREADS": str(THREADS),
    "OPENBLAS_NUM_THREADS": str(THREADS),
    "OPENBLAS_THREAD_TIMEOUT": "23",  # its threads spin for 2^23 cycles, not for 0.1 s
    "PTO_NUM_THREADS": str(THREADS),
    "PTO_CHECK": "0",
}


class Comparison(NamedTuple):
    ours: float  # median seconds
    theirs: float
    speed: float  # the median, over pairs, of their time divided by ours
    slowest: float  # the extremes of that ratio
    fastest: float


def prepare_process() -> None:
    """Starts the script again, if need be, with a warm allocator and THREADS threads."""
    if any(os.environ.get(name) != value for name, value in _ENVIRONMENT.items()):
        os.execve(sys.executable, sys.orig_argv, os.environ | _ENVIRONMENT)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def wait_until_idle() -> None:
    """Waits until no thread of this process is spinning for more work; a second at most."""
    for _ in range(100):
        busy = time.process_time()
        time.sleep(0.01)
        if time.process_time() - busy < 0.001:
            return


def repeated_seconds(work: Callable[[], object]) -> float:
    """The mean of enough calls to last `_SHORTEST`."""
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < _SHORTEST or not calls:
        work()
        calls += 1
    return elapsed / calls


def interleave(sides: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, list[float]]:
    """Times every side once in each round, in an order that alternates."""
    for work in sides.values():
        work()  # which may compile
    times: dict[str, list[float]] = {side: [] for side in sides}
    for turn in range(rounds):
        for side in reversed(list(sides)) if turn % 2 else sides:
            wait_until_idle()
            time_taken = repeated_seconds(sides[side])
            if time_taken < _LONG:  # then that only woke its threads and filled the caches
                time_taken = repeated_seconds(sides[side])
            times[side].append(time_taken)
    return times


def compare(ours: Callable[[], object], theirs: Callable[[], object], pairs: int) -> Comparison:
    times = interleave({"ours": ours, "theirs": theirs}, pairs).values()
    ratios = [b / a for a, b in zip(*times, strict=True)]
    medians = map(statistics.median, (*times, ratios))
    return Comparison(next(medians), next(medians), next(medians), min(ratios), max(ratios))


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"
