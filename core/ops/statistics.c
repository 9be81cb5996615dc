/* Reductions that are composed of others. Their bounds on the reference backend come from the
 * composition, exactly as those of a user's own function do. Where a backend has a fused
 * kernel and no gradient is being taken, that gives the same bits without the temporaries. */
#include <math.h>

#include "ops/elementwise.h"
#include "ops/reducing.h"
#include "vernier/autograd.h"

/* The caller's axes from 0, ready for the ops that a rewrite calls. */
typedef struct reduction {
    vn_tensor *x;
    uint32_t bits;
    vn_argument axes, keep;
    int64_t terms; /* for each output; unknown for some placeholders */
    int64_t room[VN_MAX_RANK];
} reduction;

/* Left out, the axes are all of them, or with `last` the last. */
static bool read_reduction(vn_call *call, vn_scope *s, bool last, reduction *r) {
    r->x = call->task.inputs[0];
    const vn_shape *shape = &r->x->shape;
    uint32_t axes = 0;
    if (!vn_scope_check(s, vn_call_axes(call, 1, shape->rank, &axes, s->err))) return false;
    if (last && !vn_call_has(call, 1) && shape->rank > 0) axes = UINT32_C(1) << (shape->rank - 1);
    r->bits = axes;
    r->axes = vn_axes_argument(axes, r->room);
    if (shape->rank == VN_UNKNOWN && !vn_call_has(call, 1)) r->axes.type = VN_TYPE_NONE;
    r->keep = BOOLEAN(!last && vn_call_flag(call, 2));
    vn_shape reduced = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        if (axes >> axis & 1) reduced.sides[reduced.rank++] = shape->sides[axis];
    }
    r->terms = shape->rank == VN_UNKNOWN ? VN_UNKNOWN : vn_shape_size(&reduced);
    return true;
}

static bool has_kernel(const reduction *r, vn_kernel_id kernel) {
    return r->x->storage && r->x->size > 0 && !vn_dtype_is_complex(r->x->dtype) &&
           vn_tensor_home(r->x)->backend->kernels[kernel];
}

static bool fuses(const reduction *r, vn_kernel_id kernel) {
    return has_kernel(r, kernel) && !vn_tensor_is_traced(r->x);
}

/* Runs a kernel on x, and on `centres` unless that is NULL. No tape records it. */
static vn_tensor *run_fused(vn_scope *s, const reduction *r, vn_kernel_id kernel, vn_task task,
                            vn_tensor *centres, vn_dtype dtype, bool keep) {
    if (s->status != VN_OK) return NULL;
    const vn_device *device = vn_tensor_home(r->x);
    const vn_shape shape =
        vn_reduced_shape(&r->x->shape, kernel == VN_KERNEL_softmax ? 0 : r->bits, keep);
    if (!vn_scope_check(s, vn_tensor_new(device, dtype, &shape, &task.output, s->err))) return NULL;
    vn_tensor *inputs[] = {r->x, centres};
    task.inputs = inputs;
    task.input_count = centres ? 2 : 1;
    vn_scope_check(s, device->backend->kernels[kernel](&task, s->err));
    return vn_scope_hold(s, task.output);
}

/* In double, a float's squares cannot overflow and its mean loses nothing to an offset. */
static vn_tensor *squared_distances(vn_scope *s, const reduction *r, vn_dtype dtype) {
    if (fuses(r, VN_KERNEL_sum_around)) {
        const vn_task averaging = {.reduce = {VN_MAP_add, VN_FLOAT64, r->bits, .average = true}};
        vn_tensor *mean = run_fused(s, r, VN_KERNEL_reduce, averaging, NULL, VN_FLOAT64, true);
        return run_fused(s, r, VN_KERNEL_sum_around,
                         (vn_task){.sum_around = {VN_MAP_square, r->bits}}, mean, VN_FLOAT64,
                         r->keep.boolean);
    }
    vn_tensor *x =
        vn_scope_convert(s, r->x, vn_reference_is_active() ? dtype : vn_dtype_widest(dtype));
    vn_tensor *gaps = OP(subtract, x, CALL(mean, TENSOR(x), r->axes, BOOLEAN(true)));
    vn_tensor *squares = OP(square, OP(real, gaps));
    if (vn_dtype_is_complex(dtype)) squares = OP(add, squares, OP(square, OP(imag, gaps)));
    if (squares) squares = vn_scope_convert(s, squares, vn_dtype_arithmetic(squares->dtype));
    return CALL(sum, TENSOR(squares), r->axes, r->keep);
}

/* For each line of doubles, the power of two to take out of it so that its squares are in range. */
static vn_tensor *excess_exponent(vn_scope *s, const reduction *r) {
    enum { SAFE_EXPONENT = 400 };
    vn_tensor *x = OP(stop_gradient, r->x), *size = OP(abs, OP(real, x));
    if (vn_dtype_is_complex(r->x->dtype)) size = OP(maximum, size, OP(abs, OP(imag, x)));
    vn_tensor *exponent = OP(exponent, CALL(max, TENSOR(size), r->axes, BOOLEAN(true)));
    return OP(subtract, exponent, OP(clip, exponent, K(-SAFE_EXPONENT), K(SAFE_EXPONENT)));
}

/* Computes `*total` again from scaled lines, if its squares may have overflowed or underflowed.
 * Gives the exponent that each line lost, or NULL. */
static vn_tensor *rescale(vn_scope *s, reduction r, vn_tensor **total) {
    const vn_dtype dtype = r.x->dtype;
    if (vn_dtypes[dtype].part != VN_FLOAT64 || !r.x->storage || r.x->size == 0 ||
        vn_reference_is_active() || vn_scope_all_between(s, *total, 0x1p-900)) {
        return NULL;
    }
    vn_tensor *excess = excess_exponent(s, &r), *down = OP(negative, excess);
    vn_tensor *re = OP(scale, OP(real, r.x), down);
    r.x = vn_dtype_is_complex(dtype) ? OP(complex, re, OP(scale, OP(imag, r.x), down)) : re;
    *total = r.x ? squared_distances(s, &r, dtype) : NULL;
    return *total ? CALL(reshape, TENSOR(excess), SHAPE((*total)->shape)) : NULL;
}

static vn_tensor *variance(vn_call *call, vn_scope *s, bool root) {
    reduction r;
    double correction = 0;
    if (!read_reduction(call, s, false, &r)) return NULL;
    if (vn_call_has(call, 3))
        vn_scope_check(s,
                       vn_scalar_store(call->arguments[3].scalar, VN_FLOAT64, &correction, s->err));
    if (s->status == VN_OK && !isfinite(correction))
        return FAIL(VN_ERROR_VALUE, "the correction must be finite");
    const vn_dtype dtype = vn_dtype_is_floating(call->dtype) ? call->dtype : VN_FLOAT64;
    vn_tensor *total = squared_distances(s, &r, dtype), *excess = rescale(s, r, &total);
    vn_tensor *spread = OP(divide, total, K(fmax((double)r.terms - correction, 0)));
    if (root) { /* its gradient at 0 is 0, as that of abs is */
        vn_tensor *flat = OP(equal, spread, K(0));
        spread = OP(sqrt, OP(where, flat, OP(stop_gradient, spread), spread));
    }
    if (excess) spread = OP(scale, spread, root ? excess : OP(add, excess, excess));
    return vn_scope_convert(s, spread, vn_dtypes[dtype].part);
}

static vn_tensor *rewrite_var(vn_call *call, vn_scope *s) { return variance(call, s, false); }
static vn_tensor *rewrite_std(vn_call *call, vn_scope *s) { return variance(call, s, true); }

/* The lowest index that holds the extreme; a NaN is the extreme of its line. */
static vn_tensor *rewrite_arg_extreme(vn_call *call, vn_scope *s) {
    reduction r;
    if (!read_reduction(call, s, false, &r)) return NULL;
    if (has_kernel(&r, VN_KERNEL_pick)) {
        if (vn_dtype_is_byte_float(r.x->dtype)) r.x = vn_scope_convert(s, r.x, VN_FLOAT32);
        const vn_task task = {.pick = {r.bits, call->op == &vn_op_argmax, call->origin}};
        return run_fused(s, &r, VN_KERNEL_pick, task, NULL, VN_INT64, r.keep.boolean);
    }
    vn_tensor *x = OP(stop_gradient, r.x);
    const vn_argument kept[] = {TENSOR(x), r.axes, BOOLEAN(true)};
    vn_tensor *extreme =
        vn_scope_call(s, call->op == &vn_op_argmax ? &vn_op_max : &vn_op_min, kept, 3);
    vn_tensor *chosen = OP(logical_or, OP(equal, x, extreme), OP(isnan, x));
    if (call->has_placeholder) return CALL(sum, TENSOR(chosen), r.axes, r.keep);
    vn_shape line = r.x->shape;
    for (int axis = 0; axis < line.rank; axis++) {
        if (vn_call_has(call, 1) && axis != r.room[0]) line.sides[axis] = 1;
    }
    vn_tensor *indices = CALL(arange, WHOLE(call->origin), WHOLE(r.terms + call->origin),
                              {VN_TYPE_NONE}, {VN_TYPE_NONE}, TEXT(vn_tensor_device(r.x)));
    indices = CALL(reshape, TENSOR(indices), SHAPE(line));
    vn_tensor *candidates = OP(where, chosen, indices, vn_scope_integer(s, INT64_MAX));
    return CALL(min, TENSOR(candidates), r.axes, r.keep);
}

/* Reads the axes, and sets the call's dtype. */
static bool read_logits(vn_call *call, vn_scope *s, bool last, reduction *r) {
    if (!read_reduction(call, s, last, r)) return false;
    if (!vn_scope_check(s, vn_map_check_dtype(VN_MAP_maximum, call->dtype, s->err))) return false;
    if (!vn_dtype_is_floating(call->dtype)) call->dtype = vn_dtype_promote(call->dtype, VN_FLOAT16);
    return true;
}

/* The result does not depend on it, so no gradient needs to pass. */
static vn_tensor *peak(vn_scope *s, vn_tensor *x, const reduction *r) {
    x = OP(stop_gradient, x);
    if (r->terms == 0) return CALL(sum, TENSOR(x), r->axes, BOOLEAN(true));
    return CALL(max, TENSOR(x), r->axes, BOOLEAN(true));
}

/* The logarithm of `total`, the sum of exp(gaps). Where one term is 1 and the rest are tiny, even a
 * wide total has lost them, so the reference takes its value from log1p and keeps the bound. */
static vn_tensor *log_of_total(vn_scope *s, const reduction *r, vn_tensor *gaps, vn_tensor *weights,
                               vn_tensor *total) {
    vn_tensor *usual = OP(log, total);
    if (!vn_reference_is_active() || !usual) return usual;
    vn_tensor *is_peak = OP(equal, gaps, K(0));
    vn_tensor *less_one = vn_tensor_is_traced(gaps) ? OP(expm1, gaps) : gaps;
    vn_tensor *peaks = CALL(sum, TENSOR(is_peak), r->axes, BOOLEAN(true));
    vn_tensor *rest =
        CALL(sum, TENSOR(OP(where, is_peak, less_one, weights)), r->axes, BOOLEAN(true));
    peaks = vn_scope_convert(s, OP(subtract, peaks, vn_scope_integer(s, 1)), usual->dtype);
    return OP(either, OP(within, OP(log1p, OP(add, rest, peaks)), K(0)), usual);
}

static vn_tensor *rewrite_softmax(vn_call *call, vn_scope *s) {
    reduction r;
    if (!read_logits(call, s, true, &r)) return NULL;
    if (r.bits && fuses(&r, VN_KERNEL_softmax)) {
        const vn_task task = {.softmax = {__builtin_ctz(r.bits), vn_dtype_arithmetic(call->dtype),
                                          .logarithm = call->op == &vn_op_log_softmax}};
        return run_fused(s, &r, VN_KERNEL_softmax, task, NULL, call->dtype, true);
    }
    vn_tensor *x = vn_scope_widen(s, r.x, call->dtype);
    vn_tensor *gaps = OP(subtract, x, peak(s, x, &r)), *weights = OP(exp, gaps);
    vn_tensor *total = CALL(sum, TENSOR(weights), r.axes, BOOLEAN(true));
    vn_tensor *result = call->op == &vn_op_softmax
                            ? OP(divide, weights, total)
                            : OP(subtract, gaps, log_of_total(s, &r, gaps, weights, total));
    return vn_scope_convert(s, result, call->dtype);
}

static vn_tensor *rewrite_logsumexp(vn_call *call, vn_scope *s) {
    reduction r;
    if (!read_logits(call, s, false, &r)) return NULL;
    const bool fused = fuses(&r, VN_KERNEL_sum_around);
    vn_tensor *x = fused ? r.x : vn_scope_widen(s, r.x, call->dtype);
    vn_tensor *top = vn_scope_widen(s, peak(s, x, &r), call->dtype);
    vn_tensor *shift = OP(where, OP(isfinite, top), top, K(0));
    vn_tensor *gaps = fused ? NULL : OP(subtract, x, shift),
              *weights = fused ? NULL : OP(exp, gaps);
    vn_tensor *total = fused ? run_fused(s, &r, VN_KERNEL_sum_around,
                                         (vn_task){.sum_around = {VN_MAP_exp, r.bits}}, shift,
                                         vn_dtype_arithmetic(call->dtype), true)
                             : CALL(sum, TENSOR(weights), r.axes, BOOLEAN(true));
    vn_tensor *kept = OP(add, log_of_total(s, &r, gaps, weights, total), shift);
    if (r.terms > 0 && vn_tensor_is_traced(r.x)) { /* at an infinity its gradient is that of max */
        kept = OP(where, OP(isinf, top), CALL(max, TENSOR(x), r.axes, BOOLEAN(true)), kept);
    }
    return vn_scope_convert(s, CALL(max, TENSOR(kept), r.axes, r.keep),
                            call->dtype); /* drops sides of 1 */
}

/* clang-format off */
#define AXES {"axis", VN_TYPE_INTEGERS, VN_OPTIONAL | VN_OR_INTEGER}
#define AXIS {"axis", VN_TYPE_INTEGER, VN_OPTIONAL}
#define KEEP {"keepdims", VN_TYPE_BOOLEAN, VN_NAMED}
#define CORRECTION {"correction", VN_TYPE_SCALAR, VN_NAMED}
#define COMPOSED(name, function, summary, example, ...)                                            \
    const vn_op vn_op_##name = {                                                                   \
        {#name, "reducing", summary, example, false, {{"x", VN_TYPE_TENSOR}, __VA_ARGS__}},        \
        .rewrite = (function),                                                                     \
    }
/* clang-format on */

COMPOSED(
    var, rewrite_var,
    "The variance: the sum of squared distances from the mean, over the count less `correction`.",
    "vn.var({1, 2, 3}, {correction = 1})", AXES, KEEP, CORRECTION);
COMPOSED(std, rewrite_std, "The square root of `var`.", "vn.std{1, 5}", AXES, KEEP, CORRECTION);
COMPOSED(argmin, rewrite_arg_extreme,
         "The first index of the smallest element, or of a NaN. With no axis it counts in "
         "row-major order.",
         "vn.argmin{3, 1, 1}", AXIS, KEEP);
COMPOSED(argmax, rewrite_arg_extreme,
         "The first index of the largest element, or of a NaN. With no axis it counts in row-major "
         "order.",
         "vn.argmax{1, 3, 3}", AXIS, KEEP);
COMPOSED(logsumexp, rewrite_logsumexp, "`log(sum(exp(x)))`, without overflow.",
         "vn.logsumexp{1000, -math.huge}", AXES, KEEP);
COMPOSED(softmax, rewrite_softmax,
         "`exp(x) / sum(exp(x))` along an axis, the last by default, without overflow. -inf masks "
         "an entry.",
         "vn.softmax{1000, 1000, -math.huge}", AXIS);
COMPOSED(log_softmax, rewrite_softmax, "The logarithm of `softmax`, without underflow.",
         "vn.log_softmax{0, -1000}", AXIS);
