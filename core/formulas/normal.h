/* The normal distribution, and the relatives of the error function that libm lacks. */
#ifndef VN_FORMULAS_NORMAL_H
#define VN_FORMULAS_NORMAL_H

#include "formulas/twofold.h"

#define VN_ROOT_PI 0x1.c5bf891b4ef6bp+0
#define VN_ROOT_HALF 0x1.6a09e667f3bcdp-1
#define VN_ROOT_HALF_REST (-0x1.bdd3413b26456p-55) /* what VN_ROOT_HALF lacks */

/* Newton's method doubles the good bits, so after a step of this share none are missing. */
#define VN_LAST_NEWTON_STEP 0x1p-28

enum { VN_MOST_NEWTON_STEPS = 12 };

/* In the lower tail the rounding of x / sqrt(2) would cost x^2 ULP, so it is put back. */
VN_ROUTINE double real_ndtr(double x) {
    const vn_twofold t = twofold_product(-x, VN_ROOT_HALF);
    const double rough = erfc(t.high) / 2;
    if (!(x < -1 && x > -40)) return rough;
    return rough - (t.low - x * VN_ROOT_HALF_REST) * (exp(-t.high * t.high) / VN_ROOT_PI);
}

/* exp(x^2) erfc(x). Before erfc underflows, the asymptotic series takes over. */
VN_ROUTINE double real_erfcx(double x) {
    if (x < -27) return (double)INFINITY;
    if (x < 12) {
        const vn_twofold square = twofold_product(x, x);
        const double tail = erfc(x);
        return exp(square.high) * fma(tail, square.low, tail);
    }
    double series = 1;
    for (int k = 12; k > 0; k--) series = 1 - (k - 0.5) / x / x * series;
    return series / VN_ROOT_PI / x;
}

/* The inverse of erfc for 0 <= q <= 1/2, by Newton's method on log erfc, which is concave. */
VN_ROUTINE double real_inverse_erfc(double q) {
    if (q == 0) return (double)INFINITY;
    const double depth = -log(q);
    double x = sqrt(depth - log(VN_ROOT_PI * sqrt(depth)));
    for (int i = 0; i < VN_MOST_NEWTON_STEPS; i++) {
        const double scaled = real_erfcx(x);
        const double excess = x < 12 ? log1p((erfc(x) - q) / q) : log(scaled) + fma(-x, x, depth);
        const double step = excess * scaled * (VN_ROOT_PI / 2);
        x += step;
        if (fabs(step) < VN_LAST_NEWTON_STEP * x) break;
    }
    return x;
}

VN_ROUTINE double real_erfinv(double y) {
    if (!(fabs(y) <= 1)) return (double)NAN;
    if (fabs(y) > 0.5) return copysign(real_inverse_erfc(1 - fabs(y)), y);
    const double first = y * (VN_ROOT_PI / 2), square = first * first;
    double x = first + first * square * (1.0 / 3 + square * (7.0 / 30 + square * (127.0 / 630)));
    for (int i = 0; i < VN_MOST_NEWTON_STEPS && square > 0x1p-16; i++) {
        const double step = (y - erf(x)) * exp(x * x) * (VN_ROOT_PI / 2);
        x += step;
        if (fabs(step) < VN_LAST_NEWTON_STEP * fabs(x)) break;
    }
    return x;
}

VN_ROUTINE double real_ndtri(double p) {
    if (!(p >= 0 && p <= 1)) return (double)NAN;
    if (p < 0.25) return -real_inverse_erfc(2 * p) / VN_ROOT_HALF;
    return real_erfinv(2 * p - 1) / VN_ROOT_HALF;
}

#endif
