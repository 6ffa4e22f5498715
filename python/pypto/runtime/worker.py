"""Workers: ranks that outlive a call, with the programs and tensors that they hold."""

import concurrent.futures
import contextvars
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from .._core import arguments, source
from .._core.dtypes import BY_RUNTIME_CODE
from .._core.errors import ArgumentError, Refusing, refuse_keywords
from .device_tensor import DeviceTensor, StackedDeviceTensor
from .plan import Plan
from .runner import RunConfig
from .session import Session


class SetupError(ArgumentError, ValueError):
    """A worker or a set of devices is described wrongly."""


@dataclass
class DistributedConfig:
    """Each device is a rank, in this order. The rest sizes parts of the chip's own runtime."""

    device_ids: list[int] = field(default_factory=lambda: [0])
    num_sub_workers: int = 0
    runtime: str = "tensormap_and_ringbuffer"
    aicpu_thread_num: int = 0

    def __post_init__(self) -> None:
        ids = self.device_ids
        if not ids or len(set(ids)) < len(ids) or min(ids) < 0:
            message = f"device_ids expects distinct numbers from 0 up, at least one, not {ids}"
            raise SetupError(message, source.caller())


class RegistrationHandle(Refusing):
    """A program that a worker has loaded. Call it to run it there."""

    def __init__(self, worker: "Worker", compiled: Any) -> None:
        self._worker, self.compiled, self.closed = worker, compiled, False

    def __call__(self, *args: Any, config: RunConfig | None = None) -> Any:
        if self.closed:
            raise ArgumentError("this program has been unregistered", source.caller())
        return self._worker.run(self.compiled, *args, config=config)

    def unregister(self) -> None:
        self.closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unregister()


class DistributedRunHandle(Refusing):
    """A call that may still be running."""

    def __init__(self, future: concurrent.futures.Future[Any]) -> None:
        self._future = future
        self.result = self.wait = future.result

    @property
    def done(self) -> bool:
        return self._future.done()


class Worker(Refusing):
    """Its ranks end with `close`, or with the process."""

    def __init__(self, count: int, plan: Plan | None = None) -> None:
        self.session = Session(count, plan)
        self._closed = False
        self._callbacks: Mapping[str, Callable[..., Any]] = {}
        self._kept: dict[str, list[Any]] | None = None
        self._queue = concurrent.futures.ThreadPoolExecutor(1)
        self._latest: concurrent.futures.Future[Any] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._queue.shutdown()
        self.session.close()

    def _drain(self) -> None:
        if self._latest:
            concurrent.futures.wait([self._latest])

    # ---- Programs ----

    def register(self, compiled: Any) -> RegistrationHandle:
        self._admit(compiled)
        for directory in compiled.directories():
            self.session.load(directory)
        return RegistrationHandle(self, compiled)

    def _admit(self, compiled: Any) -> None:
        if compiled.ranks != self.session.count:
            message = f"the program has {compiled.ranks} ranks, but the worker {self.session.count}"
            raise SetupError(message, source.caller())
        if unbound := sorted(set(compiled.unbound) - set(self._callbacks)):
            message = f"'{unbound[0]}' has no body; give it one with prepare(callbacks={{...}})"
            raise SetupError(message, source.caller())

    def execute(self, compiled: Any, values: Sequence[Any], config: RunConfig) -> None:
        """On a value for every parameter."""
        for value in values:
            for tensor in value.shards if isinstance(value, StackedDeviceTensor) else [value]:
                if isinstance(tensor, DeviceTensor):
                    self._check_own(tensor)
        self._admit(compiled)
        plan = compiled.plan_for(values)
        self.session.execute(plan, values, config.options(), self._callbacks, self._kept)

    def run(self, compiled: Any, *args: Any, config: RunConfig | None = None) -> Any:
        self._drain()
        return compiled.call(args, config, functools.partial(self.execute, compiled))

    def submit(
        self, compiled: Any, *args: Any, config: RunConfig | None = None
    ) -> DistributedRunHandle:
        """As `run`, after the calls before it. Leave its tensors alone until it is done."""
        execute = functools.partial(self.execute, compiled)
        run = contextvars.copy_context().run
        self._latest = self._queue.submit(run, compiled.call, args, config, execute)
        return DistributedRunHandle(self._latest)

    # ---- Memory ----

    def malloc(self, nbytes: int, *, worker_id: int = 0) -> int:
        with self.session as ranks:
            return ranks.allocate(worker_id, nbytes)

    def free(self, ptr: int, *, worker_id: int = 0) -> None:
        self._drain()
        with self.session as ranks:
            ranks.free(worker_id, ptr)

    def _copy(self, rank: int, address: int, host: int, size: int, to_rank: bool) -> None:
        self._drain()
        with self.session as ranks:
            ranks.copy(rank, address, host, size, to_rank)

    def copy_to(
        self, dst_dev_ptr: int, src_host_ptr: int, nbytes: int, *, worker_id: int = 0
    ) -> None:
        self._copy(worker_id, dst_dev_ptr, src_host_ptr, nbytes, True)

    def copy_from(
        self, dst_host_ptr: int, src_dev_ptr: int, nbytes: int, *, worker_id: int = 0
    ) -> None:
        self._copy(worker_id, src_dev_ptr, dst_host_ptr, nbytes, False)

    def _check_own(self, tensor: DeviceTensor) -> None:
        if tensor.worker is not self:
            message = f"{tensor} has been freed, or is not from this worker's alloc_tensor"
            raise SetupError(message, source.caller())

    def alloc_tensor(
        self, shape: Sequence[int], dtype: Any, *, init: Any = None, worker_id: int = 0
    ) -> DeviceTensor:
        """It starts as `init`, or as zeros."""
        tensor = DeviceTensor(0, shape, dtype)
        if min(tensor.shape, default=0) < 0:
            raise SetupError(f"a tensor cannot have the shape {tensor.shape}", source.caller())
        if init is not None:
            init = np.ascontiguousarray(init) if isinstance(init, np.ndarray) else init.contiguous()
            address = _address_of(init, tensor, "init")
        tensor.data_ptr = self.malloc(tensor.nbytes, worker_id=worker_id)
        tensor.worker, tensor.worker_id = self, worker_id
        if init is not None:
            self.copy_to(tensor.data_ptr, address, tensor.nbytes, worker_id=worker_id)
        return tensor

    def free_tensor(self, t: DeviceTensor, *, worker_id: int | None = None) -> None:
        """Freeing it again does nothing."""
        if worker_id not in (None, t.worker_id):
            raise SetupError(f"{t} is on rank {t.worker_id}, not {worker_id}", source.caller())
        if t.worker is not None:
            self._check_own(t)
            self.free(t.data_ptr, worker_id=t.worker_id)
            t.worker = None


def _address_of(
    host: Any, like: DeviceTensor | StackedDeviceTensor, name: str, writes: bool = False
) -> int:
    code, shape, address, writable = arguments.describe(host, name)
    if (tuple(shape), BY_RUNTIME_CODE[code]) != (like.shape, like.data_type):
        message = (
            f"'{name}' expects {like.shape} of {like.dtype}, not {tuple(shape)} of {host.dtype}"
        )
        raise SetupError(message, source.caller())
    if writes and not writable:
        raise SetupError(f"'{name}' is read-only", source.caller())
    return address


class ChipWorker(Worker):
    """One chip, for programs without a host function. It needs no MPI."""

    def __init__(
        self, config: RunConfig | None = None, *, level: int = 2, runtime: str | None = None
    ) -> None:
        other = runtime not in (None, "tensormap_and_ringbuffer") and runtime
        refuse_keywords("ChipWorker", level=level != 2 and level, runtime=other)
        super().__init__(1)
        config = config or RunConfig()
        self.platform, self.device_id = config.platform, config.device_id
        self.level, self.runtime = level, "tensormap_and_ringbuffer"

    def init(self) -> None:
        """It is ready from the start."""

    @property
    def initialized(self) -> bool:
        return not self._closed

    @property
    def aicpu_dlopen_count(self) -> int:
        """How many programs it has loaded."""
        return len(self.session.programs)


class DistributedWorker(Worker):
    """The ranks of one or several programs with host functions."""

    def __init__(
        self,
        compiled: Any,
        config: RunConfig | None = None,
        *,
        persistent: bool = False,
        reset_persistent_windows: bool | None = None,
        callbacks: Mapping[str, Callable[..., Any]] | None = None,
        sub_worker_overrides: Mapping[str, Callable[..., Any]] | None = None,
        startup_timeout_s: float | None = None,
        inherited_host_tensors: Any = None,
    ) -> None:
        """Windows start as zeros in every call, unless they are persistent and not reset."""
        refuse_keywords("a worker", startup_timeout_s=startup_timeout_s)
        self._programs = list(compiled) if isinstance(compiled, list | tuple) else [compiled]
        bound = {**(sub_worker_overrides or {}), **(callbacks or {})}
        if unknown := set(bound).difference(*(program.sub_workers for program in self._programs)):
            raise SetupError(f"the program has no SubWorker '{min(unknown)}'", source.caller())
        super().__init__(self._programs[0].ranks, self._programs[0].declared_plan)
        self._callbacks = bound
        self._kept = {} if persistent and reset_persistent_windows is False else None
        try:
            for program in self._programs:
                self.register(program)
        except BaseException:
            self.close()
            raise

    def __call__(self, *args: Any, config: RunConfig | None = None) -> Any:
        if len(self._programs) > 1:
            raise TypeError("this worker has several programs; say which with run(compiled, ...)")
        return self.run(self._programs[0], *args, config=config)

    def release_inherited_host_tensor_refs(self) -> None:
        """Ranks inherit nothing: a call copies its host tensors to them."""

    def alloc_stacked_tensor(
        self, host: Any, *, worker_ids: Sequence[int] | None = None
    ) -> StackedDeviceTensor:
        """Puts `host[i]` on rank i, or on `worker_ids[i]`."""
        ids = range(len(host)) if worker_ids is None else worker_ids
        if len(ids) != len(host) or not all(0 <= rank < self.session.count for rank in ids):
            message = f"{len(host)} shards cannot go to {list(ids)} of {self.session.count} ranks"
            raise SetupError(message, source.caller())
        shards = [
            self.alloc_tensor(part.shape, part.dtype, init=part, worker_id=rank)
            for part, rank in zip(host, ids, strict=True)
        ]
        return StackedDeviceTensor(shards, host.shape, ids)

    def free_stacked_tensor(self, stacked: StackedDeviceTensor) -> None:
        for shard in stacked.shards:
            self.free_tensor(shard)

    def copy_stacked_from(self, stacked: StackedDeviceTensor, host: Any) -> None:
        address = _address_of(host, stacked, "host", writes=True)
        for index, shard in enumerate(stacked.shards):
            self._check_own(shard)
            size = shard.nbytes
            self.copy_from(address + index * size, shard.data_ptr, size, worker_id=shard.worker_id)
