"""Compiles, times and checks one call of a kernel under other settings."""

import ctypes
import hashlib
import time
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import arguments, cache
from .._core.arguments import HostTensor
from .._core.dtypes import BY_RUNTIME_CODE, numpy_type
from .._core.errors import ArgumentError, CompileWarning
from .._core.options import Choices, Site
from ..frontend.kernel import Kernel
from . import profile

# By the narrowest float in the program, which may be that of a value in between.
_TOLERANCES = {"f8E": 0.25, "bf16": 0.03, "f16": 0.005, "": 1e-4}
_FEWEST_RUNS, _MEASURING_SECONDS = 3, 0.1


def copy_of(host: HostTensor) -> NDArray[Any]:
    array = np.empty(tuple(host[1]), numpy_type(BY_RUNTIME_CODE[host[0]]))
    ctypes.memmove(array.ctypes.data, host[2], array.nbytes)
    return array


def agree(found: NDArray[Any], wanted: NDArray[Any], tolerance: float) -> bool:
    """Floats may differ by a share of themselves, and of a typical element."""
    if (same := found.tobytes() == wanted.tobytes()) or wanted.dtype.kind in "iub":
        return same
    with np.errstate(all="ignore"):
        found, wanted = found.astype(np.float32), wanted.astype(np.float32)
        finite = np.abs(wanted[np.isfinite(wanted)])
        typical = float(np.median(finite)) if finite.size else 0.0
        return np.allclose(found, wanted, tolerance, tolerance * typical, equal_nan=True)


class Trials:
    """The caller's tensors never change: the program writes to copies."""

    def __init__(
        self, kernel: Kernel, args: Sequence[Any], kwargs: Mapping[str, Any], scratch: str
    ) -> None:
        self.variants = kernel.variants(args, kwargs)
        self._scratch = scratch
        self.sites: list[Site] = []
        self.text = self.variants.text({}, self.sites)
        self.original = self.compile({})
        if self.original.loaded is None:
            raise ArgumentError("autotune cannot time a kernel whose compile_stage stops early")
        self.is_modelled = self.original.loaded.has_model()
        self._written = self.original.loaded.written()
        self._wanted: list[NDArray[Any]] | None = None

    def fingerprint(self, choices: Choices) -> bytes:
        """Equal for settings that make the same program."""
        return hashlib.sha256(self.variants.text(choices).encode(errors="replace")).digest()

    def compile(self, choices: Choices) -> cache.Program:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", CompileWarning)
            return self.variants.compile(choices, self._scratch)

    def _run(self, program: cache.Program) -> tuple[float, list[NDArray[Any]]]:
        hosts = list(self.variants.hosts)
        copies = {at: copy_of(hosts[at]) for at, written in enumerate(self._written) if written}
        for at, copy in copies.items():
            hosts[at] = arguments.describe(copy, "a copy")
        with profile.watching(measures=True) as watch:
            profile.run(program, hosts, self.variants.options)
        return watch.measured[0].latency_us, [*copies.values()]

    def microseconds(self, program: cache.Program) -> float:
        if self.is_modelled:
            with profile.watching(measures=False) as watch:
                profile.run(program, self.variants.hosts, self.variants.options)
            return sum(summary.latency_us for summary in watch.modelled if summary)
        times: list[float] = []
        end = time.monotonic() + _MEASURING_SECONDS
        while len(times) < _FEWEST_RUNS or time.monotonic() < end:
            times.append(self._run(program)[0])
        return min(times)

    def is_right(self, program: cache.Program, tolerance: float | None) -> bool:
        """Whether it gives what the kernel does as it was written."""
        if self._wanted is None:
            self._wanted = self._run(self.original)[1]
        if tolerance is None:
            tolerance = next(x for name, x in _TOLERANCES.items() if f"x{name}" in self.text)
        pairs = zip(self._run(program)[1], self._wanted, strict=True)
        return all(agree(found, wanted, tolerance) for found, wanted in pairs)
