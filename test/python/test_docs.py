"""The manual's samples run, and its links lead somewhere. Some pages have tests of their own."""

import re
import runpy
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "third_party/README.md", *sorted(ROOT.glob("docs/*.md"))]


def samples(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / page).read_text())


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_a_python_sample_passes_its_own_check(page, tmp_path):
    [sample] = samples(page, "python")
    assert "assert " in sample
    (tmp_path / "sample.py").write_text(sample)
    runpy.run_path(str(tmp_path / "sample.py"))


@pytest.mark.parametrize("page", ["docs/dialects.md", "docs/isa.md"])
def test_a_whole_function_compiles(page):
    [sample] = [text for text in samples(page, "mlir") if "func.func" in text]
    command = [ROOT / "build/bin/pto-opt", "--pto-pipeline"]
    lowered = subprocess.run(command, input=sample, capture_output=True, text=True, check=False)
    assert "pto.set_flag" in lowered.stdout, lowered.stderr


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
