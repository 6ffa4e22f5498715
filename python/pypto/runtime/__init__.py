"""Running programs: the host's side of `pypto.language`."""

from .device_tensor import DeviceTensor, StackedDeviceTensor
from .runner import RunConfig, execute_compiled, pto_isa_include_dir, run
from .tensor_spec import TensorSpec
from .worker import ChipWorker, DistributedRunHandle, DistributedWorker, RegistrationHandle, Worker

__all__ = [
    "ChipWorker",
    "DeviceTensor",
    "DistributedRunHandle",
    "DistributedWorker",
    "RegistrationHandle",
    "RunConfig",
    "StackedDeviceTensor",
    "TensorSpec",
    "Worker",
    "execute_compiled",
    "pto_isa_include_dir",
    "run",
]


def _device_synchronize() -> None:
    """There is never anything to wait for: a kernel has finished when its call returns."""
