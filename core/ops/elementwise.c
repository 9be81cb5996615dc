/* The rows and checks of the elementwise ops. */
#include "ops/elementwise.h"

#include "ops/scope.h"

/* It holds each integer operand, though not always their common type: int8 and uint8 give float16.
 */
static vn_dtype smallest_float(const vn_task *task) {
    vn_dtype dtype = VN_FLOAT16;
    for (int64_t i = 0; i < task->input_count; i++)
        dtype = vn_dtype_promote(dtype, task->inputs[i]->dtype);
    return dtype;
}

static vn_dtype operand_dtype(const vn_task *task) {
    const vn_dtype dtype = vn_result_type(task->inputs, task->input_count);
    const bool floating = vn_dtype_is_floating(dtype);
    switch (vn_maps[task->map.id].operands) {
    case VN_OPERANDS_NUMERIC:
    case VN_OPERANDS_POWER: return dtype == VN_BOOL ? VN_INT8 : dtype;
    case VN_OPERANDS_STEPPED:
    case VN_OPERANDS_FUSED:
    case VN_OPERANDS_FLOATING: return floating ? dtype : smallest_float(task);
    case VN_OPERANDS_QUOTIENT: return floating ? dtype : VN_FLOAT64;
    case VN_OPERANDS_PARTS: return vn_dtype_promote(dtype, VN_FLOAT32);
    case VN_OPERANDS_TRUTH: return VN_BOOL;
    default: return dtype;
    }
}

bool vn_map_keeps_dtype(vn_map_id map, vn_dtype dtype) {
    if (!vn_map_has_formula(map, VN_KIND_REAL) || vn_dtype_kind(dtype) != VN_KIND_REAL)
        return false;
    const vn_operand_rule rule = vn_maps[map].operands;
    return rule == VN_OPERANDS_PROMOTED || rule == VN_OPERANDS_NUMERIC ||
           rule == VN_OPERANDS_FLOATING || rule == VN_OPERANDS_QUOTIENT ||
           rule == VN_OPERANDS_COMPARED;
}

static vn_status infer(vn_call *call, vn_error *err) {
    vn_task *task = &call->task;
    task->map.operand_dtype = operand_dtype(task);
    VN_TRY(vn_map_check_dtype(task->map.id, task->map.operand_dtype, err));
    call->dtype = vn_map_result_dtype(task->map.id, task->map.operand_dtype);
    for (int64_t i = 1; i < task->input_count; i++) {
        const vn_shape *shape = &task->inputs[i]->shape;
        if (!vn_shape_equal(&call->shape, shape))
            VN_TRY(vn_shape_broadcast(&call->shape, shape, &call->shape, err));
    }
    return VN_OK;
}

static vn_tensor *is_negative(vn_scope *s, vn_tensor *x) {
    return OP(less, x, vn_scope_integer(s, 0));
}

/* float64, where the two would meet, cannot tell large neighbours apart. A negative value compares
 * with any uint64 as 0 does with 1, and any other value is a uint64 itself. */
static vn_tensor *compare_across_signs(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0], *y = call->task.inputs[1];
    const bool x_is_signed = x->dtype != VN_UINT64;
    vn_tensor *as_unsigned[] = {vn_scope_convert(s, x, VN_UINT64),
                                vn_scope_convert(s, y, VN_UINT64)};
    vn_tensor *plain = vn_scope_apply(s, call->op, as_unsigned, 2);
    vn_tensor *negative = is_negative(s, x_is_signed ? x : y);
    vn_tensor *stand_ins[] = {OP(logical_not, negative), negative};
    if (!x_is_signed) {
        stand_ins[1] = stand_ins[0];
        stand_ins[0] = negative;
    }
    return OP(where, negative, vn_scope_apply(s, call->op, stand_ins, 2), plain);
}

static vn_tensor *refuse_negative_power(vn_call *call, vn_scope *s) {
    vn_tensor *exponent = call->task.inputs[1];
    if (call->has_placeholder || vn_dtype_kind(exponent->dtype) != VN_KIND_SIGNED ||
        vn_dtype_is_floating(operand_dtype(&call->task)) || exponent->size == 0) {
        return NULL;
    }
    vn_scalar value;
    if (!vn_scope_item(s, OP(min, exponent), &value) || value.integer >= 0) return NULL;
    return FAIL(VN_ERROR_VALUE, "an integer cannot be raised to the negative power %lld",
                (long long)value.integer);
}

/* A narrow float reaches a formula as float32, which steps and rounds differently. */
static vn_tensor *on_narrow_floats(vn_call *call, vn_scope *s) {
    const vn_dtype dtype = operand_dtype(&call->task);
    if (vn_dtype_arithmetic(dtype) == dtype || vn_reference_is_active()) return NULL;
    vn_tensor *x = vn_scope_convert(s, call->task.inputs[0], VN_FLOAT32);
    vn_tensor *y = vn_scope_convert(s, call->task.inputs[1], VN_FLOAT32);
    if (call->op == &vn_op_nextafter)
        return vn_scope_convert(s, OP(narrow_after, x, y, K(dtype)), dtype);
    return vn_scope_convert(s, OP(narrow_fma, x, y, call->task.inputs[2]), dtype);
}

static vn_tensor *rewrite(vn_call *call, vn_scope *s) {
    call->task.map.id = call->op->map;
    vn_tensor *const *inputs = call->task.inputs;
    switch (vn_maps[call->task.map.id].operands) {
    case VN_OPERANDS_ONLY_COMPLEX: return vn_dtype_is_complex(inputs[0]->dtype) ? NULL : inputs[0];
    case VN_OPERANDS_FUSED:
    case VN_OPERANDS_STEPPED: return on_narrow_floats(call, s);
    case VN_OPERANDS_POWER: return refuse_negative_power(call, s);
    case VN_OPERANDS_COMPARED:
        if (vn_dtype_is_integer(inputs[0]->dtype) && vn_dtype_is_integer(inputs[1]->dtype) &&
            vn_dtype_promote(inputs[0]->dtype, inputs[1]->dtype) == VN_FLOAT64) {
            return compare_across_signs(call, s);
        }
        return NULL;
    default: return NULL;
    }
}

/* clang-format off */
#define PARAMETERS_1 {{"x", VN_TYPE_TENSOR}}
#define PARAMETERS_2 {{"x", VN_TYPE_TENSOR}, {"y", VN_TYPE_TENSOR}}
#define PARAMETERS_3 {{"x", VN_TYPE_TENSOR}, {"y", VN_TYPE_TENSOR}, {"z", VN_TYPE_TENSOR}}
#define VN_MAP(name, arity, operands, result, family, summary, example)                            \
    const vn_op vn_op_##name = {                                                                   \
        {#name, family, summary, example, false, PARAMETERS_##arity},                              \
        .rewrite = rewrite, .infer = infer, .kernel = VN_KERNEL_map, .vjp = vn_map_vjp,            \
        .map = VN_MAP_##name, .compares = VN_OPERANDS_##operands == VN_OPERANDS_COMPARED,          \
    };
/* clang-format on */
#include "formulas/elementwise.def"
