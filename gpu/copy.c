/* Ops that only move elements: copies, transposes and rolls. */
#include <stdlib.h>

#include "gpu.h"

enum { TO, FROM };
enum { FEWEST_FOR_TILES = 1024, LONG_ROW_BYTES = 128 };

#define SIGN_BIT (UINT64_C(1) << 63)

static void walk_by_destination(vn_walk *walk, const vn_tensor *to, const vn_tensor *from) {
    int order[VN_MAX_RANK];
    for (int axis = 0; axis < to->shape.rank; axis++) {
        int at = axis;
        for (; at > 0 && llabs(to->strides[order[at - 1]]) > llabs(to->strides[axis]); at--) {
            order[at] = order[at - 1];
        }
        order[at] = axis;
    }
    walk->rank = 0;
    for (int i = 0; i < to->shape.rank; i++) {
        const int64_t strides[VN_WALK_OPERANDS] = {vn_gpu_stride(to, &to->shape, order[i]),
                                                   vn_gpu_stride(from, &to->shape, order[i])};
        vn_walk_add(walk, to->shape.sides[order[i]], strides);
    }
    vn_walk_finish(walk);
}

static bool has_whole_rows(const vn_walk *walk, int64_t size) {
    return walk->axes[0].strides[TO] == size && walk->axes[0].strides[FROM] == size;
}

/* Treats neighbours that move together as one larger element. Returns its size. */
static int64_t fuse_elements(vn_map_arguments *a, int64_t size) {
    const vn_walk walk = a->packs;
    if (!has_whole_rows(&walk, size)) return size;
    const int64_t row_bytes = walk.axes[0].side * size;
    uint64_t bits = (uintptr_t)a->data[TO] | (uintptr_t)a->data[FROM] | (uint64_t)row_bytes;
    for (int i = 1; i < walk.rank; i++) {
        bits |= (uint64_t)(walk.axes[i].strides[TO] | walk.axes[i].strides[FROM]);
    }
    const int64_t fused = INT64_C(1) << __builtin_ctzll(bits | VN_PACK_BYTES);
    if (fused == size) return size;
    a->packs.rank = 0;
    vn_walk_add(&a->packs, row_bytes / fused, (int64_t[VN_WALK_OPERANDS]){fused, fused});
    for (int i = 1; i < walk.rank; i++) {
        vn_walk_add(&a->packs, walk.axes[i].side, walk.axes[i].strides);
    }
    vn_walk_finish(&a->packs);
    return fused;
}

static bool suits_tiles(const vn_walk *walk, int64_t size) {
    if (walk->rank == 1 || walk->count < FEWEST_FOR_TILES) return false;
    for (int i = 0; i < walk->rank; i++) {
        if (walk->axes[i].strides[FROM] == 0) return false;
    }
    return !has_whole_rows(walk, VN_PACK_BYTES) || walk->axes[0].side * size < LONG_ROW_BYTES;
}

vn_status vn_gpu_copy(vn_gpu *gpu, const vn_tensor *to, const vn_tensor *from, bool conjugate,
                      vn_error *err) {
    vn_map_arguments a = {.data = {to->data, from->data}};
    walk_by_destination(&a.packs, to, from);
    int64_t size = vn_gpu_size(to);
    if (conjugate) {
        a.flip = (vn_flip){to->dtype == VN_COMPLEX64 ? SIGN_BIT : 0, SIGN_BIT};
    } else if (a.packs.rank == 1 && has_whole_rows(&a.packs, size)) {
        return VN_CUDA(cudaMemcpyAsync, to->data, from->data, (size_t)(to->size * size),
                       cudaMemcpyDeviceToDevice, NULL);
    }
    size = fuse_elements(&a, size);
    if (suits_tiles(&a.packs, size)) return vn_gpu_copy_tiles(gpu, &a, size, err);
    const vn_variant variant = {VN_FAMILY_COPY, .from = vn_carrier(size)};
    return vn_gpu_launch_map(gpu, variant, &a, (int64_t[VN_WALK_OPERANDS]){size, size}, err);
}

vn_tensor vn_gpu_permuted(const vn_tensor *x, const int *permutation) {
    vn_tensor view = *x;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        view.shape.sides[axis] = x->shape.sides[permutation[axis]];
        view.strides[axis] = x->strides[permutation[axis]];
    }
    return view;
}

vn_status vn_gpu_transpose(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_tensor view = vn_gpu_permuted(task->inputs[0], task->transpose.permutation);
    return vn_gpu_copy(s->gpu, task->output, &view, task->transpose.conjugate, err);
}

vn_status vn_gpu_roll(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    vn_roll_arguments a = {.to = task->output->data, .from = x->data};
    vn_walk *walk = &a.source;
    for (int axis = x->shape.rank - 1; axis >= 0; axis--) {
        const int64_t side = x->shape.sides[axis], stride = vn_gpu_stride(x, &x->shape, axis);
        if (side == 1) continue;
        /* An axis absorbs the ones inside it that stay in place. */
        vn_walk_axis *inner = walk->rank > 0 ? &walk->axes[walk->rank - 1] : NULL;
        if (inner && a.shifts[walk->rank - 1] == 0 && stride == inner->side * inner->strides[0]) {
            a.shifts[walk->rank - 1] = task->roll.shifts[axis] * inner->side;
            inner->side *= side;
        } else {
            a.shifts[walk->rank] = task->roll.shifts[axis];
            walk->axes[walk->rank++] = (vn_walk_axis){.side = side, .strides = {stride}};
        }
    }
    vn_walk_finish(walk);
    const int64_t size = vn_gpu_size(x);
    const int64_t blocks = vn_pieces(x->size * size, VN_THREADS * VN_ROLL_PACKS * VN_PACK_BYTES);
    return vn_gpu_launch(s->gpu, (vn_variant){VN_FAMILY_ROLL, .from = vn_carrier(size)}, blocks, &a,
                         err);
}
