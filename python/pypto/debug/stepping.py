"""pdb, stopped at a line of a running kernel, with the kernel's values as its variables."""

import collections
import pdb
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from .values import Value

_PIPES = ("S", "V", "MTE1", "MTE2", "MTE3", "M", "ALL", "FIX")  # by PtoPipe


def _pending(flags: Any) -> list[tuple[str, str, int]]:
    """From a byte of events for each pair of pipes."""
    pipes = round(len(flags) ** 0.5)
    events = np.unpackbits(flags, bitorder="little").reshape(pipes, pipes, -1)
    return [(_PIPES[a], _PIPES[b], event) for a, b, event in np.argwhere(events).tolist()]


class Stepper(pdb.Pdb):
    """It stops after a line has computed its value. The program waits meanwhile."""

    def __init__(self, stops: bool, inspect: Callable[[], list[tuple[str, Value]]]) -> None:
        """`inspect` asks the waiting core for its memory and its flags."""
        super().__init__(nosigint=True)
        self.prompt = "(ptoc) "
        self._inspect = inspect
        self._variables: dict[tuple[int, ...], dict[str, Any]] = {}  # by task, block and core
        self._visits = collections.Counter[object]()  # of each instruction, on each of those
        self._wanted = "step" if stops else "continue"
        self._latest: tuple[object, ...] = ()  # the line and the core of the latest stop

    def remember(self, value: Value) -> dict[str, Any]:
        if value.place not in self._variables:
            if any(task != value.task for task, _, _ in self._variables):
                self._variables = {
                    key: old for key, old in self._variables.items() if key[0] in (value.task, -1)
                }
            self._variables[value.place] = dict(
                zip(("task", "block", "core"), value.place, strict=True)
            )
        if value.name:
            self._variables[value.place][value.name] = (
                value.data if value.data.ndim else value.data.item()
            )
        return self._variables[value.place]

    def see(self, value: Value, is_breakpoint: bool = False) -> None:
        variables, place = self.remember(value), (value.location, *value.place)
        visit = place, value.instruction, value.name
        names = {"iteration": self._visits[visit]} | variables
        self._visits[visit] += 1
        due = self._wanted == "step" or (self._wanted == "next" and place != self._latest)
        if due or is_breakpoint or self.get_break(*value.location[:2]):
            shown = value.name and f"{value.name}: {value.data.dtype}{list(value.data.shape)}"
            shown += f", from {value.origin()}" * bool(value.instruction)
            self._stop(value, names, shown, always=due or is_breakpoint)

    def see_fault(self, fault: Value) -> None:
        """The instruction at fault has not run yet."""
        self._stop(fault, dict(self.remember(fault._replace(name=""))), fault.name, always=True)

    def _stop(self, value: Value, names: dict[str, Any], shown: str, always: bool) -> None:
        def stop() -> None:
            frame = sys._getframe(1)
            if always or self.break_here(frame):
                self._latest = value.location, *value.place
                self._converse(frame, shown)

        if self._wanted != "quit":
            file, line, _ = value.location
            code = compile("\n" * (line - 1) + "__stop__()", file, "exec")
            exec(code.replace(co_name="kernel"), {"np": np, "__stop__": stop}, names)

    def _converse(self, frame: FrameType, shown: str) -> None:
        state = self._inspect()
        frame.f_globals["spaces"] = {
            value.name: value.data for kind, value in state if kind == "space"
        }
        frame.f_globals["flags"] = [
            flag for kind, value in state if kind == "flags" for flag in _pending(value.data)
        ]
        if shown:
            self.message(shown)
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
        """c(ont(inue)): Run until a breakpoint or a fault."""
        return self._resume("continue")

    def do_quit(self, arg: str) -> bool:
        """q(uit): Let the kernel run to its end."""
        return self._resume("quit")

    do_s, do_c, do_cont = do_step, do_continue, do_continue
    do_n = do_until = do_unt = do_return = do_r = do_next
    do_q = do_exit = do_EOF = do_quit
