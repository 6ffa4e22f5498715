"""Listens to the runtime while programs run, in this process or in others. One runs at a time."""

import contextlib
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator

import _ptoc

from . import values
from .values import Value

_CONNECTED, _TILES, _IN_STEP = 1, 2, 4  # as in runtime/tile/record.h


class Session:
    """Does what kernels ask for, and hands their other values to `take`."""

    def __init__(self, take: Callable[[Value], None] | None = None, stops: bool = False) -> None:
        from .stepping import Stepper  # pdb takes long to import

        self._take, self._stops, self._stepper = take, stops, Stepper(stops)
        self._words: list[str] = []
        self._readers: list[threading.Thread] = []
        self._errors: list[BaseException] = []
        self._turn = threading.Lock()
        self._mode = _TILES | _IN_STEP * stops
        self.path = ""

    def _handle(self, kind: str, value: Value) -> None:
        if kind == "word":
            self._words += [value.name, str(value.data)]
        elif kind == "print":
            print(f"{value.location}:", *filter(None, [*self._words, value.name]), flush=True)
            self._words.clear()
        elif kind == "variable":
            self._stepper.remember(value)
        elif kind == "breakpoint" or not self._take:
            self._stepper.see(value, kind == "breakpoint")
        else:
            self._take(value)

    def _read(self, connection: socket.socket, mode: int) -> None:
        try:
            with connection, connection.makefile("rb") as stream:
                connection.sendall(bytes([_CONNECTED | mode]))
                for kind, value in values.read(stream):
                    with self._turn:
                        self._handle(kind, value)
                    if mode & _IN_STEP:
                        connection.sendall(b".")
        except ConnectionError:  # the program has died, and says why itself
            pass
        except BaseException as error:
            self._errors.append(error)

    def _accept(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):  # the listener is shut down at the end
            while True:
                reader = threading.Thread(
                    target=self._read, args=(listener.accept()[0], self._mode)
                )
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
        self._mode = _TILES * tiles | _IN_STEP * (self._stops or not self._take)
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
def of_tensors() -> Iterator[None]:
    """Around a program that sends its own variables, whose instructions are then of no interest."""
    with _lock, contextlib.nullcontext() if _open else watching(Session()):
        _open[-1].connect(tiles=False)
        try:
            yield
        finally:
            _open[-1].connect(tiles=True)
