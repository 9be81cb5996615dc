/* The checks before a comparison, and the report after it. */
#include "vernier/compare.h"

#include <float.h>

#include "compare/task.h"
#include "ops/scope.h"
#include "tensor/transfer.h"

static vn_status check_limit(const char *name, double value, bool may_be_infinite, vn_error *err) {
    if (value >= 0 && (may_be_infinite || isfinite(value))) return VN_OK;
    return VN_FAIL(err, VN_ERROR_VALUE, "%s must be %s0 or more, not %g", name,
                   may_be_infinite ? "" : "finite and ", value);
}

static vn_status check_operands(const vn_tensor *expected, const vn_tensor *actual,
                                const vn_tolerance *tolerance, vn_error *err) {
    if (!tolerance) return VN_FAIL(err, VN_ERROR_TYPE, "the tolerance is NULL");
    VN_TRY(vn_tensor_check_data(expected, err));
    VN_TRY(vn_tensor_check_data(actual, err));
    /* A setting that was ignored here could let a wrong value pass. */
    for (size_t i = 0; i < sizeof tolerance->reserved / sizeof *tolerance->reserved; i++) {
        if (tolerance->reserved[i] == 0) continue;
        return VN_FAIL(err, VN_ERROR_VALUE,
                       "the tolerance is not initialised, or is for a later version of vernier");
    }
    VN_TRY(check_limit("rtol", tolerance->rtol, false, err));
    VN_TRY(check_limit("atol", tolerance->atol, true, err));
    return check_limit("ulps", tolerance->ulps, false, err);
}

/* Wide tensors are judged as they round. */
static const vn_device *judging_device(const vn_tensor *x) {
    return vn_tensor_home(x) == &vn_reference_device ? &vn_cpu_device : vn_tensor_home(x);
}

static vn_tensor *move(vn_scope *s, vn_tensor *x, const vn_device *device) {
    vn_tensor *moved = NULL;
    if (x && s->status == VN_OK) vn_scope_check(s, vn_tensor_move(x, device, &moved, s->err));
    return vn_scope_hold(s, moved);
}

static vn_tensor *beside(vn_scope *s, vn_tensor *x, vn_tensor *other, const vn_device *device) {
    vn_tensor *strong = NULL;
    if (s->status == VN_OK) vn_scope_check(s, vn_weak_beside(x, other, true, &strong, s->err));
    return move(s, vn_scope_hold(s, strong), device);
}

/* A weak operand has no dtype to differ in, except that a boolean is not a number. */
static bool dtypes_agree(const vn_tensor *expected, const vn_tensor *actual) {
    if (!expected->weak && !actual->weak) return expected->dtype == actual->dtype;
    return expected->size == 0 || (expected->dtype == VN_BOOL) == (actual->dtype == VN_BOOL);
}

static vn_tensor *prepare_atol(vn_scope *s, vn_tensor *atol, const vn_tensor *actual) {
    if (!vn_scope_check(s, vn_tensor_check_data(atol, s->err)) ||
        !vn_scope_check(s, vn_shape_check_stretch(&atol->shape, &actual->shape, s->err))) {
        return NULL;
    }
    if (atol->dtype == VN_BOOL || vn_dtype_is_complex(atol->dtype)) {
        return FAIL(VN_ERROR_TYPE, "atol must be real, not %s", vn_dtype_name(atol->dtype));
    }
    if (atol->size == 0) return atol;
    vn_scalar value;
    double number = 0;
    if (!vn_scope_item(s, OP(min, atol), &value) ||
        !vn_scope_check(s, vn_scalar_store(value, VN_FLOAT64, &number, s->err)) ||
        !vn_scope_check(s, check_limit("every element of atol", number, true, s->err))) {
        return NULL;
    }
    return move(s, atol, vn_tensor_home(actual));
}

static vn_status read_element(const vn_tensor *x, const vn_shape *shape, const int64_t *index,
                              vn_scalar *value, vn_element *element, vn_error *err) {
    int64_t strides[VN_MAX_RANK], offset = 0;
    vn_tensor_broadcast_strides(x, shape, strides);
    for (int axis = 0; axis < shape->rank; axis++) offset += index[axis] * strides[axis];
    VN_TRY(vn_tensor_read(x, offset, value, err));
    return vn_scalar_store(*value, x->dtype, element, err);
}

static vn_status describe_worst(const vn_compare_task *task, vn_element_report *worst,
                                vn_error *err) {
    const vn_shape *shape = &task->actual->shape;
    int64_t position = task->tally.worst;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        worst->index[axis] = position % shape->sides[axis];
        position /= shape->sides[axis];
    }
    vn_limits limits = task->limits;
    vn_element expected, actual;
    if (task->atol) {
        vn_scalar atol;
        VN_TRY(read_element(task->atol, shape, worst->index, &atol, &actual, err));
        limits.atol = number_at(task->atol->dtype, &actual).re * task->atol_scale;
    }
    VN_TRY(read_element(task->expected, shape, worst->index, &worst->expected, &expected, err));
    VN_TRY(read_element(task->actual, shape, worst->index, &worst->actual, &actual, err));
    const vn_judgement judgement =
        judge_elements(&limits, task->expected->dtype, &expected, task->actual->dtype, &actual);
    worst->abs = judgement.abs;
    worst->rel = judgement.rel;
    worst->ulps = judgement.ulps;
    worst->allowed = judgement.allowed;
    return VN_OK;
}

static vn_status judge_all(vn_compare_task *task, const vn_tolerance *tolerance, vn_comparison *out,
                           vn_error *err) {
    const vn_backend *backend = vn_tensor_home(task->actual)->backend;
    double scale = 1;
    if (tolerance->scale_atol) VN_TRY(backend->mean_magnitude(task->expected, &scale, err));
    scale = fmin(scale, 1);
    task->atol_scale = fmax(scale, DBL_TRUE_MIN); /* an infinite atol stays infinite */
    out->atol = isinf(tolerance->atol) ? tolerance->atol : tolerance->atol * scale;
    task->limits = (vn_limits){tolerance->rtol,      out->atol,
                               tolerance->ulps,      tolerance->strict,
                               tolerance->nan_equal, tolerance->signed_zero,
                               task->atol != NULL};
    task->tally = tally_new();
    VN_TRY(backend->compare(task, err));

    const vn_tally *tally = &task->tally;
    out->verdict = tally->mismatches ? VN_VALUES_DIFFER : VN_MATCH;
    out->mismatches = tally->mismatches;
    out->unconstrained = tally->unconstrained;
    out->judged = out->size - tally->unconstrained;
    out->max_abs = tally->max_abs;
    out->max_rel = tally->max_rel;
    out->max_ulps = tally->max_ulps;
    out->max_share = tally->max_share;
    out->has_worst = tally->worst >= 0;
    return out->has_worst ? describe_worst(task, &out->worst, err) : VN_OK;
}

/* Turns a match into VN_INCONCLUSIVE if too little stands behind it. A weak atol was typed in
 * element by element, so it is taken at its word, as a single number is. */
static void weigh(vn_scope *s, vn_compare_task task, const vn_tensor *atol, vn_comparison *out) {
    if (out->judged == 0) out->verdict = VN_INCONCLUSIVE;
    if (out->judged == 0 || !atol || atol->weak || !vn_compare_needs_weighing(&task)) return;
    task.expected = move(s, (vn_tensor *)task.expected, &vn_cpu_device);
    task.actual = move(s, (vn_tensor *)task.actual, &vn_cpu_device);
    task.atol = move(s, (vn_tensor *)task.atol, &vn_cpu_device);
    if (s->status != VN_OK) return;
    const vn_evidence evidence = vn_compare_weigh(&task, atol->storage->term_size);
    out->judged -= evidence.doubtful;
    if (!evidence.is_enough) out->verdict = VN_INCONCLUSIVE;
}

typedef struct request {
    bool wants_verdicts, weighs;
} request;

/* Gives the tensor of verdicts when one is wanted. */
static vn_tensor *compare(vn_scope *s, vn_tensor *expected, vn_tensor *actual,
                          const vn_tolerance *tolerance, vn_comparison *out, request asked) {
    const vn_device *device = judging_device(actual->weak ? expected : actual);
    vn_compare_task task = {0};
    task.expected = beside(s, expected, actual, device);
    task.actual = beside(s, actual, expected, device);
    if (!task.expected || !task.actual) return NULL;
    out->expected_dtype = task.expected->dtype;
    out->actual_dtype = task.actual->dtype;
    out->expected_shape = expected->shape;
    out->actual_shape = actual->shape;
    out->size = actual->size;
    out->atol = tolerance->atol;
    if (!vn_shape_equal(&expected->shape, &actual->shape)) {
        out->verdict = VN_SHAPES_DIFFER;
    } else if (!tolerance->ignore_dtype && !dtypes_agree(expected, actual)) {
        out->verdict = VN_DTYPES_DIFFER;
        out->expected_dtype = expected->dtype;
        out->actual_dtype = actual->dtype;
    }
    if (out->verdict != VN_MATCH) return NULL;
    if (tolerance->atol_tensor) task.atol = prepare_atol(s, tolerance->atol_tensor, task.actual);
    if (asked.wants_verdicts && s->status == VN_OK) {
        vn_scope_check(s, vn_tensor_new(device, VN_BOOL, &actual->shape, &task.passed, s->err));
        task.passed = vn_scope_hold(s, task.passed);
    }
    if (s->status != VN_OK || actual->size == 0) return task.passed;
    const bool is_judged = vn_scope_check(s, judge_all(&task, tolerance, out, s->err));
    if (is_judged && asked.weighs && out->verdict == VN_MATCH) {
        weigh(s, task, tolerance->atol_tensor, out);
    }
    return task.passed;
}

static vn_status run(vn_tensor *expected, vn_tensor *actual, const vn_tolerance *tolerance,
                     bool weighs, vn_comparison *out, vn_tensor **passed, vn_error *err) {
    *out = (vn_comparison){.verdict = VN_MATCH};
    vn_tensor *verdicts = NULL;
    vn_status status = check_operands(expected, actual, tolerance, err);
    if (status == VN_OK) {
        vn_scope s;
        vn_scope_open(&s, err);
        const request asked = {passed != NULL, weighs};
        status =
            vn_scope_close(&s, compare(&s, expected, actual, tolerance, out, asked), &verdicts);
    }
    if (status != VN_OK) out->verdict = VN_VALUES_DIFFER; /* a failed call never reads as a match */
    if (passed) *passed = verdicts;
    return status;
}

vn_status vn_compare(vn_tensor *expected, vn_tensor *actual, const vn_tolerance *tolerance,
                     vn_comparison *out, vn_tensor **passed, vn_error *err) {
    return run(expected, actual, tolerance, true, out, passed, err);
}

vn_status vn_compare_elements(vn_tensor *expected, vn_tensor *actual, const vn_tolerance *tolerance,
                              vn_comparison *out, vn_tensor **passed, vn_error *err) {
    return run(expected, actual, tolerance, false, out, passed, err);
}
