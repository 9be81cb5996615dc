#include <cblas.h>
#include <omp.h>

#include "cpu/cpu.h"

#define BYTES_PER_WORKER (128 << 10) /* less than this is done before a thread has woken */

static atomic_int chosen_threads; /* 0 leaves it to OpenMP, and so to OMP_NUM_THREADS */

int vn_host_threads(void) {
    const int chosen = atomic_load_explicit(&chosen_threads, memory_order_relaxed);
    return chosen ? chosen : (int)vn_min(omp_get_max_threads(), VN_MAX_THREADS);
}

void vn_host_set_threads(int count) {
    atomic_store(&chosen_threads, count);
    openblas_set_num_threads(count);
}

int vn_cpu_workers(int64_t count, int64_t bytes) {
    const int64_t useful = vn_min(count, bytes / BYTES_PER_WORKER);
    return useful < 2 ? 1 : (int)vn_min(useful, vn_host_threads());
}

void vn_cpu_parallel(int workers, int64_t count, vn_work work, const void *context) {
    if (workers == 1) {
        work(context, 0, count, 0);
        return;
    }
#pragma omp parallel for num_threads(workers) schedule(static, 1)
    for (int worker = 0; worker < workers; worker++) {
        const int64_t share = count / workers, extra = count % workers;
        const int64_t begin = worker * share + vn_min(worker, extra);
        work(context, begin, begin + share + (worker < extra), worker);
    }
}
