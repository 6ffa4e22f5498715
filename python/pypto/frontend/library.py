"""Functions that are inlined where a kernel calls them, and are kernels where Python does."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from .._core import arguments, options, source
from .._core.dtypes import BY_RUNTIME_CODE, HOST_DTYPES, DataType
from .._core.errors import ArgumentError, CompileError, Error
from .._core.objects import Opaque
from .._reader import scalar
from . import graph
from .compute import dtype_of
from .enums import StatusType
from .kernel import Kernel
from .shaping import move
from .tensor import Annotation

_LEADING = "..."
_AXES = (
    "The tensors have these axes. One program serves every size of `...` and of those with a `?`."
)

_Header = tuple[DataType, Sequence[Any]]  # a tensor's dtype and shape
_Require = Callable[..., None]  # as scalar.require


class _Form(NamedTuple):
    """A tensor's dtype and axes, written as in "int32: tokens? k".

    Without a dtype, an argument is of any float type and a result has the first argument's.
    Axes of one name have one size. One program serves every size of those marked `?`, and of
    those that a leading `...` stands for.
    """

    dtype: DataType | None
    leading: bool
    names: tuple[str, ...]
    dynamic: tuple[bool, ...]

    @classmethod
    def parse(cls, text: str) -> "_Form":
        dtype, _, axes = text.rpartition(":")
        named = [word for word in axes.split() if word != _LEADING]
        return cls(
            HOST_DTYPES[dtype] if dtype else None,
            _LEADING in axes,
            tuple(word.removesuffix("?") for word in named),
            tuple(word.endswith("?") for word in named),
        )

    def __str__(self) -> str:
        return f"[{', '.join([_LEADING] * self.leading + list(self.names))}]"

    def annotation(self, rank: int) -> Annotation:
        dynamic = [True] * (rank - len(self.names)) + list(self.dynamic)
        return Annotation([StatusType.DYNAMIC if each else StatusType.STATIC for each in dynamic])


def _require_now(condition: object, message: str, *shown: object) -> None:
    if not condition:
        raise ArgumentError(message.format(*shown))


def _listed(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple) else [] if results is None else [results]


class _Whole(Kernel):
    """An operation as a kernel, for one choice of the tensors that it is given and their ranks."""

    def __init__(self, operation: "Operation", annotations: Mapping[str, Annotation]) -> None:
        def whole(tensors: dict[str, Any], constants: dict[str, object]) -> None:
            outputs = tuple(tensors.pop(name) for name in operation.outputs)
            operation.inline(tensors | constants, outputs)

        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [inspect.Parameter(name, kind) for name in (*annotations, "constants")]
        whole.__name__ = operation.name
        whole.__annotations__ = dict(annotations)
        vars(whole)["__signature__"] = inspect.Signature(parameters)
        assert isinstance(whole, FunctionType)
        super().__init__(whole, {}, {})

    def _declare(self, *args: Any) -> Any:
        types, tensors = super()._declare(*args)
        return types, {"tensors": tensors}


class Operation(Opaque):
    """A function on tensors whose arguments and results have known forms."""

    def __init__(
        self, function: Callable[..., Any], results: Sequence[str], forms: Mapping[str, str]
    ) -> None:
        functools.update_wrapper(self, function)
        self.name = function.__name__
        self.outputs = [f"out{at or ''}" for at in range(len(results))]
        self._function = function
        self._signature = inspect.signature(function)
        self._forms = {name: _Form.parse(text) for name, text in forms.items()}
        self._results = dict(zip(self.outputs, map(_Form.parse, results), strict=True))
        self._kernels: dict[object, Kernel] = {}
        listed = {**forms, **dict(zip(self.outputs, results, strict=True))}
        self.__doc__ = f"{inspect.getdoc(function)}\n\n{_AXES}\n\n" + "\n".join(
            f"    {name}: [{', '.join(axes.split())}]{dtype and ' of '}{dtype}"
            for name, text in listed.items()
            for dtype, _, axes in [text.rpartition(":")]
        )

    def __repr__(self) -> str:
        return f"<pypto.lib.{self.name}>"

    def __call__(self, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        if graph.in_kernel():
            return self.inline(self._bind(args, kwargs, out, CompileError), out)
        try:
            return self._run(self._bind(args, kwargs, out, ArgumentError), out)
        except Error as error:
            error.location, error.related = source.caller(), []
            raise

    def inline(self, given: dict[str, Any], out: Any) -> Any:
        """All that it builds, and so each error, has the location of the call."""
        builder, tensors = graph.current(), self._tensors(given)
        self._match({n: (dtype_of(x), x.shape) for n, x in tensors.items()}, scalar.require)
        outer, builder.pinned = builder.pinned, True
        try:
            results = options.invoke.get()(self._function, (), given)
        except Error as error:
            error.related = [note for note in error.related if note[0] != builder.location]
            raise
        finally:
            builder.pinned = outer
        for output, result in zip(_listed(out), _listed(results), strict=False):
            move(output, result)
        return results

    def _bind(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], out: Any, error: type[Error]
    ) -> dict[str, Any]:
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as mismatch:
            raise error(f"{self.name}(): {mismatch}") from None
        if out is not None and len(_listed(out)) != len(self.outputs):
            wanted, given = len(self.outputs), len(_listed(out))
            raise error(f"{self.name} has {wanted} results, but 'out' holds {given}")
        bound.apply_defaults()
        return bound.arguments

    def _tensors(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Without the optional ones that were left out."""
        parameters = self._signature.parameters
        return {n: given[n] for n in self._forms if given[n] is not parameters[n].default}

    def _match(self, headers: Mapping[str, _Header], require: _Require) -> dict[str, Any]:
        """Checks the arguments against their forms, and gives the size of each axis by name."""
        sizes: dict[str, Any] = {}
        givers: dict[str, str] = {}
        for name, (dtype, shape) in headers.items():
            form, subject = self._forms[name], f"{self.name}: '{name}'"
            fits = dtype is form.dtype if form.dtype else dtype.is_float and dtype.bits > 8
            wanted = form.dtype.name if form.dtype else "DT_FP32, DT_FP16 or DT_BF16"
            require(fits, f"{subject} expects {wanted}, not {dtype.name}")
            extra = len(shape) - len(form.names)
            leading = sizes.setdefault(_LEADING, shape[: max(extra, 0)]) if form.leading else ()
            rank = len(leading) + len(form.names)
            require(
                len(shape) == rank, f"{subject} expects {form} of rank {rank}, not {len(shape)}"
            )
            axes = (*(f"axis {at}" for at in range(extra)), *form.names)
            for axis, size in zip(axes, shape, strict=True):
                known, giver = sizes.setdefault(axis, size), givers.setdefault(axis, name)
                message = f"{subject} is {form} with {axis} = {{}}, but '{giver}' has {{}}"
                require(size == known, message, size, known)
        return sizes

    def _check_output(self, output: Any, dtype: DataType, shape: list[int]) -> None:
        code, sizes, _, _ = arguments.describe(output, "out")
        if (BY_RUNTIME_CODE[code], list(sizes)) != (dtype, shape):
            found = f"{list(sizes)} of {BY_RUNTIME_CODE[code].name}"
            raise ArgumentError(f"{self.name}: 'out' expects {shape} of {dtype.name}, not {found}")

    def _run(self, given: dict[str, Any], out: Any) -> Any:
        tensors = self._tensors(given)
        hosts = {name: arguments.describe(value, name) for name, value in tensors.items()}
        headers = {name: (BY_RUNTIME_CODE[host[0]], host[1]) for name, host in hosts.items()}
        constants = {name: value for name, value in given.items() if name not in tensors}
        sizes, first = constants | self._match(headers, _require_now), next(iter(tensors))
        ranks = {name: len(shape) for name, (_, shape) in headers.items()}
        outputs = _listed(out)
        for at, (name, form) in enumerate(self._results.items()):
            shape = [*(sizes[_LEADING] if form.leading else ()), *(sizes[n] for n in form.names)]
            for axis, size in zip(form.names[::-1], shape[::-1], strict=False):
                is_size = isinstance(size, int | np.integer) and size >= 0
                _require_now(is_size, "{}: '{}' expects a size, not {!r}", self.name, axis, size)
            dtype = form.dtype or headers[first][0]
            if out is None:
                outputs.append(arguments.empty(shape, dtype, [tensors[first]]))
            else:
                self._check_output(outputs[at], dtype, shape)
            ranks[name] = len(shape)
        if (key := tuple(ranks.items())) not in self._kernels:
            forms = self._forms | self._results
            self._kernels[key] = _Whole(self, {n: forms[n].annotation(rank) for n, rank in key})
        self._kernels[key](*tensors.values(), *outputs, constants)
        return tuple(outputs) if len(outputs) > 1 else next(iter(outputs), None)


def operation(*results: str, **forms: str) -> Callable[[Callable[..., Any]], Operation]:
    """Gives the forms of a function's results and tensor parameters. The rest are constants."""
    return lambda function: Operation(function, results, forms)
