/* The complex logarithm and the inverse functions. Cuts and special values follow C99 Annex G: on a
 * cut the sign of the zero part picks the side. Part of double.h. */
#ifndef VN_FORMULAS_COMPLEX_INVERSE_H
#define VN_FORMULAS_COMPLEX_INVERSE_H

#include "formulas/complex.h"
#include "formulas/twofold.h"

/* log |z|. Near the unit circle |z|^2 - 1 cancels, so the squares' rounding errors are carried. */
VN_ROUTINE double complex_log_modulus(vn_complex z) {
    if (!complex_is_finite(z)) return complex_modulus(z);
    const double large = fmax(fabs(z.re), fabs(z.im)), small = fmin(fabs(z.re), fabs(z.im));
    if (large >= 0.5 && large < 2) {
        const vn_twofold rest = twofold_add(twofold_product(large, large), twofold_of(-1, 0));
        return log1p(twofold_add(rest, twofold_product(small, small)).high) / 2;
    }
    const int excess = complex_excess(z);
    const vn_complex w = complex_scale(z, -excess);
    return log(hypot(w.re, w.im)) + excess * VN_LN2;
}

VN_FORMULA vn_complex complex_log(vn_complex z) {
    return complex_of(complex_log_modulus(z), atan2(z.im, z.re));
}

/* On an axis the real function is used, which is exact at the powers of its base. */
VN_ROUTINE vn_complex complex_log2(vn_complex z) {
    const vn_complex w = complex_log(z);
    const int on_axis = z.re == 0 || z.im == 0;
    return complex_of(on_axis ? real_log2(fabs(z.re + z.im)) : w.re / VN_LN2, w.im / VN_LN2);
}

VN_ROUTINE vn_complex complex_log10(vn_complex z) {
    const double per_decade = 0.434294481903251827651;
    const vn_complex w = complex_log(z);
    const int on_axis = z.re == 0 || z.im == 0;
    return complex_of(on_axis ? log10(fabs(z.re + z.im)) : w.re * per_decade, w.im * per_decade);
}

/* |1 + z|^2 - 1 is re (2 + re) + im^2, which keeps the bits that 1 + re would drop. */
VN_ROUTINE vn_complex complex_log1p(vn_complex z) {
    if (z.im == 0 && z.re >= -1) return complex_of(log1p(z.re), z.im);
    if (!(fabs(z.re) < 0.5 && fabs(z.im) < 2)) return complex_log(complex_of(1 + z.re, z.im));
    const vn_twofold rest = twofold_add(twofold_product(z.im, z.im), twofold_of(2 * z.re, 0));
    const double excess = twofold_add(rest, twofold_product(z.re, z.re)).high;
    return complex_of(log1p(excess) / 2, atan2(z.im, 1 + z.re));
}

/* What asin and acos share. Their real parts are the two angles of a right triangle with the legs
 * z.re and `.re`, and `.im` is the size of their imaginary parts. With the roots of 1 - z and 1 + z
 * all terms have one sign (Kahan). */
VN_ROUTINE vn_complex complex_arc(vn_complex z) {
    const double x = fabs(z.re), y = fabs(z.im);
    if (x == 0) return complex_of(y == y ? hypot(1.0, y) : 1, asinh(y));
    if (!(x < 0x1p28 && y < 0x1p28)) return complex_of(y, complex_log_modulus(z) + VN_LN2);
    if (x < 1 && y < 0x1p-90) { /* the roots' imaginary parts could underflow */
        const double leg = sqrt(fma(-x, x, 1.0));
        return complex_of(leg, y / leg);
    }
    const vn_complex a = complex_root(complex_of(1 - x, y)), b = complex_root(complex_of(1 + x, y));
    return complex_of(fma(a.re, b.re, a.im * b.im), asinh(fma(a.re, b.im, a.im * b.re)));
}

VN_FORMULA vn_complex complex_asin(vn_complex z) {
    const vn_complex arc = complex_arc(z);
    return complex_of(atan2(z.re, arc.re), copysign(arc.im, z.im));
}

VN_FORMULA vn_complex complex_acos(vn_complex z) {
    const vn_complex arc = complex_arc(z);
    return complex_of(atan2(arc.re, z.re), -copysign(arc.im, z.im));
}

VN_FORMULA vn_complex complex_acosh(vn_complex z) {
    const vn_complex arc = complex_arc(z);
    return complex_of(arc.im, copysign(atan2(arc.re, z.re), z.im == z.im ? z.im : 1));
}

VN_ROUTINE vn_complex complex_atanh(vn_complex z) {
    const double x = fabs(z.re), y = fabs(z.im);
    const double right_angle = y == y ? copysign(VN_HALF_PI, z.im) : y;
    if (complex_is_infinite(z)) return complex_of(copysign(0.0, z.re), right_angle);
    if (x == 0) return complex_of(z.re, atan(z.im));
    if (x != x || y != y) return complex_of(x + y, x + y);
    if (x > 0x1p200 || y > 0x1p200) {
        const double half_size = hypot(x / 2, y / 2);
        return complex_of(z.re / 4 / half_size / half_size, right_angle);
    }
    const double size =
        x == 1 && y < 0x1p-30 ? (VN_LN2 - log(y)) / 2 : log1p(4 * x / fma(1 - x, 1 - x, y * y)) / 4;
    return complex_of(copysign(size, z.re), atan2(2 * z.im, fma(-y, y, fma(-x, x, 1.0))) / 2);
}

#endif
