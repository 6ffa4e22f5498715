"""Tensor programs on the `cpu` target, beside PyTorch on the same two threads."""

from collections.abc import Callable

import torch

import pypto
from _measure import THREADS, compare, prepare_process, verdict


@pypto.jit(target="cpu")
def matmul(a: pypto.Tensor, b: pypto.Tensor, out: pypto.Tensor) -> None:
    out.move(pypto.matmul(a, b, pypto.DT_FP32))


@pypto.jit(target="cpu")
def softmax(x: pypto.Tensor, out: pypto.Tensor) -> None:
    out.move(pypto.softmax(x, -1))


def measure(
    name: str,
    kernel: Callable[..., None],
    peer: Callable[..., object],
    inputs: list[torch.Tensor],
    absolute_error: float,
    target: float,
) -> None:
    ours, theirs = (torch.full_like(inputs[0], torch.nan) for _ in range(2))
    result = compare(lambda: kernel(*inputs, ours), lambda: peer(*inputs, out=theirs), pairs=15)
    torch.testing.assert_close(ours, theirs, rtol=1e-5, atol=absolute_error)
    print(
        f"{name:26}{result.ours * 1e3:8.1f}{result.theirs * 1e3:12.1f}{result.speed:8.2f}x"
        f"  {result.slowest:.2f}-{result.fastest:.2f}  {target:5.1f}x",
        verdict(result.speed >= target),
    )


def main() -> None:
    prepare_process()
    torch.set_num_threads(THREADS)
    torch.manual_seed(0)

    def peer_softmax(x: torch.Tensor, out: torch.Tensor) -> object:
        return torch.softmax(x, -1, out=out)

    print(f"{'median of 15 pairs':26} ptoc ms  PyTorch ms    speed  range      target")
    squares = [torch.randn(2048, 2048) for _ in range(2)]
    measure("matmul f32 2048x2048x2048", matmul, torch.matmul, squares, 1e-3, 0.7)
    measure("softmax f32 4096x4096", softmax, peer_softmax, [torch.randn(4096, 4096)], 0, 1.0)


if __name__ == "__main__":
    main()
