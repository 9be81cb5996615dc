/* The true values of the special functions. The C library has no estimate of most, so MPFR settles
 * every result. Those that MPFR lacks are computed with bits to spare, and are not always rounded
 * correctly within 2^-60 ULP of a tie. */
#include <math.h>

#include "oracle.h"

enum { WORKING = 128 };

/* From here on, an asymptotic series has a term below 2^-WORKING before it diverges. */
enum { ASYMPTOTIC = 64 };

static bool is_negligible(mpfr_srcptr term, mpfr_srcptr sum, int bits) {
    return !mpfr_regular_p(term) || mpfr_get_exp(term) < mpfr_get_exp(sum) - bits;
}

static void root_of_pi(mpfr_ptr out) {
    mpfr_const_pi(out, MPFR_RNDN);
    mpfr_sqrt(out, out, MPFR_RNDN);
}

static int exact_ndtr(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
    MPFR_DECL_INIT(t, WORKING);
    mpfr_sqrt_ui(t, 2, MPFR_RNDN);
    mpfr_div(t, x, t, MPFR_RNDN);
    mpfr_neg(t, t, MPFR_RNDN);
    const int ternary = mpfr_erfc(out, t, mode);
    mpfr_div_2ui(out, out, 1, mode);
    return ternary;
}

/* Far out by DLMF 7.12.1, since erfc would leave even MPFR's range. */
static int exact_erfcx(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
    MPFR_DECL_INIT(square, WORKING);
    MPFR_DECL_INIT(term, WORKING);
    MPFR_DECL_INIT(sum, WORKING);
    mpfr_sqr(square, x, MPFR_RNDN);
    if (mpfr_nan_p(x) || mpfr_cmp_si(x, ASYMPTOTIC) < 0) {
        mpfr_exp(term, square, MPFR_RNDN);
        mpfr_erfc(sum, x, MPFR_RNDN);
        return mpfr_mul(out, term, sum, mode);
    }
    mpfr_set_ui(term, 1, MPFR_RNDN);
    mpfr_set_ui(sum, 1, MPFR_RNDN);
    for (int k = 1; !is_negligible(term, sum, WORKING); k++) {
        mpfr_mul_d(term, term, 0.5 - k, MPFR_RNDN);
        mpfr_div(term, term, square, MPFR_RNDN);
        mpfr_add(sum, sum, term, MPFR_RNDN);
    }
    root_of_pi(term);
    mpfr_mul(term, term, x, MPFR_RNDN);
    return mpfr_div(out, sum, term, mode);
}

/* Newton's method, from x to where erf, or erfc, has the value y. */
static void refine_inverse(mpfr_ptr x, mpfr_srcptr y, bool is_complement) {
    MPFR_DECL_INIT(step, WORKING);
    MPFR_DECL_INIT(t, WORKING);
    do {
        (is_complement ? mpfr_erfc : mpfr_erf)(step, x, MPFR_RNDN);
        mpfr_sub(step, step, y, MPFR_RNDN);
        mpfr_sqr(t, x, MPFR_RNDN);
        mpfr_exp(t, t, MPFR_RNDN);
        mpfr_mul(step, step, t, MPFR_RNDN);
        root_of_pi(t);
        mpfr_mul(step, step, t, MPFR_RNDN);
        mpfr_mul_d(step, step, is_complement ? 0.5 : -0.5, MPFR_RNDN);
        mpfr_add(x, x, step, MPFR_RNDN);
    } while (!is_negligible(step, x, WORKING / 2));
}

/* For q from 0 to 1/2. Bisection finds where Newton's method starts. */
static void inverse_erfc(mpfr_ptr x, mpfr_srcptr q) {
    if (mpfr_zero_p(q)) {
        mpfr_set_inf(x, 1);
        return;
    }
    const long double target = mpfr_get_ld(q, MPFR_RNDN);
    long double low = 0;
    for (int bit = 4; bit > -40; bit--) {
        if (erfcl(low + ldexpl(1, bit)) > target) low += ldexpl(1, bit);
    }
    mpfr_set_ld(x, low, MPFR_RNDN);
    refine_inverse(x, q, true);
}

static int exact_erfinv(mpfr_ptr out, mpfr_srcptr y, mpfr_rnd_t mode) {
    MPFR_DECL_INIT(x, WORKING);
    MPFR_DECL_INIT(q, WORKING);
    mpfr_abs(q, y, MPFR_RNDN);
    mpfr_ui_sub(q, 1, q, MPFR_RNDN);
    if (mpfr_nan_p(q) || mpfr_sgn(q) < 0) {
        mpfr_set_nan(x);
    } else if (mpfr_cmp_d(q, 0.5) < 0) {
        inverse_erfc(x, q);
    } else {
        mpfr_set(x, y, MPFR_RNDN);
        if (!mpfr_zero_p(y)) refine_inverse(x, y, false);
    }
    return mpfr_copysign(out, x, y, mode);
}

static int exact_ndtri(mpfr_ptr out, mpfr_srcptr p, mpfr_rnd_t mode) {
    MPFR_DECL_INIT(x, WORKING);
    MPFR_DECL_INIT(t, WORKING);
    mpfr_mul_2ui(t, p, 1, MPFR_RNDN);
    if (mpfr_nan_p(t) || mpfr_sgn(t) < 0) {
        mpfr_set_nan(x);
    } else if (mpfr_cmp_d(t, 0.5) < 0) {
        inverse_erfc(x, t);
        mpfr_neg(x, x, MPFR_RNDN);
    } else {
        mpfr_sub_ui(t, t, 1, MPFR_RNDN);
        exact_erfinv(x, t, MPFR_RNDN);
    }
    mpfr_sqrt_ui(t, 2, MPFR_RNDN);
    return mpfr_mul(out, x, t, mode);
}

/* The series of I at `size`, without its leading factor: DLMF 10.25.2, or far out 10.40.1. */
static void bessel_series(mpfr_ptr sum, mpfr_srcptr size, long order, bool is_far) {
    MPFR_DECL_INIT(term, WORKING);
    mpfr_set_ui(term, 1, MPFR_RNDN);
    mpfr_set_ui(sum, 1, MPFR_RNDN);
    for (long k = 1; !is_negligible(term, sum, WORKING); k++) {
        if (is_far) {
            mpfr_mul_si(term, term, (2 * k - 1) * (2 * k - 1) - 4 * order, MPFR_RNDN);
            mpfr_div(term, term, size, MPFR_RNDN);
        } else {
            mpfr_mul(term, term, size, MPFR_RNDN);
            mpfr_mul(term, term, size, MPFR_RNDN);
        }
        mpfr_div_si(term, term, is_far ? 8 * k : 4 * k * (k + order), MPFR_RNDN);
        mpfr_add(sum, sum, term, MPFR_RNDN);
    }
}

/* I of order 0 or 1, times exp(-|x|) if `is_scaled`. */
static int bessel(mpfr_ptr out, mpfr_srcptr x, long order, bool is_scaled, mpfr_rnd_t mode) {
    MPFR_DECL_INIT(size, WORKING);
    MPFR_DECL_INIT(sum, WORKING);
    MPFR_DECL_INIT(factor, WORKING);
    mpfr_abs(size, x, MPFR_RNDN);
    if (mpfr_nan_p(x)) return mpfr_set(out, x, mode);
    const bool is_far = mpfr_cmp_si(size, ASYMPTOTIC) >= 0;
    bessel_series(sum, size, order, is_far);
    if (!is_far && order == 1) {
        mpfr_mul(sum, sum, size, MPFR_RNDN);
        mpfr_div_2ui(sum, sum, 1, MPFR_RNDN);
    } else if (is_far && (is_scaled || !mpfr_inf_p(x))) {
        mpfr_const_pi(factor, MPFR_RNDN);
        mpfr_mul(factor, factor, size, MPFR_RNDN);
        mpfr_mul_2ui(factor, factor, 1, MPFR_RNDN);
        mpfr_sqrt(factor, factor, MPFR_RNDN);
        mpfr_div(sum, sum, factor, MPFR_RNDN);
    }
    if (order == 1) mpfr_copysign(sum, sum, x, MPFR_RNDN);
    if (is_far == is_scaled) return mpfr_set(out, sum, mode);
    mpfr_setsign(size, size, is_scaled, MPFR_RNDN);
    mpfr_exp(factor, size, MPFR_RNDN);
    return mpfr_mul(out, sum, factor, mode);
}

#define BESSEL(name, order, is_scaled)                                                             \
    static int name(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {                                \
        return bessel(out, x, order, is_scaled, mode);                                             \
    }

BESSEL(exact_i0, 0, false)
BESSEL(exact_i0e, 0, true)
BESSEL(exact_i1, 1, false)
BESSEL(exact_i1e, 1, true)

static int times_logarithm(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, bool adds_one,
                           mpfr_rnd_t mode) {
    if (mpfr_zero_p(x) && !mpfr_nan_p(y)) return mpfr_set_ui(out, 0, mode);
    MPFR_DECL_INIT(t, WORKING);
    (adds_one ? mpfr_log1p : mpfr_log)(t, y, MPFR_RNDN);
    return mpfr_mul(out, x, t, mode);
}

static int exact_xlogy(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
    return times_logarithm(out, x, y, false, mode);
}

static int exact_xlog1py(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
    return times_logarithm(out, x, y, true, mode);
}

static const vno_function functions[] = {
    {"gamma", mpfr_gamma},
    {"digamma", mpfr_digamma},
    {"zeta", mpfr_zeta},
    {"ndtr", exact_ndtr},
    {"ndtri", exact_ndtri},
    {"erfcx", exact_erfcx},
    {"erfinv", exact_erfinv},
    {"i0", exact_i0},
    {"i0e", exact_i0e},
    {"i1", exact_i1},
    {"i1e", exact_i1e},
    {"xlogy", NULL, exact_xlogy},
    {"xlog1py", NULL, exact_xlog1py},
};

const vno_function *vno_special_at(size_t index) {
    return index < sizeof functions / sizeof *functions ? &functions[index] : NULL;
}
