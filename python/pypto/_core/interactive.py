"""The texts that code without a file may have come from."""

import contextlib
import itertools
import os
import sys
from collections.abc import Iterator


def _typed_definitions() -> Iterator[str]:
    """At the prompt, each statement is compiled alone, and a blank line is not in the history."""
    readline = sys.modules.get("readline")
    if readline is None:
        return
    count = readline.get_current_history_length()
    lines = [readline.get_history_item(at + 1) or "" for at in range(count)]
    lines = "\n".join(lines).splitlines()
    for start in reversed(range(len(lines))):
        if lines[start].startswith(("@", "def ")):
            head = next((at for at in range(start, len(lines)) if lines[at][:4] == "def "), start)
            body = itertools.takewhile(lambda line: line[:1] in " \t)", lines[head + 1 :])
            yield "\n".join([*lines[start : head + 1], *body, ""])


def texts() -> Iterator[str]:
    """The latest first."""
    if sys.argv[:1] == ["-c"]:
        yield from sys.orig_argv[-len(sys.argv) :][:1]
    if sys.argv[:1] in ([""], ["-"]):
        with contextlib.suppress(OSError):  # a terminal
            yield os.pread(0, os.fstat(0).st_size, 0).decode(errors="replace")
    if shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
        for cell in reversed(shell.history_manager.input_hist_raw):
            if cell.lstrip().startswith("%%"):
                yield shell.transform_cell(cell.lstrip().partition("\n")[2])
    yield from _typed_definitions()
