/* Preparing stacks of matrices, and the small steps that the gradients are made of. */
#include <math.h>

#include "ops/linalg/linalg.h"
#include "vernier/autograd.h"

bool vn_stack_read(vn_scope *s, vn_call *call, bool is_square, vn_stack *out) {
    vn_call_use_floating(call);
    if (!vn_scope_require_matrices(s, call)) return false;
    vn_tensor *x = call->task.inputs[0];
    REQUIRE(!is_square || vn_side_fits(vn_rows(x), vn_columns(x)), VN_ERROR_SHAPE,
            "shape %s is not a square matrix, or a stack of them", SHAPE_TEXT(x));
    *out = (vn_stack){vn_scope_convert(s, x, vn_dtype_arithmetic(call->dtype)), call->dtype};
    return out->x != NULL;
}

void vn_stack_screen(vn_scope *s, vn_stack *a) {
    if (!a->x || !a->x->storage) return;
    vn_tensor *finite = OP(isfinite, a->x);
    if (vn_scope_read(s, OP(all, finite))) return;
    a->finite = CALL(all, TENSOR(finite), INTEGERS(((int64_t[]){-2, -1}), 2));
    a->x = OP(where, AS_COLUMN(AS_COLUMN(a->finite)), a->x, vn_scope_identity(s, a->x));
}

vn_tensor *vn_stack_result(vn_scope *s, const vn_stack *a, vn_tensor *result) {
    if (!result) return NULL;
    const bool is_complex = vn_dtype_is_complex(result->dtype);
    if (a->finite) {
        vn_tensor *finite = a->finite;
        while (finite && finite->shape.rank < result->shape.rank) finite = AS_COLUMN(finite);
        result = OP(where, finite, result, vn_scope_number(s, NAN, is_complex ? NAN : 0));
    }
    return OP(contiguous,
              vn_scope_convert(s, result, is_complex ? a->dtype : vn_dtypes[a->dtype].part));
}

bool vn_stack_unknown_results(vn_scope *s, const vn_call *call, const char *kinds,
                              vn_tensor_list *out) {
    vn_tensor *results[VN_MAX_OUTPUTS] = {NULL};
    for (int i = 0; kinds[i]; i++) {
        const vn_dtype dtype = kinds[i] == 'm'   ? call->dtype
                               : kinds[i] == 'r' ? vn_dtypes[call->dtype].part
                                                 : VN_INT32;
        results[i] = vn_scope_placeholder(s, dtype, (vn_shape){VN_UNKNOWN});
    }
    return vn_scope_results(s, out, results, VN_MAX_OUTPUTS);
}

vn_shape vn_stack_shape(const vn_tensor *stack, int64_t rows, int64_t columns) {
    vn_shape shape = stack->shape;
    shape.rank -= 2;
    if (rows != VN_NO_AXIS) shape.sides[shape.rank++] = rows;
    if (columns != VN_NO_AXIS) shape.sides[shape.rank++] = columns;
    return shape;
}

/* VN_UNKNOWN is below every side. */
int64_t vn_stack_rank(const vn_tensor *x) { return vn_min(vn_rows(x), vn_columns(x)); }

vn_status vn_stack_run(vn_call *call, vn_tensor **out, vn_error *err) {
    const vn_tensor *x = call->task.inputs[0];
    if (x->size > 0) return vn_call_kernel(call, out, err);
    for (int i = 0; i < call->result_count; i++) {
        const vn_shape *shape = &call->results[i].shape;
        const vn_argument dtype = DTYPE(call->results[i].dtype), device = TEXT(vn_tensor_device(x));
        vn_scope scope, *s = &scope;
        vn_scope_open(s, err);
        vn_tensor *result = CALL(zeros, SHAPE(*shape), dtype, device);
        if (result && result->size > 0) result = OP(add, result, vn_scope_identity(s, result));
        VN_TRY(vn_scope_close(s, result, &out[i]));
    }
    return VN_OK;
}

vn_tensor *vn_scope_adjoint(vn_scope *s, vn_tensor *x) {
    return OP(conj, vn_scope_move_axis(s, x, -1, -2));
}

vn_tensor *vn_scope_identity(vn_scope *s, const vn_tensor *like) {
    if (!like) return NULL;
    return OP(equal, AS_COLUMN(vn_scope_positions(s, like, vn_rows(like))),
              vn_scope_positions(s, like, vn_columns(like)));
}

vn_tensor *vn_scope_mirror(vn_scope *s, vn_tensor *lower) {
    if (!lower || !vn_tensor_is_traced(lower) || !lower->storage) return lower;
    return OP(where, vn_scope_identity(s, lower), OP(real, lower), OP(add, lower, ADJOINT(lower)));
}

vn_tensor *vn_scope_first(vn_scope *s, vn_tensor *x, int from_back, int64_t count) {
    return x ? vn_scope_part(s, x, x->shape.rank - from_back, 0, count) : NULL;
}

vn_tensor *vn_scope_rest(vn_scope *s, vn_tensor *x, int from_back, int64_t count) {
    return x ? vn_scope_part(s, x, x->shape.rank - from_back, count,
                             vn_last_side(x, from_back) - count)
             : NULL;
}

vn_tensor *vn_scope_leading_upstream(vn_scope *s, vn_tensor *g, vn_tensor *vectors, int from_back,
                                     int64_t count) {
    if (!g) return OP(zeros_like, vn_scope_first(s, vectors, from_back, count));
    REQUIRE(!vn_scope_read(s, OP(any, vn_scope_rest(s, g, from_back, count))), VN_ERROR_VALUE,
            "the vectors after the first %" PRId64
            " have no gradient, since any basis will do for them; ask for the reduced factors",
            count);
    return vn_scope_first(s, g, from_back, count);
}

vn_tensor *vn_scope_divide_left(vn_scope *s, vn_tensor *t, bool upper, vn_tensor *x) {
    return CALL(solve_triangular, TENSOR(ADJOINT(t)), TENSOR(x), BOOLEAN(!upper));
}

vn_tensor *vn_scope_divide_right(vn_scope *s, vn_tensor *x, vn_tensor *t, bool upper) {
    return ADJOINT(CALL(solve_triangular, TENSOR(t), TENSOR(ADJOINT(x)), BOOLEAN(upper)));
}
