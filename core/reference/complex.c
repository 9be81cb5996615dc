/* Each elementwise op on complex values, by its definition. */
#include "reference/reference.h"

#define GIVE(value) return *out = (value), true

/* What M_LN2l lacks. A long double of more than 64 bits is wide enough without it. */
#define LN2_REST (LDBL_MANT_DIG == 64 ? -1.14583527267987328109e-20L : 0)

/* By the textbook formulas: C's own operators recover infinities, which NumPy's do not. */
static vn_wide product(vn_wide x, vn_wide y) {
    const long double a = creall(x), b = cimagl(x), c = creall(y), d = cimagl(y);
    return vn_wide_of(a * c - b * d, a * d + b * c);
}

/* Where an infinite z points. */
static vn_wide heading(vn_wide z) {
    return vn_wide_of(copysignl(isinf(creall(z)) != 0, creall(z)),
                      copysignl(isinf(cimagl(z)) != 0, cimagl(z)));
}

static vn_wide over_real(vn_wide z, long double divisor) {
    return vn_wide_of(creall(z) / divisor, cimagl(z) / divisor);
}

static vn_wide quotient(vn_wide x, vn_wide y) {
    if (y == 0) return over_real(x, 0);
    if (vn_wide_has_infinity(y) && !vn_wide_has_nan(y))
        return over_real(product(x, conjl(heading(y))), INFINITY);
    return over_real(product(x, conjl(y)), creall(product(y, conjl(y))));
}

static vn_wide direction(vn_wide z) {
    if (z == 0) return 0;
    if (vn_wide_has_nan(z)) return vn_wide_of(NAN, NAN);
    const vn_wide finite = vn_wide_has_infinity(z) ? heading(z) : z;
    return over_real(finite, cabsl(finite));
}

static vn_wide power(vn_wide x, vn_wide y) {
    const long double count = fabsl(creall(y));
    if (y == 0) return 1;
    if (x == 0) return creall(y) > 0 ? 0 : vn_wide_of(NAN, NAN);
    if (cimagl(y) != 0 || count != floorl(count) || count > 100) return cexpl(product(y, clogl(x)));
    const long double size =
        vn_wide_has_nan(x) || vn_wide_has_infinity(x) ? 1 : ldexpl(1, ilogbl(cabsl(x)));
    const vn_wide unit = over_real(x, size); /* a hundred factors could overflow even here */
    vn_wide result = unit;
    for (int i = 1; i < (int)count; i++) result = product(result, unit);
    if (creall(y) < 0) result = quotient(1, result);
    const int exponent = ilogbl(size) * (int)creall(y);
    return vn_wide_of(ldexpl(creall(result), exponent), ldexpl(cimagl(result), exponent));
}

static vn_wide sum(vn_wide x, vn_wide y) {
    return vn_wide_of(vn_wide_add(creall(x), creall(y)), vn_wide_add(cimagl(x), cimagl(y)));
}

/* The C library has the functions of C99, with their cuts and special values. These four it lacks.
 */

static vn_wide power_of_two(vn_wide z) {
    const long double x = creall(z), y = cimagl(z), angle = y * M_LN2l;
    if (y == 0) return vn_wide_of(exp2l(x), y);
    if (!isfinite(y) || isnan(x)) return cexpl(z);
    const long double rest = fmal(y, M_LN2l, -angle) + y * LN2_REST;
    const vn_wide turn = product(cexpl(vn_wide_of(0, angle)), cexpl(vn_wide_of(0, rest)));
    return vn_wide_of(exp2l(x) * creall(turn), exp2l(x) * cimagl(turn));
}

static vn_wide exp_less_one(vn_wide z) {
    if (cimagl(z) == 0) return vn_wide_of(expm1l(creall(z)), cimagl(z));
    if (!vn_wide_is_finite(z) || fabsl(creall(z)) > 1) return cexpl(z) - 1;
    return 2 * product(cexpl(over_real(z, 2)), csinhl(over_real(z, 2)));
}

static vn_wide log_of_one_more(vn_wide z) {
    const long double x = creall(z), y = cimagl(z);
    if (y == 0 && x >= -1) return vn_wide_of(log1pl(x), y);
    if (!(cabsl(z) < 0.5L)) return clogl(vn_wide_of(1 + x, y));
    return 2 * catanhl(quotient(z, vn_wide_of(2 + x, y)));
}

static vn_wide logistic(vn_wide z) {
    const long double x = creall(z);
    if (cimagl(z) == 0) return vn_wide_of(1 / (1 + expl(-x)), cimagl(z));
    if (isinf(x)) return x > 0;
    if (!vn_wide_is_finite(z)) return vn_wide_of(NAN, NAN);
    if (x < -1) return quotient(cexpl(z), 1 + cexpl(z));
    return over_real(1 + ctanhl(over_real(z, 2)), 2);
}

static bool apply_elementary(vn_map_id map, vn_wide x, vn_wide *out) {
    switch (map) {
    case VN_MAP_sqrt: GIVE(csqrtl(x));
    case VN_MAP_rsqrt: GIVE(quotient(1, csqrtl(x)));
    case VN_MAP_exp: GIVE(cexpl(x));
    case VN_MAP_exp2: GIVE(power_of_two(x));
    case VN_MAP_expm1: GIVE(exp_less_one(x));
    case VN_MAP_log: GIVE(clogl(x));
    case VN_MAP_log2: GIVE(over_real(clogl(x), M_LN2l));
    case VN_MAP_log10: GIVE(over_real(clogl(x), M_LN10l));
    case VN_MAP_log1p: GIVE(log_of_one_more(x));
    case VN_MAP_sin: GIVE(csinl(x));
    case VN_MAP_cos: GIVE(ccosl(x));
    case VN_MAP_tan: GIVE(ctanl(x));
    case VN_MAP_asin: GIVE(casinl(x));
    case VN_MAP_acos: GIVE(cacosl(x));
    case VN_MAP_atan: GIVE(catanl(x));
    case VN_MAP_sinh: GIVE(csinhl(x));
    case VN_MAP_cosh: GIVE(ccoshl(x));
    case VN_MAP_tanh: GIVE(ctanhl(x));
    case VN_MAP_asinh: GIVE(casinhl(x));
    case VN_MAP_acosh: GIVE(cacoshl(x));
    case VN_MAP_atanh: GIVE(catanhl(x));
    case VN_MAP_sigmoid: GIVE(logistic(x));
    default: return false;
    }
}

bool vn_wide_apply_complex(vn_map_id map, vn_wide x, vn_wide y, vn_wide *out) {
    switch (map) {
    case VN_MAP_add: GIVE(sum(x, y));
    case VN_MAP_subtract: GIVE(sum(x, -y));
    case VN_MAP_multiply: GIVE(product(x, y));
    case VN_MAP_divide: GIVE(quotient(x, y));
    case VN_MAP_pow: GIVE(power(x, y));
    case VN_MAP_negative: GIVE(-x);
    case VN_MAP_abs: GIVE(cabsl(x));
    case VN_MAP_sign: GIVE(direction(x));
    case VN_MAP_square: GIVE(product(x, x));
    case VN_MAP_positive: GIVE(x);
    case VN_MAP_reciprocal: GIVE(quotient(1, x));
    case VN_MAP_round:
    case VN_MAP_rint: GIVE(vn_wide_of(nearbyintl(creall(x)), nearbyintl(cimagl(x))));
    case VN_MAP_isfinite: GIVE(!vn_wide_has_nan(x) && !vn_wide_has_infinity(x));
    case VN_MAP_isinf: GIVE(vn_wide_has_infinity(x));
    case VN_MAP_isnan: GIVE(vn_wide_has_nan(x));
    case VN_MAP_equal: GIVE(x == y);
    case VN_MAP_not_equal: GIVE(x != y);
    case VN_MAP_real: GIVE(creall(x));
    case VN_MAP_imag: GIVE(cimagl(x));
    case VN_MAP_conj: GIVE(conjl(x));
    case VN_MAP_angle: GIVE(cargl(x));
    case VN_MAP_chain: GIVE(x == 0 ? 0 : product(x, y));
    case VN_MAP_chain_divide: GIVE(x == 0 ? 0 : quotient(x, y));
    default: return apply_elementary(map, x, out);
    }
}
