"""Reads swimlane files: summarises one, makes its page, or puts several on one timeline."""

import collections
import contextlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import _ptoc

from .._core.errors import ArgumentError

FORMAT = 2
Trace: TypeAlias = dict[str, Any]
Event: TypeAlias = dict[str, Any]
StrPath: TypeAlias = str | os.PathLike[str]

_IN_A_FOLDER = (
    ("machine_trace_perf_data_0.json", "merged_swimlane.json"),
    ("CostModelSimulationOutput/merged_swimlane.json",),
)
_KEYS = {"clock", "name", "target", "rank", "origin_ns", "summary", "tasks", "traceEvents"}


def read(path: StrPath) -> Trace:
    try:
        trace = json.loads(Path(path).read_text(encoding="utf-8", errors="replace"))
    except (OSError, ValueError, RecursionError) as error:
        raise ArgumentError(f"cannot read {path}: {error}") from None
    if not isinstance(trace, dict) or trace.get("format") != FORMAT or _KEYS - trace.keys():
        raise ArgumentError(f"{path} is not the swimlane of one run, in format {FORMAT}")
    return trace


@contextlib.contextmanager
def _blaming(what: StrPath) -> Iterator[None]:
    """Fields are not checked one by one: using one that is missing or wrong raises these."""
    try:
        yield
    except ArgumentError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        raise ArgumentError(f"{what} is damaged: {error!r}") from None


def spans(trace: Trace, *categories: str) -> list[Event]:
    return [e for e in trace["traceEvents"] if e["ph"] == "X" and e["cat"] in categories]


def _table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """The first row is the heading. Numbers line up on the right."""
    cells = [[f"{x:.1f}" if isinstance(x, float) else str(x) for x in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = ["<" if isinstance(x, str) else ">" for x in rows[-1]]
    yield ""
    for row in cells:
        columns = zip(row, sides, widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in columns).rstrip()


def _busiest_pipe(blocks: Iterable[Event], total: float) -> str:
    busy: dict[str, float] = collections.defaultdict(float)
    for block in blocks:
        for pipe, time in block["args"]["busy"].items():
            busy[pipe] += time
    pipe = max(busy, key=busy.__getitem__, default=None)
    return f"{pipe} {busy[pipe] / total:.0%}" if pipe and total else ""


def _kernels(trace: Trace) -> Iterator[str]:
    by_kernel = collections.defaultdict(list)
    for block in spans(trace, "cube", "vector"):
        by_kernel[block["args"]["kernel"]].append(block)
    modelled = trace["clock"] == "modelled"
    heading = ["kernel", "core", "key", "tasks", "blocks", "total us", "mean us", "longest us"]
    rows: list[list[Any]] = []
    for blocks in by_kernel.values():
        first, times = blocks[0], [float(block["dur"]) for block in blocks]
        tasks = len({block["args"]["task"] for block in blocks})
        rows.append([first["name"], first["cat"], first["args"]["key"], tasks, len(blocks)])
        rows[-1] += [sum(times), sum(times) / len(times), max(times)]
        rows[-1] += [_busiest_pipe(blocks, sum(times))] if modelled else []
        rows[-1] += [first["args"]["source"]]
    rows.sort(key=lambda row: -row[5])
    if rows:
        yield from _table([[*heading, *["busiest pipe"] * modelled, "source"], *rows])


def _phases(trace: Trace) -> Iterator[str]:
    by_phase = collections.defaultdict(list)
    for span in spans(trace, "scheduler"):
        lane = "orchestrator" if span["tid"] == 1 else "scheduler threads"
        detail = span["args"]["detail"] if span["name"] == "wait" else ""
        by_phase[lane, f"{span['name']} {detail}".strip()].append(float(span["dur"]))
    rows = [
        [*phase, len(times), sum(times), sum(times) / len(times), max(times)]
        for phase, times in sorted(by_phase.items())
    ]
    if rows:
        yield from _table([["lane", "phase", "count", "total us", "mean us", "longest us"], *rows])


def _describe(trace: Trace) -> str:
    summary = trace["summary"]
    where = f"for {trace['target']}" if trace["clock"] == "modelled" else "on the host"
    shares = ", ".join(f"{kind} {share:.0%}" for kind, share in summary["utilisation"].items())
    lines = [
        f"{trace['name']}, {trace['clock']} {where}",
        f"latency {summary['latency_us']:.1f} us, of which kernels {summary['kernel_us']:.1f} us; "
        f"{summary['tasks']} tasks in {summary['blocks']} blocks; utilisation: {shares}",
    ]
    return "\n".join([*lines, *_kernels(trace), *_phases(trace)])


def analyze(path: StrPath) -> str:
    """A summary of a swimlane file, or of those in an output folder."""
    files = [Path(path)]
    if files[0].is_dir():
        found = (
            [f for name in names if (f := Path(path, name)).exists()] for names in _IN_A_FOLDER
        )
        if not (files := [choices[0] for choices in found if choices]):
            raise ArgumentError(f"{path} holds no swimlane")
    with _blaming(path):
        text = "\n\n".join(_describe(read(file)) for file in files)
    return text.encode(errors="replace").decode()  # JSON can spell what UTF-8 cannot


def _merged(traces: Sequence[Trace]) -> Trace:
    if len({trace["clock"] for trace in traces}) != 1:
        raise ArgumentError("merge expects swimlanes that are all measured, or all modelled")
    origin = min(trace["origin_ns"] for trace in traces)
    events = []
    for number, trace in enumerate(traces):
        process = trace["rank"] if trace["clock"] == "measured" else number
        for event in trace["traceEvents"]:
            events.append(event := event | {"pid": process})
            if event["ph"] == "X":
                event["ts"] = round(event["ts"] + (trace["origin_ns"] - origin) / 1000, 3)
            elif event["name"] == "process_name":
                event["args"] = {"name": f"rank {trace['rank']}: {event['args']['name']}"}
    return {"format": FORMAT, "clock": traces[0]["clock"], "traceEvents": events}


def merge(paths: Iterable[StrPath], out: StrPath) -> None:
    """Writes the swimlanes of several ranks or runs as one Chrome trace, with a process for each.

    Measured ones keep their places on the host's clock. Modelled ones all start together.
    """
    files = list(paths)
    with _blaming(" or ".join(map(str, files))):
        merged = _merged([read(file) for file in files])
    if os.path.exists(out) and any(os.path.samefile(file, out) for file in files):
        raise ArgumentError(f"{out} is one of the swimlanes to merge")
    try:
        Path(out).write_text(json.dumps(merged), encoding="utf-8")
    except OSError as error:
        raise ArgumentError(f"cannot write {out}: {error}") from None


def report(folder: StrPath, other: StrPath | None = None, out: StrPath | None = None) -> Path:
    """Writes the HTML page of an output folder, or of two side by side, and gives its path."""
    path = Path(out or Path(folder, "comparison.html" if other else "report.html"))
    try:
        _ptoc.write_report(*(os.fsencode(name) for name in (path, folder, other) if name))
    except _ptoc.Failure as failure:
        raise ArgumentError(failure.args[0]) from None
    return path
