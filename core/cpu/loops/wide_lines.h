/* What line_tiles.inc needs of AVX-512 and of AVX2. WIDE is defined only if there is either.
 *
 * store_lines makes one cache line of the 16-byte parts k of four vectors, for each k. It is row
 * `first + k * step` of the block at `to`. */
#ifndef VN_CPU_LOOPS_WIDE_LINES_H
#define VN_CPU_LOOPS_WIDE_LINES_H

#include "cpu/loops/loops.h"

#define UNROLLED _Pragma("GCC unroll 16")

#if defined(VN_USE_INTRINSICS) && defined(__AVX512F__)
#include <immintrin.h>

typedef __m512i wide_vector;
#define WIDE(name) _mm512_##name
#define LOAD_WIDE _mm512_loadu_si512
#define SKEWS

/* A row that does not start on a cache line leaves its first elements to the block before, and
 * takes as many from the block after. They are exchanged as they are loaded, and each finished line
 * is rotated into order. All this counts in words of 16 bits. */
enum { LINE_WORDS = VN_CACHE_LINE / 2 };
typedef struct skews {
    _Alignas(VN_CACHE_LINE) uint16_t rotations[LINE_WORDS][LINE_WORDS]; /* for each row */
    int64_t bytes[LINE_WORDS];  /* from its start to a line's */
    uint32_t later[LINE_WORDS]; /* for each column, the rows that take from the block after */
} skews;

static inline void find_skews(skews *s, const char *to, int64_t to_row, int size) {
    const int side = VN_CACHE_LINE / size, words = size / 2;
    for (int column = 0; column < side; column++) s->later[column] = 0;
    for (int row = 0; row < side; row++) {
        const int bytes = (int)(-(uintptr_t)(to + row * to_row) % VN_CACHE_LINE);
        s->bytes[row] = bytes;
        for (int i = 0; i < LINE_WORDS; i++)
            s->rotations[row][i] = (uint16_t)((i + bytes / 2) % LINE_WORDS);
        for (int column = 0; column < bytes / size; column++)
            s->later[column] |= ((1U << words) - 1) << (row * words);
    }
}

VN_INLINE wide_vector take_later(const skews *s, int64_t column, wide_vector own,
                                 const char *later) {
    return _mm512_mask_loadu_epi16(own, s->later[column], later);
}

VN_INLINE void store_lines(char *to, int64_t to_row, int first, int step, const wide_vector v[4],
                           bool streams, const skews *s) {
    enum { EVEN = 0x88, ODD = 0xdd };
    const wide_vector a = _mm512_shuffle_i32x4(v[0], v[1], EVEN);
    const wide_vector b = _mm512_shuffle_i32x4(v[0], v[1], ODD);
    const wide_vector c = _mm512_shuffle_i32x4(v[2], v[3], EVEN);
    const wide_vector d = _mm512_shuffle_i32x4(v[2], v[3], ODD);
    wide_vector lines[] = {_mm512_shuffle_i32x4(a, c, EVEN), _mm512_shuffle_i32x4(b, d, EVEN),
                           _mm512_shuffle_i32x4(a, c, ODD), _mm512_shuffle_i32x4(b, d, ODD)};
    UNROLLED for (int k = 0; k < 4; k++) {
        const int row = first + k * step;
        void *line = to + row * to_row + (s ? s->bytes[row] : 0);
        if (s) lines[k] = _mm512_permutexvar_epi16(_mm512_load_si512(s->rotations[row]), lines[k]);
        if (streams) _mm512_stream_si512(line, lines[k]);
        if (!streams) _mm512_storeu_si512(line, lines[k]);
    }
}

#elif defined(VN_USE_INTRINSICS) && defined(__AVX2__)
#include <immintrin.h>

typedef __m256i wide_vector;
#define WIDE(name) _mm256_##name
#define LOAD_WIDE _mm256_loadu_si256

typedef struct skews skews; /* always NULL */
#define find_skews(...) ((void)0)
#define take_later(s, column, own, later) (own)

VN_INLINE void store_lines(char *to, int64_t to_row, int first, int step, const wide_vector v[4],
                           bool streams, const skews *s) {
    (void)s;
    enum { LOWER = 0x20, UPPER = 0x31 };
    const wide_vector halves[] = {
        _mm256_permute2x128_si256(v[0], v[1], LOWER), _mm256_permute2x128_si256(v[2], v[3], LOWER),
        _mm256_permute2x128_si256(v[0], v[1], UPPER), _mm256_permute2x128_si256(v[2], v[3], UPPER)};
    UNROLLED for (int64_t k = 0; k < 4; k++) {
        void *half = to + (first + k / 2 * step) * to_row + k % 2 * 32;
        if (streams) _mm256_stream_si256(half, halves[k]);
        if (!streams) _mm256_storeu_si256(half, halves[k]);
    }
}
#endif

#endif
