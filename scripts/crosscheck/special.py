"""SciPy's special functions, and NumPy's functions of the parts of a float."""

from fractions import Fraction

import numpy as np
from cases import Case, Draw, covers
from judge import Expected
from peers import find, for_peer, like, moderate

REAL = "float32 float64"

# The range of each operand, away from poles and zeros.
POSITIVE, UNIT, WIDE = (0.1, 20), (0.01, 0.99), (-20, 20)
RANGES = {
    **dict.fromkeys("i0 i0e i1 i1e".split(), (WIDE,)),
    **dict.fromkeys("gammainc gammaincc".split(), (POSITIVE, POSITIVE)),
    **dict.fromkeys("xlogy xlog1py".split(), (WIDE, POSITIVE)),
    "gamma": (POSITIVE,),
    "digamma": ((2, 1000),),
    "betainc": (POSITIVE, POSITIVE, UNIT),
    "erfinv": ((-1, 1),),
    "erfcx": ((-3, 100),),
    "ndtr": ((-8, 8),),
    "ndtri": (UNIT,),
    "zeta": ((1.1, 12), POSITIVE),
}
SCIPY_ULPS = 1024  # in float64, SciPy's own error is the larger


@covers(" ".join(RANGES), REAL, needs="scipy")
def special_function(d: Draw) -> Case:
    shape = d.shape(most=40)
    operands = tuple(np.asarray(d.rng.uniform(*ends, d.narrowed(shape)), d.dtype) for ends in RANGES[d.op])
    ulps = SCIPY_ULPS if d.dtype == np.float64 else 2
    return Case(operands, lambda: Expected(find("scipy.special", d.op)(*map(for_peer, operands)), d.dtype, ulps))


@covers("fmin fmax fmod", f"int16 uint8 float16 {REAL}")
def of_two(d: Draw) -> Case:
    shape = d.shape(most=100)
    x, y = d.array(d.narrowed(shape)), d.array(d.narrowed(shape))
    return Case((x, y), lambda: Expected(getattr(np, d.op)(x, y), signed_zero=d.op == "fmod"))


@covers("fma", REAL)
def fma(d: Draw) -> Case:
    x, y = moderate(d, 9), moderate(d, 9)
    exact = np.vectorize(lambda a, b, c: float(Fraction(a) * Fraction(b) + Fraction(c)))
    return like(d, exact, x, y, -(x * y), roundings=0)


@covers("frexp", f"float16 {REAL}")
def frexp(d: Draw) -> Case:
    x = d.array(d.shape(most=100))
    return Case((x,), lambda: [Expected(part) for part in np.frexp(x)])


@covers("ldexp", f"float16 {REAL}")
def ldexp(d: Draw) -> Case:
    x, powers = d.array((20,)), d.rng.integers(-1, 2, 20) * d.rng.integers(0, d.choice((30, 300, 2200)), 20)
    return Case((x, powers), lambda: Expected(np.ldexp(x, powers)))
