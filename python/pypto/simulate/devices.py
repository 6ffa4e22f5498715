"""Keeps `npu` tensors on the CPU, and replays captured work.

A move to or from the NPU still copies. Otherwise a kernel's output and the reference that it is
compared with could be one tensor. So each tensor is marked with the side that it is on.
"""

import contextlib
import functools
import re
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ..frontend.kernel import Kernel
from . import cann

_MARK = "_on_simulated_npu"
_PLAIN = torch.Tensor, torch.nn.Parameter
_DEVICE_POSITIONS = {torch.Tensor.to: 1, torch.device: 0, torch._C._nn._parse_to: 0}


class _Device(str):
    """What a marked tensor gives as its device. torch takes a string wherever it takes one."""

    type = "npu"
    index = 0  # type: ignore[assignment]


def _is_npu(device: object) -> bool:
    return type(device) is int or (
        isinstance(device, str) and bool(re.fullmatch(r"npu(:\d+)?", device))
    )


def _storage_of(tensor: Any) -> Any:
    """None unless its elements lie plainly in the host's memory."""
    if type(tensor) not in _PLAIN or torch._C._functorch.is_functorch_wrapped_tensor(tensor):
        return None
    with torch._C.DisableTorchFunction():
        is_plain = tensor.layout is torch.strided and tensor.is_cpu
        return (
            tensor.untyped_storage()
            if is_plain and not torch._is_functional_tensor(tensor)
            else None
        )


def is_on_npu(tensor: Any) -> bool:
    """A tensor that C++ has made bears no mark, but a kernel will have used it."""
    if hasattr(tensor, _MARK):
        return True
    storage = None if torch.compiler.is_compiling() else _storage_of(tensor)
    return storage is not None and cann.library.pto_memory_was_touched(storage.data_ptr())


def _tensors(value: object) -> Sequence[Any]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def _ordered_topk(
    input: Any, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> Any:
    """torch leaves the order open, of ties too. References count on a stable sort's."""
    input.topk(k, dim)  # checks the arguments
    whole = input.sort(dim=dim, descending=largest, stable=True)
    return torch.return_types.topk([part.narrow(dim, 0, k).contiguous() for part in whole])


def _declare(tensor: Any) -> int | None:
    """Makes the tensor's storage an allocation of the device's, for as long as it lives."""
    if (storage := _storage_of(tensor)) is None:
        return None
    address: int = storage.data_ptr()
    if getattr(storage, _MARK, None) != (address, storage.nbytes()):
        setattr(storage, _MARK, (address, storage.nbytes()))
        weakref.finalize(storage, cann.library.pto_memory_forget, address).atexit = False
        cann.library.pto_memory_declare(address, storage.nbytes())
    return address


def _charge(name: str, given: Sequence[Any], results: Sequence[Any]) -> None:
    """An operator takes the time of its bytes. Views, and tensors left empty, take none."""
    addresses = [_declare(tensor) for tensor in results]
    if not results or "empty" in name:
        return
    given = [tensor for tensor in given if is_on_npu(tensor)]
    if name.endswith("_") and not name.startswith("__"):
        given = given[1:]
    sources = [_declare(tensor) for tensor in given]
    if any(address in sources for address in addresses):
        return
    for address in sources + addresses:
        cann.library.pto_memory_touch(address)
    cann.library.pto_clock_charge(sum(t.numel() * t.element_size() for t in (*given, *results)))


class Graph:
    """torch.npu.NPUGraph: calls, to be made again on the same tensors."""

    def __init__(self) -> None:
        self.calls: list[tuple[Callable[[], object], object]] = []  # each with its first result
        self._capture = contextlib.ExitStack()

    def capture_begin(self) -> None:
        self._capture.enter_context(capture(self))

    def reset(self) -> None:
        self.calls.clear()

    def capture_end(self) -> None:
        self._capture.close()

    def replay(self) -> None:
        for call, first in self.calls:
            for kept, fresh in zip(_tensors(first), _tensors(call()), strict=False):
                if kept.data_ptr() != fresh.data_ptr():
                    kept.detach().copy_(fresh)


_capturing: list[Graph] = []


def is_capturing() -> bool:
    return bool(_capturing)


@contextlib.contextmanager
def capture(graph: Graph) -> Iterator[None]:
    """torch.npu.graph: as on a device, kernels and in-place operations wait for `replay`."""
    kinds = [Kernel, getattr(sys.modules.get("pypto_pro.runtime.jit"), "Launch", Kernel)]
    runs: dict[Any, Any] = {kind: kind.__call__ for kind in kinds}

    def record(kernel: object, *args: Any, **kwargs: Any) -> None:
        call = functools.partial(runs[type(kernel)], kernel, *args, **kwargs)
        _capturing[-1].calls.append((call, None))

    _capturing.append(graph)
    for kind in runs:
        kind.__call__ = record
    try:
        yield
    finally:
        for kind, run in runs.items():
            kind.__call__ = run
        _capturing.pop()


def _record(call: functools.partial[Any]) -> Any:
    name = getattr(call.func, "__name__", "")
    in_place = name == "__setitem__" or re.fullmatch(r"[a-z].*[^_]_", name)
    graph = _capturing[-1]
    _capturing.append(Graph())  # what an operator calls is replayed by calling that operator
    try:
        result = call.args[0] if in_place else call()
    finally:
        _capturing.pop()
    graph.calls.append((call, result))
    return result


class Redirection(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, function: Any, types: object, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if torch.compiler.is_compiling():
            return self._redirect(function, args, kwargs)
        cann.raise_fault()
        result = self._redirect(function, args, kwargs)
        if function is torch.Tensor.data_ptr:
            _declare(args[0])
        results = [tensor for tensor in _tensors(result) if is_on_npu(tensor)]
        _charge(getattr(function, "__name__", ""), _tensors(args), results)
        return result

    def _redirect(self, function: Any, args: Sequence[Any], kwargs: Any) -> Any:
        if function == torch.Tensor.device.__get__ and is_on_npu(args[0]):
            return _Device("npu:0")
        args, kwargs = list(args), dict(kwargs or {})
        at, device = _DEVICE_POSITIONS.get(function, len(args)), kwargs.get("device")
        if at < len(args):
            device = args[at]
        to_npu = _is_npu(device)
        if to_npu and at < len(args):
            args[at:] = ["cpu"] if function is torch.device else ["cpu", *args[at + 1 :]]
        elif to_npu:
            kwargs["device"] = "cpu"
        if (
            to_npu
            and function is torch.rand
            and not (kwargs.get("dtype") or torch.float).is_floating_point
        ):
            function = torch.zeros  # an NPU draws from [0, 1) for integers too
        to_host = function is torch.Tensor.cpu or (isinstance(device, str) and not to_npu)
        on_npu = any(map(is_on_npu, _tensors(args)))
        if on_npu and function in (torch.topk, torch.Tensor.topk):
            function = _ordered_topk
        if on_npu and function is torch.empty_like:  # torch_npu's does not copy the strides
            kwargs.setdefault("memory_format", torch.contiguous_format)
        if _capturing:
            result = _record(functools.partial(function, *args, **kwargs))
        else:
            result = function(*args, **kwargs)
        if args and result is args[0]:
            if not (to_host if on_npu else to_npu) or not isinstance(result, torch.Tensor):
                return result
            result = result.clone()
        if to_npu or (on_npu and not to_host):
            for tensor in _tensors(result):
                setattr(tensor, _MARK, True)
        return result


def as_operator(function: Callable[..., Any]) -> Callable[..., Any]:
    """For torch.library, which calls an implementation with the redirection switched off."""

    @functools.wraps(function)
    def redirected(*args: Any, **kwargs: Any) -> Any:
        with Redirection():
            return function(*args, **kwargs)

    return redirected
