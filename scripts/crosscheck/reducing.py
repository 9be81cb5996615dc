"""Reductions, sorting, products and transforms. Errors are measured by the size of the terms."""

import dtypes
import numpy as np
from cases import Case, Draw, covers, from_one
from dtypes import convert, is_floating, promote, restore, stand_in, wide
from judge import Expected


def dtype_from(function: object, dtype: np.dtype) -> np.dtype:
    """What NumPy's function gives for this dtype."""
    assert callable(function)
    return restore(function(np.ones(2, stand_in(dtype))).dtype, dtype)


def accumulated(value: np.ndarray, dtype: np.dtype, size: np.ndarray, steps: float) -> Expected:
    """A result of `steps` roundings of `size` in at least float32, and one more into its dtype."""
    if not is_floating(dtype):
        return Expected(value, dtype)
    eps, tiny, _ = dtypes.limits(promote(dtype, np.dtype(np.float32)))
    return Expected(value, dtype, 1, steps * eps * (size + tiny), signed_zero=False)


def sizes(x: np.ndarray) -> np.ndarray:
    return abs(wide(x).astype(np.clongdouble))


def refuse_complex(d: Draw) -> None:
    if d.dtype.kind == "c":
        raise TypeError("complex numbers have no order")


def terms(d: Draw, shape: tuple[int, ...]) -> np.ndarray:
    """Values whose sum cannot overflow on the way, though a few real ones may not be finite."""
    x = d.array(shape, special=not is_floating(d.dtype))
    if dtypes.is_real(d.dtype) and x.size and d.chance(0.2):
        x = x.copy()
        x.flat[d.rng.integers(0, x.size, 2)] = d.choice((np.inf, -np.inf, np.nan))
    return x


def reduction(d: Draw, x: np.ndarray) -> tuple[tuple, dict]:
    """The same arguments for vernier and for NumPy."""
    axes, keep = d.maybe(d.axes(x.ndim)), d.chance()
    return (x, from_one(axes), {"keepdims": keep}), {"axis": axes if axes is None else tuple(axes), "keepdims": keep}


@covers("sum mean")
def total(d: Draw) -> Case:
    x, function = terms(d, d.shape(most=3000)), getattr(np, d.op)
    arguments, options = reduction(d, x)
    dtype = dtype_from(function, d.dtype)
    seen = convert(x, dtype)
    return Case(arguments, lambda: accumulated(function(seen, **options), dtype, function(sizes(x), **options), 8))


@covers("prod cumulative_prod")
def product(d: Draw) -> Case:
    x, function = d.array(d.shape(least_rank=1, most=100), special=not is_floating(d.dtype)), getattr(np, d.op)
    axis, dtype = d.axis(x.ndim), dtype_from(function, d.dtype)
    arguments, options = reduction(d, x) if d.op == "prod" else ((x, from_one(axis)), {"axis": axis})
    value = function(convert(x, dtype), **options)
    return Case(arguments, lambda: accumulated(value, dtype, sizes(value), 2 * x.size))


@covers("cumulative_sum")
def running_sum(d: Draw) -> Case:
    x, dtype = terms(d, d.shape(least_rank=1)), dtype_from(np.cumsum, d.dtype)
    axis = d.axis(x.ndim)
    value, size = np.cumsum(convert(x, dtype), axis), np.cumsum(sizes(x), axis)
    return Case((x, from_one(axis)), lambda: accumulated(value, dtype, size, 8))


@covers("var std")
def spread(d: Draw) -> Case:
    x, function, correction = d.array(d.shape(), special=False), getattr(np, d.op), d.choice((0, 0, 1, 0.5))
    arguments, options = reduction(d, x)
    arguments[-1]["correction"] = correction

    def peer() -> Expected:
        value = function(wide(x).astype(np.clongdouble), **options, ddof=correction)
        # Errors of the mean matter only where the elements are nearly equal.
        slack = (2**-50 * np.max(sizes(x), **options, initial=0)) ** (2 if d.op == "var" else 1)
        expected = accumulated(value, dtype_from(function, d.dtype), value, 8)
        expected.atol = expected.atol + slack
        return expected

    return Case(arguments, peer)


@covers("min max all any")
def extreme(d: Draw) -> Case:
    x, is_logic = d.array(d.shape(most=3000)), d.op in ("all", "any")
    arguments, options = reduction(d, x)

    def peer() -> Expected:
        if not is_logic:
            refuse_complex(d)
        return Expected(getattr(np, d.op)(wide(x), **options), None if is_logic else d.dtype, signed_zero=False)

    return Case(arguments, peer)


@covers("argmin argmax")
def place_of_extreme(d: Draw) -> Case:
    x = d.array(d.shape(least_rank=1))
    axis, keep = d.maybe(d.axis(x.ndim)), d.chance()

    def peer() -> Expected:
        refuse_complex(d)
        return Expected(getattr(np, d.op)(wide(x), axis, keepdims=keep) + 1)

    return Case((x, from_one(axis), {"keepdims": keep}), peer)


@covers("sort argsort")
def sort(d: Draw) -> Case:
    x = d.array(d.shape(least_rank=1, most=3000))
    axis, descending = d.axis(x.ndim), d.chance()

    def peer() -> Expected:
        refuse_complex(d)
        keys = wide(x).astype(np.longdouble)
        order = np.argsort(-keys if descending else keys, axis, stable=True)
        return Expected(order + 1 if d.op == "argsort" else np.take_along_axis(x, order, axis))

    return Case((x, from_one(axis), {"descending": descending}), peer)


@covers("logsumexp softmax log_softmax")
def softmax(d: Draw) -> Case:
    x = d.array(d.shape(least_rank=1, empty=False), special=False)
    axis = d.axis(x.ndim)

    def peer() -> Expected:
        refuse_complex(d)
        logits, dtype = wide(x).astype(np.longdouble), dtype_from(np.exp, d.dtype)
        log_total = np.log(np.exp(logits).sum(axis, keepdims=True))
        logs = logits - log_total
        if d.op == "logsumexp":
            return accumulated(log_total.squeeze(axis), dtype, 1 + abs(log_total.squeeze(axis)), 8)
        scale = np.exp(logs) if d.op == "softmax" else 1
        return accumulated(np.exp(logs) if d.op == "softmax" else logs, dtype, scale * (1 + abs(logs)), 8)

    return Case((x, from_one(axis)), peer)


@covers("accumulate_n")
def accumulate_n(d: Draw) -> Case:
    shape = d.shape(most=200)
    parts = [terms(d, shape) for _ in range(d.integer(1, 6))]
    stacked = wide(np.stack(parts))
    return Case((parts,), lambda: accumulated(stacked.sum(0, stacked.dtype), d.dtype, sizes(stacked).sum(0), 4))


@covers("polyval")
def polyval(d: Draw) -> Case:
    shape = d.shape(most=200)
    x, *coefficients = (d.array(shape, special=not is_floating(d.dtype)) for _ in range(d.integer(2, 5)))
    stacked = wide(np.stack(coefficients))
    value, size = np.polyval(stacked, wide(x)), np.polyval(sizes(stacked), sizes(x))
    return Case((coefficients, x), lambda: accumulated(value, d.dtype, size, 3 * len(coefficients)))


@covers("matmul vecdot tensordot")
def contract(d: Draw) -> Case:
    batch, (rows, inner, columns) = d.shape(most_rank=2, most=6), d.shape(3, 3, most=5000)
    inner, other = min(inner, 500), d.other_dtype()
    left, right, axes = (*batch, rows, inner), (*d.narrowed(batch), inner, columns), ()
    if d.op == "matmul":
        left, right = (inner,) if d.chance(0.15) else left, (inner,) if d.chance(0.15) else right
    elif d.op == "vecdot":
        right = (*d.narrowed(left[:-1]), inner)
    else:
        right, axes = d.choice((((rows, inner, columns), (2,)), ((inner, columns, rows), (((-1, -2), (0, 2)),))))
    dtype, function = promote(d.dtype, other), getattr(np, d.op)
    a, b = d.array(left, special=not is_floating(dtype)), d.array(right, other, not is_floating(dtype))

    def peer() -> Expected:
        value = function(convert(a, dtype), convert(b, dtype), *axes)
        count = inner * (rows if axes else 1)
        return accumulated(value, dtype, function(sizes(a), sizes(b), *axes), 4 + count**0.5 + count / 4)

    return Case((a, b, *(item if isinstance(item, int) else from_one(item) for item in axes)), peer)


def transformed(name: str, x: np.ndarray, *arguments: object, norm: str | None = None) -> Expected:
    function = getattr(np.fft, name)
    value = function(wide(x) if is_floating(x.dtype) else x.astype(np.longdouble), *arguments, norm=norm)
    dtype = promote(x.dtype, np.dtype(np.complex64)) if is_floating(x.dtype) else np.dtype(np.complex128)
    size = np.maximum(sizes(value).max(initial=0), sizes(x).max(initial=0) / max(value.size, 1))
    return accumulated(value, np.finfo(dtype).dtype if name.startswith("irfft") else dtype, size, 16)


@covers("fft2d ifft2d")
def matrix_transform(d: Draw) -> Case:
    x = d.array(d.shape(2, 2, most=3000, empty=False), special=False)
    return Case((x,), lambda: transformed(d.op[:-1], x))


@covers(" ".join(f"fft.{kind}fft{rank}" for kind in ("", "i", "r", "ir") for rank in ("", "2", "n")))
def transform(d: Draw) -> Case:
    name, norm = d.op.removeprefix("fft."), d.choice(("backward", "ortho", "forward"))
    least = 2 if name.endswith("2") else 1
    x = d.array(d.shape(least, 3, most=500, empty=False), special=False)
    axes = d.axes(x.ndim, least)[: 2 if least == 2 else None]
    lengths = [d.integer(1, 24) for _ in axes] if d.chance() else None
    n, axis = (lengths and lengths[0], axes[0]) if name.endswith("t") else (lengths, axes)
    return Case((x, n, from_one(axis), {"norm": norm}), lambda: transformed(name, x, n, axis, norm=norm))


@covers("fft.fftfreq fft.rfftfreq")
def frequencies(d: Draw) -> Case:
    n, spacing = d.integer(1, 70), d.maybe(d.integer(1, 99) / 10)
    value = getattr(np.fft, d.op.removeprefix("fft."))(n, np.longdouble(spacing or 1))
    return Case((n, spacing), lambda: Expected(value, np.dtype(np.float64), 2))
