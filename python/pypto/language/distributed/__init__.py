"""The tile language across chips, imported as `pld`. docs/how-to/several-chips.md is the manual."""

import sys
from typing import Any

from ..._core.examples import attach as _attach_examples
from ...runtime.plan import ReduceOp
from .. import namespaces
from ..types import Annotation, AtomicType
from . import _examples, collectives, host, remote
from .host import alloc_window_buffer, window, world_size
from .remote import (
    CommCtx,
    NotifyOp,
    WaitCmp,
    get_comm_ctx,
    nranks,
    rank,
    remote_load,
    remote_store,
)

__all__ = [
    "AtomicType", "CommCtx", "DistributedTensor", "NotifyOp", "ReduceOp", "WaitCmp",
    "alloc_window_buffer", "get_comm_ctx", "nranks", "rank", "remote_load", "remote_store",
    "system", "tensor", "tile", "window", "world_size",
]  # fmt: skip

DistributedTensor = Annotation("Tensor", in_window=True)


def _namespace(name: str, members: dict[str, Any]) -> Any:
    return namespaces.namespace(name, members, prefix="pld")


system = _namespace(
    "system",
    {
        **namespaces.members(remote, "get_comm_ctx rank nranks notify wait"),
        "defer_wait": remote.wait,
        "world_size": world_size,
    },
)
tile = _namespace("tile", namespaces.members(remote, "remote_load remote_store"))
tensor = _namespace(
    "tensor",
    {
        **namespaces.members(host, "alloc_window_buffer window"),
        **namespaces.members(remote, "remote_store put get"),
        **namespaces.members(collectives, "barrier allreduce reduce_scatter broadcast allgather"),
        **namespaces.members(collectives, "all_to_all all_to_all_v"),
    },
)
_attach_examples(sys.modules[__name__], "pld", _examples.TABLE, {})


def __getattr__(name: str) -> Any:
    namespaces.refuse("pld", name, __all__)
