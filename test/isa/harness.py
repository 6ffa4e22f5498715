"""Compiles statements of tile C++ against the real header, and runs them on NumPy arrays."""

import ctypes
import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import ml_dtypes
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "runtime" / "include"
LIBRARIES = Path(os.environ.get("PTO_BUILD_DIR", ROOT / "build")) / "lib"
SPACE_BYTES = 1 << 20
SLOT_BYTES = 1 << 17

TYPES = {
    "f32": ("float", np.float32),
    "f16": ("half", np.float16),
    "bf16": ("bfloat16_t", ml_dtypes.bfloat16),
    "e4m3": ("float8_e4m3_t", ml_dtypes.float8_e4m3fn),
    "e5m2": ("float8_e5m2_t", ml_dtypes.float8_e5m2),
    "e8m0": ("float8_e8m0_t", ml_dtypes.float8_e8m0fnu),
    "e2m1": ("float4_e2m1x2_t", ml_dtypes.float4_e2m1fn),
    **{f"i{n}": (f"int{n}_t", np.dtype(f"int{n}").type) for n in (8, 16, 32, 64)},
    **{f"u{n}": (f"uint{n}_t", np.dtype(f"uint{n}").type) for n in (8, 16, 32, 64)},
}

# The order of the boxes, the order inside one, and its size in bytes.
LAYOUTS = {
    "nd": ("RowMajor", "NoneBox", 512),
    "dn": ("ColMajor", "NoneBox", 512),
    "nz": ("ColMajor", "RowMajor", 512),
    "zn": ("RowMajor", "ColMajor", 512),
    "zz": ("RowMajor", "RowMajor", 512),
    "acc": ("ColMajor", "RowMajor", 1024),
    "mx_a": ("RowMajor", "RowMajor", 32),
    "mx_b": ("ColMajor", "ColMajor", 32),
}
LARGEST = {"m": 32, "n": 96, "k": 64}


def compile_library(source, folder, *flags, compiler="g++", has_rules=False):
    flags += () if has_rules else ("-DPTO_NO_DEVICE_RULES",)
    (folder / "kernels.cpp").write_text(source)
    strict = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-nostdinc++", "-fno-exceptions"]
    link = ["-shared", "-fPIC", "-nostdlib", f"-L{LIBRARIES}", "-lpto_runtime"]
    command = [compiler, *strict, *flags, f"-I{INCLUDE}", "kernels.cpp", *link, "-o", "kernels.so"]
    subprocess.run(command, cwd=folder, check=True)
    runtime()
    return ctypes.CDLL(str(folder / "kernels.so"))


def runtime():
    library = ctypes.CDLL(str(LIBRARIES / "libpto_runtime.so"))
    library.pto_core_create.restype = ctypes.c_void_p
    library.pto_core_leave.restype = ctypes.c_char_p
    return library


def run_on_core(function, *arrays):
    """Calls a kernel with the arrays' addresses, and returns its fault or None."""
    library = runtime()
    core = ctypes.c_void_p(library.pto_core_create((ctypes.c_size_t * 16)(*[SPACE_BYTES] * 16)))
    library.pto_core_enter(core, 0, 1)
    function(*(ctypes.c_void_p(array.ctypes.data) for array in arrays))
    fault = library.pto_core_leave(core)
    library.pto_core_destroy(core)
    return fault and fault.decode()


@dataclass(frozen=True)
class Operand:
    """A tile, or a strided window on global memory. Valid extents are formulas of m, n and k."""

    type: str = "T"
    rows: str = "m"
    cols: str = "n"
    space: str = "Vec"
    layout: str = "nd"
    pad: str = "Null"
    values: object = None  # (rng, shape, sizes) -> an array

    def of(self, element):
        return replace(self, type=element) if self.type == "T" else self

    @property
    def dtype(self):
        return np.dtype(TYPES[self.type][1])

    def valid(self, sizes):
        return tuple(int(eval(formula, dict(sizes))) for formula in (self.rows, self.cols))

    @property
    def box(self):
        _, inner, size = LAYOUTS[self.layout]
        bits = 4 if self.type == "e2m1" else 8 * self.dtype.itemsize
        line = {1024: 16, 32: 2}.get(size, 256 // bits)
        return {"NoneBox": (1, 1), "RowMajor": (16, line), "ColMajor": (line, 16)}[inner]

    @property
    def shape(self):
        shape = self.valid(LARGEST)
        if self.space == "Global":
            return shape[0] + 1, shape[1] + 6
        block = 32 // self.dtype.itemsize
        units = {"nd": (1, block), "dn": (block, 1)}.get(self.layout, self.box)
        return tuple(-(-size // unit) * unit for size, unit in zip(shape, units, strict=True))

    def order(self):
        """For each stored element, its index in the row-major matrix."""
        (rows, cols), (height, width) = self.shape, self.box
        outer, inner, _ = LAYOUTS[self.layout]
        boxes = np.arange(rows * cols).reshape(rows // height, height, cols // width, width)
        axes = ((0, 2) if outer == "RowMajor" else (2, 0)) + (
            (3, 1) if inner == "ColMajor" else (1, 3)
        )
        return boxes.transpose(axes).ravel()

    def pack(self, matrix):
        data = matrix.ravel()[self.order()].view(np.uint8)
        return data[::2] | data[1::2] << 4 if self.type == "e2m1" else data

    def unpack(self, data):
        if self.type == "e2m1":
            data = np.stack([data & 15, data >> 4], axis=1).ravel()
        return data.view(self.dtype)[np.argsort(self.order())].reshape(self.shape)

    def declare(self, name, index):
        """C++ that makes the operand from p<index>, and C++ that writes it back there."""
        element, (rows, cols) = TYPES[self.type][0], self.shape
        extents, data = f"valid[{2 * index}], valid[{2 * index + 1}]", f"p{index}"
        alias = name.upper()
        if self.space == "Global":
            strides = f"{cols}, 1" if self.layout == "nd" else f"1, {rows}"
            shape = f"Shape<1, 1, 1, -1, -1>, Stride<0, 0, 0, {strides}>"
            kind = f"GlobalTensor<{element}, {shape}, Layout::{self.layout.upper()}>"
            arguments = f"({element} *){data}, {{{extents}}}"
            return f"using {alias} = {kind}; {alias} {name}({arguments});", ""
        outer, inner, size = LAYOUTS[self.layout]
        kind = (
            f"Tile<TileType::{self.space}, {element}, {rows}, {cols}, BLayout::{outer}, -1, -1, "
            f"SLayout::{inner}, {size}, PadValue::{self.pad}>"
        )
        address = 0 if self.space in ("ScaleLeft", "ScaleRight") else index * SLOT_BYTES
        size = f"{name}.GetSizeInBytes()"
        return (
            f"using {alias} = {kind}; {alias} {name}({extents}); TASSIGN({name}, {address});"
            f" __builtin_memcpy((void *){name}.data(), {data}, {size});",
            f"__builtin_memcpy({data}, {name}.data(), {size});",
        )


def kernel_source(name, statement, operands):
    parts = [operand.declare(key, i) for i, (key, operand) in enumerate(operands.items())]
    parameters = "".join(f", void *p{i}" for i in range(len(operands)))
    body = [before for before, _ in parts] + [statement + ";"] + [after for _, after in parts]
    return (
        f'extern "C" void {name}(const int64_t *valid{parameters}) {{\n' + "\n".join(body) + "\n}\n"
    )
