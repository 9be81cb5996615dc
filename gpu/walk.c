/* Strides as kernels follow them. */
#include <string.h>

#include "gpu.h"

_Static_assert(VN_WALK_RANK == VN_MAX_RANK, "a walk holds any shape");

int64_t vn_gpu_stride(const vn_tensor *x, const vn_shape *shape, int axis) {
    const int own = axis - (shape->rank - x->shape.rank);
    return own < 0 || x->shape.sides[own] == 1 ? 0 : x->strides[own] * vn_gpu_size(x);
}

bool vn_gpu_is_dense(const vn_tensor *x) {
    vn_walk walk;
    vn_walk_over(&walk, &x->shape, UINT32_MAX, &x, 1);
    return walk.count == 1 || (walk.rank == 1 && walk.axes[0].strides[0] == vn_gpu_size(x));
}

static bool continues(const vn_walk_axis *inner, const int64_t *strides) {
    for (int i = 0; i < VN_WALK_OPERANDS; i++) {
        if (strides[i] != inner->side * inner->strides[i]) return false;
    }
    return true;
}

void vn_walk_add(vn_walk *walk, int64_t side, const int64_t strides[VN_WALK_OPERANDS]) {
    if (side == 1) return;
    if (walk->rank > 0 && continues(&walk->axes[walk->rank - 1], strides)) {
        walk->axes[walk->rank - 1].side *= side;
        return;
    }
    vn_walk_axis *axis = &walk->axes[walk->rank++];
    *axis = (vn_walk_axis){.side = side};
    memcpy(axis->strides, strides, sizeof axis->strides);
}

void vn_walk_finish(vn_walk *walk) {
    if (walk->rank == 0) walk->axes[walk->rank++] = (vn_walk_axis){.side = 1};
    walk->count = walk->axes[walk->rank - 1].side;
    for (int i = 0; i < walk->rank - 1; i++) {
        vn_walk_axis *axis = &walk->axes[i];
        const uint64_t side = (uint64_t)axis->side;
        axis->shift = side == 1 ? 0 : 64 - __builtin_clzll(side - 1);
        const unsigned __int128 excess = (UINT64_C(1) << axis->shift) - side;
        axis->magic = (uint64_t)((excess << 64) / side) + 1;
        walk->count *= axis->side;
    }
}

void vn_walk_over(vn_walk *walk, const vn_shape *shape, uint32_t axes,
                  const vn_tensor *const *operands, int count) {
    walk->rank = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1)) continue;
        int64_t strides[VN_WALK_OPERANDS] = {0};
        for (int i = 0; i < count; i++) {
            if (operands[i]) strides[i] = vn_gpu_stride(operands[i], shape, axis);
        }
        vn_walk_add(walk, shape->sides[axis], strides);
    }
    vn_walk_finish(walk);
}
