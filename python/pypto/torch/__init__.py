"""ptoc in PyTorch: a backend for torch.compile, and kernels as operators."""

from .compiled import backend
from .operators import custom_op

__all__ = ["backend", "custom_op"]
