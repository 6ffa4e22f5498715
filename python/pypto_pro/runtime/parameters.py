"""A kernel's parameters: what their annotations accept, and how the runtime is given it."""

import dataclasses
import inspect
import numbers
import struct
from collections.abc import Mapping
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

import _ptoc
from pypto._core import arguments, source
from pypto._core.arguments import HostTensor
from pypto._core.errors import ArgumentError, CompileError, Error, Location
from pypto._reader.evaluator import definition

from ..language.enums import DataType
from ..language.tensors import PtrType, ShapePolicy, TensorType
from .tiling import TilingLayout

Shape = tuple[int | None, ...]  # None on a dynamic axis

_CODES = _ptoc.dtype_codes()
_PLAIN_TYPES: dict[object, DataType] = {
    int: DataType.INT64,
    float: DataType.FP32,
    bool: DataType.BOOL,
}
# Neither NumPy nor torch is sure to have these, so bytes may stand for them.
_BYTES = (DataType.BOOL, DataType.FP8E8M0, DataType.HF8, DataType.FP4E2M1, DataType.FP4E1M2)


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
            found.append(Parameter(node.arg, _type(annotation), place))
        except Error as error:
            raise error.at(place) from None
        except Exception as error:
            raise CompileError(f"{type(error).__name__}: {error}", place) from None
    return found


def scalar_argument(value: Any, dtype: DataType, name: str) -> HostTensor:
    value = value.item() if arguments.is_host_tensor(value) and not value.shape else value
    if not isinstance(value, (numbers.Integral if dtype.is_integer else numbers.Real, np.bool_)):
        raise ArgumentError(f"'{name}' wants a number of {dtype}, not {value!r:.200}")
    code = _CODES[dtype.signed().runtime_name]
    if not dtype.is_integer:
        return code, (), struct.unpack("Q", struct.pack("d", value))[0], False
    number, half = int(value), 1 << dtype.bits - 1  # type: ignore[arg-type]
    if not 0 <= number + (0 if dtype.is_unsigned else half) < 2 * half:
        raise ArgumentError(f"'{name}' is {number}, which does not fit in {dtype}")
    return code, (), (number + half) % (2 * half) - half, False


def memory_argument(value: Any, dtype: DataType, name: str) -> HostTensor:
    """The runtime sees a flat array of the parameter's elements. None is an empty one."""
    if value is None:
        return _CODES[dtype.runtime_name], (0,), 0, True
    address, writable = arguments.locate(value, name)
    return _CODES[dtype.runtime_name], (value.nbytes // dtype.size,), address, writable


def check_dtype(parameter: Parameter, value: Any) -> None:
    """A pointer to bytes takes any tensor."""
    dtype, actual = parameter.dtype, str(value.dtype).removeprefix("torch.")
    untyped = isinstance(parameter.type, PtrType) and dtype in (DataType.UINT8, DataType.INT8)
    stored = dtype in _BYTES and actual in ("uint8", "int8")
    same_bits = dtype.is_integer and actual.removeprefix("u") == dtype.signed().host_name
    if actual != dtype.host_name and not (untyped or stored or same_bits):
        raise ArgumentError(f"'{parameter.name}' wants {dtype}, not {actual}")


def static_shape(type: TensorType, actual: tuple[int, ...], name: str) -> Shape:
    """The sizes that the program is compiled for."""
    sizes = [*type.shape]
    if sizes[-1:] == [...]:
        sizes[-1:] = [ShapePolicy.STATIC] * (len(actual) - len(sizes) + 1)
    pairs = [*zip(sizes, actual, strict=False)]
    if len(sizes) != len(actual) or any(isinstance(s, int) and s != n for s, n in pairs):
        wanted = ", ".join(getattr(size, "name", str(size)) for size in type.shape)
        raise ArgumentError(f"'{name}' wants the shape [{wanted}], not {[*actual]}")
    return tuple(None if size is ShapePolicy.DYNAMIC else n for size, n in pairs)
