/* Opening tapes, and recording steps on them. */
#include "autograd/tape.h"

#include <stdlib.h>

static _Thread_local vn_tape *innermost;
static atomic_uint_fast64_t last_number;

vn_status vn_tape_open(vn_tape **out, vn_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for a tape");
    (*out)->outer = innermost;
    (*out)->is_open = true;
    innermost = *out;
    return VN_OK;
}

void vn_tape_close(vn_tape *tape) {
    for (vn_tape **link = &innermost; *link; link = &(*link)->outer) {
        if (*link != tape) continue;
        *link = tape->outer;
        tape->is_open = false;
        return;
    }
}

static void hold(vn_tensor *x) {
    vn_tensor_retain(x);
    if (x->storage) atomic_fetch_add(&x->storage->holds, 1);
}

static void let_go(vn_tensor *x) {
    if (x->storage) atomic_fetch_sub(&x->storage->holds, 1);
    vn_tensor_release(x);
}

static void step_release(vn_step *step) {
    if (atomic_fetch_sub(&step->references, 1) != 1) return;
    for (int64_t i = 0; i < step->task.input_count; i++) let_go(step->inputs[i]);
    for (int i = vn_task_output_count(&step->task); i-- > 0;) let_go(step->task.outputs[i]);
    free(step);
}

void vn_tape_release(vn_tape *tape) {
    if (!tape) return;
    vn_tape_close(tape);
    for (int64_t i = 0; i < tape->count; i++) step_release(tape->entries[i].step);
    free(tape->entries);
    free(tape);
}

int64_t vn_tape_find(const vn_tape *tape, const vn_tensor *x) {
    if (x->trace == 0) return -1;
    int64_t low = 0, high = tape->count;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        const vn_tape_entry entry = tape->entries[middle];
        const uint64_t number = entry.step->number + (uint64_t)entry.output;
        if (number == x->trace) return middle;
        if (number < x->trace) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return -1;
}

bool vn_tensor_is_traced(const vn_tensor *x) {
    for (const vn_tape *tape = innermost; tape; tape = tape->outer) {
        if (vn_tape_find(tape, x) >= 0) return true;
    }
    return false;
}

static bool traces_an_input(const vn_tape *tape, const vn_task *task) {
    for (int64_t i = 0; i < task->input_count; i++) {
        if (vn_tape_find(tape, task->inputs[i]) >= 0) return true;
    }
    return false;
}

static vn_step *step_new(const vn_step *model) {
    const int64_t count = model->task.input_count;
    vn_step *step = malloc(sizeof *step + (size_t)count * sizeof(vn_tensor *));
    if (!step) return NULL;
    *step = *model;
    atomic_init(&step->references, 1);
    step->number = atomic_fetch_add(&last_number, VN_MAX_OUTPUTS) + 1;
    for (int64_t i = 0; i < count; i++) {
        step->inputs[i] = model->task.inputs[i];
        hold(step->inputs[i]);
    }
    step->task.inputs = step->inputs;
    for (int i = 0; i < vn_task_output_count(&step->task); i++) {
        vn_tensor *output = step->task.outputs[i];
        if (vn_dtype_is_floating(output->dtype)) output->trace = step->number + (uint64_t)i;
        hold(output);
    }
    return step;
}

static bool append(vn_tape *tape, vn_step *step, bool is_watch) {
    if (tape->count + VN_MAX_OUTPUTS > tape->capacity) {
        const int64_t capacity = vn_max(16, 2 * tape->capacity);
        vn_tape_entry *entries = realloc(tape->entries, (size_t)capacity * sizeof *entries);
        if (!entries) return false;
        tape->entries = entries;
        tape->capacity = capacity;
    }
    for (int i = 0; i < vn_task_output_count(&step->task); i++) {
        atomic_fetch_add(&step->references, 1);
        tape->entries[tape->count++] = (vn_tape_entry){step, i, is_watch};
    }
    tape->watches += is_watch;
    return true;
}

/* `watcher`, if any, records the step even though it traces none of its inputs. */
static vn_status record(const vn_step *model, vn_tape *watcher, vn_error *err) {
    vn_step *step = NULL;
    bool recorded = true;
    for (vn_tape *tape = innermost; tape && recorded; tape = tape->outer) {
        if (tape != watcher && !traces_an_input(tape, &model->task)) continue;
        if (!step) step = step_new(model);
        recorded = step && append(tape, step, tape == watcher);
    }
    if (step) step_release(step);
    return recorded ? VN_OK : VN_FAIL(err, VN_ERROR_MEMORY, "no memory to record on the tape");
}

static bool has_floating_output(const vn_task *task) {
    for (int i = 0; i < vn_task_output_count(task); i++) {
        if (vn_dtype_is_floating(task->outputs[i]->dtype)) return true;
    }
    return false;
}

vn_status vn_tape_record(const vn_op *op, const vn_task *task, vn_error *err) {
    if (!innermost || !has_floating_output(task)) return VN_OK;
    return record(&(vn_step){.op = op, .task = *task}, NULL, err);
}

/* Records `model` with a new header over the elements of `value` as its output. */
static vn_status record_stand_in(vn_step *model, const vn_tensor *value, vn_tape *watcher,
                                 vn_tensor **out, vn_error *err) {
    VN_TRY(vn_tensor_alias(value, &model->task.output, err));
    const vn_status status =
        vn_dtype_is_floating(value->dtype) ? record(model, watcher, err) : VN_OK;
    if (status == VN_OK) {
        *out = model->task.output;
    } else {
        vn_tensor_release(model->task.output);
    }
    return status;
}

vn_status vn_tape_watch(vn_tape *tape, vn_tensor *x, vn_tensor **out, vn_error *err) {
    *out = NULL;
    VN_TRY(vn_tensor_check_given(x, err));
    if (!tape || !tape->is_open) return VN_FAIL(err, VN_ERROR_VALUE, "the tape is closed");
    if (!vn_dtype_is_floating(x->dtype)) {
        return VN_FAIL(err, VN_ERROR_TYPE, "%s has no gradient", vn_dtype_name(x->dtype));
    }
    vn_step model = {.task = {.inputs = &x, .input_count = 1}};
    return record_stand_in(&model, x, tape, out, err);
}

vn_status vn_custom_gradient(vn_tensor *output, const vn_tensor_list *inputs, vn_backward backward,
                             void *context, vn_tensor **out, vn_error *err) {
    *out = NULL;
    VN_TRY(vn_tensor_check_given(output, err));
    for (int64_t i = 0; i < inputs->count; i++)
        VN_TRY(vn_tensor_check_given(inputs->items[i], err));
    if (vn_tensor_is_traced(output)) {
        return VN_FAIL(err, VN_ERROR_VALUE,
                       "the function uses a traced tensor that is not one of its arguments, whose "
                       "gradient would be lost; pass it as an argument");
    }
    vn_step model = {
        .backward = backward,
        .context = context,
        .task = {.inputs = inputs->items, .input_count = inputs->count},
    };
    return record_stand_in(&model, output, NULL, out, err);
}
