"""The C extension: the compiler and the runtime, as pypto._core uses them."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

_Place: TypeAlias = tuple[bytes, int, int, str | None]  # file, line, column, name

_Tensor: TypeAlias = tuple[int, Sequence[int], int, bool]  # dtype code, shape, address, unused

MAX_RANK: int
MAX_TENSORS: int
VERSION: str

class Diagnostics(Exception):
    """args[0] lists the compiler's errors and their notes, as (file, line, column, message)."""

class Failure(Exception):
    """args[0] is the runtime's message."""

class Module:
    """An MLIR module with a context of its own. Blocks, ops and values are unchecked handles."""

    def body(self) -> int: ...
    def new_block(self) -> int:
        """The caller owns the block until `append` or `discard_block` takes it."""
    def discard_block(self, block: int, /) -> None: ...
    def add_argument(self, block: int, type: str, place: _Place, /) -> int: ...
    def append(
        self,
        block: int,
        name: str,
        operands: list[int],
        result_types: list[str],
        attributes: str,
        regions: list[int],
        place: _Place,
        /,
    ) -> int:
        """Creates an op at the end of `block`. Each region is one block."""
    def set_attribute(self, name: str, value: str, /) -> None:
        """Of the module itself."""
    def infer_type(self, op: int, /) -> None: ...
    def verify(self, op: int, /) -> None: ...
    def results(self, op: int, /) -> list[tuple[int, str]]:
        """Each result, with its type."""
    def locate(self, op: int, place: _Place, /) -> None: ...
    def assume_natural(self, value: int, /) -> None: ...
    def relate(self, a: int, b: int, /) -> tuple[int | None, int | None, bool]:
        """a - b and a / b, if constant, and whether a is never negative. The handle 0 is zero."""
    def finish(self, ops: list[int], /) -> None:
        """Erases those that are unused, from the last. After that no integer can be related."""
    def text(self, locations: bool, /) -> str: ...
    def assemble(self) -> str:
        """Lowers a module of the pto dialect in place, as pto-as does, and gives its tile C++."""
    def compile(
        self,
        directory: bytes,
        target: str | None,
        cxx: bytes,
        isa_root: bytes,
        stop_after: str | None,
        disabled: str | None,
        dump_passes: bool,
        verify_on: list[_Tensor],
        tolerances: tuple[float, float],
        progress: Callable[[str], None],
        /,
    ) -> list[tuple[str, int, int, str]]:
        """Lowers the module in place, which ends every handle. Gives the warnings."""

_Summary: TypeAlias = tuple[float, float, int, int, dict[str, float]]

class Program:
    def __new__(cls, directory: bytes, /) -> Program: ...
    def written(self) -> list[bool]:
        """For each parameter, whether the program may change it."""
    def run(
        self,
        tensors: list[_Tensor],
        threads: int,
        check: int,  # 1 or -1 for on or off; 0 leaves it to the runtime
        stitch_function_max_num: int,
        device_sched_mode: int,
        clusters: int = 0,  # at most; 0 for all
        /,
    ) -> None: ...
    def has_model(self) -> bool:
        """Whether its target is a chip."""
    def profile(
        self,
        how: tuple[list[_Tensor], int, int, int, int, int],
        folder: bytes | None,
        measure: bool,
        model: bool,
        whole_pipe_traces: bool = False,
        rank: int = 0,
        /,
    ) -> tuple[_Summary | None, _Summary | None, str]:
        """`how` is the arguments of `run`. Gives the measured, the modelled and a text."""

class Ranks:
    """ptoc/ranks.h, for one thread at a time."""

    def __new__(cls, count: int, windows: str, /) -> Ranks:
        """Raises SystemExit in a process of mpirun's that has served to the end."""
    def load(self, directory: bytes, /) -> int: ...
    def allocate(self, rank: int, size: int, /) -> int: ...
    def free(self, rank: int, address: int, /) -> None: ...
    def copy(self, rank: int, address: int, host: int, size: int, to_rank: bool, /) -> None: ...
    def open_window(self, size: int, /) -> list[tuple[int, int]]:
        """Gives the addresses of each rank's window and context."""
    def run(
        self,
        launches: list[tuple[int, int, list[_Tensor], bytes, bytes]],
        threads: int,
        check: int,  # 1 or -1 for on or off; 0 leaves it to the runtime
        stitch_function_max_num: int,
        device_sched_mode: int,
        measure: bool,
        model: bool,
        whole_pipe_traces: bool,
        /,
    ) -> float:
        """A launch is a rank, a program, its arguments, a site, and b"" or a profile's folder."""
    def collect(
        self,
        kind: int,
        dtype: int,
        reduction: int,
        root: int,
        source: int,
        target: int,
        count: int,
        /,
    ) -> float: ...
    def stop(self) -> None: ...

def address(array: object, /) -> int:
    """Where the first element of a buffer lies."""

def environment(name: str, /) -> str | None:
    """A variable that is set and not empty; much sooner than from os.environ."""

def environment_profiles() -> bool:
    """Whether a variable asks for a profile, rightly or not."""

def new_output_folder() -> str: ...
def write_report(path: bytes, folder: bytes, other: bytes = ..., /) -> None: ...
def record_to(path: str | None, /) -> None: ...
def libraries() -> tuple[str, str]:
    """The files of the compiler's and the runtime's libraries."""

def elements() -> list[tuple[int, str, int, str, str]]:
    """Each element type's code, name, bits, type in MLIR and name in NumPy."""

def chips() -> list[tuple[str, int, bool, bool, bool, bool]]:
    """Each target's row of ptoc/chips.h, as pypto._core.machine.Chip names it."""
