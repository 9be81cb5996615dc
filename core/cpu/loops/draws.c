/* Each step is a loop of its own over a block, which lets the compiler vectorise it. */
#include "cpu/loops/draws.h"

#include <math.h>

#include "tensor/philox.h"

enum { BLOCK = 128 };

#define INLINE static inline __attribute__((always_inline))

typedef union double_bits {
    double value;
    uint64_t bits;
} double_bits;

typedef struct block {
    double fractions[2][BLOCK]; /* of the two words of each position */
    uint32_t spare[BLOCK];      /* the lowest bits of the second, which its fraction leaves out */
} block;

/* `fraction` of a word in two halves, by conversions that every vector unit has. */
INLINE double fraction_of_halves(uint32_t low, uint32_t high) {
    return (int32_t)(high >> 1) * 0x1p-31 + (int32_t)((high & 1) << 21 | low >> 11) * 0x1p-53;
}

static void fill(block *b, vn_random random, int64_t start, int count) {
    for (int i = 0; i < count; i++) {
        const philox4x32_ctr_t words = words_at(random, start + i);
        b->fractions[0][i] = fraction_of_halves(words.v[0], words.v[1]);
        b->fractions[1][i] = fraction_of_halves(words.v[2], words.v[3]);
        b->spare[i] = words.v[2];
    }
}

/* libm's log and sin differ between machines in the last bit. These series use only the correctly
 * rounded operations, which do not. This one is for a normal x > 0. */
INLINE double repeatable_log(double x) {
    const uint64_t one = (double_bits){1}.bits, root = (double_bits){M_SQRT1_2}.bits;
    const uint64_t biased = ((double_bits){x}.bits + (one - root)) >> 52;
    const double mantissa =
        (double_bits){.bits = (double_bits){x}.bits + one - (biased << 52)}.value;
    const double exponent =
        (double_bits){.bits = biased | (double_bits){0x1p52}.bits}.value - (0x1p52 + 1023);
    const double z = (mantissa - 1) / (mantissa + 1);
    double series = 0;
#pragma GCC unroll 11
    for (int k = 21; k >= 1; k -= 2) series = series * (z * z) + 1.0 / k;
    return 2 * z * series + exponent * M_LN2;
}

/* For |x| <= pi/2. */
INLINE double repeatable_sin(double x) {
    double series = 1;
#pragma GCC unroll 10
    for (int k = 20; k >= 2; k -= 2) series = 1 - series * (x * x * (1.0 / (k * (k + 1))));
    return x * series;
}

/* Box and Muller's transform. The angle lies in one quadrant, and two spare bits give the signs. */
static void make_normal(block *b, int count, int parts) {
    double radii[BLOCK], turns[BLOCK];
    for (int i = 0; i < count; i++) {
        radii[i] = sqrt(-2 * repeatable_log(1 - b->fractions[0][i]));
        turns[i] = b->fractions[1][i];
    }
    for (int part = 0; part < parts; part++) {
        for (int i = 0; i < count; i++) {
            const double sign = 1 - 2 * (double)(int32_t)(b->spare[i] >> part & 1);
            const double leg = repeatable_sin(M_PI_2 * (part ? 1 - turns[i] : turns[i]));
            b->fractions[part][i] = sign * radii[i] * leg;
        }
    }
}

static void draw(bool is_normal, vn_random random, int64_t start, int64_t count, int parts,
                 double *out) {
    for (int64_t done = 0; done < count; done += BLOCK) {
        const int length = (int)vn_min(BLOCK, count - done);
        block b;
        fill(&b, random, start + done, length);
        if (is_normal) make_normal(&b, length, parts);
        for (int i = 0; parts == 1 && i < length; i++) out[done + i] = b.fractions[0][i];
        for (int i = 0; parts == 2 && i < length; i++) {
            out[2 * (done + i)] = b.fractions[0][i];
            out[2 * (done + i) + 1] = b.fractions[1][i];
        }
    }
}

static void uniform(vn_random random, int64_t start, int64_t count, int parts, double *out) {
    draw(false, random, start, count, parts, out);
}

static void normal(vn_random random, int64_t start, int64_t count, int parts, double *out) {
    draw(true, random, start, count, parts, out);
}

const vn_draw_loops VN_FOR_ISA(vn_draws) = {uniform, normal};
