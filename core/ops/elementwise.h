/* What the elementwise ops offer the rest of the op layer. */
#ifndef VN_OPS_ELEMENTWISE_H
#define VN_OPS_ELEMENTWISE_H

#include "ops/op.h"

/* True only if the op's kernel takes operands of this one dtype as they are, with no rewrite. */
bool vn_map_keeps_dtype(vn_map_id map, vn_dtype dtype);

vn_tensor *vn_map_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input);

#endif
