/* The reference backend, and its kernels that take one element from one place. */
#include <string.h>

#include "reference/cell.h"
#include "reference/functions.h"
#include "tensor/pool.h"
#include "tensor/transfer.h"
#include "vernier/op.h"

static _Thread_local double allowed_ulps = 2;

double vn_reference_ulps(void) { return allowed_ulps; }

double vn_reference_allow_ulps(double ulps) {
    const double previous = allowed_ulps;
    if (ulps >= 0) allowed_ulps = ulps;
    return previous;
}

VN_FLAT static void bound_range(const vn_tensor *x, int64_t begin, int64_t end, double *bounds) {
    int64_t index[VN_MAX_RANK] = {0};
    vn_index_of(begin, &x->shape, index);
    for (int64_t at = begin; at < end; at++, vn_next_index(index, &x->shape)) {
        bounds[at] = vn_cell_bound(vn_cell_at(x, index, x->shape.rank), x->dtype);
    }
}

vn_status vn_reference_bound(vn_tensor *x, vn_tensor **out, vn_error *err) {
    *out = NULL;
    VN_TRY(vn_tensor_check_given(x, err));
    if (!x->storage) return vn_tensor_placeholder(VN_FLOAT64, &x->shape, out, err);
    if (vn_tensor_home(x) != &vn_reference_device) {
        return vn_tensor_full(&vn_cpu_device, VN_FLOAT64, &x->shape, (vn_scalar){0}, out, err);
    }
    VN_TRY(vn_tensor_new(&vn_cpu_device, VN_FLOAT64, &x->shape, out, err));
#pragma omp parallel for num_threads(vn_reference_workers(x->size))
    for (int64_t begin = 0; begin < x->size; begin += VN_REFERENCE_PIECE) {
        bound_range(x, begin, vn_min(begin + VN_REFERENCE_PIECE, x->size), (double *)(*out)->data);
    }
    return VN_OK;
}

vn_status vn_reference_missing(vn_map_id map, vn_dtype dtype, vn_error *err) {
    return VN_FAIL(err, VN_ERROR_TYPE, "%s has no reference for %s", vn_maps[map].name,
                   vn_dtype_name(dtype));
}

static vn_cell operand(const vn_tensor *x, const int64_t *index, int rank, vn_dtype dtype) {
    const vn_cell cell = vn_cell_at(x, index, rank);
    return x->dtype == dtype ? cell : vn_cell_convert(cell, x->dtype, dtype, false);
}

/* Between two tensors of one dtype. */
static void move_cell(const vn_tensor *to, int64_t to_offset, const vn_tensor *from,
                      int64_t from_offset) {
    const long double *source = (const long double *)vn_cell_address(from, from_offset);
    memcpy(vn_cell_address(to, to_offset), source, vn_cell_size(to->dtype));
}

vn_status vn_reference_cast(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const int rank = out->shape.rank;
    int64_t index[VN_MAX_RANK] = {0};
    do {
        const int64_t to = vn_offset_of(out, index, rank), from = vn_offset_of(x, index, rank);
        if (x->dtype == out->dtype && !task->cast.rounds) {
            move_cell(out, to, x, from);
        } else {
            vn_cell_store(
                out, to,
                vn_cell_convert(vn_cell_load(x, from), x->dtype, out->dtype, task->cast.rounds));
        }
    } while (vn_next_index(index, &out->shape));
    return VN_OK;
}

/* False when the op has no reference. */
VN_FLAT static bool map_range(const vn_task *task, int64_t begin, int64_t end) {
    const vn_tensor *out = task->output;
    const vn_dtype dtype = task->map.operand_dtype;
    const int rank = out->shape.rank;
    int64_t index[VN_MAX_RANK] = {0};
    vn_index_of(begin, &out->shape, index);
    for (int64_t at = begin; at < end; at++, vn_next_index(index, &out->shape)) {
        const vn_cell x = operand(task->inputs[0], index, rank, dtype);
        vn_cell y = {vn_dtype_is_floating(dtype) ? 0.5L : 0}; /* nothing special about it */
        if (task->input_count > 1) y = operand(task->inputs[1], index, rank, dtype);
        vn_cell result;
        if (!vn_cell_apply(task->map.id, dtype, x, y, &result)) return false;
        vn_cell_store(out, at, result);
    }
    return true;
}

vn_status vn_reference_map(const vn_task *task, vn_error *err) {
    if (vn_reference_has_function(task->map.id)) return vn_reference_function(task, err);
    const int64_t size = task->output->size;
    const double ulps = allowed_ulps;
    bool known = true;
#pragma omp parallel for reduction(&& : known) num_threads(vn_reference_workers(size))
    for (int64_t begin = 0; begin < size; begin += VN_REFERENCE_PIECE) {
        allowed_ulps = ulps;
        known = map_range(task, begin, vn_min(begin + VN_REFERENCE_PIECE, size)) && known;
    }
    return known ? VN_OK : vn_reference_missing(task->map.id, task->map.operand_dtype, err);
}

vn_status vn_reference_where(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *out = task->output;
    const int rank = out->shape.rank;
    int64_t index[VN_MAX_RANK] = {0}, at = 0;
    do {
        const vn_cell condition = operand(task->inputs[0], index, rank, VN_BOOL);
        const int side = condition.value != 0 ? 1 : 2;
        vn_cell chosen = operand(task->inputs[side], index, rank, out->dtype);
        if (!vn_cell_is_point(condition)) {
            chosen = vn_cell_either(
                chosen, operand(task->inputs[3 - side], index, rank, out->dtype), out->dtype);
        }
        vn_cell_store(out, at++, chosen);
    } while (vn_next_index(index, &out->shape));
    return VN_OK;
}

vn_status vn_reference_transpose(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const int rank = out->shape.rank;
    int64_t index[VN_MAX_RANK] = {0}, source[VN_MAX_RANK] = {0};
    for (int64_t at = 0; at < out->size; at++, vn_next_index(index, &out->shape)) {
        for (int axis = 0; axis < rank; axis++)
            source[task->transpose.permutation[axis]] = index[axis];
        move_cell(out, at, x, vn_offset_of(x, source, rank));
        if (!task->transpose.conjugate) continue;
        vn_wide *value = (vn_wide *)vn_cell_address(out, at);
        *value = conjl(*value);
    }
    return VN_OK;
}

vn_status vn_reference_roll(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const int rank = out->shape.rank;
    int64_t index[VN_MAX_RANK] = {0}, target[VN_MAX_RANK] = {0};
    do {
        for (int axis = 0; axis < rank; axis++) {
            target[axis] = (index[axis] + task->roll.shifts[axis]) % out->shape.sides[axis];
        }
        move_cell(out, vn_offset_of(out, target, rank), x, vn_offset_of(x, index, rank));
    } while (vn_next_index(index, &out->shape));
    return VN_OK;
}

vn_status vn_reference_gather(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const int rank = out->shape.rank, axis = task->gather.axis;
    int64_t index[VN_MAX_RANK] = {0}, source[VN_MAX_RANK];
    for (int64_t at = 0; at < out->size; at++, vn_next_index(index, &out->shape)) {
        const vn_cell place = vn_cell_at(task->inputs[1], index, rank);
        memcpy(source, index, sizeof source);
        source[axis] = (int64_t)creall(place.value);
        move_cell(out, at, x, vn_offset_of(x, source, rank));
        if (!vn_cell_is_point(place))
            vn_cell_store(out, at, vn_cell_free(vn_cell_load(out, at).value));
    }
    return VN_OK;
}

static size_t element_size(vn_dtype dtype) { return vn_cell_size(dtype); }

static const vn_backend backend = {
    .in_host_memory = true,
    .element_size = element_size,
    .allocate = vn_pool_allocate_for,
    .release = vn_pool_release_for,
    .upload = vn_reference_upload,
    .download = vn_reference_download,
    .kernels =
        {
#define VN_FUSED_KERNEL(name, ...)
#define VN_REQUIRED_KERNEL(name, ...) [VN_KERNEL_##name] = vn_reference_##name,
#include "tensor/kernels.def"
        },
};

/* It answers to "cpu", so that a function that asks for its input's device can name it again. */
const vn_device vn_reference_device = {&backend, 0, "cpu"};
