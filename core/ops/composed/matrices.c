/* The ops of vn.linalg that need no factorisation. */
#include "ops/composed/composed.h"

bool vn_scope_require_matrices(vn_scope *s, vn_call *call) {
    const vn_tensor *x = call->task.inputs[0];
    if (vn_call_lacks_rank(call)) return false;
    REQUIRE(x->shape.rank >= 2, VN_ERROR_SHAPE, "shape %s is not a matrix, or a stack of them",
            SHAPE_TEXT(x));
    return true;
}

static vn_tensor *matrix_transpose(vn_call *call, vn_scope *s) {
    if (!vn_scope_require_matrices(s, call)) return NULL;
    return vn_scope_move_axis(s, call->task.inputs[0], -1, -2);
}

/* clang-format off */
#define MATRIX_TRANSPOSE(id, name, family, summary)                                                \
    const vn_op vn_op_##id = {                                                                     \
        {name, family, summary, "vn." name "{{1, 2}}", .parameters = {OPERAND("x")}},              \
        .rewrite = matrix_transpose, .is_view = true}
/* clang-format on */

MATRIX_TRANSPOSE(matrix_transpose, "matrix_transpose", "views",
                 "A view with the last two axes swapped.");
MATRIX_TRANSPOSE(linalg_matrix_transpose, "linalg.matrix_transpose", "products",
                 "The same as `vn.matrix_transpose`.");

static vn_tensor *same_as_in_vn(vn_call *call, vn_scope *s) {
    const vn_op *op = call->op == &vn_op_linalg_matmul   ? &vn_op_matmul
                      : call->op == &vn_op_linalg_vecdot ? &vn_op_vecdot
                                                         : &vn_op_tensordot;
    return vn_scope_forward(s, call, op, call->arguments, op == &vn_op_matmul ? 2 : 3);
}

ROW(linalg_matmul, "linalg.matmul", "products", same_as_in_vn, "The same as `vn.matmul`.",
    "vn.linalg.matmul({{1, 2}}, {1, 10})", OPERAND("a"), OPERAND("b"));
ROW(linalg_vecdot, "linalg.vecdot", "products", same_as_in_vn, "The same as `vn.vecdot`.",
    "vn.linalg.vecdot({1, 2}, {1, 10})", OPERAND("a"), OPERAND("b"), OPTIONAL("axis", INTEGER));
ROW(linalg_tensordot, "linalg.tensordot", "products", same_as_in_vn, "The same as `vn.tensordot`.",
    "vn.linalg.tensordot({1, 2}, {1, 10}, 1)", OPERAND("a"), OPERAND("b"),
    ONE_OR_MORE("axes", VN_OPTIONAL | VN_OR_TENSOR));

static vn_tensor *diagonal(vn_call *call, vn_scope *s) {
    if (!vn_scope_require_matrices(s, call)) return NULL;
    vn_tensor *x = call->task.inputs[0];
    const int64_t rows = vn_last_side(x, 2), columns = vn_last_side(x, 1);
    const int64_t offset = vn_min(vn_max(vn_call_integer(call, 1, 0), -rows), columns);
    const int64_t count = vn_min(rows + vn_min(offset, 0), columns - vn_max(offset, 0));
    const int axis = --call->shape.rank - 1;
    call->shape.sides[axis] = rows == VN_UNKNOWN || columns == VN_UNKNOWN ? VN_UNKNOWN : count;
    if (call->has_placeholder) return NULL;
    vn_shape flat = call->shape;
    flat.sides[axis] = rows * columns;
    x = CALL(reshape, TENSOR(x), SHAPE(flat));
    const int64_t first = offset < 0 ? -offset * columns : offset, step = columns + 1;
    x = vn_scope_part(s, x, axis, first, count > 0 ? (count - 1) * step + 1 : 0);
    return OP(copy, CALL(slice, TENSOR(x), INTEGER(axis), INTEGER(0), INTEGER(-1), INTEGER(step)));
}

ROW(diagonal, "linalg.diagonal", "products", diagonal,
    "A copy of one diagonal of each matrix: `offset` 0, the default, is the main one, and 1 the "
    "one "
    "above it.",
    "vn.linalg.diagonal{{1, 2}, {3, 4}}", OPERAND("x"), OPTIONAL("offset", INTEGER));

static vn_tensor *trace(vn_call *call, vn_scope *s) {
    vn_tensor *x = CALL(diagonal, TENSOR(call->task.inputs[0]), call->arguments[1]);
    if (!vn_call_has(call, 2)) return CALL(sum, TENSOR(x), INTEGER(-1));
    x = CALL(sum, TENSOR(CALL(astype, TENSOR(x), call->arguments[2])), INTEGER(-1));
    return vn_scope_convert(s, x, call->arguments[2].dtype);
}

ROW(trace, "linalg.trace", "products", trace,
    "The `sum` of that diagonal, cast first to `dtype` if given.",
    "vn.linalg.trace{{1, 2}, {3, 4}}", OPERAND("x"), OPTIONAL("offset", INTEGER),
    OPTION("dtype", DTYPE));

static vn_tensor *outer(vn_call *call, vn_scope *s) {
    vn_tensor *a = call->task.inputs[0], *b = call->task.inputs[1];
    vn_scope_require_shape(s, a, "a", (vn_shape){1, {VN_UNKNOWN}});
    vn_scope_require_shape(s, b, "b", (vn_shape){1, {VN_UNKNOWN}});
    return OP(multiply, CALL(expand_dims, TENSOR(a), INTEGER(-1)), b);
}

ROW(outer, "linalg.outer", "products", outer, "The matrix of `a[i] * b[j]`, for two vectors.",
    "vn.linalg.outer({1, 2}, {1, 10})", OPERAND("a"), OPERAND("b"));

static vn_tensor *cross(vn_call *call, vn_scope *s) {
    vn_tensor *rolled[2][2];
    call->dtype = vn_call_common_dtype(call);
    REQUIRE(call->dtype != VN_BOOL, VN_ERROR_TYPE, "not defined for bool");
    if (vn_call_lacks_rank(call)) return NULL;
    for (int i = 0; i < 2; i++) {
        vn_tensor *x = call->task.inputs[i];
        const int axis = vn_scope_axis(s, call, 2, -1, x->shape.rank);
        REQUIRE(vn_side_fits(x->shape.sides[axis], 3), VN_ERROR_SHAPE,
                "a vector has 3 elements, but shape %s has %" PRId64 " along the axis",
                SHAPE_TEXT(x), x->shape.sides[axis]);
        x = vn_scope_move_axis(s, vn_scope_widen(s, x, call->dtype), axis, -1);
        for (int by = 0; by < 2; by++)
            rolled[i][by] = CALL(roll, TENSOR(x), INTEGER(-1 - by), INTEGER(-1));
    }
    vn_tensor *y = OP(subtract, OP(multiply, rolled[0][0], rolled[1][1]),
                      OP(multiply, rolled[0][1], rolled[1][0]));
    if (!y) return NULL;
    y = vn_scope_move_axis(s, y, -1, vn_scope_axis(s, call, 2, -1, y->shape.rank));
    return vn_scope_convert(s, y, call->dtype);
}

ROW(cross, "linalg.cross", "products", cross,
    "The cross product of the vectors of 3 elements along an axis, the last by default. The others "
    "broadcast.",
    "vn.linalg.cross({1, 0, 0}, {0, 1, 0})", OPERAND("a"), OPERAND("b"), OPTIONAL("axis", INTEGER));
