/* The sum of a line of more than 64 terms of type T. The vectors are written out, because the
 * compiler would load twice as many floats as it converts, and spend a third of the time on
 * splitting them. */

#define SUM_OF_EIGHT(v)                                                                            \
    ((((v)[0] + (v)[4]) + ((v)[2] + (v)[6])) + (((v)[1] + (v)[5]) + ((v)[3] + (v)[7])))

/* Eight places at once are too many for the processor to see that memory is being read in order,
 * and it learns less from a prefetch than from a load. So a later leaf is touched, if it lies
 * before `end`. */
VN_INLINE double FN(sum_leaf)(const T *terms, int64_t length, const T *end) {
    enum { AHEAD = 8192 / sizeof(T), LINE = VN_CACHE_LINE / sizeof(T) };
    int64_t part = INT64_C(1) << (61 - __builtin_clzll((uint64_t)length - 1));
    const int64_t whole = length / DOUBLES * DOUBLES;
    const bool may_touch = end - terms >= AHEAD + 8 * part;
    T rest[2 * DOUBLES];
    for (int i = 0; i < 2 * DOUBLES; i++) rest[i] = (T)-0.0;
    for (int64_t i = whole; i < length; i++) rest[i - whole] = terms[i];
    doubles totals[VN_FOLD_LEAF / 8 / DOUBLES];
#pragma GCC unroll 1
    for (int64_t i = 0; i < part; i += DOUBLES) {
        for (int at = 0; at < 8 * DOUBLES; at += LINE) {
            if (may_touch) (void)((const volatile T *)terms)[AHEAD + 8 * i + at];
            if (!may_touch)
                vn_prefetch((const char *)terms, (AHEAD + 8 * i + at) * (int64_t)sizeof(T), 1);
        }
        doubles row[8];
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++) {
            const int64_t at = k * part + i;
            const bool is_inside = k < 4 || length == VN_FOLD_LEAF || at < whole;
            const T *from = is_inside ? terms + at : at == whole ? rest : rest + DOUBLES;
            row[k] = FN(load)(from);
        }
        totals[i / DOUBLES] = SUM_OF_EIGHT(row);
    }
    for (int64_t half = part / DOUBLES / 2; half > 0; half /= 2) {
        for (int64_t i = 0; i < half; i++) totals[i] += totals[i + half];
    }
    doubles last = totals[0];
#pragma GCC unroll 4
    for (int half = DOUBLES / 2; half > 0; half /= 2) {
#pragma GCC unroll 4
        for (int i = 0; i < half; i++) last[i] += last[i + half];
    }
    return last[0];
}

static double FOLD(long_line)(const T *terms, int64_t length, const T *end) {
    if (length == VN_FOLD_LEAF) return FN(sum_leaf)(terms, VN_FOLD_LEAF, end);
    if (length <= 64) return FOLD(bare)(terms, 1, length);
    if (length < VN_FOLD_LEAF) return FN(sum_leaf)(terms, length, end);
    const int64_t left = left_part(length);
    const double first = FOLD(long_line)(terms, left, end);
    return first + FOLD(long_line)(terms + left, length - left, end);
}

/* FOLD(rows) for one cache line of each row. */
VN_INLINE void FOLD(line_of_rows)(double *out, const T *const rows[8], int64_t at) {
#pragma GCC unroll 8
    for (int64_t i = at; i < at + VN_CACHE_LINE / (int64_t)sizeof(T); i += DOUBLES) {
        doubles row[8];
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++) row[k] = FN(load)(rows[k] + i);
        const doubles sums = SUM_OF_EIGHT(row);
        memcpy(out + i, &sums, sizeof sums);
    }
}
