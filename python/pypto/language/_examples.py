"""The examples in the docstrings of the tile language. A comment gives a result's shape."""

OPERANDS = {
    "x": "pl.load(source, [0, 0], [32, 64])",
    "y": "pl.load(source, [32, 0], [32, 64])",
    "bits": "pl.tile.full([32, 64], pl.INT32, 6)",
    "left": "pl.load(source, [0, 0], [32, 64], target_memory=pl.Mem.Mat)",
    "right": "pl.load(source, [0, 0], [64, 32], target_memory=pl.Mem.Mat)",
    "bias": "pl.load(source, [0, 0], [1, 32], target_memory=pl.Mem.Mat)",
    "rows": "pl.tile.arange(0, [1, 16])",
    "q": "pl.cast(pl.tile.full([64, 64], pl.FP32, 1.0), pl.FP8E4M3FN)",
    "scales": "pl.reinterpret_view(pl.tile.full([64, 2], pl.UINT8, 127), pl.FP8E8M0)",
}

_IN_A_TASK = {
    # Elementwise
    "exp log sqrt rsqrt recip neg abs relu sin cos": "result = $(x)  # [32, 64]",
    "add sub mul div max min maximum minimum rem fmod part_add part_mul part_max part_min prelu": (
        "result = $(x, y)  # [32, 64]"
    ),
    "adds subs muls divs maximums minimums rems fmods lrelu": "result = $(x, 0.5)  # [32, 64]",
    "and_ or_ xor shl shr": "result = $(bits, bits)  # [32, 64]",
    "ands ors xors shls shrs": "result = $(bits, 2)  # [32, 64]",
    "not_": "result = $(pl.cast(bits, pl.INT16))  # [32, 64]",
    "addc subc": "result = $(x, y, y)  # [32, 64]",
    "addsc subsc": "result = $(x, 1.0, y)  # [32, 64]",
    "cmp sel": "smaller = pl.sel(pl.cmp(x, y, cmp_type=2), x, y)  # [32, 64]",
    "cmps sels": "negative = pl.sels(pl.cmps(x, 0.0, cmp_type=2), x, None, 0.0)  # [32, 64]",
    "cast": "half = $(x, pl.FP16)  # [32, 64]",
    "const": "result = x * $(0.5, pl.FP32)  # [32, 64]",
    # Rows and columns
    "row_sum row_prod row_max row_min row_argmax row_argmin": "result = $(x)  # [32, 1]",
    "col_sum col_prod col_max col_min col_argmax col_argmin": "result = $(x)  # [1, 64]",
    "row_expand row_expand_add row_expand_sub row_expand_mul row_expand_div row_expand_max "
    "row_expand_min row_expand_expdif": "result = $(x, pl.row_max(x))  # [32, 64]",
    "col_expand col_expand_add col_expand_sub col_expand_mul col_expand_div col_expand_max "
    "col_expand_min col_expand_expdif": "result = $(x, pl.col_max(x))  # [32, 64]",
    # Memory
    "load store": "pl.store(pl.load(source, [0, 0], [32, 64]), [32, 0], out)",
    "slice": "block = $(source, [16, 64], [8, 0])  # [16, 64]",
    "assemble": "$(out, x, [32, 0])",
    "read": "corner = $(source, [0, 0])",
    "write": "$(out, [0, 0], 1.0)",
    "expands": "ones = $(x, 1.0)  # [32, 64]",
    "expand_clone": "$(source[0:1, :], out)",
    "create_tile create_l1": "blank = $([32, 64], pl.FP16)  # [32, 64]",
    "full tile.full": "ones = $([32, 64], pl.FP32, 1.0)  # [32, 64]",
    "arange tile.arange": "counted = $(0, [1, 64])  # [1, 64]",
    "tri": "lower = $(0, [32, 32])  # [32, 32]",
    "random": "words = $(1, 2, 0, 0, 0, 0, [32, 64])  # [32, 64]",
    "move": "operand = $(left, target_memory=pl.Mem.Left)  # [32, 64]",
    "tile.extract": "block = $(left, 16, 0, [16, 64], target_memory=pl.Mem.Left)  # [16, 64]",
    # Shapes
    "reshape": "result = $(x, [64, 32])  # [64, 32]",
    "reinterpret_view": "halves = $(x, pl.INT16)  # [32, 128]",
    "transpose": "result = $(x, 0, 1)  # [64, 32]",
    "tile.transpose_view": "result = $(left)  # [64, 32]",
    "concat": "joined = $(x, y)  # [32, 128]",
    "set_validshape": "top = $(x, 20, 64)  # [32, 64]",
    "fillpad tile.fillpad_inplace": "padded = $(pl.set_validshape(x, 20, 64), pl.PadValue.min)",
    "fillpad_expand": "padded = $(x, [48, 64])  # [48, 64]",
    # Matmuls
    "matmul batch_matmul": "result = $(left, right)  # [32, 32]",
    "matmul_acc tile.batch_matmul_acc": "total = $(pl.matmul(left, right), left, right)",
    "matmul_bias": "result = $(left, right, bias)  # [32, 32]",
    "gemv": "result = $(source[0:1, :], right)",
    "gemv_acc": "total = $(pl.gemv(source[0:1, :], right), source[1:2, :], right)",
    "gemv_bias": "result = $(source[0:1, :], right, bias)",
    "matmul_mx": "result = $(q, scales, q, pl.reshape(scales, [2, 64]))  # [64, 64]",
    "matmul_mx_acc": """
        operands = q, scales, q, pl.reshape(scales, [2, 64])
        total = $(pl.matmul_mx(*operands), *operands)  # [64, 64]""",
    "matmul_mx_bias": "result = $(q, scales, q, pl.reshape(scales, [2, 64]), source[0:1, :])",
    # Gathers, scatters and sorts
    "gather": "picked = $(x, -1, bits)  # [32, 64]",
    "scatter": "changed = $(x, -1, bits, y)  # [32, 64]",
    "tile.gather": "picked = $(x, rows)  # [1, 16]",
    "tile.scatter": "$(x, pl.load(source, [0, 0], [1, 16]), rows)",
    "tile.gather_mask": "evens = $(x, pl.tile.MaskPattern.P0101)  # [32, 32]",
    "tile.scatter_mask": "$(x, pl.load(source, [0, 0], [32, 32]), pl.tile.MaskPattern.P0101)",
    "gatherb": "blocks = $(x, pl.reinterpret_view(rows * 32, pl.UINT32))",
    "gather_row": "keys = $(pl.create_l1([16, 64], pl.FP32), source, [0, 0], [5, 0], [1, 64])",
    "mgather": "picked = $(source, rows)  # [16, 64]",
    "mscatter": "$(pl.load(source, [0, 0], [1, 16]), rows, out)",
    "paged_gather": "keys = $(source, positions, positions, 16, 64, 16)  # [16, 64]",
    "scatter_update": "$(out, -2, positions, source[0:16, :])",
    "sort32": "records = $(source[0:1, :], pl.arange(0, [1, 64], pl.UINT32))  # [1, 128]",
    "mrgsort": """
        runs = pl.sort32(pl.reshape(source[0:2, :], [1, 128]), pl.arange(0, [1, 128], pl.UINT32))
        merged = $(runs, block_len=64)  # [1, 256]""",
    # Cores and loops
    "get_block_idx get_block_num get_subblock_idx": "number = $()",
    "split_aiv aiv_shard aic_gather": """
        scores = pl.matmul(left, right)
        for lane in pl.split_aiv(2, mode=pl.SplitMode.UP_DOWN):
            weights = pl.aic_gather(pl.exp(pl.aiv_shard(scores)))  # [32, 32]""",
    "range parallel unroll": """
        for row in $(0, 64, 16):
            out[row : row + 16, :] = source[row : row + 16, :]""",
    "pipeline": """
        for row in $(0, 64, 16, stage=2):
            out[row : row + 16, :] = pl.exp(source[row : row + 16, :])""",
    "while_ cond yield_": """
        for (count,) in pl.while_(init_values=(0,)):
            pl.cond(count < 4)
            last = pl.yield_(count + 1)""",
    "static_assert": '$(source.shape[1] % 16 == 0, "the width must be a multiple of 16")',
    "static_print": "$(x)",
    "system.fence system.cacheinvalid system.syncall system.bar_all": "$()",
    "system.set_ffts": "$(source)",
    "system.sync_set system.sync_wait": "$(0, pipe=pl.PipeType.V)",
}

_COPY = "out[:, :] = source[:, :]"
_TASK = "with pl.at(level=pl.Level.CORE_GROUP"
_IN_THE_ORCHESTRATION = {
    "at": f"{_TASK}):\n    {_COPY}",
    "spmd": """
        for block in $(4):
            out[block * 16 : block * 16 + 16, :] = source[block * 16 : block * 16 + 16, :]""",
    "cluster scope": f"with $():\n    {_TASK}):\n        {_COPY}",
    "manual_scope": f"""
        with $():
            {_TASK}) as first:
                {_COPY}
            {_TASK}, deps=[first]):
                out[:, :] = out[:, :] + 1""",
    "split": f"""
        {_TASK}, optimizations=[$(pl.SplitMode.UP_DOWN)]):
            out[:, :] = pl.exp(pl.matmul(source[:, :], source[:, :]))""",
    "cross_core_slot": f"""
        {_TASK}, optimizations=[$(slot_num=2)]):
            out[:, :] = pl.exp(pl.matmul(source[:, :], source[:, :]))""",
    "create_tensor": "sums = $([64, 64], pl.FP32, init_value=0)  # [64, 64]",
    "tensor.view": "flat = $(source, [4096])  # [4096]",
    "dim": "height = $(source, 0)",
    "dump_tag": "$(source)",
    "system.available_cluster_count system.available_aiv_count system.task_invalid": "value = $()",
    "system.task_dummy": f"{_TASK}) as first:\n    {_COPY}\njoined = $(deps=[first])",
    "array.create array.get_element array.update_element": f"""
        tasks = pl.array.create(4, pl.TASK_ID)
        {_TASK}, deps=[pl.array.get_element(tasks, 0)]) as task:
            {_COPY}
        pl.array.update_element(tasks, 1, task)""",
}

_MATRIX = "Matrix = pl.Tensor[[32, 32], pl.FP32]\n"
_SUBMITTED = f"""{_MATRIX}
@pl.jit.incore
def copy(source: Matrix, out: pl.Out[Matrix]):
    out[:, :] = source[:, :]
    return out

@pl.jit
def main(source: Matrix, out: pl.Out[Matrix]):
    %s

main.lower(*np.ones((2, 32, 32), np.float32))"""
_TEXT = """text = '''
@pl.function(type=pl.FunctionType.InCore)
def negate(a: pl.Tensor[[8, 8], pl.FP32], out: pl.Out[pl.Tensor[[8, 8], pl.FP32]]):
    out[:, :] = pl.neg(a[:, :])
'''
"""

_ON_THE_HOST = {
    "dynamic": 'Rows = pl.Tensor[[$("ROWS"), 64], pl.FP32]',
    "submit": _SUBMITTED % "result, task = $(copy, source, out)",
    "spmd_submit": _SUBMITTED % "result, task = $(copy, source, out, core_num=1)",
    "no_dep": _SUBMITTED % "copy($(source), out)",
    "parse": _TEXT + "negate = $(text)",
    "loads": _TEXT + 'pathlib.Path("negate.py").write_text(text)\nnegate = $("negate.py")',
    "function program inline func_attr": f"""{_MATRIX}
@pl.inline
def squared(tile):
    return tile * tile

@pl.program
class Square:
    @pl.function(type=pl.FunctionType.InCore)
    def main(self, source: Matrix, out: pl.Out[Matrix]):
        pl.func_attr({{"split": pl.SplitMode.NONE}})
        out[:, :] = squared(source[:, :])

pypto.ir.compile(Square)""",
    "aic_initialize_pipe aiv_initialize_pipe reserve_buffer import_peer_buffer tpush_to_aic "
    "tpush_to_aiv tpop_from_aic tpop_from_aiv tfree_to_aic tfree_to_aiv": f"""{_MATRIX}
@pl.program
class Exchange:
    @pl.function(type=pl.FunctionType.AIC)
    def cube(self, weight: Matrix):
        slots = pl.import_peer_buffer(name="slots", peer_func="vector")
        pl.aic_initialize_pipe(slots, dir_mask=3, slot_size=4096)
        given = pl.tpop_from_aiv(split=1)
        pl.tpush_to_aiv(pl.matmul(given, weight[:, :]), split=1)
        pl.tfree_to_aiv(given)

    @pl.function(type=pl.FunctionType.AIV)
    def vector(self, source: Matrix, out: Matrix):
        slots = pl.reserve_buffer(name="slots", size=16384)
        pl.aiv_initialize_pipe(slots, dir_mask=3, slot_size=4096)
        row = pl.get_subblock_idx() * 16
        pl.tpush_to_aic(pl.load(source, [row, 0], [16, 32]), split=1)
        half = pl.tpop_from_aic(shape=[16, 32], dtype=pl.FP32, split=1)
        pl.store(half, [row, 0], out)
        pl.tfree_to_aic(half)

    @pl.function(type=pl.FunctionType.Group)
    def main(self, source: Matrix, weight: Matrix, out: pl.Out[Matrix]):
        self.cube(weight)
        self.vector(source, out)

pypto.ir.compile(Exchange)""",
}

_ARGUMENTS = "`source` and `out` are FP32 tensors of [64, 64]"
TABLE = {
    f"in a task, where {_ARGUMENTS}": _IN_A_TASK,
    f"in the orchestration, where {_ARGUMENTS}": _IN_THE_ORCHESTRATION,
    "on the host": _ON_THE_HOST,
}
