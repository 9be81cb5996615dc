/* Simplifying strides, and stepping through them. */
#include "tensor/layout.h"

#include <stdlib.h>

static bool continues(const vn_layout *layout, int64_t side, int64_t stride) {
    return layout->rank > 0 && layout->strides[layout->rank - 1] == side * stride;
}

static void add_axis(vn_layout *layout, int64_t side, int64_t stride, bool merge) {
    if (merge) {
        layout->sides[layout->rank - 1] *= side;
    } else {
        layout->sides[layout->rank++] = side;
    }
    layout->strides[layout->rank - 1] = stride;
}

void vn_layout_of(const vn_tensor *x, const vn_shape *shape, uint32_t axes, vn_layout *out) {
    const int64_t size = vn_tensor_element_size(x);
    int64_t strides[VN_MAX_RANK];
    vn_tensor_broadcast_strides(x, shape, strides);
    out->rank = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t side = shape->sides[axis], stride = strides[axis] * size;
        if (side == 1 || !(axes >> axis & 1)) continue;
        add_axis(out, side, stride, continues(out, side, stride));
    }
    if (out->rank == 0) add_axis(out, 1, size, false);
}

/* The axes longer than 1, by falling length of stride. Returns their number. */
static int order_axes(const vn_tensor *x, int *order) {
    int count = 0;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (x->shape.sides[axis] == 1) continue;
        int at = count++;
        for (; at > 0 && llabs(x->strides[order[at - 1]]) < llabs(x->strides[axis]); at--) {
            order[at] = order[at - 1];
        }
        order[at] = axis;
    }
    return count;
}

void vn_layout_pair(const vn_tensor *to, const vn_tensor *from, vn_layout *to_layout,
                    vn_layout *from_layout) {
    const int64_t to_size = vn_tensor_element_size(to), from_size = vn_tensor_element_size(from);
    int64_t from_strides[VN_MAX_RANK];
    vn_tensor_broadcast_strides(from, &to->shape, from_strides);
    int order[VN_MAX_RANK];
    const int count = order_axes(to, order);
    to_layout->rank = from_layout->rank = 0;
    for (int i = 0; i < count; i++) {
        const int64_t side = to->shape.sides[order[i]];
        const int64_t to_stride = to->strides[order[i]] * to_size;
        const int64_t from_stride = from_strides[order[i]] * from_size;
        const bool merge =
            continues(to_layout, side, to_stride) && continues(from_layout, side, from_stride);
        add_axis(to_layout, side, to_stride, merge);
        add_axis(from_layout, side, from_stride, merge);
    }
    if (count > 0) return;
    add_axis(to_layout, 1, to_size, false);
    add_axis(from_layout, 1, from_size, false);
}

void vn_layout_remove_axis(vn_layout *layout, int axis) {
    for (layout->rank--; axis < layout->rank; axis++) {
        layout->sides[axis] = layout->sides[axis + 1];
        layout->strides[axis] = layout->strides[axis + 1];
    }
}

int64_t vn_layout_size(const vn_layout *layout) {
    int64_t size = 1;
    for (int axis = 0; axis < layout->rank; axis++) size *= layout->sides[axis];
    return size;
}
