"""Cases in which a peer is called with the same arguments as the op, in double precision."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

import dtypes
import numpy as np
from cases import Case, Draw
from judge import Expected


@dataclass
class Index:
    """Axes, indices or labels as the peer counts them. Lua's are one more, unless they count from the back."""

    value: object


def for_lua(value: object) -> object:
    if not isinstance(value, Index) or value.value is None:
        return getattr(value, "value", value)
    shifted = np.asarray(np.asarray(value.value) + (np.asarray(value.value) >= 0))
    return shifted if isinstance(value.value, np.ndarray) else shifted.tolist()


def for_peer(value: object) -> object:
    if isinstance(value, np.ndarray) and dtypes.is_floating(value.dtype):
        return value.astype(np.complex128 if value.dtype.kind == "c" else np.float64)
    return value.value if isinstance(value, Index) else value


def expected_of(value: object, dtype: np.dtype, roundings: float) -> Expected:
    """A floating result has the precision of `dtype`, and may be off by `roundings` of its largest element, or of 1."""
    true = np.asarray(value)
    if not dtypes.is_floating(true.dtype) or not dtypes.is_floating(dtype):
        return Expected(true, atol=roundings * np.finfo(np.float64).eps * abs(true.astype(complex)).max(initial=1))
    real = np.finfo(dtype).dtype if dtype.kind == "c" else dtype
    size = abs(true[np.isfinite(true)]).max(initial=1)
    result = dtypes.promote(real, np.dtype(np.complex64)) if true.dtype.kind == "c" else real
    return Expected(true, result, atol=roundings * dtypes.limits(real)[0] * size, signed_zero=False)


def like(
    d: Draw, peer: Callable, *given: object, roundings: float = 16, indices: tuple = (), **options: object
) -> Case:
    """`indices` lists the results that count from 1. Options of None are left out."""
    options = {name: value for name, value in options.items() if for_peer(value) is not None}

    def expectation() -> list[Expected]:
        result = peer(*map(for_peer, given), **{name: for_peer(value) for name, value in options.items()})
        results = result if isinstance(result, tuple | list) else [result]
        return [expected_of(x + 1 if i in indices else x, d.dtype, roundings) for i, x in enumerate(results)]

    named = {name: for_lua(value) for name, value in options.items()}
    return Case((*map(for_lua, given), *([named] if named else [])), expectation)


def find(module: str, path: str) -> Callable:
    """A function by its dotted path. Its module is loaded only now, since it may be absent."""
    found = importlib.import_module(module)
    for name in path.split("."):
        found = getattr(found, name)
    assert callable(found)
    return found


def in_torch(path: str) -> Callable:
    """A function of PyTorch, as one that takes NumPy's arrays and raises NumPy's errors."""

    def peer(*given: object, **options: object) -> list[np.ndarray]:
        tensor = find("torch", "tensor")
        find("torch", "set_num_threads")(1)
        try:
            result = find("torch", path)(
                *[tensor(x.copy()) if isinstance(x, np.ndarray) else x for x in given], **options
            )
        except (RuntimeError, IndexError) as error:
            raise ValueError(str(error)) from None
        return [x.resolve_conj().numpy() for x in (result if isinstance(result, tuple) else [result])]

    return peer


def moderate(d: Draw, *shape: int) -> np.ndarray:
    """Normal values, or small integers."""
    if not dtypes.is_floating(d.dtype):
        return d.array(shape, special=False)
    x = d.rng.normal(size=shape) + (1j * d.rng.normal(size=shape) if d.dtype.kind == "c" else 0)
    return np.asarray(x).astype(d.dtype)


def with_corners(d: Draw, *shape: int) -> np.ndarray:
    """Values with many ties. Now and then a few real ones are not finite."""
    x = np.array(d.rng.integers(0 if d.dtype.kind in "bu" else -3, 4, shape)).astype(d.dtype)
    if dtypes.is_real(d.dtype) and x.size and d.chance(0.4):
        x.flat[d.rng.integers(0, x.size, 2)] = d.choice((np.inf, -np.inf, np.nan))
    return x


def sides(d: Draw, count: int, low: int, high: int) -> list[int]:
    return [d.integer(low, high) for _ in range(count)]
