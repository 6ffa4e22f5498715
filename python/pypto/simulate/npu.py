"""What `torch.npu` holds. There is one device, and its work is done when a call returns."""

import contextlib
import ctypes
import os
import sys
import weakref
from collections.abc import Iterator
from typing import NamedTuple

from .. import platform
from .._core.errors import ArgumentError
from ..toolkit.device import limits
from .cann import library, raise_fault

__all__ = [
    "Event",
    "Stream",
    "current_device",
    "current_stream",
    "default_stream",
    "device",
    "device_count",
    "empty_cache",
    "get_device_name",
    "get_device_properties",
    "get_soc_version",
    "init",
    "is_available",
    "is_initialized",
    "manual_seed",
    "manual_seed_all",
    "memory_reserved",
    "reset_stream_limit",
    "set_compile_mode",
    "set_device",
    "set_device_limit",
    "set_stream",
    "set_stream_limit",
    "stream",
    "synchronize",
]

# Of acl/acl.h.
_CUBE_CORES, _VECTOR_CORES, _MEMORY_BYTES, _L2_BYTES = 102, 201, 301, 302
_UNTIMED, _TIMED = 1, 8


def _nothing(*args: object, **given: object) -> None:
    pass


empty_cache = init = set_compile_mode = set_device = set_stream = _nothing


def is_available() -> bool:
    return True


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def memory_reserved(device: object = None) -> int:
    return 0


def manual_seed(seed: int) -> None:
    sys.modules["torch"].default_generator.manual_seed(seed)


is_initialized, manual_seed_all = is_available, manual_seed


def synchronize(device: object = None) -> None:
    library.pto_clock_drain()
    raise_fault()


def _wait_on_device(other: object = None) -> None:
    raise_fault()


@contextlib.contextmanager
def device(chosen: object) -> Iterator[None]:
    yield


stream = device


class Properties(NamedTuple):
    name: str
    cube_core_num: int
    vector_core_num: int
    total_memory: int
    L2_cache_size: int

    @property
    def multi_processor_count(self) -> int:
        return self.vector_core_num


def _attribute(number: int) -> int:
    value = ctypes.c_int64()
    if library.aclrtGetDeviceInfo(0, number, ctypes.byref(value)):
        raise ArgumentError("PTO_PART must name a part, and PTO_MODEL parameters of the cost model")
    return value.value


def get_device_properties(device: object = None) -> Properties:
    numbers = list(map(_attribute, (_CUBE_CORES, _VECTOR_CORES, _MEMORY_BYTES, _L2_BYTES)))
    return Properties(library.aclrtGetSocName().decode(), *numbers)


def get_device_name(device: object = None) -> str:
    """By default, of the chip that kernels are for. pypto_pro's have a default of their own."""
    if os.environ.get("PTO_PART"):
        return get_device_properties().name
    pro = sys.modules.get("pypto_pro.runtime.platform")
    is_a5 = pro.target() == "a5" if pro else platform.npuarch == "DAV_3510"
    return "Ascend950PR" if is_a5 else "Ascend910B"


def get_soc_version() -> int:
    return 260 if get_device_name().startswith("Ascend950") else 220


class Event:
    """Holds a time of the cost model's."""

    def __init__(self, enable_timing: bool = False, *args: object, **given: object) -> None:
        self._handle = ctypes.c_void_p()
        flags = _TIMED if enable_timing else _UNTIMED
        library.aclrtCreateEventWithFlag(ctypes.byref(self._handle), flags)
        weakref.finalize(self, library.aclrtDestroyEvent, self._handle)

    def record(self, stream: object = None) -> None:
        raise_fault()
        library.aclrtRecordEvent(self._handle, None)

    def elapsed_time(self, end: "Event") -> float:
        """In milliseconds."""
        time = ctypes.c_float()
        if library.aclrtEventElapsedTime(ctypes.byref(time), self._handle, end._handle):
            raise ArgumentError("both events must have enable_timing=True, and have been recorded")
        return time.value

    query = staticmethod(is_available)
    synchronize = staticmethod(synchronize)
    wait = staticmethod(_wait_on_device)


class Stream:
    """ctypes takes one for an aclrtStream."""

    def __init__(self, *args: object, **given: object) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        library.aclrtCreateStream(ctypes.byref(self._as_parameter_))
        self.npu_stream = self._as_parameter_.value

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    query = staticmethod(is_available)
    synchronize = staticmethod(synchronize)
    wait_event = wait_stream = staticmethod(_wait_on_device)


_stream = Stream()


def current_stream(device: object = None) -> Stream:
    return _stream


default_stream = current_stream


def _limit(scope: str, cube_num: int, vector_num: int) -> None:
    """Cores come in clusters of a cube core and two vector cores. -1 leaves a kind unlimited."""
    if cube_num == 0 or vector_num in (0, 1) or min(cube_num, vector_num) < -1:
        raise ArgumentError(
            f"a limit is -1, or at least 1 cube core and 2 vector cores, "
            f"not {cube_num} and {vector_num}"
        )
    limits[scope] = min((n for n in (cube_num, vector_num // 2) if n > 0), default=0)


def set_device_limit(device: object, cube_num: int = -1, vector_num: int = -1) -> None:
    _limit("device", cube_num, vector_num)


def set_stream_limit(stream: Stream, cube_num: int = -1, vector_num: int = -1) -> None:
    """All streams are one queue here, so it holds for them all."""
    _limit("stream", cube_num, vector_num)


def reset_stream_limit(stream: Stream) -> None:
    limits.pop("stream", None)
