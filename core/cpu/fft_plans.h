/* A cache of FFTW plans for one line: consecutive, out of place, aligned to 16 bytes. Plans are
 * estimated, never measured, because measured ones give other bits on each run. Thread-safe. */
#ifndef VN_CPU_FFT_PLANS_H
#define VN_CPU_FFT_PLANS_H

#include "tensor/tensor.h"

typedef struct vn_fft_plan vn_fft_plan;

/* `in` and `out` are two aligned lines, which planning leaves untouched. */
VN_CHECKED vn_status vn_fft_plan_acquire(vn_dtype dtype, int64_t length, bool inverse, void *in,
                                         void *out, vn_fft_plan **plan, vn_error *err);
void vn_fft_plan_release(vn_fft_plan *plan);

/* Leaves `in` unchanged. */
void vn_fft_plan_run(const vn_fft_plan *plan, const void *in, void *out);

#endif
