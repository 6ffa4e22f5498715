"""Which chip a kernel is for."""

import os
from typing import NamedTuple

from pypto._core import options
from pypto._core.errors import CompileError

_TARGETS = {"a2": "a2a3", "a3": "a2a3", "a2a3": "a2a3", "a5": "a5"}
_SOCS = {"ascend910b": "a3", "ascend910_93": "a3", "ascend950": "a5"}


def arch_of_soc(soc: str) -> str:
    if soc.lower() not in _SOCS:
        raise CompileError(f"the SoC '{soc}' is not supported; use one of {', '.join(_SOCS)}")
    return _SOCS[soc.lower()]


def target(arch: str | None = None) -> str:
    """The compiler's name for the chip. `cpu` has no addresses to give, so it is passed over."""
    read = os.environ.get
    choices = (
        options.current().target,
        read("PYPTO_JIT_ARCH"),
        read("PYPTOPRO_JIT_ARCH"),
        read("PTO_TARGET"),
    )
    arch = arch or next((choice for choice in choices if choice and choice != "cpu"), "a5")
    if arch not in _TARGETS:
        raise CompileError(f"the architecture '{arch}' is not supported; use a2, a3 or a5")
    return _TARGETS[arch]


class PlatformInfo(NamedTuple):
    soc_version: str
    arch: str
    core_num: int
    cube_core_num: int
    vector_core_num: int


_PLATFORMS = {
    "a2a3": PlatformInfo("DAV_2201", "a3", 24, 24, 48),
    "a5": PlatformInfo("DAV_3510", "a5", 36, 36, 72),
}


def get_platform_info(force_refresh: bool = False) -> PlatformInfo:
    """The simulated chip. Nothing is cached, so there is never anything to refresh."""
    return _PLATFORMS[target()]
