"""Keeps the text of a program that Python is about to read from a pipe, as in `python - <<END`.

A kernel is compiled from its source, and Python keeps none of such a program. ptoc-piped.pth
imports this module as the interpreter starts, only if the program comes from standard input.
Python reads that to its end before it runs anything, so it is the same to read it from a copy.
"""

import os
import stat
import sys


def _is_a_piped_program() -> bool:
    is_python = os.path.basename(sys.orig_argv[0] if sys.orig_argv else "").startswith("python")
    try:
        mode = os.fstat(0).st_mode
    except OSError:  # it is closed
        return False
    return is_python and not sys.flags.interactive and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


if _is_a_piped_program():
    with open(os.memfd_create("program"), "w+b") as copy, open(0, "rb", closefd=False) as pipe:
        copy.write(pipe.read())
        copy.seek(0)
        os.dup2(copy.fileno(), 0)
