"""Runs a command, such as pto-run or a C++ test, and watches the instructions that it executes."""

import argparse
import os
import subprocess
import sys

from .recording import LIMIT_MIB, Recording
from .sessions import Session
from .values import Value


def _show(value: Value) -> None:
    print(f"{value.location}: {value.name}, from {value.origin()}:\n{value.data}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser("python -m pypto.debug", description=__doc__)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--print", action="store_true", help="print the values, and do not stop")
    action.add_argument("--save", metavar="FILE.npz", help="save the values, and do not stop")
    for name, kind in {"name": str, "line": int, "task": int}.items():
        parser.add_argument(f"--{name}", type=kind, action="append", default=[], help="only these")
    parser.add_argument("--limit-mib", type=float, default=LIMIT_MIB, help="of what is saved")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    chosen = parser.parse_args()
    if not chosen.command:
        parser.error("give a command to run")
    if not (chosen.print or chosen.save) and (chosen.name or chosen.line or chosen.task):
        parser.error("--name, --line and --task go with --print or --save; in pdb, use `break`")
    recording = Recording(chosen.name, chosen.line, chosen.task, chosen.limit_mib)

    def show(value: Value) -> None:
        if recording.expects(value):
            _show(value)

    take = show if chosen.print else recording.take if chosen.save else None
    session = Session(take, "" if take else "at once")
    with session.listening():
        environment = os.environ | {"PTO_RECORD": session.path}
        try:
            status = subprocess.run(chosen.command, env=environment).returncode
        except OSError as error:
            parser.error(f"cannot run {chosen.command[0]}: {error.strerror}")
    if chosen.save:
        recording.save(chosen.save)
    if recording.dropped:
        print(
            f"{recording.dropped} values came after the limit, and are not saved", file=sys.stderr
        )
    return status


if __name__ == "__main__":
    sys.exit(main())
