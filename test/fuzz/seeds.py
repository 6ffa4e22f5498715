"""Inputs for each fuzzer to start from. Small ones run faster, and more of their mutants count."""

import functools
import io
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

import pypto

ROOT = Path(__file__).resolve().parents[2]
SPLIT = "// -----"
GENERIC = ["--mlir-print-op-generic", "--mlir-print-local-scope"]
ONE_LINE_OP = re.compile(r'^ *(?:%\S+ = )?("pto[\w.]+"\(([^)]*)\).* : \((.*)\) -> .*)$', re.M)


def _printed(modules, *flags):
    """Those that are valid, as pto-opt prints them."""
    command = [ROOT / "build/bin/pto-opt", "--split-input-file", *flags]
    text = f"\n{SPLIT}\n".join(modules).encode()
    return subprocess.run(command, input=text, capture_output=True).stdout.decode().split(SPLIT)


def _ops_alone(generic_modules):
    """A function for each op, and for each set of its attributes."""
    found = {}
    for op, operands, types in ONE_LINE_OP.findall("".join(generic_modules)):
        names = operands.split(", ") if operands else []
        types = re.findall(r"[^ ,<]+(?:<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>)?", types)
        arguments = ", ".join(f"{n}: {t}" for n, t in dict(zip(names, types, strict=False)).items())
        key = op.split("(")[0], len(names), *re.findall(r"(\w+) = ", op)
        found[key] = f"func.func @f({arguments}) {{\n{op}\nreturn\n}}\n"
    return list(found.values())


@functools.cache
def _profiled_run():
    """The text of each file in an output folder, by its path there."""

    def layer(x: pypto.Tensor([pypto.DYNAMIC, 32], pypto.DT_FP32), out: pypto.Tensor):
        out[:] = (x @ x[:32]).exp()

    x, out = np.zeros((2, 32, 32), np.float32)
    with (
        tempfile.TemporaryDirectory() as root,
        mock.patch.dict(os.environ, TILE_FWK_OUTPUT_DIR=root),
    ):
        pypto.jit(layer, target="a2a3", debug_options={"runtime_debug_mode": 1})(x, out)
        (folder,) = Path(root).iterdir()
        program = Path(json.loads((folder / "profile.json").read_text())["program"])
        return {
            str(path.relative_to(base)): path.read_text()
            for base in (folder, program)
            for path in base.rglob("*")
            if path.suffix in (".json", ".mlir", ".pto")
        }


def _modules():
    files = sorted(path for path in (ROOT / "test").rglob("*") if path.suffix in (".mlir", ".pto"))
    texts = [part for path in files for part in path.read_text().split(SPLIT)]
    texts += [text for name, text in _profiled_run().items() if not name.endswith(".json")]
    return [re.sub(r"^ *(//.*\n)?| loc\(#\w+\)|^#loc.*\n", "", t, flags=re.M) for t in texts]


def syntax():
    modules = _modules()
    generic = _printed(modules, *GENERIC)
    ops = _ops_alone(generic)
    return [*modules, *generic, *ops, *_printed(ops)]


def npy():
    for code in ("<f4", ">f8", "<f2", ">i2", "u1", "?", "V2", "<c8"):
        for version, shape in enumerate([(), (0, 4), (5,), (2, 3, 2)]):
            file = io.BytesIO()
            array = np.zeros(shape, code, order="F")
            np.lib.format.write_array(file, array, version=(version % 3 + 1, 0))
            yield file.getvalue()


def _relay_manifest():
    root = json.loads(_profiled_run()["manifest.json"]) | {"library": "relay.so"}
    root.pop("entry", None)
    for number, kernel in enumerate(root["kernels"]):
        kernel["symbol"] = f"kernel_{number}"
    for item in root["kernels"] + root.get("submits", []):
        item["location"] = "manifest.json:2"
    return root


def _json(value):
    return json.dumps(value, indent=0).replace("/", "_")


def manifest():
    compiled = _relay_manifest()
    x = {"name": "x", "dtype": "f16", "shape": [-1, 4], "format": "nz", "cache": "bypass"}
    parameters = [x, {"name": "n", "dtype": "i32"}, x | {"shape": None}, x | {"returned": True}]
    steps = ["size 0 0", "scalar 1", "constant 2", "mul 1 2", "ceildiv 0 2", "select 3 4 1"]
    sources = {"library": "absent.so", "orchestration": "manifest.json"}
    yield _json(compiled)
    yield _json(compiled | sources)
    yield _json(compiled | {"parameters": parameters, "result_sizes": [*steps, "result 5"]})


def report():
    run = _profiled_run()
    profile = _json(json.loads(run["profile.json"]) | {"program": "."})
    start = f'{profile}\f{_json(_relay_manifest())}\f{{"traceEvents": []}}\f'
    for module in _modules():
        if "pto_block." in module or "pto_tile." in module or "pto_tensor." in module:
            yield f"{start}\f{module}"
        elif "pto." in module:
            yield f"{start}{module}\f"


def swimlane():
    return [text for name, text in _profiled_run().items() if name.endswith("swimlane.json")]
