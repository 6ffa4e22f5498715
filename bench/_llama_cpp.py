"""llama.cpp's own benchmark, `llama-bench`, on a checkpoint's weights in bf16."""

import json
import statistics
import subprocess
import tempfile
from typing import Any

import gguf
import ml_dtypes
import numpy as np

from _measure import THREADS


def _tensors(model: Any) -> dict[str, Any]:
    """Queries and keys are not reordered for its RoPE, which changes logits but not times."""
    config, weights = model.config, model.weights
    tensors = {"token_embd": weights["embedding"], "output_norm": weights["final_gain"]}
    if weights["head"] is not weights["embedding"]:
        tensors["output"] = weights["head"]
    names = {"attn_norm": "attention_gains", "attn_output": "mixers", "ffn_norm": "ffn_gains"}
    names |= {"ffn_gate": "gates", "ffn_up": "ups", "ffn_down": "downs"}
    starts = np.cumsum([config.heads, config.groups]) * config.head_width
    for at in range(config.layers):
        tensors |= {f"blk.{at}.{name}": weights[ours][at] for name, ours in names.items()}
        parts = np.split(weights["projections"][at], starts)
        tensors |= {f"blk.{at}.attn_{name}": part for name, part in zip("qkv", parts, strict=True)}
    return tensors


def _write(model: Any, path: str) -> None:
    config, file = model.config, gguf.GGUFWriter(path, "llama")
    file.add_tokenizer_model("none")
    file.add_vocab_size(config.vocabulary)
    file.add_context_length(config.context)
    file.add_block_count(config.layers)
    file.add_embedding_length(config.width)
    file.add_feed_forward_length(config.hidden)
    file.add_head_count(config.heads)
    file.add_head_count_kv(config.groups)
    file.add_key_length(config.head_width)
    file.add_value_length(config.head_width)
    file.add_layer_norm_rms_eps(config.epsilon)
    for name, tensor in _tensors(model).items():
        if tensor.ndim == 1:
            file.add_tensor(f"{name}.weight", tensor.astype(np.float32))
        else:
            bits = tensor.astype(ml_dtypes.bfloat16).view(np.uint8)
            file.add_tensor(f"{name}.weight", bits, raw_dtype=gguf.GGMLQuantizationType.BF16)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


def tokens_a_second(model: Any, prompts: list[int], steps: int, repeats: int) -> list[float]:
    """For the prefill of each prompt, and for decoding after the first."""
    runs = [["-p", str(length), "-n", "0"] for length in prompts]
    runs.append(["-p", "0", "-n", str(steps), "-d", str(prompts[0])])
    with tempfile.NamedTemporaryFile(suffix=".gguf") as file:
        _write(model, file.name)
        command = ["llama-bench", "-m", file.name, "-t", str(THREADS), "-r", str(repeats)]
        outputs = [subprocess.check_output([*command, *run, "-o", "json"]) for run in runs]
    return [statistics.median(json.loads(output)[0]["samples_ts"]) for output in outputs]
