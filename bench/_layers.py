"""The table's vector work, attention and whole blocks, each written as a user would write it."""

# A Tensor's operators are added when the class is made, where mypy does not see them.
# mypy: disable-error-code="operator,index"

import math
import runpy
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional

import pypto
from _case import Cases, Limit, Trial, Work, arithmetic, compiled, copying
from pypto import DT_FP32, Tensor

Kernel = Callable[..., None]
Formula = Callable[..., torch.Tensor]

# Well ahead of the peer, or ahead of it and within 1.25 times a copy's time.
VECTOR_GOALS = [{"peer": 1.5}, {"peer": 1.0, "limit": 0.8}]
EPSILON = 1e-5
HEADS, HEAD = 8, 128


@pypto.jit
def softmax(x: Tensor, out: Tensor) -> None:
    out[:] = pypto.softmax(x, -1)


@pypto.jit
def rms_norm(x: Tensor, gain: Tensor, out: Tensor) -> None:
    out[:] = pypto.rms_norm(x, gain, EPSILON)


@pypto.jit
def layer_norm(x: Tensor, gain: Tensor, bias: Tensor, out: Tensor) -> None:
    centred = x - x.sum(-1, keepdim=True) / x.shape[-1]
    variance = (centred * centred).sum(-1, keepdim=True) / x.shape[-1]
    out[:] = centred * pypto.rsqrt(variance + EPSILON) * gain + bias


@pypto.jit
def swiglu(gate: Tensor, up: Tensor, out: Tensor) -> None:
    out[:] = gate * pypto.sigmoid(gate) * up


@pypto.jit
def rope(x: Tensor, cos: Tensor, sin: Tensor, out: Tensor) -> None:
    half = x.shape[-1] // 2
    out[:] = x * cos + pypto.concat([-x[:, :, half:], x[:, :, :half]], -1) * sin


@pypto.jit
def attention(q: Tensor, k: Tensor, v: Tensor, out: Tensor, causal: bool) -> None:
    heads, tokens, width = q.shape
    block = 256 if causal and tokens < 4096 else 512  # half of a block on the diagonal is wasted
    for head in pypto.loop(heads):
        for row in pypto.loop(0, tokens, block):
            queries = q[head, row : row + block] * width**-0.5
            top = pypto.full([block, 1], -math.inf, DT_FP32)
            total, mixed = pypto.zeros(block, 1), pypto.zeros(block, width)
            for key in pypto.loop(0, min(row + block, tokens) if causal else tokens, block):
                scores = pypto.matmul(queries, k[head, key : key + block], DT_FP32, b_trans=True)
                if causal and key + block > row:
                    rows = pypto.arange(block).unsqueeze(1) + row
                    seen = pypto.arange(block).unsqueeze(0) + key <= rows
                    scores = pypto.where(seen, scores, -math.inf)
                new_top = top.maximum(scores.amax(-1, keepdim=True))
                weights, fade = pypto.exp(scores - new_top), pypto.exp(top - new_top)
                top = new_top
                total = total * fade + weights.sum(-1, keepdim=True)
                mixed = mixed * fade + weights @ v[head, key : key + block]
            out[head, row : row + block] = mixed / total


def on(target: str, kernel: Kernel, *arguments: object) -> Work:
    def work() -> None:
        with pypto.options(target=target):
            kernel(*arguments)

    return work


def vector_trial(
    kernel: Kernel, formula: Formula, into: Formula, *inputs: torch.Tensor, matrices: int = 2
) -> Trial:
    """`into` is the formula with `out=`. The work reads and writes so many matrices in all."""
    ours, theirs = torch.full_like(inputs[0], torch.nan), torch.empty_like(inputs[0])
    copy = copying(inputs[0])
    return Trial(
        ours=on("cpu", kernel, *inputs, ours),
        check=lambda: torch.testing.assert_close(
            ours, formula(*inputs), rtol=1e-5, atol=1e-5 * ours.std().item()
        ),
        eager=partial(into, *inputs, out=theirs),
        compiled=compiled(formula, *inputs),
        limit=Limit(copy.name, copy.ways, matrices / 2),
        goals=VECTOR_GOALS,
    )


def softmax_trial(rows: int, columns: int) -> Trial:
    formula = partial(torch.softmax, dim=-1)
    return vector_trial(softmax, lambda x: formula(x), formula, torch.randn(rows, columns))


# PyTorch's norms have no `out=`; the warm allocator stands in for it.
def rms_norm_trial(rows: int, columns: int) -> Trial:
    def formula(x: torch.Tensor, gain: torch.Tensor, **_: object) -> torch.Tensor:
        return functional.rms_norm(x, gain.shape, gain, EPSILON)

    return vector_trial(
        rms_norm, formula, formula, torch.randn(rows, columns), torch.randn(columns)
    )


def layer_norm_trial(rows: int, columns: int) -> Trial:
    def formula(
        x: torch.Tensor, gain: torch.Tensor, bias: torch.Tensor, **_: object
    ) -> torch.Tensor:
        return functional.layer_norm(x, gain.shape, gain, bias, EPSILON)

    return vector_trial(
        layer_norm, formula, formula, torch.randn(rows, columns), *torch.randn(2, columns)
    )


def swiglu_trial(rows: int, columns: int) -> Trial:
    def formula(
        gate: torch.Tensor, up: torch.Tensor, out: torch.Tensor | None = None
    ) -> torch.Tensor:
        return torch.mul(functional.silu(gate), up, out=out)

    return vector_trial(swiglu, formula, formula, *torch.randn(2, rows, columns), matrices=3)


def rope_trial(tokens: int, columns: int) -> Trial:
    def formula(
        x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor, out: torch.Tensor | None = None
    ) -> torch.Tensor:
        low, high = x.chunk(2, -1)
        return torch.addcmul(x * cos, torch.cat([-high, low], -1), sin, out=out)

    x, angles = torch.randn(tokens, columns // HEAD, HEAD), torch.randn(tokens, 1, HEAD)
    return vector_trial(rope, formula, formula, x, angles.cos(), angles.sin())


def attention_trial(target: str, tokens: int, causal: bool) -> Trial:
    q, k, v = torch.randn(3, HEADS, tokens, HEAD)
    out = torch.full_like(q, torch.nan)
    fused = partial(
        functional.scaled_dot_product_attention, q[None], k[None], v[None], is_causal=causal
    )
    on_cpu = on("cpu", attention, q, k, v, out.clone(), causal)
    return Trial(
        ours=on(target, attention, q, k, v, out, causal),
        check=lambda: torch.testing.assert_close(out, fused()[0], rtol=0, atol=1e-5),
        eager=fused,
        compiled=None,  # it would call the same kernel
        limit=arithmetic(HEADS * tokens * tokens * HEAD * (1 if causal else 2)),
        goals=[{"peer": 1.15} if target == "cpu" else {"cpu": 0.5}],
        yardsticks={} if target == "cpu" else {"cpu": on_cpu},
    )


def block_trial(tokens: int) -> Trial:
    demo = runpy.run_path(str(Path(__file__).parents[1] / "examples/transformer_block.py"))
    width, heads = demo["WIDTH"], demo["HEADS"]

    def block(x: torch.Tensor, *weights: torch.Tensor) -> torch.Tensor:
        first_gain, *w_qkv, w_output, second_gain, w_gate, w_up, w_down = weights
        normed = functional.rms_norm(x, [width], first_gain, demo["EPSILON"])
        q, k, v = ((normed @ w).view(1, tokens, heads, -1).transpose(1, 2) for w in w_qkv)
        context = functional.scaled_dot_product_attention(q, k, v).transpose(1, 2)
        x = torch.addmm(x, context.reshape(tokens, width), w_output)
        normed = functional.rms_norm(x, [width], second_gain, demo["EPSILON"])
        return torch.addmm(x, functional.silu(normed @ w_gate) * (normed @ w_up), w_down)

    inputs = [torch.tensor(array) for array in demo["make_inputs"](tokens)]
    out = torch.full_like(inputs[0], torch.nan)
    return Trial(
        ours=on("cpu", demo["transformer_block"], *inputs, out),
        check=lambda: torch.testing.assert_close(out, block(*inputs), rtol=0, atol=1e-4),
        eager=partial(block, *inputs),
        compiled=compiled(block, *inputs),
        limit=arithmetic(tokens * width * (4 * width + 3 * demo["HIDDEN"] + 2 * tokens)),
        goals=[{"peer": 1.3}],
    )


CASES: Cases = {
    f"{name}-{rows}x{columns}": partial(trial, rows, columns)
    for name, trial, ragged in [
        ("softmax", softmax_trial, (4001, 4099)),
        ("rmsnorm", rms_norm_trial, (4001, 4099)),
        ("layernorm", layer_norm_trial, (4001, 4099)),
        ("swiglu", swiglu_trial, (4001, 4099)),
        ("rope", rope_trial, (4001, 33 * HEAD)),
    ]
    for rows, columns in [(4096, 4096), ragged]
}
CASES |= {
    f"attention-{tokens}{'-causal' * causal}": partial(attention_trial, "cpu", tokens, causal)
    for tokens in (1024, 3001, 8192)
    for causal in (False, True)
}
CASES["a2a3-attention-1024"] = partial(attention_trial, "a2a3", 1024, False)
CASES |= {f"block-{tokens}": partial(block_trial, tokens) for tokens in (333, 2048)}
