/* The mathematical functions that CUDA has and the C library lacks, or has less accurately. They
 * are worked out in long double, so each is within CUDA's own bound. */
#include <math.h>

#include "state.h"

enum { NEWTON_STEPS = 60, FRACTION_TERMS = 40 };
#define ROOT_PI (2 / M_2_SQRTPIl)

static long double scaled_erfc(long double x) {
    if (!(x > 10)) return expl(x * x) * erfcl(x);
    long double fraction = x; /* Laplace's continued fraction */
    for (int i = FRACTION_TERMS; i > 0; i--) fraction = x + i / 2.0L / fraction;
    return 1 / (ROOT_PI * fraction);
}

/* For |y| <= 1/2. erf is concave from 0, so Newton's steps rise to the root. */
static long double small_inverse_erf(long double y) {
    long double x = y * ROOT_PI / 2;
    for (int i = 0; y != 0 && i < 8; i++) x -= (erfl(x) - y) * ROOT_PI / 2 * expl(x * x);
    return x;
}

/* Newton's method on the logarithm, which is concave, from above the root. */
static long double inverse_erfc(long double y) {
    if (!(y > 0 && y < 2)) return y == 0 ? INFINITY : y == 2 ? -INFINITY : NAN;
    if (y >= 0.5L && y <= 1.5L) return small_inverse_erf(1 - y);
    const long double tail = y < 1 ? y : 2 - y;
    long double x = sqrtl(-logl(tail)), step = 1;
    for (int i = 0; i < NEWTON_STEPS && fabsl(step) > 1e-18L * x; i++) {
        step = logl(erfcl(x) / tail) * scaled_erfc(x) * ROOT_PI / 2;
        x += step;
    }
    return y < 1 ? x : -x;
}

static long double inverse_erf(long double y) {
    return fabsl(y) <= 0.5L ? small_inverse_erf(y) : copysignl(inverse_erfc(1 - fabsl(y)), y);
}

static long double sine_pi(long double x) {
    const long double r = remainderl(x, 2), size = fabsl(r);
    if (size == 0 || size == 1) return copysignl(0, x);
    return copysignl(sinl(M_PIl * (size > 0.5L ? 1 - size : size)), r);
}

static long double cosine_pi(long double x) {
    return sinl(M_PIl * (0.5L - fabsl(remainderl(x, 2))));
}

#define DEFINE(name, formula)                                                                      \
    VNS_CALL double vns_##name(double x) { return (double)(formula); }                             \
    VNS_CALL float vns_##name##f(float x) { return (float)(formula); }

DEFINE(rsqrt, 1 / sqrtl(x))
DEFINE(rcbrt, 1 / cbrtl(x))
DEFINE(sinpi, sine_pi(x))
DEFINE(cospi, cosine_pi(x))
DEFINE(erfinv, inverse_erf(x))
DEFINE(erfcinv, inverse_erfc(x))
DEFINE(erfcx, scaled_erfc(x))
DEFINE(normcdf, erfcl(-x *M_SQRT1_2l) / 2)
DEFINE(normcdfinv, -M_SQRT2l *inverse_erfc(2.0L * x))

VNS_CALL double vns_cbrt(double x) { return (double)cbrtl(x); }
VNS_CALL double vns_cosh(double x) { return (double)coshl(x); }
VNS_CALL double vns_log10(double x) { return (double)log10l(x); }
VNS_CALL double vns_tanh(double x) { return (double)tanhl(x); }
