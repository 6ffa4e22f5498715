"""Damages the swimlanes in ./corpus for SECONDS. The toolkit may raise only ArgumentError."""

import contextlib
import json
import math
import os
import random
import sys
import time
from pathlib import Path

from pypto import ArgumentError, toolkit

ODD = [None, True, 0, -1, 10**400, 1e308, math.nan, math.inf, "", "X", "\ud800", [], {}, [[]]]


def damaged(value):
    """A copy in which one part is missing or odd."""
    if not isinstance(value, list | dict) or not value or random.random() < 0.1:
        return random.choice(ODD)
    value = value.copy()
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if random.random() < 0.1:
        del value[key]
    else:
        value[key] = damaged(value[key])
    return value


def main(seconds):
    seeds = {path: json.loads(path.read_bytes()) for path in Path("corpus").iterdir()}
    runs, path = 0, Path("input.json")
    while time.process_time() < seconds:
        seed, trace = random.choice(list(seeds.items()))
        for _ in range(random.randint(1, 8)):
            trace = damaged(trace)
        path.unlink(missing_ok=True)
        path.write_text(json.dumps(trace))
        with contextlib.suppress(ArgumentError):
            toolkit.analyze(path).encode()
        with contextlib.suppress(ArgumentError):
            toolkit.merge([seed, path], os.devnull)
        runs += 1
    print(f"{runs} swimlanes")


if __name__ == "__main__":
    main(float(sys.argv[1]))
