/* Loops that move elements without looking at them. */
#include <string.h>

#include "cpu/loops/loops.h"

#ifdef VN_USE_INTRINSICS
#include <immintrin.h>
#endif

#define FN(name) VN_JOIN(name, SIZE)

static void transpose_block(const vn_block *b, int64_t size, vn_tile_loop loop) {
    enum { WIDTH = 128, AHEAD = 8 };
    int64_t columns[WIDTH];
    for (int64_t i = 0; i < vn_min(WIDTH, b->columns); i++) columns[i] = i * b->from_column;
    for (int64_t first = 0; first < b->columns; first += WIDTH) {
        loop(&(vn_tile){
            .to = b->to + first * size,
            .from = b->from + first * b->from_column,
            .columns = columns,
            .to_row = b->to_row,
            .height = b->rows,
            .width = vn_min(WIDTH, b->columns - first),
            .ahead = b->columns > AHEAD ? AHEAD * b->from_column : 0,
        });
    }
}

#include "cpu/loops/wide_lines.h"

enum { SKEWED_WIDTH = 96 /* elements */, BAND_BYTES = 256 };

#ifdef VN_USE_INTRINSICS
static inline void stream_line(char *to, const char *from) {
#if defined(__AVX512F__)
    _mm512_stream_si512((void *)to, _mm512_loadu_si512(from));
#elif defined(__AVX2__)
    for (int i = 0; i < VN_CACHE_LINE; i += 32) {
        _mm256_stream_si256((__m256i *)(to + i), _mm256_loadu_si256((const __m256i *)(from + i)));
    }
#else
    for (int i = 0; i < VN_CACHE_LINE; i += 16) {
        _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
    }
#endif
}
#endif

/* LOW and HIGH interleave the lower and the upper halves of two 16-byte vectors. */
/* clang-format off */
#define SIZE 1
#define UNPACK(half) WIDE(unpack##half##_epi8)
#define UNPACK_PAIR(half) _mm256_unpack##half##_epi8
#define T uint8_t
#define LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#include "cpu/loops/moves.inc"
#define SIZE 2
#define UNPACK(half) WIDE(unpack##half##_epi16)
#define UNPACK_PAIR(half) _mm256_unpack##half##_epi16
#define T uint16_t
#define LOW 0, 8, 1, 9, 2, 10, 3, 11
#define HIGH 4, 12, 5, 13, 6, 14, 7, 15
#include "cpu/loops/moves.inc"
#define SIZE 4
#define UNPACK(half) WIDE(unpack##half##_epi32)
#define UNPACK_PAIR(half) _mm256_unpack##half##_epi32
#define T uint32_t
#define LOW 0, 4, 1, 5
#define HIGH 2, 6, 3, 7
#include "cpu/loops/moves.inc"
#define SIZE 8
#define UNPACK(half) WIDE(unpack##half##_epi64)
#define UNPACK_PAIR(half) _mm256_unpack##half##_epi64
#define T uint64_t
#define LOW 0, 2
#define HIGH 1, 3
#include "cpu/loops/moves.inc"
#define SIZE 16
#define T uint64_t
#include "cpu/loops/moves.inc"
/* clang-format on */

#ifdef VN_USE_INTRINSICS

/* Only whole cache lines bypass the cache: part of one would cost a read of the rest. */
static void stream(char *to, const char *from, int64_t bytes) {
    int64_t done = vn_min(bytes, (int64_t)(-(uintptr_t)to % VN_CACHE_LINE));
    if (done > 0) memcpy(to, from, (size_t)done);
    for (; done + VN_CACHE_LINE <= bytes; done += VN_CACHE_LINE)
        stream_line(to + done, from + done);
    if (done < bytes) memcpy(to + done, from + done, (size_t)(bytes - done));
}

static void end_stream(void) { _mm_sfence(); }

#else

static void stream(char *to, const char *from, int64_t bytes) { memcpy(to, from, (size_t)bytes); }
static void end_stream(void) {}

#endif

const vn_move_loops VN_FOR_ISA(vn_moves) = {
    .where = {where_1, where_2, where_4, where_8, where_16},
    .copy = {copy_1, copy_2, copy_4, copy_8, copy_16},
    .transpose = {transpose_1, transpose_2, transpose_4, transpose_8, transpose_16},
    .tile = {tile_1, tile_2, tile_4, tile_8, tile_16},
#ifdef WIDE
    .strip_bytes = 2 * sizeof(wide_vector),
    .stream_tile = {stream_tile_1, stream_tile_2, stream_tile_4, stream_tile_8, stream_tile_16},
#endif
#ifdef SKEWS
    .skewed_tile = {NULL, skewed_tile_2, skewed_tile_4, skewed_tile_8, skewed_tile_16},
    .skewed_width = {0, SKEWED_WIDTH, SKEWED_WIDTH, SKEWED_WIDTH, SKEWED_WIDTH},
#elif defined(WIDE)
    .skewed_tile = {skewed_tile_1, skewed_tile_2, skewed_tile_4, skewed_tile_8, skewed_tile_16},
    .skewed_width = {BAND_BYTES, BAND_BYTES / 2, BAND_BYTES / 4, BAND_BYTES / 8, BAND_BYTES / 16},
#endif
    .stream = stream,
    .end_stream = end_stream,
};
