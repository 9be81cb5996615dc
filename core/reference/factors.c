/* Products in any order. Each factor that is not a power of two rounds once, so the bound is
 * gamma(t) times the product. Some order multiplies all the large factors first, and another all
 * the small ones: where the first may overflow nothing is known, and what the second may lose to
 * underflow grows by the large ones. */
#include "reference/cell.h"

vn_factors vn_factors_new(vn_dtype dtype) {
    return (vn_factors){.dtype = dtype, .product = 1, .rising = 1, .falling = 1, .reach = 1};
}

static vn_wide scaled(vn_wide z, int64_t exponent) {
    const int within = (int)vn_min(vn_max(exponent, -4 * LDBL_MAX_EXP), 4 * LDBL_MAX_EXP);
    return vn_wide_of(ldexpl(creall(z), within), ldexpl(cimagl(z), within));
}

static void multiply_by(vn_factors *f, vn_wide factor) {
    if (f->count == 0) {
        f->product = factor;
    } else {
        vn_wide_apply(VN_MAP_multiply, f->dtype, f->product, factor, &f->product);
    }
    if (!vn_wide_is_finite(f->product) || f->product == 0) return;
    const int excess = ilogbl(fmaxl(fabsl(creall(f->product)), fabsl(cimagl(f->product))));
    f->product = scaled(f->product, -excess);
    f->exponent += excess;
}

void vn_factors_add(vn_factors *f, vn_cell factor) {
    const long double size = vn_wide_size(factor.value), radius = vn_cell_radius(factor);
    multiply_by(f, factor.value);
    f->count++;
    f->is_unconstrained |= isinf(radius);
    f->must_be_nonfinite |= vn_cell_spreads_nan(factor, f->dtype);
    f->has_nan |= isnan(size);
    f->open_zero |= factor.open_zero && size == 0;
    if (!isfinite(size) || size + radius == 0) {
        f->reach *= size;
        return;
    }
    int exponent = 0;
    const bool is_plain = radius == 0 && cimagl(factor.value) == 0;
    f->live += !is_plain || frexpl(size, &exponent) != 0.5L;
    f->fractional |= !is_plain || size != floorl(size);
    f->near_zero |= radius >= size;
    if (radius < size) f->share += (1 + f->share) * radius / size;
    f->reach *= size + radius;
    f->rising *= fmaxl(size + radius, 1);
    f->falling *= fminl(fmaxl(size - radius, 0), 1);
}

vn_cell vn_factors_product(const vn_factors *f) {
    const vn_dtype carrier = vn_dtype_arithmetic(f->dtype);
    const vn_precision p = vn_precision_of(carrier);
    const bool is_complex = vn_dtype_is_complex(f->dtype);
    const vn_wide value = scaled(f->product, f->exponent);
    if (f->must_be_nonfinite && (f->is_unconstrained || f->count > 1))
        return vn_cell_nonfinite(value, false);
    if (f->is_unconstrained) return vn_cell_unconstrained(value);
    if (f->has_nan && !is_complex) return (vn_cell){value, 0, 0, true, true};

    /* A complex product is within sqrt(5) roundings of its modulus (Brent, Percival, Zimmermann).
     * Powers of two do not keep it exact, since its smaller part may underflow alone. */
    const bool only_scaled = f->count == 1 || f->live <= (is_complex ? 0 : 1);
    const bool exact = only_scaled || (!f->fractional && f->rising * p.unit <= 1);
    const long double own =
        exact ? 0 : vn_roundings((long double)f->live * (is_complex ? 3 : 1), carrier);
    const bool may_vanish = f->count > 1 && f->falling * (1 - own) * p.unit < p.tiny;
    if (f->count > 1 && f->rising * (1 + own) > p.largest) {
        vn_cell out = vn_cell_unconstrained(value); /* a NaN would take a zero too */
        if (!may_vanish && isnormal(creall(f->product)) && vn_may_rule_out_nan(f->dtype))
            out.notes = VN_NOTE_NEVER_NAN;
        return out;
    }
    if (!vn_wide_is_finite(value)) {
        const bool agreed = f->count == 1 || (!is_complex && !may_vanish);
        return agreed ? (vn_cell){value, 0, 0, true, false} : vn_cell_unconstrained(value);
    }
    const long double size = vn_wide_size(value);
    long double radius =
        f->near_zero ? f->reach * (1 + own) + size : size * (f->share + own * (1 + f->share));
    if (may_vanish && (f->product != 0 || f->near_zero))
        radius += (long double)f->count * p.tiny * f->rising * (1 + own) * (1 + is_complex);
    return (vn_cell){value, radius, radius, true, f->open_zero || f->near_zero || is_complex};
}
