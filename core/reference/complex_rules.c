/* How a complex elementwise op carries its operands' discs to its result, which goes by its slope,
 * and what is known where it meets a NaN. */
#include "reference/rules.h"

/* How far the op moves when one operand goes to four points of its circle. Twice that covers the
 * rest of the disc wherever the op is smooth on that scale, and a cut or a pole shows as a leap. */
static long double swing(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, bool of_y,
                         vn_wide value) {
    const long double radius = of_y ? y.above : x.above;
    long double farthest = 0;
    vn_wide step = radius;
    for (int i = 0; i < 4 && radius > 0; i++, step = vn_wide_of(-cimagl(step), creall(step))) {
        vn_wide result = 0;
        vn_wide_apply(map, dtype, of_y ? x.value : x.value + step, of_y ? y.value + step : y.value,
                      &result);
        farthest =
            vn_wide_is_finite(result) ? fmaxl(farthest, vn_wide_size(result - value)) : INFINITY;
    }
    return 2 * farthest;
}

/* The distance from z to the op's nearest pole or branch point. */
static long double clearance(vn_map_id map, vn_wide z) {
    const long double x = fabsl(creall(z)), y = fabsl(cimagl(z));
    switch (map) {
    case VN_MAP_abs:
    case VN_MAP_exp:
    case VN_MAP_exp2:
    case VN_MAP_expm1:
    case VN_MAP_sin:
    case VN_MAP_cos:
    case VN_MAP_sinh:
    case VN_MAP_cosh: return INFINITY;
    case VN_MAP_log1p: return vn_wide_size(z + 1);
    case VN_MAP_asin:
    case VN_MAP_acos:
    case VN_MAP_acosh:
    case VN_MAP_atanh: return hypotl(x - 1, y);
    case VN_MAP_atan:
    case VN_MAP_asinh: return hypotl(x, y - 1);
    case VN_MAP_tan: return hypotl(asinl(cosl(x)), y);
    case VN_MAP_tanh: return hypotl(x, asinl(cosl(y)));
    case VN_MAP_sigmoid: return hypotl(x, 2 * asinl(cosl(y / 2)));
    default: return vn_wide_size(z);
    }
}

static long double complex_radius(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y,
                                  vn_wide value) {
    const vn_precision p = vn_precision_of(dtype);
    const long double size = vn_wide_size(value), own = 2 * p.unit * size + (size > 0 ? p.tiny : 0);
    if (map == VN_MAP_add || map == VN_MAP_subtract) return x.above + y.above;
    if (map == VN_MAP_square) y = x;
    if (map == VN_MAP_multiply || map == VN_MAP_chain || map == VN_MAP_square) {
        if (size > p.largest) return INFINITY; /* a partial product may overflow */
        return vn_wide_size(x.value) * y.above + vn_wide_size(y.value) * x.above +
               x.above * y.above + 2 * own;
    }
    const vn_cell divisor = vn_is_quotient(map) ? y : x;
    if (divisor.above > 0 && 2 * divisor.above > clearance(map, divisor.value)) return INFINITY;
    /* A power goes through exp(y log x), which magnifies the rounding of that product. */
    long double growth = map == VN_MAP_exp2 ? vn_wide_size(x.value) * M_LN2l : 0;
    if (map == VN_MAP_pow && x.value != 0) growth = vn_wide_size(y.value * clogl(x.value));
    return swing(map, dtype, x, y, false, value) + swing(map, dtype, x, y, true, value) +
           2 * (vn_model.ulps + growth) * own;
}

/* A comparison, a test or a rounding of operands that are not exact. */
static vn_cell jump(vn_map_id map, vn_cell x, vn_cell y, vn_wide value) {
    if (!vn_wide_is_finite(x.value) || !vn_wide_is_finite(y.value))
        return vn_cell_unconstrained(value);
    if (map == VN_MAP_equal || map == VN_MAP_not_equal) {
        const bool may_meet = vn_wide_size(x.value - y.value) <= x.above + y.above;
        return may_meet ? vn_cell_stepping(creall(value), 0, 1) : (vn_cell){value};
    }
    if (vn_maps[map].result == VN_RESULT_BOOL) return (vn_cell){value};
    long double steps[2];
    for (int i = 0; i < 2; i++) {
        const long double part = i ? cimagl(x.value) : creall(x.value);
        steps[i] = nearbyintl(part + x.above) - nearbyintl(part - x.above);
    }
    const long double radius = hypotl(steps[0], steps[1]);
    return (vn_cell){value, radius, radius, true, true};
}

static bool is_all_nan(vn_wide z) { return isnan(creall(z)) && isnan(cimagl(z)); }

__attribute__((noinline)) vn_cell vn_complex_rule(vn_map_id map, vn_dtype dtype, vn_cell x,
                                                  vn_cell y, vn_wide value) {
    const bool is_move = vn_class_of(map) == VN_MOVE && map != VN_MAP_abs;
    if (is_move) {
        const long double radius = vn_cell_radius(x) + vn_cell_radius(y);
        return (vn_cell){value, radius, radius, x.computed || y.computed,
                         x.open_zero || y.open_zero};
    }
    x = vn_cell_rounded(x, dtype);
    y = vn_cell_rounded(y, dtype);
    const bool exact = vn_cell_is_point(x) && vn_cell_is_point(y);
    if (vn_class_of(map) == VN_JUMP && map != VN_MAP_sign) {
        return exact ? (vn_cell){value, .open_zero = x.open_zero} : jump(map, x, y, value);
    }
    if (!vn_wide_is_finite(x.value) || !vn_wide_is_finite(y.value) || !vn_wide_is_finite(value)) {
        /* Libraries disagree on products and quotients of infinities, but not on their sums, nor
         * on a NaN in both parts, except in a power. */
        const bool stays_nan =
            is_all_nan(value) && map != VN_MAP_pow && (is_all_nan(x.value) || is_all_nan(y.value));
        const bool agreed = exact && (stays_nan || map == VN_MAP_add || map == VN_MAP_subtract ||
                                      map == VN_MAP_abs);
        return agreed ? (vn_cell){value, 0, 0, true, true} : vn_cell_unconstrained(value);
    }
    const long double radius = complex_radius(map, dtype, x, y, value);
    return (vn_cell){value, radius, radius, true, true};
}

/* A NaN, and nothing that could make the other part an infinity, which may outweigh it. */
static bool is_plain_nan(vn_cell x, vn_dtype dtype) {
    return vn_cell_is_point(x) && vn_cell_spreads_nan(x, dtype) &&
           !vn_wide_has_infinity(vn_wide_round(x.value, dtype));
}

/* Whether no sound result is wholly finite. What must not be finite may be an infinity, which a
 * divisor or exp can turn into 0. */
static bool stays_nonfinite(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y) {
    switch (map) {
    case VN_MAP_add:
    case VN_MAP_subtract:
    case VN_MAP_multiply:
    case VN_MAP_complex: return vn_cell_spreads_nan(x, dtype) || vn_cell_spreads_nan(y, dtype);
    case VN_MAP_divide: return vn_cell_spreads_nan(x, dtype) || is_plain_nan(y, dtype);
    case VN_MAP_positive:
    case VN_MAP_negative:
    case VN_MAP_conj:
    case VN_MAP_abs:
    case VN_MAP_square:
    case VN_MAP_sqrt:
    case VN_MAP_log:
    case VN_MAP_log2:
    case VN_MAP_log10: return vn_cell_spreads_nan(x, dtype);
    case VN_MAP_pow: return false;
    default:
        return (vn_class_of(map) == VN_ELEMENTARY || map == VN_MAP_reciprocal) &&
               is_plain_nan(x, dtype);
    }
}

__attribute__((noinline)) vn_cell vn_rule_after_nan(vn_map_id map, vn_dtype dtype, vn_cell x,
                                                    vn_cell y, vn_wide value) {
    if (map == VN_MAP_isfinite && vn_cell_spreads_nan(x, dtype)) return (vn_cell){0};
    if (map == VN_MAP_real) return vn_cell_unconstrained_real_part(x, value);
    return stays_nonfinite(map, dtype, x, y) ? vn_cell_nonfinite(value, false)
                                             : vn_cell_unconstrained(value);
}
