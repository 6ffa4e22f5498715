"""Groups: a cube function and a vector function that exchange tiles through FIFOs.

The two become one task. They are read in turns, each until it waits for the other, so a tile that
is popped is simply the one that was pushed, and the compiler carries it between the cores as it
does any other. A loop with constant bounds is unrolled to pair pushes with pops. When both
functions reach one with run-time bounds, the two become one loop, whose iterations pair off.
"""

import collections
import contextvars
import functools
import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from .._core.errors import CompileError, UnsupportedError
from .._core.objects import Opaque
from .._reader import regions, scalar
from .._reader.scalar import Int
from . import data, graph, halves
from .data import Data
from .types import SplitMode

AUTO = -1  # as a buffer's address


class Place(NamedTuple):
    """The state of the reader that each function has for itself."""

    stacks: list[list[Any]]
    location: Any
    sizes: dict[str, Int]
    split: SplitMode | None


@dataclass(eq=False)
class Member(Opaque):
    """One function's reading. Until the group has run, it also stands for the result."""

    body: Callable[[], Any]
    on_cube: bool
    shared: bool  # it is written for whole tiles, and the compiler is to share them out
    result: Any = None
    error: BaseException | None = None
    done: bool = False
    place: "Place | None" = None  # where it waits, or where it is to begin
    loop: tuple[Int, Callable[[Int], None]] | None = None  # how often, and what, it waits to repeat
    turn: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(0))


class Group:
    """A thread holds each reading's place, and only one runs at a time."""

    def __init__(self, stacks: list[list[Any]]) -> None:
        """`stacks` are the reader's, which each member has for itself."""
        self.members: list[Member] = []
        self.current: Member | None = None
        self._stacks, self._back = stacks, threading.Semaphore(0)
        self._queues = collections.defaultdict[Hashable, collections.deque[Any]](collections.deque)
        self._depth, self._steps, self._ending = 0, 0, False

    def _queue(self, key: tuple[str, Any], to_cube: bool) -> collections.deque[Any]:
        builder = graph.current()
        if len(builder.regions) > self._depth or scalar.is_unknown(key[1]):
            raise UnsupportedError(
                "a FIFO or an event that depends on a run-time branch, `while` or id is not "
                "supported; write both cores' work in one function"
            )
        self._steps += 1
        return self._queues[key, to_cube]

    def send(self, key: tuple[str, Any], item: Any) -> None:
        assert self.current
        self._queue(key, not self.current.on_cube).append(item)

    def receive(self, key: tuple[str, Any]) -> Any:
        assert self.current
        member = self.current
        queue = self._queue(key, member.on_cube)
        while not queue:
            self._wait(member, f"this waits for the other core's {key[0]} {key[1]} for ever")
        self._steps += 1
        return queue.popleft()

    def repeat(self, count: Int, iteration: Callable[[Int], None]) -> None:
        """A run-time loop that exchanges something. It is built with the other function's."""
        assert self.current
        member = self.current
        self._queue(("loop", 0), member.on_cube)
        member.loop = count, iteration
        while member.loop:
            self._wait(
                member,
                "a loop with run-time bounds around a FIFO or an event needs a loop with as many "
                "iterations in the other core's function",
            )

    def _here(self) -> Place:
        builder = graph.current()
        split = builder.in_core("this").split
        return Place([*map(list, self._stacks)], builder.location, builder.sizes, split)

    def _go_to(self, place: Place) -> None:
        builder = graph.current()
        stacks, builder.location, builder.sizes, builder.in_core("this").split = place
        for stack, own in zip(self._stacks, stacks, strict=True):
            stack[:] = own

    def _wait(self, member: Member, otherwise: str) -> None:
        member.place = self._here()
        self._back.release()
        member.turn.acquire()
        if self._ending:
            raise CompileError(otherwise)

    def _read(self, member: Member) -> None:
        member.turn.acquire()
        try:
            member.result = member.body()
        except BaseException as error:
            member.error = error
        member.done, member.place = True, self._here()
        self._back.release()

    def _give_turn(self, member: Member) -> None:
        own, self.current = self._here(), member
        self._go_to(member.place or own)
        member.turn.release()
        self._back.acquire()
        self._go_to(own)

    def _join_loops(self, members: list[Member]) -> None:
        """What is on its way between the cores is carried from one iteration to the next."""
        loops = [member.loop for member in members if member.loop]
        places = [member.place for member in members if member.place]
        (count, _), depth = loops[0], self._depth
        graph.current().location = places[0].location
        for other, _ in loops[1:]:
            message = "this loop has {} iterations, but the other core's has {}"
            scalar.require(scalar.wrap(count) == other, message, count, other)
        pending = {key: _copies(queue) for key, queue in self._queues.items() if queue}

        def requeue() -> None:
            self._queues.clear()
            self._queues |= {key: collections.deque(items) for key, items in pending.items()}

        def iteration(at: Int) -> None:
            requeue()
            steps = [
                Member(functools.partial(body, at), member.on_cube, member.shared, place=place)
                for member, (_, body), place in zip(members, loops, places, strict=True)
            ]
            self._run(steps)
            if any(
                len(self._queues[key]) != len(pending.get(key, ()))
                for key in {*self._queues, *pending}
            ):
                raise CompileError("each iteration of this loop must pop as often as it pushes")
            for key, items in pending.items():
                items[:] = _copies(self._queues[key])
            for member, step in zip(members, steps, strict=True):
                member.place = step.place

        state = [scope for place in places for scope in place.stacks[0]] + [pending]
        try:
            regions.loop(state, (0, count, 1), (None, None), iteration)
        finally:
            self._depth = depth
        requeue()
        for member in members:
            member.loop = None

    def _run(self, members: list[Member]) -> None:
        self._depth, self._ending = len(graph.current().regions), False
        for member in members:
            context = contextvars.copy_context()
            threading.Thread(target=context.run, args=(self._read, member), daemon=True).start()
        errors: list[BaseException] = []
        while waiting := [member for member in members if not member.done]:
            steps = self._steps
            for member in waiting:
                self._give_turn(member)
                errors += filter(None, [member.error])
                self._ending |= bool(errors)
            if not self._ending and all(member.loop for member in members):
                try:
                    self._join_loops(members)
                except BaseException as error:
                    errors.append(error)
                self._ending = bool(errors)
            else:
                self._ending |= steps == self._steps and not any(m.done for m in waiting)
        if errors:
            raise errors[0]

    def run(self) -> None:
        self._run(self.members)


def _copies(items: Iterable[Data | None]) -> list[Data | None]:
    """In vec, the only space whose tiles a loop can carry while it makes the next ones."""
    return [None if item is None else data.apply("move", [item], item) for item in items]


def _group(what: str, on_cube: bool) -> Group:
    group: Group | None = graph.current().in_core(what).group
    if not group or not group.current or group.current.on_cube != on_cube:
        kind = "AIC" if on_cube else "AIV"
        raise CompileError(f"{what} belongs in an {kind} function that a Group function calls")
    return group


def _halved(group: Group, split: int) -> bool:
    """Whether each vector core has half of the tile. Both then run the rest of the function."""
    if split not in range(5):
        raise CompileError(f"split is 0 to 4, not {split!r}")
    if split > 2:
        raise UnsupportedError("splitting an odd size is not supported; give a valid_shape")
    assert group.current
    if not split or group.current.shared:
        return False
    launch = graph.current().in_core("this")
    launch.split, launch.split_depth = SplitMode(split), len(graph.current().regions)
    return True


def _whole(tile: Any, what: str) -> Data:
    tile = data.wanted(tile, what)
    return Data(tile.dtype, tile.shape, tile.valid, tile=data.tile_of(tile), tile_level=True)


def tpush_to_aiv(
    tile: Data, *, split: int, lane_stride: None = None, id: int | None = None
) -> None:
    """Sends a tile from the cube to the vector cores."""
    if lane_stride is not None:
        raise UnsupportedError("tpush_to_aiv: lane_stride is not supported")
    _group("tpush_to_aiv", True).send(("FIFO", id or 0), _whole(tile, "tpush_to_aiv"))


def tpush_to_aic(tile: Data, *, split: int, id: int | None = None) -> None:
    """Sends a tile, or each vector core's half of one, to the cube."""
    group, tile = _group("tpush_to_aic", False), _whole(tile, "tpush_to_aic")
    group.send(("FIFO", id or 0), halves.aic_gather(tile) if _halved(group, split) else tile)


def _checked(tile: Data, shape: Any, dtype: Any) -> Data:
    fits = shape is None or data.same(data.sizes(shape, "a pop"), tile.shape)
    if not fits or dtype not in (None, tile.dtype):
        raise CompileError(f"this expects {shape} of {dtype}, but the FIFO holds {tile!r}")
    return tile


def tpop_from_aic(
    *,
    shape: Any = None,
    dtype: Any = None,
    split: int = 0,
    lane_stride: None = None,
    id: Any = None,
) -> Data:
    """The cube's next tile, or this vector core's half of it."""
    group = _group("tpop_from_aic", False)
    tile = group.receive(("FIFO", id or 0))
    return _checked(halves.aiv_shard(tile) if _halved(group, split) else tile, shape, dtype)


def tpop_from_aiv(*, shape: Any = None, dtype: Any = None, split: int = 0, id: Any = None) -> Data:
    """The vector cores' next tile."""
    return _checked(_group("tpop_from_aiv", True).receive(("FIFO", id or 0)), shape, dtype)


def as_declared(tile: Data, shape: Any, dtype: Any, valid: Any) -> Data:
    """What a pop gives a variable with that annotation."""
    _checked(tile, shape, dtype)
    if not valid:
        return tile
    valid = tuple(
        map(scalar.minimum, data.sizes(valid, "valid_shape", len(tile.shape)), tile.valid)
    )
    return replace(data.apply("set_valid", [tile], tile, valid=valid), limited=True)


# ---- The compiler finds room for the tiles on their way, and frees it ----


def tfree(tile: Data, *, split: int | None = None, id: int | None = None) -> None:
    """Ends the use of a popped tile."""
    data.wanted(tile, "tfree")


def reserve_buffer(*, name: str, size: int, base: int = AUTO) -> int:
    """Asks for room for a FIFO's slots."""
    graph.current().in_core("reserve_buffer")
    return base


def import_peer_buffer(*, name: str, peer_func: str) -> int:
    """Names the room that the other function has reserved."""
    graph.current().in_core("import_peer_buffer")
    return AUTO


def initialize_pipe(
    c2v_consumer_buf: Any = 0,
    v2c_consumer_buf: Any = 0,
    *,
    dir_mask: int,
    slot_size: int,
    slot_num: int | None = None,
    local_slot_num: int | None = None,
    id: int | None = None,
) -> None:
    """Declares a FIFO: 1 from the cube, 2 to it, or 3 for both."""
    graph.current().in_core("initialize_pipe")
    if dir_mask not in (1, 2, 3):
        raise CompileError(f"dir_mask is 1, 2 or 3, not {dir_mask!r}")
