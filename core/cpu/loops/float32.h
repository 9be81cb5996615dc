/* Elementary functions of a float, with no branch and no call, so that a loop over one vectorises.
 * They take a quarter to a half of the time of SLEEF's. exp and tanh, the most used, stay in float.
 * The rest work in double to about 1e-10, which leaves little but the last rounding. Each holds on
 * its domain in vector.def, and is harmless outside it. Fitted series interpolate at Chebyshev's
 * nodes. */
#ifndef VN_CPU_LOOPS_FLOAT32_H
#define VN_CPU_LOOPS_FLOAT32_H

#include <math.h>

#include "cpu/loops/bits.h"

/* Adding one of these rounds a small number to an integer, and leaves it in the lowest bits. */
#define FLOAT_SHIFT 0x1.8p23f
#define DOUBLE_SHIFT 0x1.8p52

/* Lowest power first, in an even number. Two chains halve the latency of Horner's rule. */
VN_INLINE double series(double x, const double *terms, int count) {
    double even = terms[count - 2], odd = terms[count - 1];
#pragma GCC unroll 10
    for (int i = count - 4; i >= 0; i -= 2) {
        even = even * (x * x) + terms[i];
        odd = odd * (x * x) + terms[i + 1];
    }
    return even + odd * x;
}

#define SERIES(x, ...)                                                                             \
    series(x, (const double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__} / sizeof(double))

/* These let NaN through. */
VN_INLINE float at_most(float x, float high) { return high < x ? high : x; }
VN_INLINE float within(float x, float limit) { return at_most(-limit > x ? -limit : x, limit); }

/* exp(x) = result * 2^k, with k in the lowest bits of *exponent. */
VN_INLINE float exp_fraction(float x, uint32_t *exponent) {
    const single_bits shifted = {x * (float)M_LOG2E + FLOAT_SHIFT};
    const float k = shifted.value - FLOAT_SHIFT;
    const float r = (x - k * 0x1.62e4p-1f) - k * 1.42860682e-6f; /* the first product is exact */
    const float square = r * r;
    const float high = (0.0416665542f + 0.00836323288f * r) + 0.00139262508f * square;
    *exponent = shifted.bits;
    return 1 + (r + square * ((0.5f + 0.166665767f * r) + high * square));
}

VN_INLINE float float_power_of_two(uint32_t k) {
    return (single_bits){.bits = (k + 127) << 23}.value;
}

/* Scaling in two steps lets the last product overflow, or round to a subnormal. */
VN_INLINE float float_exp(float x) {
    uint32_t k = 0;
    const float fraction = exp_fraction(within(x, 105), &k);
    return fraction * float_power_of_two(k >> 1) * float_power_of_two(k - (k >> 1));
}

VN_INLINE float float_tanh(float x) {
    const float size = at_most(fabsf(x), 10), u = size * size, v = u * u;
    const float high =
        (-0.0539358536f + 0.0216153189f * u) + v * (-0.00793380762f + 0.00190950245f * u);
    const float small = size + size * u * ((-0.333333321f + 0.133331796f * u) + v * high);
    uint32_t k = 0;
    const float fraction = exp_fraction(size + size, &k);
    const float large = 1 - 2 / (fraction * float_power_of_two(k) + 1);
    return copysignf(size < 0.75f ? small : large, x);
}

/* 2^t = *scale * (1 + result), for |t| < 1000. */
VN_INLINE double exp2_parts(double t, double *scale) {
    const double_bits shifted = {t + DOUBLE_SHIFT};
    const double r = (t - (shifted.value - DOUBLE_SHIFT)) * M_LN2;
    *scale = (double_bits){.bits = (shifted.bits + 1023) << 52}.value;
    return r + r * r *
                   SERIES(r, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320,
                          1. / 362880);
}

VN_INLINE double wide_exp2(double t) {
    double scale = 0;
    const double rest = exp2_parts(t, &scale);
    return scale + scale * rest;
}

VN_INLINE double wide_exp(float x) { return wide_exp2(within(x, 200) * M_LOG2E); }

VN_INLINE double wide_expm1(float x) {
    double scale = 0;
    const double rest = exp2_parts(within(x, 200) * M_LOG2E, &scale);
    return (scale - 1) + scale * rest;
}

VN_INLINE float float_exp2(float x) { return (float)wide_exp2(within(x, 200)); }
VN_INLINE float float_expm1(float x) { return copysignf((float)wide_expm1(x), x); }
VN_INLINE float float_sigmoid(float x) { return (float)(1 / (1 + wide_exp(-x))); }

VN_INLINE float float_sinh(float x) {
    const double t = wide_expm1(fabsf(x));
    return copysignf((float)(0.5 * (t + t / (t + 1))), x);
}

VN_INLINE float float_cosh(float x) {
    const double t = wide_exp(x);
    return (float)(0.5 * t + 0.5 / t);
}

/* log(x + lost) = *k log(2) + result, for a normal x > 0 and what rounding x left out. */
VN_INLINE double log_parts(double x, double lost, double *k) {
    const double m = mantissa_near_one(x, k);
    const double z = ((m - 1) + lost) / (m + 1); /* `lost` matters only where m is x */
    return z * SERIES(z * z, 2, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15);
}

VN_INLINE double wide_log(double x, double lost) {
    double k = 0;
    const double rest = log_parts(x, lost, &k);
    return k * M_LN2 + rest;
}

VN_INLINE double wide_log2(double x) {
    double k = 0;
    const double rest = log_parts(x, 0, &k);
    return k + rest * M_LOG2E;
}

VN_INLINE double wide_log1p(double x) { return wide_log(1 + x, x < 0.25 ? x - ((1 + x) - 1) : 0); }

VN_INLINE float float_log(float x) { return (float)wide_log(x, 0); }
VN_INLINE float float_log2(float x) { return (float)wide_log2(x); }
VN_INLINE float float_log10(float x) { return (float)(wide_log(x, 0) * M_LOG10E); }
VN_INLINE float float_log1p(float x) { return copysignf((float)wide_log1p(x), x); }
VN_INLINE float float_acosh(float x) { return (float)wide_log(x + sqrt((double)x * x - 1), 0); }

VN_INLINE float float_asinh(float x) {
    const double size = fabsf(x);
    const float large = (float)wide_log(size + sqrt(size * size + 1), 0);
    return fabsf(x) < 0x1p-13f ? x : copysignf(large, x); /* then x^3 is lost beside x */
}

VN_INLINE float float_atanh(float x) {
    const double size = fabsf(x);
    const float large = (float)(0.5 * wide_log((1 + size) / (1 - size), 0));
    return fabsf(x) < 0x1p-13f ? x : copysignf(large, x);
}

VN_INLINE float float_pow(float x, float y) {
    const double t = y * wide_log2(fabsf(x)), capped = t > 200 ? 200 : t;
    const double_bits whole = {y + DOUBLE_SHIFT};
    const double_bits size = {wide_exp2(capped < -200 ? -200 : capped)};
    const double flipped = (double_bits){.bits = size.bits | whole.bits << 63}.value;
    const double of_negative = whole.value - DOUBLE_SHIFT == y ? flipped : NAN;
    return y == 2 ? x * x : (float)((double)x < 0 ? of_negative : size.value);
}

VN_INLINE float float_logaddexp(float x, float y) {
    const double gap = fabs((double)x - y);
    return (float)((x > y ? x : y) + wide_log1p(wide_exp2((gap < 200 ? gap : 200) * -M_LOG2E)));
}

/* The whole quotient has few enough bits for each step to be exact. */
VN_INLINE float float_fmod(float x, float y) {
    const double a = fabsf(x), b = fabsf(y), rest = a - ((a / b + DOUBLE_SHIFT) - DOUBLE_SHIFT) * b;
    return copysignf((float)(rest < 0 ? rest + b : rest), x);
}

VN_INLINE float float_remainder(float x, float y) {
    const float rest = float_fmod(x, y);
    return rest == 0 ? copysignf(0, y) : (rest < 0) != (y < 0) ? rest + y : rest;
}

VN_INLINE float float_hypot(float x, float y) { return (float)sqrt((double)x * x + (double)y * y); }

/* sin(x + phase pi). The first part of pi has 33 bits, so its product with `turns` is exact. */
VN_INLINE double wide_sin(double x, double phase) {
    const double_bits shifted = {(x * M_1_PI + phase) + DOUBLE_SHIFT};
    const double turns = (shifted.value - DOUBLE_SHIFT) - phase;
    const double r = (x - turns * 0x1.921fb544p+1) - turns * 0x1.0b4611a626331p-33;
    const double_bits sine = {r * SERIES(r * r, 1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880,
                                         -1. / 39916800, 1. / 6227020800, -1. / 1307674368000)};
    return (double_bits){.bits = sine.bits ^ shifted.bits << 63}.value;
}

VN_INLINE float float_sin(float x) { return (float)wide_sin(x, 0); }
VN_INLINE float float_cos(float x) { return (float)wide_sin(x, 0.5); }

/* erf(x) / x is fitted in x^2 / 8 - 1. From 4 on, erf rounds to 1. */
VN_INLINE float float_erf(float x) {
    const double a = within(x, 4);
    return (float)(a * SERIES(a * a * 0.125 - 1, 3.5353099561954e-01, -1.7657623329329e-01,
                              1.3167512166462e-01, -1.0771044414410e-01, 9.0208837144940e-02,
                              -7.4727812570748e-02, 5.9888903555391e-02, -4.5765787725826e-02,
                              3.3047750256228e-02, -2.2469199937727e-02, 1.4397091965097e-02,
                              -8.6223413586866e-03, 4.7476391993702e-03, -2.5422212206154e-03,
                              1.4372159312613e-03, -6.6221949664614e-04, 1.5876961967528e-04,
                              -7.7758922494169e-05, 9.7256637699242e-05, -3.5566795785811e-05));
}

/* exp(x^2) erfc(x) / t is fitted in t = 1 / (|x| + 3). From 10.5 on, erfc rounds to 0. */
VN_INLINE float float_erfc(float x) {
    const double a = at_most(fabsf(x), 10.5f), t = 1 / (a + 3);
    const double tail =
        wide_exp2(a * a * -M_LOG2E) * t *
        SERIES(t * (54. / 7) - 11. / 7, 1.3031767079599e+00, 9.3121823512711e-01,
               5.0541729768884e-01, 2.0204704328655e-01, 5.3867889186661e-02, 6.2119189633603e-03,
               -1.4143415113589e-03, -5.8605716087830e-04, 2.2845585524086e-05, 4.1084899010002e-05,
               -7.5638619515909e-08, -2.5485005608061e-06);
    return (float)((double)x < 0 ? 2 - tail : tail);
}

#endif
