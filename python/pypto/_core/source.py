"""The source reader: from a function object to the syntax tree that it was compiled from."""

import ast
import contextlib
import enum
import functools
import inspect
import linecache
import os
import sys
import sysconfig
import time
import traceback
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType, TracebackType
from typing import TypeAlias, TypeGuard

from . import interactive
from .errors import CompileError, Location

FunctionNode: TypeAlias = ast.FunctionDef | ast.Lambda

_STARTED = time.time()
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_OWN_FOLDERS = (
    "_core",
    "_reader",
    "debug",
    "torch",
    "frontend",
    "language",
    "ir",
    "runtime",
    "toolkit",
    "../pypto_pro",
)
_OWN_FILES = ("__init__.py", "experimental.py", "pypto_impl.py", "_aliases.py")
_OWN_CODE = tuple(
    os.path.normpath(os.path.join(_PACKAGE, part)) for part in (*_OWN_FOLDERS, *_OWN_FILES)
)
_PASSED_OVER = (*_OWN_CODE, contextlib.__file__)
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_LIBRARIES = frozenset({"numpy", "torch", "ml_dtypes"})


class Origin(enum.Enum):
    """Whose code something is."""

    LIBRARY = enum.auto()  # Python's, NumPy's, torch's or ours: called, never read
    INSTALLED = enum.auto()  # another package's: read where a kernel calls it
    USER = enum.auto()


def _origin(module: str | None, file: str | None) -> Origin:
    if (module or "").partition(".")[0] in _LIBRARIES or (file or "").startswith(_OWN_CODE):
        return Origin.LIBRARY
    if file is None:
        return Origin.LIBRARY if module in sys.builtin_module_names else Origin.USER
    if "site-packages" in file or "dist-packages" in file:
        return Origin.INSTALLED
    return Origin.LIBRARY if file.startswith((_STANDARD_LIBRARY, "<frozen ")) else Origin.USER


def origin_of(thing: FunctionType | ModuleType | type) -> Origin:
    if isinstance(thing, FunctionType):
        return _origin(thing.__globals__.get("__name__"), thing.__code__.co_filename)
    if isinstance(thing, ModuleType):
        return _origin(thing.__name__, vars(thing).get("__file__"))
    module = sys.modules.get(thing.__module__)
    return origin_of(module) if isinstance(module, ModuleType) else Origin.USER


def is_readable(function: object) -> TypeGuard[FunctionType]:
    """Whether it is a function that a kernel inlines, if it has a source."""
    if not isinstance(function, FunctionType):
        return False
    return origin_of(function) is not Origin.LIBRARY and not function.__code__.co_flags & _RESUMABLE


def is_own(thing: object) -> bool:
    """Whether a function or a class is ptoc's."""
    module = getattr(thing, "__module__", None) or ""
    return module.partition(".")[0] in ("pypto", "pypto_pro", "_ptoc")


def caller() -> Location:
    """The nearest line, up the stack, that is not ptoc's."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_PASSED_OVER):
        frame = frame.f_back
    return Location(frame.f_code.co_filename, frame.f_lineno)


def raised_at(error: BaseException) -> Location | None:
    """The innermost line of an error's traceback that is not ptoc's."""
    steps = traceback.walk_tb(error.__traceback__)
    places = [Location(frame.f_code.co_filename, line) for frame, line in steps]
    return next((at for at in reversed(places) if not at.file.startswith(_PASSED_OVER)), None)


def hide_own_frames(error: BaseException) -> None:
    """Leaves only the user's frames in the traceback of an error, and in that of its cause."""
    frames, error.__traceback__ = error.__traceback__, None
    kept = []
    while frames:
        if not frames.tb_frame.f_code.co_filename.startswith(_OWN_CODE):
            kept.append((frames.tb_frame, frames.tb_lasti, frames.tb_lineno))
        frames = frames.tb_next
    for place in reversed(kept):
        error.__traceback__ = TracebackType(error.__traceback__, *place)
    error.__suppress_context__ = True
    if error.__cause__:
        hide_own_frames(error.__cause__)


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """The code object and all those defined within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class _Text:
    """One version of a source file."""

    def __init__(self, file: str, lines: list[str]) -> None:
        self.file = file
        self.lines = lines
        self.edited = os.path.exists(file) and os.path.getmtime(file) > _STARTED

    @functools.cached_property
    def tree(self) -> ast.Module:
        return ast.parse("".join(self.lines), self.file)

    @functools.cached_property
    def codes(self) -> frozenset[CodeType]:
        try:
            return frozenset(nested_code(compile(self.tree, self.file, "exec", dont_inherit=True)))
        except (SyntaxError, ValueError):
            return frozenset()

    def find(self, code: CodeType) -> FunctionNode | None:
        # A lambda comes after those around it, and is told from its neighbours by position.
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:
            nodes += (part for part in ast.iter_child_nodes(node) if _spans(part, code))
        found = [node for node in nodes if _defines(node, code)]
        return found[-1] if found and isinstance(found[-1], FunctionNode) else None


def _spans(node: ast.AST, code: CodeType) -> bool:
    """False for a statement that cannot hold the code's first line."""
    if not isinstance(node, ast.stmt):
        return True
    first = (getattr(node, "decorator_list", None) or [node])[0]
    return first.lineno <= code.co_firstlineno <= (node.end_lineno or code.co_firstlineno)


def _defines(node: ast.AST, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        first = node.decorator_list[0] if node.decorator_list else node
        return node.name == code.co_name and first.lineno == code.co_firstlineno
    if not isinstance(node, ast.Lambda) or code.co_name != "<lambda>":
        return False
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    return node.lineno == code.co_firstlineno and all(
        start <= (line, column) < end
        for line, _, column, end_column in code.co_positions()
        if line and column is not None and end_column
    )


_versions: dict[str, list[_Text]] = {}


def remember(function: FunctionType) -> None:
    """Keeps the function's file as it is now, so that a later edit does not lose its source."""
    file = function.__code__.co_filename
    linecache.checkcache(file)
    if lines := linecache.getlines(file, function.__globals__):
        versions = _versions.setdefault(file, [])
        if not versions or versions[-1].lines != lines:
            versions.append(_Text(file, lines))


@functools.lru_cache(maxsize=256)
def _without_a_file(code: CodeType) -> FunctionNode | None:
    """Searches what was typed or piped for a text that compiles to this very code."""
    for text in interactive.texts():
        if code in (found := _Text("<string>", text.splitlines(keepends=True))).codes:
            return found.find(code)
    return None


def read(function: FunctionType) -> FunctionNode | None:
    """The function's syntax tree, or None when it has no source, as after `exec`."""
    code = function.__code__
    remember(function)
    versions = _versions.get(code.co_filename)
    if not versions:
        return _without_a_file(code)
    if len(versions) == 1 and not versions[0].edited:
        return _find(versions[0], code)
    for version in reversed(versions):
        if code in version.codes:
            return _find(version, code)
    raise CompileError(
        f"the file has changed since '{code.co_name}' was imported; import it again",
        Location(code.co_filename, code.co_firstlineno),
    )


_find = functools.lru_cache(maxsize=1024)(_Text.find)


def locate(file: str, node: ast.stmt | ast.expr | ast.arg) -> Location:
    return Location(file, node.lineno, node.col_offset + 1)


@functools.lru_cache(maxsize=1024)
def local_names(function: FunctionNode) -> frozenset[str]:
    """The names that the function's body binds, which hide those outside it."""
    bound: set[str] = set()
    shared: set[str] = set()
    pending: list[ast.AST] = (
        [*function.body] if isinstance(function.body, list) else [function.body]
    )
    while pending:
        match node := pending.pop():
            case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name):
                bound.add(name)
            case ast.Nonlocal(names):
                shared.update(names)
            case ast.comprehension(_, iterable, conditions):
                pending += [iterable, *conditions]
            case ast.Lambda():
                pass
            case _:
                pending += ast.iter_child_nodes(node)
    return frozenset(bound - shared)
