/* Ops over lists of tensors. Floats narrower than float32 are carried in float32 and rounded once.
 */
#include <inttypes.h>

#include "ops/scope.h"

/* One step of a long computation, which lets go of the two values that it has used up. */
static vn_tensor *consume(vn_scope *s, const vn_op *op, vn_tensor *x, vn_tensor *y) {
    vn_tensor *result = vn_scope_apply(s, op, (vn_tensor *[]){x, y}, 2);
    vn_scope_drop(s, x);
    vn_scope_drop(s, y);
    return result;
}

static vn_tensor *sum_pairwise(vn_scope *s, vn_tensor *const *terms, int64_t count) {
    if (count == 1) return vn_scope_convert(s, terms[0], vn_dtype_arithmetic(terms[0]->dtype));
    vn_tensor *left = sum_pairwise(s, terms, count / 2);
    return consume(s, &vn_op_add, left, sum_pairwise(s, terms + count / 2, count - count / 2));
}

static vn_status check_terms(vn_call *call, vn_error *err) {
    if (call->task.input_count == 0) return VN_FAIL(err, VN_ERROR_VALUE, "the list is empty");
    if (vn_call_has(call, 1)) {
        const vn_integers sides = vn_call_integers(call, 1);
        VN_TRY(vn_shape_from_list(sides.items, sides.count, true, &call->shape, err));
    }
    call->dtype = vn_call_dtype(call, 2, call->dtype);
    for (int64_t i = 0; i < call->task.input_count; i++) {
        const vn_tensor *x = call->task.inputs[i];
        if (x->dtype != call->dtype) {
            return VN_FAIL(err, VN_ERROR_TYPE, "tensor %" PRId64 " is %s, not %s", i + call->origin,
                           vn_dtype_name(x->dtype), vn_dtype_name(call->dtype));
        }
        if (!vn_shape_unify(&call->shape, &x->shape)) {
            return VN_FAIL(err, VN_ERROR_SHAPE,
                           "Dimensions must be equal, but tensor %" PRId64 " has shape %s, not %s",
                           i + call->origin, vn_shape_text(&x->shape).text,
                           vn_shape_text(&call->shape).text);
        }
    }
    return VN_OK;
}

static vn_tensor *rewrite_accumulate(vn_call *call, vn_scope *s) {
    if (!vn_scope_check(s, check_terms(call, s->err)) || call->has_placeholder) return NULL;
    if (call->task.input_count == 1) return OP(copy, call->task.inputs[0]);
    if (vn_reference_is_active() && vn_dtype_is_floating(call->dtype) &&
        call->shape.rank < VN_MAX_RANK) {
        /* As one sum, whose bound holds for any order. */
        vn_tensor *terms = CALL(stack, TENSORS(call->task.inputs, call->task.input_count));
        return CALL(sum, TENSOR(terms), INTEGER(0));
    }
    return vn_scope_convert(s, sum_pairwise(s, call->task.inputs, call->task.input_count),
                            call->dtype);
}

const vn_op vn_op_accumulate_n = {
    {"accumulate_n", "lists",
     "The sum of tensors of one shape and dtype, added pairwise. The options state what those must "
     "be.",
     "vn.accumulate_n{{1, 2}, {10, 20}, {100, 200}}",
     .parameters = {{"list", VN_TYPE_TENSORS},
                    {"shape", VN_TYPE_INTEGERS, VN_NAMED},
                    {"dtype", VN_TYPE_DTYPE, VN_NAMED}}},
    .rewrite = rewrite_accumulate,
};

static vn_tensor *rewrite_polyval(vn_call *call, vn_scope *s) {
    vn_tensor *const *inputs = call->task.inputs;
    const int64_t count = call->task.input_count - 1;
    vn_tensor *x = inputs[count];
    call->dtype = vn_result_type(inputs, count + 1);
    for (int64_t i = 1; i <= count; i++) {
        const vn_status status =
            vn_shape_broadcast(&call->shape, &inputs[i]->shape, &call->shape, s->err);
        if (!vn_scope_check(s, status)) return NULL;
    }
    if (call->has_placeholder) return NULL;
    if (count == 0) return OP(zeros_like, x);
    if (count == 1) {
        vn_tensor *spread = CALL(broadcast_to, TENSOR(inputs[0]), SHAPE(call->shape));
        return CALL(convert, TENSOR(spread), DTYPE(call->dtype));
    }
    vn_tensor *value = vn_scope_widen(s, inputs[0], call->dtype);
    for (int64_t i = 1; i < count; i++) {
        value = consume(s, &vn_op_add, consume(s, &vn_op_multiply, value, x), inputs[i]);
    }
    return vn_scope_convert(s, value, call->dtype);
}

const vn_op vn_op_polyval = {
    {"polyval", "lists",
     "A polynomial at x by Horner's rule, highest power first. Coefficients broadcast with x, and "
     "none gives zeros.",
     "vn.polyval({1, 0, -1}, {2, 3})",
     .parameters = {{"coefficients", VN_TYPE_TENSORS}, {"x", VN_TYPE_TENSOR}}},
    .rewrite = rewrite_polyval,
};
