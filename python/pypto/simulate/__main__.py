"""usage: python -m pypto.simulate (FILE | -m MODULE) [ARG...]

Runs a Python program with its `npu` devices on the CPU, and stand-ins for torch_npu.
"""

import os
import runpy
import sys

from . import install


def main(arguments: list[str]) -> None:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__, end="")
        return
    is_module = arguments[:1] == ["-m"]
    sys.argv = arguments[is_module:]
    if not sys.argv:
        sys.exit(__doc__.splitlines()[0])
    if not is_module and not os.path.isfile(sys.argv[0]):
        sys.exit(f"pypto.simulate: there is no file '{sys.argv[0]}'")
    install()
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1:])
