/* Each step is a loop of its own over a block, which lets the compiler vectorise it. */
#include "cpu/loops/draws.h"

#include <math.h>
#include <string.h>

#include "cpu/loops/bits.h"
#include "tensor/philox.h"

#ifdef VN_USE_INTRINSICS
#include <immintrin.h>
#endif

enum { BLOCK = 128 };

typedef struct block {
    double fractions[2][BLOCK]; /* of the two words of each position */
    double signs[2][BLOCK]; /* from the lowest bits of the second, which its fraction leaves out */
} block;

#ifdef VN_USE_INTRINSICS

/* Each lane holds one 32-bit word of Philox in its lower half. The upper half is ignored. */
#ifdef __AVX2__
typedef uint64_t lanes __attribute__((vector_size(32)));
typedef double reals __attribute__((vector_size(32)));
#define PRODUCT(x, m) (lanes) _mm256_mul_epu32((__m256i)(x), _mm256_set1_epi64x(m))
#else
typedef uint64_t lanes __attribute__((vector_size(16)));
typedef double reals __attribute__((vector_size(16)));
#define PRODUCT(x, m) (lanes) _mm_mul_epu32((__m128i)(x), _mm_set1_epi64x(m))
#endif

enum { LANES = sizeof(lanes) / 8, ABREAST = 2, ROUNDS = 10 };

/* `fraction` of a word. Each half is made the mantissa of a power of two, which is then taken off.
 */
VN_INLINE reals fractions_of(lanes low, lanes high) {
    const reals top = (reals)((high & UINT32_MAX) | (double_bits){0x1p20}.bits) - 0x1p20;
    return top + ((reals)((low & UINT32_MAX) >> 11 | (double_bits){0.5}.bits) - 0.5);
}

/* The rounds of bits_at, on several positions at once. It may fill a few places past `count`. */
static void fill(block *b, vn_random random, int64_t start, int count) {
    for (int first = 0; first < count; first += ABREAST * LANES) {
        lanes v[ABREAST][4];
        for (int k = 0; k < ABREAST; k++) {
            for (int i = 0; i < LANES; i++) v[k][0][i] = (uint64_t)k * LANES + (uint64_t)i;
            v[k][0] += (uint64_t)(start + first);
            v[k][1] = v[k][0] >> 32;
            v[k][2] = (lanes){0} + random.draws;
            v[k][3] = v[k][2] >> 32;
        }
#pragma GCC unroll 10
        for (uint64_t round = 0; round < ROUNDS; round++) {
            for (int k = 0; k < ABREAST; k++) {
                const lanes p = PRODUCT(v[k][0], PHILOX_M4x32_0),
                            q = PRODUCT(v[k][2], PHILOX_M4x32_1);
                v[k][0] = q >> 32 ^ (v[k][1] ^ (random.seed + round * PHILOX_W32_0));
                v[k][2] = p >> 32 ^ (v[k][3] ^ ((random.seed >> 32) + round * PHILOX_W32_1));
                v[k][1] = q;
                v[k][3] = p;
            }
        }
        for (int k = 0; k < ABREAST; k++) {
            for (int64_t part = 0; part < 2; part++) {
                const reals fractions = fractions_of(v[k][2 * part], v[k][2 * part + 1]);
                const lanes signs = v[k][2] >> part << 63 | (double_bits){1}.bits;
                memcpy(&b->fractions[part][first + k * LANES], &fractions, sizeof fractions);
                memcpy(&b->signs[part][first + k * LANES], &signs, sizeof signs);
            }
        }
    }
}

#else

static void fill(block *b, vn_random random, int64_t start, int count) {
    for (int i = 0; i < count; i++) {
        const bits source = bits_at(random, start + i);
        for (int part = 0; part < 2; part++) {
            b->fractions[part][i] = fraction(source.word[part]);
            b->signs[part][i] = 1 - 2 * (double)(source.word[1] >> part & 1);
        }
    }
}

#endif

/* libm's log and sin differ between machines in the last bit. These series use only the correctly
 * rounded operations, which do not. This one is for a normal x > 0. */
VN_INLINE double repeatable_log(double x) {
    double exponent = 0;
    const double mantissa = mantissa_near_one(x, &exponent);
    const double z = (mantissa - 1) / (mantissa + 1);
    double series = 0;
#pragma GCC unroll 11
    for (int k = 21; k >= 1; k -= 2) series = series * (z * z) + 1.0 / k;
    return 2 * z * series + exponent * M_LN2;
}

/* For |x| <= pi/2. */
VN_INLINE double repeatable_sin(double x) {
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
            const double leg = repeatable_sin(M_PI_2 * (part ? 1 - turns[i] : turns[i]));
            b->fractions[part][i] = b->signs[part][i] * radii[i] * leg;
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
