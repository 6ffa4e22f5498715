"""Keeps the values of a run."""

import collections
import contextlib
import os
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np

from .._core import options
from .._core.errors import ArgumentError
from . import reporting, sessions
from .values import Value

LIMIT_MIB = 1024


class Recording:
    """The values of a run, in the order that they were computed."""

    def __init__(
        self,
        names: Collection[str] = (),
        lines: Collection[int] = (),
        tasks: Collection[int] = (),
        limit_mib: float = LIMIT_MIB,
    ) -> None:
        self.values: list[Value] = []
        self.dropped = 0  # how many came after the limit was reached
        self._chosen = [names] if isinstance(names, str) else names, lines, tasks
        self._room = limit_mib * (1 << 20)

    def expects(self, value: Value) -> bool:
        own = value.name, value.location.line, value.task
        return all(not some or one in some for one, some in zip(own, self._chosen, strict=True))

    def take(self, value: Value) -> None:
        if self.expects(value):
            self._room -= value.data.nbytes + 512  # with what describes it
            if self._room >= 0:
                self.values.append(value)
            else:
                self.dropped += 1

    def all(self, name: str) -> list[Any]:
        """Every array that the name had, as in each iteration of a loop."""
        return [value.data for value in self.values if value.name == name]

    def __getitem__(self, name: str) -> Any:
        """The last array that the name had."""
        if self.dropped:
            raise ArgumentError(f"{self.dropped} values came after the limit; raise limit_mib")
        if not (found := self.all(name)):
            known = ", ".join(dict.fromkeys(value.name for value in self.values))
            raise KeyError(f"'{name}' was not recorded; there are: {known}")
        return found[-1]

    def save(self, path: str | os.PathLike[str]) -> None:
        """As .npz, with the keys `name.line.count`. NumPy's files lack the short floats: f32."""
        counts, arrays = collections.Counter[str](), dict[str, Any]()
        for value in self.values:
            key, data = f"{value.name}.{value.location.line}", value.data
            arrays[f"{key}.{counts[key]}"] = data if data.dtype.isbuiltin == 1 else data.astype("f")
            counts[key] += 1
        np.savez(path, **arrays)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Writes an HTML page that shows the values beside their source."""
        reporting.write(path, self.values)


@contextlib.contextmanager
def watched(session: sessions.Session, instructions: bool = False) -> Iterator[None]:
    chosen = options.current()._replace(recorded=not instructions)
    with sessions.watching(session), options.scope(chosen):
        yield


def record(
    kernel: Callable[..., object],
    /,
    *args: Any,
    names: Collection[str] = (),
    lines: Collection[int] = (),
    tasks: Collection[int] = (),
    limit_mib: float = LIMIT_MIB,
    instructions: bool = False,
) -> Recording:
    """Calls `kernel(*args)`, and keeps all its values, or those with these names, lines and tasks.

    The tensor language gives its variables, unless `instructions` is set. All other kernels give
    what each instruction writes.
    """
    recording = Recording(names, lines, tasks, limit_mib)
    with watched(sessions.Session(recording.take), instructions):
        kernel(*args)
    return recording


def step(kernel: Callable[..., object], /, *args: Any, instructions: bool = False) -> None:
    """Calls `kernel(*args)` under pdb, which stops at its first value."""
    with watched(sessions.Session(stops="at once"), instructions):
        kernel(*args)


def run(kernel: Callable[..., object], /, *args: Any) -> None:
    """Calls `kernel(*args)` under the checker, and stops in pdb at each fault and breakpoint."""
    with (
        watched(sessions.Session(stops="at faults"), instructions=True),
        options.options(check=True),
    ):
        kernel(*args)
