/* Sharing work among threads. */
#include <cblas.h>

#include "cpu/cpu.h"

#define BYTES_PER_WORKER (128 << 10) /* less than this is done before a thread has woken */

void vn_host_set_library_threads(int count) { openblas_set_num_threads(count); }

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
