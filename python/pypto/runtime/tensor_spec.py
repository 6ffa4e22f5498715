"""Descriptions of torch tensors to make for a run."""

import importlib
from dataclasses import dataclass
from typing import Any


@dataclass
class TensorSpec:
    """`init_value` is a number, a tensor, a function that gives one, or torch.randn."""

    name: str
    shape: list[int]
    dtype: Any
    init_value: Any = None
    is_output: bool = False

    def create_tensor(self) -> Any:
        torch, given = importlib.import_module("torch"), self.init_value
        if any(given is factory for factory in (torch.randn, torch.rand, torch.zeros, torch.ones)):
            return given(self.shape, dtype=self.dtype)
        if given is None or isinstance(given, int | float):
            return torch.full(self.shape, given or 0, dtype=self.dtype)
        return torch.as_tensor(given() if callable(given) else given, dtype=self.dtype)


@dataclass
class ScalarSpec:
    """A scalar argument, with the name of its C type."""

    name: str
    value: int | float
    ctype: str = "int64"
