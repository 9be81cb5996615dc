/* The frequencies of a spectrum, and moving frequency zero to its middle. */
#include <inttypes.h>
#include <math.h>

#include "ops/scope.h"

static vn_tensor *rewrite_shift(vn_call *call, vn_scope *s) {
    const vn_shape *shape = &call->shape;
    uint32_t axes = 0;
    if (!vn_scope_check(s, vn_call_axes(call, 1, shape->rank, &axes, s->err)) ||
        call->has_placeholder)
        return NULL;
    int64_t room[VN_MAX_RANK], shifts[VN_MAX_RANK];
    const vn_argument named = vn_axes_argument(axes, room);
    for (int64_t i = 0; i < named.count; i++)
        shifts[i] = shape->sides[room[i]] / (call->op == &vn_op_fftshift ? 2 : -2);
    return CALL(roll, TENSOR(call->task.inputs[0]), INTEGERS(shifts, named.count), named);
}

/* clang-format off */
#define SHIFTING {{"x", VN_TYPE_TENSOR}, {"axes", VN_TYPE_INTEGERS, VN_OPTIONAL | VN_OR_INTEGER}}
#define SAMPLING                                                                                   \
    {{"n", VN_TYPE_INTEGER}, {"d", VN_TYPE_SCALAR, VN_OPTIONAL},                                   \
     {"dtype", VN_TYPE_DTYPE, VN_OPTIONAL}, {"device", VN_TYPE_TEXT, VN_OPTIONAL}}
/* clang-format on */

const vn_op vn_op_fftshift = {
    {"fft.fftshift", "Fourier",
     "Rolls the named axes, or all, so that frequency zero is in the middle.",
     "vn.fft.fftshift{0, 1, 2, -2, -1}", .parameters = SHIFTING},
    .rewrite = rewrite_shift,
};

const vn_op vn_op_ifftshift = {
    {"fft.ifftshift", "Fourier", "The inverse of `fft.fftshift`. They differ on odd sides.",
     "vn.fft.ifftshift{-2, -1, 0, 1, 2}", .parameters = SHIFTING},
    .rewrite = rewrite_shift,
};

static vn_tensor *rewrite_frequencies(vn_call *call, vn_scope *s) {
    const int64_t n = call->arguments[0].integer;
    const vn_dtype dtype = vn_call_dtype(call, 2, VN_FLOAT64);
    double spacing = 1;
    if (vn_call_has(call, 1) && !vn_scope_check(s, vn_scalar_store(call->arguments[1].scalar,
                                                                   VN_FLOAT64, &spacing, s->err)))
        return NULL;
    if (n < 1) return FAIL(VN_ERROR_VALUE, "a transform has at least 1 point, not %" PRId64, n);
    if (spacing == 0 || !isfinite((double)n * spacing))
        return FAIL(VN_ERROR_VALUE,
                    "the spacing must not be 0, and n times it finite, but it is %g", spacing);
    if (vn_dtype_kind(dtype) != VN_KIND_REAL)
        return FAIL(VN_ERROR_TYPE, "frequencies are real floats, not %s", vn_dtype_name(dtype));
    const bool half = call->op == &vn_op_rfftfreq;
    vn_tensor *cycles =
        CALL(arange, WHOLE(half ? 0 : -(n / 2)), WHOLE(half ? n / 2 + 1 : n - n / 2),
             {VN_TYPE_NONE}, DTYPE(VN_FLOAT64), call->arguments[3]);
    if (!half) cycles = OP(ifftshift, cycles);
    return vn_scope_convert(s, OP(divide, cycles, K((double)n * spacing)), dtype);
}

const vn_op vn_op_fftfreq = {
    {"fft.fftfreq", "Fourier",
     "The frequency of each point of `fft.fft`, for n samples `d` apart, by default 1.",
     "vn.fft.fftfreq(4, 0.5)", .parameters = SAMPLING},
    .rewrite = rewrite_frequencies,
};

const vn_op vn_op_rfftfreq = {
    {"fft.rfftfreq", "Fourier", "The same for the n/2 + 1 points of `fft.rfft`.",
     "vn.fft.rfftfreq(4, 0.5)", .parameters = SAMPLING},
    .rewrite = rewrite_frequencies,
};
