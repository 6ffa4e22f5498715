"""The caller's tensors, as the runtime takes them. Nothing is copied."""

import contextvars
import functools
import struct
import sys
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np

import _ptoc

from . import source
from .dtypes import HOST_DTYPES, HOST_NAMES, RUNTIME_CODES, DataType, numpy_type
from .errors import ArgumentError, Error

HostTensor: TypeAlias = tuple[int, Sequence[int], int, bool]  # dtype code, shape, address, writable

_P = ParamSpec("_P")
_R = TypeVar("_R")

_codes: dict[object, int] = {}  # for NumPy's and torch's dtypes, as they are seen


class Remote:
    """A tensor that is not in this process's memory."""

    shape: tuple[int, ...]
    data_type: DataType
    worker: Any = None  # that holds it


def empty(shape: Sequence[int], dtype: DataType, others: Sequence[Any]) -> Any:
    """A NumPy array beside NumPy's arrays, and otherwise a torch tensor."""
    if "torch" not in sys.modules or any(isinstance(other, np.ndarray) for other in others):
        return np.empty(shape, numpy_type(dtype))
    torch = sys.modules["torch"]
    return torch.empty(shape, dtype=getattr(torch, HOST_NAMES[dtype]), device="cpu")


def filled(shape: Sequence[int], dtype: DataType, value: float, others: Sequence[Any]) -> Any:
    result = empty(shape, dtype, others)
    result[...] = value
    return result


def _learn_code(dtype: object, name: str) -> int:
    known = HOST_DTYPES.get(str(dtype).removeprefix("torch."))
    if known is None:
        raise ArgumentError(f"'{name}' has dtype {dtype}; kernels take {', '.join(HOST_DTYPES)}")
    _codes[dtype] = RUNTIME_CODES[known]
    return _codes[dtype]


def is_host_tensor(value: object) -> bool:
    # Whoever holds a torch tensor has imported torch.
    return isinstance(value, (np.ndarray, getattr(sys.modules.get("torch"), "Tensor", np.ndarray)))


def locate(value: Any, name: str) -> tuple[int, bool]:
    """The address of a dense NumPy array or torch tensor, and whether it is writable."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        if not flags.c_contiguous:
            raise ArgumentError(f"'{name}' is not contiguous; pass np.ascontiguousarray({name})")
        if not flags.aligned:
            raise ArgumentError(f"'{name}' is not aligned to the size of its elements")
        return _ptoc.address(value), flags.writeable
    if not is_host_tensor(value):
        raise ArgumentError(
            f"'{name}' expects a NumPy array or a torch tensor, not {type(value).__name__}"
        )
    if not value.is_cpu:
        raise ArgumentError(f"'{name}' is on the device {value.device}; kernels take CPU tensors")
    if value.layout is not sys.modules["torch"].strided or value.is_nested or value.is_neg():
        raise ArgumentError(f"'{name}' is not a plain dense tensor")
    if not value.is_contiguous():
        raise ArgumentError(f"'{name}' is not contiguous; pass {name}.contiguous()")
    return value.data_ptr(), True


def describe(value: Any, name: str) -> HostTensor:
    address, writable = locate(value, name)
    code = _codes.get(value.dtype)
    if code is None:
        code = _learn_code(value.dtype, name)
    return code, value.shape, address, writable


def check_f32(number: float, name: str) -> None:
    try:
        struct.pack("<f", number)
    except (OverflowError, struct.error):
        raise ArgumentError(
            f"'{name}' is {number}, which does not fit in a float of 32 bits"
        ) from None


# While it is set: by the address of each torch tensor given to a program, whether one writes it.
writes: contextvars.ContextVar[dict[int, bool] | None] = contextvars.ContextVar(
    "writes", default=None
)


def announce(value: Any, name: str, written: bool) -> None:
    """Comes before a program is run on an argument. Tells autograd what torch's own ops would."""
    if isinstance(value, np.ndarray):
        return
    if (seen := writes.get()) is not None:
        seen[value.data_ptr()] = written or seen.get(value.data_ptr(), False)
    if not written:
        return
    torch = sys.modules["torch"]
    if value.grad_fn is not None and torch.is_grad_enabled():
        raise ArgumentError(
            f"autograd would not see that the kernel writes to '{name}', which it has computed; "
            f"pass {name}.detach(), or make the kernel a pypto.torch.custom_op"
        )
    if not value.is_inference():
        torch.autograd.graph.increment_version(value)


def untraced(call: Callable[_P, _R]) -> Callable[_P, _R]:
    """For what compiles or runs a kernel. Keeps torch.compile and tracebacks out of ptoc.

    Python's `-X dev` keeps the whole traceback.
    """

    @functools.wraps(call)
    def guarded(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        if "torch._dynamo" in sys.modules and sys.modules["torch"].compiler.is_dynamo_compiling():
            eager: Callable[_P, _R] = sys.modules["torch"].compiler.disable(call)
            return eager(*args, **kwargs)
        try:
            return call(*args, **kwargs)
        except Error as error:
            __tracebackhide__ = True  # for pytest
            if not sys.flags.dev_mode:
                source.hide_own_frames(error)
            raise

    return guarded
