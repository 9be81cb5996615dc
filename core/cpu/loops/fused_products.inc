/* The product of vn_fused_product for elements of type T, by fused multiply-adds. Needs T and
 * FUSED(a, b, c) for vectors of it, and undefines them. Each element sums its terms in order, so
 * the width of the vectors does not change the bits. */
#define V FN(wide)
#define LANES ((int64_t)(WIDE_BYTES / sizeof(T)))

typedef T V __attribute__((vector_size(WIDE_BYTES)));

/* The last vector ends at `end`, and may overlap the one before. */
VN_INLINE void FN(fused_tile)(const vn_fused_product *p, int64_t row, int64_t column, int64_t end,
                              int rows, int vectors) {
    const T *a = (const T *)p->a + row * p->a_down, *b = (const T *)p->b + column;
    const int64_t down = p->a_down, last = end - column - LANES, *b_rows = p->b_rows;
    V sums[MOST_ROWS][MOST_VECTORS] = {{{0}}};
    for (int64_t k = 0; k < p->k; k++) {
        V factors[MOST_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) {
            memcpy(&factors[v], b + b_rows[k] + (v == vectors - 1 ? last : v * LANES), sizeof(V));
        }
        UNROLLED for (int i = 0; i < rows; i++) {
            const V each = a[i * down + k] - (V){0};
            UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] =
                FUSED(each, factors[v], sums[i][v]);
        }
    }
    UNROLLED for (int i = 0; i < rows; i++) {
        T *c = (T *)p->c + (row + i) * p->c_down + column;
        UNROLLED for (int v = 0; v < vectors; v++) {
            const V sum = sums[i][v];
            memcpy(c + (v == vectors - 1 ? last : v * LANES), &sum, sizeof(V));
        }
    }
}

VN_INLINE void FN(fused_strip)(const vn_fused_product *p, int64_t column, int64_t end,
                               int vectors) {
    int64_t row = 0;
    for (; row + MOST_ROWS <= p->m; row += MOST_ROWS)
        FN(fused_tile)(p, row, column, end, MOST_ROWS, vectors);
    if (p->m - row >= 4) FN(fused_tile)(p, row, column, end, 4, vectors), row += 4;
    if (p->m - row >= 2) FN(fused_tile)(p, row, column, end, 2, vectors), row += 2;
    if (row < p->m) FN(fused_tile)(p, row, column, end, 1, vectors);
}

/* A strip of b that many tiles read is worth a copy, in which its rows are aligned and together.
 * Gives how many columns it has done. */
__attribute__((noinline)) static int64_t FN(packed_strips)(const vn_fused_product *p) {
    enum { COLUMNS = MOST_VECTORS * LANES, DEEPEST = PACKED_BYTES / sizeof(V[MOST_VECTORS]) };
    if (p->m < FEWEST_FOR_PACKING || p->k > DEEPEST) return 0;
    V strip[DEEPEST][MOST_VECTORS];
    int64_t rows[DEEPEST], column = 0;
    for (int64_t k = 0; k < p->k; k++) rows[k] = k * COLUMNS;
    vn_fused_product part = *p;
    part.b = strip;
    part.b_rows = rows;
    for (; column + COLUMNS <= p->n; column += COLUMNS) {
        for (int64_t k = 0; k < p->k; k++) {
            UNROLLED for (int v = 0; v < MOST_VECTORS; v++) memcpy(
                &strip[k][v], (const T *)p->b + p->b_rows[k] + column + v * LANES, sizeof(V));
        }
        part.c = (T *)p->c + column;
        FN(fused_strip)(&part, 0, COLUMNS, MOST_VECTORS);
    }
    return column;
}

static void FN(fused_narrow)(const vn_fused_product *p) {
    for (int64_t at = 0; at < p->m * p->n; at++) {
        const T *a = (const T *)p->a + at / p->n * p->a_down, *b = (const T *)p->b + at % p->n;
        T sum = 0;
        for (int64_t k = 0; k < p->k; k++)
            sum = _Generic(sum, float : fmaf, double : fma)(a[k], b[p->b_rows[k]], sum);
        ((T *)p->c)[at / p->n * p->c_down + at % p->n] = sum;
    }
}

static void FN(fused)(const vn_fused_product *product) {
    const vn_fused_product copy = *product, *p = &copy;
    if (p->n < LANES) FN(fused_narrow)(p);
    for (int64_t column = FN(packed_strips)(product); p->n >= LANES && column < p->n;
         column += MOST_VECTORS * LANES) {
        const int64_t end = vn_min(column + MOST_VECTORS * LANES, p->n),
                      vectors = vn_pieces(end - column, LANES);
        if (vectors == MOST_VECTORS) FN(fused_strip)(p, column, end, MOST_VECTORS);
        if (vectors == 1) FN(fused_strip)(p, column, end, 1);
#if MOST_VECTORS > 2
        if (vectors == 2) FN(fused_strip)(p, column, end, 2);
        if (vectors == 3) FN(fused_strip)(p, column, end, 3);
#endif
    }
}

#undef LANES
#undef V
#undef FUSED
#undef T
