"""A LLaMA model on the `cpu` target, beside `transformers` in f32 on the same two threads.

If llama.cpp's `llama-bench` is on the path, it is timed too.
"""

import argparse
import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

import pypto
from _llama_cpp import tokens_a_second
from _measure import THREADS, compare, prepare_process

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "llama"
QUESTION = "Explain how a compiler turns a program into machine code."
GREEDY = 32  # tokens that must be the same
PROMPTS = [128, 512]  # tokens
STEPS = 8  # of decoding that are timed together, after the first of those prompts

sys.path.insert(0, str(EXAMPLE))
checkpoint, example, command = map(importlib.import_module, ["checkpoint", "llama", "generate"])


def report(name: str, work: list[Callable[[], Any]], tokens: int, pairs: int) -> None:
    """Each side gives its last logits."""
    ours, theirs = work
    np.testing.assert_allclose(ours(), theirs(), atol=2e-3)
    result = compare(ours, theirs, pairs)
    print(
        f"{name:30}{tokens / result.ours:7.1f}{tokens / result.theirs:14.1f}{result.speed:8.2f}x"
        f"  {result.slowest:.2f}-{result.fastest:.2f}",
        flush=True,
    )


def prefill(model: Any, peer: Any, prompt: list[int]) -> list[Callable[[], Any]]:
    sequence = example.Sequence(model, len(prompt))

    def ours() -> Any:
        sequence.length = 0
        sequence.extend(prompt)
        return sequence.logits

    return [ours, lambda: peer(torch.tensor([prompt]), logits_to_keep=1).logits[0, -1]]


def decode(model: Any, peer: Any, prompt: list[int]) -> list[Callable[[], Any]]:
    sequence = example.Sequence(model, len(prompt) + STEPS)
    first = sequence.extend(prompt)
    cache = peer(torch.tensor([prompt]), logits_to_keep=1).cache

    def ours() -> Any:
        sequence.length, token = len(prompt), first
        for _ in range(STEPS):
            token = sequence.extend([token])
        return sequence.logits

    def theirs() -> Any:
        token = torch.tensor([[first]])
        for _ in range(STEPS):
            logits = peer(token, cache=cache).logits
            token = logits.argmax(-1)
        cache.crop(-STEPS)
        return logits[0, -1]

    return [ours, theirs]


def check_tokens(folder: Path, model: Any, peer: Any) -> None:
    text = command.as_chat(folder, QUESTION) or QUESTION
    prompt = command.read_tokenizer(folder).encode(text).ids
    ours = list(model.generate(prompt, GREEDY))
    theirs = peer.generate(torch.tensor([prompt]), max_new_tokens=GREEDY, do_sample=False)
    np.testing.assert_array_equal(ours, theirs[0, len(prompt) :])
    print(f"{len(ours)} greedy tokens equal those of transformers")


def check_memory(folder: Path, model: Any) -> None:
    """The whole command, in a process of its own. Its kernels are in the cache by now."""
    run = (
        "import generate, re, sys; generate.main(sys.argv[1:]);"
        "print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
    )
    words = [QUESTION, "--model", str(folder.resolve()), "--tokens", str(GREEDY), "--target", "cpu"]
    plain = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    output = subprocess.check_output(
        [sys.executable, "-c", run, *words], cwd=EXAMPLE, env=plain, stderr=subprocess.DEVNULL
    )
    peak = int(output.split()[-1]) * 1024
    weights = sum({id(weight): weight.nbytes for weight in model.weights.values()}.values())
    print(
        f"peak memory {peak / 1e6:.0f} MB: {peak / weights:.2f}x the {weights / 1e6:.0f} MB of "
        f"weights as stored"
    )


def main() -> None:
    prepare_process()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=command.MODEL, help="a folder, or a name (%(default)s)")
    parser.add_argument("--pairs", type=int, default=5, help="of timings (%(default)s)")
    arguments = parser.parse_args()
    torch.set_num_threads(THREADS)
    pypto.set_options(target="cpu")
    transformers.logging.disable_progress_bar()
    folder = checkpoint.find(arguments.model)
    model = example.Llama(folder)
    peer = transformers.LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32)

    generator = np.random.default_rng(0)
    prompts = [generator.integers(model.config.vocabulary, size=n).tolist() for n in PROMPTS]
    with torch.inference_mode():
        check_tokens(folder, model, peer)
        check_memory(folder, model)
        print(f"{'tokens a second':30}   ptoc  transformers    speed  range")
        for prompt in prompts:
            work = prefill(model, peer, prompt)
            report(f"prefill of {len(prompt)}", work, len(prompt), arguments.pairs)
        report("decode", decode(model, peer, prompts[0]), STEPS, arguments.pairs)
        if shutil.which("llama-bench"):
            *prefills, decoding = tokens_a_second(model, PROMPTS, STEPS, arguments.pairs)
            for length, rate in zip(PROMPTS, prefills, strict=True):
                print(f"{f'llama.cpp, prefill of {length}':30}{rate:7.1f}")
            print(f"{'llama.cpp, decode':30}{decoding:7.1f}")
        model.weights = {name: weight.astype(np.float32) for name, weight in model.weights.items()}
        work = decode(model, peer, prompts[0])
        report("decode, weights held as f32", work, STEPS, arguments.pairs)


if __name__ == "__main__":
    main()
