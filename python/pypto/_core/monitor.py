"""Shows how a long compile is going."""

import sys
import threading
import time
import warnings
from typing import Self

from .options import Options

_PATIENCE = 1.0  # seconds before a terminal shows anything
_REFRESH = 0.25

total_seconds = 0.0  # that this process has spent compiling


class Monitor:
    """Within `with`, is called with each step as it starts."""

    def __init__(self, name: str, options: Options) -> None:
        self._name, self._options = name, options
        self._mode = options.value("compile_monitor_enable")
        self._steps = [("starting", time.monotonic())]
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __call__(self, step: str) -> None:
        self._steps.append((step, time.monotonic()))

    def __enter__(self) -> Self:
        if self._mode and sys.stderr:
            self._thread.start()
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        global total_seconds
        self("done")
        self._done.set()
        if self._thread.is_alive():
            self._thread.join()
        total = self._steps[-1][1] - self._steps[0][1]
        total_seconds += total
        if failure or not self._mode:
            return
        for (step, start), (_, end) in zip(self._steps[1:], self._steps[2:], strict=False):
            if self._mode == 2:
                print(f"compiling {self._name}: {step} took {end - start:.3f} s", file=sys.stderr)
            self._check("compile_timeout_stage", f"{step} of {self._name}", end - start)
        self._check("compile_timeout", f"compiling {self._name}", total)

    def _check(self, option: str, what: str, seconds: float) -> None:
        if 0 < (limit := self._options.value(option)) < seconds:
            warnings.warn(f"{what} took {seconds:.1f} s, and {option} is {limit}", stacklevel=1)

    def _line(self) -> str:
        elapsed = time.monotonic() - self._steps[0][1]
        return f"compiling {self._name}: {self._steps[-1][0]} ({elapsed:.0f} s)"

    def _show(self) -> None:
        """A terminal gets one line that changes and then goes; a log gets a line now and then."""
        if not sys.stderr.isatty():
            interval = self._options.value("compile_monitor_print_interval") or None
            while not self._done.wait(interval):
                print(self._line(), file=sys.stderr, flush=True)
        elif not self._done.wait(_PATIENCE):
            while not self._done.is_set():
                print(f"\r{self._line()}\x1b[K", end="", file=sys.stderr, flush=True)
                self._done.wait(_REFRESH)
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
