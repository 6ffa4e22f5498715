"""pto-as's time and memory on long kernels, with scheduling, planning and sync insertion on."""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path

PTO_AS = Path(__file__).resolve().parent.parent / "build" / "bin" / "pto-as"
TILE = (
    "!pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=64, v_row=16, v_col=64, "
    "blayout=row_major, slayout=none_box, fractal=512, pad=0>"
)
TENSOR, WINDOW = "!pto.tensor_view<?x?xf32>", "!pto.partition_tensor_view<16x64xf32>"
STYLES = {
    "fresh": "a new tile for each value",
    "pool": "16 tiles, used in turn",
    "loops": "new tiles, 20 ops to a loop",
    "addr": "addresses given",
}
POOL, OPS_IN_STRIP, STRIPS_IN_LOOP = 16, 5, 4


def strip(number: int, style: str) -> Iterator[str]:
    """z = (x + y) * x, for 16 rows."""
    serials = range(4 * number, 4 * number + 4)
    x, y, total, product = (f"%t{i % POOL if style == 'pool' else i}" for i in serials)
    for i in serials if style != "pool" else ():
        address = f"addr = %at{i % POOL}" if style == "addr" else ""
        yield f"%t{i} = pto.alloc_tile {address} : {TILE}"
    yield f"%row{number} = arith.constant {16 * number} : index"
    for name in "xyz":
        window = f"%{name}s, offsets = [%row{number}, %n0], sizes = [%n16, %n64]"
        yield f"%{name}{number} = pto.partition_view {window} : {TENSOR} -> {WINDOW}"
    yield f"pto.tload ins(%x{number} : {WINDOW}) outs({x} : {TILE})"
    yield f"pto.tload ins(%y{number} : {WINDOW}) outs({y} : {TILE})"
    yield f"pto.tadd ins({x}, {y} : {TILE}, {TILE}) outs({total} : {TILE})"
    yield f"pto.tmul ins({total}, {x} : {TILE}, {TILE}) outs({product} : {TILE})"
    yield f"pto.tstore ins({product} : {TILE}) outs(%z{number} : {WINDOW})"


def kernel(ops: int, style: str) -> Iterator[str]:
    strips = ops // OPS_IN_STRIP
    yield "module { func.func @long(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %z: !pto.ptr<f32>) {"
    yield f"%height = arith.constant {16 * strips} : index"
    yield from (f"%n{n} = arith.constant {n} : index" for n in (0, 1, 2, 16, 64))
    for name in "xyz":
        layout = "shape = [%height, %n64], strides = [%n64, %n1]"
        yield f"%{name}s = pto.make_tensor_view %{name}, {layout} : {TENSOR}"
    if style == "pool":
        yield from (f"%t{i} = pto.alloc_tile : {TILE}" for i in range(POOL))
    if style == "addr":
        yield from (f"%at{i} = arith.constant {4096 * i} : i64" for i in range(POOL))
    for first in range(0, strips, STRIPS_IN_LOOP):
        if style == "loops":
            yield f"scf.for %iteration{first} = %n0 to %n2 step %n1 {{"
        for number in range(first, min(first + STRIPS_IN_LOOP, strips)):
            yield from strip(number, style)
        if style == "loops":
            yield "}"
    yield "return } }"


def assemble(program: Path, source: Path, style: str, ops: int) -> tuple[float, float]:
    """The seconds and megabytes that one run takes."""
    output = source.with_suffix(".cpp")
    level = "--pto-level=level3" if style == "addr" else "--pto-level=level2"
    command = [str(program), str(source), level, "--enable-insert-sync", "-o", str(output)]
    silence = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status, usage = os.wait4(
        os.posix_spawn(program, command, os.environ, file_actions=silence), 0
    )
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{program} failed on {ops} ops in the style '{style}'")
    instructions = sets = waits = 0
    with output.open() as lines:
        for line in lines:
            instructions += bool(re.search(r"\bT(LOAD|ADD|MUL|STORE)\(", line))
            sets += "set_flag(" in line
            waits += "wait_flag(" in line
    if instructions != ops or sets != waits or not sets:
        sys.exit(f"{ops} ops became {instructions} instructions, {sets} sets and {waits} waits")
    return seconds, usage.ru_maxrss / 1024


def start_up(program: Path) -> float:
    """The median seconds that an empty function takes."""
    command = [str(program), "-o", os.devnull]
    empty = b"func.func @empty() { return }"
    times = timeit.repeat(
        lambda: subprocess.run(command, input=empty, stderr=subprocess.DEVNULL, check=True),
        number=1,
        repeat=25,
    )
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=10_000, help="a multiple of 50")
    parser.add_argument("--peer", type=Path, help="another assembler, run on a tenth of the ops")
    options = parser.parse_args()
    if options.ops <= 0 or options.ops % (10 * OPS_IN_STRIP):
        parser.error(f"--ops must be a positive multiple of 50, not {options.ops}")
    few, many = options.ops // 10, options.ops
    heading = f"{'':28} {few:>8} ops {many:>8} ops   growth    memory"
    print(heading + ("   speed to peer" if options.peer else ""))
    with tempfile.TemporaryDirectory() as folder:
        for style, summary in STYLES.items():
            sources = {ops: Path(folder, f"{ops}.pto") for ops in (few, many)}
            for ops, source in sources.items():
                with source.open("w") as file:
                    file.writelines(f"{line}\n" for line in kernel(ops, style))
            (short, _), (long, memory) = (
                min(assemble(PTO_AS, source, style, ops) for _ in range(3))
                for ops, source in sources.items()
            )
            row = (
                f"{summary:28} {short:10.3f} s {long:10.3f} s {long / short:7.1f}x {memory:6.0f} MB"
            )
            if options.peer:
                row += f" {assemble(options.peer, sources[few], style, few)[0] / short:14.1f}x"
            print(row, flush=True)
    peer = f" (the peer: {start_up(options.peer) * 1e3:.1f} ms)" if options.peer else ""
    print(f"an empty function, start-up included: {start_up(PTO_AS) * 1e3:.1f} ms{peer}")


if __name__ == "__main__":
    main()
