"""Adds an example to the docstrings of a language's functions."""

import functools
import re
import textwrap
from collections.abc import Mapping
from types import ModuleType

# By where an example stands, and then by the functions that it serves. `$` is a function's name.
Table = Mapping[str, Mapping[str, str]]


def attach(language: ModuleType, prefix: str, table: Table, operands: Mapping[str, str]) -> None:
    """Each example begins by defining those of the `operands` that it uses, in their order."""
    for place, examples in table.items():
        for names, code in examples.items():
            code = textwrap.dedent(code).strip()
            for name in reversed(list(operands)):
                if name in re.findall(r"(?<![\w.])\w+\b(?!=)", code):
                    code = f"{name} = {operands[name]}\n{code}"
            example = f"\n\nExample, {place}:\n\n{textwrap.indent(code, '    ')}"
            for name in names.split():
                function = functools.reduce(getattr, name.split("."), language)
                first, _, rest = (function.__doc__ or "").partition("\n")
                text = f"{first}\n{textwrap.dedent(rest)}".rstrip()
                function.__doc__ = text + example.replace("$", f"{prefix}.{name}")
