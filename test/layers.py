"""Checks that folders depend one way: a file includes only from its own and from lower layers."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Lowest first. The folders of one layer do not include each other. A file belongs to the longest
# of these that holds it.
LAYERS = [
    "runtime/include",
    "runtime/machine",
    "runtime/tile",
    "runtime/task runtime/cce",
    "runtime/vf",
    "runtime/check",
    "runtime/model",
    "runtime/profile",
    "runtime/comm runtime/launch",
    "include",
    "core/support core/bridge",
    "core/ir",
    "core/target",
    "core/rewrite",
    "dialects/common",
    "dialects/pto dialects/tensor",
    "dialects/tile",
    "dialects/block",
    "dialects/exec",
    "lib/index lib/migrate lib/bytecode lib/interpret",
    "lib/analysis",
    "lib/passes lib/emit",
    "lib/passes/tile lib/passes/isa lib/passes/import",
    "lib/passes/tensor lib/passes/block lib/passes/lower lib/passes/loops",
    "lib/passes/exec",
    "lib/driver lib/assembler lib/report",
]

# The trees whose files must all be in a layer, and where `#include "..."` looks.
TREES = ["runtime", "include", "core", "dialects", "lib"]
SEARCH_PATH = ["runtime/include", "runtime", "include", "core", "dialects", "lib"]

LEVELS = {ROOT / name: level for level, layer in enumerate(LAYERS) for name in layer.split()}
INCLUDE = re.compile(r'\s*#\s*include\s*"(.+)"')


def folder_of(file: Path) -> Path | None:
    return next((folder for folder in file.parents if folder in LEVELS), None)


def resolve(file: Path, name: str) -> Path | None:
    """None for a header of the system's, or a generated one."""
    places = [file.parent, *(ROOT / place for place in SEARCH_PATH)]
    return next(((place / name).resolve() for place in places if (place / name).is_file()), None)


def faults_of(file: Path) -> list[str]:
    own = folder_of(file)
    shown = file.relative_to(ROOT)
    if own is None:
        return [f"{shown}: its folder has no layer in test/layers.py"]
    faults = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        header = match and resolve(file, match[1])
        other = header and folder_of(header)
        if other and other != own and LEVELS[other] >= LEVELS[own]:
            low, high = own.relative_to(ROOT), other.relative_to(ROOT)
            faults.append(f"{shown}:{number}: {low} may not include {high}, which is not below it")
    return faults


if __name__ == "__main__":
    suffixes = {".c", ".h", ".cpp", ".hpp", ".def"}
    files = sorted(f for tree in TREES for f in (ROOT / tree).rglob("*") if f.suffix in suffixes)
    sys.exit("\n".join(fault for file in files for fault in faults_of(file)) or None)
