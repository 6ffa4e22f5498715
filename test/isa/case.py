"""A case is a C++ statement, beside what NumPy says it does.

`model` takes the operands' valid regions by name, with floats widened to float64, and whole tiles
as `whole_<name>`. It returns the new valid region of `d`, or a dict of the regions that change.
"""

from dataclasses import dataclass

import numpy as np
from harness import Operand

FLOATS = ("f32", "f16", "bf16")
INTEGERS = ("i32", "u16", "i8")
NUMBERS = ("f32", "f16", "i32", "i16")


@dataclass
class Case:
    statement: str
    types: tuple
    model: object
    operands: dict


CASES = []


def case(statement, types, model, **operands):
    """Operands that the statement names but `operands` does not are m x n vector tiles."""
    named = [name for name in "dabct" if any(f"{name}{end}" in statement for end in (",", ")"))]
    named = [name for name in named if any(f"{start}{name}" in statement for start in "( ")]
    CASES.append(Case(statement, types, model, dict.fromkeys(named, Operand()) | operands))


def between(low, high):
    return lambda rng, shape, sizes: rng.integers(
        *eval(f"{low}, max({high}, {low} + 1)", dict(sizes)), shape
    )


def positive(rng, shape, sizes):
    return rng.integers(1, 40, shape)


def divide(a, b):
    return a / b if np.result_type(a, b).kind == "f" else np.trunc(a / b)


def relu(x):
    return np.maximum(x, 0)


def scaled(values, scales, axis):
    return values * np.repeat(scales, 32, axis)[: values.shape[0], : values.shape[1]]


TILE = Operand()
POSITIVE = Operand(values=positive)
COLUMN = Operand(cols="1", layout="dn")
ROW = Operand(rows="1")
MASK = Operand("u8", cols="(n + 7) // 8")
GLOBAL = Operand(space="Global")
