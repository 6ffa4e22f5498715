"""Mixtures of experts."""

import math
from collections.abc import Callable

import pypto

from ._common import Tensor, matmul, operation, require, valid_like, wide
from .activations import silu

_CHOICES = "tokens? k"
_ROWS, _COLUMNS = 128, 256  # of a block, which fills the accumulator of a chip
_INT = pypto.DT_INT32
_SCORES: dict[str, Callable[[Tensor], Tensor]] = {
    "softmax": lambda logits: pypto.softmax(logits, -1),
    "sigmoid": pypto.sigmoid,
}


@operation(f"float32: {_CHOICES}", f"int32: {_CHOICES}", logits="tokens? experts", bias="experts")
def route(
    logits: Tensor, k: int, *, score: str = "softmax", bias: Tensor = None, normalize: bool = True
) -> tuple[Tensor, Tensor]:
    """The weights and numbers of each token's k best experts, best first.

    A weight is the `score` of a logit, "softmax" or "sigmoid"; `normalize` makes a token's sum to
    1. `bias` is added to the scores only to choose among them, as in DeepSeek V3.
    """
    if score not in _SCORES:
        raise pypto.CompileError(f"route expects score='softmax' or 'sigmoid', not {score!r}")
    scores = _SCORES[score](wide(logits))
    experts = pypto.topk(scores if bias is None else scores + wide(bias), k)[1]
    weights = scores.gather(1, experts)
    return weights / weights.sum(-1, keepdim=True) if normalize else weights, experts


@operation(
    "tokens? outputs",
    x="tokens? inputs",
    weights=_CHOICES,
    experts=f"int32: {_CHOICES}",
    gate="count? hidden inputs",
    up="count? hidden inputs",
    down="count? outputs hidden",
)
def moe(
    x: Tensor,
    weights: Tensor,
    experts: Tensor,
    gate: Tensor,
    up: Tensor,
    down: Tensor,
    *,
    activation: Callable[[Tensor], Tensor] = silu,
) -> Tensor:
    """The weighted sum of each token's experts, which `route` chose. Each expert is an `ffn`.

    The choices are sorted by expert and cut into blocks, each with tokens of one expert. So each
    layer is one loop over all the blocks, and an expert without tokens is never read.
    """
    tokens, k = x.valid_shape[0], experts.shape[1]
    (count, hidden, _), outputs = gate.shape, down.shape[1]
    choices = experts[:tokens].reshape([tokens * k])
    order: Tensor = pypto.argsort(wide(choices), descending=False)
    rows = x.index_select(0, order // k)

    numbers: Tensor = pypto.arange(count + 1)
    loads = _count(numbers.unsqueeze(1) == choices.unsqueeze(0)) * (numbers < count).cast(_INT)
    starts, first_blocks = _sums_before(loads), _sums_before((loads + _ROWS - 1) // _ROWS)
    message = "moe: {} of 'experts' are not among the {} that there are"
    require(starts[count] == tokens * k, message, tokens * k - starts[count], count)
    blocks = first_blocks[count]
    owners = _count(first_blocks[1:].unsqueeze(0) <= pypto.arange(blocks).unsqueeze(1))

    def locate(block: int) -> tuple[int, int, int]:
        """Its expert, its first row, and how many it has."""
        expert = owners[block]
        first = starts[expert] + (block - first_blocks[expert]) * _ROWS
        return expert, first, starts[expert + 1] - first

    width = _even_columns(hidden)
    inner: Tensor = pypto.tensor([blocks * _ROWS, hidden], x.dtype)
    for block in pypto.loop(blocks):
        for column in pypto.loop(0, hidden, width):
            expert, first, size = locate(block)
            part = _rows(rows, first, size)
            columns = expert, slice(column, column + width)
            gated, raised = matmul(part, gate[columns], True), matmul(part, up[columns], True)
            inner[block * _ROWS :, column:] = (activation(gated) * raised).cast(x.dtype)
    width = _even_columns(outputs)
    answers: Tensor = pypto.tensor([blocks * _ROWS, outputs], x.dtype)
    for block in pypto.loop(blocks):
        for column in pypto.loop(0, outputs, width):
            expert, _, size = locate(block)
            part = _rows(inner, block * _ROWS, size)
            sums = matmul(part, down[expert, column : column + width], True)
            answers[block * _ROWS :, column:] = sums.cast(x.dtype)

    ranks: Tensor = pypto.argsort(wide(order), descending=False)
    places = (ranks + (first_blocks * _ROWS - starts).index_select(0, choices)).reshape([tokens, k])
    total: Tensor = None
    for j in range(k):
        share = wide(answers.index_select(0, places[:, j])) * wide(weights[:tokens, j : j + 1])
        total = share if total is None else total + share
    mixed: Tensor = pypto.tensor([x.shape[0], outputs], x.dtype)
    mixed[0:] = total.cast(x.dtype)
    return valid_like(mixed, x)


def _even_columns(count: int) -> int:
    """The width, in whole boxes of 16, of the fewest blocks that hold so many columns."""
    return max(math.ceil(count / max(math.ceil(count / _COLUMNS), 1) / 16), 1) * 16


def _count(conditions: Tensor) -> Tensor:
    return conditions.cast(_INT).sum(-1)


def _sums_before(sizes: Tensor) -> Tensor:
    places: Tensor = pypto.arange(sizes.shape[0])
    return pypto.where(places.unsqueeze(0) < places.unsqueeze(1), sizes.unsqueeze(0), 0).sum(-1)


def _rows(matrix: Tensor, first: int, size: int) -> Tensor:
    width = matrix.shape[1]
    return pypto.view(matrix, [_ROWS, width], [first, 0], valid_shape=[size, width])
