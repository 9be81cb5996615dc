/* The small layers of vn.nn: linear, embedding, one_hot and rope. */
#include "ops/composed/composed.h"

static vn_tensor *linear(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0], *weight = call->task.inputs[1];
    vn_tensor *bias = vn_call_tensor(call, 2);
    call->dtype = vn_call_common_dtype(call);
    if (vn_call_lacks_rank(call)) return NULL;
    const bool is_matrix = weight->shape.rank == 2;
    REQUIRE(x->shape.rank > 0 && (is_matrix || weight->shape.rank == 1) &&
                vn_side_fits(vn_last_side(x, 1), vn_last_side(weight, 1)),
            VN_ERROR_SHAPE, "x must be [..., in] and the weight [out, in], but they are %s and %s",
            SHAPE_TEXT(x), SHAPE_TEXT(weight));
    call->shape.sides[x->shape.rank - 1] = weight->shape.sides[0];
    call->shape.rank -= !is_matrix;
    if (bias) vn_scope_check(s, vn_shape_check_stretch(&bias->shape, &call->shape, s->err));
    if (call->has_placeholder) return NULL;

    /* One product over all the rows is faster than one for each leading index. */
    if (x->shape.rank > 2 && x->size > 0)
        x = RESHAPE(x, x->size / vn_last_side(x, 1), vn_last_side(x, 1));
    weight = vn_scope_move_axis(s, vn_scope_widen(s, weight, call->dtype), 0, -1);
    vn_tensor *y = OP(matmul, vn_scope_widen(s, x, call->dtype), weight);
    y = CALL(reshape, TENSOR(y), SHAPE(call->shape));
    return vn_scope_convert(s, bias ? OP(add, y, bias) : y, call->dtype);
}

/* Scales down each row whose norm is above the limit, as PyTorch does. */
static vn_tensor *limit_norms(vn_scope *s, const vn_call *call, vn_tensor *rows) {
    static const double GUARD = 1e-7;
    rows = vn_scope_widen(s, rows, call->dtype);
    vn_tensor *limit = vn_scope_constant(s, vn_scope_real(s, call, 3, 0), rows);
    vn_tensor *norms =
        CALL(vector_norm, TENSOR(rows), INTEGER(-1), BOOLEAN(true), call->arguments[4]);
    vn_tensor *factors = OP(divide, limit, OP(add, norms, vn_scope_constant(s, GUARD, rows)));
    rows = OP(where, OP(greater, norms, limit), OP(multiply, rows, factors), rows);
    return vn_scope_convert(s, rows, call->dtype);
}

static vn_tensor *embedding(vn_call *call, vn_scope *s) {
    vn_tensor *indices = call->task.inputs[0], *weight = call->task.inputs[1];
    call->dtype = weight->dtype;
    vn_scope_require_integers(s, indices, "the indices");
    REQUIRE(!vn_call_has(call, 3) || vn_dtype_is_floating(call->dtype), VN_ERROR_TYPE,
            "max_norm needs a floating weight, not %s", vn_dtype_name(call->dtype));
    if (vn_call_lacks_rank(call)) return NULL;
    REQUIRE(weight->shape.rank == 2, VN_ERROR_SHAPE,
            "the weight must be a matrix, but has shape %s", SHAPE_TEXT(weight));
    const int64_t count = weight->shape.sides[0];
    int64_t padding = 0;
    if (vn_call_has(call, 2)) {
        vn_scope_check(
            s, vn_index_resolve(call->arguments[2].integer, count, call->origin, &padding, s->err));
    }
    if (!call->has_placeholder) indices = vn_scope_labels(s, call, indices, count);
    vn_tensor *rows = CALL(take, TENSOR(weight), TENSOR(indices), INTEGER(0));
    if (call->has_placeholder) return rows;
    if (vn_call_has(call, 3)) rows = limit_norms(s, call, rows);
    if (!vn_call_has(call, 2)) return rows;
    vn_tensor *is_padding = CALL(expand_dims, TENSOR(OP(equal, indices, N(padding))), INTEGER(-1));
    return OP(where, is_padding, OP(stop_gradient, rows), rows);
}

static vn_tensor *one_hot(vn_call *call, vn_scope *s) {
    vn_tensor *labels = call->task.inputs[0];
    int64_t classes = vn_call_integer(call, 1, VN_UNKNOWN);
    call->dtype = VN_INT64;
    vn_scope_require_integers(s, labels, "the labels");
    REQUIRE(classes > 0 || classes == VN_UNKNOWN, VN_ERROR_VALUE,
            "num_classes must be 1 or more, not %" PRId64, classes);
    if (vn_call_lacks_rank(call) || !vn_scope_check(s, vn_rank_check(call->shape.rank + 1, s->err)))
        return NULL;
    call->shape.sides[call->shape.rank++] = classes;
    if (call->has_placeholder) return NULL;
    REQUIRE(classes > 0 || labels->size > 0, VN_ERROR_VALUE,
            "with no labels, num_classes must be given");
    labels = vn_scope_labels(s, call, labels, classes > 0 ? classes : INT64_MAX - 1);
    if (classes == VN_UNKNOWN) classes = vn_scope_read(s, OP(max, labels)) + 1;
    vn_tensor *column = CALL(expand_dims, TENSOR(labels), INTEGER(-1));
    return vn_scope_convert(s, OP(equal, column, vn_scope_positions(s, labels, classes)), VN_INT64);
}

/* Checks cos or sin against x, of whose last axis `pairs` pairs turn. */
static bool check_angles(vn_scope *s, const vn_tensor *x, const vn_tensor *table, int64_t pairs) {
    vn_shape turned = x->shape;
    turned.sides[turned.rank - 1] = pairs;
    REQUIRE(table->shape.rank > 0 && vn_side_fits(vn_last_side(table, 1), pairs), VN_ERROR_SHAPE,
            "cos and sin must have an element for each pair, %" PRId64
            " along their last axis, but one has shape %s",
            pairs, SHAPE_TEXT(table));
    return vn_scope_check(s, vn_shape_check_stretch(&table->shape, &turned, s->err));
}

static vn_tensor *rope(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0], *cos = call->task.inputs[1], *sin = call->task.inputs[2];
    if (!vn_scope_use_real(s, call) || vn_call_lacks_rank(call)) return NULL;
    REQUIRE(x->shape.rank > 0, VN_ERROR_SHAPE, "a scalar has no axis to rotate");
    const int last = x->shape.rank - 1;
    const int64_t side = x->shape.sides[last], asked = vn_call_integer(call, 4, 0);
    REQUIRE(asked >= 0 && (asked <= side || side == VN_UNKNOWN), VN_ERROR_VALUE,
            "rotary_embedding_dim is %" PRId64 ", but x has shape %s", asked, SHAPE_TEXT(x));
    const int64_t width = asked > 0 ? asked : side, pairs = width < 0 ? VN_UNKNOWN : width / 2;
    REQUIRE(width < 0 || width % 2 == 0, VN_ERROR_SHAPE,
            "%" PRId64 " elements do not make pairs to rotate", width);
    if (!check_angles(s, x, cos, pairs) || !check_angles(s, x, sin, pairs) || call->has_placeholder)
        return NULL;

    x = vn_scope_widen(s, x, call->dtype);
    vn_tensor *turning = vn_scope_part(s, x, last, 0, width), *from[2];
    const bool interleaved = vn_call_flag(call, 3);
    for (int i = 0; i < 2; i++) {
        from[i] = interleaved ? CALL(slice, TENSOR(turning), INTEGER(last), INTEGER(i), INTEGER(-1),
                                     INTEGER(2))
                              : vn_scope_part(s, turning, last, i * pairs, pairs);
    }
    vn_tensor *to[] = {OP(subtract, OP(multiply, from[0], cos), OP(multiply, from[1], sin)),
                       OP(add, OP(multiply, from[0], sin), OP(multiply, from[1], cos))};
    vn_tensor *y = CALL(stack, TENSORS(to, 2), INTEGER(last + interleaved));
    y = turning ? CALL(reshape, TENSOR(y), SHAPE(turning->shape)) : NULL;
    if (width < side) y = vn_scope_join(s, y, vn_scope_part(s, x, last, width, side - width), last);
    return vn_scope_convert(s, y, call->dtype);
}

ROW(linear, "nn.linear", "layers", linear,
    "`x` times the transpose of `weight`, plus `bias`: [..., in] and [out, in] give [..., out].",
    "vn.nn.linear({1, 2}, {{1, 10}, {0, 1}}, {100, 0})", OPERAND("x"), OPERAND("weight"),
    OPTIONAL_OPERAND("bias"));
ROW(embedding, "nn.embedding", "layers", embedding,
    "The rows of `weight` at `indices`, which never count from the back. Row `padding_idx` gets no "
    "gradient. A row whose `norm_type` norm is above `max_norm` is scaled down in the result.",
    "vn.nn.embedding({2, 1}, {{1, 2}, {3, 4}})", UNPROMOTED("indices"), OPERAND("weight"),
    OPTION("padding_idx", INTEGER), OPTION("max_norm", SCALAR), OPTION("norm_type", SCALAR));
ROW(one_hot, "nn.one_hot", "layers", one_hot,
    "A new last axis of int64, with 1 at each label and 0 elsewhere. By default it ends at the "
    "largest label.",
    "vn.nn.one_hot({1, 3})", UNPROMOTED("labels"), OPTIONAL("num_classes", INTEGER));
ROW(rope, "nn.rope", "layers", rope,
    "Rotary position embedding: turns pairs along the last axis by the angles of `cos` and `sin`, "
    "which have half its side. Each element of the first half pairs with one of the second, or "
    "with "
    "`interleaved` neighbours pair. With `rotary_embedding_dim`, only that many elements turn.",
    "vn.nn.rope({1, 2}, {0}, {1})", OPERAND("x"), OPERAND("cos"), OPERAND("sin"),
    OPTION("interleaved", BOOLEAN), OPTION("rotary_embedding_dim", INTEGER));
