"""What --pto-import-linalg makes of arith and math, on every pair of some awkward numbers."""

import subprocess

import numpy as np
import pytest

import ptoc

PTO_RUN = f"{ptoc.prefix()}/bin/pto-run"
REALS = np.array([-np.inf, -2.5, -1, -0.49999997, 0, 0.5, 1.5, 3, np.inf, np.nan], np.float32)
INTEGERS = np.array([-128, -7, -2, -1, 1, 2, 7, 127], np.int8)
ORDERS = {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal}
ORDERS |= {"gt": np.greater, "ge": np.greater_equal}


def unsigned(x):
    return x.view(np.uint8).astype(int)


def unordered(x, y):
    return np.isnan(x) | np.isnan(y)


def real_cases(x, y):
    for name, test in ORDERS.items():
        yield f"arith.cmpf o{name}, %x, %y : !F", "i1", test(x, y) & ~unordered(x, y)
        yield f"arith.cmpf u{name}, %x, %y : !F", "i1", test(x, y) | unordered(x, y)
    yield "arith.cmpf uno, %x, %y : !F", "i1", unordered(x, y)
    yield "arith.cmpf ord, %x, %y : !F", "i1", ~unordered(x, y)
    yield "arith.maxnumf %x, %y : !F", "f32", np.fmax(x, y)
    yield "arith.minimumf %x, %y : !F", "f32", np.minimum(x, y)
    yield "arith.remf %x, %y : !F", "f32", np.fmod(x, y)
    yield "math.round %x : !F", "f32", np.trunc(x.astype(float) + np.copysign(0.5, x))
    yield "math.roundeven %x : !F", "f32", np.rint(x)
    yield "math.tanh %x : !F", "f32", np.tanh(x)
    yield "math.fma %x, %y, %x : !F", "f32", x * y + x
    yield "math.isfinite %x : !F", "i1", np.isfinite(x)
    yield "math.isnan %x : !F", "i1", np.isnan(x)
    yield "arith.truncf %x : !F to !R", "f16", x.astype(np.float16)
    yield "arith.bitcast %x : !F to !R", "i32", x.view(np.int32)


def integer_cases(x, y):
    a, b = x.astype(int), y.astype(int)
    for name in ("lt", "le", "gt", "ge"):
        yield f"arith.cmpi s{name}, %x, %y : !I", "i1", ORDERS[name](x, y)
        yield f"arith.cmpi u{name}, %x, %y : !I", "i1", ORDERS[name](unsigned(x), unsigned(y))
    for op, wanted in {
        "divsi": np.trunc(a / b),
        "ceildivsi": np.ceil(a / b),
        "floordivsi": a // b,
        "remsi": np.fmod(a, b),
        "divui": unsigned(x) // unsigned(y),
        "remui": unsigned(x) % unsigned(y),
        "maxui": np.maximum(unsigned(x), unsigned(y)),
        "muli": a * b,
    }.items():
        yield f"arith.{op} %x, %y : !I", "i8", wanted.astype(int).astype(np.int8)
    yield "arith.shrui %x, %three : !I", "i8", unsigned(x) >> 3
    yield "arith.shrsi %x, %three : !I", "i8", x >> 3
    yield "arith.extui %x : !I to !R", "i32", unsigned(x)
    yield "arith.extsi %x : !I to !R", "i64", a
    yield "arith.uitofp %x : !I to !R", "f32", unsigned(x)
    yield "arith.trunci %x : !I to !R", "i1", a & 1
    yield "arith.extsi %less : tensor<?xi1> to !R", "i32", -(x < y).astype(int)
    yield "arith.uitofp %less : tensor<?xi1> to !R", "f32", x < y


PRELUDES = {
    "f32": "",
    "i8": """%size = tensor.dim %x, %c0 : !I
  %c3 = arith.constant 3 : i8
  %three = tensor.splat %c3[%size] : !I
  %less = arith.cmpi slt, %x, %y : !I""",
}


@pytest.mark.parametrize(
    ("element", "numbers", "make_cases"),
    [("f32", REALS, real_cases), ("i8", INTEGERS, integer_cases)],
)
def test_values(element, numbers, make_cases, tmp_path):
    x, y = (grid.ravel() for grid in np.meshgrid(numbers, numbers))
    with np.errstate(all="ignore"):
        cases = list(make_cases(x, y))
    types = [f"tensor<?x{result}>" for _, result, _ in cases]
    lines = [f"%{i} = {case[0].replace('!R', types[i])}" for i, case in enumerate(cases)]
    body, own = "\n  ".join([PRELUDES[element], *lines]), f"tensor<?x{element}>"
    (tmp_path / "all.mlir").write_text(f"""!F = tensor<?xf32>
!I = tensor<?xi8>
func.func @all(%x: {own}, %y: {own}) -> ({", ".join(types)}) {{
  %c0 = arith.constant 0 : index
  {body}
  return {", ".join(f"%{i}" for i in range(len(cases)))} : {", ".join(types)}
}}""")
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", y)
    outputs = [f"--out={2 + i}={i}.npy" for i in range(len(cases))]
    subprocess.run([PTO_RUN, "all.mlir", "x.npy", "y.npy", *outputs], cwd=tmp_path, check=True)
    for i, (line, _, wanted) in enumerate(cases):
        actual = np.load(tmp_path / f"{i}.npy")
        np.testing.assert_allclose(actual.astype(float), wanted.astype(float), 1e-6, err_msg=line)
