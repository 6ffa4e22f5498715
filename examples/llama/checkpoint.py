"""Reads a Hugging Face checkpoint of the LLaMA architecture, and refuses what is not one."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from safetensors import SafetensorError, safe_open

FILES = ["*config.json", "model*.safetensors", "*.index.json", "tokenizer.json", "*.jinja"]

# Settings that would change the arithmetic, with the one value that is implemented.
FIXED = {
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "partial_rotary_factor": 1,
    "rope_interleaved": False,
    "sliding_window": None,
    "quantization_config": None,
}
ROPE_TYPES = ["default", "linear", "llama3"]
DTYPES = {"F32": np.float32, "F16": np.float16, "BF16": ml_dtypes.bfloat16}


class CheckpointError(Exception):
    pass


@dataclass(frozen=True)
class Rope:
    base: float
    factor: float = 1  # by which the rotation is slowed
    # LLaMA 3 slows only a pair that turns less than the first of these in `trained` positions,
    # and blends up to the second.
    turns: tuple[float, float] | None = None
    trained: int = 0


@dataclass(frozen=True)
class Config:
    vocabulary: int
    layers: int
    width: int
    hidden: int
    heads: int
    groups: int
    head_width: int
    context: int
    epsilon: float
    rope: Rope
    tied: bool
    stops: tuple[int, ...]  # the tokens that end a text


def find(name):
    """The folder of that name, or else the one that the hub's model is downloaded to."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=FILES))
    except Exception as error:  # the client has no one base class
        raise CheckpointError(f"'{name}' is no folder, and the hub says: {error}") from error


def read_json(path, optional=False):
    if optional and not path.exists():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise CheckpointError(f"cannot read {path}: {error}") from error


def _accept(name, value, choices):
    if value not in choices:
        wanted = " or ".join(map(json.dumps, choices))
        raise CheckpointError(f"{name} = {json.dumps(value)} is not supported, only {wanted}")


def _positive(settings, name, default=None, kind: type = int) -> Any:
    value: Any = default if settings.get(name) is None else settings[name]
    if type(value) not in (int, kind) or not value > 0:
        raise CheckpointError(f"config.json expects a positive {name}, not {json.dumps(value)}")
    return value


def _read_rope(settings):
    """`transformers` 4 writes rope_theta and rope_scaling, and 5 writes rope_parameters."""
    rope = settings | (settings.get("rope_scaling") or settings.get("rope_parameters") or {})
    kind = rope.get("rope_type", rope.get("type", "default"))
    _accept("rope_type", kind, ROPE_TYPES)
    _accept("partial_rotary_factor", rope.get("partial_rotary_factor", 1), [1])
    base = _positive(rope, "rope_theta", 10000, float)
    if kind == "default":
        return Rope(base)
    factor = _positive(rope, "factor", kind=float)
    if kind == "linear":
        return Rope(base, factor)
    low, high = (_positive(rope, f"{end}_freq_factor", kind=float) for end in ("low", "high"))
    return Rope(base, factor, (low, high), _positive(rope, "original_max_position_embeddings"))


def read_config(folder):
    settings = read_json(folder / "config.json")
    _accept("model_type", settings.get("model_type"), ["llama"])
    for name, value in FIXED.items():
        _accept(name, settings.get(name, value), [value])
    generation = read_json(folder / "generation_config.json", optional=True)
    stops: Any = (settings | generation).get("eos_token_id")
    width, heads = _positive(settings, "hidden_size"), _positive(settings, "num_attention_heads")
    return Config(
        vocabulary=_positive(settings, "vocab_size"),
        layers=_positive(settings, "num_hidden_layers"),
        width=width,
        hidden=_positive(settings, "intermediate_size"),
        heads=heads,
        groups=_positive(settings, "num_key_value_heads", heads),
        head_width=_positive(settings, "head_dim", width // heads),
        context=_positive(settings, "max_position_embeddings", 2048),
        epsilon=_positive(settings, "rms_norm_eps", 1e-6, float),
        rope=_read_rope(settings),
        tied=settings.get("tie_word_embeddings", False),
        stops=tuple(stops) if isinstance(stops, list) else (stops,),
    )


class _Tensors:
    """The tensors of one or more files, each read once."""

    def __init__(self, files):
        self.unread = {name: file for file in files for name in file.offset_keys()}

    def dtype(self, name):
        if name not in self.unread:
            raise CheckpointError(f"the checkpoint lacks {name}")
        stored = self.unread[name].get_slice(name).get_dtype()
        _accept(f"the dtype of {name}", stored, list(DTYPES))
        return DTYPES[stored]

    def take(self, name, *shape):
        self.dtype(name)
        tensor = self.unread.pop(name).get_tensor(name)
        if tensor.shape != shape:
            raise CheckpointError(f"{name} is {tensor.shape}, but config.json makes it {shape}")
        return tensor

    def stack(self, layers, rows, *columns):
        """For each layer, some of its tensors one above the other. `rows` has theirs by name."""
        names = [[f"model.layers.{at}.{part}.weight" for part in rows] for at in range(layers)]
        dtypes = {self.dtype(name) for layer in names for name in layer}
        dtype = dtypes.pop() if len(dtypes) == 1 else np.float32
        stacked = np.empty((layers, sum(rows.values()), *columns), dtype)
        for layer, parts in zip(stacked, names, strict=True):
            pairs = zip(parts, rows.values(), strict=True)
            np.concatenate([self.take(name, size, *columns) for name, size in pairs], out=layer)
        return stacked


def _arrange(tensors, config):
    layers, width, hidden = config.layers, config.width, config.hidden
    queries, keys = config.heads * config.head_width, config.groups * config.head_width
    projections = {"self_attn.q_proj": queries, "self_attn.k_proj": keys, "self_attn.v_proj": keys}
    embedding = head = tensors.take("model.embed_tokens.weight", config.vocabulary, width)
    if "lm_head.weight" in tensors.unread or not config.tied:
        head = tensors.take("lm_head.weight", config.vocabulary, width)
    return {
        "embedding": embedding,
        "attention_gains": tensors.stack(layers, {"input_layernorm": width}),
        "projections": tensors.stack(layers, projections, width),
        "mixers": tensors.stack(layers, {"self_attn.o_proj": width}, queries),
        "ffn_gains": tensors.stack(layers, {"post_attention_layernorm": width}),
        "gates": tensors.stack(layers, {"mlp.gate_proj": hidden}, width),
        "ups": tensors.stack(layers, {"mlp.up_proj": hidden}, width),
        "downs": tensors.stack(layers, {"mlp.down_proj": width}, hidden),
        "final_gain": tensors.take("model.norm.weight", width),
        "head": head,
    }


def read_weights(folder, config):
    """The weights in their stored types, those of the layers stacked along a first axis."""
    index = read_json(folder / "model.safetensors.index.json", optional=True)
    names = sorted(set(index.get("weight_map", {}).values())) or ["model.safetensors"]
    try:
        with contextlib.ExitStack() as stack:
            # A mapped file's pages would count as memory a second time.
            files = [safe_open(folder / name, "numpy", backend="pread") for name in names]
            tensors = _Tensors([stack.enter_context(file) for file in files])
            weights = _arrange(tensors, config)
    except (OSError, SafetensorError) as error:
        raise CheckpointError(f"cannot read the weights in {folder}: {error}") from error
    for name in tensors.unread:
        if not name.endswith("rotary_emb.inv_freq"):  # old checkpoints hold this derived table
            raise CheckpointError(f"{name} is not supported: it is no part of a LLaMA model")
    return weights
