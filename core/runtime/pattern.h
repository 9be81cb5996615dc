/* The values of a pattern, one position at a time. Stored replay strings depend on every bit that
 * these functions give, so they use only correctly rounded operations and never change. */
#ifndef VN_RUNTIME_PATTERN_H
#define VN_RUNTIME_PATTERN_H

#include "tensor/dtype.h"
#include "tensor/philox.h"

typedef struct vn_stream {
    vn_pattern pattern;
    vn_dtype part; /* the dtype of one part */
    bits traits;   /* random bits that all elements share */

    /* Floating dtypes only. */
    double largest, tiny, eps;
    double usual_low, usual_high; /* where ordinary values lie */
} vn_stream;

/* Completes a stream of a floating dtype. */
void vn_stream_prepare_real(vn_stream *stream);

/* One part, in the range but not yet rounded. A NaN has its payload in the top bits. */
double vn_stream_real(const vn_stream *stream, int64_t position, int part);

/* In the range. A negative value is in two's complement. */
uint64_t vn_stream_integer(const vn_stream *stream, int64_t position);

/* Takes a number below `count` out of `word`, and leaves the rest of its randomness there. */
static inline int vn_take(uint64_t *word, int count) {
    const __uint128_t product = (__uint128_t)*word * (uint64_t)count;
    *word = (uint64_t)product;
    return (int)(product >> 64);
}

/* The bits of one element, and the family that it takes its value from. */
static inline vn_pattern_kind vn_stream_element(const vn_stream *stream, int64_t position, int part,
                                                bits *source, bool *is_zero) {
    const uint64_t seed = stream->pattern.seed;
    uint64_t traits = stream->traits.word[0];
    vn_pattern_kind kind = stream->pattern.kind;
    *source = bits_at((vn_random){seed, (uint64_t)part}, position);
    *is_zero = false;
    if (kind == VN_PATTERN_TIES) {
        const int which = vn_take(&source->word[1], 1 + vn_take(&traits, 3));
        *source = bits_at((vn_random){seed, 4 + (uint64_t)part}, which);
        kind = VN_PATTERN_MIXED;
    } else if (kind == VN_PATTERN_SPARSE || kind == VN_PATTERN_SPIKED) {
        const bool is_rare = vn_take(&source->word[1], 4 << 2 * vn_take(&traits, 5)) == 0;
        *is_zero = kind == VN_PATTERN_SPARSE && !is_rare;
        kind = kind == VN_PATTERN_SPIKED && is_rare ? VN_PATTERN_SPECIAL : VN_PATTERN_UNIFORM;
    }
    return kind == VN_PATTERN_MIXED ? (vn_pattern_kind)vn_take(&source->word[1], kind) : kind;
}

#endif
