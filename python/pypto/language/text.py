"""Functions and programs from text, which is run as Python to define them."""

import hashlib
import linecache
import os
import sys
from pathlib import Path

from .functions import Function, Program


def parse(code: str, filename: str | None = None) -> Function | Program:
    """The one function or program that the text defines. `pl` needs no import there."""
    name = filename or f"<pl.parse {hashlib.sha256(code.encode()).hexdigest()[:12]}>"
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
    names: dict[str, object] = {"__name__": "<text>", "pl": sys.modules[__package__]}
    exec(compile(code, name, "exec", dont_inherit=True), names)
    found = [value for value in names.values() if isinstance(value, Program | Function)]
    found = [value for value in found if isinstance(value, Program)] or found
    if len(found) != 1:
        listed = ", ".join(value.name for value in found) or "none"
        raise ValueError(f"the text must define one @pl.function or @pl.program, but has {listed}")
    found[0].text = code
    return found[0]


def loads(filepath: str | os.PathLike[str]) -> Function | Program:
    """Reads a function or a program from a file of its Python source."""
    return parse(Path(filepath).read_text(encoding="utf-8"), os.fspath(filepath))
