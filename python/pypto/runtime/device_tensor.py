"""Tensors that stay on their ranks from call to call."""

import math
from collections.abc import Sequence
from typing import Any

from .._core import source
from .._core.arguments import Remote
from .._core.dtypes import HOST_DTYPES, DataType, bytes_of
from .._core.errors import ArgumentError, Refusing


def data_type_of(dtype: Any) -> DataType:
    """From ours, torch's or NumPy's."""
    name = getattr(dtype, "__name__", None) or str(dtype).removeprefix("torch.")
    found = dtype if dtype in HOST_DTYPES.values() else HOST_DTYPES.get(name)
    if not isinstance(found, DataType):
        message = f"a tensor's dtype is one of {', '.join(HOST_DTYPES)}, not {dtype}"
        raise ArgumentError(message, source.caller())
    return found


class DeviceTensor(Remote, Refusing):
    """What a worker's `alloc_tensor` gives. `data_ptr` is an address on its rank."""

    def __init__(self, data_ptr: int, shape: Sequence[int], dtype: Any) -> None:
        self.data_ptr, self.shape, self.dtype = data_ptr, tuple(shape), dtype
        self.data_type = data_type_of(dtype)
        self.worker_id = 0

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * bytes_of(self.data_type)

    def __repr__(self) -> str:
        return f"DeviceTensor({self.data_ptr:#x}, {self.shape}, {self.dtype})"


class StackedDeviceTensor(Remote, Refusing):
    """A tensor whose slices along the first axis are `DeviceTensor`s, usually one on each rank."""

    def __init__(
        self, shards: Sequence[DeviceTensor], full_shape: Sequence[int], worker_ids: Sequence[int]
    ) -> None:
        self.shards, self.worker_ids = tuple(shards), tuple(worker_ids)
        self.shape = self.full_shape = tuple(full_shape)
        found = [(shard.shape, shard.data_type, shard.worker_id) for shard in self.shards]
        wanted = [(self.shape[1:], shards[0].data_type, at) for at in worker_ids if shards]
        if not shards or found != wanted or self.shape[:1] != (len(shards),):
            raise ArgumentError(
                f"a stack of {self.shape} expects a shard of {self.shape[1:]} and of one dtype on "
                f"each of the ranks {self.worker_ids}, not {self.shards}",
                source.caller(),
            )
        self.dtype, self.data_type = shards[0].dtype, shards[0].data_type

    @property
    def worker(self) -> Any:
        return self.shards[0].worker

    def __getitem__(self, index: int) -> DeviceTensor:
        return self.shards[index]

    def __repr__(self) -> str:
        return f"StackedDeviceTensor({self.shape}, {self.dtype}, on {self.worker_ids})"
