/* What the ops that make views share. */
#ifndef VN_OPS_VIEWS_H
#define VN_OPS_VIEWS_H

#include "ops/scope.h"

/* A view of the first input with the call's shape. The caller sets its strides. */
VN_CHECKED vn_status vn_view_new(const vn_call *call, vn_tensor **out, vn_error *err);

/* The inverse of the task's permutation, as an argument that points into `room`. */
vn_argument vn_inverse_permutation(const vn_task *task, int64_t room[VN_MAX_RANK]);

#endif
