"""The two steps of an operator's build, for PyptoPro.cmake or any other build system."""

import argparse
import sys
from pathlib import Path

from pypto._core import source
from pypto._core.errors import CompileError, Error

from .. import platform
from .pypto_compile import dtype_named, load_kernel, pypto_compile_op, write_headers


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m pypto_pro.runtime.opc", description=__doc__)
    parser.add_argument("step", choices=["headers", "kernels"])
    parser.add_argument("file", type=Path, help="the kernel's Python file")
    parser.add_argument("--out-dir", type=Path, required=True)
    chip = parser.add_mutually_exclusive_group()
    chip.add_argument("--soc", help="ascend910b, ascend910_93 or ascend950")
    chip.add_argument("--arch", help="a2, a3 or a5; by default PYPTO_JIT_ARCH, or else a5")
    parser.add_argument("--dtype", action="append", default=[], metavar="PARAMETER=DTYPE")
    parser.add_argument(
        "--list",
        type=Path,
        help="a file for the paths of the three outputs of `headers`, then of its Python sources",
    )
    return parser.parse_args()


def _run(given: argparse.Namespace) -> None:
    arch = platform.arch_of_soc(given.soc) if given.soc else given.arch
    dtypes = dict(item.partition("=")[::2] for item in given.dtype)
    kernel = load_kernel(given.file, given.file.stem)
    if unknown := dtypes.keys() - kernel.datatype.keys():
        raise CompileError(f"the kernel's datatype= does not name {sorted(unknown)}")
    if given.step == "kernels":
        inputs = [{"dtype": dtypes.get(name)} for name in kernel.function.__code__.co_varnames]
        if missing := kernel.datatype.keys() - dtypes.keys():
            raise CompileError(f"the kernel needs the dtypes of {sorted(missing)}")
        info = {"kernel_name": given.file.stem, "inputs": inputs}
        pypto_compile_op(given.file, kernel.func_name, info, arch=arch, out_dir=given.out_dir)
        return
    known = {name: dtype_named(dtype) for name, dtype in dtypes.items()}
    written = write_headers(kernel, arch, given.out_dir, known)
    if given.list:
        modules = [m for m in [*sys.modules.values()] if getattr(m, "__file__", None)]
        sources = [m.__file__ for m in modules if source.origin_of(m) is source.Origin.USER]
        given.list.write_text("".join(f"{path}\n" for path in (*written, *sources)), "utf-8")


if __name__ == "__main__":
    try:
        _run(_arguments())
    except (Error, OSError) as error:
        sys.exit(f"pypto_pro: error: {error}")
