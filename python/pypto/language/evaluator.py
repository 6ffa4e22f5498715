"""What the tile language adds to the source reader: its loops, scopes, operators and calls."""

import ast
import builtins
import functools
import operator
import types
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._core import source
from .._core.errors import CompileError, UnsupportedError
from .._core.objects import Opaque
from .._reader import evaluator, jumps, liveness, merge, regions, scalar
from .._reader.real import Real
from .._reader.scalar import Int
from . import arithmetic, data, external, fifos, loops, matrix, memory, numbers, subscripts, tasks
from .data import Data
from .functions import Function, is_bind_dynamic
from .graph import Graph, Held, PartialCodegenError
from .types import Annotation, DynVar, FunctionType, SplitMode, TensorLayout

_STEMS = {
    "add": "add", "sub": "sub", "mul": "mul", "truediv": "div", "mod": "rem", "and": "and",
    "or": "or", "xor": "xor", "lshift": "shl", "rshift": "shr",
}  # fmt: skip
_MOST_REPEATS = 1 << 60  # of a `while` on a core
_NAMES = {"equal": "eq", "unequal": "ne"}  # of the reader's own functions


def _is_group(function: Function) -> bool:
    """Whether it calls a cube function and a vector function, which must run together."""
    if function.func_type is not FunctionType.Group or not function.program:
        return False
    nodes = ast.walk(evaluator.definition(function.source))
    called = (function.program.get_function(n.attr) for n in nodes if isinstance(n, ast.Attribute))
    kinds = {callee.func_type for callee in called if callee and not callee.external}
    return {FunctionType.AIC, FunctionType.AIV} <= kinds


def submit(
    kernel: Function, *args: Any, deps: Any = None, allow_early_resolve: bool = False, **kwargs: Any
) -> tuple[Any, tasks.TaskId]:
    """Calls an in-core function as a task after `deps`. Gives its result and the task's id."""
    return spmd_submit(kernel, *args, core_num=1, deps=deps, **kwargs)


def spmd_submit(
    kernel: Function,
    *args: Any,
    core_num: Int,
    sync_start: bool = False,
    deps: Any = None,
    allow_early_resolve: bool = False,
    predicate: Any = None,
    dumps: Any = None,
    **kwargs: Any,
) -> tuple[Any, tasks.TaskId]:
    """Submits a kernel as one task of `core_num` blocks."""
    if not isinstance(kernel, Function) or not (kernel.in_core or _is_group(kernel)):
        raise CompileError(f"only an in-core function can be submitted, not {kernel!r}")
    task = tasks.spmd(
        core_num, sync_start=sync_start, name_hint=kernel.name, deps=deps, predicate=predicate
    )
    task = replace(task, dumps=tasks.tagged(dumps))
    id, result = tasks.launch(task, lambda: kernel(*args, **kwargs))
    return result, id


class Evaluator(jumps.JumpingEvaluator):
    graph: Graph

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        graph.scopes, graph.constant_plan = self.scopes, tasks.plan
        self._lives: list[liveness.Liveness | None] = []

    # ---- Functions ----

    def call(self, function: Any, args: Sequence[object], kwargs: dict[str, object]) -> object:
        if function is builtins.abs and len(args) == 1 and merge.is_run_time(args[0]):
            return arithmetic.OPERATIONS["abs"](args[0])
        if not isinstance(function, Function):
            return super().call(function, args, kwargs)
        function.check_callable()
        try:
            bound = function.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise CompileError(f"{function.name}(): {error}") from None
        bound.apply_defaults()
        if not function.in_core:
            return self.inline(function, bound.arguments)
        given = {  # a slice is a view to a function that is given one
            name: replace(value, tile=None)
            if isinstance(value, Data)
            and value.tile
            and not value.tile_level
            and value.is_current()
            else value
            for name, value in bound.arguments.items()
        }
        body = functools.partial(self.inline, function, given)
        if function.external:
            if self.graph.launch and len(self.graph.regions) > self.graph.launch.depth:
                raise UnsupportedError(f"a core's loop or branch cannot call '{function.name}'")
            accepted = {name: self._accepted(function, name, x) for name, x in given.items()}
            body = functools.partial(external.call, function, accepted)
        if self.graph.launch and (group := self.graph.launch.group) and not group.current:
            on_cube = function.func_type is FunctionType.AIC
            shared = function.attrs.get("split", SplitMode.NONE) is not SplitMode.NONE
            group.members.append(member := fifos.Member(body, on_cube, shared))
            return member
        return body() if self.graph.launch else tasks.launch(tasks.Task(function.name), body)[1]

    def _read_group(self, function: Function, arguments: Mapping[str, object]) -> object:
        launch = self.graph.in_core("a group")
        launch.group = group = fifos.Group([self.scopes, self._lives])
        try:
            result = self.inline(function, arguments)
            group.run()
        finally:
            launch.group = None
        results = result if isinstance(result, tuple) else (result,)
        found = tuple(x.result if isinstance(x, fifos.Member) else x for x in results)
        return found if isinstance(result, tuple) else found[0]

    def _Call(self, node: ast.Call) -> object:
        """A task's predicate is read when its `deps` have ended."""
        late = next((keyword for keyword in node.keywords if keyword.arg == "predicate"), None)
        if late is None or self.visit(node.func) not in (tasks.spmd, submit, spmd_submit):
            return super()._Call(node)
        kwargs = {str(k.arg): self.visit(k.value) for k in node.keywords if k is not late}
        kwargs["predicate"] = lambda: (holds := self.visit(late.value)) is None or holds
        return self.call(self.visit(node.func), self._items(node.args), kwargs)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        """Only the annotation tells what a pop is to give."""
        call, launch = node.value, self.graph.launch
        in_group = launch and launch.group and isinstance(call, ast.Call)
        if not in_group or self.visit(call.func) not in (fifos.tpop_from_aic, fifos.tpop_from_aiv):  # type: ignore[union-attr]
            return super()._AnnAssign(node)
        wanted, tile = self.visit(node.annotation), self.visit(call)  # type: ignore[arg-type]
        if isinstance(wanted, Annotation):
            tile = fifos.as_declared(tile, wanted.shape, wanted.dtype, wanted.view().valid_shape)
        return self.assign(node.target, tile)

    def inline(self, function: Function, arguments: Mapping[str, object]) -> object:
        """Reads a function's body, where its dynamic sizes stand for those of these arguments."""
        outer, launch = self.graph.sizes, self.graph.launch
        if _is_group(function) and not (launch and launch.group):
            whole = functools.partial(self._read_group, function, arguments)
            return whole() if launch else tasks.launch(tasks.Task(function.name), whole)[1]
        if any(scope.origin is function.source for scope in self.scopes):
            raise UnsupportedError(f"'{function.name}' calls itself, which is not supported")
        named: dict[str, list[Int]] = {}
        for name, axis, variable in function.dynamic_axes():
            if isinstance(value := arguments[name], Data) and axis < len(value.shape):
                named.setdefault(variable.name, []).append(value.shape[axis])
        self.graph.sizes = outer | {name: sizes[0] for name, sizes in named.items()}
        try:
            for name, (first, *others) in named.items() if not self.scopes else ():
                for size in others if name else ():
                    message = f"the arguments give {name} the sizes {{}} and {{}}"
                    scalar.require(scalar.wrap(first) == size, message, first, size)
            variables = {
                name: self._accepted(function, name, value) for name, value in arguments.items()
            }
            return self.evaluate(function.source, function.with_self(variables))
        finally:
            self.graph.sizes = outer

    def _accepted(self, function: Function, name: str, value: Any) -> object:
        annotation = function.annotations.get(name)
        if annotation is None:
            return value
        if (
            annotation.kind == "Scalar"
            and annotation.dtype
            and getattr(annotation.dtype, "is_float", False)
        ):
            return numbers.cast(value, annotation.dtype)
        if annotation.kind in ("Tensor", "Tile"):
            value = data.wanted(value, f"'{name}' of {function.name}")
            if annotation.dtype not in (None, value.dtype):
                raise CompileError(
                    f"'{name}' of {function.name} expects {annotation.dtype}, not {value!r}"
                )
            view = annotation.view()
            if not self.scopes and (view.stride or view.layout is TensorLayout.DN):
                value = memory.with_strides(value, view.stride)
            if view.layout in (TensorLayout.MX_A_ZZ, TensorLayout.MX_B_NN) and value.window:
                boxes = value.window.boxes or (view.layout, value.shape)
                value = replace(value, window=replace(value.window, boxes=boxes))
            if valid := view.valid_shape:
                known = [
                    self.graph.sizes.get(v.name, n) if isinstance(v, DynVar) else v
                    for v, n in zip(valid, value.valid, strict=True)
                ]
                return replace(value, valid=tuple(map(scalar.minimum, known, value.valid)))
        return value

    def _enter(
        self,
        node: source.FunctionNode,
        origin: types.FunctionType,
        parent: Any,
        variables: Mapping[str, object],
    ) -> object:
        self._lives.append(liveness.of(node) if isinstance(node, ast.FunctionDef) else None)
        try:
            return super()._enter(node, origin, parent, variables)
        finally:
            self._lives.pop()

    # ---- Variables ----

    def visit(self, node: ast.expr | ast.stmt) -> Any:
        value = super().visit(node)
        if not isinstance(value, DynVar):
            return value
        if value.name not in self.graph.sizes or not value.name:
            raise CompileError(f"no parameter has {value!r} as a size")
        return self.graph.sizes[value.name]

    def bind(self, name: str, value: object) -> None:
        super().bind(name, value)
        if isinstance(value, Data):
            value = value.tile or (value.window and value.window.buffer)
        if isinstance(value, Held | Real):
            value = value.value
        if hasattr(value, "unnamed_op"):
            self.graph.name(value, name)  # type: ignore[arg-type]

    def assign(self, target: ast.expr, value: Any) -> None:
        """`pl.yield_` gives one value bare, but programs also write `(x,) = pl.yield_(y)`."""
        single = isinstance(target, ast.Tuple) and len(target.elts) == 1
        super().assign(
            target, (value,) if single and not isinstance(value, tuple | list) else value
        )

    def _keep(self, live: liveness.Names) -> None:
        variables = self.scope.variables
        stops = "breakpoint" in self.scope.origin.__code__.co_names
        for name in (variables.keys() & self.scope.own) - live:
            if not (stops and isinstance(variables[name], int | scalar.SymbolicScalar)):
                del variables[name]

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        super()._block(statements)
        if statements and (lives := self._lives[-1]) and not self._has_jumped():
            self._keep(lives.after[statements[-1]])

    _run_time_block = _block

    def _If(self, node: ast.If) -> None:
        if lives := self._lives[-1]:
            self._keep(lives.before[node])
        super()._If(node)

    def _Expr(self, node: ast.Expr) -> None:
        if is_bind_dynamic(node):  # which the function's signature has taken in
            return
        launch = self.graph.launch
        effects, held = launch and launch.effects, [*self.graph.held()]
        value = self.visit(node.value)
        if launch and isinstance(value, Data) and value.tile and launch.effects == effects:
            now = [*self.graph.held()]
            if len(now) == len(held) and all(map(operator.is_, now, held)):
                raise CompileError("this changes no tile or tensor, and its result is not used")

    lost_write = PartialCodegenError

    def replaces_output(self, argument: object, value: object) -> bool:
        if not isinstance(argument, Data) or argument.tile_level or not argument.window:
            return False
        if argument.window.buffer.value not in self.graph.parameters:
            return False
        return isinstance(value, Data) and value.window is None and value.tile is not None

    # ---- Operators ----

    def operate(self, operation: Callable[..., object], *operands: Any) -> object:
        if not any(isinstance(x, Data) for x in operands):
            return scalar.settled(operation(*operands))
        name = operation.__name__.strip("_")
        name = _NAMES.get(name, name)
        if name[0] == "i" and name[1:] in (*_STEMS, "floordiv", "matmul"):  # as for `+=`
            result = self.operate(getattr(operator, f"__{name[1:]}__"), *operands)
            return _assigned_in_place(operands[0], result)
        if name in ("is", "is_not", "not", "<lambda>", "pos"):
            return operands[0] if name == "pos" else operation(*operands)
        if name in _STEMS:
            return arithmetic.binary(_STEMS[name], *operands)
        if name in arithmetic.RELATIONS:
            return arithmetic.cmp(operands[0], operands[1], arithmetic.RELATIONS.index(name))
        others = {"neg": arithmetic.OPERATIONS["neg"], "matmul": matrix.matmul}
        if name not in others:
            raise UnsupportedError(f"the operator '{name}' is not supported for tensors")
        return others[name](*operands)

    def _Subscript(self, node: ast.Subscript) -> object:
        owner, key = self.visit(node.value), self.visit(node.slice)
        return subscripts.get(owner, key) if isinstance(owner, Data) else owner[key]

    def _written(self, node: ast.expr) -> Any:
        owner = super()._written(node)
        return _Subscripted(owner) if isinstance(owner, Data) else owner

    # ---- Loops and scopes ----

    def _For(self, node: ast.For) -> None:
        if isinstance(node.iter, ast.Call) and self.visit(node.iter.func) is builtins.range:
            raise CompileError(
                "say which loop this is: pl.range, or pl.unroll to compile each iteration"
            )
        super()._For(node)

    def iterate(self, node: ast.For, iterable: Any) -> None:
        if isinstance(iterable, tasks.Task | loops.Lanes) and jumps.holds(node.body, ast.Break):
            raise CompileError("'break' cannot stop the other cores; use 'continue'")
        if isinstance(iterable, tasks.Task):
            self._in_task(iterable, lambda: self._once(node, tasks.get_block_idx()))
        elif isinstance(iterable, loops.Lanes):
            self._in_task(tasks.Task(), lambda: self._on_both_lanes(node, iterable))
        elif isinstance(iterable, loops.Loop):
            if lives := self._lives[-1]:
                self._keep(lives.between_iterations[node])
            self._refuse_else(node)
            (self._count if iterable.carried is None else self._carry)(node, iterable)
        else:
            super().iterate(node, iterable)

    def _once(self, node: ast.For, index: Int) -> None:
        self._refuse_else(node)
        self.assign(node.target, index)
        self._iteration(node)

    def _on_both_lanes(self, node: ast.For, lanes: loops.Lanes) -> None:
        launch = self.graph.in_core("split_aiv")
        outer, launch.split = launch.split, lanes.mode
        launch.split_depth = len(self.graph.regions)
        try:
            self._once(node, launch.lane)
        finally:  # a loop around this may be read again
            launch.split = outer

    def _range(self, node: ast.For, loop: loops.Loop, iteration: Callable[[Int], None]) -> None:
        """After a `break`, the remaining iterations do nothing."""
        assert loop.bounds
        start, stop, step = loop.bounds
        staged: dict[str, Any] = {"pto.stages": loop.stages}
        name = next(part.id for part in ast.walk(node.target) if isinstance(part, ast.Name))
        launch = self.graph.launch
        group = launch.group if launch and _exchanges(node) else None
        if group and data.is_static(loop.bounds):
            for at in range(start, stop, step):
                self.graph.count_iteration()
                iteration(at)
        elif group and group.current:
            down = isinstance(step, int) and step < 0
            count = (
                scalar.ceildiv(start - stop, -step) if down else scalar.ceildiv(stop - start, step)
            )
            group.repeat(scalar.maximum(count, 0), lambda t: iteration(start + t * step))
        elif isinstance(step, int) and step < 0:
            iterations = scalar.ceildiv(start - stop, -step)
            regions.loop(
                self.scopes,
                (0, iterations, 1),
                (None, None),
                lambda t: iteration(start + t * step),
                staged,
            )
        else:
            regions.loop(self.scopes, loop.bounds, (None, name), iteration, staged)
        self.scope.variables[jumps.BROKE] = False

    def _count(self, node: ast.For, loop: loops.Loop) -> None:
        self._range(node, loop, lambda at: self._unless_jumped(lambda: self._once(node, at)))

    def _carry(self, node: ast.For, loop: loops.Loop) -> None:
        """A loop with init_values. The names that its last statement assigns hold the results."""
        assert loop.carried is not None
        variables, key = self.scope.variables, f"carried at {node.lineno}"
        last = node.body[-1]
        call = getattr(last, "value", None)
        if not isinstance(call, ast.Call) or self.visit(call.func) is not loops.yield_:
            raise CompileError("a loop with init_values must end with pl.yield_")
        for part in ast.walk(node):
            if isinstance(part, ast.Break | ast.Continue):
                raise UnsupportedError("a jump in a loop with init_values is not supported")
        count = len(loop.carried)

        def iteration(index: "Int | None") -> None:
            self.assign(node.target, variables[key] if index is None else (index, variables[key]))
            self._block(node.body[index is None : -1])
            values = tuple(self._items(call.args))
            if len(values) != count:
                raise CompileError(f"the loop carries {count} values, but yields {len(values)}")
            variables[key] = values

        variables[key] = loop.carried
        if loop.bounds:
            self._range(node, loop, iteration)
        else:
            self._repeat(functools.partial(self._condition, node, key), lambda: iteration(None))
        results: Any = variables.pop(key)
        for target in getattr(last, "targets", None) or filter(
            None, [getattr(last, "target", None)]
        ):
            self.assign(target, results[0] if count == 1 else results)

    def _condition(self, node: ast.For, key: str) -> object:
        match node.body[0]:
            case ast.Expr(ast.Call(function, [condition])) if self.visit(function) is loops.cond:
                self.assign(node.target, self.scope.variables[key])
                return self.visit(condition)
        return loops.cond(None)

    def _build_while(self, body: Callable[[], object]) -> None:
        if self.graph.launch:
            regions.repeat_counted(self.scopes, body, _MOST_REPEATS, "pto_tile.again")
        else:
            super()._build_while(body)

    def _in_task(self, task: tasks.Task, body: Callable[[], None]) -> tasks.TaskId | None:
        if self.graph.launch is None:
            return tasks.launch(task, body)[0]
        if task.deps or task.untracked or task.predicate:
            raise CompileError("this scope is part of the task around it; give that the deps")
        body()
        return None

    def _With(self, node: ast.With, first: int = 0) -> None:
        if first == len(node.items):
            self._block(node.body)
            return
        item, rest = node.items[first], functools.partial(self._With, node, first + 1)
        context = self.visit(item.context_expr)
        if not isinstance(context, tasks.Task):
            with context as value:
                if item.optional_vars:
                    self.assign(item.optional_vars, value)
                rest()
            return
        if item.optional_vars:
            self.graph.on_host("naming a task with `as`")
        id = self._in_task(context, rest)
        if item.optional_vars:
            self.assign(item.optional_vars, id)


def _exchanges(loop: ast.For) -> bool:
    """Whether it uses a FIFO or an event."""
    names = (node.attr for node in ast.walk(loop) if isinstance(node, ast.Attribute))
    return any(name.startswith(("tpush_", "tpop_", "sync_set", "sync_wait")) for name in names)


def _assigned_in_place(target: object, value: Any) -> object:
    if not isinstance(target, Data):
        return value
    alike = value.dtype is target.dtype and data.same(value.shape, target.shape)
    if target.window and not target.tile_level:
        if not alike:
            raise CompileError(f"cannot assign {value!r} to {target!r}")
        return memory.assemble(target, value, [0] * len(target.shape))
    return memory.update(target, value) if alike else value


class _Subscripted(Opaque):
    """A tensor on the left of an assignment."""

    def __init__(self, owner: Data) -> None:
        self._owner = owner

    def __getitem__(self, key: object) -> object:
        return subscripts.get(self._owner, key)

    def __setitem__(self, key: object, value: object) -> None:
        subscripts.put(self._owner, key, value)
