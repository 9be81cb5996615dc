/* Test values for floating dtypes. */
#include <math.h>
#include <string.h>

#include "runtime/pattern.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static double clamp(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

void vn_stream_prepare_real(vn_stream *s) {
    const vn_dtype_info *info = &vn_dtypes[s->part];
    s->eps = ldexp(1, 1 - info->precision);
    s->largest = info->largest;
    s->tiny = ldexp(1, info->min_exponent);
    const double low = clamp(s->pattern.low.re, -s->largest, s->largest);
    const double high = clamp(s->pattern.high.re, -s->largest, s->largest);
    const double centre = clamp(0, low, high);
    const double reach = low > -s->largest && high < s->largest ? INFINITY : 4 + fabs(centre);
    s->usual_low = clamp(centre - reach, low, high);
    s->usual_high = clamp(centre + reach, low, high);
}

static double usual(const vn_stream *s, double share) {
    return clamp(s->usual_low * (1 - share) + s->usual_high * share, s->usual_low, s->usual_high);
}

static double with_sign(double x, uint64_t *word) { return vn_take(word, 2) ? -x : x; }

/* Four uniform draws, added and scaled to a deviation of 1. */
static double bell(uint64_t word) {
    double sum = 0;
    for (int i = 0; i < 4; i++) sum += (double)(word >> 16 * i & 0xffff);
    return (sum - 2 * 0xffff) / 37837.2;
}

static double any_scale(const vn_stream *s, bits source) {
    const int most = vn_dtypes[s->part].max_exponent - 1;
    const int reach = vn_take(&source.word[1], 2) ? most : 12;
    const int exponent = vn_take(&source.word[1], 2 * reach) - reach;
    return with_sign(ldexp(1 + fraction(source.word[0]), exponent), &source.word[1]);
}

static double special(const vn_stream *s, uint64_t word) {
    const double subnormal = s->tiny * s->eps;
    const double values[] = {
        0,   0, 1,          INFINITY,       INFINITY, NAN,       s->largest, s->tiny,
        0.5, 2, 1 + s->eps, 1 - s->eps / 2, s->eps,   subnormal, NAN,        s->tiny - subnormal};
    const int which = vn_take(&word, COUNT(values) + 2);
    if (which < COUNT(values)) return with_sign(values[which], &word);
    return which == COUNT(values) ? s->pattern.low.re : s->pattern.high.re;
}

static double of_bits(const vn_stream *s, uint64_t word) {
    const vn_dtype_info *info = &vn_dtypes[s->part];
    if (vn_dtype_is_byte_float(s->part)) {
        return vn_scalar_load(s->part, &(uint8_t){(uint8_t)(word % (1U << info->bits))}).re;
    }
    const int stored = info->precision - 1, bias = info->max_exponent - 1;
    const uint64_t mantissa = word & ((UINT64_C(1) << stored) - 1);
    const int exponent = (int)(word >> stored & (uint64_t)(2 * bias + 1));
    double x = 0;
    if (exponent <= 2 * bias) {
        const uint64_t whole = mantissa | (uint64_t)(exponent > 0) << stored;
        x = ldexp((double)whole, exponent + (exponent == 0) - bias - stored);
    } else {
        const uint64_t wide = UINT64_C(0x7ff) << 52 | mantissa << (52 - stored);
        memcpy(&x, &wide, sizeof x);
    }
    return word >> 63 ? -x : x;
}

/* One draw in sixteen has an exponent of all ones or all zeros, and a mantissa of any length. */
static double raw(const vn_stream *s, bits source) {
    const int stored = vn_dtypes[s->part].precision - 1;
    const int rare = vn_take(&source.word[1], 32);
    if (rare > 1 || vn_dtype_is_byte_float(s->part)) return of_bits(s, source.word[0]);
    const uint64_t mantissa = (UINT64_C(1) << stored) - 1, sign = UINT64_C(1) << 63;
    const uint64_t kept = sign | mantissa >> vn_take(&source.word[1], stored);
    return of_bits(s, (source.word[0] & kept) | (rare ? ~(sign | mantissa) : 0));
}

static double threshold(const vn_stream *s, bits source) {
    static const int precisions[] = {8, 11, 24},
                     powers[] = {7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64};
    const int most = vn_dtypes[s->part].max_exponent, digits = vn_dtypes[s->part].precision;
    const double onsets[] = {most * M_LN2,       (most - 2) * M_LN2, (most + digits - 2) * M_LN2,
                             (most + 1) * M_LN2, digits * M_LN2 / 2, sqrt(s->largest),
                             sqrt(s->tiny),      s->largest / 2,     65520};
    uint64_t *word = &source.word[0];
    double x = 0;
    switch (vn_take(word, 6)) {
    case 0: x = ldexp(1, vn_take(word, 25) - 12); break;
    case 1: x = ldexp(1, powers[vn_take(word, COUNT(powers))]); break;
    case 2: x = onsets[vn_take(word, COUNT(onsets))]; break;
    case 3: x = vn_take(word, 16) + 0.5; break;
    case 4: x = (1 + vn_take(word, 8)) * M_PI_2; break;
    default: { /* halfway between two values of a narrower dtype */
        const int precision = precisions[vn_take(word, COUNT(precisions))];
        const double odd = ldexp(1, precision) + 2 * vn_take(word, 1 << (precision - 1)) + 1;
        x = ldexp(odd, vn_take(word, 17) - 8 - precision);
    }
    }
    const int steps = vn_take(&source.word[1], 2) ? vn_take(&source.word[1], 5) - 2 : 0;
    return with_sign(x + steps * ldexp(s->eps, ilogb(x)), &source.word[1]);
}

static double unbounded(const vn_stream *s, vn_pattern_kind kind, bits source, int64_t position) {
    uint64_t traits = s->traits.word[1];
    switch (kind) {
    case VN_PATTERN_SMALL: return vn_take(&source.word[0], 9) - 4;
    case VN_PATTERN_BELL: return bell(source.word[0]);
    case VN_PATTERN_SCALES: return any_scale(s, source);
    case VN_PATTERN_SPECIAL: return special(s, source.word[0]);
    case VN_PATTERN_BITS: return raw(s, source);
    case VN_PATTERN_THRESHOLDS: return threshold(s, source);
    case VN_PATTERN_OFFSET: {
        const double offset = ldexp(1.5, 3 + vn_take(&traits, vn_dtypes[s->part].precision));
        return with_sign(offset, &traits) + bell(source.word[0]);
    }
    case VN_PATTERN_RAMP: {
        const double first = vn_take(&traits, 9) - 4, step = vn_take(&traits, 2) ? 1 : 0.1;
        return first + (double)position * with_sign(step, &traits);
    }
    default: return usual(s, fraction(source.word[0]));
    }
}

double vn_stream_real(const vn_stream *s, int64_t position, int part) {
    bits source;
    bool is_zero = false;
    const vn_pattern_kind kind = vn_stream_element(s, position, part, &source, &is_zero);
    const double low = s->pattern.low.re, high = s->pattern.high.re;
    double x = is_zero ? clamp(0, low, high) : unbounded(s, kind, source, position);
    const vn_dtype_info *info = &vn_dtypes[s->part];
    if (isnan(x) && s->pattern.nan && info->has_nan) return x;
    if (!(x >= low && x <= high))
        x = -x >= low && -x <= high ? -x : usual(s, fraction(source.word[1] << 11));
    if (x == 0 && (low == 0 || high == 0) && signbit(low) == signbit(high)) x = copysign(0, low);
    if (s->pattern.whole) x = trunc(x);
    /* Otherwise these would round to NaN. */
    if (!info->has_zero) x = fmax(fabs(x), s->tiny);
    return info->has_infinity ? x : clamp(x, -s->largest, s->largest);
}
