"""Builds the manual into a site: the pages of docs/, and a reference generated from the code."""

import argparse
import inspect
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import ptoc
import pypto
import pypto.language as pl
import pypto.language.distributed as pld
import pypto_pro.language as pro

ROOT = Path(__file__).resolve().parents[2]
TOOLS = "pto-as", "pto-bc", "pto-cc", "pto-run"
CONFIGURATION = """
project = "ptoc"
extensions = ["myst_parser"]
myst_heading_anchors = 3
html_theme = "furo"
html_show_copyright = False
suppress_warnings = ["misc.highlighting_failure"]
"""


def _output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def _tool(name: str, *words: str) -> str:
    return _output(Path(ptoc.prefix(), "bin", name), *words)


def _listing(text: str, language: str = "text") -> str:
    return f"```{language}\n{text.strip()}\n```\n"


def _functions(title: str, namespaces: dict[str, Any]) -> Iterator[str]:
    """The public functions, which are those with examples, each under its first name."""
    yield f"# `{title}`\n"
    seen = set()
    for prefix, namespace in namespaces.items():
        for name in sorted(vars(namespace)):
            member = getattr(namespace, name)
            if name[0] == "_" or not callable(member) or member in seen:
                continue
            if "\nExample, " in (text := inspect.getdoc(member) or ""):
                seen.add(member)
                signature = str(inspect.signature(member))
                signature = re.sub(r"(?<=[:>] )'([^']*)'", r"\1", signature)
                signature = re.sub(r"\b[a-z_]+\.[\w.]*\.|<(?=\w+\.\w+:)|: \d+>", "", signature)
                yield f"## {prefix}{name}\n\n{_listing(name + signature)}\n{text}\n"


def _dialect(folder: str, mlir: Path) -> str:
    folders = mlir / "include", ROOT / "core", ROOT / "dialects", ROOT / "build/dialects" / folder
    includes = [f"-I{path}" for path in folders]
    ops = ROOT / "dialects" / folder / "Ops.td"
    text = _output(mlir / "bin/mlir-tblgen", "-gen-dialect-doc", *includes, ops)
    return re.sub(r"(?m)^(#+ .*?) \(.*\)$|^\[TOC\]$", r"\1", text)


def _passes() -> str:
    listed = re.findall(r"(?m)^ +--(pto-\S+) +- +(.*)", _tool("pto-opt", "--help"))
    rows = "".join(f"| `{name}` | {summary} |\n" for name, summary in dict(listed).items())
    return f"# Passes\n\n| Flag of `pto-opt` | What it does |\n|---|---|\n{rows}"


@pypto.jit
def layer(x: pypto.Tensor, weight: pypto.Tensor, out: pypto.Tensor) -> None:
    out[:] = pypto.exp(pypto.matmul(x, weight, pypto.DT_FP32) * 0.5)


LEVELS = {
    "tensor": "The source, as operations on whole tensors.",
    "tile": "Each operation has become work on tiles. The matmul and its epilogue share a loop.",
    "block": "The work is a kernel, with the regions of memory that it reads and writes.",
    "exec": "The host's side: workspace, and the task that runs the kernels on a cluster's cores.",
    "isa": "The chip's instructions, with the tiles' addresses and the flags between pipes.",
}


def _lowering() -> Iterator[str]:
    x, weight = np.ones((8192, 128), np.float16), np.ones((128, 128), np.float16)
    with pypto.options(target="a2a3"):
        folder = layer.compile(x, weight, np.empty((8192, 128), np.float32))
    yield "# One kernel at every level\n\nThis is what ptoc makes of a small kernel for a2a3.\n"
    yield _listing(inspect.getsource(inspect.unwrap(layer)), "python")
    for level, meaning in LEVELS.items():
        text = _tool("pto-opt", str(folder / "ir" / f"{level}.mlir"))
        yield f"## The {level} level\n\n{meaning}\n\n{_listing(text)}"
    for file in [folder / "orchestration.cpp", *sorted(folder.glob("kernels/*.cpp"))]:
        code = re.sub(r"(?m)^#line .*\n", "", file.read_text())
        yield f"## `{file.name}`\n\n{_listing(code, 'cpp')}"


def _generated(mlir: Path) -> dict[str, str]:
    languages: dict[str, dict[str, Any]] = {
        "pypto": {"": pypto},
        "pypto.lib": {"": pypto.lib},
        "pypto.debug": {"": pypto.debug},
        "pypto.toolkit": {"": pypto.toolkit},
        "pypto.language": {"": pl, "tile.": pl.tile, "tensor.": pl.tensor, "system.": pl.system},
        "pypto.language.distributed": {"": pld, "system.": pld.system, "tensor.": pld.tensor},
        "pypto_pro.language": {"": pro, "Vf.": pro.Vf, "system.": pro.system},
    }
    flags = (f"## {tool}\n\n{_listing(_tool(tool, '--help'))}" for tool in TOOLS)
    return {
        **{name: "\n".join(_functions(name, each)) for name, each in languages.items()},
        **{f"pto_{name}": _dialect(name, mlir) for name in ("tensor", "tile", "block", "exec")},
        "pto": _tool("pto-as", "--list-ops"),
        "passes": _passes(),
        "flags": "\n".join(["# Flags of the tools\n", *flags]),
        "lowering": "\n".join(_lowering()),
    }


def _contents(title: str, pages: list[str]) -> str:
    return "\n".join(["```{toctree}", f":caption: {title}", ":hidden:", *pages, "```\n"])


def _outside_links_as_text(page: str) -> str:
    """The site holds no source files."""
    return re.sub(r"\[([^\]]*)\]\(\.\./\.\./[^)]*\)", r"\1", page)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, nargs="?", default=ROOT / "build/docs")
    site = parser.parse_args().site
    cache = (ROOT / "build/CMakeCache.txt").read_text()
    mlir = Path(re.findall(r"(?m)^MLIR_DIR:\w+=(.*)", cache)[0]).resolve().parents[2]

    source = ROOT / "build/docs-source"
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(ROOT / "docs", source)
    for page in source.glob("*/*.md"):
        page.write_text(_outside_links_as_text(page.read_text()))
    for name, text in (generated := _generated(mlir)).items():
        (source / f"{name}.md").write_text(text)
    index = (source / "index.md").read_text()
    for title, body in re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", index):
        index += "\n" + _contents(title, re.findall(r"\]\((.*?)\.md\)", body))
    (source / "index.md").write_text(index + _contents("Generated reference", [*generated]))
    (source / "conf.py").write_text(CONFIGURATION)
    command = sys.executable, "-m", "sphinx", "-q", "-W", "--keep-going", "-E", source, site
    status = subprocess.run(command).returncode
    print(os.path.relpath(site / "index.html"))
    return status


if __name__ == "__main__":
    sys.exit(main())
