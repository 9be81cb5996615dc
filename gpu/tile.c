/* Shaping the tiles of kernels/tile.cuh. */
#include <stdlib.h>

#include "gpu.h"

enum { TO, FROM, SECOND_PLACE = 65536 };

typedef struct tiling {
    const vn_map_arguments *copy;
    const vn_walk_axis *axes;
    int rank;
    int64_t size;
    int orders[2][VN_MAX_RANK]; /* the axes by rising stride, in the destination and the source */
    int64_t extents[VN_MAX_RANK];
} tiling;

/* The first axis in one side's order that the tile does not cover, or -1. `*run` is the number of
 * the tile's elements up to and along it. */
static int open_axis(const tiling *t, int side, int64_t *run) {
    *run = 1;
    for (int i = 0; i < t->rank; i++) {
        const int axis = t->orders[side][i];
        *run *= t->extents[axis];
        if (t->extents[axis] < t->axes[axis].side) return axis;
    }
    return -1;
}

static bool try_doubling(tiling *t, int axis, int64_t *volume, int64_t capacity) {
    if (axis < 0) return false;
    const int64_t extent = vn_min(2 * t->extents[axis], t->axes[axis].side);
    const int64_t larger = *volume / t->extents[axis] * extent;
    if (larger > capacity) return false;
    t->extents[axis] = extent;
    *volume = larger;
    return true;
}

/* Lengthens whichever side has the shorter run. An axis grows only while it is one side's first
 * open axis, so at most two end up cut. */
static void choose_extents(tiling *t, int64_t width) {
    const int64_t capacity = VN_THREADS * VN_TILE_PACKS(width * t->size) * width;
    for (int axis = 0; axis < t->rank; axis++) t->extents[axis] = 1;
    for (int64_t volume = 1;;) {
        int64_t runs[2];
        const int open[] = {open_axis(t, TO, &runs[TO]), open_axis(t, FROM, &runs[FROM])};
        const int shorter = runs[TO] <= runs[FROM] ? TO : FROM;
        if (!try_doubling(t, open[shorter], &volume, capacity) &&
            !try_doubling(t, open[!shorter], &volume, capacity)) {
            return;
        }
    }
}

/* Whether on one side every tile, cut short or not, consists of whole aligned packs. */
static bool suits_packs(const tiling *t, int side) {
    uint64_t bits = (uintptr_t)t->copy->data[side];
    int64_t run = t->size;
    int i = 0;
    for (bool is_cut = false; i < t->rank && !is_cut; i++) {
        const int axis = t->orders[side][i];
        if (t->axes[axis].strides[side] != run) break;
        is_cut = t->extents[axis] < t->axes[axis].side;
        bits |= (uint64_t)(t->axes[axis].side % t->extents[axis] * run);
        run *= t->extents[axis];
    }
    for (; i < t->rank; i++) bits |= (uint64_t)t->axes[t->orders[side][i]].strides[side];
    return (bits | (uint64_t)run) % (uint64_t)(VN_TILE_WIDTH * t->size) == 0;
}

static bool offsets_fit_32_bits(const tiling *t) {
    int64_t reach[2] = {0};
    for (int axis = 0; axis < t->rank; axis++) {
        reach[TO] += (t->extents[axis] - 1) * llabs(t->axes[axis].strides[TO]);
        reach[FROM] += (t->extents[axis] - 1) * llabs(t->axes[axis].strides[FROM]);
    }
    return vn_max(reach[TO], reach[FROM]) <= INT32_MAX;
}

static void describe(const tiling *t, vn_tile_arguments *a) {
    int64_t places[VN_MAX_RANK] = {0}, positions[VN_MAX_RANK] = {0};
    a->cut_sides[0] = a->cut_sides[1] = 1;
    for (int axis = 0, cuts = 0; axis < t->rank; axis++) {
        const int64_t extent = t->extents[axis], side = t->axes[axis].side;
        const int64_t *strides = t->axes[axis].strides;
        int64_t steps[VN_WALK_OPERANDS] = {extent * strides[FROM], extent * strides[TO]};
        if (side % extent != 0) {
            places[axis] = cuts == 0 ? 1 : SECOND_PLACE;
            steps[2 + cuts] = extent;
            a->cut_sides[cuts++] = side;
        }
        vn_walk_add(&a->tiles, vn_pieces(side, extent), steps);
    }
    for (int64_t i = 0, position = 1; i < t->rank; i++) {
        const int axis = t->orders[FROM][i];
        vn_walk_add(&a->reads, t->extents[axis],
                    (int64_t[VN_WALK_OPERANDS]){t->axes[axis].strides[FROM], places[axis]});
        positions[axis] = position;
        position *= t->extents[axis];
    }
    for (int axis = 0; axis < t->rank; axis++) {
        const int64_t stride = t->axes[axis].strides[TO];
        vn_walk_add(&a->writes, t->extents[axis],
                    (int64_t[VN_WALK_OPERANDS]){stride, places[axis], positions[axis]});
    }
    vn_walk_finish(&a->tiles);
    vn_walk_finish(&a->reads);
    vn_walk_finish(&a->writes);
}

vn_status vn_gpu_copy_tiles(vn_gpu *gpu, const vn_map_arguments *copy, int64_t size,
                            vn_error *err) {
    tiling t = {copy, copy->packs.axes, copy->packs.rank, size};
    for (int axis = 0; axis < t.rank; axis++) {
        const int64_t stride = llabs(t.axes[axis].strides[FROM]);
        int *order = t.orders[FROM], at = axis;
        for (; at > 0 && llabs(t.axes[order[at - 1]].strides[FROM]) > stride; at--) {
            order[at] = order[at - 1];
        }
        order[at] = t.orders[TO][axis] = axis;
    }
    bool wide = size * VN_TILE_WIDTH <= VN_PACK_BYTES;
    if (wide) choose_extents(&t, VN_TILE_WIDTH);
    wide = wide && suits_packs(&t, TO) && suits_packs(&t, FROM) && offsets_fit_32_bits(&t);
    if (!wide) choose_extents(&t, 1);

    vn_tile_arguments a = {copy->data[TO], copy->data[FROM], copy->flip};
    describe(&t, &a);
    const vn_variant variant = {VN_FAMILY_TILE, .from = vn_carrier(size),
                                .to = offsets_fit_32_bits(&t) ? VN_INT32 : VN_INT64, .wide = wide};
    const int64_t resident =
        VN_TILE_BLOCKS(wide ? size * VN_TILE_WIDTH : size, vn_dtype_size(variant.to));
    const int64_t blocks = vn_min(a.tiles.count, gpu->multiprocessors * resident);
    return vn_gpu_launch(gpu, variant, blocks, &a, err);
}
