"""Ops that make, convert and move elements. All but the floating ranges are exact."""

import math
from collections.abc import Callable

import dtypes
import numpy as np
from cases import Case, Draw, covers, from_one
from dtypes import convert, is_floating, promote, wide
from judge import Expected
from session import DEVICE


def moved(arguments: tuple, peer: Callable[[], np.ndarray]) -> Case:
    return Case(arguments, lambda: Expected(np.asarray(peer())))


@covers("zeros ones full zeros_like ones_like full_like")
def fill(d: Draw) -> Case:
    shape = d.shape()
    first = d.array(shape, d.other_dtype()) if d.op.endswith("_like") else shape
    value = [d.choice((0, 1)) if d.dtype.kind == "b" else d.integer(0, 127)] if d.op.startswith("full") else []
    return moved((first, *value, d.dtype, DEVICE), lambda: getattr(np, d.op)(first, *value, dtype=d.dtype))


@covers("eye")
def eye(d: Draw) -> Case:
    rows, columns = d.integer(0, 20), d.maybe(d.integer(0, 20))
    return moved((rows, columns, d.dtype, DEVICE), lambda: np.eye(rows, columns, dtype=d.dtype))


@covers("arange")
def arange(d: Draw) -> Case:
    unit = 0.25 if is_floating(d.dtype) else 1
    start, stop, step = (unit * n for n in (d.integer(0, 100), d.integer(0, 100), d.choice((1, 3, -1, -7))))
    dtype = None if d.dtype.kind == "b" else d.dtype
    return Case((start, stop, step, dtype, DEVICE), lambda: Expected(np.arange(start, stop, step), dtype))


@covers("linspace")
def linspace(d: Draw) -> Case:
    dtype = d.dtype if is_floating(d.dtype) else np.dtype(np.float64)
    first, last, count = d.integer(-50, 50) / 7, d.integer(-50, 50) / 3, d.integer(0, 70)
    value = np.linspace(np.longdouble(first), np.longdouble(last), count)
    atol = 2**-51 * max(abs(first), abs(last))
    return Case((first, last, count, dtype, DEVICE), lambda: Expected(value, dtype, 0.5, atol, signed_zero=False))


@covers("astype")
def astype(d: Draw) -> Case:
    x, dtype = d.array(d.shape()), d.choice(dtypes.USABLE)

    def peer() -> Expected:
        source = wide(x) if dtype.kind in "bc" else wide(x).real
        if is_floating(x.dtype) and dtype.kind in "iu":  # NumPy leaves these undefined
            source = np.clip(np.where(np.isnan(source), 0, source), np.iinfo(dtype).min, np.iinfo(dtype).max)
        return Expected(convert(source, dtype), dtype)

    return Case((x, dtype), peer)


@covers("bitcast")
def bitcast(d: Draw) -> Case:
    x, dtype = d.array((*d.shape(most_rank=2, most=40), 16)), d.choice(dtypes.USABLE[1:])
    return moved((x, dtype), lambda: x.copy().view(dtype))


@covers("copy contiguous")
def copy(d: Draw) -> Case:
    x = d.array(d.shape())
    return moved((x,), x.copy)


@covers("permute_dims transpose")
def permute(d: Draw) -> Case:
    x = d.array(d.shape(most_rank=6, most=6000))
    order, conjugate = d.axes(x.ndim, x.ndim), d.chance()
    if d.op == "permute_dims":
        return moved((x, from_one(order)), lambda: x.transpose(order))
    given, source = d.maybe(order), x.conj() if conjugate and d.dtype.kind == "c" else x
    return moved((x, from_one(given), {"conjugate": conjugate}), lambda: np.transpose(source, given))


@covers("broadcast_to")
def broadcast_to(d: Draw) -> Case:
    shape = d.shape()
    x = d.array(d.narrowed(shape))
    return moved((x, shape), lambda: np.broadcast_to(x, shape))


@covers("squeeze flip fft.fftshift fft.ifftshift")
def along_axes(d: Draw) -> Case:
    x = d.array(d.shape(least_rank=1))
    axes = d.maybe(d.axes(x.ndim, 1))
    function = getattr(np.fft if d.op.startswith("fft.") else np, d.op.removeprefix("fft."))
    return moved((x, from_one(axes)), lambda: function(x, axes and tuple(axes)))


@covers("expand_dims")
def expand_dims(d: Draw) -> Case:
    x = d.array(d.shape())
    axis = d.axis(x.ndim + 1)
    return moved((x, from_one(axis)), lambda: np.expand_dims(x, axis))


@covers("reshape")
def reshape(d: Draw) -> Case:
    x = d.array(d.shape())
    cut = d.integer(0, x.ndim)
    shape = d.choice(((math.prod(x.shape[cut:]), -1), x.shape[::-1], (-1, *x.shape[cut:]), (2, -1)))
    return moved((x, shape), lambda: x.reshape(shape))


@covers("index")
def index(d: Draw) -> Case:
    x = d.array(d.shape(least_rank=1, empty=False))
    at = d.axis(len(x))
    return moved((x, from_one(at)), lambda: x[at, ...])


@covers("slice")
def cut(d: Draw) -> Case:
    x = d.array(d.shape(least_rank=1, empty=False))
    axis, step = d.axis(x.ndim), d.choice((1, 1, 2, 5, -1, -3))
    first, last = d.axis(x.shape[axis]), d.axis(x.shape[axis])
    indices = np.arange(first % x.shape[axis], last % x.shape[axis] + np.sign(step), step)
    return moved((x, from_one(axis), from_one(first), from_one(last), step), lambda: x.take(indices, axis))


@covers("split")
def split(d: Draw) -> Case:
    x = d.array(d.shape(least_rank=1))
    axis = d.axis(x.ndim)
    cuts = sorted(d.integer(0, x.shape[axis]) for _ in range(d.integer(0, 3)))
    sizes, count = np.diff([0, *cuts, x.shape[axis]]).tolist(), d.maybe(d.integer(1, 3))
    return Case((x, count or sizes, from_one(axis)), lambda: list(map(Expected, np.split(x, count or cuts, axis))))


@covers("roll")
def roll(d: Draw) -> Case:
    x = d.array(d.shape(least_rank=1))
    shifts = [d.integer(-200, 200) * d.choice((1, 1, 2**40 + 1)) for _ in range(d.integer(1, 3))]
    axes = d.maybe([d.axis(x.ndim) for _ in shifts])
    shift = shifts if axes else shifts[0]
    return moved((x, shift, from_one(axes)), lambda: np.roll(x, shift, axes))


@covers("concat stack")
def join(d: Draw) -> Case:
    shape = list(d.shape(least_rank=d.op == "concat", most=200))
    axis, parts, other = d.axis(len(shape) + (d.op == "stack")), [], d.other_dtype()
    for _ in range(d.integer(1, 4)):
        if d.op == "concat":
            shape[axis] = d.integer(0, 5)
        parts.append(d.array(tuple(shape), d.choice((d.dtype, other))))
    dtype, function = promote(*(x.dtype for x in parts)), getattr(np, d.op)
    return Case((parts, from_one(axis)), lambda: Expected(function([convert(x, dtype) for x in parts], axis), dtype))


@covers("tile")
def tile(d: Draw) -> Case:
    x, repeats = d.array(d.shape(most=60)), [d.integer(0, 3) for _ in range(d.integer(1, 4))]
    return moved((x, repeats), lambda: np.tile(x, repeats))


@covers("tril triu")
def triangle(d: Draw) -> Case:
    x, k = d.array(d.shape(least_rank=2)), d.maybe(d.integer(-9, 9))
    return moved((x, k), lambda: getattr(np, d.op)(x, k or 0))


@covers("take take_along_axis")
def take(d: Draw) -> Case:
    x = d.array(d.shape(least_rank=1, most=200, empty=False))
    axis = d.maybe(d.axis(x.ndim)) if d.op == "take" else d.axis(x.ndim)
    side, shape = x.size if axis is None else x.shape[axis], list(d.shape(most_rank=2, most=20))
    if d.op == "take_along_axis":
        shape = [1 if d.chance(0.2) else length for length in x.shape]
        shape[axis or 0] = d.integer(0, 6)
    indices = np.asarray(d.rng.integers(-side, side, shape), d.choice((np.int32, np.int64)))
    counted = np.asarray(indices + (indices >= 0), indices.dtype)
    return moved((x, counted, from_one(axis)), lambda: getattr(np, d.op)(x, indices, axis))
