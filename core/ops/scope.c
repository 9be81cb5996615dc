/* The tensors that a composed op makes on its way, and its first error. */
#include "ops/scope.h"

#include <stdlib.h>
#include <string.h>

void vn_scope_open(vn_scope *s, vn_error *err) {
    s->status = VN_OK;
    s->err = err;
    s->count = 0;
    s->capacity = VN_SCOPE_FEW;
    s->held = s->few;
}

vn_status vn_scope_close(vn_scope *s, vn_tensor *result, vn_tensor **out) {
    *out = s->status == VN_OK ? vn_tensor_retain(result) : NULL;
    while (s->count > 0) vn_tensor_release(s->held[--s->count]);
    if (s->held != s->few) free(s->held);
    return s->status;
}

bool vn_scope_check(vn_scope *s, vn_status status) {
    if (s->status == VN_OK) s->status = status;
    return s->status == VN_OK;
}

static vn_status grow(vn_scope *s) {
    vn_tensor **larger = calloc(2 * s->capacity, sizeof(vn_tensor *));
    if (!larger) return VN_FAIL(s->err, VN_ERROR_MEMORY, "no memory for intermediate results");
    memcpy(larger, s->held, s->count * sizeof(vn_tensor *));
    if (s->held != s->few) free(s->held);
    s->held = larger;
    s->capacity *= 2;
    return VN_OK;
}

vn_tensor *vn_scope_hold(vn_scope *s, vn_tensor *x) {
    if (x && s->status == VN_OK && (s->count < s->capacity || vn_scope_check(s, grow(s)))) {
        s->held[s->count++] = x;
        return x;
    }
    vn_tensor_release(x);
    return NULL;
}

void vn_scope_drop(vn_scope *s, vn_tensor *x) {
    for (size_t i = s->count; i-- > 0;) {
        if (s->held[i] != x) continue;
        s->held[i] = s->held[--s->count];
        vn_tensor_release(x);
        return;
    }
}

vn_tensor *vn_scope_call(vn_scope *s, const vn_op *op, const vn_argument *arguments, int count) {
    if (s->status != VN_OK) return NULL;
    vn_tensor *result = NULL;
    s->status = vn_op_call(op, arguments, count, 0, &result, s->err);
    return vn_scope_hold(s, result);
}

bool vn_scope_call_several(vn_scope *s, const vn_op *op, const vn_argument *arguments, int count,
                           vn_tensor *out[VN_MAX_OUTPUTS]) {
    vn_tensor_list list = {0};
    if (s->status == VN_OK) s->status = vn_op_call_list(op, arguments, count, 0, &list, s->err);
    for (int i = 0; i < VN_MAX_OUTPUTS; i++) {
        out[i] = i < list.count ? vn_scope_hold(s, vn_tensor_retain(list.items[i])) : NULL;
    }
    vn_tensor_list_release(&list);
    return s->status == VN_OK;
}

vn_tensor *vn_scope_apply(vn_scope *s, const vn_op *op, vn_tensor *const *tensors, int count) {
    vn_argument arguments[VN_MAX_PARAMETERS];
    for (int i = 0; i < count; i++) arguments[i] = TENSOR(tensors[i]);
    return vn_scope_call(s, op, arguments, count);
}

static vn_status fill_number(void *context, void *element, vn_error *err) {
    (void)err;
    const double *parts = context;
    memcpy(element, parts, (parts[1] == 0 ? 1 : 2) * sizeof *parts);
    return VN_OK;
}

vn_tensor *vn_scope_number(vn_scope *s, double re, double im) {
    if (s->status != VN_OK) return NULL;
    vn_tensor *number = NULL;
    s->status = vn_tensor_weak(im == 0 ? VN_FLOAT64 : VN_COMPLEX128, &(vn_shape){0}, fill_number,
                               (double[]){re, im}, &number, s->err);
    return vn_scope_hold(s, number);
}

vn_tensor *vn_scope_convert(vn_scope *s, vn_tensor *x, vn_dtype dtype) {
    return !x || x->dtype == dtype ? x : CALL(convert, TENSOR(x), DTYPE(dtype));
}

vn_tensor *vn_scope_widen(vn_scope *s, vn_tensor *x, vn_dtype dtype) {
    return vn_scope_convert(s, x, vn_reference_is_active() ? dtype : vn_dtype_arithmetic(dtype));
}

static vn_status fill_integer(void *context, void *element, vn_error *err) {
    (void)err;
    memcpy(element, context, sizeof(int64_t));
    return VN_OK;
}

vn_tensor *vn_scope_integer(vn_scope *s, int64_t value) {
    if (s->status != VN_OK) return NULL;
    vn_tensor *number = NULL;
    s->status = vn_tensor_weak(VN_INT64, &(vn_shape){0}, fill_integer, &value, &number, s->err);
    return vn_scope_hold(s, number);
}

bool vn_scope_item(vn_scope *s, vn_tensor *x, vn_scalar *out) {
    return x && s->status == VN_OK && vn_scope_check(s, vn_tensor_item(x, NULL, 0, 0, out, s->err));
}

vn_argument vn_axes_argument(uint32_t axes, int64_t room[VN_MAX_RANK]) {
    int count = 0;
    for (int axis = 0; axis < VN_MAX_RANK; axis++) {
        if (axes >> axis & 1) room[count++] = axis;
    }
    return INTEGERS(room, count);
}
