"""Tasks: in-core scopes, the ids that name them, and arrays of those."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .._core import ir
from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError, refuse_keywords
from .._core.ir import I64
from .._core.machine import CHIPS
from .._core.objects import Opaque
from .._reader import merge, regions, scalar
from .._reader.scalar import Int
from . import data, graph, memory, numbers, showing
from .data import Data
from .types import AnyType, Level, ScalarType, ScopeMode, SplitMode


@dataclass(frozen=True, eq=False)
class TaskId(graph.Held):
    """Names a task, or none."""


def task_invalid() -> TaskId:
    """An id that names no task. As a dependency, it is met at once."""
    return TaskId(graph.current().constant(-1, I64))


@dataclass
class _Ids(merge.Plan):
    def widen(self, value: object) -> merge.Plan:
        return (
            self if value is None or isinstance(value, TaskId) else merge.conflict("a task", value)
        )

    def types(self) -> list[ir.Type]:
        return [I64]

    def flatten(self, value: Any) -> list[ir.Value]:
        return [(value or task_invalid()).value]

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return TaskId(next(values))


merge.register(TaskId, lambda _: _Ids())


def plan(one: object, other: object) -> merge.Plan | None:
    """For a variable that starts as a constant."""
    return _Ids() if one is None and isinstance(other, TaskId) else None


class Array(Opaque):
    """A few task ids or integers, which the orchestration keeps. It changes in place."""

    def __init__(self, dtype: AnyType, items: Sequence[ir.Value]) -> None:
        builder = graph.current()
        builder.on_host("pl.array")
        self.dtype, self.size = dtype, len(items)
        type, groups = ir.Type("i64", "memref", (self.size,)), ir.segments((), ())
        builder.verifies_late = True  # its rule looks for the function, which is yet to be made
        [self._storage] = builder.op("memref.alloca", [], [type], groups)
        builder.verifies_late = False
        for at, item in enumerate(items):
            builder.op("memref.store", [item, self._storage, scalar.to_index(at)])

    def __repr__(self) -> str:
        return f"an array of {self.size}"

    def _place(self, index: Int) -> list[ir.Value]:
        graph.current().on_host("pl.array")
        inside = (scalar.wrap(index, "an array") >= 0) & (scalar.wrap(index) <= self.size - 1)
        scalar.require(inside, "an array of {} has no item {}", self.size, index)
        return [self._storage, scalar.to_index(index)]

    def items(self) -> list[ir.Value]:
        load = graph.current().value
        return [load("memref.load", self._place(at), I64) for at in range(self.size)]

    def __getitem__(self, index: Int) -> Any:
        builder = graph.current()
        item = builder.value("memref.load", self._place(index), I64)
        if self.dtype is ScalarType.TASK_ID:
            return TaskId(item)
        return scalar.from_value(builder.value("arith.index_cast", [item], ir.INDEX))

    def __setitem__(self, index: Int, value: Any) -> None:
        builder = graph.current()
        if self.dtype is ScalarType.TASK_ID:
            [item] = _ids([value]) or [task_invalid().value]
        else:
            number = scalar.to_index(numbers.cast(value, self.dtype))
            item = builder.value("arith.index_cast", [number], I64)
        builder.op("memref.store", [item, *self._place(index)])


@dataclass
class _Arrays(merge.Plan):
    first: Array

    def widen(self, value: object) -> merge.Plan:
        fits = isinstance(value, Array) and (value.dtype, value.size) == (
            self.first.dtype,
            self.first.size,
        )
        return self if fits else merge.conflict(self.first, value)

    def types(self) -> list[ir.Type]:
        return [I64] * self.first.size

    def flatten(self, value: Any) -> list[ir.Value]:
        return list(value.items())

    def rebuild(self, values: Iterator[ir.Value]) -> object:
        return Array(self.first.dtype, [next(values) for _ in range(self.first.size)])


merge.register(Array, _Arrays)


def create_array(extent: int, dtype: AnyType) -> Array | Data:
    """Its items start as no task, or as 0. On a core it is a tile."""
    if not isinstance(extent, int) or extent < 1 or getattr(dtype, "is_float", False):
        raise CompileError(
            f"an array holds a fixed number of integers or tasks, not {extent!r} of {dtype}"
        )
    if graph.current().launch and dtype is not ScalarType.TASK_ID:
        row = memory.create_tensor(
            [extent], dtype if isinstance(dtype, DataType) else DataType.DT_INT64
        )
        for at in range(extent):
            row = memory.write(row, at, 0)
        return row
    return Array(dtype, [graph.current().constant(-(dtype is ScalarType.TASK_ID), I64)] * extent)


def get_element(array: Array | Data, index: Int) -> Any:
    """One item of an array."""
    return memory.read(array, index) if isinstance(array, Data) else array[index]


def update_element(array: Array | Data, index: Int, value: Any) -> Array | Data:
    """Replaces one item of an array, in place."""
    if isinstance(array, Data):
        return memory.write(array, index, value)
    array[index] = value
    return array


def _ids(deps: Any) -> list[ir.Value]:
    if isinstance(deps, list | tuple):
        return [value for dep in deps for value in _ids(dep)]
    if isinstance(deps, Array) and deps.dtype is ScalarType.TASK_ID:
        return deps.items()
    if deps is not None and not isinstance(deps, TaskId):
        raise CompileError(f"this expects task ids, not {deps!r}")
    return [deps.value] if deps else []


# ---- Launching ----


@dataclass(frozen=True, eq=False)
class Task(Opaque):
    """What `pl.at` and `pl.spmd` describe. The `with` or `for` statement launches it."""

    label: str = ""
    blocks: Int = 1
    deps: Any = None
    together: bool = False
    untracked: Sequence[Data] = field(default_factory=tuple)
    predicate: Callable[[], Any] | None = None  # is read in the task, which does nothing unless so
    dumps: Sequence[Data] = ()
    split: int | None = None  # the axis by which the vector cores share its tiles

    def __iter__(self) -> Iterator[Int]:
        raise CompileError("pl.spmd works only directly in a `for` or `with` statement")


class _Leaving:
    """Tiles that outlive their task. Each gets a buffer, as do extents that the task computed."""

    def __init__(self, block: ir.Block, launch: graph.Launch) -> None:
        self._block, self._launch = block, launch
        self._tensors: dict[int, Data] = {}
        self._extents: dict[int, Data] = {}

    def _each(self, value: Any, change: Callable[[Data], Data]) -> Any:
        if isinstance(value, tuple) and any(isinstance(item, Data | tuple) for item in value):
            return tuple(self._each(item, change) for item in value)
        leaves = isinstance(value, Data) and value.tile and value.tile.block is self._block
        return change(value) if leaves else value

    def store(self, value: Any) -> None:
        """At the end of the task."""
        self._each(value, self._store)

    def outside(self, value: Any) -> Any:
        """What a value has become, once the task is submitted."""
        return self._each(value, self._outside)

    def _store(self, tile: Data) -> Data:
        if id(tile) in self._tensors:
            return tile
        builder, rank = graph.current(), len(tile.shape)
        tensor, extents = memory.create_tensor(tile.shape, tile.dtype), None
        known = all(map(graph.is_visible, tile.valid))
        if not known and not builder.manual:  # where nothing would order the reading of them
            extents = memory.create_tensor([rank], DataType.DT_INT32, init_value=0)
            self._extents[id(tile)] = extents
        builder.launch = self._launch
        with builder.inside(self._block):
            memory.assemble(tensor, tile, [0] * rank)
            for axis, extent in enumerate(tile.valid if extents is not None else ()):
                memory.write(self._extents[id(tile)], axis, extent)
        builder.launch = None
        self._tensors[id(tile)] = replace(tensor, valid=tile.valid) if known else tensor
        return tile

    def _outside(self, tile: Data) -> Data:
        if (extents := self._extents.pop(id(tile), None)) is not None:
            valid = tuple(
                extent if graph.is_visible(extent) else memory.read(extents, axis)
                for axis, extent in enumerate(tile.valid)
            )
            self._tensors[id(tile)] = replace(self._tensors[id(tile)], valid=valid)
        return self._tensors[id(tile)]


def _if_wanted(task: Task, body: Callable[[], Any]) -> Any:
    holds = task.predicate() if task.predicate else True
    if not scalar.is_unknown(holds) and holds:
        return body()
    results = []
    test = scalar.wrap(holds)
    regions.branch(graph.current().scopes, test, lambda: results.append(body()), lambda: None)
    return results[-1]


def launch(task: Task, body: Callable[[], Any]) -> tuple[TaskId, Any]:
    """Reads the body as one task. Tiles that it returns or leaves in variables become tensors."""
    builder = graph.current()
    location, after = builder.location, _ids(task.deps)
    untracked = [tensor.window.buffer.value for tensor in task.untracked if tensor.window]
    outside = builder.block
    with builder.new_block() as block:
        try:
            with builder.inside(block):
                index, count, lane = (
                    scalar.from_value(builder.value(f"pto_tile.{name}", [], ir.INDEX), natural=True)
                    for name in ("block_index", "block_count", "lane")
                )
                state = graph.Launch(
                    index, count, lane, len(builder.regions), untracked, outside, task.blocks
                )
                state.by_lane.add(scalar.to_index(lane))
                builder.launch = state
                result = _if_wanted(task, body)
        finally:
            builder.launch = None
        builder.location, leaving = location, _Leaving(block, state)
        leaving.store(result)
        for scope in builder.scopes:
            leaving.store(tuple(scope.variables.values()))
        untracked = [buffer for buffer in (*untracked, *builder.untracked) if buffer.block.visible]
        blocks = [scalar.to_index(task.blocks)]
        label = task.label or builder.scopes[-1].origin.__name__
        state.tagged = {tensor.window.buffer.value for tensor in task.dumps if tensor.window}
        if builder.dump_level:
            showing.dump_arguments("before_dispatch", label, state)
        attributes = {
            "label": label,
            "manual": builder.manual,
            "together": task.together or state.together,
            "fixed": True,
            "pto.hints": None if task.split is None else {"split": task.split},
            "steps": ir.Verbatim("array<i64>"),
            **ir.segments((), blocks, after, untracked),
        }
        if state.external:
            if state.effects:
                raise UnsupportedError("a kernel that is written in C++ needs a task to itself")
            groups, own = state.external()
            own |= {name: attributes[name] for name in ("manual", "together")}
            groups += [blocks, after]
            operands = [value for group in groups for value in group]
            [id] = builder.op(
                "pto_exec.submit", operands, [I64], own | ir.segments(*groups), effects=True
            )
            return TaskId(id), result
        operands = [*blocks, *after, *untracked]
        [id] = builder.op("pto_tile.task", operands, [I64], attributes, regions=[block])
        if builder.dump_level:
            showing.dump_arguments("after_completion", label, state)
    for scope in builder.scopes:
        for name, value in scope.variables.items():
            scope.variables[name] = leaving.outside(value)
    return TaskId(id), leaving.outside(result)


def task_dummy(*, deps: Any) -> TaskId:
    """A task that does nothing, and ends when these have."""
    graph.current().on_host("task_dummy")
    return launch(Task("dummy", deps=deps), lambda: None)[0]


@dataclass(frozen=True)
class Optimization:
    """A wish about how a task's cores share its work, which does not change its result."""

    mode: SplitMode = SplitMode.NONE
    slot_num: int | None = None


def split(mode: SplitMode, *, slot_num: int | None = None) -> Optimization:
    """An optimization for `pl.at`: each vector core of a mixed task takes half of its tiles."""
    return Optimization(mode, slot_num)


def cross_core_slot(*, slot_num: int) -> Optimization:
    """An optimization for `pl.at`: how many tiles may wait between cube and vector cores."""
    return Optimization(slot_num=slot_num)


auto_chunk = Optimization()  # a task runs all the iterations of its loops


def _split_axis(given: Any) -> int | None:
    axes = {SplitMode.UP_DOWN: 0, SplitMode.LEFT_RIGHT: 1}
    for item in given or ():
        if not isinstance(item, Optimization):
            raise UnsupportedError(f"the optimization {item!r} is not supported")
    return next((axes[item.mode] for item in given or () if item.mode in axes), None)


def at(
    level: Level,
    role: Any = None,
    *,
    optimizations: Any = None,
    deps: Any = None,
    no_dep_args: Any = None,
    dumps: Any = None,
    allow_early_resolve: bool = False,
    name_hint: str = "",
    windowize: bool = False,
) -> Task:
    """`with pl.at(level=pl.Level.CORE_GROUP) as id:` runs its body as one task."""
    refuse_keywords(
        "at",
        level=level is not Level.CORE_GROUP and level,
        role=role,
        windowize=windowize,
    )
    untracked = [data.wanted(tensor, "no_dep_args") for tensor in no_dep_args or ()]
    return Task(
        name_hint,
        deps=deps,
        untracked=untracked,
        dumps=tagged(dumps),
        split=_split_axis(optimizations),
    )


def spmd(
    core_num: Int,
    *,
    sync_start: bool = False,
    name_hint: str = "",
    optimizations: Any = None,
    deps: Any = None,
    allow_early_resolve: bool = False,
    predicate: Any = None,
) -> Task:
    """`for i in pl.spmd(n):` or `with pl.spmd(n) as id:` runs its body on n blocks."""
    graph.current().on_host("pl.spmd")
    blocks, axis = scalar.simplify(core_num, "spmd"), _split_axis(optimizations)
    return Task(name_hint, blocks, deps, sync_start, predicate=predicate, split=axis)


@contextlib.contextmanager
def scope(mode: ScopeMode = ScopeMode.AUTO) -> Iterator[None]:
    """In a manual scope, only `deps` order tasks. No scope ends the life of a buffer."""
    builder = graph.current()
    builder.on_host("a scope")
    outer, builder.manual = builder.manual, builder.manual or mode is ScopeMode.MANUAL
    try:
        yield
    finally:
        builder.manual = outer


def manual_scope() -> contextlib.AbstractContextManager[None]:
    """A `with` block whose tasks are ordered only by the `deps` that they name."""
    return scope(ScopeMode.MANUAL)


def cluster(*, name_hint: str = "") -> contextlib.AbstractContextManager[None]:
    """A task's cube and vector work always share a cluster."""
    return contextlib.nullcontext()


# ---- Within a task ----


def get_block_idx() -> Int:
    """The index of the running block of an SPMD task."""
    return graph.current().in_core("get_block_idx").block


def get_block_num() -> Int:
    """How many blocks the running SPMD task has."""
    return graph.current().in_core("get_block_num").blocks


def get_subblock_idx() -> Int:
    """Which of a cluster's two vector cores is running: 0 or 1."""
    return graph.current().in_core("get_subblock_idx").lane


def available_cluster_count() -> int:
    """The number of cube cores; on `cpu`, the default chip's."""
    return CHIPS[graph.current().target].clusters or CHIPS["a2a3"].clusters


def available_aiv_count() -> int:
    """The number of vector cores; on `cpu`, the default chip's."""
    return 2 * available_cluster_count()


def dump_tag(tensor: Data) -> Data:
    """Marks a tensor for `enable_dump_args`, and does nothing without that."""
    if window := data.wanted(tensor, "dump_tag").window:
        graph.current().tagged.add(window.buffer.value)
    return tensor


def tagged(dumps: Any) -> list[Data]:
    return [data.wanted(tensor, "dumps") for tensor in dumps or ()]
