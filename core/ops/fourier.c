/* Discrete Fourier transforms. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "ops/views.h"

static vn_dtype spectrum_dtype(vn_dtype dtype) {
    return vn_dtype_is_floating(dtype) ? vn_dtype_promote(dtype, VN_COMPLEX64) : VN_COMPLEX128;
}

static vn_status infer_transform(vn_call *call, vn_error *err) {
    call->dtype = spectrum_dtype(call->dtype);
    call->task.fft.halves = false;
    call->task.fft.inverse = vn_call_flag(call, 2);
    call->task.fft.divisor = call->arguments[3].scalar.re;
    return vn_call_axes(call, 1, call->shape.rank, &call->task.fft.axes, err);
}

/* The adjoint has the other sign and the same scale. */
static vn_tensor *transform_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)input;
    int64_t room[VN_MAX_RANK];
    return CALL(transform, TENSOR(g), vn_axes_argument(task->fft.axes, room),
                BOOLEAN(!task->fft.inverse), REAL(task->fft.divisor));
}

const vn_op vn_op_transform = {
    {"transform", .parameters = {{"x", VN_TYPE_TENSOR},
                                 {"axes", VN_TYPE_INTEGERS},
                                 {"inverse", VN_TYPE_BOOLEAN},
                                 {"divisor", VN_TYPE_SCALAR}}},
    .infer = infer_transform,
    .kernel = VN_KERNEL_fft,
    .vjp = transform_vjp,
};

static vn_status infer_real_transform(vn_call *call, vn_error *err) {
    VN_TRY(infer_transform(call, err));
    const int64_t length = call->arguments[5].integer;
    call->task.fft.halves = true;
    call->task.fft.halved_axis = (int)call->arguments[4].integer;
    call->shape.sides[call->task.fft.halved_axis] =
        call->task.fft.inverse ? length : length / 2 + 1;
    if (call->task.fft.inverse) call->dtype = vn_dtypes[call->dtype].part;
    return VN_OK;
}

/* In a half spectrum, every point but the ends stands for its mirror image too. */
static vn_tensor *real_transform_vjp(vn_scope *s, const vn_task *task, vn_tensor *g,
                                     int64_t input) {
    const int axis = task->fft.halved_axis;
    const int64_t length = (task->fft.inverse ? task->output : task->inputs[0])->shape.sides[axis];
    if (!task->fft.inverse)
        return OP(real, transform_vjp(s, task, vn_scope_resize(s, g, axis, length), input));
    vn_tensor *whole = transform_vjp(s, task, g, input);
    const int64_t inner = (length - 1) / 2;
    vn_tensor *middle = vn_scope_part(s, whole, axis, 1, inner);
    vn_tensor *parts[] = {vn_scope_part(s, whole, axis, 0, 1), OP(add, middle, middle),
                          vn_scope_part(s, whole, axis, 1 + inner, length / 2 - inner)};
    return CALL(concat, TENSORS(parts, 3), INTEGER(axis));
}

/* For the CPU. `length` is the signal's side along `axis`, where the spectrum is halved. */
const vn_op vn_op_real_transform = {
    {"real_transform", .parameters = {{"x", VN_TYPE_TENSOR},
                                      {"axes", VN_TYPE_INTEGERS},
                                      {"inverse", VN_TYPE_BOOLEAN},
                                      {"divisor", VN_TYPE_SCALAR},
                                      {"axis", VN_TYPE_INTEGER},
                                      {"length", VN_TYPE_INTEGER}}},
    .infer = infer_real_transform,
    .kernel = VN_KERNEL_fft,
    .vjp = real_transform_vjp,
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

/* What one of the twelve functions of vn.fft is asked for. The last axis is the real one. */
typedef struct request {
    bool inverse, real;
    int count;
    int axes[VN_MAX_RANK];
    int64_t lengths[VN_MAX_RANK]; /* of the signal */
    double power;                 /* the result is divided by the number of points to this power */
} request;

static vn_status read_norm(const vn_call *call, request *r, vn_error *err) {
    static const char *const norms[] = {"backward", "ortho", "forward"};
    const char *norm = vn_call_has(call, 3) ? call->arguments[3].text : norms[0];
    for (int i = 0; i < 3; i++) {
        r->power = (r->inverse ? 2 - i : i) / 2.0;
        if (strcmp(norm, norms[i]) == 0) return VN_OK;
    }
    return VN_FAIL(err, VN_ERROR_VALUE,
                   "norm is \"backward\", \"ortho\" or \"forward\", not \"%.64s\"", norm);
}

/* `usual` is how many of the last axes go by default; 0 for all, or as many as there are lengths.
 */
static vn_status read_axes(const vn_call *call, int usual, request *r, vn_error *err) {
    const int rank = call->shape.rank;
    const vn_integers lengths = vn_call_integers(call, 1), axes = vn_call_integers(call, 2);
    const int64_t count = vn_call_has(call, 2)   ? axes.count
                          : usual                ? usual
                          : vn_call_has(call, 1) ? lengths.count
                                                 : rank;
    if (vn_call_has(call, 1) && lengths.count != count) {
        return VN_FAIL(err, VN_ERROR_VALUE, "%" PRId64 " lengths do not go with %" PRId64 " axes",
                       lengths.count, count);
    }
    uint32_t distinct = 0;
    VN_TRY(vn_call_axes(call, 2, rank, &distinct, err));
    if (count > (rank == VN_UNKNOWN ? VN_MAX_RANK : rank) || (count == 0 && r->real)) {
        return VN_FAIL(err, VN_ERROR_SHAPE, "cannot transform %" PRId64 " axes of shape %s", count,
                       vn_shape_text(&call->shape).text);
    }
    r->count = (int)vn_max(count, 0);
    for (int i = 0; i < r->count; i++) {
        const int64_t axis = vn_call_has(call, 2) ? axes.items[i] : i - r->count;
        VN_TRY(vn_axis_resolve(axis, rank, call->origin, &r->axes[i], err));
        r->lengths[i] = vn_call_has(call, 1) ? lengths.items[i] : VN_UNKNOWN;
        if (vn_call_has(call, 1) && r->lengths[i] < 1) {
            return VN_FAIL(err, VN_ERROR_VALUE, "a transform has at least 1 point, not %" PRId64,
                           r->lengths[i]);
        }
    }
    return VN_OK;
}

static vn_status infer_request(vn_call *call, int usual, request *r, vn_error *err) {
    VN_TRY(read_norm(call, r, err));
    VN_TRY(read_axes(call, usual, r, err));
    if (r->real && !r->inverse && vn_dtype_is_complex(call->dtype)) {
        return VN_FAIL(err, VN_ERROR_TYPE, "the input must be real, not %s",
                       vn_dtype_name(call->dtype));
    }
    call->dtype = spectrum_dtype(call->dtype);
    if (r->real && r->inverse) call->dtype = vn_dtypes[call->dtype].part;
    for (int i = 0; i < r->count && call->shape.rank != VN_UNKNOWN; i++) {
        int64_t *side = &call->shape.sides[r->axes[i]], *length = &r->lengths[i];
        const bool halved = r->real && i == r->count - 1;
        if (*length == VN_UNKNOWN && *side == VN_UNKNOWN) continue;
        if (*length == VN_UNKNOWN) *length = halved && r->inverse ? 2 * (*side - 1) : *side;
        if (halved && *length < 1) {
            return VN_FAIL(err, VN_ERROR_SHAPE,
                           "a side of %" PRId64 " is too short for a real transform", *side);
        }
        *side = halved && !r->inverse ? *length / 2 + 1 : *length;
    }
    return vn_shape_check(&call->shape, true, err);
}

/* The whole spectrum of a real signal, from its first half along the last of the axes. */
static vn_tensor *mirror(vn_scope *s, vn_tensor *half, const request *r) {
    const int axis = r->axes[r->count - 1];
    vn_tensor *rest = OP(conj, vn_scope_part(s, half, axis, 1, (r->lengths[r->count - 1] - 1) / 2));
    for (int i = 0; i < r->count; i++) {
        rest = CALL(flip, TENSOR(rest), INTEGER(r->axes[i]));
        if (r->axes[i] != axis) rest = CALL(roll, TENSOR(rest), INTEGER(1), INTEGER(r->axes[i]));
    }
    vn_tensor *halves[] = {half, rest};
    return CALL(concat, TENSORS(halves, 2), INTEGER(axis));
}

/* At an odd length with a large factor, a complex transform is the faster. */
static bool has_real_kernel(const vn_tensor *x, int64_t length) {
    if (!x || x->size == 0 || vn_tensor_home(x) != &vn_cpu_device) return false;
    if (length % 2 == 0) return true;
    for (int64_t factor = 3; factor <= 13; factor += 2) {
        while (length % factor == 0) length /= factor;
    }
    return length == 1;
}

static vn_tensor *transform(vn_call *call, vn_scope *s, int usual, bool inverse, bool real) {
    request r = {.inverse = inverse, .real = real};
    if (!vn_scope_check(s, infer_request(call, usual, &r, s->err)) || call->has_placeholder)
        return NULL;
    vn_tensor *x = call->task.inputs[0];
    int64_t axes[VN_MAX_RANK];
    double points = 1;
    for (int i = 0; i < r.count; i++) {
        const bool halved = real && inverse && i == r.count - 1;
        x = vn_scope_resize(s, x, r.axes[i], halved ? r.lengths[i] / 2 + 1 : r.lengths[i]);
        axes[i] = r.axes[i];
        points *= (double)r.lengths[i];
    }
    if (real && has_real_kernel(x, r.lengths[r.count - 1])) {
        return CALL(real_transform, TENSOR(x), INTEGERS(axes, r.count), BOOLEAN(inverse),
                    REAL(pow(points, r.power)), INTEGER(axes[r.count - 1]),
                    INTEGER(r.lengths[r.count - 1]));
    }
    if (real && inverse) x = mirror(s, x, &r);
    x = CALL(transform, TENSOR(x), INTEGERS(axes, r.count), BOOLEAN(inverse),
             REAL(pow(points, r.power)));
    if (!real) return x;
    const int last = r.axes[r.count - 1];
    return inverse ? OP(real, x)
                   : OP(contiguous, vn_scope_resize(s, x, last, call->shape.sides[last]));
}

/* clang-format off */
#define NORM {"norm", VN_TYPE_TEXT, VN_NAMED}
#define ONE_AXIS {"n", VN_TYPE_INTEGER, VN_OPTIONAL}, {"axis", VN_TYPE_INTEGER, VN_OPTIONAL}
#define SOME_AXES {"s", VN_TYPE_INTEGERS, VN_OPTIONAL}, {"axes", VN_TYPE_INTEGERS, VN_OPTIONAL}
#define TRANSFORM(name, usual, inverse, real, parameters, summary, operand)                        \
    static vn_tensor *rewrite_##name(vn_call *call, vn_scope *s) {                                 \
        return transform(call, s, usual, inverse, real);                                           \
    }                                                                                              \
    const vn_op vn_op_##name = {                                                                   \
        {"fft." #name, "Fourier", summary, "vn.fft." #name operand, false,                         \
         {{"x", VN_TYPE_TENSOR}, parameters, NORM}}, .rewrite = rewrite_##name}
/* clang-format on */

TRANSFORM(
    fft, 1, false, false, ONE_AXIS,
    "The transform along an axis, the last by default, cut or padded with zeros to `n` points. "
    "`norm` is \"backward\", \"ortho\" or \"forward\".",
    "{1, 2}");
TRANSFORM(ifft, 1, true, false, ONE_AXIS, "The inverse of `fft.fft`.", "{3, -1}");
TRANSFORM(rfft, 1, false, true, ONE_AXIS, "The first n/2 + 1 points of the transform of a real x.",
          "{1, 2}");
TRANSFORM(irfft, 1, true, true, ONE_AXIS,
          "The real signal of `n` points with that half spectrum. By default n is even.",
          "{3, -1}");
TRANSFORM(fft2, 2, false, false, SOME_AXES, "`fft.fftn`, over the last two axes by default.",
          "{{1, 2}}");
TRANSFORM(ifft2, 2, true, false, SOME_AXES, "`fft.ifftn`, over the last two axes by default.",
          "{{3, -1}}");
TRANSFORM(rfft2, 2, false, true, SOME_AXES, "`fft.rfftn`, over the last two axes by default.",
          "{{1, 2}}");
TRANSFORM(irfft2, 2, true, true, SOME_AXES, "`fft.irfftn`, over the last two axes by default.",
          "{{3, -1}}");
TRANSFORM(fftn, 0, false, false, SOME_AXES,
          "The transform over several axes, all by default, cut or padded to the lengths `s`.",
          "{{1, 2}}");
TRANSFORM(ifftn, 0, true, false, SOME_AXES, "The inverse of `fft.fftn`.", "{{3, -1}}");
TRANSFORM(rfftn, 0, false, true, SOME_AXES,
          "`fft.fftn` of a real x, with half of the last axis named.", "{{1, 2}}");
TRANSFORM(irfftn, 0, true, true, SOME_AXES, "The inverse of `fft.rfftn`.", "{{3, -1}}");
