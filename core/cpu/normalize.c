/* layer_norm and rms_norm: each line is read from memory once, and finished in the cache. */
#include "cpu/cpu.h"
#include "cpu/loops/folds.h"

static void run_lines(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const vn_task *task = context;
    const vn_normalize_task *how = &task->normalize;
    const vn_tensor *x = task->inputs[0];
    const vn_normalization n = {how->length, how->eps, how->centred,
                                how->has_weight ? task->inputs[1]->data : NULL,
                                how->has_bias ? task->inputs[task->input_count - 1]->data : NULL};
    const int64_t bytes = n.length * (int64_t)vn_dtype_size(x->dtype);
    for (int64_t line = begin; line < end; line++) {
        vn_cpu_loops.fold->normalize[x->dtype == VN_FLOAT64](task->output->data + line * bytes,
                                                             x->data + line * bytes, &n);
    }
}

vn_status vn_cpu_normalize(const vn_task *task, vn_error *err) {
    (void)err;
    const int64_t size = task->output->size, lines = size / task->normalize.length;
    vn_host_parallel(vn_cpu_workers(lines, size * (int64_t)sizeof(double)), lines, run_lines, task);
    return VN_OK;
}
