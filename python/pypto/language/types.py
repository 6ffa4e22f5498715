"""What annotations and keywords are written with."""

import enum
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from .._core import source
from .._core.annotated import subscripted
from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .._core.objects import Opaque

FunctionType = enum.Enum("FunctionType", "Opaque Orchestration InCore AIC AIV Group Spmd Inline")
Level = enum.Enum("Level", "AIV AIC CORE_GROUP CHIP_DIE CHIP HOST CLUSTER_0 CLUSTER_1 GLOBAL")
Role = enum.Enum("Role", "Orchestrator SubWorker")
MemorySpace = enum.Enum("MemorySpace", "DDR Vec Mat Left Right Acc Bias LeftScale RightScale")
PadValue = enum.Enum("PadValue", "null zero max min", start=0)
SplitMode = enum.Enum("SplitMode", "NONE UP_DOWN LEFT_RIGHT", start=0)
ScopeMode = enum.Enum("ScopeMode", "AUTO MANUAL")
TensorLayout = enum.Enum("TensorLayout", "ND DN NZ MX_A_ZZ MX_B_NN")
TileLayout = enum.Enum("TileLayout", "none_box row_major col_major")
CompactMode = enum.Enum("CompactMode", "null normal", start=0)
PipeType = enum.Enum("PipeType", "MTE1 MTE2 MTE3 M V S FIX ALL")
ParamDirection = enum.Enum("ParamDirection", "In Out InOut")
AtomicType = enum.IntEnum("AtomicType", "None_ Add", start=0)
MaskPattern = enum.IntEnum("MaskPattern", "P0101 P1010 P0001 P0010 P0100 P1000 P1111")

# The types that only scalars have.
ScalarType = enum.Enum("ScalarType", "INDEX TASK_ID")
AnyType: TypeAlias = DataType | ScalarType

# In place of a scalar argument to `compile`: its value comes with each run.
Given = enum.Enum("Given", "RUNTIME")
RUNTIME = Given.RUNTIME


class DynVar(Opaque):
    """A size that is known only at run time. What is computed from one is another, unnamed."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"dynamic({self.name!r})"

    def _derived(self, other: object) -> "DynVar":
        return DynVar("")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __floordiv__ = _derived


def dynamic(name: str) -> DynVar:
    """Names an axis whose size may differ from call to call without another compilation."""
    return DynVar(name)


@dataclass(frozen=True)
class TensorView:
    """In a tensor's annotation: how its elements lie, and how much of each axis holds data."""

    stride: Any = None
    layout: TensorLayout = TensorLayout.ND
    valid_shape: Any = None


@dataclass(frozen=True)
class TileView:
    """In a tile's annotation. Only `valid_shape` counts: the compiler chooses layouts."""

    valid_shape: Any = None
    stride: Any = None
    start_offset: Any = None
    blayout: Any = None
    slayout: Any = None
    fractal: Any = None
    pad: Any = None
    compact: Any = None


@dataclass(frozen=True)
class MemRef:
    """In a tile's annotation: a wish for memory of its own. The planner places every tile."""

    name: str = ""
    slots: int = 1

    def __getitem__(self, slot: object) -> "MemRef":
        return self


@dataclass(frozen=True)
class Annotation:
    kind: str  # the name that it is written with: Tensor, Tile, Scalar or Array
    shape: tuple[Any, ...] | None = None
    dtype: AnyType | None = None
    direction: ParamDirection = ParamDirection.In
    extras: tuple[Any, ...] = ()
    in_window: bool = False  # a pld.DistributedTensor

    def __getitem__(self, given: Any) -> "Annotation":
        if self.kind == "Scalar":
            return replace(self, dtype=given)
        if not isinstance(given, tuple) or len(given) < 2 or not isinstance(given[1], AnyType):
            raise CompileError(
                f"write pl.{self.kind}[[sizes], dtype], not {given!r}", source.caller()
            )
        shape = tuple(given[0]) if isinstance(given[0], list | tuple) else (given[0],)
        dtype = given[1] if self.kind == "Array" else as_element(given[1])
        return replace(self, shape=shape, dtype=dtype, extras=given[2:])

    def view(self) -> TensorView:
        """Refuses a layout that is no matter of strides."""
        views = [extra for extra in self.extras if isinstance(extra, TensorView | TileView)]
        view = views[0] if views else TensorView()
        if isinstance(view, TileView):
            return TensorView(valid_shape=view.valid_shape)
        bare = [x for x in self.extras if isinstance(x, TensorLayout) and self.kind == "Tensor"]
        if TensorLayout.DN in bare or TensorLayout.NZ in (*bare, view.layout):
            raise UnsupportedError(
                "a tensor in NZ, or in DN outside a TensorView, is not supported"
            )
        return replace(view, layout=bare[0]) if bare else view


def as_element(dtype: Any) -> Any:
    """A tensor holds indices in 64 bits."""
    return DataType.DT_INT64 if dtype is ScalarType.INDEX else dtype


class _Direction:
    def __init__(self, direction: ParamDirection) -> None:
        self._direction = direction

    def __getitem__(self, annotation: Annotation) -> Annotation:
        declared: Annotation = subscripted(annotation)
        return replace(declared, direction=self._direction)


Tensor, Tile, Scalar, Array = map(Annotation, ("Tensor", "Tile", "Scalar", "Array"))
Out, InOut = _Direction(ParamDirection.Out), _Direction(ParamDirection.InOut)
