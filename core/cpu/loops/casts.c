/* A loop for every pair of dtypes. */
#include <math.h>
#include <string.h>

#include "cpu/loops/loops.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "ops/formulas/half.h"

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

#define FN(name) VN_JOIN(name, SOURCE)

/* clang-format off */
#define SOURCE VN_UINT8
#define T uint8_t
#include "cpu/loops/casts.inc"
#define SOURCE VN_UINT16
#define T uint16_t
#include "cpu/loops/casts.inc"
#define SOURCE VN_UINT32
#define T uint32_t
#include "cpu/loops/casts.inc"
#define SOURCE VN_UINT64
#define T uint64_t
#include "cpu/loops/casts.inc"
#define SOURCE VN_INT8
#define T int8_t
#include "cpu/loops/casts.inc"
#define SOURCE VN_INT16
#define T int16_t
#include "cpu/loops/casts.inc"
#define SOURCE VN_INT32
#define T int32_t
#include "cpu/loops/casts.inc"
#define SOURCE VN_INT64
#define T int64_t
#include "cpu/loops/casts.inc"
#define SOURCE VN_FLOAT16
#define T float
#include "cpu/loops/casts.inc"
#define SOURCE VN_BFLOAT16
#define T float
#include "cpu/loops/casts.inc"
#define SOURCE VN_FLOAT32
#define T float
#include "cpu/loops/casts.inc"
#define SOURCE VN_FLOAT64
#define T double
#include "cpu/loops/casts.inc"
#define SOURCE VN_COMPLEX64
#define T float
#include "cpu/loops/casts.inc"
#define SOURCE VN_COMPLEX128
#define T double
#include "cpu/loops/casts.inc"

#define FROM(dtype) [dtype] = loops_##dtype
vn_cast_loops VN_FOR_ISA(vn_casts) = {
    [VN_BOOL] = loops_VN_UINT8,
    FROM(VN_UINT8), FROM(VN_UINT16), FROM(VN_UINT32), FROM(VN_UINT64),
    FROM(VN_INT8), FROM(VN_INT16), FROM(VN_INT32), FROM(VN_INT64),
    FROM(VN_FLOAT16), FROM(VN_BFLOAT16), FROM(VN_FLOAT32), FROM(VN_FLOAT64),
    FROM(VN_COMPLEX64), FROM(VN_COMPLEX128),
};
/* clang-format on */
