"""Options, and the scopes in which they hold."""

import contextlib
import contextvars
import enum
import functools
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, ParamSpec, TypeVar

import _ptoc

from . import source
from .errors import CompileError, Error, UnsupportedError
from .objects import Opaque

P = ParamSpec("P")
R = TypeVar("R")


class RunMode(enum.IntEnum):
    NPU = 0
    SIM = 1


class Options(NamedTuple):
    """None leaves the choice to an outer scope, the environment or the compiler."""

    target: str | None = None
    num_threads: int | None = None
    cache_dir: str | None = None
    cxx: str | None = None
    check: bool | None = None
    run_mode: RunMode | None = None
    stitch_function_max_num: int | None = None
    device_sched_mode: int | None = None
    vec_tile_shapes: tuple[int, ...] | None = None
    cube_tile_shapes: tuple[int, ...] | None = None  # L0 and L1 for m, then k, then n


_current = contextvars.ContextVar("pypto options", default=Options())  # noqa: B039 (immutable)
current = _current.get


def _count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not 0 < int(value) < 1 << 31:
        raise CompileError(f"{name} wants a positive 32-bit integer, not {value!r}")
    return int(value)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not value or "\0" in os.fsdecode(value):
        raise CompileError(f"{name} wants a string, not {value!r}")
    return os.fsdecode(value)


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise CompileError(f"{name} wants True or False, not {value!r}")
    return value


def _sched_mode(name: str, value: Any) -> int:
    if value not in (0, 1):
        raise UnsupportedError(f"{name}={value!r} is not supported; use 0 or 1")
    return int(value)


def _run_mode(name: str, value: Any) -> RunMode:
    if value not in list(RunMode):
        raise CompileError(f"{name} wants RunMode.NPU or RunMode.SIM, not {value!r}")
    return RunMode(value)


def _vec_tile(name: str, value: Any) -> tuple[int, ...]:
    if not isinstance(value, list | tuple) or not 1 <= len(value) <= _ptoc.MAX_RANK:
        raise CompileError(f"{name} wants 1 to {_ptoc.MAX_RANK} sizes, not {value!r}")
    return tuple(_count(name, size) for size in value)


def _cube_tile(name: str, value: Any) -> tuple[int, ...]:
    pairs: Any = value if isinstance(value, list | tuple) and len(value) == 3 else [None]
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise CompileError(f"{name} wants an [L0, L1] pair for each of m, k and n, not {value!r}")
    return tuple(_count(name, size) for pair in pairs for size in pair)


def _always_on(name: str, value: Any) -> None:
    if value is not True:
        raise UnsupportedError(f"{name}={value!r} is not supported: it is always on")


_Check = Callable[[str, Any], object]

# Each check gives the value for the field of Options that has the option's name, if there is one.
_SINGLE: dict[str, _Check] = {
    "target": _text,
    "num_threads": _count,
    "cache_dir": _text,
    "cxx": _text,
    "check": _switch,
    "vec_tile_shapes": _vec_tile,
    "cube_tile_shapes": _cube_tile,
}
_GROUPS: dict[str, dict[str, _Check]] = {
    "runtime_options": {
        "run_mode": _run_mode,
        "stitch_function_max_num": _count,
        "device_sched_mode": _sched_mode,
    },
    "pass_options": {"enable_slice": _always_on},
    "codegen_options": {},
    "debug_options": {},
    "host_options": {},
    "operation_options": {},
    "verify_options": {},
}


def _checked(given: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    for name, value in given.items():
        if name not in _SINGLE and name not in _GROUPS:
            raise UnsupportedError(f"the option '{name}' is not supported")
        if value is None:
            continue
        if name in _SINGLE:
            yield name, _SINGLE[name](name, value)
            continue
        if not isinstance(value, Mapping):
            raise CompileError(f"{name} wants a dict, not {value!r}")
        for key, setting in value.items():
            if key not in _GROUPS[name]:
                raise UnsupportedError(f"the option '{key}' of {name} is not supported")
            yield key, _GROUPS[name][key](key, setting)


def updated(options: Options, given: Mapping[str, Any]) -> Options:
    """The options with those given as keywords, to `jit` or `options`, laid over them."""
    if not given:
        return options
    fields: dict[str, Any] = {k: v for k, v in _checked(given) if k in Options._fields}
    return options._replace(**fields)


def set_options(**given: Any) -> None:
    """Sets options until the end of the `options` scope, kernel, run-time loop or branch."""
    try:
        _current.set(updated(current(), given))
    except Error as error:
        # Within a kernel, the evaluator knows the line.
        raise error.at(source.caller() if invoke.get() is _call else None) from None


def set_pass_options(**given: Any) -> None:
    set_options(pass_options=given)


def reset_options() -> None:
    """Returns every option to its default."""
    _current.set(Options())


@contextlib.contextmanager
def scope(options: Options) -> Iterator[None]:
    token = _current.set(options)
    try:
        yield
    finally:
        _current.reset(token)


class options(Opaque):
    """Options that hold within a `with` statement, or during each call of a decorated function."""

    def __init__(self, **given: Any) -> None:
        self._given = given
        self._outer: list[Options] = []

    def __enter__(self) -> None:
        outer = current()
        set_options(**self._given)
        self._outer.append(outer)

    def __exit__(self, *exception: object) -> None:
        _current.set(self._outer.pop())

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def scoped(*args: P.args, **kwargs: P.kwargs) -> R:
            with scope(current()):
                set_options(**self._given)
                return invoke.get()(function, args, kwargs)  # type: ignore[no-any-return]

        return scoped


def _call(function: Any, args: Any, kwargs: Any) -> Any:
    return function(*args, **kwargs)


# How ptoc calls a user's function. While a kernel is being read, that means reading it too.
invoke: contextvars.ContextVar[Callable[[Any, Any, Any], Any]] = contextvars.ContextVar(
    "pypto invoke", default=_call
)


@functools.cache
def warn_of_simulation() -> None:
    warnings.warn("RunMode.NPU: there is no device, so the target is simulated", stacklevel=2)
