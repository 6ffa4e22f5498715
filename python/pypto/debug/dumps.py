"""`enable_dump_args`: the tensors of each task, in the files that simpler writes."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._core.errors import Error
from . import sessions
from .values import Value


@contextlib.contextmanager
def arguments_to(folder: Path, level: int) -> Iterator[None]:
    """The list is written even if the run fails."""
    entries: list[dict[str, Any]] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        payload = (folder / "args.bin").open("wb")
    except OSError as error:
        raise Error(f"cannot dump the arguments: {error}") from None

    def take(value: Value) -> None:
        stage, role, index, task = value.name.split(" ", 3)
        data, last = value.data, entries[-1] if entries else None
        order = stage != "before_dispatch", int(index)
        is_next = (
            not last
            or last["task_name"] != task
            or order <= (last["stage"] != "before_dispatch", last["arg_index"])
        )
        number = int(last["task_id"], 16) + is_next if last else 0
        entries.append({
            "task_id": f"{number:#018x}", "task_name": task, "source": str(value.location),
            "role": role, "stage": stage, "arg_index": int(index), "kind": "tensor",
            "dtype": data.dtype.name, "shape": data.shape, "start_offset": 0,
            "strides": [stride // data.itemsize for stride in data.strides],
            "is_contiguous": True, "truncated": False, "overwritten": False,
            "bin_offset": payload.tell(), "bin_size": payload.write(data.tobytes()),
        })  # fmt: skip

    session = sessions.Session()
    session.handlers["argument"] = take
    try:
        with payload, sessions.watching(session):
            yield
    finally:
        listing = {
            "run_dir": folder.name,
            "bin_format": {"type": "logical_contiguous", "byte_order": "little_endian"},
            "dump_args_level": int(level),
            "total_args": len(entries),
            "bin_file": "args.bin",
            "args": entries,
        }
        (folder / "args_dump.json").write_text(json.dumps(listing, indent=1))
        print(f"arguments: {folder}")
