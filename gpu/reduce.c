/* Reductions: one launch for each level of the tree, with VN_LEAF times fewer terms each time. How
 * threads share a leaf suits the layout, and does not change the bits. */
#include <stdlib.h>

#include "gpu.h"

#define VN_FORMULA static inline __attribute__((unused))
#include "formulas/sum.h"

enum { MOST_LANE_BITS = 5, TERMS_ALONG = 8 };

_Static_assert(VN_LANE_TERMS << MOST_LANE_BITS == VN_LEAF, "lanes cover a leaf");

static void share_leaves(vn_reduce_arguments *a, const vn_walk *outputs) {
    const int64_t along = llabs(a->terms.axes[0].strides[0]);
    a->across = outputs->count > 1 && llabs(outputs->axes[0].strides[0]) < along;
    const int64_t each = a->across ? VN_LANE_TERMS : TERMS_ALONG;
    a->lane_bits = 0;
    while (a->lane_bits < MOST_LANE_BITS && each << a->lane_bits < a->terms.count) a->lane_bits++;
}

/* At least one axis is reduced where there are several leaves, so the walk has room for them. */
static void list_items(vn_reduce_arguments *a, const vn_walk *outputs, int64_t leaves) {
    a->items.rank = 0;
    int64_t position = leaves;
    for (int i = 0; i < outputs->rank; i++) {
        const vn_walk_axis *axis = &outputs->axes[i];
        vn_walk_add(&a->items, axis->side,
                    (int64_t[VN_WALK_OPERANDS]){axis->strides[0], 0, position});
        position *= axis->side;
    }
    vn_walk_add(&a->items, leaves, (int64_t[VN_WALK_OPERANDS]){0, 1, 1});
    vn_walk_finish(&a->items);
}

/* Writes the result of each leaf of each output to `a->to`. */
static vn_status reduce_level(vn_gpu *gpu, vn_variant variant, vn_reduce_arguments *a,
                              const vn_walk *outputs, vn_error *err) {
    share_leaves(a, outputs);
    list_items(a, outputs, vn_pieces(a->terms.count, VN_LEAF));
    const int64_t blocks = vn_pieces(a->items.count, VN_THREADS >> a->lane_bits);
    return vn_gpu_launch(gpu, variant, blocks, a, err);
}

vn_status vn_gpu_reduce(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const bool has_panels = task->reduce.map == VN_MAP_add && vn_dtype_is_floating(x->dtype) &&
                            vn_dtype_arithmetic(x->dtype) == x->dtype;
    vn_tensor widened;
    if (vn_dtype_is_byte_float(x->dtype)) {
        VN_TRY(vn_gpu_dense(s, x, VN_FLOAT32, &widened, err));
        x = &widened;
    }
    const vn_dtype lane = vn_dtype_arithmetic(task->reduce.operand_dtype);
    vn_variant variant = {VN_FAMILY_REDUCE, task->reduce.map, x->dtype, lane};
    vn_reduce_arguments a = {.from = x->data};
    vn_walk outputs;
    vn_walk_over(&a.terms, &x->shape, task->reduce.axes, &x, 1);
    vn_walk_over(&outputs, &x->shape, ~task->reduce.axes, &x, 1);
    const double divisor = task->reduce.average ? (double)a.terms.count : 0;
    a.panelled = has_panels ? a.terms.count / VN_PANEL * VN_PANEL : 0;

    while (a.terms.count > VN_LEAF) {
        const vn_shape shape = {2, {out->size, vn_pieces(a.terms.count, VN_LEAF)}};
        vn_tensor leaves;
        VN_TRY(vn_scratch_tensor(s, lane, &shape, &leaves, err));
        a.to = leaves.data;
        VN_TRY(reduce_level(s->gpu, variant, &a, &outputs, err));
        a.from = leaves.data;
        a.joins_leaves = true;
        a.panelled = 0;
        variant.from = lane;
        vn_walk_over(&outputs, &shape, 1, (const vn_tensor *[]){&leaves}, 1);
        vn_walk_over(&a.terms, &shape, 2, (const vn_tensor *[]){&leaves}, 1);
    }

    vn_tensor totals = *out;
    if (lane != out->dtype) VN_TRY(vn_scratch_tensor(s, lane, &out->shape, &totals, err));
    a.to = totals.data;
    a.divisor = divisor;
    VN_TRY(reduce_level(s->gpu, variant, &a, &outputs, err));
    return lane == out->dtype ? VN_OK : vn_gpu_write(s, out, &totals, err);
}
