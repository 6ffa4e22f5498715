"""Where programs look for this name."""

from ..language.compiled import CompiledProgram

__all__ = ["CompiledProgram"]
