"""Every instruction gives NumPy's values, and changes nothing else, on every kind of shape."""

import inspect
import re
from pathlib import Path

import cases_computing  # noqa: F401
import cases_moving  # noqa: F401
import numpy as np
import pytest
from case import CASES
from harness import INCLUDE, compile_library, kernel_source, run_on_core

SIZES = [(0, 5, 3), (5, 0, 3), (1, 1, 1), (7, 13, 5), (17, 70, 33), (32, 96, 64)]
RUNS = [(case, element) for case in CASES for element in case.types]


def operands_of(case, element):
    return {name: operand.of(element) for name, operand in case.operands.items()}


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    source = "#include <pto/pto-inst.hpp>\nusing namespace pto;\n" + "".join(
        kernel_source(f"run{i}", case.statement, operands_of(case, element))
        for i, (case, element) in enumerate(RUNS)
    )
    return compile_library(source, tmp_path_factory.mktemp("isa"), compiler="clang++-22")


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
def test_instruction(kernels, index):
    case, element = RUNS[index]
    operands = operands_of(case, element)
    rng = np.random.default_rng(index)
    for sizes in (dict(zip("mnk", size, strict=True)) for size in SIZES):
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


def test_every_instruction_is_tested():
    table = (INCLUDE / "ptoc/instructions.def").read_text()
    names = set(
        re.findall(r"(?m)^PTO_(?:REGULAR\(\w+, |SPECIAL\(\w+, |PLAIN\()([A-Z][A-Z_0-9]+),", table)
    )
    names -= {"TPACK", "TGATHER_MASK", "TGATHER_CMP"}  # no chip's, and two overloads
    names -= {"TGEMM", "TFUSED"}  # the cpu target's own, which its programs test
    assert len(names) == 159
    here = Path(__file__).parent
    sources = [case.statement for case in CASES]
    sources += [
        path.read_text()
        for path in (here / "test_header.py", here.parent / "unit/tile/cores_kernels.cpp")
    ]
    sources += [path.read_text() for path in here.parent.glob("ranks/Inputs/*.cpp")]
    names = {name.removesuffix("_GROUP") for name in names}  # overloads of TGATHER and TSCATTER
    assert names - set(re.findall(r"\w+", " ".join(sources))) == set()
