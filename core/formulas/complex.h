/* Complex arithmetic, without overflow on the way. Part of double.h. */
#ifndef VN_FORMULAS_COMPLEX_H
#define VN_FORMULAS_COMPLEX_H

#include "formulas/real.h"

typedef struct vn_complex {
    double re, im;
} vn_complex;

VN_FORMULA vn_complex complex_of(double re, double im) {
    const vn_complex z = {re, im};
    return z;
}

VN_FORMULA int complex_is_zero(vn_complex z) { return (z.re == 0) & (z.im == 0); }

VN_FORMULA int complex_is_finite(vn_complex z) {
    return real_is_finite(z.re) & real_is_finite(z.im);
}

VN_FORMULA int complex_is_infinite(vn_complex z) {
    return (fabs(z.re) == (double)INFINITY) | (fabs(z.im) == (double)INFINITY);
}

VN_FORMULA double complex_modulus(vn_complex z) { return real_hypot(z.re, z.im); }

/* -x, in a form that the compiler does not see through. */
VN_FORMULA double real_with_other_sign(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits ^= (uint64_t)1 << 63;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* gcc 12 turns a difference of products beside a sum of them into fused instructions, even with
 * contraction off, so both parts are written as sums. */
VN_FORMULA vn_complex complex_multiply(vn_complex x, vn_complex y) {
    return complex_of(x.re * y.re + real_with_other_sign(x.im) * y.im, x.re * y.im + x.im * y.re);
}

VN_FORMULA vn_complex complex_scale(vn_complex z, int exponent) {
    return exponent == 0 ? z : complex_of(ldexp(z.re, exponent), ldexp(z.im, exponent));
}

/* An even power of two to divide a finite z by, after which products of two parts neither overflow
 * nor vanish. It is 0 for all but extreme values. */
VN_FORMULA int complex_excess(vn_complex z) {
    const double size = fabs(z.re) > fabs(z.im) ? fabs(z.re) : fabs(z.im);
    return (size > 0x1p-200 && size < 0x1p200) || size == 0 ? 0 : ilogb(size) / 2 * 2;
}

/* 1 for an infinity and 0 for a finite number, with its sign. */
VN_FORMULA double real_infinite_sign(double x) {
    return copysign(real_is_finite(x) ? 0.0 : 1.0, x);
}

/* A quotient with a zero divisor or a part that is not finite. As in C99 Annex G, a finite number
 * over an infinite one is zero. */
VN_ROUTINE vn_complex complex_divide_special(vn_complex x, vn_complex y) {
    if (complex_is_zero(y)) return complex_of(x.re / fabs(y.re), x.im / fabs(y.re));
    if (y.re != y.re || y.im != y.im) return complex_of(y.re + y.im, y.re + y.im);
    if (complex_is_finite(y)) {
        const vn_complex lost =
            complex_of(real_is_finite(x.re) ? 0 : x.re, real_is_finite(x.im) ? 0 : x.im);
        return complex_multiply(lost, complex_of(y.re, -y.im));
    }
    const vn_complex toward = complex_of(real_infinite_sign(y.re), -real_infinite_sign(y.im));
    const vn_complex product = complex_multiply(complex_scale(x, -1), toward);
    return complex_of(product.re * 0, product.im * 0);
}

/* (a * b + c * d) / 2^exponent, for finite factors of any size. */
VN_ROUTINE double real_scaled_dot(double a, double b, double c, double d, int *exponent) {
    int ea = 0, eb = 0, ec = 0, ed = 0;
    a = frexp(a, &ea), b = frexp(b, &eb), c = frexp(c, &ec), d = frexp(d, &ed);
    const int first = ea + eb, second = ec + ed;
    *exponent = c * d == 0 || (a * b != 0 && first > second) ? first : second;
    if (a * b != 0) a = ldexp(a, first - *exponent);
    if (c * d != 0) c = ldexp(c, second - *exponent);
    const double sum = fma(a, b, c * d), lost = fma(c, d, -(c * d));
    return lost == 0 ? sum : sum + lost;
}

/* Each product has an exponent of its own, so a small part survives beside a huge one. */
VN_ROUTINE vn_complex complex_divide_extreme(vn_complex x, vn_complex y) {
    int of_re = 0, of_im = 0, of_norm = 0;
    const double norm = real_scaled_dot(y.re, y.re, y.im, y.im, &of_norm);
    const double re = real_scaled_dot(x.re, y.re, x.im, y.im, &of_re) / norm;
    const double im = real_scaled_dot(x.im, y.re, -x.re, y.im, &of_im) / norm;
    return complex_of(ldexp(re, of_re - of_norm), ldexp(im, of_im - of_norm));
}

VN_FORMULA int real_is_moderate(double x) {
    return ((fabs(x) > 0x1p-400) | (x == 0)) & (fabs(x) < 0x1p400);
}

VN_FORMULA vn_complex complex_divide(vn_complex x, vn_complex y) {
    if (!complex_is_finite(x) || !complex_is_finite(y) || complex_is_zero(y)) {
        return complex_divide_special(x, y);
    }
    if (y.im == 0) return complex_of(x.re / y.re, x.im / y.re);
    if (!(real_is_moderate(x.re) & real_is_moderate(x.im) & real_is_moderate(y.re) &
          real_is_moderate(y.im))) {
        return complex_divide_extreme(x, y);
    }
    const double norm = fma(y.re, y.re, y.im * y.im);
    const double cross = x.re * y.im; /* with its error put back, z / z has no imaginary part */
    const double im = fma(x.im, y.re, -cross) - fma(x.re, y.im, -cross);
    return complex_of(fma(x.re, y.re, x.im * y.im) / norm, im / norm);
}

VN_FORMULA vn_complex complex_direction(vn_complex z) {
    if (complex_is_zero(z)) return complex_of(0, 0);
    if (z.re != z.re || z.im != z.im) return complex_of(z.re + z.im, z.re + z.im);
    const vn_complex w = complex_is_finite(z)
                             ? complex_scale(z, -complex_excess(z))
                             : complex_of(real_infinite_sign(z.re), real_infinite_sign(z.im));
    const double size = hypot(w.re, w.im);
    return complex_of(w.re / size, w.im / size);
}

/* The larger part of the root comes from a sum of two positive terms and the other by division, so
 * nothing cancels (Kahan). Special values follow C99 Annex G. */
VN_ROUTINE vn_complex complex_root(vn_complex z) {
    if (fabs(z.im) == (double)INFINITY) return complex_of(fabs(z.im), z.im);
    if (z.re == (double)INFINITY) return complex_of(z.re, z.im * 0);
    if (z.re == -(double)INFINITY) return complex_of(fabs(z.im * 0), copysign(z.re, z.im));
    if (!complex_is_finite(z)) return complex_of(z.re + z.im, z.re + z.im);
    if (complex_is_zero(z)) return complex_of(0, z.im);
    const int excess = complex_excess(z);
    const vn_complex w = complex_scale(z, -excess);
    const double major = ldexp(sqrt((fabs(w.re) + hypot(w.re, w.im)) / 2), excess / 2);
    const double minor = fabs(z.im) / (2 * major);
    return z.re >= 0 ? complex_of(major, copysign(minor, z.im))
                     : complex_of(minor, copysign(major, z.im));
}

/* The mirror image in the diagonal, which turns sinh, tanh, asin and atanh into their twins. */
VN_FORMULA vn_complex complex_swap(vn_complex z) { return complex_of(z.im, z.re); }

#endif
