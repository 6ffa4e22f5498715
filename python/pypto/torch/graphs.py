"""Reads an ATen graph, and cuts it into parts that each fit one program."""

import operator
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch

import _ptoc

from .._core.errors import Location
from .sizes import SYMBOLIC

_FRAME = re.compile(r'File "(.*)", line (\d+)')
_TORCH = str(Path(torch.__file__).parent)


class Part(NamedTuple):
    nodes: list[Any]  # in order, with the views that they read
    inputs: list[Any]
    outputs: list[Any]


def value_of(node: Any) -> Any:
    """The fake tensor, the tuple of them or the symbolic number that describes a node's result."""
    return node.meta.get("val")


def is_tensor(node: Any) -> bool:
    return isinstance(value_of(node), torch.Tensor)


def is_empty(fake: Any) -> bool:
    return any(isinstance(size, int) and not size for size in fake.shape)


def is_float_scalar(fake: Any) -> bool:
    """Whether it is a Python float that PyTorch passes as a tensor."""
    return fake.dtype is torch.float64 and not fake.dim()


def hint(size: Any) -> Any:
    return size.node.hint if isinstance(size, SYMBOLIC) else size


def memory_order(fake: Any) -> list[int]:
    """Its axes by falling stride. Those of size 1 stay where they are."""
    strides = [*map(hint, fake.stride())]
    long = [axis for axis, size in enumerate(fake.shape) if hint(size) != 1 and strides[axis]]
    moved = dict(zip(long, sorted(long, key=lambda axis: -strides[axis]), strict=True))
    return [moved.get(axis, axis) for axis in range(fake.dim())]


def locate(node: Any, default: Location) -> Location:
    """The innermost line outside PyTorch that led to a node."""
    frames = _FRAME.findall(node.meta.get("stack_trace") or "")
    own = [frame for frame in frames if not frame[0].startswith(_TORCH)] or frames
    return Location(own[-1][0], int(own[-1][1])) if own else default


def viewed(node: Any) -> Any:
    """The node whose memory a node's result has, if that is not its own."""
    maker = node.args[0] if node.target is operator.getitem else node
    return node.args[0] if getattr(maker.target, "is_view", False) else None


def root_of(node: Any) -> Any:
    while (base := viewed(node)) is not None:
        node = base
    return node


def _sources(node: Any) -> list[Any]:
    """Sizes are left out: they are read off their expressions."""
    return [x for x in node.all_input_nodes if not isinstance(value_of(x), (*SYMBOLIC, int))]


def _work(nodes: Sequence[Any], results: Sequence[Any]) -> list[Any]:
    """The nodes that compute something for the results, or check a tensor's values."""
    live = {*results}
    for node in reversed(nodes):
        if node in live or str(node.target).startswith("aten._assert_async"):
            live.update([node], _sources(node))
    return [x for x in nodes if x in live and x.op == "call_function" and viewed(x) is None]


def _with_views(work: Sequence[Any]) -> Iterator[Any]:
    for node in work:
        yield from _with_views([x for x in _sources(node) if viewed(x) is not None])
        yield node


def cut(nodes: Sequence[Any], results: Sequence[Any], reserved: int) -> Iterator[Part]:
    """`results` own their memory. Each program takes `reserved` more tensors than its part has."""
    work = _work(nodes, results)
    reads = [[*map(root_of, _sources(node))] for node in work]
    last_read = {root: at for at, roots in enumerate(reads) for root in roots}
    last_read |= dict.fromkeys(results, len(work))
    first, inputs, wanted = 0, dict[Any, None](), dict[Any, None]()
    for at, node in enumerate(work):
        inputs |= {root: None for root in reads[at] if root not in wanted}
        wanted = {x: None for x in (*wanted, node) if last_read.get(x, at) > at}
        if at + 1 < len(work):
            following = work[at + 1]
            more = len(reads[at + 1]) + max(len(following.users), 1)
            fits = len(inputs) + len(wanted) + more + reserved <= _ptoc.MAX_TENSORS
            if fits or not all(map(is_tensor, wanted)):
                continue
        yield Part([*dict.fromkeys(_with_views(work[first : at + 1]))], [*inputs], [*wanted])
        first, inputs, wanted = at + 1, {}, {}
