"""Runs a command that starts ranks, and makes sure that it leaves nothing behind."""

import os
import subprocess
import time
import uuid
from pathlib import Path

# An mpirun of the tests' own keeps to this machine, as that of pto_ranks_start does.
LOCAL = {
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "PRTE_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_if_base_do_not_resolve": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "HWLOC_COMPONENTS": "-gl,-opencl",
    "HWLOC_PLUGINS_PATH": "/nonexistent",
}
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--host", "localhost:4"]


def marked(mark):
    """The names of the live processes that have the mark in their environment."""
    names = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if mark.encode() in (process / "environ").read_bytes():
                names.append((process / "comm").read_text().strip())
        except OSError:
            continue
    return names


def start(command, **settings):
    mark = uuid.uuid4().hex
    local = LOCAL if command[0] == "mpirun" else {}
    process = subprocess.Popen(
        [str(word) for word in command],
        env={**os.environ, **local, **settings, "PTO_TEST_MARK": mark},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    return process, mark


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError


def finish(command, **settings):
    """Gives the status, the output and the errors."""
    process, mark = start(command, **settings)
    try:
        output, errors = process.communicate(timeout=180)
    finally:
        process.terminate()
    assert marked(mark) == []
    return process.returncode, output, errors
