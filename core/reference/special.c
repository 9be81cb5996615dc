/* The real functions that the C library lacks, or has only for its own types. */
#include <mpfr.h>

#include "reference/cell.h"

long double vn_wide_next(long double x, long double y, vn_dtype dtype) {
    x = creall(vn_wide_round(x, dtype));
    y = creall(vn_wide_round(y, dtype));
    const vn_precision p = vn_precision_of(dtype);
    if (isunordered(x, y)) return NAN;
    if (x == y) return y;
    if (x == 0) return copysignl(vn_wide_ulp(0, dtype), y);
    if (isinf(x)) return copysignl(p.largest, x);
    const long double size = fabsl(x), under = nextafterl(size, 0);
    const long double next =
        (y > x) == (x > 0) ? size + vn_wide_ulp(size, dtype) : size - vn_wide_ulp(under, dtype);
    return creall(vn_wide_round(copysignl(next, x), dtype));
}

static long double settled_log_add_exp(long double large, long double small) {
    MPFR_DECL_INIT(a, 256);
    MPFR_DECL_INIT(b, 256);
    mpfr_set_ld(a, large, MPFR_RNDN);
    mpfr_set_ld(b, small, MPFR_RNDN);
    mpfr_expm1(a, a, MPFR_RNDN);
    mpfr_exp(b, b, MPFR_RNDN);
    mpfr_add(a, a, b, MPFR_RNDN);
    const long double excess = mpfr_get_ld(a, MPFR_RNDN);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); /* the thread may end at any time */
    return log1pl(excess);
}

long double vn_wide_log_add_exp(long double x, long double y) {
    if (isunordered(x, y)) return NAN;
    const long double large = fmaxl(x, y), small = fminl(x, y);
    if (isinf(large)) return large;
    if (fabsl(large) > 1) return large + log1pl(expl(small - large));
    const long double term = expl(small), excess = expm1l(large) + term;
    return fabsl(excess) < term / 32 ? settled_log_add_exp(large, small) : log1pl(excess);
}

long double vn_wide_log_gamma(long double x) {
    int sign = 0;
    return lgammal_r(x, &sign);
}

enum { MOST_ORDER = 170 };

/* Stirling's series, differentiated, after the recurrence has carried a positive x far out. */
static long double polygamma_above_zero(long double x, int n) {
    static const int bernoulli[][2] = {{1, 6}, {-1, 30}, {1, 42}, {-1, 30}, {5, 66}, {-691, 2730}};
    long double sum = 0;
    while (x < 30 + 4 * n) sum += tgammal(n + 1) / powl(x++, n + 1);
    sum += (n == 0 ? -logl(x) : tgammal(n) / powl(x, n)) + tgammal(n + 1) / (2 * powl(x, n + 1));
    for (int k = 1; k <= 6; k++) {
        const long double weight = tgammal(2 * k + n) / tgammal(2 * k + 1) / bernoulli[k - 1][1];
        sum += bernoulli[k - 1][0] * weight / powl(x, 2 * k + n);
    }
    return n % 2 ? sum : -sum;
}

/* The derivatives of cot are polynomials in it, since the first is -(1 + cot^2). */
static long double cot_derivative(long double angle, int n) {
    long double terms[MOST_ORDER + 3] = {0, 1}, value = 0;
    for (int order = 1; order <= n; order++) {
        long double before = 0;
        for (int k = 0; k <= order + 1; k++) {
            const long double next = -((k - 1) * before + (k + 1) * terms[k + 1]);
            before = terms[k];
            terms[k] = next;
        }
    }
    for (int k = n + 1; k >= 0; k--) value = value / tanl(angle) + terms[k];
    return value;
}

long double vn_wide_polygamma(long double x, long double order) {
    if (isnan(x) || x == -INFINITY || !(order >= 0 && order <= MOST_ORDER)) return NAN;
    const int n = (int)order;
    if (x > 0) return polygamma_above_zero(x, n);
    if (x == rintl(x)) return n % 2 ? INFINITY : x == 0 ? -1 / x : NAN;
    const long double mirrored = polygamma_above_zero(1 - x, n);
    return (n % 2 ? -mirrored : mirrored) -
           powl(M_PIl, n + 1) * cot_derivative(M_PIl * (x - rintl(x)), n);
}
