"""Ops that only hand-written .pto has, run under the checker and in the model."""

import contextlib
import re

import ml_dtypes
import numpy as np
import pytest
from running import results, run

RANDOM = np.random.default_rng(0)
ELEMENTS = {"float32": "f32", "float16": "f16", "int32": "i32", "int8": "i8", "uint8": "ui8"}
ELEMENTS |= {"uint64": "ui64"}
ACC = "blayout=col_major, slayout=row_major, fractal=1024"


def values(rows, cols, low=-2, high=2):
    return RANDOM.uniform(low, high, (rows, cols)).astype(np.float32)


def declare(arrays):
    """For each name: the types !name and !name_w, and a window %name_w on the pointer %name_p."""
    types, lines = [], [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 8, 16, 32, 64, 128)]
    for name, array in arrays.items():
        (rows, cols), element = array.shape, ELEMENTS[array.dtype.name]
        shape, sizes = f"{rows}x{cols}x{element}", f"[%c{rows}, %c{cols}]"
        types += [f"!{name} = !pto.tile_buf<vec, {shape}>", f"!{name}_p = !pto.ptr<{element}>"]
        types += [f"!{name}_v = !pto.tensor_view<{shape}>"]
        types += [f"!{name}_w = !pto.partition_tensor_view<{shape}>"]
        lines += [
            f"%{name}_v = pto.make_tensor_view %{name}_p, shape = {sizes}, "
            f"strides = [%c{cols}, %c1] : !{name}_v",
            f"%{name}_w = pto.partition_view %{name}_v, offsets = [%c0, %c0], sizes = {sizes} "
            f": !{name}_v -> !{name}_w",
        ]
    return "\n".join(types), ", ".join(f"%{n}_p: !{n}_p" for n in arrays), "\n".join(lines)


def execute(folder, text, arrays, *words):
    (folder / "kernel.pto").write_text(text)
    with contextlib.chdir(folder):
        found = results("kernel.pto", *arrays.values(), *words, "--check")
        results("kernel.pto", *arrays.values(), *words, "--profile")
    assert any(folder.glob("output/*/CostModelSimulationOutput/merged_swimlane.json"))
    return dict(zip(arrays, found, strict=True))


def on_tiles(folder, body, inputs, outputs, *words, sync="--enable-insert-sync"):
    """Loads the inputs into tiles of their names, and stores the outputs from theirs."""
    types, parameters, lines = declare(inputs | outputs)
    for name in inputs | outputs:
        lines += f"\n%{name} = pto.alloc_tile : !{name}"
    for name in inputs:
        lines += f"\npto.tload ins(%{name}_w : !{name}_w) outs(%{name} : !{name})"
    lines += f"\n{body}"
    for name in outputs:
        lines += f"\npto.tstore ins(%{name} : !{name}) outs(%{name}_w : !{name}_w)"
    text = f"{types}\nfunc.func @kernel({parameters}) {{\n{lines}\nreturn\n}}"
    return execute(folder, text, inputs | outputs, sync, *words)


@pytest.mark.parametrize(
    ("target", "sync"),
    [("a2a3", "insert-sync"), ("a2a3", "inject-barrier-all-sync"), ("a5", "bufid_sync")],
)
def test_scratch_that_is_left_out(tmp_path, target, sync):
    x, y = values(8, 128, 0.5), values(8, 128, 0.5)
    body = """
      %three = arith.constant 3.0 : f32
      %same = pto.fusion_region {
        pto.tpow ins(%x, %y : !x, !y) outs(%power : !x)
        pto.yield(%power) : (!x) -> ()
      } : !x
      pto.tpows ins(%same, %three : !x, f32) outs(%cube : !x)
      pto.trem ins(%x, %y : !x, !y) outs(%rest : !x)
      pto.tprelu ins(%x, %y : !x, !y) outs(%kept : !x)
      pto.ttrans ins(%x : !x) outs(%turned : !turned)"""
    outputs = dict.fromkeys(["power", "cube", "rest", "kept"], 0 * x) | {"turned": 0 * x.T.copy()}
    found = on_tiles(
        tmp_path, body, {"x": x, "y": y}, outputs, f"--target={target}", sync=f"--enable-{sync}"
    )
    np.testing.assert_allclose(found["cube"], (x**y) ** 3, rtol=1e-5)
    np.testing.assert_allclose(found["rest"], x % y, atol=1e-6)
    np.testing.assert_array_equal(found["kept"], x)
    np.testing.assert_array_equal(found["turned"], x.T)


def test_sums_searches_and_ragged_rows(tmp_path):
    x, y = values(8, 64), values(8, 64)
    i, j = RANDOM.integers(1, 17, (2, 8, 64), np.int32) * 4
    body = """
      %zero = arith.constant 0.0 : f32
      pto.taddrelu ins(%x, %y : !x, !x) outs(%sum : !x)
      pto.tpartargmax ins(%x, %y, %i, %j : !x, !x, !i, !i) outs(%most, %at_most : !x, !i)
      pto.tpartargmin ins(%x, %y, %i, %j : !x, !x, !i, !i) outs(%least, %at_least : !x, !i)
      pto.texpands ins(%zero : f32) outs(%joined : !x)
      pto.tconcatidx ins(%x, %y, %i, %j : !x, !x, !i, !i) outs(%joined : !x)"""
    outputs = dict.fromkeys(["sum", "most", "least", "joined"], 0 * x)
    outputs |= dict.fromkeys(["at_most", "at_least"], 0 * i)
    found = on_tiles(tmp_path, body, {"x": x, "y": y, "i": i, "j": j}, outputs)
    np.testing.assert_array_equal(found["sum"], np.maximum(x + y, 0))
    np.testing.assert_array_equal(found["most"], np.maximum(x, y))
    np.testing.assert_array_equal(found["at_most"], np.where(x > y, i, j))
    np.testing.assert_array_equal(found["at_least"], np.where(x < y, i, j))
    for row in range(8):  # the lengths are in bytes
        both = np.concatenate([x[row, : i[row, 0] // 4], y[row, : j[row, 0] // 4]])
        np.testing.assert_array_equal(found["joined"][row], np.pad(both, (0, 64 - both.size)))


def test_block_scaling(tmp_path):
    x = values(16, 128) * 2.0 ** RANDOM.integers(-8, 8, (16, 1)).astype(np.float32)
    body = """
      %by = pto.alloc_tile : !pto.tile_buf<vec, 1x128xf32, valid=1x64>
      pto.tquant.mx ins(%x : !x)
          outs(%q, %e, %top, %by : !q, !e, !top, !pto.tile_buf<vec, 1x128xf32, valid=1x64>)
          {quant_type = #pto<quant_type MXFP8>}"""
    outputs = {
        "q": np.zeros(x.shape, np.int8),
        "e": np.zeros((1, 64), np.uint8),
        "top": values(1, 64),
    }
    found = on_tiles(tmp_path, body, {"x": x}, outputs, "--target=a5")
    top = np.abs(x.reshape(64, 32)).max(1)
    exponents = np.floor(np.log2(top)) - 8
    scaled = np.clip(x.reshape(64, 32) / 2 ** exponents[:, None], -448, 448)
    np.testing.assert_array_equal(found["top"][0], top)
    np.testing.assert_array_equal(found["e"][0], exponents + 127)
    wanted = scaled.astype(ml_dtypes.float8_e4m3fn).view(np.int8)
    np.testing.assert_array_equal(found["q"], wanted.reshape(x.shape))


@pytest.mark.parametrize(
    ("n", "wanted"), [(0, [8, 0, 0]), (1, [8, 1, 16]), (2, [8, 2, 0]), (3, [8, 3, 3])]
)
def test_scalars_and_branches(tmp_path, n, wanted):
    arrays = {"x": np.zeros((1, 8), np.int32)}
    types, parameters, lines = declare(arrays)
    text = f"""{types}
      !open = !pto.tile_buf<vec, 16x16xf32, valid=?x?>
      !record = !pto.struct<f32, !pto.struct<i32>>
      func.func @kernel({parameters}, %n: index) {{
        {lines}
        %c2 = arith.constant 2 : index
        %tile = pto.alloc_tile valid_row = %c8 valid_col = %c16 : !open
        %rows, %cols = pto.get_validshape %tile : !open
        %record = pto.declare_struct -> !record
        %height = arith.index_cast %rows : index to i32
        pto.struct_set %record[1, 0], %height : !record, i32
        %kept = pto.struct_get %record[1, 0] : !record -> i32
        %address = pto.ptrtoint %x_p : !x_p -> i64
        %p = pto.inttoptr %address : i64 -> !x_p
        pto.store_scalar %kept, %p[%c0] : !x_p, i32
        %none = arith.cmpi eq, %n, %c0 : index
        cf.cond_br %none, ^end, ^some
      ^some:
        %count = arith.index_cast %n : index to i32
        pto.store_scalar %count, %p[%c1] : !x_p, i32
        %one = arith.cmpi eq, %n, %c1 : index
        cf.cond_br %one, ^last(%cols : index), ^more
      ^more:
        %two = arith.cmpi eq, %n, %c2 : index
        cf.cond_br %two, ^end, ^last(%n : index)
      ^last(%chosen: index):
        %word = arith.index_cast %chosen : index to i32
        pto.store_scalar %word, %p[%c2] : !x_p, i32
        cf.br ^end
      ^end:
        return
      }}"""
    assert execute(tmp_path, text, arrays, n)["x"][0, :3].tolist() == wanted


def mixed(arrays, cube, vector):
    """The cube core has a · b in %sum."""
    types, parameters, lines = declare(arrays)
    pointers = ", ".join(f"%{name}_p" for name in arrays)
    passed = f"({pointers}) : ({pointers.replace('%', '!')}) -> ()"
    return f"""{types}
      !mat = !pto.tile_buf<mat, 16x16xf16, blayout=col_major, slayout=row_major>
      !left = !pto.tile_buf<left, 16x16xf16, blayout=col_major, slayout=row_major>
      !right = !pto.tile_buf<right, 16x16xf16, slayout=col_major>
      !acc = !pto.tile_buf<acc, 16x16xf32, {ACC}>
      func.func @kernel({parameters}) attributes {{pto.entry}} {{
        func.call @cube{passed}
        func.call @vector{passed}
        return
      }}
      func.func private @cube({parameters})
          attributes {{pto.kernel_kind = #pto.kernel_kind<cube>}} {{
        {lines}
        %staged = pto.alloc_tile : !mat
        %left = pto.alloc_tile : !left
        %right = pto.alloc_tile : !right
        %sum = pto.alloc_tile : !acc
        pto.tload ins(%a_w : !a_w) outs(%staged : !mat)
        pto.tmov ins(%staged : !mat) outs(%left : !left)
        pto.tmov ins(%staged : !mat) outs(%right : !right)
        pto.tmatmul ins(%left, %right : !left, !right) outs(%sum : !acc)
        {cube}
        return
      }}
      func.func private @vector({parameters})
          attributes {{pto.kernel_kind = #pto.kernel_kind<vector>}} {{
        {lines}
        {vector}
        return
      }}"""


SQUARE = RANDOM.integers(-4, 5, (16, 16)).astype(np.float16)
PRODUCT = SQUARE.astype(np.float32) @ SQUARE.astype(np.float32)


def converting(quant, setting, result):
    opening = f"""{{id = 0, dir_mask = 1, slot_size = 1024, acc_push_epilogue =
        #pto.acc_push_epilogue<layout = nz2nd, quant = {quant}, relu = normal_relu>}}
        (gm_slot_buffer = %slots_p : !slots_p, c2v_consumer_buf = %buffer : i32)"""
    cube = f"""
      %buffer = pto.import_reserved_buffer {{name = "in", peer_func = @vector}} -> i32
      pto.aic_initialize_pipe {opening}
      {setting}
      pto.tpush_to_aiv(%sum : !acc) {{id = 0, split = 0}}"""
    vector = f"""
      %buffer = pto.reserve_buffer {{name = "in", size = 8192,
                                     location = <vec>, auto = true}} -> i32
      pto.aiv_initialize_pipe {opening}
      %got = pto.tpop_from_aic {{id = 0, split = 0}} -> !out
      pto.tstore ins(%got : !out) outs(%out_w : !out_w)
      pto.tfree_from_aic {{id = 0, split = 0}}"""
    arrays = {"a": SQUARE, "slots": values(32, 64), "out": np.zeros((16, 16), result)}
    return mixed(arrays, cube, vector), arrays


HALF = "%half = arith.constant 0.5 : f32\npto.set_quant_scalar(%half : f32) {id = 0}"


@pytest.mark.parametrize(
    ("target", "quant", "setting", "scale"),
    [("a2a3", "f32_f16", "", 1), ("a5", "qf322f16_pre_scalar", HALF, 0.5)],
    ids=["a2a3", "a5"],
)
def test_an_epilogue_converts_what_is_pushed(tmp_path, target, quant, setting, scale):
    text, arrays = converting(quant, setting, np.float16)
    found = execute(tmp_path, text, arrays, "--enable-insert-sync", f"--target={target}")
    np.testing.assert_array_equal(found["out"], np.maximum(PRODUCT, 0) * scale)


@pytest.mark.parametrize(
    ("quant", "setting", "result", "message"),
    [
        ("qf322f16_pre_scalar", "", np.float16, "needs a set_quant_scalar with id = 0"),
        ("f32_f16", HALF, np.float16, "does not suit FIFO 0"),
        ("f32_f16", "", np.float32, "must pop f16"),
        ("deqf16_scalar", HALF, np.float16, "src must be in acc and hold i32"),
    ],
    ids=["unset", "needless", "popped", "pushed"],
)
def test_an_epilogue_must_suit_both_ends(tmp_path, quant, setting, result, message):
    text, arrays = converting(quant, setting, result)
    (tmp_path / "kernel.pto").write_text(text)
    assert message in run(tmp_path / "kernel.pto", *arrays.values(), "--target=a5").errors


@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_kernels_fill_and_read_a_slot_themselves(tmp_path, target):
    opening = (
        "{id = 0, dir_mask = 1, slot_size = 1024, slot_num = 1}(gm_slot_tensor = %slot_v : !slot_v)"
    )
    window = """%w = pto.partition_view %entry, offsets = [%c0, %c0], sizes = [%c16, %c16]
          : !slot_v -> !slot_w"""
    cube = f"""
      pto.aic_initialize_pipe {opening}
      %entry = pto.talloc_to_aiv {{id = 0, split = 0}} -> !slot_v
      {window}
      pto.tstore ins(%sum : !acc) outs(%w : !slot_w)
      pto.tpush_to_aiv(%entry : !slot_v) {{id = 0, split = 0}}"""
    vector = f"""
      pto.aiv_initialize_pipe {opening}
      %entry = pto.tpop_from_aic {{id = 0, split = 0}} -> !slot_v
      {window}
      %got = pto.alloc_tile : !out
      pto.tload ins(%w : !slot_w) outs(%got : !out)
      pto.tfree_from_aic(%entry : !slot_v) {{id = 0, split = 0}}
      pto.tstore ins(%got : !out) outs(%out_w : !out_w)"""
    arrays = {"a": SQUARE, "slot": values(16, 16), "out": values(16, 16)}
    found = execute(
        tmp_path, mixed(arrays, cube, vector), arrays, "--enable-insert-sync", f"--target={target}"
    )
    np.testing.assert_array_equal(found["out"], PRODUCT)


def test_a_flag_on_a5_reaches_both_vector_cores(tmp_path):
    cube = "pto.tstore ins(%sum : !acc) outs(%slot_w : !slot_w)\npto.sync.set <PIPE_FIX>, 2"
    vector = """
      %lane = pto.get_subblock_idx
      %index = arith.index_cast %lane : i64 to index
      %row = arith.muli %index, %c8 : index
      %from = pto.partition_view %slot_v, offsets = [%row, %c0], sizes = [%c8, %c16]
          : !slot_v -> !half_w
      %to = pto.partition_view %out_v, offsets = [%row, %c0], sizes = [%c8, %c16]
          : !out_v -> !half_w
      %got = pto.alloc_tile : !half
      pto.sync.wait <PIPE_MTE2>, 2
      pto.tload ins(%from : !half_w) outs(%got : !half)
      pto.tstore ins(%got : !half) outs(%to : !half_w)"""
    arrays = {"a": SQUARE, "slot": values(16, 16), "out": values(16, 16), "half": values(8, 16)}
    found = execute(
        tmp_path, mixed(arrays, cube, vector), arrays, "--enable-insert-sync", "--target=a5"
    )
    np.testing.assert_array_equal(found["out"], PRODUCT)


def test_a_vector_function_is_told_which_core_it_is_on(tmp_path):
    opening = """{dir_mask = 1, slot_size = 1024}
        (gm_slot_buffer = %slots_p : !slots_p, c2v_consumer_buf = %buffer : i32)"""
    cube = f"""
      %buffer = pto.import_reserved_buffer {{name = "in", peer_func = @vector}} -> i32
      pto.aic_initialize_pipe {opening}
      pto.tpush_to_aiv(%sum : !acc) {{split = 1}}"""
    vector = f"""
      %buffer = pto.reserve_buffer {{name = "in", size = 8192, location = <vec>, auto = true}}
          -> i32
      pto.aiv_initialize_pipe {opening}
      %index = arith.index_cast %subblock_idx : i32 to index
      %row = arith.muli %index, %c8 : index
      %to = pto.partition_view %out_v, offsets = [%row, %c0], sizes = [%c8, %c16] : !out_v
      %got = pto.tpop_from_aic {{split = 1}} -> !half
      pto.tstore ins(%got : !half) outs(%to : !half_w)
      pto.tfree_from_aic {{split = 1}}"""
    arrays = {"a": SQUARE, "slots": values(32, 64), "out": values(16, 16), "half": values(8, 16)}
    text = re.sub(r"func.func @kernel.*?return\s*}", "", mixed(arrays, cube, vector), flags=re.S)
    text = re.sub(r"(@vector\(.*?)\)", r"\1, %subblock_idx: i32)", text)
    found = execute(tmp_path, text, arrays, "--enable-insert-sync")
    np.testing.assert_array_equal(found["out"], PRODUCT)
