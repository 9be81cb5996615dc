"""Judges results in NumPy, so that vernier's own comparison has no say."""

import re
from dataclasses import dataclass

import numpy as np
from dtypes import is_floating, limits, rounded, ulp, wide


@dataclass
class Expected:
    """The true value, which may be wider than the result's `dtype`.

    An element passes if it is that value rounded, or within `ulps` plus `atol` of it. The ULP of a complex element
    is eps times the modulus of its finite parts.
    """

    value: np.ndarray
    dtype: np.dtype | None = None
    ulps: float = 0
    atol: np.ndarray | float = 0
    signed_zero: bool = True


@dataclass
class Refusal:
    """NumPy refuses the call, and vernier must with one of these kinds of error."""

    kinds: str


def same(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (x == y) | (np.isnan(x) & np.isnan(y))


def passes(expected: Expected, actual: np.ndarray) -> np.ndarray:
    if not is_floating(actual.dtype):
        return np.asarray(expected.value == actual)
    true, found = wide(expected.value), wide(actual)
    true = true.astype(found.dtype)
    nearest, is_complex = rounded(true, actual.dtype), actual.dtype.kind == "c"
    error, size, signs_agree = np.longdouble(0), np.longdouble(0), np.True_
    for part in (np.real, np.imag) if is_complex else (np.real,):
        gap = np.where(np.isfinite(part(true) - part(found)), part(true) - part(found), np.nan)
        error = np.hypot(error, np.where(same(part(nearest), part(found)), 0, gap))
        size = np.hypot(size, np.where(np.isfinite(part(true)), part(true), 0))
        flipped = (part(true) == 0) & (part(found) == 0) & (np.signbit(part(true)) != np.signbit(part(found)))
        signs_agree = signs_agree & ~(flipped & expected.signed_zero)
    eps, tiny, _ = limits(actual.dtype)
    unit = eps * np.maximum(size, tiny) if is_complex else ulp(size, actual.dtype)
    return np.asarray(signs_agree & ((error == 0) | (error <= expected.ulps * unit + expected.atol)))


def fault_of_tensor(expected: Expected, actual: np.ndarray) -> str | None:
    true = np.asarray(expected.value)
    dtype = true.dtype if expected.dtype is None else expected.dtype
    if (dtype, true.shape) != (actual.dtype, actual.shape):
        return f"expected {dtype} {list(true.shape)}, got {actual.dtype} {list(actual.shape)}"
    wrong = np.argwhere(~passes(expected, actual))
    if len(wrong) == 0:
        return None
    at = tuple(wrong[0])
    index = [int(i) + 1 for i in at]
    return f"{len(wrong)} of {true.size} differ; at {index} expected {true[at]!s}, got {actual[at]!s}"


def fault(expected: list[Expected] | Refusal, answer: list[np.ndarray] | str) -> str | None:
    """What is wrong with an answer, if anything."""
    if isinstance(expected, Refusal):
        if isinstance(answer, str) and re.search(f": ({expected.kinds}) error: ", answer):
            return None
        return f"expected a {expected.kinds} error, got {answer if isinstance(answer, str) else 'a result'}"
    if isinstance(answer, str):
        return answer
    if len(expected) != len(answer):
        return f"expected {len(expected)} results, got {len(answer)}"
    return next(filter(None, map(fault_of_tensor, expected, answer)), None)


def check_the_judge() -> None:
    """A judge that lets these through would make the whole run worthless."""
    one, after = np.float32([1]), np.float32([1 + 2**-23])
    for expected, actual in [
        (Expected(one), after),
        (Expected(one, ulps=2), np.float32([1 + 3 * 2**-23])),
        (Expected(one), one.astype(np.float64)),
        (Expected(one), one[0, ...]),
        (Expected(0 * one, ulps=2), -0.0 * one),
        (Expected(one, ulps=2), np.nan * one),
        (Expected(np.inf * one, ulps=2, atol=1), np.finfo(np.float32).max * one),
        (Expected(np.array([complex(np.inf, 1)]), ulps=4), np.array([complex(np.inf, 2)])),
        (Expected(np.array([2**62])), np.array([2**62 + 1])),
    ]:
        assert fault([expected], [actual]), f"the judge passes {actual} for {expected}"
