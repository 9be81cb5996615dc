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

/* `length` is a power of two from 8. */
static inline __attribute__((always_inline)) TOTAL FOLD(whole_leaf)(const T *terms,
                                                                    int64_t length) {
    _Alignas(64) TOTAL totals[VN_FOLD_LEAF / 8];
    int64_t part = length / 8;
    {
        const T *from = terms;
#pragma GCC unroll 1
        for (int64_t i = 0; i < part; i++) totals[i] = EIGHT(IN_PART);
    }
    if (part >= 64) {
        const TOTAL *from = totals;
        part /= 8;
#pragma GCC unroll 1
        VN_INDEPENDENT for (int64_t i = 0; i < part; i++) totals[i] = EIGHT(IN_PART);
    }
#pragma GCC unroll 5
    for (part /= 2; part > 0; part /= 2) {
#pragma GCC unroll 1
        for (int64_t i = 0; i < part; i++) totals[i] = TWO(totals[i], totals[i + part]);
    }
    return totals[0];
}

static void FOLD(leaves)(void *out, const void *terms, int64_t count, int64_t length) {
    _Alignas(64) T padded[VN_FOLD_LEAF];
    int64_t whole = 8;
    while (whole < length) whole *= 2;
    for (int64_t i = length; i < whole; i++) padded[i] = (T)NEUTRAL;
    for (int64_t leaf = 0; leaf < count; leaf++) {
        const T *from = (const T *)terms + leaf * length;
        if (length < whole) from = memcpy(padded, from, (size_t)length * sizeof(T));
        TOTAL *total = (TOTAL *)out + leaf;
        switch (whole) { /* with a constant length every loop is unrolled or vectorised */
        case 8: *total = FOLD(whole_leaf)(from, 8); break;
        case 16: *total = FOLD(whole_leaf)(from, 16); break;
        case 32: *total = FOLD(whole_leaf)(from, 32); break;
        case 64: *total = FOLD(whole_leaf)(from, 64); break;
        case 128: *total = FOLD(whole_leaf)(from, 128); break;
        case 256: *total = FOLD(whole_leaf)(from, 256); break;
        case 512: *total = FOLD(whole_leaf)(from, 512); break;
        default: *total = FOLD(whole_leaf)(from, VN_FOLD_LEAF);
        }
    }
}

#undef TWO
#undef NAME
#undef TOTAL
#undef COMBINE
#undef NEUTRAL
