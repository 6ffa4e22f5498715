"""Formulas in ATen for the operators that have no rule. PyTorch traces them into the graph."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions
from torch.nn import functional

from .rules import rule_for

# PyTorch's own, beyond its core set.
_MORE = """_native_batch_norm_legit _native_batch_norm_legit_functional
    native_batch_norm native_dropout_backward elu std std_mean index_add index_copy
    reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d upsample_nearest1d
    upsample_nearest2d upsample_bilinear2d upsample_bicubic2d _fused_rms_norm linalg_vector_norm
    embedding_dense_backward narrow_copy permute_copy unbind_copy addmv dist
    grid_sampler_2d _batch_norm_with_update_functional _batch_norm_no_update"""
_KEY_PADDING = 1  # a mask's type


def _attention(
    query: Any,
    key: Any,
    value: Any,
    width: int,
    heads: int,
    in_weight: Any,
    in_bias: Any,
    out_weight: Any,
    out_bias: Any,
    mask: Any = None,
    need_weights: bool = True,
    average_attn_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Any, Any]:
    """What nn.MultiheadAttention calls for inference. Its mask hides whatever is not 0."""
    parts = zip((query, key, value), in_weight.chunk(3), in_bias.chunk(3), strict=True)
    q, k, v = (
        functional.linear(*part).unflatten(-1, (heads, -1)).transpose(1, 2) for part in parts
    )
    scores = q @ k.transpose(-1, -2) / math.sqrt(width // heads)
    if mask is not None:
        hidden = mask[:, None, None] if mask_type == _KEY_PADDING and mask.dim() == 2 else mask
        scores = scores.masked_fill(hidden != 0, -math.inf)
    weights = scores.softmax(-1)
    result = functional.linear((weights @ v).transpose(1, 2).flatten(2), out_weight, out_bias)
    if not need_weights:
        return result, query.new_empty(0)
    return result, weights.mean(1) if average_attn_weights else weights


def _encoder_layer(x: Any, width: int, heads: int, *rest: Any) -> Any:
    """What nn.TransformerEncoderLayer calls for inference."""
    projections, (use_gelu, norm_first, epsilon), norms = rest[:4], rest[4:7], rest[7:11]
    up, down, (mask, mask_type, *_) = rest[11:13], rest[13:15], (*rest[15:], None, None)

    def attend(x: Any) -> Any:
        given: tuple[Any, ...] = (*projections, mask, False, False, mask_type)
        return _attention(x, x, x, width, heads, *given)[0]

    def feed(x: Any) -> Any:
        activation = functional.gelu if use_gelu else functional.relu
        return functional.linear(activation(functional.linear(x, *up)), *down)

    for step, affine in (attend, norms[:2]), (feed, norms[2:]):
        if norm_first:
            x = x + step(functional.layer_norm(x, [width], *affine, epsilon))
        else:
            x = functional.layer_norm(x + step(x), [width], *affine, epsilon)
    return x


@functools.cache
def table() -> dict[Any, Callable[..., Any]]:
    aten = torch.ops.aten
    more = [getattr(aten, name) for name in _MORE.split() if hasattr(aten, name)]
    formulas = {**core_aten_decompositions(), **get_decompositions(more)}
    formulas[aten._native_multi_head_attention.default] = _attention
    formulas[aten._transformer_encoder_layer_fwd.default] = _encoder_layer
    return {target: formula for target, formula in formulas.items() if not rule_for(target)}
