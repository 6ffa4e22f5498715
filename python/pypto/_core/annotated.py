"""The spelling of an annotation that type checkers accept."""

from typing import Annotated, Any, get_origin


def subscripted(annotation: Any) -> Any:
    """`Annotated[T, a, b]` is `T[a, b]`, and anything else is itself."""
    if get_origin(annotation) is not Annotated:
        return annotation
    origin, given = annotation.__origin__, annotation.__metadata__
    if not getattr(origin, "__module__", "").startswith("pypto"):
        return origin
    return origin[given if len(given) > 1 else given[0]]
