"""Kernels for models. Each is inlined where a kernel calls it, and runs where Python does."""

from .activations import geglu, gelu, silu, swiglu
from .attention import flash_attention, latent_attention, paged_attention, write_pages
from .collectives import all_gather, all_reduce, matmul_all_reduce, parallel_ffn, reduce_scatter
from .experts import moe, route
from .layers import ffn, int8_linear, linear, quantize_rows
from .norms import layer_norm, rms_norm
from .rotary import rope, rope_angles

__all__ = [
    "all_gather",
    "all_reduce",
    "ffn",
    "flash_attention",
    "geglu",
    "gelu",
    "int8_linear",
    "latent_attention",
    "layer_norm",
    "linear",
    "matmul_all_reduce",
    "moe",
    "paged_attention",
    "parallel_ffn",
    "quantize_rows",
    "reduce_scatter",
    "rms_norm",
    "rope",
    "rope_angles",
    "route",
    "silu",
    "swiglu",
    "write_pages",
]
