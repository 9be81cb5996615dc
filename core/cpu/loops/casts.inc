/* The casts from one dtype. Needs SOURCE (the dtype) and T (the type of its value, or of its real
 * part), and undefines both. Every test of SOURCE is decided by the compiler. */

static inline T FN(re)(const void *in, int64_t i) {
    if (SOURCE == VN_FLOAT16) return (T)float_of_float16(((const uint16_t *)in)[i]);
    if (SOURCE == VN_BFLOAT16) return (T)float_of_bfloat16(((const uint16_t *)in)[i]);
    return ((const T *)in)[SOURCE >= VN_COMPLEX64 ? 2 * i : i];
}

static inline T FN(im)(const void *in, int64_t i) {
    return SOURCE >= VN_COMPLEX64 ? ((const T *)in)[2 * i + 1] : 0;
}

/* A float that rounds to a half type as the value itself would. */
static inline float FN(odd)(T x) {
    if (SOURCE == VN_INT64) return odd_float_of_double(odd_double_of_signed((int64_t)x));
    if (SOURCE == VN_UINT64) return odd_float_of_double(odd_double_of_unsigned((uint64_t)x));
    if (SOURCE == VN_INT32 || SOURCE == VN_UINT32 || sizeof(T) == 8) {
        return odd_float_of_double((double)x);
    }
    return (float)x;
}

/* clang-format off */
#define CAST(name, type, value)                                                                    \
    static void FN(name)(void *out, const void *in, int64_t count) {                               \
        VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                       \
            const T x = FN(re)(in, i);                                                             \
            ((type *)out)[i] = (type)(value);                                                      \
        }                                                                                          \
    }

/* Floats saturate and integers wrap. `highest` is either exact in T or rounds up, past the range. */
#define CAST_INTEGER(name, type, lowest, highest)                                                  \
    CAST(name, type, SOURCE < VN_FLOAT16 ? (type)x                                                 \
                     : x != x ? (type)0                                                            \
                     : x <= (T)(lowest) ? (type)(lowest)                                           \
                     : x >= (T)(highest) ? (type)(highest) : (type)x)

#define CAST_COMPLEX(name, type)                                                                   \
    static void FN(name)(void *out, const void *in, int64_t count) {                               \
        VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                       \
            ((type *)out)[2 * i] = (type)FN(re)(in, i);                                            \
            ((type *)out)[2 * i + 1] = (type)FN(im)(in, i);                                        \
        }                                                                                          \
    }

CAST(to_bool, uint8_t, (x != 0) | (FN(im)(in, i) != 0))
CAST_INTEGER(to_int8, int8_t, INT8_MIN, INT8_MAX)
CAST_INTEGER(to_int16, int16_t, INT16_MIN, INT16_MAX)
CAST_INTEGER(to_int32, int32_t, INT32_MIN, INT32_MAX)
CAST_INTEGER(to_int64, int64_t, INT64_MIN, INT64_MAX)
CAST_INTEGER(to_uint8, uint8_t, 0, UINT8_MAX)
CAST_INTEGER(to_uint16, uint16_t, 0, UINT16_MAX)
CAST_INTEGER(to_uint32, uint32_t, 0, UINT32_MAX)
CAST_INTEGER(to_uint64, uint64_t, 0, UINT64_MAX)
CAST(rest_to_float16, uint16_t, float16_of_float(FN(odd)(x)))
CAST(to_bfloat16, uint16_t, bfloat16_of_float(FN(odd)(x)))
CAST(rest_to_float32, float, x)
CAST(to_float64, double, x)
CAST_COMPLEX(to_complex64, float)
CAST_COMPLEX(to_complex128, double)
/* clang-format on */

static void FN(to_float16)(void *out, const void *in, int64_t count) {
    const int64_t done = SOURCE == VN_FLOAT32 ? narrow_to_float16(out, in, count) : 0;
    FN(rest_to_float16)((uint16_t *)out + done, (const char *)in + 4 * done, count - done);
}

static void FN(to_float32)(void *out, const void *in, int64_t count) {
    const int64_t done = SOURCE == VN_FLOAT16 ? widen_float16(out, in, count) : 0;
    FN(rest_to_float32)((float *)out + done, (const char *)in + 2 * done, count - done);
}

static const vn_cast_loop FN(loops)[VN_DTYPE_COUNT] = {
    [VN_BOOL] = FN(to_bool),
    [VN_INT8] = FN(to_int8),
    [VN_INT16] = FN(to_int16),
    [VN_INT32] = FN(to_int32),
    [VN_INT64] = FN(to_int64),
    [VN_UINT8] = FN(to_uint8),
    [VN_UINT16] = FN(to_uint16),
    [VN_UINT32] = FN(to_uint32),
    [VN_UINT64] = FN(to_uint64),
    [VN_FLOAT16] = FN(to_float16),
    [VN_BFLOAT16] = FN(to_bfloat16),
    [VN_FLOAT32] = FN(to_float32),
    [VN_FLOAT64] = FN(to_float64),
    [VN_COMPLEX64] = FN(to_complex64),
    [VN_COMPLEX128] = FN(to_complex128),
};

#undef SOURCE
#undef T
