"""One a2a3 core of the runtime, with its memory as NumPy arrays."""

import ctypes
import os
from pathlib import Path

import numpy as np

BUILD = Path(os.environ.get("PTO_BUILD_DIR", Path(__file__).resolve().parents[2] / "build"))
SPACES = {"vec": 192, "mat": 512, "left": 64, "right": 64, "acc": 128, "bias": 1, "scaling": 2}

runtime = ctypes.CDLL(str(BUILD / "lib/libpto_runtime.so"))
runtime.pto_core_create.restype = runtime.pto_cce_place.restype = ctypes.c_void_p
runtime.pto_core_leave.restype = ctypes.c_char_p


class Core:
    """Its memory starts as all ones, which is NaN."""

    def __init__(self):
        sizes = [kibibytes << 10 for kibibytes in SPACES.values()]
        self._core = ctypes.c_void_p(runtime.pto_core_create((ctypes.c_size_t * 16)(*sizes)))
        self._spaces = {}
        runtime.pto_core_enter(self._core, 0, 1)
        for number, (name, size) in enumerate(zip(SPACES, sizes, strict=True)):
            start = runtime.pto_cce_place(number, ctypes.c_uint64(0), None, 0)
            self._spaces[name] = np.frombuffer((ctypes.c_uint8 * size).from_address(start), "u1")
            self._spaces[name][:] = 255
        runtime.pto_core_leave(self._core)

    def close(self):
        runtime.pto_core_destroy(self._core)

    def put(self, address, array, space="vec"):
        data = np.ascontiguousarray(array).ravel().view("u1")
        self._spaces[space][address : address + data.size] = data

    def get(self, address, dtype, *shape, space="vec"):
        size = np.prod(shape) * np.dtype(dtype).itemsize
        return self._spaces[space][address : address + size].view(dtype).reshape(shape).copy()

    def run(self, function, *arrays):
        """Calls `function(void **)` with the arrays' addresses. Gives its fault, or ""."""
        runtime.pto_core_enter(self._core, 0, 1)
        function((ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays)))
        return (runtime.pto_core_leave(self._core) or b"").decode()
