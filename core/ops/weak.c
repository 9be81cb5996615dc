/* Weak tensors: the numbers and tables that take their dtype from what stands beside them. */
#include <inttypes.h>

#include "ops/op.h"
#include "tensor/transfer.h"

vn_dtype vn_result_type(vn_tensor *const *tensors, int64_t count) {
    /* bool gives way to every dtype, so it serves as "none yet". */
    vn_dtype strong = VN_BOOL, weak = VN_BOOL;
    bool decided = false;
    for (int64_t i = 0; i < count; i++) {
        const vn_tensor *x = tensors[i];
        if (x->weak && x->size == 0) continue; /* {} has no element to show a kind */
        vn_dtype *side = x->weak ? &weak : &strong;
        *side = vn_dtype_promote(*side, x->dtype);
        decided = true;
    }
    return decided ? vn_dtype_promote_weak(strong, weak) : tensors[0]->dtype;
}

static const int64_t *first_misfit(const vn_tensor *x, vn_dtype dtype) {
    if (x->dtype != VN_INT64) return NULL;
    const int64_t *values = (const int64_t *)x->data;
    for (int64_t i = 0; i < x->size; i++) {
        if (!vn_dtype_holds(dtype, values[i])) return &values[i];
    }
    return NULL;
}

/* Whether some part is out of the range of `dtype`. */
static bool overflows(const vn_tensor *x, vn_dtype dtype) {
    if (!vn_dtype_is_floating(x->dtype)) return false;
    const double *parts = (const double *)x->data;
    for (int64_t i = 0; i < x->size * (vn_dtype_is_complex(x->dtype) ? 2 : 1); i++) {
        if (!vn_dtype_holds_real(dtype, parts[i])) return true;
    }
    return false;
}

vn_status vn_weak_resolve(vn_tensor *x, vn_dtype dtype, const vn_device *device, bool compares,
                          vn_tensor **out, vn_error *err) {
    *out = NULL;
    const int64_t *misfit = first_misfit(x, dtype);
    if (misfit && !compares) {
        return VN_FAIL(err, VN_ERROR_VALUE, "%" PRId64 " does not fit %s", *misfit,
                       vn_dtype_name(dtype));
    }
    vn_tensor *strong = NULL;
    const bool stays = misfit || (compares && overflows(x, dtype));
    VN_TRY(vn_tensor_cast(x, stays ? x->dtype : dtype, &strong, err));
    return vn_tensor_deliver(strong, device, out, err);
}

vn_status vn_weak_beside(vn_tensor *x, vn_tensor *other, bool compares, vn_tensor **out,
                         vn_error *err) {
    if (!x->weak) {
        *out = vn_tensor_retain(x);
        return VN_OK;
    }
    const vn_dtype dtype = vn_result_type((vn_tensor *[]){x, other}, 2);
    const vn_device *device = other->storage ? vn_tensor_home(other) : &vn_cpu_device;
    return vn_weak_resolve(x, dtype, device, compares, out, err);
}
