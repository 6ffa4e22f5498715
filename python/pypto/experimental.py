"""PyPTO's experimental operations."""

from typing import NoReturn

from ._core.dtypes import DataType
from ._core.errors import UnsupportedError, UnsupportedNameError
from ._reader import scalar
from .frontend import arithmetic as ops, graph
from .frontend.compute import constant
from .frontend.indexing import gather, index_select
from .frontend.matrix import matmul
from .frontend.reductions import amax, sum
from .frontend.shaping import axis_of, drop_axes, transpose, view
from .frontend.tensor import Tensor, read, type_of
from .frontend.tuning import accessors

set_operation_options, get_operation_options = accessors("operation_options")


def _all_rows(cache: Tensor) -> Tensor:
    """A view of a buffer, continued to that buffer's last row: the chips gather by address."""
    value = read(cache)
    if value not in graph.current().origins:
        return cache
    whole, offsets = graph.current().origins[value]
    rows = scalar.maximum(whole.shape[0] - offsets[0], 0)
    result = view(whole, [rows, cache.shape[1]], offsets, valid_shape=[rows, cache.valid_shape[1]])
    read(result).padded = value.padded
    return result


def gather_in_ub(
    param: Tensor, indices: Tensor, block_table: Tensor, block_size: int, axis: int
) -> Tensor:
    """The rows of a paged cache at the logical positions `indices`; it and the table are [1, n]."""
    shapes = [type_of(x).shape for x in (param, indices, block_table)]
    if [len(shape) for shape in shapes] != [2, 2, 2] or shapes[1][0] != 1 or axis_of(param, axis):
        raise UnsupportedError(
            f"a paged gather expects axis -2 of a matrix and one row of indices, "
            f"not axis {axis} of {param!r} and {indices!r}"
        )
    size = constant("a paged gather", "block_size", block_size, 1)
    pages = gather(block_table, 1, ops.floor_div(indices, size))
    rows = ops.add(ops.mul(pages, size), ops.remainder(indices, size))
    return index_select(_all_rows(param), 0, drop_axes(rows, [0]))


def gather_in_l1(
    src: Tensor,
    indices: Tensor,
    block_table: Tensor,
    block_size: int,
    size: int,
    is_b_matrix: bool,
    is_trans: bool,
) -> Tensor:
    """The first `size` columns of the same rows.

    The flags say how a matmul will use them, which the compiler sees for itself.
    """
    rows = gather_in_ub(src, indices, block_table, block_size, -2)
    return view(rows, [rows.shape[0], size], [0, 0])


def transposed_batchmatmul(tensor_a: Tensor, tensor_b: Tensor, out_dtype: DataType) -> Tensor:
    """[m, b, k] by [b, k, n] gives [m, b, n]."""
    return transpose(matmul(transpose(tensor_a, 0, 1), tensor_b, out_dtype), 0, 1)


def online_softmax(scores: Tensor, scale: float) -> tuple[Tensor, Tensor, Tensor]:
    """For each column of scores * scale: exp(x - max) in BF16, the max, and the sum."""
    scaled = ops.mul(scores, scale)
    top = amax(scaled, 0, keepdim=True)
    powers = ops.expand_exp_dif(scaled, top)
    return ops.cast(powers, DataType.DT_BF16), top, sum(powers, 0, keepdim=True)


def online_softmax_update(
    previous_max: Tensor,
    previous_sum: Tensor,
    previous_output: Tensor,
    current_max: Tensor,
    current_sum: Tensor,
    current_output: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """Joins two blocks' maxima, sums and outputs, which are not yet divided by the sums."""
    top = ops.maximum(previous_max, current_max)
    old, new = ops.expand_exp_dif(previous_max, top), ops.expand_exp_dif(current_max, top)

    def joined(previous: Tensor, current: Tensor) -> Tensor:
        return ops.add(ops.mul(previous, old), ops.mul(current, new))

    return top, joined(previous_sum, current_sum), joined(previous_output, current_output)


def __getattr__(name: str) -> NoReturn:
    raise UnsupportedNameError(f"pypto.experimental.{name} is not supported")
