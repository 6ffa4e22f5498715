"""Runs programs that were written for a machine with an NPU. Nothing changes until `install`."""

import functools
import importlib.machinery
import os
import sys
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import torch

from .. import platform
from .._core.errors import UnsupportedNameError
from . import devices, operators

_FRACTAL_NZ, _ND = 29, 2
_BACKEND = "the simulated NPU's"  # for torch.compile


def _module(name: str, **members: object) -> ModuleType:
    def missing(member: str) -> NoReturn:
        raise UnsupportedNameError(f"pypto.simulate does not supply {name}.{member}")

    module = sys.modules[name] = ModuleType(name, "A stand-in from pypto.simulate.")
    vars(module).update(members, __getattr__=missing, __path__=[])
    module.__spec__ = importlib.machinery.ModuleSpec(name, None, is_package=True)
    return module


def _nothing(*args: object) -> None:
    """There is one device, and its work is done when a call returns."""


class _Stream:
    def __init__(self, *device: object) -> None:
        self.synchronize = _nothing


def _is_a5() -> bool:
    """Of the chip that the program's kernels are for. Those of pypto_pro have their own default."""
    pro = sys.modules.get("pypto_pro.runtime.platform")
    return bool(pro.target() == "a5") if pro else platform.npuarch == "DAV_3510"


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
    torch.nn.Module.npu = lambda self, *device: self.to("npu")


@functools.cache
def install() -> None:
    """Supplies torch_npu and torchair, and keeps this thread's `npu` tensors on the CPU."""
    os.environ.setdefault("TILE_FWK_DEVICE_ID", "0")
    torch.npu = sys.modules["torch.npu"] = _module(
        "torch_npu.npu",
        is_available=lambda: True,
        device_count=lambda: 1,
        current_device=lambda: 0,
        get_device_name=lambda *device: "Ascend950PR" if _is_a5() else "Ascend910B",
        get_soc_version=lambda: 260 if _is_a5() else 220,
        is_initialized=lambda: True,
        memory_reserved=lambda *device: 0,
        Stream=_Stream,
        current_stream=_Stream,
        set_device=_nothing,
        synchronize=_nothing,
        empty_cache=_nothing,
        config=SimpleNamespace(allow_internal_format=False),
        NPUGraph=devices.Graph,
        graph=devices.capture,
    )
    _module(
        "torch_npu",
        npu=torch.npu,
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
    devices.Redirection().__enter__()
