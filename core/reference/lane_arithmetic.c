/* Sums, products, quotients and roots on blocks: real_rules.c and regroup.c in double. */
#include "reference/lanes.h"

enum { SIGN_AND_EXPONENT_BITS = 12 }; /* without them a power of two is 0 */

/* Past this share, gamma's slope is left to the wide rules. */
#define MOST_ROUNDING 0.25

/* The notes of a result that arithmetic has made from operands with these notes. */
static inline uint64_t computed_from(uint64_t notes) {
    return VN_NOTE_COMPUTED |
           vn_note_if(notes & (VN_NOTE_COMPUTED | VN_NOTE_OPEN_ZERO), VN_NOTE_OPEN_ZERO);
}

/* An inexact sum gets an odd last bit, so that it never passes for a value of the dtype. */
static inline double add_to_odd(double x, double y) {
    const double sum = x + y, y_part = sum - x, lost = (x - (sum - y_part)) + (y - y_part);
    const uint64_t bits = vn_bits_of(sum);
    const uint64_t odd = ((vn_bits_of(lost) ^ bits) >> 63 ? bits - 1 : bits) | 1;
    return fabs(lost) > 0 ? vn_double_of(odd) : sum;
}

static inline bool is_whole_point(double value, double low, double high) {
    return (low == high) & (value == nearbyint(value));
}

static inline double greatest_size(double low, double high) { return vn_larger(-low, high); }

/* What one more rounding costs after t others: at least u / (1 - t u)^2, while t u <= 1/4. */
static inline double next_rounding(double t, double unit) {
    const double share = t * unit;
    return unit * (1 + share * (2 + 4.5 * share));
}

/* An operand as a sum. */
typedef struct addend {
    double size, count;
    uint64_t notes;
} addend;

static inline addend addend_at(const vn_span *x, int64_t i, bool may_be_sum) {
    const uint64_t notes = x->notes[i], sums = x->sums[i];
    const double size = greatest_size(x->low[i], x->high[i]);
    const bool is_sum = may_be_sum && notes & VN_NOTE_SUM;
    const uint64_t alone =
        vn_note_if(is_whole_point(x->value[i], x->low[i], x->high[i]), VN_NOTE_WHOLE_TERMS);
    /* Any other value is one term, or none if it is zero. */
    return (addend){is_sum ? vn_sum_size(sums) : size,
                    is_sum ? vn_sum_count(sums) : vn_smaller(size * DBL_MAX, 1),
                    is_sum ? notes & VN_NOTES_OF_SUMS : alone};
}

static inline void add_lanes(const vn_lane_call *call, bool has_sums) {
    const vn_lane_call c = *call;
    const double sign = c.map == VN_MAP_add ? 1 : -1;
    const double *y_low = sign > 0 ? c.y.low : c.y.high, *y_high = sign > 0 ? c.y.high : c.y.low;
    const double least_opposed =
        vn_smaller(vn_least_opposed(&c.format.p), vn_least_opposed(&c.sums_precision));
    VN_EACH_LANE(i, c.count) {
        const double x = c.x.value[i], y = c.y.value[i], v = add_to_odd(x, sign * y);
        const bool is_point = (c.x.low[i] == c.x.high[i]) & (y_low[i] == y_high[i]);
        const double hair = DBL_EPSILON * fabs(v); /* so that no interval is absorbed whole */
        const double low = is_point ? v : c.x.low[i] + sign * y_low[i] - hair;
        const double high = is_point ? v : c.x.high[i] + sign * y_high[i] + hair;

        const addend a = addend_at(&c.x, i, has_sums), b = addend_at(&c.y, i, has_sums);
        const double size = a.size + b.size, count = a.count + b.count;
        const uint64_t origin =
            has_sums ? (a.notes | b.notes) & (VN_NOTE_REDUCED | VN_NOTE_AVERAGE) : 0;
        const double unit = origin ? c.sums_precision.unit : c.format.p.unit;
        const bool is_exact = ((a.notes & b.notes & VN_NOTE_WHOLE_TERMS) != 0) & (size * unit <= 1);
        const double all = origin ? count : count - 2;
        const uint64_t state = VN_NOTE_SUM | VN_NOTE_EXACT_SUM;
        const double for_a = (a.notes & state) == VN_NOTE_SUM ? b.count : all;
        const double for_b = (b.notes & state) == VN_NOTE_SUM ? a.count : all;
        const bool regroups = has_sums & !is_exact & (all > 0) & (fabs(v) < INFINITY);
        const double more =
            regroups ? next_rounding(count, unit) * (for_a * a.size + for_b * b.size) : 0;
        const double largest = origin ? c.sums_precision.largest : c.format.p.largest;
        const double lesser = vn_smaller(a.size, b.size);
        const bool may_oppose =
            (fabs(v) == INFINITY) & (lesser > least_opposed) & (lesser < INFINITY);
        const bool is_rare =
            may_oppose | (regroups & ((size > largest) | (count * unit > MOST_ROUNDING)));

        c.value[i] = v;
        c.low[i] = low - more;
        c.high[i] = high + more;
        c.sums[i] = vn_pack_sum(size, count);
        c.notes[i] = computed_from(c.x.notes[i] | c.y.notes[i]) | VN_NOTE_SUM | origin |
                     vn_note_if(is_exact, VN_NOTE_WHOLE_TERMS | VN_NOTE_EXACT_SUM) |
                     vn_note_if(is_rare, VN_NOTE_WIDE_ONLY) |
                     vn_terms_note(vn_lane_terms(c.x.notes[i], x) + vn_lane_terms(c.y.notes[i], y));
    }
}

VN_VECTORISED static void add(const vn_lane_call *call) {
    if ((call->x.any_notes | call->y.any_notes) & VN_NOTE_SUM) {
        add_lanes(call, true);
    } else {
        add_lanes(call, false);
    }
}

/* Widens the products or quotients of a reduction, which may take its factor inside. */
VN_VECTORISED static void scale_sums(const vn_lane_call *call, const vn_span *sum_span,
                                     const vn_span *factor_span, bool divides) {
    const vn_lane_call c = *call;
    const vn_span x = *sum_span, y = *factor_span;
    const vn_precision p = c.sums_precision;
    const uint64_t if_divides =
        divides ? ~UINT64_C(0) : 0; /* a mask: a branch would not vectorise */
    VN_EACH_LANE(i, c.count) {
        const double factor = y.value[i], low = y.low[i], high = y.high[i];
        const bool applies = ((x.notes[i] & ~(y.notes[i] & ~if_divides) & VN_NOTE_REDUCED) != 0) &
                             (fabs(factor) < INFINITY);
        const double inverse = 1 / vn_smaller(fabs(low), fabs(high));
        const double gain = vn_double_of((vn_bits_of(inverse) & if_divides) |
                                         (vn_bits_of(greatest_size(low, high)) & ~if_divides));
        const double size = vn_sum_size(x.sums[i]) * gain, count = vn_sum_count(x.sums[i]);
        const bool shifts = (low == high) & (vn_bits_of(factor) << SIGN_AND_EXPONENT_BITS == 0);
        const bool may_scale = ((vn_bits_of(factor) & if_divides) << SIGN_AND_EXPONENT_BITS == 0);
        const bool is_whole = is_whole_point(gain, low, high) & may_scale;
        const bool stays_whole =
            ((x.notes[i] & VN_NOTE_WHOLE_TERMS) != 0) & is_whole & (size * p.unit <= 1);
        const bool rounds = !shifts & !stays_whole;
        const double roundings = x.notes[i] & VN_NOTE_EXACT_SUM ? count + 1 : 1;
        const double lost =
            roundings * next_rounding(count + 1, p.unit) * size + (count + 1) * p.tiny;
        const double more = (applies & rounds & (size > 0)) ? lost : 0;
        const uint64_t dropped =
            vn_note_if(!stays_whole, VN_NOTE_WHOLE_TERMS) | vn_note_if(rounds, VN_NOTE_EXACT_SUM);
        const uint64_t notes = (x.notes[i] & VN_NOTES_OF_SUMS & ~dropped) |
                               vn_note_if(count * p.unit > MOST_ROUNDING, VN_NOTE_WIDE_ONLY);
        const uint64_t sums = vn_pack_sum(size, rounds ? count + 1 : count), before = c.sums[i];
        c.low[i] -= more;
        c.high[i] += more;
        c.notes[i] |= vn_note_if(applies, notes);
        c.sums[i] = applies ? sums : before;
    }
}

static inline void store_hull(const vn_lane_call *c, int64_t i, double a, double b, double d,
                              double e) {
    c->low[i] = vn_smaller(vn_smaller(a, b), vn_smaller(d, e));
    c->high[i] = vn_larger(vn_larger(a, b), vn_larger(d, e));
}

/* Exact operands have no notes, and the product of two is exact in double. */
static inline void multiply_exact(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    VN_EACH_LANE(i, c.count) {
        c.value[i] = c.low[i] = c.high[i] = c.x.value[i] * c.y.value[i];
        c.notes[i] = VN_NOTE_COMPUTED;
    }
}

VN_VECTORISED static void multiply(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    if (vn_span_is_exact(&c.x) && vn_span_is_exact(&c.y)) {
        multiply_exact(call);
        return;
    }
    VN_EACH_LANE(i, c.count) {
        const double x = c.x.value[i], xl = c.x.low[i], xh = c.x.high[i];
        const double y = c.y.value[i], yl = c.y.low[i], yh = c.y.high[i];
        const bool x_is_infinite = greatest_size(xl, xh) == INFINITY;
        const bool y_is_infinite = greatest_size(yl, yh) == INFINITY;
        const bool is_open =
            ((x_is_infinite & (yl <= 0) & (yh >= 0)) | (y_is_infinite & (xl <= 0) & (xh >= 0))) &
            ((xl < xh) | (yl < yh));
        const double terms = vn_product_terms(fabs(x), vn_lane_terms(c.x.notes[i], x), fabs(y),
                                              vn_lane_terms(c.y.notes[i], y));
        c.value[i] = x * y;
        store_hull(&c, i, xl * yl, xl * yh, xh * yl, xh * yh);
        c.notes[i] = computed_from(c.x.notes[i] | c.y.notes[i]) |
                     vn_note_if(is_open, VN_NOTE_WIDE_ONLY) | vn_terms_note(terms);
    }
    if (c.x.any_notes & VN_NOTE_REDUCED) scale_sums(call, &call->x, &call->y, false);
    if (c.y.any_notes & VN_NOTE_REDUCED) scale_sums(call, &call->y, &call->x, false);
}

VN_VECTORISED static void square(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    VN_EACH_LANE(i, c.count) {
        const double x = c.x.value[i], low = c.x.low[i], high = c.x.high[i];
        const double least = vn_larger(vn_larger(low, -high), 0), most = greatest_size(low, high);
        const double terms = vn_lane_terms(c.x.notes[i], x);
        c.value[i] = x * x;
        c.low[i] = least * least;
        c.high[i] = most * most;
        c.notes[i] = computed_from(c.x.notes[i]) |
                     vn_terms_note(vn_product_terms(fabs(x), terms, fabs(x), terms));
    }
}

VN_VECTORISED static void divide(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    const double slack = 4 * c.format.p.unit, least_slack = c.is_fast_math ? slack : 0;
    const double most_divisor = c.is_fast_math ? 1 / c.format.p.least_normal : INFINITY;
    VN_EACH_LANE(i, c.count) {
        const double x = c.x.value[i], xl = c.x.low[i], xh = c.x.high[i];
        const double y = c.y.value[i], yl = c.y.low[i], yh = c.y.high[i];
        const double v = x / y, of_product = 1 / (yl * yh);
        const bool is_infinite = fabs(y) == INFINITY;
        const double first = is_infinite ? 0 : yh * of_product,
                     last = is_infinite ? 0 : yl * of_product;
        const double a = xl * first, b = xl * last, d = xh * first, e = xh * last;
        const bool is_point = (xl == xh) & (yl == yh);
        const double low = is_point ? v : vn_smaller(vn_smaller(a, b), vn_smaller(d, e));
        const double high = is_point ? v : vn_larger(vn_larger(a, b), vn_larger(d, e));
        const uint64_t both = c.x.notes[i] | c.y.notes[i];
        const double more = ((both & VN_NOTE_COMPUTED ? slack : 0) + least_slack) * fabs(v);
        const bool is_rare = ((yl <= 0) & (yh >= 0)) | (fabs(y) > most_divisor);
        c.value[i] = v;
        c.low[i] = vn_lower_by(low, more);
        c.high[i] = vn_raise_by(high, more, v);
        c.notes[i] =
            computed_from(both) | vn_note_if(is_rare, VN_NOTE_WIDE_ONLY) |
            vn_terms_note(vn_lane_terms(c.x.notes[i], x) * vn_smaller(fabs(first), fabs(last)));
    }
    if (c.x.any_notes & VN_NOTE_REDUCED) scale_sums(call, &call->x, &call->y, true);
}

VN_VECTORISED static void reciprocal(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    VN_EACH_LANE(i, c.count) {
        const double low = c.x.low[i], high = c.x.high[i];
        c.value[i] = 1 / c.x.value[i];
        c.low[i] = 1 / high;
        c.high[i] = 1 / low;
        c.notes[i] =
            computed_from(c.x.notes[i]) | vn_note_if((low <= 0) & (high >= 0), VN_NOTE_WIDE_ONLY);
    }
}

VN_VECTORISED static void root(const vn_lane_call *call) {
    const vn_lane_call c = *call;
    VN_EACH_LANE(i, c.count) {
        const double x = c.x.value[i], low = c.x.low[i], high = c.x.high[i];
        c.value[i] = sqrt(x);
        c.low[i] = sqrt(low);
        c.high[i] = sqrt(high);
        c.notes[i] = computed_from(c.x.notes[i]) |
                     vn_note_if((low < 0) & (high >= 0), VN_NOTE_WIDE_ONLY) |
                     vn_terms_note(vn_root_terms(sqrt(x), vn_lane_terms(c.x.notes[i], x)));
    }
}

vn_lane_op *vn_lane_arithmetic(vn_map_id map, vn_dtype dtype) {
    switch (map) {
    case VN_MAP_add:
    case VN_MAP_subtract: return add;
    case VN_MAP_multiply: return multiply;
    case VN_MAP_square: return square;
    case VN_MAP_divide: return divide;
    case VN_MAP_reciprocal: return vn_has_fast_math(dtype) ? NULL : reciprocal;
    case VN_MAP_sqrt: return vn_has_fast_math(dtype) ? NULL : root;
    default: return NULL;
    }
}
