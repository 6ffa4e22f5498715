"""Tunes a kernel whose tiles are its own: the search is over the integers that its source names."""

import contextlib
import inspect
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from .._core import arguments, options
from .._core.errors import CompileWarning, Error
from . import profile
from .trials import agree, copy_of

_LEAST_GAIN = 0.002
_TOLERANCES = {1: 0.25, 2: 0.03}  # by the bytes of the narrowest float argument


class Constant(NamedTuple):
    name: str
    home: MutableMapping[str, Any] | CellType

    def get(self) -> Any:
        return self.home.cell_contents if isinstance(self.home, CellType) else self.home[self.name]

    def set(self, value: int) -> None:
        if isinstance(self.home, CellType):
            self.home.cell_contents = value
        else:
            self.home[self.name] = value


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()


def _constants(function: FunctionType, seen: set[FunctionType]) -> Iterator[Constant]:
    """Of the function, and of those of its module that it names."""
    seen.add(function)
    code, module = function.__code__, function.__globals__
    named = [Constant(name, module) for name in _names(code) if name in module]
    for constant in [*map(Constant, code.co_freevars, function.__closure__ or ()), *named]:
        value = constant.get()
        if type(value) is int and value > 1:
            yield constant
        inner = inspect.unwrap(value) if callable(value) else None
        if isinstance(inner, FunctionType) and inner.__globals__ is module and inner not in seen:
            yield from _constants(inner, seen)


def _sample(value: Any, generator: np.random.Generator) -> Any:
    """A copy. Floats are random, since zeros would agree whatever a candidate left undone."""
    if not arguments.is_host_tensor(value):
        return value
    copy = copy_of(arguments.describe(value, "an argument"))
    return copy if _is_integral(copy) else generator.uniform(0.5, 1, copy.shape).astype(copy.dtype)


def _is_integral(array: Any) -> bool:
    return array.dtype.kind in "iub"


class ConstantSearch:
    """Doubles and halves each constant in turn, until none is better. All are put back."""

    def __init__(
        self, kernel: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        self._kernel, self._args, self._kwargs = kernel, args, kwargs
        self._constants = {each.name: each for each in _constants(inspect.unwrap(kernel), set())}
        self._wanted: list[Any] = []
        self.best: dict[str, int] = {}
        self.before = self.after = self._microseconds()
        self.count, self.wrong = 1, 0

    def _microseconds(self) -> float:
        return profile.model(self._kernel, *self._args, **self._kwargs).latency_us

    def _results(self) -> list[Any]:
        generator = np.random.default_rng(0)
        args = [_sample(value, generator) for value in self._args]
        kwargs = {name: _sample(value, generator) for name, value in self._kwargs.items()}
        with profile.watching(measures=True):
            self._kernel(*args, **kwargs)
        return [each for each in (*args, *kwargs.values()) if isinstance(each, np.ndarray)]

    @contextlib.contextmanager
    def _holding(self, values: Mapping[str, int]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for name, value in values.items():
                constant = self._constants[name]
                stack.callback(constant.set, constant.get())
                constant.set(value)
            yield

    def _is_right(self, values: Mapping[str, int], tolerance: float | None) -> bool:
        wanted = self._wanted = self._wanted or self._results()
        if tolerance is None:
            sizes = (each.itemsize for each in wanted if not _is_integral(each))
            tolerance = _TOLERANCES.get(min(sizes, default=4), 1e-4)
        with self._holding(values):
            pairs = zip(self._results(), wanted, strict=True)
        return all(agree(found, expected, tolerance) for found, expected in pairs)

    def _attempt(self, values: dict[str, int], tolerance: float | None) -> None:
        with warnings.catch_warnings(), contextlib.suppress(Error, AssertionError):
            warnings.simplefilter("ignore", CompileWarning)
            with self._holding(values):
                found = self._microseconds()
            self.count += 1
            if found >= self.after * (1 - _LEAST_GAIN):
                return
            if self._is_right(values, tolerance):
                self.best, self.after = values, found
            else:
                self.wrong += 1

    def run(self, deadline: float, tolerance: float | None, scratch: str) -> Iterator[None]:
        """Yields after each candidate."""
        written = {name: constant.get() for name, constant in self._constants.items()}
        seen, before = [written], None
        while self.after != before:
            before = self.after
            for name, factor in ((name, by) for name in written for by in (2, 0.5)):
                values = written | self.best
                values[name] = int(values[name] * factor)
                if values in seen or not values[name] or time.monotonic() > deadline:
                    continue
                seen.append(values)
                with options.options(cache_dir=scratch):
                    self._attempt({n: x for n, x in values.items() if x != written[n]}, tolerance)
                yield
