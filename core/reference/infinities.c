/* Whether a real result that has no bound may be NaN. Beside a pole or after an overflow it may be
 * any number, but a NaN takes more: infinities that cancel, or a zero that meets one. */
#include "reference/rules.h"

enum { PROBES = 3 };

vn_cell vn_cell_overflowed(vn_wide value, long double opposed, vn_dtype dtype) {
    vn_cell out = vn_cell_unconstrained(value);
    if (!vn_may_rule_out_nan(dtype) || !vn_wide_is_finite(value)) return out;
    if (!(opposed <= VN_MOST_OPPOSED * vn_sum_precision(dtype).largest)) return out;
    out.notes = VN_NOTE_NEVER_NAN | VN_NOTE_SUM;
    out.sum_size = vn_round_up(opposed);
    return out;
}

vn_cell vn_cell_infinite_sum(vn_cell sum, long double opposed, uint32_t notes,
                             const vn_precision *p) {
    if (!isinf(creall(sum.value)) || opposed <= vn_least_opposed(p)) return sum;
    sum.notes |= VN_NOTE_SUM | notes;
    sum.sum_size = vn_round_up(opposed);
    return sum;
}

static bool is_overflowed(vn_cell x) {
    return vn_cell_is_unconstrained(x) && x.notes & VN_NOTE_SUM;
}

/* The ends of what the dtype may hold for x, and its least size. False if that may be NaN. */
static bool probe(vn_cell x, vn_dtype dtype, long double *points) {
    long double low = -INFINITY, high = INFINITY;
    if (!vn_cell_is_unconstrained(x)) {
        x = vn_cell_rounded(x, dtype);
        low = creall(vn_wide_round(vn_cell_low(x), dtype));
        high = creall(vn_wide_round(vn_cell_high(x), dtype));
    } else if (!(x.notes & VN_NOTE_NEVER_NAN)) {
        return false;
    } else if (is_overflowed(x) && x.sum_size == 0 && x.value != 0) {
        *(creall(x.value) > 0 ? &low : &high) = 0;
    }
    points[0] = low;
    points[1] = high;
    points[2] = fminl(fmaxl(low, 0), high);
    return !isnan(creall(x.value));
}

static bool may_give_nan(vn_map_id map, vn_dtype dtype, const long double *x,
                         const long double *y) {
    if (map == VN_MAP_floor_divide || (map == VN_MAP_pow && x[0] < 0)) return true;
    for (int at = 0; at < PROBES * PROBES; at++) {
        vn_wide result = 0;
        vn_wide_apply(map, dtype, x[at / PROBES], y[at % PROBES], &result);
        if (vn_wide_has_nan(result)) return true;
    }
    return false;
}

/* The total size of x's terms. Of a sum that may overflow, only those that oppose it count. */
static long double size_of_terms(vn_cell x, const long double *points) {
    return x.notes & VN_NOTE_SUM ? x.sum_size : fmaxl(-points[0], points[1]);
}

__attribute__((noinline)) vn_cell vn_rule_out_nan(vn_map_id map, vn_dtype dtype, vn_cell x,
                                                  vn_cell y, vn_wide value) {
    vn_cell out = vn_cell_unconstrained(value);
    long double xs[PROBES], ys[PROBES];
    if (!probe(x, dtype, xs) || !probe(y, dtype, ys) || may_give_nan(map, dtype, xs, ys))
        return out;
    /* A kernel may add to a sum, or scale it, term by term. */
    const bool has_sum = (x.notes | y.notes) & VN_NOTE_SUM;
    const bool has_overflowed = is_overflowed(x) || is_overflowed(y);
    const long double of_x = size_of_terms(x, xs), of_y = size_of_terms(y, ys);
    if (has_sum && (map == VN_MAP_add || map == VN_MAP_subtract)) {
        const long double sizes = of_x + of_y;
        if (has_overflowed) return vn_cell_overflowed(value, sizes + DBL_MIN, dtype);
        if (isfinite(sizes))
            return vn_cell_overflowed(value, fmaxl(sizes - fabsl(creall(value)), DBL_MIN), dtype);
    } else if (has_overflowed && map == VN_MAP_multiply) {
        return vn_cell_overflowed(value, of_x * of_y, dtype);
    } else if (is_overflowed(x) && map == VN_MAP_divide) {
        return vn_cell_overflowed(value, of_x / fabsl(ys[2]), dtype);
    } else if (is_overflowed(x) && (map == VN_MAP_negative || map == VN_MAP_positive)) {
        return vn_cell_overflowed(value, of_x, dtype);
    }
    out.notes = VN_NOTE_NEVER_NAN;
    return out;
}
