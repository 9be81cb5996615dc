/* Random numbers in bulk, with the same bits on every machine. */
#ifndef VN_CPU_LOOPS_DRAWS_H
#define VN_CPU_LOOPS_DRAWS_H

#include "cpu/loops/loops.h"
#include "vernier/random.h"

/* Writes `parts` values, 1 or 2, for each of the positions `start` to `start + count - 1`. */
typedef void (*vn_draw_loop)(vn_random random, int64_t start, int64_t count, int parts,
                             double *out);

typedef struct vn_draw_loops {
    vn_draw_loop uniform; /* in [0, 1) */
    vn_draw_loop normal;  /* of mean 0 and deviation 1 */
} vn_draw_loops;

#endif
