"""Control flow and scalars. A function runs as a kernel and as Python, and the two must agree."""

from __future__ import annotations

import ctypes
import itertools
from dataclasses import dataclass

import numpy as np
import pytest

import pypto
import pypto_pro.language as pl


def nested_jumps(a, b, count):
    total = 0
    for i in count(a):
        if i == b:
            continue
        for j in count(i):
            if j > b:
                break
            if i + j == 9:
                return total * 100 + j
            total += j + 1
        total += 1000
    return -total


def any_step(a, b, count):
    total = 0
    for i in count(a, b, -2):
        total = total * 3 + i
    for i in count(b - 5, a, b * b + 1):
        total += i
    for i in count(a, -4, -b * b - 1):
        if i == 1:
            break
        total = total * 2 + i
    return total


def collatz(a, b, count):
    n, steps = a * a + b * b + 1, 0
    while True:
        if n == 1:
            return steps
        steps += 1
        if n % 2 == 0:
            n //= 2
            continue
        n = 3 * n + 1


def unrolled(a, b, count):
    total = 0
    for weight in (3, 5, 7):
        if weight == a:
            continue
        if weight == b:
            break
        total += weight
    else:
        total += 100
    return total


def assigned_past_a_jump(a, b, count):
    if a < b:
        return 0
    else:  # noqa: RET505
        gap, pair = a - b, (a * 2, b)
    while gap > 3 and pair[0] != 14:
        gap -= 2
        pair = pair[::-1]
    return gap * 100 + pair[0]


def floats(a, b, count):
    mean = 0
    for i in count(a):
        mean = mean * 0.5 + (i if i > b else 0.25)
    return int(mean * 1024) + (a / 4 > 0.5 * b)


def bits_and_tables(a, b, count):
    flags = (a & 5 | b << 4) ^ ~a >> 1
    member = (a in (1, 4, b)) + 2 * (a not in count(1, 8, 3)) + 4 * (b in count(a, 0, -2))
    return flags * 1000 + (10, 20, 30)[a % 3] + member + min(a, b) * max(a, 2)


@pytest.mark.parametrize(
    "function",
    [nested_jumps, any_step, collatz, unrolled, assigned_past_a_jump, floats, bits_and_tables],
)
def test_agrees_with_python(function):
    @pl.jit
    def kernel(out: pl.Tensor[[9, 9], pl.DT_INT64]):
        for a in pl.range(9):
            for b in pl.range(9):
                out[a, b] = function(a, b, pl.range)

    kernel(out := np.zeros((9, 9), np.int64))
    wanted = [function(a, b, range) for a, b in itertools.product(range(9), repeat=2)]
    assert out.ravel().tolist() == wanted


def test_structs_are_references():
    def bump(record, amount):
        record.total += amount

    @pl.jit
    def kernel(out: pl.Tensor[[5], pl.DT_FP32], n: int):
        slots = pl.struct_array(3, "Slot", total=0, seen=[0, 0], mean=0.0)
        spare = pl.struct("Slot", total=7, seen=[0, 0], mean=0.0)
        for i in pl.range(n):
            slot = slots[i % 3] if i != 4 else spare
            bump(slot, i)
            slot.seen[i % 2] += 1
            slot.mean = slot.total / 2
        for at, slot in enumerate(slots):
            out[at] = slot.total
        out[3], out[4] = spare.mean, slots[0].seen[0]

    kernel(out := np.zeros(5, np.float32), 7)
    assert out.tolist() == [9, 1, 7, 5.5, 2]


@dataclass
class Mixed:
    flag: bool
    sizes: int[3]
    scale: float
    last: bool[2]


def test_scalars_of_each_type_arrive():
    @pl.jit
    def kernel(
        out: pl.Tensor[[6], pl.DT_FP32],
        unsigned: pl.DT_UINT32,
        small: pl.DT_INT8,
        half: pl.DT_FP16,
        tiling: Mixed,
    ):
        wrapped: pl.DT_INT8 = small - 100
        out[0], out[1], out[2] = unsigned >> 8, wrapped, half
        out[3] = tiling.sizes[tiling.flag + 1] * tiling.scale
        out[4], out[5] = tiling.last[0], tiling.last[1]

    out = np.zeros(6, np.float32)
    kernel(out, 0xFFFFFF00, -100, 1.5, Mixed(True, [1, 2, -3], 0.5, [False, True]))
    assert out.tolist() == [0xFFFFFF, 56, 1.5, -1.5, 0, 1]


def test_an_int32_takes_the_bits_of_a_negative_float():
    @pl.jit
    def kernel(out: pl.Tensor[[1], pl.DT_INT32], bits: pl.DT_INT32):
        out[0] = bits

    kernel(out := np.zeros(1, np.int32), 0xC0000000)
    assert out.view(np.float32)[0] == -2


def test_cores_pass_a_struct_through_their_scalar_buffer():
    @pl.jit
    def kernel(out: pl.Tensor[[3, 8], pl.DT_INT64], offset: int):  # a cache line a block
        note = pl.struct("Note", counts=[0, 0], scale=0.0)
        with pl.section_cube():
            note.counts, note.scale = [-1 - pl.get_block_idx(), (1 << 40) - 1], 2.5
            pl.ssbuf_store(note, offset)
            pl.system.set_cross_core(pipe=pl.PipeType.S, event_id=0)
        with pl.section_vector():
            pl.system.wait_cross_core(pipe=pl.PipeType.S, event_id=0)
            pl.ssbuf_load(note, offset)
            if pl.get_subblock_idx():
                for at, number in enumerate([*note.counts, note.scale * 2]):
                    out[pl.get_block_idx() // 2, at] = number

    kernel[3](out := np.zeros((3, 8), np.int64), 16)
    assert out[:, :3].tolist() == [[-1 - block, (1 << 40) - 1, 5] for block in range(3)]
    with pytest.raises(pypto.RunError, match="no word at byte 256"):
        kernel(out, 248)


def test_printing(capfd):
    @pl.jit
    def kernel(x: pl.Tensor[[2], pl.DT_FP32], n: int):
        pl.printf('%d%% of "%#x" is %.1f\n', n, 255, x[1])
        pl.pto_assert(n > 0, "never")
        pl.pto_assert(n < 0, "n is %d", n)

    kernel(np.array([0, 2.5], np.float32), 1 << 40)
    ctypes.CDLL(None).fflush(None)
    first, second, third = capfd.readouterr().out.splitlines()
    assert first == f'{1 << 40}% of "0xff" is 2.5'
    assert second.startswith(f"Assertion failed: {__file__}:")
    assert third == f"n is {1 << 40}"


def test_a_changed_global_is_seen(monkeypatch):
    @pl.jit
    def kernel(out: pl.Tensor[[1], pl.DT_INT32]):
        out[0] = SETTING

    out = np.zeros(1, np.int32)
    for value in (1, 2):
        monkeypatch.setitem(globals(), "SETTING", value)
        kernel(out)
        assert out[0] == value


SETTING = 0


def test_run_time_faults_name_their_line():
    @pl.jit
    def kernel(out: pl.Tensor[[4], pl.DT_INT32], which: int, n: int):
        if which == 0:
            out[0] = 7 // n
        elif which == 1:
            out[0] = (1, 2)[n - 1]
        elif which == 2:
            for _ in pl.range(0, 5, n):
                pass
        elif which == 3:
            out[n + 4] = 1
        else:
            pl.trap()

    faults = [
        r"division by zero\n +out\[0\] = 7 // n",
        r"the index is -1, but must be from 0 to 1\n +out\[0\] = \(1, 2\)",
        r"step of pl.range is 0\n +for _ in",
        r"outside .*\n +out\[n \+ 4\] = 1",
        r"reached pl.trap\(\)\n +pl.trap",
    ]
    for which, fault in enumerate(faults):
        with pytest.raises(pypto.RunError, match=fault):
            kernel(np.zeros(4, np.int32), which, 0)
