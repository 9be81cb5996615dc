/* layer_norm, rms_norm and group_norm: each line is read from memory once, and finished in the
 * cache. */
#include "cpu/cpu.h"
#include "cpu/loops/folds.h"

static void run_lines(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const vn_task *task = context;
    const vn_normalize_task *how = &task->normalize;
    const vn_tensor *x = task->inputs[0];
    const vn_tensor *weight = how->has_weight ? task->inputs[1] : NULL;
    const vn_tensor *bias = how->has_bias ? task->inputs[task->input_count - 1] : NULL;
    const int64_t size = (int64_t)vn_dtype_size(x->dtype), bytes = how->length * size;
    const int64_t weights = task->inputs[task->input_count - 1]->size;
    for (int64_t line = begin; line < end; line++) {
        const int64_t first = line * (how->length / how->repeats) % weights * size;
        const vn_normalization n = {how->length,
                                    how->repeats,
                                    how->eps,
                                    how->centred,
                                    weight ? weight->data + first : NULL,
                                    bias ? bias->data + first : NULL};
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
