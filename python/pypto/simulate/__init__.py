"""Runs programs that were written for a machine with an NPU. Nothing changes until `install`."""

import ctypes
import functools
import importlib.machinery
import multiprocessing.spawn
import os
import sys
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import torch

from .._core.errors import UnsupportedNameError
from . import cann, devices, npu, operators, profiler

_FRACTAL_NZ, _ND = 29, 2
_BACKEND = "the simulated NPU's"  # for torch.compile


def _module(name: str, **members: object) -> ModuleType:
    def missing(member: str) -> NoReturn:
        raise UnsupportedNameError(f"pypto.simulate does not supply {name}.{member}")

    module = sys.modules[name] = ModuleType(name, "A stand-in from pypto.simulate.")
    vars(module).update(members, __getattr__=missing, __path__=[])
    module.__spec__ = importlib.machinery.ModuleSpec(name, None, is_package=True)
    return module


def _format_cast(tensor: Any, format: int) -> Any:
    """The format is only a tag: the copy's elements are in row-major order."""
    result = tensor.clone(memory_format=torch.contiguous_format)
    result._npu_format = format
    return result


def _patch_torch() -> None:
    compile, impl = torch.compile, torch.library.impl

    def eager_compile(model: Any = None, **given: Any) -> Any:
        if given.get("backend") is not _BACKEND:
            return compile(model, **given)
        return (lambda function: function) if model is None else model

    def cpu_impl(*args: Any, **given: Any) -> Any:
        if args[2:] not in (("NPU",), ("PrivateUse1",)):
            return impl(*args, **given)

        def register(function: Any) -> Any:
            impl(*args[:2], "CPU", **given)(devices.as_operator(function))
            return function

        return register

    torch.compile, torch.library.impl = eager_compile, cpu_impl
    torch.Tensor.npu = lambda self, *device, **given: self.to("npu")
    torch.Tensor.is_npu = property(devices.is_on_npu)
    torch.Tensor.pin_memory = lambda self, *device: self
    torch.nn.Module.npu = lambda self, *device: self.to("npu")


class _Installation:
    """Unpickling it installs."""

    def __reduce__(self) -> tuple[Any, ...]:
        return install, ()


def _install_in_children() -> None:
    """A process that multiprocessing spawns unpickles this before it imports the program."""
    prepare = multiprocessing.spawn.get_preparation_data
    multiprocessing.spawn.get_preparation_data = lambda name: (
        prepare(name) | {"pypto": _Installation()}
    )


@functools.cache
def install() -> None:
    """Supplies torch_npu, torchair and the toolkit, and keeps this thread's tensors on the CPU."""
    cann.enter()
    # An extension that links the real libtorch_npu gets this library with it.
    ctypes.CDLL(os.path.join(torch.__path__[0], "lib", "libtorch_python.so"), ctypes.RTLD_GLOBAL)
    os.environ.setdefault("TILE_FWK_DEVICE_ID", "0")
    torch.npu = sys.modules["torch.npu"] = _module(
        "torch_npu.npu",
        **{name: getattr(npu, name) for name in npu.__all__},
        config=SimpleNamespace(allow_internal_format=False),
        NPUGraph=devices.Graph,
        graph=devices.capture,
        is_current_stream_capturing=devices.is_capturing,
    )
    _module(
        "torch_npu",
        _C=_module("torch_npu._C"),  # programs probe it for a faster way to the stream
        __file__=str(cann.TORCH_NPU / "__init__.py"),
        npu=torch.npu,
        utils=_module(
            "torch_npu.utils",
            cpp_extension=_module("torch_npu.utils.cpp_extension", NpuExtension=cann.extension),
        ),
        profiler=_module(
            "torch_npu.profiler", **{name: getattr(profiler, name) for name in profiler.__all__}
        ),
        Format=SimpleNamespace(ND=_ND, FRACTAL_NZ=_FRACTAL_NZ),
        npu_format_cast=_format_cast,
        get_npu_format=lambda tensor: getattr(tensor, "_npu_format", _ND),
        **{name: getattr(operators, name) for name in operators.__all__},
    )
    config = _module("torchair.configs.compiler_config", CompilerConfig=SimpleNamespace)
    _module(
        "torchair",
        configs=_module("torchair.configs", compiler_config=config),
        CompilerConfig=SimpleNamespace,
        get_npu_backend=lambda **given: _BACKEND,
    )
    _patch_torch()
    _install_in_children()
    devices.Redirection().__enter__()
