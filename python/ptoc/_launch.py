"""The commands of a wheel. Each becomes the tool of its name, which lies beside its libraries."""

import os
import signal
import sys
from functools import partial
from typing import NoReturn


def _become(tool: str) -> NoReturn:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the tool would too
    os.environ.setdefault("PTO_PYTHON", sys.executable)  # for `pto-run --debug`
    os.execv(os.path.join(os.path.dirname(__file__), "bin", tool), sys.argv)


pto_as = partial(_become, "pto-as")
pto_bc = partial(_become, "pto-bc")
pto_cc = partial(_become, "pto-cc")
pto_opt = partial(_become, "pto-opt")
pto_run = partial(_become, "pto-run")
pto_translate = partial(_become, "pto-translate")
