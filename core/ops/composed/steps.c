/* Small steps that many composed ops take. composed.h has the contracts. */
#include "ops/composed/composed.h"

vn_status vn_expand_with(vn_list_rewrite *rewrite, vn_call *call, vn_tensor_list *out,
                         vn_error *err) {
    vn_scope s;
    vn_tensor *nothing = NULL;
    vn_scope_open(&s, err);
    rewrite(call, &s, out);
    return vn_scope_close(&s, NULL, &nothing);
}

bool vn_scope_results(vn_scope *s, vn_tensor_list *out, vn_tensor *const *items, int64_t count) {
    int64_t given = 0;
    while (given < count && items[given]) given++;
    if (s->status != VN_OK || !vn_scope_check(s, vn_tensor_list_new(given, out, s->err)))
        return false;
    for (int64_t i = 0; i < given; i++) out->items[i] = vn_tensor_retain(items[i]);
    return true;
}

vn_tensor *vn_scope_forward(vn_scope *s, const vn_call *call, const vn_op *op,
                            const vn_argument *arguments, int count) {
    vn_tensor *result = NULL;
    if (s->status == VN_OK)
        s->status = vn_op_call(op, arguments, count, call->origin, &result, s->err);
    return vn_scope_hold(s, result);
}

vn_tensor *vn_scope_filled(vn_scope *s, const vn_tensor *like, vn_shape shape, int64_t value) {
    if (!like) return NULL;
    return CALL(full, SHAPE(shape), WHOLE(value), DTYPE(like->dtype), TEXT(vn_tensor_device(like)));
}

vn_tensor *vn_scope_placeholder(vn_scope *s, vn_dtype dtype, vn_shape shape) {
    vn_tensor *x = NULL;
    if (s->status == VN_OK) s->status = vn_tensor_placeholder(dtype, &shape, &x, s->err);
    return vn_scope_hold(s, x);
}

vn_tensor *vn_scope_table(vn_scope *s, vn_dtype dtype, vn_shape shape) {
    vn_tensor *x = NULL;
    if (s->status == VN_OK && vn_scope_check(s, vn_shape_check(&shape, false, s->err)))
        s->status = vn_tensor_new(&vn_cpu_device, dtype, &shape, &x, s->err);
    return vn_scope_hold(s, x);
}

vn_tensor *vn_scope_beside(vn_scope *s, vn_tensor *table, const vn_tensor *like) {
    if (!like) return NULL;
    if (vn_reference_is_active()) return table; /* the next op widens it */
    return CALL(to, TENSOR(table), TEXT(vn_tensor_device(like)));
}

vn_tensor *vn_scope_positions(vn_scope *s, const vn_tensor *like, int64_t count) {
    if (!like) return NULL;
    return CALL(arange, WHOLE(0), WHOLE(count), ABSENT, ABSENT, TEXT(vn_tensor_device(like)));
}

vn_tensor *vn_scope_along(vn_scope *s, vn_tensor *vector, int axis, int rank) {
    if (!vector) return NULL;
    vn_shape shape = {rank};
    for (int i = 0; i < rank; i++) shape.sides[i] = i == axis ? vector->size : 1;
    return CALL(reshape, TENSOR(vector), SHAPE(shape));
}

vn_tensor *vn_scope_move_axis(vn_scope *s, vn_tensor *x, int from, int to) {
    if (!x) return NULL;
    const int rank = x->shape.rank;
    if (from < 0) from += rank;
    if (to < 0) to += rank;
    int64_t perm[VN_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        const int other = axis - (axis > to); /* its index among the axes that do not move */
        perm[axis] = axis == to ? from : other + (other >= from);
    }
    return CALL(permute_dims, TENSOR(x), INTEGERS(perm, rank));
}

vn_tensor *vn_scope_flatten(vn_scope *s, vn_tensor *x) { return x ? RESHAPE(x, x->size) : NULL; }

vn_tensor *vn_scope_join(vn_scope *s, vn_tensor *first, vn_tensor *second, int axis) {
    vn_tensor *parts[] = {first, second};
    return CALL(concat, TENSORS(parts, 2), INTEGER(axis));
}

vn_tensor *vn_scope_repeat(vn_scope *s, vn_tensor *x, int axis, int64_t times) {
    if (!x) return NULL;
    vn_shape shape = x->shape, outer = x->shape;
    if (__builtin_mul_overflow(shape.sides[axis], times, &shape.sides[axis]))
        shape.sides[axis] = INT64_MAX;
    if (!vn_scope_check(s, vn_shape_check(&shape, false, s->err))) return NULL;
    if (x->size == 0) return CALL(reshape, TENSOR(x), SHAPE(shape));
    outer.rank = axis + 1;
    const int64_t slices = vn_shape_size(&outer), sides[] = {slices, times, x->size / slices};
    x = CALL(broadcast_to, TENSOR(RESHAPE(x, slices, 1, sides[2])), INTEGERS(sides, 3));
    return CALL(reshape, TENSOR(OP(copy, x)), SHAPE(shape));
}

vn_tensor *vn_scope_pad(vn_scope *s, vn_tensor *x, int axis, int64_t before, int64_t after,
                        vn_tensor *fill) {
    if (!x) return NULL;
    const int64_t side = x->shape.sides[axis] + before + after;
    if (before > 0 || after > 0) {
        if (fill && fill->weak) fill = vn_scope_beside(s, fill, x);
        vn_tensor *parts[] = {NULL, x, NULL};
        vn_shape margin = x->shape;
        for (int end = 0; end < 2; end++) {
            margin.sides[axis] = vn_max(end ? after : before, 0);
            parts[2 * end] = CALL(broadcast_to, TENSOR(fill), SHAPE(margin));
        }
        x = CALL(concat, TENSORS(parts, 3), INTEGER(axis));
    }
    return before < 0 || after < 0 ? vn_scope_part(s, x, axis, vn_max(-before, 0), side) : x;
}

int64_t vn_scope_read(vn_scope *s, vn_tensor *x) {
    vn_scalar value;
    if (!vn_scope_item(s, x, &value)) return 0;
    return value.kind == VN_KIND_UNSIGNED && value.integer < 0 ? INT64_MAX : value.integer;
}

vn_tensor *vn_scope_in_blocks(vn_scope *s, vn_block *compute, const void *context, int axis,
                              int64_t total, int64_t block) {
    if (s->status != VN_OK) return NULL;
    block = vn_max(block, 1);
    if (total <= block) return compute(s, context, 0, total);
    vn_tensor_list parts;
    s->status = vn_tensor_list_new(vn_pieces(total, block), &parts, s->err);
    for (int64_t i = 0; i < parts.count && s->status == VN_OK; i++) {
        vn_scope inner;
        vn_scope_open(&inner, s->err);
        vn_tensor *part = compute(&inner, context, i * block, vn_min(block, total - i * block));
        s->status = vn_scope_close(&inner, part, &parts.items[i]);
    }
    vn_tensor *whole = CALL(concat, TENSORS(parts.items, parts.count), INTEGER(axis));
    vn_tensor_list_release(&parts);
    return whole;
}
