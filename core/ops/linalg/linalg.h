/* What the factorisations and solvers of vn.linalg share. A public op checks its operand, brings it
 * to the form that a kernel takes, and calls a hidden op, whose name starts with raw_. That runs
 * the kernel and has the gradient. The functions here keep the rule of composed/composed.h. */
#ifndef VN_OPS_LINALG_LINALG_H
#define VN_OPS_LINALG_LINALG_H

#include "ops/composed/composed.h"
#include "tensor/matrices.h"

/* A stack of matrices on its way to a kernel. */
typedef struct vn_stack {
    vn_tensor *x;      /* floating, of 32 bits or more */
    vn_dtype dtype;    /* of the results */
    vn_tensor *finite; /* NULL, or which matrices were finite; the others are now the identity */
} vn_stack;

/* Checks the first input, and converts it. False after an error, and for an unknown rank. */
bool vn_stack_read(vn_scope *s, vn_call *call, bool is_square, vn_stack *out);

/* Sets aside the matrices that are not finite, on which libraries may fail or never finish. */
void vn_stack_screen(vn_scope *s, vn_stack *a);

/* A result as the caller gets it: in its dtype, and NaN for the matrices that were set aside. */
vn_tensor *vn_stack_result(vn_scope *s, const vn_stack *a, vn_tensor *result);

/* After vn_stack_read has failed: placeholders of unknown rank, unless there was an error. `kinds`
 * has a letter for each result: m for the call's dtype, r for its real part, i for int32. */
bool vn_stack_unknown_results(vn_scope *s, const vn_call *call, const char *kinds,
                              vn_tensor_list *out);

/* `stack` with the last two sides replaced, or with `columns` left out where it is VN_NO_AXIS. */
enum { VN_NO_AXIS = -2 };
vn_shape vn_stack_shape(const vn_tensor *stack, int64_t rows, int64_t columns);

/* The lesser of the rows and the columns, which may be unknown. */
int64_t vn_stack_rank(const vn_tensor *x);

/* The `run` of a hidden op. Empty matrices, which no kernel takes, have identities for factors. */
VN_CHECKED vn_status vn_stack_run(vn_call *call, vn_tensor **out, vn_error *err);

/* Small steps, on the last two axes. */

vn_tensor *vn_scope_adjoint(vn_scope *s, vn_tensor *x);

/* The bool identity with the sides of a matrix of `like`. */
vn_tensor *vn_scope_identity(vn_scope *s, const vn_tensor *like);

/* The Hermitian matrix whose lower triangle x has, for a gradient. Other x stay as they are. */
vn_tensor *vn_scope_mirror(vn_scope *s, vn_tensor *lower);

/* The first `count` rows or columns, or those after them. */
vn_tensor *vn_scope_first(vn_scope *s, vn_tensor *x, int from_back, int64_t count);
vn_tensor *vn_scope_rest(vn_scope *s, vn_tensor *x, int from_back, int64_t count);

/* The upstream of the first `count` vectors. Any basis will do for the others, so a gradient that
 * depends on them is an error. NULL gives zeros like those of `vectors`. */
vn_tensor *vn_scope_leading_upstream(vn_scope *s, vn_tensor *g, vn_tensor *vectors, int from_back,
                                     int64_t count);

/* t^-H x, and x t^-H, for a triangular t. */
vn_tensor *vn_scope_divide_left(vn_scope *s, vn_tensor *t, bool upper, vn_tensor *x);
vn_tensor *vn_scope_divide_right(vn_scope *s, vn_tensor *x, vn_tensor *t, bool upper);

/* clang-format off */
#define ADJOINT(x) vn_scope_adjoint(s, x)
#define TRIL(x, k) CALL(tril, TENSOR(x), INTEGER(k))
#define TRIU(x, k) CALL(triu, TENSOR(x), INTEGER(k))
#define AS_ROW(x) CALL(expand_dims, TENSOR(x), INTEGER(-2))
#define AS_COLUMN(x) CALL(expand_dims, TENSOR(x), INTEGER(-1))
/* clang-format on */

#endif
