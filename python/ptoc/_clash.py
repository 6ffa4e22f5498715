"""Tells when upstream's `pypto` distribution is installed beside ptoc.

Both have a package of that name, and pip lets the later one overwrite the other's files, ours
included. So ptoc.pth imports this module, which then watches for the import.
"""

import os
import sys

_PACKAGES = ("pypto", "pypto_pro")
_HOME = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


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
    if _Watcher not in sys.meta_path:
        return
    folders = [os.path.abspath(folder) for folder in sys.path]
    theirs = next(filter(_has_upstream, folders), None)
    message = (
        f"upstream's pypto is installed in {theirs}, and ptoc in {_HOME}; both provide "
        "`import pypto`. Give each a virtual environment of its own, or run "
        "`pip uninstall pypto ptoc` and then install just one of them"
    )
    if theirs and _has_upstream(_HOME):
        raise ImportError(message, name="pypto")
    # A new list, since an import may be running through the old one.
    sys.meta_path = [finder for finder in sys.meta_path if finder is not _Watcher]
    if theirs:
        import warnings

        warnings.warn(message, stacklevel=1)


class _Watcher:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name in _PACKAGES:
            check()


sys.meta_path.insert(0, _Watcher)
