/* The modified Bessel functions of the first kind, of orders 0 and 1. */
#ifndef VN_FORMULAS_BESSEL_H
#define VN_FORMULAS_BESSEL_H

#include "formulas/normal.h"

/* From here on, the least term of the asymptotic series, about exp(-2x), is below the last bit. */
#define VN_BESSEL_ASYMPTOTIC 20

/* I(x), times exp(-|x|) if `scaled`. Both series (DLMF 10.25.2 and 10.40.1) go from their ends. */
VN_ROUTINE double real_bessel_i(double x, int order, int scaled) {
    const double size = fabs(x), sign = order ? copysign(1.0, x) : 1;
    double sum = 1;
    if (size < VN_BESSEL_ASYMPTOTIC) {
        const double half = size / 2;
        for (int k = 12 + (int)(1.3 * size); k > 0; k--)
            sum = 1 + sum * half * half / (k * (k + order));
        if (scaled) sum *= exp(-size);
        return order ? x * (sum / 2) : sum;
    }
    for (int k = size < 100 ? 30 : 10; k > 0; k--) {
        sum = 1 + sum * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k) / size;
    }
    sum = sign * sum * (VN_ROOT_HALF / VN_ROOT_PI) / sqrt(size);
    if (scaled) return sum;
    return size > 1000 ? sign * (double)INFINITY : exp(size / 2) * sum * exp(size / 2);
}

#endif
