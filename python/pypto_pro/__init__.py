"""Instruction-level kernels for Ascend AI processors. The language is `pypto_pro.language`."""

from . import language

__all__ = ["language"]
