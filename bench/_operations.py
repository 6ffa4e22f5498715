"""Every operation of the tensor language, with PyTorch's way to compute the same.

test/python/test_catalogue.py checks each row's values, and that no operation lacks a row.
bench/operations.py times them.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch.nn import functional

import pypto
from pypto import DT_BF16, DT_FP16, DT_FP32, DT_INT8, DT_INT32

Formula = Callable[..., Any]
Maker = Callable[[int, int], Any]  # of an input, from the rows and the columns of a case


class Operation(NamedTuple):
    ours: Formula
    theirs: Formula
    makers: Sequence[Maker]
    positions: bool = False  # its last result is INT32, where PyTorch's is int64
    fp8: bool = False  # a2a3 has no such type
    random: bool = False  # only the moments of the results can be compared
    onnx: str = ""  # the one node that does it, where PyTorch exports none


class Indices:
    """An input that is INT32 for ptoc, and int64 for its peers."""

    def __init__(self, make: Maker) -> None:
        self.make = make

    def __call__(self, rows: int, columns: int) -> Any:
        return self.make(rows, columns).int()


def _uniform(low: float, high: float, dtype: Any = torch.float32) -> Maker:
    return lambda *shape: torch.empty(shape).uniform_(low, high).to(dtype)


REAL, POSITIVE, UNIT = _uniform(-3, 3), _uniform(1.01, 9), _uniform(-0.99, 0.99)
NEAR_ONE, BYTE = _uniform(0.99, 1.01), _uniform(-128, 128, torch.int8)
WHOLE, DIVISOR = _uniform(-9999, 9999, torch.int32), _uniform(1, 30, torch.int32)
TRUTH = _uniform(0, 2, torch.int32)


def _made(maker: Maker, shape: Callable[[int, int], Sequence[int]], dtype: Any = None) -> Maker:
    return lambda rows, columns: maker(*shape(rows, columns)).to(dtype)


def _distinct(rows: int, columns: int) -> Any:
    return torch.randperm(rows * columns).reshape(rows, columns).float()


def _permutations(rows: int, columns: int) -> Any:
    return torch.stack([torch.randperm(columns) for _ in range(rows)])


ROW, COLUMN = _made(POSITIVE, lambda _, n: [n]), _made(POSITIVE, lambda m, _: [m])
MASK, EVEN = _made(TRUTH, lambda *s: s, torch.bool), _made(REAL, lambda m, n: [m, n // 4 * 4])
ROW_ORDER = Indices(lambda rows, _: torch.randperm(rows))
PLACES = Indices(_permutations)

OPERATIONS: dict[str, Operation] = {}  # the first word of a key is the name in pypto


def _add(key: str, ours: Formula, theirs: Formula | None, *makers: Maker, **traits: Any) -> None:
    """Without `theirs`, one formula suits both kinds of tensor."""
    OPERATIONS[key] = Operation(ours, theirs or ours, makers, **traits)


def _same(names: str, *makers: Maker, extra: Sequence[Any] = (), **traits: Any) -> None:
    """For operations that PyTorch has under the same name."""

    def call(function: Formula) -> Formula:
        return (lambda *given: function(*given, *extra)) if extra else function

    for name in names.split():
        key = " ".join([name, *map(str, extra)])
        _add(key, call(getattr(pypto, name)), call(getattr(torch, name)), *makers, **traits)


# ---- Elementwise ----

_same("abs neg exp exp2 expm1 sigmoid sin cos tan atan sinh cosh tanh asinh erf erfc", REAL)
_same("floor ceil trunc round relu sign signbit isnan isfinite clone", REAL)
_same("sqrt rsqrt reciprocal log log2 log10 log1p acosh", POSITIVE)
_same("asin acos atanh", UNIT)
_same("add sub mul maximum minimum atan2 hypot copysign eq ne lt le gt ge", REAL, REAL)
_same("div fmod remainder", REAL, POSITIVE)
_same("pow", POSITIVE, REAL)
_same("clip", REAL, extra=[-1, 1])
_same("where", MASK, REAL, REAL)
_same("logical_not", MASK)
_same("logical_and", MASK, MASK)
_same("bitwise_not", WHOLE)
_same("bitwise_and bitwise_or bitwise_xor bitwise_right_shift gcd", WHOLE, DIVISOR)
_same("bitwise_left_shift", WHOLE, TRUTH)
_add("floor_div", lambda x, y: x // y, None, WHOLE, DIVISOR)
_add("ceil_div", pypto.ceil_div, lambda x, y: -(-x // y), WHOLE, DIVISOR)
_add("cbrt", pypto.cbrt, lambda x: x ** (1 / 3), POSITIVE)
_add("lrelu", pypto.lrelu, functional.leaky_relu, REAL)
_add("prelu", pypto.prelu, functional.prelu, REAL, ROW)
_add("expand_exp_dif", pypto.expand_exp_dif, lambda x, y: (x - y).exp_(), REAL, REAL)
_add("axpy_", lambda x, y: x.clone().axpy_(y, 2.0), lambda x, y: x.add(y, alpha=2), REAL, REAL)
_add("add bf16", pypto.add, torch.add, *[_uniform(-3, 3, torch.bfloat16)] * 2)
_add("erf in GELU", lambda x: x * (pypto.erf(x * 0.5**0.5) * 0.5 + 0.5), functional.gelu, REAL)
_add("cast f16", lambda x: x.cast(DT_FP16), torch.Tensor.half, REAL)
_add("cast bf16", lambda x: x.cast(DT_BF16), torch.Tensor.bfloat16, REAL)
_add("cast i32", lambda x: x.cast(DT_INT32), torch.Tensor.int, REAL)
_add("cast i8", lambda x: x.cast(DT_INT8), torch.Tensor.char, REAL)
_add(
    "cast fp8",
    lambda x: x.cast(pypto.DT_FP8E4M3),
    lambda x: x.to(torch.float8_e4m3fn),
    REAL,
    fp8=True,
)

# ---- Along an axis ----

for _axis in (-1, 0):
    _same("sum amax amin softmax var", REAL, extra=[_axis])
    _same("prod cumprod", NEAR_ONE, extra=[_axis])
    _same("cumsum", POSITIVE, extra=[_axis])
    _same("argmax argmin", REAL, extra=[_axis], positions=True)
_add("rms_norm", pypto.rms_norm, lambda x, w: torch.rms_norm(x, w.shape, w, 1e-6), REAL, ROW)
_add("argsort", pypto.argsort, lambda x: x.argsort(descending=True), _distinct, positions=True)
_add("topk", lambda x: tuple(x.topk(min(64, x.shape[1]))), None, _distinct, positions=True)

# ---- Shapes and places ----


def _filled(name: str, *extra: Any) -> None:
    ours, theirs = getattr(pypto, name), getattr(torch, name)
    _add(
        name,
        lambda x: ours(x.shape, *extra, dtype=DT_FP32),
        lambda x: theirs(x.shape, *extra),
        REAL,
    )


def _interleaved(x: Any, y: Any) -> Any:
    return tuple(half.contiguous() for half in torch.stack([x, y], -1).flatten(1).chunk(2, 1))


def _assembled(x: Any, y: Any) -> Any:
    pypto.assemble(y[:1], [1, 0], x := x.clone())
    return x


def _assigned(x: Any, y: Any) -> Any:
    (x := x.clone())[1] = y[0]
    return x


def _margin(x: Any) -> Any:
    return pypto.view(x, [x.shape[0], x.shape[1] + 8], [0, 0])


def _padded(x: Any) -> Any:
    return functional.pad(x, [0, 8])


_filled("zeros")
_filled("ones")
_filled("full", 2.5)
_same("tril triu", REAL)
_add(
    "arange",
    lambda x: pypto.arange(math.prod(x.shape)),
    lambda x: torch.arange(x.numel(), dtype=torch.int32),
    REAL,
)
_add("reshape", lambda x: x.reshape([-1]).clone(), None, REAL)
_add("unsqueeze", lambda x: x.unsqueeze(1).clone(), None, REAL)
_add("view", lambda x: x[1:, 2:].clone(), None, REAL)
_add("assemble", _assembled, _assigned, REAL, REAL)
_add("transpose", lambda x: x.transpose(0, 1), lambda x: x.T.contiguous(), REAL)
_add(
    "permute",
    lambda x: x.permute([2, 0, 1]),
    lambda x: x.permute([2, 0, 1]).contiguous(),
    _made(REAL, lambda m, n: [4, m // 4, n]),
)
_add("concat", lambda *x: pypto.concat(x, 1), lambda *x: torch.cat(x, 1), REAL, REAL)
_add(
    "expand_clone",
    lambda x: x[:1].expand_clone(x.shape),
    lambda x: x[:1].expand(x.shape).contiguous(),
    REAL,
)
_add("pad", lambda x: pypto.pad(x, [0, 8]), _padded, REAL)
_add("fillpad", lambda x: pypto.fillpad(_margin(x)), _padded, REAL)
_add("gathermask", lambda x: x.gathermask(2), lambda x: x[:, 1::2].contiguous(), EVEN)
_add("interleave", pypto.interleave, _interleaved, REAL, REAL)
_add(
    "deinterleave",
    pypto.deinterleave,
    lambda x: (x[:, ::2].contiguous(), x[:, 1::2].contiguous()),
    EVEN,
)
_add("pack", pypto.pack, lambda x: x.flatten().view(torch.uint8).clone(), REAL)
_add(
    "unpack",
    lambda x: pypto.unpack(x, DT_FP32),
    lambda x: x.view(torch.float32).clone(),
    lambda *shape: REAL(*shape).flatten().view(torch.uint8),
)
_add(
    "one_hot",
    lambda x: x.one_hot(32),
    lambda x: functional.one_hot(x, 32),
    Indices(lambda m, n: torch.randint(32, [m, n // 32])),
)

# ---- At positions that a tensor holds ----


def _put(x: Any, index: Any, values: Any) -> Any:
    (x := x.clone()).index_put_((index,), values)
    return x


def _atomic_sum(x: Any, y: Any) -> Any:
    pypto.atomic_add(y, [0, 0], x := x.clone())
    return x


_add("gather", lambda x, at: x.gather(1, at), None, REAL, PLACES)
_add("index_select", lambda x, at: x.index_select(0, at), None, REAL, ROW_ORDER)
_add("scatter", lambda x, at, y: x.scatter(1, at, y), None, REAL, PLACES, REAL)
_add(
    "scatter_ add",
    lambda x, at, y: x.clone().scatter_(1, at, y, reduce="add"),
    lambda x, at, y: x.scatter_add(1, at, y),
    *(REAL, PLACES, REAL),
)
_add("index_add", lambda x, at, y: x.index_add(0, at, y), None, REAL, ROW_ORDER, REAL)
_add("index_add_", lambda x, at, y: x.clone().index_add_(0, at, y), None, REAL, ROW_ORDER, REAL)
_add("index_put_", _put, None, REAL, ROW_ORDER, REAL)
_add(
    "scatter_update",
    lambda x, at, y: x.clone().scatter_update(-2, at.unsqueeze(0), y),
    lambda x, at, y: x.index_copy(0, at, y),
    *(REAL, ROW_ORDER, REAL),
)
_add("atomic_add", _atomic_sum, torch.add, REAL, REAL)

# ---- Matmuls, convolutions and quantisation ----


def _factors(maker: Maker, dtype: Any = None, rows: int = 0) -> list[Maker]:
    """[m, k] and [n, k], where k is a third of the columns."""
    return [
        _made(maker, lambda m, n: [rows or m, n // 3], dtype),
        _made(maker, lambda _, n: [n, n // 3], dtype),
    ]


def _linear(x: Any, w: Any) -> Any:
    return pypto.matmul(x, w, x.dtype if x.dtype.is_float else DT_INT32, b_trans=True)


def _convolution(name: str, window: int, stride: int = 1, depthwise: bool = False) -> None:
    """Of an image with about as many elements as the case has."""
    channels, edge = 64, window // 2
    groups = channels if depthwise else 1

    def side(rows: int, columns: int) -> int:
        return max(math.isqrt(rows * columns // channels // 4), 2)

    _add(
        f"conv {name}",
        lambda x, w: pypto.conv(x, w, DT_FP32, [stride] * 2, [edge] * 4, [1, 1], groups=groups),
        lambda x, w: functional.conv2d(x, w, None, stride, edge, 1, groups),
        _made(UNIT, lambda *case: [1, channels, side(*case), side(*case)]),
        _made(UNIT, lambda *_: [channels, channels // groups, window, window]),
    )


def _quantized(x: Any, scales: Any) -> Any:
    return (x * scales[:, None]).round_().clamp_(-128, 127).char()


def _microscaled(x: Any) -> Any:
    blocks = x.unflatten(1, (-1, 2, 32))
    codes = (blocks.abs().amax(-1).view(torch.int32) >> 23) - 8
    elements = (blocks * torch.exp2(127.0 - codes)[..., None]).clamp_(-448, 448).flatten(1)
    return elements.to(torch.float8_e4m3fn), codes.byte().view(torch.float8_e8m0fnu)


def _scaled_matmul(x: Any, x_scales: Any, w: Any, w_scales: Any) -> Any:
    def widened(elements: Any, scales: Any) -> Any:
        return (elements.float().unflatten(1, (-1, 2, 32)) * scales.float()[..., None]).flatten(1)

    return functional.linear(widened(x, x_scales), widened(w, w_scales))


def _mx_operands(rows: Callable[[int, int], int]) -> list[Maker]:
    def pairs(columns: int) -> int:
        return -(-columns // 192)

    return [
        _made(REAL, lambda m, n: [rows(m, n), 64 * pairs(n)], torch.float8_e4m3fn),
        _made(POSITIVE, lambda m, n: [rows(m, n), pairs(n), 2], torch.float8_e8m0fnu),
    ]


for _name, _dtype in {"f32": None, "f16": torch.float16, "bf16": torch.bfloat16}.items():
    _add(f"matmul {_name}", _linear, functional.linear, *_factors(UNIT, _dtype))
for _name, _dtype, _rows in (
    ("f32", None, 1),
    ("bf16", torch.bfloat16, 1),
    ("bf16", torch.bfloat16, 8),
):
    _add(f"matmul {_name}, m={_rows}", _linear, functional.linear, *_factors(UNIT, _dtype, _rows))
_add(
    "matmul i8",
    lambda x, w: x @ w,
    torch._int_mm,
    _made(BYTE, lambda m, n: [m, n // 3]),
    _made(BYTE, lambda _, n: [n // 3, n]),
    onnx="MatMulInteger",
)
_convolution("3x3", 3)
_convolution("3x3, stride 2", 3, 2)
_convolution("1x1", 1)
_convolution("depthwise", 3, depthwise=True)
_add("quantize", lambda x, s: pypto.quantize(x, s, DT_INT8, -1), _quantized, REAL, COLUMN)
_add(
    "dequantize",
    lambda x, s: pypto.dequantize(x, s, DT_FP32, -1),
    lambda x, s: x * s[:, None],
    *(BYTE, COLUMN),
)
_add(
    "quant_mx",
    pypto.quant_mx,
    _microscaled,
    _made(REAL, lambda m, n: [m, -(-n // 64) * 64]),
    fp8=True,
)
_add(
    "scaled_mm",
    lambda x, xs, w, ws: pypto.scaled_mm(x, w, DT_FP32, xs, ws, b_trans=True, scale_b_trans=True),
    _scaled_matmul,
    *_mx_operands(lambda m, _: m),
    *_mx_operands(lambda _, n: n),
    fp8=True,
)

# ---- Random numbers ----

_SEED = [7], [0, 0], [1], DT_FP32
_add("uniform", lambda x: pypto.uniform(x.shape, *_SEED), torch.rand_like, REAL, random=True)
_add("normal", lambda x: pypto.normal(x.shape, *_SEED), torch.randn_like, REAL, random=True)


# ---- A row at a size ----


class Case(NamedTuple):
    inputs: list[Any]
    peer_inputs: list[Any]
    expected: list[Any]  # with the dtypes of our results


def listed(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple | list) else [results]


def case_of(operation: Operation, rows: int, columns: int) -> Case:
    torch.manual_seed(0)
    inputs = [make(rows, columns) for make in operation.makers]
    pairs = zip(inputs, operation.makers, strict=True)
    peer_inputs = [x.long() if isinstance(make, Indices) else x for x, make in pairs]
    *others, last = listed(operation.theirs(*peer_inputs))
    return Case(inputs, peer_inputs, [*others, last.int() if operation.positions else last])


def assert_agree(key: str, actual: Sequence[Any], expected: Sequence[Any]) -> None:
    """Floats may differ by a few roundings of a typical element, as sums in two orders do."""
    for got, wanted in zip(actual, expected, strict=True):
        limit = 0.0
        if OPERATIONS[key].random:
            limit = 8 / math.sqrt(wanted.numel())
            got, wanted = (torch.stack(torch.std_mean(x)) for x in (got, wanted))
        elif wanted.is_floating_point() and wanted.itemsize > 1:
            limit = max(torch.finfo(wanted.dtype).eps, 3e-5)
        got, wanted = (x.float() if x.is_floating_point() else x for x in (got, wanted))
        typical = max(float(wanted.float().abs().mean()), OPERATIONS[key].random)
        message = f"{key}: {{}}".format
        torch.testing.assert_close(got, wanted, rtol=limit, atol=limit * typical, msg=message)
