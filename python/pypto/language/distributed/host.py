"""Reads a host function, whose sizes and scalars are all known, into a plan."""

import ast
import collections
import inspect
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn, TypeAlias

from ..._core.arguments import Remote
from ..._core.dtypes import DataType, bytes_of
from ..._core.errors import CompileError, Error, UnsupportedError
from ..._core.objects import Opaque
from ..._reader import evaluator, graph
from ...runtime.plan import Barrier, Callback, Collective, Kind, Part, Plan, ReduceOp, Root
from .. import loops, memory, numbers, shaping
from ..functions import Function, is_bind_dynamic
from ..types import RUNTIME, DynVar, FunctionType, Level, ParamDirection, Role
from . import collectives

_WINDOW_ALIGNMENT = 512


class Undecided(BaseException):
    """The plan depends on a value that only a call will give."""


def _integers(given: Any, what: str) -> tuple[int, ...]:
    items = given if isinstance(given, list | tuple) else [given]
    if any(item is RUNTIME for item in items):
        raise Undecided
    if not all(isinstance(item, int) and item >= 0 for item in items):
        raise CompileError(f"{what} expects integers from 0 up, not {given!r}")
    return tuple(items)


@dataclass(frozen=True, repr=False)
class Tensor(Part, Remote, Opaque):
    """As a host function sees one."""

    def __repr__(self) -> str:
        return f"Tensor[{list(self.shape)}, {self.data_type.name.removeprefix('DT_')}]"

    def part(self, shape: Sequence[int], corner: Sequence[int]) -> "Tensor":
        if (
            len(shape) != len(self.shape)
            or len(corner) != len(shape)
            or any(
                at + size > limit for at, size, limit in zip(corner, shape, self.shape, strict=True)
            )
        ):
            raise CompileError(f"{list(shape)} from {list(corner)} on is outside {self!r}")
        first = next((axis for axis, size in enumerate(shape) if size > 1), len(shape))
        if tuple(shape[first + 1 :]) != self.shape[first + 1 :]:
            raise UnsupportedError("a host function can take only contiguous parts of a tensor")
        start = sum(at * math.prod(self.shape[axis + 1 :]) for axis, at in enumerate(corner))
        return replace(
            self, offset=self.offset + start * bytes_of(self.data_type), shape=tuple(shape)
        )

    def __getitem__(self, key: Any) -> "Tensor":
        keys = [*key] if isinstance(key, tuple) else [key]
        keys += [slice(None)] * (len(self.shape) - len(keys))
        corner: list[int] = []
        shape: list[int] = []
        for item, size in zip(keys, (*self.shape, *[1] * len(keys)), strict=False):
            if isinstance(item, slice) and item.step not in (None, 1):
                raise UnsupportedError("a slice with a step is not supported")
            start, stop = (
                (item.start or 0, size if item.stop is None else item.stop)
                if isinstance(item, slice)
                else (item, None)
            )
            corner += _integers(start, "a subscript")
            shape += _integers(
                1 if stop is None else _integers(stop, "a subscript")[0] - start, "a slice"
            )
        kept = tuple(
            size for size, item in zip(shape, keys, strict=True) if isinstance(item, slice)
        )
        if not kept:
            raise UnsupportedError("a host function cannot read the elements of a tensor")
        return replace(self.part(shape, corner), shape=kept)


@dataclass(frozen=True, eq=False)
class WindowBuffer(Opaque):
    root: Root


def _only_on_host(name: str) -> NoReturn:
    raise CompileError(f"pld.{name} belongs in a host function, one with @pl.jit.host")


def world_size() -> int:
    """The number of ranks."""
    _only_on_host("world_size")


def alloc_window_buffer(
    size: Any, *, dtype: DataType | None = None, name: str = ""
) -> WindowBuffer:
    """So many bytes on every rank, or a shape of `dtype`. They start as zeros."""
    _only_on_host("alloc_window_buffer")


def window(buf: WindowBuffer, shape: Any, *, dtype: DataType) -> Any:
    """The start of a buffer as a tensor, on whichever rank it is given to."""
    _only_on_host("window")


# Adds a launch of a chip's function, on a rank, to the plan. Gives what the function returns.
Launcher: TypeAlias = Callable[["Host", Function, int, dict[str, Any]], Any]


def _all_to_all_v(input: Any, target: Any, signal: Any, send_counts: Any, recv_counts: Any) -> None:
    collectives.all_to_all_v(input, target, signal, send_counts, recv_counts)


_ALL_TO_ALL_V = Function(_all_to_all_v, FunctionType.InCore, {})


def outputs(function: Function, operands: Mapping[str, Any]) -> Any:
    """What a function that is not read is taken to return."""
    found = [operands[p.name] for p in function.params if p.direction is not ParamDirection.In]
    return found[0] if len(found) == 1 else tuple(found)


class Host(evaluator.Evaluator):
    def __init__(self, function: Function, ranks: int, launcher: Launcher) -> None:
        super().__init__(graph.Graph(function.location))
        self.ranks, self.plan, self._launcher = ranks, Plan(), launcher
        self._sizes: dict[str, int] = {}
        self._buffers: dict[object, WindowBuffer] = {}
        self._allocations = collections.Counter[
            object
        ]()  # by place, but for those of other iterations
        self._name = ""  # that the statement in hand assigns to
        self._own: dict[object, Callable[..., Any]] = {
            world_size: lambda: ranks,
            alloc_window_buffer: self._allocate,
            window: self._window,
            memory.create_tensor: self._create,
            memory.dim: lambda tensor, axis: tensor.shape[axis],
            memory.slice: self._slice,
            shaping.reshape: self._reshape,
            numbers.const: numbers.cast,
            shaping.cast: lambda value, target_type: numbers.cast(value, target_type),
            collectives.barrier: self._barrier,
            collectives.allreduce: self._allreduce,
            collectives.reduce_scatter: self._reduce_scatter,
            collectives.broadcast: self._broadcast,
            collectives.allgather: self._allgather,
            collectives.all_to_all: self._all_to_all,
            collectives.all_to_all_v: self._all_to_all_v,
        }

    def read(self, function: Function, values: Mapping[str, Any]) -> Any:
        try:
            with graph.building(self.graph):
                return self._inline(function, values)
        except Error as error:
            raise error.at(self.graph.location) from error.__cause__

    def _inline(self, function: Function, values: Mapping[str, Any]) -> Any:
        for name, axis, variable in function.dynamic_axes():
            self._sizes[variable.name] = values[name].shape[axis]
        return self.evaluate(function.source, function.with_self(dict(values)))

    # ---- Reading ----

    def visit(self, node: ast.expr | ast.stmt) -> Any:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            self._name = ast.unparse(
                node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            )
        value = super().visit(node)
        if isinstance(value, DynVar) and value.name not in self._sizes:
            raise CompileError(f"no parameter has {value!r} as a size")
        return self._sizes[value.name] if isinstance(value, DynVar) else value

    def _Expr(self, node: ast.Expr) -> None:
        if not is_bind_dynamic(node):
            super()._Expr(node)

    def _With(self, node: ast.With) -> None:
        raise UnsupportedError("'with' is not supported in a host function; call a pl.jit function")

    def choose(
        self, condition: Any, then: Callable[[], object], otherwise: Callable[[], object]
    ) -> object:
        if condition is RUNTIME:
            raise Undecided
        return super().choose(condition, then, otherwise)

    def operate(self, operation: Callable[..., object], *operands: Any) -> object:
        if any(operand is RUNTIME for operand in operands):
            raise Undecided
        if any(isinstance(operand, Tensor) for operand in operands) and operation not in (
            operator.is_,
            operator.is_not,
        ):
            raise CompileError("a host function does not compute; give that to a pl.jit function")
        return operation(*operands)

    def iterate(self, node: ast.For, iterable: Any) -> None:
        if isinstance(iterable, loops.Loop):
            if iterable.bounds is None or iterable.carried is not None:
                raise UnsupportedError("a host function's loop cannot have init_values")
            iterable = self._iterations(range(*map(int, iterable.bounds)))
        super().iterate(node, iterable)

    def _iterations(self, indices: range) -> Iterator[int]:
        before = self._allocations
        for index in indices:
            self._allocations = before.copy()
            yield index

    def call(self, function: Any, args: Sequence[object], kwargs: dict[str, object]) -> object:
        if isinstance(function, Function):
            return self._call_function(function, args, dict(kwargs))
        if any(argument is RUNTIME for argument in (*args, *kwargs.values())):
            raise Undecided
        if inspect.isfunction(function) and inspect.unwrap(function) in self._own:
            return self._own[inspect.unwrap(function)](*args, **kwargs)
        return super().call(function, args, kwargs)

    def _call_function(
        self, function: Function, args: Sequence[object], kwargs: dict[str, Any]
    ) -> Any:
        on_chip = function.level is not Level.HOST
        device = kwargs.pop("device", 0) if on_chip else 0
        try:
            bound = function.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise CompileError(f"{function.name}(): {error}") from None
        bound.apply_defaults()
        if on_chip:
            [rank] = _integers(device, "device")
            if rank >= self.ranks:
                raise CompileError(
                    f"there is no device {rank}: the ranks are 0 to {self.ranks - 1}"
                )
            return self._launcher(self, function, rank, bound.arguments)
        if function.role is not Role.SubWorker:
            return self._inline(function, bound.arguments)
        self.plan.steps.append(Callback(function, tuple(bound.arguments.values())))
        return outputs(function, bound.arguments)

    # ---- Memory ----

    def _allocate(
        self, size: Any, *, dtype: DataType | None = None, name: str = ""
    ) -> WindowBuffer:
        """Every iteration of a pl.range gets the same buffer, since it goes over the ranks."""
        if dtype is None and not isinstance(size, int):
            raise CompileError(
                "alloc_window_buffer expects a number of bytes, or a shape and a dtype"
            )
        count = math.prod(_integers(size, "alloc_window_buffer")) * (
            bytes_of(dtype) if dtype else 1
        )
        self._allocations[self.graph.location] += 1
        key = self.graph.location, self._allocations[self.graph.location]
        if known := self._buffers.get(key):
            if known.root.size != count:
                raise CompileError(
                    f"the ranks disagree on the size of the window buffer '{known.root.name}': "
                    f"{known.root.size} bytes, and then {count}"
                )
            return known
        offset = -(-self.plan.window_size // _WINDOW_ALIGNMENT) * _WINDOW_ALIGNMENT
        self.plan.buffers.append(Root(name or self._name, count, window_offset=offset))
        self.plan.window_size = offset + count
        return self._buffers.setdefault(key, WindowBuffer(self.plan.buffers[-1]))

    def _window(self, buf: WindowBuffer, shape: Any, *, dtype: DataType) -> Tensor:
        if not isinstance(buf, WindowBuffer):
            raise CompileError(f"window expects what alloc_window_buffer gives, not {buf!r}")
        tensor = Tensor(buf.root, 0, _integers(shape, "window"), dtype)
        if tensor.size > buf.root.size:
            raise CompileError(
                f"{tensor!r} takes {tensor.size} bytes, but the window buffer '{buf.root.name}' "
                f"has {buf.root.size}"
            )
        return tensor

    def _create(self, shape: Any, dtype: DataType, init_value: float = 0) -> Tensor:
        sizes = _integers(shape, "create_tensor")
        tensor = Tensor(
            Root("a created tensor", math.prod(sizes) * bytes_of(dtype)), 0, sizes, dtype
        )
        self.plan.created.append((tensor, init_value))
        return tensor

    def _slice(self, input: Tensor, shape: Any, offset: Any) -> Tensor:
        return input.part(_integers(shape, "slice"), _integers(offset, "slice"))

    def _reshape(self, input: Tensor, shape: Any) -> Tensor:
        result = replace(input, shape=_integers(shape, "reshape"))
        if result.size != input.size:
            raise CompileError(f"cannot reshape {input!r} to {list(result.shape)}")
        return result

    # ---- Collectives, which are MPI's and need no signals ----

    def _collect(
        self, kind: Kind, source: Any, target: Any, parts: tuple[int, int], **how: Any
    ) -> Any:
        """The source and the target hold `parts` of equal length."""
        for tensor in source, target:
            if not isinstance(tensor, Tensor) or tensor.root.window_offset is None:
                raise CompileError(f"{kind.name} expects what pld.window gives, not {tensor!r}")
        count = math.prod(target.shape) // parts[1]
        lengths = [math.prod(tensor.shape) for tensor in (source, target)]
        if source.data_type is not target.data_type or lengths != [count * n for n in parts]:
            raise CompileError(
                f"{kind.name} on {self.ranks} ranks cannot make {target!r} of {source!r}"
            )
        if kind in (Kind.allgather, Kind.all_to_all) and source.root is target.root:
            raise CompileError(
                f"{kind.name} expects its source and its target in different buffers"
            )
        self.plan.steps.append(Collective(kind, source, target, count, **how))
        return target

    def _barrier(self, signal: Tensor) -> Tensor:
        self.plan.steps.append(Barrier())
        return signal

    def _allreduce(
        self,
        target: Any,
        signal: Any = None,
        *,
        op: ReduceOp = ReduceOp.Sum,
        mode: str = "mesh",
        core_num: int = 1,
    ) -> Any:
        collectives.check_mode(mode)
        return self._collect(Kind.allreduce, target, target, (1, 1), reduction=ReduceOp(op))

    def _reduce_scatter(self, target: Any, signal: Any, *, op: ReduceOp = ReduceOp.Sum) -> Any:
        parts = (self.ranks, self.ranks)
        return self._collect(Kind.reduce_scatter, target, target, parts, reduction=ReduceOp(op))

    def _broadcast(self, target: Any, signal: Any, *, root: int) -> Any:
        if root not in range(self.ranks):
            raise CompileError(f"there is no rank {root}: they are 0 to {self.ranks - 1}")
        return self._collect(Kind.broadcast, target, target, (1, 1), root=root)

    def _allgather(self, local_data: Any, target: Any, signal: Any) -> Any:
        return self._collect(Kind.allgather, local_data, target, (1, self.ranks))

    def _all_to_all(self, input: Any, target: Any, signal: Any) -> Any:
        return self._collect(Kind.all_to_all, input, target, (self.ranks, self.ranks))

    def _all_to_all_v(self, *args: Any, **kwargs: Any) -> Any:
        """This one is a kernel on each rank."""
        operands = _ALL_TO_ALL_V.signature.bind(*args, **kwargs).arguments
        for rank in range(self.ranks):
            self._launcher(self, _ALL_TO_ALL_V, rank, operands)
        return operands["target"]
