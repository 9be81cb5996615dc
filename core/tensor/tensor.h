/* A tensor is a dtype, a shape and strides over shared storage. */
#ifndef VN_TENSOR_TENSOR_H
#define VN_TENSOR_TENSOR_H

#include <stdatomic.h>

#include "tensor/backend.h"
#include "tensor/dtype.h"
#include "tensor/error.h"
#include "tensor/shape.h"

typedef struct vn_storage {
    atomic_long references;
    atomic_long holds; /* by tapes; while there is one, the elements cannot be written */
    const vn_device *device;
    size_t bytes;
    bool holds_only_values; /* the reference backend's: see reference/planes.h */
    double
        term_size; /* in a derived bound: the mean size of the terms behind its elements; else 0 */
    void *block;   /* from the backend; NULL when the elements are inline */
    _Alignas(16) char inline_elements[]; /* spares a small tensor in main memory one allocation */
} vn_storage;

struct vn_tensor {
    atomic_long references;
    vn_storage *storage; /* NULL in a placeholder */
    char *data;          /* the element at index zero, in the device's address space */
    int64_t size;
    uint64_t trace; /* names the tape entry that made it; 0 for none */
    vn_dtype dtype;
    bool read_only, weak;
    vn_shape shape;
    int64_t strides[VN_MAX_RANK]; /* in elements; may be zero or negative */
};

/* Dense, with unwritten elements. */
VN_CHECKED vn_status vn_tensor_new(const vn_device *device, vn_dtype dtype, const vn_shape *shape,
                                   vn_tensor **out, vn_error *err);

/* A new header over the same elements, neither traced nor weak. Its maker may change the shape,
 * the size, the strides and `data` before anyone else sees it. */
VN_CHECKED vn_status vn_tensor_alias(const vn_tensor *x, vn_tensor **out, vn_error *err);

static inline const vn_device *vn_tensor_home(const vn_tensor *x) { return x->storage->device; }

static inline int64_t vn_tensor_element_size(const vn_tensor *x) {
    return (int64_t)vn_tensor_home(x)->backend->element_size(x->dtype);
}

void vn_dense_strides(const vn_shape *shape, int64_t *strides);

/* Row-major with no gaps. */
bool vn_tensor_is_dense(const vn_tensor *x);

/* The strides with which x is read as `shape`, which it must broadcast to. */
void vn_tensor_broadcast_strides(const vn_tensor *x, const vn_shape *shape, int64_t *strides);

/* Refuses NULL, which is what a C caller holds after a call that failed. */
VN_CHECKED vn_status vn_tensor_check_given(const vn_tensor *x, vn_error *err);

/* Refuses a placeholder too. */
VN_CHECKED vn_status vn_tensor_check_data(const vn_tensor *x, vn_error *err);

/* Room for `count` items, all NULL. */
VN_CHECKED vn_status vn_tensor_list_new(int64_t count, vn_tensor_list *out, vn_error *err);

#endif
