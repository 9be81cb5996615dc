/* The zeta functions of Riemann and Hurwitz, for real arguments. */
#ifndef VN_FORMULAS_ZETA_H
#define VN_FORMULAS_ZETA_H

#include "formulas/gamma.h"
#include "formulas/normal.h"

#define VN_PI_SHORTFALL 3.8981718325193755e-17 /* the share of pi that its double lacks */

/* The sum of (q + k)^-s over k = 0, 1, ... for q > 0, continued below s = 1. `excess` is s - 1,
 * which a caller may know better than s. */
VN_ROUTINE double real_zeta_sum(double s, double excess, double q) {
    double total = 0, lost = 0, sum = 0;
    int k = 0;
    for (; q + k < 12 + 2 * s; k++) {
        const double term = pow(q + k, -s);
        sum = real_running_sum(&total, &lost, term);
        if (term <= 0x1p-60 * sum) return sum;
    }
    const double far = q + k, power = pow(far, -excess);
    if (power == 0) return sum;
    return sum + (power / excess + power * real_euler_maclaurin(s, far));
}

/* As SciPy's: defined for s > 1, and for a negative q only when s is whole. */
VN_ROUTINE double real_zeta(double s, double q) {
    if (!(s >= 1) || q != q) return (double)NAN;
    if (s == 1 || (q <= 0 && q == floor(q))) return (double)INFINITY;
    if (q > 0) return real_zeta_sum(s, s - 1, q);
    if (s != floor(s) || !real_is_finite(s)) return (double)NAN;
    const double positive = real_zeta_sum(s, s - 1, q - floor(q));
    const double negative = real_zeta_sum(s, s - 1, ceil(q) - q);
    const double beyond = real_zeta_sum(s, s - 1, 1 - q);
    if (fmod(s, 2) == 0) return (positive + negative) - beyond;
    return (q - floor(q) == 0.5 ? 0 : positive - negative) + beyond;
}

/* Below 0 by the functional equation, with the gamma function halved so that it stays finite as
 * long as the result does. */
VN_ROUTINE double real_riemann_zeta(double s) {
    if (s != s || s == -(double)INFINITY) return (double)NAN;
    if (fabs(s) < 0x1p-56) return -0.5;
    if (s > 0) return s == 1 ? (double)INFINITY : real_zeta_sum(s, s - 1, 1);
    const double t = -s, half_turns = rint(t / 2), angle = (t - 2 * half_turns) * VN_HALF_PI;
    const double sine = fmod(half_turns, 2) == 0 ? -sin(angle) : sin(angle);
    if (sine == 0) return 0;
    if (t > 300) return sine * (double)INFINITY;
    const double pi = 2 * VN_HALF_PI, rest = sine * real_zeta_sum(1 + t, t, 1) / (pi * VN_ROOT_PI);
    const double power = pow(pi, -t) * (1 - t * VN_PI_SHORTFALL), h = t / 2;
    if (h < 1) return tgamma(h + 0.5) * power * rest * tgamma(h + 1);
    /* Adding to h could round, and the gamma function would magnify that. */
    return tgamma(h - 0.5) * (h - 0.5) * power * rest * h * tgamma(h);
}

#endif
