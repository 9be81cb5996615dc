/* Writing or adding values at indices. */
#include "ops/composed/composed.h"

static vn_tensor *scatter(vn_scope *s, vn_tensor *terms, vn_tensor *indices, int axis,
                          int64_t side) {
    return CALL(scatter, TENSOR(terms), TENSOR(indices), INTEGER(axis), INTEGER(side));
}

/* The kernel adds in float64, so integers go in pieces that are short enough to add exactly. */
static vn_tensor *scatter_integers(vn_scope *s, vn_tensor *terms, vn_tensor *indices, int axis,
                                   int64_t side) {
    enum { PIECE_BITS = 22 };
    vn_tensor *bits = vn_scope_convert(s, terms, VN_UINT64), *total = N(0);
    const int width = 8 * (int)vn_dtype_size(terms->dtype);
    for (int shift = 0; shift < width; shift += PIECE_BITS) {
        vn_tensor *piece =
            OP(bitwise_and, OP(bitwise_right_shift, bits, N(shift)), N((1 << PIECE_BITS) - 1));
        vn_tensor *sums = scatter(s, vn_scope_convert(s, piece, VN_FLOAT64), indices, axis, side);
        total =
            OP(add, total, OP(bitwise_left_shift, vn_scope_convert(s, sums, VN_UINT64), N(shift)));
    }
    return total;
}

vn_tensor *vn_scope_scatter_sum(vn_scope *s, vn_tensor *terms, vn_tensor *indices, int axis,
                                int64_t side) {
    if (!terms) return NULL;
    const vn_dtype dtype = terms->dtype;
    indices = CALL(broadcast_to, TENSOR(indices), SHAPE(terms->shape));
    if (!vn_dtype_is_floating(dtype))
        return vn_scope_convert(s, scatter_integers(s, terms, indices, axis, side), dtype);
    if (!vn_reference_is_active()) terms = vn_scope_convert(s, terms, vn_dtype_widest(dtype));
    return vn_scope_convert(s, scatter(s, terms, indices, axis, side), dtype);
}

vn_tensor *vn_scope_scatter_count(vn_scope *s, vn_tensor *indices, int axis, int64_t side) {
    if (!indices) return NULL;
    vn_tensor *one =
        CALL(ones, INTEGERS(NULL, 0), DTYPE(VN_FLOAT64), TEXT(vn_tensor_device(indices)));
    vn_tensor *ones = CALL(broadcast_to, TENSOR(one), SHAPE(indices->shape));
    return vn_scope_convert(s, scatter(s, ones, indices, axis, side), VN_INT64);
}

static vn_tensor *scatter_add(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0], *index = call->task.inputs[1],
              *source = call->task.inputs[2];
    const int rank = x->shape.rank, axis = vn_scope_axis(s, call, 1, 0, rank);
    call->dtype = vn_call_common_dtype(call);
    vn_scope_require_integers(s, index, "the indices");
    if (vn_call_lacks_rank(call)) return NULL;
    const bool is_scalar = source->shape.rank == 0;
    bool fits = index->shape.rank == rank && (is_scalar || source->shape.rank == rank);
    for (int i = 0; fits && i < rank; i++) {
        const int64_t side = index->shape.sides[i], own = x->shape.sides[i];
        fits = (i == axis || own < 0 || side <= own) &&
               (is_scalar || source->shape.sides[i] < 0 || side <= source->shape.sides[i]);
    }
    REQUIRE(fits, VN_ERROR_SHAPE,
            "indices of shape %s must fit in the source, %s, and off the axis in x, %s",
            SHAPE_TEXT(index), SHAPE_TEXT(source), SHAPE_TEXT(x));
    if (call->has_placeholder) return NULL;

    const int64_t side = x->shape.sides[axis];
    vn_tensor *targets = vn_scope_indices(s, call, index, side);
    for (int i = 0; i < rank && !is_scalar; i++)
        source = vn_scope_part(s, source, i, 0, index->shape.sides[i]);
    source = CALL(broadcast_to, TENSOR(source), SHAPE(index->shape));
    /* Lines that the indices do not reach send zeros to a spare element past the end. */
    for (int i = 0; i < rank; i++) {
        const int64_t missing = i == axis ? 0 : x->shape.sides[i] - index->shape.sides[i];
        source =
            vn_scope_pad(s, source, i, 0, missing, vn_scope_filled(s, source, (vn_shape){0}, 0));
        targets = vn_scope_pad(s, targets, i, 0, missing, N(side));
    }
    /* Each element of x is the first term of its own sum. */
    vn_tensor *own = vn_scope_along(s, vn_scope_positions(s, x, side), axis, rank);
    own = CALL(broadcast_to, TENSOR(own), SHAPE(x->shape));
    vn_tensor *sums = vn_scope_scatter_sum(s, vn_scope_join(s, x, source, axis),
                                           vn_scope_join(s, own, targets, axis), axis, side + 1);
    vn_tensor *counts = vn_scope_scatter_count(s, targets, axis, side + 1);
    return OP(where, vn_scope_part(s, counts, axis, 0, side), vn_scope_part(s, sums, axis, 0, side),
              x);
}

ROW(scatter_add, "scatter_add", "scattering", scatter_add,
    "A copy of x, to which each element of `source` is added at its `index` along an axis. The "
    "indices have the rank of x, and may be smaller than the source. Floats are added in double "
    "precision.",
    "vn.scatter_add({0, 0}, 1, {1, 2, 1}, {1, 2, 4})", OPERAND("x"), REQUIRED("axis", INTEGER),
    UNPROMOTED("index"), OPERAND("source"));

/* For each element of a line, 1 more than the position of the last index that names it, or 0. */
static vn_tensor *last_writers(vn_scope *s, vn_tensor *targets, int axis, int64_t side) {
    vn_tensor *order = CALL(argsort, TENSOR(targets), INTEGER(axis));
    vn_tensor *sorted = CALL(gather, TENSOR(targets), TENSOR(order), INTEGER(axis));
    vn_tensor *is_last = OP(not_equal, sorted, vn_scope_pad(s, sorted, axis, -1, 1, N(side)));
    vn_tensor *writers = OP(where, is_last, OP(add, order, N(1)), N(0));
    return vn_scope_convert(
        s, scatter(s, vn_scope_convert(s, writers, VN_FLOAT64), sorted, axis, side), VN_INT64);
}

static vn_tensor *put_along_axis(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0], *indices = call->task.inputs[1];
    vn_tensor *values = vn_scope_values_for(s, call->task.inputs[2], x);
    const int axis = vn_scope_axis(s, call, 3, -1, x->shape.rank);
    if (!vn_scope_require_integers(s, indices, "the indices") || vn_call_lacks_rank(call))
        return NULL;
    REQUIRE(indices->shape.rank == x->shape.rank, VN_ERROR_SHAPE,
            "indices of shape %s must have the rank of %s", SHAPE_TEXT(indices), SHAPE_TEXT(x));
    vn_shape written = x->shape;
    written.sides[axis] = indices->shape.sides[axis];
    if (!vn_scope_check(s, vn_shape_check_stretch(&indices->shape, &written, s->err)) ||
        !vn_scope_check(s, vn_shape_check_stretch(&values->shape, &written, s->err)) ||
        call->has_placeholder)
        return NULL;
    if (indices->size == 0) return OP(copy, x);

    const int64_t side = x->shape.sides[axis];
    vn_tensor *writers = last_writers(s, vn_scope_indices(s, call, indices, side), axis, side);
    vn_tensor *sources = OP(maximum, OP(subtract, writers, N(1)), N(0));
    values = CALL(gather, TENSOR(CALL(broadcast_to, TENSOR(values), SHAPE(written))),
                  TENSOR(CALL(broadcast_to, TENSOR(sources), SHAPE(x->shape))), INTEGER(axis));
    return OP(where, writers, values, x);
}

ROW(put_along_axis, "put_along_axis", "scattering", put_along_axis,
    "A copy of x with `values` where `take_along_axis` would read. Both they and the indices "
    "broadcast. Of equal indices the last wins.",
    "vn.put_along_axis({1, 2, 3}, {3, 1}, {30, 10})", OPERAND("x"), UNPROMOTED("indices"),
    OPERAND("values"), OPTIONAL("axis", INTEGER));
