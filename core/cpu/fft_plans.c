/* The cache of Fourier plans and tables. */
#include "cpu/fft_plans.h"

#include <fftw3.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_PLANS = 64,
    MAX_CACHED_POINTS = 1 << 24,
    PLANNING_LINES = 12, /* the tables of a prime length take this many lines' worth */
};

/* Guards the cache and FFTW's planner, which is not thread-safe. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static vn_fft_plan *cache;

static void *plan_line(const vn_fft_plan *plan, void *in, void *out) {
    /* FFTW aborts when it runs out of memory. */
    const uint64_t bytes = (uint64_t)plan->length * vn_dtype_size(plan->dtype);
    if (!vn_memory_can_hold(bytes * PLANNING_LINES)) return NULL;
    const fftw_iodim64 line = {plan->length, 1, 1};
    const bool single = plan->dtype == VN_COMPLEX64;
    const unsigned keeps = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT;
    const unsigned spoils = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    if (plan->kind == VN_FFT_FROM_REAL) {
        if (single) return fftwf_plan_guru64_dft_r2c(1, &line, 0, NULL, in, out, keeps);
        return fftw_plan_guru64_dft_r2c(1, &line, 0, NULL, in, out, keeps);
    }
    if (plan->kind == VN_FFT_TO_REAL) {
        if (single) return fftwf_plan_guru64_dft_c2r(1, &line, 0, NULL, in, out, spoils);
        return fftw_plan_guru64_dft_c2r(1, &line, 0, NULL, in, out, spoils);
    }
    const int sign = plan->kind == VN_FFT_INVERSE ? FFTW_BACKWARD : FFTW_FORWARD;
    if (single) return fftwf_plan_guru64_dft(1, &line, 0, NULL, in, out, sign, keeps);
    return fftw_plan_guru64_dft(1, &line, 0, NULL, in, out, sign, keeps);
}

static vn_fft_plan *plan_new(vn_fft_kind kind, vn_dtype dtype, int64_t length, void *in,
                             void *out) {
    vn_fft_plan *plan = malloc(sizeof *plan);
    if (!plan) return NULL;
    *plan = (vn_fft_plan){.kind = kind, .dtype = dtype, .length = length};
    plan->owned = kind == VN_FFT_RECIPE   ? vn_fft_recipe_make(dtype, length, &plan->recipe)
                  : kind == VN_FFT_TWISTS ? vn_fft_twists_make(dtype, length, &plan->twists)
                                          : plan_line(plan, in, out);
    if (plan->owned) return plan;
    free(plan);
    return NULL;
}

static void plan_free(vn_fft_plan *plan) {
    if (plan->kind >= VN_FFT_RECIPE) {
        free(plan->owned);
    } else if (plan->dtype == VN_COMPLEX64) {
        fftwf_destroy_plan(plan->owned);
    } else {
        fftw_destroy_plan(plan->owned);
    }
    free(plan);
}

static vn_fft_plan *take_cached(vn_fft_kind kind, vn_dtype dtype, int64_t length) {
    for (vn_fft_plan **link = &cache; *link; link = &(*link)->next) {
        vn_fft_plan *plan = *link;
        if (plan->length != length || plan->kind != kind || plan->dtype != dtype) continue;
        *link = plan->next;
        return plan;
    }
    return NULL;
}

static void trim_cache(void) {
    int64_t count = 0, points = 0;
    for (vn_fft_plan **link = &cache; *link;) {
        vn_fft_plan *plan = *link;
        const int64_t weight = plan->length / (plan->kind == VN_FFT_TWISTS ? 256 : 1);
        if (plan->users > 0 || (count < MAX_PLANS && points + weight <= MAX_CACHED_POINTS)) {
            count++;
            points += weight;
            link = &plan->next;
            continue;
        }
        *link = plan->next;
        plan_free(plan);
    }
}

vn_status vn_fft_plan_acquire(vn_fft_kind kind, vn_dtype dtype, int64_t length, void *in, void *out,
                              vn_fft_plan **plan, vn_error *err) {
    pthread_mutex_lock(&lock);
    vn_fft_plan *found = take_cached(kind, dtype, length);
    if (!found) found = plan_new(kind, dtype, length, in, out);
    if (found) {
        found->users++;
        found->next = cache;
        cache = found;
    }
    pthread_mutex_unlock(&lock);
    *plan = found;
    if (found) return VN_OK;
    return VN_FAIL(err, VN_ERROR_MEMORY, "no memory to plan a transform of length %" PRId64,
                   length);
}

void vn_fft_plan_release(vn_fft_plan *plan) {
    if (!plan) return;
    pthread_mutex_lock(&lock);
    plan->users--;
    trim_cache();
    pthread_mutex_unlock(&lock);
}

void vn_fft_plan_run(const vn_fft_plan *plan, void *in, void *out) {
    const bool single = plan->dtype == VN_COMPLEX64;
    if (plan->kind == VN_FFT_FROM_REAL) {
        single ? fftwf_execute_dft_r2c(plan->owned, in, out)
               : fftw_execute_dft_r2c(plan->owned, in, out);
    } else if (plan->kind == VN_FFT_TO_REAL) {
        single ? fftwf_execute_dft_c2r(plan->owned, in, out)
               : fftw_execute_dft_c2r(plan->owned, in, out);
    } else {
        single ? fftwf_execute_dft(plan->owned, in, out) : fftw_execute_dft(plan->owned, in, out);
    }
}
