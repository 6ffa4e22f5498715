"""Compiles random kernels, and runs many paths of each before and after: the results must agree,
and every path must be free of races with its flags in balance."""

import argparse
import random
import re
import subprocess
import sys

from machine import KernelFaultError, Machine, parse
from random_kernels import kernel

KIB = 1024
CAPACITIES = {
    "a2a3": {"vec": 192 * KIB, "mat": 512 * KIB, "left": 64 * KIB, "right": 64 * KIB},
    "a5": {"vec": 248 * KIB, "mat": 512 * KIB, "left": 64 * KIB, "right": 64 * KIB},
    "cpu": {"vec": 4096 * KIB},
}
IN_ORDER = {"a2a3": ["S"], "a5": ["S", "V"], "cpu": None}


def compile_each(kernels, target, passes):
    """The printed modules; None for each that does not fit in memory."""
    mark = "// -----"
    modules = (f'module attributes {{pto.target_arch = "{target}"}} {{\n{k}\n}}\n' for k in kernels)
    command = ["pto-opt", "--split-input-file", *passes]
    text = f"{mark}\n".join(modules)
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    errors = re.findall(r"error: .*", done.stderr)
    if done.returncode not in (0, 1) or any("live here take" not in e for e in errors):
        sys.exit(done.stderr[:4000] or f"pto-opt ended with {done.returncode}")
    return [part.strip() or None for part in done.stdout.split(mark)]


def paths(seed):
    chance = random.Random(seed)
    yield from [(0, 0, 0), (1, 1, 1), (2, 2, 2), (7, 2, 3)]
    for _ in range(4):
        yield [chance.choice([0, 1, 2, 3, 6]) for _ in range(3)]


def check(seed, before, after, target):
    [original], [compiled] = parse(before), parse(after)
    capacities = CAPACITIES[target] | {"acc": 128 * KIB}
    for numbers in paths(seed):
        wanted = Machine(capacities).run(original, numbers)
        if Machine(capacities, IN_ORDER[target]).run(compiled, numbers) != wanted:
            raise KernelFaultError(f"the results differ for {numbers}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=CAPACITIES, default="a2a3")
    parser.add_argument("--addressed", action="store_true", help="tiles come with addresses")
    parser.add_argument(
        "--nests", action="store_true", help="loops with constant iterations, nested"
    )
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--count", type=int, default=100)
    options, passes = parser.parse_known_args()
    seeds = range(options.first, options.first + options.count)
    kernels = [kernel(seed, options.addressed, options.target, options.nests) for seed in seeds]
    versions = (compile_each(kernels, options.target, each) for each in ([], passes))
    checked = 0
    for seed, before, after in zip(seeds, *versions, strict=True):
        try:
            if after:
                check(seed, before, after, options.target)
                checked += 1
        except KernelFaultError as fault:
            sys.exit(f"{after}\nseed {seed}: {fault}")
    if checked < 0.8 * options.count:
        sys.exit(f"only {checked} of {options.count} kernels fit")
    print(f"{checked} kernels are right")


if __name__ == "__main__":
    main()
