"""Generated code on a chip, modelled: beside published hand-written kernels, and beside rooflines.

Each program first runs at a small size under the checker, against NumPy. Give parts of names to
choose among them. A roofline is one launch, plus the longest of: the matmuls at the cube's peak,
the kernels' own vector instructions spread over all vector cores, and the arguments through HBM.
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import _kernels as k
import pypto
from pypto.toolkit import model

# Of an a2a3, as in runtime/include/ptoc/timing.h. The rates are for a microsecond.
CUBE_FLOPS, HBM_BYTES, LAUNCH_US = 24 * 8192 * 1850, 768 * 1850, 12.1

Sizes = tuple[int, ...]


class Family(NamedTuple):
    make: Callable[..., k.Program]
    small: Sizes
    published: dict[Sizes, float | None]  # by pto-isa, in microseconds


ATTENTION: dict[Sizes, float | None] = {
    (1024,): 21.0,
    (2048,): 32.5,
    (4096,): 88.9,
    (8192,): 292.6,
    (16384,): 909.1,
    (32768,): 3262.6,
}
CONVOLUTIONS: dict[Sizes, float | None] = {
    (128, 8, 48, 1536): 32.2,
    (256, 12, 64, 3072): 147.3,
    (384, 12, 96, 4608): 470.9,
    (512, 16, 96, 6144): 1097.9,
    (640, 15, 128, 7680): 2131.2,
}
MXFP8: dict[Sizes, float | None] = {(2048,): 38.3, (4096,): 187.9, (6144,): 602.0, (8192,): 1474.9}
FAMILIES = [
    Family(k.gemm, (400,), {(3072,): 206.7}),
    Family(k.library_attention, (1300,), ATTENTION),
    Family(k.plain_attention, (1300,), ATTENTION),
    Family(k.conv, (16, 8, 48, 64), CONVOLUTIONS),
    Family(k.topk, (48, 1024, 1000), {(4800, 1024, 1000): 324.1}),
    Family(k.mxfp8_matmul, (704,), MXFP8),
    Family(k.norm_and_quantise, (100, 4096), {(8192, 4096): None}),
    Family(k.ffn, (400, 256, 1024), {(2048, 2048, 5632): None, (16, 4096, 11008): None}),
    Family(k.paged_decode, (30, 8, 2, 384), {(48, 32, 8, 2048): None}),
    Family(k.latent_attention, (16, 32, 1100), {(128, 32, 4096): None}),
    Family(k.causal_attention, (8, 1200), {(16, 2048): None, (4, 8192): None}),
    Family(k.moe, (100, 128, 96, 4), {(2048, 2048, 1408, 8): None}),
    Family(k.decoder_layer, (300, 512, 704), {(2048, 2048, 5632): None}),
    Family(k.gated_linear_attention, (26, 256), {(32, 4096): None}),
]


def check(program: k.Program) -> None:
    with pypto.options(check=True):
        program.kernel(*program.inputs, *program.outputs)
    wide = (x.astype(np.float32) if x.dtype.kind != "i" else x for x in program.inputs)
    for found, wanted in zip(program.outputs, program.expected(*wide), strict=True):
        slack = 0 if wanted.dtype.kind == "i" else 0.006 * abs(wanted).max()
        np.testing.assert_allclose(found.astype(np.float32), wanted, 0, slack)


def show(name: str, program: k.Program, published: float | None) -> None:
    arguments = [*program.inputs, *program.outputs]
    found = model(program.kernel, *arguments)
    limits = {
        "cube": program.flops / CUBE_FLOPS,
        "vector": found.utilisation["vector"] * found.latency_us,
        "HBM": sum(each.nbytes for each in arguments) / HBM_BYTES,
    }
    limit = max(limits, key=limits.__getitem__)
    bar = published or limits[limit] + LAUNCH_US
    kind = "published" if published else f"roofline ({limit})"
    ratio = found.latency_us / bar
    print(f"{name:44}{found.tasks:6}{found.latency_us:13.1f}{bar:10.1f} {kind:18}{ratio:6.2f}")


@pypto.options(target="a2a3")
def main() -> None:
    print(f"{'':44}{'tasks':>6}{'modelled us':>13}{'beside':>10}{'ratio':>25}")
    for make, small, published in FAMILIES:
        if any(part in make.__name__ for part in sys.argv[1:] or [""]):
            check(make(*small))
            for sizes, time in published.items():
                show(f"{make.__name__} {' '.join(map(str, sizes))}", make(*sizes), time)


if __name__ == "__main__":
    main()
