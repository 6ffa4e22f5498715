"""The operations by name: `pl.tile`, `pl.tensor`, `pl.system`, `pl.array` and `pl.prefetch`."""

import difflib
import types
from collections.abc import Iterable
from typing import Any, NoReturn

from .._core.errors import UnsupportedNameError
from . import arithmetic, data, graph, matrix, memory, shaping, shuffling, tasks
from .types import MaskPattern, PadValue


def refuse(prefix: str, name: str, known: Iterable[str]) -> NoReturn:
    close = difflib.get_close_matches(name, [n for n in known if n[0] != "_"], 1, cutoff=0.9)
    hint = f" (did you mean {close[0]}?)" if close else ""
    raise UnsupportedNameError(f"{prefix}.{name} is not supported{hint}")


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


def _fillpad_inplace(value: Any, pad_value: Any = PadValue.zero) -> Any:
    return memory.update(value, shaping.fillpad(value, pad_value))


# What tensors and tiles both have.
SHARED: dict[str, Any] = {
    **arithmetic.OPERATIONS,
    **members(memory, "slice assemble read write expands gather_row"),
    **members(shaping, "reshape reinterpret_view transpose cast concat set_validshape"),
    **members(shaping, "fillpad fillpad_expand"),
    **members(matrix, "matmul matmul_acc"),
    **members(shuffling, "sort32 mrgsort scatter_update random"),
    **members(tasks, "get_block_idx get_block_num get_subblock_idx"),
    "batch_matmul": matrix.matmul,
}
OF_TENSORS: dict[str, Any] = {
    **members(memory, "create_tensor create_l1 full dim no_dep"),
    **members(shuffling, "arange gather scatter"),
}
OF_TILES: dict[str, Any] = {
    **members(memory, "create_tile load store"),
    **members(shaping, "move aiv_shard"),
    "matmul_bias": matrix.matmul_bias,
    "gemv": matrix.matmul,
    "gemv_acc": matrix.matmul_acc,
    "gemv_bias": matrix.matmul_bias,
    **members(shuffling, "tri gatherb mgather mscatter"),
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
    members(
        tasks, "syncall fence task_dummy task_invalid available_cluster_count available_aiv_count"
    ),
)
array = namespace(
    "array",
    {
        "create": tasks.create_array,
        "get_element": tasks.get_element,
        "update_element": tasks.update_element,
    },
)
prefetch = namespace("prefetch", {"make_context": lambda: None, "async_prefetch": _prefetch})
optimizations = namespace("optimizations", members(tasks, "split cross_core_slot"))
