"""The stand-in for the vendor's toolkit: its variables, and its host library."""

import ctypes
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import ptoc

from .._core.errors import RunError

HOME = Path(ptoc.toolkit_dir())
TORCH_NPU = HOME / "python" / "torch_npu"

# Once they are loaded, a project's libraries find both by name. ptoc/launch.h comes with them.
library = ctypes.CDLL(str(HOME / "lib64" / "libascendcl.so"))
ctypes.CDLL(str(HOME / "lib64" / "libruntime.so"))
library.aclGetRecentErrMsg.restype = library.aclrtGetSocName.restype = ctypes.c_char_p
library.pto_launch_has_failed.restype = library.pto_memory_was_touched.restype = ctypes.c_bool
library.pto_memory_declare.argtypes = ctypes.c_void_p, ctypes.c_size_t
library.pto_memory_forget.argtypes = library.pto_memory_touch.argtypes = (ctypes.c_void_p,)
library.pto_memory_was_touched.argtypes = (ctypes.c_void_p,)
library.pto_clock_charge.argtypes = (ctypes.c_size_t,)


def _put_first(variable: str, *folders: str | Path) -> None:
    others = os.environ.get(variable, "").split(os.pathsep)
    os.environ[variable] = os.pathsep.join(
        dict.fromkeys([*map(str, folders), *filter(None, others)])
    )


def enter() -> None:
    """Does what the toolkit's set_env.sh does. A build's `python3` is then this interpreter."""
    for name in ("HOME_PATH", "TOOLKIT_HOME", "INSTALL_PATH", "CANN_PACKAGE_PATH"):
        os.environ[f"ASCEND_{name}"] = str(HOME)
    _put_first("PATH", HOME / "bin", os.path.dirname(sys.executable))
    _put_first("LD_LIBRARY_PATH", HOME / "lib64")
    _put_first("LIBRARY_PATH", HOME / "lib64")
    _put_first("PYTHONPATH", HOME / "python")
    if shutil.which("make"):  # projects count on it: under Ninja, a shell expands their $ORIGIN
        os.environ.setdefault("CMAKE_GENERATOR", "Unix Makefiles")


def raise_fault() -> None:
    """A launch gives no result, so its fault is raised by what comes next."""
    if library.pto_launch_has_failed() and (message := library.aclGetRecentErrMsg()):
        raise RunError(message.decode(errors="replace"))


def extension(name: str, sources: list[str], *args: Any, **given: Any) -> Any:
    """torch_npu.utils.cpp_extension.NpuExtension."""
    from torch.utils.cpp_extension import CppExtension

    ours = {
        "include_dirs": [str(TORCH_NPU / "include"), str(HOME / "include")],
        "library_dirs": [str(TORCH_NPU / "lib"), str(HOME / "lib64"), str(HOME.parent)],
        "libraries": ["ascendcl", "pto_runtime"],
    }
    given |= {key: [*given.get(key, ()), *more] for key, more in ours.items()}
    return CppExtension(name, sources, *args, **given)
