/* A cache of what transforms need to prepare. FFTW's plans are for one line: consecutive, out of
 * place, aligned to 16 bytes. They are estimated, never measured, because measured ones give other
 * bits on each run. Thread-safe. */
#ifndef VN_CPU_FFT_PLANS_H
#define VN_CPU_FFT_PLANS_H

#include "cpu/fft_tables.h"

typedef enum vn_fft_kind {
    VN_FFT_FORWARD, /* these four are FFTW's */
    VN_FFT_INVERSE,
    VN_FFT_FROM_REAL,
    VN_FFT_TO_REAL,
    VN_FFT_RECIPE,
    VN_FFT_TWISTS,
} vn_fft_kind;

typedef struct vn_fft_plan {
    struct vn_fft_plan *next; /* in the cache, by most recent use */
    int users;
    vn_fft_kind kind;
    vn_dtype dtype; /* a complex one */
    int64_t length;
    void *owned; /* FFTW's plan, or the block that holds the tables */
    union {
        vn_fft_recipe recipe;
        vn_fft_twists twists;
    };
} vn_fft_plan;

/* FFTW's kinds need two aligned lines, `in` and `out`, which planning leaves untouched. */
VN_CHECKED vn_status vn_fft_plan_acquire(vn_fft_kind kind, vn_dtype dtype, int64_t length, void *in,
                                         void *out, vn_fft_plan **plan, vn_error *err);
void vn_fft_plan_release(vn_fft_plan *plan);

/* For FFTW's kinds. Only VN_FFT_TO_REAL overwrites `in`. */
void vn_fft_plan_run(const vn_fft_plan *plan, void *in, void *out);

#endif
