"""Tensor programs as a user would write them, each with its arguments and its result in NumPy."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import pypto
from pypto import DT_FP16, DT_FP32, lib

Array = NDArray[Any]
Tensor = Any
HEAD, CHUNK, PAGE = 128, 64, 128
RANDOM = np.random.default_rng(0)


class Program(NamedTuple):
    kernel: Any
    inputs: Sequence[Array]
    outputs: Sequence[Array]
    expected: Callable[..., Sequence[Array]]  # from the inputs, in f32
    flops: float = 0  # of its matmuls


def normal(*shape: int, dtype: Any = np.float16, scale: float = 1) -> Array:
    """Repeats after a prime number of elements, so that large ones are quick to make."""
    return np.resize((RANDOM.standard_normal(100_003) * scale).astype(dtype), shape)


def blank(*shape: int, dtype: Any = np.float16) -> Array:
    return np.zeros(shape, dtype)


def attend(q: Array, k: Array, v: Array, causal: bool = False, scale: float = 0) -> Array:
    scores = q @ k.swapaxes(-1, -2) * (scale or 1 / math.sqrt(q.shape[-1]))
    if causal:
        rows, cols = scores.shape[-2:]
        scores = np.where(np.tri(rows, cols, cols - rows, bool), scores, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True) @ v)


def normed(x: Array, gain: Array) -> Array:
    return np.asarray(x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * gain)


def swiglu(x: Array, gate: Array, up: Array, down: Array) -> Array:
    gated = x @ gate.T
    return np.asarray((gated / (1 + np.exp(-gated)) * (x @ up.T)) @ down.T)


@pypto.jit
def _gemm(a: pypto.Tensor, b: pypto.Tensor, out: pypto.Tensor) -> None:
    out[:] = pypto.matmul(a, b, DT_FP32)


def gemm(size: int) -> Program:
    inputs, out = [normal(size, size), normal(size, size)], blank(size, size, dtype=np.float32)
    return Program(_gemm, inputs, [out], lambda a, b: [a @ b], 2 * size**3)


@pypto.jit
def _flash(q: pypto.Tensor, k: pypto.Tensor, v: pypto.Tensor, out: pypto.Tensor) -> None:
    out[:] = lib.flash_attention(q, k, v)


@pypto.jit
def _plain(q: pypto.Tensor, k: pypto.Tensor, v: pypto.Tensor, out: pypto.Tensor) -> None:
    scores = pypto.matmul(q, k, DT_FP32, b_trans=True) / math.sqrt(HEAD)
    weights = pypto.softmax(scores, -1).cast(DT_FP16)
    out[:] = pypto.matmul(weights, v, DT_FP16)


def _attention(kernel: Any, length: int) -> Program:
    inputs, out = [normal(1, length, HEAD) for _ in range(3)], blank(1, length, HEAD)
    return Program(kernel, inputs, [out], lambda *qkv: [attend(*qkv)], 4 * length**2 * HEAD)


def library_attention(length: int) -> Program:
    return _attention(_flash, length)


def plain_attention(length: int) -> Program:
    return _attention(_plain, length)


@pypto.jit
def _conv(x: pypto.Tensor, weight: pypto.Tensor, out: pypto.Tensor) -> None:
    out[:] = pypto.conv(x, weight, DT_FP16, [1, 1], [1, 1, 1, 1], [1, 1])


def conv(channels: int, height: int, width: int, filters: int) -> Program:
    def expected(x: Array, weight: Array) -> list[Array]:
        windows = sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
        return [np.einsum("nchwij,fcij->nfhw", windows, weight, optimize=True)]

    inputs = [normal(4, channels, height, width), normal(filters, channels, 3, 3, scale=0.03)]
    out = blank(4, filters, height, width)
    return Program(_conv, inputs, [out], expected, 2 * out.size * channels * 9)


@pypto.jit
def _topk(x: pypto.Tensor, values: pypto.Tensor, places: pypto.Tensor) -> None:
    values[:], places[:] = pypto.topk(x, values.shape[1])


def topk(rows: int, cols: int, k: int) -> Program:
    def expected(x: Array) -> list[Array]:
        order = np.argsort(-x, -1, kind="stable")[:, :k]
        return [np.take_along_axis(x, order, -1), order]

    outputs = [blank(rows, k, dtype=np.float32), blank(rows, k, dtype=np.int32)]
    return Program(_topk, [normal(rows, cols, dtype=np.float32)], outputs, expected)


@pypto.jit
def _norm(x: pypto.Tensor, gain: pypto.Tensor, steps: pypto.Tensor, scale: pypto.Tensor) -> None:
    steps[:], scale[:] = lib.quantize_rows(lib.rms_norm(x, gain))


def norm_and_quantise(rows: int, width: int) -> Program:
    def expected(x: Array, gain: Array) -> list[Array]:
        scale = abs(normed(x, gain)).max(-1) / 127
        return [normed(x, gain) / scale[:, None], scale]

    outputs = [blank(rows, width, dtype=np.int8), blank(rows, dtype=np.float32)]
    return Program(_norm, [normal(rows, width), normal(width)], outputs, expected)


@pypto.jit
def _ffn(
    x: pypto.Tensor, gate: pypto.Tensor, up: pypto.Tensor, down: pypto.Tensor, out: pypto.Tensor
) -> None:
    out[:] = lib.ffn(x, gate, up, down)


def _weights(*shapes: tuple[int, ...]) -> list[Array]:
    return [normal(*shape, scale=shape[-1] ** -0.5) for shape in shapes]


def ffn(tokens: int, width: int, hidden: int) -> Program:
    inputs = [normal(tokens, width), *_weights((hidden, width), (hidden, width), (width, hidden))]
    flops = 6 * tokens * width * hidden
    return Program(_ffn, inputs, [blank(tokens, width)], lambda *each: [swiglu(*each)], flops)


@pypto.jit
def _paged(
    q: pypto.Tensor,
    keys: pypto.Tensor,
    values: pypto.Tensor,
    table: pypto.Tensor,
    lengths: pypto.Tensor,
    out: pypto.Tensor,
) -> None:
    out[:] = lib.paged_attention(q, keys, values, table, lengths)


def paged_decode(sequences: int, heads: int, groups: int, length: int) -> Program:
    def expected(q: Array, keys: Array, values: Array, table: Array, _: Array) -> list[Array]:
        k, v = (
            cache[table.astype(int)].swapaxes(1, 2).reshape(sequences, groups, length, HEAD)
            for cache in (keys, values)
        )
        return [attend(q.reshape(sequences, groups, -1, HEAD), k, v).reshape(q.shape)]

    pages = sequences * length // PAGE
    table = RANDOM.permutation(pages).astype(np.int32).reshape(sequences, -1)
    caches = [normal(pages, groups, PAGE, HEAD) for _ in range(2)]
    inputs = [normal(sequences, heads, HEAD), *caches, table, np.full(sequences, length, np.int32)]
    out = blank(sequences, heads, HEAD)
    return Program(_paged, inputs, [out], expected, 4 * out.size * length)


@pypto.jit
def _latent(
    q: pypto.Tensor,
    latents: pypto.Tensor,
    key_up: pypto.Tensor,
    value_up: pypto.Tensor,
    out: pypto.Tensor,
) -> None:
    out[:] = lib.latent_attention(q, latents, key_up, value_up)


def latent_attention(heads: int, tokens: int, positions: int) -> Program:
    rank, rotated = 512, 64

    def expected(q: Array, latents: Array, key_up: Array, value_up: Array) -> list[Array]:
        absorbed = np.concatenate([q[..., :HEAD] @ key_up, q[..., HEAD:]], -1)
        mixed = attend(absorbed, latents, latents[:, :rank], scale=q.shape[-1] ** -0.5)
        return [mixed @ value_up.swapaxes(1, 2)]

    ups = _weights((heads, HEAD, rank), (heads, HEAD, rank))
    inputs = [normal(heads, tokens, HEAD + rotated), normal(positions, rank + rotated), *ups]
    flops = 2 * heads * tokens * (positions * (2 * rank + rotated) + 2 * HEAD * rank)
    return Program(_latent, inputs, [blank(heads, tokens, HEAD)], expected, flops)


@pypto.jit
def _moe(
    x: pypto.Tensor,
    logits: pypto.Tensor,
    gate: pypto.Tensor,
    up: pypto.Tensor,
    down: pypto.Tensor,
    out: pypto.Tensor,
) -> None:
    out[:] = lib.moe(x, *lib.route(logits, 2), gate, up, down)


def moe(tokens: int, width: int, hidden: int, experts: int) -> Program:
    def expected(x: Array, logits: Array, *weights: Array) -> list[Array]:
        shares = np.where(logits >= np.sort(logits, -1)[:, -2:-1], np.exp(logits), 0)
        shares /= shares.sum(-1, keepdims=True)
        answers = (swiglu(x, *(each[e] for each in weights)) for e in range(experts))
        return [np.sum([shares[:, e, None] * each for e, each in enumerate(answers)], 0)]

    weights = _weights(*[(experts, hidden, width)] * 2, (experts, width, hidden))
    inputs = [normal(tokens, width), normal(tokens, experts, dtype=np.float32), *weights]
    return Program(_moe, inputs, [blank(tokens, width)], expected, 12 * tokens * width * hidden)


@pypto.jit
def _layer(
    x: pypto.Tensor,
    gain: pypto.Tensor,
    qkv: pypto.Tensor,
    output: pypto.Tensor,
    gate: pypto.Tensor,
    up: pypto.Tensor,
    down: pypto.Tensor,
    out: pypto.Tensor,
) -> None:
    tokens, width = x.shape
    heads = width // HEAD
    mixed = lib.linear(lib.rms_norm(x, gain), qkv).reshape([tokens, 3 * heads, HEAD])
    q, k, v = (mixed[:, i * heads : (i + 1) * heads].transpose(0, 1) for i in range(3))
    context = lib.flash_attention(q, k, v, causal=True).transpose(0, 1).reshape([tokens, width])
    attended = x + lib.linear(context, output)
    out[:] = attended + lib.ffn(lib.rms_norm(attended, gain), gate, up, down)


def decoder_layer(tokens: int, width: int, hidden: int) -> Program:
    def expected(x: Array, gain: Array, qkv: Array, output: Array, *rest: Array) -> list[Array]:
        q, k, v = (normed(x, gain) @ qkv.T).reshape(tokens, 3, -1, HEAD).transpose(1, 2, 0, 3)
        x = x + attend(q, k, v, causal=True).swapaxes(0, 1).reshape(x.shape) @ output.T
        return [x + swiglu(normed(x, gain), *rest)]

    weights = _weights((3 * width, width), (width, width), *[(hidden, width)] * 2, (width, hidden))
    inputs = [normal(tokens, width), normal(width), *weights]
    flops = 2 * tokens * (sum(each.size for each in weights) + tokens * width)
    return Program(_layer, inputs, [blank(tokens, width)], expected, flops)


@pypto.jit
def _gated(
    q: pypto.Tensor, k: pypto.Tensor, v: pypto.Tensor, gates: pypto.Tensor, out: pypto.Tensor
) -> None:
    """`gates` are each chunk's running sums of log decays, as [heads, tokens, 1]."""
    for head in pypto.loop(q.shape[0]):
        state: Tensor = pypto.zeros([HEAD, HEAD], dtype=DT_FP32)
        for first in pypto.loop(0, q.shape[1], CHUNK):
            part = head, slice(first, first + CHUNK)
            decay = gates[part].exp()
            queries = (q[part].cast(DT_FP32) * decay).cast(DT_FP16)
            keys = (k[part].cast(DT_FP32) / decay).cast(DT_FP16)
            scores = pypto.tril(pypto.matmul(queries, keys, DT_FP32, b_trans=True)).cast(DT_FP16)
            earlier = pypto.matmul(queries, state.cast(DT_FP16), DT_FP32)
            out[head, first:] = (earlier + pypto.matmul(scores, v[part], DT_FP32)).cast(DT_FP16)
            whole = gates[head, first + CHUNK - 1 : first + CHUNK].exp()
            state = (state + pypto.matmul(keys, v[part], DT_FP32, a_trans=True)) * whole


def gated_linear_attention(heads: int, tokens: int) -> Program:
    def expected(q: Array, k: Array, v: Array, gates: Array) -> list[Array]:
        ends = gates[:, CHUNK - 1 :: CHUNK]
        logs = gates + np.repeat(ends.cumsum(1) - ends, CHUNK, 1)
        return [np.tril(q @ k.swapaxes(1, 2) * np.exp(logs - logs.swapaxes(1, 2))) @ v]

    logs = -abs(normal(heads, tokens // CHUNK, CHUNK, dtype=np.float32, scale=0.02))
    inputs = [normal(heads, tokens, HEAD, scale=0.3) for _ in range(3)]
    inputs.append(logs.cumsum(-1).reshape(heads, tokens, 1))
    flops = 4 * heads * tokens * HEAD * (CHUNK + HEAD)
    return Program(_gated, inputs, [blank(heads, tokens, HEAD)], expected, flops)


@pypto.jit
def _causal(q: pypto.Tensor, k: pypto.Tensor, v: pypto.Tensor, out: pypto.Tensor) -> None:
    out[:] = lib.flash_attention(q, k, v, causal=True)


def causal_attention(heads: int, length: int) -> Program:
    inputs, out = [normal(heads, length, HEAD) for _ in range(3)], blank(heads, length, HEAD)
    flops = 2 * heads * length**2 * HEAD
    return Program(_causal, inputs, [out], lambda q, k, v: [attend(q, k, v, True)], flops)


@pypto.jit(target="a5")
def _mx(
    a: pypto.Tensor,
    b: pypto.Tensor,
    a_scales: pypto.Tensor,
    b_scales: pypto.Tensor,
    out: pypto.Tensor,
) -> None:
    out[:] = pypto.scaled_mm(
        a, b, pypto.DT_BF16, a_scales, b_scales, b_trans=True, scale_b_trans=True
    )


def mxfp8_matmul(size: int) -> Program:
    def expected(a: Array, b: Array, *scales: Array) -> list[Array]:
        left, right = (np.repeat(each.reshape(size, -1), 32, 1) for each in scales)
        return [(a * left) @ (b * right).T]

    powers = np.resize(2.0 ** RANDOM.integers(-2, 3, 1009), (2, size, size // 64, 2))
    inputs = [normal(size, size, dtype=ml_dtypes.float8_e5m2) for _ in range(2)]
    inputs += [*powers.astype(ml_dtypes.float8_e8m0fnu)]
    return Program(_mx, inputs, [blank(size, size, dtype=ml_dtypes.bfloat16)], expected)
