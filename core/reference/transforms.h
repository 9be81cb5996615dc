/* The values of discrete Fourier transforms. fourier.c adds their bounds. */
#ifndef VN_REFERENCE_TRANSFORMS_H
#define VN_REFERENCE_TRANSFORMS_H

#include "reference/lanes.h"

/* The least power of two that holds a convolution of two lines of n points. */
static inline int64_t vn_convolution_length(int64_t n) {
    int64_t m = 1;
    while (m < 2 * n - 1) m *= 2;
    return m;
}

/* wide_transform.c: lines of n points in long double. Each array has m points. */
typedef struct vn_wide_transform {
    int64_t n, m;
    vn_wide *roots, *chirp, *filter;
} vn_wide_transform;

/* `sign` is that of the exponent. The plan takes 3 m points of `room`, and uses m more. */
int64_t vn_wide_transform_length(int64_t n);
vn_wide_transform vn_wide_transform_plan(int64_t n, int sign, vn_wide *room);

/* `line` has room for 2 m points. */
void vn_wide_transform_run(const vn_wide_transform *t, vn_wide *line);

/* lane_transform.c: the same in double, for several lines at once. */
typedef struct vn_parts {
    double *re, *im;
} vn_parts;

typedef struct vn_lane_transform {
    int64_t n, m;
    vn_parts roots, chirp, filter;
} vn_lane_transform;

/* The plan takes 6 m doubles of `room`, and uses 2 m more. */
int64_t vn_lane_transform_length(int64_t n);
vn_lane_transform vn_lane_transform_plan(int64_t n, int sign, double *room);

/* Point j of line i is at j * width + i. Each part of `lines` and of `spare` has room for m * width
 * points. Returns the one that holds the result. */
vn_parts vn_lane_transform_run(const vn_lane_transform *t, vn_parts lines, vn_parts spare,
                               int64_t width);

#endif
