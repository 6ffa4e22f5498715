"""For programs that define operations of their own."""

from .frontend import function as op_wrapper

__all__ = ["op_wrapper"]
