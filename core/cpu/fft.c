/* Transforms: the order of the passes, and the method for each. */
#include "cpu/fft.h"

#include "tensor/transfer.h"

enum { FEWEST_ROWS = 8, FEWEST_COLUMNS = 4, SHORTEST_SPLIT = 1 << 15 };

static vn_status run_pass(const vn_fft_pass *pass, vn_error *err) {
    const bool along = pass->inner == 1;
    const int64_t points = pass->real ? pass->length / 2 : pass->length;
    if (along && points >= SHORTEST_SPLIT && !(pass->real && pass->length % 2) &&
        vn_fft_split(points)) {
        return vn_fft_by_splitting(pass, err);
    }
    const bool fills_lanes = along ? pass->outer >= FEWEST_ROWS : pass->inner >= FEWEST_COLUMNS;
    if (!pass->real && fills_lanes && vn_fft_has_recipe(points)) {
        return vn_fft_by_lanes(pass, err);
    }
    return vn_fft_by_lines(pass, err);
}

/* `x` is dense, and has the sides of the pass. */
static vn_fft_pass pass_over(const vn_tensor *x, int axis, const vn_task *task) {
    vn_fft_pass pass = {.outer = 1,
                        .length = x->shape.sides[axis],
                        .inner = 1,
                        .inverse = task->fft.inverse,
                        .divisor = 1};
    for (int i = 0; i < x->shape.rank; i++) {
        if (i != axis) *(i < axis ? &pass.outer : &pass.inner) *= x->shape.sides[i];
    }
    return pass;
}

/* Complex passes over `axes`, of which the first reads x and the last divides. */
static vn_status run_complex(const vn_task *task, vn_tensor *x, vn_tensor *out, uint32_t axes,
                             double divisor, vn_error *err) {
    const char *from = x->data;
    if (x != out && (x->dtype != out->dtype || !vn_tensor_is_dense(x) || axes == 0)) {
        VN_TRY(vn_tensor_write(out, x, err));
        from = out->data;
    }
    for (int axis = out->shape.rank - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1)) continue;
        vn_fft_pass pass = pass_over(out, axis, task);
        pass.from = from, pass.to = out->data, pass.dtype = out->dtype;
        if (__builtin_ctz(axes) == axis) pass.divisor = divisor;
        VN_TRY(run_pass(&pass, err));
        from = out->data;
    }
    return VN_OK;
}

static vn_status from_real(const vn_task *task, uint32_t others, vn_error *err) {
    vn_tensor *signal = NULL, *out = task->output;
    VN_TRY(vn_tensor_dense(task->inputs[0], vn_dtypes[out->dtype].part, &signal, err));
    vn_fft_pass pass = pass_over(signal, task->fft.halved_axis, task);
    pass.from = signal->data, pass.to = out->data, pass.dtype = out->dtype, pass.real = true;
    if (!others) pass.divisor = task->fft.divisor;
    const vn_status status = run_pass(&pass, err);
    vn_tensor_release(signal);
    return status == VN_OK ? run_complex(task, out, out, others, task->fft.divisor, err) : status;
}

static vn_status to_real(const vn_task *task, uint32_t others, vn_error *err) {
    vn_tensor *x = task->inputs[0], *half = NULL, *out = task->output;
    const vn_dtype dtype = vn_dtype_promote(out->dtype, VN_COMPLEX64);
    VN_TRY(others ? vn_tensor_new(&vn_cpu_device, dtype, &x->shape, &half, err)
                  : vn_tensor_dense(x, dtype, &half, err));
    vn_status status = others ? run_complex(task, x, half, others, task->fft.divisor, err) : VN_OK;
    vn_fft_pass pass = pass_over(out, task->fft.halved_axis, task);
    pass.from = half->data, pass.to = out->data, pass.dtype = dtype, pass.real = true;
    if (!others) pass.divisor = task->fft.divisor;
    if (status == VN_OK) status = run_pass(&pass, err);
    vn_tensor_release(half);
    return status;
}

vn_status vn_cpu_fft(const vn_task *task, vn_error *err) {
    if (!task->fft.halves)
        return run_complex(task, task->inputs[0], task->output, task->fft.axes, task->fft.divisor,
                           err);
    const uint32_t others = task->fft.axes & ~(UINT32_C(1) << task->fft.halved_axis);
    return task->fft.inverse ? to_real(task, others, err) : from_real(task, others, err);
}
