"""Where programs look for this name."""

from ..runtime.runner import OptimizationStrategy

__all__ = ["OptimizationStrategy"]
