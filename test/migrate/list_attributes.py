"""Prints each op's own attributes, which are what bytecode stores by position."""

import json
import subprocess
import sys
from pathlib import Path

root, generated, mlir = map(Path, sys.argv[1:])
for definitions in sorted(root.glob("dialects/*/Ops.td")):
    folders = mlir, root / "core", root / "dialects", generated / definitions.parent.name, generated
    command = ["llvm-tblgen", "--dump-json", *(f"-I{each}" for each in folders), definitions]
    records = json.loads(subprocess.check_output(command))
    for op in map(records.get, records["!instanceof"].get("Op", [])):
        names = [trait["def"] for trait in op["traits"] if "Segments" in trait["def"]]
        for kind, name in op["arguments"]["args"]:
            if "AttrConstraint" in records[kind["def"]]["!superclasses"]:
                names.append(name)
        if names:
            print(f"{records[op['opDialect']['def']]['name']}.{op['opName']}:", *sorted(names))
