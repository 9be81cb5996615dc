/* The normalisations of vn.nn. The bound of a two-pass variance grows with the mean over the
 * deviation, as the error of Welford's does, so it admits both. It does not admit the mean of the
 * squares less the square of the mean, which cancels. */
#include <math.h>

#include "ops/composed/composed.h"
#include "ops/fused.h"

static const double DEFAULT_EPS = 1e-5;

/* Any of the tensors but `variance` may be NULL. They broadcast against x. */
typedef struct normalization {
    vn_tensor *mean, *variance, *weight, *bias;
    double eps;
    uint32_t axes; /* over which the variance was measured; 0 if it was given */
} normalization;

static double read_eps(vn_scope *s, const vn_call *call, int parameter, double otherwise) {
    const double eps = vn_scope_real(s, call, parameter, otherwise);
    REQUIRE(eps >= 0, VN_ERROR_VALUE, "eps must not be negative, but is %g", eps);
    return eps;
}

static vn_tensor *widened(vn_scope *s, const vn_call *call, int parameter) {
    return vn_scope_widen(s, vn_call_tensor(call, parameter), call->dtype);
}

static void measure(vn_scope *s, vn_tensor *x, uint32_t axes, normalization *n) {
    int64_t room[VN_MAX_RANK];
    n->axes = axes;
    n->mean = CALL(mean, TENSOR(x), vn_axes_argument(axes, room), BOOLEAN(true));
    n->variance = CALL(var, TENSOR(x), vn_axes_argument(axes, room), BOOLEAN(true));
}

/* 1 / sqrt(variance + eps). Where the variance has left the dtype's range, its root has not. */
static vn_tensor *scale_of(vn_scope *s, vn_tensor *gaps, const normalization *n) {
    vn_tensor *total = OP(add, n->variance, vn_scope_constant(s, n->eps, gaps));
    vn_tensor *scale = OP(rsqrt, total);
    if (!scale || !n->axes || gaps->size == 0 || vn_reference_is_active()) return scale;
    vn_tensor *least = K(ldexp(1, vn_dtypes[total->dtype].min_exponent));
    vn_tensor *is_lost = OP(logical_or, OP(isinf, total), OP(less, total, least));
    if (!vn_scope_read(s, OP(any, is_lost))) return scale;
    int64_t room[VN_MAX_RANK];
    const double terms = (double)gaps->size / (double)scale->size;
    vn_tensor *deviation = CALL(vector_norm, TENSOR(OP(divide, gaps, K(sqrt(terms)))),
                                vn_axes_argument(n->axes, room), BOOLEAN(true));
    return OP(where, is_lost, OP(reciprocal, OP(hypot, deviation, K(sqrt(n->eps)))), scale);
}

static vn_tensor *scale_and_shift(vn_scope *s, vn_tensor *y, const normalization *n) {
    if (n->weight) y = OP(multiply, y, n->weight);
    return n->bias ? OP(add, y, n->bias) : y;
}

static vn_tensor *normalize(vn_scope *s, vn_tensor *x, const normalization *n) {
    vn_tensor *gaps = n->mean ? OP(subtract, x, n->mean) : x, *scale = scale_of(s, gaps, n);
    vn_tensor *y = scale_and_shift(s, OP(multiply, gaps, scale), n);
    if (!y || !n->mean || !vn_reference_is_active()) return y;

    /* Many kernels fold the steps into x * gain + (bias - mean * gain), whose terms may cancel. */
    vn_tensor *gain = OP(abs, n->weight ? OP(multiply, scale, n->weight) : scale);
    vn_tensor *terms = OP(multiply, OP(add, OP(abs, x), OP(abs, n->mean)), gain);
    if (n->bias) terms = OP(add, terms, OP(abs, n->bias));
    return vn_scope_allow(s, y, terms, 2 * vn_unit_roundoff(y->dtype));
}

/* layer_norm and rms_norm, which has no bias and subtracts no mean. */
static vn_tensor *normalize_last_axes(vn_call *call, vn_scope *s) {
    const bool centred = call->op == &vn_op_layer_norm;
    const vn_tensor *input = call->task.inputs[0];
    const vn_integers sides = vn_call_integers(call, 1);
    vn_shape normalized = {0};
    if (!vn_scope_use_real(s, call) ||
        !vn_scope_check(s,
                        vn_shape_from_list(sides.items, sides.count, false, &normalized, s->err)))
        return NULL;
    const double machine_eps = 2 * vn_unit_roundoff(vn_dtype_arithmetic(call->dtype));
    normalization n = {.eps = read_eps(s, call, 3 + centred, centred ? DEFAULT_EPS : machine_eps)};
    REQUIRE(normalized.rank > 0, VN_ERROR_VALUE, "normalized_shape must have a side");
    vn_scope_require_shape(s, vn_call_tensor(call, 2), "the weight", normalized);
    if (centred) vn_scope_require_shape(s, vn_call_tensor(call, 3), "the bias", normalized);
    if (input->shape.rank == VN_UNKNOWN) return NULL;
    const int leading = input->shape.rank - normalized.rank;
    for (int i = 0; i < normalized.rank; i++) {
        REQUIRE(leading >= 0 && vn_side_fits(input->shape.sides[leading + i], normalized.sides[i]),
                VN_ERROR_SHAPE, "shape %s does not end in normalized_shape, %s", SHAPE_TEXT(input),
                vn_shape_text(&normalized).text);
    }
    if (call->has_placeholder) return NULL;

    const uint32_t axes = ((UINT32_C(1) << normalized.rank) - 1) << leading;
    vn_tensor *x = widened(s, call, 0);
    n.weight = widened(s, call, 2);
    if (centred) n.bias = widened(s, call, 3);
    const vn_normalize_task how = {vn_shape_size(&normalized), 1, n.eps, centred};
    vn_tensor *fused = vn_fused_normalize(s, x, n.weight, n.bias, how);
    if (fused) return vn_scope_convert(s, fused, call->dtype);
    if (centred) {
        measure(s, x, axes, &n);
    } else {
        int64_t room[VN_MAX_RANK];
        n.axes = axes;
        n.variance = CALL(mean, TENSOR(OP(square, x)), vn_axes_argument(axes, room), BOOLEAN(true));
    }
    return vn_scope_convert(s, normalize(s, x, &n), call->dtype);
}

/* Checks that x is [batch, channels, ...], and that each other tensor has an element a channel. */
static bool check_channels(vn_call *call, vn_scope *s) {
    const vn_tensor *x = call->task.inputs[0];
    const bool has_rank = x->shape.rank != VN_UNKNOWN;
    vn_scope_use_real(s, call);
    REQUIRE(!has_rank || x->shape.rank >= 2, VN_ERROR_SHAPE,
            "the input must be [batch, channels, ...], but has shape %s", SHAPE_TEXT(x));
    const vn_shape channels = {1, {has_rank ? x->shape.sides[1] : VN_UNKNOWN}};
    const vn_parameter *parameters = call->op->info.parameters;
    for (int i = 1; parameters[i].name; i++)
        vn_scope_require_shape(s, vn_call_tensor(call, i), parameters[i].name, channels);
    return s->status == VN_OK;
}

/* The number of elements that one channel of one sample has. */
static int64_t plane_size(const vn_shape *shape) {
    int64_t size = 1;
    for (int axis = 2; axis < shape->rank; axis++) size *= shape->sides[axis];
    return size;
}

static vn_tensor *group_norm(vn_call *call, vn_scope *s) {
    const int64_t groups = call->arguments[1].integer;
    normalization n = {.eps = read_eps(s, call, 4, DEFAULT_EPS)};
    REQUIRE(groups > 0, VN_ERROR_VALUE, "num_groups must be 1 or more, not %" PRId64, groups);
    if (!check_channels(call, s) || call->shape.rank == VN_UNKNOWN) return NULL;
    const int64_t channels = call->shape.sides[1], each = channels / groups;
    REQUIRE(channels == VN_UNKNOWN || channels % groups == 0, VN_ERROR_SHAPE,
            "%" PRId64 " channels do not divide into %" PRId64 " groups", channels, groups);
    if (call->has_placeholder) return NULL;

    vn_tensor *x =
        RESHAPE(widened(s, call, 0), call->shape.sides[0], groups, each, plane_size(&call->shape));
    if (vn_call_has(call, 2)) n.weight = RESHAPE(widened(s, call, 2), groups, each, 1);
    if (vn_call_has(call, 3)) n.bias = RESHAPE(widened(s, call, 3), groups, each, 1);
    const int64_t plane = plane_size(&call->shape);
    const vn_normalize_task how = {each * plane, plane, n.eps, true};
    vn_tensor *y = vn_fused_normalize(s, x, n.weight, n.bias, how);
    if (!y) {
        measure(s, x, 1U << 2 | 1U << 3, &n);
        y = normalize(s, x, &n);
    }
    y = CALL(reshape, TENSOR(y), SHAPE(call->shape));
    return vn_scope_convert(s, y, call->dtype);
}

enum { RUNNING_MEAN = 1, RUNNING_VAR, WEIGHT, BIAS, TRAINING, MOMENTUM, EPS };

/* A running statistic, moved towards that of this batch. */
static vn_tensor *updated(vn_scope *s, const vn_call *call, int parameter, vn_tensor *measured,
                          long double correction) {
    const long double momentum = vn_scope_real(s, call, MOMENTUM, 0);
    vn_tensor *old = widened(s, call, parameter), *fresh = vn_scope_flatten(s, measured);
    vn_tensor *sum = OP(add, OP(multiply, old, vn_scope_constant(s, 1 - momentum, old)),
                        OP(multiply, fresh, vn_scope_constant(s, momentum * correction, old)));
    return vn_scope_convert(s, sum, call->dtype);
}

static bool batch_norm(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    const bool training = vn_call_flag(call, TRAINING), tracks = vn_call_has(call, RUNNING_MEAN);
    const bool updates = training && tracks && vn_call_has(call, MOMENTUM);
    normalization n = {.eps = read_eps(s, call, EPS, DEFAULT_EPS)};
    REQUIRE(tracks == vn_call_has(call, RUNNING_VAR), VN_ERROR_VALUE,
            "running_mean and running_var go together");
    REQUIRE(tracks || training, VN_ERROR_VALUE,
            "running_mean and running_var are needed unless `training` is set");
    if (!check_channels(call, s)) return false;
    if (call->has_placeholder) {
        vn_tensor *statistic =
            updates ? vn_scope_placeholder(s, call->dtype, vn_call_tensor(call, 1)->shape) : NULL;
        return RESULTS(vn_scope_placeholder(s, call->dtype, call->shape), statistic, statistic);
    }

    const int rank = call->shape.rank;
    const int64_t count = call->shape.sides[0] * plane_size(&call->shape);
    REQUIRE(!training || count != 1, VN_ERROR_VALUE,
            "training needs more than one value for each channel, but the shape is %s",
            vn_shape_text(&call->shape).text);
    vn_tensor *x = widened(s, call, 0);
    if (training) {
        measure(s, x, ((UINT32_C(1) << rank) - 1) & ~(1U << 1), &n);
    } else {
        n.mean = vn_scope_along(s, widened(s, call, RUNNING_MEAN), 1, rank);
        n.variance = vn_scope_along(s, widened(s, call, RUNNING_VAR), 1, rank);
    }
    n.weight = vn_scope_along(s, widened(s, call, WEIGHT), 1, rank);
    n.bias = vn_scope_along(s, widened(s, call, BIAS), 1, rank);
    vn_tensor *y = vn_scope_convert(s, normalize(s, x, &n), call->dtype);
    if (!updates) return RESULTS(y);
    return RESULTS(y, updated(s, call, RUNNING_MEAN, n.mean, 1),
                   updated(s, call, RUNNING_VAR, n.variance, (long double)count / (count - 1)));
}

ROW(layer_norm, "nn.layer_norm", "normalizing", normalize_last_axes,
    "`(x - mean) / sqrt(var + eps) * weight + bias`, measured over the last axes, whose sides are "
    "`normalized_shape`. `eps` is 1e-5 by default.",
    "vn.nn.layer_norm({1, 3}, {2}, {eps = 0})", OPERAND("x"), ONE_OR_MORE("normalized_shape", 0),
    OPTIONAL_OPERAND("weight"), OPTIONAL_OPERAND("bias"), OPTION("eps", SCALAR));
ROW(rms_norm, "nn.rms_norm", "normalizing", normalize_last_axes,
    "`x / sqrt(mean(x^2) + eps) * weight`, measured over the last axes. `eps` is by default that "
    "of "
    "the dtype, or of float32 for a narrower one.",
    "vn.nn.rms_norm({2, -2}, {2}, {eps = 0})", OPERAND("x"), ONE_OR_MORE("normalized_shape", 0),
    OPTIONAL_OPERAND("weight"), OPTION("eps", SCALAR));
ROW(group_norm, "nn.group_norm", "normalizing", group_norm,
    "`layer_norm` of each group of channels in each sample of x, which is [batch, channels, ...]. "
    "The weight and the bias have an element for each channel.",
    "vn.nn.group_norm({{1, 3, 0, 8}}, 2, {eps = 0})", OPERAND("x"), REQUIRED("num_groups", INTEGER),
    OPTIONAL_OPERAND("weight"), OPTIONAL_OPERAND("bias"), OPTION("eps", SCALAR));
LIST_ROW(batch_norm, "nn.batch_norm", "normalizing", batch_norm,
         "Normalises each channel of [batch, channels, ...] by the running mean and variance, or "
         "with `training` by its own. It changes no operand: given `momentum` in training, it also "
         "returns the new running mean and variance.",
         "vn.nn.batch_norm({{5}}, {1}, {4}, {eps = 0})", OPERAND("x"),
         OPTIONAL_OPERAND("running_mean"), OPTIONAL_OPERAND("running_var"),
         OPTIONAL_OPERAND("weight"), OPTIONAL_OPERAND("bias"), OPTION("training", BOOLEAN),
         OPTION("momentum", SCALAR), OPTION("eps", SCALAR));
