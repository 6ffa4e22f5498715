"""A transformer block, compiled once for any number of tokens and compared with NumPy.

python examples/transformer_block.py [--tokens N] [--target a2a3|a5|cpu ...]
"""

import argparse
import math
import sys
import time
from typing import Annotated

import numpy as np

import pypto
from pypto import DT_FP32, DYNAMIC

WIDTH, HEADS, HIDDEN = 256, 4, 704
HEAD = WIDTH // HEADS
QUERY_BLOCK, KEY_BLOCK = 64, 128
EPSILON = 1e-6
TOLERANCE = 1e-4  # of the largest output


def attend(q, keys, values, column):
    """One head's attention for a block of queries, taking the keys a block at a time.

    The softmax is online: when a block raises a row's maximum, the sums so far are scaled down.
    """
    top = pypto.tensor([QUERY_BLOCK, 1], DT_FP32)
    total = pypto.tensor([QUERY_BLOCK, 1], DT_FP32)
    mixed = pypto.tensor([QUERY_BLOCK, HEAD], DT_FP32)
    for key in pypto.loop(0, keys.shape[0], KEY_BLOCK):
        # The last block overhangs the tensor. Only its valid rows take part in what follows.
        k = keys[key : key + KEY_BLOCK, column : column + HEAD]
        v = values[key : key + KEY_BLOCK, column : column + HEAD]
        scores = pypto.matmul(q, k, DT_FP32, b_trans=True) * (1 / math.sqrt(HEAD))
        block_top = pypto.amax(scores, -1, keepdim=True)
        if pypto.is_loop_begin(key):
            weights = pypto.exp(scores - block_top)
            top[:] = block_top
            total[:] = pypto.sum(weights, -1, keepdim=True)
            mixed[:] = weights @ v
        else:
            new_top = pypto.maximum(top, block_top)
            decay = pypto.exp(top - new_top)
            weights = pypto.exp(scores - new_top)
            top[:] = new_top
            total[:] = total * decay + pypto.sum(weights, -1, keepdim=True)
            mixed[:] = mixed * decay + weights @ v
    return mixed / total


@pypto.frontend.jit
def transformer_block(
    x: Annotated[pypto.Tensor, [DYNAMIC, WIDTH], DT_FP32],
    attention_gain: Annotated[pypto.Tensor, [WIDTH], DT_FP32],
    w_query: Annotated[pypto.Tensor, [WIDTH, WIDTH], DT_FP32],
    w_key: Annotated[pypto.Tensor, [WIDTH, WIDTH], DT_FP32],
    w_value: Annotated[pypto.Tensor, [WIDTH, WIDTH], DT_FP32],
    w_output: Annotated[pypto.Tensor, [WIDTH, WIDTH], DT_FP32],
    mlp_gain: Annotated[pypto.Tensor, [WIDTH], DT_FP32],
    w_gate: Annotated[pypto.Tensor, [WIDTH, HIDDEN], DT_FP32],
    w_up: Annotated[pypto.Tensor, [WIDTH, HIDDEN], DT_FP32],
    w_down: Annotated[pypto.Tensor, [HIDDEN, WIDTH], DT_FP32],
    out: Annotated[pypto.Tensor, [DYNAMIC, WIDTH], DT_FP32],
):
    tokens = x.shape[0]
    normed = pypto.rms_norm(x, attention_gain, EPSILON)
    queries, keys, values = normed @ w_query, normed @ w_key, normed @ w_value

    context = pypto.tensor([tokens, WIDTH], DT_FP32)
    for row in pypto.loop(0, tokens, QUERY_BLOCK):
        for column in pypto.loop(0, WIDTH, HEAD):
            q = queries[row : row + QUERY_BLOCK, column : column + HEAD]
            context[row:, column:] = attend(q, keys, values, column)
    attended = x + context @ w_output

    normed = pypto.rms_norm(attended, mlp_gain, EPSILON)
    gate, up = normed @ w_gate, normed @ w_up
    out[:] = attended + (gate * pypto.sigmoid(gate) * up) @ w_down


def reference(*inputs):
    """The same block in NumPy, in float64."""
    x, attention_gain, w_query, w_key, w_value, w_output, mlp_gain, w_gate, w_up, w_down = (
        array.astype(np.float64) for array in inputs
    )

    def rms_norm(x, gain):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + EPSILON) * gain

    normed = rms_norm(x, attention_gain)
    q, k, v = (
        (normed @ w).reshape(-1, HEADS, HEAD).swapaxes(0, 1) for w in (w_query, w_key, w_value)
    )
    scores = q @ k.swapaxes(1, 2) / math.sqrt(HEAD)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    context = weights / weights.sum(-1, keepdims=True) @ v
    attended = x + context.swapaxes(0, 1).reshape(-1, WIDTH) @ w_output
    normed = rms_norm(attended, mlp_gain)
    gate = normed @ w_gate
    return attended + (gate / (1 + np.exp(-gate)) * (normed @ w_up)) @ w_down


def make_inputs(tokens):
    random = np.random.default_rng(0)

    def weight(rows, columns):
        return random.normal(0, 1 / math.sqrt(rows), (rows, columns))

    def gain():
        return random.normal(1, 0.1, WIDTH)

    attention = [gain(), *(weight(WIDTH, WIDTH) for _ in range(4))]
    mlp = [gain(), weight(WIDTH, HIDDEN), weight(WIDTH, HIDDEN), weight(HIDDEN, WIDTH)]
    x = random.normal(size=(tokens, WIDTH))
    return [array.astype(np.float32) for array in (x, *attention, *mlp)]


def timed(function, *args):
    start = time.perf_counter()
    result = function(*args)
    return result, time.perf_counter() - start


def demonstrate(target, inputs, expected):
    """Runs the block for one target, reports on it, and says whether it matched."""
    out = np.full(expected.shape, np.nan, np.float32)
    with pypto.options(target=target):
        directory, compiling = timed(transformer_block.compile, *inputs, out)
        running = min(timed(transformer_block, *inputs, out)[1] for _ in range(3))
    error = np.abs(out - expected).max() / np.abs(expected).max()
    matches = bool(error <= TOLERANCE)
    kernels = len(list(directory.glob("kernels/*.cpp")))
    print(f"\n{target}: {'ok' if matches else 'MISMATCH'}")
    print(f"  error   {error:.1e} of the largest output (allowed: {TOLERANCE:.0e})")
    print(f"  time    {running * 1e3:.1f} ms on this host, which says nothing of a chip")
    print(f"  build   {compiling:.2f} s to compile, or to load from the cache")
    print(f"  IR      {directory}/ir/{{tensor,tile,block,exec,isa}}.mlir")
    print(f"  C++     {directory}/orchestration.cpp, and {kernels} files in kernels/")
    return matches


def main():
    targets = ["a2a3", "a5", "cpu"]
    parser = argparse.ArgumentParser(description=str(__doc__).splitlines()[0])
    parser.add_argument("--tokens", type=int, default=333)
    parser.add_argument("--target", nargs="+", choices=targets, default=targets)
    parser.add_argument("--mlir", action="store_true", help="print the tensor-level IR and stop")
    arguments = parser.parse_args()
    if arguments.tokens < 1:
        parser.error("--tokens expects a positive number")

    inputs = make_inputs(arguments.tokens)
    if arguments.mlir:
        print(transformer_block.mlir(*inputs, np.empty_like(inputs[0]), locations=True))
        return 0
    print(f"RMSNorm, {HEADS}-head attention and SwiGLU on {arguments.tokens} tokens of {WIDTH}")
    expected = reference(*inputs)
    matches = [demonstrate(target, inputs, expected) for target in arguments.target]
    return 0 if all(matches) else 1


if __name__ == "__main__":
    sys.exit(main())
