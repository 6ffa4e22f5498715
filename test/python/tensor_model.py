"""The tensor language in NumPy, valid extents included. `MODEL` stands for the module `pypto`."""

import types

import numpy as np

import pypto
from support import bf16, f16, f32, i32

DTYPES = {"DT_FP32": f32, "DT_FP16": f16, "DT_BF16": bf16, "DT_INT32": i32}
DTYPES |= {"DT_INT16": np.int16, "DT_INT8": np.int8}


class Dynamic(int):
    """The size of a dynamic axis. It never broadcasts, and is all valid."""


class Unspecified(Exception):
    """On these arguments a dynamic axis loses elements, which a later op may refuse."""


def is_unit(size):
    return size == 1 and not isinstance(size, Dynamic)


def window(offsets, sizes):
    return tuple(slice(at, at + size) for at, size in zip(offsets, sizes, strict=True))


def corner(data, sizes):
    return data[tuple(map(slice, sizes))]


def meet(*operands):
    """The shape and extents that (shape, extents) pairs broadcast to."""
    shape, valid = [], []
    for axis in zip(*(zip(*operand, strict=True) for operand in operands), strict=True):
        own = [pair for pair in axis if not is_unit(pair[0])] or axis
        shape.append(own[0][0])
        valid.append(min(extent for _, extent in own) if all(n for _, n in axis) else 0)
    return shape, valid


def apply(function, *operands, dtype=None):
    tensors = [x for x in operands if isinstance(x, Model)]
    shape, valid = meet(*((x.shape, x.data.shape) for x in tensors))
    arrays = [corner(x.data, valid) if isinstance(x, Model) else x for x in operands]
    return Model(shape, function(*arrays), dtype or tensors[-1].dtype)


def elementwise(function, dtype=None):
    return lambda *operands: apply(function, *operands, dtype=dtype)


def on_bits(function):
    return elementwise(lambda a, b: function(np.int64(a), np.int64(b)))


class Model:
    """A tensor: a shape, and the valid region as an array, rounded or wrapped to the dtype."""

    __array_ufunc__ = None

    def __init__(self, shape, data, dtype):
        whole = np.issubdtype(dtype, np.integer)
        self.shape, self.dtype = list(shape), dtype
        self.data = np.array(data, np.int64 if whole else None).astype(dtype).astype(float, "C")
        for size, extent in zip(shape, self.data.shape, strict=True):
            if isinstance(size, Dynamic) and size != extent:
                raise Unspecified

    __add__, __sub__, __mul__ = map(elementwise, [np.add, np.subtract, np.multiply])
    __floordiv__, __mod__, __truediv__ = map(elementwise, [np.floor_divide, np.mod, np.divide])
    __and__, __or__, __xor__ = map(on_bits, [np.bitwise_and, np.bitwise_or, np.bitwise_xor])
    __rsub__ = elementwise(lambda a, b: b - a)
    maximum, minimum, clip = map(elementwise, [np.maximum, np.minimum, np.clip])
    neg, abs, sign, round, floor = map(elementwise, [np.negative, abs, np.sign, np.rint, np.floor])
    exp, tanh, sqrt, sin = map(elementwise, [np.exp, np.tanh, np.sqrt, np.sin])
    lt, ge, eq = (elementwise(test, bool) for test in [np.less, np.greater_equal, np.equal])

    def like(self, data, shape=None):
        return Model(shape or self.shape, data, self.dtype)

    def resized(self, axis, size):
        return [size if at == axis else old for at, old in enumerate(self.shape)]

    def cast(self, dtype):
        return Model(self.shape, self.data, dtype)

    def sum(self, axis, keepdim):
        return self.like(self.data.sum(axis, keepdims=keepdim), self.resized(axis, 1))

    def amax(self, axis, keepdim):
        lowest = np.iinfo(self.dtype).min if np.issubdtype(self.dtype, np.integer) else -np.inf
        tops = self.data.max(axis, keepdims=keepdim, initial=lowest)
        return self.like(tops, self.resized(axis, 1))

    def argmin(self, axis, keepdim):
        ends = [(at == axis, 0) for at in range(self.data.ndim)]  # so that none gives -1
        padded = np.pad(self.data, np.array(ends, int), constant_values=np.inf)
        return Model(self.resized(axis, 1), padded.argmin(axis, keepdims=keepdim) - 1, i32)

    def cumsum(self, axis):
        return self.like(self.data.cumsum(axis))

    def argsort(self, axis, descending):
        keys = -self.data if descending else self.data
        return Model(self.shape, keys.argsort(axis, "stable"), i32)

    def tril(self, diagonal):
        return self.like(np.tril(self.data, diagonal))

    def transpose(self, a, b):
        shape = list(self.shape)
        shape[a], shape[b] = shape[b], shape[a]
        return self.like(self.data.swapaxes(a, b), shape)

    def matmul(self, other, dtype, a_trans, b_trans):
        a, b = (x.transpose(-1, -2) if t else x for x, t in [(self, a_trans), (other, b_trans)])
        shape, valid = meet(*((x.shape[:-2], x.data.shape[:-2]) for x in (a, b)))
        depth = min(a.data.shape[-1], b.data.shape[-2])
        sums = corner(a.data, [*valid, None, depth]) @ corner(b.data, [*valid, depth])
        return Model([*shape, a.shape[-2], b.shape[-1]], sums, dtype)

    def fillpad(self, mode="constant", value=0):
        whole = np.full(self.shape, value, float)
        corner(whole, self.data.shape)[...] = self.data
        return self.like(whole)

    def expand_clone(self, shape):
        return self.like(np.broadcast_to(self.data, shape), shape)

    def reshape(self, shape, inplace=False):
        """Of a tensor that is all valid."""
        reshaped = self.like(self.data.reshape(shape), shape)
        if inplace:
            reshaped.data = self.data.reshape(shape)
        return reshaped

    def with_unit_axes(self, shape):
        """An empty axis of size 1 empties the first axis of the result."""
        pairs = list(zip(self.shape, self.data.shape, strict=True))
        extents = iter(extent for size, extent in pairs if not is_unit(size))
        valid = [1 if is_unit(size) else next(extents) for size in shape]
        valid[0] *= all(extent for size, extent in pairs if is_unit(size))
        return self.like(self.data.reshape(valid), shape)

    def unsqueeze(self, axis):
        return self.with_unit_axes([*self.shape[:axis], 1, *self.shape[axis:]])

    def view(self, shape, offsets, valid_shape=None):
        return self.like(corner(self.data[window(offsets, valid_shape or shape)], shape), shape)

    def __getitem__(self, key):
        """One axis is indexed, or all are, which gives an integer."""
        indexed = [at for at, part in enumerate(key) if isinstance(part, int)]
        if len(indexed) == len(key):
            return int(self.data[key])
        [axis] = indexed
        part = self.view(self.resized(axis, 1), [p if isinstance(p, int) else 0 for p in key])
        return part.with_unit_axes(self.shape[:axis] + self.shape[axis + 1 :])

    def __setitem__(self, key, part):
        [axis] = [at for at, index in enumerate(key) if isinstance(index, int)]
        self.assemble(part.unsqueeze(axis), [p if isinstance(p, int) else 0 for p in key])

    def index_select(self, axis, index):
        return self.like(
            self.data.take(np.int64(index.data), axis), self.resized(axis, *index.shape)
        )

    def gather(self, axis, index):
        picked = np.take_along_axis(self.data, np.int64(index.data), axis)
        return self.like(picked, index.shape)

    def index_put_(self, indices, slices):
        for at, part in zip(indices[0].data, slices.data, strict=True):
            self.data[int(at)] = part

    def assemble(self, part, offsets):
        inside = self.data[window(offsets, part.data.shape)]
        inside[...] = corner(part.data, inside.shape)

    def move(self, other):
        self.data = other.data.copy()


def concat(parts, axis):
    valid = [min(extents) for extents in zip(*(x.data.shape for x in parts), strict=True)]
    valid[axis] = None
    data = np.concatenate([corner(x.data, valid) for x in parts], axis)
    return parts[0].like(data, parts[0].resized(axis, sum(x.shape[axis] for x in parts)))


MODEL = types.SimpleNamespace(
    loop=lambda *bounds, unroll_list=None: range(*bounds),
    full=lambda shape, value, dtype: Model(shape, np.full(shape, value), dtype),
    arange=lambda size: Model([size], np.arange(size), i32),
    where=elementwise(np.where),
    concat=concat,
    **{name: lambda *_, **__: None for name in dir(pypto) if name.startswith("set_")},
    **DTYPES,
)
