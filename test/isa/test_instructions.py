"""Every instruction gives NumPy's values, and changes nothing else, on every kind of shape."""

import ctypes
import inspect
import re
from pathlib import Path

import cases_computing  # noqa: F401
import cases_moving  # noqa: F401
import numpy as np
import pytest
from case import CASES
from cases_snippets import SETUP, SNIPPETS, G, H
from harness import compile_library, kernel_source, run_on_core

SIZES = [(0, 5, 3), (5, 0, 3), (1, 1, 1), (7, 13, 5), (17, 70, 33), (32, 96, 64)]
RUNS = [(case, element) for case in CASES for element in case.types]


def operands_of(case, element):
    return {name: operand.of(element) for name, operand in case.operands.items()}


def counted_library(source, folder, *flags):
    source = f'#include "{Path(__file__).parent}/Inputs/counted.cpp"\n{source}'
    return compile_library(source, folder, "-Wl,--wrap=pto_issue", *flags, compiler="clang++-22")


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    source = "".join(
        kernel_source(f"run{i}", case.statement, operands_of(case, element))
        for i, (case, element) in enumerate(RUNS)
    )
    return counted_library(source, tmp_path_factory.mktemp("isa"))


def random_tile(rng, operand, sizes):
    """Small numbers, whose sums and products are exact in any order."""
    if operand.values:
        values = operand.values(rng, operand.shape, sizes)
    else:
        values = rng.integers(-16, 17, operand.shape)
        values = values if operand.dtype.kind in "iu" else values / 4
    return np.asarray(values).astype(operand.dtype)


def widened(tile):
    return tile.astype(np.int64 if tile.dtype.kind in "iu" else np.float64)


def expect(case, operands, tiles, sizes):
    """What the tiles should hold afterwards. Where m or n is 0, only whole-tile writes happen."""
    regions = {name: tuple(map(slice, operand.valid(sizes))) for name, operand in operands.items()}
    regions |= {f"whole_{name}": np.s_[:, :] for name in operands}
    inputs = {
        name: widened(tiles[name.removeprefix("whole_")][region])
        for name, region in regions.items()
    }
    wanted = {name: tile.copy() for name, tile in tiles.items()}
    if 0 in sizes.values() and not re.search("TFILLPAD|plain", case.statement):
        return wanted
    arguments = {
        name: inputs[name] for name in inspect.signature(case.model).parameters if name in inputs
    }
    with np.errstate(all="ignore"):
        results = case.model(**arguments)
        for name, value in (results if isinstance(results, dict) else {"d": results}).items():
            tile = wanted[name.removeprefix("whole_")]
            tile[regions[name]] = np.asarray(value).astype(tile.dtype)
    return wanted


def name_of(run):
    return "-".join([*re.findall(r"\b[TM][A-Z_0-9]{2,}", run[0].statement)[-1:], run[1]])


@pytest.mark.parametrize("index", range(len(RUNS)), ids=map(name_of, RUNS))
def test_instruction(kernels, index, shapes=SIZES):
    case, element = RUNS[index]
    operands = operands_of(case, element)
    rng = np.random.default_rng(index)
    for sizes in (dict(zip("mnk", size, strict=True)) for size in shapes):
        tiles = {name: random_tile(rng, operand, sizes) for name, operand in operands.items()}
        wanted = expect(case, operands, tiles, sizes)
        valid = np.array([operand.valid(sizes) for operand in operands.values()], np.int64)
        memory = [operand.pack(tiles[name]) for name, operand in operands.items()]
        assert run_on_core(kernels[f"run{index}"], valid, *memory) is None, sizes
        for (name, operand), data in zip(operands.items(), memory, strict=True):
            actual, message = widened(operand.unpack(data)), f"{name} at {sizes}"
            if operand.dtype == np.float32:
                np.testing.assert_allclose(actual, wanted[name], rtol=2**-22, err_msg=message)
            else:
                np.testing.assert_array_equal(actual, widened(wanted[name]), err_msg=message)


@pytest.fixture(scope="module")
def snippets(tmp_path_factory):
    source = "".join(
        f'extern "C" void run{i}(float *data) {{ {SETUP} {statements}; TSTORE(g, a); }}\n'
        for i, statements in enumerate(SNIPPETS)
    )
    return counted_library(source, tmp_path_factory.mktemp("snippets"), "-DPTO_TARGET_CPU")


@pytest.mark.parametrize("index", range(len(SNIPPETS)))
def test_snippet(snippets, index):
    wanted = list(SNIPPETS.values())[index]
    data = np.concatenate([G, H, np.zeros((16, 8), np.float32)])
    fault = run_on_core(snippets[f"run{index}"], data)
    if isinstance(wanted, str):
        assert wanted in fault
    else:
        assert fault is None
        np.testing.assert_array_equal(data[:8], np.broadcast_to(wanted, G.shape))


def test_every_instruction_is_tested(kernels, snippets):
    """Counts what reaches the runtime while results are being compared, on shapes not empty."""
    kernels.clear_counts(), snippets.clear_counts()
    for index in range(len(RUNS)):
        test_instruction(kernels, index, SIZES[-1:])
    for index in range(len(SNIPPETS)):
        test_snippet(snippets, index)
    kernels.name_of.restype = ctypes.c_char_p
    opcodes = range(1, kernels.opcode_count())  # the first is that of an op that is no instruction
    idle = [kernels.name_of(i) for i in opcodes if not kernels.count_of(i) + snippets.count_of(i)]
    assert idle == [b"show", b"VF"]  # the debugger's and the registers' own tests have those
