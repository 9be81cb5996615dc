/* Discrete Fourier transforms. */
#include "ops/scope.h"

static vn_dtype spectrum_dtype(vn_dtype dtype) {
    return vn_dtype_is_floating(dtype) ? vn_dtype_promote(dtype, VN_COMPLEX64) : VN_COMPLEX128;
}

static vn_status infer_transform(vn_call *call, vn_error *err) {
    call->dtype = spectrum_dtype(call->dtype);
    call->task.inverse = vn_call_flag(call, 2);
    call->task.divisor = call->arguments[3].scalar.re;
    return vn_call_axes(call, 1, call->shape.rank, &call->task.axes, err);
}

/* The adjoint has the other sign and the same scale. */
static vn_tensor *transform_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)input;
    int64_t room[VN_MAX_RANK];
    return CALL(transform, TENSOR(g), vn_axes_argument(task->axes, room), BOOLEAN(!task->inverse),
                REAL(task->divisor));
}

const vn_op vn_op_transform = {
    {"transform", .parameters = {{"x", VN_TYPE_TENSOR},
                                 {"axes", VN_TYPE_INTEGERS},
                                 {"inverse", VN_TYPE_BOOLEAN},
                                 {"divisor", VN_TYPE_SCALAR}}},
    .infer = infer_transform,
    .kernel = VN_KERNEL_FFT,
    .vjp = transform_vjp,
};

static vn_tensor *rewrite_matrix_transform(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    if (!vn_shape_unify(&call->shape, &(vn_shape){2, {VN_UNKNOWN, VN_UNKNOWN}})) {
        return FAIL(VN_ERROR_SHAPE, "Input is not a matrix: its shape is %s",
                    vn_shape_text(&x->shape).text);
    }
    call->dtype = spectrum_dtype(x->dtype);
    if (call->has_placeholder) return NULL;
    const bool inverse = call->op == &vn_op_ifft2d;
    static const int64_t both[] = {0, 1};
    return CALL(transform, TENSOR(x), INTEGERS(both, 2), BOOLEAN(inverse),
                REAL(inverse ? (double)x->size : 1));
}

const vn_op vn_op_fft2d = {
    {"fft2d", "Fourier",
     "The 2-D transform of a matrix, unscaled. Single precision and below give complex64; float64 "
     "and integers give complex128.",
     "vn.fft2d{{1, 2}, {3, 4}}", .parameters = {{"x", VN_TYPE_TENSOR}}},
    .rewrite = rewrite_matrix_transform,
};

const vn_op vn_op_ifft2d = {
    {"ifft2d", "Fourier", "The inverse of `fft2d`, divided by the number of elements.",
     "vn.ifft2d{{4, 0}, {0, 0}}", .parameters = {{"x", VN_TYPE_TENSOR}}},
    .rewrite = rewrite_matrix_transform,
};
