"""Looks at the values that a compiled kernel computes: prints, records, compares and steps."""

from ..frontend.showing import print
from .comparing import Finding, compare
from .recording import Recording, record, step
from .values import Value

__all__ = ["Finding", "Recording", "Value", "compare", "print", "record", "step"]
