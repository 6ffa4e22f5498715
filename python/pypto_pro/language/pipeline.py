"""`pl.pipeline`: runs a loop's stages ahead of each other, and orders the tiles that cores share.

A core's n-th stage runs `n * preload` iterations late. Its calls wait in a queue, which is emptied
when the outermost loop ends.
"""

import collections
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pypto._core import ir
from pypto._core.errors import CompileError, UnsupportedError
from pypto._core.objects import Opaque
from pypto._reader import merge, scalar

from . import system
from .enums import MemorySpace, PipeType
from .graph import Core, current
from .scalars import Int, pick
from .tiles import Link

_WORDS = 512


@dataclass(frozen=True)
class PipelineConfig:
    """With `sync_only`, the stages run where they are called, and only the flags are added."""

    preload: int = 2
    sync_only: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.preload, int) or self.preload < 0:
            raise CompileError(f"preload must be an integer from 0, not {self.preload!r}")


@dataclass(frozen=True)
class Stage(Opaque):
    function: Callable[..., object]

    def __call__(self, *args: object, **kwargs: object) -> object:
        builder = current()
        if builder.pipeline is None:
            return builder.call(self.function, args, kwargs)
        if builder.stages is None:
            raise CompileError("a stage must be called inside a run-time loop")
        builder.stages.submit(self.function, args, kwargs)
        return None


def stage(function: Callable[..., object]) -> Any:
    """Marks a function as a stage. Without `jit(pipeline=)` it is an ordinary function."""
    return Stage(function)


def _produces(link: Link) -> bool:
    """A core writes the other's memory."""
    return (link.space is MemorySpace.Vec) == (current().core is Core.CUBE)


def _flag(act: Callable[..., None], ids: Sequence[int], turn: Int, pipe: PipeType) -> None:
    if ids:
        act(pipe=pipe, event_id=pick(ids, scalar.simplify(turn % len(ids))))


@dataclass
class _Queue:
    """The calls of a stage from one place. Its words are two counts, then each call's values."""

    function: Callable[..., object]
    keywords: Sequence[str]
    plan: merge.Plan
    lasting: Sequence[ir.Value | None]  # the values that the loop does not change
    delay: int
    base: int
    block: ir.Block
    pipes: Mapping[Link, PipeType] = field(default_factory=dict)  # that use each shared group

    def slot(self, turn: Int) -> Int:
        return self.base + 2 + turn % (self.delay + 1) * self.lasting.count(None)

    def call(self, values: Sequence[ir.Value]) -> None:
        arguments: Any = self.plan.rebuild(iter(values))
        keywords = dict(zip(self.keywords, arguments[1], strict=True))
        if current().call(self.function, arguments[0], keywords) is not None:
            raise CompileError("a stage returns nothing; keep its results in tiles")


class Stages:
    """Those of one outermost loop, on one kind of core. It is made just before the loop."""

    def __init__(self, config: PipelineConfig) -> None:
        builder = current()
        self._lag = 0 if config.sync_only else config.preload
        self._words = builder.value(
            "pto.declare_local_array", [], ir.Type(f"!pto.local_array<{_WORDS}xindex>")
        )
        self._outside = builder.open_blocks()
        self._queues: dict[Hashable, _Queue] = {}
        self._end = 0

    def _get(self, at: Int, type: ir.Type = ir.INDEX) -> ir.Value:
        builder = current()
        value = builder.value("pto.local_array_get", [self._words, scalar.to_index(at)], ir.INDEX)
        if type == ir.INDEX:
            return value
        if type == ir.I1:
            return scalar.to_condition(scalar.from_value(value) != 0)
        bits = builder.value("arith.index_cast", [value], ir.I32 if type == ir.F32 else ir.I64)
        return builder.value("arith.bitcast" if type == ir.F32 else "pto.castptr", [bits], type)

    def _set(self, at: Int, value: ir.Value) -> None:
        builder = current()
        if value.type == ir.F32:
            value = builder.value("arith.bitcast", [value], ir.I32)
        elif value.type not in (ir.INDEX, ir.I1):
            value = builder.value("pto.castptr", [value], ir.I64)
        if value.type != ir.INDEX:
            value = builder.value("arith.index_castui", [value], ir.INDEX)
        builder.op("pto.local_array_set", [self._words, scalar.to_index(at), value])

    def _count(self, at: int) -> Any:
        return scalar.from_value(self._get(at), natural=True)

    def submit(
        self, function: Callable[..., object], args: Sequence[object], kwargs: Mapping[str, object]
    ) -> None:
        """A loop's body may be read several times, and the last reading of each place counts."""
        builder, given = current(), (tuple(args), tuple(kwargs.values()))
        place = (function, builder.location)
        if place in self._queues and self._queues[place].block is builder.block:
            raise UnsupportedError("a stage must be called from pl.range, not a Python loop")
        plan = merge.Same(given).exported()
        values = plan.flatten(given)
        lasting = [
            value if any(value.block is b for b in self._outside) else None for value in values
        ]
        delay = self._lag * [*self._queues, place].index(place)
        queue = _Queue(function, [*kwargs], plan, lasting, delay, self._end, builder.block)
        self._end += 2 + (delay + 1) * lasting.count(None)
        if self._end > _WORDS:
            raise UnsupportedError("the stages have too many run-time arguments to queue")
        queue.pipes = self._rehearse(queue, values)
        self._queues[place] = queue

        turn = self._count(queue.base)
        changing = (value for value, kept in zip(values, lasting, strict=True) if kept is None)
        for at, value in enumerate(changing):
            self._set(queue.slot(turn) + at, value)
        self._set(queue.base, scalar.to_index(turn + 1))
        builder.when(turn >= delay, lambda: self._run_oldest(queue))

    @staticmethod
    def _rehearse(queue: _Queue, values: Sequence[ir.Value]) -> dict[Link, PipeType]:
        builder = current()
        uses: dict[Link, set[PipeType]] = collections.defaultdict(set)
        builder.shared_uses = uses
        with builder.new_block() as discarded, builder.inside(discarded):
            queue.call(values)
        builder.shared_uses = None
        if any(len(pipes) > 1 for pipes in uses.values()):
            raise UnsupportedError("a stage must use a group with fwd_ids or bwd_ids on one pipe")
        return {link: pipes.pop() for link, pipes in uses.items()}

    def _run_oldest(self, queue: _Queue) -> None:
        builder, turn = current(), self._count(queue.base + 1)
        places = iter(range(_WORDS))
        values = [
            kept or self._get(queue.slot(turn) + next(places), type)
            for kept, type in zip(queue.lasting, queue.plan.types(), strict=True)
        ]
        for link, pipe in queue.pipes.items():
            if not _produces(link):
                _flag(system.wait_cross_core, link.forward, turn, pipe)
            elif link.backward:  # a tile is free until it has been used once
                wait = system.wait_cross_core, link.backward, turn, pipe
                builder.when(turn >= len(link.backward), lambda wait=wait: _flag(*wait))
        queue.call(values)
        for link, pipe in queue.pipes.items():
            _flag(
                system.set_cross_core,
                link.forward if _produces(link) else link.backward,
                turn,
                pipe,
            )
        self._set(queue.base + 1, scalar.to_index(turn + 1))

    def drain(self) -> None:
        """Runs the calls that still wait, in the loop's order, and takes the remaining flags."""
        builder, queues = current(), [*self._queues.values()]

        def step(number: Int) -> None:
            for queue in (queue for queue in queues if queue.delay):
                done, called = self._count(queue.base + 1), self._count(queue.base)
                is_due = (done < called) & (done + queue.delay <= called + number)
                builder.when(is_due, lambda queue=queue: self._run_oldest(queue))

        builder.repeat(max((queue.delay for queue in queues), default=0), step)
        for queue in queues:
            for link, pipe in queue.pipes.items():
                for tile in range(len(link.backward) if _produces(link) else 0):
                    wait = system.wait_cross_core, link.backward, tile, pipe
                    builder.when(self._count(queue.base) > tile, lambda wait=wait: _flag(*wait))
