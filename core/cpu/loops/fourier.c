/* The loops of fourier.h, in both precisions. */
#include "cpu/loops/fourier.h"

#include <math.h>
#include <string.h>

#include "cpu/loops/loops.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define FN(name) VN_JOIN(name, T)
#define UNROLLED _Pragma("GCC unroll 16")

/* A vector has one or two parts of 16 bytes. Shuffles stay inside the parts, which is cheapest:
 * MIX_4 and MIX_2 take the indices for one part of a, followed by the same part of b. */
#ifdef __AVX2__
#define PARTS 2
#define WIDE(i, n) ((i) + (i) / (n) * (n))
#define MIX_4(a, b, i, j, k, l)                                                                    \
    __builtin_shufflevector(a, b, WIDE(i, 4), WIDE(j, 4), WIDE(k, 4), WIDE(l, 4), WIDE(i, 4) + 4,  \
                            WIDE(j, 4) + 4, WIDE(k, 4) + 4, WIDE(l, 4) + 4)
#define MIX_2(a, b, i, j)                                                                          \
    __builtin_shufflevector(a, b, WIDE(i, 2), WIDE(j, 2), WIDE(i, 2) + 2, WIDE(j, 2) + 2)
#else
#define PARTS 1
#define MIX_4 __builtin_shufflevector
#define MIX_2 __builtin_shufflevector
#endif

enum { WIDTH = 16 * PARTS, CACHED_BYTES = 16 << 10 };

typedef long long bits __attribute__((vector_size(WIDTH)));

VN_INLINE bits load_parts(const char *const *lines, int64_t offset) {
#if PARTS == 2
    return (bits)_mm256_loadu2_m128((const float *)(lines[1] + offset),
                                    (const float *)(lines[0] + offset));
#else
    bits whole;
    memcpy(&whole, lines[0] + offset, WIDTH);
    return whole;
#endif
}

VN_INLINE void store_parts(char *const *lines, int64_t offset, bits whole) {
#if PARTS == 2
    _mm256_storeu2_m128((float *)(lines[1] + offset), (float *)(lines[0] + offset), (__m256)whole);
#else
    memcpy(lines[0] + offset, &whole, WIDTH);
#endif
}

#define T float
#define SINGLE 1
#define EVENS(a, b) MIX_4(a, b, 0, 2, 4, 6)
#define ODDS(a, b) MIX_4(a, b, 1, 3, 5, 7)
#define LOWS(a, b) MIX_4(a, b, 0, 4, 1, 5)
#define HIGHS(a, b) MIX_4(a, b, 2, 6, 3, 7)
#include "cpu/loops/fourier_lines.inc"

#define T double
#define SINGLE 0
#define EVENS(a, b) MIX_2(a, b, 0, 2)
#define ODDS(a, b) MIX_2(a, b, 1, 3)
#define LOWS EVENS
#define HIGHS ODDS
#include "cpu/loops/fourier_lines.inc"

const vn_fourier_loops VN_FOR_ISA(vn_fouriers) = {{transform_group_float, transform_group_double}};
