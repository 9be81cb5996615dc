/* The errors of CUDA's single-precision intrinsics, from the table in its programming guide. The
 * model's 2 ULP are allowed besides. The guide counts ULP from the correctly rounded result, which
 * is itself half of one from the true value. */
#include "reference/rules.h"

#define LOG_ERROR 0x1.82p-22L    /* 2^-21.41, absolute, between 0.5 and 2 */
#define LOG2_ERROR 0x1p-22L      /* the same */
#define LOG10_ERROR 0x1p-24L     /* the same */
#define SINE_ERROR 0x1.82p-22L   /* 2^-21.41, absolute, between -pi and pi */
#define COSINE_ERROR 0x1.c1p-22L /* 2^-21.19 */
#define TANH_ERROR 0x1p-11L      /* relative */
#define EPSILON 0x1p-23L

static long double ulp(long double x) { return vn_wide_ulp(x, VN_FLOAT32); }

static long double of_logarithm(long double x, long double value, long double near_one) {
    return x >= 0.5L && x <= 2 ? near_one : 1.5L * ulp(value);
}

/* The guide says only that the error is larger past pi. The hardware first multiplies by 1 / 2 pi,
 * and that constant and that product each lose up to an epsilon of the angle. */
static long double of_wave(long double angle, long double near_zero) {
    return near_zero + (fabsl(angle) > M_PIl ? 2 * EPSILON * fabsl(angle) : 0);
}

/* __tanf is __sinf / __cosf. */
static long double of_tangent(long double angle, long double value) {
    const long double cosine_error = of_wave(angle, COSINE_ERROR);
    const long double least_cosine = fabsl(cosl(angle)) - cosine_error;
    if (least_cosine <= 0) return INFINITY;
    return (of_wave(angle, SINE_ERROR) + fabsl(value) * cosine_error) / least_cosine + ulp(value);
}

/* __powf is exp2f(y * __log2f(x)). */
static long double of_power(long double x, long double y, long double value) {
    const long double logarithm = log2l(fabsl(x));
    if (!isfinite(logarithm) || !isfinite(y)) return 0;
    const long double lost = fabsl(y) * (LOG2_ERROR + 3 * EPSILON * fabsl(logarithm));
    return value == 0 ? 0 : fabsl(value) * expm1l(lost * M_LN2l) + ulp(value) / 2;
}

long double vn_fast_math_error(vn_map_id map, const vn_cell *operands, long double value) {
    const long double x = creall(operands[0].value);
    if (!isfinite(x)) return 0;
    const long double growth = VN_FAST_EXP_GROWTH * fminl(fabsl(x), VN_FAST_EXP_RANGE);
    switch (map) {
    case VN_MAP_exp: return (0.5L + growth) * ulp(value);
    case VN_MAP_sigmoid: /* an __expf, a sum and a fast quotient */
        return (4 + growth * (1 - value)) * EPSILON * value;
    case VN_MAP_log: return of_logarithm(x, value, LOG_ERROR);
    case VN_MAP_log2: return of_logarithm(x, value, LOG2_ERROR);
    case VN_MAP_log10: return of_logarithm(x, value, LOG10_ERROR);
    case VN_MAP_sin: return of_wave(x, SINE_ERROR);
    case VN_MAP_cos: return of_wave(x, COSINE_ERROR);
    case VN_MAP_tan: return of_tangent(x, value);
    case VN_MAP_tanh: return TANH_ERROR * fabsl(value);
    case VN_MAP_pow: return of_power(x, creall(operands[1].value), value);
    default: return value == 0 ? 0 : ulp(value) / 2;
    }
}
