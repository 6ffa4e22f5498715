"""pdb, stopped at a line of a running kernel, with the kernel's values as its variables."""

import pdb
import sys
from types import FrameType
from typing import Any

import numpy as np

from .values import Value


class Stepper(pdb.Pdb):
    """It stops after a line has computed its value. The program waits meanwhile."""

    def __init__(self, stops: bool) -> None:
        super().__init__(nosigint=True)
        self.prompt = "(ptoc) "
        self._variables: dict[tuple[int, ...], dict[str, Any]] = {}  # by task, block and core
        self._wanted = "step" if stops else "continue"
        self._latest: tuple[object, ...] = ()  # the line and the core of the latest stop

    def remember(self, value: Value) -> dict[str, Any]:
        core = value.task, value.block, value.core
        if core not in self._variables:
            self._variables = {
                key: old for key, old in self._variables.items() if key[0] == core[0]
            }
            self._variables[core] = {"task": value.task, "block": value.block, "core": value.core}
        self._variables[core][value.name] = value.data if value.data.ndim else int(value.data)
        return self._variables[core]

    def see(self, value: Value, is_breakpoint: bool = False) -> None:
        variables = self.remember(value)
        place = value.location, value.task, value.block, value.core
        due = self._wanted == "step" or (self._wanted == "next" and place != self._latest)
        file, line, _ = value.location
        if self._wanted == "quit" or not (due or is_breakpoint or self.get_break(file, line)):
            return

        def stop() -> None:
            frame = sys._getframe(1)
            if due or is_breakpoint or self.break_here(frame):
                self._latest = place
                self._converse(frame, value)

        code = compile("\n" * (line - 1) + "__stop__()", file, "exec")
        exec(code.replace(co_name="kernel"), {"np": np, "__stop__": stop}, variables)

    def _converse(self, frame: FrameType, value: Value) -> None:
        if value.name:
            shown = f"{value.name}: {value.data.dtype}{list(value.data.shape)}"
            self.message(f"{shown}, from {value.origin()}" if value.instruction else shown)
        self.reset()
        self.botframe = frame
        self.interaction(frame, None)

    def _resume(self, how: str) -> bool:
        self._wanted = how
        return True

    def do_step(self, arg: str) -> bool:
        """s(tep): Run until the next instruction or assignment has given its value."""
        return self._resume("step")

    def do_next(self, arg: str) -> bool:
        """n(ext): Run until another line has given a value."""
        return self._resume("next")

    def do_continue(self, arg: str) -> bool:
        """c(ont(inue)): Run until a breakpoint. A condition may use `task`, `block`, `core`."""
        return self._resume("continue")

    def do_quit(self, arg: str) -> bool:
        """q(uit): Let the kernel run to its end."""
        return self._resume("quit")

    do_s, do_c, do_cont = do_step, do_continue, do_continue
    do_n = do_until = do_unt = do_return = do_r = do_next
    do_q = do_exit = do_EOF = do_quit
