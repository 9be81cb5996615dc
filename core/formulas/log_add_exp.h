/* log(exp(x) + exp(y)). Where the exponentials add up to nearly 1, as probabilities do, the usual
 * formula is left with rounding errors alone. There they are taken to two doubles each, and if that
 * is not enough, to four. Part of double.h. */
#ifndef VN_FORMULAS_LOG_ADD_EXP_H
#define VN_FORMULAS_LOG_ADD_EXP_H

#include "formulas/twofold.h"

/* The sum of its first `folds` places. Each gathers the rounding errors of the one before. */
typedef struct vn_manifold {
    double at[4];
} vn_manifold;

VN_FORMULA void manifold_add(vn_manifold *sum, int folds, int place, double term) {
    for (; place < folds - 1; place++) {
        const vn_twofold step = twofold_sum(sum->at[place], term);
        sum->at[place] = step.high;
        term = step.low;
    }
    sum->at[folds - 1] += term;
}

VN_FORMULA void manifold_add_product(vn_manifold *sum, int folds, int place, double x, double y) {
    const vn_twofold product = twofold_product(x, y);
    manifold_add(sum, folds, place, product.high);
    if (place + 1 < folds) manifold_add(sum, folds, place + 1, product.low);
}

/* sum + x * y. */
VN_FORMULA vn_manifold manifold_fused(vn_manifold sum, int folds, vn_manifold x, vn_manifold y) {
    for (int i = 0; i < folds; i++) {
        for (int j = 0; i + j < folds; j++) {
            manifold_add_product(&sum, folds, i + j, x.at[i], y.at[j]);
        }
    }
    return sum;
}

VN_FORMULA vn_manifold manifold_of(double x) {
    const vn_manifold whole = {{x, 0, 0, 0}};
    return whole;
}

VN_FORMULA vn_manifold manifold_scale(vn_manifold x, double power_of_two) {
    for (int i = 0; i < 4; i++) x.at[i] *= power_of_two;
    return x;
}

VN_FORMULA vn_manifold manifold_divide(vn_manifold x, int folds, double divisor) {
    vn_manifold quotient = manifold_of(0);
    for (int i = 0; i < folds; i++) {
        quotient.at[i] = (x.at[0] + x.at[1] + x.at[2] + x.at[3]) / divisor;
        manifold_add_product(&x, folds, 0, -quotient.at[i], divisor);
    }
    return quotient;
}

/* exp(x) - 1 for |x| < 0.35: the series at a small share of x, and then doublings of the argument.
 * Times a factorial, the series has whole coefficients. */
VN_FORMULA vn_manifold manifold_expm1(vn_manifold x, int folds) {
    const int doublings = fabs(x.at[0]) < 0x1p-9 ? 0 : 8;
    if (doublings > 0) x = manifold_scale(x, 0x1p-8);
    vn_manifold sum = manifold_of(1);
    double coefficient = 1;
    for (int k = 4 * folds + 1; k > 1; k--) {
        coefficient *= k;
        sum = manifold_fused(manifold_of(coefficient), folds, sum, x);
    }
    sum = manifold_fused(manifold_of(0), folds, manifold_divide(sum, folds, coefficient), x);
    for (int i = 0; i < doublings; i++)
        sum = manifold_fused(manifold_scale(sum, 2), folds, sum, sum);
    return sum;
}

/* exp(x) + exp(y) - 1, for operands from -900 to 1. */
VN_FORMULA vn_twofold manifold_excess(double x, double y, int folds) {
    const double ln2[] = {VN_LN2, VN_LN2_REST, 0x1.7b57a079a1934p-111, -0x1.ace93a4ebe5d1p-165};
    vn_manifold total = manifold_of(-1);
    for (int k = 0; k < 2; k++, x = y) {
        const double octaves = rint(x / VN_LN2), scale = ldexp(1.0, (int)octaves);
        vn_manifold rest = manifold_of(fma(-octaves, VN_LN2, x)); /* exact */
        for (int i = 1; i <= folds && i < 4; i++)
            manifold_add_product(&rest, folds, 0, -octaves, ln2[i]);
        const vn_manifold grown = manifold_scale(manifold_expm1(rest, folds), scale);
        manifold_add(&total, folds, 0, scale);
        for (int i = 0; i < folds; i++) manifold_add(&total, folds, 0, grown.at[i]);
    }
    return twofold_add(twofold_sum(total.at[0], total.at[1]),
                       twofold_sum(total.at[2], total.at[3]));
}

/* The usual formula serves unless its result is less than `margin` times what it added, or has
 * a finer last place than the ratio that it was made of. */
VN_ROUTINE double real_log_add_exp(double x, double y, double margin) {
    const double large = x > y ? x : y, small = x > y ? y : x;
    if (x != x || y != y) return x + y;
    if (!real_is_finite(large) || !(small - large > -800)) return large + 0;
    if (large < 0 && large > -0x1p-1026 && small < -710) { /* scaled, so that 0 gets its sign */
        return (exp(small + 512) * (exp(-512.0) * 0x1p1000) + large * 0x1p1000) * 0x1p-1000;
    }
    const vn_twofold gap = twofold_sum(small, -large);
    const double ratio = exp(gap.high), added = log1p(ratio);
    const vn_twofold sum = twofold_sum(large, added);
    const double usual = sum.high + (sum.low + ratio * gap.low / (1 + ratio));
    const int keeps_digits =
        large < 0 ? fabs(usual) >= margin * added : margin < 1 || ilogb(usual) >= ilogb(ratio);
    if (keeps_digits) return usual;
    const vn_twofold excess = fabs(usual) > 0x1p-40 * added ? manifold_excess(large, small, 2)
                                                            : manifold_excess(large, small, 4);
    return log1p(excess.high) + excess.low / (1 + excess.high);
}

#endif
