"""Waiting for other cores, and for a core's own pipes."""

from typing import Any

from .._core import ir
from .._core.errors import CompileError, refuse_keywords
from . import data, graph, memory, numbers, shaping
from .types import PipeType

_COUNTERS = 16  # of a soft barrier's workspace


def syncall(
    *, core_type: str = "mix", mode: str = "hard", gm_workspace: Any = None, used_cores: Any = None
) -> None:
    """Waits for that kind of core in every block of the task, after finishing its own stores.

    A soft one counts `used_cores` in a tensor of zeros, so it suits a task on part of the chip.
    """
    cores = ("mix", "aic_only", "aiv_only")
    if core_type not in cores:
        raise CompileError(f"core_type is one of {', '.join(cores)}, not {core_type!r}")
    given = [x for x in (gm_workspace, used_cores) if x is not None]
    if len(given) != {"hard": 0, "soft": 2}.get(mode):
        raise CompileError(
            "syncall expects mode='hard', or 'soft' with gm_workspace and used_cores"
        )
    builder, operands = graph.current(), []
    builder.in_core("syncall").together = True
    fence()
    if given:
        counters = memory.in_memory(gm_workspace, "syncall")
        counters = shaping.reshape(counters, [numbers.product(counters.shape)])
        operands = [data.window_value(memory.view(counters, (_COUNTERS,), (0,)), [])]
        operands += data.operands([used_cores])
        memory.record_store(counters)
    builder.perform(
        "syncall",
        operands,
        mode=ir.Verbatim(f"#pto.sync_all_mode<{mode}>"),
        core_type=ir.Verbatim(f"#pto.sync_core_type<{core_type}>"),
    )


def fence() -> None:
    """Makes this core's earlier writes visible before its later ones."""
    builder = graph.current()
    builder.in_core("fence")
    builder.perform("fence.barrier_all", [], scope=ir.Verbatim("#pto.fence_scope<gm>"))


def cacheinvalid(tensor: Any = None, shapes: Any = None, offsets: Any = None) -> None:
    """Drops the scalar cache: all of it, whichever part is named."""
    builder = graph.current()
    builder.in_core("cacheinvalid")
    builder.perform("cmo.cacheinvalid", [], space=ir.Verbatim("#pto.address_space<gm>"))


def between_pipes(*, set_pipe: Any = None, wait_pipe: Any = None, event_id: Any = None) -> None:
    """The compiler orders a core's pipes wherever they share data."""
    graph.current().in_core("a barrier")


def set_ffts(workspace: Any) -> None:
    """The runtime sets this up."""
    memory.in_memory(workspace, "set_ffts")


def _event(what: str, pipe: Any) -> Any:
    if not isinstance(pipe, PipeType):
        raise CompileError(f"{what} expects a pl.PipeType, not {pipe!r}")
    return graph.current().in_core(what).group


def sync_set(
    event_id: Any, *, pipe: PipeType, ffts_mode: Any = None, core_type: Any = None
) -> None:
    """Within a block. Its cores keep program order, so this only orders a group's functions."""
    refuse_keywords("sync_set", ffts_mode=ffts_mode not in (None, 2) and str(ffts_mode))
    if group := _event("sync_set", pipe):
        group.send(("event", event_id), None)


def sync_wait(event_id: Any, *, pipe: PipeType, core_type: Any = None) -> None:
    """Waits for the other kind of core to come to its `sync_set`."""
    if group := _event("sync_wait", pipe):
        group.receive(("event", event_id))
