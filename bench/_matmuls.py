"""The table's matmuls. A name gives batch, m, k and n, then `t` for `b_trans`."""

from functools import partial

import numpy as np
import torch

import pypto
from _case import Cases, Trial, Work, arithmetic, compiled, reading

TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16, "int8": torch.int8}
FEW_ROWS = 8


def on(target: str, a: torch.Tensor, b: torch.Tensor, out: torch.Tensor, b_trans: bool) -> Work:
    @pypto.jit(target=target)
    def matmul(a: pypto.Tensor, b: pypto.Tensor, out: pypto.Tensor) -> None:
        out.move(pypto.matmul(a, b, out.dtype, b_trans=b_trans))

    return partial(matmul, a, b, out)


def random(dtype: torch.dtype, *shape: int) -> torch.Tensor:
    if dtype.is_floating_point:
        return torch.randn(shape).to(dtype)
    return torch.randint(-128, 128, shape, dtype=dtype)


def product(target: str, element: str, shape: tuple[int, ...], b_trans: bool) -> Trial:
    *batch, m, k, n = shape
    dtype = TYPES[element]
    a, b = random(dtype, *batch, m, k), random(dtype, *batch, *((n, k) if b_trans else (k, n)))
    out = torch.zeros(*batch, m, n, dtype=torch.float32 if a.is_floating_point() else torch.int32)

    def check() -> None:
        rows = torch.randperm(m)[:64]
        exact = a[..., rows, :].double() @ (b.mT if b_trans else b).double()
        error = 2e-5 * k**0.5 if dtype.is_floating_point else 0
        torch.testing.assert_close(out[..., rows, :].double(), exact, rtol=0, atol=error)

    # NumPy gets f32 copies. So does PyTorch for f16, which few processors multiply, except with few
    # rows and transposed weights, where it gains from reading less.
    wide_a, wide_b, wide_out = a.float(), b.float(), torch.empty(out.shape)
    widened = element == "f16" and not (m <= FEW_ROWS and b_trans)
    left, right = (wide_a, wide_b) if widened else (a, b)
    result = torch.empty_like(out, dtype=out.dtype if element == "int8" else left.dtype)
    multiply = torch._int_mm if element == "int8" else torch.matmul
    right, numpy_right = (right.mT, wide_b.mT) if b_trans else (right, wide_b)

    limit = reading(b) if m <= FEW_ROWS else arithmetic(out.numel() * k)
    goal, yardsticks = {"peer": 1.0}, {}
    if target != "cpu":
        goal, yardsticks = {"cpu": 0.5}, {"cpu": on("cpu", a, b, out.clone(), b_trans)}
    elif m <= FEW_ROWS:
        goal = {"limit": 0.85}
    elif element != "f32":
        goal = {"f32": 1.3 if element == "int8" else 0.9}
        yardsticks = {"f32": on("cpu", wide_a, wide_b, wide_out, b_trans)}
    return Trial(
        ours=on(target, a, b, out, b_trans),
        check=check,
        eager=partial(multiply, left, right, out=result),
        compiled=compiled(lambda x, y: multiply(x, y), left, right),
        numpy=partial(np.matmul, wide_a.numpy(), numpy_right.numpy(), out=wide_out.numpy()),
        limit=limit,
        goals=[goal],
        yardsticks=yardsticks,
    )


def case(element: str, *shape: int, b_trans: bool = False, target: str = "cpu") -> Cases:
    kind = "decode" if shape[-3] <= FEW_ROWS else "matmul"
    name = f"{kind}-{element}-{'x'.join(map(str, shape))}{'t' * b_trans}"
    name = name if target == "cpu" else f"{target}-{name}"
    return {name: partial(product, target, element, shape, b_trans)}


_ALL = [
    *(case("f32", side, side, side) for side in (512, 1024, 2048, 4096)),
    case("f32", 1000, 1030, 1010),
    case("f32", 333, 2050, 777),
    case("f32", 128, 576, 1536, b_trans=True),
    case("f32", 32, 200, 64, 200, b_trans=True),
    *(case(element, 2048, 2048, 2048) for element in ("bf16", "f16", "int8")),
    *(
        case(element, rows, 4096, 4096, b_trans=b_trans)
        for element, counts in (("f32", (1, 4, 8)), ("bf16", (1, 4, 8)), ("f16", (1,)))
        for rows in counts
        for b_trans in (False, True)
    ),
    case("bf16", 1, 576, 49152, b_trans=True),
    *(case(element, 2048, 2048, 2048, target="a2a3") for element in ("f32", "f16")),
    case("bf16", 1000, 1030, 1010, b_trans=True, target="a2a3"),
]
CASES: Cases = {name: make for one in _ALL for name, make in one.items()}
