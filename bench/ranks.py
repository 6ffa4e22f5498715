"""Two ranks' copies and all-reduce beside plain MPI's, and GEMM fused with all-reduce."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import _ptoc
import pypto.language as pl
import pypto.language.distributed as pld
from pypto import lib, toolkit
from pypto.ir.distributed_compiled_program import DistributedConfig
from pypto.runtime import RunConfig
from pypto.toolkit import profile

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "bench" / "ranks"
SIZES = [4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20]
ROUNDS, REDUCTIONS, FETCHED = 5, 40, 64 << 20
MANIFEST = {
    "format": 1,
    "name": "fetch",
    "target": "a2a3",
    "library": "program.so",
    "memory": {"vec": 65536},
    "parameters": [
        {"name": "into", "dtype": "f32", "shape": [-1], "written": True},
        {"name": "window", "dtype": "f32", "shape": [-1]},
        *({"name": name, "dtype": "i64"} for name in ("context", "repeats", "asynchronous")),
    ],
    "kernels": [{"name": "fetch", "core": "vector", "symbol": "fetch"}],
}
# The peer keeps to this machine too, and spins while it waits, as MPI does by default.
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --host localhost:2 -n 2 --mca pml ob1"
MPIRUN += " --mca btl self,vader --mca oob_tcp_if_include lo --mca if_base_do_not_resolve 1"


def repeats(size: int) -> int:
    return min(FETCHED // size, 4096)


def time_peer(folder: Path) -> list[list[float]]:
    words = [str(n) for size in SIZES for n in (size, repeats(size))]
    command = [*MPIRUN.split(), str(folder / "peer"), str(REDUCTIONS), *words]
    settings = os.environ | {
        "HWLOC_COMPONENTS": "-gl,-opencl",
        "HWLOC_PLUGINS_PATH": "/nonexistent",
    }
    lines = subprocess.check_output(command, env=settings, text=True).splitlines()
    return [[float(word) for word in line.split()] for line in lines]


def fetcher(folder: Path) -> Callable[[int, bool], float]:
    ranks, codes = _ptoc.Ranks(2, ""), {name: code for code, name, *_ in _ptoc.elements()}
    program = ranks.load(bytes(folder))
    (window, context), (far_window, _) = ranks.open_window(SIZES[-1])
    sent = np.arange(SIZES[-1] // 4, dtype="f4")
    ranks.copy(1, far_window, sent.ctypes.data, sent.nbytes, True)

    def fetch(size: int, asynchronous: bool) -> float:
        into, got = ranks.allocate(0, size), np.empty(size // 4, "f4")
        operands: list[Any] = [(codes["f32"], got.shape, address) for address in (into, window)]
        operands += [(codes["i64"], None, n) for n in (context, repeats(size), int(asynchronous))]
        for _ in range(2):  # the first touches the pages
            seconds = ranks.run(
                [(0, program, operands, b"", b"")], 1, False, 0, 0, False, False, False
            )
        ranks.copy(0, into, got.ctypes.data, size, False)
        ranks.free(0, into)
        assert np.array_equal(got, sent[: size // 4])
        return seconds / repeats(size)

    return fetch


@pl.jit.incore
def collect(x: Any, window: Any) -> None:
    pld.tensor.get(x, pld.rank(pld.get_comm_ctx(window)), window)


@pl.jit.incore
def publish(window: Any, x: Any) -> None:
    pld.tensor.put(window, pld.rank(pld.get_comm_ctx(window)), x)


@pl.jit.incore
def reduce_in_kernel(window: Any, x: Any, signals: Any, times: Any) -> None:
    for _ in pl.range(times):
        publish(window, x)
        pld.tensor.allreduce(window, signals)


@pl.jit.host
def reduce(x: Any, in_kernel: Any, on_host: Any) -> None:
    window = pld.window(pld.alloc_window_buffer(4 * x.shape[2]), x.shape[1:], dtype=pl.FP32)
    signals = pld.window(pld.alloc_window_buffer(8), [2], dtype=pl.INT32)
    for r in pl.range(2):
        publish(window, x[r], device=r)
        reduce_in_kernel(window, x[r], signals, in_kernel, device=r)
    for _ in pl.range(on_host):
        for r in pl.range(2):
            publish(window, x[r], device=r)
        pld.tensor.allreduce(window)
    for r in pl.range(2):
        collect(x[r], window, device=r)


def reducer() -> Callable[[int], list[float]]:
    config = RunConfig(distributed_config=DistributedConfig([0, 1]))
    samples = {size: np.empty((2, 1, size // 4), "f4") for size in SIZES}
    programs = {size: reduce.compile(x, 1, 1, config=config) for size, x in samples.items()}
    worker = programs[SIZES[0]].prepare()

    def seconds(size: int, in_kernel: int, on_host: int) -> float:
        x = np.ones_like(samples[size])
        resident = worker.alloc_stacked_tensor(x)
        worker.run(programs[size], resident, in_kernel, on_host)
        worker.copy_stacked_from(resident, x)
        worker.free_stacked_tensor(resident)
        assert (x == (2 if in_kernel + on_host else 1)).all()
        return float(worker.session.seconds)

    def both(size: int) -> list[float]:
        seconds(size, 1, 1)
        base = seconds(size, 0, 0)  # the copies around them
        return [(seconds(size, *n) - base) / REDUCTIONS for n in ((REDUCTIONS, 0), (0, REDUCTIONS))]

    return both


def beside_mpi(folder: Path) -> None:
    libraries = ROOT / "build" / "lib"
    flags = ["-O2", f"-I{ROOT / 'runtime' / 'include'}", f"-L{libraries}", "-lpto_runtime"]
    (folder / "manifest.json").write_text(json.dumps(MANIFEST))
    library = ["-shared", "-fPIC", *flags, "-o", str(folder / "program.so")]
    subprocess.run(["g++", SOURCES / "program.cpp", *library], check=True)
    subprocess.run(["mpicc", "-O2", SOURCES / "peer.c", "-o", folder / "peer"], check=True)
    fetch, both = fetcher(folder), reducer()
    rounds = [
        [
            [get, fetch(size, False), fetch(size, True), plain, *both(size)]
            for size, (get, plain) in zip(SIZES, time_peer(folder), strict=True)
        ]
        for _ in range(ROUNDS)
    ]
    print("GB/s, and in brackets the share of plain MPI's speed; medians of", ROUNDS)
    titles = ["MPI_Get", "TGET", "TGET_ASYNC", "MPI_Allreduce", "in a kernel", "on the host"]
    print("    KiB" + "".join(f"{title:>15}" for title in titles))
    for size, times in zip(SIZES, np.median(rounds, axis=0), strict=True):
        cells = [
            f"{size / time / 1e9:.1f}" + (f" ({times[at // 3 * 3] / time:.0%})" if at % 3 else "")
            for at, time in enumerate(times)
        ]
        print(f"{size >> 10:7}" + "".join(f"{cell:>15}" for cell in cells))


def report(title: str, fused: float, apart: float) -> None:
    print(f"{title}: {fused:.0f} us fused, {apart:.0f} us in sequence ({apart / fused:.2f}x)")


def measure_fusion() -> None:
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-2, 3, (2, n, 256)).astype("f2") for n in (4096, 1536))
    wanted = (a.astype("f4") @ b.astype("f4").transpose(0, 2, 1)).sum(0)
    with profile.watching(measures=True) as watch:
        for fused in [True, False] * (ROUNDS + 1):
            assert (lib.matmul_all_reduce(a, b, b_trans=True, fused=fused) == wanted).all()
    times = [summary.latency_us for summary in watch.measured[2:]]
    medians = statistics.median(times[::2]), statistics.median(times[1::2])
    report("measured on the host, 2 ranks, f16 4096x256x1536", *medians)


def model_fusion() -> None:
    a, b = np.zeros((8, 5416, 6144), "f2"), np.zeros((8, 1408, 6144), "f2")
    times = [
        toolkit.model(lib.matmul_all_reduce, a, b, b_trans=True, fused=fused).kernel_us
        for fused in (True, False)
    ]
    report("modelled for a2a3, 8 ranks, f16 5416x6144x1408", *times)
    report("published for eight 910B chips", 560.6, 808.9)


def main() -> None:
    parts = sys.argv[1:] or ["mpi", "measured", "modelled"]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PYPTO_PROG_BUILD_DIR"] = folder
        if "mpi" in parts:
            beside_mpi(Path(folder))
        if "measured" in parts:
            measure_fusion()
        if "modelled" in parts:
            model_fusion()


if __name__ == "__main__":
    main()
