/* A small product of elements of type T. Tiles at an edge overlap their neighbours, or repeat the
 * last row, and write the same values again. */
#define V FN(vector)

typedef T V __attribute__((vector_size(WIDTH)));

VN_INLINE void FN(tile)(const vn_product *p, const int64_t *rows, int64_t column, int vectors) {
    const T *a = p->a, *b = (const T *)p->b + column;
    V sums[TILE_ROWS][2] = {{{0}}};
    for (int64_t left = p->k; left > 0; left--, a += p->a_across, b += p->b_down) {
        for (int v = 0; v < vectors; v++) {
            V factors;
            memcpy(&factors, (const char *)b + (int64_t)v * WIDTH, WIDTH);
            for (int i = 0; i < TILE_ROWS; i++) sums[i][v] += a[rows[i] * p->a_down] * factors;
        }
    }
    for (int i = 0; i < TILE_ROWS; i++) {
        char *c = (char *)((T *)p->c + rows[i] * p->n + column);
        for (int v = 0; v < vectors; v++) memcpy(c + (int64_t)v * WIDTH, &sums[i][v], WIDTH);
    }
}

static inline void FN(narrow_tile)(const vn_product *p, const int64_t *rows, int64_t column) {
    const T *a = p->a, *b = (const T *)p->b + column;
    T sums[TILE_ROWS] = {0};
    for (int64_t left = p->k; left > 0; left--, a += p->a_across, b += p->b_down) {
        for (int i = 0; i < TILE_ROWS; i++) sums[i] += a[rows[i] * p->a_down] * *b;
    }
    for (int i = 0; i < TILE_ROWS; i++) ((T *)p->c)[rows[i] * p->n + column] = sums[i];
}

static void FN(multiply)(const vn_product *product) {
    const vn_product p = *product;
    const int64_t lanes = WIDTH / sizeof(T);
    for (int64_t first = 0; first < p.m; first += TILE_ROWS) {
        int64_t rows[TILE_ROWS], column = 0;
        for (int i = 0; i < TILE_ROWS; i++) rows[i] = vn_min(first + i, p.m - 1);
        for (; column + 2 * lanes <= p.n; column += 2 * lanes) FN(tile)(&p, rows, column, 2);
        for (; column < p.n && p.n >= lanes; column += lanes) {
            FN(tile)(&p, rows, vn_min(column, p.n - lanes), 1);
        }
        for (; column < p.n; column++) FN(narrow_tile)(&p, rows, column);
    }
}

static void FN(crop)(void *to, const void *from, int64_t rows, int64_t columns, int64_t width,
                     const void *bias) {
    const T added = bias ? *(const T *)bias : (T)-0.0;
    for (int64_t row = 0; row < rows; row++) {
        T *restrict out = (T *)to + row * columns;
        const T *in = (const T *)from + row * width;
        for (int64_t i = 0; i < columns; i++) out[i] = in[i] + added;
    }
}

#undef V
#undef T
