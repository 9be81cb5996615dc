/* The sum of a long line of type T. The vectors are written out, because the compiler would load
 * twice as many floats as it converts, and spend a third of the time on splitting them. */

#define SUM_OF_EIGHT(v)                                                                            \
    ((((v)[0] + (v)[4]) + ((v)[2] + (v)[6])) + (((v)[1] + (v)[5]) + ((v)[3] + (v)[7])))

VN_INLINE doubles FN(load_terms)(const T *x, const T *y, vn_term_kind kind) {
    if (kind == VN_PRODUCTS) return FN(load_products)(x, y);
    const doubles values = FN(load)(x);
    return kind == VN_SQUARES ? values * values : values;
}

/* Halves the `count` totals down to one. The sum is in the first lane, or the first two if it is
 * complex. */
VN_INLINE doubles FN(join_totals)(doubles *totals, int64_t count, vn_term_kind kind) {
    for (int64_t half = count / 2; half > 0; half /= 2) {
        for (int64_t i = 0; i < half; i++) totals[i] += totals[i + half];
    }
    const int parts = parts_of(kind);
    doubles last = totals[0];
#pragma GCC unroll 4
    for (int half = DOUBLES / 2; half >= parts; half /= 2) {
#pragma GCC unroll 4
        for (int i = 0; i < half; i++) last[i] += last[i + half];
    }
    return last;
}

/* Every other row of a panel, in the order of SUM_OF_EIGHT. */
VN_INLINE doubles FN(sum_four_rows)(const T *x, const T *y, int64_t at, vn_term_kind kind) {
    doubles row[4];
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++, at += 2 * (int64_t)parts_of(kind) * VN_PANEL_ROW)
        row[k] = FN(load_terms)(x + at, y + at, kind);
    return (row[0] + row[2]) + (row[1] + row[3]);
}

/* One whole panel of formulas/sum.h. The second half of a strip is added to the first as it comes.
 * Its rows share a set of the cache, which cannot hold all of them for two operands at once. */
VN_INLINE doubles FN(sum_panel)(const T *x, const T *y, vn_term_kind kind) {
    enum { STRIPS = VN_PANEL_ROW / VN_PANEL_STRIP, MOST = VN_PANEL_STRIP / DOUBLES };
    const int64_t parts = parts_of(kind), half = parts * VN_PANEL_STRIP / 2;
    doubles totals[MOST], early[MOST], leaves[STRIPS];
    for (int strip = 0; strip < STRIPS; strip++) {
#pragma GCC unroll 2
        for (int64_t side = 0; side < 2; side++, x += half, y += half) {
#pragma GCC unroll 1
            for (int64_t i = 0; kind == VN_PRODUCTS && i < half; i += DOUBLES)
                early[i / DOUBLES] = FN(sum_four_rows)(x, y, i, kind);
#pragma GCC unroll 1
            for (int64_t i = 0; i < half; i += DOUBLES) {
                const doubles even =
                    kind == VN_PRODUCTS ? early[i / DOUBLES] : FN(sum_four_rows)(x, y, i, kind);
                const doubles sum = even + FN(sum_four_rows)(x, y, parts * VN_PANEL_ROW + i, kind);
                totals[i / DOUBLES] = side ? totals[i / DOUBLES] + sum : sum;
            }
        }
        leaves[strip] = FN(join_totals)(totals, half / DOUBLES, kind);
    }
    for (int64_t count = STRIPS / 2; count > 0; count /= 2) {
        for (int64_t i = 0; i < count; i++) leaves[i] = leaves[2 * i] + leaves[2 * i + 1];
    }
    return leaves[0];
}

/* `length` counts reals, and is over 64. Eight places at once are too many for the processor to
 * fetch ahead by itself. */
VN_INLINE doubles FN(sum_leaf)(const T *x, const T *y, int64_t length, vn_term_kind kind) {
    const int64_t part = INT64_C(1) << (61 - __builtin_clzll((uint64_t)length - 1));
    const int64_t whole = length / DOUBLES * DOUBLES;
    const bool is_whole = length == leaf_length(kind);
    T rest[2 * DOUBLES], other_rest[2 * DOUBLES] = {0};
    for (int i = 0; i < 2 * DOUBLES; i++) rest[i] = (T)-0.0;
    for (int64_t i = whole; i < length; i++) {
        rest[i - whole] = x[i];
        if (kind == VN_PRODUCTS) other_rest[i - whole] = y[i];
    }
    doubles totals[2 * VN_FOLD_LEAF / 8 / DOUBLES];
#pragma GCC unroll 1
    for (int64_t i = 0; i < part; i += DOUBLES) {
        const int64_t bytes_done = 8 * i * (int64_t)sizeof(T);
        vn_prefetch_run(x, bytes_done, sizeof(T[8 * DOUBLES]));
        if (kind == VN_PRODUCTS) vn_prefetch_run(y, bytes_done, sizeof(T[8 * DOUBLES]));
        doubles row[8];
#pragma GCC unroll 8
        for (int k = 0; k < 8; k++) {
            const int64_t at = k * part + i, past = at == whole ? 0 : DOUBLES;
            const bool is_inside = k < 4 || is_whole || at < whole;
            row[k] = FN(load_terms)(is_inside ? x + at : rest + past,
                                    is_inside ? y + at : other_rest + past, kind);
        }
        totals[i / DOUBLES] = SUM_OF_EIGHT(row);
    }
    return FN(join_totals)(totals, part / DOUBLES, kind);
}

/* A whole leaf has its own loop, which needs no padding. */
VN_INLINE doubles FN(any_leaf)(const T *x, const T *y, int64_t length, vn_term_kind kind) {
    const int64_t leaf = leaf_length(kind);
    return length == leaf ? FN(sum_leaf)(x, y, leaf, kind) : FN(sum_leaf)(x, y, length, kind);
}

static doubles FN(sum_tree)(const T *x, const T *y, int64_t length, vn_term_kind kind) {
    enum { SHORTEST = 128 };
    if (length > leaf_length(kind)) {
        const int64_t left = left_part(length);
        const doubles first = FN(sum_tree)(x, y, left, kind);
        return first + FN(sum_tree)(x + left, y + left, length - left, kind);
    }
    T padded[2][SHORTEST];
    if (length <= SHORTEST / 2) {
        for (int i = 0; i < SHORTEST; i++) padded[0][i] = (T)-0.0, padded[1][i] = 0;
        x = memcpy(padded[0], x, (size_t)length * sizeof(T));
        y = memcpy(padded[1], y, (size_t)length * sizeof(T));
        length = SHORTEST;
    }
    switch (kind) {
    case VN_COMPLEX_TERMS: return FN(any_leaf)(x, y, length, VN_COMPLEX_TERMS);
    case VN_SQUARES: return FN(any_leaf)(x, y, length, VN_SQUARES);
    case VN_PRODUCTS: return FN(any_leaf)(x, y, length, VN_PRODUCTS);
    default: return FN(any_leaf)(x, y, length, VN_REAL_TERMS);
    }
}

static doubles FN(sum_panels)(const T *x, const T *y, int64_t length, vn_term_kind kind) {
    const int64_t panel = parts_of(kind) * (int64_t)VN_PANEL;
    if (length < panel) return FN(sum_tree)(x, y, length, kind);
    if (length > panel) {
        const int64_t left = left_part(length);
        const doubles first = FN(sum_panels)(x, y, left, kind);
        return first + FN(sum_panels)(x + left, y + left, length - left, kind);
    }
    switch (kind) {
    case VN_COMPLEX_TERMS: return FN(sum_panel)(x, y, VN_COMPLEX_TERMS);
    case VN_SQUARES: return FN(sum_panel)(x, y, VN_SQUARES);
    case VN_PRODUCTS: return FN(sum_panel)(x, y, VN_PRODUCTS);
    default: return FN(sum_panel)(x, y, VN_REAL_TERMS);
    }
}

static void FN(sum_line)(double *out, const void *x, const void *y, int64_t count,
                         vn_term_kind kind) {
    const int parts = parts_of(kind);
    const doubles total = FN(sum_panels)(x, y, count * parts, kind);
    for (int i = 0; i < parts; i++) out[i] = total[i];
}

static double FOLD(long_line)(const T *terms, int64_t length) {
    return FN(sum_tree)(terms, terms, length, VN_REAL_TERMS)[0];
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
