/* Reading and checking the arguments of composed ops. composed.h has the contracts. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "ops/composed/composed.h"
#include "tensor/transfer.h"

static bool is_input(const vn_call *call, int parameter) {
    return call->op->info.parameters[parameter].type == VN_TYPE_TENSOR &&
           vn_call_has(call, parameter);
}

vn_tensor *vn_call_tensor(const vn_call *call, int parameter) {
    int input = 0;
    for (int i = 0; i < parameter; i++) input += is_input(call, i);
    return is_input(call, parameter) ? call->task.inputs[input] : NULL;
}

bool vn_call_lacks_rank(vn_call *call) {
    for (int64_t i = 0; i < call->task.input_count; i++) {
        if (call->task.inputs[i]->shape.rank != VN_UNKNOWN) continue;
        call->shape.rank = VN_UNKNOWN;
        return true;
    }
    return false;
}

vn_dtype vn_call_common_dtype(const vn_call *call) {
    vn_dtype dtype = VN_BOOL;
    const vn_parameter *parameters = call->op->info.parameters;
    for (int i = 0; parameters[i].name; i++) {
        if (is_input(call, i) && !(parameters[i].flags & VN_UNPROMOTED))
            dtype = vn_dtype_promote(dtype, vn_call_tensor(call, i)->dtype);
    }
    return dtype;
}

void vn_call_use_floating(vn_call *call) {
    const vn_dtype dtype = vn_call_common_dtype(call);
    call->dtype = vn_dtype_is_floating(dtype) ? dtype : VN_FLOAT64;
}

bool vn_scope_use_real(vn_scope *s, vn_call *call) {
    vn_call_use_floating(call);
    return vn_scope_require_ordered(s, call->dtype);
}

bool vn_scope_require_ordered(vn_scope *s, vn_dtype dtype) {
    REQUIRE(!vn_dtype_is_complex(dtype), VN_ERROR_TYPE, "not defined for %s", vn_dtype_name(dtype));
    return true;
}

bool vn_scope_require_integers(vn_scope *s, const vn_tensor *x, const char *name) {
    REQUIRE(vn_dtype_is_integer(x->dtype) || x->size == 0, VN_ERROR_TYPE,
            "%s must be integers, not %s", name, vn_dtype_name(x->dtype));
    return true;
}

bool vn_scope_require_shape(vn_scope *s, const vn_tensor *x, const char *name, vn_shape shape) {
    REQUIRE(!x || vn_shape_unify(&shape, &x->shape), VN_ERROR_SHAPE,
            "%s must have shape %s, not %s", name, vn_shape_text(&shape).text, SHAPE_TEXT(x));
    return true;
}

bool vn_scope_require_rising(vn_scope *s, vn_tensor *x, const char *name) {
    if (!x) return false;
    vn_tensor *later = vn_scope_part(s, x, 0, 1, x->size - 1);
    vn_tensor *rises = OP(less_equal, vn_scope_part(s, x, 0, 0, x->size - 1), later);
    const bool is_rising = vn_scope_read(s, OP(all, rises));
    REQUIRE(is_rising, VN_ERROR_VALUE, "%s must be in rising order, with no NaN", name);
    return true;
}

vn_tensor *vn_scope_values_for(vn_scope *s, vn_tensor *values, const vn_tensor *x) {
    REQUIRE(vn_dtype_is_complex(x->dtype) || !vn_dtype_is_complex(values->dtype), VN_ERROR_TYPE,
            "%s cannot be written into %s", vn_dtype_name(values->dtype), vn_dtype_name(x->dtype));
    return values->dtype == x->dtype ? values : CALL(astype, TENSOR(values), DTYPE(x->dtype));
}

static const char *name_of(const vn_call *call, int parameter) {
    return call->op->info.parameters[parameter].name;
}

double vn_scope_real(vn_scope *s, const vn_call *call, int parameter, double otherwise) {
    double value = otherwise;
    if (s->status == VN_OK && vn_call_has(call, parameter))
        s->status = vn_scalar_store(call->arguments[parameter].scalar, VN_FLOAT64, &value, s->err);
    REQUIRE(!isnan(value), VN_ERROR_VALUE, "%s must not be NaN", name_of(call, parameter));
    return value;
}

int vn_scope_word(vn_scope *s, const vn_call *call, int parameter, const char *const *words) {
    if (call->arguments[parameter].type != VN_TYPE_TEXT || s->status != VN_OK) return 0;
    const char *given = call->arguments[parameter].text;
    char choices[512] = "";
    for (int i = 0; words[i]; i++) {
        if (strcmp(given, words[i]) == 0) return i;
        const size_t used = strlen(choices);
        const char *separator = i == 0 ? "" : words[i + 1] ? ", " : " or ";
        snprintf(choices + used, sizeof choices - used, "%s\"%s\"", separator, words[i]);
    }
    s->status = VN_FAIL(s->err, VN_ERROR_VALUE, "%s is %s, not \"%.64s\"", name_of(call, parameter),
                        choices, given);
    return 0;
}

int vn_scope_axis(vn_scope *s, const vn_call *call, int parameter, int otherwise, int rank) {
    const int64_t given =
        vn_call_integer(call, parameter, otherwise < 0 ? otherwise : otherwise + call->origin);
    int axis = 0;
    if (s->status == VN_OK) s->status = vn_axis_resolve(given, rank, call->origin, &axis, s->err);
    return s->status == VN_OK && rank != VN_UNKNOWN ? axis : 0;
}

/* The elements of the argument in any dtype, on the CPU. */
static vn_tensor *as_given(vn_scope *s, const vn_call *call, int parameter) {
    const vn_argument *argument = &call->arguments[parameter];
    if (argument->type == VN_TYPE_TENSOR) {
        vn_tensor *moved = NULL;
        if (vn_scope_check(s, vn_tensor_check_data(argument->tensor, s->err)))
            s->status = vn_tensor_move(argument->tensor, &vn_cpu_device, &moved, s->err);
        return vn_scope_hold(s, moved);
    }
    if (argument->type == VN_TYPE_SCALAR) {
        vn_tensor *number = vn_scope_table(s, VN_FLOAT64, (vn_shape){0});
        if (number) *(double *)number->data = vn_scope_real(s, call, parameter, 0);
        return number;
    }
    const vn_integers list = vn_call_integers(call, parameter);
    const vn_shape shape = {argument->type == VN_TYPE_INTEGERS, {list.count}};
    vn_tensor *table = vn_scope_table(s, VN_INT64, shape);
    for (int64_t i = 0; table && i < list.count; i++) ((int64_t *)table->data)[i] = list.items[i];
    return table;
}

static bool holds_whole_numbers(const vn_tensor *x) {
    if (vn_dtype_is_integer(x->dtype) || x->size == 0) return true;
    if (!x->weak || x->dtype != VN_FLOAT64) return false;
    const double *values = (const double *)x->data; /* a Lua list may hold 2^3, say */
    for (int64_t i = 0; i < x->size; i++) {
        if (values[i] != floor(values[i])) return false;
    }
    return true;
}

vn_tensor *vn_scope_numbers(vn_scope *s, const vn_call *call, int parameter, vn_dtype dtype) {
    vn_tensor *given = s->status == VN_OK ? as_given(s, call, parameter) : NULL, *numbers = NULL;
    if (!given) return NULL;
    REQUIRE(dtype == VN_INT64 ? holds_whole_numbers(given) : !vn_dtype_is_complex(given->dtype),
            VN_ERROR_TYPE, "%s must be %s, not %s", name_of(call, parameter),
            dtype == VN_INT64 ? "integers" : "real", vn_dtype_name(given->dtype));
    s->status = vn_tensor_cast(given, dtype, &numbers, s->err);
    return vn_scope_hold(s, numbers);
}

vn_tensor *vn_scope_indices(vn_scope *s, const vn_call *call, vn_tensor *indices, int64_t side) {
    const vn_argument arguments[] = {TENSOR(vn_scope_positions(s, indices, side)), TENSOR(indices)};
    return vn_scope_forward(s, call, &vn_op_take, arguments, 2);
}

vn_tensor *vn_scope_labels(vn_scope *s, const vn_call *call, vn_tensor *labels, int64_t count) {
    for (int end = 0; end < 2 && labels && labels->size > 0; end++) {
        const int64_t label = vn_scope_read(s, end ? OP(max, labels) : OP(min, labels));
        REQUIRE(label >= call->origin, VN_ERROR_VALUE,
                "index %" PRId64 " is out of range: here indices start at %d", label, call->origin);
        REQUIRE(label - call->origin < count, VN_ERROR_VALUE,
                "index %" PRId64 " is out of range: the last is %" PRId64, label,
                count - 1 + call->origin);
    }
    return OP(subtract, vn_scope_convert(s, labels, VN_INT64), N(call->origin));
}
