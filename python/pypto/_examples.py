"""The examples in the docstrings of the tensor language. A comment gives a result's shape."""

OPERANDS = {
    "x": "pypto.full([32, 64], 0.5, pypto.DT_FP32)",
    "y": "pypto.full([32, 64], 2.0, pypto.DT_FP32)",
    "bits": "pypto.full([32, 64], 6, pypto.DT_INT32)",
    "rows": "pypto.arange(4)",
    "index": "pypto.zeros(32, 4, dtype=pypto.DT_INT32)",
    "a": "pypto.ones(32, 128, dtype=pypto.DT_FP16)",
    "b": "pypto.ones(128, 64, dtype=pypto.DT_FP16)",
    "gain": "pypto.ones(64)",
    "heads": "pypto.ones(4, 32, 64, dtype=pypto.DT_FP16)",
    "cache": "pypto.zeros(8, 2, 16, 64, dtype=pypto.DT_FP16)",
    "array": "np.ones((32, 64), np.float32)",
}

_IN_A_KERNEL = {
    # Elementwise
    "abs acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor "
    "isfinite isnan log log1p log2 log10 neg reciprocal relu rsqrt sigmoid sign signbit sin sinh "
    "sqrt tan tanh trunc clone tril triu lib.gelu lib.silu": "result = $(x)  # [32, 64]",
    "add sub mul div maximum minimum pow remainder fmod eq ne lt le gt ge": (
        "result = $(x, 2.0)  # [32, 64]"
    ),
    "atan2 copysign hypot lib.geglu lib.swiglu": "result = $(x, y)  # [32, 64]",
    "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift ceil_div "
    "floor_div gcd": "result = $(bits, 4)  # [32, 64]",
    "bitwise_not": "result = $(bits)  # [32, 64]",
    "logical_and": "inside = $(x > 0, x < 1)  # [32, 64]",
    "logical_not": "outside = $(x > 0)  # [32, 64]",
    "where": "result = $(x > y, x, 0.0)  # [32, 64]",
    "axpy_": "$(y, x, alpha=0.1)",
    "cast": "half = $(x, pypto.DT_FP16)  # [32, 64]",
    "clip": "result = $(x, -1.0, 1.0)  # [32, 64]",
    "lrelu": "result = $(x, 0.2)  # [32, 64]",
    "prelu rms_norm lib.rms_norm lib.layer_norm": "result = $(x, gain)  # [32, 64]",
    "round": "result = $(x, decimals=2)  # [32, 64]",
    "expand_exp_dif": "weights = $(x, x.amax(-1, keepdim=True))  # [32, 64]",
    # Along an axis
    "amax amin argmax argmin prod sum var": "result = $(x, -1, keepdim=True)  # [32, 1]",
    "cumprod cumsum softmax argsort": "result = $(x, -1)  # [32, 64]",
    "topk": "values, positions = $(x, 8)  # [32, 8]",
    # Indexing
    "gather": "picked = $(x, 1, index)  # [32, 4]",
    "scatter": "changed = $(x, 1, index, 0.0)  # [32, 64]",
    "scatter_": "$(x, 1, index, 0.0)",
    "index_select": "picked = $(x, 0, rows)  # [4, 64]",
    "index_add": "changed = $(x, 0, rows, y[:4])  # [32, 64]",
    "index_add_": "$(x, 0, rows, y[:4])",
    "index_put_": "$(x, (rows,), y[:4])",
    "scatter_update": "$(x, -2, rows.unsqueeze(1), y[:4])",
    "one_hot": "result = $(rows, 10)  # [4, 10]",
    "assemble atomic_add": "$(x[:8], [16, 0], y)",
    "view": "block = $(x, [8, 64], [16, 0], valid_shape=[5, 64])  # [8, 64]",
    # Shapes and layouts
    "arange": "evens = $(0, 16, 2)  # [8]",
    "full": "result = $([4, 8], 1.5, pypto.DT_FP32)  # [4, 8]",
    "ones zeros": "result = $(4, 8, dtype=pypto.DT_FP16)  # [4, 8]",
    "normal uniform": "noise = $([4, 8], [42], [0, 0], [1], pypto.DT_FP32)  # [4, 8]",
    "concat": "joined = $([x, y], dim=0)  # [64, 64]",
    "reshape": "result = $(x, [-1, 16])  # [128, 16]",
    "transpose": "result = $(x, 0, 1)  # [64, 32]",
    "permute": "result = $(heads, [1, 0, 2])  # [32, 4, 64]",
    "unsqueeze": "result = $(x, 0)  # [1, 32, 64]",
    "expand_clone": "repeated = $(x[:1], [8, 64])  # [8, 64]",
    "pad": "wider = $(x, [0, 16])  # [32, 80]",
    "fillpad": "padded = $(pypto.view(x, [16, 64], [24, 0]), value=0)  # [16, 64]",
    "gathermask": "evens = $(x, 1)  # [32, 32]",
    "interleave": "first, second = $(x, y)  # [32, 64]",
    "deinterleave": "evens, odds = $(x)  # [32, 32]",
    "pack": "raw = $(x)  # [8192]",
    "unpack": "words = $(pypto.pack(x), pypto.DT_INT32)  # [2048]",
    # Matmuls and quantisation
    "matmul": "result = $(a, b, pypto.DT_FP32)  # [32, 64]",
    "conv": """
        images, filters = pypto.ones(1, 16, 8, 8), pypto.ones(32, 16, 3, 3)
        result = $(images, filters, pypto.DT_FP32, [1, 1], [1] * 4, [1, 1])  # [1, 32, 8, 8]""",
    "quantize": "steps = $(x, pypto.ones(32), pypto.DT_INT8, -1)  # [32, 64]",
    "dequantize": "result = $(bits.cast(pypto.DT_INT8), pypto.ones(32), pypto.DT_FP32, -1)",
    "quant_mx": "elements, scales = $(a)",
    "scaled_mm": """
        q, s = pypto.quant_mx(a)
        result = $(q, q, pypto.DT_FP32, s, s, b_trans=True, scale_b_trans=True)  # [32, 32]""",
    # Control flow
    "loop": """
        for row in $(0, 32, 8):
            y[row : row + 8] = x[row : row + 8] * 2""",
    "loop_unroll": """
        for row, count in $(30, unroll_list=[8, 2]):
            y[row : row + count] = x[row : row + count] * 2""",
    "is_loop_begin is_loop_end": """
        for row in pypto.loop(32):
            if $(row):
                y[row] = x[row]""",
    "cond": """
        if $(rows[0] > 0):
            y[:] = x""",
    "ceildiv max min": "count = $(rows[3], 2)",
    # Tuning and debugging
    "set_vec_tile_shapes": "$(16, 64)",
    "set_cube_tile_shapes": "$([64, 64], [128, 256], [128, 128])",
    "set_conv_tile_shapes": """
        tiles = pypto.pypto_impl.TileL1Info(1, 1, 16, 16, 16, 16, 16, 1)
        $(tiles, pypto.pypto_impl.TileL0Info(1, 16, 16, 16))""",
    "set_matrix_size": "$([32, 128, 64])",
    "set_semantic_label": '$("scores")',
    "pass_verify_print debug.print": '$("x is", x)',
    "pass_verify_save": '$(x, "saved")',
    # The library
    "lib.linear": "result = $(x, y)  # [32, 32]",
    "lib.ffn": "result = $(x, y, y, pypto.ones(64, 32))  # [32, 64]",
    "lib.quantize_rows": "steps, sizes = $(x)",
    "lib.int8_linear": "result = $(x, *pypto.lib.quantize_rows(y))  # [32, 32]",
    "lib.rope_angles": "cos, sin = $(pypto.arange(32), pypto.ones(16))  # [32, 16]",
    "lib.rope": """
        cos, sin = pypto.lib.rope_angles(pypto.arange(32), pypto.ones(32))
        turned = $(heads, cos, sin)  # [4, 32, 64]""",
    "lib.flash_attention": "result = $(heads, heads, heads, causal=True)  # [4, 32, 64]",
    "lib.latent_attention": """
        latents, up = a[:, :48], heads[:, :, :16]
        result = $(heads, latents, up, up)  # [4, 32, 32]""",
    "lib.paged_attention": """
        queries, table = heads[:, :8], index[:4]
        result = $(queries, cache, cache, table, lengths=rows + 1)  # [4, 8, 64]""",
    "lib.write_pages": "$(cache, rows, heads[:, :2])",
    "lib.route": "weights, experts = $(x, 2)  # [32, 2]",
    "lib.moe": """
        weights, experts = pypto.lib.route(x[:, :4], 2)
        up, down = pypto.ones(4, 128, 64), pypto.ones(4, 64, 128)
        result = $(x, weights, experts, up, up, down)  # [32, 64]""",
}

_KERNEL = """
        @pypto.jit
        def double(values: pypto.Tensor, out: pypto.Tensor):
            out[:] = values * 2

        """
_CALL = "double, array, np.empty_like(array)"
_DUMP = "pypto.PassConfigKey.KEY_DUMP_GRAPH"
_PROFILED = f"""{_KERNEL}with pypto.options(debug_options={{"runtime_debug_mode": 1}}):
            double(array, np.empty_like(array))
        folder = max(pathlib.Path("output").iterdir())
        """

_ON_THE_HOST = {
    "jit": _KERNEL + "double(array, np.empty_like(array))",
    "autotune": _KERNEL + f"$({_CALL}, budget=1)",
    "debug.run": _KERNEL + f"$({_CALL})",
    "debug.record debug.compare toolkit.model": _KERNEL + f"print($({_CALL}))",
    "debug.step": _KERNEL + f"if sys.stdin.isatty():\n            $({_CALL})",
    "toolkit.analyze toolkit.report": _PROFILED + "print($(folder))",
    "toolkit.merge": _PROFILED + '$([folder / "merged_swimlane.json"], "both.json")',
    "bytes_of": "assert $(pypto.DT_FP16) == 2",
    "from_torch": "argument = $(array, dynamic_axis=[0])",
    "set_options": '$(target="a5")',
    "reset_options": "$()",
    "get_codegen_options get_conv_tile_shapes get_cube_tile_shapes get_debug_options "
    "get_host_options get_pass_options get_runtime_options get_vec_tile_shapes "
    "get_verify_options": "print($())",
    "set_codegen_options": "$(enable_pmu_trace=True)",
    "set_debug_options": "$(runtime_debug_mode=1)",
    "set_host_options": "$(compile_monitor_enable=0)",
    "set_pass_options": '$(disabled_passes=["pto-online-softmax"])',
    "set_runtime_options": "$(stitch_function_max_num=64)",
    "set_verify_options": "$(enable_pass_verify=True)",
    "set_verify_golden_data": "$(goldens=[None, array * 2])",
    "set_pass_config": f'$("PVC2_OOO", "ExpandFunction", {_DUMP}, True)',
    "get_pass_config": f'print($("PVC2_OOO", "ExpandFunction", {_DUMP}, False))',
    "get_pass_configs": 'print($("PVC2_OOO", "ExpandFunction").dumpGraph)',
    "set_pass_default_config": f"$({_DUMP}, True)",
    "get_pass_default_config": f"print($({_DUMP}, False))",
}

_ON_TWO_RANKS = {
    "lib.all_gather": "joined = $(np.stack([array, array]))  # [2, 64, 64]",
    "lib.all_reduce": "total = $(np.stack([array, array]))  # [2, 32, 64]",
    "lib.reduce_scatter": "halves = $(np.stack([array, array]))  # [2, 16, 64]",
    "lib.matmul_all_reduce": """
        parts = np.stack([array, array])
        total = $(parts, parts, b_trans=True)  # [2, 32, 32]""",
    "lib.parallel_ffn": """
        up, down = np.stack([array, array]), np.stack([array.T, array.T]).copy()
        result = $(array, up, up, down)  # [2, 32, 64]""",
}

TABLE = {"in a kernel": _IN_A_KERNEL, "on the host": _ON_THE_HOST, "on two ranks": _ON_TWO_RANKS}
