"""Kernels written by hand in C++: their sources, and the tasks that run them."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._core import ir
from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from . import data, graph, memory, numbers
from .data import Data
from .functions import Function
from .types import ParamDirection

_INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<([^>]+)>)')
_ONCE = re.compile(r"\s*#\s*pragma\s+once\b")


def _line_mark(path: Path, line: int) -> str:
    spelled = "".join(f"\\{byte:03o}" for byte in os.fsencode(path))
    return f'#line {line} "{spelled}"'


def _whole_text(path: Path, folders: Sequence[Path], within: tuple[Path, ...] = ()) -> str:
    """With the user's own headers in place, so that the program and its cache key hold them."""
    lines, ending = [_line_mark(path, 1)], ""
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        include = _INCLUDE.match(line)
        near = [path.parent] if include and include[1] else []
        places = [f / (include[1] or include[2]) for f in (*near, *folders)] if include else []
        header = next((place.resolve() for place in places if place.is_file()), None)
        if _ONCE.match(line) and not ending:
            guard, ending = f"PTO_ONCE_{os.fsencode(path).hex()}", "\n#endif"
            lines += [f"#ifndef {guard}\n#define {guard}", _line_mark(path, number + 1)]
        elif header is None:
            lines.append(line)
        else:
            inner = (
                "" if header in (*within, path) else _whole_text(header, folders, (*within, path))
            )
            lines += [inner, _line_mark(path, number + 1)]
    return "\n".join(lines) + ending


def _kernel(function: Function, core: str) -> ir.Verbatim:
    """The symbol of the function's kernel for that kind of core."""
    assert function.external
    known = graph.current().externals
    if (function, core) not in known:
        home = Path(function.location.file).parent
        folders = [home / folder for folder in function.external.include_dirs]
        try:
            text = _whole_text((home / function.external.sources[core]).resolve(), folders)
        except OSError as error:
            message = f"cannot read the C++ of '{function.name}': {error}"
            raise CompileError(message, function.location) from None
        stem = re.sub(r"\W", "_", function.name[:60], flags=re.ASCII)
        known[function, core] = f"{stem}_{core}{len(known)}", core, text
    return ir.Verbatim(f"@{known[function, core][0]}")


def declare_kernels(builder: graph.Graph) -> None:
    """Adds those that were called to the module."""
    for name, core, text in builder.externals.values():
        attributes = {
            "sym_name": name,
            "sym_visibility": "private",
            "function_type": ir.Verbatim("() -> ()"),
            "pto.kernel_kind": ir.Verbatim(f"#pto.kernel_kind<{core}>"),
            "pto_exec.source": text,
        }
        with builder.new_block() as body:
            with builder.inside(body):
                builder.op("func.return", terminator=True)
            builder.op("func.func", attributes=attributes, regions=[body])


def _buffer(function: Function, name: str, tensor: Data) -> ir.Value:
    builder, window = graph.current(), tensor.window
    if window and not tensor.tile_level:
        root = window.buffer.value
        dense = data.same(window.strides, data.dense_strides(tensor.shape))
        if dense and data.same((window.offset, *window.room), (0, *tensor.shape)):
            shape = tuple(size if isinstance(size, int) else None for size in tensor.shape)
            if shape == root.type.shape and None not in shape:
                return root
            sizes = [
                builder.value("memref.dim", [root, scalar.to_index(axis)], ir.INDEX)
                for axis in range(len(root.type.shape))
            ]
            has = numbers.product([scalar.from_value(size) for size in sizes])
            message = f"'{name}' has {{}} of its tensor's {{}} elements, and C++ takes them all"
            count = numbers.product(tensor.shape)
            scalar.require(scalar.wrap(count) == has, message, count, has)
            dynamic = [scalar.to_index(n) for n in tensor.shape if not isinstance(n, int)]
            return builder.value(
                "pto_exec.reshape", [root, *dynamic], root.type._replace(shape=shape)
            )
    raise UnsupportedError(
        f"'{name}' of {function.name} is a tile or part of a tensor; C++ kernels take whole tensors"
    )


def call(function: Function, arguments: Mapping[str, Any]) -> object:
    """Makes the open task run the function, and gives the tensors that it writes."""
    launch = graph.current().in_core(function.name)
    if launch.external:
        raise UnsupportedError(f"'{function.name}' is written in C++, so it needs a task to itself")
    written = [p.name for p in function.params if p.direction is not ParamDirection.In]
    tensors = {name: value for name, value in arguments.items() if isinstance(value, Data)}

    def operands() -> tuple[list[list[ir.Value]], dict[str, ir.Attribute]]:
        assert function.external
        buffers = {name: _buffer(function, name, tensor) for name, tensor in tensors.items()}
        names = sorted(buffers, key=written.__contains__)
        groups = [
            [buffers[name] for name in names if name not in written],
            [buffers[name] for name in names if name in written],
            [numbers.to_value(value) for name, value in arguments.items() if name not in tensors],
        ]
        attributes: dict[str, ir.Attribute] = {
            c: _kernel(function, c) for c in function.external.sources
        }
        if function.external.both_lanes:
            attributes["second_vector"] = attributes["vector"]
        untracked = [*launch.untracked, *graph.current().untracked]
        windows = [tensors[name].window for name in names]
        loose = [
            at for at, w in enumerate(windows) if w and (w.untracked or w.buffer.value in untracked)
        ]
        attributes["untracked"] = tuple(loose) or None
        attributes["order"] = tuple(map(names.index, buffers)) or None
        return groups, attributes

    launch.external = operands
    results = [data.wanted(arguments[name], f"'{name}' of {function.name}") for name in written]
    for result in results:
        if result.window:
            memory.record_store(result)
    return results[0] if len(results) == 1 else tuple(results) or None
