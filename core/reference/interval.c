/* What rounding does to the interval of one element. */
#include <float.h>

#include "reference/cell.h"

vn_cell vn_cell_between(long double value, long double low, long double high) {
    if (isnan(value) && isnan(low) && isnan(high)) return (vn_cell){value};
    if (low == value && high == value) return (vn_cell){value};
    if (!isfinite(value) || isnan(low) || isnan(high)) return vn_cell_unconstrained(value);
    return (vn_cell){value, low < value ? value - low : 0, high > value ? high - value : 0};
}

vn_cell vn_cell_stepping(long double value, long double low, long double high) {
    vn_cell out = vn_cell_between(value, low, high);
    if (vn_cell_is_point(out)) return out;
    if (isinf(vn_cell_radius(out))) return vn_cell_unconstrained(value);
    out.notes = VN_NOTE_JUMPED | VN_NOTE_WHOLE_STEPS;
    return out;
}

long double vn_cell_low(vn_cell x) {
    if (x.below > 0) return creall(x.value) - x.below;
    return x.open_zero && x.value == 0 ? -0.0L : creall(x.value);
}

long double vn_cell_high(vn_cell x) {
    if (x.above > 0) return creall(x.value) + x.above;
    return x.open_zero && x.value == 0 ? 0.0L : creall(x.value);
}

void vn_cell_widen(vn_cell *x, long double below, long double above) {
    const long double value = creall(x->value), low = value - x->below, high = value + x->above;
    x->below = low >= 0 ? fminl(x->below + below, value) : x->below + below;
    x->above = high <= 0 && signbit(value) ? fminl(x->above + above, -value) : x->above + above;
}

static vn_cell flushed_below(vn_cell x, long double least, vn_dtype dtype) {
    const long double re = creall(x.value), im = fabsl(cimagl(x.value));
    if (vn_dtype_is_complex(dtype)) {
        const bool is_small = (fabsl(re) - x.above < least && (re != 0 || x.above > 0)) ||
                              (im - x.above < least && im != 0);
        if (is_small && vn_wide_is_finite(x.value)) x.below = x.above = x.above + 2 * least;
        return x;
    }
    const long double low = re - x.below, high = re + x.above;
    const bool positive = high > 0 && low < least, negative = low < 0 && high > -least;
    if (!positive && !negative) return x;
    x.below = fmaxl(x.below, re + (negative ? least : 0));
    x.above = fmaxl(x.above, (positive ? least : 0) - re);
    return x;
}

vn_cell vn_cell_flushed(vn_cell x, vn_dtype dtype) {
    const double least = vn_precision_of(dtype).flushed;
    return least == 0 || x.notes & VN_NOTE_WHOLE_STEPS ? x : flushed_below(x, least, dtype);
}

/* Two roundings are allowed for, since a step may be done as two: a product with a reciprocal, or
 * with a constant that was rounded another way. Rounding never crosses zero. A real's exponent has
 * no upper limit here; the ops that may overflow say so themselves. */
vn_cell vn_cell_rounded(vn_cell x, vn_dtype dtype) {
    if (!vn_dtype_is_floating(dtype)) return x;
    const vn_precision p = vn_precision_of(dtype);
    if (x.notes & VN_NOTE_WHOLE_STEPS && (fabsl(creall(x.value)) + vn_cell_radius(x)) * p.unit <= 1)
        return x;
    if (p.flushed > 0) x = flushed_below(x, p.flushed, dtype);
    if (!x.computed) return x;
    if (vn_dtype_is_complex(dtype) && !vn_wide_is_finite(vn_wide_round(x.value, dtype))) {
        /* A disc cannot reach an infinity in one part. */
        return vn_cell_spreads_nan(x, dtype) ? vn_cell_nonfinite(x.value, false)
                                             : vn_cell_unconstrained(x.value);
    }
    if (!vn_wide_is_finite(x.value) || vn_cell_is_unconstrained(x)) return x;
    if (vn_cell_is_point(x) && vn_wide_round(x.value, dtype) == x.value) return x;
    if (vn_dtype_is_complex(dtype)) {
        x.below = x.above = x.above + 2 * (p.unit * (vn_wide_size(x.value) + x.above) + p.tiny);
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
    if (vn_cell_is_unconstrained(chosen) || vn_cell_is_unconstrained(other))
        return vn_cell_unconstrained(chosen.value);
    vn_cell out;
    if (vn_dtype_is_complex(dtype)) {
        if (!vn_wide_is_finite(chosen.value) || !vn_wide_is_finite(other.value))
            return vn_cell_unconstrained(chosen.value);
        const long double radius =
            fmaxl(chosen.above, vn_wide_size(other.value - chosen.value) + other.above);
        out = (vn_cell){chosen.value, radius, radius};
    } else if (isnan(creall(chosen.value)) != isnan(creall(other.value))) {
        return vn_cell_unconstrained(chosen.value);
    } else {
        out = vn_cell_between(creall(chosen.value), fminl(vn_cell_low(chosen), vn_cell_low(other)),
                              fmaxl(vn_cell_high(chosen), vn_cell_high(other)));
    }
    out.computed = out.open_zero = vn_dtype_is_floating(dtype);
    out.notes = (chosen.notes | other.notes) & VN_NOTE_JUMPED;
    out.terms = chosen.terms;
    return out;
}

/* `to` is not complex. */
static vn_cell convert_ends(vn_cell x, vn_wide value, vn_dtype from, vn_dtype to) {
    const long double first = vn_cell_low(x), last = vn_cell_high(x);
    const long double low = creall(vn_wide_round(first, to)),
                      high = creall(vn_wide_round(last, to));
    const bool crosses_zero = first <= 0 && last >= 0;
    if (to == VN_BOOL) return vn_cell_stepping(creall(value), !crosses_zero, 1);
    if (!vn_dtype_is_floating(to)) {
        const bool wraps = !vn_dtype_is_floating(from) && (low != first || high != last);
        return wraps ? vn_cell_unconstrained(value) : vn_cell_stepping(creall(value), low, high);
    }
    vn_cell out = vn_cell_between(creall(value), low, high);
    out.computed = !vn_cell_is_point(out);
    out.open_zero = x.open_zero || crosses_zero;
    out.notes = x.notes & VN_NOTE_WHOLE_STEPS;
    return out;
}

/* Whether a point lies exactly between two values of a real dtype. If so, it gets a hair's width.
 */
static bool opens_a_tie(vn_cell *x, vn_dtype dtype) {
    const long double value = creall(x->value), hair = fabsl(value) * 0x1p-60L;
    if (!isfinite(value) ||
        vn_wide_round(value - hair, dtype) == vn_wide_round(value + hair, dtype))
        return false;
    x->below = x->above = hair;
    return true;
}

static vn_cell converted(vn_cell x, vn_dtype from, vn_dtype to, bool rounds) {
    const vn_wide value = vn_wide_convert(x.value, from, to, rounds);
    const bool narrows =
        vn_dtype_is_floating(to) && vn_dtypes[to].precision < vn_dtypes[from].precision;
    if (vn_dtypes[from].part != vn_dtypes[to].part) x = vn_cell_rounded(x, from);
    if (vn_cell_must_be_nonfinite(x) && vn_dtype_is_floating(to)) {
        const bool drops_a_part = vn_dtype_is_complex(from) && !vn_dtype_is_complex(to);
        return drops_a_part ? vn_cell_unconstrained_real_part(x, value)
                            : vn_cell_nonfinite(value, x.notes & VN_NOTE_IN_REAL_PART);
    }
    if (vn_cell_is_unconstrained(x)) {
        x.value = value;
        const bool keeps_notes = x.notes & VN_NOTE_NEVER_NAN && vn_may_rule_out_nan(to);
        return keeps_notes ? x : vn_cell_unconstrained(value);
    }
    const bool may_tie =
        vn_model.excuses & VN_EXCUSE_TIES && rounds && vn_dtype_kind(to) == VN_KIND_REAL;
    if (vn_cell_is_point(x) && !(may_tie && opens_a_tie(&x, to))) {
        if (!vn_dtype_is_floating(to)) return (vn_cell){value};
        return (vn_cell){value, 0, 0, x.computed || (narrows && !rounds), x.open_zero};
    }
    if (!vn_dtype_is_complex(to) &&
        (rounds || !vn_dtype_is_floating(to) || !vn_dtype_is_floating(from))) {
        if (to == VN_BOOL && vn_dtype_is_complex(from))
            return vn_cell_stepping(creall(value), 0, 1);
        return convert_ends(x, value, from, to);
    }
    if (!vn_dtype_is_complex(to)) return (vn_cell){value, x.below, x.above, true, x.open_zero};
    const long double moved = value == x.value ? 0 : vn_wide_size(value - x.value);
    if (!isfinite(moved)) return vn_cell_unconstrained(value);
    return (vn_cell){value, vn_cell_radius(x) + moved, vn_cell_radius(x) + moved, true,
                     x.open_zero};
}

__attribute__((noinline)) vn_cell vn_cell_convert(vn_cell x, vn_dtype from, vn_dtype to,
                                                  bool rounds) {
    if (from == to && !rounds) return x;
    vn_cell out = converted(x, from, to, rounds);
    out.notes |= x.notes & VN_NOTE_JUMPED;
    if (vn_dtype_is_floating(to)) out.terms = x.terms;
    return out;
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
    if (vn_cell_must_be_nonfinite(x)) return DBL_MAX;
    x = vn_cell_flushed(x, dtype);
    if (vn_cell_is_point(x)) return x.open_zero ? -0.0 : 0.0;
    /* A truth value that may be either is not judged at all. */
    if (vn_cell_is_unconstrained(x) || dtype == VN_BOOL) return INFINITY;
    if (!vn_dtype_is_floating(dtype))
        return vn_cell_radius(x) < VN_LANE_MOST_INTEGER ? (double)vn_cell_radius(x) : INFINITY;
    const vn_dtype part = vn_dtypes[dtype].part;
    const long double re = reach(creall(x.value), x.below, x.above, part);
    if (!vn_dtype_is_complex(dtype)) {
        const bool crosses_zero = vn_cell_low(x) <= 0 && vn_cell_high(x) >= 0;
        if (re == 0) return x.open_zero || crosses_zero ? -0.0 : 0.0;
        return vn_round_up(re);
    }
    if (isinf(re) || isinf(reach(cimagl(x.value), x.below, x.above, part))) return INFINITY;
    const vn_precision p = vn_precision_of(dtype);
    const long double size = vn_wide_is_finite(x.value) ? vn_wide_size(x.value) : 0;
    return vn_round_up(x.above + 2 * (p.unit * (size + x.above) + p.tiny));
}
