/* What rounding does to the interval of one element. */
#include "reference/cell.h"

vn_precision vn_precision_of(vn_dtype dtype) {
    switch (vn_dtypes[dtype].part) {
    case VN_FLOAT16: return (vn_precision){0x1p-11L, 0x1p-24L, 65504};
    case VN_BFLOAT16: return (vn_precision){0x1p-8L, 0x1p-133L, 0x1.fep127L};
    case VN_FLOAT32: return (vn_precision){0x1p-24L, 0x1p-149L, FLT_MAX};
    default: return (vn_precision){0x1p-53L, 0x1p-1074L, DBL_MAX};
    }
}

/* Higham's gamma, and where that fails the (1 + u)^n - 1 that it stands for. */
long double vn_roundings(long double count, vn_dtype dtype) {
    const long double plain = count * vn_precision_of(dtype).unit;
    return plain < 0.5L ? plain / (1 - plain) : expm1l(plain);
}

vn_cell vn_cell_between(long double value, long double low, long double high) {
    if (isnan(value) && isnan(low) && isnan(high)) return (vn_cell){value};
    if (low == value && high == value) return (vn_cell){value};
    if (!isfinite(value) || isnan(low) || isnan(high)) return vn_cell_free(value);
    return (vn_cell){value, low < value ? value - low : 0, high > value ? high - value : 0};
}

long double vn_cell_low(vn_cell x) {
    if (x.below > 0) return creall(x.value) - x.below;
    return x.open_zero && x.value == 0 ? -0.0L : creall(x.value);
}

long double vn_cell_high(vn_cell x) {
    if (x.above > 0) return creall(x.value) + x.above;
    return x.open_zero && x.value == 0 ? 0.0L : creall(x.value);
}

/* Two roundings are allowed for, since a step may be done as two: a product with a reciprocal, or
 * with a constant that was rounded another way. Rounding never crosses zero. A real's exponent has
 * no upper limit here; the ops that may overflow say so themselves. */
vn_cell vn_cell_rounded(vn_cell x, vn_dtype dtype) {
    if (x.computed && vn_dtype_is_complex(dtype) &&
        !vn_wide_is_finite(vn_wide_round(x.value, dtype))) {
        /* A disc cannot reach an infinity in one part. */
        return vn_cell_spoils(x, dtype) ? vn_cell_spoilt(x.value, false) : vn_cell_free(x.value);
    }
    if (!x.computed || !vn_dtype_is_floating(dtype) || !vn_wide_is_finite(x.value) ||
        vn_cell_is_free(x))
        return x;
    if (vn_cell_is_point(x) && vn_wide_round(x.value, dtype) == x.value) return x;
    const vn_precision p = vn_precision_of(dtype);
    if (vn_dtype_is_complex(dtype)) {
        x.below = x.above = x.above + 2 * (p.unit * (cabsl(x.value) + x.above) + p.tiny);
        return x;
    }
    const long double value = creall(x.value), low = value - x.below, high = value + x.above;
    x.below += 2 * p.unit * fabsl(low) + p.tiny;
    x.above += 2 * p.unit * fabsl(high) + p.tiny;
    if (low >= 0 && x.below > value) x.below = value;
    if (high <= 0 && x.above > -value) x.above = -value;
    return x;
}

vn_cell vn_cell_either(vn_cell chosen, vn_cell other, vn_dtype dtype) {
    if (vn_cell_is_free(chosen) || vn_cell_is_free(other)) return vn_cell_free(chosen.value);
    if (vn_dtype_is_complex(dtype)) {
        if (!vn_wide_is_finite(chosen.value) || !vn_wide_is_finite(other.value))
            return vn_cell_free(chosen.value);
        const long double radius =
            fmaxl(chosen.above, cabsl(other.value - chosen.value) + other.above);
        return (vn_cell){chosen.value, radius, radius, true, true};
    }
    if (isnan(creall(chosen.value)) != isnan(creall(other.value)))
        return vn_cell_free(chosen.value);
    vn_cell out =
        vn_cell_between(creall(chosen.value), fminl(vn_cell_low(chosen), vn_cell_low(other)),
                        fmaxl(vn_cell_high(chosen), vn_cell_high(other)));
    out.computed = out.open_zero = true;
    return out;
}

/* `to` is not complex. An interval that rounds to several integers straddles a jump. */
static vn_cell convert_ends(vn_cell x, vn_wide value, vn_dtype to) {
    const vn_dtype part = vn_dtypes[to].part;
    const long double low = creall(vn_wide_round(vn_cell_low(x), part));
    const long double high = creall(vn_wide_round(vn_cell_high(x), part));
    vn_cell out = vn_cell_between(creall(value), low, high);
    const bool crosses_zero = vn_cell_low(x) <= 0 && vn_cell_high(x) >= 0;
    if (!vn_dtype_is_floating(to) && (!vn_cell_is_point(out) || (to == VN_BOOL && crosses_zero))) {
        return vn_cell_free(value);
    }
    out.value = value;
    out.computed = !vn_cell_is_point(out);
    out.open_zero = x.open_zero || crosses_zero;
    return out;
}

__attribute__((noinline)) vn_cell vn_cell_convert(vn_cell x, vn_dtype from, vn_dtype to,
                                                  bool rounds) {
    if (from == to && !rounds) return x;
    const vn_wide value = vn_wide_convert(x.value, from, to, rounds);
    const bool narrows =
        vn_dtype_is_floating(to) && vn_dtypes[to].precision < vn_dtypes[from].precision;
    if (vn_dtypes[from].part != vn_dtypes[to].part) x = vn_cell_rounded(x, from);
    if (vn_cell_is_spoilt(x) && vn_dtype_is_floating(to)) {
        const bool drops_a_part = vn_dtype_is_complex(from) && !vn_dtype_is_complex(to);
        return drops_a_part ? vn_cell_free_real_part(x, value)
                            : vn_cell_spoilt(value, !x.open_zero);
    }
    if (vn_cell_is_free(x) || (!vn_dtype_is_floating(from) && !vn_cell_is_point(x)))
        return vn_cell_free(value);
    if (vn_cell_is_point(x))
        return (vn_cell){value, 0, 0, x.computed || (narrows && !rounds), x.open_zero};
    if (!vn_dtype_is_complex(to) && (rounds || !vn_dtype_is_floating(to))) {
        return to == VN_BOOL && vn_dtype_is_complex(from) ? vn_cell_free(value)
                                                          : convert_ends(x, value, to);
    }
    if (vn_dtype_is_complex(to)) {
        const long double moved = value == x.value ? 0 : cabsl(value - x.value);
        if (!isfinite(moved)) return vn_cell_free(value);
        x.below = x.above = vn_cell_radius(x) + moved;
    }
    x.value = value;
    x.computed = true;
    return x;
}

/* The farthest that the rounded ends lie from the rounded value. */
static long double reach(long double value, long double below, long double above, vn_dtype dtype) {
    const long double centre = creall(vn_wide_round(value, dtype));
    const long double low = creall(vn_wide_round(value - below, dtype));
    const long double high = creall(vn_wide_round(value + above, dtype));
    if (low == high) return 0;
    return isfinite(low) && isfinite(high) ? fmaxl(centre - low, high - centre) : INFINITY;
}

double vn_cell_bound(vn_cell x, vn_dtype dtype) {
    if (vn_cell_is_point(x)) return x.open_zero ? -0.0 : 0.0;
    if (vn_cell_is_free(x) || !vn_dtype_is_floating(dtype)) return INFINITY;
    const vn_dtype part = vn_dtypes[dtype].part;
    const long double re = reach(creall(x.value), x.below, x.above, part);
    if (!vn_dtype_is_complex(dtype)) {
        const bool crosses_zero = vn_cell_low(x) <= 0 && vn_cell_high(x) >= 0;
        if (re == 0) return x.open_zero || crosses_zero ? -0.0 : 0.0;
        return (double)re < re ? nextafter((double)re, INFINITY) : (double)re;
    }
    if (isinf(re) || isinf(reach(cimagl(x.value), x.below, x.above, part))) return INFINITY;
    const vn_precision p = vn_precision_of(dtype);
    const long double size = vn_wide_is_finite(x.value) ? cabsl(x.value) : 0;
    return vn_round_up(x.above + 2 * (p.unit * (size + x.above) + p.tiny));
}
