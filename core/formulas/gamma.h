/* The logarithm of the gamma function, and its derivatives. Part of double.h. */
#ifndef VN_FORMULAS_GAMMA_H
#define VN_FORMULAS_GAMMA_H

#include "formulas/real.h"

/* libm's lgamma writes a global, and in double it can be 11 ULP off below zero. */
VN_FORMULA double real_log_gamma(double x, int needs_every_bit) {
#ifdef __CUDACC_RTC__
    return lgamma(x);
#else
    int sign = 0;
    return needs_every_bit && x < 0 ? (double)lgammal_r(x, &sign) : lgamma_r(x, &sign);
#endif
}

VN_FORMULA double real_inverse_power(double x, int count) {
    double power = 1;
    for (int i = 0; i < count; i++) power *= x;
    return 1 / power;
}

/* What the sum of (far + k)^-s over k = 0, 1, ... has beyond its integral, over far^(1 - s), by
 * Euler and Maclaurin. */
VN_FORMULA double real_euler_maclaurin(double s, double far) {
    const double bernoulli[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
    const double inverse_square = 1 / (far * far);
    double series = 0;
    for (int j = 8; j > 0; j--) {
        const double growth =
            (s + (2 * j - 2)) * (j > 1 ? s + (2 * j - 3) : 1) / (2 * j * (2 * j - 1));
        series = (series + bernoulli[j - 1]) * growth * inverse_square;
    }
    return series + 0.5 / far;
}

/* The sum of 1 / (x + k)^s over k = 0, 1, ... for x > 0 and a whole s. For s = 1 it is what is left
 * without the divergence: minus the digamma function. */
VN_ROUTINE double real_hurwitz_zeta(double x, int s) {
    const int steps = x < 10 + s ? (int)(11 + s - x) : 0;
    const double far = x + steps, series = real_euler_maclaurin(s, far);
    double sum =
        s == 1 ? series - log(far) : (series + 1.0 / (s - 1)) * real_inverse_power(far, s - 1);
    for (int k = steps - 1; k >= 0; k--) sum += real_inverse_power(x + k, s);
    return sum;
}

/* The derivative of lgamma of order n + 1, for a whole n from 0 to 170. At a pole it is infinite if
 * both sides agree or a zero's sign picks one, and otherwise NaN. */
VN_ROUTINE double real_polygamma(double x, double n) {
    if (x != x || x == -(double)INFINITY || !(n >= 0 && n <= 170)) return (double)NAN;
    const int s = (int)n + 1;
    double factor = -1;
    for (int k = 1; k < s; k++) factor *= -k;
    if (x > 0) return factor * real_hurwitz_zeta(x, s);
    if (x == 0) return factor * real_inverse_power(x, s);
    if (x == floor(x)) return s % 2 ? (double)NAN : (double)INFINITY;
    const double negative = real_hurwitz_zeta(ceil(x) - x, s), beyond = real_hurwitz_zeta(1 - x, s);
    const double positive = real_hurwitz_zeta(x - floor(x), s);
    return factor * (s % 2 ? (positive - negative) + beyond : (positive + negative) - beyond);
}

#endif
