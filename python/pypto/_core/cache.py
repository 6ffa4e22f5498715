"""Compiled programs on disk, found by their content.

An entry is a program directory with a list of checksums. It is built aside and renamed into place,
so it is whole or absent. The cache's lock is held only to check and load an entry, or to swap one.
"""

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import platform
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import _ptoc

from . import compiler, housekeeping, output
from .arguments import HostTensor
from .errors import CompileError, Diagnostic, from_failure
from .options import Options

FORMAT = 3
_CHECKSUMS = "checksums.json"
_WARNINGS = "warnings.json"
_COMPILERS = ("clang++-22", "clang++", "c++", "g++")


class Program(NamedTuple):
    directory: Path
    loaded: _ptoc.Program | None  # None when compile_stage stopped short of that
    speaks: str | None = None  # "orchestration" or "kernels", if those have something to show


def _stamp(path: str | Path) -> tuple[str, int, int]:
    status = os.stat(path)
    return os.path.realpath(path), status.st_size, status.st_mtime_ns


# Taken now: a rebuild may replace the files while this process still runs the old ones.
_LIBRARIES = [_stamp(path) for path in _ptoc.libraries()]


def include_directory() -> Path:
    return (Path(_LIBRARIES[1][0]).parent.parent / "include").resolve()


def _files(folder: Path) -> list[str]:
    """At any depth, in order. Strings, since making Paths would slow a first call."""
    return sorted(f"{inner}/{name}" for inner, _, names in os.walk(folder) for name in names)


def _stamps(folder: Path) -> list[tuple[str, int, int]]:
    found = ((path, os.stat(path)) for path in _files(folder))
    return [(path, status.st_size, status.st_mtime_ns) for path, status in found]


@functools.cache
def _headers() -> list[tuple[str, int, int]]:
    return _stamps(include_directory())


def _device_headers(isa_root: str | None) -> list[object]:
    """Looked at for each program, since their owner may be editing them."""
    if not isa_root:
        return []
    copy = Path(isa_root).resolve()
    return [str(copy), _stamps(copy / "include"), _stamps(copy / "pkg_inc")]


def environment() -> tuple[str | None, ...]:
    """The variables that choose a program, where no option does."""
    read = _ptoc.environment
    return read("PTO_TARGET"), read("CXX"), read("PTO_CACHE_DIR"), read("PTO_ISA_ROOT")


def root(options: Options) -> Path:
    if chosen := options.cache_dir or environment()[2]:
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "ptoc"


def _compiler(chosen: str | None) -> tuple[str, list[tuple[str, int, int]]]:
    """The C++ compiler's command, and stamps of the programs that it names."""
    command = chosen or next(filter(shutil.which, _COMPILERS), None)
    if command is None:
        raise CompileError("found no C++ compiler: install clang++ or g++, or set CXX")
    words = [command, *command.split()]  # it may be a path with spaces, or have arguments
    return command, [_stamp(path) for path in map(shutil.which, words) if path]


def _checksums(directory: Path) -> dict[str, object]:
    sums = {}
    for path in filter(os.path.isfile, _files(directory)):
        if (name := path.removeprefix(f"{directory}/")) != _CHECKSUMS:
            with open(path, "rb") as file:
                sums[name] = hashlib.sha256(file.read()).hexdigest()
    return {"format": FORMAT, "sha256": sums}


def _is_sound(entry: Path) -> bool:
    try:
        listed = housekeeping.is_private(entry) and json.loads((entry / _CHECKSUMS).read_bytes())
        return bool(listed and listed == _checksums(entry))
    except (OSError, ValueError):
        return False


def open_program(entry: Path) -> Program:
    try:
        loaded = _ptoc.Program(os.fsencode(entry))
    except _ptoc.Failure as failure:
        raise from_failure(failure.args[0]) from None
    speaks = re.search(rb'"speaks":\s*"(\w+)"', (entry / "manifest.json").read_bytes())
    return Program(entry, loaded, speaks[1].decode() if speaks else None)


def _open_entry(entry: Path) -> Program:
    """The warnings are given again: they should not depend on what the cache holds."""
    with contextlib.suppress(OSError):  # a cache that is only read has no order of use to keep
        os.utime(entry)
    compiler.warn(json.loads((entry / _WARNINGS).read_bytes()))
    return open_program(entry)


def _build(entry: Path, compile: Callable[[Path], list[Diagnostic]]) -> Program:
    most = housekeeping.limit()
    with housekeeping.scratch(entry.parent) as scratch:
        fresh = Path(scratch, "program")
        fresh.mkdir(mode=0o700)
        (fresh / _WARNINGS).write_text(json.dumps(compile(fresh)))
        housekeeping.record_size(fresh)
        (fresh / _CHECKSUMS).write_text(json.dumps(_checksums(fresh), indent=1))
        with housekeeping.locked(entry.parent, fcntl.LOCK_EX):
            if not _is_sound(entry):  # else another process was sooner
                if os.path.lexists(entry):
                    entry.rename(Path(scratch, "damaged"))
                fresh.rename(entry)
                housekeeping.make_room(entry, most)
            return _open_entry(entry)


def load(
    module: _ptoc.Module,
    name: str,
    options: Options,
    hosts: Sequence[HostTensor] = (),
    observe: Callable[[bytes], None] | None = None,
) -> Program:
    """The program for a module: from the cache, or else compiled into it. Spends the module.

    Options that ask to watch the compiler always run it, on `hosts` if it is to verify.
    """
    target, cxx, _, isa_root = environment()
    cxx, compilers = _compiler(options.cxx or cxx)
    if options.isa_root is not None:
        isa_root = options.isa_root
    options = options._replace(target=options.target or target, cxx=cxx, isa_root=isa_root)
    compile = functools.partial(
        compiler.run, module, name, options=options, hosts=hosts, observe=observe
    )
    if compiler.keeps_files(options):
        folder = output.new_folder()
        compiler.warn(compile(folder))
        return Program(folder, None) if compiler.stops_early(options) else open_program(folder)
    folder = root(options)
    toolchain = (FORMAT, platform.machine(), _LIBRARIES, _headers(), cxx, compilers)
    key = (
        toolchain,
        _device_headers(isa_root),
        options.target,
        options.disabled_passes,
        compiler.dumps_passes(options),
        module.text(True),
    )
    entry = folder / f"{name[:40]}-{hashlib.sha256(ascii(key).encode()).hexdigest()[:32]}"
    try:
        housekeeping.prepare(folder)
        with housekeeping.locked(folder, fcntl.LOCK_SH):
            if not options.enable_pass_verify and _is_sound(entry):
                return _open_entry(entry)
        return _build(entry, compile)
    except OSError as error:
        raise CompileError(
            f"cannot use the cache in {folder}: {error}; set PTO_CACHE_DIR"
        ) from None
