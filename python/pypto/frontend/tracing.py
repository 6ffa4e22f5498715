"""`with pypto.function(...)`: Python itself runs the program, and each operation is recorded.

No source is read, so variables are not carried; tensors are, by `move` and subscripts. A loop gives
its body to Python as often as it takes: until it knows what to carry, and once for each way through
the body's `pypto.cond`s.
"""

import contextlib
import functools
import math
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import _ptoc

from .._core import arguments, cache, ir, options, source
from .._core.errors import (
    ArgumentError,
    CompileError,
    Error,
    Location,
    UnsupportedError,
    from_failure,
    refuse_keywords,
)
from .._reader import regions, scalar
from .._reader.regions import StartOver
from ..toolkit import profile
from . import graph, tensor, verifying
from .loops import Loop
from .signature import Described
from .tensor import Tensor

_Items = Generator[Any, None, None]


@dataclass
class _Ways:
    """The ways through one loop's body."""

    depth: int  # of the loop
    forks: bool = False  # the body is known to have a run-time condition
    plan: list[bool] = field(default_factory=list)  # how the present way begins
    taken: list[tuple[ir.Value, bool]] = field(default_factory=list)

    def advance(self) -> bool:
        """Plans the next way, if there is one."""
        self.plan = [holds for _, holds in self.taken]
        while self.plan and not self.plan[-1]:
            self.plan.pop()
        self.plan[-1:] = [False] * bool(self.plan)
        return bool(self.plan)


class _Trace(graph.Graph):
    def __init__(self) -> None:
        super().__init__(source.caller(), verifying.Observers())
        self.adopted: list[Tensor] = []
        self.open: list[tuple[_Items, Location]] = []  # loops that have not ended
        self._ways: list[_Ways] = []
        self._requests: list[StartOver] = []  # which wait for the end of a body
        self._scalars: dict[ir.Value, tuple[str, Sequence[ir.Value], Any, Any]] = {}

    location = property(lambda _: source.caller(), lambda _, place: None)

    def op(self, op_name: str, operands: Sequence[ir.Value] = (), *args: Any, **kwargs: Any) -> Any:
        results = super().op(op_name, operands, *args, **kwargs)
        if op_name.startswith("arith."):
            self._scalars[results[0]] = op_name, operands, args, kwargs
        return results

    def adopt(self, declared: Tensor) -> None:
        assert declared._declared
        fresh = tensor.declare(declared._declared, declared.name)
        fresh._depth = 0
        self.give(declared, fresh)

    def give(self, declared: Tensor, state: Tensor) -> None:
        tensor.become(declared, state)
        self.adopted.append(declared)

    def attempt(self, write: Callable[[], None]) -> None:
        """A body cannot be left midway, so it goes on without the write, and is then discarded."""
        try:
            write()
        except StartOver as request:
            self._requests.append(request)

    def _drive(self, steps: regions.Steps) -> _Items:
        """Runs a builder whose bodies give the items for a `for` statement."""
        depth = len(self.regions)
        with contextlib.closing(steps), contextlib.suppress(StopIteration):
            body = next(steps)
            while True:
                yield from body()
                due = [request for request in self._requests if request.depth == depth]
                self._requests = [request for request in self._requests if request.depth < depth]
                again = StartOver(depth, functools.partial(_prepare, due))
                body = steps.throw(again) if due else next(steps)

    def iterate(self, loop: Loop) -> Iterator[Any]:
        self.open.append((items := self._items(loop), self.location))
        return items

    def _items(self, loop: Loop) -> _Items:
        position = len(self.open) - 1
        if loop.has_one_iteration():
            with options.scope(options.current()):
                yield from loop.items(1, scalar.wrap(loop.start))
        else:
            ways = _Ways(len(self.regions))
            self._ways.append(ways)
            for factor, bounds in loop.tiers():
                body = functools.partial(self._body, ways, functools.partial(loop.items, factor))
                names = loop.name, loop.index_name
                yield from self._drive(regions.loop_steps([], bounds, names, body))
            self._ways.pop()
        del self.open[position]

    def _body(self, ways: _Ways, items: Callable[[Any], _Items], first: Any) -> _Items:
        def one_way(item: Any) -> _Items:
            ways.taken = []
            yield item

        for item in items(first):
            ways.plan, more = [], ways.forks
            if not more:
                yield item
            while more:
                self.count_iteration()
                test, way = functools.partial(self._test, ways), functools.partial(one_way, item)
                yield from self._drive(regions.branch_steps([], test, way, tuple))
                more = ways.advance()

    def decide(self, condition: Any) -> bool:
        if not scalar.is_unknown(condition):
            return bool(condition)
        if not self._ways:
            raise UnsupportedError(
                "in pypto.function, a run-time condition is supported only in a run-time loop"
            )
        ways = self._ways[-1]
        if not ways.forks:
            self._requests.append(StartOver(ways.depth, lambda: setattr(ways, "forks", True)))
            return True
        holds = len(ways.taken) >= len(ways.plan) or ways.plan[len(ways.taken)]
        ways.taken.append((scalar.to_condition(condition), holds))
        return holds

    def _test(self, ways: _Ways) -> ir.Value:
        """That the way just recorded is taken, computed before it."""

        @functools.cache
        def hoisted(value: ir.Value) -> ir.Value:
            if value.block.visible:
                return value
            if value not in self._scalars:
                raise UnsupportedError(
                    "in pypto.function, a condition on what the loop's body reads is not "
                    "supported; use pypto.frontend.jit",
                    value.location,
                )
            name, operands, args, kwargs = self._scalars[value]
            return self.op(name, [*map(hoisted, operands)], *args, **kwargs)[0]  # type: ignore[no-any-return]

        test = scalar.wrap(True)
        for condition, holds in ways.taken:
            known = scalar.from_value(hoisted(condition))
            test &= known if holds else ~known
        return scalar.to_condition(test)


def _prepare(requests: Sequence[StartOver]) -> None:
    for request in requests:
        request.prepare()


@dataclass(frozen=True)
class _Recorded:
    name: str
    program: cache.Program
    types: Sequence[ir.Type]
    options: options.Options


_latest: list[_Recorded] = []


def _argument_type(declared: Tensor) -> ir.Type:
    shape = [None if size == -1 else size for size in declared.shape]
    tensor.size_list([size or 0 for size in shape], "the shape of a function's tensor")
    return ir.Type(tensor.element_of(declared.dtype), "memref", tuple(shape))


def _declared(given: Tensor | Described) -> Tensor:
    if isinstance(given, Described) or not given._declared:
        raise UnsupportedError("pypto.function takes tensors that pypto.tensor declared before it")
    return given


class function:
    """`with pypto.function(name, *tensors):` compiles its body, with those tensors as parameters.

    `pypto.runtime._device_run_once_data_from_host` runs the latest one.
    """

    def __init__(self, name: str, *args: object) -> None:
        self._recording = _record(name, [x for x in args if isinstance(x, Tensor | Described)])

    @arguments.untraced
    def __enter__(self) -> Sequence[None]:
        self._recording.__enter__()
        return (None,)  # programs wrap the body in `for _ in` this

    def __exit__(self, *exception: Any) -> None:
        self._recording.__exit__(*exception)


@contextlib.contextmanager
def _record(name: str, given: Sequence[Tensor | Described]) -> Iterator[None]:
    if graph.in_kernel():
        raise CompileError("pypto.function cannot be inside another, or in a kernel")
    _latest.clear()
    name = re.sub(r"\W", "_", str(name), flags=re.ASCII) or "main"
    builder, location = _Trace(), source.caller()
    try:
        tensors = [*map(_declared, given)]
        types = [*map(_argument_type, tensors)]
        if len({*map(id, tensors)}) < len(tensors):
            raise CompileError("pypto.function is given one tensor twice")
        with graph.building(builder), options.scope(options.current()), builder.new_block() as body:
            with builder.inside(body):
                for x, type in zip(tensors, types, strict=True):
                    buffer = builder.argument(type, x.name or None)
                    builder.give(x, tensor.from_argument(buffer, x.name, x.format))
                yield from _to_the_end(builder)
            builder.entry(name, types, body)
            chosen = options.current()
        refuse_keywords("pypto.function", enable_pass_verify=chosen.enable_pass_verify)
        _latest.append(_Recorded(name, cache.load(builder.finish(), name, chosen), types, chosen))
    except Error as error:
        raise error.at(source.raised_at(error) or location) from error.__cause__
    finally:
        for declared in builder.adopted:
            tensor.become(declared, None)


def _to_the_end(builder: _Trace) -> Iterator[None]:
    """Lets the body run, and sees that it has left no loop midway."""
    try:
        yield
    except StartOver:
        raise UnsupportedError(
            "in pypto.function, reshaping a dynamic tensor in place inside a later loop is not "
            "supported; reshape it before the loop"
        ) from None
    finally:
        for items, _ in reversed(builder.open):
            items.close()
    for _, location in builder.open:
        message = "in pypto.function, leaving a pypto.loop early is not supported; use jit"
        raise UnsupportedError(message, location)


def _host(value: object, type: ir.Type, name: str) -> arguments.HostTensor:
    """Only the number of elements has to agree with a static shape."""
    code, shape, address, writable = (
        value.describe(name) if isinstance(value, Described) else arguments.describe(value, name)
    )
    static = [size for size in type.shape if size is not None]
    fits = len(static) == len(type.shape) and math.prod(static) == math.prod(shape)
    return code, tuple(static) if fits else shape, address, writable


@arguments.untraced
def run_latest(*args: object) -> None:
    """Runs the latest `pypto.function` on these tensors, in the order of its own."""
    try:
        if not _latest:
            raise ArgumentError("there is no `with pypto.function(...)` to run")
        recorded = _latest[0]
        if len(args) != len(recorded.types):
            raise ArgumentError(
                f"{recorded.name} has {len(recorded.types)} tensors, not {len(args)}"
            )
        if recorded.program.loaded is None:
            return
        names = [getattr(value, "name", None) or f"argument {at}" for at, value in enumerate(args)]
        hosts = [*map(_host, args, recorded.types, names)]
        for value, name, written in zip(
            args, names, recorded.program.loaded.written(), strict=True
        ):
            arguments.announce(value.data if isinstance(value, Described) else value, name, written)
        profile.run(recorded.program, hosts, recorded.options)
    except _ptoc.Failure as failure:
        raise from_failure(failure.args[0]).at(source.caller()) from None
    except Error as error:
        raise error.at(source.caller()) from None
