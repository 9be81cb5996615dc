/* What the ops that make tensors from numbers share. */
#ifndef VN_OPS_MAKING_H
#define VN_OPS_MAKING_H

#include "cpu/host.h"
#include "ops/scope.h"

/* clang-format off */
#define DTYPE_AND_DEVICE {"dtype", VN_TYPE_DTYPE, VN_OPTIONAL}, {"device", VN_TYPE_TEXT, VN_OPTIONAL}
/* clang-format on */

/* Makes the call's result from a generator, on the device that parameter `device_at` names. */
VN_CHECKED vn_status vn_call_generate(vn_call *call, int device_at, vn_dtype value_dtype,
                                      vn_generator generator, const void *context, vn_tensor **out,
                                      vn_error *err);

#endif
