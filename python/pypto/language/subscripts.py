"""`x[...]` and `x[...] = y`."""

from .._core.errors import CompileError, UnsupportedError
from .._reader import scalar
from .._reader.scalar import Int
from . import data, memory, numbers, shaping
from .data import Data, Sizes


def _bound(given: object, default: Int, size: Int) -> Int:
    bound = default if given is None else scalar.simplify(given, "a subscript")
    return scalar.simplify(size + bound) if isinstance(bound, int) and bound < 0 else bound


def _parse(source: Data, key: object) -> tuple[Sizes, Sizes, list[int]]:
    """The shape, the offset, and the axes that an index drops."""
    keys = list(key) if isinstance(key, tuple) else [key]
    if len(keys) > len(source.shape):
        raise CompileError(f"{source!r} has fewer axes than these {len(keys)} subscripts")
    keys += [slice(None)] * (len(source.shape) - len(keys))
    shape, offset = [], []
    for part, size in zip(keys, source.shape, strict=True):
        if isinstance(part, slice) and part.step is not None:
            raise UnsupportedError("a slice with a step is not supported")
        offset.append(_bound(part.start if isinstance(part, slice) else part, 0, size))
        stop = _bound(part.stop, size, size) if isinstance(part, slice) else offset[-1] + 1
        shape.append(scalar.simplify(stop - offset[-1]))
        if scalar.is_unknown(shape[-1]):  # else the offset is negative too, which is checked
            scalar.require(scalar.wrap(stop) >= 0, "a slice cannot stop at {} at run time", stop)
            shape[-1] = shape[-1] if scalar.is_natural(shape[-1]) else scalar.maximum(shape[-1], 0)
    dropped = [axis for axis, part in enumerate(keys) if not isinstance(part, slice)]
    return tuple(shape), tuple(offset), dropped


def _wide(shape: Sizes) -> list[Int]:
    return [size for size in shape if not data.is_one(size)]


def get(source: Data, key: object) -> object:
    shape, offset, dropped = _parse(source, key)
    if len(dropped) == len(shape):
        return memory.read(source, offset)
    return memory.slice(source, shape, offset, drop_dims=dropped)


def put(target: Data, key: object, value: object) -> None:
    shape, offset, dropped = _parse(target, key)
    if len(dropped) == len(shape) and numbers.is_number(value):
        memory.write(target, offset, value)
        return
    source = data.wanted(value, "assigning to part of a tensor")
    if data.is_static(shape) and data.is_static(source.shape):
        if _wide(shape) == _wide(source.shape):
            source = shaping.reshape(source, shape)
        elif data.is_static(source.valid):
            if _wide(shape) != _wide(source.valid):
                raise CompileError(f"cannot assign {source!r} to a part of shape {list(shape)}")
        elif len(shape) == len(source.shape):  # what is valid at run time must stay in the part
            valid = tuple(map(scalar.minimum, source.valid, shape))
            source = data.apply("set_valid", [source], source, valid=valid)
    elif len(shape) == len(source.shape):
        for axis, (at, size) in enumerate(zip(offset, shape, strict=True)):
            extent, ends = source.valid[axis], scalar.wrap(target.shape[axis]) <= at + size
            message = f"cannot assign {{}} elements on axis {axis} to a slice of {{}}"
            scalar.require(ends | (scalar.wrap(extent) <= size), message, extent, size)
    memory.assemble(target, source, offset)
