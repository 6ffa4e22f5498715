"""Tiles that pass between the cube and the two vector cores, which take half each."""

from dataclasses import replace

from .._core.errors import CompileError
from .._reader import scalar
from .._reader.scalar import Int
from . import data, graph, memory, numbers, shaping
from .data import Data
from .types import SplitMode


def _axis(what: str) -> int | None:
    launch = graph.current().in_core(what)
    if launch.split is None:
        raise CompileError(f"{what} belongs in a pl.split_aiv loop")
    return None if launch.split is SplitMode.NONE else int(launch.split is SplitMode.LEFT_RIGHT)


def aiv_shard(x: Data) -> Data:
    """Within `split_aiv`: this vector core's half of a tile; in the mode NONE, all of it."""
    launch, x = graph.current().in_core("aiv_shard"), data.wanted(x, "aiv_shard")
    if (axis := _axis("aiv_shard")) is None:
        return x
    data.require_gapless(x, "aiv_shard")
    shape, valid = list(x.plane()), list(x.extents())
    if shape[axis] % 2:
        raise CompileError(f"aiv_shard cannot halve {shape[axis]} of {x!r}")
    shape[axis] //= 2
    corner: list[Int] = [0, 0]
    corner[axis] = launch.lane * shape[axis]
    valid[axis] = numbers.clamp(valid[axis] - corner[axis], shape[axis])
    if scalar.is_unknown(valid[axis]) and scalar.provably_equal(x.extents()[axis], 2 * shape[axis]):
        valid[axis] = shape[axis]
    else:
        launch.halves.append((valid[axis], x.extents()[axis]))
    return data.apply("extract", [x, *corner], x, shape=tuple(shape), valid=tuple(valid))


def aic_gather(x: Data) -> Data:
    """Within `split_aiv`: both vector cores' halves as one tile, joined in workspace."""
    builder, x = graph.current(), data.wanted(x, "aic_gather")
    launch = builder.in_core("aic_gather")
    if (axis := _axis("aic_gather")) is None:
        return x
    half = shaping.reshape(x, x.plane())
    shape, valid, corner = list(half.shape), list(half.valid), [0, 0]
    shape[axis] *= 2
    visible = (pair for pair in launch.halves if graph.is_visible(pair[0]))
    known = [whole for part, whole in visible if scalar.provably_equal(part, valid[axis])]
    if not known and not scalar.provably_equal(valid[axis], half.shape[axis]):
        half = shaping.fillpad(half)
    valid[axis] = known[0] if known else shape[axis]
    corner[axis] = launch.lane * half.shape[axis]  # type: ignore[call-overload]
    with builder.on_the_host():
        slots = memory.create_tensor(
            [scalar.maximum(launch.submitted, 1) * shape[0], shape[1]], x.dtype
        )
    slot = memory.view(slots, tuple(shape), (launch.block * shape[0], 0))
    assert slot.window
    slot = replace(slot, valid=slot.shape, window=replace(slot.window, room=slot.shape))
    memory.assemble(slot, half, corner)
    mode, launch.split = launch.split, None
    try:
        whole = data.tile_of(replace(slot, valid=tuple(valid)))
    finally:
        launch.split = mode
    return Data(x.dtype, tuple(shape), tuple(valid), tile=whole, tile_level=x.tile_level)
