/* Complex transforms of several lines at once, with one line in each lane of a vector. No lane
 * meets another, so any length runs at the full width, and columns need no transposing. */
#ifndef VN_CPU_LOOPS_FOURIER_H
#define VN_CPU_LOOPS_FOURIER_H

#include <stdbool.h>
#include <stdint.h>

enum {
    VN_FFT_MOST_STAGES = 16,
    VN_FFT_LARGEST_RADIX = 61,
    VN_FFT_GROUP_BYTES = 256, /* of one point of each line in a group */
};

/* Joins `radix` transforms of `span` points each. Tables hold complex numbers of the lines' dtype.
 */
typedef struct vn_fft_stage {
    int64_t radix, span;   /* the radix is 2, 4, 8 or odd */
    const void *twiddles;  /* [span][radix - 1] */
    const void *rotations; /* the roots of unity of an odd radix */
} vn_fft_stage;

/* Decimation in time, in place, over `points` points. If those are more than `length`, the
 * transform is a convolution with a chirp (Bluestein). */
typedef struct vn_fft_recipe {
    int64_t length, points; /* at least 2 */
    int stage_count;
    vn_fft_stage stages[VN_FFT_MOST_STAGES];
    const int32_t *offsets;     /* where each point lies before the first stage */
    const void *chirp, *filter; /* of `length` and of `points` numbers */
} vn_fft_recipe;

/* Steps in bytes. One of the two is the size of an element. */
typedef struct vn_fft_steps {
    int64_t line, point;
} vn_fft_steps;

/* At most a group of lines. `to` may be `from`, with the same steps. */
typedef struct vn_fft_group {
    const char *from;
    char *to;
    int64_t count;
    vn_fft_steps from_steps, to_steps;
    bool inverse;
    double divisor;

    /* Unless NULL, point k of line i is then multiplied by coarse[k] and by fine[k][i], or by their
     * conjugates in an inverse. A row of `fine` has VN_FFT_GROUP_BYTES. */
    const void *coarse, *fine;

    void *scratch; /* vn_fft_scratch_bytes, aligned to 64 */
} vn_fft_group;

static inline int64_t vn_fft_scratch_bytes(const vn_fft_recipe *recipe) {
    return (recipe->points + 1) * (VN_FFT_GROUP_BYTES + 64);
}

/* For complex64, then for complex128. */
typedef struct vn_fourier_loops {
    void (*transform[2])(const vn_fft_recipe *recipe, const vn_fft_group *group);
} vn_fourier_loops;

#endif
