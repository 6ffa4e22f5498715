"""Looks at the values that a compiled kernel computes: prints, records, compares and steps."""

from .._reader.showing import print
from .comparing import Finding, compare
from .recording import Recording, record, run, step
from .values import Value

__all__ = ["Finding", "Recording", "Value", "compare", "print", "record", "run", "step"]
