/* A loop for every pair of dtypes. */
#include <math.h>
#include <string.h>

#include "cpu/loops/loops.h"

/* Always inlined when optimising, so that each loop sees the traits of its dtypes as constants. */
#ifdef __OPTIMIZE__
#define VN_FORMULA VN_INLINE __attribute__((unused))
#else
#define VN_FORMULA static inline __attribute__((unused))
#endif
#include "formulas/narrow.h"

#ifdef __F16C__
#include <immintrin.h>
#endif

/* These two return how many elements the processor's own instructions have converted. */
static inline int64_t widen_float16(float *out, const uint16_t *in, int64_t count) {
    int64_t i = 0;
#ifdef __F16C__
    for (; i + 8 <= count; i += 8) {
        _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(in + i))));
    }
#endif
    (void)out, (void)in, (void)count;
    return i;
}

static inline int64_t narrow_to_float16(uint16_t *out, const float *in, int64_t count) {
    int64_t i = 0;
#ifdef __F16C__
    for (; i + 8 <= count; i += 8) {
        _mm_storeu_si128((__m128i *)(out + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT));
    }
#endif
    (void)out, (void)in, (void)count;
    return i;
}

#define VN_DTYPE(ID, name, KIND, Stored, Value, ...)                                               \
    typedef Stored stored_##ID;                                                                    \
    typedef Value value_##ID;
#include "formulas/dtypes.def"

/* From float32 to the bits of a narrow dtype. */
static void narrow_floats(void *out, const float *in, int64_t count, vn_dtype dtype) {
    const int64_t done = dtype == VN_FLOAT16 ? narrow_to_float16(out, in, count) : 0;
    switch (dtype) {
#define VN_DTYPE(ID, ...)                                                                          \
    case VN_##ID:                                                                                  \
        if (!traits_of(VN_##ID).is_narrow) return;                                                 \
        VN_INDEPENDENT for (int64_t i = done; i < count; i++) {                                    \
            ((stored_##ID *)out)[i] = (stored_##ID)narrow_of_float(in[i], VN_##ID);                \
        }                                                                                          \
        return;
#include "formulas/dtypes.def"
    default: return;
    }
}

extern vn_cast_loops VN_FOR_ISA(vn_casts);

/* Casts a chunk at a time to float32 with `first`, and from there. That spares a loop for each pair
 * with a narrow dtype, which would take the compiler long. */
__attribute__((noinline)) static void through_floats(void *out, const void *in, int64_t count,
                                                     vn_cast_loop first, vn_dtype from,
                                                     vn_dtype to) {
    enum { CHUNK = 256 };
    const vn_cast_loop second = VN_FOR_ISA(vn_casts)[VN_FLOAT32][to];
    const int64_t in_size = (int64_t)vn_dtype_size(from), out_size = (int64_t)vn_dtype_size(to);
    _Alignas(64) float floats[CHUNK];
    for (int64_t start = 0; start < count; start += CHUNK) {
        const int64_t length = vn_min(CHUNK, count - start);
        first(floats, (const char *)in + start * in_size, length);
        second((char *)out + start * out_size, floats, length);
    }
}

#define FN(name) VN_JOIN(name, FROM)

/* clang-format off */
#define FROM BOOL
#include "cpu/loops/casts.inc"
#define FROM INT8
#include "cpu/loops/casts.inc"
#define FROM INT16
#include "cpu/loops/casts.inc"
#define FROM INT32
#include "cpu/loops/casts.inc"
#define FROM INT64
#include "cpu/loops/casts.inc"
#define FROM UINT8
#include "cpu/loops/casts.inc"
#define FROM UINT16
#include "cpu/loops/casts.inc"
#define FROM UINT32
#include "cpu/loops/casts.inc"
#define FROM UINT64
#include "cpu/loops/casts.inc"
#define FROM FLOAT16
#include "cpu/loops/casts.inc"
#define FROM BFLOAT16
#include "cpu/loops/casts.inc"
#define FROM FLOAT32
#include "cpu/loops/casts.inc"
#define FROM FLOAT64
#include "cpu/loops/casts.inc"
#define FROM COMPLEX64
#include "cpu/loops/casts.inc"
#define FROM COMPLEX128
#include "cpu/loops/casts.inc"
#define FROM FLOAT8_E4M3FN
#include "cpu/loops/casts.inc"
#define FROM FLOAT8_E5M2
#include "cpu/loops/casts.inc"
#define FROM FLOAT8_E4M3FNUZ
#include "cpu/loops/casts.inc"
#define FROM FLOAT8_E5M2FNUZ
#include "cpu/loops/casts.inc"
#define FROM FLOAT8_E8M0FNU
#include "cpu/loops/casts.inc"
#define FROM FLOAT4_E2M1FN
#include "cpu/loops/casts.inc"
/* clang-format on */

vn_cast_loops VN_FOR_ISA(vn_casts) = {
#define VN_DTYPE(ID, ...) [VN_##ID] = loops_##ID,
#include "formulas/dtypes.def"
};
