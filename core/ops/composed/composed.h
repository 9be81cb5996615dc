/* What the composed ops share: their rows, the reading of their arguments, and small steps.
 *
 * Every function here keeps the scope's rule: after an error it does nothing, and gives NULL, false
 * or a harmless value. So a tensor must be tested before its shape is read, and nowhere else. */
#ifndef VN_OPS_COMPOSED_COMPOSED_H
#define VN_OPS_COMPOSED_COMPOSED_H

#include <inttypes.h>

#include "ops/reducing.h"
#include "ops/views.h"

/* Composes an op that has several results. False after an error. */
typedef bool vn_list_rewrite(vn_call *call, vn_scope *s, vn_tensor_list *out);

VN_CHECKED vn_status vn_expand_with(vn_list_rewrite *rewrite, vn_call *call, vn_tensor_list *out,
                                    vn_error *err);

/* Fills `out` with new references to the items, up to the first that is NULL. */
bool vn_scope_results(vn_scope *s, vn_tensor_list *out, vn_tensor *const *items, int64_t count);

/* clang-format off */

/* The row vn_op_<id>, and the same for an op that gives Lua several values. */
#define ROW(id, name, family, function, summary, example, ...)                                     \
    const vn_op vn_op_##id = {{name, family, summary, example, false, {__VA_ARGS__}},              \
                              .rewrite = (function)}
#define LIST_ROW(id, name, family, function, summary, example, ...)                                \
    static vn_status expand_##id(vn_call *call, vn_tensor_list *out, vn_error *err) {              \
        return vn_expand_with(function, call, out, err);                                           \
    }                                                                                              \
    const vn_op vn_op_##id = {{name, family, summary, example, true, {__VA_ARGS__}, true},         \
                              .expand = expand_##id}

/* The parameters of a row. Indices and masks are UNPROMOTED. */
#define OPERAND(name) {name, VN_TYPE_TENSOR}
#define OPTIONAL_OPERAND(name) {name, VN_TYPE_TENSOR, VN_OPTIONAL}
#define UNPROMOTED(name) {name, VN_TYPE_TENSOR, VN_UNPROMOTED}
#define OPTIONAL_UNPROMOTED(name) {name, VN_TYPE_TENSOR, VN_OPTIONAL | VN_UNPROMOTED}
#define REQUIRED(name, type) {name, VN_TYPE_##type}
#define OPTIONAL(name, type) {name, VN_TYPE_##type, VN_OPTIONAL}
#define OPTION(name, type) {name, VN_TYPE_##type, VN_NAMED}
#define ONE_OR_MORE(name, flags) {name, VN_TYPE_INTEGERS, VN_OR_INTEGER | (flags)}

/* Leaves a function that returns a tensor or a bool, if the scope has failed or fails here. */
#define REQUIRE(condition, status_, ...)                                                           \
    do {                                                                                           \
        if (s->status == VN_OK && !(condition) && s->status == VN_OK /* it may take steps */) \
            s->status = VN_FAIL(s->err, status_, __VA_ARGS__); \
        if (s->status != VN_OK) return 0;                                                          \
    } while (0)

#define RESULTS(...) \
    vn_scope_results(s, out, (vn_tensor *[]){__VA_ARGS__}, VN_COUNT_OF(vn_tensor *, __VA_ARGS__))
#define RESHAPE(x, ...) \
    CALL(reshape, TENSOR(x), INTEGERS(((int64_t[]){__VA_ARGS__}), VN_COUNT_OF(int64_t, __VA_ARGS__)))
#define N(value) vn_scope_integer(s, value)
#define ABSENT ((vn_argument){.type = VN_TYPE_NONE})
#define SHAPE_TEXT(x) vn_shape_text(&(x)->shape).text
/* clang-format on */

/* arguments.c */

/* The input that a parameter gave, or NULL. No list of tensors may come before it. */
vn_tensor *vn_call_tensor(const vn_call *call, int parameter);

/* Whether some input is a placeholder of unknown rank. Then so is the result. */
bool vn_call_lacks_rank(vn_call *call);

/* The dtype in which the inputs meet, without the unpromoted ones. */
vn_dtype vn_call_common_dtype(const vn_call *call);

/* Makes that the call's dtype, or float64 for integers and bool. The second refuses complex. */
void vn_call_use_floating(vn_call *call);
bool vn_scope_use_real(vn_scope *s, vn_call *call);

/* Each refuses other dtypes. An empty tensor passes for integers, since `{}` shows no kind. */
bool vn_scope_require_ordered(vn_scope *s, vn_dtype dtype);
bool vn_scope_require_integers(vn_scope *s, const vn_tensor *x, const char *name);

/* Refuses a tensor that cannot have this shape. NULL passes. */
bool vn_scope_require_shape(vn_scope *s, const vn_tensor *x, const char *name, vn_shape shape);

/* Refuses a vector that falls somewhere, or holds a NaN. */
bool vn_scope_require_rising(vn_scope *s, vn_tensor *x, const char *name);

/* Values that are to be written into x, cast to its dtype. Complex ones need a complex x. */
vn_tensor *vn_scope_values_for(vn_scope *s, vn_tensor *values, const vn_tensor *x);

/* A real number that is not NaN. */
double vn_scope_real(vn_scope *s, const vn_call *call, int parameter, double otherwise);

/* The index of the argument among `words`, which end at NULL. The first is the default. */
int vn_scope_word(vn_scope *s, const vn_call *call, int parameter, const char *const *words);

/* An axis from 0. `otherwise` counts from 0, or from the back. */
int vn_scope_axis(vn_scope *s, const vn_call *call, int parameter, int otherwise, int rank);

/* A number, list or tensor that the op reads itself, as a dense CPU tensor of int64 or float64. */
vn_tensor *vn_scope_numbers(vn_scope *s, const vn_call *call, int parameter, vn_dtype dtype);

/* Checks indices, which may count from the back, against a side. Gives them as int64 from 0. */
vn_tensor *vn_scope_indices(vn_scope *s, const vn_call *call, vn_tensor *indices, int64_t side);

/* The same for the labels of `count` classes, which never count from the back. */
vn_tensor *vn_scope_labels(vn_scope *s, const vn_call *call, vn_tensor *labels, int64_t count);

static inline bool vn_side_fits(int64_t a, int64_t b) { return vn_side_unify(&a, b); }

/* The side of a shape that lies `back` axes from its end, 1 for the last. */
static inline int64_t vn_last_side(const vn_tensor *x, int back) {
    return x->shape.sides[x->shape.rank - back];
}

/* steps.c */

/* Calls an op on arguments whose axes and indices count as the caller's do. */
vn_tensor *vn_scope_forward(vn_scope *s, const vn_call *call, const vn_op *op,
                            const vn_argument *arguments, int count);

/* One value everywhere, in the dtype and on the device of `like`. */
vn_tensor *vn_scope_filled(vn_scope *s, const vn_tensor *like, vn_shape shape, int64_t value);

vn_tensor *vn_scope_placeholder(vn_scope *s, vn_dtype dtype, vn_shape shape);

/* An unwritten CPU tensor for the caller to fill, and that table on the device of `like`. */
vn_tensor *vn_scope_table(vn_scope *s, vn_dtype dtype, vn_shape shape);
vn_tensor *vn_scope_beside(vn_scope *s, vn_tensor *table, const vn_tensor *like);

/* 0, 1, ... count - 1 as int64, on the device of `like`. */
vn_tensor *vn_scope_positions(vn_scope *s, const vn_tensor *like, int64_t count);

/* A vector as a tensor of `rank` axes that runs along `axis`. */
vn_tensor *vn_scope_along(vn_scope *s, vn_tensor *vector, int axis, int rank);

/* A view with one axis moved. The others keep their order. Both may count from the back. */
vn_tensor *vn_scope_move_axis(vn_scope *s, vn_tensor *x, int from, int to);

vn_tensor *vn_scope_flatten(vn_scope *s, vn_tensor *x);
vn_tensor *vn_scope_join(vn_scope *s, vn_tensor *first, vn_tensor *second, int axis);

/* Each slice along an axis `times` times over. */
vn_tensor *vn_scope_repeat(vn_scope *s, vn_tensor *x, int axis, int64_t times);

/* x with copies of the scalar `fill` before and after it along an axis. A negative count crops. */
vn_tensor *vn_scope_pad(vn_scope *s, vn_tensor *x, int axis, int64_t before, int64_t after,
                        vn_tensor *fill);

/* Reads a tensor of one bool or integer. 0 after an error. */
int64_t vn_scope_read(vn_scope *s, vn_tensor *x);

/* How many elements a temporary may have before its op works in blocks. */
enum { VN_BLOCK_ELEMENTS = 1 << 20 };

/* Computes `total` slices of a result along `axis`, at most `block` at a time, and joins them. Each
 * block has a scope of its own, so its temporaries are freed before the next. */
typedef vn_tensor *vn_block(vn_scope *s, const void *context, int64_t start, int64_t count);
vn_tensor *vn_scope_in_blocks(vn_scope *s, vn_block *compute, const void *context, int axis,
                              int64_t total, int64_t block);

/* searching.c */

/* Where x is not zero, as int64 from 0 in row-major order. */
vn_tensor *vn_scope_true_positions(vn_scope *s, vn_tensor *x);

/* How many elements of a sorted vector are below each value; with `right`, or equal to it. */
vn_tensor *vn_scope_count_before(vn_scope *s, vn_tensor *sorted, vn_tensor *values, bool right);

/* scattering.c */

/* Lines of `side` elements along an axis. Each is the sum of the terms whose index names it, or
 * their number. The indices are int64, from 0 and in range, and broadcast to the terms. */
vn_tensor *vn_scope_scatter_sum(vn_scope *s, vn_tensor *terms, vn_tensor *indices, int axis,
                                int64_t side);
vn_tensor *vn_scope_scatter_count(vn_scope *s, vn_tensor *indices, int axis, int64_t side);

/* matrices.c */

/* Refuses a first input of rank 0 or 1. False too if a rank is unknown. */
bool vn_scope_require_matrices(vn_scope *s, vn_call *call);

/* bounds.c */

/* Half the gap above 1. */
double vn_unit_roundoff(vn_dtype dtype);

/* A scalar to stand beside `like`. The reference keeps all its digits, and allows for rounding it.
 */
vn_tensor *vn_scope_constant(vn_scope *s, long double value, const vn_tensor *like);

/* For the reference backend alone: x, with a bound that admits a further error of `share` times
 * |size|, where that is finite. OP(either, x, y) admits a second algorithm instead. */
vn_tensor *vn_scope_allow(vn_scope *s, vn_tensor *x, vn_tensor *size, double share);

#endif
