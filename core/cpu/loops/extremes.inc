/* The least or the greatest of a long line of type T. */

/* One leaf, slowly: every `step`th of the terms that start within `length`. */
static TOTAL FOLD(bare)(const T *terms, int64_t step, int64_t length) {
    if (step >= length) return *terms;
    return TWO(FOLD(bare)(terms, 2 * step, length),
               FOLD(bare)(terms + step, 2 * step, length - step));
}

/* Floats of one sign are in the order of their bits, so three extremes of integers tell both of the
 * floats. False if there is a NaN, whose payload is left to the tree. */
static bool FOLD(by_bits)(const T *terms, int64_t length, T *out) {
    const bool greatest = NEUTRAL < 0;
    typedef BITS __attribute__((may_alias)) word;
    const word *words = (const word *)terms;
    const BITS sign = ~((BITS)-1 >> 1), infinity = *(const word *)&(T){INFINITY};
    BITS lowest = (BITS)-1, highest = 0;
    SIGNED positive = -1;
    for (int64_t i = 0; i < length; i++) {
        lowest = words[i] < lowest ? words[i] : lowest;
        highest = words[i] > highest ? words[i] : highest;
        positive = (SIGNED)words[i] > positive ? (SIGNED)words[i] : positive;
    }
    const BITS far = greatest ? (BITS)positive : highest;
    const BITS bits = ((far & sign) == 0) == greatest ? far : lowest;
    memcpy(out, &bits, sizeof bits);
    return positive <= (SIGNED)infinity && highest <= (sign | infinity);
}

static T FOLD(long_line)(const T *terms, int64_t length) {
    T result = 0;
    if (FOLD(by_bits)(terms, length, &result)) return result;
    if (length <= VN_FOLD_LEAF) return FOLD(bare)(terms, 1, length);
    const int64_t left = left_part(length);
    result = FOLD(long_line)(terms, left);
    return isnan(result) ? result : FOLD(long_line)(terms + left, length - left);
}

/* FOLD(rows) for one cache line of each row. */
VN_INLINE void FOLD(line_of_rows)(T *out, const T *const row[8], int64_t at) {
    VN_INDEPENDENT _Pragma("GCC unroll 1") for (int64_t i = at;
                                                i < at + VN_CACHE_LINE / (int64_t)sizeof(T); i++)
        out[i] = EIGHT(IN_ROW);
}
