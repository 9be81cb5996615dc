/* One fold of one type. Needs NAME, TOTAL (the type that it combines in), COMBINE and NEUTRAL (the
 * term that changes nothing), and undefines them. */

static inline TOTAL FOLD(two)(TOTAL x, TOTAL y) { return COMBINE(x, y); }

#define TWO FOLD(two)
#define EIGHT(at)                                                                                  \
    TWO(TWO(TWO(at(0), at(4)), TWO(at(2), at(6))), TWO(TWO(at(1), at(5)), TWO(at(3), at(7))))
#define IN_ROW(k) row[k][i]
#define IN_PART(k) from[(k)*part + i]

static void FOLD(rows)(void *out, const void *const rows[8], int64_t count) {
    const T *row[8];
    for (int k = 0; k < 8; k++) row[k] = rows[k];
    VN_INDEPENDENT for (int64_t i = 0; i < count; i++)((TOTAL *)out)[i] = EIGHT(IN_ROW);
}

static inline TOTAL FOLD(last_levels)(TOTAL totals[8]) {
#pragma GCC unroll 1
    for (int i = 0; i < 4; i++) totals[i] = TWO(totals[i], totals[i + 4]);
    return TWO(TWO(totals[0], totals[2]), TWO(totals[1], totals[3]));
}

/* `length` is a power of two from 64. Eight places at once are too many for the processor to see
 * that memory is being read in order, so the next leaf is asked for by name. */
static TOTAL FOLD(long_leaf)(const T *terms, int64_t length) {
    enum { STEP = 8, AHEAD = 4096 };
    _Alignas(64) TOTAL totals[VN_FOLD_LEAF / 8];
    int64_t part = length / 8;
    for (int64_t done = 0; done < part; done += STEP) {
        const T *from = terms + done;
        const char *next = (const char *)(terms + 8 * done) + AHEAD;
        for (size_t at = 0; at < 8 * STEP * sizeof(T); at += VN_CACHE_LINE)
            __builtin_prefetch(next + at);
#pragma GCC unroll 1
        for (int64_t i = 0; i < STEP; i++) totals[done + i] = EIGHT(IN_PART);
    }
    for (; part > STEP; part /= 2) {
        for (TOTAL *low = totals; low < totals + part / 2; low += STEP) {
#pragma GCC unroll 1
            VN_INDEPENDENT for (int i = 0; i < STEP; i++) low[i] = TWO(low[i], low[i + part / 2]);
        }
    }
    return FOLD(last_levels)(totals);
}

/* `length` is 8, 16 or 32, and a constant. */
static inline TOTAL FOLD(short_leaf)(const T *terms, int length) {
    TOTAL totals[8];
#pragma GCC unroll 1
    for (int i = 0; i < 8; i++) {
        totals[i] = terms[i];
        if (length == 16) totals[i] = TWO(terms[i], terms[i + 8]);
        if (length == 32)
            totals[i] = TWO(TWO(terms[i], terms[i + 16]), TWO(terms[i + 8], terms[i + 24]));
    }
    return FOLD(last_levels)(totals);
}

static void FOLD(leaves)(void *out, const void *terms, int64_t count, int64_t length) {
    _Alignas(64) T padded[VN_FOLD_LEAF];
    int64_t whole = 8;
    while (whole < length) whole *= 2;
    for (int64_t i = length; i < whole; i++) padded[i] = (T)NEUTRAL;
    for (int64_t leaf = 0; leaf < count; leaf++) {
        const T *from = (const T *)terms + leaf * length;
        if (length < whole) from = memcpy(padded, from, (size_t)length * sizeof(T));
        ((TOTAL *)out)[leaf] = whole == 8    ? FOLD(short_leaf)(from, 8)
                               : whole == 16 ? FOLD(short_leaf)(from, 16)
                               : whole == 32 ? FOLD(short_leaf)(from, 32)
                                             : FOLD(long_leaf)(from, whole);
    }
}

#undef TWO
#undef NAME
#undef TOTAL
#undef COMBINE
#undef NEUTRAL
