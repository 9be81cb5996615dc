/* The tails of the beta distribution in long double, and of the gamma distribution as its limit. */
#include "reference/functions.h"

#define NEGLIGIBLE 0x1p-66L
#define NEARLY_NORMAL 1e9L /* with both shapes above it, the saddle point is good to 2^-56 */

enum { FAR = 24, MOST_TERMS = 100000 };

static const long double stirling[] = {1 / 12.0L,   -1 / 360.0L,      1 / 1260.0L, -1 / 1680.0L,
                                       1 / 1188.0L, -691 / 360360.0L, 1 / 156.0L};
enum { STIRLING_TERMS = sizeof stirling / sizeof *stirling };

/* lgamma(a) less Stirling's approximation. */
static long double stirling_error(long double a) {
    if (a < FAR) return vn_wide_log_gamma(a) - (a - 0.5L) * logl(a) + a - logl(2 * M_PIl) / 2;
    long double sum = 0, power = a;
    for (int j = 0; j < STIRLING_TERMS; j++, power *= a * a) sum += stirling[j] / power;
    return sum;
}

/* (t - log(1 + t) - t^2 / 2) / t^3, for a small t. */
static long double cubic_part(long double t) {
    long double sum = 0, power = -1;
    for (int n = 3; fabsl(power) > NEGLIGIBLE; n++, power *= -t) sum += power / n;
    return sum;
}

/* a (t - log(1 + t)) for t = excess / a. `mean` is a + excess, without its cancellation. */
static long double divergence(long double a, long double excess, long double mean) {
    const long double t = excess / a;
    return fabsl(t) < 0.25L ? a * t * t * (0.5L + t * cubic_part(t)) : excess - a * logl(mean / a);
}

/* lgamma(b + a) - lgamma(b) + a log x, to the precision of a small a. */
static long double log_growth(long double b, long double a, long double x) {
    long double sum = 0;
    while (b < FAR) sum -= log1pl(a / b++);
    const long double rise = log1pl(a / b);
    long double power = b;
    for (int j = 0; j < STIRLING_TERMS; j++, power *= b * b) {
        sum += stirling[j] / power * expm1l(-(2 * j + 1) * rise);
    }
    return sum + a * logl(b * x) + (a - 0.5L) * rise - divergence(b, a, b + a);
}

/* I_x(a, b) by the even part of the continued fraction DLMF 8.17.22, in Steed's form. */
static long double near_tail(long double a, long double b, long double x, long double y,
                             long double excess) {
    const long double n = a + b;
    const long double exponent = stirling_error(n) - stirling_error(a) - stirling_error(b) -
                                 divergence(a, excess, n * x) - divergence(b, -excess, n * y);
    const long double front = sqrtl(a * b / (2 * M_PIl * n)) * expl(exponent);
    if (front == 0) return 0;
    long double fraction = a * (1 - excess) / (a + 1), change = fraction, d = 0;
    for (int m = 1; m < MOST_TERMS && fabsl(change) > NEGLIGIBLE * fraction; m++) {
        const long double odd = a + (2 * m - 1), both = m * (b - m) * x / odd;
        const long double numerator = (a + (m - 1)) * (n + (m - 1)) * x / odd * both;
        const long double denominator = m + both + (a + m) * (1 - excess + m * (1 + y)) / (odd + 2);
        const long double next = 1 / (denominator + numerator * d);
        change = m == 1 ? numerator * next : -numerator * d * next * change;
        d = next;
        fraction += change;
    }
    return fminl(front / fraction, 1);
}

/* 1 - I_x(a, b) for a small a, by the binomial series under the integral. */
static long double far_tail(long double a, long double b, long double x) {
    long double sum = 0, coefficient = 1;
    for (int k = 1; fabsl(coefficient) > NEGLIGIBLE; k++) {
        coefficient *= x * (k - b) / k;
        sum += coefficient * a / (a + k);
    }
    return -expm1l(log_growth(b, a, x) - log_growth(1, a, 1) + log1pl(sum));
}

static long double saddle_point(long double a, long double b, long double excess) {
    const long double variance = a * b / (a + b), u = excess / sqrtl(variance);
    if (fabsl(u) > 200) return u > 0;
    const long double bend = 2 * variance * sqrtl(variance) *
                             (cubic_part(excess / a) / (a * a) - cubic_part(-excess / b) / (b * b));
    const long double ratio = sqrtl(1 + bend * u), w = u * ratio;
    return vn_wide_ndtr(w) - expl(-w * w / 2) / sqrtl(2 * M_PIl) * bend / (ratio + ratio * ratio);
}

/* I_x(a, b), where y is 1 - x and `excess` is b x - a y. */
static long double lower_tail(long double a, long double b, long double x, long double y,
                              long double excess) {
    if (fminl(a, b) > NEARLY_NORMAL) return saddle_point(a, b, excess);
    if (excess <= y - x) return near_tail(a, b, x, y, excess);
    return b < 0.5L ? far_tail(b, a, y) : 1 - near_tail(b, a, y, x, -excess);
}

long double vn_wide_betainc(long double a, long double b, long double x) {
    if (isunordered(a, b) || isnan(x) || a < 0 || b < 0 || x < 0 || x > 1) return NAN;
    if (a == b && (a == 0 || isinf(a))) return NAN;
    if (x == 0 || x == 1) return fabsl(x);
    if (a == 0 || isinf(b)) return 1;
    if (b == 0 || isinf(a)) return 0;
    return lower_tail(a, b, x, 1 - x,
                      x < 0.5L ? fmal(b, x, fmal(a, x, -a)) : fmal(b, x, -a * (1 - x)));
}

long double vn_wide_gamma_tail(long double a, long double x, bool upper) {
    const long double b = 0x1p3000L; /* beside which the square of any double is nothing */
    if (isunordered(a, x) || a < 0 || x < 0 || (a == x && (a == 0 || isinf(a)))) return NAN;
    if (x == 0 || isinf(a)) return upper;
    if (a == 0 || isinf(x)) return !upper;
    return upper ? lower_tail(b, a, 1, x / b, a - x) : lower_tail(a, b, x / b, 1, x - a);
}
