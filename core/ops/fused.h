/* Fused kernels for composed ops. Each gives NULL, with no error, where it does not apply: on a
 * backend without the kernel, for an empty operand, or where a gradient would have to pass. The
 * caller, which has checked the operands, then composes the op. */
#ifndef VN_OPS_FUSED_H
#define VN_OPS_FUSED_H

#include "ops/composed/windows.h"

/* An elementwise op of a large first operand, whose others are scalars. The threads call it on
 * blocks of that operand, so that the steps of its composition stay in their caches. */
vn_tensor *vn_fused_blocks(vn_scope *s, const vn_call *call);

/* The kernel `activate`. The ends of a clip must have the dtype of its first input. */
vn_tensor *vn_fused_activation(vn_scope *s, vn_activation function, vn_tensor *const *inputs,
                               int64_t count);

/* The sum of squares in float64, with the axes kept. No square of a narrower x leaves its range. */
vn_tensor *vn_fused_squares(vn_scope *s, vn_tensor *x, uint32_t axes);

/* vecdot along the last axes, with a result of that shape. */
vn_tensor *vn_fused_dot(vn_scope *s, vn_tensor *a, vn_tensor *b, vn_shape shape);

/* The kernel `normalize`, for an x of float32 or float64. The weight and the bias may be NULL. */
vn_tensor *vn_fused_normalize(vn_scope *s, vn_tensor *x, vn_tensor *weight, vn_tensor *bias,
                              vn_normalize_task how);

/* The indices, from 0, of topk along an axis. It applies to a traced x too. */
vn_tensor *vn_fused_top(vn_scope *s, vn_tensor *x, int axis, int64_t k, bool greatest);

/* Attention of scaled queries, with a result of that shape. The three operands are float32 or
 * float64, and their leading axes broadcast to the result's. The mask is NULL, or has the shape of
 * the scores. */
vn_tensor *vn_fused_attention(vn_scope *s, vn_tensor *queries, vn_tensor *keys, vn_tensor *values,
                              vn_tensor *mask, bool causal, vn_shape shape);

/* A convolution layer, not transposed, of x with a batch axis. The bias may be NULL, and all have
 * one dtype. The result is [batch, outputs, height, width], with a height of 1 for conv1d. */
vn_tensor *vn_fused_convolve(vn_scope *s, vn_tensor *x, vn_tensor *weight, vn_tensor *bias,
                             const vn_windows *w);

#endif
