/* Composing ops without checking each step. A scope owns every tensor made through it, and keeps
 * the first error: from then on each call does nothing and returns NULL. Axes start at 0. */
#ifndef VN_OPS_SCOPE_H
#define VN_OPS_SCOPE_H

#include "ops/op.h"

enum { VN_SCOPE_FEW = 16 };

struct vn_scope {
    vn_status status;
    vn_error *err;
    size_t count, capacity;
    vn_tensor **held;
    vn_tensor *few[VN_SCOPE_FEW];
};

void vn_scope_open(vn_scope *s, vn_error *err);

/* Releases what the scope holds. Unless it failed, `*out` is a new reference to `result`, which may
 * be NULL. */
VN_CHECKED vn_status vn_scope_close(vn_scope *s, vn_tensor *result, vn_tensor **out);

/* Takes in the status of a function that was given s->err. True while all is well. */
bool vn_scope_check(vn_scope *s, vn_status status);

/* Takes over a reference, which may be NULL. */
vn_tensor *vn_scope_hold(vn_scope *s, vn_tensor *x);

/* Lets go of one hold on x early, if the scope has one. */
void vn_scope_drop(vn_scope *s, vn_tensor *x);

vn_tensor *vn_scope_call(vn_scope *s, const vn_op *op, const vn_argument *arguments, int count);

/* The same for an op with several results. `out` gets them, or NULLs. False after an error. */
bool vn_scope_call_several(vn_scope *s, const vn_op *op, const vn_argument *arguments, int count,
                           vn_tensor *out[VN_MAX_OUTPUTS]);

/* An op whose arguments are tensors alone. */
vn_tensor *vn_scope_apply(vn_scope *s, const vn_op *op, vn_tensor *const *tensors, int count);

/* A weak scalar, real when `im` is 0. */
vn_tensor *vn_scope_number(vn_scope *s, double re, double im);

/* x in `dtype`, or x itself. Unlike astype it does not round on the reference backend. */
vn_tensor *vn_scope_convert(vn_scope *s, vn_tensor *x, vn_dtype dtype);

/* x in the dtype that a composed op works in: `dtype`, or float32 for a half type. On the reference
 * backend it is `dtype` itself, so that the bound allows for an implementation in that dtype. */
vn_tensor *vn_scope_widen(vn_scope *s, vn_tensor *x, vn_dtype dtype);

/* A weak integer. */
vn_tensor *vn_scope_integer(vn_scope *s, int64_t value);

/* Reads a tensor of one element. False after an error. */
bool vn_scope_item(vn_scope *s, vn_tensor *x, vn_scalar *out);

/* The axes whose bits are set, as an argument that points into `room`. */
vn_argument vn_axes_argument(uint32_t axes, int64_t room[VN_MAX_RANK]);

/* The notation of rewrites and gradients, with the scope named `s`. */
/* clang-format off */
#define VN_COUNT_OF(type, ...) ((int)(sizeof((type[]){__VA_ARGS__}) / sizeof(type)))
#define OP(name, ...) \
    vn_scope_apply(s, &vn_op_##name, (vn_tensor *[]){__VA_ARGS__}, VN_COUNT_OF(vn_tensor *, __VA_ARGS__))
#define CALL(name, ...) \
    vn_scope_call(s, &vn_op_##name, (vn_argument[]){__VA_ARGS__}, VN_COUNT_OF(vn_argument, __VA_ARGS__))
#define CALL_INTO(out, name, ...) \
    vn_scope_call_several(s, &vn_op_##name, (vn_argument[]){__VA_ARGS__}, VN_COUNT_OF(vn_argument, __VA_ARGS__), out)
#define K(value) vn_scope_number(s, value, 0)
#define FAIL(status, ...) (vn_scope_check(s, VN_FAIL(s->err, status, __VA_ARGS__)), (vn_tensor *)NULL)

#define TENSOR(x) ((vn_argument){.type = VN_TYPE_TENSOR, .tensor = (x)})
#define TENSORS(items, n) ((vn_argument){.type = VN_TYPE_TENSORS, .count = (n), .tensors = (items)})
#define INTEGER(n) ((vn_argument){.type = VN_TYPE_INTEGER, .integer = (n)})
#define INTEGERS(items, n) ((vn_argument){.type = VN_TYPE_INTEGERS, .count = (n), .integers = (items)})
#define SHAPE(shape) INTEGERS((shape).sides, (shape).rank)
#define BOOLEAN(flag) ((vn_argument){.type = VN_TYPE_BOOLEAN, .boolean = (flag)})
#define DTYPE(name) ((vn_argument){.type = VN_TYPE_DTYPE, .dtype = (name)})
#define TEXT(string) ((vn_argument){.type = VN_TYPE_TEXT, .text = (string)})
#define WHOLE(value) ((vn_argument){.type = VN_TYPE_SCALAR, .scalar = {VN_KIND_SIGNED, (value), 0, 0}})
#define REAL(value) ((vn_argument){.type = VN_TYPE_SCALAR, .scalar = {VN_KIND_REAL, 0, (value), 0}})
/* clang-format on */

#endif
