/* The error function's relatives, and the Bessel and zeta functions, in long double. */
#include "reference/functions.h"

#define ROOT_PI (2 / M_2_SQRTPIl)
#define NEGLIGIBLE 0x1p-68L

/* exp(factor x^2) for a factor that is a power of two, without the rounding of the square. */
static long double exp_of_square(long double x, long double factor) {
    if (!(fabsl(x) < 1000)) return expl(factor * x * x);
    const long double head = (float)x;
    return expl(factor * head * head) * expl(factor * (x - head) * (x + head));
}

long double vn_wide_erfcx(long double x) {
    if (x < 10) return exp_of_square(x, 1) * erfcl(x);
    long double fraction = x; /* Laplace's */
    for (int k = 24; k > 0; k--) fraction = x + k / (2 * fraction);
    return 1 / (ROOT_PI * fraction);
}

long double vn_wide_ndtr(long double x) {
    if (x > -1) return erfcl(-x * M_SQRT1_2l) / 2;
    return exp_of_square(x, -0.5L) * vn_wide_erfcx(-x * M_SQRT1_2l) / 2;
}

/* The x >= 0 whose erf is y and whose erfc is q. Newton's steps rise to it from below on erf, and
 * fall to it from above on log erfc. */
static long double invert_erf(long double y, long double q) {
    enum { MOST_STEPS = 40 };
    if (q == 0) return INFINITY;
    long double x = y < q ? y * ROOT_PI / 2 : sqrtl(-logl(q)), step = x;
    for (int i = 0; i < MOST_STEPS && fabsl(step) > 0x1p-40L * x; i++) {
        step = y < q ? (y - erfl(x)) * expl(x * x) : logl(erfcl(x) / q) * vn_wide_erfcx(x);
        x += step * ROOT_PI / 2;
    }
    return x;
}

long double vn_wide_erfinv(long double y) {
    return fabsl(y) <= 1 ? copysignl(invert_erf(fabsl(y), 1 - fabsl(y)), y) : NAN;
}

long double vn_wide_ndtri(long double p) {
    if (!(p >= 0 && p <= 1)) return NAN;
    return copysignl(M_SQRT2l * invert_erf(fabsl(2 * p - 1), 2 * fminl(p, 1 - p)), p - 0.5L);
}

long double vn_wide_scaled_bessel(long double x, int order) {
    const long double size = fabsl(x);
    const bool is_near = size < 30;
    long double term = is_near ? expl(-size) * (order ? size / 2 : 1) : 1 / sqrtl(2 * M_PIl * size);
    long double sum = term;
    for (int k = 1; fabsl(term) > NEGLIGIBLE * sum; k++) {
        term *= is_near ? size * size / (4 * k * (k + order))
                        : (k * (k - 1) + 0.25L - order) / (2 * k * size);
        sum += term;
    }
    return order ? copysignl(sum, x) : sum;
}

/* By Euler and Maclaurin, for q > 0. `pole` is s - 1. */
static long double power_sum(long double s, long double pole, long double q) {
    static const int bernoulli[][2] = {{1, 6},       {-1, 30},      {1, 42}, {-1, 30},
                                       {5, 66},      {-691, 2730},  {7, 6},  {-3617, 510},
                                       {43867, 798}, {-174611, 330}};
    long double sum = 0;
    while (q < 14 + 2 * s) {
        const long double term = powl(q++, -s);
        sum += term;
        if (term <= NEGLIGIBLE * sum) return sum;
    }
    if (isinf(q)) return 0;
    const long double first = powl(q, -s);
    long double weight = first * s / (2 * q);
    sum += first * (q / pole + 0.5L);
    for (int j = 1; j <= 10; j++) {
        sum += weight * bernoulli[j - 1][0] / bernoulli[j - 1][1];
        weight *= (s + 2 * j - 1) * (s + 2 * j) / ((2 * j + 1) * (2 * j + 2) * q * q);
    }
    return sum;
}

long double vn_wide_hurwitz_zeta(long double s, long double q) {
    if (isunordered(s, q) || s < 1) return NAN;
    if (s == 1 || (q <= 0 && q == truncl(q))) return INFINITY;
    if (q > 0) return power_sum(s, s - 1, q);
    if (s != truncl(s) || isinf(s)) return NAN;
    const long double offset = truncl(q) - q, sign = fmodl(s, 2) == 0 ? 1 : -1;
    const long double middle = sign < 0 && offset == 0.5L ? 0
                                                          : power_sum(s, s - 1, 1 - offset) +
                                                                sign * power_sum(s, s - 1, offset);
    return middle - sign * power_sum(s, s - 1, 1 - q);
}

long double vn_wide_riemann_zeta(long double s) {
    if (!(s > -INFINITY)) return NAN;
    if (s >= 0) return s == 1 ? INFINITY : power_sum(s, s - 1, 1);
    int quotient = 0;
    const long double sine = sinl(remquol(s, 2, &quotient) * M_PI_2l) * (quotient % 2 ? -1 : 1);
    if (sine == 0) return 0;
    if (s < -1000) return sine * INFINITY;
    return 2 * powl(2 * M_PIl, s - 1) * sine * tgammal(1 - s) * power_sum(1 - s, -s, 1);
}
