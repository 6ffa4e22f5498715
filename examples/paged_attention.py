"""One step of decoding against a paged cache: indices and iteration counts that come from data."""

from typing import Annotated

import numpy as np

import pypto
from pypto import DT_FP16, DT_FP32, DT_INT32, DYNAMIC, STATIC

PAGE = 64  # tokens
Heads = Annotated[pypto.Tensor, [DYNAMIC, STATIC, STATIC], DT_FP16]  # [sequence, head, width]
Tokens = Annotated[pypto.Tensor, [DYNAMIC, STATIC], DT_FP16]  # [token, width], shared by the heads
Integers = Annotated[pypto.Tensor, [DYNAMIC], DT_INT32]


@pypto.jit
def append(new: Tokens, slots: Integers, cache: Tokens):
    pypto.scatter_update(cache, -2, slots.unsqueeze(1), new)


@pypto.jit
def paged_attention(
    queries: Heads,
    keys: Tokens,
    values: Tokens,
    pages: Annotated[pypto.Tensor, [DYNAMIC, DYNAMIC], DT_INT32],
    lengths: Integers,
    out: Heads,
):
    sequences, heads, width = queries.shape
    for sequence in pypto.loop(sequences):
        query, length = queries[sequence], lengths[sequence]
        top = pypto.full([heads, 1], -np.inf, DT_FP32)
        total = pypto.zeros(heads, 1)
        mixed = pypto.zeros(heads, width)
        for page in pypto.loop(pypto.ceildiv(length, PAGE)):
            start = [pages[sequence, page] * PAGE, 0]
            valid = [min(length - page * PAGE, PAGE), width]
            key = pypto.view(keys, [PAGE, width], start, valid_shape=valid)
            value = pypto.view(values, [PAGE, width], start, valid_shape=valid)

            scores = pypto.matmul(query, key, DT_FP32, b_trans=True) * width**-0.5
            new_top = top.maximum(scores.amax(-1, keepdim=True))
            weights, fade = pypto.exp(scores - new_top), pypto.exp(top - new_top)
            top = new_top
            total = total * fade + weights.sum(-1, keepdim=True)
            mixed = mixed * fade + pypto.matmul(weights.cast(DT_FP16), value, DT_FP32)
        out[sequence] = (mixed / total).cast(DT_FP16)


def main():
    generator = np.random.default_rng(0)
    lengths = np.array([1, PAGE, PAGE + 1, 200], np.int32)
    pages = generator.permutation(16).astype(np.int32).reshape(4, 4)
    slots = (pages[:, :, None] * PAGE + np.arange(PAGE, dtype=np.int32)).reshape(4, -1)
    queries = generator.standard_normal((4, 8, 64)).astype(np.float16)

    # What no token has filled is NaN, and would spoil a result that read it.
    caches = np.full((2, 16 * PAGE, 64), np.nan, np.float16)
    histories = [generator.standard_normal((2, n, 64)).astype(np.float16) for n in lengths]
    for history, places in zip(histories, slots, strict=True):
        for new, cache in zip(history, caches, strict=True):
            append(new, places[: len(new)], cache)

    out = np.empty_like(queries)
    paged_attention(queries, *caches, pages, lengths, out)
    for query, (key, value), result in zip(queries.astype(float), histories, out, strict=True):
        weights = np.exp(query @ key.T / 8)
        np.testing.assert_allclose(result, weights / weights.sum(-1)[:, None] @ value, atol=3e-3)
    print("paged_attention matches NumPy")


if __name__ == "__main__":
    main()
