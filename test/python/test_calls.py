"""What a kernel takes from its caller."""

import concurrent.futures
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest
import torch

import pypto
from pypto import DT_FP32, DYNAMIC, ArgumentError
from support import Rows, Static, assert_equal, blank, f16, f32, i32, raises_here, random


@pypto.jit
def scale(x: Rows, out: Rows, factor=2):
    out[:] = x * factor


@pypto.jit
def strict(x: pypto.Tensor([DYNAMIC, 4], DT_FP32), out: Rows):
    out[:] = x


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16, torch.int32])
def test_torch_tensors_are_written_in_place(dtype):
    x, storage = torch.arange(12).reshape(3, 4).to(dtype), torch.zeros(5, 4, dtype=dtype)
    assert scale(x, storage[1:4]) is None
    assert torch.equal(storage[1:4], x * 2)
    assert not storage[[0, 4]].any()


def test_kinds_of_tensor_mix():
    x, out = torch.nn.Parameter(torch.ones(3, 4)), blank((3, 4))
    scale(out=out, x=x)
    assert (out == 2).all()
    scale(read_only(np.ones((3, 4), f32)), out, factor=-1)
    assert (out == -1).all()


GOOD = blank((2, 4))


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (blank((2, 5)), "'x' is [2, 5], which does not match the shape of its annotation"),
        (blank(4), "does not match the shape of its annotation, [DYNAMIC, 4]"),
        (blank(()), "'x' has rank 0"),
        (blank((1,) * 6), "'x' has rank 6"),
        (
            blank((2, 4), f16),
            "is DT_FP16, which does not match the dtype of its annotation, DT_FP32",
        ),
        (blank((2, 4), np.float64), "'x' has dtype float64"),
        (blank((2, 4), ">f4"), "'x' has dtype >f4"),
        (blank((4, 2)).T, "'x' is not contiguous"),
        (np.zeros(33, np.uint8)[1:].view(f32).reshape(2, 4), "'x' is not aligned"),
        (GOOD.tolist(), "'x' expects a NumPy array or a torch tensor, not list"),
        (torch.zeros(2, 4, dtype=torch.float64), "'x' has dtype torch.float64"),
        (torch.zeros(4, 2).T, "'x' is not contiguous"),
        (torch.zeros(1, 4).expand(2, 4), "'x' is not contiguous"),
        (torch.zeros(2, 4, device="meta"), "'x' is on the device meta"),
        (torch.zeros(2, 4).to_sparse(), "'x' is not a plain dense tensor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_tensor(x, message):
    with raises_here(ArgumentError, message) as caught:
        strict(x, GOOD)  # here
    assert "def strict(x: pypto.Tensor([DYNAMIC, 4], DT_FP32)" in str(caught.value)


def test_wrong_arguments():
    with raises_here(ArgumentError, "missing a required argument: 'out'"):
        strict(GOOD)  # here
    with raises_here(ArgumentError, "unexpected keyword argument 'size'"):
        strict(GOOD, GOOD, size=1)  # here
    with raises_here(ArgumentError, "'factor' is given a tensor"):
        scale(GOOD, GOOD, GOOD)  # here
    with raises_here(ArgumentError, "'out' is read-only, but the kernel writes to it"):
        scale(GOOD, read_only(blank((2, 4))))  # here


def test_the_same_buffer_twice_is_one_argument():
    x = np.ones((3, 4), f32)
    assert scale.mlir(x, x).count("%out") == 0
    scale(x, x)
    scale(x, torch.from_numpy(x))
    assert (x == 4).all()
    scale(x, out := blank((3, 4)))
    assert (x == 4).all()
    assert (out == 8).all()


def test_a_written_tensor_may_not_overlap_another():
    x = np.ones((4, 4), f32)
    with raises_here(pypto.Error, "'out' is written, so it may not share memory with 'x'"):
        scale(x[:3], x[1:])  # here
    assert (x == 1).all()


def test_awkward_names_stay_text(tmp_path, monkeypatch):
    folder = tmp_path / 'a "b" \\n %s {} $(x) é*'
    folder.mkdir()
    source = """import pypto
@pypto.jit
def größe(int: pypto.Tensor([pypto.DYNAMIC]), template: pypto.Tensor([pypto.DYNAMIC])):
    for new in pypto.loop(2, name='*/ "\\n#error', idx_name="1 + "):
        TADD = λ = int + new
        template[:] = TADD * λ
"""
    (folder / "awkward.py").write_text(source)
    namespace = {}
    exec(compile(source, str(folder / "awkward.py"), "exec"), namespace)
    monkeypatch.setenv("PTO_CACHE_DIR", str(folder))
    x, out = random(5, i32), blank(5, i32)
    namespace["größe"](x, out)
    assert_equal(out, (x + 1) ** 2)
    with pytest.raises(pypto.RunError) as caught:
        namespace["größe"](x, out[:4])
    assert "template[:] = TADD * λ" in str(caught.value)


def test_threads_share_a_kernel():
    @pypto.jit
    def kernel(x: Rows, out: Rows):
        out[:] = x + 1

    def work(rows):
        x, out = random((rows, 50), i32), blank((rows, 50), i32)
        kernel(x, out)
        assert_equal(out, x + 1)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(100)))


def test_a_forked_process_can_run_kernels():
    x = np.ones((300, 4), f32)
    scale(x, x)

    def child():
        scale(x, x)
        sys.exit(int((x != 4).any()))

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    with warnings.catch_warnings(action="ignore"):  # of forking while threads exist
        process.start()
    process.join(60)
    assert process.exitcode == 0


def test_a_run_frees_the_interpreter_and_can_be_interrupted():
    @pypto.jit
    def endless(x: Static):
        for _ in pypto.loop(1 << 60):
            x[:] = x + 1

    def interrupt_once_running():
        while x[0] == 0:
            pass
        os.kill(os.getpid(), signal.SIGUSR1)

    def handler(number, frame):
        raise TimeoutError

    x = np.zeros(1, f32)
    endless.compile(x)
    previous = signal.signal(signal.SIGUSR1, handler)
    threading.Thread(target=interrupt_once_running, daemon=True).start()
    try:
        with pytest.raises(TimeoutError):
            endless(x)
    finally:
        signal.signal(signal.SIGUSR1, previous)


def test_run_mode_is_read_at_each_call_and_torch_is_never_imported(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("""
import sys, numpy as np, pypto
chosen = {"run_mode": pypto.RunMode.NPU}

@pypto.jit(runtime_options=chosen)
def kernel(x: pypto.Tensor):
    x[:] = x + 1

x = np.zeros(1, np.float32)
for mode in ["SIM", "NPU", "NPU"]:
    chosen["run_mode"] = pypto.RunMode[mode]
    print(mode, file=sys.stderr)
    kernel(x)
print(x[0], "torch" in sys.modules)
""")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert done.stdout == "3.0 False\n"
    assert done.stderr.startswith("SIM\nNPU\n")
    assert done.stderr.count("the target is simulated") == 1


def test_from_torch_marks_dynamic_axes_and_reads_bits():
    @pypto.jit
    def copy(x: pypto.Tensor, out: pypto.Tensor([pypto.DYNAMIC, pypto.STATIC])):
        out[:] = x

    programs = set()
    for rows in (2, 5):
        x, out = torch.rand(rows, 3, 8), torch.zeros(rows, 3, 8, dtype=torch.int32)
        given = pypto.from_torch(x, "x", dynamic_axis=[0], dtype=pypto.DT_INT32)
        copy(given, out)
        programs.add(copy.compile(given, out))
        assert torch.equal(out, x.view(torch.int32))
    assert len(programs) == 1
    tagged = pypto.from_torch(out.clone(), tensor_format=pypto.TileOpFormat.TILEOP_NZ)
    assert 'pto.format = "nz"' in copy.mlir(tagged, out)
    with raises_here(ArgumentError, "cannot read DT_FP32 as DT_INT8"):
        pypto.from_torch(x, dtype=pypto.DT_INT8)  # here


def test_a_repeated_call_notices_each_difference():
    factor = 2

    @pypto.jit
    def shift(x: Static, out: Static):
        out[1:] = x[:-1] * factor

    def repeat_then(x, out):
        shift(random([4, 8]), blank([4, 8]))
        wanted = x[:-1] * factor
        shift(x, out)
        assert_equal(out[1:], wanted)

    repeat_then(random([4, 8]), blank([4, 8]))
    repeat_then(random([5, 8]), blank([5, 8]))
    repeat_then(random([4, 8], f16), blank([4, 8], f16))
    repeat_then(*[random([4, 8])] * 2)
    frozen = blank([4, 8])
    frozen.flags.writeable = False
    with pytest.raises(ArgumentError, match="'out' is read-only"):
        repeat_then(random([4, 8]), frozen)
    x, out, factor = random([4, 8]), blank([4, 8]), 3
    shift(x, out)
    assert_equal(out[1:], x[:-1] * 3)
