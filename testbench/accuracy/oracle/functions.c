/* The true value of each op that rounds, and an estimate of it in double. */
#include <math.h>
#include <string.h>

#include "oracle.h"

/* For formulas of several steps. The hardest case of sigmoid in float64 is 2^-162 from a tie, and
 * logaddexp loses little more than one precision to cancellation. */
enum { WIDE = 256 };

/* Holds the integer part of any quotient of doubles. */
enum { WHOLE_QUOTIENT = 2112 };

static int exact_reciprocal(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
    return mpfr_ui_div(out, 1, x, mode);
}

/* MPFR gives +infinity for -0, where IEEE 754 keeps the sign. */
static int exact_rsqrt(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
    return mpfr_zero_p(x) ? exact_reciprocal(out, x, mode) : mpfr_rec_sqrt(out, x, mode);
}

static int exact_lgamma(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
    int sign = 0;
    return mpfr_lgamma(out, &sign, x, mode);
}

static int exact_angle(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
    MPFR_DECL_INIT(zero, 2);
    mpfr_set_zero(zero, 1);
    return mpfr_atan2(out, zero, x, mode);
}

/* Near 0 it is 1/2 + tanh(x/2)/2, and the roundings go so that it stays on its side of 1/2 and
 * below 1. */
static int exact_sigmoid(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
    MPFR_DECL_INIT(t, WIDE);
    if (mpfr_cmp_si(x, -1) > 0) {
        mpfr_div_2ui(t, x, 1, MPFR_RNDN);
        mpfr_tanh(t, t, MPFR_RNDZ);
        mpfr_div_2ui(t, t, 1, MPFR_RNDN);
        return mpfr_add_d(out, t, 0.5, mode);
    }
    mpfr_neg(t, x, MPFR_RNDN);
    mpfr_exp(t, t, MPFR_RNDN);
    mpfr_add_ui(t, t, 1, MPFR_RNDN);
    return mpfr_ui_div(out, 1, t, mode);
}

static int exact_logaddexp(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
    if (mpfr_inf_p(x) && mpfr_equal_p(x, y)) return mpfr_set(out, x, mode);
    MPFR_DECL_INIT(t, WIDE);
    mpfr_srcptr larger = mpfr_less_p(x, y) ? y : x;
    mpfr_sub(t, larger == x ? y : x, larger, MPFR_RNDN);
    mpfr_exp(t, t, MPFR_RNDN);
    mpfr_log1p(t, t, MPFR_RNDN);
    return mpfr_add(out, larger, t, mode);
}

static bool signs_differ(mpfr_srcptr x, mpfr_srcptr y) {
    return !mpfr_signbit(x) != !mpfr_signbit(y);
}

static int exact_floor_divide(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
    if (mpfr_inf_p(x) && !mpfr_zero_p(y)) return mpfr_sub(out, x, x, mode);
    if (mpfr_regular_p(x) && mpfr_inf_p(y) && signs_differ(x, y)) return mpfr_set_si(out, -1, mode);
    MPFR_DECL_INIT(quotient, WHOLE_QUOTIENT);
    mpfr_div(quotient, x, y, MPFR_RNDD);
    mpfr_floor(quotient, quotient);
    return mpfr_set(out, quotient, mode);
}

static int exact_remainder(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
    MPFR_DECL_INIT(rest, 64);
    mpfr_fmod(rest, x, y, MPFR_RNDN); /* exact */
    if (mpfr_zero_p(rest)) return mpfr_copysign(out, rest, y, mode);
    return signs_differ(rest, y) ? mpfr_add(out, rest, y, mode) : mpfr_set(out, rest, mode);
}

/* Estimates answer for themselves outside a domain, where libm is slow to report an error. */

static double near_square(double x) { return x * x; }
static double near_reciprocal(double x) { return 1 / x; }
static double near_sqrt(double x) { return x < 0 ? NAN : sqrt(x); }
static double near_rsqrt(double x) { return 1 / near_sqrt(x); }
static double near_angle(double x) { return isnan(x) ? x : signbit(x) ? M_PI : 0; }
static double near_exp(double x) { return x > 200 ? INFINITY : x < -200 ? 0 : exp(x); }
static double near_exp2(double x) { return x > 300 ? INFINITY : x < -300 ? 0 : exp2(x); }
static double near_expm1(double x) { return x > 200 ? INFINITY : expm1(x); }
static double near_log(double x) { return x < 0 ? NAN : log(x); }
static double near_log2(double x) { return x < 0 ? NAN : log2(x); }
static double near_log10(double x) { return near_log(x) * M_LOG10E; }
static double near_log1p(double x) { return x < -1 ? NAN : log1p(x); }
static double near_asin(double x) { return fabs(x) > 1 ? NAN : asin(x); }
static double near_acos(double x) { return fabs(x) > 1 ? NAN : acos(x); }
static double near_sinh(double x) { return fabs(x) > 200 ? x * INFINITY : sinh(x); }
static double near_cosh(double x) { return fabs(x) > 200 ? INFINITY : cosh(x); }
static double near_acosh(double x) { return x < 1 ? NAN : acosh(x); }
static double near_atanh(double x) { return fabs(x) > 1 ? NAN : atanh(x); }
static double near_erfc(double x) { return x > 15 ? 0 : erfc(x); }
static double near_sigmoid(double x) { return 1 / (1 + near_exp(-x)); }

static double near_lgamma(double x) {
    int sign = 0;
    return x <= -0x1p23 ? INFINITY : lgamma_r(x, &sign); /* each such float32 is a pole */
}

enum { ODD = -1, EVEN = 1 };

static const vno_function functions[] = {
    {"add", NULL, mpfr_add},
    {"subtract", NULL, mpfr_sub},
    {"multiply", NULL, mpfr_mul},
    {"divide", NULL, mpfr_div},
    {"floor_divide", NULL, exact_floor_divide},
    {"remainder", NULL, exact_remainder},
    {"pow", NULL, mpfr_pow},
    {"hypot", NULL, mpfr_hypot},
    {"logaddexp", NULL, exact_logaddexp},
    {"atan2", NULL, mpfr_atan2},
    {"square", mpfr_sqr, NULL, near_square},
    {"reciprocal", exact_reciprocal, NULL, near_reciprocal, ODD},
    {"sqrt", mpfr_sqrt, NULL, near_sqrt},
    {"rsqrt", exact_rsqrt, NULL, near_rsqrt},
    {"cbrt", mpfr_cbrt, NULL, cbrt, ODD},
    {"exp", mpfr_exp, NULL, near_exp, 0, ".-+."},
    {"exp2", mpfr_exp2, NULL, near_exp2, 0, ".-+."},
    {"expm1", mpfr_expm1, NULL, near_expm1, 0, "-..."},
    {"log", mpfr_log, NULL, near_log},
    {"log2", mpfr_log2, NULL, near_log2},
    {"log10", mpfr_log10, NULL, near_log10},
    {"log1p", mpfr_log1p, NULL, near_log1p},
    {"sin", mpfr_sin, NULL, sin, ODD},
    {"cos", mpfr_cos, NULL, cos, EVEN, ".--."},
    {"tan", mpfr_tan, NULL, tan, ODD},
    {"asin", mpfr_asin, NULL, near_asin, ODD},
    {"acos", mpfr_acos, NULL, near_acos},
    {"atan", mpfr_atan, NULL, atan, ODD},
    {"sinh", mpfr_sinh, NULL, near_sinh, ODD},
    {"cosh", mpfr_cosh, NULL, near_cosh, EVEN, ".++."},
    {"tanh", mpfr_tanh, NULL, tanh, ODD, "-..-"},
    {"asinh", mpfr_asinh, NULL, asinh, ODD},
    {"acosh", mpfr_acosh, NULL, near_acosh},
    {"atanh", mpfr_atanh, NULL, near_atanh, ODD},
    {"erf", mpfr_erf, NULL, erf, ODD, "-..-"},
    {"erfc", mpfr_erfc, NULL, near_erfc, 0, "-+-."},
    {"lgamma", exact_lgamma, NULL, near_lgamma},
    {"sigmoid", exact_sigmoid, NULL, near_sigmoid, 0, ".-+-"},
    {"angle", exact_angle, NULL, near_angle},
};

const vno_function *vno_function_at(size_t index) {
    const size_t count = sizeof functions / sizeof *functions;
    return index < count ? &functions[index] : vno_special_at(index - count);
}

const vno_function *vno_function_find(const char *name) {
    for (size_t i = 0; vno_function_at(i); i++) {
        if (strcmp(vno_function_at(i)->name, name) == 0) return vno_function_at(i);
    }
    return NULL;
}
