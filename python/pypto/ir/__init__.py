"""Programs of `pypto.language` as objects: compiling them, and storing those made from text."""

import json
import os
from typing import Any

from .._core import source
from .._core.errors import ArgumentError, UnsupportedError
from ..backend import BackendType
from ..backend.chips import CoreType
from ..language import compiled, namespaces, text
from ..language.compiled import CompiledProgram
from ..language.functions import Function, Program
from ..language.types import FunctionType, MemorySpace, ParamDirection
from ..runtime.runner import OptimizationStrategy, RunConfig

__all__ = [
    "CompiledProgram",
    "CoreType",
    "Function",
    "FunctionType",
    "MemorySpace",
    "OptimizationStrategy",
    "ParamDirection",
    "Program",
    "compile",
    "deserialize",
    "serialize",
]
_FORMAT = 1


def compile(
    program: Program | Function,
    output_dir: str | os.PathLike[str] | None = None,
    strategy: OptimizationStrategy = OptimizationStrategy.Default,
    dump_passes: bool = False,
    backend_type: BackendType | None = None,
    skip_ptoas: bool = False,
    *,
    platform: str | None = None,
    profiling: bool = False,
    **settings: Any,
) -> CompiledProgram:
    """Compiles into a directory. `skip_ptoas` stops at C++; `settings` are RunConfig's."""
    if unknown := settings.keys() - RunConfig.__dataclass_fields__.keys():
        raise UnsupportedError(f"compile: '{min(unknown)}' is not supported", source.caller())
    if platform or backend_type:
        settings["platform"] = platform or BackendType(backend_type).value
    config = RunConfig(
        backend_type=backend_type,
        strategy=strategy,
        dump_passes=dump_passes,
        save_kernels_dir=None if output_dir is None else os.fspath(output_dir),
        compile_profiling=profiling,
        **settings,
    )
    return compiled.compile_declared(program, config, skip_ptoas)


def serialize(node: Function | Program) -> bytes:
    """Of what `pl.parse` or `pl.loads` made; another may depend on its module."""
    if node.text is None:
        message = "serializing what pl.parse or pl.loads did not make is not supported"
        raise UnsupportedError(message, source.caller())
    return json.dumps({"format": _FORMAT, "text": node.text}).encode()


def deserialize(data: bytes) -> Function | Program:
    """Runs the stored text as `pl.parse` does, so give it only what you would import."""
    try:
        stored = json.loads(data)
        code = stored["text"] if stored["format"] == _FORMAT else None
    except (ValueError, KeyError, TypeError):
        code = None
    if not isinstance(code, str):
        raise ArgumentError(
            f"this is not what serialize writes, in format {_FORMAT}", source.caller()
        )
    return text.parse(code)


def __getattr__(name: str) -> Any:
    namespaces.refuse("pypto.ir", name, __all__)
