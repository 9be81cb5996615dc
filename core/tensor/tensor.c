/* The life of tensors and their storage. */
#include "tensor/tensor.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tensor/pool.h"
#include "tensor/spares.h"

enum { MAX_INLINE_BYTES = 960, SPARE_BYTES = VN_MAX_SPARES ? 128 : 0 };

static vn_spares spare_headers, spare_storages; /* a storage of these has room for SPARE_BYTES */

static atomic_int_fast64_t host_bytes, device_bytes, tensor_count;

vn_memory_usage vn_memory(void) {
    const int64_t tensors = atomic_load_explicit(&tensor_count, memory_order_relaxed);
    return (vn_memory_usage){
        .host = atomic_load_explicit(&host_bytes, memory_order_relaxed) +
                tensors * (int64_t)sizeof(vn_tensor),
        .device = atomic_load_explicit(&device_bytes, memory_order_relaxed),
        .pooled = (int64_t)vn_pool_free_bytes(),
        .tensors = tensors,
    };
}

static void account(const vn_device *device, int64_t bytes) {
    atomic_fetch_add_explicit(device->backend->in_host_memory ? &host_bytes : &device_bytes, bytes,
                              memory_order_relaxed);
}

static vn_status storage_new(const vn_device *device, size_t bytes, vn_storage **out,
                             vn_error *err) {
    const vn_backend *backend = device->backend;
    const bool is_inline = bytes == 0 || (backend->in_host_memory && bytes <= MAX_INLINE_BYTES);
    const size_t room = is_inline ? bytes : 0;
    vn_storage *storage = room <= SPARE_BYTES
                              ? vn_spares_take(&spare_storages, sizeof *storage + SPARE_BYTES)
                              : malloc(sizeof *storage + room);
    if (!storage) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for a tensor");
    atomic_init(&storage->references, 1);
    atomic_init(&storage->holds, 0);
    storage->device = device;
    storage->bytes = bytes;
    storage->holds_only_values = false;
    storage->term_size = 0;
    storage->block = NULL;
    const vn_status status =
        is_inline ? VN_OK : backend->allocate(device, bytes, &storage->block, err);
    if (status != VN_OK) {
        free(storage);
        return status;
    }
    account(device, (int64_t)bytes);
    *out = storage;
    return VN_OK;
}

/* A sole owner has nobody to race with, and skips the locked instruction. */
static bool drops_last(atomic_long *references) {
    return atomic_load(references) == 1 || atomic_fetch_sub(references, 1) == 1;
}

static void storage_release(vn_storage *storage) {
    if (!storage || !drops_last(&storage->references)) return;
    const vn_device *device = storage->device;
    if (storage->block) device->backend->release(device, storage->block, storage->bytes);
    account(device, -(int64_t)storage->bytes);
    if (storage->block || storage->bytes <= SPARE_BYTES) {
        vn_spares_give(&spare_storages, storage);
    } else {
        free(storage);
    }
}

/* A header with no storage, for a checked shape. */
static vn_status header_new(vn_dtype dtype, const vn_shape *shape, vn_tensor **out, vn_error *err) {
    vn_tensor *x = vn_spares_take(&spare_headers, sizeof *x);
    *out = x;
    if (!x) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for a tensor");
    atomic_init(&x->references, 1);
    x->storage = NULL;
    x->data = NULL;
    x->size = vn_shape_size(shape);
    x->trace = 0;
    x->dtype = dtype;
    x->read_only = x->weak = false;
    x->shape = *shape;
    atomic_fetch_add_explicit(&tensor_count, 1, memory_order_relaxed);
    return VN_OK;
}

vn_status vn_tensor_placeholder(vn_dtype dtype, const vn_shape *shape, vn_tensor **out,
                                vn_error *err) {
    *out = NULL;
    VN_TRY(vn_dtype_check(dtype, err));
    VN_TRY(vn_shape_check(shape, true, err));
    return header_new(dtype, shape, out, err);
}

vn_status vn_tensor_new(const vn_device *device, vn_dtype dtype, const vn_shape *shape,
                        vn_tensor **out, vn_error *err) {
    *out = NULL;
    VN_TRY(vn_shape_check(shape, false, err));
    vn_tensor *x = NULL;
    VN_TRY(header_new(dtype, shape, &x, err));
    size_t bytes = 0;
    if (__builtin_mul_overflow(x->size, device->backend->element_size(dtype), &bytes)) {
        bytes = SIZE_MAX;
    }
    const vn_status status = storage_new(device, bytes, &x->storage, err);
    if (status != VN_OK) {
        vn_tensor_release(x);
        const vn_error cause = *err;
        return VN_FAIL(err, status, "cannot allocate %s of shape %s: %.512s", vn_dtype_name(dtype),
                       vn_shape_text(shape).text, cause.message);
    }
    x->data = x->storage->block ? x->storage->block : x->storage->inline_elements;
    vn_dense_strides(shape, x->strides);
    *out = x;
    return VN_OK;
}

vn_status vn_tensor_alias(const vn_tensor *x, vn_tensor **out, vn_error *err) {
    VN_TRY(header_new(x->dtype, &x->shape, out, err));
    if (!x->storage) return VN_OK;
    vn_tensor *alias = *out;
    atomic_fetch_add(&x->storage->references, 1);
    alias->storage = x->storage;
    alias->data = x->data;
    alias->read_only = x->read_only;
    for (int axis = 0; axis < x->shape.rank; axis++) alias->strides[axis] = x->strides[axis];
    return VN_OK;
}

vn_tensor *vn_tensor_retain(vn_tensor *x) {
    if (x) atomic_fetch_add_explicit(&x->references, 1, memory_order_relaxed);
    return x;
}

void vn_tensor_release(vn_tensor *x) {
    if (!x || !drops_last(&x->references)) return;
    storage_release(x->storage);
    atomic_fetch_sub_explicit(&tensor_count, 1, memory_order_relaxed);
    vn_spares_give(&spare_headers, x);
}

vn_status vn_tensor_list_new(int64_t count, vn_tensor_list *out, vn_error *err) {
    *out = (vn_tensor_list){0};
    const uint64_t most = UINT64_MAX / (2 * sizeof(vn_tensor));
    if ((uint64_t)count < most && vn_memory_can_hold((uint64_t)count * 2 * sizeof(vn_tensor))) {
        out->items = calloc((size_t)count + 1, sizeof(vn_tensor *));
    }
    if (!out->items)
        return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for %" PRId64 " tensors", count);
    out->count = count;
    return VN_OK;
}

void vn_tensor_list_release(vn_tensor_list *list) {
    if (!list) return;
    for (int64_t i = 0; i < list->count; i++) vn_tensor_release(list->items[i]);
    free(list->items);
    *list = (vn_tensor_list){0};
}

vn_dtype vn_tensor_dtype(const vn_tensor *x) { return x->dtype; }
const vn_shape *vn_tensor_shape(const vn_tensor *x) { return &x->shape; }
int64_t vn_tensor_size(const vn_tensor *x) { return x->size; }
bool vn_tensor_is_placeholder(const vn_tensor *x) { return !x->storage; }
const int64_t *vn_tensor_strides(const vn_tensor *x) { return x->storage ? x->strides : NULL; }

bool vn_tensor_shares_storage(const vn_tensor *a, const vn_tensor *b) {
    return a && b && a->storage && a->storage == b->storage;
}

const char *vn_tensor_device(const vn_tensor *x) {
    return x->storage ? vn_tensor_home(x)->name : vn_cpu_device.name;
}

vn_status vn_tensor_check_given(const vn_tensor *x, vn_error *err) {
    return x ? VN_OK : VN_FAIL(err, VN_ERROR_TYPE, "a tensor is NULL");
}

vn_status vn_tensor_check_data(const vn_tensor *x, vn_error *err) {
    VN_TRY(vn_tensor_check_given(x, err));
    if (x->storage) return VN_OK;
    return VN_FAIL(err, VN_ERROR_VALUE, "a placeholder has no data (%s of shape %s)",
                   vn_dtype_name(x->dtype), vn_shape_text(&x->shape).text);
}

void vn_dense_strides(const vn_shape *shape, int64_t *strides) {
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= vn_max(shape->sides[axis], 1);
    }
}

bool vn_tensor_is_dense(const vn_tensor *x) {
    if (x->size == 0) return true;
    int64_t stride = 1;
    for (int axis = x->shape.rank - 1; axis >= 0; axis--) {
        if (x->shape.sides[axis] != 1 && x->strides[axis] != stride) return false;
        stride *= x->shape.sides[axis];
    }
    return true;
}

void vn_tensor_broadcast_strides(const vn_tensor *x, const vn_shape *shape, int64_t *strides) {
    const int missing = shape->rank - x->shape.rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        const bool stretched =
            axis < missing || x->shape.sides[axis - missing] != shape->sides[axis];
        strides[axis] = stretched ? 0 : x->strides[axis - missing];
    }
}
