/* The factors and the roots of unity that loops/fourier.h needs. Roots are computed in long double
 * and rounded once. */
#ifndef VN_CPU_FFT_TABLES_H
#define VN_CPU_FFT_TABLES_H

#include "cpu/loops/fourier.h"
#include "tensor/tensor.h"

/* Whether a vector of such lines fits in the cache. */
bool vn_fft_has_recipe(int64_t length);

/* Returns the block that holds its tables, for `free`, or NULL if there is no memory. */
void *vn_fft_recipe_make(vn_dtype dtype, int64_t length, vn_fft_recipe *out);

/* The rows of a matrix of `length` elements whose sides both have recipes, or 0 if there is none.
 */
int64_t vn_fft_split(int64_t length);

enum { VN_FFT_LOW_BITS = 12 };

/* The factors between the two passes over that matrix. */
typedef struct vn_fft_twists {
    const void *fine; /* as in vn_fft_group */

    /* Root k of twice the length is high[k >> VN_FFT_LOW_BITS] times low[the other bits]. */
    const double *high, *low;
} vn_fft_twists;

/* Returns as vn_fft_recipe_make does. */
void *vn_fft_twists_make(vn_dtype dtype, int64_t length, vn_fft_twists *out);

/* exp(-2 pi i k / (2 length)), for k below twice the length. */
static inline void vn_fft_twist(const vn_fft_twists *twists, int64_t k, double root[2]) {
    const double *a = twists->high + 2 * (k >> VN_FFT_LOW_BITS);
    const double *b = twists->low + 2 * (k & ((1 << VN_FFT_LOW_BITS) - 1));
    root[0] = a[0] * b[0] - a[1] * b[1];
    root[1] = a[0] * b[1] + a[1] * b[0];
}

#endif
