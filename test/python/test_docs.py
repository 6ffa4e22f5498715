"""The manual's samples run, and its links lead somewhere. Some pages have tests of their own."""

import ctypes
import json
import re
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "third_party/README.md", *sorted(ROOT.glob("docs/*.md"))]


def samples(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / page).read_text())


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/torch.md", "docs/debugging.md"]
)
def test_a_python_sample_passes_its_own_check(page, tmp_path):
    assert samples(page, "python")
    for number, sample in enumerate(samples(page, "python")):
        assert "assert" in sample
        (file := tmp_path / f"sample{number}.py").write_text(sample)
        runpy.run_path(str(file))


@pytest.mark.parametrize("page", ["docs/dialects.md", "docs/isa.md"])
def test_a_whole_function_compiles(page):
    [sample] = [text for text in samples(page, "mlir") if "func.func" in text]
    command = [ROOT / "build/bin/pto-opt", "--pto-pipeline"]
    lowered = subprocess.run(command, input=sample, capture_output=True, text=True, check=False)
    assert "pto.set_flag" in lowered.stdout, lowered.stderr


def test_the_page_on_ranks_quotes_its_example():
    [sample] = samples("docs/ranks.md", "python")
    source = (ROOT / "examples/ring.py").read_text()
    assert [part for part in sample.split("\n\n\n") if part not in source] == []


def shell(command, folder):
    """Runs it where `runtime` and `build` are the checkout's."""
    for name in ("runtime", "build"):
        if not (folder / name).exists():
            (folder / name).symlink_to(ROOT / name)
    subprocess.run(command, shell=True, cwd=folder, check=True)


LINK = f"-Ibuild/include -Lbuild/lib -lpto_runtime -Wl,-rpath,'{ROOT}/build/lib'"


def test_the_tile_kernel_computes(tmp_path):
    (tmp_path / "kernel.cpp").write_text(samples("docs/kernels.md", "cpp")[0])
    shell(f"g++ -std=c++17 -shared -fPIC -nostdlib kernel.cpp {LINK} -o kernel.so", tmp_path)
    data = np.ones((5, 64), np.float32)
    ctypes.CDLL(tmp_path / "kernel.so").exponentiate(ctypes.c_void_p(data.ctypes.data), 4)
    np.testing.assert_allclose(data, np.repeat([[np.e]] * 4 + [[1]], 64, 1), rtol=1e-6)


def test_the_program_directory_is_built_and_run_from_c(tmp_path):
    program, command, manifest, caller = (
        samples("docs/runtime.md", language)[0] for language in ("cpp", "sh", "json", "c")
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
    [sample] = [text for text in samples("docs/extending.md", "c") if "#include" in text]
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


def test_the_attention_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tutorial.py").write_text("\n".join(samples("docs/attention.md", "python")))
    runpy.run_path("tutorial.py")
    assert list(tmp_path.glob("output/*/report.html"))
