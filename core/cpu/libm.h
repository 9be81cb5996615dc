/* Stand-ins for the functions of glibc's libm that can be more than 2 ULP off. Formulas reach them
 * under libm's own names. */
#ifndef VN_CPU_LIBM_H
#define VN_CPU_LIBM_H

#include <math.h>

/* clang-format off */
#define VN_REPLACED(X) X(cbrt) X(log10) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erfc) X(sin) X(cos) X(tan)
#define VN_DECLARE(name)                                                                           \
    double vn_accurate_##name(double x);                                                           \
    static inline float vn_accurate_##name##f(float x) { return (float)name((double)x); }
VN_REPLACED(VN_DECLARE)
/* clang-format on */

#ifndef VN_KEEP_LIBM_NAMES
#define cbrt(x) vn_accurate_cbrt(x)
#define cbrtf(x) vn_accurate_cbrtf(x)
#define log10(x) vn_accurate_log10(x)
#define log10f(x) vn_accurate_log10f(x)
#define sinh(x) vn_accurate_sinh(x)
#define sinhf(x) vn_accurate_sinhf(x)
#define cosh(x) vn_accurate_cosh(x)
#define coshf(x) vn_accurate_coshf(x)
#define tanh(x) vn_accurate_tanh(x)
#define tanhf(x) vn_accurate_tanhf(x)
#define asinh(x) vn_accurate_asinh(x)
#define asinhf(x) vn_accurate_asinhf(x)
#define acosh(x) vn_accurate_acosh(x)
#define acoshf(x) vn_accurate_acoshf(x)
#define atanh(x) vn_accurate_atanh(x)
#define atanhf(x) vn_accurate_atanhf(x)
#define erfc(x) vn_accurate_erfc(x)
#define erfcf(x) vn_accurate_erfcf(x)
#define sin(x) vn_accurate_sin(x)
#define cos(x) vn_accurate_cos(x)
#define tan(x) vn_accurate_tan(x)
#define tanf(x) vn_accurate_tanf(x)
#endif

#endif
