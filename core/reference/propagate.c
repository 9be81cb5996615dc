/* How each elementwise op carries its operands' intervals to its result. A real op is evaluated at
 * the ends of the intervals, and at 0 where they cross it; a complex one goes by its slope. */
#include "reference/cell.h"

#include "ops/elementwise.h"

typedef enum op_class {
    ELEMENTARY, /* allowed a few ULP; what an op is unless it is listed below */
    MOVE,       /* commutes with rounding */
    JUMP,       /* exact, and not continuous */
    BASIC,      /* correctly rounded */
} op_class;

static op_class class_of(vn_map_id map) {
    if (vn_maps[map].result == VN_RESULT_BOOL) return JUMP;
    switch (map) {
    case VN_MAP_negative:
    case VN_MAP_positive:
    case VN_MAP_abs:
    case VN_MAP_minimum:
    case VN_MAP_maximum:
    case VN_MAP_copysign:
    case VN_MAP_real:
    case VN_MAP_imag:
    case VN_MAP_conj:
    case VN_MAP_complex: return MOVE;
    case VN_MAP_sign:
    case VN_MAP_floor:
    case VN_MAP_ceil:
    case VN_MAP_trunc:
    case VN_MAP_rint:
    case VN_MAP_round:
    case VN_MAP_floor_divide: return JUMP;
    case VN_MAP_add:
    case VN_MAP_subtract:
    case VN_MAP_multiply:
    case VN_MAP_divide:
    case VN_MAP_remainder:
    case VN_MAP_square:
    case VN_MAP_reciprocal:
    case VN_MAP_sqrt:
    case VN_MAP_nextafter:
    case VN_MAP_nextafter_float16:
    case VN_MAP_nextafter_bfloat16:
    case VN_MAP_chain:
    case VN_MAP_chain_divide: return BASIC;
    default: return ELEMENTARY;
    }
}

static bool is_quotient(vn_map_id map) {
    return map == VN_MAP_divide || map == VN_MAP_chain_divide;
}
static bool is_settled(vn_cell x) { return vn_cell_is_point(x) && !(x.open_zero && x.value == 0); }

static bool touches_zero(vn_cell x) {
    return !is_settled(x) && vn_cell_low(x) <= 0 && vn_cell_high(x) >= 0;
}

/* The places in an interval where an op can be at its least or greatest. Returns their number. */
static int probes(vn_cell x, long double *places) {
    places[0] = vn_cell_low(x);
    places[1] = vn_cell_high(x);
    places[2] = 0;
    return is_settled(x) ? 1 : places[0] < 0 && places[1] > 0 ? 3 : 2;
}

static vn_cell over_intervals(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y,
                              long double value) {
    if (is_settled(x) && is_settled(y)) return (vn_cell){value};
    long double xs[3], ys[3], low = value, high = value;
    const int x_count = probes(x, xs), y_count = probes(y, ys);
    for (int i = 0; i < x_count * y_count; i++) {
        vn_wide result = 0;
        vn_wide_apply(map, dtype, xs[i / y_count], ys[i % y_count], &result);
        if (isnan(creall(result)) != isnan(value)) return vn_cell_free(value);
        if (creall(result) < low) low = creall(result);
        if (creall(result) > high) high = creall(result);
    }
    return vn_cell_between(value, low, high);
}

/* Whether a pole, a jump or a turn may lie between the places that were probed. */
static bool hides_a_break(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y) {
    if (is_settled(x) && is_settled(y)) return false;
    switch (map) {
    case VN_MAP_divide:
    case VN_MAP_chain_divide:
    case VN_MAP_floor_divide: return touches_zero(y);
    case VN_MAP_reciprocal: return touches_zero(x);
    case VN_MAP_atan2: return touches_zero(x) && vn_cell_low(y) <= 0;
    case VN_MAP_pow:
        return vn_cell_low(x) < 0 &&
               (!vn_cell_is_point(y) || (touches_zero(x) && creall(y.value) < 0));
    case VN_MAP_tan: return x.below + x.above > 1 || tanl(vn_cell_low(x)) > tanl(vn_cell_high(x));
    case VN_MAP_lgamma:
    case VN_MAP_polygamma: return ceill(vn_cell_low(x)) <= fminl(vn_cell_high(x), 0);
    case VN_MAP_equal:
    case VN_MAP_not_equal:
        return !(vn_cell_is_point(x) && vn_cell_is_point(y)) && vn_cell_low(x) <= vn_cell_high(y) &&
               vn_cell_low(y) <= vn_cell_high(x);
    case VN_MAP_remainder: {
        vn_wide whole = 0;
        vn_wide_apply(VN_MAP_floor_divide, dtype, x.value, y.value, &whole);
        return touches_zero(y) ||
               !vn_cell_is_point(over_intervals(VN_MAP_floor_divide, dtype, x, y, creall(whole)));
    }
    default: return false;
    }
}

/* Widens both ends, but not past zero. */
static void widen(vn_cell *x, long double below, long double above) {
    const long double value = creall(x->value), low = value - x->below, high = value + x->above;
    x->below = low >= 0 ? fminl(x->below + below, value) : x->below + below;
    x->above = high <= 0 && signbit(value) ? fminl(x->above + above, -value) : x->above + above;
}

/* A function may scale its argument first, as exp does on its way to exp2. */
static vn_cell as_argument(vn_cell x, vn_precision p) {
    if (!x.computed || !isfinite(creall(x.value))) return x;
    widen(&x, 2 * p.unit * fabsl(creall(x.value)), 2 * p.unit * fabsl(creall(x.value)));
    return x;
}

static bool is_landmark(vn_cell x) {
    const long double size = fabsl(creall(x.value));
    return vn_cell_is_point(x) && (size == 0 || size == 1 || isinf(size));
}

static void allow_ulps(vn_cell *out, vn_cell x, vn_cell y, vn_dtype dtype) {
    const long double value = creall(out->value), ulps = vn_reference_ulps();
    if (!isfinite(value)) return;
    if (value == 0 && vn_cell_is_point(*out) && (is_landmark(x) || is_landmark(y)))
        return; /* log 1, sin 0 */
    const long double low = value - out->below, high = value + out->above;
    widen(out, isfinite(low) ? ulps * vn_wide_ulp(low, dtype) : 0,
          isfinite(high) ? ulps * vn_wide_ulp(high, dtype) : 0);
}

/* What lgamma, or its derivative of order n + 1, may lose besides. It is made of terms that cancel
 * near its zeros, and may have a minimum inside the interval, where it is convex. */
static void allow_for_gamma(vn_cell *out, vn_cell x, long double n, vn_dtype dtype) {
    const long double at = creall(x.value), low = vn_cell_low(x), high = vn_cell_high(x);
    if (!isfinite(creall(out->value)) || !isfinite(at)) return;
    const long double slope = low < high ? vn_wide_polygamma(low, n + 1) : 0;
    if (slope < 0 && vn_wide_polygamma(high, n + 1) > 0) out->below -= slope * (high - low);
    long double terms = n < 0 ? 1 : n == 0 ? 2 + log1pl(fabsl(at)) : 0;
    if (n > 0 && at < 0) terms = vn_wide_polygamma(0.5L, n);
    const long double lost = 2 * vn_reference_ulps() * vn_wide_ulp(fabsl(terms), dtype);
    const long double own = vn_reference_ulps() * vn_wide_ulp(creall(out->value), dtype);
    const long double more = terms == 0 ? own : fmaxl(own, lost - own);
    out->below += more;
    out->above += more;
}

/* The usual logaddexp rounds x - y, and adds a logarithm that the larger operand may cancel. */
static void allow_for_logaddexp(vn_cell *out, vn_cell x, vn_cell y, vn_dtype dtype) {
    const long double gap = fabsl(creall(x.value) - creall(y.value));
    if (!isfinite(gap)) return;
    const long double nearest = fmaxl(gap - vn_cell_radius(x) - vn_cell_radius(y), 0);
    const long double roundings = nearest + 4 * vn_reference_ulps();
    const long double more = vn_precision_of(dtype).unit * roundings * log1pl(expl(-nearest));
    out->below += more;
    out->above += more;
}

/* An overflow that starts here is excused. One that an operand brings along is not: the true value
 * of a naive exp(x) / sum(exp(x)) is still what a sound softmax must give. */
static void allow_overflow(vn_cell *out, vn_cell x, vn_cell y, vn_dtype dtype) {
    const long double largest = vn_precision_of(dtype).largest, value = creall(out->value);
    if (!isfinite(value) || (value + out->above <= largest && value - out->below >= -largest))
        return;
    if (fabsl(creall(x.value)) > largest || fabsl(creall(y.value)) > largest) return;
    if (creall(vn_wide_round(value + out->above, dtype)) == INFINITY) out->above = INFINITY;
    if (creall(vn_wide_round(value - out->below, dtype)) == -INFINITY) out->below = INFINITY;
}

static vn_cell apply_real(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, long double value) {
    const op_class class = class_of(map);
    const vn_precision p = vn_precision_of(dtype);
    if (class != MOVE) {
        x = vn_cell_rounded(x, dtype);
        y = vn_cell_rounded(y, dtype);
    }
    if (class == ELEMENTARY) {
        x = as_argument(x, p);
        y = as_argument(y, p);
    }
    if (hides_a_break(map, dtype, x, y)) return vn_cell_free(value);
    const bool is_wave = map == VN_MAP_sin || map == VN_MAP_cos; /* turns, but no steeper than 1 */
    const long double slack = isfinite(value) ? vn_cell_radius(x) : 0;
    vn_cell out =
        is_wave ? (vn_cell){value, slack, slack} : over_intervals(map, dtype, x, y, value);
    if (vn_cell_is_free(out) || (class == JUMP && !vn_cell_is_point(out)))
        return vn_cell_free(value);

    const bool rearranged = x.computed || y.computed;
    if (class == ELEMENTARY) allow_ulps(&out, x, y, dtype);
    if (map == VN_MAP_lgamma) allow_for_gamma(&out, x, -1, dtype);
    if (map == VN_MAP_polygamma) allow_for_gamma(&out, x, creall(y.value), dtype);
    if (map == VN_MAP_logaddexp) allow_for_logaddexp(&out, x, y, dtype);
    if (is_quotient(map) && rearranged && isfinite(value)) { /* it may be a product with rsqrt */
        widen(&out, 4 * p.unit * fabsl(value), 4 * p.unit * fabsl(value));
    }
    if (class == BASIC) allow_overflow(&out, x, y, dtype);
    const bool is_tie = (map == VN_MAP_minimum || map == VN_MAP_maximum) && x.value == y.value &&
                        !signbit(creall(x.value)) != !signbit(creall(y.value));
    out.computed = class == MOVE ? rearranged : vn_maps[map].result != VN_RESULT_BOOL;
    out.open_zero = is_tie || x.open_zero || y.open_zero || (rearranged && class != MOVE);
    return out;
}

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
        farthest = vn_wide_is_finite(result) ? fmaxl(farthest, cabsl(result - value)) : INFINITY;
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
    case VN_MAP_log1p: return cabsl(z + 1);
    case VN_MAP_asin:
    case VN_MAP_acos:
    case VN_MAP_acosh:
    case VN_MAP_atanh: return hypotl(x - 1, y);
    case VN_MAP_atan:
    case VN_MAP_asinh: return hypotl(x, y - 1);
    case VN_MAP_tan: return hypotl(asinl(cosl(x)), y);
    case VN_MAP_tanh: return hypotl(x, asinl(cosl(y)));
    case VN_MAP_sigmoid: return hypotl(x, 2 * asinl(cosl(y / 2)));
    default: return cabsl(z);
    }
}

static long double complex_radius(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y,
                                  vn_wide value) {
    const vn_precision p = vn_precision_of(dtype);
    const long double size = cabsl(value), own = 2 * p.unit * size + (size > 0 ? p.tiny : 0);
    if (map == VN_MAP_add || map == VN_MAP_subtract) return x.above + y.above;
    if (map == VN_MAP_square) y = x;
    if (map == VN_MAP_multiply || map == VN_MAP_chain || map == VN_MAP_square) {
        if (size > p.largest) return INFINITY; /* a partial product may overflow */
        return cabsl(x.value) * y.above + cabsl(y.value) * x.above + x.above * y.above + 2 * own;
    }
    const vn_cell divisor = is_quotient(map) ? y : x;
    if (divisor.above > 0 && 2 * divisor.above > clearance(map, divisor.value)) return INFINITY;
    /* A power goes through exp(y log x), which magnifies the rounding of that product. */
    long double growth = map == VN_MAP_exp2 ? cabsl(x.value) * M_LN2l : 0;
    if (map == VN_MAP_pow && x.value != 0) growth = cabsl(y.value * clogl(x.value));
    return swing(map, dtype, x, y, false, value) + swing(map, dtype, x, y, true, value) +
           2 * (vn_reference_ulps() + growth) * own;
}

static bool is_all_nan(vn_wide z) { return isnan(creall(z)) && isnan(cimagl(z)); }

__attribute__((noinline)) static vn_cell apply_complex(vn_map_id map, vn_dtype dtype, vn_cell x,
                                                       vn_cell y, vn_wide value) {
    const bool is_move = class_of(map) == MOVE && map != VN_MAP_abs;
    if (is_move) {
        const long double radius = vn_cell_radius(x) + vn_cell_radius(y);
        return (vn_cell){value, radius, radius, x.computed || y.computed,
                         x.open_zero || y.open_zero};
    }
    x = vn_cell_rounded(x, dtype);
    y = vn_cell_rounded(y, dtype);
    const bool exact = vn_cell_is_point(x) && vn_cell_is_point(y);
    if (class_of(map) == JUMP && map != VN_MAP_sign) {
        return exact ? (vn_cell){value, .open_zero = x.open_zero} : vn_cell_free(value);
    }
    if (!vn_wide_is_finite(x.value) || !vn_wide_is_finite(y.value) || !vn_wide_is_finite(value)) {
        /* Libraries disagree on products and quotients of infinities, but not on their sums, nor
         * on a NaN in both parts, except in a power. */
        const bool stays_nan =
            is_all_nan(value) && map != VN_MAP_pow && (is_all_nan(x.value) || is_all_nan(y.value));
        const bool agreed = exact && (stays_nan || map == VN_MAP_add || map == VN_MAP_subtract ||
                                      map == VN_MAP_abs);
        return agreed ? (vn_cell){value, 0, 0, true, true} : vn_cell_free(value);
    }
    const long double radius = complex_radius(map, dtype, x, y, value);
    return (vn_cell){value, radius, radius, true, true};
}

/* A NaN, and nothing that could make the other part an infinity, which may outweigh it. */
static bool is_plain_nan(vn_cell x, vn_dtype dtype) {
    return vn_cell_is_point(x) && vn_cell_spoils(x, dtype) &&
           !vn_wide_has_infinity(vn_wide_round(x.value, dtype));
}

/* Whether no sound result is wholly finite. What is spoilt may be an infinity, which a divisor or
 * exp can turn into 0. */
static bool is_spoilt_by(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y) {
    switch (map) {
    case VN_MAP_add:
    case VN_MAP_subtract:
    case VN_MAP_multiply:
    case VN_MAP_complex: return vn_cell_spoils(x, dtype) || vn_cell_spoils(y, dtype);
    case VN_MAP_divide: return vn_cell_spoils(x, dtype) || is_plain_nan(y, dtype);
    case VN_MAP_positive:
    case VN_MAP_negative:
    case VN_MAP_conj:
    case VN_MAP_abs:
    case VN_MAP_square:
    case VN_MAP_sqrt:
    case VN_MAP_log:
    case VN_MAP_log2:
    case VN_MAP_log10: return vn_cell_spoils(x, dtype);
    case VN_MAP_pow: return false;
    default:
        return (class_of(map) == ELEMENTARY || map == VN_MAP_reciprocal) && is_plain_nan(x, dtype);
    }
}

/* What is still known of a free result, where an operand holds a NaN. */
__attribute__((noinline)) static vn_cell after_nan(vn_map_id map, vn_dtype dtype, vn_cell x,
                                                   vn_cell y, vn_wide value) {
    if (map == VN_MAP_isfinite && vn_cell_spoils(x, dtype)) return (vn_cell){0};
    if (map == VN_MAP_real) return vn_cell_free_real_part(x, value);
    return is_spoilt_by(map, dtype, x, y) ? vn_cell_spoilt(value, false) : vn_cell_free(value);
}

bool vn_cell_apply(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, vn_cell *out) {
    vn_wide value = 0;
    if (!vn_wide_apply(map, dtype, x.value, y.value, &value)) return false;
    const bool exact = vn_cell_is_point(x) && vn_cell_is_point(y);
    const bool unused_y =
        (map == VN_MAP_chain || map == VN_MAP_chain_divide) && vn_cell_is_point(x) && x.value == 0;
    if (unused_y || (exact && !vn_dtype_is_floating(dtype))) {
        *out = (vn_cell){value, .open_zero = unused_y};
    } else if (vn_cell_is_free(x) || vn_cell_is_free(y) || !vn_dtype_is_floating(dtype)) {
        *out = vn_cell_free(value);
    } else if (vn_dtype_is_complex(dtype) || map == VN_MAP_complex) {
        *out = apply_complex(map, dtype, x, y, value);
    } else {
        *out = apply_real(map, dtype, x, y, creall(value));
    }
    if (vn_cell_is_free(*out) && (vn_wide_has_nan(x.value) || vn_wide_has_nan(y.value)))
        *out = after_nan(map, dtype, x, y, value);
    return true;
}
