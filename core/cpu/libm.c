/* SLEEF's functions of 1 ULP, where they hold. SLEEF 3.5 overflows early in the hyperbolic ones and
 * loses bits among the subnormals, so those arguments go another way. */
#define VN_KEEP_LIBM_NAMES
#include "cpu/libm.h"

#include <sleef.h>

static int is_tiny(double x) { return fabs(x) < 0x1p-30; } /* then x^3 is lost beside x */

double vn_accurate_cbrt(double x) { return Sleef_cbrt_u10(x); }
double vn_accurate_log10(double x) { return Sleef_log10_u10(x); }
double vn_accurate_tanh(double x) { return is_tiny(x) ? x : Sleef_tanh_u10(x); }
double vn_accurate_atanh(double x) { return is_tiny(x) ? x : Sleef_atanh_u10(x); }

/* Half of exp(|x|), past where exp itself overflows. Taking 64 off such a number is exact. */
static double half_exp(double x) { return exp(fabs(x) - 64) * 0x1.425982cf597cdp+91; }

double vn_accurate_sinh(double x) {
    if (fabs(x) > 709) return copysign(half_exp(x), x);
    return is_tiny(x) ? x : Sleef_sinh_u10(x);
}

double vn_accurate_cosh(double x) { return fabs(x) > 709 ? half_exp(x) : Sleef_cosh_u10(x); }

double vn_accurate_asinh(double x) {
    return is_tiny(x) || fabs(x) > 0x1p500 ? asinh(x) : Sleef_asinh_u10(x);
}

double vn_accurate_acosh(double x) { return x > 0x1p500 ? acosh(x) : Sleef_acosh_u10(x); }

double vn_accurate_erfc(double x) { return x > 26 ? (double)erfcl(x) : Sleef_erfc_u15(x); }

/* glibc 2.36 reduces a large argument to about 1e-28, which is thousands of ULP beside a multiple
 * of pi / 2. Its reduction for long double is exact. */
static int is_doubtful(double x, double result) {
    return fabs(x) > 0x1p19 && (fabs(result) < 0x1p-20 || fabs(result) > 0x1p20);
}

double vn_accurate_sin(double x) {
    const double result = sin(x);
    return is_doubtful(x, result) ? (double)sinl(x) : result;
}

double vn_accurate_cos(double x) {
    const double result = cos(x);
    return is_doubtful(x, result) ? (double)cosl(x) : result;
}

double vn_accurate_tan(double x) {
    const double result = tan(x);
    return is_doubtful(x, result) ? (double)tanl(x) : result;
}
