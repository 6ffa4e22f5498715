"""The manual's samples run, and its links lead somewhere."""

import ctypes
import json
import re
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    *(ROOT / name for name in ("README.md", "CHANGELOG.md", "third_party/README.md")),
    *sorted(ROOT.glob("docs/**/*.md")),
]


def samples(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / page).read_text())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if samples(page, "python")], ids=lambda page: page.stem
)
def test_the_python_of_a_page_is_one_program_or_quotes_the_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = "".join(path.read_text() for path in ROOT.glob("examples/*.py"))
    own = [
        sample
        for sample in samples(page, "python")
        if not all(part in examples for part in sample.split("\n\n\n"))
    ]
    (tmp_path / "page.py").write_text("\n".join(own))
    runpy.run_path("page.py")


@pytest.mark.parametrize("page", ["docs/internals/architecture.md", "docs/reference/pto.md"])
def test_a_whole_function_compiles(page):
    [sample] = [text for text in samples(page, "mlir") if "func.func" in text]
    command = [ROOT / "build/bin/pto-opt", "--pto-pipeline"]
    lowered = subprocess.run(command, input=sample, capture_output=True, text=True, check=False)
    assert "pto.set_flag" in lowered.stdout, lowered.stderr


def shell(command, folder):
    """Runs it where `runtime` and `build` are the checkout's."""
    for name in ("runtime", "build"):
        if not (folder / name).exists():
            (folder / name).symlink_to(ROOT / name)
    subprocess.run(command, shell=True, cwd=folder, check=True)


LINK = f"-Ibuild/include -Lbuild/lib -lpto_runtime -Wl,-rpath,'{ROOT}/build/lib'"


def test_the_tile_kernel_computes(tmp_path):
    (tmp_path / "kernel.cpp").write_text(samples("docs/reference/instructions.md", "cpp")[0])
    shell(f"g++ -std=c++17 -shared -fPIC -nostdlib kernel.cpp {LINK} -o kernel.so", tmp_path)
    data = np.ones((5, 64), np.float32)
    ctypes.CDLL(tmp_path / "kernel.so").exponentiate(ctypes.c_void_p(data.ctypes.data), 4)
    np.testing.assert_allclose(data, np.repeat([[np.e]] * 4 + [[1]], 64, 1), rtol=1e-6)


def test_the_program_directory_is_built_and_run_from_c(tmp_path):
    program, command, manifest, caller = (
        samples("docs/reference/runtime.md", language)[0] for language in ("cpp", "sh", "json", "c")
    )
    (tmp_path / "double").mkdir()
    (tmp_path / "double/program.cpp").write_text(program)
    (tmp_path / "double/manifest.json").write_text(manifest)
    include, body = caller.split("\n", 1)
    (tmp_path / "main.c").write_text(
        f"#include <stdio.h>\n{include}\nenum {{ rows = 3 }};\n"
        f"float x[rows][128] = {{[2][127] = 21}}, y[rows][128];\n"
        f"int main(void) {{ {body} return y[2][127] != 42; }}"
    )
    shell(f"{command}clang-22 main.c {LINK} -o main && ./main", tmp_path)


def test_the_sample_pass_compiles(tmp_path):
    [sample] = [text for text in samples("docs/internals/extending.md", "c") if "#include" in text]
    (tmp_path / "pass.c").write_text(sample)
    commands = json.loads((ROOT / "build/compile_commands.json").read_text())
    command = next(entry["command"] for entry in commands if "/lib/passes/" in entry["file"])
    shell(f"{command.partition(' -o ')[0]} -fsyntax-only pass.c", tmp_path)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_to_every_page():
    broken, reached = [], set()
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`|\n    [^\n]*", "", page.read_text())
        for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = (page.parent / file).resolve() if file else page
            reached.add(target)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
    assert set(PAGES[1:]) <= reached
