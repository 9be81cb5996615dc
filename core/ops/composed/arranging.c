/* The array API's ops that make tensors, or arrange the elements of others. */
#include <math.h>

#include "ops/composed/composed.h"

static vn_tensor *asarray(vn_call *call, vn_scope *s) {
    vn_tensor *given = call->arguments[0].tensor, *x = call->task.inputs[0];
    const vn_dtype dtype = vn_call_dtype(call, 1, x->dtype);
    if (given->weak) { /* numbers are checked as a constructor checks them */
        x = CALL(zeros, SHAPE(given->shape), DTYPE(dtype));
        if (x) vn_scope_check(s, vn_tensor_assign(x, given, s->err));
    } else if (dtype != x->dtype) {
        x = CALL(astype, TENSOR(x), DTYPE(dtype));
    }
    if (vn_call_has(call, 2)) x = CALL(to, TENSOR(x), call->arguments[2]);
    REQUIRE(x == given || !vn_call_has(call, 3) || vn_call_flag(call, 3), VN_ERROR_VALUE,
            "`copy` is false, but this needs a copy");
    return x == given && vn_call_flag(call, 3) ? OP(copy, x) : x;
}

const vn_op vn_op_asarray = {
    {"asarray", "making",
     "x itself if it is a tensor of that dtype and device, and otherwise a new one. `copy` asks "
     "for "
     "a copy, or forbids one.",
     "vn.asarray({1, 2}, \"int8\")",
     .parameters = {OPERAND("x"), OPTIONAL("dtype", DTYPE), OPTIONAL("device", TEXT),
                    OPTION("copy", BOOLEAN)}},
    .rewrite = asarray,
    .is_view = true,
};

static vn_tensor *empty(vn_call *call, vn_scope *s) {
    return vn_scope_call(s, call->op == &vn_op_empty ? &vn_op_zeros : &vn_op_zeros_like,
                         call->arguments, 3);
}

ROW(empty, "empty", "making", empty, "The same as `zeros`: no tensor is ever left unwritten.",
    "vn.empty{2}", ONE_OR_MORE("shape", 0), OPTIONAL("dtype", DTYPE), OPTIONAL("device", TEXT));
ROW(empty_like, "empty_like", "making", empty, "The same as `zeros_like`.", "vn.empty_like{1, 2}",
    OPERAND("x"), OPTIONAL("dtype", DTYPE), OPTIONAL("device", TEXT));

/* x as `shape`, of which a placeholder may know little. */
static vn_tensor *stretched(vn_scope *s, const vn_call *call, vn_tensor *x, vn_shape shape) {
    if (x && call->has_placeholder) return vn_scope_placeholder(s, x->dtype, shape);
    return CALL(broadcast_to, TENSOR(x), SHAPE(shape));
}

static bool meshgrid(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    const int64_t count = call->task.input_count;
    const bool swaps =
        vn_scope_word(s, call, 1, (const char *[]){"xy", "ij", NULL}) == 0 && count > 1;
    if (s->status != VN_OK || !vn_scope_check(s, vn_rank_check(count, s->err))) return false;
    vn_shape shape = {(int)count};
    vn_tensor *grids[VN_MAX_RANK];
    for (int i = 0; i < count; i++)
        shape.sides[swaps && i < 2 ? 1 - i : i] = call->task.inputs[i]->size;
    for (int i = 0; i < count; i++) {
        vn_tensor *x = call->task.inputs[i];
        if (x->storage) x = vn_scope_along(s, x, swaps && i < 2 ? 1 - i : i, shape.rank);
        grids[i] = OP(copy, stretched(s, call, x, shape));
    }
    return vn_scope_results(s, out, grids, count);
}

LIST_ROW(
    meshgrid, "meshgrid", "making", meshgrid,
    "For each vector, its values over the grid of them all. `indexing` is \"xy\", the default, "
    "which swaps the first two axes, or \"ij\".",
    "vn.meshgrid({1, 2}, {10})", {"vectors", VN_TYPE_TENSORS, VN_VARIADIC},
    OPTION("indexing", TEXT));

static bool broadcast_arrays(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_shape shape = {0};
    for (int64_t i = 0; i < call->task.input_count && s->status == VN_OK; i++)
        s->status = vn_shape_broadcast(&shape, &call->task.inputs[i]->shape, &shape, s->err);
    if (!vn_scope_results(s, out, call->task.inputs, call->task.input_count)) return false;
    for (int64_t i = 0; i < out->count; i++) {
        vn_tensor *view = vn_tensor_retain(stretched(s, call, out->items[i], shape));
        vn_tensor_release(out->items[i]);
        out->items[i] = view;
    }
    return s->status == VN_OK;
}

LIST_ROW(broadcast_arrays, "broadcast_arrays", "views", broadcast_arrays,
         "A read-only view of each tensor, all of the shape that they broadcast to.",
         "vn.broadcast_arrays({1, 2}, 7)", {"tensors", VN_TYPE_TENSORS, VN_VARIADIC});

static vn_tensor *moveaxis(vn_call *call, vn_scope *s) {
    const vn_integers sources = vn_call_integers(call, 1), targets = vn_call_integers(call, 2);
    const int rank = call->shape.rank;
    uint32_t moved = 0, taken = 0;
    REQUIRE(sources.count == targets.count, VN_ERROR_VALUE,
            "%" PRId64 " sources do not go with %" PRId64 " destinations", sources.count,
            targets.count);
    if (vn_call_lacks_rank(call) ||
        !vn_scope_check(s, vn_call_axes(call, 1, rank, &moved, s->err)) ||
        !vn_scope_check(s, vn_call_axes(call, 2, rank, &taken, s->err)))
        return NULL;
    int64_t perm[VN_MAX_RANK];
    for (int64_t i = 0; i < sources.count; i++) {
        const int64_t target = targets.items[i], source = sources.items[i];
        perm[target < 0 ? target + rank : target - call->origin] =
            source < 0 ? source : source - call->origin;
    }
    for (int axis = 0, next = 0; axis < rank; axis++) {
        if (taken >> axis & 1) continue;
        while (moved >> next & 1) next++;
        perm[axis] = next++;
    }
    return CALL(permute_dims, TENSOR(call->task.inputs[0]), INTEGERS(perm, rank));
}

const vn_op vn_op_moveaxis = {
    {"moveaxis", "views",
     "A view with the `source` axes at their `destination`. The others keep their order.",
     "vn.moveaxis({{1, 2}}, 1, -1)",
     .parameters = {OPERAND("x"), ONE_OR_MORE("source", 0), ONE_OR_MORE("destination", 0)}},
    .rewrite = moveaxis,
    .is_view = true,
};

static bool unstack(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_tensor *x = call->task.inputs[0];
    const int axis = vn_scope_axis(s, call, 1, 0, x->shape.rank);
    REQUIRE(x->shape.rank != VN_UNKNOWN && x->shape.sides[axis] != VN_UNKNOWN, VN_ERROR_SHAPE,
            "the placeholder's shape, %s, does not say how many results there are", SHAPE_TEXT(x));
    x = vn_scope_move_axis(s, x, axis, 0);
    if (x) s->status = vn_tensor_list_new(x->shape.sides[0], out, s->err);
    for (int64_t i = 0; i < out->count && s->status == VN_OK; i++) {
        const vn_argument arguments[] = {TENSOR(x), INTEGER(i)};
        s->status = vn_op_call(&vn_op_index, arguments, 2, 0, &out->items[i], s->err);
    }
    return s->status == VN_OK;
}

static vn_status expand_unstack(vn_call *call, vn_tensor_list *out, vn_error *err) {
    return vn_expand_with(unstack, call, out, err);
}

const vn_op vn_op_unstack = {
    {"unstack", "views", "A view of each slice along an axis, the first by default.",
     "vn.unstack({{1, 2}, {3, 4}}, 2)", .returns_list = true,
     .parameters = {OPERAND("x"), OPTIONAL("axis", INTEGER)}, .spreads_list = true},
    .expand = expand_unstack,
    .is_view = true,
};

/* The side that the repeats of `side` slices add up to. */
static bool add_repeats(vn_scope *s, const vn_tensor *repeats, int64_t *side) {
    const int64_t *counts = (const int64_t *)repeats->data;
    REQUIRE(repeats->shape.rank <= 1 && (repeats->size == 1 || vn_side_fits(repeats->size, *side)),
            VN_ERROR_SHAPE, "repeats of shape %s do not go with a side of %" PRId64,
            SHAPE_TEXT(repeats), *side);
    int64_t total = 0;
    for (int64_t i = 0; i < repeats->size; i++) {
        REQUIRE(counts[i] >= 0, VN_ERROR_VALUE, "cannot repeat %" PRId64 " times", counts[i]);
        if (__builtin_add_overflow(total, counts[i], &total)) total = INT64_MAX;
    }
    if (repeats->size != 1) {
        *side = total;
    } else if (*side != VN_UNKNOWN && __builtin_mul_overflow(*side, total, side)) {
        *side = INT64_MAX;
    }
    return true;
}

static vn_tensor *repeat(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    const vn_tensor *repeats = vn_scope_numbers(s, call, 1, VN_INT64);
    if (!vn_call_has(call, 2)) call->shape = (vn_shape){1, {x->size}};
    const int axis = vn_scope_axis(s, call, 2, 0, call->shape.rank);
    if (s->status != VN_OK || call->shape.rank == VN_UNKNOWN ||
        !add_repeats(s, repeats, &call->shape.sides[axis]) ||
        !vn_scope_check(s, vn_shape_check(&call->shape, true, s->err)) || call->has_placeholder)
        return NULL;
    if (!vn_call_has(call, 2)) x = vn_scope_flatten(s, x);
    const int64_t *counts = (const int64_t *)repeats->data;
    if (repeats->size == 1) return vn_scope_repeat(s, x, axis, counts[0]);
    vn_tensor *sources = vn_scope_table(s, VN_INT64, (vn_shape){1, {call->shape.sides[axis]}});
    for (int64_t i = 0, at = 0; sources && i < repeats->size; i++) {
        for (int64_t copy = 0; copy < counts[i]; copy++) ((int64_t *)sources->data)[at++] = i;
    }
    return CALL(take, TENSOR(x), TENSOR(vn_scope_beside(s, sources, x)), INTEGER(axis));
}

ROW(repeat, "repeat", "moving", repeat,
    "Each slice along an axis `repeats` times over, or each its own number of times. With no axis, "
    "each element. Lua reserves the word, so write `vn[\"repeat\"]`.",
    "vn[\"repeat\"]({1, 2}, {2, 1})", OPERAND("x"), ONE_OR_MORE("repeats", VN_OR_TENSOR),
    OPTIONAL("axis", INTEGER));

static vn_tensor *diff(vn_call *call, vn_scope *s) {
    const int64_t order = vn_call_integer(call, 1, 1);
    call->dtype = vn_call_common_dtype(call);
    REQUIRE(order >= 0, VN_ERROR_VALUE, "n must not be negative, but is %" PRId64, order);
    if (vn_call_lacks_rank(call)) return NULL;
    const int axis = vn_scope_axis(s, call, 2, -1, call->shape.rank);
    const vn_tensor *input = call->task.inputs[0];
    vn_tensor *ends[] = {vn_call_tensor(call, 3), call->task.inputs[0], vn_call_tensor(call, 4)};
    const bool needs_no_copy = !ends[0] && !ends[2] && order > 0 && !call->has_placeholder &&
                               !input->weak && input->size > 0 && order < input->shape.sides[axis];
    vn_tensor *parts[3] = {NULL};
    int count = 0;
    call->shape.sides[axis] = 1;
    for (int i = 0; i < 3; i++) {
        if (ends[i])
            parts[count++] =
                ends[i]->shape.rank > 0 ? ends[i] : stretched(s, call, ends[i], call->shape);
    }
    vn_tensor *x = needs_no_copy ? parts[0] : CALL(concat, TENSORS(parts, count), INTEGER(axis));
    if (x && x->shape.sides[axis] != VN_UNKNOWN &&
        (x->size == 0 || order >= x->shape.sides[axis] || !x->storage)) {
        /* No element is computed, and a side of such a tensor may be far too long to step through.
         */
        return vn_scope_part(s, x, axis, 0, vn_max(x->shape.sides[axis] - order, 0));
    }
    for (int64_t i = 0; i < order && x && x->shape.sides[axis] > 0; i++) {
        const int64_t side = x->shape.sides[axis] - 1;
        vn_tensor *later = vn_scope_part(s, x, axis, 1, side);
        vn_tensor *earlier = vn_scope_part(s, x, axis, 0, side);
        x = call->dtype == VN_BOOL ? OP(not_equal, later, earlier) : OP(subtract, later, earlier);
    }
    return x;
}

ROW(diff, "diff", "reducing", diff,
    "Each element less the one before it along an axis, the last by default, `n` times over. "
    "`prepend` and `append` are joined to x first. For bool it says where they differ.",
    "vn.diff{1, 4, 9}", OPERAND("x"), OPTIONAL("n", INTEGER), OPTIONAL("axis", INTEGER),
    OPTIONAL_OPERAND("prepend"), OPTIONAL_OPERAND("append"));

static vn_tensor *replace_nonfinite(vn_scope *s, const vn_call *call, vn_tensor *x) {
    if (!x) return NULL;
    const double largest = vn_dtypes[x->dtype].largest;
    vn_tensor *y = OP(where, OP(isnan, x), K(vn_scope_real(s, call, 1, 0)), x);
    y = OP(where, OP(equal, x, K(INFINITY)), K(vn_scope_real(s, call, 2, largest)), y);
    return OP(where, OP(equal, x, K(-INFINITY)), K(vn_scope_real(s, call, 3, -largest)), y);
}

static vn_tensor *nan_to_num(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    if (!vn_dtype_is_floating(x->dtype)) return OP(copy, x);
    if (!vn_dtype_is_complex(x->dtype)) return replace_nonfinite(s, call, x);
    return OP(complex, replace_nonfinite(s, call, OP(real, x)),
              replace_nonfinite(s, call, OP(imag, x)));
}

ROW(nan_to_num, "nan_to_num", "choosing", nan_to_num,
    "x with NaN replaced by `nan`, 0 by default, and the infinities by `posinf` and `neginf`, by "
    "default the largest and the least finite values.",
    "vn.nan_to_num({0 / 0, math.huge}, {posinf = 9})", OPERAND("x"), OPTION("nan", SCALAR),
    OPTION("posinf", SCALAR), OPTION("neginf", SCALAR));
