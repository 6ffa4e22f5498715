"""Every documented operation against torch. A table's rows share one kernel, and so one compile."""

import functools
import math

import numpy as np
import pytest
import torch
from torch.nn import functional

import _operations
import pypto
from pypto import DT_BF16, DT_FP16, DT_FP32, DT_INT8, DT_INT32, DT_UINT8, CastMode, experimental
from support import Rows, Static, raises_here

ROWS, COLUMNS = 12, 40


def uniform(low, high, *shape, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return torch.empty(shape or (ROWS, COLUMNS)).uniform_(low, high, generator=generator)


def integers(low, high, *shape, seed=0, dtype=torch.int32):
    return uniform(low, high, *shape, seed=seed).floor().to(dtype)


def same(name, *extra, **keywords):
    """A row for an operation that torch has under the same name."""
    return tuple(
        lambda *given, module=module: getattr(module, name)(*given, *extra, **keywords)
        for module in (pypto, torch)
    )


def both(formula):
    """A row for a formula that suits either kind of tensor."""
    return formula, formula


@functools.cache
def kernel_for(inputs):
    """A kernel that takes so many tensors, and writes the bytes of every result to one output."""

    def body(given, out, formulas):
        offset = 0
        for formula in formulas:
            results = formula(*given)
            for result in results if isinstance(results, tuple) else [results]:
                data = pypto.pack(result)
                out[offset:] = data
                offset += data.shape[0]

    def one(a: Static, out: Static, formulas):
        body([a], out, formulas)

    def two(a: Static, b: Static, out: Static, formulas):
        body([a, b], out, formulas)

    def three(a: Static, b: Static, c: Static, out: Static, formulas):
        body([a, b, c], out, formulas)

    def four(a: Static, b: Static, c: Static, d: Static, out: Static, formulas):
        body([a, b, c, d], out, formulas)

    return pypto.jit([one, two, three, four][inputs - 1])


def check(rows, *inputs, tolerance=1e-5):
    """Each row is (ours, torch's). Shapes and dtypes are checked while the kernel is read."""
    expected = {}
    for name, (_, theirs) in rows.items():
        results = theirs(*(x.clone() for x in inputs))
        expected[name] = list(results) if isinstance(results, tuple) else [results]

    def checked(name, ours, wanted):
        def formula(*given):
            results = ours(*given)
            listed = results if isinstance(results, tuple) else [results]
            assert [(x.shape, x.dtype) for x in listed] == wanted, f"{name}: {listed}, not {wanted}"
            return results

        return formula

    def types(name):
        return [(list(x.shape), pypto.from_torch(x.contiguous()).dtype) for x in expected[name]]

    formulas = [checked(name, ours, types(name)) for name, (ours, _) in rows.items()]
    flat = [(name, x) for name, results in expected.items() for x in results]
    out = torch.full([sum(x.nbytes for _, x in flat)], 0xFF, dtype=torch.uint8)
    kernel_for(len(inputs))(*inputs, out, formulas)
    for (name, wanted), data in zip(flat, out.split([x.nbytes for _, x in flat]), strict=True):
        actual = data.clone().view(wanted.dtype).reshape(wanted.shape)
        limit = max(tolerance, torch.finfo(wanted.dtype).eps) if wanted.is_floating_point() else 0
        torch.testing.assert_close(
            actual, wanted, rtol=limit, atol=limit, equal_nan=True, msg=f"{name}: {{}}".format
        )


def test_every_operation_has_a_row_in_the_table():
    modules = ["arithmetic", "indexing", "layout", "matrix", "random", "reductions", "shaping"]
    homes = {f"pypto.frontend.{module}" for module in modules}
    public = {x.__name__ for x in vars(pypto).values() if getattr(x, "__module__", None) in homes}
    assert public == {key.split()[0] for key in _operations.OPERATIONS}


@pytest.mark.parametrize("target", ["cpu"], indirect=True)
def test_the_table_of_operations(target):
    """Rows that take the same inputs share a kernel."""
    groups = {}
    for key, operation in _operations.OPERATIONS.items():
        groups.setdefault(operation.makers, {})[key] = _operations.case_of(operation, 12, 136)
    for cases in groups.values():
        wanted = [x for case in cases.values() for x in case.expected]
        out = torch.full([sum(x.nbytes for x in wanted)], 0xFF, dtype=torch.uint8)
        inputs = next(iter(cases.values())).inputs
        kernel_for(len(inputs))(*inputs, out, [_operations.OPERATIONS[key].ours for key in cases])
        parts = iter(out.split([x.nbytes for x in wanted]))
        for key, case in cases.items():
            actual = [next(parts).clone().view(x.dtype).reshape(x.shape) for x in case.expected]
            _operations.assert_agree(key, actual, case.expected)


def test_functions_of_one_float(target):
    names = """abs neg sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sigmoid sin cos tan asin acos
        atan sinh cosh tanh asinh acosh atanh erf erfc floor ceil trunc round relu reciprocal
        signbit isnan isfinite logical_not"""
    rows = {name: same(name) for name in names.split()}
    rows["cbrt"] = pypto.cbrt, lambda x: x.sign() * x.abs() ** (1 / 3)
    rows["sign"] = pypto.sign, lambda x: x.nan_to_num().sign()
    rows["lrelu"] = lambda x: pypto.lrelu(x, 0.2), lambda x: functional.leaky_relu(x, 0.2)
    rows["decimals"] = same("round", decimals=1)
    rows["powers"] = both(lambda x: (x**2, x**3, x**1.5, 2**x))
    rows["to whole"] = (
        lambda x: x.cast(DT_FP32, CastMode.CAST_ROUND),
        lambda x: (x.double().abs() + 0.5).floor().copysign(x).float(),
    )
    x = uniform(-3, 3)
    x[0, :9] = torch.tensor([0, -0.0, 1, -1, 0.5, 2.5, math.inf, -math.inf, math.nan])
    check(rows, x, tolerance=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_functions_of_two_floats(target, dtype):
    names = "fmod remainder atan2 hypot copysign eq ne lt le gt ge logical_and"
    rows = {name: same(name) for name in names.split()}
    rows["pow"] = both(lambda x, y: abs(x) ** y)
    rows["operators"] = both(lambda x, y: (x < y, x >= 0.5, x < 1, (x > 0) & ~(y > 0) | (x == y)))
    rows["where"] = (
        lambda x, y: (pypto.where(x > y, x, 0.0), pypto.where(x > y, 1.0, 2.0)),
        lambda x, y: (torch.where(x > y, x, 0.0), torch.where(x > y, 1.0, 2.0)),
    )
    rows["Tensor.where"] = both(lambda x, y: x.where(x > 0, y))
    rows["axpy_"] = lambda x, y: pypto.axpy_(x.clone(), y, 2.0), lambda x, y: x + 2 * y
    rows["expand_exp_dif"] = pypto.expand_exp_dif, lambda x, y: (x - y).exp()
    rows["prelu"] = (
        lambda x, y: pypto.prelu(x, y[0]),
        lambda x, y: functional.prelu(x, y[0]),
    )
    x, y = uniform(-3, 3).to(dtype), uniform(-2, 2, 1, COLUMNS, seed=1).to(dtype)
    x[0] = y
    check(rows, x, y, tolerance=1e-4)


@pytest.mark.parametrize("dtype", [torch.int32, torch.int16], ids=str)
def test_integers(target, dtype):
    names = "bitwise_and bitwise_or bitwise_xor fmod remainder"
    rows = {name: same(name) for name in names.split()}
    rows["operators"] = both(lambda x, y: (x // y, x % 7, ~x, x << 2, x >> (abs(y) & 7), x > y))
    rows["ceil_div"] = pypto.ceil_div, lambda x, y: -(-x // y)
    rows["cumsum"] = both(lambda x, y: x.cumsum(1))
    rows["one_hot"] = (
        lambda x, y: pypto.one_hot(x & 7, 8),
        lambda x, y: functional.one_hot(x.long() & 7, 8),
    )
    if dtype is torch.int16:
        rows["gcd"] = same("gcd")
    check(rows, integers(-999, 999, dtype=dtype), integers(-50, 50, seed=1, dtype=dtype) | 1)


def test_along_an_axis(target):
    def narrow(pair):
        return pair[0], pair[1].int()

    rows = {}
    for axis in (0, -1):
        rows |= {f"{name} {axis}": same(name, axis) for name in ["prod", "cumsum", "cumprod"]}
        for name in ["argmax", "argmin"]:
            ours, theirs = same(name, axis)
            rows[f"{name} {axis}"] = ours, lambda x, theirs=theirs: theirs(x).int()
        rows[f"topk {axis}"] = (
            lambda x, axis=axis: x.topk(3, axis, axis == 0),
            lambda x, axis=axis: narrow(x.topk(3, axis, axis == 0)),
        )
    rows["argsort"] = pypto.argsort, lambda x: x.argsort(descending=True, stable=True).int()
    rows["var"] = both(lambda x: (x.var(1), x.var([0, 1], correction=0, keepdim=True)))
    check(rows, uniform(0.5, 1.5))


def test_layouts(target):
    def interleaved(x):
        return torch.stack([x, -x], -1).flatten(-2).chunk(2, -1)

    rows = {
        "triangles": both(lambda x: (x.tril(), x.triu(2), x.clone().tril_(-1))),
        "permute": both(lambda x: x.reshape([3, 4, 5, 8]).permute([2, 0, 3, 1])),
        "expand_clone": (
            lambda x: (x[:, :1].expand_clone([ROWS, 9]), x[:1].expand_clone([2, 3, COLUMNS])),
            lambda x: (x[:, :1].expand(ROWS, 9), x[:1].expand(2, 3, COLUMNS)),
        ),
        "pad": (
            lambda x: pypto.pad(x, [0, 3, 0, 2], value=-1.0),
            lambda x: functional.pad(x, [0, 3, 0, 2], value=-1.0),
        ),
        "fillpad": (
            lambda x: pypto.fillpad(x[8:16, 30:46], "constant", 7.0),
            lambda x: functional.pad(x[8:, 30:], [0, 6, 0, 4], value=7.0),
        ),
        "arange": (
            lambda x: (pypto.arange(9), pypto.arange(7, -3, -3), pypto.arange(0.5, 3, 0.25)),
            lambda x: (
                torch.arange(9).int(),
                torch.arange(7, -3, -3).int(),
                torch.arange(0.5, 3, 0.25),
            ),
        ),
        "gathermask": (lambda x: pypto.gathermask(x, 5), lambda x: x[:, 2::4]),
        "interleave": (lambda x: pypto.interleave(x, -x), interleaved),
        "deinterleave": (pypto.deinterleave, lambda x: (x[:, ::2], x[:, 1::2])),
        "bits": (
            lambda x: (x.view(DT_INT32), pypto.unpack(pypto.pack(x), DT_FP32)),
            lambda x: (x.view(torch.int32), x.flatten()),
        ),
    }
    check(rows, uniform(-3, 3))


def test_indexing(target):
    def put(x, index, accumulate):
        x = x.clone()
        x.index_put_((index[0], index[1]), x[0, :10] * 2, accumulate)
        return x

    def updated(x, index):
        cache = x.clone().reshape([3, 4, 1, COLUMNS])
        return pypto.scatter_update(cache, -2, index[:1, :4], -x[:4].reshape([1, 4, 1, COLUMNS]))

    def added(x, index):
        total = x.clone()
        pypto.atomic_add(x[:2, :8], [1, 3], total)
        return total

    def elements(x, index):
        x = x.clone()
        x[index[0, 1], index[2, 3]] = 5.0
        x[0, 0] = x[3, index[1, 1]]
        return x

    def paged(x, index):
        return experimental.gather_in_ub(
            x, index[:1], 2 - index[:1, :3] * 0 - pypto.arange(3), 4, -2
        )

    rows = {
        "gather": (
            lambda x, i: (x.gather(0, i), x[1:i]),
            lambda x, i: (x.gather(0, i.long()), x.gather(1, i.long())),
        ),
        "index_select": both(lambda x, i: (x.index_select(0, i[0]), x.index_select(1, i[1]))),
        "scatter": (
            lambda x, i: (x.scatter(1, i, 2.0), x.scatter(0, i, x, reduce="add")),
            lambda x, i: (x.scatter(1, i.long(), 2.0), x.scatter_add(0, i.long(), x)),
        ),
        "index_add": both(lambda x, i: x.index_add(0, i[0] >> 1, x[:10], alpha=2)),
        "index_put_": both(lambda x, i: (put(x, i, False), put(x, i >> 2, True))),
        "scatter_update": (
            updated,
            lambda x, i: x.index_copy(0, i[0, :4].long(), -x[:4]).reshape(3, 4, 1, COLUMNS),
        ),
        "atomic_add": (added, lambda x, i: x + functional.pad(x[:2, :8], [3, 29, 1, 9])),
        "gather_in_l1": (
            lambda x, i: experimental.gather_in_l1(x, i[:1], i[:1] & 0, ROWS, 16, True, True),
            lambda x, i: x[i[0], :16],
        ),
        "past a view's rows": (
            lambda x, i: experimental.gather_in_ub(x[2:4, 8:24], i[:1] >> 1, i[:1] & 0, ROWS, -2),
            lambda x, i: x[2 + (i[0] >> 1), 8:24],
        ),
        "elements": both(elements),
        "gather_in_ub": (paged, lambda x, i: x[(2 - i[0] // 4) * 4 + i[0] % 4]),
    }
    index = uniform(0, 1, 4, ROWS).argsort()[:, :10].int().contiguous()
    check(rows, uniform(-3, 3), index)


def test_quantization(target):
    def product(x, y, dtype, **extras):
        return pypto.matmul(x, y, dtype, b_trans=True, extend_params=extras)

    def saturated(x, dtype):
        return x.round().clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max).to(dtype)

    def sums(x):
        return x.int() @ x.int().T

    rows = {
        "quantize": (
            lambda x, q, s: (
                pypto.quantize(x, x[:, 0], DT_INT8, -1),
                pypto.quantize(x, x[0], DT_UINT8, -2, x[1]),
            ),
            lambda x, q, s: (
                saturated(x * x[:, :1], torch.int8),
                saturated(x * x[0] + x[1], torch.uint8),
            ),
        ),
        "dequantize": (
            lambda x, q, s: pypto.dequantize(q, x[0], DT_FP32, -2, x[1]),
            lambda x, q, s: (q - x[1]) * x[0],
        ),
        "int8 matmul": (lambda x, q, s: q @ q.transpose(0, 1), lambda x, q, s: sums(q)),
        "scale": (
            lambda x, q, s: product(q, q, DT_FP16, scale=0.125, relu_type=pypto.ReLuType.RELU),
            lambda x, q, s: (sums(q).relu() / 8).half(),
        ),
        "scale_tensor": (
            lambda x, q, s: product(q, q, DT_FP16, scale_tensor=s),
            lambda x, q, s: (sums(q) * s.int().view(torch.float32)).half(),
        ),
        "transposed_batchmatmul": (
            lambda x, q, s: experimental.transposed_batchmatmul(
                x.reshape([6, 2, 40]), x.reshape([2, 40, 6]), DT_BF16
            ),
            lambda x, q, s: torch.einsum(
                "mbk,bkn->mbn", x.view(6, 2, 40), x.view(2, 40, 6)
            ).bfloat16(),
        ),
    }
    scales = (integers(1, 99, 1, ROWS) / 1024).view(torch.int32).long()
    check(rows, uniform(-20, 20), integers(-128, 128, dtype=torch.int8), scales)


def test_online_softmax(target):
    def in_two_blocks(x):
        states = []
        for half in (x[:6], x[6:]):
            powers, top, total = experimental.online_softmax(half, 0.5)
            states += [top, total, (powers.cast(DT_FP32) * half).sum(0, True)]
        _, total, output = experimental.online_softmax_update(*states)
        return output / total

    rows = {"mean": (in_two_blocks, lambda x: ((x / 2).softmax(0) * x).sum(0, True))}
    check(rows, uniform(-3, 3), tolerance=1e-2)


def test_convolution(target):
    def row(shape, filters, strides, paddings, dilations, groups):
        def operands(x, w):
            return x.reshape(shape), w[: math.prod(filters)].reshape(filters), w[: filters[0]]

        def ours(*given):
            x, w, bias = operands(*given)
            extras = {"groups": groups, "extend_params": {"bias_tensor": bias}}
            return pypto.conv(x, w, DT_FP32, strides, paddings, dilations, **extras)

        def theirs(*given):
            x, w, bias = operands(*given)
            from_last = [n for at in reversed(range(len(strides))) for n in paddings[2 * at :][:2]]
            convolve = getattr(functional, f"conv{len(strides)}d")
            return convolve(functional.pad(x, from_last), w, bias, strides, 0, dilations, groups)

        return ours, theirs

    rows = {
        "2d": row([2, 4, 6, 10], [6, 2, 3, 2], [2, 1], [1, 0, 2, 1], [1, 3], 2),
        "3d": row([1, 2, 4, 6, 10], [3, 2, 2, 2, 2], [1, 2, 3], [0, 1, 0, 0, 1, 1], [2, 1, 1], 1),
    }
    check(rows, uniform(-1, 1), uniform(-1, 1, 100, seed=1))


def test_tf32_rounds_each_operand(target):
    def row(mode, steps):
        def ours(x, one):
            return pypto.matmul(x, one, DT_FP32, extend_params={"trans_mode": mode})

        return ours, lambda x, one: -1 - torch.tensor(steps)[:, None] / 1024

    rows = {
        "to even": row(pypto.TransMode.CAST_RINT, [0, 0, 1, 2]),
        "away": row(pypto.TransMode.CAST_ROUND, [0, 1, 1, 2]),
    }
    x = -1 - torch.tensor([[0.25], [0.5], [0.75], [1.5]]) / 1024
    check(rows, x, torch.ones(1, 1), tolerance=0)


def philox(counter, key):
    words, keys = [counter >> 32 * at & 0xFFFFFFFF for at in range(4)], [key, key >> 32]
    for _ in range(10):
        a, b = divmod(words[0] * 0xD2511F53, 1 << 32), divmod(words[2] * 0xCD9E8D57, 1 << 32)
        words = [b[0] ^ words[1] ^ keys[0], b[1], a[0] ^ words[3] ^ keys[1], a[1]]
        words, keys = [w & 0xFFFFFFFF for w in words], [keys[0] + 0x9E3779B9, keys[1] + 0xBB67AE85]
    return words


def test_random_numbers():
    key, first = 0xFEDCBA9876543210, (8 << 64) - 3  # the counter carries through two words

    @pypto.jit(check=True)
    def kernel(flat: Static, bell: Static):
        flat[:] = pypto.uniform(flat.shape, [key], [-3, 7], [1], DT_FP32)
        bell[:] = pypto.normal(bell.shape, [key], [0, 0], [3], DT_FP32)

    assert philox(0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]  # its known answer
    flat, bell = np.empty((5, 7), np.float32), np.empty(40000, np.float32)
    kernel(flat, bell)
    words = np.array([philox(first + at, key) for at in range(9)]).ravel()[:35]
    assert (flat.ravel() == (words & 0x7FFFFF) / 2**23).all()
    quantiles = np.quantile(bell, [0.02275, 0.15866, 0.5, 0.84134, 0.97725])
    np.testing.assert_allclose(quantiles, [-2, -1, 0, 1, 2], atol=0.05)


def test_dynamic_rows_and_tails(target):
    def formulas(x, library):
        ranks = x.argsort(-1, True) if library is pypto else x.argsort(dim=-1, descending=True)
        spread = x.var(1, keepdim=True)
        odd = pypto.gathermask(x, 2) if library is pypto else x[:, 1::2]
        return x.topk(8)[0] + x.gather(1, ranks[:, :8]) * spread + odd + x.cumsum(1)[:, 8:]

    @pypto.jit
    def kernel(x: Rows, whole: Rows, in_blocks: Rows):
        whole[:] = formulas(x, pypto)
        for row in pypto.loop(0, x.shape[0], 4):
            in_blocks[row:] = formulas(x[row : row + 4], pypto)

    for rows in (1, 7, 130):
        x, outs = uniform(-3, 3, rows, 16), torch.zeros(2, rows, 8)
        kernel(x, *outs)
        torch.testing.assert_close(outs, formulas(x, torch).expand(2, -1, -1))


def test_a_huge_index_does_not_wrap_into_range():
    @pypto.jit
    def kernel(x: Static, index: Static, values: Static):
        x.index_put_((index[0], index[1]), values)  # here

    for position in ([1, (1 << 32) + 1], [(1 << 32) + 1, 1], [1 << 30, 1], [0, 4], [1, -1]):
        with raises_here(pypto.RunError, "is outside"):
            kernel(torch.zeros(4, 4), torch.tensor(position)[:, None], torch.ones(1))


def test_bf16_is_gathered_into_part_of_a_tile(target):
    x, index = uniform(-9, 9, 4, 70).bfloat16(), integers(0, 70, 130)
    check({"index_select": (lambda x, at: x.index_select(1, at),) * 2}, x, index)
