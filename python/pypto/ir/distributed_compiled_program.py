"""Upstream's place for these names."""

from ..language.distributed.program import DistributedCompiledProgram
from ..runtime.worker import DistributedConfig

__all__ = ["DistributedCompiledProgram", "DistributedConfig"]
