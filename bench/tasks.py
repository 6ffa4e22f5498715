"""The task runtime's cost for each task, beside GCC's OpenMP tasks on the same graphs."""

import json
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "bench" / "tasks"
LIBRARIES = ROOT / "build" / "lib"
FLAGS = ["-O2", f"-I{ROOT / 'runtime' / 'include'}", f"-L{LIBRARIES}", "-lpto_runtime"]
MANIFEST = {
    "format": 1,
    "name": "tasks",
    "target": "a2a3",
    "library": "program.so",
    "memory": {},
    "parameters": [
        {"name": "cells", "dtype": "i32", "shape": [-1, -1], "written": True},
        {"name": "order", "dtype": "i32", "shape": [-1]},
    ],
    "kernels": [{"name": "increment", "core": "vector", "symbol": "increment"}],
}


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        library, driver = folder / "program.so", folder / "driver"
        (folder / "manifest.json").write_text(json.dumps(MANIFEST))
        run("g++", SOURCES / "program.cpp", "-shared", "-fPIC", *FLAGS, "-o", library)
        rpath = ["-Xlinker", f"-rpath={LIBRARIES}"]
        run("gcc", SOURCES / "driver.c", "-fopenmp", *FLAGS, *rpath, "-o", driver)
        print(f"{'microseconds a task':32} threads      ptoc    OpenMP   speed", flush=True)
        for threads in (1, 2):
            run(driver, folder, str(threads))


if __name__ == "__main__":
    main()
