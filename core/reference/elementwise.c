/* Each elementwise op by its definition. Integers are carried in 128 bits and wrapped at the end.
 */
#include "reference/reference.h"

#define GIVE(value) return *out = (value), true

/* Ops that only compare or pick, and so mean the same for integers and reals. */
static bool apply_ordered(vn_map_id map, long double x, long double y, long double *out) {
    const bool x_first = x == y ? signbit(x) != 0 : x < y;
    switch (map) {
    case VN_MAP_equal: GIVE(x == y);
    case VN_MAP_not_equal: GIVE(x != y);
    case VN_MAP_less: GIVE(x < y);
    case VN_MAP_less_equal: GIVE(x <= y);
    case VN_MAP_greater: GIVE(x > y);
    case VN_MAP_greater_equal: GIVE(x >= y);
    case VN_MAP_minimum: GIVE(isunordered(x, y) ? NAN : x_first ? x : y);
    case VN_MAP_maximum: GIVE(isunordered(x, y) ? NAN : x_first ? y : x);
    case VN_MAP_sign: GIVE(isnan(x) ? x : x == 0 ? 0 : copysignl(1, x));
    case VN_MAP_floor: GIVE(floorl(x));
    case VN_MAP_ceil: GIVE(ceill(x));
    case VN_MAP_trunc: GIVE(truncl(x));
    case VN_MAP_round: GIVE(nearbyintl(x));
    case VN_MAP_positive: GIVE(x);
    case VN_MAP_signbit: GIVE(signbit(x) != 0);
    case VN_MAP_isfinite: GIVE(isfinite(x) != 0);
    case VN_MAP_isinf: GIVE(isinf(x) != 0);
    case VN_MAP_isnan: GIVE(isnan(x) != 0);
    case VN_MAP_imag: GIVE(0);
    default: return false;
    }
}

static bool apply_bool(vn_map_id map, bool x, bool y, long double *out) {
    switch (map) {
    case VN_MAP_add:
    case VN_MAP_bitwise_or:
    case VN_MAP_logical_or: GIVE(x || y);
    case VN_MAP_multiply:
    case VN_MAP_bitwise_and:
    case VN_MAP_logical_and: GIVE(x && y);
    case VN_MAP_bitwise_xor:
    case VN_MAP_logical_xor: GIVE(x != y);
    case VN_MAP_bitwise_invert:
    case VN_MAP_logical_not: GIVE(!x);
    case VN_MAP_abs: GIVE(x);
    default: return false;
    }
}

static __int128_t floored(__int128_t x, __int128_t y) {
    if (y == 0) return 0;
    const __int128_t remainder = (x % y + y) % y;
    return (x - remainder) / y;
}

static __uint128_t raised(__uint128_t base, __uint128_t exponent) {
    if (exponent == 0) return 1;
    const __uint128_t half = raised(base, exponent / 2);
    return exponent % 2 ? half * half * base : half * half;
}

static bool apply_integer(vn_map_id map, int width, __int128_t x, __int128_t y, __uint128_t *out) {
    const __int128_t shift_factor = (__int128_t)1 << (y < 0 || y > width ? width : (int)y);
    switch (map) {
    case VN_MAP_add: GIVE(x + y);
    case VN_MAP_subtract: GIVE(x - y);
    case VN_MAP_multiply: GIVE((__uint128_t)x * (__uint128_t)y);
    case VN_MAP_floor_divide: GIVE(floored(x, y));
    case VN_MAP_remainder: GIVE(y == 0 ? 0 : x - floored(x, y) * y);
    case VN_MAP_pow: GIVE(raised(x, y));
    case VN_MAP_negative: GIVE(-x);
    case VN_MAP_abs: GIVE(x < 0 ? -x : x);
    case VN_MAP_square: GIVE(raised(x, 2));
    case VN_MAP_bitwise_and: GIVE(x & y);
    case VN_MAP_bitwise_or: GIVE(x | y);
    case VN_MAP_bitwise_xor: GIVE(x ^ y);
    case VN_MAP_bitwise_invert: GIVE(-x - 1);
    case VN_MAP_bitwise_left_shift: GIVE((__uint128_t)x * (__uint128_t)shift_factor);
    case VN_MAP_bitwise_right_shift: GIVE(floored(x, shift_factor));
    default: return false;
    }
}

static long double real_remainder(long double x, long double y) {
    const long double truncated = fmodl(x, y);
    if (truncated == 0) return y < 0 ? -0.0L : 0.0L;
    return signbit(truncated) == signbit(y) ? truncated : vn_wide_add(truncated, y);
}

/* The odd last bit of an inexact quotient keeps it off every whole number that it could round to.
 */
static long double real_floor_divide(long double x, long double y) {
    if (isinf(x) && y != 0) return NAN;
    if (isinf(y) && isfinite(x) && x != 0) return signbit(x) == signbit(y) ? 0 : -1;
    return floorl(vn_wide_divide(x, y));
}

/* The sign is settled here, since glibc's powl takes -2^63 for an odd number. */
static long double real_power(long double x, long double y) {
    if (!signbit(x) || isnan(x)) return powl(x, y);
    if (isfinite(x) && x != 0 && y != truncl(y)) return NAN;
    const bool is_odd = isfinite(y) && fabsl(fmodl(y, 2)) == 1;
    return is_odd ? -powl(-x, y) : powl(-x, y);
}

static bool apply_elementary(vn_map_id map, long double x, long double y, vn_wide *out) {
    switch (map) {
    case VN_MAP_cbrt: GIVE(cbrtl(x));
    case VN_MAP_exp: GIVE(expl(x));
    case VN_MAP_exp2: GIVE(exp2l(x));
    case VN_MAP_expm1: GIVE(expm1l(x));
    case VN_MAP_log: GIVE(logl(x));
    case VN_MAP_log2: GIVE(log2l(x));
    case VN_MAP_log10: GIVE(log10l(x));
    case VN_MAP_log1p: GIVE(log1pl(x));
    case VN_MAP_sin: GIVE(sinl(x));
    case VN_MAP_cos: GIVE(cosl(x));
    case VN_MAP_tan: GIVE(tanl(x));
    case VN_MAP_asin: GIVE(asinl(x));
    case VN_MAP_acos: GIVE(acosl(x));
    case VN_MAP_atan: GIVE(atanl(x));
    case VN_MAP_sinh: GIVE(sinhl(x));
    case VN_MAP_cosh: GIVE(coshl(x));
    case VN_MAP_tanh: GIVE(tanhl(x));
    case VN_MAP_asinh: GIVE(asinhl(x));
    case VN_MAP_acosh: GIVE(acoshl(x));
    case VN_MAP_atanh: GIVE(atanhl(x));
    case VN_MAP_erf: GIVE(erfl(x));
    case VN_MAP_erfc: GIVE(erfcl(x));
    case VN_MAP_atan2: GIVE(atan2l(x, y));
    case VN_MAP_hypot: GIVE(hypotl(x, y));
    case VN_MAP_rsqrt: GIVE(1 / sqrtl(x));
    case VN_MAP_sigmoid: GIVE(1 / (1 + expl(-x)));
    default: return false;
    }
}

static bool apply_real(vn_map_id map, vn_dtype dtype, long double x, long double y, vn_wide *out) {
    switch (map) {
    case VN_MAP_add: GIVE(vn_wide_add(x, y));
    case VN_MAP_subtract: GIVE(vn_wide_add(x, -y));
    case VN_MAP_multiply: GIVE(vn_wide_multiply(x, y));
    case VN_MAP_divide: GIVE(vn_wide_divide(x, y));
    case VN_MAP_floor_divide: GIVE(real_floor_divide(x, y));
    case VN_MAP_remainder: GIVE(real_remainder(x, y));
    case VN_MAP_pow: GIVE(real_power(x, y));
    case VN_MAP_negative: GIVE(-x);
    case VN_MAP_abs: GIVE(fabsl(x));
    case VN_MAP_square: GIVE(vn_wide_multiply(x, x));
    case VN_MAP_sqrt: GIVE(vn_wide_sqrt(x));
    case VN_MAP_reciprocal: GIVE(vn_wide_divide(1, x));
    case VN_MAP_copysign: GIVE(copysignl(x, y));
    case VN_MAP_nextafter: GIVE(vn_wide_next(x, y, dtype));
    case VN_MAP_rint: GIVE(nearbyintl(x));
    case VN_MAP_complex: GIVE(vn_wide_of(x, y));
    case VN_MAP_angle: GIVE(isnan(x) ? x : signbit(x) ? M_PIl : 0);
    case VN_MAP_chain: GIVE(x == 0 ? 0 : vn_wide_multiply(x, y));
    case VN_MAP_chain_divide: GIVE(x == 0 ? 0 : vn_wide_divide(x, y));
    default: return apply_elementary(map, x, y, out);
    }
}

__attribute__((noinline)) bool vn_wide_apply(vn_map_id map, vn_dtype dtype, vn_wide x, vn_wide y,
                                             vn_wide *out) {
    if (vn_dtype_is_complex(dtype)) return vn_wide_apply_complex(map, x, y, out);
    const long double a = creall(x), b = creall(y);
    if (vn_dtype_is_floating(dtype) && apply_real(map, dtype, a, b, out)) return true;
    long double value = 0;
    if (apply_ordered(map, a, b, &value)) GIVE(value);
    if (dtype == VN_BOOL && apply_bool(map, a != 0, b != 0, &value)) GIVE(value);
    __uint128_t whole = 0;
    const int width = 8 * (int)vn_dtype_size(dtype);
    if (!vn_dtype_is_integer(dtype) ||
        !apply_integer(map, width, (__int128_t)a, (__int128_t)b, &whole)) {
        return false;
    }
    GIVE(vn_wide_wrap(whole, dtype));
}
