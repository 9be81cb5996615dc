/* Sums that span several ops. In `alpha * matmul(a, b) + beta * c` a sound kernel may start from
 * beta * c, or fold alpha into each product, so the bound must hold for any order of all the terms.
 *
 * A sum therefore remembers the number t and the total size S of its terms. Its interval has room
 * for each term to pass through t roundings. When two sums meet, each term may also pass through
 * the other's: that costs u (t2 S1 + t1 S2). Any other value counts as a sum of one term. */
#include "reference/rules.h"

/* An operand as a sum. */
typedef struct addend {
    long double size, count;
    uint32_t notes;
} addend;

static bool is_whole_point(vn_cell x) {
    const long double re = creall(x.value), im = cimagl(x.value);
    return vn_cell_is_point(x) && re == rintl(re) && im == rintl(im);
}

static bool is_power_of_two(vn_cell x) {
    int exponent = 0;
    const long double fraction = fabsl(frexpl(creall(x.value), &exponent));
    return vn_cell_is_point(x) && cimagl(x.value) == 0 && (fraction == 0.5L || fraction == 0);
}

static addend as_addend(vn_cell x, vn_dtype dtype) {
    if (x.notes & VN_NOTE_SUM) return (addend){x.sum_size, x.sum_count, x.notes & VN_NOTES_OF_SUMS};
    x = vn_cell_rounded(x, dtype);
    const long double size = vn_wide_size(x.value) + vn_cell_radius(x);
    return (addend){size, size > 0, is_whole_point(x) ? VN_NOTE_WHOLE_TERMS : 0};
}

/* What one more rounding costs, as a share, after `count` of them. */
static long double next_rounding(long double count, long double unit) {
    const long double grown = 1 + vn_gamma(count, unit);
    return unit * grown * grown;
}

static void record(vn_cell *result, addend sum, long double more) {
    result->below += more;
    result->above += more;
    result->notes |= VN_NOTE_SUM | sum.notes;
    result->sum_size = vn_round_up(sum.size);
    result->sum_count = (double)sum.count;
}

static void join(vn_dtype dtype, vn_cell x, vn_cell y, vn_cell *result) {
    const addend a = as_addend(x, dtype), b = as_addend(y, dtype);
    addend sum = {a.size + b.size, a.count + b.count,
                  (a.notes | b.notes) & (VN_NOTE_REDUCED | VN_NOTE_AVERAGE)};
    const bool reduced = sum.notes & VN_NOTE_REDUCED;
    const vn_precision p = reduced ? vn_sum_precision(dtype) : vn_precision_of(dtype);
    if (a.notes & b.notes & VN_NOTE_WHOLE_TERMS && sum.size * p.unit <= 1) {
        sum.notes |= VN_NOTE_WHOLE_TERMS | VN_NOTE_EXACT_SUM;
        record(result, sum, 0);
        return;
    }
    /* Of t terms that are written out, the first is not added and the last sum is rounded later. */
    const long double all = reduced ? sum.count : fmaxl(sum.count - 2, 0);
    const bool in_range = vn_wide_size(x.value) <= p.largest && vn_wide_size(y.value) <= p.largest;
    if (all > 0 && in_range && sum.size > p.largest) {
        *result = vn_cell_unconstrained(result->value);
        return;
    }
    const uint32_t state = VN_NOTE_SUM | VN_NOTE_EXACT_SUM;
    const long double for_a = (a.notes & state) == VN_NOTE_SUM ? b.count : all;
    const long double for_b = (b.notes & state) == VN_NOTE_SUM ? a.count : all;
    const long double lost = for_a * a.size + for_b * b.size;
    record(result, sum, all > 0 && lost > 0 ? next_rounding(sum.count, p.unit) * lost : 0);
}

/* Only a reduction may take a factor inside. To expand (a - b) * c would lose what a - b keeps. */
static void scale(vn_dtype dtype, vn_cell x, vn_cell factor, bool divides, vn_cell *result) {
    const vn_precision p = vn_sum_precision(dtype);
    factor = vn_cell_rounded(factor, dtype);
    const long double size = vn_wide_size(factor.value), radius = vn_cell_radius(factor);
    if (divides && size <= radius) return;
    addend sum = as_addend(x, dtype);
    sum.size *= divides ? 1 / (size - radius) : size + radius;
    const bool shifts = is_power_of_two(factor);
    const bool is_whole = divides ? shifts && size <= 1 : is_whole_point(factor);
    if (!is_whole || sum.size * p.unit > 1) sum.notes &= ~VN_NOTE_WHOLE_TERMS;
    if (shifts || sum.notes & VN_NOTE_WHOLE_TERMS) {
        record(result, sum, 0);
        return;
    }
    const int steps = vn_dtype_is_complex(dtype) ? 3 : 1; /* the roundings of one product */
    const long double roundings = steps + (sum.notes & VN_NOTE_EXACT_SUM ? sum.count : 0);
    sum.count += steps;
    sum.notes &= ~VN_NOTE_EXACT_SUM;
    const long double lost = roundings * next_rounding(sum.count, p.unit) * sum.size;
    record(result, sum, sum.size > 0 ? lost + sum.count * p.tiny : 0);
}

/* The most that x's finite terms of the sign `against` can add up to. */
static long double opposing_terms(vn_cell x, vn_dtype dtype, long double against) {
    if (!vn_wide_is_finite(x.value)) return x.notes & VN_NOTE_SUM ? x.sum_size : 0;
    return (as_addend(x, dtype).size + against * creall(x.value)) / 2 + vn_cell_radius(x);
}

/* For a real result that is infinite. See vn_cell_infinite_sum. */
static void carry_opposed(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, vn_cell *result) {
    const uint32_t notes = (x.notes | y.notes) & (VN_NOTE_REDUCED | VN_NOTE_AVERAGE);
    const vn_precision p = notes ? vn_sum_precision(dtype) : vn_precision_of(dtype);
    const long double against = creall(result->value) > 0 ? -1 : 1;
    long double opposed = 0, alone = 0; /* what it is without this op, which may be at the limit */
    if (map == VN_MAP_add || map == VN_MAP_subtract) {
        const long double of_x = opposing_terms(x, dtype, against);
        const long double of_y = opposing_terms(y, dtype, map == VN_MAP_add ? against : -against);
        opposed = of_x + of_y;
        alone = fmaxl(of_x, of_y);
    } else if (map == VN_MAP_multiply || (map == VN_MAP_divide && x.notes & VN_NOTE_REDUCED)) {
        const vn_cell sum = isinf(creall(x.value)) ? x : y, factor = isinf(creall(x.value)) ? y : x;
        const long double size = fabsl(creall(factor.value));
        if (!(sum.notes & VN_NOTE_REDUCED) || isfinite(creall(sum.value)) || size == 0 ||
            isinf(size))
            return;
        alone = sum.sum_size;
        opposed = map == VN_MAP_divide ? alone / size : alone * size;
    }
    if (opposed > alone && opposed * (1 + 8 * p.unit) > p.largest) {
        *result = vn_cell_unconstrained(result->value);
    } else {
        *result = vn_cell_infinite_sum(*result, opposed, notes, &p);
    }
}

void vn_regroup(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, vn_cell *result) {
    const bool x_reduced = x.notes & VN_NOTE_REDUCED, y_reduced = y.notes & VN_NOTE_REDUCED;
    const bool adds = map == VN_MAP_add || map == VN_MAP_subtract;
    if (!(adds || x_reduced || y_reduced)) return;
    if (!vn_wide_is_finite(result->value)) {
        if (!vn_dtype_is_complex(dtype) && isinf(creall(result->value)))
            carry_opposed(map, dtype, x, y, result);
        return;
    }
    if (isinf(vn_cell_radius(*result)) || !vn_wide_is_finite(y.value)) return;
    if (adds) {
        join(dtype, x, y, result);
    } else if (map == VN_MAP_multiply && x_reduced != y_reduced) {
        scale(dtype, x_reduced ? x : y, x_reduced ? y : x, false, result);
    } else if (map == VN_MAP_divide && x_reduced) {
        scale(dtype, x, y, true, result);
    }
}
