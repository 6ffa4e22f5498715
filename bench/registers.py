"""What fusing an a5's vector instructions gains on the chip, modelled, and costs on the host."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import pypto
import pypto_pro.language as pl
from pypto import Tensor
from pypto.toolkit import model


def softmax(x: Tensor, _: Tensor, out: Tensor) -> None:
    out[:] = pypto.softmax(x, -1)


def rms_norm(x: Tensor, weights: Tensor, out: Tensor) -> None:
    out[:] = pypto.rms_norm(x, weights[0], 1e-6)


def swiglu(x: Tensor, up: Tensor, out: Tensor) -> None:
    gate = x.cast(pypto.DT_FP32)
    out[:] = (gate * pypto.sigmoid(gate) * up.cast(pypto.DT_FP32)).cast(x.dtype)


ROWS, COLUMNS, LANES = 16, 1024, 64


@pl.vector_function
def softmax_in_registers(x: Any, _spare: Any, _column: Any) -> None:
    vf = pl.Vf
    every = vf.create_mask()
    for row in pl.range(0, ROWS * COLUMNS, COLUMNS):
        top, total = vf.full(-1e30), vf.full(0.0)
        for at in pl.range(row, row + COLUMNS, LANES):
            top = vf.max(top, vf.load_align(x, at), every)
        top = vf.full(vf.reduce_max(top, every))
        for at in pl.range(row, row + COLUMNS, LANES):
            power = vf.exp_sub(vf.load_align(x, at), top, every)
            total = vf.add(total, power, every)
            vf.store_align(x, power, every, at)
        total = vf.full(vf.reduce_sum(total, every))
        vf.mem_bar(pl.MemBarMode.VST_VLD)
        for at in pl.range(row, row + COLUMNS, LANES):
            vf.store_align(x, vf.div(vf.load_align(x, at), total, every), every, at)


def softmax_in_tiles(x: Any, spare: Any, column: Any) -> None:
    pl.maximum(column, x, spare, dim=0)
    pl.expand_sub(x, x, column, dim=0)
    pl.exp(x, x)
    pl.sum(column, x, spare, dim=0)
    pl.expand_div(x, x, column, dim=0)


def written_by_hand(body: Callable[..., object]) -> Any:
    matrix = pl.Tensor[[pl.STATIC, COLUMNS], pl.DT_FP32]
    whole, narrow = (
        pl.TileType([ROWS, COLUMNS], pl.DT_FP32),
        pl.TileType([ROWS, 1], pl.DT_FP32, layout=pl.DN),
    )

    def kernel(x: matrix, out: matrix) -> None:  # type: ignore[valid-type]
        tile, spare, column = [
            pl.make_tile_group(type=type, addrs=at << 16, mutex_ids=[at]).current()
            for at, type in enumerate((whole, whole, narrow))
        ]
        for row in pl.range(0, x.shape[0], ROWS):  # type: ignore[attr-defined]
            pl.load(tile, x, [row, 0])
            body(tile, spare, column)
            pl.store(out, tile, [row, 0])

    return pl.jit(kernel, arch="a5")


def host_ms(kernel: Callable[..., Any], *arguments: Any) -> float:
    times = []
    for _ in range(6):
        start = time.process_time()
        kernel(*arguments)
        times.append(time.process_time() - start)
    return 1e3 * min(times)


@pypto.options(target="a5")
def main() -> None:
    print(f"{'':24}{'modelled us':>20}{'vector pipe, us':>20}{'host CPU ms':>20}")
    print(f"{'':24}" + f"{'tiles':>10}{'fused':>10}" * 3)
    for function in (softmax, rms_norm, swiglu):
        for shape in ((4096, 4096), (32768, 128)):
            x, y = np.random.default_rng(0).normal(size=(2, *shape)).astype(np.float16)
            figures, results = [], [np.empty_like(x), np.empty_like(x)]
            for fuses, out in zip((False, True), results, strict=True):
                kernel = pypto.jit(function, pass_options={"fuse_registers": fuses})
                found = model(kernel, x, y, out)
                vector = found.utilisation["vector"] * found.latency_us
                figures.append((found.latency_us, vector, host_ms(kernel, x, y, out)))
            np.testing.assert_allclose(results[1], results[0], rtol=2e-3, atol=1e-7)
            row = "".join(f"{each:10.1f}" for each in np.transpose(figures).flat)
            print(f"{f'{function.__name__} {shape[0]}x{shape[1]}':24}{row}")

    x = np.random.default_rng(0).normal(size=(4096, COLUMNS)).astype(np.float32)
    for name, body in (("tiles", softmax_in_tiles), ("registers", softmax_in_registers)):
        with pypto.options(check=False):
            took = host_ms(written_by_hand(body), x, out := np.empty_like(x))
        np.testing.assert_allclose(out, np.exp(x) / np.exp(x).sum(1, keepdims=True), 1e-5)
        print(f"pypto_pro's softmax in {name}: {took:.1f} ms of the host's CPU")


if __name__ == "__main__":
    main()
