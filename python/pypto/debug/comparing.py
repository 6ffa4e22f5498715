"""Finds the first line of a kernel whose value departs from a reference."""

import collections
import copy
import inspect
import linecache
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core import arguments, options, source
from .._core.errors import ArgumentError, Location
from . import differences, reporting
from .recording import LIMIT_MIB, record
from .values import Value


class Finding(NamedTuple):
    """It is true if something is wrong, and prints as the explanation."""

    kind: str  # "difference", "nan", "overflow", or "" if all is well
    message: str
    value: Value | None = None

    @property
    def location(self) -> Location | None:
        return self.value and self.value.location

    def __bool__(self) -> bool:
        return bool(self.kind)

    def __str__(self) -> str:
        headline, _, rest = self.message.partition("\n")
        return f"{self.location.describe(headline)}\n{rest}" if self.location else self.message


def _as_array(tensor: Any) -> Any:
    if not hasattr(tensor, "detach"):
        return np.asarray(tensor)
    tensor = tensor.detach().cpu()
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy()


def _subject(value: Value) -> str:
    return f"'{value.name}'" + f", from {value.origin()}," * bool(value.instruction)


def _results(values: Sequence[Value]) -> list[Value]:
    """Without the steps by which a line of instructions reaches its value."""
    places = [(v.location, v.task, v.block, v.core) for v in values]
    ends = zip(values, places, [*places[1:], None], strict=False)
    return [value for value, own, later in ends if not value.instruction or own != later]


def _keys(values: Sequence[Value]) -> Iterator[object]:
    """What pairs a value with its like in another run."""
    counts = collections.Counter[object]()
    for value in values:
        key = value.name, value.task, value.block, value.core
        counts[key] += 1
        yield key, counts[key]


def _paired(values: Sequence[Value], expected: Mapping[str, Any]) -> dict[int, Any]:
    """By position. An array stands for a name's last value, and a list for each of them in turn."""
    pairs: dict[int, Any] = {}
    for name, wanted in expected.items():
        places = [at for at, value in enumerate(values) if value.name == name]
        if not places:
            raise ArgumentError(f"the kernel has no parameter or variable '{name}'")
        listed = wanted if isinstance(wanted, list) else [wanted]
        pairs |= zip(
            places if listed is wanted else places[-1:], map(_as_array, listed), strict=False
        )
    return pairs


def _first_non_finite(values: Sequence[Value]) -> Finding:
    """A line that says `inf` means it, and so do those that pass its -inf on."""
    masked = False
    for value in values:
        if value.data.dtype.kind in "iub":
            continue
        data = np.atleast_1d(value.data).astype(np.float32)
        meant = "inf" in linecache.getline(*value.location[:2])
        masked |= meant
        nans = np.isnan(data)
        wrong = nans if nans.any() or meant else np.isposinf(data) if masked else np.isinf(data)
        if wrong.any():
            what = "is the first NaN" if nans.any() else f"overflows {value.data.dtype}"
            where = f"in {wrong.sum()} of its {wrong.size} elements\n{differences.picture(wrong)}"
            return Finding(
                "nan" if nans.any() else "overflow", f"{_subject(value)} {what}, {where}", value
            )
    return Finding("", "")


def _writer(values: Sequence[Value], name: str, output: Any, wrong: Any) -> Value | None:
    """The last store to an output's first wrong element."""
    address = arguments.locate(output, name)[0] + int(np.argmax(wrong)) * output.itemsize
    for value in values[::-1]:
        if not value.instruction and value.name == name:
            return value
        if value.address and address >= value.address:
            row, offset = divmod(
                address - value.address, max(value.row_bytes, value.data[0].nbytes)
            )
            if row < len(value.data) and offset < value.data[0].nbytes:
                return value
    return None


class _Judge:
    def __init__(self) -> None:
        self.bits = 23  # of the coarsest type so far, whose rounding every later value carries
        self.compared, self.worst = 0, 0.0

    def wrong(self, found: Any, expected: Any) -> Any:
        """Which elements are beyond rounding, or None if none is."""
        shares = differences.errors(found, expected)
        bits = min(self.bits, differences.fraction_bits(expected))
        if (wrong := shares > differences.tolerance(bits)).any():
            return wrong
        self.compared, self.worst = self.compared + 1, max(self.worst, shares.max(initial=0))
        return None

    def of_values(self, values: Sequence[Value], pairs: Mapping[int, Any]) -> Finding | None:
        for at, value in enumerate(values):
            self.bits = min(self.bits, differences.fraction_bits(value.data))
            if (expected := pairs.get(at)) is None:
                continue
            if expected.shape != value.data.shape:
                shapes = f"{list(value.data.shape)}, but {list(expected.shape)} was expected"
                return Finding("difference", f"{_subject(value)} has the shape {shapes}\n", value)
            if (wrong := self.wrong(value.data, expected)) is not None:
                how = differences.describe(value.data, expected, wrong)
                message = f"{_subject(value)} is the first value that differs: {how}"
                blame = not np.isfinite(value.data.astype(float)[wrong]).all()
                return (blame and _first_non_finite(values[: at + 1])) or Finding(
                    "difference", message, value
                )
        return None

    def of_output(
        self, values: Sequence[Value], name: str, output: Any, expected: Any
    ) -> Finding | None:
        found, expected = _as_array(output), _as_array(expected)
        if found.shape != expected.shape:
            raise ArgumentError(f"'{name}' has the shape {found.shape}, not {expected.shape}")
        if (wrong := self.wrong(found, expected)) is None:
            return None
        if not np.isfinite(found.astype(float)[wrong]).all() and (
            cause := _first_non_finite(values)
        ):
            return cause
        writer = _writer(values, name, output, wrong)
        how = differences.describe(found, expected, wrong)
        by = f", first as stored by {writer.origin()}" if writer and writer.instruction else ""
        note = "" if writer else "\nNothing stores to the first."
        return Finding("difference", f"the output '{name}' differs{by}: {how}{note}", writer)


def _tensors(kernel: Callable[..., object], args: Sequence[Any]) -> dict[str, Any]:
    names = [*inspect.signature(kernel).parameters]
    names += [f"argument {at}" for at in range(len(names), len(args))]
    return {name: x for name, x in zip(names, args, strict=False) if arguments.is_host_tensor(x)}


@arguments.untraced
def compare(
    kernel: Callable[..., object],
    /,
    *args: Any,
    expected: Mapping[str, Any] | None = None,
    target: str | None = None,
    reference: Callable[..., object] | None = None,
    limit_mib: float = LIMIT_MIB,
    report: str | os.PathLike[str] | None = None,
) -> Finding:
    """Calls `kernel(*args)`, and finds the first line whose value departs from a reference.

    `expected` has arrays by the names of outputs and variables. `target` runs the kernel for that
    target too, and `reference` another kernel with the same names, such as one in f32; either is
    given copies of the arguments. With none of these, it finds the first NaN or overflow. `report`
    names an HTML file in which to show the values and their differences.
    """

    def values_of(function: Callable[..., object], given: Sequence[Any]) -> list[Value]:
        recording = record(function, *given, limit_mib=limit_mib)
        if recording.dropped:
            raise ArgumentError(
                f"the values exceed {limit_mib} MiB; raise limit_mib", source.caller()
            )
        if not recording.values:
            raise ArgumentError("this call ran no kernel that computed a value", source.caller())
        return _results(recording.values)

    outputs, others, wanted = _tensors(kernel, args), {}, dict(expected or {})
    if target or reference:
        copies = [copy.deepcopy(x) if arguments.is_host_tensor(x) else x for x in args]
        with options.options(**{"target": target} if target else {}):
            theirs = values_of(reference or kernel, copies)
        others = dict(zip(_keys(theirs), theirs, strict=True))
        wanted = _tensors(kernel, copies) | wanted
    values = values_of(kernel, args)
    pairs = {at: others[key].data for at, key in enumerate(_keys(values)) if key in others}
    pairs |= _paired(values, {name: x for name, x in wanted.items() if name not in outputs})
    finding = (judge := _Judge()).of_values(values, pairs)
    for name in filter(wanted.__contains__, outputs):
        finding = finding or judge.of_output(values, name, outputs[name], wanted[name])
    agree = f"All {judge.compared} values agree. The largest error, {judge.worst:.1e}, is rounding."
    if not wanted and not others:
        finding, agree = _first_non_finite(values), f"All {len(values)} values are finite."
    finding = finding or Finding("", agree)
    if report:
        for name in filter(
            wanted.__contains__, outputs
        ):  # each follows the line that stored it last
            stores = [value for value in values if value.name == name] or values[-1:]
            pairs[len(values)] = _as_array(wanted[name])
            values += [Value(name, last.location, _as_array(outputs[name])) for last in stores[-1:]]
        compared = {
            at: (pairs[at], judge.wrong(value.data, pairs[at]))
            for at, value in enumerate(values)
            if at in pairs and pairs[at].shape == value.data.shape
        }
        reporting.write(report, values, compared, str(finding), finding.value)
    return finding
