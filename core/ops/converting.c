/* Ops that give the same values in another dtype, place or layout, and writing into a tensor. */
#include <math.h>

#include "autograd/tape.h"
#include "ops/scope.h"
#include "tensor/transfer.h"

/* The tape converts a gradient to its input's dtype by itself. */
static vn_tensor *pass_through(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    (void)s, (void)task, (void)input;
    return g;
}

static vn_status infer_cast(vn_call *call, vn_error *err) {
    (void)err;
    call->dtype = call->arguments[1].dtype;
    call->task.cast.rounds = call->op == &vn_op_astype;
    return VN_OK;
}

/* x, exactly, but clipped to the finite values of `dtype`. */
static vn_tensor *clipped_to(vn_scope *s, vn_tensor *x, vn_dtype dtype) {
    const vn_dtype_info *info = &vn_dtypes[dtype];
    if (vn_dtype_is_integer(dtype) && vn_dtype_is_integer(x->dtype)) {
        const int64_t low = vn_max(vn_dtype_lowest(dtype), vn_dtype_lowest(x->dtype));
        x = OP(maximum, x, vn_scope_integer(s, low));
        if (!x || vn_dtype_highest(x->dtype) <= vn_dtype_highest(dtype)) return x;
        return OP(minimum, x, vn_scope_integer(s, (int64_t)vn_dtype_highest(dtype)));
    }
    if (info->kind != VN_KIND_REAL) return x;
    if (!vn_dtype_is_floating(x->dtype) && info->largest > 0x1p64) { /* no integer overflows it */
        return info->has_zero
                   ? x
                   : OP(where, x, vn_scope_convert(s, x, dtype), K(ldexp(1, info->min_exponent)));
    }
    x = vn_scope_convert(s, OP(real, x),
                         vn_dtype_promote(vn_dtypes[x->dtype].part, info->arithmetic));
    x = OP(minimum, x, K(info->largest));
    if (info->has_zero) return OP(maximum, x, K(-info->largest));
    return OP(where, x, x, K(ldexp(1, info->min_exponent)));
}

static vn_tensor *rewrite_astype(vn_call *call, vn_scope *s) {
    if (!vn_call_flag(call, 2)) return NULL;
    const vn_dtype dtype = call->arguments[1].dtype;
    if (vn_dtype_is_complex(dtype))
        return FAIL(VN_ERROR_TYPE, "%s cannot saturate", vn_dtype_name(dtype));
    return CALL(astype, TENSOR(clipped_to(s, call->task.inputs[0], dtype)), DTYPE(dtype));
}

const vn_op vn_op_astype = {
    {"astype", "converting",
     "A copy in another dtype, rounded once to nearest even. Float to integer truncates and "
     "saturates, and NaN gives 0. Integers wrap. Complex to real keeps the real part. With "
     "`saturate`, what is out of range, infinities included, gives the nearest finite value.",
     "vn.astype({1.9, 300}, \"int8\")",
     .parameters = {{"x", VN_TYPE_TENSOR},
                    {"dtype", VN_TYPE_DTYPE},
                    {"saturate", VN_TYPE_BOOLEAN, VN_NAMED}}},
    .rewrite = rewrite_astype,
    .infer = infer_cast,
    .kernel = VN_KERNEL_cast,
    .vjp = pass_through,
};

const vn_op vn_op_convert = {
    {"convert", .parameters = {{"x", VN_TYPE_TENSOR}, {"dtype", VN_TYPE_DTYPE}}},
    .infer = infer_cast,
    .kernel = VN_KERNEL_cast,
    .vjp = pass_through,
};

const vn_op vn_op_copy = {
    {"copy", "converting", "A dense, writable copy.", "vn.copy{1, 2}",
     .parameters = {{"x", VN_TYPE_TENSOR}}},
    .kernel = VN_KERNEL_cast,
    .vjp = pass_through,
};

static vn_tensor *rewrite_contiguous(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    return !x->storage || vn_tensor_is_dense(x) ? x : OP(copy, x);
}

const vn_op vn_op_contiguous = {
    {"contiguous", "converting", "x itself when it is row-major with no gaps, else such a copy.",
     "vn.flip{1, 2}:contiguous()", .parameters = {{"x", VN_TYPE_TENSOR}}},
    .rewrite = rewrite_contiguous,
    .is_view = true,
};

static vn_status infer_bitcast(vn_call *call, vn_error *err) {
    const vn_dtype from = call->dtype, to = call->arguments[1].dtype;
    const int64_t from_size = (int64_t)vn_dtype_size(from), to_size = (int64_t)vn_dtype_size(to);
    call->dtype = to;
    if (from_size == to_size || call->shape.rank == VN_UNKNOWN) return VN_OK;
    int64_t *last = call->shape.rank > 0 ? &call->shape.sides[call->shape.rank - 1] : NULL;
    if (last && *last == VN_UNKNOWN) return VN_OK;
    if (!last || *last * from_size % to_size != 0) {
        return VN_FAIL(err, VN_ERROR_SHAPE,
                       "%s of shape %s has no last axis that divides into elements of %s",
                       vn_dtype_name(from), vn_shape_text(&call->shape).text, vn_dtype_name(to));
    }
    *last = *last * from_size / to_size;
    return vn_shape_check(&call->shape, true, err);
}

/* Wide elements have no bits to speak of, so they go through the CPU's. */
static vn_status run_bitcast(vn_call *call, vn_tensor **out, vn_error *err) {
    vn_tensor *x = call->task.inputs[0], *bits = NULL;
    const vn_device *home = vn_tensor_home(x);
    VN_TRY(home == &vn_reference_device ? vn_tensor_move(x, &vn_cpu_device, &bits, err)
                                        : vn_tensor_cast(x, x->dtype, &bits, err));
    bits->dtype = call->dtype == VN_BOOL ? VN_UINT8 : call->dtype; /* bool must be 0 or 1 */
    bits->shape = call->shape;
    bits->size = vn_shape_size(&call->shape);
    vn_dense_strides(&bits->shape, bits->strides);
    vn_tensor *result = NULL;
    vn_status status = vn_tensor_dense(bits, call->dtype, &result, err);
    if (status == VN_OK) status = vn_tensor_move(result, home, out, err);
    if (status == VN_OK && home == &vn_reference_device) vn_reference_carry_doubt(x, *out);
    vn_tensor_release(result);
    vn_tensor_release(bits);
    return status;
}

const vn_op vn_op_bitcast = {
    {"bitcast", "converting",
     "A copy with the same bytes read as another dtype. If the sizes differ, so does the last "
     "side. It has no gradient.",
     "vn.bitcast(vn.ones({1}, \"float32\"), \"uint32\")",
     .parameters = {{"x", VN_TYPE_TENSOR}, {"dtype", VN_TYPE_DTYPE}}},
    .infer = infer_bitcast,
    .run = run_bitcast,
};

static vn_tensor *rewrite_to(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    const vn_device *device = NULL;
    if (!vn_scope_check(s, vn_device_find(call->arguments[1].text, &device, s->err))) return NULL;
    return !x->storage || vn_tensor_home(x) == device ? x : NULL;
}

static vn_status run_to(vn_call *call, vn_tensor **out, vn_error *err) {
    const vn_device *device = NULL;
    VN_TRY(vn_device_find(call->arguments[1].text, &device, err));
    return vn_tensor_move(call->task.inputs[0], device, out, err);
}

static vn_tensor *to_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    return CALL(to, TENSOR(g), TEXT(vn_tensor_device(task->inputs[input])));
}

const vn_op vn_op_to = {
    {"to", "converting", "x itself when it is on that device, else a copy there.",
     "vn.to({1, 2}, \"cpu\")", .parameters = {{"x", VN_TYPE_TENSOR}, {"device", VN_TYPE_TEXT}}},
    .rewrite = rewrite_to,
    .run = run_to,
    .vjp = to_vjp,
};

static vn_status run_alias(vn_call *call, vn_tensor **out, vn_error *err) {
    return vn_tensor_alias(call->task.inputs[0], out, err);
}

const vn_op vn_op_stop_gradient = {
    {"stop_gradient", "views", "A view of x through which no gradient passes.",
     "vn.stop_gradient{1.5}", .parameters = {{"x", VN_TYPE_TENSOR}}},
    .run = run_alias,
    .is_view = true,
    .is_constant = true,
};

static vn_status check_assignment(vn_tensor *x, vn_tensor *value, vn_error *err) {
    VN_TRY(vn_tensor_check_data(x, err));
    VN_TRY(vn_tensor_check_data(value, err));
    if (x->read_only || x->weak) {
        return VN_FAIL(err, VN_ERROR_VALUE,
                       "this tensor is read-only, as a broadcast view is and a reshape that had to "
                       "copy; write to a copy of it");
    }
    if (vn_tensor_is_traced(value)) {
        return VN_FAIL(err, VN_ERROR_VALUE,
                       "a traced value cannot be written: its gradient would "
                       "be lost; use stop_gradient to write it as a constant");
    }
    if (atomic_load(&x->storage->holds) > 0) {
        return VN_FAIL(err, VN_ERROR_VALUE,
                       "a gradient tape holds this storage, so it cannot be written; write to a "
                       "copy of it");
    }
    if (vn_dtype_is_complex(value->dtype) && !vn_dtype_is_complex(x->dtype)) {
        return VN_FAIL(err, VN_ERROR_TYPE, "%s cannot be written into %s",
                       vn_dtype_name(value->dtype), vn_dtype_name(x->dtype));
    }
    const vn_device *to = vn_tensor_home(x), *from = vn_tensor_home(value);
    if (vn_reference_is_active() && from == &vn_reference_device && to != from) {
        return VN_FAIL(err, VN_ERROR_VALUE,
                       "a reference cannot write into a tensor that was made outside it, which "
                       "would lose the bound; write to a copy of it");
    }
    if (!value->weak && to != from && to != &vn_reference_device && from != &vn_reference_device) {
        return VN_FAIL(err, VN_ERROR_DEVICE, "operands are on two devices, %s and %s", to->name,
                       from->name);
    }
    return vn_shape_check_stretch(&value->shape, &x->shape, err);
}

/* Numbers are written as a constructor would take them. */
static vn_status fill_checked(void *context, void *elements, vn_error *err) {
    vn_tensor *const *pair = context;
    const vn_tensor *x = pair[0], *value = pair[1];
    for (size_t i = 0; i < (size_t)value->size; i++) {
        const vn_scalar number =
            vn_scalar_load(value->dtype, value->data + i * vn_dtype_size(value->dtype));
        VN_TRY(
            vn_scalar_store(number, x->dtype, (char *)elements + i * vn_dtype_size(x->dtype), err));
    }
    return VN_OK;
}

vn_status vn_tensor_assign(vn_tensor *x, vn_tensor *value, vn_error *err) {
    VN_TRY(check_assignment(x, value, err));
    vn_scope scope, *s = &scope;
    vn_scope_open(s, err);
    vn_tensor *source = NULL;
    if (value->weak) {
        vn_scope_check(s, vn_tensor_from_filler(x->dtype, &value->shape, fill_checked,
                                                (vn_tensor *[]){x, value}, NULL, &source, err));
        value = vn_scope_hold(s, source);
    } else if (value->dtype != x->dtype) {
        value = CALL(astype, TENSOR(value), DTYPE(x->dtype));
    } else if (value->storage == x->storage) {
        value = OP(copy, value);
    }
    if (value && vn_scope_check(s, vn_tensor_move(value, vn_tensor_home(x), &source, err))) {
        vn_scope_check(s, vn_tensor_write(x, source, err));
        vn_tensor_release(source);
    }
    return vn_scope_close(s, NULL, &source);
}
