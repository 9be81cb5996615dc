"""Factorisations, solvers and what is built on them."""

import numpy as np
from cases import Case, Draw, covers
from peers import find, for_peer, in_torch, like, moderate, sides

FLOATING = "float32 float64 complex64 complex128"
ROUNDINGS = 256


def matrices(d: Draw, rows: int, columns: int, rank: int | None = None) -> np.ndarray:
    """Two matrices whose singular values are 1, 2 and so on up to the rank, and then 0."""
    u, s, vh = np.linalg.svd(np.asarray(for_peer(moderate(d, 2, rows, columns))), full_matrices=False)
    values = np.arange(1, s.shape[-1] + 1)
    return ((u * np.where(values <= (rank or rows), values, 0)) @ vh).astype(d.dtype)


def numpy(d: Draw, *given: object, **options: object) -> Case:
    return like(d, find("numpy", d.op), *given, roundings=ROUNDINGS, **options)


@covers("linalg.det linalg.slogdet linalg.inv linalg.solve linalg.matrix_power", FLOATING)
def of_square(d: Draw) -> Case:
    n = d.integer(1, 5)
    more = {"linalg.solve": [moderate(d, *d.choice(((n,), (2, n, 3))))], "linalg.matrix_power": [d.integer(-3, 5)]}
    return numpy(d, matrices(d, n, n), *more.get(d.op, []))


@covers("linalg.cholesky linalg.eigvalsh", FLOATING)
def of_positive(d: Draw) -> Case:
    a = matrices(d, n := d.integer(1, 5), n)
    positive = a @ a.conj().mT
    return numpy(d, (positive + positive.conj().mT) / 2, upper=d.chance() if d.op == "linalg.cholesky" else None)


@covers("linalg.svdvals linalg.pinv linalg.matrix_rank", FLOATING)
def of_any_rank(d: Draw) -> Case:
    return numpy(d, matrices(d, *sides(d, 3, 1, 5)), rtol=None if d.op == "linalg.svdvals" else 1e-3)


@covers("linalg.lstsq", FLOATING)
def lstsq(d: Draw) -> Case:
    a = matrices(d, *sides(d, 3, 1, 5))[0]
    b = moderate(d, len(a), *sides(d, d.integer(0, 1), 1, 3))
    return like(d, lambda a, b, rcond: np.linalg.lstsq(a, b, rcond)[0], a, b, rcond=1e-3, roundings=ROUNDINGS)


@covers("linalg.matrix_norm", FLOATING)
def matrix_norm(d: Draw) -> Case:
    order = d.choice((None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf))
    return numpy(d, moderate(d, *sides(d, d.integer(2, 4), 1, 4)), ord=order, keepdims=d.chance())


@covers("linalg.solve_triangular", FLOATING, needs="torch")
def solve_triangular(d: Draw) -> Case:
    n = d.integer(1, 5)
    a = (moderate(d, 2, n, n) / 4 + 2 * np.eye(n)).astype(d.dtype)
    return like(d, in_torch(d.op), a, moderate(d, n, 3), upper=d.chance(), unitriangular=d.chance())
