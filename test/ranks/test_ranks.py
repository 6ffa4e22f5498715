"""The communication instructions, through pto-run --ranks."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from processes import MPIRUN, finish, marked, start, wait_until
from running import TOOLS

INPUTS = Path(__file__).parent / "Inputs"
PTO_RUN = TOOLS / "pto-run"


def line(comment):
    lines = (INPUTS / "cases.cpp").read_text().splitlines()
    [number] = [n for n, text in enumerate(lines, 1) if text.endswith(f"// {comment}")]
    return rf"\S*cases.cpp:{number}"


class Case:
    """The command for a program whose first arguments are two arrays and two windows."""

    def __init__(self, folder, program, x, out_shape, window_shape, *words):
        ranks = len(x)
        arrays = [x, np.zeros((ranks, *out_shape), "f4"), np.zeros((ranks, *window_shape), "f4")]
        self.x, self.folder = x, folder
        self.command = [PTO_RUN, program, "--ranks", ranks]
        for index, array in enumerate([*arrays, np.zeros((ranks, 8), "i4")]):
            np.save(folder / f"{index}.npy", array)
            prefix = "window:" if index >= 2 else ""
            self.command += [
                f"{prefix}{folder}/{index}.npy",
                f"--out={index}={folder}/r{index}.npy",
            ]
        self.command += ["context", *words]

    def results(self, *launcher, **settings):
        assert finish([*launcher, *self.command], **settings) == (0, "", "")
        return [np.load(self.folder / f"r{index}.npy") for index in (1, 2, 3)]

    def errors(self, *launcher, **settings):
        status, _, errors = finish([*launcher, *self.command], **settings)
        assert status == 1, errors
        assert not (self.folder / "r1.npy").exists()
        return errors


def integers(*shape):
    return np.random.default_rng(0).integers(-99, 99, shape).astype("f4")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    Case(
        folder, INPUTS, integers(1, 16, 64), (7, 16, 64), (9, 16, 64), 0, "--save", folder
    ).results()
    return folder


@pytest.fixture
def case(program, tmp_path):
    return lambda ranks, number, *words: Case(
        tmp_path, program, integers(ranks, 16, 64), (7, 16, 64), (9, 16, 64), number, *words
    )


def check_sound(x, out, window, signals):
    ranks = len(x)
    after, before = np.roll(x, -1, 0), np.roll(x, 1, 0)
    wanted = np.zeros_like(out)
    wanted[:, 0] = wanted[:, 2] = after
    wanted[:, 1, :7, :40] = after[:, :7, :40]
    wanted[:, 3, : 4 * ranks] = x[:, :4].reshape(-1, 64)
    wanted[:, 4], wanted[:, 5], wanted[:, 6] = x.sum(0), x.max(0), x.min(0)
    np.testing.assert_array_equal(out, wanted)

    wanted = np.zeros_like(window)
    wanted[:, 0] = x
    wanted[:, 1] = wanted[:, 4] = before
    wanted[:, 2, :5, :24] = before[:, :5, :24]
    wanted[0, 3] = 50 * x.sum(0)
    wanted[:, 5, :4] = x[:, :4]
    wanted[-1, 6, :4] = x[:, :4].sum(0)
    wanted[:, 7, :4] = x[-1, : 4 * ranks].reshape(ranks, 4, 64)
    wanted[:, 8] = x[-1]
    np.testing.assert_array_equal(window, wanted)

    rest = [0] * (6 - ranks)
    assert signals.tolist() == [
        [2] * ranks + [*rest, 0b0101, 100 + (r - 1) % ranks] for r in range(ranks)
    ]


@pytest.mark.parametrize(
    ("ranks", "per_host", "check"),
    [(1, 4, 1), (2, 4, 0), (3, 4, 1), (4, 4, 0), (3, 1, 1), (4, 2, 0)],
    ids=["alone", "2", "3 checked", "4", "3 over TCP, checked", "2 hosts of 2"],
)
def test_every_instruction(case, ranks, per_host, check):
    sound = case(ranks, 0)
    check_sound(sound.x, *sound.results(PTO_RANKS_PER_HOST=str(per_host), PTO_CHECK=str(check)))


def test_signals_through_pointers_order_the_ranks(case):
    sound = case(2, 30)
    check_sound(sound.x, *sound.results(PTO_CHECK="1"))


def test_it_uses_the_ranks_of_an_mpirun(case):
    sound = case(3, 0)
    assert "the program needs 3 ranks, but mpirun has started 2" in sound.errors(*MPIRUN, "-n", 2)
    check_sound(sound.x, *sound.results(*MPIRUN, "-n", 3))


def test_ranks_that_disagree_on_a_window(case, tmp_path):
    first = case(2, 0)
    np.save(tmp_path / "short.npy", np.zeros((2, 3, 16, 64), "f4"))
    second = [str(word).replace("/2.npy", "/short.npy") for word in first.command]
    assert (
        "the ranks disagree on their windows: rank 0 has 'window' of 12288 bytes, "
        "'signals' of 32 bytes, but rank 1 has 'window' of 36864 bytes"
    ) in first.errors(*MPIRUN, "-n", 1, *second, ":", "-n", 1)


def test_one_rank_does_not_load_mpi(case):
    _, _, loaded = finish(case(1, 0).command, LD_DEBUG="files")
    assert "libpto_runtime" in loaded
    assert "libmpi" not in loaded


@pytest.mark.parametrize("target", ["a2a3", "a5", "cpu"])
def test_the_ops_run_with_inserted_sync(tmp_path, target):
    x = integers(2, 8, 64)
    words = ["rank", "--target", target, "--enable-insert-sync", "--check"]
    out, window, _ = Case(tmp_path, INPUTS / "pair.pto", x, (20, 64), (20, 64), *words).results()
    for own, other in (0, 1), (1, 0):
        top, far = x[own, :4], x[other, :4]
        np.testing.assert_array_equal(out[own, :17], np.vstack([far, top, far, top + far, far[:1]]))
        dealt = x[0, 4 * own : 4 * own + 4]
        np.testing.assert_array_equal(
            window[own, :17], np.vstack([top, top, dealt, x[0, :4], top[:1]])
        )


def test_each_rank_has_a_profile(case, tmp_path):
    sound = case(2, 0, "--profile")
    status, output, errors = finish(sound.command, TILE_FWK_OUTPUT_DIR=str(tmp_path))
    assert (status, errors) == (0, "")
    check_sound(sound.x, *(np.load(tmp_path / f"r{index}.npy") for index in (1, 2, 3)))
    folders = [Path(text.removeprefix("profile: ")) for text in output.splitlines()]
    assert [folder.name for folder in folders] == ["rank0", "rank1"]
    # Rank 1 sends its 50 additions of 4 KiB over a link, where rank 0's stay on the chip.
    own, far = (json.loads((f / "profile.json").read_text())["modelled"] for f in folders)
    over_link = 50 * 4096 / 5.7 / 1850
    assert 0.7 * over_link < far["kernel_us"] - own["kernel_us"] < 1.5 * over_link


WAITS = rf"task 0 'cases' .* waits for a signal to be >= 3, but it is 0 \({line('waits')}\)"
FAILURES = {
    1: rf"deadlock: every rank waits or has ended\nrank 0:\n  {WAITS}\nrank 1 has ended",
    2: rf"rank 1: .*{line('no such rank')}: TGET: reaches for rank 2, but the ranks are 0 to 1",
    3: rf"rank 1: .*{line('too long')}: TPUT: writes outside its tensor: "
    "bytes 32768 to 37120 of 'window' on rank 0, which has 36864",
    4: rf"rank 1: .*{line('not its own')}: TWAIT: a rank can watch only its own signals",
    5: rf"{line('too small')}: TGET: its destination needs an extent of 16 .*, but has 3",
    6: "error: rank 1 was killed\n$",
    7: r"error: rank 1 died of SIGSEGV in task 0 'cases' \(\S*orchestration.cpp:\d+\)\n$",
    8: rf"for 1 s \(PTO_WAIT_TIMEOUT\)\nrank 1 does not answer.*\nrank 0:\n  {WAITS}",
    9: rf"for 1 s .*\nrank 0:\n  {WAITS}\nrank 1:\n.* == 1, but it is 0 \({line('polls')}\)",
}


@pytest.mark.parametrize("number", FAILURES)
def test_a_failure_ends_every_rank(case, number):
    errors = case(2, number).errors(PTO_WAIT_TIMEOUT="1" if number >= 8 else "100")
    assert re.search(FAILURES[number], errors), errors


def test_ranks_end_when_their_host_is_killed(case):
    host, mark = start(case(2, 10).command)
    wait_until(lambda: marked(mark).count("pto-rank") == 2)
    host.kill()
    host.communicate(timeout=60)
    wait_until(lambda: not marked(mark))


RACES = {
    20: rf"rank 1: {line('publishes')}: TPUT: writes bytes 0 to 32 of rank 1's window, which "
    rf"rank 0's TGET \({line('fetches too soon')}\) reads, and nothing orders the two",
    21: rf"{line('overtakes')}: TNOTIFY: may overtake TPUT \({line('sends')}, PIPE_MTE2\)",
    22: rf"{line('does not wait')}: TLOAD: touches bytes 0 to 4096 of 'out', which TGET_ASYNC "
    rf"\({line('starts')}\) may still be writing",
    23: rf"{line('starts')}: TGET_ASYNC: the kernel ends without waiting for its event",
}


@pytest.mark.parametrize("number", RACES)
def test_the_checker_finds(case, number):
    errors = case(2 if number == 20 else 1, number, "--check").errors()
    assert re.search(RACES[number], errors), errors


def test_an_array_needs_a_slice_for_each_rank(case):
    errors = case(2, 0, "--ranks", 3).errors()
    assert "'x' needs a first axis of 3, a slice for each rank, but has 2" in errors


def test_a_stuck_mpirun_does_not_outlive_a_killed_host(case, tmp_path):
    # Starts one rank, with the last three words, and then never ends.
    (tmp_path / "mpirun").write_text(
        '#!/bin/bash\nexec -a mpirun bash -c \'"${@: -3:2}" 1 & read -r <> <(:)\' - "$@"\n'
    )
    (tmp_path / "mpirun").chmod(0o755)
    host, mark = start(case(2, 10).command, PATH=f"{tmp_path}:{os.environ['PATH']}")
    wait_until(lambda: "pto-rank" in marked(mark))
    host.kill()
    host.communicate(timeout=60)
    wait_until(lambda: not marked(mark))
