/* Stand-ins for the functions of glibc's libm that can be more than 2 ULP off. Formulas reach them
 * under libm's own names. */
#ifndef VN_CPU_LIBM_H
#define VN_CPU_LIBM_H

#include <math.h>

/* clang-format off */
#define VN_REPLACED(X) X(cbrt) X(log10) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erfc)
#define VN_DECLARE(name)                                                                           \
    double vn_accurate_##name(double x);                                                           \
    static inline float vn_accurate_##name##f(float x) { return (float)name((double)x); }
VN_REPLACED(VN_DECLARE)
/* clang-format on */

#ifndef VN_KEEP_LIBM_NAMES
#define cbrt vn_accurate_cbrt
#define cbrtf vn_accurate_cbrtf
#define log10 vn_accurate_log10
#define log10f vn_accurate_log10f
#define sinh vn_accurate_sinh
#define sinhf vn_accurate_sinhf
#define cosh vn_accurate_cosh
#define coshf vn_accurate_coshf
#define tanh vn_accurate_tanh
#define tanhf vn_accurate_tanhf
#define asinh vn_accurate_asinh
#define asinhf vn_accurate_asinhf
#define acosh vn_accurate_acosh
#define acoshf vn_accurate_acoshf
#define atanh vn_accurate_atanh
#define atanhf vn_accurate_atanhf
#define erfc vn_accurate_erfc
#define erfcf vn_accurate_erfcf
#define tanf(x) ((float)tan((double)(x)))
#endif

#endif
