/* What the files of the CPU's transforms share. A transform is one pass for each axis. How a pass
 * is done depends on its sides alone, so the bits do not depend on the thread count. */
#ifndef VN_CPU_FFT_H
#define VN_CPU_FFT_H

#include "cpu/cpu.h"
#include "cpu/fft_plans.h"

/* Transforms the middle axis of a dense [outer, length, inner]. In a real pass the spectrum has
 * length / 2 + 1 points, and `to` is not `from`. */
typedef struct vn_fft_pass {
    const char *from;
    char *to;
    vn_dtype dtype; /* of the spectrum */
    int64_t outer, length, inner;
    bool inverse, real;
    double divisor;
} vn_fft_pass;

/* fft_lines.c: any pass, one line at a time, through FFTW. */
VN_CHECKED vn_status vn_fft_by_lines(const vn_fft_pass *pass, vn_error *err);

/* fft_lanes.c: a complex pass of a length that has a recipe, many lines at a time. */
VN_CHECKED vn_status vn_fft_by_lanes(const vn_fft_pass *pass, vn_error *err);

/* The same for long rows, each taken as a matrix. `inner` is 1, and vn_fft_split accepts the
 * length, or in a real pass its half. */
VN_CHECKED vn_status vn_fft_by_splitting(const vn_fft_pass *pass, vn_error *err);

#endif
