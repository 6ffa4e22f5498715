"""Mixtures of experts."""

from collections.abc import Callable

import pypto

from ._common import Tensor, operation, require, valid_like, wide
from .activations import silu
from .layers import ffn

_CHOICES = "tokens? k"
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

    The choices are sorted by expert, so that one runs once, on its own tokens, or not at all.
    """
    tokens, k, count, outputs = x.valid_shape[0], experts.shape[1], gate.shape[0], down.shape[1]
    choices = experts[:tokens].reshape([tokens * k])
    order: Tensor = pypto.argsort(wide(choices), descending=False)
    numbers: Tensor = pypto.arange(count)
    loads = (numbers.unsqueeze(1) == choices.unsqueeze(0)).cast(pypto.DT_INT32).sum(-1)
    owners = order // k

    answers: Tensor = pypto.tensor([tokens * k, outputs], x.dtype)
    start = 0
    for expert in pypto.loop(count):
        end = start + loads[expert]
        if end > start:
            rows = x.index_select(0, owners[start:end])
            answer = ffn(rows, gate[expert], up[expert], down[expert], activation=activation)
            answers.index_put_([order[start:end]], answer)
        start = end
    message = "moe: {} of 'experts' are not among the {} that there are"
    require(start == tokens * k, message, tokens * k - start, count)

    weighted = wide(answers.reshape([tokens, k, outputs])) * wide(weights[:tokens]).unsqueeze(2)
    mixed: Tensor = pypto.tensor([x.shape[0], outputs], x.dtype)
    mixed[0:] = weighted.sum(1).cast(x.dtype)
    return valid_like(mixed, x)
