"""The operations by name: `pl.tile`, `pl.tensor`, `pl.system`, `pl.array` and `pl.prefetch`."""

import difflib
import types
from collections.abc import Iterable
from typing import Any, NoReturn

from .._core import keywords
from .._core.errors import UnsupportedNameError
from . import (
    arithmetic,
    barriers,
    data,
    fifos,
    graph,
    halves,
    matrix,
    memory,
    scaled,
    shaping,
    shuffling,
    tasks,
)
from .types import MaskPattern, PadValue


def refuse(prefix: str, name: str, known: Iterable[str]) -> NoReturn:
    close = difflib.get_close_matches(name, [n for n in known if n[0] != "_"], 1, cutoff=0.9)
    hint = f" (did you mean {close[0]}?)" if close else ""
    raise UnsupportedNameError(f"{prefix}.{name} is not supported{hint}")


# PyPTO's other names for the first two parameters.
_POSITIONS = dict.fromkeys(("tile", "tensor", "target", "data", "src0", "acc"), 0)
_POSITIONS |= dict.fromkeys(("row_vec", "col_vec", "src1", "indices"), 1)


def _lenient(operations: dict[str, Any]) -> dict[str, Any]:
    made = {name: keywords.accepting(function, _POSITIONS) for name, function in operations.items()}
    for name, function in made.items():
        function.__name__ = function.__qualname__ = name
    return made


def namespace(name: str, members: dict[str, Any], prefix: str = "pl") -> Any:
    module = types.ModuleType(f"pypto.language.{name}")
    vars(module).update(members, __file__=__file__)
    vars(module)["__getattr__"] = lambda missing: refuse(f"{prefix}.{name}", missing, members)
    return module


def members(module: types.ModuleType, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


def _prefetch(src: Any, ctx: Any) -> None:
    """A hint to the cache, which changes no value. It is checked and dropped."""
    data.wanted(src, "async_prefetch")
    graph.current().in_core("async_prefetch")


def _fillpad_inplace(tile: Any, pad_value: Any = PadValue.zero) -> Any:
    """`fillpad`, in place."""
    return memory.update(tile, shaping.fillpad(tile, pad_value))


# What tensors and tiles both have.
SHARED: dict[str, Any] = _lenient(
    {
        **arithmetic.OPERATIONS,
        **members(memory, "slice assemble read write expands gather_row"),
        **members(shaping, "reshape reinterpret_view transpose cast concat set_validshape"),
        **members(shaping, "fillpad fillpad_expand"),
        **members(matrix, "matmul matmul_acc"),
        **members(shuffling, "sort32 mrgsort scatter_update random"),
        **members(tasks, "get_block_idx get_block_num get_subblock_idx"),
        **members(halves, "aiv_shard aic_gather"),
        "batch_matmul": matrix.matmul,
    }
)
OF_TENSORS: dict[str, Any] = {
    **members(memory, "create_tensor create_l1 full dim no_dep"),
    **members(shuffling, "arange gather scatter paged_gather"),
    "dump_tag": tasks.dump_tag,
}
OF_TILES: dict[str, Any] = {
    **members(memory, "create_tile store"),
    **members(scaled, "load matmul_mx matmul_mx_acc matmul_mx_bias"),
    "move": shaping.move,
    **members(matrix, "matmul_bias gemv gemv_acc gemv_bias"),
    **members(fifos, "tpush_to_aiv tpush_to_aic tpop_from_aic tpop_from_aiv"),
    **members(shuffling, "tri gatherb mgather mscatter"),
}
OF_FIFOS: dict[str, Any] = {
    **members(fifos, "AUTO tpush_to_aiv tpush_to_aic tpop_from_aic tpop_from_aiv"),
    **members(fifos, "reserve_buffer import_peer_buffer"),
    **_lenient(dict.fromkeys(("tfree_to_aic", "tfree_to_aiv"), fifos.tfree)),
    **_lenient(
        dict.fromkeys(("aic_initialize_pipe", "aiv_initialize_pipe"), fifos.initialize_pipe)
    ),
}

tensor = namespace(
    "tensor",
    {
        **SHARED,
        **OF_TENSORS,
        "create": memory.create_tensor,
        "ci": shuffling.arange,
        "view": shaping.view,
    },
)
tile = namespace(
    "tile",
    {
        **SHARED,
        **OF_TILES,
        **members(shuffling, "gather_mask scatter_mask"),
        "create": memory.create_tile,
        "full": memory.full_tile,
        "extract": memory.extract,
        "arange": shuffling.arange_tile,
        "ci": shuffling.arange_tile,
        "gather": shuffling.gather_flat,
        "scatter": shuffling.scatter_flat,
        "transpose_view": shaping.transpose_view,
        "fillpad_inplace": _fillpad_inplace,
        "batch_matmul_acc": matrix.matmul_acc,
        "MaskPattern": MaskPattern,
    },
)
system = namespace(
    "system",
    {
        **OF_FIFOS,
        **members(tasks, "task_dummy task_invalid available_cluster_count available_aiv_count"),
        **members(barriers, "syncall fence cacheinvalid sync_set sync_wait set_ffts"),
        **dict.fromkeys(
            ("sync_src", "sync_dst", "bar_v", "bar_m", "bar_all"), barriers.between_pipes
        ),
    },
)
array = namespace(
    "array",
    {
        "create": tasks.create_array,
        "get_element": tasks.get_element,
        "update_element": tasks.update_element,
    },
)
prefetch = namespace(
    "prefetch",
    {
        "make_context": lambda: None,
        "async_prefetch": _prefetch,
        "session": lambda ctx: None,
        "wait": lambda event, session_handle: True,
    },
)
optimizations = namespace("optimizations", members(tasks, "split cross_core_slot auto_chunk"))
