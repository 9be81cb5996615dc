/* The op table, and the one way to call any op in it. */
#ifndef VERNIER_OP_H
#define VERNIER_OP_H

#include "vernier/reference.h"
#include "vernier/tensor.h"

typedef struct vn_op vn_op;

/* What an argument holds. */
typedef enum vn_type {
    VN_TYPE_NONE, /* an optional argument that is left out */
    VN_TYPE_TENSOR,
    VN_TYPE_TENSORS,
    VN_TYPE_INTEGER,
    VN_TYPE_INTEGERS,
    VN_TYPE_SCALAR,
    VN_TYPE_BOOLEAN,
    VN_TYPE_DTYPE,
    VN_TYPE_TEXT,
} vn_type;

typedef struct vn_argument {
    vn_type type;
    int64_t count; /* of `tensors` or `integers` */
    union {
        vn_tensor *tensor;
        vn_tensor *const *tensors;
        int64_t integer;
        const int64_t *integers;
        vn_scalar scalar;
        bool boolean;
        vn_dtype dtype;
        const char *text;
    };
} vn_argument;

enum {
    VN_OPTIONAL = 1,
    VN_NAMED = 2,       /* optional, and given only by name, in Lua's table of options */
    VN_OR_INTEGER = 4,  /* a list of integers for which one integer may stand */
    VN_OR_TENSOR = 8,   /* a list of integers or a scalar for which a tensor may stand */
    VN_UNPROMOTED = 16, /* a tensor, such as a condition, with no say in the result's dtype */
    VN_OR_TEXT = 32,    /* a list of integers or a scalar for which a word may stand */
    VN_VARIADIC = 64,   /* a list of tensors that Lua gives as its last positional arguments */
};

typedef struct vn_parameter {
    const char *name;
    vn_type type;
    unsigned flags;
} vn_parameter;

#define VN_MAX_PARAMETERS 8

/* The library owns these, and may add fields at the end. */
typedef struct vn_op_info {
    const char *name;
    const char *family;
    const char *summary;
    const char *example; /* a Lua expression */
    bool returns_list;
    vn_parameter parameters[VN_MAX_PARAMETERS + 1]; /* ends at a NULL name */
    bool spreads_list; /* Lua gets the items of the list as several values */
} vn_op_info;

/* Both give NULL when there is no such op. Indices run from 0 without gaps. */
VN_API const vn_op *vn_op_at(int index);
VN_API const vn_op *vn_op_find(const char *name);

VN_API const vn_op_info *vn_op_describe(const vn_op *op);

/* Runs an op. `arguments` follow its parameters, named ones included; those past `count` are left
 * out. `origin`, 0 or 1, is the first axis and the first index in arguments and in messages. */
VN_API VN_CHECKED vn_status vn_op_call(const vn_op *op, const vn_argument *arguments, int count,
                                       int origin, vn_tensor **out, vn_error *err);

/* The same for an op that returns a list. */
VN_API VN_CHECKED vn_status vn_op_call_list(const vn_op *op, const vn_argument *arguments,
                                            int count, int origin, vn_tensor_list *out,
                                            vn_error *err);

#endif
