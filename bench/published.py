"""The cost model beside the hardware times in cost/published.csv, on the kernels that were timed.

It needs clones of the two projects, with the commits that the table names.
"""

import argparse
import csv
import ctypes
import io
import os
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import _published
from pypto.simulate import cann, npu

# The fitted parameters, and the guesses that they are drawn towards where the times say little.
GUESSES: dict[str, dict[str, float]] = {
    "a2a3": {
        "kernel_us": 3,
        "wake_us": 50,
        "block_start_us": 0.8,
        "load_vec_rate": 58.6,
        "load_mat_rate": 101,
        "burst": 1,
        "hit_latency": 200,
        "signal_latency": 200,
        "vector_repeat": 2,
        "sort_repeat": 32,
        "row_start": 10,
        "row_trip": 40,
        "scalar_access": 10,
        "scalar_branch": 4,
        "move_start": 10,
        "miss_line": 1.5,
        "scattered_miss": 15,
        "scattered_write": 0.5,
    },
    "a5": {"kernel_us": 3, "store_acc_rate": 77.9},
}
MISS_CYCLES = 150  # beyond those of a hit, in pto-isa's simulator
PULL = 0.07  # of the guesses: being e times off weighs as much as this error in a kernel's time
LONGEST_FITTED_US = 12000  # the longer cases repeat shorter ones, and are slow to model

# Gives the kernel's launcher one signature, whatever its own. An empty kernel shows what any
# launch costs, which is not scaled up.
ENTRY = """
struct PublishedWord {{
  uint64_t value;
  template <class T> operator T() const {{ return (T)value; }}
}};
extern "C" void published_launch(PublishedWord *words) {{ {function}({words}); }}
__global__ AICORE void published_empty() {{}}
extern "C" void published_nothing() {{ published_empty<<<1, nullptr, nullptr>>>(); }}
"""


def extract(clone: Path, commit: str, folder: Path) -> Path:
    tree = folder / commit
    if not tree.exists():
        archive = subprocess.check_output(["git", "-C", clone, "archive", commit])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(tree)
    return tree


class Case:
    def __init__(self, row: dict[str, str], roots: dict[str, Path], folder: Path) -> None:
        self.kernel, self.part, self.half = row["kernel"], row["part"], row["half"]
        self.name = f"{self.kernel} {row['case']}"
        self.chip = "a5" if self.part.startswith("950") else "a2a3"
        self.published = float(row["us"])
        family, *variant = self.kernel.split()
        case = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", row["case"])}
        self.describe: Callable[[], _published.Launch]
        self.describe = lambda: getattr(_published, family)(*variant, **case)
        project, commit, path = row["source"].split()
        library = folder / (re.sub(r"\W", "_", self.name) + ".so")
        if not library.exists():
            self.compile(extract(roots[project], commit, folder) / path, library)
        self.library = ctypes.CDLL(str(library))

    def compile(self, source: Path, library: Path) -> None:
        launch = self.describe()
        text = (source / launch.file).read_text()
        for name, value in launch.constants.items():
            text = re.sub(rf"(constexpr \w+ {name} = )\d+;", rf"\g<1>{value};", text)
        if launch.blocks:
            text = re.sub(r"<<<\d+", f"<<<{launch.blocks}", text)
        words = ", ".join(f"words[{i}]" for i in range(len(launch.arguments)))
        copy = library.with_suffix(".cpp")
        copy.write_text(text + ENTRY.format(function=launch.function, words=words))
        (library.parent / "generated_cases.h").write_text("#define TFA_FOR_EACH_CASE(X)\n")
        flags = [f"--cce-aicore-arch=dav-{launch.core}", f"-I{source}", f"-I{source}/include"]
        flags += [f"-I{source / launch.includes}"]
        flags += [f"-D{name}={value}" for name, value in launch.macros.items()]
        flags += ["-xcce", "-std=c++17", "-w", "-shared", str(copy), "-o", str(library)]
        subprocess.run([cann.HOME / "bin" / "bisheng", *flags], check=True)

    def model(self, parameters: dict[str, float]) -> float:
        """In microseconds."""
        os.environ["PTO_PART"] = self.part
        os.environ["PTO_MODEL"] = ",".join(f"{name}={value}" for name, value in parameters.items())
        launch = self.describe()
        tensors = [a for a in launch.arguments if not isinstance(a, int)]
        if launch.l2 == "flushed":
            tensors.append(np.zeros(256 << 20, np.uint8))
        for tensor in tensors:
            cann.library.pto_memory_declare(tensor.ctypes.data, tensor.nbytes)
            if launch.l2 != "empty":
                cann.library.pto_memory_touch(tensor.ctypes.data)
        words = np.array([a if isinstance(a, int) else a.ctypes.data for a in launch.arguments])
        events = [npu.Event(enable_timing=True)]
        events[0].record()
        nothing = self.library.published_nothing
        for call in partial(self.library.published_launch, words.ctypes), nothing, nothing:
            if launch.is_drained:
                npu.synchronize()
            call()
            events.append(npu.Event(enable_timing=True))
            events[-1].record()
        for tensor in tensors:
            cann.library.pto_memory_forget(tensor.ctypes.data)
        whole, alone, repeated = (1000 * a.elapsed_time(b) for a, b in pairwise(events))
        return (repeated if launch.is_repeated else alone) + (
            whole - alone * launch.launches
        ) * launch.scale


def fit(cases: list[Case], guesses: dict[str, float], start: dict[str, float]) -> dict[str, float]:
    """Least squares on logarithms, by Broyden's method. Each kernel has the same weight."""
    kernels = [case.kernel for case in cases]
    weights = np.array([kernels.count(kernel) ** -0.5 for kernel in kernels])
    guessed = np.log(list(guesses.values()))

    def named(logs: NDArray[np.float64]) -> dict[str, float]:
        found = {name: float(f"{np.exp(x):.3g}") for name, x in zip(guesses, logs, strict=True)}
        if "hit_latency" in found:  # the times cannot tell the two apart
            found["miss_latency"] = found["hit_latency"] + MISS_CYCLES
        return found

    def errors(logs: NDArray[np.float64]) -> NDArray[np.float64]:
        ratios = [case.model(named(logs)) / case.published for case in cases]
        return np.concatenate([weights * np.log(ratios), PULL * (logs - guessed)])

    logs = np.log([start.get(name, guess) for name, guess in guesses.items()])
    now = errors(logs)
    slopes = np.array([errors(logs + step) - now for step in np.eye(len(logs)) * 0.15]).T / 0.15
    for _ in range(5):
        step = np.linalg.lstsq(slopes, -now)[0]
        step /= max(1, 2 * abs(step).max())
        after = errors(logs + step)
        slopes += np.outer(after - now - slopes @ step, step) / (step @ step)
        if after @ after < now @ now:
            logs, now = logs + step, after
        print(f"residual {now @ now:.4f}:", named(logs), flush=True)
    return named(logs)


def compare(cases: list[Case], parameters: dict[str, float]) -> None:
    errors: dict[str, list[float]] = {}
    print(f"\n{'kernel':72}{'half':5}{'published us':>13}{'modelled us':>13}{'error':>8}")
    for case in cases:
        modelled = case.model(parameters)
        error = modelled / case.published - 1
        errors.setdefault(case.half, []).append(abs(error))
        print(f"{case.name:72}{case.half:5}{case.published:13.1f}{modelled:13.1f}{error:+8.1%}")
    for half, sizes in errors.items():
        median, most = np.percentile(sizes, [50, 90])
        print(f"{half}, {len(sizes)} times: median {median:.1%}, 90th percentile {most:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pto_isa", type=Path)
    parser.add_argument("pto_kernels", type=Path)
    parser.add_argument("--only", default="", help="a pattern for rows of the table")
    parser.add_argument("--keep", type=Path, help="a folder in which compiled kernels are kept")
    parser.add_argument("--fit", action="store_true", help="first fits again, from PTO_MODEL")
    options = parser.parse_args()
    roots = {"pto-isa": options.pto_isa, "pto-kernels": options.pto_kernels}
    os.environ["PTO_DRY"] = "1"
    given = re.findall(r"(\w+)=([^,]+)", os.environ.get("PTO_MODEL", ""))
    with open(Path(__file__).parent / "cost" / "published.csv") as table:
        rows = [r for r in csv.DictReader(table) if re.search(options.only, ",".join(r.values()))]
    with tempfile.TemporaryDirectory() as scratch:
        cases = [Case(row, roots, (options.keep or Path(scratch)).absolute()) for row in rows]
    for chip, guesses in GUESSES.items():
        own = [case for case in cases if case.chip == chip]
        parameters = {name: float(value) for name, value in given}
        if own and options.fit:
            chosen = [c for c in own if c.half == "fit" and c.published < LONGEST_FITTED_US]
            parameters = fit(chosen, guesses, parameters)
        if own:
            compare(own, parameters)


if __name__ == "__main__":
    main()
