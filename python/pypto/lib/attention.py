"""Attention. Heads come in equal groups, and the heads of a group share its keys and values."""

import math

import pypto

from ._common import Tensor, matmul, operation, require, valid_like

_MERGED_ROWS = 128  # with fewer tokens, a group's heads are one matrix, so its keys are read once
_LOWEST = -3e38  # a maximum to start from: with -inf, a row without keys would give NaN
_LEAST = 1e-30  # likewise for a sum of weights, which is otherwise at least 1


class _Mixture:
    """Values weighted by the softmax of their scores, which arrive a block at a time."""

    def __init__(self, queries: Tensor, width: int) -> None:
        def filled(columns: int, value: float) -> Tensor:
            shape, valid = ([*each[:-1], columns] for each in (queries.shape, queries.valid_shape))
            return pypto.full(shape, value, pypto.DT_FP32, valid_shape=valid)

        self.dtype = queries.dtype
        self.top, self.total, self.mixed = filled(1, _LOWEST), filled(1, 0), filled(width, 0)

    def add(self, scores: Tensor, values: Tensor) -> None:
        """Where the block raises a row's maximum, the sums so far are scaled down."""
        top = self.top.maximum(scores.amax(-1, keepdim=True))
        weights, fade = (scores - top).exp(), (self.top - top).exp()
        self.total = self.total * fade + weights.sum(-1, keepdim=True)
        self.mixed = self.mixed * fade + matmul(weights.cast(self.dtype), values)
        self.top = top

    def result(self) -> Tensor:
        return (self.mixed / self.total.maximum(_LEAST)).cast(self.dtype)


def _group_size(function: str, heads: int, groups: int) -> int:
    message = f"{function}: {{}} heads cannot share {{}} groups of keys equally"
    require(0 < groups <= heads and heads % groups == 0, message, heads, groups)
    return heads // groups


def _scale(given: float | None, width: int) -> float:
    return 1 / math.sqrt(max(width, 1)) if given is None else given


@operation(
    "... heads tokens? value_width",
    queries="... heads tokens? width",
    keys="... groups positions? width",
    values="... groups positions? value_width",
)
def flash_attention(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    *,
    causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """softmax(queries @ keys.T * scale) @ values, without holding all the scores at once.

    If `causal`, the tokens are the last of the positions, and none sees a later one.
    """
    *leading, heads, length, width = queries.shape
    groups, value_width = keys.shape[-3], values.shape[-1]
    if len(leading) > 1:
        batch: Tensor = pypto.tensor([*leading, heads, length, value_width], queries.dtype)
        for item in pypto.loop(queries.valid_shape[0]):
            parts = queries[item], keys[item], values[item]
            batch[item] = flash_attention(*parts, causal=causal, scale=scale)
        return valid_like(batch, queries)

    sharing = _group_size("flash_attention", heads, groups)
    tokens, positions = queries.valid_shape[-2], min(keys.valid_shape[-2], values.valid_shape[-2])
    grouped = queries.reshape([*leading, groups, sharing, length, width])
    rows: Tensor = pypto.arange(length)
    if sharing > 1 and isinstance(length, int) and length < _MERGED_ROWS:
        grouped = pypto.fillpad(queries).reshape([*leading, groups, 1, sharing * length, width])
        rows = pypto.arange(sharing * length) % length
    scores = matmul(grouped, _leading(keys, positions).unsqueeze(-3), True) * _scale(scale, width)
    if causal:
        message = "flash_attention: {} causal tokens need as many positions at least, not {}"
        require(tokens <= positions, message, tokens, positions)
        columns: Tensor = pypto.arange(scores.shape[-1])
        seen = columns <= (rows + (positions - tokens)).unsqueeze(1)
        scores = pypto.where(seen, scores, -math.inf)
    weights = pypto.softmax(scores, -1).cast(queries.dtype)
    mixed = matmul(weights, _leading(values, positions).unsqueeze(-3)).cast(queries.dtype)
    return valid_like(mixed.reshape([*leading, heads, length, value_width]), queries)


def _leading(block: Tensor, count: int) -> Tensor:
    """Keys, of which only those of the first positions are valid."""
    valid = [*block.shape[:-2], count, block.shape[-1]]
    return pypto.view(block, block.shape, [0] * block.dim, valid_shape=valid)


@operation(
    "sequences? heads value_width",
    queries="sequences? heads width",
    keys="pages? groups page_size width",
    values="pages? groups page_size value_width",
    table="int32: sequences? most_pages?",
    lengths="int32: sequences?",
)
def paged_attention(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    table: Tensor,
    lengths: Tensor,
    *,
    scale: float | None = None,
) -> Tensor:
    """A token of each sequence attends to its `lengths` positions, in the pages of its `table`."""
    (_, heads, width), (_, groups, page_size, value_width) = queries.shape, values.shape
    sharing = _group_size("paged_attention", heads, groups)
    attended: Tensor = pypto.tensor([queries.shape[0], heads, value_width], queries.dtype)
    room = table.valid_shape[1] * page_size
    for sequence in pypto.loop(queries.valid_shape[0]):
        query, length = queries[sequence].reshape([groups, sharing, width]), lengths[sequence]
        message = "paged_attention: a length of {} is not within the {} that 'table' has pages for"
        require((length >= 0) & (length <= room), message, length, room)
        mixture = _Mixture(query, value_width)
        for at in pypto.loop(0, length, page_size):
            page = table[sequence, at // page_size]
            scores = matmul(query, _leading(keys[page], length - at), True)
            mixture.add(scores * _scale(scale, width), values[page])
        attended[sequence] = mixture.result().reshape([heads, value_width])
    return valid_like(attended, queries)


@operation(
    cache="pages? groups page_size width", slots="int32: tokens?", new="tokens? groups width"
)
def write_pages(cache: Tensor, slots: Tensor, new: Tensor) -> None:
    """Puts each token's keys or values in its slot: page * page_size + the place in that page."""
    pages, _, page_size, _ = cache.shape
    for token in pypto.loop(new.valid_shape[0]):
        slot, room = slots[token], pages * page_size
        message = "write_pages: the slot {} is not among the cache's {}"
        require((slot >= 0) & (slot < room), message, slot, room)
        cache[slot // page_size, :, slot % page_size] = new[token].cast(cache.dtype)


@operation(
    "heads tokens? value_width",
    queries="heads tokens? width",
    latents="positions? latent_width",
    key_up="heads plain rank",
    value_up="heads value_width rank",
)
def latent_attention(
    queries: Tensor,
    latents: Tensor,
    key_up: Tensor,
    value_up: Tensor,
    *,
    causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """DeepSeek's attention, which caches one short vector for each position.

    A query is `plain` columns and then its rotated ones; a latent is `rank` columns and then the
    rotated key that all heads share. A head's key is key_up @ latent, followed by the shared part,
    and its value is value_up @ latent. Neither is computed: the queries go to the latents' space.
    """
    (heads, tokens, width), (_, plain, rank) = queries.shape, key_up.shape
    message = "latent_attention: 'queries' has {} rotated columns, but 'latents' has {}"
    rotated = width - plain, latents.shape[1] - rank
    require(0 <= rotated[0] == rotated[1], message, *rotated)
    absorbed: Tensor = pypto.tensor([heads, tokens, latents.shape[1]], queries.dtype)
    absorbed[..., 0:] = matmul(queries[..., :plain], key_up).cast(queries.dtype)
    absorbed[..., rank:] = queries[..., plain:]
    shared, scale = latents.unsqueeze(0), _scale(scale, width)
    absorbed = valid_like(absorbed, queries)
    mixed = flash_attention(absorbed, shared, shared[..., :rank], causal=causal, scale=scale)
    return matmul(mixed, value_up, True).cast(queries.dtype)
