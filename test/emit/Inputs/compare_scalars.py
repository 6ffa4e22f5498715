"""Runs the C++ of every integer and float op on edge values, and compares with MLIR's folder.

Usage: compare_scalars.py DIRECTORY. Each op is tried on run-time operands and on literals.
"""

import itertools
import re
import struct
import subprocess
import sys
from pathlib import Path

BINARY = ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"]
DIVISIONS = ["divsi", "remsi", "divui", "remui", "floordivsi", "ceildivsi", "ceildivui"]
SHIFTS = ["shli", "shrsi", "shrui"]
INTEGER_TESTS = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
FLOAT_OPS = ["addf", "subf", "mulf", "divf", "minimumf", "maximumf", "minnumf", "maxnumf"]
FLOAT_TESTS = [
    "oeq",
    "ogt",
    "oge",
    "olt",
    "ole",
    "one",
    "ord",
    "ueq",
    "ugt",
    "uge",
    "ult",
    "ule",
    "une",
    "uno",
]
INTEGERS = {
    "i8": [-128, -7, 2, 127],
    "i32": [-(2**31) + 1, -7, 2, 2**31 - 1],
    "i64": [-7, 2, 2**31 - 1],
}
FLOATS = [0x7FC00000, 0xFF800000, 0x80000000, 0, 0x3DCCCCCD, 1]  # NaN, -inf, zeros, 0.1, the least


def widened(op, kind):
    """The lines that leave the result of `op` in %r, as an i64."""
    if kind == "i64":
        return [f"%r = {op}"]
    if kind != "f32":
        return [f"%n = {op}", f"%r = arith.extsi %n : {kind} to i64"]
    return [f"%f = {op}", *widened("arith.bitcast %f : f32 to i32", "i32")]


def cases():
    """Each is (operand type, lines, operand pairs)."""
    for kind, values in INTEGERS.items():
        pairs = list(itertools.product(values, repeat=2))
        for name in BINARY + DIVISIONS:
            # The folder gives up on the least integer over anything.
            usable = [p for p in pairs if name != "ceildivsi" or -128 not in p]
            yield kind, widened(f"arith.{name} %a, %b : {kind}", kind), usable
        for name in SHIFTS:
            yield kind, widened(f"arith.{name} %a, %b : {kind}", kind), [(v, 5) for v in values]
        for test in INTEGER_TESTS:
            yield kind, widened(f"arith.cmpi {test}, %a, %b : {kind}", "i1"), pairs
    truths = list(itertools.product([0, 1], repeat=2))
    for name in ["addi", "andi", "ori", "xori", "minsi", "maxui"]:
        yield "i1", widened(f"arith.{name} %a, %b : i1", "i1"), truths
    pairs = [(f"0x{a:08X}", f"0x{b:08X}") for a, b in itertools.product(FLOATS, repeat=2)]
    for name in FLOAT_OPS:
        yield "f32", widened(f"arith.{name} %a, %b : f32", "f32"), pairs
    for test in FLOAT_TESTS:
        yield "f32", widened(f"arith.cmpf {test}, %a, %b : f32", "i1"), pairs


def agree(lines, actual, wanted):
    if actual == wanted or "bitcast" not in "".join(lines):
        return actual == wanted
    x, y = struct.unpack("2f", struct.pack("2i", actual, wanted))
    # Any NaN will do, and minnumf and maxnumf may give either zero.
    return (x != x and y != y) or ("numf" in lines[0] and x == y)


def run(*command, text=None):
    return subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True).stdout


directory = Path(sys.argv[1])
directory.mkdir(parents=True, exist_ok=True)
general, literal, calls, tried = [], [], [], []
for number, (kind, lines, pairs) in enumerate(cases()):
    body = "\n".join([*lines, "return %r : i64\n}\n"])
    general.append(f"func.func @op{number}(%a: {kind}, %b: {kind}) -> i64 {{\n{body}")
    for a, b in pairs:
        start = (
            f"() -> i64 {{\n%a = arith.constant {a} : {kind}\n%b = arith.constant {b} : {kind}\n"
        )
        literal.append(f"func.func @literal{len(tried)}{start}{body}")
        call = f"%r = call @op{number}(%a, %b) : ({kind}, {kind}) -> i64\nreturn %r : i64\n}}\n"
        calls.append(f"func.func @call{len(tried)}{start}{call}")
        tried.append((lines, a, b))

folded = run("pto-opt", "--canonicalize", text="".join(literal))
wanted = [int(n) for n in re.findall(r"arith.constant (-?\d+) : i64\n\s*return", folded)]
(directory / "ops.cpp").write_text(
    run("pto-translate", "--pto-to-cpp", text="".join(general + literal + calls))
    + "#include <stdio.h>\nint main() {\n"
    + "".join(f'printf("%ld %ld\\n", literal{i}(), call{i}());\n' for i in range(len(tried)))
    + "}\n"
)
include = Path(__file__).resolve().parents[3] / "runtime/include"
traps = ["-fsanitize=undefined", "-fno-sanitize=float-divide-by-zero", "-fsanitize-trap=all"]
run("clang++", "-w", *traps, f"-I{include}", directory / "ops.cpp", "-o", directory / "ops")
for (lines, a, b), row, right in zip(
    tried, run(directory / "ops").splitlines(), wanted, strict=True
):
    for actual in map(int, row.split()):
        assert agree(lines, actual, right), f"{lines[0]} on {a}, {b}: {actual}, not {right}"
