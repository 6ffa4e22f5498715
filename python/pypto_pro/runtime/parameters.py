"""A kernel's parameters: what their annotations accept, and how the runtime is given it."""

import dataclasses
import inspect
import math
import numbers
import struct
from collections.abc import Mapping
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from pypto._core import arguments, source
from pypto._core.annotated import subscripted
from pypto._core.arguments import HostTensor
from pypto._core.errors import ArgumentError, CompileError, Error, Location
from pypto._reader.evaluator import definition

from ..language.enums import DataType
from ..language.tensors import PtrType, ShapePolicy, TensorType
from .tiling import TilingLayout

Shape = tuple[int | None, ...]  # None on a dynamic axis

_PLAIN_TYPES: dict[object, DataType] = {
    int: DataType.INT64,
    float: DataType.FP32,
    bool: DataType.BOOL,
}
# Neither NumPy nor torch is sure to have these, so bytes may stand for them.
_BYTES = (
    DataType.BOOL,
    DataType.INT4,
    DataType.FP8E8M0,
    DataType.HF8,
    DataType.FP4E2M1,
    DataType.FP4E1M2,
)


class Argument(NamedTuple):
    name: str
    host: HostTensor
    array: Any = None  # which is kept alive here
    shape: Shape | None = None  # of a tensor, as the program is compiled for it

    @property
    def memory(self) -> tuple[int, int] | None:
        """Equal for two arguments that are the same bytes."""
        size = 0 if self.array is None else self.array.nbytes
        return (self.host[2], size) if size else None

    def dynamic_sizes(self) -> list[int]:
        return [self.array.shape[axis] for axis, n in enumerate(self.shape or ()) if n is None]


class Parameter(NamedTuple):
    name: str
    type: TensorType | PtrType | DataType | TilingLayout
    location: Location

    @property
    def dtype(self) -> DataType:
        """Of the scalar, or of what it points to."""
        if isinstance(self.type, TilingLayout):
            return DataType.UINT8
        return self.type if isinstance(self.type, DataType) else self.type.dtype

    def accept(self, value: Any) -> Argument:
        name, type, _ = self
        if isinstance(type, DataType):
            return number(value, type, name)
        if isinstance(type, TilingLayout):
            return memory(np.frombuffer(type.pack(value, name), np.uint8), self.dtype, name)
        if value is None and isinstance(type, PtrType):
            return Argument(name, (self.dtype.code, (0,), 0, True))
        argument = memory(value, self.dtype, name)
        _check_dtype(self, value)
        if isinstance(type, PtrType):
            return argument
        return argument._replace(shape=_static_shape(type, (*value.shape,), name))


def _type(annotation: Any) -> TensorType | PtrType | DataType | TilingLayout:
    if isinstance(annotation, TensorType | PtrType | DataType):
        return annotation
    if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
        return TilingLayout(annotation)
    if isinstance(annotation, type) and annotation in _PLAIN_TYPES:
        return _PLAIN_TYPES[annotation]
    raise CompileError("annotate this with pl.Tensor[...], pl.Ptr[...], a dtype or a dataclass")


def of(function: FunctionType, names: Mapping[str, object]) -> list[Parameter]:
    """`names` are those, beside its globals, that a postponed annotation may use."""
    declared, found = definition(function).args, []
    for node in (declared.vararg, declared.kwarg):
        if node:
            place = source.locate(function.__code__.co_filename, node)
            raise CompileError("a kernel has a fixed number of parameters", place)
    for node in (*declared.posonlyargs, *declared.args, *declared.kwonlyargs):
        place = source.locate(function.__code__.co_filename, node)
        annotation = inspect.get_annotations(function).get(node.arg)
        try:
            if isinstance(annotation, str):
                annotation = eval(annotation, function.__globals__, names)
            found.append(Parameter(node.arg, _type(subscripted(annotation)), place))
        except Error as error:
            raise error.at(place) from None
        except Exception as error:
            raise CompileError(f"{type(error).__name__}: {error}", place) from None
    return found


def number(value: Any, dtype: DataType, name: str) -> Argument:
    value = value.item() if arguments.is_host_tensor(value) and not value.shape else value
    is_number: bool = isinstance(value, numbers.Integral if dtype.is_integer else numbers.Real)
    if not is_number and type(value) is not np.bool_:
        raise ArgumentError(f"'{name}' expects a number of {dtype}, not {value!r:.200}")
    if dtype.is_integer:
        half = 1 << dtype.bits - 1
        holds_bits = dtype.is_unsigned or dtype is DataType.INT32  # such as a scale's
        if not (0 if dtype.is_unsigned else -half) <= value < (2 * half if holds_bits else half):
            raise ArgumentError(f"'{name}' is {value}, which does not fit in {dtype}")
        bits = (int(value) + half) % (2 * half) - half
    else:
        arguments.check_f32(value, name)
        if dtype is DataType.FP16 and 65520 <= abs(value) < math.inf:
            raise ArgumentError(f"'{name}' is {value}, which does not fit in {dtype}")
        (bits,) = struct.unpack("Q", struct.pack("d", value))
    return Argument(name, (dtype.signed().code, (), bits, False))


def memory(array: Any, dtype: DataType, name: str) -> Argument:
    """The runtime sees a flat array of the parameter's elements."""
    address, writable = arguments.locate(array, name)
    shape = (array.nbytes // dtype.size,)
    return Argument(name, (dtype.code, shape, address, writable), array)


def _check_dtype(parameter: Parameter, value: Any) -> None:
    """A pointer to bytes takes any tensor."""
    dtype, actual = parameter.dtype, str(value.dtype).removeprefix("torch.")
    untyped = isinstance(parameter.type, PtrType) and dtype in (DataType.UINT8, DataType.INT8)
    stored = dtype in _BYTES and actual in ("uint8", "int8")
    same_bits = dtype.is_integer and actual.removeprefix("u") == dtype.signed().host_name
    if actual != dtype.host_name and not (untyped or stored or same_bits):
        raise ArgumentError(f"'{parameter.name}' expects {dtype}, not {actual}")


def _static_shape(type: TensorType, actual: tuple[int, ...], name: str) -> Shape:
    """The sizes that the program is compiled for."""
    sizes = [*type.shape]
    if sizes[-1:] == [...]:
        sizes[-1:] = [ShapePolicy.STATIC] * (len(actual) - len(sizes) + 1)
    pairs = [*zip(sizes, actual, strict=False)]
    if len(sizes) != len(actual) or any(isinstance(s, int) and s != n for s, n in pairs):
        wanted = ", ".join(getattr(size, "name", str(size)) for size in type.shape)
        raise ArgumentError(f"'{name}' expects the shape [{wanted}], not {[*actual]}")
    return tuple(None if size is ShapePolicy.DYNAMIC else n for size, n in pairs)
