/* The regularised incomplete beta function, and the incomplete gamma functions as its limit for a
 * huge b. Either tail has a small relative error. The methods are those of DiDonato and Morris (ACM
 * TOMS 708), with the saddle-point formula of Lugannani and Rice where both parameters are huge. */
#ifndef VN_FORMULAS_INCOMPLETE_H
#define VN_FORMULAS_INCOMPLETE_H

#include "formulas/normal.h"

#define VN_SADDLE_POINT_FROM 1e7 /* its error is then about 2^-46 */
#define VN_GAMMA_LIMIT_B 0x1p128

enum { VN_STIRLING_FROM = 12, VN_STIRLING_TERMS = 7, VN_MOST_FRACTION_TERMS = 20000 };

/* The coefficient of a^-(2j + 1) in Stirling's series for lgamma. */
VN_FORMULA double real_stirling_term(int j) {
    const double terms[VN_STIRLING_TERMS] = {1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                             1.0 / 1188, -691.0 / 360360, 1.0 / 156};
    return terms[j];
}

/* gamma(a + 1) e^a / a^a, which rises from 1 to about sqrt(2 pi a). */
VN_ROUTINE double real_scaled_factorial(double a) {
    if (a < VN_STIRLING_FROM) return (a < 0.5 ? tgamma(1 + a) : a * tgamma(a)) * exp(a) / pow(a, a);
    double series = 0;
    for (int j = VN_STIRLING_TERMS; j-- > 0;) series = series / a / a + real_stirling_term(j);
    return exp(series / a) * (VN_ROOT_PI / VN_ROOT_HALF) * sqrt(a);
}

/* log(x^a gamma(b + a) / gamma(b)), with an error that is small beside a small a. */
VN_ROUTINE double real_log_rising_power(double b, double a, double x) {
    double sum = 0;
    int k = 0;
    for (; b + k < VN_STIRLING_FROM; k++) sum -= log1p(a / (b + k));
    const double far = b + k, share = a / far, growth = log1p(share);
    for (int j = 0; j < VN_STIRLING_TERMS; j++) {
        sum += real_stirling_term(j) * pow(far, -(2.0 * j + 1)) * expm1(-(2 * j + 1) * growth);
    }
    const double beyond_linear =
        share < 0x1p-60 ? (a - 1) * share / 2 : (far + a - 0.5) * growth - a;
    return sum + beyond_linear + a * log(far * x);
}

/* k in t - log(1 + t) = t^2 (1 + k t) / 2, for |t| <= 1/2. */
VN_FORMULA double real_log_curvature(double t) {
    double sum = 0;
    for (int n = fabs(t) < 0.01 ? 12 : 56; n >= 3; n--) sum = 2.0 / n - t * sum;
    return -sum;
}

/* gap - a log(mean / a), where gap = mean - a. It is never negative. */
VN_FORMULA double real_deviance(double a, double mean, double gap) {
    const double t = gap / a, ratio = mean / a;
    if (fabs(t) <= 0.5) return gap * t * (1 + t * real_log_curvature(t)) / 2;
    return gap - a * (ratio > 0x1p-1000 && ratio < 0x1p1000 ? log(ratio) : log(mean) - log(a));
}

/* `gap` is b x - a (1 - x). b may be infinite. */
VN_ROUTINE double real_saddle_point_tail(double a, double b, double gap, int upper) {
    const double of_b = 1 / (1 + a / b), of_a = 1 / (1 + b / a);
    const double spread = a < b ? sqrt(a * of_b) : sqrt(b * of_a), u = gap / spread;
    if (fabs(u) > 60) return (u > 0) != (upper != 0);
    const double skew =
        (of_b * real_log_curvature(gap / a) / a - of_a * real_log_curvature(-gap / b) / b) * spread;
    const double stretch = sqrt(1 + skew * u), w = u * stretch;
    const double more =
        exp(-w * w / 2) * (VN_ROOT_HALF / VN_ROOT_PI) * -skew / (stretch * (1 + stretch));
    return upper ? real_ndtr(-w) - more : real_ndtr(w) + more;
}

/* The lower tail for x below about the mean, by Lentz's method. y is 1 - x. */
VN_ROUTINE double real_beta_fraction(double a, double b, double x, double y, double gap) {
    const double n = a + b;
    const double weight = exp(-(real_deviance(a, n * x, gap) + real_deviance(b, n * y, -gap)));
    if (weight == 0) return 0;
    double rest = 0, c = 0, d = 0;
    for (int m = 1; m <= VN_MOST_FRACTION_TERMS; m++) {
        const double odd = a + (2 * m - 1), falling = m * ((b - m) * x);
        const double below = m + falling / odd + (a + m) / (odd + 2) * (1 - gap + m * (1 + y));
        if (m == 1) {
            rest = c = below;
            continue;
        }
        const double above = (a + (m - 1)) / odd * ((n + (m - 1)) * x / odd) * falling;
        d = 1 / (below + above * d);
        c = below + above / c;
        rest *= c * d;
        if (fabs(c * d - 1) <= 0x1p-52) break;
    }
    const double fraction = (1 - gap) + n * x / (a + 1) * ((b - 1) * x) / rest;
    const double ratio =
        real_scaled_factorial(n) / real_scaled_factorial(b) / real_scaled_factorial(a);
    const double share = a > b ? b * ((a + 1) / n) : (a + 1) * (b / n);
    return fmin(ratio * share / fraction * weight, 1.0);
}

/* The upper tail for a small a and b x below about 1, where the lower one may be almost 1. */
VN_ROUTINE double real_beta_small_complement(double a, double b, double x) {
    double term = 1, sum = 0;
    for (int n = 1; fabs(term) > 0x1p-60; n++) {
        term *= (n - b) * x / n;
        sum += term / (a + n);
    }
    const double lead = real_log_rising_power(b, a, x) - real_log_rising_power(1, a, 1);
    return -expm1(lead) - exp(lead) * a * sum;
}

/* For positive, finite a and b, and positive x and y = 1 - x, of which the smaller is exact. */
VN_ROUTINE double real_beta_tail(double a, double b, double x, double y, int upper) {
    const vn_twofold mass = twofold_product(a, y);
    const double y_lacks = x < y ? (1 - y) - x : 0;
    const double gap = fma(b, x, -mass.high) - (mass.low + a * y_lacks);
    if (fmin(a, b) >= VN_SADDLE_POINT_FROM) return real_saddle_point_tail(a, b, gap, upper);
    const int mirrors = gap > y - x; /* x is above (a + 1) / (a + b + 2) */
    const double p = mirrors ? b : a, q = mirrors ? a : b, u = mirrors ? y : x;
    const int complements = mirrors != (upper != 0);
    if (complements && p < 0.5) return real_beta_small_complement(p, q, u);
    const double tail = real_beta_fraction(p, q, u, mirrors ? x : y, mirrors ? -gap : gap);
    return complements ? 1 - tail : tail;
}

/* The limits at the edges of the parameters are SciPy's. */
VN_ROUTINE double real_betainc(double a, double b, double x) {
    if (!(a >= 0 && b >= 0 && x >= 0 && x <= 1)) return (double)NAN;
    const int at_zero = a == 0 || !real_is_finite(b), at_one = b == 0 || !real_is_finite(a);
    if (at_zero && at_one) return (double)NAN;
    if (x == 0 || x == 1) return x == 1;
    return at_zero || at_one ? at_zero : real_beta_tail(a, b, x, 1 - x, 0);
}

VN_ROUTINE double real_gamma_tail(double a, double x, int upper) {
    if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || !real_is_finite(a)))) return (double)NAN;
    if (x == 0 || !real_is_finite(a)) return upper;
    if (a == 0 || !real_is_finite(x)) return !upper;
    if (a >= VN_SADDLE_POINT_FROM) return real_saddle_point_tail(a, (double)INFINITY, x - a, upper);
    if (x > 2 * VN_SADDLE_POINT_FROM) return !upper;
    if (x > 0x1p-60) return real_beta_tail(a, VN_GAMMA_LIMIT_B, x / VN_GAMMA_LIMIT_B, 1, upper);
    if (!upper) return fmin(pow(x, a) / tgamma(1 + a), 1.0);
    return a < 1 ? -expm1(a * log(x) - real_log_rising_power(1, a, 1)) : 1;
}

#endif
