"""Projects of hand-written C++ that were made for the vendor's toolkit."""

import base64
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ptoc

PROJECT = Path(__file__).parents[2] / "examples/kernel_project"
TOOLKIT = Path(ptoc.toolkit_dir())

# A case gives its kernels and LAUNCH. The program prints the words of `out` afterwards.
MAIN = """
#include "acl/acl.h"
#include <cstdio>
int main() {
  long *out;
  aclrtMalloc((void **)&out, 1024, ACL_MEM_MALLOC_HUGE_FIRST);
  LAUNCH;
  for (int i = 0; i < 128; i++) if (out[i]) printf("%ld ", out[i]);
}
"""


def run(*command, cwd=None, **variables):
    return subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=os.environ | variables, timeout=600
    )


def build(folder, kernels, launch, *flags):
    (folder / "k.cpp").write_text(kernels + MAIN.replace("LAUNCH", launch))
    flags = flags or ["--npu-arch=dav-2201"]
    return run(TOOLKIT / "bin/ccec", "-x", "cce", *flags, "k.cpp", "-o", "k", cwd=folder)


def outcome(folder, kernels, launch, *flags, **variables):
    built = build(folder, kernels, launch, *flags)
    assert built.returncode == 0, built.stderr
    return run(folder / "k", **variables)


def simulate(*arguments, cwd):
    result = run(sys.executable, "-m", "pypto.simulate", *arguments, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def test_the_projects_own_tests(tmp_path):
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    assert "6 passed" in simulate("-m", "pytest", cwd=tmp_path).stdout


def test_its_benchmark_gets_modelled_times_and_a_report(tmp_path):
    result = simulate(
        "--report", "--dry", "--part", "910B4", PROJECT / "benchmark.py", cwd=tmp_path
    )
    warm, cold = map(int, re.findall(r"(\d+) GB/s", result.stdout))
    assert 400 < cold < 1600 and warm > 1.2 * cold  # its memory gives 800 GB/s
    assert result.stderr.count("modelled for an Ascend910B4") == 1
    [page] = tmp_path.glob("output/*/scale_f32/report.html")
    assert str(page) in result.stdout
    assert base64.b64encode(b"kernels/scale_f32.cpp") in page.read_bytes()


TIMING = """
import torch, torch_npu
from jit import load
scale, (x, y) = load("scale"), torch.ones(2, 64, device="npu")
large = [torch.ones(32 << 20, dtype=torch.uint8, device="npu") for _ in range(2)]
def launch():
    scale(1, x, y, 64, 2.0)
def time(before, work):
    start, end = (torch.npu.Event(enable_timing=True) for _ in range(2))
    launch(), before(), start.record(), work(), end.record()
    print(1000 * start.elapsed_time(end))
for before in y.zero_, torch.npu.synchronize, launch:
    time(before, launch)
time(launch, lambda: large[0].copy_(large[1]))
"""


def test_what_precedes_a_launch_decides_when_it_starts(tmp_path):
    shutil.copytree(PROJECT, tmp_path, dirs_exist_ok=True)
    (tmp_path / "timing.py").write_text(TIMING)
    result = simulate("--part", "950DT", "timing.py", cwd=tmp_path)
    plain, drained, repeated, copy = map(float, result.stdout.split())
    assert (drained - plain, plain - repeated) == pytest.approx((125, 6.1), abs=0.01)
    assert (64 << 20) / copy / 1e6 == pytest.approx(3.02, rel=0.02)  # TB/s, as published


def test_scalar_work_takes_time(tmp_path):
    kernels = "__global__ void k(long *out, int n) { for (int i = 0; i < n; i++) out[127] = 0; }"
    launch = """aclrtEvent events[2];
    for (int n : {0, 1000, 2000}) {
      for (auto &event : events) aclrtCreateEvent(&event);
      aclrtMemset(out + 64, 8, 0, 8), aclrtRecordEvent(events[0], nullptr);
      k<<<1, 0, 0>>>(out, n);
      float time;
      aclrtRecordEvent(events[1], nullptr), aclrtEventElapsedTime(&time, events[0], events[1]);
      printf("%.0f ", 1000 * time);
    }"""
    model = "clock_ghz=1,scalar_branch=5,scalar_global=20,kernel_us=1,block_start_us=1"
    result = outcome(tmp_path, kernels, launch, "--cce-aicore-arch=dav-c220-vec", PTO_MODEL=model)
    assert result.stdout == "2 27 52 "


def test_registers_are_read_in_the_chips_assembly(tmp_path):
    kernels = r"""__global__ void k(long *out) {
      uint64_t pc = 1, ticks = 0;
      asm volatile("MOV %0, PC\n" : "+l"(pc));
      asm volatile("MOV %0, SYS_CNT\n" : "+l"(ticks));
      preload((void *)pc, 2), out[0] = ticks > 0;
    }"""
    result = outcome(tmp_path, kernels, "k<<<1, 0, 0>>>(out)", "--cce-aicore-arch=dav-c220-vec")
    assert result.stdout == "1 "


def test_vector_functions_and_threads(tmp_path):
    kernels = """#include <pto/pto-inst.hpp>
    __simt_vf__ void gather(long *out, __ubuf__ int *from) {
      if (threadIdx.x % 16 == 1) out[threadIdx.x / 16] = from[threadIdx.x];
    }
    __global__ void k(long *out) {
      pto::Tile<pto::TileType::Vec, int, 1, 64> tile;
      pto::TASSIGN(tile, 0);
      __VEC_SCOPE__ {
        pto::RegTensor<int> lanes, squares;
        uint32_t count = 40;
        pto::MaskReg some = plt_b32(count, POST_UPDATE);
        vci(lanes, 1);
        vmul(squares, lanes, lanes, some, MODE_ZEROING);
        vsts(squares, tile.data(), 0, NORM_B32, pset_b32(PAT_ALL));
      }
      cce::async_invoke<gather>(cce::dim3{64}, out, tile.data());
    }"""
    result = outcome(tmp_path, kernels, "k<<<1, 0, 0>>>(out)", "--cce-aicore-arch=dav-c310-vec")
    assert result.stdout == "4 324 1156 ", result.stderr


def test_prefetching_and_preprocessing(tmp_path):
    source = "#include <pto/npu/kernels/Pto_prefetch.hpp>\n#ifdef __DAV_CUBE__\nint cube;\n#endif"
    assert outcome(tmp_path, source, "pto::PTO_PREFETCH(out, 1024, nullptr)").returncode == 0
    assert build(tmp_path, source, "", "--npu-arch=dav-2201", "-E").returncode == 0
    assert (tmp_path / "k").read_text().count("int cube;") == 1


def test_launches_are_parsed_and_any_argument_passes(tmp_path):
    kernels = r"""
    #include <string>
    struct Small { float scale; long *out; };
    struct Large { long values[40]; };
    struct Empty {};
    template <class T> struct Box { T value; };
    static const std::string text = "k<<<1, 2, 3>>>(4)"; // k<<<
    namespace { namespace inner {
    template <class T, class U> __global__ [aicore] static void k(
        Small s, Empty, Large l, T t, U u, half h, bool b, int8_t n) {
      long values[] = {long(s.scale * l.values[39]), t.value.value, u, long(h), b, n};
      for (int i = 0; i < 6; i++) s.out[i] = values[i];
    }
    }}
    #define GO(kernel, ...) kernel<<<8 >> 3, nullptr, nullptr>>>(__VA_ARGS__)
    """
    launch = """Large l; l.values[39] = 4;
    GO(inner::k<Box<Box<int>>>, {0.5f, out}, {}, l, {{3}}, text.size() > 0 ? 17 : 0, 5, true, -6)"""
    assert outcome(tmp_path, kernels, launch).stdout == "2 3 17 5 1 -6 "


# Each core notes its kind, and how many vector cores its block has.
CORES = """
#include <pto/pto-inst.hpp>
AICORE void note(long *out, int lane) {
#ifdef __DAV_CUBE__
  out[0] = 1;
#elif defined(__DAV_VEC__)
  out[8 + 8 * lane] = 20 + get_subblockdim();
#endif
}
__global__ AICORE void mixed(long *out) { note(out, get_subblockid()); }
__global__ __vector__ void marked(long *out) { note(out, get_subblockid()); }
extern "C" __global__ AICORE void stated(long *out) { note(out, get_subblockid()); }
PTO_SYNCALL_MIX_AIC_KERNEL_META(stated_mix_aic, 1, 1);
__global__ AICORE void alike(long *out) {
#ifdef __DAV_VEC__
  out[get_block_idx()] += 30;
#endif
}
"""


@pytest.mark.parametrize(
    ("architecture", "expected"),
    [
        ("dav-c220", "1 22 22 21 1 21 30 "),
        ("dav-c310-vec", "21 21 21 30 "),
        ("dav-c220-cube", "1 1 1 "),
    ],
)
def test_the_cores_of_a_block(tmp_path, architecture, expected):
    names = ["mixed", "marked", "stated", "alike"]
    launch = ";".join(f"{name}<<<1, 0, 0>>>(out + {32 * i})" for i, name in enumerate(names))
    result = outcome(tmp_path, CORES, launch, f"--cce-aicore-arch={architecture}")
    assert (result.stdout, result.stderr) == (expected, "")


FAULTS = """#include <pto/pto-inst.hpp>
using namespace pto;
__global__ AICORE void racing(float *data) {
  GlobalTensor<float, Shape<1, 1, 1, 1, 64>, Stride<1, 1, 1, 1, 1>> all(data);
  Tile<TileType::Vec, float, 1, 64> tile;
  TASSIGN(tile, 0);
  TLOAD(tile, all);
  TSTORE(all, tile);
}
__global__ AICORE void straying(long *out) { out[140] = 1; }
__global__ AICORE void indirect(long **table) { table[0][141] = 1; }
"""


def test_an_a5s_copies_loop_pad_and_cross_to_the_cube(tmp_path):
    kernels = """#include <pto/pto-inst.hpp>
    __global__ void k(long *out) {
    #ifdef __DAV_VEC__
      if (get_subblockid() == 0) {
        set_pad_val_outtoub(9), set_loop_size_outtoub(1 << 21 | 2);
        set_loop1_stride_outtoub(64ul << 40 | 80);
        copy_gm_to_ubuf_align_v2((long *)0, out + 64, 0, 2, 24, 0, 0, true, 0, 32, 32);
        set_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0), wait_flag(PIPE_MTE2, PIPE_MTE3, EVENT_ID0);
        copy_ubuf_to_cbuf((void *)512, (void *)0, 0, 1, 4, 0, 0);
        set_intra_block(PIPE_MTE3, 0);
      } else {
        wait_intra_block(PIPE_MTE3, 1);
        copy_ubuf_to_gm_align_v2(out, (void *)256, 0, 2, 32, 0, 64, 32);
      }
    #else
      wait_intra_block(PIPE_MTE1, 0);
      copy_cbuf_to_ubuf((void *)256, (void *)(512 + 32), 1, 2, 1, 1, 0);
      set_intra_block(PIPE_MTE1, 17);
    #endif
    }"""
    launch = (
        "for (int i = 0; i < 64; i++) out[i] = 0, out[64 + i] = i < 20 ? i : 0; k<<<1, 0, 0>>>(out)"
    )
    result = outcome(tmp_path, kernels, launch, "--npu-arch=dav-3510")
    assert result.stdout.split()[:8] == ["4", "5", "6", "9", "14", "15", "16", "9"], result.stderr


@pytest.mark.parametrize("kind", ["GM_FIFO", "VEC_FIFO"])
def test_a_manual_fifo_gives_each_vector_core_its_half(tmp_path, kind):
    kernels = """#include <pto/pto-inst.hpp>
    using namespace pto;
    __global__ void k(long *out, float *slots) {
      using Sums = TileAcc<float, 32, 16>;
      using Half = Tile<TileType::Vec, float, 16, 16>;
      TMPipe<0, FIFOType::KIND, 2, 1, Sums, Half, false, 0> pipe(slots, 0);
    #ifdef __DAV_CUBE__
      Tile<TileType::Mat, half, 32, 16, BLayout::ColMajor, 32, 16, SLayout::RowMajor> ones;
      TileLeft<half, 32, 16> a; TileRight<half, 16, 16> b; Sums c;
      TASSIGN(ones, 0), TASSIGN(a, 0), TASSIGN(b, 0), TASSIGN(c, 0);
      create_cbuf_matrix((uint16_t *)0, 16 << 16 | 1, uint16_t(0x3c00));
      create_cbuf_matrix((uint16_t *)512, 16 << 16 | 1, uint16_t(0x4000));
      pipe_barrier(PIPE_ALL), TEXTRACT(a, ones, 0, 0), TEXTRACT(b, ones, 0, 0);
      pipe_barrier(PIPE_ALL), TMATMUL(c, a, b), pipe_barrier(PIPE_ALL);
      TPUSH(c, pipe);
    #else
      Half half;
      TASSIGN(half, 0);
      pipe.cons.setEntryOffset(1024 * get_subblockid());
      TPOP(half, pipe), pipe_barrier(PIPE_ALL);
      out[16 * get_subblockid()] = half.GetValue(0);
      if (FIFOType::KIND == FIFOType::VEC_FIFO) TFREE(pipe);
    #endif
    }""".replace("KIND", kind)
    launch = """float *slots; aclrtMalloc((void **)&slots, 4096, {});
      for (int i = 0; i < 128; i++) out[i] = 0; k<<<1, 0, 0>>>(out, slots)"""
    result = outcome(tmp_path, kernels, launch, "--npu-arch=dav-3510")
    assert result.stdout.split() == ["16", "32"], result.stderr


def test_faults_name_their_lines_and_fail_the_program(tmp_path):
    launch = """racing<<<1, 0, 0>>>((float *)out);
    printf("%d ", aclrtSynchronizeStream(nullptr));
    long **table;
    aclrtMalloc((void **)&table, 8, ACL_MEM_MALLOC_HUGE_FIRST), *table = out;
    if (!getenv("PTO_CHECK")) straying<<<1, 0, 0>>>(out), indirect<<<1, 0, 0>>>(table);
    if (!getenv("PTO_CHECK")) straying<<<0, 0, 0>>>(out)"""
    result = outcome(
        tmp_path, FAULTS + "#include <cstdlib>", launch, "--cce-aicore-arch=dav-c220-vec", "-s"
    )
    assert (result.returncode, result.stdout) == (1, "507015 ")
    for message in [
        r"k\.cpp:8: TSTORE: on PIPE_MTE3, .* TLOAD \(k\.cpp:7, PIPE_MTE2\)",
        r"k\.cpp:10: a store: writes outside its tensor: bytes 1120 to 1128 of 'pointer 1'",
        r"k\.cpp:11: a store: writes outside .* of 'stored pointer 1'",
        r"straying: the number of blocks must be from 1 to 65535, but is 0",
    ]:
        assert re.search(message, result.stderr)
    unchecked = run(tmp_path / "k", PTO_CHECK="0")
    assert (unchecked.returncode, unchecked.stdout) == (0, "0 ")


def test_a_copy_of_the_isa_is_used_on_request(tmp_path, monkeypatch):
    monkeypatch.setenv("PTO_ISA_ROOT", str(Path(__file__).parents[1] / "device/Inputs/isa"))
    kernels = """#include <pto/pto-inst.hpp>
    __global__ void k(long *out) {
    #ifdef __DAV_CUBE__
      *pto::GlobalTensor<long, void, void>(out).data = 7;
    #endif
    }"""
    assert outcome(tmp_path, kernels, "k<<<1, 0, 0>>>(out)").stdout.startswith("7 ")


def test_a_copy_of_the_isa_is_passed_over(tmp_path):
    (tmp_path / "isa/pto").mkdir(parents=True)
    (tmp_path / "isa/pto/pto-inst.hpp").write_text("#error the project's own copy")
    flags = ["-Iisa", "--cce-aicore-arch=dav-c220-vec", "-mllvm", "-cce-aicore-addr-transform"]
    assert build(tmp_path, FAULTS, "", *flags, "-c", "-MD").returncode == 0


@pytest.mark.parametrize(
    ("kernels", "flags", "message"),
    [
        ("__global__ void k() { vfancy(); }", [], "k.cpp:1:23: error: .* identifier 'vfancy'"),
        ("void absent(); __global__ void k() { absent(); }", [], "undefined .*absent"),
        ("", ["--npu-arch=dav-2002"], "the architecture 'dav-2002' is not supported"),
        ("", ["-O2"], "name the chip, with --npu-arch"),
    ],
)
def test_what_is_lacking_is_named(tmp_path, kernels, flags, message):
    result = build(tmp_path, kernels, "", *flags)
    assert result.returncode == 1 and len(re.findall(message, result.stderr)) == 1
    assert not (tmp_path / "k").exists()
