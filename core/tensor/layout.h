/* The one place where strides are simplified: sides of 1 are dropped, and neighbouring axes that
 * step through memory as one are merged. */
#ifndef VN_TENSOR_LAYOUT_H
#define VN_TENSOR_LAYOUT_H

#include "tensor/tensor.h"

/* Row-major order over one operand. Strides are in bytes. */
typedef struct vn_layout {
    int rank;
    int64_t sides[VN_MAX_RANK];
    int64_t strides[VN_MAX_RANK];
} vn_layout;

#define VN_ALL_AXES UINT32_MAX

/* x broadcast to `shape`, over the axes whose bit is set in `axes`. The rank is at least 1. */
void vn_layout_of(const vn_tensor *x, const vn_shape *shape, uint32_t axes, vn_layout *out);

/* A source broadcast to a destination, in the order of the destination's memory. Axes are merged
 * only where both agree, so the two layouts have the same sides. */
void vn_layout_pair(const vn_tensor *to, const vn_tensor *from, vn_layout *to_layout,
                    vn_layout *from_layout);

void vn_layout_remove_axis(vn_layout *layout, int axis);

int64_t vn_layout_size(const vn_layout *layout);

/* Walks a layout in row-major order. */
typedef struct vn_cursor {
    int64_t offset; /* in bytes */
    int64_t index[VN_MAX_RANK];
} vn_cursor;

/* Goes to the element at `position` in row-major order. */
static inline void vn_cursor_seek(vn_cursor *cursor, const vn_layout *layout, int64_t position) {
    cursor->offset = 0;
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        const int64_t side = layout->sides[axis];
        const int64_t above = position < side ? 0 : position / side;
        cursor->index[axis] = position - above * side;
        cursor->offset += cursor->index[axis] * layout->strides[axis];
        position = above;
    }
}

/* Moves `steps` along `axis`, at most to just past its end, and carries into the axes before it. */
static inline void vn_cursor_advance(vn_cursor *cursor, const vn_layout *layout, int axis,
                                     int64_t steps) {
    for (; axis >= 0; axis--, steps = 1) {
        cursor->index[axis] += steps;
        cursor->offset += steps * layout->strides[axis];
        if (cursor->index[axis] < layout->sides[axis]) return;
        cursor->offset -= layout->sides[axis] * layout->strides[axis];
        cursor->index[axis] = 0;
    }
}

static inline int64_t vn_layout_offset(const vn_layout *layout, int64_t position) {
    vn_cursor cursor;
    vn_cursor_seek(&cursor, layout, position);
    return cursor.offset;
}

#endif
