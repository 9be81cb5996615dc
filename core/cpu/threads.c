/* How the kernels share their work among threads. */
#include "cpu/cpu.h"

#define BYTES_PER_WORKER (128 << 10) /* less than this is done before a thread has woken */

int vn_cpu_workers(int64_t count, int64_t bytes) {
    const int64_t useful = vn_min(count, bytes / BYTES_PER_WORKER);
    return useful < 2 ? 1 : (int)vn_min(useful, vn_host_threads());
}

typedef struct partition {
    int64_t share, extra;
    vn_work work;
    const void *context;
} partition;

static void run_parts(const void *context, int64_t first, int64_t end, int worker) {
    (void)worker;
    const partition *p = context;
    for (int64_t part = first; part < end; part++) {
        const int64_t begin = part * p->share + vn_min(part, p->extra);
        p->work(p->context, begin, begin + p->share + (part < p->extra), (int)part);
    }
}

void vn_cpu_in_parts(int parts, int64_t count, vn_work work, const void *context) {
    vn_host_parallel(parts, parts, run_parts,
                     &(partition){count / parts, count % parts, work, context});
}
