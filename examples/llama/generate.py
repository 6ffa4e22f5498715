"""Generates text with a LLaMA-architecture model from Hugging Face, greedily."""

import argparse
import datetime
import os
import sys
import time

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

import pypto
from checkpoint import CheckpointError, find, read_json
from llama import Llama

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def read_tokenizer(folder):
    try:
        return Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # which is all that it raises
        raise CheckpointError(f"cannot read {folder / 'tokenizer.json'}: {error}") from error


def as_chat(folder, message):
    """A user's message in the checkpoint's chat template, or None if it has none."""
    settings = read_json(folder / "tokenizer_config.json", optional=True)
    file = folder / "chat_template.jinja"
    template = file.read_text("utf-8") if file.exists() else settings.get("chat_template")
    if template is None:
        return None
    special = {
        name: token["content"] if isinstance(token, dict) else token
        for name, token in settings.items()
        if name.endswith("_token")
    }
    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    try:
        return environment.from_string(template).render(
            messages=[{"role": "user", "content": message}],
            add_generation_prompt=True,
            strftime_now=datetime.datetime.now().strftime,
            **special,
        )
    except (TemplateError, TypeError) as error:
        raise CheckpointError(f"cannot use the chat template ({error}); try --raw") from error


def write(folder, text, limit, raw):
    tokenizer = read_tokenizer(folder)  # first: parsing it takes memory for a moment
    model = Llama(folder)
    chat = None if raw else as_chat(folder, text)
    prompt = tokenizer.encode(chat or text, add_special_tokens=chat is None).ids
    stream, times = DecodeStream(prompt, skip_special_tokens=True), [time.perf_counter()]
    for token in model.generate(prompt, limit):
        times.append(time.perf_counter())
        print(stream.step(tokenizer, token) or "", end="", flush=True)
    print(flush=True)
    report = f"{len(prompt)} tokens read in {times[1] - times[0]:.2f} s, with compiling"
    if len(times) > 2:
        report += f"; then {(len(times) - 2) / (times[-1] - times[1]):.1f} tokens a second"
    print(report, file=sys.stderr)


def main(words=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="What does a compiler do?")
    parser.add_argument("--model", default=MODEL, help="a folder, or a name (%(default)s)")
    parser.add_argument("--tokens", type=int, default=128, help="the most to write (%(default)s)")
    parser.add_argument("--raw", action="store_true", help="continue the prompt, as no chat")
    parser.add_argument(
        "--target", choices=["a2a3", "a5", "cpu"], default=os.environ.get("PTO_TARGET") or "cpu"
    )
    arguments = parser.parse_args(words)
    if arguments.tokens < 1:
        parser.error("--tokens expects a positive number")
    try:
        with pypto.options(target=arguments.target):
            write(find(arguments.model), arguments.prompt, arguments.tokens, arguments.raw)
    except (CheckpointError, ValueError, pypto.Error) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
