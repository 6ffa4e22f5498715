"""A LLaMA model as one kernel, which serves a prompt and each later token alike.

The arithmetic is FP32. Weights stay in the type that they were stored in, and widening is exact.
"""

import math
from typing import Annotated

import numpy as np

import pypto
from checkpoint import read_config, read_weights
from pypto import DT_FP32, DT_INT32, DYNAMIC, STATIC, Tensor, lib

CHUNK = 512  # tokens of a prompt at a time, which bounds the workspace

# [layer, group, position, width]
Cache = Annotated[Tensor, [STATIC, STATIC, DYNAMIC, STATIC], DT_FP32]


@pypto.jit
def rope_frequencies(out: Tensor, rope):
    pairs = out.shape[0]
    frequencies = 1 / rope.base ** (pypto.arange(pairs).cast(DT_FP32) / pairs)
    kept = 0
    if rope.turns:
        low, high = rope.turns
        kept = ((frequencies * (rope.trained / math.tau) - low) / (high - low)).clip(0, 1)
    out[:] = frequencies * (kept + (1 - kept) / rope.factor)


@pypto.jit
def forward(
    tokens: Annotated[Tensor, [DYNAMIC], DT_INT32],
    positions: Annotated[Tensor, [DYNAMIC], DT_INT32],
    keys: Cache,
    values: Cache,
    logits: Tensor,
    best: Tensor,
    frequencies: Tensor,
    embedding: Tensor,
    attention_gains: Tensor,
    projections: Tensor,
    mixers: Tensor,
    ffn_gains: Tensor,
    gates: Tensor,
    ups: Tensor,
    downs: Tensor,
    final_gain: Tensor,
    head: Tensor,
    epsilon,
):
    """Adds consecutive tokens to the caches, and gives the logits and the best of the next."""
    layers, groups, _, width = keys.shape
    heads, count, start = mixers.shape[2] // width, tokens.shape[0], positions[0]
    cos, sin = lib.rope_angles(positions, frequencies)
    x = embedding.index_select(0, tokens).cast(DT_FP32)
    for layer in pypto.loop(layers):
        normed = lib.rms_norm(x, attention_gains[layer], epsilon=epsilon)
        projected = lib.linear(normed, projections[layer])
        projected = projected.reshape([count, heads + 2 * groups, width]).transpose(0, 1)
        turned = lib.rope(projected[: heads + groups], cos, sin)
        keys[layer, :, start:] = turned[heads:]
        values[layer, :, start:] = projected[heads + groups :]

        first = count - 1 if layer == layers - 1 else 0  # at the end, only the last token matters
        history = keys[layer, :, : start + count], values[layer, :, : start + count]
        attended = lib.flash_attention(turned[:heads, first:], *history, causal=True)
        attended = attended.transpose(0, 1).reshape([-1, heads * width])
        mixed = x[first:] + lib.linear(attended, mixers[layer])

        normed = lib.rms_norm(mixed, ffn_gains[layer], epsilon=epsilon)
        x[first:] = mixed + lib.ffn(normed, gates[layer], ups[layer], downs[layer])
    logits[:] = lib.linear(lib.rms_norm(x[count - 1], final_gain, epsilon=epsilon), head)
    best[:] = logits.argmax(0)


class Llama:
    def __init__(self, folder):
        self.config = read_config(folder)
        self.weights = read_weights(folder, self.config)
        self.frequencies = np.empty(self.config.head_width // 2, np.float32)
        rope_frequencies(self.frequencies, self.config.rope)

    def generate(self, prompt, limit):
        """Yields the likeliest next token: `limit` times, or until the text or the context ends."""
        sequence = Sequence(self, min(len(prompt) + limit, self.config.context))
        token = sequence.extend(prompt)
        for left in reversed(range(limit)):
            yield token
            if not left or token in self.config.stops or sequence.length == sequence.capacity:
                return
            token = sequence.extend([token])


class Sequence:
    """The keys and values of the tokens so far, and the logits of the next."""

    def __init__(self, model, capacity):
        config = model.config
        shape = (config.layers, config.groups, capacity, config.head_width)
        self.model, self.capacity, self.length = model, capacity, 0
        self.keys, self.values = np.empty(shape, np.float32), np.empty(shape, np.float32)
        self.logits = np.empty(config.vocabulary, np.float32)

    def extend(self, tokens):
        """Gives the likeliest token to follow these."""
        room = self.capacity - self.length
        if not 0 < len(tokens) <= room:
            raise ValueError(f"expected from 1 to {room} tokens, not {len(tokens)}")
        model, best = self.model, np.empty(1, np.int32)
        for first in range(0, len(tokens), CHUNK):
            chunk = np.array(tokens[first : first + CHUNK], np.int32)
            positions = np.arange(self.length, self.length + len(chunk), dtype=np.int32)
            state = self.keys, self.values, self.logits, best, model.frequencies
            forward(chunk, positions, *state, **model.weights, epsilon=model.config.epsilon)
            self.length += len(chunk)
        return int(best[0])
