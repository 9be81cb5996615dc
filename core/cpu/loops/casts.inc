/* The casts from one dtype to every dtype. Needs FROM, its ID in dtypes.def, and undefines it. The
 * compiler decides every test of a dtype's traits. */
#define SOURCE VN_JOIN(VN, FROM)
#define T FN(value)

/* The value of element i, or its real part. */
VN_FORMULA T FN(re)(const void *in, int64_t i) {
    const FN(stored) stored = ((const FN(stored) *)in)[dtype_is_complex(SOURCE) ? 2 * i : i];
    if (traits_of(SOURCE).is_narrow) return (T)float_of_narrow((uint32_t)stored, SOURCE);
    return (T)stored;
}

VN_FORMULA T FN(im)(const void *in, int64_t i) {
    if (!dtype_is_complex(SOURCE)) return 0;
    return ((const T *)in)[2 * i + 1];
}

/* A float that rounds to a narrow dtype as the value itself would. */
VN_FORMULA float FN(odd)(T x) {
    if (SOURCE == VN_INT64) return odd_float_of_double(odd_double_of_signed((int64_t)x));
    if (SOURCE == VN_UINT64) return odd_float_of_double(odd_double_of_unsigned((uint64_t)x));
    const bool is_exact = traits_of(SOURCE).precision <= traits_of(VN_FLOAT32).precision;
    return is_exact ? (float)x : odd_float_of_double((double)x);
}

static void FN(to_odd_floats)(void *out, const void *in, int64_t count) {
    VN_INDEPENDENT for (int64_t i = 0; i < count; i++)((float *)out)[i] = FN(odd)(FN(re)(in, i));
}

/* A float holds every value of a byte float, and rounds on to any narrow dtype. */
VN_FORMULA bool FN(goes_through_floats)(vn_dtype to) {
    const bool is_byte_float = traits_of(SOURCE).is_narrow && sizeof(FN(stored)) == 1;
    return (is_byte_float || traits_of(to).is_narrow) && SOURCE != VN_FLOAT32 && to != VN_FLOAT32;
}

/* clang-format off */
#define EACH(first, statement)                                                                     \
    VN_INDEPENDENT for (int64_t i = (first); i < count; i++) {                                     \
        const T x = FN(re)(in, i);                                                                 \
        statement;                                                                                 \
    }

#define TO_BOOL(TO, Type) EACH(0, ((Type *)out)[i] = (x != 0) | (FN(im)(in, i) != 0))

/* Floats saturate and integers wrap. `highest` is either exact in T or rounds up, past the range. */
#define TO_UNSIGNED(TO, Type)                                                                      \
    const Type highest = (Type)(UINT64_MAX >> (64 - traits_of(TO).precision)), lowest = ~highest;  \
    EACH(0, ((Type *)out)[i] = !dtype_is_floating(SOURCE) ? (Type)x                                \
                               : x != x ? (Type)0                                                  \
                               : x <= (T)lowest ? lowest                                           \
                               : x >= (T)highest ? highest : (Type)x)
#define TO_SIGNED TO_UNSIGNED

#define TO_REAL(TO, Type)                                                                          \
    if (traits_of(TO).is_narrow) {                                                                 \
        narrow_floats(out, in, count, TO);                                                         \
        return;                                                                                    \
    }                                                                                              \
    const bool has_instruction = SOURCE == VN_FLOAT16 && (TO) == VN_FLOAT32;                       \
    EACH(has_instruction ? widen_float16(out, in, count) : 0, ((Type *)out)[i] = (Type)x)

#define TO_COMPLEX(TO, Type)                                                                       \
    EACH(0, ((Type *)out)[2 * i] = (Type)x; ((Type *)out)[2 * i + 1] = (Type)FN(im)(in, i))

#define VN_DTYPE(ID, name, KIND, Stored, ...)                                                      \
    static void FN(to_##ID)(void *out, const void *in, int64_t count) {                            \
        if (FN(goes_through_floats)(VN_##ID)) {                                                    \
            through_floats(out, in, count, FN(to_odd_floats), SOURCE, VN_##ID);                    \
            return;                                                                                \
        }                                                                                          \
        TO_##KIND(VN_##ID, Stored)                                                                 \
    }
/* clang-format on */
#include "formulas/dtypes.def"

static const vn_cast_loop FN(loops)[VN_DTYPE_COUNT] = {
#define VN_DTYPE(ID, ...) [VN_##ID] = FN(to_##ID),
#include "formulas/dtypes.def"
};

#undef FROM
