"""PyPTO's other modules, whose names `pypto` itself has, and its keywords for operands."""

import importlib.machinery
import sys
from types import ModuleType
from typing import Any

from ._core import keywords

_OPERATIONS = (
    "comparison conv creation indexing joining math matmul mutating other quantization random "
    "reduction verify"
)
_MODULES = [
    *"_controller _element _utils config converter enum operator pass_config".split(),  # noqa: SIM905
    *("op", "symbolic_scalar", "tensor", *(f"op.{name}" for name in _OPERATIONS.split())),
]

# The names of the first parameters, and the functions that have them.
_KEYWORDS = {
    "input_tensor": "add sub mul",
    "self": "hypot bitwise_and atan sin cos erf asin acos bitwise_not isfinite isnan cbrt ceil_div "
    "prelu prod gathermask",
    "a": "sign signbit tanh abs reciprocal relu neg",
    "x": "tan fillpad",
    "scalar": "is_loop_begin is_loop_end",
    "other": "lrelu",
    "base": "pow",
    "input1 input2": "bitwise_or",
    "first second": "bitwise_xor",
    "y x": "atan2",
    "input_tensor dims": "permute",
    "input dtype": "unpack",
    "x padding": "pad",
}


def install(package: ModuleType) -> None:
    for parameters, functions in _KEYWORDS.items():
        positions = {keyword: at for at, keyword in enumerate(parameters.split())}
        for name in functions.split():
            setattr(package, name, keywords.accepting(getattr(package, name), positions))

    def member(name: str) -> Any:
        return getattr(package, name)

    public = [n for n, x in vars(package).items() if n[0] != "_" and not isinstance(x, ModuleType)]
    for path in _MODULES:
        name = f"{package.__name__}.{path}"
        module = sys.modules[name] = ModuleType(name, __doc__)
        vars(module).update(__getattr__=member, __all__=public, __path__=[], __file__=__file__)
        module.__spec__ = importlib.machinery.ModuleSpec(name, None, is_package=True)
        parent, _, own = name.rpartition(".")
        if own not in public:  # `pypto.tensor` stays the class, and `pypto.op.matmul` the function
            setattr(sys.modules[parent], own, module)
