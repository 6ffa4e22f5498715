"""Kernels in C++, called from pypto.language."""

import numpy as np
import pytest

import pypto
import pypto.language as pl
from support import raises_here

HEADER = """#pragma once
#include "tensor.h"
static float *data(int64_t word) {
  ChipTensor *tensor = (ChipTensor *)word;
  return (float *)tensor->buffer.addr + tensor->start_offset;
}
"""
SOURCE = """#include <pto/pto-inst.hpp>
#include <data.h>
#include "own headers/data.h"
#include "intrinsic.h"
extern "C" void kernel_entry(int64_t *args) {
  %s
}
"""
SCALE = """int row = get_block_idx(args), width = ((ChipTensor *)args[1])->shapes[1];
  for (int at = row * width; at < (row + 1) * width; at++)
    data(args[0])[at] = data(args[1])[at] * from_u64<float>(args[3]) + args[2];"""
MARK = """#ifdef __DAV_CUBE__
  data(args[0])[0] = 1;
#else
  data(args[0])[16 + 16 * get_sub_block_id(args)] = 2; // in a cache line of its own
#endif"""


@pytest.fixture
def write(tmp_path):
    (tmp_path / "own headers").mkdir()
    (tmp_path / "own headers/data.h").write_text(HEADER)

    def write(body):
        (tmp_path / "k.cpp").write_text(SOURCE % body)
        return tmp_path / "k.cpp", [tmp_path / "own headers"]

    return write


def scaling(source, folders):
    @pl.jit.extern(source=source, include_dirs=folders)
    def scale(out: pl.Out[pl.Tensor], add: pl.Scalar[pl.INDEX], x: pl.Tensor, by: pl.FP32): ...

    return scale


def test_it_runs_between_generated_kernels_and_follows_its_file(write):
    for body, sign in ((SCALE, 1), (SCALE.replace("+ args", "- args"), -1)):
        scale = scaling(*write(body))

        @pl.jit
        def entry(x: pl.Tensor, out: pl.Out[pl.Tensor]):
            first, second = pl.create_tensor([8, 8], pl.FP32), pl.create_tensor([4, 16], pl.FP32)
            with pl.at(level=pl.Level.CORE_GROUP):
                first[:] = x + 1.0
            with pl.spmd(4):
                second = scale(second, 7, pl.reshape(first, [4, 16]), 3)  # noqa: B023
            with pl.at(level=pl.Level.CORE_GROUP):
                out[:] = second * 2.0

        x, out = np.arange(64, dtype=np.float32).reshape(8, 8), np.zeros((4, 16), np.float32)
        x.flags.writeable = False
        with pypto.options(check=True):
            entry(x, out)
        np.testing.assert_array_equal(out.reshape(8, 8), ((x + 1) * 3 + sign * 7) * 2)


@pytest.mark.parametrize("both", [False, True])
def test_a_mixed_kernel(write, both):
    source, folders = write(MARK)
    sources = {"aic_source": source, "aiv_source": source, "include_dirs": folders}

    @pl.jit.extern(core_type="mixed", dual_aiv_dispatch=both, **sources)
    def mark(out: pl.InOut[pl.Tensor]): ...

    @pl.jit
    def entry(out: pl.InOut[pl.Tensor]):
        mark(out)

    entry(out := np.zeros(48, np.float32))
    assert out[::16].tolist() == [1, 2, 2 * both]


def test_what_is_refused(write):
    scale = scaling(*write("not C++"))
    x, out = np.zeros((2, 8, 8), np.float32)

    @pl.jit
    def part(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        scale(out, 0, x[2:4, :], 1.0)  # here

    with raises_here(pypto.CompileError, "take whole tensors"):
        part(x, out)

    @pl.jit
    def shared(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        with pl.spmd(2):
            out[:] = x + 1.0
            scale(out, 0, x, 1.0)

    with pytest.raises(pypto.CompileError, match="needs a task to itself"):
        shared(x, out)

    @pl.jit
    def whole(x: pl.Tensor, out: pl.Out[pl.Tensor]):
        scale(out, 0, x, 1.0)

    with pytest.raises(pypto.CompileError, match=r"k\.cpp:6:"):
        whole(x, out)


COUNT = """AsyncCtx context = get_async_ctx(args);
  float *counter = data(args[0]);
  save_expected_notification_counter(context, counter, args[1]);
  send_notification(counter, 1, pto::comm::NotifyOp::AtomicAdd);"""


def test_a_deferred_task_ends_when_its_counter_is_raised(write):
    source, folders = write(COUNT)
    source.write_text('#include "pto_async_kernel_api.h"\n' + source.read_text())

    @pl.jit.extern(source=source, include_dirs=folders)
    def arrive(counter: pl.InOut[pl.Tensor], wanted: pl.Scalar[pl.INDEX]): ...

    @pl.jit
    def entry(counter: pl.InOut[pl.Tensor], wanted):
        count = wanted[0]
        with pl.spmd(3):
            arrive(counter, count)

    entry(counter := np.zeros(16, np.int32), np.array([3]))
    assert counter[0] == 3
    with pytest.raises(pypto.RunError, match="deadlock"):
        entry(np.zeros(16, np.int32), np.array([4]))
