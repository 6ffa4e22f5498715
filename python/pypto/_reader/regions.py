"""Run-time loops and branches: finds what their bodies change, and carries it.

A body is evaluated against a record of all the state that it can reach. Both arms of a branch start
from that record. A loop's body is evaluated again, with what it changed as loop-carried values,
until it changes nothing new.

Each builder is a generator of steps, which yields a body wherever that is to be evaluated. `run`
calls them; a language that cannot call its bodies hands control back to them instead.
"""

import contextlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .._core import ir, options
from .._core.errors import CompileError
from .._core.limits import MOST_LOOPS, MOST_REGIONS
from .._core.objects import Probe, probe_for, same_contents
from . import graph, merge, scalar
from .merge import ABSENT, Impossible, Lost, Plan, Same
from .scalar import Int, SymbolicScalar
from .scopes import Closure, Scope, Variables

_UNBOUND: Any = object()

Steps: TypeAlias = Generator[Callable[[], Any], Any, Any]


class StartOver(BaseException):
    """Unwinds to the loop or branch at `depth`, to run `prepare` before it and build it again."""

    def __init__(self, depth: int, prepare: Callable[[], None]) -> None:
        self.depth = depth
        self.prepare = prepare


@dataclass(frozen=True)
class _Slot:
    """A place that holds one object: a variable, an item, an attribute or a tensor's cell."""

    store_id: int
    key: Any
    store: Any = field(compare=False)
    name: str | None = field(compare=False)

    def get(self) -> object:
        return (
            self.store.get(self.key, _UNBOUND)
            if isinstance(self.store, dict)
            else self.store[self.key]
        )

    def set(self, value: object) -> None:
        if value is _UNBOUND:
            self.store.pop(self.key, None)
        else:
            self.store[self.key] = value


class Region:
    """The state as it was where a run-time loop or branch began."""

    def __init__(self, scopes: Iterable[Scope]) -> None:
        self.repeats = False
        self._stores: dict[int, tuple[Any, Any, str | None]] = {}  # a list or dict, a copy, a name
        self._fixed: list[tuple[Probe, object, tuple[object, ...], str | None]] = []
        self._reads = len(graph.current().unwritten_reads)
        self._seen: dict[int, object] = {}
        self._search([(scope, None) for scope in scopes], self._record)

    def _search(self, pending: list[tuple[object, str | None]], record: Callable[..., Any]) -> None:
        while pending:
            value, name = pending.pop()
            if id(value) not in self._seen:
                self._seen[id(value)] = value
                pending += record(value, name)

    def fix(self, value: object, name: str) -> None:
        """Is told of state from outside the kernel, before the body can have changed it."""
        self._search([(value, name)], self._record_fixed)

    def _record(self, value: object, name: str | None) -> Iterable[tuple[object, str | None]]:
        """Keeps what is directly inside an object, and gives that to be recorded in turn."""
        if isinstance(value, Closure):
            return [(value.scope, None)]
        if isinstance(value, Scope):
            return [(value.variables, None), (value.parent, None)]
        if isinstance(value, list | dict):
            self._stores[id(value)] = (value, value.copy(), name)
            if isinstance(value, dict):
                return [(item, name or str(key)) for key, item in value.items()]
            return [(item, name) for item in value]
        return self._record_fixed(value, name)

    def _record_fixed(self, value: object, name: str | None) -> list[tuple[object, str | None]]:
        probe = None if callable(value) and hasattr(value, "__name__") else probe_for(value, True)
        if probe is None:  # functions and classes are not state
            return []
        contents = probe(value)
        self._fixed.append((probe, value, contents, name))
        return [(item, name) for item in contents]

    def began_after(self, value: object) -> bool:
        """Whether a variable could reach the object when the region began."""
        return id(value) in self._seen

    def watch_cell(self, cell: list[Any], name: str) -> None:
        """Called before a tensor that is older than the region changes."""
        self._stores.setdefault(id(cell), (cell, cell.copy(), name or None))

    def before(self, slot: _Slot) -> object:
        return _Slot(0, slot.key, self._stores[slot.store_id][1], None).get()

    def changes(self) -> dict[_Slot, object]:
        """What each slot holds now, for those that held something else."""
        for probe, value, contents, name in self._fixed:
            if not same_contents(contents, probe(value)):
                raise _cannot_change(value, name)
        found = {}
        for store_id, (store, old, name) in self._stores.items():
            if isinstance(store, Variables):
                keys: Iterable[Any] = {**old, **store}
            else:
                keys = range(len(old)) if isinstance(store, list) else old
                if len(store) != len(old) or (
                    isinstance(store, dict) and store.keys() != old.keys()
                ):
                    raise _cannot_change(store, name)
            for key in keys:
                slot = _Slot(store_id, key, store, key if isinstance(store, Variables) else name)
                if slot.get() is not self.before(slot):
                    found[slot] = slot.get()
        return found

    def restore(self) -> None:
        for store, old, _ in self._stores.values():
            store.clear()
            store.update(old) if isinstance(store, dict) else store.extend(old)

    def start_over(self) -> None:
        """Also forgets the errors that the abandoned evaluation put off."""
        self.restore()
        del graph.current().unwritten_reads[self._reads :]

    @contextlib.contextmanager
    def entered(self, block: ir.Block) -> Iterator[None]:
        builder = graph.current()
        location = builder.location
        builder.regions.append(self)
        try:
            with builder.inside(block), options.scope(options.current()):
                yield
        finally:
            builder.regions.pop()
        builder.location = location


def _cannot_change(value: object, name: str | None) -> CompileError:
    return CompileError(
        f"this run-time loop or branch changes the {type(value).__name__} in '{name}', made before "
        "it, in a way that cannot happen at run time; only existing items of the kernel's own "
        "lists, dicts and objects can be replaced"
    )


def run(steps: Steps) -> Any:
    """Calls each body, and tells the builder what came of it."""
    resume: Callable[[Any], Callable[[], Any]] = steps.send
    outcome = None
    while True:
        try:
            body = resume(outcome)
        except StopIteration as end:
            return end.value
        try:
            resume, outcome = steps.send, body()
        except StopIteration:  # which a generator would not pass on
            steps.close()
            raise
        except BaseException as exception:
            resume, outcome = steps.throw, exception


def _until_built(scopes: Sequence[Scope], build: Callable[[Region], Steps]) -> Steps:
    """Builds a region, starting over whenever its body asks."""
    builder = graph.current()
    location = builder.location
    if len(builder.regions) == MOST_REGIONS:
        raise CompileError(f"run-time loops and branches may nest {MOST_REGIONS} deep, no more")
    while True:
        region = Region(scopes)
        try:
            return (yield from build(region))
        except StartOver as request:
            if request.depth != len(builder.regions):
                raise
            region.start_over()
            builder.location = location
            request.prepare()


def _is_constant(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_constant, value))
    return not merge.is_run_time(value) and not isinstance(value, Closure)


def _plan(first: object, second: object) -> Plan:
    """For a slot that may be empty on one path. A constant on the other is simply kept."""
    if first is not _UNBOUND and second is not _UNBOUND:
        return Same(first).widen(second)
    bound = second if first is _UNBOUND else first
    if bound is ABSENT:
        return Same(_UNBOUND)
    if _is_constant(bound) or graph.current().outlives(bound):
        return Same(bound)
    reason = "it is assigned only inside a run-time loop or branch; give it a value before that"
    return Impossible(Lost(reason, graph.current().location))


def _install(plans: dict[_Slot, Plan], values: Iterator[ir.Value]) -> None:
    for slot, plan in plans.items():
        slot.set(plan.rebuild(values))


def _types(plans: dict[_Slot, Plan]) -> list[tuple[ir.Type, str | None]]:
    return [(type, slot.name) for slot, plan in plans.items() for type in plan.types()]


def _flatten(plans: dict[_Slot, Plan]) -> list[ir.Value]:
    return [value for slot, plan in plans.items() for value in plan.flatten(slot.get())]


def _yield(values: Sequence[ir.Value]) -> None:
    graph.current().op("scf.yield", values, terminator=True)


def branch(
    scopes: Sequence[Scope],
    condition: Int,
    then: Callable[[], object],
    otherwise: Callable[[], object],
) -> object:
    """Builds an scf.if of both arms, and gives what the one that is taken returns."""
    test = scalar.to_condition(condition)
    return run(branch_steps(scopes, lambda: test, then, otherwise))


def branch_steps(
    scopes: Sequence[Scope],
    test: Callable[[], ir.Value],
    then: Callable[[], object],
    otherwise: Callable[[], object],
) -> Steps:
    """The condition is asked for after the arms."""
    builder = graph.current()

    def build(region: Region) -> Steps:
        result = _Slot(0, 0, [None], None)
        with builder.new_block() as first, builder.new_block() as second:
            ends = []
            for block, arm in ((first, then), (second, otherwise)):
                with region.entered(block):
                    returned = yield arm
                ends.append({**region.changes(), result: returned})
                region.restore()

            def at_end(arm: int, slot: _Slot) -> object:
                return ends[arm][slot] if slot in ends[arm] else region.before(slot)

            plans = {slot: _plan(at_end(0, slot), at_end(1, slot)) for slot in ends[0] | ends[1]}
            for block, end in zip((first, second), ends, strict=True):
                for slot, value in end.items():
                    slot.set(value)
                with region.entered(block):
                    _yield(_flatten(plans))
                region.restore()
            types = _types(plans)
            name = types[0][1] if len(types) == 1 else None
            values = builder.op(
                "scf.if", [test()], [t for t, _ in types], regions=[first, second], name=name
            )
        _install(plans, iter(values))
        return result.get()

    return _until_built(scopes, build)


def loop(
    scopes: Sequence[Scope],
    bounds: Sequence[Int],
    names: tuple[str | None, str | None],
    body: Callable[[SymbolicScalar], None],
    attributes: dict[str, ir.Attribute] | None = None,
) -> None:
    """Builds an scf.for over (start, stop, step). The names are the loop's and its index's."""
    run(loop_steps(scopes, bounds, names, body, attributes))


def loop_steps(
    scopes: Sequence[Scope],
    bounds: Sequence[Int],
    names: tuple[str | None, str | None],
    body: Callable[[SymbolicScalar], object],
    attributes: dict[str, ir.Attribute] | None = None,
) -> Steps:
    builder = graph.current()
    if sum(region.repeats for region in builder.regions) == MOST_LOOPS:
        raise CompileError(f"run-time loops may nest {MOST_LOOPS} deep, no more")
    limits = [scalar.to_index(bound) for bound in bounds]

    def begin() -> Callable[[], object]:
        argument = builder.argument(ir.INDEX, names[1])
        index = scalar.from_value(argument, natural=scalar.is_natural(bounds[0]))
        return lambda: body(index)

    def close(block: ir.Block, initial: list[ir.Value], name: str | None) -> list[ir.Value]:
        types = [value.type for value in initial]
        operands = [*limits, *initial]
        return builder.op(
            "scf.for", operands, types, attributes or {}, regions=[block], name=names[0] or name
        )

    return _carry(scopes, begin, lambda _, carried: _yield(carried), close)


def repeat(scopes: Sequence[Scope], body: Callable[[], Any]) -> None:
    """Builds an scf.while that runs the body until it gives something false."""
    builder = graph.current()

    def end(again: Int, carried: list[ir.Value]) -> None:
        builder.op("scf.condition", [scalar.to_condition(again), *carried], terminator=True)

    def close(block: ir.Block, initial: list[ir.Value], name: str | None) -> list[ir.Value]:
        types = [value.type for value in initial]
        with builder.new_block() as back:
            with builder.inside(back):
                _yield([builder.argument(type, None) for type in types])
            return builder.op("scf.while", initial, types, regions=[block, back], name=name)

    run(_carry(scopes, lambda: body, end, close))


def repeat_counted(scopes: Sequence[Scope], body: Callable[[], Any], most: int, test: str) -> None:
    """The same as a scf.for of at most so many iterations, which the op `test` ends."""
    builder = graph.current()
    limits = [*map(scalar.to_index, (0, most, 1))]

    def begin() -> Callable[[], Any]:
        builder.argument(ir.INDEX, None)
        return body

    def end(again: Int, carried: list[ir.Value]) -> None:
        builder.op(test, [scalar.to_condition(again)])
        _yield(carried)

    def close(block: ir.Block, initial: list[ir.Value], name: str | None) -> list[ir.Value]:
        types = [value.type for value in initial]
        return builder.op("scf.for", [*limits, *initial], types, regions=[block], name=name)

    run(_carry(scopes, begin, end, close))


def _carry(
    scopes: Sequence[Scope],
    begin: Callable[[], Callable[[], Any]],
    end: Callable[[Any, list[ir.Value]], None],
    close: Callable[[ir.Block, list[ir.Value], str | None], list[ir.Value]],
) -> Steps:
    """Builds a loop. `begin` adds the leading arguments of its block, and gives the body.

    `end` ends the block, given the body's result and what is carried. `close` makes the op.
    """
    builder = graph.current()

    def attempt(region: Region, plans: dict[_Slot, Plan]) -> Steps:
        """Evaluates the body with what `plans` carries. False, having widened them, if too few."""
        initial, types = _flatten(plans), _types(plans)
        with builder.new_block() as block:
            with region.entered(block):
                body = begin()
                _install(plans, iter([builder.argument(type, name) for type, name in types]))
                result = yield body
            enough, fresh = True, {}
            for slot, value in ({slot: slot.get() for slot in plans} | region.changes()).items():
                before = region.before(slot)
                unread = before is _UNBOUND or (isinstance(before, Lost) and before is not ABSENT)
                if unread:
                    fresh[slot] = _plan(before, value)
                    continue
                old = plans.get(slot) or Same(before)
                new = old.widen(value) if value is not _UNBOUND else _deleted(old)
                if new is not old:
                    plans[slot], enough = new, False
            if not enough:
                return False
            with region.entered(block):
                end(result, _flatten(plans))
            results = close(block, initial, types[0][1] if len(types) == 1 else None)
        _install(plans | fresh, iter(results))
        return True

    def build(region: Region) -> Steps:
        plans: dict[_Slot, Plan] = {}
        region.repeats = True
        while not (yield from attempt(region, plans)):
            region.start_over()

    return _until_built(scopes, build)


def _deleted(plan: Plan) -> Plan:
    if isinstance(plan, Impossible):
        return plan
    return Impossible(Lost("it is deleted inside a run-time loop", graph.current().location))
