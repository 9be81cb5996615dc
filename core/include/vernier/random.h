/* Seeded random tensors. An element depends on the seed, the number of earlier draws and its own
 * position alone, so the bits are the same on every machine, device and thread count.
 * A NULL `device` is "cpu". A draw that fails leaves the generator as it was. */
#ifndef VERNIER_RANDOM_H
#define VERNIER_RANDOM_H

#include "vernier/tensor.h"

/* Start with {seed, 0}. */
typedef struct vn_random {
    uint64_t seed;
    uint64_t draws;
} vn_random;

typedef struct vn_random_request {
    vn_dtype dtype;
    vn_shape shape;
    const char *device;
} vn_random_request;

/* low <= x < high, after rounding too. The parts of a complex element are independent. */
VN_API VN_CHECKED vn_status vn_random_uniform(vn_random *random, const vn_random_request *request,
                                              double low, double high, vn_tensor **out,
                                              vn_error *err);

/* Each part of a complex element has this mean and deviation. */
VN_API VN_CHECKED vn_status vn_random_normal(vn_random *random, const vn_random_request *request,
                                             double mean, double deviation, vn_tensor **out,
                                             vn_error *err);

/* Both ends are included; a NULL end is the dtype's own. For uint64 the ends are bit patterns. */
VN_API VN_CHECKED vn_status vn_random_integers(vn_random *random, const vn_random_request *request,
                                               const int64_t *low, const int64_t *high,
                                               vn_tensor **out, vn_error *err);

/* The `count` integers from `origin` up, shuffled, as int64. */
VN_API VN_CHECKED vn_status vn_random_permutation(vn_random *random, int64_t count, int origin,
                                                  vn_tensor **out, vn_error *err);

#endif
