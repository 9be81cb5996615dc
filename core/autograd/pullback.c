/* The backward pass over a closed tape. */

#include "autograd/tape.h"
#include "ops/scope.h"

typedef struct pass {
    const vn_tape *tape;
    vn_tensor_list sums; /* for each entry, the gradient of its output so far; NULL for zero */
    vn_error *err;
} pass;

/* Undoes broadcasting and promotion. */
static vn_tensor *fit_to_input(vn_scope *s, vn_tensor *g, const vn_tensor *x) {
    if (!g) return NULL;
    const bool drops_imaginary = vn_dtype_is_complex(g->dtype) && !vn_dtype_is_complex(x->dtype);
    if (!vn_shape_equal(&g->shape, &x->shape)) {
        const int added = g->shape.rank - x->shape.rank;
        uint32_t axes = 0;
        for (int axis = 0; axis < g->shape.rank; axis++) {
            const bool stretched =
                axis < added || x->shape.sides[axis - added] != g->shape.sides[axis];
            axes |= (uint32_t)stretched << axis;
        }
        int64_t room[VN_MAX_RANK];
        g = CALL(sum, TENSOR(g), vn_axes_argument(axes, room));
        g = CALL(reshape, TENSOR(g), SHAPE(x->shape));
    }
    return vn_scope_convert(s, drops_imaginary ? OP(real, g) : g, x->dtype);
}

/* Adds g to the gradient of the entry at `at`, and closes the scope. The sum of many half-precision
 * contributions is kept in float32. */
static vn_status contribute(pass *p, vn_scope *s, int64_t at, vn_tensor *g) {
    vn_tensor **sum = &p->sums.items[at];
    g = fit_to_input(s, g, vn_tape_entry_value(p->tape->entries[at]));
    if (g && *sum) g = OP(add, vn_scope_convert(s, *sum, vn_dtype_arithmetic(g->dtype)), g);
    vn_tensor *total = NULL;
    VN_TRY(vn_scope_close(s, g, &total));
    if (!total) return VN_OK;
    vn_tensor_release(*sum);
    *sum = total;
    return VN_OK;
}

/* Takes in a gradient for x that came from outside the core. */
static vn_tensor *admit(vn_scope *s, vn_tensor *g, vn_tensor *x, const char *what) {
    if (!g) return NULL;
    if (!vn_scope_check(s, vn_tensor_check_data(g, s->err))) return NULL;
    if (!vn_shape_equal(&g->shape, &x->shape)) {
        return FAIL(VN_ERROR_SHAPE, "%s has shape %s, but must have %s", what,
                    vn_shape_text(&g->shape).text, vn_shape_text(&x->shape).text);
    }
    if (vn_dtype_is_complex(g->dtype) && !vn_dtype_is_complex(x->dtype)) {
        return FAIL(VN_ERROR_TYPE, "%s is %s, but must be real", what, vn_dtype_name(g->dtype));
    }
    vn_tensor *strong = NULL;
    vn_scope_check(s, vn_weak_beside(g, x, false, &strong, s->err));
    return vn_scope_hold(s, strong);
}

static vn_status pull_through_op(pass *p, const vn_step *step, vn_tensor *const *g) {
    const vn_op *op = step->op;
    for (int64_t i = 0; i < step->task.input_count; i++) {
        const int64_t at = vn_tape_find(p->tape, step->inputs[i]);
        if (at < 0) continue;
        if (op && !op->vjp && !op->list_vjp) {
            return VN_FAIL(p->err, VN_ERROR_VALUE, "%s has no gradient", op->info.name);
        }
        vn_scope s;
        vn_scope_open(&s, p->err);
        vn_tensor *share = !op       ? *g
                           : op->vjp ? op->vjp(&s, &step->task, *g, i)
                                     : op->list_vjp(&s, &step->task, g, i);
        VN_TRY(contribute(p, &s, at, share));
    }
    return VN_OK;
}

static vn_status pull_through_custom(pass *p, vn_step *step, vn_tensor *g) {
    const vn_tensor_list inputs = {step->task.input_count, step->inputs};
    vn_tensor_list gradients;
    VN_TRY(vn_tensor_list_new(inputs.count, &gradients, p->err));
    vn_status status =
        step->backward(step->context, g, step->task.output, &inputs, gradients.items, p->err);
    for (int64_t i = 0; i < inputs.count && status == VN_OK; i++) {
        const int64_t at = vn_tape_find(p->tape, inputs.items[i]);
        if (at < 0) continue;
        vn_scope s;
        vn_scope_open(&s, p->err);
        vn_tensor *admitted = admit(&s, gradients.items[i], inputs.items[i], "a custom gradient");
        status = contribute(p, &s, at, admitted);
    }
    vn_tensor_list_release(&gradients);
    return status;
}

/* Passes the gradients of a step's outputs, the first of which is at `at`, on to its inputs. */
static vn_status pull_through(pass *p, int64_t at) {
    vn_step *step = p->tape->entries[at].step;
    vn_scope s;
    vn_scope_open(&s, p->err);
    vn_tensor *g[VN_MAX_OUTPUTS] = {NULL};
    bool has_upstream = false;
    for (int i = 0; i < vn_task_output_count(&step->task); i++) {
        vn_tensor *sum = vn_scope_hold(&s, p->sums.items[at + i]);
        p->sums.items[at + i] = NULL;
        g[i] = vn_scope_convert(&s, sum, step->task.outputs[i]->dtype);
        has_upstream |= g[i] != NULL;
    }
    if (has_upstream && s.status == VN_OK) {
        vn_scope_check(&s, step->backward ? pull_through_custom(p, step, *g)
                                          : pull_through_op(p, step, g));
    }
    return vn_scope_close(&s, NULL, g);
}

static vn_status propagate(pass *p, vn_tensor *output, vn_tensor *upstream) {
    const int64_t last = vn_tape_find(p->tape, output);
    vn_scope s;
    vn_scope_open(&s, p->err);
    vn_tensor *seed = admit(&s, upstream, output, "the upstream gradient");
    if (last < 0) return vn_scope_close(&s, NULL, &seed);
    VN_TRY(contribute(p, &s, last, seed));
    for (int64_t at = last; at >= 0; at--) {
        const vn_tape_entry entry = p->tape->entries[at];
        if (entry.output == 0 && !entry.is_watch) VN_TRY(pull_through(p, at));
    }
    return VN_OK;
}

/* Each gradient is a fresh dense tensor: a sum may be a view of the upstream or of another sum. */
static vn_status collect(const pass *p, bool has_data, vn_tensor_list *gradients) {
    VN_TRY(vn_tensor_list_new(p->tape->watches, gradients, p->err));
    vn_tensor **out = gradients->items;
    for (int64_t at = 0; at < p->tape->count; at++) {
        if (!p->tape->entries[at].is_watch) continue;
        vn_tensor *x = vn_tape_entry_value(p->tape->entries[at]), *sum = p->sums.items[at];
        if (!has_data) {
            VN_TRY(vn_tensor_placeholder(x->dtype, &x->shape, out++, p->err));
            continue;
        }
        const vn_argument arguments[] = {TENSOR(sum ? sum : x), DTYPE(x->dtype)};
        VN_TRY(
            vn_op_call(sum ? &vn_op_convert : &vn_op_zeros_like, arguments, 2, 0, out++, p->err));
    }
    return VN_OK;
}

vn_status vn_tape_pullback(vn_tape *tape, vn_tensor *output, vn_tensor *upstream,
                           vn_tensor_list *gradients, vn_error *err) {
    *gradients = (vn_tensor_list){0};
    if (!tape) return VN_FAIL(err, VN_ERROR_TYPE, "the tape is NULL");
    VN_TRY(vn_tensor_check_given(output, err));
    VN_TRY(vn_tensor_check_given(upstream, err));
    if (tape->is_open) return VN_FAIL(err, VN_ERROR_VALUE, "the tape is still open");
    pass p = {.tape = tape, .err = err};
    VN_TRY(vn_tensor_list_new(tape->count, &p.sums, err));
    const bool has_data = output->storage && upstream->storage;
    vn_status status = has_data ? propagate(&p, output, upstream) : VN_OK;
    if (status == VN_OK) status = collect(&p, has_data, gradients);
    vn_tensor_list_release(&p.sums);
    if (status != VN_OK) vn_tensor_list_release(gradients);
    return status;
}
