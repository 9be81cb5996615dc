/* Running products that keep their exponent apart, so that only a result can overflow or vanish and
 * never a step on the way to it. Valid as both C11 and CUDA C++, on the terms of double.h. */
#ifndef VN_FORMULAS_PRODUCT_H
#define VN_FORMULAS_PRODUCT_H

#include "formulas/double.h"

/* The order of a real `prod`. A line is cut into segments, and factor i of a segment goes to strand
 * i % VN_STRANDS. Strands are multiplied in order, then segments. A short line is one strand. */
enum { VN_STRANDS = 32, VN_SHORTEST_STRANDED = 64, VN_SEGMENT = 1 << 16 };

/* `value` times 2 to the power `exponent`. */
typedef struct vn_scaled {
    vn_complex value;
    int64_t exponent;
    int started;
} vn_scaled;

VN_FORMULA vn_scaled empty_product(void) {
    const vn_scaled one = {{1, 0}, 0, 0};
    return one;
}

VN_FORMULA int product_is_tame(double x) { return fabs(x) > 0x1p-400 && fabs(x) < 0x1p400; }

/* The power of two to take out of a number of that size before it is multiplied. */
VN_FORMULA int product_excess(double size) {
    if (product_is_tame(size)) return 0;
    return size == 0 || !real_is_finite(size) ? 0 : ilogb(size);
}

VN_FORMULA double real_unscaled(double x, int64_t exponent) {
    if (exponent == 0) return x;
    if (exponent < -1900) return real_is_finite(x) ? x * 0 : x;
    if (exponent > 2200) return x == 0 ? x : x * (double)INFINITY;
    return ldexp(x, (int)exponent);
}

VN_FORMULA double real_scaled_down(double x, int64_t *exponent) {
    const int excess = product_excess(fabs(x));
    *exponent += excess;
    return excess == 0 ? x : ldexp(x, -excess);
}

VN_FORMULA vn_complex complex_scaled_down(vn_complex z, int64_t *exponent) {
    const int excess = product_excess(fabs(z.re) > fabs(z.im) ? fabs(z.re) : fabs(z.im));
    *exponent += excess;
    return complex_scale(z, -excess);
}

/* Each of these two takes in one factor. */

VN_FORMULA void real_take_factor(vn_scaled *p, double factor) {
    p->value.re = real_scaled_down(p->value.re, &p->exponent);
    p->value.re *= real_scaled_down(factor, &p->exponent);
}

/* The first factor is taken as it is: 1 + 0i times an infinity would hold a NaN. */
VN_FORMULA void complex_take_factor(vn_scaled *p, vn_complex factor) {
    if (p->started) {
        const vn_complex so_far = complex_scaled_down(p->value, &p->exponent);
        factor = complex_multiply(so_far, complex_scaled_down(factor, &p->exponent));
    }
    p->value = factor;
    p->started = 1;
}

VN_FORMULA void real_take_product(vn_scaled *p, const vn_scaled *other) {
    real_take_factor(p, other->value.re);
    p->exponent += other->exponent;
}

VN_FORMULA double real_product(const vn_scaled *p) {
    return real_unscaled(p->value.re, p->exponent);
}

VN_FORMULA vn_complex complex_product(const vn_scaled *p) {
    return complex_of(real_product(p), real_unscaled(p->value.im, p->exponent));
}

#endif
