"""Functions that set and show options. Later operations read those that are scoped."""

import enum
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._core import options
from .._core.errors import CompileError, UnsupportedError
from .._core.settings import SETTINGS, TileL0Info, TileL1Info
from .._reader import scalar


def set_vec_tile_shapes(*shapes: int) -> None:
    """Sets the tile size, on each axis, of the vector operations that follow."""
    options.set_options(vec_tile_shapes=shapes)


def get_vec_tile_shapes() -> list[int]:
    """Empty when the choice is left to the compiler."""
    return list(options.current().vec_tile_shapes or ())


def set_cube_tile_shapes(
    m: Sequence[int], k: Sequence[int], n: Sequence[int], enable_split_k: bool = False
) -> None:
    """Sets the [L0, L1] tile sizes of the matmuls that follow."""
    options.set_options(cube_tile_shapes=(m, k, n), enable_split_k=enable_split_k)


def get_cube_tile_shapes() -> tuple[list[int], list[int], list[int], bool]:
    """Gives m, k, n and enable_split_k. The lists are empty when the compiler chooses."""
    now = options.current()
    sizes = list(now.cube_tile_shapes or ())
    return sizes[0:2], sizes[2:4], sizes[4:6], bool(now.enable_split_k)


def set_conv_tile_shapes(tile_l1_info: TileL1Info, tile_l0_info: TileL0Info | None = None) -> None:
    """Sets the tiles of the matmuls that the following convolutions become."""
    options.set_options(conv_tile_shapes=(tile_l1_info, tile_l0_info))


def get_conv_tile_shapes() -> tuple[TileL1Info, TileL0Info, bool]:
    """The last says whether the L0 sizes were given. Sizes that were not are 0."""
    l1, l0 = options.current().value("conv_tile_shapes")
    return l1, l0 or TileL0Info(), l0 is not None


def set_semantic_label(label: str) -> None:
    """Names the operations that follow, for the merge settings and in the trace."""
    options.set_options(semantic_label=label)


def set_matrix_size(size: Sequence[scalar.Int]) -> None:
    """Only checks m, k and n: they locate NZ blocks after a reshape, and data is row-major."""
    if not isinstance(size, list | tuple) or len(size) != 3:
        raise CompileError(f"set_matrix_size expects [m, k, n], not {size!r}")
    for length in size:
        scalar.wrap(length, "set_matrix_size")


def accessors(group: str) -> tuple[Callable[..., None], Callable[[], dict[str, Any]]]:
    """The functions that set and show one group of options."""

    def set_group(**given: Any) -> None:
        options.set_options(**{group: given})

    def get_group() -> dict[str, Any]:
        now = options.current()
        values = {name: now.value(name) for name, row in SETTINGS.items() if row.group == group}
        return {name: dict(x) if name.endswith("_setting") else x for name, x in values.items()}

    for verb, function in ("set", set_group), ("get", get_group):
        function.__name__ = function.__qualname__ = f"{verb}_{group}"
        function.__doc__ = f"{verb.title()}s the `{group}` that later kernels and operations use."
    return set_group, get_group


set_pass_options, get_pass_options = accessors("pass_options")
set_runtime_options, get_runtime_options = accessors("runtime_options")
set_host_options, get_host_options = accessors("host_options")
set_debug_options, get_debug_options = accessors("debug_options")
set_verify_options, get_verify_options = accessors("verify_options")
set_codegen_options, get_codegen_options = accessors("codegen_options")


class PassConfigKey(enum.Enum):
    """The value is the option that lists the passes for which the key holds."""

    KEY_DUMP_GRAPH = "dump_pass_graph"
    KEY_DISABLE_PASS = "disabled_passes"


def _listed_passes(strategy: str, key: PassConfigKey) -> tuple[str, ...]:
    if strategy != "PVC2_OOO" or not isinstance(key, PassConfigKey):
        raise UnsupportedError(
            f"expected 'PVC2_OOO' and a PassConfigKey, not {strategy!r}, {key!r}"
        )
    return tuple(options.current().value(key.value))


def set_pass_config(strategy: str, identifier: str, key: PassConfigKey, value: bool) -> None:
    """Dumps or disables one pass."""
    others = [name for name in _listed_passes(strategy, key) if name != identifier]
    group = str(SETTINGS[key.value].group)
    options.set_options(**{group: {key.value: [*others, identifier] if value else others}})


def get_pass_config(
    strategy: str, identifier: str, key: PassConfigKey, default_value: bool
) -> bool:
    """Whether one pass is dumped or disabled."""
    return identifier in _listed_passes(strategy, key) or default_value


class PassConfigs(NamedTuple):
    printGraph: bool
    dumpGraph: bool
    dumpPassTimeCost: bool
    disablePass: bool
    preCheck: bool = True  # the verifier runs between all passes
    postCheck: bool = True
    healthCheck: bool = False


def get_pass_configs(strategy: str, identifier: str) -> PassConfigs:
    """All the settings of one pass."""
    dump, disable = PassConfigKey
    dumped = get_pass_config(strategy, identifier, dump, get_pass_default_config(dump, False))
    timed = options.current().value("compile_monitor_enable") == 2
    return PassConfigs(dumped, dumped, timed, get_pass_config(strategy, identifier, disable, False))


def _check_default_key(key: object) -> None:
    if key is not PassConfigKey.KEY_DUMP_GRAPH:
        raise UnsupportedError(f"only KEY_DUMP_GRAPH can hold for every pass, not {key!r}")


def set_pass_default_config(key: PassConfigKey, value: bool) -> None:
    """Dumps the module after every pass."""
    _check_default_key(key)
    options.set_options(debug_options={"compile_debug_mode": int(bool(value))})


def get_pass_default_config(key: PassConfigKey, default_value: bool) -> bool:
    """Whether the module is dumped after every pass."""
    _check_default_key(key)
    mode = options.current().compile_debug_mode
    return default_value if mode is None else bool(mode)
