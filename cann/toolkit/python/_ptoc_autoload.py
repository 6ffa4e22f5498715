"""PyTorch calls this as it is imported, so that a child process has `torch.npu` too."""

import importlib.util
import sys


def load() -> None:
    # If the package is being imported, that is what has brought PyTorch in.
    if "pypto.simulate" not in sys.modules and importlib.util.find_spec("pypto"):
        importlib.import_module("pypto.simulate").install()
