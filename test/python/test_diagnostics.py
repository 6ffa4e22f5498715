"""Bad programs are refused at the user's line, with the values at fault."""

import operator

import numpy as np
import pytest

import pypto
from pypto import DT_FP32, CompileError, UnsupportedError
from support import Rows, Static, blank, f16, i32, raises_here


def refused(message, kind=CompileError):
    """Makes a test of a kernel's body, in which x and out are 4x8 and n is dynamic."""

    def decorate(body):
        def test():
            @pypto.jit
            def kernel(x: Static, out: Static, rows: Rows):
                body(x, out, rows.shape[0])

            with raises_here(kind, message):
                kernel(blank((4, 8)), blank((4, 8)), blank(3))

        return test

    return decorate


GLOBAL_ARRAY = np.ones(8, np.float32)
EXPRESSIONS = {
    # The compiler's rules.
    "add cannot broadcast [4, 8] with [8, 4]": lambda x, n: x + x.transpose(0, 1),  # here
    "matmul has k = 8 in [4, 8], but k = 4 in [4, 8]": lambda x, n: x @ x,  # here
    "not f32 and f16; cast one of them": lambda x, n: x * x.cast(pypto.DT_FP16),  # here
    "expects floating-point elements, not i32": lambda x, n: x.cast(pypto.DT_INT32).exp(),  # here
    "matmul expects operands of one rank": lambda x, n: x @ x[0],  # here
    "cannot assign [2, 8] to the whole of [4, 8]": lambda x, n: x.move(x[:2]),  # here
    "expects one element type": lambda x, n: x.move(x.cast(pypto.DT_BF16)),  # here
    "expects one rank, not [8] and [4, 8]": lambda x, n: x.assemble(x[0], [0, 0]),  # here
    "a rank from 1 to 5, not 6": lambda x, n: x.reshape([1, 1, 1, 4, 8]).unsqueeze(0),  # here
    # Arguments of operations.
    "an axis from -2 to 1 of Tensor([4, 8], DT_FP32), not 2": lambda x, n: x.sum(2),  # here
    "not [0, 1]": lambda x, n: x.amax([0, 1]),  # here
    "cannot reshape 32 elements into a shape of 35": lambda x, n: x.reshape([5, 7]),  # here
    "not [-1, -1]": lambda x, n: x.reshape([-1, -1]),  # here
    "the float 0.5 does not go with": lambda x, n: x.cast(pypto.DT_INT32) * 0.5,  # here
    "2147483648 does not fit in 32 bits": lambda x, n: x.cast(pypto.DT_INT32) + 2**31,  # here
    "softmax expects floating-point": lambda x, n: x.cast(pypto.DT_INT32).softmax(0),  # here
    "must come as an annotated parameter": lambda x, n: GLOBAL_ARRAY * x,  # here
    "expected a pypto tensor, not str": lambda x, n: x + "1",  # here
    "expected a pypto tensor, not int": lambda x, n: pypto.add(1, 2),  # here
    "expected a dtype such as": lambda x, n: x.cast(np.float16),  # here
    "expects a CastMode, not 'rint'": lambda x, n: x.cast(DT_FP32, "rint"),  # here
    "expects 2 offsets, none negative, not [0]": lambda x, n: x.view([2, 2], [0]),  # here
    "none negative, not [0, -1]": lambda x, n: x.view([2, 2], [0, -1]),  # here
    "valid_shape expects 2 sizes": lambda x, n: x.view([2, 2], [0, 0], valid_shape=[1]),  # here
    "view's shape expects an integer, not 2.0": lambda x, n: x.view([4 / 2, 2], [0, 0]),  # here
    "full expects sizes from 0 to": lambda x, n: pypto.full([2**31], 0, DT_FP32),  # here
    "index 4 is outside an axis of size 4": lambda x, n: x[4],  # here
    "index -5 is outside": lambda x, n: x[-5],  # here
    "does not fit one index": lambda x, n: operator.setitem(x, 0, x[:2]),  # here
    "no attribute 'data'": lambda x, n: setattr(x, "data", x),  # here
    "has 2 axes, but the subscript has 3": lambda x, n: x[:, :, :],  # here
    "cannot join [4, 2] to [4, 8]": lambda x, n: pypto.concat([x, x[:, :2]]),  # here
    "positive 32-bit integer, not 0": lambda x, n: pypto.set_vec_tile_shapes(0, 8),  # here
    "an [L0, L1] pair for each": lambda x, n: pypto.set_cube_tile_shapes(16, 16, 16),  # here
    "loop expects a positive step, not -1": lambda x, n: pypto.loop(n, 0, -1),  # here
    "unroll_list expects positive": lambda x, n: pypto.loop_unroll(n, unroll_list=[0]),  # here
    "expects the index of a pypto.loop": lambda x, n: pypto.is_loop_end(n),  # here
    # Run-time values where constants are needed.
    "known only at run time": lambda x, n: range(n),  # here
    "a constant is needed here": lambda x, n: {3: x}[n],  # here
    "a constant is needed": lambda x, n: {3: x}.get(n),  # here
    "division by zero": lambda x, n: n // 0,  # here
    "a tensor is neither true nor false": lambda x, n: x and n,  # here
    "only directly in a `for` statement": lambda x, n: list(pypto.loop(n)),  # here
    "before anything is written": lambda x, n: pypto.tensor([4], DT_FP32) + 1,  # here
    "declared without a shape": lambda x, n: pypto.tensor() + 1,  # here
    # Python's own errors.
    "'missing' is not defined": lambda x, n: missing,  # noqa: F821 # here
    "IndexError: list index out of range": lambda x, n: x.shape[2],  # here
    # What is not offered.
    "pypto.scaled_mm is not supported": lambda x, n: pypto.scaled_mm(x, x),  # here
    "pypto.experimental.nop is not supported": lambda x, n: pypto.experimental.nop,  # here
    "(did you mean matmul?)": lambda x, n: pypto.matmull,  # here
    "Tensor.flip is not supported": lambda x, n: x.flip(0),  # here
    "SymbolicScalar.bit_length is not": lambda x, n: n.bit_length(),  # here
    "DT_DOUBLE is not supported": lambda x, n: x.cast(pypto.DT_DOUBLE),  # here
    "expects a PrecisionType, not 1": lambda x, n: pypto.exp(x, precision_type=1),  # here
    "keyword argument 'idx'": lambda x, n: pypto.loop(n, idx="i"),  # here
    "DT_FP32 to DT_FP32": lambda x, n: x.cast(DT_FP32, pypto.CastMode.CAST_ODD),  # here
    "'gain' in extend_params": lambda x, n: x.matmul(x, 0, extend_params={"gain": 2}),  # here
    "the mode 'reflect'": lambda x, n: pypto.pad(x, [0, 1], "reflect"),  # here
    "padding before the elements": lambda x, n: pypto.pad(x, [1, 0]),  # here
    "reduce='mean'": lambda x, n: x.scatter(0, x, x, reduce="mean"),  # here
    "topk expects k from 1 to 8, not 9": lambda x, n: pypto.topk(x, 9),  # here
    "300 does not fit in DT_INT8": lambda x, n: x.cast(pypto.DT_INT8) + 300,  # here
    "permute expects each axis": lambda x, n: x.permute([0, 0]),  # here
    "'unknown' of pass_options": lambda x, n: pypto.set_pass_options(unknown=1),  # here
    "slices with step 1": lambda x, n: x[::2],  # here
    "the subscript None is not supported": lambda x, n: x[None],  # here
    "iterating over a tensor": lambda x, n: list(x),  # here
    "eval() is not supported": lambda x, n: eval("x"),  # here
}


@pytest.mark.parametrize("message", EXPRESSIONS)
def test_expression(message):
    refused(message)(lambda x, out, n: EXPRESSIONS[message](x, n))()


@refused("L1 must be a multiple of L0")
def test_cube_tile(x, out, n):
    pypto.set_cube_tile_shapes([32, 48], [16, 16], [16, 16])
    pypto.matmul(x, x, DT_FP32, a_trans=True)  # here


@refused("'try' is not supported in a kernel", UnsupportedError)
def test_try(x, out, n):
    try:  # here
        out[:] = x
    finally:
        pass


@refused("known only at run time")
def test_run_time_while(x, out, n):
    while n > 0:  # here
        n -= 1


@refused("'y' cannot be used here: it is assigned only inside a run-time loop or branch")
def test_variable_from_inside_a_loop(x, out, n):
    for _ in pypto.loop(n):
        y = x + 1
    out[:] = y  # here


@refused("'y' cannot be used here: it is assigned only inside")
def test_variable_from_one_arm(x, out, n):
    if n > 1:
        y = x + 1
    out[:] = y  # here


@refused(
    "it is Tensor([4, 8], DT_FP32) on one path through a run-time loop or branch and Tensor([4, 1]"
)
def test_carried_tensor_changes_shape(x, out, n):
    y = x
    for _ in pypto.loop(n):
        y = y.sum(1, keepdim=True)  # here


@refused("changes the list in 'parts'")
def test_list_grows_in_a_loop(x, out, n):
    parts = []
    for i in pypto.loop(n):  # here
        parts.append(x[i])


@refused("cannot change a NumPy or torch array")
def test_array_changes_in_a_branch(x, out, n):
    counts = np.zeros(1)
    if n > 1:
        counts[0] += 1  # here


@refused("the iterator 'steps' cannot advance at run time")
def test_iterator_in_a_loop(x, out, n):
    steps = iter([1, 2, 3])
    for i in pypto.loop(n):
        out[i] = next(steps)  # here


ESCAPED = {}


@refused("changes the dict in 'ESCAPED'")
def test_value_escapes_through_a_global(x, out, n):
    for i in pypto.loop(n):  # here
        ESCAPED["row"] = x[i]
    out[0] = ESCAPED["row"]


@refused("before anything is written")
def test_loop_reads_state_that_it_never_writes(x, out, n):
    state = pypto.tensor([4, 8], DT_FP32)
    for _ in pypto.loop(n):
        out[:] = state + x  # here


@refused("a run-time loop or branch decides whether it is '")
def test_write_to_either_of_two_buffers(x, out, n):
    chosen = x if n > 1 else out
    chosen[:] = x + 1  # here


@refused("decides whether it is the tensor that was then written")
def test_read_of_what_may_have_been_written(x, out, n):
    local = x + 1
    chosen = local if n > 1 else x + 2
    local[:] = x
    out[:] = chosen  # here


@refused("RecursionError")
def test_endless_recursion(x, out, n):
    def again():
        return again()  # here

    again()


def test_an_error_shows_its_column_and_its_callers():
    def helper(größe):
        return größe + größe.transpose(0, 1)

    @pypto.jit
    def kernel(x: Static):
        x[:] = helper(x)

    with pytest.raises(CompileError) as caught:
        kernel(blank((2, 3)))
    line = helper.__code__.co_firstlineno + 1
    assert str(caught.value).splitlines() == [
        f"{__file__}:{line}:16: add cannot broadcast [2, 3] with [3, 2]",
        "    return größe + größe.transpose(0, 1)",
        "           ^",
        f"{__file__}:{line + 4}:16: called from here",
        "    x[:] = helper(x)",
        "           ^",
    ]


def test_the_users_own_exceptions_keep_their_type():
    @pypto.jit
    def kernel(x: Static, mode):
        assert mode != "off", f"mode is {mode}"
        raise KeyError(mode)

    with pytest.raises(AssertionError, match="mode is off"):
        kernel(blank(1), "off")
    with pytest.raises(KeyError) as caught:
        kernel(blank(1), "on")
    assert "raise KeyError(mode)" in caught.value.__notes__[0]


def test_a_kernel_returns_nothing():
    @pypto.jit
    def kernel(x: Static):
        return x + 1  # here

    with raises_here(CompileError, "a kernel returns nothing"):
        kernel(blank(1))


def test_a_kernel_does_not_call_a_kernel():
    @pypto.jit
    def kernel(x: Static):
        kernel(x)  # here

    with raises_here(UnsupportedError, "calling a kernel from a kernel"):
        kernel(blank(1))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"debug_options": {"trace": 1}}, "'trace' of debug_options"),
        ({"runtime_options": {"device_sched_mode": 4}}, "device_sched_mode=4 is not supported"),
        ({"pass_options": {"auto_mix_partition": 2}}, "auto_mix_partition=2 is not supported"),
        ({"old_ir": False}, "the option 'old_ir' is not supported"),
        ({"num_threads": 0}, "num_threads expects a positive"),
        ({"runtime_options": {"run_mode": "sim"}}, "run_mode expects RunMode.NPU or RunMode.SIM"),
    ],
)
def test_options(given, message):
    @pypto.jit(**given)  # here
    def kernel(x: Static):
        pass

    with raises_here(CompileError, message):
        kernel(blank(1))
    with raises_here(CompileError, message):
        pypto.set_options(**given)  # here


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        (pypto.Tensor([..., 4]), "expects integers, DYNAMIC, STATIC and a final `...`"),
        (pypto.Tensor([], pypto.DT_DOUBLE), "DT_DOUBLE is not supported"),
        (pypto.Tensor([], format="NZ"), "expected a TileOpFormat, not 'NZ'"),
    ],
)
def test_annotations(annotation, message):
    @pypto.jit
    def kernel(x: annotation):  # here
        pass

    with raises_here(CompileError, message):
        kernel(blank(4, i32))


def test_an_unknown_target():
    @pypto.jit(target="a9")
    def kernel(x: Static):  # here
        pass

    with raises_here(CompileError, "a9"):
        kernel(blank(4, f16))


def test_a_tile_that_cannot_fit():
    @pypto.jit(target="a2a3")
    def kernel(x: Static):
        pypto.set_vec_tile_shapes(512, 512)
        x[:] = x.exp()  # here

    with raises_here(CompileError, "bytes"):
        kernel(blank((512, 512)))


def test_operations_outside_a_kernel():
    with raises_here(CompileError, "only inside a pypto.frontend.jit kernel"):
        pypto.zeros(4)  # here
    assert not hasattr(pypto, "get_last_function")


def test_a_function_without_source():
    namespace = {"Static": Static}
    exec("def kernel(x: Static): pass", namespace)
    with pytest.raises(CompileError, match="cannot read the source of 'kernel'"):
        pypto.jit(namespace["kernel"])(blank(1))
