"""Operator builds: headers for the host's tiling code, and a kernel for each tiling key."""

from .pypto_compile import generate_binary_headers, prepare_binary_headers, pypto_compile_op

__all__ = ["generate_binary_headers", "prepare_binary_headers", "pypto_compile_op"]
