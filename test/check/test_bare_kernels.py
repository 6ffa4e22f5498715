"""pto-run on kernels of the ISA that no program submits."""

import ml_dtypes
import numpy as np
import pytest
from running import INPUTS, results, run

COPY, HALVES = INPUTS / "copy.pto", INPUTS / "halves.pto"
CHECKED = ["--enable-insert-sync", "--check"]
X = np.arange(48 * 64, dtype=np.float32).reshape(48, 64)

SCALARS = {
    "i1": np.True_,
    "i8": np.int8(-128),
    "ui8": np.uint8(255),
    "i16": np.int16(-300),
    "ui16": np.uint16(65535),
    "i32": np.int32(-(2**31)),
    "ui32": np.uint32(2**32 - 1),
    "i64": np.int64(2**53 + 1),
    "ui64": np.uint64(2**64 - 1),
    "f16": np.float16(0.1),
    "bf16": ml_dtypes.bfloat16(1e30),
    "f32": np.float32("-inf"),
    "f64": np.float64(0.1),
}


def write_kernel(folder, parameters, lines):
    body = "\n".join(["%c0 = arith.constant 0 : index", *lines, "return"])
    (folder / "k.pto").write_text(f"func.func @k({', '.join(parameters)}) {{\n{body}\n}}")
    return folder / "k.pto"


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    results(COPY, X, X, 48, 0, "--entry", "copy", "--blocks", 3, "--save", folder, *CHECKED)
    return folder


@pytest.mark.parametrize("shape", [(48, 64), (3072,), (2, 2, 2, 2, 3, 2, 32)])
def test_blocks_share_arrays_of_any_rank(copy, shape):
    x = X.reshape(shape)
    [_, y, _] = results(copy, x, np.zeros_like(x), 48, np.array(0, np.int8), "--check")
    np.testing.assert_array_equal(
        y, (X + np.arange(48)[:, None] // 16).reshape(shape), strict=False
    )


@pytest.mark.parametrize("first", [1, -1, 48, 2**32, 2**55])
def test_a_window_outside_its_array_is_an_error_without_the_checker(copy, first):
    assert f"{COPY}:17: TLOAD: reads outside its tensor" in run(copy, X, X, 48, first).errors


def test_so_is_an_element_outside_it(tmp_path):
    [_, y] = results(COPY, X, np.zeros((), np.float32), 70, "--entry=pick", "--save", tmp_path)
    assert y == 70
    report = f"{COPY}:25: load_scalar: reads outside its tensor: bytes 12288 to 12292 of 'from'"
    assert report in run(tmp_path, X, y, X.size).errors


def test_a_report_names_the_lines_that_the_source_gives():
    errors = run(COPY, X, X, 48, 0, "--entry", "copy", "--check").errors
    assert "model.py:7: TADDS: on PIPE_V, reads bytes 0 to 4096 of the vec space" in errors
    assert f"TLOAD ({COPY}:17, PIPE_MTE2)" in errors


def test_scalars_and_pointers_of_every_type(tmp_path):
    stored = {name: value for name, value in SCALARS.items() if name != "i1"}
    kernel = write_kernel(
        tmp_path,
        [f"%p_{t}: !pto.ptr<{t}>" for t in stored] + [f"%{t}: {t}" for t in SCALARS],
        [
            "scf.if %i1 {",
            *(f"pto.store_scalar %{t}, %p_{t}[%c0] : !pto.ptr<{t}>, {t}" for t in stored),
            "}",
        ],
    )
    arrays = [np.zeros(1, value.dtype) for value in stored.values()]
    words = ["true", *(value.item() for value in stored.values())]
    outputs = results(kernel, *arrays, *words, "--save", tmp_path)
    assert [y.tobytes() for y in outputs] == [np.array(v).tobytes() for v in stored.values()]
    for index, word, report in [
        (0, 2, "'i1' must fit in bool, but is 2"),
        (1, 128, "'i8' must fit in i8, but is 128"),
        (4, -1, "'ui16' must fit in u16, but is -1"),
        (5, 1.5, "'i32' expects an integer that fits in i32, not 1.5"),
        (8, -1, "'ui64' expects an integer that fits in u64, not -1"),
    ]:
        assert report in run(tmp_path, *arrays, *words[:index], word, *words[index + 1 :]).errors


def test_small_floats_come_as_they_are_or_as_bits(tmp_path):
    types = ["f8E4M3FN", "f8E5M2", "!pto.hif8", "bf16", "i32"]
    kernel = write_kernel(tmp_path, [f"%p{i}: !pto.ptr<{t}>" for i, t in enumerate(types)], [])
    dtypes = [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, np.uint8, np.uint16, np.uint32]
    arrays = [np.arange(4).astype(dtype) for dtype in dtypes]
    outputs = results(kernel, *arrays, "--pto-arch=a5", "--save", tmp_path)
    assert [y.tobytes() for y in outputs] == [x.tobytes() for x in arrays]
    errors = run(tmp_path, *arrays[:3], np.zeros(4, np.float16), arrays[4]).errors
    assert "'p3' must have dtype bf16, but has f16" in errors


CALLER = """
func.func @both(%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %slots: !pto.ptr<f32>)
    attributes {pto.entry} {
  call @negate(%x, %y, %slots) : (!pto.ptr<f32>, !pto.ptr<f32>, !pto.ptr<f32>) -> ()
  call @square(%x, %y, %slots) : (!pto.ptr<f32>, !pto.ptr<f32>, !pto.ptr<f32>) -> ()
  return
}
"""


@pytest.mark.parametrize(("arch", "entry"), [("a3", ""), ("a5", CALLER)], ids=["peers", "caller"])
def test_cube_and_vector_halves_run_together(arch, entry, tmp_path):
    (tmp_path / "k.pto").write_text(HALVES.read_text() + entry)
    x = (X[:16, :16] % 7).copy()
    [_, y, _] = results(tmp_path / "k.pto", x, 0 * x, X, "--pto-arch", arch, *CHECKED)
    np.testing.assert_array_equal(y, -x @ x)


@pytest.mark.parametrize("target", ["a2a3", "cpu"])
def test_each_section_runs_once(target):
    [counts] = results(
        INPUTS / "sections.pto", np.zeros(17, np.int32), "--target", target, *CHECKED
    )
    assert counts[::16].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("arguments", "report"),
    [
        ([COPY], "there are 2 kernels (copy, pick); name the entry"),
        ([COPY, "--entry=copy", "--pto-level=level3"], "needs an address with --pto-level=level3"),
        ([COPY, "--pto-level=high"], "--pto-level takes level1|level2|level3, not 'high'"),
        ([COPY, "--entry=copy", "--disable=cse"], "this is a bare kernel"),
    ],
)
def test_what_cannot_run_is_refused(arguments, report):
    assert report in run(*arguments).errors


def test_cores_that_wait_for_each_other_are_refused_on_the_host(tmp_path):
    lines = [
        "pto.section.vector { pto.sync.wait <PIPE_V>, 1 }",
        "pto.section.cube { pto.sync.set <PIPE_FIX>, 1 }",
    ]
    kernel = write_kernel(tmp_path, [], lines)
    assert not run(kernel, "--check").errors
    assert "a vector core, which cpu does not have" in run(kernel, "--target=cpu").errors


def test_sync_insertion_and_the_checker_agree_on_unusual_pipes(tmp_path):
    halves = "!pto.tile_buf<mat, 1x32xi32>"
    mat, scaling = (f"!pto.tile_buf<{space}, 1x16xui64>" for space in ("mat", "scaling"))
    lines = [
        "%one = arith.constant 1 : i32",
        f"%halves = pto.alloc_tile : {halves}",
        f"%mat = pto.treshape %halves : {halves} -> {mat}",
        f"%words = pto.alloc_tile : {scaling}",
        f"pto.texpands ins(%one : i32) outs(%halves : {halves})",
        f"pto.tmov ins(%mat : {mat}) outs(%words : {scaling})",
    ]
    kernel = write_kernel(tmp_path, [], lines)
    assert "Put set_flag(PIPE_MTE2, PIPE_FIX, EVENT_ID0)" in run(kernel, "--check").errors
    assert not run(kernel, *CHECKED).errors


def test_negative_counters_infinities_and_chosen_tiles_run(tmp_path):
    tile, window = "!pto.tile_buf<vec, 1x8xf32>", "!pto.partition_tensor_view<1x8xf32>"
    view = "!pto.tensor_view<?x?xf32>"
    lines = [
        *(f"%c{n} = arith.constant {n} : index" for n in (-2, -1, 1, 2, 8)),
        f"%v = pto.make_tensor_view %y, shape = [%c8, %c8], strides = [%c8, %c1] : {view}",
        "%low = arith.constant 0xFF800000 : f32",
        "%one = arith.constant 1.0 : f32",
        *(f"%{name}s = pto.alloc_tile : {tile}" for name in ("low", "one")),
        *(f"pto.texpands ins(%{name} : f32) outs(%{name}s : {tile})" for name in ("low", "one")),
        "scf.for %i = %c-2 to %c1 step %c1 {",
        "%middle = arith.cmpi eq, %i, %c-1 : index",
        f"%t = scf.if %middle -> {tile} {{ scf.yield %lows : {tile} }}",
        f"else {{ scf.yield %ones : {tile} }}",
        "%row = arith.addi %i, %c2 : index",
        "%w = pto.partition_view %v, offsets = [%row, %c0], sizes = [%c1, %c8]",
        f": {view} -> {window}",
        f"pto.tstore ins(%t : {tile}) outs(%w : {window})",
        "}",
    ]
    kernel = write_kernel(tmp_path, ["%y: !pto.ptr<f32>"], lines)
    [y] = results(kernel, np.zeros((8, 8), np.float32), *CHECKED)
    assert y[:4, 7].tolist() == [1, -np.inf, 1, 0]


def test_a_flag_that_the_source_wrote_is_reported_at_its_line(tmp_path):
    kernel = write_kernel(tmp_path, [], ["", "pto.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID3>]"])
    assert f"{kernel}:4: wait_flag: waits for ever" in run(kernel, "--check").errors


def test_a_tile_is_no_argument(tmp_path):
    kernel = write_kernel(tmp_path, ["%t: !pto.tile_buf<vec, 8x8xf32>"], [])
    assert "must be a pointer or a number" in run(kernel).errors


def with_tiles(folder, element, statements, **types):
    """A kernel of two 16x16 tensors, with the windows %in and %out, and a tile of each type."""
    view, window = (f"!pto.{kind}tensor_view<16x16x{element}>" for kind in ("", "partition_"))
    lines = [f"%c{n} = arith.constant {n} : index" for n in (1, 16)]
    for name in ("in", "out"):
        lines += [
            f"%{name}_all = pto.make_tensor_view %{name}_at, shape = [%c16, %c16], "
            f"strides = [%c16, %c1] : {view}",
            f"%{name} = pto.partition_view %{name}_all, offsets = [%c0, %c0], "
            f"sizes = [%c16, %c16] : {view} -> {window}",
        ]
    types = {name: f"!pto.tile_buf<{text}>" for name, text in types.items()}
    lines += [f"%{name} = pto.alloc_tile : {text}" for name, text in types.items()]
    types |= {"in": window, "out": window, "c0": "index", "c16": "index"}
    for statement in statements:
        op, *ins, out = statement.partition(" {")[0].split()
        ins, out = (
            f"({', '.join(f'%{x}' for x in names)} : {', '.join(types[x] for x in names)})"
            for names in (ins, [out])
        )
        lines.append(f"pto.{op} ins{ins} outs{out} {''.join(statement.partition('{')[1:])}")
    return write_kernel(folder, [f"%{x}_at: !pto.ptr<{element}>" for x in ("in", "out")], lines)


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_powers(target, tmp_path):
    tiles = dict.fromkeys("xyt", "vec, 16x16xf32")
    kernel = with_tiles(tmp_path, "f32", ["tload in x", "tpow x x t y", "tstore y out"], **tiles)
    x = np.linspace(0.5, 3, 256, dtype=np.float32).reshape(16, 16)
    found = results(kernel, x, np.zeros_like(x), f"--target={target}", *CHECKED)[1]
    np.testing.assert_allclose(found, x**x, rtol=1e-5)


def test_the_patches_of_an_image(tmp_path):
    """Columns 16 to 31 are the second tap of the filter: the pixel above."""
    shape = "image = [1, 4, 4], filter = [3, 3], strides = [1, 1], dilations = [1, 1]"
    statements = [
        "tload in pixels",
        "tload out weights",
        f"timg2col pixels c0 c16 patches {{{shape}, padding = [1, 1, 1, 1]}}",
        "tmov weights right",
        "tmatmul patches right sums",
        "tstore sums out",
    ]
    kernel = with_tiles(
        tmp_path,
        "f16",
        statements,
        pixels="mat, 16x16xf16",
        weights="mat, 16x16xf16, blayout=col_major, slayout=row_major",
        patches="left, 16x16xf16, slayout=row_major",
        right="right, 16x16xf16, slayout=col_major",
        sums="acc, 16x16xf32, blayout=col_major, slayout=row_major, fractal=1024",
    )
    image = np.arange(256, dtype=np.float16).reshape(16, 16)
    found = results(kernel, image, np.eye(16, dtype=np.float16), *CHECKED)[1]
    np.testing.assert_array_equal(found, np.pad(image, ((4, 0), (0, 0)))[:16])


def test_ir_that_was_saved_before_the_rules_runs_without_them(tmp_path):
    tiles = dict.fromkeys("xy", "vec, 16x16xi32")
    kernel = with_tiles(tmp_path, "i32", ["tload in x", "tfmod x x y", "tstore y out"], **tiles)
    x = np.ones((16, 16), np.int32)
    assert "must hold f32 on a2a3" in run(kernel, x, x, *CHECKED).errors
    kernel.write_text(f"module attributes {{ptoc.format = 1}} {{\n{kernel.read_text()}\n}}")
    assert not results(kernel, x, x, *CHECKED)[1].any()
