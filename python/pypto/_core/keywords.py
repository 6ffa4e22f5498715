"""Other keywords for a function's parameters, which PyPTO names differently from place to place."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any


def accepting(function: Callable[..., Any], positions: Mapping[str, int]) -> Callable[..., Any]:
    """A keyword that the function lacks stands for its parameter at that position."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        for keyword in kwargs.keys() & positions.keys():
            own = [*inspect.signature(function).parameters]
            if keyword not in own and positions[keyword] < len(own):
                kwargs[own[positions[keyword]]] = kwargs.pop(keyword)
        return function(*args, **kwargs)

    vars(call)["positions"] = positions
    return call
