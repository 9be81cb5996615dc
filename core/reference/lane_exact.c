/* Ops on blocks that add no error: moves, comparisons, casts and integer arithmetic. A lane that
 * straddles a jump, or an integer that wraps, is left to the wide rules. */
#include "reference/lanes.h"

enum { PASSED_ON = VN_NOTE_COMPUTED | VN_NOTE_OPEN_ZERO, MOST_SHIFT = 50 };

static inline void store_point(const vn_lane_call *c, int64_t i, double value, uint64_t notes) {
    c->value[i] = c->low[i] = c->high[i] = value;
    c->notes[i] = notes;
}

VN_VECTORISED static void negative(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    VN_EACH_LANE(i, c.count) {
        c.value[i] = -c.x.value[i];
        c.low[i] = -c.x.high[i];
        c.high[i] = -c.x.low[i];
        c.notes[i] = c.x.notes[i] & ~(uint64_t)VN_NOTE_HAS_REST;
        c.sums[i] = c.x.sums[i];
    }
}

VN_VECTORISED static void absolute(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    VN_EACH_LANE(i, c.count) {
        c.value[i] = fabs(c.x.value[i]);
        c.low[i] = vn_larger(vn_larger(c.x.low[i], -c.x.high[i]), 0);
        c.high[i] = vn_larger(-c.x.low[i], c.x.high[i]);
        c.notes[i] = c.x.notes[i] & (PASSED_ON | VN_HIGH_HALF);
    }
}

/* A minimum is the negative of a maximum of negatives. */
VN_VECTORISED static void extreme(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    const double sign = c.map == VN_MAP_maximum ? 1 : -1;
    VN_EACH_LANE(i, c.count) {
        const double x = sign * c.x.value[i], y = sign * c.y.value[i];
        const uint64_t x_bits = vn_bits_of(x), y_bits = vn_bits_of(y);
        const double v = x == y ? vn_double_of(x_bits & y_bits) : vn_larger(x, y);
        const double of_lows = sign * vn_larger(sign * c.x.low[i], sign * c.y.low[i]);
        const double of_highs = sign * vn_larger(sign * c.x.high[i], sign * c.y.high[i]);
        const double x_terms = vn_lane_terms(c.x.notes[i], x) - (v - x);
        const double y_terms = vn_lane_terms(c.y.notes[i], y) - (v - y);
        c.value[i] = ((x != x) | (y != y)) ? NAN : sign * v;
        c.low[i] = of_lows;
        c.high[i] = of_highs;
        c.notes[i] = ((c.x.notes[i] | c.y.notes[i]) & PASSED_ON) |
                     vn_note_if((x == y) & (x_bits != y_bits), VN_NOTE_OPEN_ZERO) |
                     vn_terms_note(vn_larger(x_terms, vn_larger(y_terms, 0)));
    }
}

VN_VECTORISED static void either(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    VN_EACH_LANE(i, c.count) {
        const double x = c.x.value[i], y = c.y.value[i];
        c.value[i] = x;
        c.low[i] = vn_smaller(c.x.low[i], c.y.low[i]);
        c.high[i] = vn_larger(c.x.high[i], c.y.high[i]);
        c.notes[i] = PASSED_ON | vn_note_if(!(fabs(x - y) < INFINITY), VN_NOTE_WIDE_ONLY) |
                     vn_terms_note(
                         vn_larger(vn_lane_terms(c.x.notes[i], x), vn_lane_terms(c.y.notes[i], y)));
    }
}

/* It inherits none of its operands' notes, so lanes that have some are left to the wide rule. */
VN_VECTORISED static void within(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    VN_EACH_LANE(i, c.count) {
        const double x = c.x.value[i], radius = fabs(c.y.value[i]);
        const bool is_rare =
            !(fabs(x) + radius < INFINITY) |
            (((c.x.notes[i] | c.y.notes[i]) & (VN_NOTE_UNCONSTRAINED | VN_NOTE_JUMPED)) != 0);
        const double reach = radius + DBL_EPSILON * fabs(x); /* so that it is not absorbed whole */
        c.value[i] = x;
        c.low[i] = radius > 0 ? x - reach : x;
        c.high[i] = radius > 0 ? x + reach : x;
        c.notes[i] = VN_NOTE_COMPUTED | vn_note_if(is_rare, VN_NOTE_WIDE_ONLY) |
                     vn_note_if(radius > 0, VN_NOTE_OPEN_ZERO | (c.x.notes[i] & VN_HIGH_HALF));
    }
}

VN_VECTORISED static void compare(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    const vn_map_id map = c.map;
    const double unordered = map == VN_MAP_not_equal;
    const double less = unordered || map == VN_MAP_less || map == VN_MAP_less_equal;
    const double greater = unordered || map == VN_MAP_greater || map == VN_MAP_greater_equal;
    const double equal =
        map == VN_MAP_equal || map == VN_MAP_less_equal || map == VN_MAP_greater_equal;
    VN_EACH_LANE(i, c.count) {
        const double x = c.x.value[i], xl = c.x.low[i], xh = c.x.high[i];
        const double y = c.y.value[i], yl = c.y.low[i], yh = c.y.high[i];
        const bool is_open = (xl <= yh) & (yl <= xh) & ((xl < xh) | (yl < yh));
        store_point(&c, i,
                    x < y    ? less
                    : x > y  ? greater
                    : x == y ? equal
                             : unordered,
                    vn_note_if(is_open, VN_NOTE_WIDE_ONLY));
    }
}

VN_VECTORISED static void classify(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    const double finite = c.map == VN_MAP_isfinite, infinite = c.map == VN_MAP_isinf;
    const double nan = c.map == VN_MAP_isnan;
    VN_EACH_LANE(i, c.count) {
        const double size = fabs(c.x.value[i]);
        store_point(&c, i, size < INFINITY ? finite : size == INFINITY ? infinite : nan, 0);
    }
}

#define TO_WHOLE(function)                                                                         \
    VN_EACH_LANE(i, c.count) {                                                                     \
        const uint64_t open = vn_note_if(c.x.notes[i] & PASSED_ON, VN_NOTE_OPEN_ZERO);             \
        const bool jumps = function(c.x.low[i]) < function(c.x.high[i]);                           \
        store_point(&c, i, function(c.x.value[i]),                                                 \
                    VN_NOTE_COMPUTED | open | vn_note_if(jumps, VN_NOTE_WIDE_ONLY));               \
    }                                                                                              \
    return

VN_VECTORISED static void to_whole(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    switch (c.map) {
    case VN_MAP_floor: TO_WHOLE(floor);
    case VN_MAP_ceil: TO_WHOLE(ceil);
    case VN_MAP_trunc: TO_WHOLE(trunc);
    default: TO_WHOLE(nearbyint);
    }
}

/* The lane of an integer that is too large holds anything, and must still convert. */
static inline int64_t whole(double x) { return (int64_t)vn_smaller(vn_larger(x, -0x1p52), 0x1p52); }

static inline double power_of_two(double exponent) {
    return vn_double_of((uint64_t)(whole(exponent) + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1));
}

/* Adding 0 turns -0 into +0. */
#define INTEGERS(formula, is_valid)                                                                \
    VN_EACH_LANE(i, c.count) {                                                                     \
        const double x = c.x.value[i], y = c.y.value[i];                                           \
        store_point(&c, i, (double)(formula) + 0.0, vn_note_if(!(is_valid), VN_NOTE_WIDE_ONLY));   \
        (void)y;                                                                                   \
    }                                                                                              \
    return

VN_VECTORISED static void integers(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    switch (c.map) {
    case VN_MAP_add: INTEGERS(x + y, true);
    case VN_MAP_subtract: INTEGERS(x - y, true);
    case VN_MAP_multiply:
    case VN_MAP_square: INTEGERS(x * y, true);
    case VN_MAP_negative: INTEGERS(-x, true);
    case VN_MAP_abs: INTEGERS(fabs(x), true);
    case VN_MAP_minimum: INTEGERS(vn_smaller(x, y), true);
    case VN_MAP_maximum: INTEGERS(vn_larger(x, y), true);
    case VN_MAP_floor_divide: INTEGERS(floor(x / y), y != 0);
    case VN_MAP_remainder: INTEGERS(x - y * floor(x / y), y != 0);
    case VN_MAP_bitwise_and: INTEGERS(whole(x) & whole(y), true);
    case VN_MAP_bitwise_or: INTEGERS(whole(x) | whole(y), true);
    case VN_MAP_bitwise_xor: INTEGERS(whole(x) ^ whole(y), true);
    case VN_MAP_bitwise_left_shift: INTEGERS(x * power_of_two(y), (y >= 0) & (y <= MOST_SHIFT));
    case VN_MAP_bitwise_right_shift:
        INTEGERS(floor(x * power_of_two(-y)), (y >= 0) & (y <= MOST_SHIFT));
    case VN_MAP_logical_and: INTEGERS(((x != 0) & (y != 0)) ? 1.0 : 0.0, true);
    case VN_MAP_logical_or: INTEGERS(((x != 0) | (y != 0)) ? 1.0 : 0.0, true);
    case VN_MAP_logical_not: INTEGERS(x == 0 ? 1.0 : 0.0, true);
    default: INTEGERS(x, false);
    }
}

vn_lane_op *vn_lane_exact(vn_map_id map, vn_dtype dtype) {
    switch (map) {
    case VN_MAP_equal:
    case VN_MAP_not_equal:
    case VN_MAP_less:
    case VN_MAP_less_equal:
    case VN_MAP_greater:
    case VN_MAP_greater_equal: return compare;
    case VN_MAP_isfinite:
    case VN_MAP_isinf:
    case VN_MAP_isnan: return classify;
    default: break;
    }
    if (!vn_dtype_is_floating(dtype)) return integers;
    switch (map) {
    case VN_MAP_either: return either;
    case VN_MAP_within: return within;
    case VN_MAP_negative: return negative;
    case VN_MAP_abs: return absolute;
    case VN_MAP_minimum:
    case VN_MAP_maximum: return extreme;
    case VN_MAP_floor:
    case VN_MAP_ceil:
    case VN_MAP_trunc: return to_whole;
    case VN_MAP_round:
    case VN_MAP_rint: return vn_model.excuses & VN_EXCUSE_TIES ? NULL : to_whole;
    default: return NULL;
    }
}

VN_VECTORISED static void cast_to_real(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    const vn_format f = c.format;
    VN_EACH_LANE(i, c.count) {
        const double first = c.x.low[i], last = c.x.high[i], v = vn_lane_round(c.x.value[i], &f);
        const double low = vn_lane_round(first, &f), high = vn_lane_round(last, &f);
        const uint64_t of_interval = vn_note_if(low < high, VN_NOTE_COMPUTED) |
                                     vn_note_if((first <= 0) & (last >= 0), VN_NOTE_OPEN_ZERO) |
                                     vn_note_if(fabs(v) == INFINITY, VN_NOTE_WIDE_ONLY) |
                                     (c.x.notes[i] & VN_NOTE_WHOLE_STEPS);
        c.value[i] = v;
        c.low[i] = low;
        c.high[i] = high;
        c.notes[i] = (c.x.notes[i] & (VN_NOTE_OPEN_ZERO | VN_HIGH_HALF)) |
                     (first < last ? of_interval : c.x.notes[i] & VN_NOTE_COMPUTED);
    }
}

VN_VECTORISED static void cast_to_integer(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    INTEGERS(trunc(x), (trunc(c.x.low[i]) == trunc(c.x.high[i])) & (fabs(x) < INFINITY));
}

VN_VECTORISED static void cast_to_bool(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    INTEGERS(x != 0 ? 1.0 : 0.0, !((c.x.low[i] < c.x.high[i]) & (c.x.low[i] * c.x.high[i] <= 0)));
}

vn_lane_op *vn_lane_cast(vn_dtype from, vn_dtype to) {
    if (vn_dtype_is_complex(from) || (!vn_has_lanes(to) && to != VN_FLOAT64)) return NULL;
    if (vn_model.long_double || vn_model.excuses & VN_EXCUSE_TIES) return NULL;
    return to == VN_BOOL ? cast_to_bool : vn_dtype_is_floating(to) ? cast_to_real : cast_to_integer;
}
