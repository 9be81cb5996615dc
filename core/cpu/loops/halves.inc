/* The four basic operations on half types, widened and narrowed in registers. Their other ops take
 * three passes through the cache. */

/* clang-format off */
#define ON_BFLOAT16(name, sign)                                                                    \
    static void loop_##name##_bfloat16(void *out, const void *const *in, int64_t count) {          \
        const uint16_t *x = in[0], *y = in[1];                                                     \
        VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                       \
            ((uint16_t *)out)[i] =                                                                 \
                bfloat16_of_float(float_of_bfloat16(x[i]) sign float_of_bfloat16(y[i]));           \
        }                                                                                          \
    }
#define EACH_OPERATION(define) define(add, +) define(subtract, -) define(multiply, *) define(divide, /)
EACH_OPERATION(ON_BFLOAT16)

#define ENTRY(name, sign) [VN_MAP_##name] = loop_##name##_bfloat16,
static const vn_map_loop loops_bfloat16[VN_MAP_COUNT] = {EACH_OPERATION(ENTRY)};
#undef ENTRY
/* clang-format on */

#ifdef __F16C__
#include <immintrin.h>

static inline __m256 load_halves(const uint16_t *from, int64_t count) {
    __m128i bits = _mm_setzero_si128();
    memcpy(&bits, from, (size_t)count * sizeof *from);
    return _mm256_cvtph_ps(bits);
}

static inline void store_halves(uint16_t *to, __m256 values, int64_t count) {
    const __m128i bits = _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT);
    memcpy(to, &bits, (size_t)count * sizeof *to);
}

/* clang-format off */
#define ON_HALVES(name, sign)                                                                      \
    static void loop_##name##_float16(void *out, const void *const *in, int64_t count) {           \
        const uint16_t *x = in[0], *y = in[1];                                                     \
        uint16_t *to = out;                                                                        \
        for (; count >= 8; count -= 8, x += 8, y += 8, to += 8)                                    \
            store_halves(to, load_halves(x, 8) sign load_halves(y, 8), 8);                         \
        if (count) store_halves(to, load_halves(x, count) sign load_halves(y, count), count);      \
    }
EACH_OPERATION(ON_HALVES)

#define ENTRY(name, sign) [VN_MAP_##name] = loop_##name##_float16,
static const vn_map_loop loops_float16[VN_MAP_COUNT] = {EACH_OPERATION(ENTRY)};
/* clang-format on */
#else
#define loops_float16 NULL
#endif
