/* Helpers for real formulas. Included once for float and once for double, with T, MATH, FN and
 * VN_FORMULA (the function qualifiers) defined. Valid as both C11 and CUDA C++. */

/* x < y with -0 below +0, written without branches so that it vectorises. */
VN_FORMULA int FN(is_below)(T x, T y) { return (x < y) | ((x == y) & (MATH(copysign)(1, x) < 0)); }

VN_FORMULA T FN(floor_remainder)(T x, T y) {
    const T rest = MATH(fmod)(x, y);
    if (rest == 0) return MATH(copysign)(0, y);
    return (rest < 0) != (y < 0) ? rest + y : rest;
}
