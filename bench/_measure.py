"""Timing that the benchmarks share: paired, interleaved, and with no side disturbing the other."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

THREADS = 2

# glibc reads these at start-up. Without them a peer's large temporaries fault in afresh each time.
_ENVIRONMENT = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 34),
    "OMP_NUM_THREADS": str(THREADS),
    "OPENBLAS_NUM_THREADS": str(THREADS),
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


def compare(ours: Callable[[], object], theirs: Callable[[], object], pairs: int) -> Comparison:
    """Each timed call follows an untimed one of its own side, which wakes that side's threads."""
    sides = (ours, theirs)
    times: tuple[list[float], list[float]] = ([], [])
    for pair in range(pairs):
        for side in (0, 1) if pair % 2 else (1, 0):
            wait_until_idle()
            sides[side]()
            times[side].append(seconds(sides[side]))
    ratios = [b / a for a, b in zip(*times, strict=True)]
    medians = map(statistics.median, (*times, ratios))
    return Comparison(next(medians), next(medians), next(medians), min(ratios), max(ratios))


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"
