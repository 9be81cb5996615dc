/* The moves for one element size. Needs SIZE, T (an integer of that size, or of half of 16) and
 * below 16 bytes LOW, HIGH and UNPACK, and undefines them. */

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
#pragma GCC unroll 4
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
        } else if (b.from_column == 2 * (int64_t)SIZE) {
            FN(copy_row)(to, SIZE, from, 2 * (int64_t)SIZE, b.columns);
        } else if (b.from_column == -SIZE) {
            FN(copy_row)(to, SIZE, from, -SIZE, b.columns);
        } else {
            FN(copy_row)(to, SIZE, from, b.from_column, b.columns);
        }
    }
}

static inline void FN(transpose_singly)(const vn_tile *t) {
    for (int64_t column = 0; column < t->width; column++) {
        const char *from = t->from + t->columns[column];
        if (t->ahead) vn_prefetch(from, t->ahead, t->height * SIZE);
        FN(copy_row)(t->to + column * SIZE, t->to_row, from, SIZE, t->height);
    }
}

#ifdef WIDE
#include "cpu/loops/line_tiles.inc"
#endif

static bool FN(try_lines)(const vn_tile *t) {
#ifdef WIDE
    if (t->height * SIZE >= (int64_t)sizeof(wide_vector) && t->width * SIZE >= VN_CACHE_LINE) {
        FN(transpose_lines)(t, false, NULL);
        return true;
    }
#endif
    (void)t;
    return false;
}

#ifdef LOW

/* A square of 16-byte vectors. Interleaving vector i with vector i + n/2, log2(n) times over, turns
 * n rows into n columns. */
VN_INLINE void FN(transpose_square)(char *to, int64_t to_row, const char *from,
                                    const int64_t *columns) {
    enum { N = 16 / SIZE };
    typedef T vector __attribute__((vector_size(16)));
    vector lines[N], mixed[N];
#pragma GCC unroll 16
    for (int i = 0; i < N; i++) memcpy(&lines[i], from + columns[i], sizeof(vector));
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
    for (int i = 0; i < N; i++) memcpy(to + i * to_row, &lines[i], sizeof(vector));
}

/* Two squares side by side. AVX2 does one in each half of its vectors. */
VN_INLINE void FN(transpose_pair)(char *to, int64_t to_row, const char *from,
                                  const int64_t *columns) {
    enum { N = 16 / SIZE };
#if defined(VN_USE_INTRINSICS) && defined(__AVX2__)
    __m256i lines[N], mixed[N];
#pragma GCC unroll 16
    for (int i = 0; i < N; i++) {
        lines[i] = _mm256_loadu2_m128i((const void *)(from + columns[N + i]),
                                       (const void *)(from + columns[i]));
    }
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz(N); round++) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < N / 2; i++) {
            mixed[2 * i] = UNPACK_PAIR(lo)(lines[i], lines[i + N / 2]);
            mixed[2 * i + 1] = UNPACK_PAIR(hi)(lines[i], lines[i + N / 2]);
        }
#pragma GCC unroll 16
        for (int i = 0; i < N; i++) lines[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < N; i++) _mm256_storeu_si256((void *)(to + i * to_row), lines[i]);
#else
    FN(transpose_square)(to, to_row, from, columns);
    FN(transpose_square)(to + 16, to_row, from, columns + N);
#endif
}

/* The last square of each side steps back over its neighbour, so there is no scalar edge. */
VN_INLINE void FN(transpose_squares)(const vn_tile *t, int64_t abreast) {
    enum { N = 16 / SIZE };
    for (int64_t next_column = 0; next_column < t->width; next_column += abreast) {
        const int64_t column = vn_min(next_column, t->width - abreast);
        int64_t columns[2 * N];
        memcpy(columns, t->columns + column, (size_t)abreast * sizeof *columns);
        for (int i = 0; t->ahead && i < abreast; i++) {
            vn_prefetch(t->from + columns[i], t->ahead, t->height * SIZE);
        }
        for (int64_t next_row = 0; next_row < t->height; next_row += N) {
            const int64_t row = vn_min(next_row, t->height - N);
            char *to = t->to + row * t->to_row + column * SIZE;
            if (abreast == N) {
                FN(transpose_square)(to, t->to_row, t->from + row * SIZE, columns);
            } else {
                FN(transpose_pair)(to, t->to_row, t->from + row * SIZE, columns);
            }
        }
    }
}

typedef T FN(loose) __attribute__((may_alias, aligned(1)));

/* With a constant count of rows, or of columns, the inner loop unrolls. */
VN_INLINE void FN(transpose_low)(const vn_tile *t, int height) {
    enum { N = 32 / SIZE };
    if (t->is_packed && t->width >= N) {
        for (int64_t next_column = 0; next_column < t->width; next_column += N) {
            const int64_t column = vn_min(next_column, t->width - N);
            const char *from = t->from + t->columns[column];
            char *to = t->to + column * SIZE;
            VN_INDEPENDENT _Pragma("GCC unroll 1") for (int64_t i = 0; i < N; i++) {
                for (int row = 0; row < height; row++) {
                    ((FN(loose) *)(to + row * t->to_row))[i] =
                        ((const FN(loose) *)from)[i * height + row];
                }
            }
        }
        return;
    }
    for (int64_t column = 0; column < t->width; column++) {
        FN(copy_row)(t->to + column * SIZE, t->to_row, t->from + t->columns[column], SIZE, height);
    }
}

VN_INLINE void FN(transpose_narrow)(const vn_tile *t, int width) {
    const char *from[3];
    for (int i = 0; i < width; i++) from[i] = t->from + t->columns[i];
    VN_INDEPENDENT for (int64_t row = 0; row < t->height; row++) {
        for (int i = 0; i < width; i++) {
            ((FN(loose) *)t->to)[row * width + i] = ((const FN(loose) *)from[i])[row];
        }
    }
}

static void FN(tile)(const vn_tile *tile) {
    enum { N = 16 / SIZE };
    const vn_tile t = *tile;
    const bool dense = t.to_row == t.width * SIZE;
    if (FN(try_lines)(&t)) return;
    if (t.height >= N && t.width >= 2 * N) {
        FN(transpose_squares)(&t, 2 * N);
    } else if (t.height >= N && t.width >= N) {
        FN(transpose_squares)(&t, N);
    } else if (t.width == 2 && dense) {
        FN(transpose_narrow)(&t, 2);
    } else if (t.width == 3 && dense) {
        FN(transpose_narrow)(&t, 3);
    } else if (t.height == 2) {
        FN(transpose_low)(&t, 2);
    } else if (t.height == 3) {
        FN(transpose_low)(&t, 3);
    } else {
        FN(transpose_singly)(&t);
    }
}

#else

static void FN(tile)(const vn_tile *tile) {
    const vn_tile t = *tile;
    if (!FN(try_lines)(&t)) FN(transpose_singly)(&t);
}

#endif

#if defined(WIDE) && !defined(SKEWS)
#include "cpu/loops/banded_tiles.inc"
#endif

static void FN(transpose)(const vn_block *b) { transpose_block(b, SIZE, FN(tile)); }

#undef SIZE
#undef T
#undef LOW
#undef HIGH
#undef UNPACK
#undef UNPACK_PAIR
