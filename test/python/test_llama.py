"""examples/llama on tiny random checkpoints that `transformers` writes, and computes too."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM

import generate
import pypto
from checkpoint import CheckpointError
from llama import Llama, Sequence

WORDS = [f"w{number}" for number in range(97)]
PROMPT = np.random.default_rng(0).integers(len(WORDS), size=265).tolist()
LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


def load(folder):
    return LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)


def save(folder, dtype, shard="1GB", **settings):
    """Writes a checkpoint, and gives its model in f32."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 36, "intermediate_size": 50, "num_hidden_layers": 2, "head_dim": 10}
    sizes |= {"num_attention_heads": 6, "num_key_value_heads": 2, "max_position_embeddings": 280}
    config = LlamaConfig(vocab_size=len(WORDS), eos_token_id=None, **sizes, **settings)
    peer = LlamaForCausalLM(config).requires_grad_(False)
    for weight in peer.parameters():
        weight.normal_(weight.dim() == 1, 0.25)
    peer.to(dtype).save_pretrained(folder, max_shard_size=shard)
    return load(folder)


@pytest.fixture(autouse=True)
def several_chunks(monkeypatch):
    monkeypatch.setattr("llama.CHUNK", 200)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, "w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder, save(folder, torch.bfloat16, tie_word_embeddings=True)


@pytest.fixture
def folder(saved, tmp_path):
    """A copy to change."""
    with pypto.options(target="cpu"):
        yield Path(shutil.copytree(saved[0], tmp_path / "a model"))


def edit(file, **settings):
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


def greedy(peer, prompt, count):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(peer(torch.tensor([tokens])).logits[0, -1].argmax()))
    return tokens[len(prompt) :]


def assert_same_logits(folder, peer):
    expected = peer(torch.tensor([PROMPT])).logits[0]
    sequence = Sequence(Llama(folder), len(PROMPT))
    for end in [1, len(PROMPT) - 4, len(PROMPT) - 3, len(PROMPT)]:
        best = sequence.extend(PROMPT[sequence.length : end])
        np.testing.assert_allclose(sequence.logits, expected[end - 1], atol=3e-4)
        assert best == sequence.logits.argmax()


def test_logits(saved, target):
    assert_same_logits(*saved)


def test_shards_an_untied_head_and_scaled_rotation(tmp_path):
    peer = save(tmp_path, torch.float32, "30KB", rope_parameters=LLAMA3 | {"rope_theta": 500.0})
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    with pypto.options(target="cpu"):
        assert_same_logits(tmp_path, peer)


def test_the_older_spelling_of_rotation(folder):
    scaling = {"type": "linear", "factor": 3.0}
    edit(folder / "config.json", rope_parameters=None, rope_theta=70, rope_scaling=scaling)
    assert_same_logits(folder, load(folder))


def test_where_generation_ends(saved, folder):
    llama, expected = Llama(folder), greedy(saved[1], PROMPT, 16)
    assert list(llama.generate(PROMPT, 5)) == expected[:5]
    assert list(llama.generate(PROMPT, 99)) == expected  # the context is full
    for length in (0, 281):
        with pytest.raises(ValueError, match=f"to 280 tokens, not {length}"):
            next(llama.generate([1] * length, 999))
    edit(folder / "generation_config.json", eos_token_id=[999, expected[3]])
    stopped = list(Llama(folder).generate(PROMPT, 9))
    assert stopped == expected[: expected.index(expected[3]) + 1]


@pytest.mark.parametrize(("flags", "prompt"), [([], [9, 5, 6, 8]), (["--raw"], [5, 6])])
def test_the_command(saved, folder, capsys, flags, prompt):
    chat = "{{ bos_token }} {{ messages[0].content }}{{ ' w8' if add_generation_prompt }}"
    settings = {"chat_template": chat, "bos_token": {"content": "w9"}}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    generate.main(["w5 w6", "--model", str(folder), "--tokens", "6", *flags])
    assert capsys.readouterr().out.split() == [WORDS[at] for at in greedy(saved[1], prompt, 6)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_type": "qwen2"}, 'model_type = "qwen2" is not supported'),
        ({"hidden_act": "gelu"}, 'hidden_act = "gelu" is not supported'),
        ({"attention_bias": True}, "attention_bias = true is not supported"),
        ({"rope_scaling": {"type": "yarn"}}, 'rope_type = "yarn" is not supported'),
        ({"rope_parameters": {"partial_rotary_factor": 0.5}}, "partial_rotary_factor = 0.5"),
        ({"rope_parameters": {"rope_type": "linear"}}, "expects a positive factor, not null"),
        ({"num_hidden_layers": 3}, "lacks model.layers.2."),
        ({"num_hidden_layers": 1}, r"model.layers.1.\S+ is not supported"),
        ({"tie_word_embeddings": False}, "lacks lm_head.weight"),
        ({"intermediate_size": 51}, r"gate_proj.weight is \(50, 36\), but config.json"),
    ],
)
def test_other_models_are_refused(folder, settings, message):
    edit(folder / "config.json", **settings)
    with pytest.raises(CheckpointError, match=message):
        Llama(folder)


def test_unusable_weights_are_refused(folder):
    file = folder / "model.safetensors"
    save_file(load_file(file) | {"model.norm.weight": torch.ones(36, dtype=torch.int8)}, file)
    with pytest.raises(SystemExit, match='weight = "I8" is not supported'):
        generate.main(["--model", str(folder)])
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(SystemExit, match="cannot read the weights"):
        generate.main(["--model", str(folder)])
