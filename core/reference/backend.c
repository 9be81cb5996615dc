/* The kernels of the reference backend: each visits one index at a time. */
#include "ops/elementwise.h"
#include "reference/reference.h"
#include "tensor/pool.h"

static vn_wide operand(const vn_tensor *x, const int64_t *index, int rank, vn_dtype dtype) {
    return vn_wide_convert(vn_wide_at(x, index, rank), x->dtype, dtype, false);
}

static vn_status no_reference(const vn_task *task, vn_error *err) {
    return VN_FAIL(err, VN_ERROR_TYPE, "%s has no reference for %s", vn_maps[task->map].name,
                   vn_dtype_name(task->operand_dtype));
}

static vn_status cast(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *x = task->inputs[0], *out = task->output;
    const int rank = out->shape.rank;
    int64_t index[VN_MAX_RANK] = {0};
    do {
        const vn_wide value =
            vn_wide_convert(vn_wide_at(x, index, rank), x->dtype, out->dtype, task->rounds);
        vn_wide_store(out, vn_offset_of(out, index, rank), value);
    } while (vn_next_index(index, &out->shape));
    return VN_OK;
}

static vn_status map(const vn_task *task, vn_error *err) {
    const vn_tensor *out = task->output;
    const vn_dtype dtype = task->operand_dtype;
    int64_t index[VN_MAX_RANK] = {0}, at = 0;
    do {
        const vn_wide x = operand(task->inputs[0], index, out->shape.rank, dtype);
        const vn_wide y =
            task->input_count > 1 ? operand(task->inputs[1], index, out->shape.rank, dtype) : 0;
        vn_wide result = 0;
        if (!vn_wide_apply(task->map, dtype, x, y, &result)) return no_reference(task, err);
        vn_wide_store(out, at++, result);
    } while (vn_next_index(index, &out->shape));
    return VN_OK;
}

static vn_status where(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *out = task->output;
    int64_t index[VN_MAX_RANK] = {0}, at = 0;
    do {
        const bool first = operand(task->inputs[0], index, out->shape.rank, VN_BOOL) != 0;
        vn_wide_store(out, at++,
                      operand(task->inputs[first ? 1 : 2], index, out->shape.rank, out->dtype));
    } while (vn_next_index(index, &out->shape));
    return VN_OK;
}

static vn_status transpose(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *out = task->output;
    const int rank = out->shape.rank;
    int64_t index[VN_MAX_RANK] = {0}, source[VN_MAX_RANK] = {0}, at = 0;
    do {
        for (int axis = 0; axis < rank; axis++) source[task->permutation[axis]] = index[axis];
        const vn_wide value = vn_wide_at(task->inputs[0], source, rank);
        vn_wide_store(out, at++, task->conjugate ? conjl(value) : value);
    } while (vn_next_index(index, &out->shape));
    return VN_OK;
}

static vn_status roll(const vn_task *task, vn_error *err) {
    (void)err;
    const vn_tensor *out = task->output;
    const int rank = out->shape.rank;
    int64_t index[VN_MAX_RANK] = {0}, target[VN_MAX_RANK] = {0};
    do {
        for (int axis = 0; axis < rank; axis++) {
            target[axis] = (index[axis] + task->shifts[axis]) % out->shape.sides[axis];
        }
        vn_wide_store(out, vn_offset_of(out, target, rank),
                      vn_wide_at(task->inputs[0], index, rank));
    } while (vn_next_index(index, &out->shape));
    return VN_OK;
}

/* Combines values of one dtype in order. Floating sums carry their rounding errors along. */
typedef struct accumulator {
    vn_map_id map;
    vn_dtype dtype;
    int64_t count;
    vn_wide value;
    vn_wide_sum re, im;
} accumulator;

static bool is_floating_sum(const accumulator *a) {
    return a->map == VN_MAP_add && vn_dtype_is_floating(a->dtype);
}

static bool accumulate(accumulator *a, vn_wide term) {
    if (is_floating_sum(a)) {
        vn_wide_sum_add(&a->re, creall(term));
        if (vn_dtype_is_complex(a->dtype)) vn_wide_sum_add(&a->im, cimagl(term));
    } else if (a->count == 0) {
        a->value = term;
    } else if (!vn_wide_apply(a->map, a->dtype, a->value, term, &a->value)) {
        return false;
    }
    a->count++;
    return true;
}

static vn_wide accumulated(const accumulator *a, bool average) {
    if (!is_floating_sum(a)) return a->value;
    const long double divisor = average ? (long double)a->count : 1;
    return vn_wide_of(vn_wide_divide(vn_wide_sum_value(&a->re), divisor),
                      vn_wide_divide(vn_wide_sum_value(&a->im), divisor));
}

static vn_status reduce(const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0];
    const int rank = x->shape.rank;
    vn_shape kept = x->shape, reduced = x->shape;
    for (int axis = 0; axis < rank; axis++)
        (task->axes >> axis & 1 ? &kept : &reduced)->sides[axis] = 1;
    int64_t outer[VN_MAX_RANK] = {0}, inner[VN_MAX_RANK] = {0}, index[VN_MAX_RANK] = {0}, at = 0;
    do {
        accumulator total = {.map = task->map, .dtype = task->operand_dtype};
        do {
            for (int axis = 0; axis < rank; axis++) index[axis] = outer[axis] + inner[axis];
            if (!accumulate(&total, operand(x, index, rank, total.dtype)))
                return no_reference(task, err);
        } while (vn_next_index(inner, &reduced));
        vn_wide_store(task->output, at++, accumulated(&total, task->average));
    } while (vn_next_index(outer, &kept));
    return VN_OK;
}

static vn_status matmul(const vn_task *task, vn_error *err) {
    const vn_tensor *a = task->inputs[0], *b = task->inputs[1], *out = task->output;
    const int rank = out->shape.rank;
    int64_t index[VN_MAX_RANK] = {0}, in_a[VN_MAX_RANK] = {0}, in_b[VN_MAX_RANK] = {0}, at = 0;
    do {
        for (int axis = 0; axis < rank; axis++) in_a[axis] = in_b[axis] = index[axis];
        accumulator total = {.map = VN_MAP_add, .dtype = out->dtype};
        for (int64_t k = 0; k < a->shape.sides[a->shape.rank - 1]; k++) {
            in_a[rank - 1] = in_b[rank - 2] = k;
            vn_wide term = 0;
            if (!vn_wide_apply(VN_MAP_multiply, out->dtype, operand(a, in_a, rank, out->dtype),
                               operand(b, in_b, rank, out->dtype), &term) ||
                !accumulate(&total, term)) {
                return no_reference(task, err);
            }
        }
        vn_wide_store(out, at++, accumulated(&total, false));
    } while (vn_next_index(index, &out->shape));
    return VN_OK;
}

static size_t element_size(vn_dtype dtype) {
    return vn_dtype_is_complex(dtype) ? sizeof(vn_wide) : sizeof(long double);
}

static const vn_backend backend = {
    .in_host_memory = true,
    .element_size = element_size,
    .allocate = vn_pool_allocate_for,
    .release = vn_pool_release_for,
    .upload = vn_reference_upload,
    .download = vn_reference_download,
    .kernels =
        {
            [VN_KERNEL_CAST] = cast,
            [VN_KERNEL_MAP] = map,
            [VN_KERNEL_WHERE] = where,
            [VN_KERNEL_TRANSPOSE] = transpose,
            [VN_KERNEL_ROLL] = roll,
            [VN_KERNEL_REDUCE] = reduce,
            [VN_KERNEL_MATMUL] = matmul,
            [VN_KERNEL_FFT] = vn_reference_fft,
        },
};

/* It answers to "cpu", so that a function that asks for its input's device can name it again. */
const vn_device vn_reference_device = {&backend, 0, "cpu"};
