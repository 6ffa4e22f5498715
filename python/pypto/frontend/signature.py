"""A kernel's parameters: which are tensors, and what their annotations accept."""

import ast
import functools
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import _ptoc

from .._core import arguments, ir, source
from .._core.dtypes import BY_RUNTIME_CODE, HELD_AS, HOLDERS, PAIRS, RUNTIME_CODES, DataType
from .._core.errors import ArgumentError, CompileError, Error, Location, Refusing
from .enums import StatusType, TileOpFormat
from .tensor import Annotation, Tensor, element_of, format_of


@dataclass(frozen=True, eq=False)
class Described(Refusing):
    """What `from_torch` gives: an argument that says which of its axes are dynamic."""

    data: Any
    name: str
    dynamic: frozenset[int]
    dtype: DataType
    format: TileOpFormat | None

    @property
    def shape(self) -> list[int]:
        return list(self.data.shape)

    ori_shape = shape

    @property
    def dim(self) -> int:
        return len(self.shape)

    def set_cache_policy(self, policy: object, value: bool) -> None:
        """A hint, as on a tensor in a kernel."""

    def describe(self, name: str) -> arguments.HostTensor:
        return RUNTIME_CODES[self.dtype], *arguments.describe(self.data, name)[1:]


def from_torch(
    tensor: Any,
    name: str = "",
    dynamic_axis: Sequence[int] | None = None,
    tensor_format: TileOpFormat | None = None,
    dtype: DataType | None = None,
) -> Described:
    """An argument that shares the tensor's memory. `dtype` reads its bits as another type."""
    try:
        code, shape, _, _ = arguments.describe(tensor, name or "tensor")
        own, rank, axes = BY_RUNTIME_CODE[code], len(shape), dynamic_axis or ()
        if dtype is not None and element_of(dtype) in HELD_AS:
            raise ArgumentError(f"give {dtype.name} in the parameter's annotation, not from_torch")
        if dtype is not None and dtype.bits != own.bits:
            raise ArgumentError(f"from_torch cannot read {own.name} as {dtype.name}")
        if not all(isinstance(axis, int) and -rank <= axis < rank for axis in axes):
            raise ArgumentError(f"dynamic_axis expects axes of {list(shape)}, not {dynamic_axis}")
        dynamic = frozenset(axis % rank for axis in axes)
        return Described(
            tensor, name, dynamic, dtype or own, tensor_format and format_of(tensor_format)
        )
    except Error as error:
        raise error.at(source.caller()) from None


class TensorParameter:
    def __init__(self, name: str, annotation: Annotation, location: Location) -> None:
        self.name = name
        self.location = location
        self._annotation = annotation
        self.accept = functools.lru_cache(maxsize=256)(self._accept)

    @property
    def format(self) -> TileOpFormat:
        return format_of(self._annotation.format)

    @property
    def narrow(self) -> DataType | None:
        """What the argument's bytes hold, if that is FP4, INT4 or HiFloat8."""
        dtype = PAIRS.get(self._annotation.dtype, self._annotation.dtype)
        return dtype if dtype in HOLDERS else None

    def _axes(self) -> list[Any]:
        """The annotation's axes; the last is `...` when more may follow."""
        shape = self._annotation.shape
        if shape is None or shape is ...:
            return [...]
        if isinstance(shape, list | tuple):
            fixed = shape[:-1] if shape and shape[-1] is ... else shape
            if all(isinstance(axis, StatusType) or hasattr(axis, "__index__") for axis in fixed):
                return list(shape) or [...]
        raise CompileError(
            f"the shape of '{self.name}' expects integers, DYNAMIC, STATIC and a final `...`, "
            f"not {shape!r}"
        )

    def _accept(
        self, code: int, shape: Sequence[int], dynamic: frozenset[int] = frozenset()
    ) -> ir.Type:
        """The type of the buffer that takes an argument. `dynamic` applies to the axes of `...`."""
        axes, dtype, wanted = self._axes(), BY_RUNTIME_CODE[code], self._annotation.dtype
        format_of(self._annotation.format)
        given = shape
        if self.narrow and dtype is DataType.DT_UINT8 and shape:
            assert isinstance(wanted, DataType)
            shape, wanted = [*shape[:-1], shape[-1] * (8 // wanted.bits)], None
        if wanted is not None and element_of(wanted) != dtype.element:
            assert isinstance(wanted, DataType)
            raise ArgumentError(
                f"'{self.name}' is {dtype.name}, which does not match the dtype of its "
                f"annotation, {wanted.name}"
            )
        if not 1 <= len(shape) <= _ptoc.MAX_RANK:
            raise ArgumentError(
                f"'{self.name}' has rank {len(shape)}; kernels take ranks 1 to {_ptoc.MAX_RANK}"
            )
        shown = str(axes).replace("Ellipsis", "...")
        if axes[-1] is StatusType.STATIC and len(shape) > len(axes):
            axes.append(...)
        if axes[-1] is ...:
            rest = range(len(axes) - 1, len(shape))
            axes[-1:] = [StatusType.DYNAMIC if at in dynamic else StatusType.STATIC for at in rest]
        if len(axes) != len(shape) or any(
            not isinstance(axis, StatusType) and axis != size
            for axis, size in zip(axes, shape, strict=True)
        ):
            raise ArgumentError(
                f"'{self.name}' is {list(shape)}, which does not match the shape of its "
                f"annotation, {shown}"
            )
        pairs = zip(axes, given, strict=True)
        sizes = tuple(None if axis is StatusType.DYNAMIC else size for axis, size in pairs)
        return ir.Type(dtype.element, "memref", sizes)


def annotations(
    function: FunctionType, surroundings: Mapping[str, object]
) -> dict[str, Annotation]:
    """Those of the tensor parameters. Postponed ones are evaluated among `surroundings`."""
    found = {}
    for name, annotation in inspect.get_annotations(function).items():
        if isinstance(annotation, str):
            try:
                annotation = eval(annotation, function.__globals__, surroundings)
            except NameError as error:  # a constant's type may exist only for a type checker
                if "tensor" in annotation.lower():
                    message = f"cannot evaluate the annotation of '{name}': {error}"
                    raise CompileError(message, locate(function)) from None
        if hasattr(annotation, "__metadata__") and annotation.__origin__ is Tensor:
            annotation = Tensor.__class_getitem__(annotation.__metadata__)
        if annotation is Tensor:
            annotation = Annotation()
        if isinstance(annotation, Tensor):
            annotation = annotation._declared
        if isinstance(annotation, Annotation) and name != "return":
            found[name] = annotation
    return found


def locate(function: FunctionType, parameter: str | None = None) -> Location:
    """Where a function, or one of its parameters, is declared."""
    code, node = function.__code__, source.read(function)
    if node is None:
        return Location(code.co_filename, code.co_firstlineno)
    declared = [part for part in ast.walk(node.args) if isinstance(part, ast.arg)]
    return source.locate(code.co_filename, next((a for a in declared if a.arg == parameter), node))
