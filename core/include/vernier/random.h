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
    int64_t reserved[4]; /* for later versions; must be zero */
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

/* Families of test values. Stored replay strings name them by number, so a family never changes:
 * a better one gets a new number. */
typedef enum vn_pattern_kind {
    VN_PATTERN_SMALL,      /* whole numbers from -4 to 4 */
    VN_PATTERN_UNIFORM,    /* over the range; near zero when a floating range has no bounds */
    VN_PATTERN_BELL,       /* close to normal */
    VN_PATTERN_SCALES,     /* every magnitude is as likely */
    VN_PATTERN_SPECIAL,    /* zeros, ones, infinities, NaN, the ends of the dtype and the range */
    VN_PATTERN_BITS,       /* raw bit patterns */
    VN_PATTERN_THRESHOLDS, /* beside powers of two, rounding ties and the onset of overflow */
    VN_PATTERN_MIXED,      /* each element is from one of the above */
    VN_PATTERN_TIES,       /* one to three such values, repeated */
    VN_PATTERN_OFFSET,     /* small differences on a large common value */
    VN_PATTERN_SPARSE,     /* zeros, with a few live elements */
    VN_PATTERN_SPIKED,     /* uniform, with a few special elements */
    VN_PATTERN_RAMP,       /* evenly rising or falling */
    VN_PATTERN_COUNT,
} vn_pattern_kind;

/* An endless stream of test values. The range applies to each part of a complex element. */
typedef struct vn_pattern {
    vn_pattern_kind kind;
    uint64_t seed;
    vn_scalar low, high; /* included; values of the dtype, in `integer` or `re` as it has them */
    bool nan;            /* NaN may occur */
    bool whole;          /* no fractions; low and high have none either */
    int64_t reserved[4]; /* for later versions; must be zero */
} vn_pattern;

/* The part of a stream that a tensor shows, so that a smaller tensor can keep the same values.
 * An element lies at `start` plus its indices times the strides. */
typedef struct vn_window {
    int64_t start;
    int64_t strides[VN_MAX_RANK];
    const int64_t *live; /* pairs of a first and a last position */
    int64_t live_count;  /* of pairs */
    vn_scalar fill;      /* what the elements outside those are */
} vn_window;

/* A NULL `window` shows the start of the stream in row-major order. */
VN_API VN_CHECKED vn_status vn_random_pattern(const vn_pattern *pattern, const vn_window *window,
                                              const vn_random_request *request, vn_tensor **out,
                                              vn_error *err);

#endif
