"""Runs the benchmarks: each bench/NAME.py, in a process of its own. Fails if a result is wrong."""

import argparse
import ast
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve()
TABLE = "tensor"  # runs first, and takes what follows its name as its own arguments


def summary(script: Path) -> str:
    return (ast.get_docstring(ast.parse(script.read_text())) or "").partition("\n")[0]


def main() -> int:
    found = sorted(HERE.parent.glob("[!_]*.py"), key=lambda path: (path.stem != TABLE, path))
    scripts = {script.stem: script for script in found if script != HERE}
    parser = argparse.ArgumentParser(
        usage=f"%(prog)s [NAME ...] [{TABLE} [CASE ...] [OPTION ...]]",
        description=__doc__,
        epilog="\n".join(f"  {name:12}{summary(script)}" for name, script in scripts.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all of those below")
    words = sys.argv[1:]
    end = words.index(TABLE) + 1 if TABLE in words else len(words)
    names = parser.parse_args(words[:end]).names or list(scripts)
    if unknown := [name for name in names if name not in scripts]:
        parser.error(f"no benchmark is named '{unknown[0]}'; there are {', '.join(scripts)}")

    failed = []
    for name in names:
        print(f"\n== {name}: {summary(scripts[name])}", flush=True)
        command = [sys.executable, str(scripts[name]), *(words[end:] if name == TABLE else [])]
        if subprocess.run(command, cwd=HERE.parents[1]).returncode:
            failed.append(name)
    if failed:
        print(f"\nfailed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
