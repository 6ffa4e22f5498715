"""Checks that WRITTEN uses every op of the chips, and that PRINTED spells each as WRITTEN does."""

import re
import subprocess
import sys
from pathlib import Path

WITHOUT_CPP = {"tselc"}  # tested where it is refused
# These need a2a3, two results or a FIFO of their own, and are run by test_assembled_ops.py.
RUN_ELSEWHERE = {"taddrelu", "get_validshape", "declare_global", "tpush.fixpipe"}
RUN_ELSEWHERE |= {
    "talloc",
    "talloc_to_aiv",
    "talloc_to_aic",
    "set_quant_scalar",
    "set_quant_vector",
}
RUN_ELSEWHERE.add("show")  # by the debugger


def op_lines(path):
    """The ops of a file, with aliases expanded and without what printing may change."""
    text = Path(path).read_text()
    text = re.sub(r"!pto\.(multi_)?tile_buf<([^<>]|<[^<>]*>)*>", "TILE", text)
    for name, meaning in re.findall(r"^(!\w+) = (.*)$", text, re.MULTILINE):
        text = re.sub(name + r"\b", meaning, text)
    text = re.sub(r"%\w+", "%", text)
    return re.findall(r"^ *((?:% = )?pto\..*)$", text, re.MULTILINE)


written, printed = op_lines(sys.argv[1]), op_lines(sys.argv[2])
for before, after in zip(written, printed, strict=True):
    assert before == after, f"\nwritten: {before}\nprinted: {after}"

page = subprocess.run(["pto-as", "--list-ops"], check=True, capture_output=True, text=True).stdout
page = page.partition("## Below the tile level")[0]
known = set(re.findall(r"^\| `([\w.]+)`(?!.*cpu only)", page, re.MULTILINE)) | {
    "section.cube",
    "section.vector",
}
used = {re.search(r"pto\.([\w.]+)", line).group(1) for line in written}
assert used | WITHOUT_CPP | RUN_ELSEWHERE == known, known - used
