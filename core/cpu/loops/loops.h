/* The innermost loops. Every file in this folder is compiled once for each instruction set, with
 * VN_ISA set to its name, and all versions give the same bits. */
#ifndef VN_CPU_LOOPS_LOOPS_H
#define VN_CPU_LOOPS_LOOPS_H

#include "tensor/maps.h"
#include "tensor/shape.h"

#define VN_INLINE static inline __attribute__((always_inline))

/* Over `count` consecutive elements of each operand. `out` may be one of them. */
typedef void (*vn_map_loop)(void *out, const void *const *in, int64_t count);
typedef void (*vn_cast_loop)(void *out, const void *in, int64_t count);

/* A rectangle of elements to copy. Steps are in bytes, and nothing need be aligned. */
typedef struct vn_block {
    char *to;
    const char *from;
    int64_t rows, columns;
    int64_t to_row, to_column, from_row, from_column;
} vn_block;

typedef void (*vn_block_loop)(const vn_block *block);

enum { VN_CACHE_LINE = 64 };

/* The address may lie past the operand, so it is formed as a number. */
VN_INLINE void vn_prefetch(const char *from, int64_t ahead, int64_t bytes) {
    for (int64_t at = ahead; at < ahead + bytes; at += VN_CACHE_LINE) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        __builtin_prefetch((const void *)((uintptr_t)from + (uintptr_t)at), 0, 2);
    }
}

/* For a long run that is read in order, of which `bytes` at `from + start` are being read now. As
 * much is fetched of the next window, from both of its halves, because memory serves two runs
 * faster than one. */
VN_INLINE void vn_prefetch_run(const void *from, int64_t start, int64_t bytes) {
    enum { HALF = 8 << 10, WINDOW = 2 * HALF };
    for (int64_t at = 0; at < bytes; at += 2 * (int64_t)VN_CACHE_LINE) {
        const uintptr_t now = (uintptr_t)from + (uintptr_t)(start + at);
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const char *later = (const char *)(now + WINDOW - now % WINDOW / 2);
        __builtin_prefetch(later);
        __builtin_prefetch(later + HALF);
    }
}

/* A rectangle to transpose. A column of it is consecutive elements at `from + columns[i]`, and a
 * row is consecutive elements at `to + i * to_row`. */
typedef struct vn_tile {
    char *to;
    const char *from;
    const int64_t *columns;
    int64_t to_row, height, width;
    int64_t ahead;  /* how far down each column to prefetch, in bytes; 0 for not at all */
    bool is_packed; /* a promise that each column starts where the last one ends */
} vn_tile;

typedef void (*vn_tile_loop)(const vn_tile *tile);

/* What an element must stay under to be of no interest to a comparison. */
typedef struct vn_screen {
    double abs, rel, rtol;
    double share, atol; /* element i is allowed share * (atols[i] * atol) */
    const double *atols;
    uint64_t ulps;
    uint64_t clear_ulps, tied_ulps; /* under the one, or at the other, needs no atol or rtol */
    double tied_abs; /* a share that ties with the record is of interest if its error is larger */
    bool signed_zero, has_one_atol; /* then `atols` are all 1 */
} vn_screen;

/* Sets a flag for each element that may be of interest, and returns whether there is one. `bits`
 * are the expected and actual elements as stored; `values` the same in their arithmetic dtype. */
typedef bool (*vn_screen_loop)(const vn_screen *screen, const void *const *bits,
                               const void *const *values, int64_t count, uint8_t *flags);

/* Adds the magnitude of each finite value, capped at 2^64, to its place in `sums`, and counts them.
 */
typedef void (*vn_magnitude_loop)(const double *values, int64_t count, double *sums,
                                  int64_t *finite);

/* Loops that only move elements are indexed by the logarithm of the element size. */
enum { VN_SIZE_CLASSES = 5 };
static inline int vn_size_class(int64_t size) { return __builtin_ctzll((uint64_t)size); }

typedef struct vn_move_loops {
    vn_map_loop where[VN_SIZE_CLASSES];
    vn_block_loop copy[VN_SIZE_CLASSES];
    vn_block_loop transpose[VN_SIZE_CLASSES]; /* to_column and from_row are the element size */
    vn_tile_loop tile[VN_SIZE_CLASSES];
    /* These two write past the cache, need an `ahead`, and may be NULL. The width is whole cache
     * lines, and the height at least one. The first needs rows that start on a line. The second
     * writes each row from its first line on, so it reads one line's worth of columns past the
     * width. */
    vn_tile_loop stream_tile[VN_SIZE_CLASSES], skewed_tile[VN_SIZE_CLASSES];
    int64_t strip_bytes;                   /* the least width that suits `stream_tile` */
    int64_t skewed_width[VN_SIZE_CLASSES]; /* the most elements that `skewed_tile` takes */
    void (*stream)(char *to, const char *from, int64_t bytes); /* a copy that bypasses the cache */
    void (*end_stream)(void); /* before another thread may read what was streamed */
} vn_move_loops;

typedef struct vn_compare_loops {
    vn_screen_loop screen[VN_DTYPE_COUNT]; /* for floats of 16 bits or more */
    vn_magnitude_loop magnitude;
} vn_compare_loops;

typedef const vn_map_loop
    *const vn_map_loops[VN_DTYPE_COUNT]; /* [dtype][map]; may be NULL for narrow floats */
typedef const vn_cast_loop *const vn_cast_loops[VN_DTYPE_COUNT]; /* [from][to] */
typedef const vn_map_loop vn_activation_loops[][2];              /* [activation][is float64] */

typedef struct vn_loops {
    const char *isa;
    const vn_map_loop *const *map;
    const vn_cast_loop *const *cast;
    const vn_move_loops *move;
    const vn_compare_loops *compare;
    const struct vn_order_loops *order;     /* orders.h */
    const struct vn_fold_loops *fold;       /* folds.h */
    const struct vn_fourier_loops *fourier; /* fourier.h */
    const struct vn_product_loops *product; /* products.h */
    const struct vn_draw_loops *draw;       /* draws.h */
    const vn_map_loop (*activation)[2];
} vn_loops;

/* The ones chosen when the library was loaded. */
extern vn_loops vn_cpu_loops;

#define VN_PASTE(a, b) a##_##b
#define VN_JOIN(a, b) VN_PASTE(a, b)
#define VN_FOR_ISA(name) VN_JOIN(name, VN_ISA)

/* Before a loop whose iterations are independent even if its output is one of its inputs. */
#ifdef __clang__
#define VN_INDEPENDENT
#else
#define VN_INDEPENDENT _Pragma("GCC ivdep")
#endif

#endif
