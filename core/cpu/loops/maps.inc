/* The loops of one arithmetic dtype. Needs KIND, LANE (its name) and T (its type, or its parts'),
 * and undefines the last two. */

#if KIND == KIND_INTEGER
#include "formulas/integer.inc"
#elif KIND == KIND_REAL
#include "formulas/real.inc"
#endif

/* How each rule for results stores a formula's value. */
#define VALUE_BOOL int
#define VALUE_PART T
#define VALUE_COMPLEX vn_complex

VN_FORMULA void FN(put_BOOL)(void *out, int64_t i, int value) {
    ((uint8_t *)out)[i] = (uint8_t)value;
}
VN_FORMULA void FN(put_PART)(void *out, int64_t i, T value) { ((T *)out)[i] = value; }
VN_FORMULA void FN(put_COMPLEX)(void *out, int64_t i, vn_complex value) {
    ((T *)out)[2 * i] = (T)value.re;
    ((T *)out)[2 * i + 1] = (T)value.im;
}

#if KIND == KIND_COMPLEX
#define VALUE_SAME vn_complex
VN_FORMULA void FN(put_SAME)(void *out, int64_t i, vn_complex value) {
    FN(put_COMPLEX)(out, i, value);
}
VN_FORMULA vn_complex FN(get)(const T *in, int64_t i) {
    return complex_of(in[2 * i], in[2 * i + 1]);
}
#else
#define VALUE_SAME T
VN_FORMULA void FN(put_SAME)(void *out, int64_t i, T value) { FN(put_PART)(out, i, value); }
VN_FORMULA T FN(get)(const T *in, int64_t i) { return in[i]; }
#endif

#define VN_MAP(name, arity, operands, result, ...)                                                 \
    VN_FORMULA void FN(put_##name)(void *out, int64_t i, VALUE_##result value) {                   \
        FN(put_##result)(out, i, value);                                                           \
    }
#include "formulas/elementwise.def"

/* clang-format off */
#define EXPAND(name, formula)                                                                      \
    static void FN(loop_##name)(void *out, const void *const *in, int64_t count) {                 \
        const T *xs = in[0], *ys = in[ARITY_##name > 1], *zs = in[ARITY_##name - 1];               \
        VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {                                       \
            __attribute__((unused)) const VALUE_SAME x = FN(get)(xs, i), y = FN(get)(ys, i),       \
                                                     z = FN(get)(zs, i);                           \
            FN(put_##name)(out, i, formula);                                                       \
        }                                                                                          \
    }
/* clang-format on */
#include "cpu/loops/formulas.inc"

#if KIND == KIND_REAL
#define VECTOR(name, ...)                                                                          \
    static void FN(vector_##name)(void *out, const void *const *in, int64_t count) {               \
        VN_VECTOR(LANE, name)(out, in, count, FN(loop_##name));                                    \
    }
#include "cpu/loops/vector_rows.inc"
#endif

/* A vector kernel's entry overrides its formula's. */
static const vn_map_loop FN(loops)[VN_MAP_COUNT] = {
#define EXPAND(name, formula) [VN_MAP_##name] = FN(loop_##name),
#include "cpu/loops/formulas.inc"
#if KIND == KIND_REAL
#define VECTOR(name, ...) [VN_MAP_##name] = FN(vector_##name),
#include "cpu/loops/vector_rows.inc"
#endif
};

#undef VALUE_SAME
#undef LANE
#undef T
