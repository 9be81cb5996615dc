/* Formulas, casts and `where`. A kernel reads one dtype, so other operands are converted first. */
#include <stdlib.h>

#include "gpu.h"

/* In elements: below this a second launch costs more than it saves. */
enum { LARGE = 4096, SECTOR_BYTES = 32 };

static vn_status launch(vn_gpu *gpu, vn_variant variant, vn_map_arguments *a, vn_error *err) {
    const int64_t pack_bytes = variant.wide ? VN_PACK_BYTES : vn_variant_widest(variant);
    const int64_t blocks = vn_pieces(a->packs.count, VN_THREADS * VN_MAP_PACKS(pack_bytes));
    return vn_gpu_launch(gpu, variant, blocks, a, err);
}

/* Whether each row of each operand is aligned packs, or one element repeated. */
static bool suits_packs(const vn_map_arguments *a, const int64_t *sizes, int64_t width) {
    const vn_walk *walk = &a->packs;
    if (width == 1 || walk->count < width) return false;
    if (walk->axes[0].side % width != 0 && (walk->rank > 1 || walk->count < LARGE)) return false;
    for (int i = 0; i < VN_WALK_OPERANDS && sizes[i]; i++) {
        if (walk->axes[0].strides[i] == 0) continue;
        if (walk->axes[0].strides[i] != sizes[i]) return false;
        uint64_t bits = (uintptr_t)a->data[i];
        for (int axis = 1; axis < walk->rank; axis++) bits |= (uint64_t)walk->axes[axis].strides[i];
        if (bits & (uint64_t)(width * sizes[i] - 1)) return false;
    }
    return true;
}

vn_status vn_gpu_launch_map(vn_gpu *gpu, vn_variant variant, vn_map_arguments *a,
                            const int64_t sizes[VN_WALK_OPERANDS], vn_error *err) {
    const int64_t width = VN_PACK_BYTES / vn_variant_widest(variant);
    if (!suits_packs(a, sizes, width)) return launch(gpu, variant, a, err);
    vn_walk_axis *row = &a->packs.axes[0];
    const int64_t rest = row->side % width;
    if (rest > 0) {
        vn_map_arguments tail = *a;
        for (int i = 0; i < VN_WALK_OPERANDS && sizes[i]; i++) {
            tail.data[i] += (row->side - rest) * row->strides[i];
        }
        tail.packs.count = tail.packs.axes[0].side = rest;
        VN_TRY(launch(gpu, variant, &tail, err));
    }
    row->side /= width;
    for (int i = 0; i < VN_WALK_OPERANDS; i++) row->strides[i] *= width;
    vn_walk_finish(&a->packs);
    variant.wide = true;
    return launch(gpu, variant, a, err);
}

/* The output comes first. */
static vn_status run(vn_gpu *gpu, vn_variant variant, const vn_tensor *const *operands, int count,
                     vn_error *err) {
    vn_map_arguments a = {0};
    int64_t sizes[VN_WALK_OPERANDS] = {0};
    for (int i = 0; i < count; i++) {
        a.data[i] = operands[i]->data;
        sizes[i] = vn_gpu_size(operands[i]);
    }
    vn_walk_over(&a.packs, &operands[0]->shape, UINT32_MAX, operands, count);
    return vn_gpu_launch_map(gpu, variant, &a, sizes, err);
}

/* x without the repeats that broadcasting gave it. */
static vn_tensor distinct(const vn_tensor *x) {
    vn_tensor view = *x;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (x->strides[axis] != 0) continue;
        view.size /= x->shape.sides[axis];
        view.shape.sides[axis] = 1;
    }
    return view;
}

/* Whether row-major order would use one element of each sector, when a tiled copy uses all. */
static bool reads_across(const vn_tensor *x) {
    if (x->size < LARGE) return false;
    vn_walk walk;
    vn_walk_over(&walk, &x->shape, UINT32_MAX, &x, 1);
    if (llabs(walk.axes[0].strides[0]) < 2 * SECTOR_BYTES) return false;
    for (int axis = 1; axis < walk.rank; axis++) {
        if (llabs(walk.axes[axis].strides[0]) == vn_gpu_size(x)) return true;
    }
    return false;
}

/* Points `*x` at a tensor of `dtype` that broadcasts as it did and is quick to read. */
static vn_status prepare(vn_scratch *s, const vn_tensor **x, vn_dtype dtype, vn_tensor *room,
                         vn_error *err) {
    if ((*x)->dtype == dtype && !reads_across(*x)) return VN_OK;
    const vn_tensor source = distinct(*x);
    *x = room;
    return vn_gpu_dense(s, &source, dtype, room, err);
}

vn_status vn_gpu_write(vn_scratch *s, const vn_tensor *to, const vn_tensor *from, vn_error *err) {
    if (to->dtype == from->dtype) return vn_gpu_copy(s->gpu, to, from, false, err);
    vn_tensor room;
    const vn_dtype stone = vn_cast_stepping_stone(from->dtype, to->dtype);
    VN_TRY(prepare(s, &from, stone == to->dtype ? from->dtype : stone, &room, err));
    const vn_variant variant = {VN_FAMILY_CAST, .from = from->dtype, .to = to->dtype};
    return run(s->gpu, variant, (const vn_tensor *[]){to, from}, 2, err);
}

vn_status vn_gpu_dense(vn_scratch *s, const vn_tensor *x, vn_dtype dtype, vn_tensor *out,
                       vn_error *err) {
    if (x->dtype == dtype && vn_gpu_is_dense(x)) {
        *out = *x;
        return VN_OK;
    }
    VN_TRY(vn_scratch_tensor(s, dtype, &x->shape, out, err));
    return vn_gpu_write(s, out, x, err);
}

vn_status vn_gpu_cast(vn_scratch *s, const vn_task *task, vn_error *err) {
    return vn_gpu_write(s, task->output, task->inputs[0], err);
}

static vn_status run_task(vn_scratch *s, const vn_task *task, vn_variant variant,
                          const vn_dtype dtypes[VN_WALK_OPERANDS - 1], vn_error *err) {
    const vn_tensor *operands[VN_WALK_OPERANDS] = {task->output};
    vn_tensor rooms[VN_WALK_OPERANDS - 1];
    int count = 1;
    for (; count < VN_WALK_OPERANDS && count <= task->input_count; count++) {
        operands[count] = task->inputs[count - 1];
        VN_TRY(prepare(s, &operands[count], dtypes[count - 1], &rooms[count - 1], err));
    }
    return run(s->gpu, variant, operands, count, err);
}

/* Byte floats have no formulas of their own. */
static vn_status map_in_float32(vn_scratch *s, const vn_task *task, vn_error *err) {
    vn_task wide = *task;
    wide.map.operand_dtype = VN_FLOAT32;
    if (!vn_dtype_is_byte_float(task->output->dtype)) return vn_gpu_map(s, &wide, err);
    vn_tensor result;
    VN_TRY(vn_scratch_tensor(s, VN_FLOAT32, &task->output->shape, &result, err));
    wide.output = &result;
    VN_TRY(vn_gpu_map(s, &wide, err));
    return vn_gpu_write(s, task->output, &result, err);
}

vn_status vn_gpu_map(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_dtype dtype = task->map.operand_dtype;
    if (vn_dtype_is_byte_float(dtype)) return map_in_float32(s, task, err);
    const vn_variant variant = {VN_FAMILY_FORMULA, task->map.id, dtype};
    return run_task(s, task, variant, (vn_dtype[]){dtype, dtype, dtype}, err);
}

vn_status vn_gpu_where(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_dtype dtype = task->output->dtype;
    const vn_variant variant = {VN_FAMILY_WHERE, .from = vn_carrier(vn_gpu_size(task->output))};
    return run_task(s, task, variant, (vn_dtype[]){VN_BOOL, dtype, dtype}, err);
}
