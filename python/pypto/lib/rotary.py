"""Rotary position embeddings."""

import pypto

from ._common import Tensor, operation, require, valid_like, wide

_ANGLES = "tokens? pairs"


@operation(
    f"float32: {_ANGLES}", f"float32: {_ANGLES}", positions="int32: tokens?", frequencies="pairs"
)
def rope_angles(positions: Tensor, frequencies: Tensor) -> tuple[Tensor, Tensor]:
    """The cosine and sine of each position times each frequency."""
    angles = wide(positions).unsqueeze(1) * wide(frequencies).unsqueeze(0)
    return pypto.cos(angles), pypto.sin(angles)


@operation("... tokens? width", x="... tokens? width", cos=_ANGLES, sin=_ANGLES)
def rope(x: Tensor, cos: Tensor, sin: Tensor, *, interleaved: bool = False) -> Tensor:
    """Turns each pair of the first 2 * pairs columns by its angle, and keeps any others.

    Column i pairs with i + pairs, as in LLaMA, or if `interleaved` with its neighbour, as in GPT-J.
    """
    width, pairs = x.shape[-1], cos.shape[-1]
    require(2 * pairs <= width, "rope: {} pairs do not fit a width of {}", pairs, width)
    cos, sin = wide(cos), wide(sin)
    turned: Tensor = pypto.tensor(x.shape, x.dtype)
    if interleaved:
        values = wide(x[..., : 2 * pairs])
        columns: Tensor = pypto.arange(2 * pairs)
        cos, sin = cos.index_select(1, columns // 2), sin.index_select(1, columns // 2)
        partners = values.index_select(-1, columns ^ 1) * wide(columns % 2 * 2 - 1)
        turned[..., 0:] = first = (values * cos + partners * sin).cast(x.dtype)
    else:
        left, right = wide(x[..., :pairs]), wide(x[..., pairs : 2 * pairs])
        turned[..., 0:] = first = (left * cos - right * sin).cast(x.dtype)
        turned[..., pairs:] = (right * cos + left * sin).cast(x.dtype)
    if 2 * pairs < width:
        turned[..., 2 * pairs :] = x[..., 2 * pairs :]
    return valid_like(turned, first)
