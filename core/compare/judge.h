/* The rule for one pair of elements, and the tally of many. Every backend decides through this
 * file. The includer defines VN_FORMULA (the function qualifiers) and provides vn_dtype, memcpy,
 * libm and formulas/narrow.h. Valid as both C11 and CUDA C++. */
#ifndef VN_COMPARE_JUDGE_H
#define VN_COMPARE_JUDGE_H

typedef struct vn_limits {
    double rtol, atol, ulps;
    int strict, nan_equal, signed_zero;
    int is_per_element; /* atol is an element of a tensor, and may be VN_ANY_OF_ITS_KIND */
} vn_limits;

typedef struct vn_judgement {
    int passes, unconstrained;
    double abs, rel, ulps, allowed;
    double share; /* of what was allowed; 0 only when the elements match outright */
} vn_judgement;

/* Any element, exactly. `rest` holds the low bits of an integer too long for `re`. */
typedef struct vn_number {
    double re, im, rest;
} vn_number;

VN_FORMULA int judge_is_finite(double x) { return fabs(x) < (double)INFINITY; }

VN_FORMULA double judge_modulus(double re, double im) {
    if (im == 0) return fabs(re);
    const double square = re * re + im * im;
    return square > 0x1p-900 && square < 0x1p900 ? sqrt(square) : hypot(re, im);
}

VN_FORMULA vn_number number_of(double re, double im, double rest) {
    const vn_number number = {re, im, rest};
    return number;
}

VN_FORMULA vn_number number_of_unsigned(uint64_t x, double sign) {
    const uint64_t rest = x >> 53 ? x & 0x7ff : 0;
    return number_of(sign * (double)(x - rest), 0, sign * (double)rest);
}

VN_FORMULA vn_number number_at(vn_dtype dtype, const void *element) {
    switch (dtype) {
    case VN_INT8: return number_of(*(const int8_t *)element, 0, 0);
    case VN_INT16: return number_of(*(const int16_t *)element, 0, 0);
    case VN_INT32: return number_of(*(const int32_t *)element, 0, 0);
    case VN_INT64: {
        const uint64_t bits = *(const uint64_t *)element;
        return bits >> 63 ? number_of_unsigned(0 - bits, -1) : number_of_unsigned(bits, 1);
    }
    case VN_UINT16: return number_of(*(const uint16_t *)element, 0, 0);
    case VN_UINT32: return number_of(*(const uint32_t *)element, 0, 0);
    case VN_UINT64: return number_of_unsigned(*(const uint64_t *)element, 1);
    case VN_FLOAT32: return number_of(*(const float *)element, 0, 0);
    case VN_FLOAT64: return number_of(*(const double *)element, 0, 0);
    case VN_COMPLEX64:
        return number_of(((const float *)element)[0], ((const float *)element)[1], 0);
    case VN_COMPLEX128:
        return number_of(((const double *)element)[0], ((const double *)element)[1], 0);
    case VN_BOOL:
    case VN_UINT8: return number_of(*(const uint8_t *)element, 0, 0);
    default: break;
    }
    const uint32_t bits =
        traits_of(dtype).bits > 8 ? *(const uint16_t *)element : *(const uint8_t *)element;
    return number_of(float_of_narrow(bits, dtype), 0, 0);
}

/* How many values of a floating dtype, or of its parts, lie above 0 and not above |x| rounded. */
VN_FORMULA uint64_t judge_ordinal(double x, vn_dtype dtype) {
    const double size = fabs(x);
    if (traits_of(dtype).is_narrow) return narrow_ordinal(odd_float_of_double(size), dtype);
    if (dtype == VN_FLOAT32 || dtype == VN_COMPLEX64) return bits_of_float((float)size);
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    return bits;
}

VN_FORMULA double judge_steps(double expected, double actual, vn_dtype dtype) {
    const uint64_t e = judge_ordinal(expected, dtype), a = judge_ordinal(actual, dtype);
    return (double)((expected < 0) != (actual < 0) ? e + a : e > a ? e - a : a - e);
}

/* a + b, and in `*lost` what rounding it left out (Knuth's two-sum). */
VN_FORMULA double judge_two_sum(double a, double b, double *lost) {
    const double sum = a + b, from_b = sum - a;
    *lost = (a - (sum - from_b)) + (b - from_b);
    return sum;
}

/* |actual - expected|. `*lost` has the sign of what the exact distance has beyond it. */
VN_FORMULA double judge_distance(vn_number expected, vn_number actual, double *lost) {
    *lost = 0;
    if (expected.im != actual.im)
        return judge_modulus(actual.re - expected.re, actual.im - expected.im);
    const double rough = actual.re - expected.re;
    if (!judge_is_finite(rough)) return fabs(rough);
    double low = 0;
    judge_two_sum(actual.re, -expected.re, &low);
    const double difference = judge_two_sum(rough, low + (actual.rest - expected.rest), lost);
    if (difference < 0) *lost = -*lost;
    return fabs(difference);
}

/* Parts that are not finite must match outright, and then take no further part. */
VN_FORMULA int judge_special_parts(const vn_limits *limits, double *expected, double *actual) {
    if (judge_is_finite(*expected) && judge_is_finite(*actual)) return 1;
    const int both_nan = *expected != *expected && *actual != *actual;
    const int match = *expected == *actual || (both_nan && limits->nan_equal);
    *expected = *actual = 0;
    return match;
}

VN_FORMULA int judge_zeros_differ(double expected, double actual) {
    return expected == 0 && actual == 0 && copysign(1.0, expected) != copysign(1.0, actual);
}

/* Both are finite. `dtype` is the one that steps are counted in. */
VN_FORMULA void judge_finite(const vn_limits *limits, vn_number expected, vn_number actual,
                             vn_dtype dtype, vn_judgement *out) {
    double lost = 0, error = judge_distance(expected, actual, &lost);
    double size = judge_modulus(expected.re + expected.rest, expected.im), scale = 1;
    if (!judge_is_finite(error) || !judge_is_finite(size)) { /* a quarter of each cannot overflow */
        scale = 4;
        error = judge_modulus(actual.re / 4 - expected.re / 4, actual.im / 4 - expected.im / 4);
        size = judge_modulus(expected.re / 4, expected.im / 4);
    }
    const double allowed = limits->atol / scale + limits->rtol * size;
    out->allowed = allowed * scale;
    if (error == 0 && scale == 1) return;
    out->abs = error * scale;
    out->rel = error / size;
    out->ulps = out->abs;
    if (dtype_is_floating(dtype)) {
        const double re = judge_steps(expected.re, actual.re, dtype);
        const double im = expected.im == actual.im ? 0 : judge_steps(expected.im, actual.im, dtype);
        out->ulps = re > im ? re : im;
    }
    if (out->ulps == 0 && error == 0) return;
    const int on_the_line = error == allowed && (limits->strict ? lost < 0 : lost <= 0);
    const int near_enough = limits->ulps > 0 && out->ulps <= limits->ulps &&
                            !(!dtype_is_floating(dtype) && out->ulps == limits->ulps && lost > 0);
    out->passes = error < allowed || on_the_line || near_enough;
    out->share = error / allowed;
    if (limits->ulps > 0 && !(out->share < out->ulps / limits->ulps))
        out->share = out->ulps / limits->ulps;
}

VN_FORMULA int judge_has_nan(vn_number x) { return x.re != x.re || x.im != x.im; }

/* Under VN_ANY_OF_ITS_KIND. Libraries differ on which part of a complex result holds a NaN, and C
 * may turn it into an infinity, so an expected NaN asks only for a result that is not finite. */
VN_FORMULA void judge_kind(vn_number expected, vn_number actual, vn_judgement *out) {
    const int wants_nan = judge_has_nan(expected);
    const int is_finite = judge_is_finite(actual.re) && judge_is_finite(actual.im);
    out->passes = wants_nan ? !is_finite : !judge_has_nan(actual);
    out->unconstrained = out->passes && !wants_nan;
    if (!out->passes) out->abs = out->rel = out->ulps = out->share = (double)INFINITY;
}

VN_FORMULA vn_judgement judge_elements(const vn_limits *limits, vn_dtype expected_dtype,
                                       const void *expected_element, vn_dtype actual_dtype,
                                       const void *actual_element) {
    vn_judgement out = {1, 0, 0, 0, 0, limits->atol, 0};
    if (limits->atol == (double)INFINITY) {
        out.unconstrained = 1;
        return out;
    }
    vn_number expected = number_at(expected_dtype, expected_element);
    vn_number actual = number_at(actual_dtype, actual_element);
    if (limits->is_per_element && limits->atol == 0x1.fffffffffffffp1023) {
        judge_kind(expected, actual, &out);
        return out;
    }
    if (!(judge_special_parts(limits, &expected.re, &actual.re) &
          judge_special_parts(limits, &expected.im, &actual.im))) {
        out.passes = 0;
        out.abs = out.rel = out.ulps = out.share = (double)INFINITY;
        return out;
    }
    judge_finite(limits, expected, actual, actual_dtype, &out);
    if (limits->signed_zero && (judge_zeros_differ(expected.re, actual.re) ||
                                judge_zeros_differ(expected.im, actual.im))) {
        out.passes = 0;
        out.share = (double)INFINITY;
    }
    return out;
}

typedef struct vn_tally {
    int64_t mismatches, unconstrained;
    double max_abs, max_rel, max_ulps, max_share;
    int64_t worst; /* its row-major position, or -1 */
    double worst_share, worst_abs;
} vn_tally;

VN_FORMULA vn_tally tally_new(void) {
    const vn_tally tally = {0, 0, 0, 0, 0, 0, -1, 0, 0};
    return tally;
}

/* A mismatch outranks every pass; then the larger share, the larger error, the earlier position. */
VN_FORMULA int tally_is_worse(const vn_tally *a, const vn_tally *b) {
    if (a->worst < 0 || b->worst < 0) return a->worst >= 0;
    if ((a->mismatches > 0) != (b->mismatches > 0)) return a->mismatches > 0;
    if (a->worst_share != b->worst_share) return a->worst_share > b->worst_share;
    return a->worst_abs != b->worst_abs ? a->worst_abs > b->worst_abs : a->worst < b->worst;
}

VN_FORMULA double tally_larger(double a, double b) { return a > b ? a : b; }

/* The order of merging does not matter. */
VN_FORMULA void tally_merge(vn_tally *into, const vn_tally *other) {
    if (tally_is_worse(other, into)) {
        into->worst = other->worst;
        into->worst_share = other->worst_share;
        into->worst_abs = other->worst_abs;
    }
    into->mismatches += other->mismatches;
    into->unconstrained += other->unconstrained;
    into->max_abs = tally_larger(into->max_abs, other->max_abs);
    into->max_rel = tally_larger(into->max_rel, other->max_rel);
    into->max_ulps = tally_larger(into->max_ulps, other->max_ulps);
    into->max_share = tally_larger(into->max_share, other->max_share);
}

VN_FORMULA void tally_add(vn_tally *tally, const vn_judgement *one, int64_t position) {
    const int differs = !one->passes || one->abs > 0;
    const vn_tally alone = {!one->passes, one->unconstrained,      one->abs,   one->rel, one->ulps,
                            one->share,   differs ? position : -1, one->share, one->abs};
    tally_merge(tally, &alone);
}

#endif
