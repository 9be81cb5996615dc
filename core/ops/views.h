/* What the ops that make views share. */
#ifndef VN_OPS_VIEWS_H
#define VN_OPS_VIEWS_H

#include "ops/scope.h"

/* A view of the first input with the call's shape. The caller sets its strides. */
VN_CHECKED vn_status vn_view_new(const vn_call *call, vn_tensor **out, vn_error *err);

/* x with `axis` cut down to `side`, or padded with zeros up to it. */
vn_tensor *vn_scope_resize(vn_scope *s, vn_tensor *x, int axis, int64_t side);

/* A view of `count` places from `start` along an axis. */
vn_tensor *vn_scope_part(vn_scope *s, vn_tensor *x, int axis, int64_t start, int64_t count);

/* A view with the axes whose bits are set moved behind the others. Both keep their order. */
vn_tensor *vn_scope_axes_last(vn_scope *s, vn_tensor *x, uint32_t axes);

/* The inverse of the task's permutation, as an argument that points into `room`. */
vn_argument vn_inverse_permutation(const vn_task *task, int64_t room[VN_MAX_RANK]);

#endif
