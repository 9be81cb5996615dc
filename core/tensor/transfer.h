/* Moving elements between tensors and devices, beneath the op layer: nothing here is recorded on a
 * tape, and nothing takes a placeholder. */
#ifndef VN_TENSOR_TRANSFER_H
#define VN_TENSOR_TRANSFER_H

#include "tensor/tensor.h"

/* Writes `from`, broadcast and cast, into `to`. They share a device and do not overlap. */
VN_CHECKED vn_status vn_tensor_write(vn_tensor *to, vn_tensor *from, vn_error *err);

/* A dense copy in `dtype`. */
VN_CHECKED vn_status vn_tensor_cast(vn_tensor *x, vn_dtype dtype, vn_tensor **out, vn_error *err);

/* x itself when it is dense and of `dtype`, else such a copy. */
VN_CHECKED vn_status vn_tensor_dense(vn_tensor *x, vn_dtype dtype, vn_tensor **out, vn_error *err);

/* x itself when it is on `device`, else a dense copy there. */
VN_CHECKED vn_status vn_tensor_move(vn_tensor *x, const vn_device *device, vn_tensor **out,
                                    vn_error *err);

/* Publishes a CPU tensor that was just filled: takes its reference, and gives it on `device`. */
VN_CHECKED vn_status vn_tensor_deliver(vn_tensor *x, const vn_device *device, vn_tensor **out,
                                       vn_error *err);

VN_CHECKED vn_status vn_tensor_full(const vn_device *device, vn_dtype dtype, const vn_shape *shape,
                                    vn_scalar value, vn_tensor **out, vn_error *err);

/* Reads the element that lies `offset` elements from x->data. */
VN_CHECKED vn_status vn_tensor_read(const vn_tensor *x, int64_t offset, vn_scalar *out,
                                    vn_error *err);

#endif
