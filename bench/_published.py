"""How each kernel of cost/published.csv was compiled and launched when it was timed.

A function here takes the rest of the kernel's name, and its case. Long launches are cut to a share
of their identical steps, and their times scaled up.
"""

from dataclasses import dataclass, field
from math import ceil
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Argument = int | NDArray[np.generic]

CORES = 24
WIDTH = 128  # of a head, and of a chunk unless the case says otherwise
SQUARE = WIDTH * WIDTH


@dataclass
class Launch:
    file: str
    function: str
    arguments: list[Argument]
    core: str = "c220"
    constants: dict[str, int] = field(default_factory=dict)  # of the source, given other values
    macros: dict[str, int] = field(default_factory=dict)
    l2: Literal["empty", "warm", "flushed"] = "empty"
    is_drained: bool = False  # its script waits for the device before the first event
    is_repeated: bool = False  # it is the mean of many launches, one behind the other
    launches: int = 1  # those before the last only warm the cores, and were not timed
    includes: str = "."  # a further folder of headers, from the kernel's
    blocks: int | None = None  # in place of the source's number
    scale: float = 1


def halves(*counts: int) -> list[Argument]:
    return [np.zeros(count, np.float16) for count in counts]


def floats(*counts: int) -> list[Argument]:
    return [np.zeros(count, np.float32) for count in counts]


def _split(m: int, k: int, n: int, across: int) -> dict[str, int]:
    """Among 4 x `across` cores. Each source gives its split for one size, and this extends it."""
    own_m, own_n = ceil(m / 4 / 128) * 128, ceil(n / across / 256) * 256
    return {"m": m, "k": k, "n": n, "singleCoreM": own_m, "singleCoreK": k, "singleCoreN": own_n}


def gemm(size: int) -> Launch:
    arguments = [*floats(size * size), *halves(size * size, size * size), 0]
    split = _split(size, size, size, 6)
    file = "gemm_performance_kernel.cpp"
    return Launch(file, "LaunchGEMME2E<uint16_t>", arguments, "c220-cube", split)


def conv(cin: int, hin: int, win: int, n: int) -> Launch:
    m, k = 4 * hin * win, cin * 16 * 9
    arguments = [*halves(m * n, m * cin * 16, k * n), 0]
    constants = _split(m, k, n, 6) | {"cin": cin, "hin": hin, "win": win}
    file = "conv2d_forward_kernel.cpp"
    return Launch(file, "launchConv2dForward<uint16_t>", arguments, "c220-cube", constants)


def topk(rows: int, topk: int, bits: int) -> Launch:
    function = "launchTopk<float>" if bits == 32 else "launchTopk<uint16_t>"
    constants = {"gShape3": rows, "gWholeShape3": rows, "topk": topk}
    arguments = [*floats(rows * topk, rows * topk, rows * 1280, 1280), 0]
    return Launch("topk_kernel.cpp", function, arguments, "c220-vec", constants)


def attention(length: int) -> Launch:
    size, slots, tiles = length * WIDTH, 8 * length, length // 256
    arguments = [
        0,
        *halves(size, size, size, slots * 256),
        *floats(slots, length * tiles, length * tiles, size, size, slots * 256, slots * WIDTH),
        0,
        0,
        *floats(length),
    ]
    function = f"LaunchTFA<{length}, 128, {length}, 128, 128, 256, 4, 8, false, false, 4>"
    return Launch("fa_performance_kernel.cpp", function, arguments, l2="warm", launches=2)


def jit_attention(queries: int, keys: int) -> Launch:
    slots, blocks = 8 * queries, queries // WIDTH
    arguments = [0, WIDTH, queries, keys, 0, *halves(queries * WIDTH, keys * WIDTH, keys * WIDTH)]
    arguments += [*floats(queries * WIDTH, slots * 256), *halves(slots * 256)]
    arguments += floats(slots, slots * WIDTH, *[blocks * queries] * 2, blocks * queries * WIDTH)
    launch = Launch("fa_kernel.cpp", "call_kernel", arguments, l2="warm", is_repeated=True)
    launch.includes = "../../../kernels/manual/common/flash_atten"
    return launch


def swizzle(m: int) -> Launch:
    arguments = [20, 0, *halves(m * 4096, 4096 * 4096, m * 4096), m, 4096, 4096]
    file = "matmul_custom_pto.cpp"
    return Launch(file, "call_kernel", arguments, "c220-cube", l2="flushed", is_repeated=True)


def _inverse(batch: int, length: int, heads: int, chunk: int, flags: int) -> Launch:
    size, starts = batch * length * heads * chunk, np.arange(batch + 1, dtype=np.int32) * length
    tensors = [*floats(size), *halves(size, chunk * chunk)]
    arguments = [CORES, 0, *tensors, chunk, size // chunk**2, heads | flags, starts]
    launch = Launch("fast_inverse.cpp", "call_kernel", arguments, "c220-cube", l2="flushed")
    launch.includes = "../../../csrc/kernel"
    return launch


def inverse(length: int, chunk: int) -> Launch:
    launch = _inverse(32, length, 4, chunk, 0)
    launch.arguments += [0, 0, 0]
    launch.is_drained = True
    return launch


def solve_tril() -> Launch:
    launch = _inverse(16, 1024, 16, WIDTH, 1 << 16)  # the flag asks for the lower triangle
    launch.scale = 16
    return launch


def _mx(m: int, k: int, n: int, bits: int) -> Launch:
    operands = [np.zeros(side * k * bits // 8, np.uint8) for side in (m, n)]
    # The kernels load the scales of 4,096 columns at a time, even past the end of a shorter row.
    scales = [np.zeros((side * k + 4096) // 32, np.uint8) for side in (m, n)]
    arguments = [*halves(m * n), *operands, *scales, 0]
    file = "mxmatmul_performance_kernel.cpp"
    return Launch(file, "LaunchMxMatmul", arguments, "c310-cube", _split(m, k, n, 8))


def mxfp4(m: int, k: int, n: int) -> Launch:
    return _mx(m, k, n, 4)


def mxfp8(size: int) -> Launch:
    return _mx(size, size, size, 8)


def hadamard(n: int) -> Launch:
    arguments = [64, 0, *halves(1 << 24), (1 << 24) // n, n]
    file = "fast_hadamard_a5.cpp"  # its launches take turns among 256 MiB of tensors
    return Launch(file, "call_hadamard", arguments, "c310-vec", l2="flushed", is_repeated=True)


def quantise(k: int) -> Launch:
    rows = 65536
    arguments = [64, 0, *halves(rows * k, rows * k // 4, rows * k // 64), rows, k]
    return Launch("mxfp4_quant_a5.cpp", "call_mxfp4_quant", arguments, "c310-vec", is_repeated=True)


def _linear_macros(heads: int, chunk: int) -> dict[str, int]:
    return {"LINEAR_ATTN_H": heads, "LINEAR_ATTN_D": WIDTH, "LINEAR_ATTN_C": chunk}


def _cut(batch: int, heads: int, most: int) -> tuple[int, float]:
    """A smaller batch, and how many times more heads the busiest core has in the whole."""
    cut = min(batch, most)
    return cut, ceil(batch * heads / CORES) / ceil(cut * heads / CORES)


def ladder(step: str, batch: int, heads: int, length: int, chunk: int) -> Launch:
    size, number = batch * heads * length * WIDTH, step.split("_")[0]
    batch, scale = _cut(batch, heads, 1 if number == "02" else 16)
    mask = [] if number in ("01", "02", "03a") else halves(chunk * chunk)
    tensors = [*halves(size, size, size, *[2 * CORES * SQUARE] * 2), *mask, *halves(size)]
    arguments = [CORES, 0, *tensors, batch, length] if number > "01" else [4, 0, *tensors]
    file, macros = f"{step}/linear_attention.cpp", _linear_macros(heads, chunk)
    launch = Launch(file, "call_kernel", arguments, macros=macros, is_drained=True, scale=scale)
    launch.l2 = "warm" if number == "01" else "flushed"  # by the last run's own tensors
    return launch


def linear(order: str, batch: int, length: int) -> Launch:
    size, by_token = batch * 20 * length * WIDTH, order == "tokens_first"
    batch, scale = _cut(batch, 20, 16 if length <= 1024 else 6)
    room = 2 * CORES * SQUARE
    tensors = halves(size, size, size, room, size if by_token else room, SQUARE, size)
    arguments = [CORES, 0, *tensors, 0, batch, length, by_token, by_token, 0]
    file, macros = "linear_attention.cpp", _linear_macros(20, WIDTH)
    return Launch(
        file, "call_kernel", arguments, macros=macros, l2="flushed", is_drained=True, scale=scale
    )


def tilelang(kernel: str) -> Launch:
    gates = 16 * 16 * 16384
    size, states = gates * WIDTH, 256 * SQUARE
    blocks, tensors = {
        "chunk_cumsum": (2048, floats(gates, gates)),
        "scaled_dot_kkt": (32768, halves(size, gates, 2 * gates, 2 * SQUARE, size, size)),
        "wy_fast": (32768, halves(size, size, gates, 2 * gates, *[size] * 5)),
        "chunk_h": (256, halves(size, size, size, 2 * gates, *[states] * 4, size, size, states)),
        "chunk_o": (32768, halves(*[size] * 4, 2 * gates, 2 * SQUARE, *[size] * 4)),
    }[kernel]
    waves = ceil(blocks / CORES / 32)
    launch = Launch(f"{kernel}_kernel.cpp", "call", [*tensors, 0], l2="flushed")
    launch.blocks, launch.scale = waves * CORES, ceil(blocks / CORES) / waves
    return launch


def gdn(kernel: str, heads: int, groups: int = 0) -> Launch:
    """Of 16 sequences of 16384 tokens."""
    scale = 1 if kernel == "chunk_cumsum" else 16
    length = 16384 // scale
    tokens = 16 * length
    gates, room = tokens * heads, CORES * SQUARE
    keys, size = tokens * (groups or heads) * WIDTH, gates * WIDTH
    tensors = {
        "chunk_cumsum": floats(gates, gates),
        "scaled_dot_kkt": halves(keys, gates, 2 * gates, 2 * SQUARE, 2 * room, size),
        "wy_fast": halves(keys, size, gates, 2 * gates, size, room, room, size, size),
        "chunk_h": halves(keys, size, size, 2 * gates, size, size, 16 * heads * SQUARE, 4 * room),
        "chunk_o": halves(keys, keys, size, size, 2 * gates, 2 * SQUARE, room, room, room, size),
    }[kernel]
    starts = np.arange(17, dtype=np.int32) * length
    arguments = [CORES, 0, *tensors, starts, 16, tokens, *[tokens] * (kernel != "chunk_cumsum")]
    macros = {"GDN_H": heads, "GDN_HG": groups or heads, "GDN_D": WIDTH, "GDN_C": WIDTH}
    file = f"{kernel}_kernel.cpp"
    return Launch(file, "call_kernel", arguments, macros=macros, l2="flushed", scale=scale)
