"""usage: python -m pypto.simulate [--report] [--dry] [--part PART] (FILE | -m MODULE) [ARG...]

Runs a Python program with its `npu` devices on the CPU, and stand-ins for torch_npu and for the
vendor's toolkit. The options concern C++ kernels that it launches.

  --report     writes an HTML report of each kernel's longest launch
  --dry        only models them: times are right, and results are not computed
  --part PART  the part to model, such as 910B2 or 950PR
"""

import json
import os
import runpy
import sys
from pathlib import Path

from .._core import output
from .._core.errors import Error
from ..toolkit import report
from . import cann, install, npu


def _write_reports(folder: Path) -> None:
    profiles = sorted(folder.glob("*/profile.json"))
    for profile in profiles:
        time = json.loads(profile.read_text())["modelled"]["latency_us"]
        print(f"{profile.parent.name}: {time:.1f} us modelled; {report(profile.parent)}")
    if not profiles:
        print("pypto.simulate: no C++ kernel was launched, so there is no report", file=sys.stderr)


def _run(arguments: list[str]) -> None:
    is_module = arguments[:1] == ["-m"]
    sys.argv = arguments[is_module:]
    if not sys.argv or sys.argv[0].startswith("-"):
        sys.exit(__doc__.splitlines()[0])
    if not is_module and not os.path.isfile(sys.argv[0]):
        sys.exit(f"pypto.simulate: there is no file '{sys.argv[0]}'")
    install()
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
        runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
    cann.raise_fault()


def main(arguments: list[str]) -> None:
    folder = None
    try:
        while True:
            match arguments:
                case ["-h" | "--help", *_]:
                    return print(__doc__, end="")
                case ["--report", *arguments]:
                    folder = output.new_folder().absolute()
                    os.environ["PTO_LAUNCH_PROFILES"] = str(folder)
                case ["--dry", *arguments]:
                    os.environ["PTO_DRY"] = "1"
                case ["--part", part, *arguments]:
                    os.environ["PTO_PART"] = part
                    npu.get_device_properties()
                case _:
                    break
    except Error as error:
        sys.exit(f"pypto.simulate: {error}")
    try:
        _run(arguments)
    finally:
        if folder:
            _write_reports(folder)


if __name__ == "__main__":
    main(sys.argv[1:])
