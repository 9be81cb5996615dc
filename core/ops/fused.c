/* Hands composed ops to the fused kernels that fused.h lists. */
#include "ops/fused.h"

#include <stdatomic.h>
#include <string.h>

#include "cpu/host.h"
#include "tensor/matrices.h"
#include "tensor/transfer.h"
#include "vernier/autograd.h"

static bool has_kernel(const vn_scope *s, const vn_tensor *x, vn_kernel_id kernel) {
    return s->status == VN_OK && x->size > 0 && vn_tensor_home(x)->backend->kernels[kernel];
}

static vn_tensor *run(vn_scope *s, vn_kernel_id kernel, vn_task task, vn_dtype dtype,
                      vn_shape shape) {
    if (s->status != VN_OK) return NULL;
    const vn_device *device = vn_tensor_home(task.inputs[0]);
    if (!vn_scope_check(s, vn_tensor_new(device, dtype, &shape, &task.output, s->err))) return NULL;
    vn_scope_check(s, device->backend->kernels[kernel](&task, s->err));
    return vn_scope_hold(s, task.output);
}

enum { BLOCK = 1 << 14, FEWEST_BLOCKS = 8 }; /* in elements */

typedef struct blocks {
    const vn_call *call;
    vn_tensor *flat, *out;
    vn_scope *whole; /* takes the first error */
    atomic_bool *failed;
} blocks;

static vn_tensor *compute_block(vn_scope *s, const blocks *b, int64_t first) {
    vn_argument arguments[VN_MAX_PARAMETERS];
    int count = 0;
    for (; b->call->op->info.parameters[count].name; count++)
        arguments[count] = b->call->arguments[count];
    arguments[0] =
        TENSOR(vn_scope_part(s, b->flat, 0, first, vn_min(BLOCK, b->flat->size - first)));
    return vn_scope_call(s, b->call->op, arguments, count);
}

static void run_blocks(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const blocks *b = context;
    const int64_t size = (int64_t)vn_dtype_size(b->out->dtype);
    for (int64_t first = begin * BLOCK; first < end * BLOCK && !*b->failed; first += BLOCK) {
        vn_error err;
        vn_scope s;
        vn_scope_open(&s, &err);
        vn_tensor *y = compute_block(&s, b, first);
        if (y) memcpy(b->out->data + first * size, y->data, (size_t)(y->size * size));
        const vn_status status = vn_scope_close(&s, NULL, &y);
        if (status == VN_OK || atomic_exchange(b->failed, true)) continue;
        *b->whole->err = err;
        b->whole->status = status;
    }
}

vn_tensor *vn_fused_blocks(vn_scope *s, const vn_call *call) {
    vn_tensor *x = call->task.inputs[0];
    if (call->has_placeholder || x->size < FEWEST_BLOCKS * BLOCK ||
        vn_tensor_home(x) != &vn_cpu_device || !vn_tensor_is_dense(x)) {
        return NULL;
    }
    for (int64_t i = 0; i < call->task.input_count; i++) {
        const vn_tensor *input = call->task.inputs[i];
        if (vn_tensor_is_traced(input) || (i > 0 && input->shape.rank > 0)) return NULL;
    }
    atomic_bool failed = false;
    blocks b = {call, vn_scope_flatten(s, x), .whole = s, &failed};
    const vn_tensor *sample = b.flat ? compute_block(s, &b, x->size - 1) : NULL;
    b.out = sample ? vn_scope_table(s, sample->dtype, x->shape) : NULL;
    if (b.out) vn_host_parallel(vn_host_threads(), vn_pieces(x->size, BLOCK), run_blocks, &b);
    return s->status == VN_OK ? b.out : NULL;
}

/* Whether there is such a kernel for operands of one floating dtype, with no gradient to pass. */
static bool takes_reals(const vn_scope *s, vn_kernel_id kernel, vn_tensor *const *inputs,
                        int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (!inputs[i] || !inputs[i]->storage || !has_kernel(s, inputs[i], kernel) ||
            vn_tensor_is_traced(inputs[i]) || inputs[i]->dtype != inputs[0]->dtype)
            return false;
    }
    return !inputs[0]->weak && vn_dtype_kind(inputs[0]->dtype) == VN_KIND_REAL;
}

vn_tensor *vn_fused_activation(vn_scope *s, vn_activation function, vn_tensor *const *inputs,
                               int64_t count) {
    const vn_tensor *x = inputs[0];
    const bool suits = function == VN_CLIP
                           ? count == 3 && inputs[1]->shape.rank == 0 && inputs[2]->shape.rank == 0
                           : x->dtype != VN_FLOAT64;
    if (!suits || !takes_reals(s, VN_KERNEL_activate, inputs, function == VN_CLIP ? 3 : 1))
        return NULL;
    return run(s, VN_KERNEL_activate, (vn_task){inputs, count, .activate = {function}}, x->dtype,
               x->shape);
}

vn_tensor *vn_fused_squares(vn_scope *s, vn_tensor *x, uint32_t axes) {
    if (!takes_reals(s, VN_KERNEL_sum_around, &x, 1) || x->dtype == VN_FLOAT64) return NULL;
    return run(s, VN_KERNEL_sum_around, (vn_task){&x, 1, .sum_around = {VN_MAP_square, axes}},
               VN_FLOAT64, vn_reduced_shape(&x->shape, axes, true));
}

vn_tensor *vn_fused_dot(vn_scope *s, vn_tensor *a, vn_tensor *b, vn_shape shape) {
    vn_tensor *inputs[] = {a, b};
    if (!takes_reals(s, VN_KERNEL_dot, inputs, 2)) return NULL;
    vn_shape terms = shape;
    terms.sides[terms.rank++] = a->shape.sides[a->shape.rank - 1];
    for (int i = 0; i < 2; i++) inputs[i] = CALL(broadcast_to, TENSOR(inputs[i]), SHAPE(terms));
    return run(s, VN_KERNEL_dot, (vn_task){inputs, 2}, a->dtype, shape);
}

vn_tensor *vn_fused_normalize(vn_scope *s, vn_tensor *x, vn_tensor *weight, vn_tensor *bias,
                              vn_normalize_task how) {
    if (!has_kernel(s, x, VN_KERNEL_normalize)) return NULL;
    vn_tensor *const given[] = {x, weight, bias}, *inputs[3];
    how.has_weight = weight != NULL;
    how.has_bias = bias != NULL;
    vn_task task = {inputs, .normalize = how};
    for (int i = 0; i < 3; i++) {
        if (given[i] && vn_tensor_is_traced(given[i])) return NULL;
    }
    for (int i = 0; i < 3; i++) {
        if (given[i]) inputs[task.input_count++] = OP(contiguous, given[i]);
    }
    return run(s, VN_KERNEL_normalize, task, x->dtype, x->shape);
}

vn_tensor *vn_fused_top(vn_scope *s, vn_tensor *x, int axis, int64_t k, bool greatest) {
    enum { LEAST_LENGTH_FOR_EACH = 8 }; /* to keep more of a line, sorting it is faster */
    if (!has_kernel(s, x, VN_KERNEL_top) || k == 0 ||
        k > x->shape.sides[axis] / LEAST_LENGTH_FOR_EACH)
        return NULL;
    vn_tensor *lines = vn_scope_move_axis(s, OP(stop_gradient, x), axis, -1);
    if (!lines) return NULL;
    vn_shape shape = lines->shape;
    shape.sides[shape.rank - 1] = k;
    return vn_scope_move_axis(
        s, run(s, VN_KERNEL_top, (vn_task){&lines, 1, .top = {greatest}}, VN_INT64, shape), -1,
        axis);
}

static bool has_dense_rows(const vn_tensor *x) {
    return x->strides[x->shape.rank - 1] == 1 || vn_columns(x) == 1;
}

/* Whether a kernel that multiplies can take these operands, of which the last may be NULL. */
static bool multiplies(const vn_scope *s, vn_kernel_id kernel, vn_tensor *const *inputs,
                       int count) {
    if (!inputs[count - 1]) count--;
    for (int i = 0; i < count; i++) {
        if (!has_kernel(s, inputs[i], kernel) || vn_tensor_is_traced(inputs[i])) return false;
    }
    return vn_dtype_kind(inputs[0]->dtype) == VN_KIND_REAL && vn_host_fuses_products();
}

/* A copy of x with its last two axes swapped, whose rows start in different sets of the cache. */
static vn_tensor *staggered_transpose(vn_scope *s, vn_tensor *x) {
    enum { CACHE_LINE = 64 };
    const int64_t line = CACHE_LINE / (int64_t)vn_dtype_size(x->dtype);
    vn_tensor *swapped = vn_scope_move_axis(s, x, -1, -2);
    if (!swapped) return NULL;
    vn_shape shape = swapped->shape;
    shape.sides[shape.rank - 1] = (vn_pieces(vn_rows(x), line) | 1) * line;
    vn_tensor *copy =
        vn_scope_part(s, vn_scope_table(s, x->dtype, shape), shape.rank - 1, 0, vn_rows(x));
    return copy && vn_scope_check(s, vn_tensor_write(copy, swapped, s->err)) ? copy : NULL;
}

vn_tensor *vn_fused_attention(vn_scope *s, vn_tensor *queries, vn_tensor *keys, vn_tensor *values,
                              vn_tensor *mask, bool causal, vn_shape shape) {
    enum { FEWEST_QUERIES = 8 }; /* that repay the copy of the keys */
    vn_tensor *inputs[] = {queries, keys, values, mask};
    if (!multiplies(s, VN_KERNEL_attention, inputs, 4) || vn_rows(queries) < FEWEST_QUERIES)
        return NULL;
    if (mask && !has_dense_rows(mask)) return NULL; /* a copy would grow as the square */
    inputs[1] = staggered_transpose(s, keys);
    for (int i = 0; i < 3 && s->status == VN_OK; i++) {
        vn_shape sides = shape;
        sides.sides[shape.rank - 2] = vn_rows(inputs[i]);
        sides.sides[shape.rank - 1] = vn_columns(inputs[i]);
        inputs[i] =
            CALL(broadcast_to, TENSOR(has_dense_rows(inputs[i]) ? inputs[i] : OP(copy, inputs[i])),
                 SHAPE(sides));
    }
    return run(s, VN_KERNEL_attention, (vn_task){inputs, mask ? 4 : 3, .attention = {causal}},
               queries->dtype, shape);
}

/* Whether the kernel's padded planes are not much larger than the windows that they stand for. */
static bool suits_planes(const vn_windows *w) {
    enum { FEWEST_POSITIONS = 16 };
    for (int i = 0; i < w->rank; i++) {
        if (w->spread[i] != 1 || w->stride[i] > 2 * w->kernel[i]) return false;
        if ((w->kernel[i] - 1) * w->dilation[i] / w->stride[i] > w->output[i]) return false;
    }
    return w->rank <= 2 && w->output[0] * (w->rank == 2 ? w->output[1] : 1) >= FEWEST_POSITIONS;
}

vn_tensor *vn_fused_convolve(vn_scope *s, vn_tensor *x, vn_tensor *weight, vn_tensor *bias,
                             const vn_windows *w) {
    vn_tensor *inputs[] = {x, weight, bias};
    if (!multiplies(s, VN_KERNEL_convolve, inputs, 3) || !suits_planes(w)) return NULL;
    vn_task task = {inputs, bias ? 3 : 2, .convolve = {{1, 1}, {1, 1}}};
    vn_shape shape = {4, {x->shape.sides[0], weight->shape.sides[0], 1}};
    for (int i = 0, axis = 2 - w->rank; i < w->rank; i++, axis++) {
        task.convolve.stride[axis] = w->stride[i];
        task.convolve.dilation[axis] = w->dilation[i];
        task.convolve.before[axis] = w->before[i];
        shape.sides[2 + axis] = w->output[i];
    }
    for (int i = 0; i < task.input_count; i++) {
        inputs[i] = OP(contiguous, inputs[i]);
        if (i < 2 && w->rank == 1) inputs[i] = CALL(expand_dims, TENSOR(inputs[i]), INTEGER(2));
    }
    return run(s, VN_KERNEL_convolve, task, x->dtype, shape);
}
