/* Numbers of about 106 bits, each the sum of two doubles (Dekker). Part of double.h. */
#ifndef VN_FORMULAS_TWOFOLD_H
#define VN_FORMULAS_TWOFOLD_H

#include "formulas/real.h"

#define VN_LN2_REST 0x1.abc9e3b39803fp-56 /* what VN_LN2 lacks */

typedef struct vn_twofold {
    double high, low;
} vn_twofold;

VN_FORMULA vn_twofold twofold_of(double high, double low) {
    const vn_twofold x = {high, low};
    return x;
}

/* These two are exact, short of overflow and underflow. */
VN_FORMULA vn_twofold twofold_sum(double x, double y) {
    const double sum = x + y, added = sum - x;
    return twofold_of(sum, (x - (sum - added)) + (y - added));
}

VN_FORMULA vn_twofold twofold_product(double x, double y) {
    return twofold_of(x * y, fma(x, y, -(x * y)));
}

VN_FORMULA vn_twofold twofold_add(vn_twofold x, vn_twofold y) {
    const vn_twofold sum = twofold_sum(x.high, y.high);
    return twofold_sum(sum.high, sum.low + (x.low + y.low));
}

VN_FORMULA vn_twofold twofold_multiply(vn_twofold x, vn_twofold y) {
    const vn_twofold product = twofold_product(x.high, y.high);
    return twofold_of(product.high, fma(x.high, y.low, fma(x.low, y.high, product.low)));
}

#endif
