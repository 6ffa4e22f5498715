"""Compares ptoc with the device headers in the copy of pto-isa that PTO_ISA_ROOT names.

    python test/device/sweep.py instructions [REGEX]   every instruction that pto-as accepts
    python test/device/sweep.py programs [PYTEST...]   random programs, pypto.lib and examples

Both compile for a2a3 and a5, and compare values on a2a3. Each difference is printed, and the exit
status is 1 if there is any. KEEP=FOLDER keeps the kernels, and VERBOSE=1 prints every verdict.
"""

import collections
import ctypes
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import forms
import numpy as np
from core import BUILD, Core

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CHIPS = {"a2a3": 2201, "a5": 3101}
ROUNDING = {"f32": 2.0**-17, "f16": 2.0**-9, "bf16": 2.0**-6}  # relative to the largest result
FINE = ("refused", "same", "compiles")
ERRATUM = "fine but for a faulty assertion"
PROGRAMS = [
    "test/lowering/test_random_programs.py",
    "test/python/test_pipelines.py",
    "test/check/test_random_kernels.py",
    "test/python/test_random_sources.py",
    "test/python/test_random_tiles.py",
    "test/python/test_lib.py",
    "test/python/test_examples.py",
]


def run(*words, **options):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)


class Group:
    """Kernels that are compiled together for one chip. Each ends with a verdict."""

    def __init__(self, kernels, chip, folder, keeps_errata):
        self.chip, self.folder, self.keeps_errata = chip, folder, keeps_errata
        self.kernels, self.verdicts = dict(kernels), {}
        for name, kernel in kernels.items():
            (folder / f"{name}.pto").write_text(kernel.text(f"k_{name}"))
            flags = [f"--pto-arch={chip}", "--enable-insert-sync", "-o", f"{name}.cpp"]
            done = run(BUILD / "bin/pto-as", f"{name}.pto", *flags, cwd=folder)
            if done.returncode:
                self.settle(name, "refused", done.stderr.partition("error: ")[2].split("\n")[0])

    def settle(self, name, verdict, detail=""):
        self.verdicts[name] = verdict, detail
        del self.kernels[name]

    def source(self):
        text = "struct Any { void *p; template <class T> operator T *() { return (T *)p; } };\n"
        for name, kernel in self.kernels.items():
            arguments = ", ".join(f"Any{{p[{i}]}}" for i in range(len(kernel.moved())))
            text += f'#include "{name}.cpp"\n'
            text += f'extern "C" void run_{name}(void **p) {{ k_{name}({arguments}); }}\n'
        return text

    def compile(self, on_device, verdict):
        """Gives the kernels that do not compile that verdict, and the rest as a library."""
        flags = ["-std=c++17", "-w", "-fwrapv", "-fPIC", "-D__DAV_VEC__", "-D__DAV_CUBE__"]
        if on_device:
            copy = Path(os.environ["PTO_ISA_ROOT"]).resolve()
            flags += [
                f"-I{copy}/include",
                f"-I{copy}/pkg_inc",
                f"-D__NPU_ARCH__={CHIPS[self.chip]}",
            ]
            flags += ["-include", "ptoc/device/prelude.hpp"]
            flags += ["-DPTO_KEEP_ERRATA"] * self.keeps_errata
        flags += [f"-DPTO_NPU_ARCH_{self.chip.upper()}", f"-I{BUILD}/include"]
        flags += ["-ferror-limit=0", "-ftemplate-backtrace-limit=0", "-fno-caret-diagnostics"]
        library = self.folder / f"{self.chip}_{on_device}_{self.keeps_errata}.so"
        link = ["-shared", "-Wl,-Bsymbolic", "-o", library, f"-L{BUILD}/lib", "-lpto_runtime"]
        flags += ["-fsyntax-only"] if on_device and self.chip != "a2a3" else link
        while self.kernels:
            (self.folder / "all.cc").write_text(self.source())
            done = run(HERE / "cxx.sh", "all.cc", *flags, cwd=self.folder)
            if not done.returncode:
                break
            before = len(self.kernels)
            for error in re.split(r"\n(?=\S+ error: |In file included)", done.stderr):
                where = re.match(r"(?:\S*/)?(\S+?:\d+):\d+: error: (.*)", error)
                found = where and re.search(r"(\w+)\.cpp", error)
                if found and found[1] in self.kernels:
                    reason = re.sub(r".*requirement '.*?': ", "", where[2])
                    self.settle(found[1], verdict, f"{where[1]}: {reason}")
            assert len(self.kernels) < before, done.stderr[:4000]
        return library


def difference(tile, ours, theirs):
    if ours.tobytes() == theirs.tobytes():
        return None
    if tile.bits:
        ours, theirs = (np.unpackbits(x, 1, tile.bits, "little") for x in (ours, theirs))
    ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
    allowed = ROUNDING.get(tile.element, 0) * np.abs(ours[np.isfinite(ours)]).max(initial=0)
    wrong = ~np.isclose(theirs, ours, 0, allowed, equal_nan=True)
    if not wrong.any():
        return None
    at = tuple(map(int, np.argwhere(wrong)[0]))
    return f"{wrong.sum()} of {wrong.size}; at {at} ours is {ours[at]:g}, theirs {theirs[at]:g}"


def compare(libraries, name, kernel):
    rng = np.random.default_rng(0)
    tiles = kernel.moved()
    given = [tile.data(rng) for tile in tiles.values()]
    results = [[array.copy() for array in given] for _ in libraries]
    for library, arrays, verdict in zip(libraries, results, ("refused", "stops"), strict=True):
        if fault := Core().run(library[f"run_{name}"], *arrays):
            return verdict, fault.rpartition("/")[2]
    for (key, tile), ours, theirs in zip(tiles.items(), *results, strict=True):
        if found := difference(tile, ours, theirs):
            return "differs", f"{key}: {found}"
    return "same", ""


def apart(function, *arguments):
    """Calls in a child process, since device code may follow a wild pointer after a fault."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            with np.errstate(all="ignore"):
                os.write(writer, "\n".join(function(*arguments)).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as answer:
        verdict, _, detail = answer.read().partition("\n")
    os.waitpid(child, 0)
    return verdict or "crashes", detail


def judge(kernels, chip, folder, keeps_errata):
    group = Group(kernels, chip, folder, keeps_errata)
    paths = [group.compile(False, "refused"), group.compile(True, "does not compile")]
    if chip != "a2a3" or not group.kernels:
        return group.verdicts | dict.fromkeys(group.kernels, ("compiles", ""))
    libraries = [ctypes.CDLL(str(path)) for path in paths]
    for name, kernel in group.kernels.items():
        group.verdicts[name] = apart(compare, libraries, name, kernel)
    return group.verdicts


def sweep_group(kernels, chip, folder):
    """Those that fail are tried again without pto-isa's faulty assertions, and counted apart."""
    verdicts = judge(kernels, chip, folder, True)
    failed = {name: kernels[name] for name in kernels if verdicts[name][0] not in FINE}
    for name, (verdict, _) in judge(failed, chip, folder, False).items():
        if verdict in FINE:
            verdicts[name] = ERRATUM, verdicts[name][1]
    return verdicts


def sweep_instructions(folder, pattern=""):
    listed = run(BUILD / "bin/pto-as", "--list-ops").stdout
    ops = set(re.findall(r"^\| `([\w.]+)` \|.*outs\((?!.*cpu only)", listed, re.MULTILINE))
    counts, swept = collections.Counter(), {"tload", "tstore"}
    for number, (title, kernels) in enumerate(forms.groups()):
        kernels = {name: kernel for name, kernel in kernels if kernel.ops() <= ops}
        for chip in (chip for chip in CHIPS if re.search(pattern, f"{chip} {title}")):
            (here := folder / f"{number}_{chip}").mkdir()
            for name, (verdict, detail) in sweep_group(kernels, chip, here).items():
                counts[chip, verdict] += 1
                swept |= kernels[name].ops() if verdict != "refused" else set()
                if verdict not in FINE or os.getenv("VERBOSE"):
                    print(f"{chip} {title} [{number}/{name}] {verdict}: {detail[:200]}", flush=True)
    for (chip, verdict), count in sorted(counts.items()):
        print(f"{chip}: {count} {verdict}")
    if not pattern:
        print("no kernel was accepted for:", *sorted(ops - swept))
    return any(verdict not in (*FINE, ERRATUM) for _, verdict in counts)


def sweep_programs(_, *arguments):
    """The tests compare with NumPy, as they do on our own headers."""
    command = [sys.executable, "-m", "pytest", "-q", "-k", "not cpu", *(arguments or PROGRAMS)]
    settings = os.environ | {"CXX": str(HERE / "cxx.sh")}
    return subprocess.run(command, cwd=ROOT, env=settings, check=False).returncode != 0


def main():
    sweeps = {"instructions": sweep_instructions, "programs": sweep_programs}
    if not sys.argv[1:] or sys.argv[1] not in sweeps or not os.getenv("PTO_ISA_ROOT"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PRECOMPILED"] = scratch
        folder = Path(os.getenv("KEEP", scratch))
        folder.mkdir(exist_ok=True)
        sys.exit(int(sweeps[sys.argv[1]](folder, *sys.argv[2:])))


if __name__ == "__main__":
    main()
