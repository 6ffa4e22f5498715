"""Where programs look for this exception."""

from ..language.entry import PartialCodegenError

__all__ = ["PartialCodegenError"]
