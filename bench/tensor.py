"""Tensor programs beside PyTorch, NumPy and the machine's limits, on the same two threads."""

import argparse
import json
import platform
import re
import statistics
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import torch

import _layers
import _matmuls
from _case import Trial
from _measure import THREADS, interleave, prepare_process, verdict

CASES = _matmuls.CASES | _layers.CASES
ROOT = Path(__file__).resolve().parents[1]
FORMAT = 1
Row = dict[str, Any]


def measure(name: str, trial: Trial, rounds: int, with_compile: bool) -> Row:
    compiled = trial.compiled if with_compile else None
    peers = {"eager": trial.eager, "compile": compiled, "numpy": trial.numpy}
    ways = {f"way {index}": way for index, way in enumerate(trial.limit.ways)}
    sides = {"ours": trial.ours, **peers, **ways, **trial.yardsticks}
    times = interleave({side: work for side, work in sides.items() if work}, rounds)
    trial.check()

    medians = {side: statistics.median(seconds) for side, seconds in times.items()}
    peer = min(peers.keys() & medians, key=medians.__getitem__)
    limit = [seconds * trial.limit.scale for seconds in times[min(ways, key=medians.__getitem__)]]
    bases = {"peer": times[peer], "limit": limit} | {side: times[side] for side in trial.yardsticks}
    ratios = {
        base: [theirs / ours for ours, theirs in zip(times["ours"], seconds, strict=True)]
        for base, seconds in bases.items()
    }
    speeds = {base: statistics.median(values) for base, values in ratios.items()}
    met = [goal for goal in trial.goals if all(speeds[base] >= goal[base] for base in goal)]
    return {
        "name": name,
        "milliseconds": {
            side: round(seconds * 1e3, 3) for side, seconds in medians.items() if side not in ways
        },
        "peer": peer,
        "limit": trial.limit.name,
        "speeds": {base: round(speed, 3) for base, speed in speeds.items()},
        "peer_range": [round(extreme(ratios["peer"]), 3) for extreme in (min, max)],
        "goal": dict((met or trial.goals)[0]),
        "met": bool(met),
    }


HEADING = (
    f"{'case':34}{'ptoc ms':>9}{'peer ms':>9}{'':9}{'speed':>6}  {'range':10}{'of limit':10}goal"
)


def line(row: Row) -> str:
    times, speeds, (slowest, fastest) = row["milliseconds"], row["speeds"], row["peer_range"]
    goal = ", ".join(
        f"{least:g}x {base}" + ("" if base in ("peer", "limit") else f" (is {speeds[base]:.2f}x)")
        for base, least in row["goal"].items()
    )
    return (
        f"{row['name']:34}{times['ours']:9.2f}{times[row['peer']]:9.2f} {row['peer']:8}"
        f"{speeds['peer']:5.2f}x  {slowest:.2f}-{fastest:.2f} {speeds['limit']:4.0%} "
        f"{row['limit']:5}{goal}: {verdict(row['met'])}"
    )


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    return f"{THREADS} threads of {processor} ({torch.backends.cpu.get_cpu_capability()})"


def save(rows: list[Row], folder: Path) -> None:
    """Writes speed.json and speed.svg. Earlier rows from such a machine stay, unless run again."""
    from _plot import plot  # slow to import

    path = folder / "speed.json"
    heading = {"format": FORMAT, "machine": machine(), "torch": torch.__version__}
    earlier = json.loads(path.read_text()) if path.exists() else {}
    kept = earlier["cases"] if heading.items() <= earlier.items() else []
    by_name = {row["name"]: row for row in kept + rows}
    rows = [by_name[name] for name in CASES if name in by_name]
    path.write_text(json.dumps(heading | {"cases": rows}, indent=1) + "\n")
    plot(machine(), rows, folder / "speed.svg")
    print(f"wrote {path} and speed.svg")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"cases: {' '.join(CASES)}")
    parser.add_argument("patterns", nargs="*", metavar="CASE", help="part of a name; * is any text")
    parser.add_argument("--rounds", type=int, default=9, help="of timing each side once")
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    parser.add_argument("--save", action="store_true", help="update docs/, as a whole run does")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds expects a positive number")
    chosen: set[str] = set()
    for pattern in arguments.patterns or ["*"]:
        matches = {name for name in CASES if fnmatchcase(name, f"*{pattern}*")}
        if not matches:
            parser.error(f"no case matches '{pattern}'; --help lists them")
        chosen |= {pattern} if pattern in CASES else matches
    prepare_process()
    torch.set_num_threads(THREADS)

    print(HEADING)
    rows = []
    for name in filter(chosen.__contains__, CASES):
        torch.manual_seed(0)
        if not arguments.no_compile:
            torch.compiler.reset()  # or else it gives up on a function after a few shapes
        rows.append(measure(name, CASES[name](), arguments.rounds, not arguments.no_compile))
        print(line(rows[-1]), flush=True)
    if arguments.save or not (arguments.patterns or arguments.no_compile):
        save(rows, ROOT / "docs/reference")


if __name__ == "__main__":
    main()
