"""Runs commands as a user would who has no checkout."""

import os
import subprocess
from pathlib import Path

import ptoc

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(ptoc.prefix())


def run(*command, cwd=None, status=0, **variables):
    """Gives all that the command printed."""
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command,
        cwd=cwd,
        env=kept | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def python_files(root):
    """Every package's sources and data, by their paths from `root`."""
    paths = [path.relative_to(root) for path in root.rglob("*") if path.is_file()]
    return {path for path in paths if not {"__pycache__", "_ptoc"} & set(path.parts)} - {
        Path("CMakeLists.txt")
    }
