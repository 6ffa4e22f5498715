"""Options, and the scopes in which they hold."""

import contextlib
import contextvars
import functools
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, ParamSpec, TypeAlias, TypeVar

from . import source
from .errors import CompileError, Error, Location, UnsupportedError
from .objects import Opaque
from .settings import GROUPS, SETTINGS, CompStage, Merging, RunMode

P = ParamSpec("P")
R = TypeVar("R")


class Options(NamedTuple):
    """A field for each of SETTINGS. None leaves the choice to the environment or the default."""

    target: str | None = None
    num_threads: int | None = None
    cache_dir: str | None = None
    cxx: str | None = None
    isa_root: str | None = None
    check: bool | None = None
    vec_tile_shapes: tuple[int, ...] | None = None
    cube_tile_shapes: tuple[int, ...] | None = None  # L0 and L1 for m, then k, then n
    enable_split_k: bool | None = None
    cpu_vec_tile_shapes: tuple[int, ...] | None = None
    cpu_cube_tile_shapes: tuple[int, ...] | None = None
    semantic_label: str | None = None
    vec_nbuffer_setting: Merging | None = None
    cube_nbuffer_setting: Merging | None = None
    cube_l1_reuse_setting: Merging | None = None
    sg_set_scope: tuple[int, bool, bool] | None = None
    auto_mix_partition: int | None = None
    ooo_sched_mode: str | None = None
    fuse_registers: bool | None = None
    disabled_passes: tuple[str, ...] | None = None
    run_mode: RunMode | None = None
    stitch_function_max_num: int | None = None
    device_sched_mode: int | None = None
    compile_stage: CompStage | None = None
    compile_debug_mode: int | None = None
    runtime_debug_mode: int | None = None
    enable_pmu_trace: bool | None = None
    dump_pass_graph: tuple[str, ...] | None = None
    enable_pass_verify: bool | None = None
    recorded: bool = False  # `pypto.debug` is watching; no setting gives this
    others: frozenset[tuple[str, object]] = frozenset()  # except those that only `value` reads

    def value(self, name: str) -> Any:
        """Any option, or else its default."""
        found = getattr(self, name) if name in _FIELDS else dict(self.others).get(name)
        return SETTINGS[name].default if found is None else found


class Site(NamedTuple):
    """Where a kernel gets the value of an option."""

    name: str
    place: str | None  # "file:line", or None for the kernel's start
    written: Any  # the value


Choices: TypeAlias = Mapping[Site, Any]  # the autotuner's, in place of the values written

# While a kernel is being read, this gives each option that it sets the value to use.
_retune: contextvars.ContextVar[Callable[[str, Any], Any] | None] = contextvars.ContextVar(
    "pypto retune", default=None
)

_FIELDS = frozenset(Options._fields)
_current = contextvars.ContextVar("pypto options", default=Options())  # noqa: B039 (immutable)
current = _current.get


def _flattened(given: Mapping[str, Any]) -> Iterator[tuple[str | None, str, Any]]:
    for name, value in given.items():
        if name not in GROUPS:
            yield None, name, value
        elif isinstance(value, Mapping):
            yield from ((name, *item) for item in value.items())
        elif value is not None:
            raise CompileError(f"{name} expects a dict, not {value!r}")


def _checked(given: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for group, name, value in _flattened(given):
        if name not in SETTINGS or SETTINGS[name].group != group:
            place = f" of {group}" if group else ""
            raise UnsupportedError(f"the option '{name}'{place} is not supported")
        if value is not None:
            yield name, SETTINGS[name].check(name, value)


def updated(options: Options, given: Mapping[str, Any]) -> Options:
    """The options with those given as keywords, to `jit` or `options`, laid over them."""
    if not given:
        return options
    fields = dict(_checked(given))
    if others := {name: fields.pop(name) for name in fields.keys() - _FIELDS}:
        fields["others"] = frozenset((dict(options.others) | others).items())
    return options._replace(**fields)


def set_options(**given: Any) -> None:
    """Sets options until the end of the `options` scope, kernel, run-time loop or branch."""
    in_kernel = invoke.get() is not _call
    try:
        for name, value in _checked(given) if in_kernel else ():
            if not SETTINGS[name].local and value != current().value(name):
                raise CompileError(f"{name} holds for a whole kernel; give it to jit")
        chosen = updated(current(), given)
        if choose := _retune.get():
            names = [name for name, _ in _checked(given) if name in _FIELDS]
            chosen = chosen._replace(**{name: choose(name, chosen.value(name)) for name in names})
        _current.set(chosen)
    except Error as error:
        raise error.at(None if in_kernel else source.caller()) from None  # the evaluator knows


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


@contextlib.contextmanager
def retuned(
    start: Options, choices: Choices, sites: list[Site] | None, locate: Callable[[], Location]
) -> Iterator[None]:
    """The scope of a kernel, with `choices` in place of what it sets. Fills in `sites`."""

    def choose(name: str, value: Any, inside: bool = True) -> Any:
        site = Site(name, "{}:{}".format(*locate()) if inside else None, value)
        if sites is not None and site not in sites:
            sites.append(site)
        return choices.get(site, value)

    if watches := bool(choices) or sites is not None:
        names = [name for name in Options._fields if name in SETTINGS and SETTINGS[name].local]
        start = start._replace(
            **{name: choose(name, getattr(start, name), False) for name in names}
        )
    token = _retune.set(choose if watches else None)
    try:
        with scope(start):
            yield
    finally:
        _retune.reset(token)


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
