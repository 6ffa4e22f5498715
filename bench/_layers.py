"""The table's vector work, attention and whole blocks."""

from functools import partial

import torch

import pypto
from _case import Cases, Trial, compiled, copying

# Well ahead of the peer, or ahead of it and within 1.25 times a copy's time.
VECTOR_GOALS = [{"peer": 1.5}, {"peer": 1.0, "limit": 0.8}]


@pypto.jit(target="cpu")
def softmax(x: pypto.Tensor, out: pypto.Tensor) -> None:
    out.move(pypto.softmax(x, -1))


def softmax_trial(rows: int, columns: int) -> Trial:
    x = torch.randn(rows, columns)
    ours, theirs = torch.full_like(x, torch.nan), torch.empty_like(x)
    return Trial(
        ours=partial(softmax, x, ours),
        check=lambda: torch.testing.assert_close(ours, x.softmax(-1), rtol=1e-5, atol=0),
        eager=partial(torch.softmax, x, -1, out=theirs),
        compiled=compiled(lambda x: x.softmax(-1), x),
        limit=copying(x),
        goals=VECTOR_GOALS,
    )


CASES: Cases = {"softmax-4096x4096": partial(softmax_trial, 4096, 4096)}
