/* The basic operations, rounded to odd. A plain long double result, rounded again to double, is
 * wrong about once in 2000 times. Giving an inexact result an odd last bit makes the second
 * rounding come out as a single one would (Boldo and Melquiond). */
#include <string.h>

#include "reference/reference.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first byte must hold the last bit");

/* `lost` has the sign of the exact result minus `nearest`, or is NaN where there is none. */
static long double to_odd(long double nearest, long double lost) {
    unsigned char lowest = 0;
    memcpy(&lowest, &nearest, 1);
    if (lowest & 1 || !(lost > 0 || lost < 0) || !isfinite(lost)) return nearest;
    if (fabsl(nearest) < LDBL_MIN / LDBL_EPSILON)
        return nextafterl(nearest, lost > 0 ? INFINITY : -INFINITY);
    /* A little over half of the gap rounds to the neighbour, and is faster. */
    const long double step = fabsl(nearest) * (LDBL_EPSILON / 2 * (1 + LDBL_EPSILON));
    return lost > 0 ? nearest + step : nearest - step;
}

/* Knuth's exact error of a sum. */
static long double lost_in_sum(long double x, long double y, long double sum) {
    const long double y_part = sum - x, x_part = sum - y_part;
    return (x - x_part) + (y - y_part);
}

static long double upper_half(long double x) {
    const long double spread = x * ((long double)(UINT64_C(1) << (LDBL_MANT_DIG + 1) / 2) + 1);
    return spread - (spread - x);
}

/* Dekker's exact error of a product. */
static long double lost_in_product(long double x, long double y, long double product) {
    const long double xh = upper_half(x), xl = x - xh, yh = upper_half(y), yl = y - yh;
    return ((xh * yh - product) + xh * yl + xl * yh) + xl * yl;
}

/* The sign of x - a * b, for a product close to x. */
static long double shortfall(long double x, long double a, long double b) {
    const long double product = a * b;
    return (x - product) - lost_in_product(a, b, product);
}

long double vn_wide_add(long double x, long double y) {
    const long double sum = x + y;
    return isfinite(sum) ? to_odd(sum, lost_in_sum(x, y, sum)) : sum;
}

long double vn_wide_multiply(long double x, long double y) {
    const long double product = x * y;
    return isfinite(product) ? to_odd(product, lost_in_product(x, y, product)) : product;
}

long double vn_wide_divide(long double x, long double y) {
    const long double quotient = x / y;
    if (!isfinite(quotient) || !isfinite(y)) return quotient;
    return to_odd(quotient, shortfall(x, quotient, y) * (y < 0 ? -1 : 1));
}

long double vn_wide_sqrt(long double x) {
    const long double root = sqrtl(x);
    return isfinite(root) ? to_odd(root, shortfall(x, root, root)) : root;
}

void vn_wide_sum_add(vn_wide_sum *sum, long double term) {
    const long double total = sum->started ? sum->total + term : term;
    if (sum->started && isfinite(total)) sum->lost += lost_in_sum(sum->total, term, total);
    sum->total = total;
    sum->started = true;
}

long double vn_wide_sum_value(const vn_wide_sum *sum) {
    return sum->lost == 0 ? sum->total : vn_wide_add(sum->total, sum->lost);
}
