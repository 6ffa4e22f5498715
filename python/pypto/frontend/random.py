"""Random tensors from Philox4x32-10."""

from collections.abc import Sequence
from typing import Protocol

from .._core.dtypes import DataType
from .._core.errors import CompileError, UnsupportedError
from .compute import compute_all, constant
from .tensor import Tensor, size_list, tensor_type

_Ints = Sequence[int]


class _Draw(Protocol):
    def __call__(
        self, shape: _Ints, key: _Ints, counter: _Ints, alg: _Ints, dtype: DataType
    ) -> Tensor: ...


def _words(function: str, name: str, given: object, count: int) -> list[int]:
    """Of 64 bits each, as signed integers."""
    if not isinstance(given, list | tuple) or len(given) != count:
        raise CompileError(f"{function} expects a list of {count} for {name}, not {given!r}")
    words = (constant(function, name, word, -1 << 63, (1 << 64) - 1) for word in given)
    return [word - (word >= 1 << 63) * (1 << 64) for word in words]


def _distribution(name: str, is_normal: bool) -> _Draw:
    def draw(shape: _Ints, key: _Ints, counter: _Ints, alg: _Ints, dtype: DataType) -> Tensor:
        """Random numbers from Philox: `uniform` in [0, 1), or `normal` with a variance of 1."""
        if _words(name, "alg", alg, 1) not in ([1], [3]):
            raise UnsupportedError(f"{name}: alg={alg} is not supported; use [1], Philox")
        [seed], first = _words(name, "key", key, 1), _words(name, "counter", counter, 2)
        type = tensor_type(size_list(shape, name), dtype)
        [drawn] = compute_all("random", [], [type], key=seed, counter=first, normal=is_normal)
        return drawn

    draw.__name__ = draw.__qualname__ = name
    return draw


uniform, normal = _distribution("uniform", False), _distribution("normal", True)
