"""Runs the RUN lines of every .mlir, .pto and .test file: lit -sv test -Dbuild=build."""

import os
from pathlib import Path

import lit.formats

config = globals()["config"]
params = globals()["lit_config"].params
source = Path(__file__).resolve().parent
build = Path(params.get("build", source.parent / "build")).resolve()
llvm = params.get("llvm", "/usr/lib/llvm-22/bin")
tosa = "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor"

config.name = "ptoc"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".pto", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "lit")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), llvm, os.environ["PATH"]])
config.recursiveExpansionLimit = 2
if params.get("preload"):
    config.available_features.add("sanitized")
config.substitutions += [
    ("%check-values", f"%python {source}/run/check_values.py %s %t"),
    ("%python", params.get("python", str(source.parent / ".venv/bin/python"))),
    ("%lower-tosa", f"mlir-opt --pass-pipeline='builtin.module(func.func({tosa}))'"),
    ("%plugin-host", f"env LD_PRELOAD={params.get('preload', '')} mlir-opt"),
    ("%plugin", str(build / "lib/libptoc_mlir.so")),
    ("%include", str(source.parent / "runtime/include")),
    ("%build", str(build)),
    ("%llvm", llvm),
    ("%tests", str(source)),
]
