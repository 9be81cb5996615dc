/* The floating-point functions that CUDA has and the C library lacks, and the intrinsics. */
#pragma once

#define VNS_SPECIAL(name)                                                                          \
    extern "C" double name(double) noexcept __asm__("vns_" #name);                                 \
    extern "C" float name##f(float) noexcept __asm__("vns_" #name "f");                            \
    inline float name(float x) { return name##f(x); }
VNS_SPECIAL(rsqrt)
VNS_SPECIAL(rcbrt)
VNS_SPECIAL(sinpi)
VNS_SPECIAL(cospi)
VNS_SPECIAL(erfinv)
VNS_SPECIAL(erfcinv)
VNS_SPECIAL(erfcx)
VNS_SPECIAL(normcdf)
VNS_SPECIAL(normcdfinv)

inline float exp10(float x) { return exp10f(x); }
inline void sincos(float x, float *s, float *c) { *s = sinf(x), *c = cosf(x); }
inline void sincospi(double x, double *s, double *c) { *s = sinpi(x), *c = cospi(x); }
inline void sincospif(float x, float *s, float *c) { *s = sinpif(x), *c = cospif(x); }
inline float fdividef(float a, float b) { return a / b; }

#define VNS_NORMS(T, f)                                                                            \
    inline T rhypot##f(T a, T b) { return 1 / hypotl(a, b); }                                      \
    inline T norm3d##f(T a, T b, T c) { return hypotl(hypotl(a, b), c); }                          \
    inline T rnorm3d##f(T a, T b, T c) { return 1 / hypotl(hypotl(a, b), c); }                     \
    inline T norm4d##f(T a, T b, T c, T d) { return hypotl(hypotl(a, b), hypotl(c, d)); }          \
    inline T rnorm4d##f(T a, T b, T c, T d) { return 1 / hypotl(hypotl(a, b), hypotl(c, d)); }
VNS_NORMS(float, f)
VNS_NORMS(double, )

#define VNS_REAL_EXTREMES(R, A, B)                                                                 \
    inline R min(A a, B b) { return fmin((R)a, (R)b); }                                            \
    inline R max(A a, B b) { return fmax((R)a, (R)b); }
VNS_REAL_EXTREMES(float, float, float)
VNS_REAL_EXTREMES(double, double, double)
VNS_REAL_EXTREMES(double, float, double)
VNS_REAL_EXTREMES(double, double, float)

/* The fast intrinsics follow the formulas that CUDA documents for them, and so lose accuracy in the
 * same places. glibc declares these names for itself. */
inline float vns_expf(float x) { return exp2f(x * (float)M_LOG2E); }
inline float vns_exp10f(float x) { return exp2f(x * (float)(M_LN10 / M_LN2)); }
inline float vns_logf(float x) { return log2f(x) * (float)M_LN2; }
inline float vns_log10f(float x) { return log2f(x) * (float)(M_LN2 / M_LN10); }
inline float vns_powf(float x, float y) { return exp2f(y * log2f(x)); }
inline void vns_sincosf(float x, float *s, float *c) { *s = sinf(x), *c = cosf(x); }
#define __expf vns_expf
#define __exp10f vns_exp10f
#define __logf vns_logf
#define __log2f log2f
#define __log10f vns_log10f
#define __powf vns_powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf vns_sincosf
#ifdef VNS_USES_FAST_MATH
#define expf vns_expf
#define exp10f vns_exp10f
#define logf vns_logf
#define log10f vns_log10f
#define powf vns_powf
#endif
inline float __fdividef(float a, float b) { return fabsf(b) > 0x1p126f ? a * (1 / b * 0) : a / b; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }

inline int __float_as_int(float x) { return vns::bits_of(x); }
inline unsigned __float_as_uint(float x) { return vns::bits_of(x); }
inline float __int_as_float(int x) { return vns::from_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return vns::from_bits<float>(x); }
inline long long __double_as_longlong(double x) { return vns::bits_of(x); }
inline double __longlong_as_double(long long x) { return vns::from_bits<double>(x); }
inline int __double2hiint(double x) { return vns::bits_of(x) >> 32; }
inline int __double2loint(double x) { return vns::bits_of(x); }
inline double __hiloint2double(int high, int low) {
    return vns::from_bits<double>((uint64_t)high << 32 | (unsigned)low);
}

namespace vns {

/* In the order of the processor's rounding control. */
enum rounding { rn, rd, ru, rz };

/* The compiler may not move arithmetic on the result past a change of the rounding mode. */
template <class T> T pinned(T x) {
    __asm__ volatile("" : "+x,r"(x));
    return x;
}

template <rounding MODE, class Op> auto rounded(Op op) {
    if constexpr (MODE == rn) return op();
    const unsigned mode = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(mode | MODE << 13);
    const auto result = pinned(op());
    __builtin_ia32_ldmxcsr(mode);
    return result;
}

/* It saturates. A NaN gives 0, or the top bit alone where a double or 64 bits are involved. */
template <class Integer, rounding MODE, class Real> Integer to_integer(Real x) {
    constexpr int bits = 8 * sizeof(Integer);
    constexpr bool is_signed = (Integer)-1 < 0;
    constexpr Integer top = (Integer)(uint64_t(1) << (bits - 1)), low = is_signed ? top : 0;
    if (x != x) return sizeof(Real) == 8 || bits == 64 ? top : 0;
    const double whole = MODE == rn   ? rint(x)
                         : MODE == rd ? floor(x)
                         : MODE == ru ? ceil(x)
                                      : trunc(x);
    if (whole >= (double)(uint64_t(1) << (bits - 1)) * (is_signed ? 1 : 2)) return (Integer)~low;
    return whole <= (double)low ? low : (Integer)whole;
}

} // namespace vns

/* Templates, so that only those in use are compiled. */
#define VNS_IN_EACH_MODE(define, ...)                                                              \
    define(rn, __VA_ARGS__) define(rd, __VA_ARGS__) define(ru, __VA_ARGS__) define(rz, __VA_ARGS__)
#define VNS_ROUNDED(mode, R, name, parameters, formula)                                            \
    template <vns::rounding MODE = vns::mode> R name##_##mode parameters {                         \
        return vns::rounded<MODE>([=]() -> R { return formula; });                                 \
    }
#define VNS_TO_INTEGER(mode, Integer, name, Real)                                                  \
    template <vns::rounding MODE = vns::mode> Integer name##_##mode(Real x) {                      \
        return vns::to_integer<Integer, MODE>(x);                                                  \
    }
#define VNS_CONVERSIONS(Real, Integer, integer)                                                    \
    VNS_IN_EACH_MODE(VNS_TO_INTEGER, Integer, __##Real##2##integer, Real)                          \
    VNS_IN_EACH_MODE(VNS_ROUNDED, Real, __##integer##2##Real, (Integer a), vns::pinned(a))
#define VNS_ARITHMETIC(T, letter, fused)                                                           \
    VNS_IN_EACH_MODE(VNS_ROUNDED, T, __##letter##add, (T a, T b), vns::pinned(a) + b)              \
    VNS_IN_EACH_MODE(VNS_ROUNDED, T, __##letter##sub, (T a, T b), vns::pinned(a) - b)              \
    VNS_IN_EACH_MODE(VNS_ROUNDED, T, __##letter##mul, (T a, T b), vns::pinned(a) * b)              \
    VNS_IN_EACH_MODE(VNS_ROUNDED, T, __##letter##div, (T a, T b), vns::pinned(a) / b)              \
    VNS_IN_EACH_MODE(VNS_ROUNDED, T, __##letter##rcp, (T a), 1 / vns::pinned(a))                   \
    VNS_IN_EACH_MODE(VNS_ROUNDED, T, __##letter##sqrt, (T a), sqrt(vns::pinned(a)))                \
    VNS_IN_EACH_MODE(VNS_ROUNDED, T, fused, (T a, T b, T c), fma(vns::pinned(a), b, c))            \
    VNS_CONVERSIONS(T, int, int)                                                                   \
    VNS_CONVERSIONS(T, unsigned, uint)                                                             \
    VNS_CONVERSIONS(T, long long, ll)                                                              \
    VNS_CONVERSIONS(T, unsigned long long, ull)
VNS_ARITHMETIC(float, f, __fmaf)
VNS_ARITHMETIC(double, d, __fma)
VNS_IN_EACH_MODE(VNS_ROUNDED, float, __double2float, (double a), vns::pinned(a))
VNS_IN_EACH_MODE(VNS_ROUNDED, float, __fmaf_ieee, (float a, float b, float c),
                 fmaf(vns::pinned(a), b, c))
