/* Helpers for integer formulas. Included once for each type, with T, U, FN and VN_FORMULA (the
 * function qualifiers) defined. Valid as both C11 and CUDA C++. */

VN_FORMULA int FN(is_negative)(T x) { return (x < 1) & (x != 0); } /* no warning when unsigned */

VN_FORMULA int FN(is_shift)(T y) { return (U)y < (U)(8 * sizeof(T)); }

/* The smallest integer over -1 would trap, so -1 never reaches the divider. */
VN_FORMULA int FN(is_minus_one)(T y) { return FN(is_negative)(y) && y == (T)-1; }

VN_FORMULA T FN(floor_quotient)(T x, T y) {
    if (y == 0) return 0;
    if (FN(is_minus_one)(y)) return (T)(0 - (U)x);
    return (T)(x / y - (x % y != 0 && FN(is_negative)(x) != FN(is_negative)(y)));
}

VN_FORMULA T FN(floor_remainder)(T x, T y) {
    if (y == 0 || FN(is_minus_one)(y)) return 0;
    const T rest = (T)(x % y);
    return (T)(rest != 0 && FN(is_negative)(rest) != FN(is_negative)(y) ? rest + y : rest);
}

/* y is not negative. */
VN_FORMULA T FN(power)(T x, T y) {
    U result = 1;
    for (U base = (U)x, rest = (U)y; rest != 0; rest >>= 1, base *= base) {
        if (rest & 1) result *= base;
    }
    return (T)result;
}
