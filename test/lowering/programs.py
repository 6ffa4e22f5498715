"""Writes pto_tensor programs from NumPy arrays, and runs them under the checker."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np

BUILD = Path(os.environ.get("PTO_BUILD", Path(__file__).resolve().parents[2] / "build"))
TARGETS = ["a2a3", "a5", "cpu"]
DTYPES = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "i1": np.bool_,
    **{f"i{bits}": np.dtype(f"i{bits // 8}") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": np.dtype(f"u{bits // 8}") for bits in (8, 16, 32, 64)},
}
NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}


def spell(kind, shape, element):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}>"


@dataclass
class Value:
    name: str
    element: str
    shape: tuple | None = None  # of a scalar

    @property
    def type(self):
        return self.element if self.shape is None else spell("tensor", self.shape, self.element)


class Program:
    def __init__(self):
        self.lines, self.parameters, self.arrays, self.wanted = [], [], [], []

    def emit(self, text, element, shape=None):
        value = Value(f"%v{len(self.lines)}", element, shape)
        self.lines.append(f"{value.name} = {text.replace('RESULT', value.type)}")
        return value

    def constant(self, number, element="index"):
        text = f"0x{np.float32(number).view(np.uint32):08X}" if element == "f32" else number
        return self.emit(f"arith.constant {text} : {element}", element)

    def buffer(self, array):
        """Every axis is dynamic, so that no valid extent is known when the program is compiled."""
        name, kind = f"%a{len(self.arrays)}", spell("memref", "?" * array.ndim, NAMES[array.dtype])
        self.parameters.append(f"{name}: {kind}")
        self.arrays.append(array)
        return Value(name, kind)

    def input(self, array, shape=None):
        buffer = self.buffer(array)
        text = f"pto_tensor.view {buffer.name} : {buffer.type} -> RESULT"
        return self.emit(text, NAMES[array.dtype], shape or array.shape)

    def generic(self, name, operands, attributes, results):
        names, types = (", ".join(getattr(v, f) for v in operands) for f in ("name", "type"))
        return f'"pto_tensor.{name}"({names}) {{{attributes}}} : ({types}) -> {results}'

    def op(self, name, *operands, attributes="", element=None, shape=None):
        like = next((v for v in operands if v.shape is not None), None)
        text = self.generic(name, operands, attributes, "RESULT")
        return self.emit(text, element or like.element, shape or like.shape)

    def expect(self, results):
        """`results` maps labels to (value, array), all of one type and size. They share an
        argument, with a margin that must stay as it was."""
        first = next(iter(results.values()))[1]
        pitch = first.shape[0] + 1
        array = np.ones((pitch * len(results), *(n + 1 for n in first.shape[1:])), first.dtype)
        buffer, zero = self.buffer(array), self.constant(0)
        for i, (label, (value, wanted)) in enumerate(results.items()):
            offsets = [self.constant(i * pitch)] + [zero] * (first.ndim - 1)
            self.lines.append(self.generic("assemble", [value, buffer, *offsets], "", "()"))
            padded = np.pad(wanted, (0, 1), constant_values=np.ones((), first.dtype))
            rows = slice(i * pitch, (i + 1) * pitch)
            self.wanted.append((label, len(self.arrays) - 1, rows, padded))

    def start(self, directory, target):
        body = "\n  ".join([*self.lines, "return"])
        source = directory / "program.mlir"
        source.write_text(f"func.func @test({', '.join(self.parameters)}) {{\n  {body}\n}}\n")
        command = [BUILD / "bin/pto-run", source, "--check", "--target", target]
        command += ["--save", directory / "saved", *os.getenv("PTO_TEST_OPTIONS", "").split()]
        for i, array in enumerate(self.arrays):
            np.save(directory / f"in{i}.npy", array)
            command += [directory / f"in{i}.npy", f"--out={i}={directory}/out{i}.npy"]
        environment = {**os.environ, "PTO_STRICT": "1"}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def run(self, directory, target):
        """Gives (label, actual, wanted) for each result."""
        process = self.start(directory, target)
        assert process.returncode == 0, process.stderr
        for label, index, rows, wanted in self.wanted:
            yield label, np.load(directory / f"out{index}.npy").view(wanted.dtype)[rows], wanted

    def check(self, directory, target):
        wrong = []
        for label, actual, wanted in self.run(directory, target):
            differs = (actual != wanted) & ((actual == actual) | (wanted == wanted))
            if differs.any():
                wrong.append(f"{label}: {actual[differs][:4]}, not {wanted[differs][:4]}")
        assert not wrong, "\n".join(wrong)
