"""Running programs: the host's side of `pypto.language`."""

from typing import NoReturn

from .._core.errors import UnsupportedNameError
from .._core.settings import RunMode
from ..frontend.tracing import run_latest
from ..frontend.verifying import set_verify_golden_data
from .device_tensor import DeviceTensor, StackedDeviceTensor
from .log_config import configure_log, current_level as log_level
from .runner import (
    RunConfig,
    RunResult,
    compile_program,
    ensure_pto_isa_root,
    execute_compiled,
    pto_isa_include_dir,
    run,
)
from .tensor_spec import ScalarSpec, TensorSpec
from .worker import ChipWorker, DistributedRunHandle, DistributedWorker, RegistrationHandle, Worker

__all__ = [
    "ChipWorker",
    "DeviceTensor",
    "DistributedRunHandle",
    "DistributedWorker",
    "RegistrationHandle",
    "RunConfig",
    "RunMode",
    "RunResult",
    "ScalarSpec",
    "StackedDeviceTensor",
    "TensorSpec",
    "Worker",
    "compile_program",
    "configure_log",
    "ensure_pto_isa_root",
    "execute_compiled",
    "log_level",
    "pto_isa_include_dir",
    "run",
    "set_verify_golden_data",
]


def _device_synchronize() -> None:
    """There is never anything to wait for: a kernel has finished when its call returns."""


_device_init = _device_fini = _device_synchronize  # nor any device to open
_device_run_once_data_from_host = run_latest


def __getattr__(name: str) -> NoReturn:
    raise UnsupportedNameError(f"pypto.runtime.{name} is not supported")
