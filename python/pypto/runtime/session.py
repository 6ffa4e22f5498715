"""A set of ranks, and carrying out plans on them."""

import contextlib
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import _ptoc

from .._core import arguments, source
from .._core.dtypes import RUNTIME_CODES, DataType, bytes_of
from .._core.errors import ArgumentError, Error, Location, RunError, from_failure
from .._core.options import Options
from .device_tensor import DeviceTensor, StackedDeviceTensor
from .plan import (
    CONTEXT_WORDS,
    RANK_WORD,
    WINDOW_WORDS,
    Callback,
    Collective,
    Context,
    Launch,
    Part,
    Plan,
    Root,
)
from .rank_profiles import Recorder

_ALIGNMENT = 64  # that a copy on a rank keeps of its original's address


def _located(message: str) -> RunError:
    found = re.fullmatch(r"(rank \d+) \(([^\n]+?):(\d+)\)(?:: \w+: (.*)|( [^\n]*))", message, re.S)
    if not found:
        return RunError(message)
    rank, file, line, reason, fate = found.groups()
    error = from_failure(reason) if reason else RunError("")
    error.message = f"{rank}: {error.message}" if reason else rank + fate
    if error.location:
        error.related.append((Location(file, int(line)), "launched here"))
    return error.at(Location(file, int(line)))


class Session:
    """Under mpirun, every process but the first serves here, and then raises SystemExit."""

    def __init__(self, count: int, plan: Plan | None) -> None:
        sys.stdout.flush()  # before whatever the ranks print
        try:
            self._ranks = _ptoc.Ranks(count, plan.describe_windows() if plan else "")
        except _ptoc.Failure as failure:
            raise RunError(failure.args[0], source.caller()) from None
        self.count = count
        self.programs: dict[tuple[Path, int], int] = {}
        self.seconds = 0.0  # that the ranks spent on the last plan, without the host's copies
        self._lock = threading.RLock()

    def __enter__(self) -> _ptoc.Ranks:
        """The ranks, for this thread alone. Their failures become errors at the user's line."""
        self._lock.acquire()
        return self._ranks

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._lock.release()
        if isinstance(error, _ptoc.Failure):
            raise _located(error.args[0]).at(source.caller()) from None
        if isinstance(error, Error):
            error.at(source.caller())

    def close(self) -> None:
        with self._lock:
            self._ranks.stop()

    def load(self, directory: Path) -> int:
        """The program's number. A directory that has been compiled into again is another."""
        try:
            key = directory, (directory / "manifest.json").stat().st_mtime_ns
        except OSError as error:
            raise RunError(f"cannot open the program: {error}", source.caller()) from None
        with self as ranks:
            if key not in self.programs:
                self.programs[key] = ranks.load(os.fsencode(directory))
            return self.programs[key]

    def execute(
        self,
        plan: Plan,
        values: Sequence[Any],
        options: Options,
        callbacks: Mapping[str, Callable[..., Any]],
        kept: dict[str, list[Any]] | None = None,
    ) -> None:
        """With `kept`, a window starts as the last plan with such a window left it."""
        with self as ranks, Recorder(options) as recorder:
            call = _Call(self, ranks, plan, values, recorder)
            layout = plan.describe_windows()
            if kept and layout in kept:
                call.copy_windows(kept[layout], to_ranks=True)
            for step in plan.steps:
                if not isinstance(step, Launch) or call.must_wait(step):
                    call.flush()
                if isinstance(step, Launch):
                    call.queue(step)
                elif isinstance(step, Collective):
                    call.collect(step)
                elif isinstance(step, Callback) and recorder.runs:
                    call.call_back(step, callbacks)
            call.flush()
            self.seconds = call.seconds
            if kept is not None:
                kept[layout] = [np.empty(plan.window_size, np.uint8) for _ in range(self.count)]
                call.copy_windows(kept[layout], to_ranks=False)


class _Span(NamedTuple):
    """Bytes of the host's that a rank uses."""

    rank: int
    begin: int
    end: int
    written: bool


class _Call:
    """Launches wait in a batch, which all ranks then run at once."""

    def __init__(
        self,
        session: Session,
        ranks: _ptoc.Ranks,
        plan: Plan,
        values: Sequence[Any],
        recorder: Recorder,
    ) -> None:
        self.session, self.ranks, self.values, self.recorder = session, ranks, values, recorder
        self.created = {
            part.root: arguments.filled(part.shape, part.data_type, first, values)
            for part, first in plan.created
        }
        self.windows = ranks.open_window(plan.window_size) if plan.buffers else []
        self.batch: list[Launch] = []
        self.spans: list[_Span] = []
        self.copies: list[tuple[_Span, int]] = []  # with the address of each on its rank
        self.allocations: list[tuple[int, int]] = []
        self.seconds = 0.0

    def copy_windows(self, arrays: list[Any], to_ranks: bool) -> None:
        for rank, ((window, _), array) in enumerate(zip(self.windows, arrays, strict=False)):
            self.ranks.copy(rank, window, _ptoc.address(array), array.size, to_ranks)

    def _tensor(self, root: Root) -> Any:
        """None for a window's buffer."""
        return self.created.get(root) if root.argument is None else self.values[root.argument]

    def _spans(self, launch: Launch) -> Iterator[_Span]:
        for part, written in zip(launch.operands, launch.written, strict=True):
            if isinstance(part, Part) and arguments.is_host_tensor(self._tensor(part.root)):
                _, _, address, writable = arguments.describe(
                    self._tensor(part.root), part.root.name
                )
                if written and not writable:
                    raise ArgumentError(f"'{part.root.name}' is read-only, but a rank writes to it")
                begin = address + part.offset
                yield _Span(launch.rank, begin, begin + part.size, written)

    def must_wait(self, launch: Launch) -> bool:
        """Whether it shares bytes of the host's with another rank, and either writes them."""
        return any(
            a.rank != b.rank and (a.written or b.written) and a.begin < b.end and b.begin < a.end
            for a in self._spans(launch)
            for b in self.spans
        )

    def queue(self, launch: Launch) -> None:
        self.batch.append(launch)
        self.spans += self._spans(launch)

    def _upload(self, rank: int, address: int, size: int) -> int:
        self.allocations.append((rank, self.ranks.allocate(rank, size + _ALIGNMENT)))
        copy = self.allocations[-1][1] + address % _ALIGNMENT
        self.ranks.copy(rank, copy, address, size, True)
        return copy

    def _stage(self) -> None:
        """Spans that overlap share one copy."""
        merged: list[_Span] = []
        for span in sorted(self.spans):
            if merged and merged[-1].rank == span.rank and span.begin < merged[-1].end:
                merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
            else:
                merged.append(span)
        self.copies = [(s, self._upload(s.rank, s.begin, s.end - s.begin)) for s in merged]

    def _copy_of(self, rank: int, address: int) -> int:
        return next(
            copy + address - span.begin
            for span, copy in reversed(self.copies)
            if span.rank == rank and span.begin <= address
        )

    def _address(self, part: Part, rank: int) -> int:
        tensor, offset, name = self._tensor(part.root), part.offset, part.root.name
        if part.root.window_offset is not None:
            return self.windows[rank][0] + part.root.window_offset + offset
        if isinstance(tensor, StackedDeviceTensor):
            index, offset = divmod(offset, tensor[0].nbytes or 1)
            tensor = tensor[index]
            if offset + part.size > tensor.nbytes:
                raise ArgumentError(f"'{name}' lies on several ranks; give each its own shard")
        if not isinstance(tensor, DeviceTensor):
            return self._copy_of(rank, arguments.describe(tensor, name)[2] + offset)
        if tensor.worker_id != rank:
            raise ArgumentError(
                f"this gives rank {rank} what '{name}' has on rank {tensor.worker_id}"
            )
        return tensor.data_ptr + offset

    def _context(self, group: tuple[int, ...], rank: int) -> int:
        """Some of the ranks get a context that numbers only them."""
        whole = self.windows[rank][1]
        if len(group) == self.session.count:
            return whole
        words = np.empty(CONTEXT_WORDS, np.uint64)
        self.ranks.copy(rank, whole, _ptoc.address(words), words.nbytes, False)
        words[RANK_WORD] = len(group) << 32 | group.index(rank)
        for table in np.split(words[WINDOW_WORDS:], 2):
            table[: len(group)] = table[list(group)]
        return self._upload(rank, _ptoc.address(words), words.nbytes)

    def _argument(self, operand: Part | Context | int | float, rank: int) -> Any:
        if isinstance(operand, Part):
            return RUNTIME_CODES[operand.data_type], operand.shape, self._address(operand, rank)
        code = RUNTIME_CODES[DataType.DT_FP32 if isinstance(operand, float) else DataType.DT_INT64]
        if isinstance(operand, Context):
            return code, (CONTEXT_WORDS,), self._context(operand.ranks, rank)
        return code, None, operand

    def _request(self, launch: Launch) -> Any:
        try:
            operands = [self._argument(operand, launch.rank) for operand in launch.operands]
        except Error as error:
            raise error.at(launch.site) from None
        site = os.fsencode(f"{launch.site.file}:{launch.site.line}")
        return launch.rank, self.session.load(launch.directory), operands, site

    def flush(self) -> None:
        """The host's tensors change only if every rank succeeds."""
        if not self.batch:
            return
        try:
            self._stage()
            self.seconds += self.recorder.run(self.ranks, list(map(self._request, self.batch)))
            for rank, begin, end, written in dict.fromkeys(self.spans):
                if written and self.recorder.runs:
                    self.ranks.copy(rank, self._copy_of(rank, begin), begin, end - begin, False)
        finally:
            with contextlib.suppress(_ptoc.Failure):  # the ranks may have died
                while self.allocations:
                    self.ranks.free(*self.allocations.pop())
            self.batch, self.spans = [], []

    def collect(self, step: Collective) -> None:
        self.recorder.note_collective()
        places = [
            (part.root.window_offset or 0) + part.offset for part in (step.source, step.target)
        ]
        code = RUNTIME_CODES[step.target.data_type]
        self.seconds += self.ranks.collect(
            step.kind, code, step.reduction, step.root, places[0], places[1], step.length
        )

    def _view(self, part: Part) -> Any:
        tensor = self._tensor(part.root)
        if not arguments.is_host_tensor(tensor):
            raise ArgumentError(f"'{part.root.name}' is on a rank, where the host cannot use it")
        start, unit = part.offset, bytes_of(part.data_type)
        return tensor.reshape(-1)[start // unit : (start + part.size) // unit].reshape(part.shape)

    def call_back(self, step: Callback, callbacks: Mapping[str, Callable[..., Any]]) -> None:
        given = [self._view(x) if isinstance(x, Part) else x for x in step.operands]
        function = step.function
        if function.name in callbacks:
            callbacks[function.name](given)
        else:
            function.source(*function.with_self({}).values(), *given)
