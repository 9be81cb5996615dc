/* Small real helpers. Part of double.h. */
#ifndef VN_FORMULAS_REAL_H
#define VN_FORMULAS_REAL_H

#include "formulas/narrow.h"

#define VN_LN2 0x1.62e42fefa39efp-1
#define VN_HALF_PI 0x1.921fb54442d18p+0

VN_FORMULA int real_is_finite(double x) { return fabs(x) < (double)INFINITY; }

/* CUDA's log2 may miss the exponent of a power of two. */
VN_FORMULA double real_log2(double x) {
    int exponent = 0;
    return frexp(x, &exponent) == 0.5 ? exponent - 1 : log2(x);
}

/* CUDA's hypot may be off even where one side is negligible, and so overflow beside the largest
 * value. libm's gives NaN for an infinity beside a signalling NaN. */
VN_FORMULA double real_hypot(double x, double y) {
    const double a = fabs(x), b = fabs(y);
    if (a == (double)INFINITY || b < a * 0x1p-28) return a;
    return b == (double)INFINITY || a < b * 0x1p-28 ? b : hypot(a, b);
}

/* The exponent that frexp gives, and 0 for what is not finite. */
VN_FORMULA double real_exponent(double x) {
    int exponent = 0;
    if (real_is_finite(x)) frexp(x, &exponent);
    return exponent;
}

VN_FORMULA double real_scale(double x, double exponent) {
    const double past_any_exponent = 5000;
    return ldexp(x, (int)fmax(fmin(exponent, past_any_exponent), -past_any_exponent));
}

/* x y + z rounded to odd, so that rounding it to a narrower dtype gives the fused result. */
VN_FORMULA float odd_fused_sum(float x, float y, float z) {
    const double product = (double)x * y, sum = product + z, added = sum - product;
    const double lost = (product - (sum - added)) + (z - added);
    const int hides_loss = (float)sum == sum && (lost < 0 || lost > 0);
    return odd_float_of_double(hides_loss ? sum + copysign(sum * 0x1p-40, lost) : sum);
}

/* The floor of the exact quotient. The rounded quotient's floor is one too high when it was
 * rounded up to a whole number, which the sign of the exact residual shows. */
VN_FORMULA double real_floor_quotient(double x, double y) {
    const double quotient = x / y;
    if (y == 0 || x == 0) return quotient;
    if (!real_is_finite(x)) return x - x;
    const double whole = floor(quotient);
    if (whole != quotient || fabs(whole) > 0x1p53) return whole;
    const double residual = whole == 0 ? x : fma(-whole, y, x);
    return residual != 0 && (residual < 0) != (y < 0) ? whole - 1 : whole;
}

/* The errors of the sum and of the quotient are put back, which keeps it within 2 ULP. */
VN_FORMULA double real_sigmoid(double x) {
    const double small = exp(-fabs(x)), top = x < 0 ? small : 1, bottom = 1 + small;
    const double quotient = top / bottom, lost = small - (bottom - 1);
    return quotient + (fma(-quotient, bottom, top) - quotient * lost) / bottom;
}

/* One step of a running sum whose rounding errors are kept in `*lost` (Knuth's two-sum). It gives
 * the sum so far. `*total` starts at -0 and `*lost` at 0. */
VN_FORMULA double real_running_sum(double *total, double *lost, double term) {
    const double sum = *total + term, added = sum - *total;
    const double error = (*total - (sum - added)) + (term - added);
    *total = sum;
    if (real_is_finite(error)) *lost += error;
    return *lost == 0 ? sum : sum + *lost;
}

#endif
