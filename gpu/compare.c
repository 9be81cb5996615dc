/* Comparisons. Elements stay on the device; one summary for each block comes back. */
#include "gpu.h"

enum { MOST_BLOCKS = 1024, LEAST_PER_BLOCK = 8 * VN_THREADS };

/* Whether both operands are dense and aligned, with one dtype and one finite tolerance. */
static bool suits_screen(const vn_compare_task *task) {
    const vn_tensor *expected = task->expected, *actual = task->actual;
    return expected->dtype == actual->dtype && !task->atol && task->limits.atol < INFINITY &&
           vn_gpu_is_dense(expected) && vn_gpu_is_dense(actual) &&
           ((uintptr_t)expected->data | (uintptr_t)actual->data) % VN_PACK_BYTES == 0;
}

vn_status vn_gpu_compare(vn_scratch *s, vn_compare_task *task, vn_error *err) {
    static vn_tally tallies[MOST_BLOCKS];
    const vn_tensor *operands[] = {task->expected, task->actual, task->atol};
    vn_compare_arguments a = {.atol_scale = task->atol_scale, .limits = task->limits};
    for (int i = 0; i < (task->atol ? 3 : 2); i++) {
        a.data[i] = operands[i]->data;
        a.dtypes[i] = operands[i]->dtype;
    }
    if (task->passed) a.passed = (uint8_t *)task->passed->data;
    vn_walk_over(&a.elements, &task->actual->shape, UINT32_MAX, operands, 3);

    vn_variant variant = {VN_FAMILY_COMPARE, .wide = suits_screen(task)};
    if (variant.wide) {
        const bool is_floating = vn_dtype_is_floating(a.dtypes[0]);
        variant.from = is_floating ? a.dtypes[0] : vn_carrier(vn_gpu_size(task->actual));
    }
    const int64_t resident = (int64_t)s->gpu->multiprocessors * VN_COMPARE_BLOCKS;
    const int64_t blocks = vn_min(vn_min(vn_pieces(a.elements.count, LEAST_PER_BLOCK), resident),
                                  vn_min(MOST_BLOCKS, s->gpu->most_blocks));
    const int64_t bytes = blocks * (int64_t)sizeof *tallies;
    void *block = NULL;
    VN_TRY(vn_scratch_bytes(s, bytes, &block, err));
    a.tallies = block;
    VN_TRY(vn_gpu_launch(s->gpu, variant, blocks, &a, err));
    VN_TRY(VN_CUDA(cudaMemcpy, tallies, block, (size_t)bytes, cudaMemcpyDeviceToHost));
    for (int64_t i = 0; i < blocks; i++) tally_merge(&task->tally, &tallies[i]);
    return VN_OK;
}

/* The number of blocks depends on the size alone, so the sum repeats on every card. */
vn_status vn_gpu_mean_magnitude(vn_scratch *s, const vn_tensor *x, double *out, vn_error *err) {
    static vn_magnitude totals[MOST_BLOCKS];
    vn_tensor converted;
    if (!vn_dtype_is_floating(x->dtype)) {
        VN_TRY(vn_gpu_dense(s, x, VN_FLOAT64, &converted, err));
        x = &converted;
    }
    vn_magnitude_arguments a = {.from = x->data};
    vn_walk_over(&a.elements, &x->shape, UINT32_MAX, &x, 1);
    const int64_t blocks =
        vn_min(vn_pieces(x->size, LEAST_PER_BLOCK), vn_min(MOST_BLOCKS, s->gpu->most_blocks));
    const int64_t bytes = blocks * (int64_t)sizeof *totals;
    void *block = NULL;
    VN_TRY(vn_scratch_bytes(s, bytes, &block, err));
    a.totals = block;
    const vn_variant variant = {VN_FAMILY_MAGNITUDE, .from = x->dtype};
    VN_TRY(vn_gpu_launch(s->gpu, variant, blocks, &a, err));
    VN_TRY(VN_CUDA(cudaMemcpy, totals, block, (size_t)bytes, cudaMemcpyDeviceToHost));
    double sum = 0, count = 0;
    for (int64_t i = 0; i < blocks; i++) {
        sum += totals[i].sum;
        count += totals[i].count;
    }
    *out = count > 0 ? sum / count : 0;
    return VN_OK;
}
