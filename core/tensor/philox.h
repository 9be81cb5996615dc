/* Philox4x32-10: a block of 128 random bits for each position, and numbers made from one. */
#ifndef VN_TENSOR_PHILOX_H
#define VN_TENSOR_PHILOX_H

#include <Random123/philox.h>

#include "vernier/random.h"

typedef struct bits {
    uint64_t word[2];
} bits;

static inline bits bits_at(vn_random random, int64_t position) {
    const philox4x32_ctr_t counter = {{(uint32_t)position, (uint32_t)(position >> 32),
                                       (uint32_t)random.draws, (uint32_t)(random.draws >> 32)}};
    const philox4x32_key_t key = {{(uint32_t)random.seed, (uint32_t)(random.seed >> 32)}};
    const philox4x32_ctr_t block = philox4x32(counter, key);
    return (bits){
        {block.v[0] | (uint64_t)block.v[1] << 32, block.v[2] | (uint64_t)block.v[3] << 32}};
}

/* In [0, 1). */
static inline double fraction(uint64_t word) { return (double)(int64_t)(word >> 11) * 0x1p-53; }

/* In [0, span]. Scaling all 128 bits leaves a bias below 2^-64. */
static inline uint64_t integer_up_to(bits source, uint64_t span) {
    const __uint128_t count = (__uint128_t)span + 1;
    return (uint64_t)((source.word[0] * count + (source.word[1] * count >> 64)) >> 64);
}

#endif
