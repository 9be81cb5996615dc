/* Small real helpers. Part of double.h. */
#ifndef VN_FORMULAS_REAL_H
#define VN_FORMULAS_REAL_H

#include "formulas/narrow.h"

#define VN_LN2 0x1.62e42fefa39efp-1
#define VN_HALF_PI 0x1.921fb54442d18p+0

VN_FORMULA int real_is_finite(double x) { return fabs(x) < (double)INFINITY; }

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
