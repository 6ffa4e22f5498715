"""Compiles a kernel with the vendor's compiler, and calls it through ctypes."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

import torch

SOURCES = Path(__file__).with_name("csrc")


def load(name):
    """The function call_NAME of csrc/NAME.cpp, taking a number of blocks and then its arguments."""
    include = f"-I{os.environ['ASCEND_TOOLKIT_HOME']}/include"
    flags = ["-xcce", "--npu-arch=dav-2201", "-DMEMORY_BASE", "-O2", "-std=c++17", include]
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/{name}.so"
        command = ["bisheng", "-fPIC", "-shared", *flags, SOURCES / f"{name}.cpp", "-o", library]
        subprocess.run(command, check=True)
        function = ctypes.CDLL(library)[f"call_{name}"]

    def convert(value):
        if isinstance(value, torch.Tensor):
            return ctypes.c_void_p(value.data_ptr())
        return ctypes.c_float(value) if isinstance(value, float) else value

    return lambda blocks, *args: function(blocks, torch.npu.current_stream(), *map(convert, args))
