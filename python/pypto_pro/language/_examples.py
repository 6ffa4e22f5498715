"""The examples in the docstrings of the instruction-level language."""


def _tile(shape: list[int], dtype: str, address: int, more: str = "") -> str:
    return f"pl.make_tile(pl.TileType({shape}, pl.DT_{dtype}{more}), addr={address})"


_IN = ", target_memory=pl.MemorySpace."
OPERANDS = {
    "x": _tile([16, 64], "FP32", 0),
    "y": _tile([16, 64], "FP32", 4096),
    "z": _tile([16, 64], "FP32", 8192),
    "scratch": _tile([16, 64], "FP32", 12288),
    "column": _tile([16, 1], "FP32", 16384, ", layout=pl.DN"),
    "row": _tile([1, 64], "FP32", 16640),
    "half": _tile([16, 64], "FP16", 20480),
    "bits": _tile([16, 64], "INT16", 24576),
    "spare": _tile([16, 64], "INT16", 28672),
    "index": _tile([16, 64], "INT32", 32768),
    "words": _tile([16, 64], "UINT32", 36864),
    "mask": _tile([16, 32], "UINT8", 40960),
    "steps": _tile([16, 64], "INT8", 45056),
    "runs": _tile([1, 256], "FP32", 49152),
    "merged": _tile([1, 512], "FP32", 53248),
    "left": _tile([16, 64], "FP16", 0, _IN + "Left"),
    "right": _tile([64, 16], "FP16", 0, _IN + "Right"),
    "total": _tile([16, 16], "FP32", 0, _IN + "Acc"),
    "mx": """(
    pl.make_tile(pl.TileType([16, 64], pl.DT_FP8E4M3FN, pl.MemorySpace.Left), addr=0),
    pl.make_tile(pl.TileType([64, 32], pl.DT_FP8E4M3FN, pl.MemorySpace.Right), addr=0),
    pl.make_tile(pl.TileType([16, 2], pl.DT_FP8E8M0, pl.MemorySpace.ScaleLeft), addr=0),
    pl.make_tile(pl.TileType([2, 32], pl.DT_FP8E8M0, pl.MemorySpace.ScaleRight), addr=0),
)""",
    "sums": _tile([16, 32], "FP32", 0, _IN + "Acc"),
    "lanes": "pl.Vf.create_mask()",
    "a": "pl.Vf.load_align(tile)",
    "b": "pl.Vf.full(2.0, lanes, pl.DT_FP32)",
    "n": "pl.Vf.arange(0, dtype=pl.DT_INT32)",
    "u": "pl.Vf.bit_cast(n, dtype=pl.DT_UINT32)",
}

_ON_A_VECTOR_CORE = {
    "abs exp log neg recip relu rsqrt sqrt move": "$(z, x)",
    "add sub mul div maximum minimum add_relu sub_relu mul_add_dst fused_mul_add "
    "fused_mul_add_relu partadd partmul partmax partmin": "$(z, x, y)",
    "add_relu_cast sub_relu_cast mul_cast": "$(half, x, y, target_type=pl.DT_FP16)",
    "and_ or_ shl shr": "$(bits, bits, bits)",
    "xor": "$(bits, bits, bits, spare)",
    "vector_function": """
        @$
        def double(tile):
            every = pl.Vf.create_mask()
            pl.Vf.store_align(tile, pl.Vf.muls(pl.Vf.load_align(tile), 2.0, every), every)

        double(x)""",
    "eq ne lt le gt ge": "$(mask, x, y)",
    "select": "pl.lt(mask, x, y)\n$(z, mask, x, y, scratch)",
    "addc": "$(z, x, y, y)",
    "axpy": "$(y, x, 0.5)",
    "expands": "$(x, 1.0)",
    "cast": "$(half, x)",
    "quant": "$(steps, x, column)",
    "dequant": "$(x, steps, column, column)",
    "row_sum row_max row_min": "$(column, x, scratch)",
    "col_sum col_max col_min": "$(row, x, scratch)",
    "sum": "$(column, x, scratch, dim=0)",
    "argmax argmin": f"where = {_tile([1, 64], 'INT32', 65536)}\n$(where, x, scratch, dim=1)",
    "row_expand_add row_expand_sub row_expand_mul row_expand_div": "$(z, x, column)",
    "col_expand_add col_expand_sub col_expand_mul col_expand_div": "$(z, x, row)",
    "expand_sub expand_mul expand_div expand_max expand_min": "$(z, x, row, dim=1)",
    "fill_index": f"counted = {_tile([1, 64], 'INT32', 65536)}\n$(counted, 0)",
    "fillpad": f"padded = {_tile([16, 64], 'FP32', 65536, ', pad=pl.TilePad.zero')}\n$(padded, x)",
    "transpose": f"turned = {_tile([64, 16], 'FP32', 65536)}\n$(turned, x)",
    "insert": "$(x, row, [3, 0])",
    "gather": "$(z, x, index, scratch)",
    "gatherb": "$(z, x, words)",
    "gathermask": f"evens = {_tile([16, 32], 'FP32', 65536)}\n$(evens, x, pattern_mode=1)",
    "scatter": "$(z, x, index)",
    "sort32": f"records = {_tile([16, 128], 'FP32', 65536)}\n$(records, x, words)",
    "mrgsort": f"longer = {_tile([1, 256], 'FP32', 65536)}\n$(longer, runs, block_len=64)",
    "mrgsort2": f"$(runs, runs, merged, {_tile([1, 512], 'FP32', 65536)})",
    "histogram": f"""
        counts = {_tile([32, 256], "UINT32", 0)}
        keys = {_tile([32, 64], "UINT16", 65536)}
        high = {_tile([32, 1], "UINT8", 73728, ", layout=pl.DN")}
        $(counts, keys, high, is_msb=True)""",
    "load": "$(x, source, [16, 0])",
    "load_tile": "$(x, source, [1, 0])",
    "store": "$(out, x, [16, 0])",
    "store_tile": "$(out, x, [1, 0])",
    "getval": "first = $(x, 0)",
    "setval": "$(x, 0, 1.0)",
    "set_validshape": "$(x, [5, 64])",
    "make_tile": "tile = $(pl.TileType([16, 64], pl.DT_FP32), addr=0)",
    "make_tile_group": """
        tiles = $(type=pl.TileType([16, 64], pl.DT_FP32), addrs=0, mutex_ids=[0, 1])
        pl.load(tiles.next(), source, [0, 0])""",
    "make_ptr addptr make_tensor": """
        lower = pl.make_tensor(pl.addptr(pl.make_ptr(source), 32 * 64), [32, 64])""",
    "set_stride": "$(source, [128, 1])",
    "range": "for start in $(0, 64, 16):\n    pl.load(x, source, [start, 0])",
    "get_block_idx get_block_num get_subblock_idx get_subblock_num": "number = $()",
    "max min": "count = $(pl.get_block_idx(), 4)",
    "const": "one = $(1, pl.DT_INT32)",
    "constexpr": "width = $(source.shape[1])",
    "make_tuple struct": "place = $(top=0, count=16)\npl.load(x, source, [place.top, 0])",
    "struct_array": "places = $(4, top=0)\nplaces[1].top = 16",
    "ssbuf_store ssbuf_load": "message = pl.struct(count=16)\n$(message, 0)",
    "system.sync_all": "$(core_type=pl.SyncCoreType.AIV_ONLY)",
    "system.sync_src system.sync_dst": (
        "$(set_pipe=pl.PipeType.MTE2, wait_pipe=pl.PipeType.V, event_id=0)"
    ),
    "system.mutex_lock system.mutex_unlock": "$(pipe=pl.PipeType.V, mutex_id=0)",
    "system.set_cross_core system.wait_cross_core": "$(pipe=pl.PipeType.V, event_id=0)",
    "system.bar_v system.bar_mte2 system.bar_mte3 system.bar_all": "$()",
    "system.dcci": "$(source)",
    "set_vec_mask": "$(0, 0xFF)",
    "reset_mask set_mask_count set_mask_norm": "$()",
    "printf": '$("block %d", pl.get_block_idx())',
    "pto_assert": '$(pl.get_block_num() <= 4, "too many blocks")',
    "trap": "if pl.get_block_num() > 4:\n    $()",
    "dump_data": "$(source, [0, 0], [2, 8])",
}

_ON_THE_CUBE = {
    "matmul": "$(total, left, right)",
    "matmul_acc": "$(total, total, left, right)",
    "system.bar_m system.bar_mte1 system.bar_fix": "$()",
    "system.set_mm_layout_transform": "$(enabled=True)",
    "matmul_mx": "$(sums, *mx)",
    "matmul_mx_acc": "$(sums, sums, *mx)",
}

_IN_A_VECTOR_FUNCTION = {
    "abs neg relu exp ln log log2 log10 sqrt pair_reduce_sum truncate squeeze move reduce_sum "
    "reduce_max reduce_min": "result = $(a, lanes)",
    "add sub mul div max min abs_sub prelu exp_sub": "result = $(a, b, lanes)",
    "adds subs muls maxs mins leaky_relu": "result = $(a, 0.5, lanes)",
    "mul_add_dst mul_dst_add": "b = $(a, a, lanes)",
    "axpy": "b = $(a, 0.5, lanes)",
    "and_ or_ xor": "result = $(n, n, lanes)",
    "not_": "result = $(n, lanes)",
    "shift_left shift_right": "result = $(n, 2, lanes)",
    "addc subc": "carries, result = $(u, u, lanes, lanes)",
    "mull": "low, high = $(u, u, lanes)",
    "eq ne lt le gt ge": "holds = $(a, b, lanes)",
    "select": "smaller = $(a, b, pl.Vf.lt(a, b, lanes))",
    "interleave de_interleave": "first, second = $(a, b)",
    "create_mask get_mask_spr": "active = $()",
    "update_mask": "active = $(40)",
    "mask_gen_with_reg_tensor": "active = $(u)",
    "full": "twos = $(2.0, lanes, pl.DT_FP32)",
    "arange": "counted = $(0, dtype=pl.DT_INT32)",
    "bit_cast": "raw = $(a, dtype=pl.DT_UINT32)",
    "pack": "narrow = $(u)",
    "unpack": "wide = $(pl.Vf.pack(u))",
    "unsqueeze": "before = $(lanes)",
    "astype": "narrow = $(a, lanes, dtype=pl.DT_FP16)",
    "muls_cast": "narrow = $(a, 0.5, lanes, dtype=pl.DT_FP16)",
    "histograms": """
        bins = pl.Vf.full(0, dtype=pl.DT_UINT16)
        bins = $(pl.Vf.bit_cast(n, dtype=pl.DT_UINT8), pl.Vf.create_mask(dtype=pl.DT_UINT8))""",
    "load_align": "second = $(tile, 64)",
    "load": "first = $(tile)",
    "store_align": "$(tile, b, lanes)",
    "store": "$(tile, b, 10)",
    "gather": "picked = $(tile, u, lanes)",
    "scatter": "$(tile, b, u, lanes)",
    "create_addr_reg": "for i in pl.range(4):\n    line = pl.Vf.load_align(tile, $(i, 64))",
    "load_unalign_init load_unalign_pre load_unalign": """
        state = pl.Vf.load_unalign_init()
        pl.Vf.load_unalign_pre(state, tile)
        first = pl.Vf.load_unalign(state, tile)""",
    "store_unalign store_unalign_post": """
        state = pl.Vf.unalign_reg_for_store()
        pl.Vf.store_unalign(tile, b, state, 10)
        pl.Vf.store_unalign_post(tile, state, 0)""",
    "mem_bar clear_spr": "$()",
}

_ON_THE_HOST = {
    "jit inline section_vector section_cube": """
        @pl.inline
        def greet(core):
            pl.printf(core)

        @pl.jit
        def hello():
            with pl.section_vector():
                greet("vector")
            with pl.section_cube():
                greet("cube")

        hello()""",
}

_ARGUMENTS = "`source` and `out` are FP32 tensors of [64, 64]"
TABLE = {
    f"in a vector section, where {_ARGUMENTS}": _ON_A_VECTOR_CORE,
    "in a vector function, where `tile` is of FP32": {
        " ".join(f"Vf.{name}" for name in names.split()): code
        for names, code in _IN_A_VECTOR_FUNCTION.items()
    },
    "in a cube section": _ON_THE_CUBE,
    "on the host": _ON_THE_HOST,
}
