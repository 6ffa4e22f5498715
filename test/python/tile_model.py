"""The tile language in NumPy, valid extents included. `MODEL` stands for `pypto.language`."""

import contextlib
import types

import numpy as np

from support import bf16, f16, f32, i32
from tensor_model import Unspecified, corner, window

DTYPES = {"FP32": f32, "FP16": f16, "BF16": bf16, "INT32": i32, "INT16": np.int16, "INT8": np.int8}
EXACT = {f32: 2**22, f16: 2048, bf16: 256, i32: 2**22, np.int16: 2**15 - 1, np.int8: 127}
cores = []  # for the task that is running, the lane and the axis that lanes split


def exact(values, dtype):
    """Beyond these integers, a result would depend on the order of its roundings."""
    if np.abs(values).max(initial=0) > EXACT[dtype]:
        raise Unspecified
    return values


class Tile:
    """A tensor or a tile: a shape, and the valid region as an array, which views share."""

    __array_ufunc__ = None

    def __init__(self, shape, data, dtype):
        self.shape, self.data, self.dtype = list(shape), exact(data, dtype), dtype

    def like(self, data, shape=None):
        return Tile(shape or self.shape, data.copy() if cores else data, self.dtype)

    def bind_dynamic(self, axis, name):
        pass

    def part(self, shape, offsets):
        """A single index outside a tensor stops the run."""
        for size, at, extent in zip(shape, offsets, self.data.shape, strict=True):
            if size == 1 and at >= extent:
                raise Unspecified
        return self.data[window(offsets, shape)]

    def slice(self, shape, offsets, valid_shape=None):
        return self.like(corner(self.part(shape, offsets), valid_shape or shape), shape)

    def __getitem__(self, key):
        """Indices come before slices."""
        indices = tuple(part for part in key if isinstance(part, int))
        spans = key[len(indices) :]
        shape = [span.stop - span.start for span in spans]
        data = self.part([1] * len(indices) + shape, [*indices, *(span.start for span in spans)])
        data = data[(0,) * len(indices)]
        return self.like(data, shape) if spans else int(data)

    def assemble(self, source, offsets, atomic=False):
        units = len(self.shape) - len(source.shape)
        inside = self.part([1] * units + source.shape, offsets)[(0,) * units]
        inside = corner(inside, source.data.shape)
        inside[...] = exact(corner(source.data, inside.shape) + atomic * inside, self.dtype)

    def write(self, offsets, number):
        self.part([1] * len(offsets), offsets)[...] = number

    def cast(self, dtype):
        return self if dtype is self.dtype else Tile(self.shape, self.data.copy(), dtype)

    def reshape(self, shape):
        return self.like(self.data.reshape(shape), shape)

    def transpose(self, a, b):
        return self.like(self.data.swapaxes(a, b), np.empty(self.shape).swapaxes(a, b).shape)

    def set_validshape(self, *extents):
        return self.like(corner(self.data, extents))

    def fillpad_expand(self, shape):
        pads = [(0, size - extent) for size, extent in zip(shape, self.data.shape, strict=True)]
        return self.like(np.pad(self.data, pads), shape)

    def fillpad(self):
        return self.fillpad_expand(self.shape)

    def concat(self, other):
        shape = [self.shape[0], self.shape[1] + other.shape[1]]
        return self.like(np.hstack([self.data, other.data]), shape)

    def gather(self, dim, index):
        return self.like(np.take_along_axis(self.data, np.int64(index.data), dim), index.shape)

    def move(self, space):
        return self.like(self.data)

    def aiv_shard(self):
        lane, axis = cores[-1]
        shape = [size // 2 if at == axis else size for at, size in enumerate(self.shape)]
        offsets = [lane * size * (at == axis) for at, size in enumerate(shape)]
        return self.like(self.data[window(offsets, shape)], shape)

    def matmul(self, other, a_trans=False, b_trans=False):
        a, b = (x.transpose(-1, -2) if t else x for x, t in [(self, a_trans), (other, b_trans)])
        depth = min(a.data.shape[-1], b.data.shape[-2])
        left, right = a.data[..., :depth], b.data[..., :depth, :]
        if exact(abs(left) @ abs(right), f32).size and not depth:
            raise Unspecified
        dtype = i32 if self.dtype is np.int8 else f32
        return Tile([*a.shape[:-1], b.shape[-1]], left @ right, dtype)

    def matmul_acc(self, a, b, init_cond=False, **turned):
        product = a.matmul(b, **turned)
        return product if init_cond else product + self


def elementwise(function):
    """The result is valid where the first operand of its full shape is."""

    def apply(*operands):
        tiles = [x for x in operands if isinstance(x, Tile)]
        first = max(tiles, key=lambda tile: np.prod(tile.shape))
        valid = first.data.shape
        arrays = [corner(x.data, valid) if isinstance(x, Tile) else x for x in operands]
        return first.like(np.asarray(function(*arrays), float))

    return apply


def on_bits(function):
    return elementwise(lambda *operands: function(*map(np.int64, operands)))


def reduction(function, axis, dtype=None):
    def apply(tile):
        shape = [1 if at == axis else size for at, size in enumerate(tile.shape)]
        if tile.data.shape[1 - axis] == 0:
            return Tile(shape, tile.data.sum(axis, keepdims=True), dtype or tile.dtype)
        if tile.data.size == 0:
            raise Unspecified
        exact(abs(tile.data).sum(axis) * (function is np.sum), tile.dtype)
        return Tile(shape, function(tile.data, axis, keepdims=True) * 1.0, dtype or tile.dtype)

    return apply


def sel(mask, a, b):
    valid = a.data.shape
    return a.like(np.where(corner(mask.data, valid), a.data, corner(b.data, valid)))


def part_add(a, b):
    """The first is all valid."""
    return a + b.fillpad()


@contextlib.contextmanager
def at(level=None):
    cores.append(None)
    try:
        yield
    finally:
        cores.pop()


def spmd(count):
    for block in range(count):
        with at():
            yield block


def split_aiv(count, mode):
    for lane in range(count):
        cores[-1] = lane, mode
        yield lane


def full(shape, dtype, value):
    return Tile(shape, np.full(shape, float(value)), dtype)


def cast(value, dtype):
    return value.cast(dtype) if isinstance(value, Tile) else int(value)


for name, function in {"add": np.add, "sub": np.subtract, "mul": np.multiply}.items():
    setattr(Tile, f"__{name}__", elementwise(function))
Tile.__rsub__ = elementwise(lambda a, b: b - a)
Tile.__mod__, Tile.__lt__, Tile.__neg__ = map(elementwise, [np.mod, np.less, np.negative])
Tile.__and__, Tile.__xor__ = map(on_bits, [np.bitwise_and, np.bitwise_xor])
Tile.__rshift__ = on_bits(np.right_shift)

MODEL = types.SimpleNamespace(
    **{name: method for name, method in vars(Tile).items() if not name.startswith("_")},
    **{f.__name__: f for f in [sel, part_add, at, spmd, split_aiv, full]},
    **{
        f"{side}_{name}": reduction(getattr(np, name), axis, i32 if "arg" in name else None)
        for axis, side in enumerate(["col", "row"])
        for name in ["sum", "max", "min", "argmax"]
    },
    **dict.fromkeys(["range", "parallel", "unroll"], range),
    **DTYPES,
    INDEX=int,
    AtomicType=types.SimpleNamespace(Add=True),
    Level=types.SimpleNamespace(CORE_GROUP=None),
    Mem=types.SimpleNamespace(Mat=None),
    SplitMode=types.SimpleNamespace(UP_DOWN=0, LEFT_RIGHT=1),
    jit=lambda function: function,
    dynamic=lambda name: name,
    dim=lambda tensor, axis: tensor.shape[axis],
    create_tensor=lambda shape, dtype, init_value: full(shape, dtype, init_value),
    load=lambda tensor, offsets, *shapes: tensor.slice(shapes[0], offsets, *shapes[1:]),
    store=lambda tile, offsets, tensor: tensor.assemble(tile, offsets),
    maximum=elementwise(np.maximum),
    minimum=elementwise(np.minimum),
    abs=elementwise(abs),
    relu=elementwise(lambda a: np.maximum(a, 0)),
    fmod=elementwise(np.fmod),
    lrelu=elementwise(lambda a, slope: np.where(a > 0, a, a * slope)),
    addc=elementwise(lambda a, b, c: a + b + c),
    cmp=elementwise(np.equal),
    expand_clone=lambda part, tile: elementwise(lambda a, b: 0 * a + b)(tile, part),
)
MODEL.cast = cast
