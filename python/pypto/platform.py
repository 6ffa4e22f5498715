"""`npuarch` is the architecture of the target now in force."""

import os

from ._core import options
from ._core.errors import UnsupportedNameError

_ARCHITECTURES = {"a2a3": "DAV_2201", "a5": "DAV_3510"}


def __getattr__(name: str) -> str:
    if name != "npuarch":
        raise UnsupportedNameError(f"pypto.platform.{name} is not supported")
    target = options.current().target or os.environ.get("PTO_TARGET") or "a2a3"
    return _ARCHITECTURES.get(target, target)
