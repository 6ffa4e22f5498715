"""Hand-written kernels for the cost model to time: the two published ones, and an add."""

import json
import os
import re
import string
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SOURCES = Path(__file__).with_name("cost")
PTO_RUN = Path(__file__).parents[1] / "build" / "bin" / "pto-run"


class Modelled(NamedTuple):
    latency_us: float
    block_us: float  # the mean, as are the pipes' times
    busy_us: dict[str, float]


class Case(NamedTuple):
    """A compiled program, and the shapes and dtypes of its arguments. The last is its result."""

    program: Path
    arguments: Sequence[tuple[tuple[int, ...], str]]

    def _run(self, *flags: str, environment: Mapping[str, str] | None = None) -> str:
        files = [self.program.parent / f"{i}.npy" for i in range(len(self.arguments))]
        command = [*map(str, [PTO_RUN, self.program, *files]), *flags]
        settings = os.environ | {"TILE_FWK_OUTPUT_DIR": str(self.program.parent)}
        return subprocess.check_output(command, env=settings | dict(environment or {}), text=True)

    def compute(self, *inputs: NDArray[Any]) -> NDArray[Any]:
        """Runs it under the checker."""
        for i, array in enumerate([*inputs, np.zeros(*self.arguments[-1])]):
            np.save(self.program.parent / f"{i}.npy", array)
        result = self.program.parent / "result.npy"
        self._run("--check", f"--out={len(inputs)}={result}")
        return np.asarray(np.load(result))

    def model(self, **parameters: float) -> Modelled:
        for i, (shape, dtype) in enumerate(self.arguments):  # sparse files of zeros
            np.lib.format.open_memmap(self.program.parent / f"{i}.npy", "w+", dtype, shape)
        setting = ",".join(f"{name}={value}" for name, value in parameters.items())
        printed = self._run("--model", environment={"PTO_MODEL": setting})
        folder = Path(printed.splitlines()[-1].removeprefix("profile: "))
        trace = json.loads((folder / "CostModelSimulationOutput/merged_swimlane.json").read_text())
        blocks = [event for event in trace["traceEvents"] if "busy" in event["args"]]
        busy = {
            pipe: float(np.mean([block["args"]["busy"].get(pipe, 0) for block in blocks]))
            for pipe in blocks[0]["args"]["busy"]
        }
        mean = float(np.mean([block["dur"] for block in blocks]))
        return Modelled(trace["summary"]["latency_us"], mean, busy)


def _build(source: Path, folder: Path, *flags: str) -> Path:
    """Given no arguments, pto-run compiles the program and then refuses to run it."""
    command = [str(PTO_RUN), str(source), f"--save={folder}/program", *flags]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    if "arguments, not 0" not in said:
        raise RuntimeError(said)
    return folder / "program"


def _assemble(name: str, folder: Path, by_hand: bool, blocks: int, **sizes: int) -> Path:
    text = string.Template((SOURCES / f"{name}.pto").read_text()).substitute(sizes)
    if not by_hand:
        text = re.sub(r".*// HAND\n| addr = %\w+", "", text)
    folder /= "-".join(map(str, [name, by_hand, *sizes.values()]))
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.pto").write_text(text)
    flag = "--pto-level=level3" if by_hand else "--enable-insert-sync"
    return _build(folder / f"{name}.pto", folder, flag, f"--blocks={blocks}")


def gemm(folder: Path, size: int, by_hand: bool = True) -> Case:
    program = _assemble("gemm", folder, by_hand, 24, size=size, rows=size // 4, cols=size // 6)
    return Case(program, [((size, size), dtype) for dtype in ("f2", "f2", "f4")])


def add(folder: Path, size: int, tile: int, by_hand: bool) -> Case:
    return Case(_assemble("add", folder, by_hand, 1, size=size, tile=tile), [((size,), "f4")] * 3)


def attention(folder: Path, length: int) -> Case:
    folder /= "attention"
    if not folder.exists():
        folder.mkdir()
        _build(SOURCES / "attention", folder)
    return Case(folder / "program", [((length, 128), dtype) for dtype in ("f2", "f2", "f2", "f4")])
