"""Keeps the cache's folder private to its user, and within its size."""

import contextlib
import fcntl
import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .errors import CompileError

_ENTRY = re.compile(r".*-[0-9a-f]{32}", re.DOTALL)
_SCRATCH = ".ptoc-build-"
_SIZE = "size.txt"  # so that a compile need not measure every entry
_DEFAULT_MIB = 1024


def prepare(root: Path) -> None:
    """Makes the folder. Refuses one in which another user could swap a program for their own."""
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = root.stat()
    writers = stat.S_IWOTH | (stat.S_IWGRP if status.st_gid != os.getegid() else 0)
    shared = status.st_mode & writers and not status.st_mode & stat.S_ISVTX
    if shared or status.st_uid not in (0, os.geteuid()):
        raise PermissionError("another user can write there, and could plant code")


def is_private(entry: Path) -> bool:
    status = entry.lstat()
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)


@contextlib.contextmanager
def locked(folder: Path, mode: int) -> Iterator[bool]:
    """Gives whether it has the lock: a file system may have none."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, mode)
            held = True
        except OSError:
            held = False
        yield held
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def removed(folder: Path) -> Iterator[Path]:
    """Removes a folder at the end. If this process is killed, a shell that waits for it does."""
    sweep = ["/bin/sh", "-c", 'read _; rm -rf -- "$0" || rm -rf -- "$0"', str(folder)]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        sweep, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as sweeper:
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            sweeper.kill()


@contextlib.contextmanager
def scratch(root: Path) -> Iterator[Path]:
    """A folder to build in. Its lock tells it from one that a lost machine has left."""
    with contextlib.ExitStack() as stack:
        with locked(root, fcntl.LOCK_SH):
            folder = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=root))
            stack.enter_context(removed(folder))
            stack.enter_context(locked(folder, fcntl.LOCK_EX))
        yield folder


def limit() -> int:
    """In bytes."""
    text = os.environ.get("PTO_CACHE_MIB") or str(_DEFAULT_MIB)
    if not text.isdecimal():
        raise CompileError(f"PTO_CACHE_MIB expects a whole number, not {text!r}")
    return int(text) << 20


def _measure(entry: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for path in [entry, *entry.rglob("*")])


def record_size(entry: Path) -> None:
    (entry / _SIZE).write_text(str(_measure(entry)))


def _size(entry: str) -> int:
    """0 for anything that this user's cache did not make."""
    try:
        with open(f"{entry}/{_SIZE}", "rb", buffering=0) as file:
            return int(file.read(32)) if os.fstat(file.fileno()).st_uid == os.geteuid() else 0
    except (OSError, ValueError):
        return 0


def _remove_if_abandoned(folder: Path) -> None:
    with contextlib.suppress(OSError), locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB) as abandoned:
        if abandoned:
            shutil.rmtree(folder)


def make_room(added: Path, most: int) -> None:
    """Removes the entries that were used longest ago, but never the one just added.

    The caller alone holds the lock of the cache's folder.
    """
    root, sizes = added.parent, {}
    for name in os.listdir(root):
        if name.startswith(_SCRATCH):
            _remove_if_abandoned(root / name)
        elif _ENTRY.fullmatch(name) and (size := _size(path := f"{root}/{name}")):
            sizes[path] = size
    total = sum(sizes.values())
    for path in sorted(sizes, key=os.path.getmtime) if total > most else ():
        if total > most and path != str(added):
            shutil.rmtree(path, ignore_errors=True)
            total -= sizes[path]
