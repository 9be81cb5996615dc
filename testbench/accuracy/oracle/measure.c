/* One result against its true value. */
#include <float.h>
#include <math.h>

#include "oracle.h"

/* The true value, rounded to odd: an inexact one gets a last bit of 1. It then lies on the right
 * side of every tie and every power of two of a narrower format, so rounding it again is rounding
 * once, for subnormals too. */
static void find_truth(mpfr_ptr truth, const vno_function *function, vno_point point) {
    MPFR_DECL_INIT(x, DBL_MANT_DIG);
    MPFR_DECL_INIT(y, DBL_MANT_DIG);
    mpfr_set_d(x, point.x, MPFR_RNDN);
    mpfr_set_d(y, point.y, MPFR_RNDN);
    const int ternary = function->unary ? function->unary(truth, x, MPFR_RNDZ)
                                        : function->binary(truth, x, y, MPFR_RNDZ);
    if (ternary == 0 || !mpfr_regular_p(truth)) return;
    if (mpfr_get_exp(truth) == mpfr_get_emax()) { /* too large even for MPFR */
        mpfr_set_inf(truth, mpfr_sgn(truth));
    } else if (mpfr_min_prec(truth) < mpfr_get_prec(truth)) {
        (mpfr_sgn(truth) > 0 ? mpfr_nextabove : mpfr_nextbelow)(truth);
    }
}

/* The exponent of the ULP at a finite value. */
static long ulp_exponent(mpfr_srcptr value, const vno_format *format, long least) {
    const long exponent = mpfr_zero_p(value) ? least : mpfr_get_exp(value) - 1;
    return (exponent > least ? exponent : least) - (format->precision - 1);
}

static double round_once(mpfr_srcptr truth, const vno_format *format) {
    if (!mpfr_regular_p(truth)) return mpfr_get_d(truth, MPFR_RNDN);
    MPFR_DECL_INIT(t, 128);
    const long unit = ulp_exponent(truth, format, 2 - format->max_exponent);
    mpfr_mul_2si(t, truth, -unit, MPFR_RNDN);
    mpfr_rint(t, t, MPFR_RNDN);
    mpfr_mul_2si(t, t, unit, MPFR_RNDN);
    if (mpfr_regular_p(t) && mpfr_get_exp(t) > format->max_exponent) mpfr_set_inf(t, mpfr_sgn(t));
    return mpfr_get_d(t, MPFR_RNDN);
}

/* Rounded up, so that it is above a limit only if the error is. */
static double error_of(const vno_rule *rule, double got, mpfr_srcptr truth) {
    MPFR_DECL_INIT(t, DBL_MANT_DIG);
    mpfr_sub_d(t, truth, got, MPFR_RNDA);
    mpfr_mul_2si(t, t, -ulp_exponent(truth, rule->format, rule->least_exponent), MPFR_RNDA);
    return fmin(fabs(mpfr_get_d(t, MPFR_RNDA)), DBL_MAX);
}

vno_fault vno_fault_of(const vno_rule *rule, double got, double rounded, double error) {
    if (isnan(got) || isnan(rounded)) return VNO_WRONG_NAN;
    if (isinf(got) || isinf(rounded)) return VNO_WRONG_INFINITY;
    if (got == 0 && rounded == 0) return VNO_WRONG_ZERO;
    if (error > rule->limit || rule->limit <= 0.5) return VNO_OVER_LIMIT;
    const bool is_absolute = rule->least_exponent == 0;
    const bool is_across = got == 0 && !signbit(got) != !signbit(rounded);
    return is_across && !is_absolute ? VNO_WRONG_ZERO : VNO_NO_FAULT;
}

vno_verdict vno_measure(const vno_rule *rule, vno_point point, char text[VNO_TEXT_SIZE]) {
    /* At least 39 bits beyond the format's, in as few of MPFR's words as that takes. */
    MPFR_DECL_INIT(narrow, 63);
    MPFR_DECL_INIT(wide, 104);
    mpfr_ptr truth = rule->format->size == 8 ? wide : narrow;
    find_truth(truth, rule->function, point);
    const double got = point.got, rounded = round_once(truth, rule->format);
    vno_verdict verdict = {.fault = VNO_NO_FAULT, .rounded = rounded};
    verdict.is_rounded =
        isnan(got) ? isnan(rounded) : got == rounded && !signbit(got) == !signbit(rounded);
    if (isfinite(got) && isfinite(rounded)) verdict.error = error_of(rule, got, truth);
    if (!verdict.is_rounded) {
        verdict.fault = vno_fault_of(rule, got, rounded, verdict.error);
    } else if (verdict.error > rule->limit) {
        verdict.fault = VNO_OVER_LIMIT;
    }
    if (text)
        mpfr_snprintf(text, VNO_TEXT_SIZE, "%.*Rg", rule->format->precision * 3 / 10 + 6, truth);
    return verdict;
}
