"""Fuzzes the readers of files. `./build.sh fuzz` builds the fuzzers and then runs this.

Each works in build/fuzz/runs/READER, where its corpus grows and an input that fails is left.
"""

import argparse
import math
import os
import subprocess
import sys

import seeds

BUILD = seeds.ROOT / "build/fuzz"
MOST_BYTES = {"syntax": 4096, "npy": 8192, "manifest": 4096, "report": 8192, "swimlane": math.inf}


def fuzz(reader, seconds, flags):
    folder = BUILD / "runs" / reader
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(getattr(seeds, reader)()):
        if len(seed) <= MOST_BYTES[reader]:
            (folder / f"corpus/seed{number}").write_bytes(os.fsencode(seed))
    if reader == "swimlane":
        command = [sys.executable, seeds.ROOT / "test/fuzz/swimlane.py", str(seconds)]
    else:
        command = [BUILD / f"bin/fuzz_{reader}", "corpus", f"-max_total_time={seconds}"]
        command += [f"-max_len={MOST_BYTES[reader]}", "-timeout=25", "-print_final_stats=1", *flags]
    return subprocess.run(command, cwd=folder).returncode == 0


def main():
    parser = argparse.ArgumentParser(epilog="Other flags, such as -seed=1, go to libFuzzer.")
    parser.add_argument("--reader", action="append", choices=MOST_BYTES, help="by default, all")
    parser.add_argument("--seconds", type=int, default=600, help="for each reader")
    given, flags = parser.parse_known_args()
    failed = [r for r in given.reader or MOST_BYTES if not fuzz(r, given.seconds, flags)]
    if failed:
        sys.exit(f"failed: {', '.join(failed)}; see {BUILD / 'runs'}")


if __name__ == "__main__":
    main()
