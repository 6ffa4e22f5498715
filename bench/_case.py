"""What a row of the table of tensor programs is made of."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import torch

Work = Callable[[], object]


@dataclass(frozen=True)
class Limit:
    """Ways to do only the part of a case's work that bounds its speed. The fastest counts."""

    name: str
    ways: Sequence[Work]
    scale: float = 1  # the case has this many times the work that a way does


@dataclass(frozen=True)
class Trial:
    ours: Work
    check: Work  # raises if what `ours` wrote is wrong
    eager: Work
    compiled: Work | None  # through torch.compile
    limit: Limit
    # Any one of these will do. Each gives least speeds, relative to "peer", "limit" or a yardstick.
    goals: Sequence[Mapping[str, float]]
    numpy: Work | None = None
    yardsticks: Mapping[str, Work] = field(default_factory=dict)


# By name. A case makes its tensors only if it is chosen.
Cases = dict[str, Callable[[], Trial]]


@cache
def _limits() -> ctypes.CDLL:
    source = Path(__file__).with_name("tensor") / "limits.c"
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/limits.so"
        flags = ["-O2", "-march=native", "-fopenmp", "-shared", "-fPIC"]
        subprocess.run(["gcc", *flags, source, "-o", library], check=True)
        return ctypes.CDLL(library)


def _address(tensor: torch.Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def arithmetic(multiply_adds: int) -> Limit:
    """So many f32 multiply-adds, all in registers."""
    sample = 1 << 29
    way = partial(_limits().multiply_add, ctypes.c_int64(sample))
    return Limit("FMA", [way], multiply_adds / sample)


def reading(tensor: torch.Tensor) -> Limit:
    """Reading a contiguous tensor once."""

    def read(streams: int) -> None:
        _limits().read_bytes(_address(tensor), ctypes.c_int64(tensor.nbytes), streams)

    return Limit("read", [partial(read, streams) for streams in (1, 4)])


def copying(source: torch.Tensor) -> Limit:
    """Copying a contiguous tensor once."""
    copy = torch.empty_like(source)

    def by_memcpy() -> None:
        _limits().copy_bytes(_address(copy), _address(source), ctypes.c_int64(source.nbytes))

    return Limit("copy", [by_memcpy, partial(copy.copy_, source)])


def compiled(function: Callable[..., torch.Tensor], *inputs: torch.Tensor) -> Work:
    """The function through torch.compile. It returns its result, which the warm allocator makes
    as cheap as `out=`, and nothing is compiled until the first call."""
    lazily = cache(lambda: torch.compile(function, dynamic=False))
    return lambda: lazily()(*inputs)
