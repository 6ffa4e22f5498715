"""Tells when upstream's `pypto` distribution is installed beside ptoc.

Both have a package of that name, and pip lets the later one overwrite the other's files.
"""

import os
import sys
import warnings

_HOME = os.path.abspath(os.path.join(__file__, "../../.."))


def _has_upstream(folder: str) -> bool:
    try:
        names = os.listdir(folder)
    except OSError:
        return False
    return any(
        name.lower().startswith(("pypto-", "pypto.")) and name.endswith((".dist-info", ".egg-info"))
        for name in names
    )


def check() -> None:
    """Refuses a package whose files may be mixed, and warns of one that hides the other."""
    folders = [os.path.abspath(folder) for folder in sys.path]
    theirs = next(filter(_has_upstream, folders), None)
    message = (
        f"upstream's pypto is installed in {theirs}, and ptoc in {_HOME}; both provide "
        "`import pypto`. Give each a virtual environment of its own, or run "
        "`pip uninstall pypto ptoc` and then install just one of them"
    )
    if theirs and _has_upstream(_HOME):
        raise ImportError(message, name="pypto")
    if theirs:
        warnings.warn(message, stacklevel=1)
