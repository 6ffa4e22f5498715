"""Runs the compiler on a module, as the options ask."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import _ptoc

from . import ir
from .arguments import HostTensor
from .errors import CompileWarning, Diagnostic
from .monitor import Monitor
from .options import Options
from .settings import CompStage

_LAST_LEVELS = {
    CompStage.TENSOR_GRAPH: "tensor",
    CompStage.TILE_GRAPH: "tile",
    CompStage.EXECUTE_GRAPH: "exec",
    CompStage.CODEGEN_INSTRUCTION: "cpp",
}

# PyPTO's names for the passes that have a counterpart here.
_PASS_NAMES = {
    "RemoveRedundantReshape": "pto-simplify-tensors",
    "RemoveRedundantOp": "pto-simplify-tensors",
    "AutoCast": "pto-legalize-types",
    "InferMemoryConflict": "pto-resolve-conflicts",
    "ExpandFunction": "pto-expand-tiles",
    "AssignMemoryType": "pto-assign-spaces",
    "GraphPartition": "pto-fuse-grids",
    "L1CopyInReuseMerge": "pto-plan-l1-reuse",
    "NBufferMerge": "pto-nbuffer",
    "SubgraphToFunction": "pto-partition",
    "GlobalMemoryReuse": "pto-reuse-workspace",
    "OoOSchedule": "pto-schedule",
    "InsertSync": "pto-insert-sync",
}


def _passes(names: Iterable[str] | None) -> list[str]:
    return [_PASS_NAMES.get(name, name) for name in names or ()]


def stops_early(options: Options) -> bool:
    """Whether a call is to compile without running."""
    return options.compile_stage not in (None, CompStage.ALL_COMPLETE)


def keeps_files(options: Options) -> bool:
    """Whether the user has asked to see what the compiler makes."""
    return stops_early(options) or bool(options.compile_debug_mode or options.dump_pass_graph)


def dumps_passes(options: Options) -> bool:
    """The report of a profiled run shows them too."""
    profiled = options.runtime_debug_mode in (1, 2)
    return bool(options.compile_debug_mode or options.dump_pass_graph or profiled)


def run(
    module: _ptoc.Module,
    name: str,
    directory: Path,
    options: Options,
    hosts: Sequence[HostTensor],
    observe: Callable[[bytes], None] | None = None,
) -> list[Diagnostic]:
    """Fills the directory, and gives the warnings.

    Passes are verified on `hosts`, and `observe` gets what was observed, even after an error.
    """
    try:
        with ir.reported(), Monitor(name, options) as monitor:
            found = module.compile(
                os.fsencode(directory),
                options.target,
                os.fsencode(options.cxx or ""),
                os.fsencode(options.isa_root or ""),
                _LAST_LEVELS.get(options.value("compile_stage")),
                ",".join(_passes(options.disabled_passes)) or None,
                dumps_passes(options),
                list(hosts) if options.enable_pass_verify else [],
                options.value("pass_verify_error_tol"),
                monitor,
            )
    finally:
        if observe and (record := directory / "observed.f64").exists():
            observe(record.read_bytes())
            record.unlink()
    if options.dump_pass_graph and not options.compile_debug_mode:
        found += _keep_dumps(directory / "passes", _passes(options.dump_pass_graph))
    return found


def assemble(module: _ptoc.Module) -> str:
    """The tile C++ of a module of the pto dialect. Spends the module."""
    with ir.reported():
        return module.assemble()


def _keep_dumps(folder: Path, wanted: Sequence[str]) -> list[Diagnostic]:
    """Keeps the modules before and after each wanted pass."""
    files = sorted(folder.glob("*.mlir"))
    names = [file.stem.partition("-")[2] for file in files]
    for at, file in enumerate(files):
        if not any(name in wanted for name in names[at : at + 2]):
            file.unlink()
    listed = ", ".join(dict.fromkeys(names))
    missing = [name for name in wanted if name not in names]
    return [("", 0, 0, f"dump_pass_graph: '{name}' is not among {listed}") for name in missing]


def warn(found: Iterable[Diagnostic]) -> None:
    for file, line, _, message in found:
        warnings.warn_explicit(message, CompileWarning, file or "pypto", line)
