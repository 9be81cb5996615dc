/* The four basic operations on float16, widened and narrowed in registers. Other ops on half types
 * take three passes through the cache. */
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
ON_HALVES(add, +)
ON_HALVES(subtract, -)
ON_HALVES(multiply, *)
ON_HALVES(divide, /)
/* clang-format on */

static const vn_map_loop loops_float16[VN_MAP_COUNT] = {
    [VN_MAP_add] = loop_add_float16,
    [VN_MAP_subtract] = loop_subtract_float16,
    [VN_MAP_multiply] = loop_multiply_float16,
    [VN_MAP_divide] = loop_divide_float16,
};
