/* One fold of one type. Needs NAME, TOTAL (the type that it combines in), COMBINE, NEUTRAL (the
 * term that changes nothing) and LONG_LINE (the file that defines FOLD(long_line) and
 * FOLD(line_of_rows)), and undefines them. */

static inline TOTAL FOLD(two)(TOTAL x, TOTAL y) { return COMBINE(x, y); }

#define TWO FOLD(two)
#define EIGHT(at)                                                                                  \
    TWO(TWO(TWO(at(0), at(4)), TWO(at(2), at(6))), TWO(TWO(at(1), at(5)), TWO(at(3), at(7))))
#define IN_ROW(k) row[k][i]
#define IN_TERMS(k) terms[(k)*8 + i]

/* `length` is 8, 16, 32 or 64, and a constant. */
static inline TOTAL FOLD(short_leaf)(const T *terms, int length) {
    TOTAL totals[8];
#pragma GCC unroll 1
    for (int i = 0; i < 8; i++) {
        totals[i] = terms[i];
        if (length == 16) totals[i] = TWO(terms[i], terms[i + 8]);
        if (length == 32)
            totals[i] = TWO(TWO(terms[i], terms[i + 16]), TWO(terms[i + 8], terms[i + 24]));
        if (length == 64) totals[i] = EIGHT(IN_TERMS);
    }
#pragma GCC unroll 1
    for (int i = 0; i < 4; i++) totals[i] = TWO(totals[i], totals[i + 4]);
    return TWO(TWO(totals[0], totals[2]), TWO(totals[1], totals[3]));
}

#include LONG_LINE

/* Eight rows are too many for the processor to fetch ahead by itself. */
static void FOLD(rows)(void *out, const void *const rows[8], int64_t count) {
    enum { LINE = VN_CACHE_LINE / sizeof(T), AHEAD = 256 };
    const T *row[8];
    for (int k = 0; k < 8; k++) row[k] = rows[k];
    int64_t at = 0;
    for (; at + LINE <= count; at += LINE) {
        for (int k = 0; k < 8; k++) vn_prefetch((const char *)(row[k] + at), AHEAD, 1);
        FOLD(line_of_rows)((TOTAL *)out, row, at);
    }
    VN_INDEPENDENT for (int64_t i = at; i < count; i++)((TOTAL *)out)[i] = EIGHT(IN_ROW);
}

static void FOLD(blank)(void *row, int64_t count) {
    for (int64_t i = 0; i < count; i++) ((T *)row)[i] = (T)NEUTRAL;
}

static void FOLD(lines)(void *out, const void *terms, int64_t count, int64_t length) {
    TOTAL *results = out;
    _Alignas(64) T padded[64];
    int64_t whole = 8;
    while (whole < vn_min(length, 128)) whole *= 2;
    for (int64_t i = length; whole <= 64 && i < whole; i++) padded[i] = (T)NEUTRAL;
    for (int64_t line = 0; line < count; line++) {
        const T *from = (const T *)terms + line * length;
        if (whole > 64) {
            results[line] = FOLD(long_line)(from, length);
            continue;
        }
        if (length < whole) from = memcpy(padded, from, (size_t)length * sizeof(T));
        results[line] = whole == 8    ? FOLD(short_leaf)(from, 8)
                        : whole == 16 ? FOLD(short_leaf)(from, 16)
                        : whole == 32 ? FOLD(short_leaf)(from, 32)
                                      : FOLD(short_leaf)(from, 64);
    }
}

#undef TWO
#undef NAME
#undef TOTAL
#undef COMBINE
#undef LONG_LINE
#undef NEUTRAL
