"""pypto.lib against torch in float64, on dynamic and ragged sizes."""

import numpy as np
import pytest
import torch
from torch.nn import functional

import pypto
from pypto import lib
from support import (
    PTO_DTYPE,
    Rows,
    Static,
    assert_close,
    assert_equal,
    bf16,
    blank,
    f16,
    f32,
    i32,
    raises_here,
    random,
    run,
    wide,
)

ROWS = [0, 1, 37, 150]


def exact(*arrays):
    return [torch.from_numpy(wide(array)) for array in arrays]


def call(function, *arrays, **constants):
    """Runs it with its arguments between guards."""
    results = []
    run(lambda *placed: results.append(function(*placed, **constants)), *arrays)
    return results[0]


def check(actual, expected, roundings=4):
    assert_close(actual, expected.numpy(), roundings)


def test_norms(target):
    gain, bias = random(75, bf16), random(75, seed=1)
    for rows in ROWS:
        x = random((rows, 75)) + 3
        expected = functional.rms_norm(*exact(x), [75], *exact(gain), 0.1)
        check(call(lib.rms_norm, x, gain, epsilon=0.1), expected)
        x = random((2, rows, 75), f16) + 3
        expected = functional.layer_norm(*exact(x), [75], *exact(gain, bias))
        check(call(lib.layer_norm, x, gain, bias), expected, 1)


def test_activations(target):
    for shape in [(0, 3), (1, 1), (37, 1100)]:
        x, y = random(shape, low=-12, high=12), random(shape, seed=1)
        x[:1, :1], x[1:2, :1] = -200, 200
        a, b = exact(x, y)
        check(call(lib.swiglu, x, y), functional.silu(a) * b)
        check(call(lib.gelu, x), functional.gelu(a))
        tanh = functional.gelu(a, approximate="tanh")
        check(call(lib.geglu, x, y, approximate="tanh"), tanh * b)


def rotated(x, angles, interleaved):
    """Each pair is a complex number."""
    pairs = angles.shape[1]
    ends = (
        [(0, 2 * pairs, 2), (1, 2 * pairs, 2)] if interleaved else [(0, pairs), (pairs, 2 * pairs)]
    )
    real, imaginary = (slice(*end) for end in ends)
    result = wide(x)
    turned = (result[..., real] + 1j * result[..., imaginary]) * np.exp(1j * angles)
    result[..., real], result[..., imaginary] = turned.real, turned.imag
    return result


@pytest.mark.parametrize(("interleaved", "width", "dtype"), [(False, 20, f32), (True, 27, f16)])
def test_rope(target, interleaved, width, dtype):
    frequencies = (100.0 ** -np.linspace(0, 1, 10)).astype(f32)
    for tokens in ROWS:
        positions, x = random(tokens, i32, 0, 100), random((3, tokens, width), dtype)
        cos, sin = call(lib.rope_angles, positions, frequencies)
        angles = wide(positions[:, None].astype(f32) * frequencies)
        turned = call(lib.rope, x, cos, sin, interleaved=interleaved)
        assert_close(turned, rotated(x, angles, interleaved))


def gated(x, gate, up, down, activation=functional.silu):
    return (activation(x @ gate.T) * (x @ up.T)) @ down.T


def test_linear_layers(target):
    gate, up, down = (
        random(s, bf16, -0.2, 0.2, n) for n, s in enumerate([(70, 45)] * 2 + [(9, 70)])
    )
    bias = random(70)
    for rows in ROWS:
        x = random((2, rows, 45))
        check(call(lib.linear, x, gate, bias), functional.linear(*exact(x, gate, bias)))
        x = random((rows, 45))
        expected = gated(*exact(x, gate, up, down), torch.relu)
        check(call(lib.ffn, x, gate, up, down, activation=pypto.relu), expected)


def quantized(x):
    scale = np.maximum(np.abs(x).max(-1, keepdims=True) / f32(127), f32(2.0**-126))
    return np.rint(x / scale), scale


def test_int8(target):
    weight, bias = random((50, 90)), random(50)
    weight[7] = 0
    steps, scale = call(lib.quantize_rows, weight)
    assert steps.dtype == np.int8
    np.testing.assert_array_equal(steps, quantized(weight)[0])
    assert_equal(scale, quantized(weight)[1][:, 0])
    for rows in ROWS:
        x = random((rows, 90))
        result = call(lib.int8_linear, x, steps, scale, bias)
        assert_close(result, quantized(x)[0] @ wide(steps).T * quantized(x)[1] * scale + bias, 4)
        np.testing.assert_allclose(result, x @ weight.T + bias, atol=0.4)


def test_routing_with_a_bias(target):
    logits, bias = random((37, 11)), random(11)
    weights, experts = lib.route(logits, 3, score="sigmoid", bias=bias, normalize=False)
    scores = exact(logits)[0].sigmoid()
    best = (scores + exact(bias)[0]).topk(3).indices
    np.testing.assert_array_equal(experts, best)
    check(weights, scores.gather(1, best))


def test_experts(target):
    shapes = [(5, 40, 24), (5, 40, 24), (5, 18, 40)]
    stacks = [random(shape, f32, -0.3, 0.3, seed) for seed, shape in enumerate(shapes)]
    for tokens in ROWS:
        x, logits = random((tokens, 24)), random((tokens, 5))
        logits[:, 3] = -9  # an expert without tokens
        weights, experts = call(lib.route, logits, k=2)
        best = exact(logits)[0].topk(2)
        np.testing.assert_array_equal(experts, best.indices)
        shares = torch.zeros(tokens, 5).double().scatter(1, best.indices, best.values.softmax(1))
        every = [gated(*exact(x, *expert)) for expert in zip(*stacks, strict=True)]
        expected = (torch.stack(every, 1) * shares[:, :, None]).sum(1)
        check(call(lib.moe, x, weights, experts, *stacks), expected)
    for stray in (-1, 5):
        experts[9, 1] = stray
        with raises_here(pypto.RunError, "moe: 1 of 'experts' are not among the 5"):
            lib.moe(x, weights, experts, *stacks)  # here


def attended(queries, keys, values, causal=False, scale=None):
    tokens, positions = queries.shape[-2], keys.shape[-2]
    mask = torch.ones(tokens, positions, dtype=bool).tril(positions - tokens) if causal else None
    return functional.scaled_dot_product_attention(
        queries, keys, values, mask, scale=scale, enable_gqa=True
    )


@pytest.mark.parametrize(
    ("batch", "dtype", "given"), [((), f32, {"causal": True}), ((2,), f16, {"scale": 0.4})]
)
def test_flash_attention(target, batch, dtype, given):
    for tokens, positions in [(0, 5), (1, 1), (1, 300), (33, 33), (130, 270)]:
        shapes = [(15, tokens, 24), (5, positions, 24), (5, positions, 10)]
        inputs = [random((*batch, *shape), dtype, seed=at) for at, shape in enumerate(shapes)]
        check(call(lib.flash_attention, *inputs, **given), attended(*exact(*inputs), **given), 2)


def test_paged_attention(target):
    size, lengths = 12, np.array([1, 12, 0, 13, 40], i32)
    table = np.random.default_rng(0).permutation(20).astype(i32).reshape(5, 4)
    slots = (table[:, :, None] * size + np.arange(size, dtype=i32)).reshape(5, -1)
    caches = [np.full((20, 2, size, width), np.nan, bf16) for width in (24, 10)]
    histories = [[random((n, 2, width), bf16) for width in (24, 10)] for n in lengths]
    for history, places in zip(histories, slots, strict=True):
        for new, cache in zip(history, caches, strict=True):
            run(lib.write_pages, cache, places[: len(new)], new)
    queries = random((5, 6, 24))
    results = call(lib.paged_attention, queries, *caches, table, lengths)
    for query, history, result in zip(queries, histories, results, strict=True):
        inputs = exact(query[:, None], *(new.swapaxes(0, 1) for new in history))
        check(result, attended(*inputs)[:, 0])

    for length in (-1, 49):
        with raises_here(pypto.RunError, f"a length of {length} is not within the 48"):
            lib.paged_attention(queries, *caches, table, np.full(5, length, i32))  # here
    with raises_here(pypto.RunError, "index 20 is outside"):
        lib.paged_attention(queries, *caches, np.full_like(table, 20), lengths)  # here
    with raises_here(pypto.RunError, "the slot -1 is not among the cache's 240"):
        lib.write_pages(caches[0], np.array([-1], i32), histories[0][0])  # here


def test_latent_attention(target):
    key_up, value_up = random((3, 12, 20), f32, -0.3, 0.3), random((3, 14, 20), f32, -0.3, 0.3)
    for tokens, positions in [(1, 1), (1, 290), (70, 81)]:
        inputs = random((3, tokens, 18)), random((positions, 26)), key_up, value_up
        queries, latents, to_keys, to_values = exact(*inputs)
        shared = latents[:, 20:].expand(3, -1, -1)
        keys = torch.cat([latents[:, :20] @ to_keys.mT, shared], -1)
        expected = attended(queries, keys, latents[:, :20] @ to_values.mT, causal=True)
        check(call(lib.latent_attention, *inputs, causal=True), expected)


@pypto.jit
def layer(x: Rows, router: Static, gate: Static, up: Static, down: Static, out: Rows):
    """Each block of tokens attends to itself. The last overhangs."""
    for row in pypto.loop(0, x.shape[0], 32):
        block = lib.layer_norm(x[row : row + 32])
        angles = lib.rope_angles(pypto.arange(32), pypto.full([4], 0.3, pypto.DT_FP32))
        heads = lib.rope(block.reshape([32, 2, 8]).transpose(0, 1), *angles)
        mixed = lib.flash_attention(heads, heads, heads).transpose(0, 1).reshape([32, 16])
        answer = lib.moe(mixed, *lib.route(lib.linear(mixed, router), 2), gate, up, down)
        assert answer.valid_shape[0] == block.valid_shape[0]
        out[row:] = answer


def test_inlined_calls_keep_to_the_valid_rows(target):
    x, router = random((45, 16)), random((3, 16))
    stacks = [random((3, 16, 16), f32, -0.3, 0.3, seed) for seed in range(3)]
    run(layer, x, router, *stacks, out := blank(x.shape))
    for row in (0, 32):
        block = functional.layer_norm(*exact(x[row : row + 32]), [16]).numpy()
        angles = np.arange(len(block))[:, None] * np.full(4, 0.3)
        heads = exact(rotated(block.reshape(-1, 2, 8).swapaxes(0, 1), angles, False)) * 3
        mixed = attended(*heads).transpose(0, 1).reshape(-1, 16)
        best = (mixed @ exact(router)[0].T).topk(2)
        every = torch.stack([gated(mixed, *exact(*e)) for e in zip(*stacks, strict=True)], 1)
        chosen = every.take_along_dim(best.indices[:, :, None], 1)
        check(out[row : row + 32], (chosen * best.values.softmax(1)[:, :, None]).sum(1), 8)


def test_results_are_of_the_arguments_kind():
    x = torch.linspace(-3, 3, 7).bfloat16()
    expected = functional.silu(x)
    torch.testing.assert_close(lib.silu(x), expected)
    assert lib.silu(x, out=x) is x
    torch.testing.assert_close(x, expected)
    with raises_here(pypto.ArgumentError, "'out' expects [7] of DT_BF16, not [6] of DT_BF16"):
        lib.silu(x, out=x[1:])  # here


def ones(*shape, dtype=f32):
    return np.ones(shape, dtype)


MISTAKES = [
    (
        lib.silu,
        [ones(3, dtype=i32)],
        {},
        "silu: 'x' expects DT_FP32, DT_FP16 or DT_BF16, not DT_INT32",
    ),
    (lib.silu, [ones(3)], {"beta": 2}, "silu(): got an unexpected keyword argument 'beta'"),
    (lib.silu, [ones(3)], {"out": (1, 2)}, "silu has 1 results, but 'out' holds 2"),
    (lib.gelu, [ones(3)], {"approximate": "fast"}, "not 'fast'"),
    (lib.swiglu, [ones(2, 3), ones(3)], {}, "'up' expects [..., width] of rank 2, not 1"),
    (lib.rms_norm, [ones(2, 3), ones(1)], {}, "'gain' is [width] with width = 1, but 'x' has 3"),
    (lib.rope, [ones(2, 3), ones(2, 2), ones(2, 2)], {}, "2 pairs do not fit a width of 3"),
    (lib.route, [ones(2, 3)], {"k": 4}, "k from 1 to 3, not 4"),
    (lib.route, [ones(2, 3)], {"k": 1, "score": "max"}, "not 'max'"),
    (lib.flash_attention, [ones(3, 1, 4), *[ones(2, 1, 4)] * 2], {}, "3 heads cannot share 2"),
    (lib.flash_attention, [ones(1, 2, 4), *[ones(1, 1, 4)] * 2], {"causal": True}, "2 causal"),
    (lib.latent_attention, [ones(1, 1, 5), ones(1, 9), *[ones(1, 4, 6)] * 2], {}, "has 1 rotated"),
]


@pytest.mark.parametrize(("function", "arrays", "given", "message"), MISTAKES)
def test_a_mistake_is_reported_at_the_call(function, arrays, given, message):
    with raises_here(pypto.Error, message) as caught:
        function(*arrays, **given)  # here
    assert not caught.value.related

    @pypto.jit
    def inlined():
        tensors = [pypto.ones(a.shape, dtype=PTO_DTYPE[a.dtype.type]) for a in arrays]
        function(*tensors, **given)  # here

    with raises_here(pypto.Error, message) as caught:
        inlined()
    assert not caught.value.related
