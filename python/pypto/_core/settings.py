"""Every option's group, type and default. docs/reference/options.md says what each does."""

import enum
import numbers
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import _ptoc

from .errors import CompileError, UnsupportedError

Check: TypeAlias = Callable[[str, Any], object]  # gives the value in a form that can be hashed
Merging: TypeAlias = tuple[tuple[str, int | tuple[int, str]], ...]  # key: count, or (count, side)


class RunMode(enum.IntEnum):
    NPU = 0
    SIM = 1


class CompStage(enum.Enum):
    """Where compiling stops. Only ALL_COMPLETE goes on to run."""

    ALL_COMPLETE = 0
    TENSOR_GRAPH = 1
    TILE_GRAPH = 2
    EXECUTE_GRAPH = 3
    CODEGEN_INSTRUCTION = 4
    CODEGEN_BINARY = 5


def _is_integer(value: Any) -> bool:
    return hasattr(value, "__index__") and not isinstance(value, bool)


def _count(name: str, value: Any) -> int:
    if not _is_integer(value) or not 0 < int(value) < 1 << 31:
        raise CompileError(f"{name} expects a positive 32-bit integer, not {value!r}")
    return int(value)


def _at_least(lowest: int) -> Check:
    def check(name: str, value: Any) -> int:
        if not _is_integer(value) or not lowest <= int(value) < 1 << 31:
            raise CompileError(f"{name} expects a 32-bit integer from {lowest}, not {value!r}")
        return int(value)

    return check


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not value or "\0" in os.fsdecode(value):
        raise CompileError(f"{name} expects a string, not {value!r}")
    return os.fsdecode(value)


def _text_or_empty(name: str, value: Any) -> str:
    return "" if value == "" else _text(name, value)


def _label(name: str, value: Any) -> str | None:
    return None if value == "" else _text(name, value)


def _names(name: str, value: Any) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        raise CompileError(f"{name} expects a list of names, not {value!r}")
    return tuple(_text(name, item) for item in value)


def _names_or_all(name: str, value: Any) -> object:
    return value if value == "all" else _names(name, value)


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise CompileError(f"{name} expects True or False, not {value!r}")
    return value


def _one_of(*choices: object) -> Check:
    def check(name: str, value: Any) -> object:
        if value not in choices:
            listed = " or ".join(map(repr, choices))
            raise UnsupportedError(f"{name}={value!r} is not supported; use {listed}")
        return choices[choices.index(value)]

    return check


def _member(kind: type[enum.Enum]) -> Check:
    def check(name: str, value: Any) -> object:
        try:
            return kind(value)
        except ValueError:
            listed = " or ".join(f"{kind.__name__}.{member.name}" for member in kind)
            raise CompileError(f"{name} expects {listed}, not {value!r}") from None

    return check


def _vec_tile(name: str, value: Any) -> tuple[int, ...]:
    if not isinstance(value, list | tuple) or not 1 <= len(value) <= _ptoc.MAX_RANK:
        raise CompileError(f"{name} expects 1 to {_ptoc.MAX_RANK} sizes, not {value!r}")
    return tuple(_count(name, size) for size in value)


def _cube_tile(name: str, value: Any) -> tuple[int, ...]:
    """L0 and L1 for m, k and n. A third size for k is the right operand's own L1."""
    axes: Any = value if isinstance(value, list | tuple) else ()
    lengths = [len(axis) if isinstance(axis, list | tuple) else 0 for axis in axes]
    if lengths not in ([2, 2, 2], [2, 3, 2]):
        raise CompileError(f"{name} expects an [L0, L1] pair for each of m, k and n, not {value!r}")
    m, k, n = ([_count(name, size) for size in axis] for axis in axes)
    return (*m, k[0], min(k[1:]), *n)


class TileL1Info(NamedTuple):
    tileHin: int = 0
    tileHout: int = 0
    tileWin: int = 0
    tileWout: int = 0
    tileCinFmap: int = 0
    tileCinWeight: int = 0
    tileN: int = 0
    tileBatch: int = 0


class TileL0Info(NamedTuple):
    tileH: int = 0
    tileW: int = 0
    tileK: int = 0
    tileN: int = 0


def _conv_tile(name: str, value: Any) -> tuple[TileL1Info, TileL0Info | None]:
    l1, l0 = value if isinstance(value, tuple) and len(value) == 2 else (None, None)
    if not isinstance(l1, TileL1Info) or not isinstance(l0, TileL0Info | None):
        raise CompileError(f"{name} expects a TileL1Info, and a TileL0Info or None, not {value!r}")
    for size in (*l1, *(l0 or ())):
        _count(name, size)
    _one_of(1)("tileBatch", l1.tileBatch)
    return l1, l0


def _merging(name: str, value: Any) -> Merging:
    if not isinstance(value, Mapping):
        raise CompileError(f"{name} expects a dict of counts, not {value!r}")
    entries: dict[str, int | tuple[int, str]] = {}
    for key, count in value.items():
        if key == -2:  # chooses among the chip compiler's ways to merge; ours has one
            continue
        key = "DEFAULT" if key == -1 else key
        key = str(_at_least(0)(f"a key of {name}", key)) if _is_integer(key) else _text(name, key)
        if name == "cube_l1_reuse_setting" and isinstance(count, list | tuple) and len(count) == 2:
            side = _one_of("left", "right", "auto")(f"the side in {name}", count[1])
            count = _count(name, count[0])
            entries[key] = count if side == "auto" else (count, str(side))
        else:
            entries[key] = _count(name, count)
    return tuple(entries.items())


def _scope(name: str, value: Any) -> tuple[int, bool, bool] | None:
    parts = value if isinstance(value, list | tuple) else (value, False, False)
    if len(parts) != 3:
        raise CompileError(f"{name} expects an id or (id, parallel, cross), not {value!r}")
    _at_least(-1)(name, parts[0])
    scope = int(parts[0]), _switch(name, parts[1]), _switch(name, parts[2])
    return None if scope[0] == -1 else scope


def _tolerances(name: str, value: Any) -> tuple[float, float]:
    sizes: Any = value if isinstance(value, list | tuple) else ()
    if len(sizes) != 2 or not all(isinstance(x, numbers.Real) and float(x) >= 0 for x in sizes):
        raise CompileError(f"{name} expects [relative, absolute], neither negative, not {value!r}")
    return float(sizes[0]), float(sizes[1])


class Setting(NamedTuple):
    group: str | None  # the dict that holds it, as in jit(runtime_options={...})
    check: Check
    default: object = None  # as get_*_options shows it
    local: bool = False  # it may change within a kernel


SETTINGS = {
    "target": Setting(None, _text),
    "num_threads": Setting(None, _count),
    "cache_dir": Setting(None, _text),
    "cxx": Setting(None, _text),
    "isa_root": Setting(None, _text_or_empty),
    "check": Setting(None, _switch),
    "vec_tile_shapes": Setting(None, _vec_tile, local=True),
    "cube_tile_shapes": Setting(None, _cube_tile, local=True),
    "conv_tile_shapes": Setting(None, _conv_tile, (TileL1Info(), None), local=True),
    "cpu_vec_tile_shapes": Setting(None, _vec_tile, local=True),
    "cpu_cube_tile_shapes": Setting(None, _cube_tile, local=True),
    "enable_split_k": Setting(None, _switch, local=True),
    "semantic_label": Setting(None, _label, local=True),
    "vec_nbuffer_setting": Setting("pass_options", _merging, (), local=True),
    "cube_nbuffer_setting": Setting("pass_options", _merging, (), local=True),
    "cube_l1_reuse_setting": Setting("pass_options", _merging, (), local=True),
    "sg_set_scope": Setting("pass_options", _scope, (-1, False, False), local=True),
    "auto_mix_partition": Setting("pass_options", _one_of(0, 1), 0, local=True),
    "ooo_sched_mode": Setting("pass_options", _one_of("", "GAPMIN", "HLF"), "", local=True),
    "fuse_registers": Setting("pass_options", _switch),
    "disabled_passes": Setting("pass_options", _names, ()),
    "run_mode": Setting("runtime_options", _member(RunMode), RunMode.SIM),
    "stitch_function_max_num": Setting("runtime_options", _count),
    "device_sched_mode": Setting("runtime_options", _one_of(0, 1, 2, 3), 0),
    "compile_stage": Setting("host_options", _member(CompStage), CompStage.ALL_COMPLETE),
    "compile_monitor_enable": Setting("host_options", _one_of(0, 1, 2), 1),
    "compile_timeout": Setting("host_options", _at_least(0), 600),
    "compile_timeout_stage": Setting("host_options", _at_least(0), 0),
    "compile_monitor_print_interval": Setting("host_options", _at_least(0), 60),
    "compile_debug_mode": Setting("debug_options", _one_of(0, 1), 0),
    "runtime_debug_mode": Setting("debug_options", _one_of(0, 1, 2, 3, 4), 0),
    "enable_pmu_trace": Setting("codegen_options", _switch, False),
    "dump_pass_graph": Setting("debug_options", _names, ()),
    "enable_pass_verify": Setting("verify_options", _switch, False),
    "pass_verify_error_tol": Setting("verify_options", _tolerances, (1e-3, 1e-3)),
    "pass_verify_save_tensor": Setting("verify_options", _switch, False),
    "pass_verify_save_tensor_dir": Setting("verify_options", _text_or_empty, ""),
    # These are checked and change nothing. docs/reference/options.md gives the reason for each.
    "enable_slice": Setting("pass_options", _switch, False, local=True),
    "sg_set_ooo_scope": Setting("pass_options", _at_least(-1), -1, local=True),
    "sg_set_tunevf_mode": Setting("pass_options", _one_of(0, 1, 2), 0, local=True),
    "combine_axis": Setting("operation_options", _switch, True, local=True),
    "support_dynamic_aligned": Setting("codegen_options", _switch, False, local=True),
    "pass_verify_pass_filter": Setting("verify_options", _names_or_all, "all"),
    "vf_options": Setting("codegen_options", _text_or_empty, ""),
    "launch_sched_aicpu_num": Setting("runtime_options", _at_least(0), 7),
    "launch_early_mode": Setting("runtime_options", _one_of(0, 1, 2), 0),
    "valid_shape_optimize": Setting("runtime_options", _one_of(0, 1), 0),
    "max_workspace_kb": Setting("runtime_options", _at_least(0), 0),
    "device_sched_parallelism": Setting("runtime_options", _count, 1),
    "ready_on_host_tensors": Setting("runtime_options", _names, ()),
}
GROUPS = frozenset(setting.group for setting in SETTINGS.values() if setting.group)
