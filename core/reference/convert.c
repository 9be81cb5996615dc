/* Rounding, and the way between wide values and stored elements. Narrow floats are taken apart and
 * put together by arithmetic. */
#include <string.h>

#include "reference/cell.h"

/* The exponent of the last place of a finite x in a floating dtype. */
static int last_place(long double x, const vn_dtype_info *info) {
    const int lowest = info->min_exponent;
    const int exponent = x == 0 ? lowest : ilogbl(x);
    return (exponent > lowest ? exponent : lowest) + 1 - info->precision;
}

long double vn_wide_ulp(long double x, vn_dtype dtype) {
    return ldexpl(1, last_place(x, &vn_dtypes[dtype]));
}

static long double round_real(long double x, vn_dtype dtype) {
    if (dtype == VN_FLOAT32) return (float)x;
    if (dtype == VN_FLOAT64) return (double)x;
    const vn_dtype_info *info = &vn_dtypes[dtype];
    if (isnan(x)) return info->has_nan ? x : copysignl(0, -x); /* the zero is that of ml_dtypes */
    if (!info->has_zero) x = x > 0 ? fmaxl(x, ldexpl(1, info->min_exponent)) : NAN;
    const int place = isfinite(x) ? last_place(x, info) : 0;
    const long double rounded = ldexpl(rintl(ldexpl(x, -place)), place);
    if (rounded == 0 && !info->has_negative_zero) return 0;
    if (fabsl(rounded) <= info->largest) return rounded;
    return copysignl(info->has_infinity ? INFINITY : info->has_nan ? NAN : info->largest, x);
}

vn_wide vn_wide_round(vn_wide value, vn_dtype dtype) {
    const long double re = creall(value);
    const vn_dtype part = vn_dtypes[dtype].part;
    switch (vn_dtype_kind(dtype)) {
    case VN_KIND_BOOL: return value != 0;
    case VN_KIND_REAL: return round_real(re, dtype);
    case VN_KIND_COMPLEX: return vn_wide_of(round_real(re, part), round_real(cimagl(value), part));
    default:
        if (isnan(re) || fabsl(re) < 1) return 0;
        return fminl(fmaxl(truncl(re), vn_dtype_lowest(dtype)), vn_dtype_highest(dtype));
    }
}

long double vn_wide_wrap(__uint128_t value, vn_dtype dtype) {
    const __uint128_t modulus = (__uint128_t)1 << 8 * vn_dtype_size(dtype);
    const uint64_t rest = (uint64_t)(value & (modulus - 1));
    return rest > vn_dtype_highest(dtype) ? -(long double)(uint64_t)(modulus - rest) : rest;
}

vn_wide vn_wide_convert(vn_wide value, vn_dtype from, vn_dtype to, bool rounds) {
    if (from == to && !rounds) return value;
    if (!vn_dtype_is_floating(from)) {
        if (!vn_dtype_is_integer(to)) return vn_wide_round(value, to);
        return vn_wide_wrap((__uint128_t)(__int128_t)creall(value), to);
    }
    /* A whole number or a truth value is taken from what the dtype would have held. */
    if (!vn_dtype_is_floating(to)) return vn_wide_round(vn_wide_round(value, from), to);
    if (rounds) return vn_wide_round(value, to);
    return vn_dtype_is_complex(to) ? value : vn_wide_of(creall(value), 0);
}

/* How many values of a narrow dtype lie from its least magnitude up to, but without, `size`. */
static unsigned values_below(long double size, const vn_dtype_info *info) {
    const int place = last_place(size, info);
    return ((unsigned)(place - last_place(0, info)) << (info->precision - 1)) +
           (unsigned)ldexpl(size, -place) - !info->has_zero;
}

static long double decode_narrow(unsigned bits, const vn_dtype_info *info) {
    const unsigned sign = 1U << (info->bits - info->has_zero), unit = 1U << (info->precision - 1);
    const unsigned size = bits % sign + !info->has_zero;
    const int field = (int)(size / unit), least_place = last_place(0, info);
    long double value = field == 0 ? ldexpl(size, least_place)
                                   : ldexpl(size % unit + unit, least_place + field - 1);
    if (value > info->largest) value = info->has_infinity && size % unit == 0 ? INFINITY : NAN;
    if (bits == sign && !info->has_negative_zero) value = NAN;
    return bits >= sign ? -value : value;
}

/* x is a value of the dtype. */
static unsigned encode_narrow(long double x, const vn_dtype_info *info) {
    const unsigned sign = signbit(x) && info->has_zero ? 1U << (info->bits - 1) : 0;
    if (isfinite(x)) return sign | values_below(fabsl(x), info);
    const unsigned quiet = isnan(x) && info->has_infinity ? 1U << (info->precision - 2) : 0;
    return sign | (values_below(info->largest, info) + 1 + quiet);
}

long double vn_wide_decode(const char *element, vn_dtype dtype) {
    if (dtype == VN_FLOAT32) {
        float value = 0;
        memcpy(&value, element, sizeof value);
        return value;
    }
    if (dtype == VN_FLOAT64) {
        double value = 0;
        memcpy(&value, element, sizeof value);
        return value;
    }
    uint64_t bits = 0;
    memcpy(&bits, element, vn_dtype_size(dtype));
    if (vn_dtype_is_floating(dtype)) return decode_narrow((unsigned)bits, &vn_dtypes[dtype]);
    return vn_wide_wrap(bits, dtype);
}

void vn_wide_encode(long double x, vn_dtype dtype, char *element) {
    if (dtype == VN_FLOAT32) {
        memcpy(element, &(float){(float)x}, sizeof(float));
    } else if (dtype == VN_FLOAT64) {
        memcpy(element, &(double){(double)x}, sizeof(double));
    } else {
        const uint64_t bits = vn_dtype_is_floating(dtype)
                                  ? encode_narrow(round_real(x, dtype), &vn_dtypes[dtype])
                              : x < 0 ? (uint64_t)(int64_t)x
                                      : (uint64_t)x;
        memcpy(element, &bits, vn_dtype_size(dtype));
    }
}
