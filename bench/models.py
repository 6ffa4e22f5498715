"""Pretrained models under torch.compile: ptoc beside eager PyTorch and Inductor.

usage: bench/models.py [--targets cpu,a2a3,a5] [--no-inductor] [MODEL...]
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers

import pypto
from _measure import THREADS, compare, prepare_process, seconds

TOLERANCE = 1e-3  # of the largest output
PAIRS = 5  # of timings


def _tokens(count: int) -> dict[str, Any]:
    return {"input_ids": torch.randint(1000, 20000, (1, count)), "use_cache": False}


def _image() -> dict[str, Any]:
    return {"pixel_values": torch.randn(1, 3, 224, 224)}


MODELS: dict[str, tuple[str, str, Callable[[], dict[str, Any]]]] = {
    "smollm2": (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "AutoModelForCausalLM",
        lambda: _tokens(128),
    ),
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", "AutoModel", lambda: _tokens(128)),
    "resnet50": ("microsoft/resnet-50", "AutoModelForImageClassification", _image),
    "dinov2": ("facebook/dinov2-small", "AutoModel", _image),
}


def _compare(name: str, targets: list[str], inductor: bool) -> None:
    hub_name, loader, make_inputs = MODELS[name]
    model = getattr(transformers, loader).from_pretrained(hub_name, dtype=torch.float32).eval()
    inputs = make_inputs()
    eager = partial(model, **inputs)
    expected = eager()[0]
    torch.compiler.reset()
    tracing = seconds(partial(torch.compile(model, backend="eager"), **inputs))
    print(f"{name}: first call with Dynamo's tracing alone {tracing:.1f} s")
    for target in ["inductor"] * inductor + targets:
        torch.compiler.reset()
        how = {} if target == "inductor" else {"backend": "ptoc", "options": {"target": target}}
        call = partial(torch.compile(model, fullgraph=True, **how), **inputs)
        first = seconds(call)
        error = float((call()[0] - expected).abs().max() / expected.abs().max())
        if not error <= TOLERANCE:
            raise SystemExit(f"{name} on {target} is off by {error:.1e} of its largest output")
        timed = compare(call, eager, PAIRS)
        line = f"  {target:8} {timed.ours * 1e3:8.1f} ms, {timed.speed:.2f}x eager's speed"
        line += f" ({timed.theirs * 1e3:.1f} ms); first call {first:.1f} s; error {error:.0e}"
        if target.startswith("a"):
            line += f"; modelled for the chip: {pypto.toolkit.model(call).latency_us:,.0f} us"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(MODELS))
    parser.add_argument("--targets", default="cpu,a2a3,a5")
    parser.add_argument("--no-inductor", action="store_true")
    chosen = parser.parse_args()
    prepare_process()
    torch.set_num_threads(THREADS)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        os.environ.update(PTO_CACHE_DIR=f"{folder}/ptoc", TORCHINDUCTOR_CACHE_DIR=f"{folder}/torch")
        torch.compile(torch.neg)(torch.ones(1))  # imports modules, and probes the C++ compiler
        for name in chosen.models or MODELS:
            _compare(name, chosen.targets.split(","), not chosen.no_inductor)


if __name__ == "__main__":
    main()
