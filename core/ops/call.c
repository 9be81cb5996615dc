/* The path of every op call. */
#include <stdlib.h>
#include <string.h>

#include "autograd/tape.h"
#include "ops/elementwise.h"
#include "ops/scope.h"

enum { FEW_INPUTS = 4 };

/* A call with the memory that it points into. */
typedef struct frame {
    vn_call call;
    vn_argument arguments[VN_MAX_PARAMETERS];
    vn_tensor **inputs; /* borrowed at first; the first `owned` are references of our own */
    int64_t owned;
    uint32_t unpromoted; /* a bit for each such input; none of them follows a list */
    vn_tensor *few_inputs[FEW_INPUTS];
} frame;

static bool accepts(const vn_parameter *parameter, vn_type type) {
    if (type == VN_TYPE_NONE) return parameter->flags & (VN_OPTIONAL | VN_NAMED);
    if (type == VN_TYPE_INTEGER && parameter->flags & VN_OR_INTEGER) return true;
    if (type == VN_TYPE_TENSOR && parameter->flags & VN_OR_TENSOR) return true;
    if (type == VN_TYPE_TEXT && parameter->flags & VN_OR_TEXT) return true;
    return type == parameter->type;
}

static bool is_well_formed(const vn_argument *argument) {
    switch (argument->type) {
    case VN_TYPE_TENSOR: return argument->tensor != NULL;
    case VN_TYPE_TENSORS:
        for (int64_t i = 0; i < argument->count; i++) {
            if (!argument->tensors || !argument->tensors[i]) return false;
        }
        return argument->count >= 0;
    case VN_TYPE_INTEGERS:
        return argument->count == 0 || (argument->count > 0 && argument->integers);
    case VN_TYPE_DTYPE: return vn_dtype_describe(argument->dtype) != NULL;
    case VN_TYPE_TEXT: return argument->text != NULL;
    default: return true;
    }
}

static vn_status take_arguments(frame *f, const vn_argument *arguments, int count, vn_error *err) {
    const vn_parameter *parameters = f->call.op->info.parameters;
    int i = 0;
    for (; parameters[i].name; i++) {
        vn_argument *argument = &f->arguments[i];
        if (i < count && arguments[i].type == VN_TYPE_TENSOR) {
            /* Copying the whole of what the caller has just stored in parts would stall. */
            *argument = (vn_argument){VN_TYPE_TENSOR, .tensor = arguments[i].tensor};
        } else {
            *argument = i < count ? arguments[i] : (vn_argument){.type = VN_TYPE_NONE};
        }
        if (accepts(&parameters[i], argument->type) && is_well_formed(argument)) continue;
        return VN_FAIL(err, VN_ERROR_TYPE, "argument '%s' is %s", parameters[i].name,
                       argument->type == VN_TYPE_NONE ? "missing" : "of the wrong type");
    }
    if (count <= i) return VN_OK;
    return VN_FAIL(err, VN_ERROR_TYPE, "%d arguments are too many: it takes at most %d", count, i);
}

static int64_t tensors_in(const vn_parameter *parameter, const vn_argument *argument) {
    if (argument->type != parameter->type) return 0;
    return argument->type == VN_TYPE_TENSORS ? argument->count : argument->type == VN_TYPE_TENSOR;
}

static vn_status gather_inputs(frame *f, vn_error *err) {
    const vn_parameter *parameters = f->call.op->info.parameters;
    int64_t count = 0;
    for (int i = 0; parameters[i].name; i++) count += tensors_in(&parameters[i], &f->arguments[i]);
    if (count > FEW_INPUTS) f->inputs = calloc((size_t)count, sizeof(vn_tensor *));
    if (!f->inputs) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for the list of operands");
    vn_task *task = &f->call.task;
    task->inputs = f->inputs;
    task->input_count = 0;
    f->unpromoted = 0;
    for (int i = 0; parameters[i].name; i++) {
        const vn_argument *argument = &f->arguments[i];
        const bool is_list = argument->type == VN_TYPE_TENSORS;
        for (int64_t j = 0; j < tensors_in(&parameters[i], argument); j++) {
            if (parameters[i].flags & VN_UNPROMOTED) f->unpromoted |= 1U << task->input_count;
            f->inputs[task->input_count++] = is_list ? argument->tensors[j] : argument->tensor;
        }
    }
    return VN_OK;
}

/* Where the call runs. Wide tensors that outlive their reference scope count as the CPU's. */
static vn_status find_device(frame *f, const vn_device **out, vn_error *err) {
    const vn_device *found = NULL;
    const bool in_reference = vn_reference_is_active();
    for (int64_t i = 0; i < f->call.task.input_count; i++) {
        const vn_tensor *x = f->inputs[i];
        if (!x->storage) f->call.has_placeholder = true;
        if (!x->storage || x->weak || in_reference) continue;
        const vn_device *home = vn_tensor_home(x);
        if (home == &vn_reference_device) home = &vn_cpu_device;
        if (found && found != home) {
            return VN_FAIL(err, VN_ERROR_DEVICE, "operands are on two devices, %s and %s",
                           found->name, home->name);
        }
        found = home;
    }
    *out = in_reference ? &vn_reference_device : found ? found : &vn_cpu_device;
    return VN_OK;
}

static bool is_unpromoted(const frame *f, int64_t input) {
    return input < VN_MAX_PARAMETERS && f->unpromoted >> input & 1;
}

/* The dtype that the weak inputs take, apart from the unpromoted ones. */
static vn_dtype common_dtype(const frame *f) {
    const int64_t count = f->call.task.input_count;
    if (!f->unpromoted) return vn_result_type(f->inputs, count);
    vn_tensor *promoted[VN_MAX_PARAMETERS];
    int64_t found = 0;
    for (int64_t i = 0; i < count && found < VN_MAX_PARAMETERS; i++) {
        if (!is_unpromoted(f, i)) promoted[found++] = f->inputs[i];
    }
    return found > 0 ? vn_result_type(promoted, found) : VN_BOOL;
}

static vn_status adapt_inputs(frame *f, vn_error *err) {
    const vn_op *op = f->call.op;
    const int64_t count = f->call.task.input_count;
    if (count == 0) return VN_OK;
    const vn_device *device = NULL;
    VN_TRY(find_device(f, &device, err));
    const vn_dtype common = common_dtype(f);
    for (; f->owned < count; f->owned++) {
        vn_tensor **slot = &f->inputs[f->owned];
        vn_tensor *x = *slot;
        if (x->weak) {
            const vn_dtype own = x->size == 0 ? VN_BOOL : x->dtype;
            VN_TRY(vn_weak_resolve(x, is_unpromoted(f, f->owned) ? own : common, device,
                                   op->compares, slot, err));
        } else if (op->is_view) {
            vn_tensor_retain(x);
        } else {
            VN_TRY(vn_reference_adapt(x, slot, err));
        }
    }
    f->call.dtype = f->inputs[0]->dtype;
    f->call.shape = f->inputs[0]->shape;
    return VN_OK;
}

/* In one piece gcc would use `rep stos`, whose start-up is a tenth of a small op. */
static void clear_task(vn_task *task) {
#pragma GCC unroll 8
    for (size_t at = 0; at < sizeof *task; at += 64) {
        memset((char *)task + at, 0, sizeof *task - at < 64 ? sizeof *task - at : 64);
    }
}

static vn_status frame_open(frame *f, const vn_op *op, bool as_list, const vn_argument *arguments,
                            int count, int origin, vn_error *err) {
    f->inputs = f->few_inputs;
    f->owned = 0;
    if (!op) return VN_FAIL(err, VN_ERROR_VALUE, "there is no such op");
    if (op->info.returns_list != as_list) {
        return VN_FAIL(err, VN_ERROR_TYPE, "%s is called through %s", op->info.name,
                       as_list ? "vn_op_call" : "vn_op_call_list");
    }
    if (origin != 0 && origin != 1) {
        return VN_FAIL(err, VN_ERROR_VALUE, "the origin is 0 or 1, not %d", origin);
    }
    f->call.op = op;
    f->call.arguments = f->arguments;
    f->call.origin = origin;
    f->call.has_placeholder = false;
    clear_task(&f->call.task);
    f->call.result_count = 1;
    VN_TRY(take_arguments(f, arguments, count, err));
    VN_TRY(gather_inputs(f, err));
    return adapt_inputs(f, err);
}

static void frame_close(frame *f) {
    for (int64_t i = 0; i < f->owned; i++) vn_tensor_release(f->inputs[i]);
    if (f->inputs != f->few_inputs) free(f->inputs);
}

vn_status vn_call_kernel(vn_call *call, vn_tensor **out, vn_error *err) {
    if (call->task.input_count == 0) __builtin_unreachable(); /* such ops have a `run` */
    const vn_device *device = vn_tensor_home(call->task.inputs[0]);
    bool has_elements = false;
    for (int i = 0; i < call->result_count; i++) {
        const vn_result *result = &call->results[i];
        VN_TRY(vn_tensor_new(device, result->dtype, &result->shape, &out[i], err));
        call->task.outputs[i] = out[i];
        has_elements |= out[i]->size > 0;
    }
    return has_elements ? device->backend->kernels[call->op->kernel](&call->task, err) : VN_OK;
}

static vn_status make_placeholders(const vn_call *call, vn_tensor **out, vn_error *err) {
    for (int i = 0; i < call->result_count; i++) {
        const vn_result *result = &call->results[i];
        VN_TRY(vn_tensor_placeholder(result->dtype, &result->shape, &out[i], err));
    }
    return VN_OK;
}

/* `out` has room for each result. It may be left with half-made ones, for the caller to release. */
static vn_status execute(vn_call *call, vn_tensor **out, vn_error *err) {
    const vn_op *op = call->op;
    if (op->rewrite) {
        vn_scope s;
        vn_scope_open(&s, err);
        VN_TRY(vn_scope_close(&s, op->rewrite(call, &s), out));
        if (*out) return VN_OK;
    }
    if (op->infer) VN_TRY(op->infer(call, err));
    if (call->has_placeholder) return make_placeholders(call, out, err);
    VN_TRY((op->run ? op->run : vn_call_kernel)(call, out, err));
    if (op->is_constant) return VN_OK;
    for (int i = 0; i < call->result_count; i++) call->task.outputs[i] = out[i];
    return vn_tape_record(op, &call->task, err);
}

static vn_status execute_several(vn_call *call, vn_tensor_list *out, vn_error *err) {
    VN_TRY(vn_tensor_list_new(VN_MAX_OUTPUTS, out, err));
    VN_TRY(execute(call, out->items, err));
    out->count = call->result_count;
    return VN_OK;
}

/* Whether this is an elementwise op on like operands, with nothing to adapt, rewrite or record. */
static bool is_plain(const vn_op *op, const vn_argument *arguments, int count) {
    if (op->kernel != VN_KERNEL_map || count != vn_maps[op->map].arity) return false;
    for (int i = 0; i < count; i++) {
        if (arguments[i].type != VN_TYPE_TENSOR) return false;
        const vn_tensor *x = arguments[i].tensor, *first = arguments[0].tensor;
        if (!x || !x->storage || x->weak || x->trace) return false;
        if (x->dtype != first->dtype || vn_tensor_home(x) != vn_tensor_home(first)) return false;
        if (vn_tensor_home(x) == &vn_reference_device || x->size == 0) return false;
        if (!vn_shape_equal(&x->shape, &first->shape)) return false;
    }
    return vn_map_keeps_dtype(op->map, arguments[0].tensor->dtype) && !vn_reference_is_active();
}

/* The other steps would take as long again as a small op does. */
static vn_status run_plain(const vn_op *op, const vn_argument *arguments, int count,
                           vn_tensor **out, vn_error *err) {
    vn_tensor *inputs[VN_MAX_ARITY], *x = arguments[0].tensor;
    for (int i = 0; i < count; i++) inputs[i] = arguments[i].tensor;
    const vn_device *device = vn_tensor_home(x);
    vn_task task;
    clear_task(&task);
    task.inputs = inputs;
    task.input_count = count;
    task.map = (vn_map_task){op->map, x->dtype};
    VN_TRY(vn_tensor_new(device, vn_map_result_dtype(op->map, x->dtype), &x->shape, &task.output,
                         err));
    const vn_status status = device->backend->kernels[VN_KERNEL_map](&task, err);
    if (status == VN_OK) {
        *out = task.output;
    } else {
        vn_tensor_release(task.output);
    }
    return status;
}

vn_status vn_op_call(const vn_op *op, const vn_argument *arguments, int count, int origin,
                     vn_tensor **out, vn_error *err) {
    *out = NULL;
    if (op && (origin == 0 || origin == 1) && is_plain(op, arguments, count)) {
        return run_plain(op, arguments, count, out, err);
    }
    frame f;
    vn_tensor *result = NULL;
    vn_status status = frame_open(&f, op, false, arguments, count, origin, err);
    if (status == VN_OK) status = execute(&f.call, &result, err);
    frame_close(&f);
    if (status == VN_OK) {
        *out = result;
    } else {
        vn_tensor_release(result);
    }
    return status;
}

vn_status vn_op_call_list(const vn_op *op, const vn_argument *arguments, int count, int origin,
                          vn_tensor_list *out, vn_error *err) {
    *out = (vn_tensor_list){0};
    frame f;
    vn_status status = frame_open(&f, op, true, arguments, count, origin, err);
    if (status == VN_OK) status = (op->expand ? op->expand : execute_several)(&f.call, out, err);
    frame_close(&f);
    if (status != VN_OK) vn_tensor_list_release(out);
    return status;
}
