"""Running programs: the host's side of `pypto.language`."""

from .runner import RunConfig, execute_compiled, pto_isa_include_dir, run
from .tensor_spec import TensorSpec

__all__ = ["RunConfig", "TensorSpec", "execute_compiled", "pto_isa_include_dir", "run"]


def _device_synchronize() -> None:
    """There is never anything to wait for: a kernel has finished when its call returns."""
