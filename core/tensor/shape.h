/* Shapes and axes. Everything here accepts the unknown sides and rank of a placeholder. */
#ifndef VN_TENSOR_SHAPE_H
#define VN_TENSOR_SHAPE_H

#include "vernier/tensor.h"

/* Returned by value, so that `vn_shape_text(&shape).text` can stand in an argument list. */
typedef struct vn_text {
    char text[VN_MAX_RANK * 22 + 8];
} vn_text;

/* "[2, 3]", with "?" for what is unknown. */
vn_text vn_shape_text(const vn_shape *shape);

static inline int64_t vn_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t vn_max(int64_t a, int64_t b) { return a > b ? a : b; }

/* How many pieces of `piece` cover `count`. */
static inline int64_t vn_pieces(int64_t count, int64_t piece) {
    return count / piece + (count % piece != 0);
}

/* Refuses a bad rank, a negative side (other than an allowed unknown one), and sides whose product
 * without the zeros passes 2^58, so that no stride or byte count can overflow. */
VN_CHECKED vn_status vn_shape_check(const vn_shape *shape, bool allow_unknown, vn_error *err);

/* Makes a shape from a list and checks it. */
VN_CHECKED vn_status vn_shape_from_list(const int64_t *sides, int64_t count, bool allow_unknown,
                                        vn_shape *out, vn_error *err);

VN_CHECKED vn_status vn_rank_check(int64_t rank, vn_error *err);

/* The number of elements of a checked shape, or VN_UNKNOWN. */
int64_t vn_shape_size(const vn_shape *shape);

bool vn_shape_equal(const vn_shape *a, const vn_shape *b);

/* For two sides or shapes that must be the same: fills what `a` lacks from `b`.
 * False when they cannot be the same, and then `a` is unchanged. */
bool vn_side_unify(int64_t *a, int64_t b);
bool vn_shape_unify(vn_shape *a, const vn_shape *b);

/* `out` may be `a`. */
VN_CHECKED vn_status vn_shape_broadcast(const vn_shape *a, const vn_shape *b, vn_shape *out,
                                        vn_error *err);

/* Checks that `from` broadcasts to exactly `to`. */
VN_CHECKED vn_status vn_shape_check_stretch(const vn_shape *from, const vn_shape *to,
                                            vn_error *err);

/* Turns the caller's axis into one from 0. With an unknown rank `*out` means nothing. */
VN_CHECKED vn_status vn_axis_resolve(int64_t axis, int rank, int origin, int *out, vn_error *err);

/* The same for an index into a side. */
VN_CHECKED vn_status vn_index_resolve(int64_t index, int64_t side, int origin, int64_t *out,
                                      vn_error *err);

#endif
