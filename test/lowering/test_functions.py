"""The accuracy of the functions that are formulas, over all of f32."""

import math

import numpy as np
import pytest
from programs import TARGETS, Program

MOST_ULPS = 4
SPECIAL = [0, 1e-45, 1e-39, 0.5, 1, 2, 3, 8, 88.5, 89.3, 128, 3.4e38, np.inf, np.nan]
ALIASES = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "atan2": "arctan2", "pow": "power"}
ALIASES |= {"asinh": "arcsinh", "acosh": "arccosh", "atanh": "arctanh", "floor_div": "floor_divide"}
UNARY = [
    "abs log round floor ceil trunc exp2 expm1 log2 log10 log1p cbrt",
    "sin cos tan asin acos atan",
    "sinh cosh tanh asinh acosh atanh erf erfc",
]


def reference(name, *operands):
    if name in ("erf", "erfc"):
        return np.vectorize(getattr(math, name))(*operands).astype(float)
    with np.errstate(all="ignore"):
        return getattr(np, ALIASES.get(name, name))(*(x.astype(float) for x in operands))


def numbers(seed):
    random = np.random.default_rng(seed)
    sizes = [2 ** random.uniform(-bits, bits, 4000) for bits in (2, 7, 22, 127)]
    near = [
        random.uniform(0, 2, 4000),
        1 + random.normal(0, 1e-3, 1000),
        np.arange(1000) * np.pi / 2,
    ]
    values = np.concatenate(sizes + near)
    return random.permutation(values * random.choice([-1, 1], values.size)).astype(np.float32)


def check(program, exact, directory, target):
    wrong = []
    for name, padded, rounded in program.run(directory, target):
        actual, wanted = padded[:-1], rounded[:-1]
        with np.errstate(all="ignore"):
            ulps = abs(actual - exact[name]) / np.spacing(np.minimum(abs(wanted), np.float32(3e38)))
        if name in ("sin", "cos", "tan"):  # a huge angle is itself reduced only to within 1e-8
            slope = 1 + exact[name] ** 2 * (name == "tan")
            ulps[(abs(program.arrays[0]) > 2**22) & (abs(actual - exact[name]) < slope * 1e-8)] = 0
        same = (actual == wanted) | (np.isnan(actual) & np.isnan(wanted))
        ulps = np.where(same, 0, np.nan_to_num(ulps, nan=np.inf))
        if name != "remainder":
            ulps[same & (wanted == 0) & (np.signbit(actual) != np.signbit(wanted))] = np.inf
        worst = ulps.argmax()
        print(f"{name}: {ulps[worst]:.1f} ulp")
        if ulps[worst] > MOST_ULPS:
            operands = [array[worst] for array in program.arrays[:-1]]
            wrong.append(f"{name}{operands} is {actual[worst]}, not {wanted[worst]}")
    assert not wrong, "\n".join(wrong)


def run(names, operands, directory, target):
    program = Program()
    values = [program.input(array, ("?",)) for array in operands]
    exact = {name: reference(name, *operands) for name in names}
    with np.errstate(over="ignore"):
        program.expect({n: (program.op(n, *values), exact[n].astype(np.float32)) for n in names})
    check(program, exact, directory, target)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("names", UNARY)
def test_unary(names, target, tmp_path):
    special = np.array(SPECIAL, np.float32)
    run(names.split(), [np.concatenate([special, -special, numbers(0)])], tmp_path, target)


@pytest.mark.parametrize("target", TARGETS)
def test_binary(target, tmp_path):
    special = np.array(SPECIAL, np.float32)
    pairs = np.meshgrid(*[np.concatenate([special, -special])] * 2)
    operands = [np.concatenate([pairs[i].ravel(), numbers(i)]) for i in range(2)]
    run(
        ["atan2", "hypot", "copysign", "pow", "fmod", "remainder", "floor_div"],
        operands,
        tmp_path,
        target,
    )
