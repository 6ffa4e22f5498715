"""Diagnostics: every error names the user's line and shows it."""

import linecache
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

Diagnostic: TypeAlias = tuple[str, int, int, str]  # file, line, column, message


class Location(NamedTuple):
    """A place in the user's source. The column counts UTF-8 bytes from 1; 0 is unknown."""

    file: str
    line: int
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f":{self.column}" if self.column else "")

    def describe(self, message: str) -> str:
        """The place and the message, then the line itself with a mark under the column."""
        lines = [f"{self}: {message}"]
        source = linecache.getline(self.file, self.line).rstrip()
        if text := source.lstrip():
            lines.append(f"    {text}")
            if self.column:
                before = source.encode()[: self.column - 1].decode(errors="ignore")
                lines.append(f"    {' ' * len(before.lstrip())}^")
        return "\n".join(lines)


class Error(Exception):
    """The base of ptoc's exceptions. One raised without a location is given it on the way out."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.location = location
        self.related: list[tuple[Location | None, str]] = []

    def __str__(self) -> str:
        parts = [(self.location, self.message), *self.related]
        return "\n".join(place.describe(text) if place else text for place, text in parts)

    def at(self, location: Location | None) -> Self:
        """Gives the error this location, unless it has one."""
        self.location = self.location or location
        return self


class CompileError(Error):
    """The kernel is not a valid program, or could not be built."""


class UnsupportedError(CompileError):
    """The kernel uses a name, a keyword, an option or a construct that ptoc does not offer."""


class UnsupportedNameError(UnsupportedError, AttributeError):
    """Also an AttributeError, so that `hasattr` can ask what is offered."""


class ArgumentError(Error):
    """A call's arguments do not fit the kernel's parameters."""


class RunError(Error):
    """The program stopped while it ran."""


class CompileWarning(UserWarning):
    """The program is right, but a tuning control did not do what was asked."""


class Refusing:
    """A base for objects that have only some of the attributes of PyPTO's."""

    if not TYPE_CHECKING:  # so that a type checker still refuses a misspelling

        def __getattr__(self, name):
            raise UnsupportedNameError(f"{type(self).__name__}.{name} is not supported")


def refuse_keywords(function: str, **used: object) -> None:
    """Refuses the first keyword whose value is true."""
    for keyword, value in used.items():
        if value:
            raise UnsupportedError(f"{function}: {keyword}={value!r} is not supported")


def from_diagnostics(diagnostics: Iterable[Diagnostic]) -> CompileError:
    """One exception for what the compiler reported, in the names that the user wrote."""
    parts = [
        (
            Location(file, line, column) if line else None,
            re.sub(r"^'pto_tensor\.(\w+)' (op )?", r"\1 ", message),
        )
        for file, line, column, message in diagnostics
        if not message.startswith("see current operation")
    ]
    location, message = parts[0] if parts else (None, "the compiler failed and gave no reason")
    error = (UnsupportedError if " is not supported" in message else CompileError)(
        message, location
    )
    error.related = parts[1:]
    return error


def from_failure(message: str) -> RunError:
    """The runtime's message begins with `file:line` when a line of the program is at fault.

    So does what a kernel prints before it stops itself, which is then all that a user needs; and
    what a routine says of a bad index.
    """
    _, _, printed = message.partition("the kernel stopped itself, after printing: ")
    message = re.sub(r"^task [^\n]*?: (?=[^:\n]+:\d+: the index )", "", message)
    message = printed or re.sub(r"^task \d+ '\w+' \(([^\n]+?:\d+)\): (\1: )?", r"\1: ", message)
    if found := re.fullmatch(r"([^\n]+?):(\d+)(?::(\d+))?: (.*)", message, re.DOTALL):
        file, line, column, text = found.groups()
        return RunError(text, Location(file, int(line), int(column or 0)))
    return RunError(message)
