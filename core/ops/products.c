/* Matrix products. */
#include <inttypes.h>

#include "ops/fused.h"
#include "ops/views.h"
#include "tensor/transfer.h"

static vn_shape leading_axes(const vn_shape *shape) {
    vn_shape leading = *shape;
    leading.rank = shape->rank > 2 ? shape->rank - 2 : 0;
    return leading;
}

static vn_status infer_matmul(vn_call *call, vn_error *err) {
    const vn_shape *a = &call->task.inputs[0]->shape, *b = &call->task.inputs[1]->shape;
    call->dtype = vn_result_type(call->task.inputs, 2);
    if (a->rank == 0 || b->rank == 0) {
        return VN_FAIL(err, VN_ERROR_SHAPE, "cannot multiply %s by %s: a scalar is not a matrix",
                       vn_shape_text(a).text, vn_shape_text(b).text);
    }
    if (a->rank == VN_UNKNOWN || b->rank == VN_UNKNOWN) {
        call->shape.rank = VN_UNKNOWN;
        return VN_OK;
    }
    int64_t inner = a->sides[a->rank - 1];
    const vn_shape a_batch = leading_axes(a), b_batch = leading_axes(b);
    if (!vn_side_unify(&inner, b->sides[b_batch.rank])) {
        return VN_FAIL(err, VN_ERROR_SHAPE,
                       "cannot multiply %s by %s: Dimensions must be equal, but are %" PRId64
                       " and %" PRId64,
                       vn_shape_text(a).text, vn_shape_text(b).text, inner, b->sides[b_batch.rank]);
    }
    const vn_status status = vn_shape_broadcast(&a_batch, &b_batch, &call->shape, err);
    if (status != VN_OK) {
        const vn_error cause = *err;
        return VN_FAIL(err, status, "cannot multiply %s by %s: %.780s", vn_shape_text(a).text,
                       vn_shape_text(b).text, cause.message);
    }
    if (a->rank > 1) call->shape.sides[call->shape.rank++] = a->sides[a->rank - 2];
    if (b->rank > 1) call->shape.sides[call->shape.rank++] = b->sides[b->rank - 1];
    return VN_OK;
}

/* A vector is a row on the left and a column on the right. */
static vn_tensor *rewrite_matmul(vn_call *call, vn_scope *s) {
    vn_tensor *a = call->task.inputs[0], *b = call->task.inputs[1];
    if (call->has_placeholder || (a->shape.rank != 1 && b->shape.rank != 1)) return NULL;
    if (!vn_scope_check(s, infer_matmul(call, s->err))) return NULL;
    vn_tensor *left = a->shape.rank == 1 ? CALL(expand_dims, TENSOR(a), INTEGER(0)) : a;
    vn_tensor *right = b->shape.rank == 1 ? CALL(expand_dims, TENSOR(b), INTEGER(1)) : b;
    vn_tensor *product = OP(matmul, left, right);
    return CALL(reshape, TENSOR(product), SHAPE(call->shape));
}

static vn_status run_matmul(vn_call *call, vn_tensor **out, vn_error *err) {
    const vn_tensor *a = call->task.inputs[0];
    if (a->shape.sides[a->shape.rank - 1] > 0) return vn_call_kernel(call, out, err);
    return vn_tensor_full(vn_tensor_home(a), call->dtype, &call->shape, (vn_scalar){0}, out, err);
}

static vn_tensor *adjoint(vn_scope *s, vn_tensor *x) {
    const int rank = x->shape.rank;
    int64_t perm[VN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        perm[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    vn_tensor *swapped = CALL(permute_dims, TENSOR(x), INTEGERS(perm, rank));
    return OP(conj, swapped);
}

static vn_tensor *matmul_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    vn_tensor *other = adjoint(s, task->inputs[1 - input]);
    return input == 0 ? OP(matmul, g, other) : OP(matmul, other, g);
}

const vn_op vn_op_matmul = {
    {"matmul", "products",
     "The matrix product over the last two axes; the others broadcast. A vector is a row on the "
     "left and a column on the right. Half types accumulate in float32.",
     "vn.matmul({{1, 2}, {3, 4}}, {1, 10})",
     .parameters = {{"a", VN_TYPE_TENSOR}, {"b", VN_TYPE_TENSOR}}},
    .rewrite = rewrite_matmul,
    .infer = infer_matmul,
    .run = run_matmul,
    .kernel = VN_KERNEL_matmul,
    .vjp = matmul_vjp,
};

static vn_status infer_vecdot(vn_call *call, vn_error *err) {
    const vn_shape *a = &call->task.inputs[0]->shape, *b = &call->task.inputs[1]->shape;
    const int64_t named = vn_call_integer(call, 2, -1);
    vn_shape rest[] = {*a, *b};
    int64_t length = VN_UNKNOWN;
    call->dtype = vn_result_type(call->task.inputs, 2);
    for (int i = 0; i < 2; i++) {
        int *axis = &call->task.transpose.permutation[i];
        VN_TRY(vn_axis_resolve(named, rest[i].rank, call->origin, axis, err));
        if (rest[i].rank == VN_UNKNOWN) continue;
        if (!vn_side_unify(&length, rest[i].sides[*axis])) {
            return VN_FAIL(err, VN_ERROR_SHAPE,
                           "Dimensions must be equal along axis %" PRId64
                           ", but the shapes are %s and %s",
                           named, vn_shape_text(a).text, vn_shape_text(b).text);
        }
        rest[i].rank--;
        for (int at = *axis; at < rest[i].rank; at++) rest[i].sides[at] = rest[i].sides[at + 1];
    }
    return vn_shape_broadcast(&rest[0], &rest[1], &call->shape, err);
}

static vn_tensor *rewrite_vecdot(vn_call *call, vn_scope *s) {
    if (!vn_scope_check(s, infer_vecdot(call, s->err)) || call->has_placeholder) return NULL;
    vn_tensor *a = vn_scope_axes_last(s, call->task.inputs[0],
                                      UINT32_C(1) << call->task.transpose.permutation[0]);
    vn_tensor *b = vn_scope_axes_last(s, call->task.inputs[1],
                                      UINT32_C(1) << call->task.transpose.permutation[1]);
    vn_tensor *fused = vn_fused_dot(s, a, b, call->shape);
    if (fused) return fused;
    const vn_dtype wide = vn_dtype_arithmetic(call->dtype);
    vn_tensor *products = OP(multiply, vn_scope_convert(s, OP(conj, a), wide), b);
    return vn_scope_convert(s, CALL(sum, TENSOR(products), INTEGER(-1)), call->dtype);
}

const vn_op vn_op_vecdot = {
    {"vecdot", "products",
     "The sum of `conj(a) * b` along one axis of each, the last by default. The others broadcast.",
     "vn.vecdot({1, 2, 3}, {4, 5, 6})",
     .parameters = {{"a", VN_TYPE_TENSOR},
                    {"b", VN_TYPE_TENSOR},
                    {"axis", VN_TYPE_INTEGER, VN_OPTIONAL}}},
    .rewrite = rewrite_vecdot,
};
