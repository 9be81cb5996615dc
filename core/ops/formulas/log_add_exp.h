/* log(exp(x) + exp(y)). Where the exponentials add up to nearly 1, as probabilities do, the usual
 * formula is left with rounding errors alone, so there they are taken to twice the precision.
 * Part of double.h. */
#ifndef VN_OPS_FORMULAS_LOG_ADD_EXP_H
#define VN_OPS_FORMULAS_LOG_ADD_EXP_H

#include "ops/formulas/twofold.h"

/* exp(x) - 1 for |x| < 0.35: the series at x / 64, and then six doublings of the argument. */
VN_FORMULA vn_twofold twofold_small_expm1(vn_twofold x) {
    const int doublings = fabs(x.high) < 0.005 ? 0 : 6;
    if (doublings > 0) x = twofold_of(x.high / 64, x.low / 64);
    /* Times 11! the coefficients are whole numbers. The first few terms need no second half. */
    vn_twofold sum = twofold_of(x.high * (x.high * (x.high * (x.high + 11) + 110) + 990) + 7920, 0);
    double coefficient = 7920;
    for (int k = 7; k > 1; k--) {
        coefficient *= k;
        sum = twofold_add(twofold_multiply(sum, x), twofold_of(coefficient, 0));
    }
    const double share = sum.high / coefficient, rest = fma(-share, coefficient, sum.high);
    sum = twofold_multiply(twofold_of(share, (rest + sum.low) / coefficient), x);
    for (int i = 0; i < doublings; i++) {
        sum = twofold_add(twofold_multiply(sum, sum), twofold_of(2 * sum.high, 2 * sum.low));
    }
    return sum;
}

/* exp(x) - less, for x from -800 to 0 and a `less` of 0 or 1. */
VN_ROUTINE vn_twofold twofold_exp_less(double x, double less) {
    const double octaves = rint(x / VN_LN2), scale = ldexp(1.0, (int)octaves);
    const vn_twofold near = twofold_of(fma(-octaves, VN_LN2, x), -octaves * 0x1.7b57a079a1934p-111);
    const vn_twofold grown =
        twofold_small_expm1(twofold_add(near, twofold_product(-octaves, VN_LN2_REST)));
    return twofold_add(twofold_of(scale * grown.high, scale * grown.low),
                       twofold_sum(scale, -less));
}

/* The usual formula serves unless its result is less than `margin` times what it added. */
VN_ROUTINE double real_log_add_exp(double x, double y, double margin) {
    const double large = x > y ? x : y, small = x > y ? y : x;
    if (x != x || y != y) return x + y;
    if (!real_is_finite(large) || !(small - large > -800)) return large + 0;
    const vn_twofold gap = twofold_sum(small, -large);
    const double ratio = exp(gap.high), added = log1p(ratio);
    const vn_twofold sum = twofold_sum(large, added);
    const double usual = sum.high + (sum.low + ratio * gap.low / (1 + ratio));
    if (large >= 0 || fabs(usual) >= margin * added) return usual;
    const vn_twofold excess = twofold_add(twofold_exp_less(large, 1), twofold_exp_less(small, 0));
    return log1p(excess.high) + excess.low / (1 + excess.high);
}

#endif
