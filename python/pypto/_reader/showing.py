"""How a running kernel's values reach `pypto.debug`. A label is a kind of message, then a text."""

import functools
from collections.abc import Mapping

from . import graph

NOTHING = object()  # in place of a value, for a label alone


@functools.singledispatch
def send(builder: graph.Graph, label: str, value: object = NOTHING) -> bool:
    """Each language registers its own. False, having built nothing, for a value it cannot send."""
    raise NotImplementedError


def show(label: str, value: object = NOTHING) -> bool:
    return send(graph.current(), label, value)


def say(kind: str, values: tuple[object, ...]) -> None:
    """Each run-time value goes with the words before it, and `kind` with those at the end."""
    words = list[str]()
    for value in values:
        if not isinstance(value, int) and show(f"word {' '.join(words)}", value):
            words.clear()
        else:
            words.append(str(value))
    show(f"{kind} {' '.join(words)}")


def print(*values: object) -> None:
    """Prints at run time in any of the languages, where `print` does so while compiling.

    After the file, the line and any task and block, it shows the valid regions of tensors and
    tiles, integers and any other objects.
    """
    say("print", values)


def stop(variables: Mapping[str, object]) -> None:
    for name, value in variables.items():
        if name.isidentifier():
            show(f"variable {name}", value)
    show("breakpoint")
