"""The composed ops that NumPy or SciPy has."""

import numpy as np
from cases import Case, Draw, covers
from peers import Index, find, like, moderate, sides, with_corners

ORDERED = "int16 uint8 float32 float64"
ANY = f"bool {ORDERED} complex64"
FLOATING = "float32 float64 complex64"
QUANTILE_METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf closest_observation hazen
    interpolated_inverted_cdf weibull median_unbiased normal_unbiased""".split()


def numpy(d: Draw, *given: object, **options: object) -> Case:
    return like(d, find("numpy", d.op), *given, **options)  # type: ignore[arg-type]


def some_axes(d: Draw, rank: int) -> Index:
    return Index(d.maybe(tuple(d.axes(rank, least=1))))


@covers("asarray matrix_transpose linalg.matrix_transpose unstack", ANY)
def of_one_tensor(d: Draw) -> Case:
    return numpy(d, with_corners(d, *sides(d, d.integer(2, 3), 1, 4)), roundings=0)


@covers("meshgrid", ANY)
def meshgrid(d: Draw) -> Case:
    return numpy(d, *(moderate(d, n) for n in sides(d, d.integer(1, 3), 0, 4)), indexing=d.choice(("xy", "ij")))


@covers("broadcast_arrays", ANY)
def broadcast_arrays(d: Draw) -> Case:
    shape = d.shape(most=60)
    return numpy(d, *(moderate(d, *d.narrowed(shape)) for _ in range(d.integer(1, 3))), roundings=0)


@covers("moveaxis", ANY)
def moveaxis(d: Draw) -> Case:
    sources = d.axes(4, least=1)
    return numpy(d, moderate(d, 2, 3, 1, 4), Index(sources), Index(d.axes(4, least=4)[: len(sources)]), roundings=0)


@covers("repeat", ANY)
def repeat(d: Draw) -> Case:
    x, axis = moderate(d, *sides(d, 3, 0, 3)), d.maybe(d.axis(3))
    counts = d.rng.integers(0, 3, x.size if axis is None else x.shape[axis]) if d.chance() else d.integer(0, 3)
    return numpy(d, x, counts, axis=Index(axis), roundings=0)


@covers("diff", ANY)
def diff(d: Draw) -> Case:
    x = with_corners(d, 2, d.integer(1, 5))
    return numpy(d, x, n=d.integer(1, 4), prepend=d.maybe(with_corners(d)), append=d.maybe(with_corners(d, 2, 2)))


@covers("nan_to_num", FLOATING)
def nan_to_num(d: Draw) -> Case:
    return numpy(d, d.array(d.shape(most=60)), nan=1.5, posinf=7, neginf=-8, roundings=0)


@covers("pad", ORDERED)
def pad(d: Draw) -> Case:
    mode = d.choice("constant edge reflect symmetric wrap maximum minimum mean median".split())
    widths = d.choice((d.integer(0, 2), sides(d, 2, 0, 9), [sides(d, 2, 0, 9), sides(d, 2, 0, 9)]))
    values = d.choice((None, 3, [1, 2], [[1, 2], [3, 4]])) if mode == "constant" else None
    return numpy(d, moderate(d, *sides(d, 2, 1, 4)), widths, mode=mode, constant_values=values)


@covers("sliding_window_view", ANY)
def sliding_window_view(d: Draw) -> Case:
    axes = tuple(d.axis(2) for _ in range(d.integer(1, 3)))
    peer = np.lib.stride_tricks.sliding_window_view
    return like(d, peer, moderate(d, 4, 5), sides(d, len(axes), 1, 3), axis=Index(axes), roundings=0)


@covers("put_along_axis", ANY)
def put_along_axis(d: Draw) -> Case:
    def peer(x: np.ndarray, *rest: np.ndarray) -> np.ndarray:
        np.put_along_axis(x := x.copy(), *rest)
        return x

    at = d.rng.integers(-4, 4, (d.choice((1, 3)), d.integer(0, 6)))
    return like(d, peer, moderate(d, 3, 4), Index(at), moderate(d, *at.shape), Index(1), roundings=0)


@covers("nonzero", ANY)
def nonzero(d: Draw) -> Case:
    return numpy(d, with_corners(d, *d.shape(least_rank=1, most=100)), indices=(0, 1, 2, 3))


@covers("count_nonzero", ANY)
def count_nonzero(d: Draw) -> Case:
    return numpy(d, with_corners(d, *sides(d, 3, 0, 4)), axis=some_axes(d, 3), keepdims=d.chance())


@covers("searchsorted", ORDERED)
def searchsorted(d: Draw) -> Case:
    x, values, side = with_corners(d, d.integer(0, 20)), with_corners(d, 2, 5), d.choice(("left", "right"))
    return numpy(d, x, values, side=side, sorter=Index(np.argsort(x)), indices=(0,))


@covers("unique_values unique_counts unique_inverse unique_all", ANY)
def unique(d: Draw) -> Case:
    x = with_corners(d, *sides(d, 2, 0, 5))
    if d.op == "unique_values":
        return like(d, lambda x: np.unique_counts(x).values, x, roundings=0)
    # NumPy's sort is stable only when it is asked for indices, so only then is the order of NaNs known.
    wanted = {"unique_counts": (0, 3), "unique_inverse": (0, 2), "unique_all": (0, 1, 2, 3)}[d.op]
    indices = tuple(at for at, which in enumerate(wanted) if which in (1, 2))
    return like(d, lambda x: [np.unique_all(x)[which] for which in wanted], x, roundings=0, indices=indices)


@covers("median", ORDERED)
def median(d: Draw) -> Case:
    return numpy(d, with_corners(d, *sides(d, 3, 1, 4)), axis=some_axes(d, 3), keepdims=d.chance())


@covers("quantile", "float32 float64")
def quantile(d: Draw) -> Case:
    q = d.choice((float(d.rng.random()), [0, 0.25, 0.5, 0.625, 1]))
    x = moderate(d, *sides(d, 3, 1, 4))
    return numpy(d, x, q, axis=some_axes(d, 3), keepdims=d.chance(), method=d.choice(QUANTILE_METHODS), roundings=64)


@covers("bincount", "float32 float64")
def bincount(d: Draw) -> Case:
    count = d.integer(1, 20)
    return numpy(d, Index(d.rng.integers(0, 7, count)), d.maybe(moderate(d, count)), minlength=d.integer(0, 9))


@covers("histogram", "float32 float64")
def histogram(d: Draw) -> Case:
    x, bins = with_corners(d, d.integer(0, 30)), d.choice((1, 4, 8, np.array([-2, 0, 0.5, 3], d.dtype)))
    weights = moderate(d, x.size) if d.chance() else None
    return numpy(d, x, bins, range=d.maybe([-1, 3]), weights=weights, density=weights is None and d.chance())


@covers("interp", "float32 float64")
def interp(d: Draw) -> Case:
    knots = np.sort(d.rng.permutation(np.arange(-8, 8) / 4)[: d.integer(1, 6)]).astype(d.dtype)
    x, period = with_corners(d, 9) / d.dtype.type(2), d.choice((None, None, 4.5))
    ends = {"period": period} if period else {"left": d.maybe(7), "right": d.maybe(-9)}
    return numpy(d, x, knots, moderate(d, knots.size), **ends)


@covers("convolve correlate", f"bool int16 {FLOATING}")
def convolve(d: Draw) -> Case:
    a, v = (with_corners(d, n) + (moderate(d, n) if d.dtype.kind == "c" else False) for n in sides(d, 2, 1, 7))
    return numpy(d, a, v, d.choice(("full", "same", "valid")), roundings=64)


@covers("einsum", f"bool int16 {FLOATING}")
def einsum(d: Draw) -> Case:
    size = dict(zip("abcdX", sides(d, 5, 0 if d.chance(0.1) else 1, 3), strict=True))
    terms = ["".join(d.choice("abcdX") for _ in range(d.integer(0, 3))) for _ in range(d.integer(1, 4))]
    shapes = [[1 if term.count(letter) == 1 and d.chance(0.1) else size[letter] for letter in term] for term in terms]
    dots = "..." * d.chance(0.3)
    equation = ", ".join(dots + term for term in terms)
    if d.chance(0.7):
        equation += "->" + "".join(d.rng.permutation([x for x in size if x in equation and d.chance()])) + dots
    operands = [moderate(d, *(d.narrowed((2, 3)) if dots else ()), *shape) for shape in shapes]
    return numpy(d, equation, *operands, roundings=256)


@covers("linalg.matmul linalg.vecdot linalg.tensordot linalg.cross", f"int16 {FLOATING}")
def of_two_matrices(d: Draw) -> Case:
    return numpy(d, moderate(d, 2, 3, 3), moderate(d, 3, 3), roundings=64)


@covers("linalg.outer", f"int16 {FLOATING}")
def outer(d: Draw) -> Case:
    return numpy(d, moderate(d, d.integer(0, 4)), moderate(d, 3))


@covers("linalg.diagonal linalg.trace", f"int16 {FLOATING}")
def diagonal(d: Draw) -> Case:
    return numpy(d, moderate(d, *sides(d, 3, 0, 4)), offset=d.integer(-5, 5))


@covers("linalg.vector_norm", f"int16 {FLOATING}")
def vector_norm(d: Draw) -> Case:
    order = d.choice((None, 0, 1, 2, 3, 0.5, -1, -2, np.inf, -np.inf))
    return numpy(d, with_corners(d, *sides(d, 3, 1, 3)), axis=some_axes(d, 3), keepdims=d.chance(), ord=order)


def transform_options(d: Draw) -> dict:
    return {"n": d.maybe(d.integer(2, 9)), "axis": Index(d.axis(2)), "norm": d.choice(("backward", "ortho", "forward"))}


@covers("fft.hfft fft.ihfft", FLOATING)
def hermitian(d: Draw) -> Case:
    return numpy(d, moderate(d, *sides(d, 2, 2, 7)), **transform_options(d))


@covers("fft.dct fft.idct", FLOATING, needs="scipy")
def cosine(d: Draw) -> Case:
    options = transform_options(d) | {"type": d.integer(1, 4), "orthogonalize": d.maybe(d.chance())}
    if d.dtype.kind == "c":  # for which SciPy ignores that option
        del options["orthogonalize"]
    return like(d, find("scipy.fft", d.op.removeprefix("fft.")), moderate(d, *sides(d, 2, 2, 7)), **options)


@covers("pack unpack", "uint8")
def packing(d: Draw) -> Case:
    bits, count = d.integer(1, 8), d.integer(0, 11)

    def pack(x: np.ndarray, bits: int) -> np.ndarray:
        planes = np.unpackbits(x[..., None], -1, bits, bitorder="little")
        return np.packbits(planes.reshape(2, count * bits), -1, bitorder="little")

    def unpack(x: np.ndarray, bits: int) -> np.ndarray:
        planes = np.unpackbits(x, -1, count * 8 // bits * bits, bitorder="little") if count else x
        return np.packbits(planes.reshape(2, count * 8 // bits, bits), -1, bitorder="little")[..., 0]

    x = d.rng.integers(0, 2**bits if d.op == "pack" else 256, (2, count)).astype(np.uint8)
    return like(d, pack if d.op == "pack" else unpack, x, bits)
