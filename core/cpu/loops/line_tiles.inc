/* Transposes by whole cache lines, for elements of SIZE bytes. A block takes one vector from each
 * of as many columns as fill a line of the result. Each load and store is then as wide as can be,
 * and a result can go from the registers straight to memory. */

/* Interleaving vector i with vector i + N/2, log2(N) times over, transposes each 16-byte square. */
VN_INLINE void FN(load_squares)(wide_vector *squares, const vn_tile *t, int64_t row, int64_t column,
                                int64_t first, const skews *skew) {
    enum { N = 16 / SIZE };
    const char *from = t->from + row * SIZE;
    UNROLLED for (int64_t i = 0; i < N; i++) {
        const int64_t *at = t->columns + column + first + i;
        squares[i] = LOAD_WIDE((const void *)(from + *at));
        if (skew) squares[i] = take_later(skew, first + i, squares[i], from + at[4 * (int64_t)N]);
        vn_prefetch(from + at[skew ? 4 * N : 0], t->ahead, 1);
        if (skew && !column) vn_prefetch(from + *at, t->ahead, 1);
    }
#ifdef UNPACK
    UNROLLED for (int round = 0; round < __builtin_ctz(N); round++) {
        wide_vector mixed[N];
        UNROLLED for (int64_t i = 0; i < N / 2; i++) {
            mixed[2 * i] = UNPACK(lo)(squares[i], squares[i + N / 2]);
            mixed[2 * i + 1] = UNPACK(hi)(squares[i], squares[i + N / 2]);
        }
        UNROLLED for (int i = 0; i < N; i++) squares[i] = mixed[i];
    }
#endif
}

VN_INLINE void FN(transpose_block)(const vn_tile *t, int64_t row, int64_t column, bool streams,
                                   const skews *skew) {
    enum { N = 16 / SIZE };
    wide_vector squares[4][N];
    UNROLLED for (int64_t k = 0; k < 4; k++)
        FN(load_squares)(squares[k], t, row, column, k * N, skew);
    UNROLLED for (int i = 0; i < N; i++) {
        const wide_vector parts[] = {squares[0][i], squares[1][i], squares[2][i], squares[3][i]};
        store_lines(t->to + row * t->to_row + column * SIZE, t->to_row, i, N, parts, streams, skew);
    }
}

/* Blocks use up a cache line of each column before they move on. The last block of each side steps
 * back over its neighbour. */
VN_INLINE void FN(transpose_lines)(const vn_tile *t, bool streams, skews *skew) {
    enum { SIDE = VN_CACHE_LINE / SIZE, HEIGHT = sizeof(wide_vector) / SIZE };
    const int64_t last = t->height - HEIGHT;
    for (int64_t top = 0; top < t->height; top += SIDE) {
        if (skew && (top == 0 || top > last))
            find_skews(skew, t->to + vn_min(top, last) * t->to_row, t->to_row, SIZE);
        for (int64_t left = 0; left < t->width; left += SIDE) {
            for (int64_t down = 0; down < SIDE && top + down < t->height; down += HEIGHT) {
                const int64_t row = vn_min(top + down, last);
                FN(transpose_block)(t, row, vn_min(left, t->width - SIDE), streams, skew);
            }
        }
    }
}

static void FN(stream_tile)(const vn_tile *tile) {
    const vn_tile t = *tile;
    FN(transpose_lines)(&t, true, NULL);
}

#if defined(SKEWS) && SIZE > 1
static void FN(skewed_tile)(const vn_tile *tile) {
    const vn_tile t = *tile;
    skews skew;
    FN(transpose_lines)(&t, true, &skew);
}
#endif
