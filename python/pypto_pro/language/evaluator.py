"""What this language adds to the shared source reader."""

import ast
import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pypto._core.errors import CompileError, UnsupportedError
from pypto._reader import scalar
from pypto._reader.expressions import contains, invert
from pypto._reader.jumps import JumpingEvaluator
from pypto._reader.liveness import Liveness
from pypto._reader.merge import ABSENT, Lost

from . import pipeline, registers, scalars, structs
from .cores import Range, Section
from .enums import DataType
from .graph import Graph
from .vf import Vf


class Evaluator(JumpingEvaluator):
    """Reads a kernel for one kind of core, and skips the sections of the other."""

    graph: Graph

    def __init__(self, graph: Graph, constants: Mapping[str, object]) -> None:
        """`constants` are names that need no declaration, such as the fields of a tiling key."""
        super().__init__(graph)
        self._constants = constants
        self._in_section = False
        self._assignment: ast.Assign | None = None
        self.destination: object = None
        graph.evaluator = self

    any_register = staticmethod(registers.placeholder)

    def _Assign(self, node: ast.Assign) -> None:
        self._assignment = node
        super()._Assign(node)

    def _held_by(self, target: ast.expr) -> object:
        if isinstance(target, ast.Tuple | ast.List):
            return tuple(map(self._held_by, target.elts))
        value = self.scope.variables.get(target.id) if isinstance(target, ast.Name) else None
        return value if isinstance(value, registers.Held) else None

    def _Call(self, node: ast.Call) -> object:
        """Some operations on registers read the variable that they are assigned to."""
        outer, assignment = self.destination, self._assignment
        is_assigned = assignment is not None and assignment.value is node
        self.destination = self._held_by(assignment.targets[0]) if is_assigned else None  # type: ignore[union-attr]
        try:
            return super()._Call(node)
        finally:
            self.destination = outer

    def _function_body(self, statements: Sequence[ast.stmt]) -> object:
        """A vector function's registers last until it ends, wherever they are first assigned."""
        if self.graph.vector_scope and isinstance(node := self.scope.node, ast.FunctionDef):
            for name in Liveness(node).before[node.body[0]] & self.scope.own:
                self.scope.variables.setdefault(name, ABSENT)
        return super()._function_body(statements)

    def call(self, function: Any, args: Any, kwargs: Any) -> object:
        if not isinstance(function, registers.VectorFunction):
            return super().call(function, args, kwargs)
        body = functools.partial(self.call, function.function, args, kwargs)
        return registers.call(body, [*args, *kwargs.values()])

    @contextlib.contextmanager
    def _pipelined(self) -> Iterator[None]:
        """Around a loop. The outermost one holds the stages."""
        builder = self.graph
        if builder.pipeline is None or builder.stages or builder.in_threads:
            yield
            return
        builder.stages = pipeline.Stages(builder.pipeline)
        try:
            yield
            builder.stages.drain()
        finally:
            builder.stages = None

    def _While(self, node: ast.While) -> None:
        with self._pipelined():
            super()._While(node)

    def operate(self, operation: Callable[..., object], *operands: Any) -> object:
        if operation is invert and scalar.is_condition(operands[0]):  # as any other integer
            return -1 - operands[0]
        return scalar.settled(operation(*operands))

    def iterate(self, node: ast.For, iterable: Any) -> None:
        if isinstance(iterable, Range):
            with self._pipelined():
                self.count(node, iterable.start, iterable.stop, iterable.step)
        else:
            super().iterate(node, iterable)

    def _iteration(self, node: ast.For | ast.While) -> None:
        """A struct that a loop makes is the same memory each time, so it cannot be kept."""
        variables, made = self.scope.variables, self.graph.needed.records
        before, counts = dict(variables), made.copy()
        super()._iteration(node)
        for name, value in variables.items() if self.graph.regions else ():
            is_new = isinstance(value, structs.Record) and value is not before.get(name)
            if is_new and name in self.scope.own and made[value.kind()] > counts[value.kind()]:  # type: ignore[attr-defined]
                reason = (
                    "a struct that a run-time loop makes lasts for one iteration; copy its fields"
                )
                variables[name] = Lost(reason, self.graph.location)

    def assign(self, target: ast.expr, value: Any) -> None:
        if not isinstance(target, ast.Attribute):
            super().assign(target, value)
        else:
            _set_attribute(self.visit(target.value), target.attr, value)

    def _AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Attribute):
            total = ast.copy_location(ast.BinOp(node.target, node.op, node.value), node)
            self.assign(node.target, self.visit(total))
        else:
            super()._AugAssign(node)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            value = self.visit(node.value)
            dtype = self.visit(node.annotation) if scalars.is_number(value) else None
            typed = isinstance(dtype, DataType)
            self.assign(node.target, scalars.const(value, dtype) if typed else value)  # type: ignore[arg-type]

    def _Name(self, node: ast.Name) -> object:
        if node.id in self._constants and self.scope.holder(node.id) is None:
            return self._constants[node.id]
        try:
            return super()._Name(node)
        except CompileError:
            if node.id != "vf" or self.scope.holder(node.id):  # PyPTO knows it without an import
                raise
            return Vf

    def _Attribute(self, node: ast.Attribute) -> object:
        owner = self.visit(node.value)
        is_struct = isinstance(owner, structs.Record)
        return structs.read(owner, node.attr) if is_struct else self.attribute(owner, node)

    def _Subscript(self, node: ast.Subscript) -> object:
        items, key = self.visit(node.value), self.visit(node.slice)
        if isinstance(items, list | tuple) and scalar.is_unknown(key):
            return scalars.pick(items, scalars.position(key, len(items), "the index"))
        if isinstance(items, dict) and scalars.is_run_time(key):
            raise CompileError("a dict's key must be known when the kernel is compiled")
        return items[key]

    def _Compare(self, node: ast.Compare) -> object:
        if len(node.ops) > 1 or not isinstance(node.ops[0], ast.In | ast.NotIn):
            return super()._Compare(node)
        item, items = self.visit(node.left), self.visit(node.comparators[0])
        found = items.holds(item) if isinstance(items, Range) else contains(items, item)
        return scalar.settled(invert(found) if isinstance(node.ops[0], ast.NotIn) else found)

    def _With(self, node: ast.With) -> None:
        section = self.visit(node.items[0].context_expr)
        if not isinstance(section, Section) or len(node.items) > 1 or node.items[0].optional_vars:
            raise UnsupportedError("'with' takes only pl.section_vector() or pl.section_cube()")
        self.graph.sections.add(section.core)
        outer = self._in_section
        if section.core is self.graph.core:
            self._in_section = True
            self._block(node.body)
            self._in_section = outer
        elif outer:
            raise CompileError("a section cannot lie inside one for the other kind of core")


def _set_attribute(owner: object, name: str, value: object) -> None:
    if isinstance(owner, structs.Record):
        structs.write(owner, name, value)
    else:
        setattr(owner, name, value)
