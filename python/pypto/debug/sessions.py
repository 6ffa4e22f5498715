"""Listens to the runtime while programs run, in this process or in others. One runs at a time."""

import collections
import contextlib
import contextvars
import functools
import itertools
import socket
import string
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

import _ptoc

from .._core import output
from . import values
from .values import Value

if TYPE_CHECKING:
    from .stepping import Stepper

_CONNECTED, _TILES, _IN_STEP = 1, 2, 4  # as in runtime/tile/record.h
_GO_ON, _INSPECT = b".", b"i"


class Session:
    """Does what kernels ask for, and hands their other values to `take`.

    It always stops at breakpoints. `stops` adds faults, or those and the first value.
    """

    def __init__(
        self,
        take: Callable[[Value], None] | None = None,
        stops: Literal["", "at faults", "at once"] = "",
    ) -> None:
        self._take, self._stops = take, stops
        self._words = collections.defaultdict[object, list[Value]](list)  # by core
        self._window: list[
            int
        ] = []  # the offset, sizes and strides of the next value in its buffer
        self._inspect: Callable[[], list[tuple[str, Value]]] = list
        self._readers: list[threading.Thread] = []
        self._errors: list[BaseException] = []
        self._turn = threading.Lock()
        self._context = contextvars.copy_context()  # which has NumPy's options for printing
        self._mode = _TILES | _IN_STEP * bool(stops)
        self.path = ""
        self.handlers: dict[str, Callable[[Value], object]] = {
            "value": take or (lambda value: self._stepper.see(value)),
            "variable": lambda value: self._stepper.remember(value),
            "breakpoint": lambda value: self._stepper.see(value, is_breakpoint=True),
            "fault": lambda value: self._stepper.see_fault(value) if stops else None,
            "word": lambda value: self._words[value.place].append(value),
            "window": lambda value: self._window.extend(value.data.tolist()),
            "print": lambda value: self._print(value, value.heading()),
            "bare": self._print,
            "save": self._save,
        }

    @functools.cached_property
    def _stepper(self) -> "Stepper":
        from .stepping import Stepper  # pdb takes long to import

        return Stepper(self._stops == "at once", lambda: self._inspect())

    @functools.cached_property
    def _tensor_folder(self) -> Path:
        return output.new_folder() / "tensor"

    def _print(self, end: Value, *heading: str) -> None:
        words = [x for word in self._words.pop(end.place, ()) for x in (word.name, str(word.data))]
        print(*heading, *filter(None, [*words, end.name]), flush=True)

    def _save(self, value: Value) -> None:
        template, dtype, folder = value.name.split("/", 2)
        numbers = {word.name: word.data for word in self._words.pop(value.place, ())}
        name = string.Template(template).safe_substitute(numbers)
        output.save_tensor(Path(folder) if folder else self._tensor_folder, name, value.data, dtype)

    def _in_window(self, buffer: Any) -> Any:
        (offset, *axes), self._window[:] = self._window, []
        sizes, strides = axes[: len(axes) // 2], axes[len(axes) // 2 :]
        steps = (np.arange(size) * stride for size, stride in zip(sizes, strides, strict=True))
        return buffer.take(offset + sum(np.ix_(*steps)), mode="clip")

    def _read(self, connection: socket.socket, mode: int) -> None:
        def inspect() -> list[tuple[str, Value]]:
            if not mode & _IN_STEP:
                return []
            connection.sendall(_INSPECT)
            return [*itertools.takewhile(lambda message: message[0] != "end", messages)]

        try:
            with connection, connection.makefile("rb") as stream:
                connection.sendall(bytes([_CONNECTED | mode]))
                for kind, value in (messages := values.read(stream)):
                    with self._turn:
                        if self._window:
                            value = value._replace(data=self._in_window(value.data))
                        self._inspect = inspect
                        self.handlers.get(kind, id)(value)
                    if mode & _IN_STEP:
                        connection.sendall(_GO_ON)
        except ConnectionError:  # the program has died, and says why itself
            pass
        except BaseException as error:
            self._errors.append(error)

    def _accept(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):  # the listener is shut down at the end
            while True:
                arguments = self._read, listener.accept()[0], self._mode
                reader = threading.Thread(target=self._context.copy().run, args=arguments)
                self._readers.append(reader)
                reader.start()

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """Only this user can reach `path`."""
        with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
            self.path = f"{folder}/socket"
            listener.bind(self.path)
            listener.listen()
            (acceptor := threading.Thread(target=self._accept, args=(listener,))).start()
            try:
                yield
            finally:
                listener.shutdown(socket.SHUT_RDWR)
                acceptor.join()
                self._drain()
        for error in self._errors:
            raise error

    def _drain(self) -> None:
        while self._readers:
            self._readers.pop().join()

    def connect(self, tiles: bool) -> None:
        """Connects this process anew, once all that it has sent has been handled."""
        _ptoc.record_to(None)
        self._drain()
        self._mode = _TILES * tiles | _IN_STEP * bool(self._stops or not self._take)
        _ptoc.record_to(self.path)


_lock = threading.RLock()
_open: list[Session] = []


@contextlib.contextmanager
def watching(session: Session) -> Iterator[None]:
    """Sends it what this process computes."""
    with _lock, session.listening():
        _open.append(session)
        try:
            session.connect(tiles=True)
            yield
        finally:
            _ptoc.record_to(None)
            _open.pop()


@contextlib.contextmanager
def hearing(tiles: bool) -> Iterator[None]:
    """Around a program with something to show. Without `tiles`, instructions are not sent."""
    with _lock, contextlib.nullcontext() if _open else watching(Session()):
        _open[-1].connect(tiles)
        try:
            yield
        finally:
            _open[-1].connect(tiles=True)
