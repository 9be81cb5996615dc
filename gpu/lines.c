/* Running sums and products, gathers and scatters. */
#include "gpu.h"

/* Operands are the output, the input, and the places or NULL. */
static void aim(vn_line_arguments *a, const vn_tensor *const operands[3], int axis) {
    for (int i = 0; i < 3 && operands[i]; i++) {
        a->data[i] = operands[i]->data;
        a->steps[i] = vn_gpu_stride(operands[i], &operands[i]->shape, axis);
    }
}

static vn_status launch(vn_gpu *gpu, vn_variant variant, vn_line_arguments *a, vn_error *err) {
    return vn_gpu_launch(gpu, variant, vn_pieces(a->starts.count, VN_THREADS), a, err);
}

/* One thread for each line of the input, or of each of its parts. */
static vn_status run_lines(vn_gpu *gpu, vn_variant variant, const vn_tensor *const operands[3],
                           int axis, vn_error *err) {
    const vn_tensor *in = operands[VN_LINE_IN];
    vn_line_arguments a = {.length = in->shape.sides[axis]};
    aim(&a, operands, axis);
    vn_walk starts;
    vn_walk_over(&starts, &in->shape, ~(UINT32_C(1) << axis), operands, 3);
    if (vn_dtype_is_complex(in->dtype) && variant.family != VN_FAMILY_MULTIPLY) {
        vn_walk_add(&a.starts, 2, (int64_t[VN_WALK_OPERANDS]){sizeof(double), sizeof(double)});
    }
    for (int i = 0; i < starts.rank; i++) {
        vn_walk_add(&a.starts, starts.axes[i].side, starts.axes[i].strides);
    }
    vn_walk_finish(&a.starts);
    /* Threads that each take a line would be too few to fill the device. */
    variant.wide = variant.family == VN_FAMILY_SCAN && a.length >= VN_THREADS &&
                   a.starts.count < (int64_t)gpu->multiprocessors * VN_THREADS / 8;
    if (variant.wide) return vn_gpu_launch(gpu, variant, a.starts.count, &a, err);
    return launch(gpu, variant, &a, err);
}

vn_status vn_gpu_scan(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_tensor *out = task->output;
    const vn_dtype lane = task->scan.operand_dtype;
    vn_tensor terms = *task->inputs[0], sums = *out;
    if (lane != out->dtype) VN_TRY(vn_scratch_tensor(s, lane, &out->shape, &sums, err));
    if (lane != terms.dtype) { /* where they fit, the results replace the converted terms */
        if (out->size == terms.size) {
            terms = sums;
        } else {
            VN_TRY(vn_scratch_tensor(s, lane, &task->inputs[0]->shape, &terms, err));
        }
        VN_TRY(vn_gpu_write(s, &terms, task->inputs[0], err));
    }
    vn_variant variant = {task->scan.map == VN_MAP_multiply ? VN_FAMILY_MULTIPLY : VN_FAMILY_SCAN,
                          .from = vn_dtype_is_floating(lane) ? VN_FLOAT64 : VN_UINT64};
    if (variant.family == VN_FAMILY_MULTIPLY && vn_dtype_is_complex(lane)) variant.from = lane;
    VN_TRY(run_lines(s->gpu, variant, (const vn_tensor *[]){&sums, &terms, NULL}, task->scan.axis,
                     err));
    return lane == out->dtype ? VN_OK : vn_gpu_write(s, out, &sums, err);
}

vn_status vn_gpu_scatter(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_tensor *operands[] = {task->output, task->inputs[0], task->inputs[1]};
    return run_lines(s->gpu, (vn_variant){VN_FAMILY_SCATTER, .from = VN_FLOAT64}, operands,
                     task->scatter.axis, err);
}

vn_status vn_gpu_gather(vn_scratch *s, const vn_task *task, vn_error *err) {
    const int axis = task->gather.axis;
    const vn_tensor *operands[] = {task->output, task->inputs[0], task->inputs[1]};
    vn_line_arguments a = {0};
    aim(&a, operands, axis);
    vn_tensor first = *task->inputs[0];
    first.shape.sides[axis] = 1;
    operands[VN_LINE_IN] = &first;
    vn_walk_over(&a.starts, &task->output->shape, UINT32_MAX, operands, 3);
    const vn_variant variant = {VN_FAMILY_GATHER, .from = vn_carrier(vn_gpu_size(&first))};
    return launch(s->gpu, variant, &a, err);
}
