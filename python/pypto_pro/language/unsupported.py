"""Parts of the language that a file may mention, so that its other kernels still run."""

from collections.abc import Callable
from typing import Any, NoReturn

from pypto._core.errors import UnsupportedError
from pypto._core.objects import Opaque


class _Refused(Opaque):
    """Fails when it is called, or any of its members is."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return _Refused(f"{self._name}.{name}")

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise UnsupportedError(f"{self._name} is not supported")


class pipeline:
    """Automatic pipelining of stages, which is refused when such a kernel is launched."""

    PipelineConfig = dict

    @staticmethod
    def stage(function: Callable[..., Any]) -> Callable[..., Any]:
        return _Refused(f"pl.pipeline.stage (which '{function.__name__}' is)")


simt = _Refused("pl.simt")
