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

struct vn_fft_plan {
    vn_fft_plan *next; /* in the cache, by most recent use */
    int users;
    int64_t length;
    bool inverse;
    fftwf_plan single; /* one of these two is NULL */
    fftw_plan twice;
};

/* Guards the cache and FFTW's planner, which is not thread-safe. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static vn_fft_plan *cache;

static vn_fft_plan *plan_new(vn_dtype dtype, int64_t length, bool inverse, void *in, void *out) {
    /* FFTW aborts when it runs out of memory. */
    if (!vn_memory_can_hold((uint64_t)length * vn_dtype_size(dtype) * PLANNING_LINES)) return NULL;
    vn_fft_plan *plan = calloc(1, sizeof *plan);
    if (!plan) return NULL;
    plan->length = length;
    plan->inverse = inverse;
    const fftw_iodim64 line = {length, 1, 1};
    const int sign = inverse ? FFTW_BACKWARD : FFTW_FORWARD;
    const unsigned flags = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT;
    if (dtype == VN_COMPLEX64) {
        plan->single = fftwf_plan_guru64_dft(1, &line, 0, NULL, in, out, sign, flags);
    } else {
        plan->twice = fftw_plan_guru64_dft(1, &line, 0, NULL, in, out, sign, flags);
    }
    if (plan->single || plan->twice) return plan;
    free(plan);
    return NULL;
}

static vn_fft_plan *take_cached(vn_dtype dtype, int64_t length, bool inverse) {
    for (vn_fft_plan **link = &cache; *link; link = &(*link)->next) {
        vn_fft_plan *plan = *link;
        if (plan->length != length || plan->inverse != inverse) continue;
        if ((plan->single != NULL) != (dtype == VN_COMPLEX64)) continue;
        *link = plan->next;
        return plan;
    }
    return NULL;
}

static void trim_cache(void) {
    int64_t count = 0, points = 0;
    for (vn_fft_plan **link = &cache; *link;) {
        vn_fft_plan *plan = *link;
        if (plan->users > 0 || (count < MAX_PLANS && points + plan->length <= MAX_CACHED_POINTS)) {
            count++;
            points += plan->length;
            link = &plan->next;
            continue;
        }
        *link = plan->next;
        if (plan->single) fftwf_destroy_plan(plan->single);
        if (plan->twice) fftw_destroy_plan(plan->twice);
        free(plan);
    }
}

vn_status vn_fft_plan_acquire(vn_dtype dtype, int64_t length, bool inverse, void *in, void *out,
                              vn_fft_plan **plan, vn_error *err) {
    pthread_mutex_lock(&lock);
    vn_fft_plan *found = take_cached(dtype, length, inverse);
    if (!found) found = plan_new(dtype, length, inverse, in, out);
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

void vn_fft_plan_run(const vn_fft_plan *plan, const void *in, void *out) {
    if (plan->single) {
        fftwf_execute_dft(plan->single, (fftwf_complex *)in, out);
    } else {
        fftw_execute_dft(plan->twice, (fftw_complex *)in, out);
    }
}
