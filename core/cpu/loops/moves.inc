/* The moves for one element size. Needs SIZE, T (an integer of that size, or of half of 16) and
 * below 16 bytes LOW and HIGH, and undefines them. */

static void FN(where)(void *out, const void *const *in, int64_t count) {
    enum { WORDS = SIZE / (int)sizeof(T) };
    const uint8_t *conditions = in[0];
    const T *xs = in[1], *ys = in[2];
    VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {
        const T mask = (T)(0 - (T)conditions[i]);
        for (int64_t word = i * WORDS; word < (i + 1) * WORDS; word++) {
            ((T *)out)[word] = (T)((xs[word] & mask) | (ys[word] & ~mask));
        }
    }
}

static inline void FN(copy_row)(char *restrict to, int64_t to_step, const char *restrict from,
                                int64_t from_step, int64_t count) {
    for (int64_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, SIZE);
}

static void FN(copy)(const vn_block *block) {
    const vn_block b = *block;
    for (int64_t row = 0; row < b.rows; row++) {
        char *to = b.to + row * b.to_row;
        const char *from = b.from + row * b.from_row;
        /* With constant steps the compiler vectorises the common cases. */
        if (b.to_column != SIZE || b.columns * SIZE < 32) {
            FN(copy_row)(to, b.to_column, from, b.from_column, b.columns);
        } else if (b.from_column == SIZE) {
            memcpy(to, from, (size_t)b.columns * SIZE);
        } else if (b.from_column == 0) {
            FN(copy_row)(to, SIZE, from, 0, b.columns);
        } else if (b.from_column == -SIZE) {
            FN(copy_row)(to, SIZE, from, -SIZE, b.columns);
        } else {
            FN(copy_row)(to, SIZE, from, b.from_column, b.columns);
        }
    }
}

#ifdef LOW

/* A square of 16-byte vectors. Interleaving vector i with vector i + n/2, log2(n) times over, turns
 * n rows into n columns. */
static inline void FN(transpose_square)(char *to, int64_t to_step, const char *from,
                                        int64_t from_step) {
    enum { N = 16 / SIZE };
    typedef T vector __attribute__((vector_size(16)));
    vector lines[N], mixed[N];
#pragma GCC unroll 16
    for (int i = 0; i < N; i++) memcpy(&lines[i], from + i * from_step, sizeof(vector));
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz(N); round++) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < N / 2; i++) {
            mixed[2 * i] = __builtin_shufflevector(lines[i], lines[i + N / 2], LOW);
            mixed[2 * i + 1] = __builtin_shufflevector(lines[i], lines[i + N / 2], HIGH);
        }
#pragma GCC unroll 16
        for (int i = 0; i < N; i++) lines[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < N; i++) memcpy(to + i * to_step, &lines[i], sizeof(vector));
}

/* The last square of each side steps back over its neighbour, so there is no scalar edge. */
static void FN(transpose)(const vn_block *block) {
    enum { N = 16 / SIZE, AHEAD = 8 };
    const vn_block b = *block;
    if (b.rows < N || b.columns < N) {
        if (b.columns >= b.rows) {
            FN(copy)(block);
            return;
        }
        for (int64_t column = 0; column < b.columns; column++) {
            FN(copy_row)
            (b.to + column * SIZE, b.to_row, b.from + column * b.from_column, SIZE, b.rows);
        }
        return;
    }
    for (int64_t next_column = 0; next_column < b.columns; next_column += N) {
        const int64_t column = vn_min(next_column, b.columns - N);
        const char *from = b.from + column * b.from_column;
        /* The runs are too short and too far apart for the processor to see them coming. */
        for (int64_t ahead = AHEAD; ahead < vn_min(AHEAD + N, b.columns - column); ahead++) {
            for (int64_t at = 0; at < b.rows * SIZE; at += 64) {
                __builtin_prefetch(from + ahead * b.from_column + at);
            }
        }
        for (int64_t next_row = 0; next_row < b.rows; next_row += N) {
            const int64_t row = vn_min(next_row, b.rows - N);
            FN(transpose_square)
            (b.to + row * b.to_row + column * SIZE, b.to_row, from + row * SIZE, b.from_column);
        }
    }
}

#endif

#undef SIZE
#undef T
#undef LOW
#undef HIGH
