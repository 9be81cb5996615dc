/* The complex exponential and the functions made of it. Special values follow C99 Annex G, and a
 * part overflows only if its true value does. Part of double.h. */
#ifndef VN_FORMULAS_COMPLEX_EXPONENTIAL_H
#define VN_FORMULAS_COMPLEX_EXPONENTIAL_H

#include "formulas/complex_inverse.h"
#include "formulas/twofold.h"

/* z * exp(x) * share for x > 709. exp(x) overflows, but a small part may bring the product back. */
VN_FORMULA vn_complex complex_times_huge_exp(vn_complex z, double x, double share) {
    const double step = exp(709.0), first = step * share;
    const double again = x > 1418 ? step : 1, rest = exp(x - (x > 1418 ? 1418 : 709));
    return complex_of(z.re * first * again * rest, z.im * first * again * rest);
}

VN_ROUTINE vn_complex complex_exp(vn_complex z) {
    if (z.im == 0) return complex_of(exp(z.re), z.im);
    if (!real_is_finite(z.im) && fabs(z.re) == (double)INFINITY) {
        return z.re < 0 ? complex_of(0, copysign(0.0, z.im)) : complex_of(z.re, z.im - z.im);
    }
    const vn_complex turn = complex_of(cos(z.im), sin(z.im));
    if (z.re > 709) return complex_times_huge_exp(turn, z.re, 1);
    const double size = exp(z.re);
    return complex_of(size * turn.re, size * turn.im);
}

/* The angle is kept to 106 bits, so the result is accurate up to an imaginary part of 2^50. */
VN_ROUTINE vn_complex complex_exp2(vn_complex z) {
    if (z.im == 0) return complex_of(exp2(z.re), z.im);
    if (!real_is_finite(z.im) || z.re != z.re) return complex_exp(z);
    const int lift = fabs(z.im) < 0x1p-900 ? 100 : 0; /* off the subnormals */
    const vn_twofold angle =
        twofold_multiply(twofold_of(ldexp(z.im, lift), 0), twofold_of(VN_LN2, VN_LN2_REST));
    const vn_complex turn = complex_multiply(complex_of(cos(angle.high), sin(angle.high)),
                                             complex_of(cos(angle.low), sin(angle.low)));
    const double power = fmin(fmax(z.re, -2200.0), 2200.0), whole = trunc(power);
    const double size = exp2(power - whole);
    return complex_of(ldexp(size * turn.re, (int)whole), ldexp(size * turn.im, (int)whole - lift));
}

VN_ROUTINE vn_complex complex_expm1(vn_complex z) {
    if (z.im == 0) return complex_of(expm1(z.re), z.im);
    const vn_complex w = complex_exp(z);
    if (!(fabs(z.re) < 1) || w.re < 0.5) return complex_of(w.re - 1, w.im);
    const double half = sin(z.im / 2);
    return complex_of(fma(expm1(z.re), cos(z.im), -2 * half * half), w.im);
}

/* Small whole exponents go by multiplication, which keeps exact results exact. */
VN_ROUTINE vn_complex complex_power(vn_complex x, vn_complex y) {
    if (complex_is_zero(y)) return complex_of(1, 0);
    if (complex_is_zero(x)) {
        return y.re > 0 ? complex_of(0, 0) : complex_of((double)NAN, (double)NAN);
    }
    if (y.im != 0 || y.re != rint(y.re) || fabs(y.re) > 100) {
        return complex_exp(complex_multiply(y, complex_log(x)));
    }
    const int count = (int)fabs(y.re);
    const int excess = count > 1 && complex_is_finite(x) ? ilogb(fmax(fabs(x.re), fabs(x.im))) : 0;
    const vn_complex base = complex_scale(x, -excess);
    vn_complex product = base;
    int bit = 64;
    while (bit > count) bit /= 2;
    for (bit /= 2; bit > 0; bit /= 2) {
        product = complex_multiply(product, product);
        if (count & bit) product = complex_multiply(product, base);
    }
    if (y.re < 0) product = complex_divide(complex_of(1, 0), product);
    return complex_scale(product, excess * (int)y.re);
}

VN_ROUTINE vn_complex complex_sinh(vn_complex z) {
    if (z.im == 0) return complex_of(sinh(z.re), z.im);
    if (!real_is_finite(z.im) && z.re == 0) return complex_of(z.re, z.im - z.im);
    if (!real_is_finite(z.im) && fabs(z.re) == (double)INFINITY) {
        return complex_of(fabs(z.re), z.im - z.im);
    }
    const double cosine = cos(z.im), sine = sin(z.im);
    if (!(fabs(z.re) > 709)) return complex_of(sinh(z.re) * cosine, cosh(z.re) * sine);
    return complex_times_huge_exp(complex_of(z.re < 0 ? -cosine : cosine, sine), fabs(z.re), 0.5);
}

VN_ROUTINE vn_complex complex_cosh(vn_complex z) {
    if (z.im == 0) return complex_of(cosh(z.re), z.re == z.re ? copysign(1.0, z.re) * z.im : z.im);
    if (!real_is_finite(z.im) && z.re == 0) return complex_of(z.im - z.im, 0);
    if (!real_is_finite(z.im) && fabs(z.re) == (double)INFINITY) {
        return complex_of(fabs(z.re), z.im - z.im);
    }
    const double cosine = cos(z.im), sine = sin(z.im);
    if (!(fabs(z.re) > 709)) return complex_of(cosh(z.re) * cosine, sinh(z.re) * sine);
    return complex_times_huge_exp(complex_of(cosine, z.re < 0 ? -sine : sine), fabs(z.re), 0.5);
}

/* The divisor is a sum of squares, so nothing cancels near a pole. */
VN_ROUTINE vn_complex complex_tanh(vn_complex z) {
    if (z.im == 0) return complex_of(tanh(z.re), z.im);
    if (!real_is_finite(z.im) && z.re == 0) return complex_of(z.re, z.im - z.im);
    if (!real_is_finite(z.im) && fabs(z.re) == (double)INFINITY) {
        return complex_of(copysign(1.0, z.re), copysign(0.0, z.im));
    }
    const double cosine = cos(z.im), sine = sin(z.im);
    if (fabs(z.re) > 22 && real_is_finite(z.im)) {
        const double small = exp(-fabs(z.re));
        return complex_of(copysign(1.0, z.re), 4 * sine * cosine * small * small);
    }
    const double rise = sinh(z.re), divisor = fma(rise, rise, cosine * cosine);
    return complex_of(rise * sqrt(fma(rise, rise, 1.0)) / divisor, sine * cosine / divisor);
}

/* With t = exp(-|re|), the squared modulus of the divisor is (1 - t)^2 + 4t cos(im / 2)^2. */
VN_ROUTINE vn_complex complex_sigmoid(vn_complex z) {
    if (z.im == 0) return complex_of(real_sigmoid(z.re), z.im);
    if (fabs(z.re) == (double)INFINITY) return complex_of(z.re > 0, 0);
    const double t = exp(-fabs(z.re)), cosine = cos(z.im), sine = t * sin(z.im);
    if (t < 0.25) {
        const double divisor = 1 + t * (2 * cosine + t);
        return complex_of((z.re < 0 ? t * (cosine + t) : 1 + t * cosine) / divisor, sine / divisor);
    }
    const double gap = -expm1(-fabs(z.re)), half = cos(z.im / 2);
    const double divisor = fma(gap, gap, 4 * t * half * half);
    const double above_half = gap * (1 + t) / (2 * divisor);
    if (z.re >= 0 || above_half < 0.25) {
        return complex_of(0.5 + copysign(above_half, z.re), sine / divisor);
    }
    return complex_of(t * fma(2 * half, half, -gap) / divisor, sine / divisor);
}

#endif
