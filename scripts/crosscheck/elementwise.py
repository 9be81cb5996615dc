"""Elementwise ops. NumPy decides which dtypes an op takes and gives, and computes its value in long double."""

import math
from collections.abc import Callable

import dtypes
import numpy as np
from cases import Case, Draw, covers
from dtypes import convert, is_floating, is_real, promote, restore, stand_in, wide
from judge import Expected

Operand = np.ndarray | int | float | complex

ORDERING = "less less_equal greater greater_equal minimum maximum"
COMPARING = "equal not_equal less less_equal greater greater_equal"
EXACT = f"""{ORDERING} equal not_equal add subtract negative positive copysign nextafter floor ceil trunc rint round
    isfinite isinf isnan signbit logical_and logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor
    bitwise_invert bitwise_left_shift bitwise_right_shift"""
EXACT_ON_REALS = "multiply divide remainder square reciprocal sqrt abs sign"
C99 = "sqrt exp log sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh abs"
OTHERS = "floor_divide pow rsqrt cbrt hypot logaddexp exp2 expm1 log2 log10 log1p atan2 sigmoid erf erfc lgamma"


def each(function: Callable[[float], float]) -> Callable[[np.ndarray], np.ndarray]:
    """A function of Python's math module, which raises where C's gives infinity."""

    def of_one(x: float) -> float:
        try:
            return function(x)
        except (OverflowError, ValueError):
            return math.inf

    return lambda x: np.vectorize(of_one, otypes=[np.float64])(x.astype(np.float64))


# Those that are no ufunc, or whose dtypes differ on purpose: the function, and a ufunc with the same dtypes.
COMPOSED: dict[str, tuple[Callable, np.ufunc]] = {
    "rsqrt": (lambda x: 1 / np.sqrt(x), np.sqrt),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), np.exp),
    "erf": (each(math.erf), np.cbrt),
    "erfc": (each(math.erfc), np.cbrt),
    "lgamma": (each(math.lgamma), np.cbrt),
}


def ufunc_of(op: str) -> np.ufunc:
    return COMPOSED[op][1] if op in COMPOSED else np.rint if op == "round" else getattr(np, op)


def signature(op: str, operands: list[Operand]) -> list[np.dtype]:
    """The dtypes in which the op sees its operands, and then its result's."""
    strong = [x.dtype for x in operands if isinstance(x, np.ndarray)]
    kinds = [stand_in(x.dtype) if isinstance(x, np.ndarray) else type(x) for x in operands]
    if op in ("reciprocal", "round") and not is_floating(strong[0]):  # NumPy truncates one and widens bool in the other
        return [np.dtype(np.float64) if op == "reciprocal" else strong[0]] * 2
    found = [restore(dtype, *strong) for dtype in ufunc_of(op).resolve_dtypes((*kinds, None))]
    if found[0].kind == "c" and op in ORDERING.split():
        raise TypeError("complex numbers have no order")
    if found[0].kind == "b" and op == "positive":  # recent NumPy takes it
        raise TypeError("the array API gives bool no sign")
    return found


def allowance(d: Draw, dtype: np.dtype, seen: list[np.ndarray]) -> tuple[np.ndarray | float, float]:
    """In ULP, and absolute."""
    op = d.op
    if not is_floating(dtype) or op in EXACT.split() or (is_real(dtype) and op in EXACT_ON_REALS.split()):
        return 0, 0
    if dtype.kind == "c":
        growth = abs(seen[1]) * (1 + abs(np.log(seen[0]))) if op == "pow" else 0
        return (4 if d.device == "cpu" else 8) * (1 + np.where(np.isfinite(growth), growth, 0)), 0
    ulps = 1 if op == "floor_divide" else (4 if op == "lgamma" else 2) + (0 if d.device == "cpu" else 3.5)
    if op in ("erf", "erfc", "lgamma") and dtype == np.float64:
        ulps += 8  # the peer has no more digits than the result, and errors of its own
    absolute = {"lgamma": ulps * dtypes.limits(dtype)[0], "logaddexp": 2 * np.finfo(np.longdouble).eps}
    return ulps, float(absolute.get(op, 0))


def evaluate(op: str, dtype: np.dtype, seen: list[np.ndarray]) -> np.ndarray:
    if op == "nextafter":
        return np.nextafter(*(x.astype(np.float64).astype(dtype) for x in seen))
    if op == "pow" and dtype.kind == "i" and np.any(seen[1] < 0):
        raise ValueError("a negative power, which NumPy lets pass if the result is empty")
    if op == "round" and not is_floating(dtype):
        return seen[0]
    if dtype in (np.float64, np.complex128) and op in ("add", "subtract"):
        seen = [x.astype(dtype) for x in seen]  # rounding from long double would be a second rounding
    if dtype == np.float64 and op in EXACT_ON_REALS.split():
        seen = [x.astype(dtype) for x in seen]
    return (COMPOSED[op][0] if op in COMPOSED else ufunc_of(op))(*seen)


def draw_operands(d: Draw) -> list[Operand]:
    shape, arity = d.shape(), ufunc_of(d.op).nin
    kinds = [d.dtype, d.other_dtype()][:arity]
    # On complex numbers NumPy takes care over extreme values only in C99's functions.
    special = all(dtype.kind != "c" for dtype in kinds) or d.op in f"{EXACT} {C99}".split()
    operands: list[Operand] = [d.array(d.narrowed(shape) if i else shape, k, special) for i, k in enumerate(kinds)]
    if arity == 2 and d.chance(0.15):
        operands[1] = d.choice((3, -2, 200, 0.1, -0.0, *([0.5 - 2j] if d.dtype.kind == "c" else [])))
    if d.chance():
        operands.reverse()
    exponent = operands[-1]
    is_integer_power = d.op == "pow" and not any(map(is_floating, kinds))  # which refuses a negative exponent
    if is_integer_power and isinstance(exponent, np.ndarray) and exponent.dtype.kind == "i" and d.chance(0.9):
        operands[-1] = np.asarray(exponent & np.iinfo(exponent.dtype).max)
    return operands


@covers(f"{EXACT} {EXACT_ON_REALS} {C99} {OTHERS}")
def ufunc(d: Draw) -> Case:
    operands = draw_operands(d)

    def peer() -> Expected:
        *kinds, result = signature(d.op, operands)
        seen = []
        for x, dtype in zip(operands, kinds, strict=True):
            if not isinstance(x, np.ndarray) and d.op not in COMPARING.split():
                x = np.asarray(x, weak_dtype(x, operands))
            stays = isinstance(x, int) and not is_floating(dtype) and d.op in COMPARING.split()
            seen.append(x if stays else convert(x, dtype))
        # NumPy does not order zeros, and its complex formulas do not keep their signs.
        open_zero = d.op in ("minimum", "maximum") or (kinds[0].kind == "c" and d.op not in f"{EXACT} {C99}".split())
        value = evaluate(d.op, kinds[0], seen)
        if d.op == "nextafter":
            value = np.where(seen[0] == seen[1], seen[1], wide(value))  # as in C, whatever the dtype
        return Expected(value, result, *allowance(d, kinds[0], seen), signed_zero=not open_zero)

    return Case(tuple(operands), peer)


def weak_dtype(scalar: Operand, operands: list[Operand]) -> np.dtype:
    """The dtype that a Lua number takes beside a tensor."""
    other = next(x.dtype for x in operands if isinstance(x, np.ndarray))
    return restore(np.result_type(stand_in(other), scalar), other)


@covers("real imag conj angle")
def part(d: Draw) -> Case:
    x = d.array(d.shape())
    if d.op != "angle":
        return Case((x,), lambda: Expected(getattr(np, d.op)(wide(x)), (x if d.op == "conj" else x.real).dtype))
    dtype = x.real.dtype if is_floating(d.dtype) else promote(d.dtype, np.dtype(np.float16))
    return Case((x,), lambda: Expected(np.angle(wide(x).astype(np.clongdouble)), dtype, 2 if d.device == "cpu" else 4))


@covers("complex")
def from_parts(d: Draw) -> Case:
    shape = d.shape()
    re, im = d.array(shape), d.array(d.narrowed(shape))

    def peer() -> Expected:
        if d.dtype.kind == "c":
            raise TypeError("the parts are real")
        return Expected(dtypes.from_parts(wide(re), wide(im)), promote(d.dtype, np.dtype(np.complex64)))

    return Case((re, im), peer)


@covers("clip")
def clip(d: Draw) -> Case:
    shape = d.shape()
    x, low, high = d.array(shape), d.maybe(d.array(d.narrowed(shape))), d.array(d.narrowed(shape))

    def peer() -> Expected:
        signature("maximum", [x, x])
        return Expected(np.clip(wide(x), None if low is None else wide(low), wide(high)), d.dtype, signed_zero=False)

    return Case((x, low, high), peer)


@covers("where select")
def choose(d: Draw) -> Case:
    shape, strict = d.shape(), d.op == "select"
    x, y = d.array(shape), d.array(shape if strict else d.narrowed(shape), d.other_dtype())
    picks = d.choice(((), shape[:1], shape)) if strict else d.narrowed(shape)
    condition, dtype = d.array(picks, np.dtype(bool) if strict else d.other_dtype()), promote(x.dtype, y.dtype)
    mask = condition.reshape(picks + (1,) * (len(shape) - len(picks))) if strict else wide(condition)
    return Case((condition, x, y), lambda: Expected(np.where(mask, convert(x, dtype), convert(y, dtype)), dtype))
