/* Filling, reading and moving the elements of tensors, through their backends. */
#include "tensor/transfer.h"

#include <string.h>

#include "tensor/task.h"
#include "vernier/op.h"

vn_status vn_tensor_write(vn_tensor *to, vn_tensor *from, vn_error *err) {
    if (to->size == 0) return VN_OK;
    const vn_task task = {.inputs = &from, .input_count = 1, .output = to};
    return vn_tensor_home(to)->backend->kernels[VN_KERNEL_cast](&task, err);
}

/* Keeps `*out` only if filling it went well. */
static vn_status publish(vn_status status, vn_tensor **out) {
    if (status == VN_OK) return VN_OK;
    vn_tensor_release(*out);
    *out = NULL;
    return status;
}

vn_status vn_tensor_cast(vn_tensor *x, vn_dtype dtype, vn_tensor **out, vn_error *err) {
    VN_TRY(vn_tensor_new(vn_tensor_home(x), dtype, &x->shape, out, err));
    return publish(vn_tensor_write(*out, x, err), out);
}

vn_status vn_tensor_dense(vn_tensor *x, vn_dtype dtype, vn_tensor **out, vn_error *err) {
    if (x->dtype != dtype || !vn_tensor_is_dense(x)) return vn_tensor_cast(x, dtype, out, err);
    *out = vn_tensor_retain(x);
    return VN_OK;
}

static vn_status download(vn_tensor *x, void *elements, vn_error *err) {
    if (x->size == 0) return VN_OK;
    vn_tensor *dense = NULL;
    VN_TRY(vn_tensor_dense(x, x->dtype, &dense, err));
    const vn_status status = vn_tensor_home(x)->backend->download(dense, elements, err);
    vn_tensor_release(dense);
    return status;
}

static vn_status upload(vn_tensor *x, const vn_device *device, vn_tensor **out, vn_error *err) {
    vn_tensor *dense = NULL;
    VN_TRY(vn_tensor_dense(x, x->dtype, &dense, err));
    vn_status status = vn_tensor_new(device, x->dtype, &x->shape, out, err);
    if (status == VN_OK && x->size > 0) status = device->backend->upload(*out, dense->data, err);
    vn_tensor_release(dense);
    return publish(status, out);
}

vn_status vn_tensor_move(vn_tensor *x, const vn_device *device, vn_tensor **out, vn_error *err) {
    *out = NULL;
    if (vn_tensor_home(x) == device) {
        *out = vn_tensor_retain(x);
        return VN_OK;
    }
    if (vn_tensor_home(x) == &vn_cpu_device) return upload(x, device, out, err);
    vn_tensor *host = NULL;
    VN_TRY(vn_tensor_new(&vn_cpu_device, x->dtype, &x->shape, &host, err));
    VN_TRY(publish(download(x, host->data, err), &host));
    return vn_tensor_deliver(host, device, out, err);
}

vn_status vn_tensor_deliver(vn_tensor *x, const vn_device *device, vn_tensor **out, vn_error *err) {
    *out = x;
    if (device == &vn_cpu_device) return VN_OK;
    *out = NULL;
    const vn_status status = upload(x, device, out, err);
    vn_tensor_release(x);
    return status;
}

static vn_status fill_new(const vn_device *device, vn_dtype dtype, const vn_shape *shape,
                          vn_filler fill, void *context, vn_tensor **out, vn_error *err) {
    vn_tensor *x = NULL;
    VN_TRY(vn_dtype_check(dtype, err));
    VN_TRY(vn_tensor_new(&vn_cpu_device, dtype, shape, &x, err));
    VN_TRY(publish(fill(context, x->data, err), &x));
    return vn_tensor_deliver(x, device, out, err);
}

vn_status vn_tensor_from_filler(vn_dtype dtype, const vn_shape *shape, vn_filler fill,
                                void *context, const char *device, vn_tensor **out, vn_error *err) {
    *out = NULL;
    const vn_device *home = NULL;
    VN_TRY(vn_device_find(device, &home, err));
    return fill_new(home, dtype, shape, fill, context, out, err);
}

vn_status vn_tensor_weak(vn_dtype dtype, const vn_shape *shape, vn_filler fill, void *context,
                         vn_tensor **out, vn_error *err) {
    *out = NULL;
    if (dtype != VN_BOOL && dtype != VN_INT64 && dtype != VN_FLOAT64 && dtype != VN_COMPLEX128) {
        return VN_FAIL(err, VN_ERROR_TYPE, "a weak tensor is bool, int64, float64 or complex128");
    }
    VN_TRY(fill_new(&vn_cpu_device, dtype, shape, fill, context, out, err));
    (*out)->weak = true;
    return VN_OK;
}

static vn_status check_byte_count(vn_dtype dtype, const vn_shape *shape, size_t size,
                                  vn_error *err) {
    const size_t needed = (size_t)vn_shape_size(shape) * vn_dtype_size(dtype);
    if (size == needed) return VN_OK;
    return VN_FAIL(err, VN_ERROR_VALUE, "%s of shape %s takes %zu bytes, not %zu",
                   vn_dtype_name(dtype), vn_shape_text(shape).text, needed, size);
}

typedef struct byte_source {
    const void *bytes;
    size_t size;
    vn_dtype dtype;
} byte_source;

static vn_status copy_bytes(void *context, void *elements, vn_error *err) {
    (void)err;
    const byte_source *source = context;
    if (source->dtype == VN_BOOL) {
        const uint8_t *bytes = source->bytes;
        for (size_t i = 0, size = source->size; i < size; i++)
            ((uint8_t *)elements)[i] = bytes[i] != 0;
    } else if (source->size > 0) {
        memcpy(elements, source->bytes, source->size);
    }
    return VN_OK;
}

vn_status vn_tensor_from_bytes(vn_dtype dtype, const vn_shape *shape, const void *bytes,
                               size_t size, const char *device, vn_tensor **out, vn_error *err) {
    *out = NULL;
    VN_TRY(vn_dtype_check(dtype, err));
    VN_TRY(vn_shape_check(shape, false, err));
    VN_TRY(check_byte_count(dtype, shape, size, err));
    if (!bytes && size > 0) return VN_FAIL(err, VN_ERROR_TYPE, "the bytes are NULL");
    byte_source source = {bytes, size, dtype};
    return vn_tensor_from_filler(dtype, shape, copy_bytes, &source, device, out, err);
}

vn_status vn_tensor_to_bytes(vn_tensor *x, void *bytes, size_t size, vn_error *err) {
    VN_TRY(vn_tensor_check_data(x, err));
    VN_TRY(check_byte_count(x->dtype, &x->shape, size, err));
    return download(x, bytes, err);
}

vn_status vn_tensor_full(const vn_device *device, vn_dtype dtype, const vn_shape *shape,
                         vn_scalar value, vn_tensor **out, vn_error *err) {
    *out = NULL;
    vn_element element;
    VN_TRY(vn_scalar_store(value, dtype, &element, err));
    byte_source source = {&element, vn_dtype_size(dtype), dtype};
    vn_tensor *one = NULL;
    VN_TRY(fill_new(device, dtype, &(vn_shape){0}, copy_bytes, &source, &one, err));
    vn_status status = vn_tensor_new(device, dtype, shape, out, err);
    if (status == VN_OK) status = vn_tensor_write(*out, one, err);
    vn_tensor_release(one);
    return publish(status, out);
}

vn_status vn_tensor_read(const vn_tensor *x, int64_t offset, vn_scalar *out, vn_error *err) {
    const vn_tensor one = {
        .storage = x->storage,
        .data = x->data + offset * vn_tensor_element_size(x),
        .size = 1,
        .dtype = x->dtype,
    };
    vn_element element;
    VN_TRY(vn_tensor_home(x)->backend->download(&one, &element, err));
    *out = vn_scalar_load(x->dtype, &element);
    return VN_OK;
}

vn_status vn_tensor_item(vn_tensor *x, const int64_t *index, int count, int origin, vn_scalar *out,
                         vn_error *err) {
    VN_TRY(vn_tensor_check_data(x, err));
    if (count != x->shape.rank && !(count == 0 && x->size == 1)) {
        return VN_FAIL(err, VN_ERROR_SHAPE,
                       "shape %s needs an index for each of its %d axes, not %d",
                       vn_shape_text(&x->shape).text, x->shape.rank, count);
    }
    int64_t offset = 0;
    for (int axis = 0; axis < count; axis++) {
        int64_t at = 0;
        VN_TRY(vn_index_resolve(index[axis], x->shape.sides[axis], origin, &at, err));
        offset += at * x->strides[axis];
    }
    return vn_tensor_read(x, offset, out, err);
}
