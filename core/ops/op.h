/* A row of the op table, and the path that every call takes:
 *
 *   adapt the operands -> rewrite -> infer -> run -> record
 *
 * A rewrite that gives a result ends the call, and so does a placeholder after `infer`. An
 * elementwise op on like, untraced operands goes straight to its kernel. */
#ifndef VN_OPS_OP_H
#define VN_OPS_OP_H

#include "tensor/task.h"
#include "vernier/op.h"

typedef struct vn_scope vn_scope; /* ops/scope.h */

typedef struct vn_result {
    vn_dtype dtype;
    vn_shape shape;
} vn_result;

typedef struct vn_call {
    const vn_op *op;
    const vn_argument *arguments; /* one for each parameter, each of the right type or left out */
    int origin;
    bool has_placeholder;
    vn_task task; /* its inputs are the tensor arguments in order, none of them weak */

    /* What the results will be. The first starts with the dtype and shape of the first input. A
     * side that only running can tell is VN_UNKNOWN here, and the op's `run` makes the tensor. */
    int result_count; /* starts at 1 */
    union {
        struct {
            vn_dtype dtype;
            vn_shape shape;
        };
        vn_result results[VN_MAX_OUTPUTS];
    };
} vn_call;

struct vn_op {
    vn_op_info info; /* with no family, the op is for the core's own use */

    /* Gives the result in terms of other ops, or NULL to go on. Errors go to the scope. */
    vn_tensor *(*rewrite)(vn_call *call, vn_scope *s);

    /* The only place that checks shapes. Sets the results' dtypes and shapes, and fills the task.
     */
    vn_status (*infer)(vn_call *call, vn_error *err);

    /* Makes a new header in out[i] for each result. When NULL, `kernel` fills dense tensors on the
     * inputs' device. */
    vn_status (*run)(vn_call *call, vn_tensor **out, vn_error *err);
    vn_kernel_id kernel;

    /* The gradient for one input, composed of ops; NULL stands for zero. It may have the broadcast
     * shape and the promoted dtype. `task` holds the inputs and the output. */
    vn_tensor *(*vjp)(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input);

    /* The same for an op with several results, each of which has an upstream or NULL for zero. */
    vn_tensor *(*list_vjp)(vn_scope *s, const vn_task *task, vn_tensor *const *g, int64_t input);

    /* Composes an op that returns a list, and stands for all of the above. Without it, such an op
     * goes through `infer` and `run`, and the list holds its results. */
    vn_status (*expand)(vn_call *call, vn_tensor_list *out, vn_error *err);

    vn_map_id map;    /* what an elementwise op or a reduction applies */
    bool is_view;     /* shares its input's elements, so it never changes their backend */
    bool compares;    /* takes a weak integer that its other operand's dtype cannot hold */
    bool is_constant; /* no gradient passes through it, and no tape records it */
};

#define VN_MAP(name, ...) extern const vn_op vn_op_##name;
#include "formulas/elementwise.def"
#define VN_OP(name) extern const vn_op vn_op_##name;
#include "ops/ops.def"

static inline bool vn_call_has(const vn_call *call, int parameter) {
    return call->arguments[parameter].type != VN_TYPE_NONE;
}

static inline int64_t vn_call_integer(const vn_call *call, int parameter, int64_t otherwise) {
    return vn_call_has(call, parameter) ? call->arguments[parameter].integer : otherwise;
}

static inline bool vn_call_flag(const vn_call *call, int parameter) {
    return vn_call_has(call, parameter) && call->arguments[parameter].boolean;
}

static inline vn_dtype vn_call_dtype(const vn_call *call, int parameter, vn_dtype otherwise) {
    return vn_call_has(call, parameter) ? call->arguments[parameter].dtype : otherwise;
}

/* A list of integers, for which one integer may stand. Empty when left out. */
typedef struct vn_integers {
    const int64_t *items;
    int64_t count;
} vn_integers;

vn_integers vn_call_integers(const vn_call *call, int parameter);

/* A list of distinct axes as bits; left out, all of them. With an unknown rank it only checks. */
VN_CHECKED vn_status vn_call_axes(const vn_call *call, int parameter, int rank, uint32_t *out,
                                  vn_error *err);

/* Reads a permutation of the first input's axes into the task, and sets the result's shape.
 * Left out, it reverses them. */
VN_CHECKED vn_status vn_call_permutation(vn_call *call, int parameter, vn_error *err);

/* The default `run`. */
VN_CHECKED vn_status vn_call_kernel(vn_call *call, vn_tensor **out, vn_error *err);

/* The strong tensor of `dtype` on `device` that a weak one stands for. An integer that does not fit
 * is an error, unless `compares` is set: then the tensor keeps its own dtype, as it does for a
 * finite float that would become infinite. */
VN_CHECKED vn_status vn_weak_resolve(vn_tensor *x, vn_dtype dtype, const vn_device *device,
                                     bool compares, vn_tensor **out, vn_error *err);

/* x as an operand beside `other`: a weak one is resolved, and any other is retained. */
VN_CHECKED vn_status vn_weak_beside(vn_tensor *x, vn_tensor *other, bool compares, vn_tensor **out,
                                    vn_error *err);

#endif
