"""TMATMUL beside one core's peak of multiply-adds, and the time to compile one instruction."""

import ctypes
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np

from _measure import seconds, verdict

ROOT = Path(__file__).resolve().parent.parent
LIBRARIES = ROOT / "build" / "lib"
FLAGS = ["-std=c++17", "-shared", "-fPIC", "-nostdlib", f"-I{ROOT / 'runtime' / 'include'}"]
LINK = [f"-L{LIBRARIES}", "-lpto_runtime", "-Xlinker", f"-rpath={LIBRARIES}"]
SIDE = 128
REPEATS, PAIRS = 25, 400  # a millisecond a call, so that few calls are interrupted
PEAK_TARGET, COMPILE_TARGET = 0.75, 0.25
ONE_INSTRUCTION = """#include <pto/pto-inst.hpp>
extern "C" void kernel() {
  pto::Tile<pto::TileType::Vec, float, 64, 128> tile;
  pto::TASSIGN(tile, 0);
  pto::TADD(tile, tile, tile);
}
"""


def build(compiler: str, source: Path, library: Path, *flags: str) -> None:
    subprocess.run([compiler, *FLAGS, *flags, source, *LINK, "-o", library], check=True)


def measure_products(folder: Path) -> None:
    source = ROOT / "bench" / "tiles" / "kernels.cpp"
    build("g++", source, folder / "kernels.so", "-O2", "-march=native")
    kernels = ctypes.CDLL(str(folder / "kernels.so"))
    rng = np.random.default_rng(0)
    registers = np.full(1024, 0.5, np.float32)
    peak = partial(kernels.multiply_adds, registers.ctypes, REPEATS)
    work = 2 * SIDE**3 * REPEATS / 1e9
    print(f"{'median of pairs':26} GFLOP/s    peak   share  target")
    for name, dtype in (("f32", np.float32), ("f16", np.float16), ("bf16", ml_dtypes.bfloat16)):
        a, b = rng.standard_normal((2, SIDE, SIDE)).astype(dtype)
        c = np.zeros((SIDE, SIDE), np.float32)
        ours = partial(kernels[f"multiply_{name}"], c.ctypes, a.ctypes, b.ctypes, REPEATS)
        pairs = np.array([(seconds(ours), seconds(peak)) for _ in range(PAIRS)])
        rates, share = work / np.median(pairs, axis=0), np.median(pairs[:, 1] / pairs[:, 0])
        np.testing.assert_allclose(c, a.astype(np.float64) @ b.astype(np.float64), atol=1e-4)
        print(
            f"{f'TMATMUL {name} 128x128x128':26}{rates[0]:8.1f}"
            f"{rates[1]:8.1f}{share:8.0%}{PEAK_TARGET:8.0%}",
            verdict(share >= PEAK_TARGET),
        )


def measure_compilers(folder: Path) -> None:
    source = folder / "one.cpp"
    source.write_text(ONE_INSTRUCTION)
    print(f"\n{'best of 7':26} seconds  target")
    for compiler in filter(shutil.which, ("g++", "clang++-22")):
        work = partial(build, compiler, source, folder / "one.so", "-O2")
        time = min(seconds(work) for _ in range(7))
        name = f"one TADD, {compiler} -O2"
        print(f"{name:26}{time:8.2f}{COMPILE_TARGET:8.2f}", verdict(time <= COMPILE_TARGET))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        measure_products(Path(name))
        measure_compilers(Path(name))


if __name__ == "__main__":
    main()
