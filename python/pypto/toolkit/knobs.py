"""What the autotuner may change: for each option, where to start and what lies next to a value."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from .._core.settings import Merging

Sizes = tuple[int, ...]
_BOX = 16
_MOST_MERGED = 16
_VEC_ELEMENTS = 8192  # 32 KiB of f32

# L0 and L1 for m, k and n: PyPTO's recommendations, and one for a short k.
_CUBE_STARTS = (
    (128, 128, 64, 256, 256, 256),
    (256, 256, 64, 256, 128, 128),
    (128, 128, 128, 512, 128, 128),
    (128, 128, 64, 64, 128, 128),
    (64, 64, 64, 256, 64, 64),
)
_CPU_CUBE_STARTS = ((512, 512, 256, 256, 512, 512), (128, 128, 256, 256, 256, 256))


class Knob(NamedTuple):
    for_chips: bool  # or else for the cpu target
    for_matmuls: bool  # it matters only to a kernel with a matmul
    starts: Callable[[Any, Sequence[Sequence[int]]], Iterable[Any]]  # given the arguments' shapes
    moves: Callable[[Any], Sequence[Any]]  # None for one that cannot be made from this value


def _vec_starts(now: Sizes | None, shapes: Sequence[Sequence[int]]) -> Iterator[Sizes]:
    """Whole rows first, then the usual (64, 512), with the rows along each axis in turn."""
    rank = len(now) if now else max(map(len, shapes), default=2)
    widths = sorted({min(shape[-1], _VEC_ELEMENTS) or 1 for shape in shapes}, reverse=True)[:2]
    pairs = [*((_VEC_ELEMENTS // width, width) for width in widths), (64, 512), (16, 512)]
    for rows, columns in pairs:
        if rank == 1:
            yield (rows * columns,)
        for axis in reversed(range(rank - 1)):
            yield *(rows if at == axis else 1 for at in range(rank - 1)), columns


def _scaled(sizes: Sizes, factors: dict[int, float], least: int) -> Sizes | None:
    scaled = tuple(int(size * factors.get(at, 1)) for at, size in enumerate(sizes))
    return scaled if all(scaled[at] >= least or factors[at] > 1 for at in factors) else None


def _vec_moves(now: Sizes | None) -> list[Sizes | None]:
    if not now:
        return []
    last = len(now) - 1
    rows = max(range(last), key=lambda at: (now[at], at), default=last)
    steps: list[dict[int, float]] = [{at: by} for at in (rows, last) for by in (2, 0.5)]
    return [_scaled(now, step, 1) for step in (*steps, {rows: 0.5, last: 2}, {rows: 2, last: 0.5})]


def _cube_moves(now: Sizes | None) -> list[Sizes | None]:
    """Of m, of n, of one against the other, and of either size of k."""
    if not now:
        return []
    moves = []
    for up, down in (2, 0.5), (0.5, 2):
        steps = {0: up, 1: up}, {4: up, 5: up}, {0: up, 1: up, 4: down, 5: down}, {2: up}, {3: up}
        moves += [_scaled(now, step, _BOX) for step in steps]
    return [sizes if sizes and sizes[2] <= sizes[3] else None for sizes in moves]


def _merge_moves(now: Merging | None) -> list[Merging | None]:
    """Only DEFAULT changes, so the kernel's own keys stay."""
    entries = dict(now or ())
    count = entries.get("DEFAULT")
    counts = [count * 2, count // 2] if isinstance(count, int) else [2, 4, 1]
    return [
        tuple((entries | {"DEFAULT": n}).items()) if 1 <= n <= _MOST_MERGED else None
        for n in counts
    ]


def _no_starts(now: object, shapes: object) -> tuple[()]:
    return ()


KNOBS = {
    "cube_tile_shapes": Knob(True, True, lambda *_: _CUBE_STARTS, _cube_moves),
    "vec_tile_shapes": Knob(True, False, _vec_starts, _vec_moves),
    "enable_split_k": Knob(True, True, _no_starts, lambda now: [not now]),
    "cube_l1_reuse_setting": Knob(True, True, _no_starts, _merge_moves),
    "vec_nbuffer_setting": Knob(True, False, _no_starts, _merge_moves),
    "cube_nbuffer_setting": Knob(True, True, _no_starts, _merge_moves),
    "auto_mix_partition": Knob(True, False, _no_starts, lambda now: [0, 1]),
    "cpu_cube_tile_shapes": Knob(False, True, lambda *_: _CPU_CUBE_STARTS, _cube_moves),
    "cpu_vec_tile_shapes": Knob(False, False, _vec_starts, _vec_moves),
}


def _pairs(sizes: Sizes) -> str:
    return ", ".join(str(list(sizes[at : at + 2])) for at in (0, 2, 4))


def statement(name: str, settings: dict[str, Any]) -> str:
    """The line that gives an option its value. `settings` are all those of one place."""
    value = settings[name]
    if name in ("cube_tile_shapes", "enable_split_k") and settings.get("cube_tile_shapes"):
        split = ", enable_split_k=True" if settings.get("enable_split_k") else ""
        return f"pypto.set_cube_tile_shapes({_pairs(settings['cube_tile_shapes'])}{split})"
    if name == "vec_tile_shapes":
        return f"pypto.set_vec_tile_shapes({', '.join(map(str, value))})"
    if name.endswith("_setting"):
        return f"pypto.set_pass_options({name}={dict(value)})"
    if name == "auto_mix_partition":
        return f"pypto.set_pass_options({name}={value})"
    shown = f"[{_pairs(value)}]" if name == "cpu_cube_tile_shapes" else value
    return f"pypto.set_options({name}={shown})"
