/* Reductions on blocks. Each loop sums a block up, and hands that to the wide rules as one term. */
#include "reference/reductions.h"

enum { UNUSUAL = VN_NOTE_WIDE_ONLY | VN_NOTE_UNCONSTRAINED };

/* vn_terms_add's inner terms, for a block. */
VN_VECTORISED static void add_inner_terms(vn_terms *terms, const vn_span *span, int64_t count) {
    const vn_span x = *span;
    const uint64_t wanted = terms->averages ? VN_NOTE_AVERAGE : VN_NOTE_SUM;
    const double negligible = VN_NEGLIGIBLE_UNDERFLOWS * terms->precision.tiny;
    double more_count = 0, more_size = 0, spent = 0;
    uint64_t fractional = 0;
#pragma omp simd reduction(+ : more_count, more_size, spent) reduction(| : fractional)
    for (int64_t i = 0; i < count; i++) {
        const uint64_t notes = x.notes[i], sums = notes & wanted ? x.sums[i] : 0;
        const double own_count = vn_sum_count(sums), own_size = vn_sum_size(sums);
        const bool has_room = (notes & (VN_NOTE_REDUCED | VN_NOTE_EXACT_SUM)) == VN_NOTE_REDUCED;
        const double size = vn_larger(-x.low[i], x.high[i]),
                     least = x.low[i] < x.high[i] ? negligible : 0;
        more_count += vn_larger(size > least ? own_count - 1 : own_count, 0);
        more_size += vn_larger(own_size - fabs(x.value[i]), 0);
        spent += has_room ? vn_larger(own_count - 1, 0) * own_size : 0;
        fractional |= notes & wanted ? ~notes & VN_NOTE_WHOLE_TERMS : 0;
    }
    terms->inner_count += more_count;
    terms->inner_size += more_size;
    terms->inner_error += spent * terms->precision.unit;
    terms->fractional |= fractional != 0;
}

/* Each value is cut at a power of two so large that the upper parts add up exactly. */
VN_VECTORISED static void add_values(vn_wide_sum *sum, const double *values, int64_t count,
                                     double sizes) {
    const double cut = 6 * vn_double_of(vn_bits_of(sizes) & vn_bits_of(INFINITY));
    double upper = 0, lower = 0;
#pragma omp simd reduction(+ : upper, lower)
    for (int64_t i = 0; i < count; i++) {
        const double part = (values[i] + cut) - cut;
        upper += part;
        lower += values[i] - part;
    }
    vn_wide_sum_add(sum, sizes == 0 ? values[0] : upper);
    if (lower != 0) vn_wide_sum_add(sum, lower);
}

VN_VECTORISED static bool add_ordinary_terms(vn_terms *terms, const vn_span *span, int64_t count) {
    const vn_span x = *span;
    const double tiny = terms->precision.tiny, largest = terms->precision.largest;
    double rising = 0, falling = 0, below = 0, above = 0, behind = 0, live = 0;
    enum { FRACTIONAL = 1, MAY_FALL = 2, MAY_RISE = 4, OUT_OF_RANGE = 8 };
    uint64_t any = 0, seen = 0;
#pragma omp simd reduction(+ : rising, falling, below, above, behind, live) reduction(| : any, seen)
    for (int64_t i = 0; i < count; i++) {
        const double v = x.value[i], down = v - x.low[i], up = x.high[i] - v;
        const double radius = vn_larger(down, up), reach = fabs(v) + radius;
        const bool is_live = (reach > VN_NEGLIGIBLE_UNDERFLOWS * tiny) | ((v != 0) & (radius == 0));
        const double lost = (is_live | (reach == 0)) ? 0 : reach + tiny;
        const bool is_between = (radius > 0) & ((x.notes[i] & VN_NOTE_WHOLE_STEPS) == 0);
        rising += v < 0 ? 0 : reach;
        falling += v < 0 ? reach : 0;
        below += down + lost;
        above += up + lost;
        behind += vn_lane_terms(x.notes[i], v);
        live += is_live ? 1 : 0;
        any |= x.notes[i];
        seen |= vn_note_if(is_between | (v != nearbyint(v)), FRACTIONAL) |
                vn_note_if(x.low[i] < 0, MAY_FALL) | vn_note_if(x.high[i] > 0, MAY_RISE) |
                vn_note_if(fabs(v) > largest, OUT_OF_RANGE);
    }
    if (any & UNUSUAL || !(rising + falling < INFINITY)) return false;
    /* Only a computed term counts as out of range. An input may exceed a narrow accumulator. */
    if (seen & OUT_OF_RANGE && vn_model.accumulator != VN_BOOL) return false;
    add_values(&terms->re, x.value, count, rising + falling);
    const double margin = 1 + VN_LANES * VN_LANE_ERROR;
    terms->rising += rising;
    terms->falling += falling;
    terms->below += below * margin;
    terms->above += above * margin;
    terms->behind += behind;
    terms->count += count;
    terms->live += (int64_t)live;
    terms->fractional |= (seen & FRACTIONAL) != 0;
    terms->may_fall |= (seen & MAY_FALL) != 0;
    terms->may_rise |= (seen & MAY_RISE) != 0;
    terms->out_of_range |= (seen & OUT_OF_RANGE) != 0;
    terms->jumped |= (any & VN_NOTE_JUMPED) != 0;
    if (any & VN_NOTE_SUM) add_inner_terms(terms, span, count);
    return true;
}

/* Infinities, NaNs and infinite ends decide the sum, so the terms are added without them. One term
 * in the wide rules then stands for them all. */
static bool add_terms(vn_terms *terms, const vn_span *x, int64_t count) {
    if (add_ordinary_terms(terms, x, count)) return true;
    double values[VN_LANES], lows[VN_LANES], highs[VN_LANES], nonfinite = 0;
    uint64_t notes[VN_LANES];
    bool falls = false, rises = false;
    for (int64_t i = 0; i < count; i++) {
        const bool is_finite = isfinite(x->value[i]), is_open = x->notes[i] & VN_NOTE_UNCONSTRAINED;
        values[i] = is_finite ? x->value[i] : 0;
        lows[i] = isfinite(x->low[i]) ? x->low[i] : values[i];
        highs[i] = isfinite(x->high[i]) ? x->high[i] : values[i];
        notes[i] = x->notes[i] & ~(uint64_t)VN_NOTE_UNCONSTRAINED;
        nonfinite += is_finite ? 0 : x->value[i];
        falls |= is_open || (is_finite && isinf(x->low[i]));
        rises |= is_open || (is_finite && isinf(x->high[i]));
    }
    if (!add_ordinary_terms(terms, &(vn_span){values, lows, highs, notes, x->sums}, count))
        return false;
    vn_terms_add(terms, (vn_cell){nonfinite, falls ? INFINITY : 0, rises ? INFINITY : 0});
    terms->count--;
    return true;
}

/* The greatest of the elements times `sign`, times `sign`. */
VN_VECTORISED static bool find_extreme(const vn_span *span, int64_t count, double sign,
                                       vn_cell *out) {
    const vn_span x = *span;
    const double *lows = sign > 0 ? x.low : x.high, *highs = sign > 0 ? x.high : x.low;
    double best = -INFINITY, low = -INFINITY, high = -INFINITY, terms = -INFINITY;
    uint64_t any = 0, seen = 0;
    enum { PLUS_ZERO = 1, MINUS_ZERO = 2, NOT_A_NUMBER = 4 };
#pragma omp simd reduction(max : best, low, high, terms) reduction(| : any, seen)
    for (int64_t i = 0; i < count; i++) {
        const double v = sign * x.value[i], own_terms = vn_lane_terms(x.notes[i], v);
        best = vn_larger(best, v);
        low = vn_larger(low, sign * lows[i]);
        high = vn_larger(high, sign * highs[i]);
        terms = vn_larger(terms, own_terms < INFINITY ? own_terms + v : -INFINITY);
        any |= x.notes[i];
        seen |= vn_note_if(v == 0, PLUS_ZERO + (vn_bits_of(v) >> 63)) |
                vn_note_if(v != v, NOT_A_NUMBER);
    }
    if (any & UNUSUAL) return false;
    if (best == 0) best = seen & PLUS_ZERO ? 0.0 : -0.0;
    *out = seen & NOT_A_NUMBER ? (vn_cell){NAN}
           : sign > 0          ? vn_cell_between(best, low, high)
                               : vn_cell_between(-best, -high, -low);
    out->computed = any & VN_NOTE_COMPUTED;
    out->open_zero = any & VN_NOTE_OPEN_ZERO || (seen & PLUS_ZERO && seen & MINUS_ZERO);
    out->notes = any & VN_NOTE_JUMPED;
    out->terms = isfinite(best) ? terms - best : 0;
    return true;
}

VN_VECTORISED static bool combine_integers(const vn_span *span, int64_t count, vn_map_id map,
                                           vn_dtype dtype, vn_cell *out) {
    const vn_span x = *span;
    double sum = 0, sizes = 0, nonzero = 0;
    uint64_t any = 0;
#pragma omp simd reduction(+ : sum, sizes, nonzero) reduction(| : any)
    for (int64_t i = 0; i < count; i++) {
        sum += x.value[i];
        sizes += fabs(x.value[i]);
        nonzero += x.value[i] != 0 ? 1 : 0;
        any |= x.notes[i];
    }
    if (any & UNUSUAL) return false;
    if (map == VN_MAP_logical_and || map == VN_MAP_logical_or) {
        *out = (vn_cell){map == VN_MAP_logical_or ? nonzero > 0 : nonzero == (double)count};
        return true;
    }
    *out = (vn_cell){sum};
    const vn_format format = vn_format_of(dtype);
    return map == VN_MAP_add && sizes < VN_LANE_MOST_INTEGER && sum >= format.lowest &&
           sum <= format.highest;
}

bool vn_accumulate_span(vn_accumulator *a, const vn_span *span, int64_t first, int64_t count) {
    const vn_span x = {span->value + first, span->low + first,  span->high + first,
                       span->notes + first, span->sums + first, span->any_notes};
    vn_cell part;
    if (count == 1) return false; /* a single term only moves, and keeps all its notes */
    if (a->map == VN_MAP_minimum || a->map == VN_MAP_maximum) {
        if (!find_extreme(&x, count, a->map == VN_MAP_maximum ? 1 : -1, &part)) return false;
    } else if (vn_dtype_is_floating(a->dtype)) {
        return a->map == VN_MAP_add && add_terms(&a->terms, &x, count);
    } else if (!combine_integers(&x, count, a->map, a->dtype, &part)) {
        return false;
    }
    vn_accumulate(a, part);
    return true;
}
