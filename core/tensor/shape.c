/* Checking, broadcasting and printing shapes, and resolving axes. */
#include "tensor/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "tensor/error.h"

#define MAX_ELEMENTS (INT64_C(1) << 58)

vn_text vn_shape_text(const vn_shape *shape) {
    vn_text out = {"[...]"};
    if (shape->rank == VN_UNKNOWN) return out;
    size_t used = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        const char *comma = axis ? ", " : "";
        const size_t room = sizeof out.text - used;
        const int64_t side = shape->sides[axis];
        used += (size_t)(side == VN_UNKNOWN
                             ? snprintf(out.text + used, room, "%s?", comma)
                             : snprintf(out.text + used, room, "%s%" PRId64, comma, side));
    }
    snprintf(out.text + used, sizeof out.text - used, "]");
    return out;
}

vn_status vn_rank_check(int64_t rank, vn_error *err) {
    if (rank >= 0 && rank <= VN_MAX_RANK) return VN_OK;
    return VN_FAIL(err, VN_ERROR_SHAPE, "rank %" PRId64 " is not allowed: rank is at most %d", rank,
                   VN_MAX_RANK);
}

vn_status vn_shape_check(const vn_shape *shape, bool allow_unknown, vn_error *err) {
    if (!shape) return VN_FAIL(err, VN_ERROR_TYPE, "the shape is NULL");
    if (allow_unknown && shape->rank == VN_UNKNOWN) return VN_OK;
    VN_TRY(vn_rank_check(shape->rank, err));
    int64_t product = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t side = shape->sides[axis];
        if (side == 0 || (allow_unknown && side == VN_UNKNOWN)) continue;
        if (side < 0) return VN_FAIL(err, VN_ERROR_SHAPE, "side %" PRId64 " is negative", side);
        if (__builtin_mul_overflow(product, side, &product) || product > MAX_ELEMENTS) {
            return VN_FAIL(err, VN_ERROR_MEMORY,
                           "shape %s is too large: its size overflows the limit of 2^58 elements",
                           vn_shape_text(shape).text);
        }
    }
    return VN_OK;
}

vn_status vn_shape_from_list(const int64_t *sides, int64_t count, bool allow_unknown, vn_shape *out,
                             vn_error *err) {
    VN_TRY(vn_rank_check(count, err));
    out->rank = (int)count;
    for (int axis = 0; axis < out->rank; axis++) out->sides[axis] = sides[axis];
    return vn_shape_check(out, allow_unknown, err);
}

int64_t vn_shape_size(const vn_shape *shape) {
    bool known = shape->rank != VN_UNKNOWN;
    int64_t size = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->sides[axis] == VN_UNKNOWN) {
            known = false;
        } else {
            size *= shape->sides[axis];
        }
    }
    return known || size == 0 ? size : VN_UNKNOWN;
}

bool vn_shape_equal(const vn_shape *a, const vn_shape *b) {
    if (a->rank != b->rank) return false;
    for (int axis = 0; axis < a->rank; axis++) {
        if (a->sides[axis] != b->sides[axis]) return false;
    }
    return true;
}

bool vn_side_unify(int64_t *a, int64_t b) {
    if (*a == VN_UNKNOWN) *a = b;
    return *a == b || b == VN_UNKNOWN;
}

bool vn_shape_unify(vn_shape *a, const vn_shape *b) {
    if (b->rank == VN_UNKNOWN) return true;
    vn_shape both = *b;
    if (a->rank != VN_UNKNOWN && a->rank != b->rank) return false;
    for (int axis = 0; axis < a->rank; axis++) {
        if (!vn_side_unify(&both.sides[axis], a->sides[axis])) return false;
    }
    *a = both;
    return true;
}

/* Counting from the last axis; axes that the shape lacks have a side of 1. */
static int64_t side_from_end(const vn_shape *shape, int back) {
    return back <= shape->rank ? shape->sides[shape->rank - back] : 1;
}

static vn_status mismatch(const vn_shape *a, const vn_shape *b, int back, vn_error *err) {
    return VN_FAIL(err, VN_ERROR_SHAPE,
                   "Dimensions must be equal, but are %" PRId64 " and %" PRId64
                   " in shapes %s and %s",
                   side_from_end(a, back), side_from_end(b, back), vn_shape_text(a).text,
                   vn_shape_text(b).text);
}

vn_status vn_shape_broadcast(const vn_shape *a, const vn_shape *b, vn_shape *out, vn_error *err) {
    if (a->rank == VN_UNKNOWN || b->rank == VN_UNKNOWN) {
        out->rank = VN_UNKNOWN;
        return VN_OK;
    }
    const int rank = a->rank > b->rank ? a->rank : b->rank;
    int64_t sides[VN_MAX_RANK];
    for (int back = 1; back <= rank; back++) {
        int64_t side = side_from_end(a, back);
        const int64_t other = side_from_end(b, back);
        if (side == 1) {
            side = other;
        } else if (other != 1 && !vn_side_unify(&side, other)) {
            return mismatch(a, b, back, err);
        }
        sides[rank - back] = side;
    }
    return vn_shape_from_list(sides, rank, true, out, err);
}

vn_status vn_shape_check_stretch(const vn_shape *from, const vn_shape *to, vn_error *err) {
    if (from->rank == VN_UNKNOWN || to->rank == VN_UNKNOWN) return VN_OK;
    if (from->rank > to->rank) {
        return VN_FAIL(err, VN_ERROR_SHAPE,
                       "Dimensions must be equal, but shape %s has more axes than %s",
                       vn_shape_text(from).text, vn_shape_text(to).text);
    }
    for (int back = 1; back <= from->rank; back++) {
        int64_t side = side_from_end(from, back);
        if (side != 1 && !vn_side_unify(&side, side_from_end(to, back))) {
            return mismatch(from, to, back, err);
        }
    }
    return VN_OK;
}

vn_status vn_axis_resolve(int64_t axis, int rank, int origin, int *out, vn_error *err) {
    if (axis == 0 && origin == 1) {
        return VN_FAIL(err, VN_ERROR_VALUE, "axis 0 is out of range: axes start at 1");
    }
    const int limit = rank == VN_UNKNOWN ? VN_MAX_RANK : rank;
    const int64_t resolved = axis < 0 ? axis + limit : axis - origin;
    if (resolved < 0 || resolved >= limit) {
        return VN_FAIL(err, VN_ERROR_VALUE, "axis %" PRId64 " is out of range for rank %s%d", axis,
                       rank == VN_UNKNOWN ? "at most " : "", limit);
    }
    *out = (int)resolved;
    return VN_OK;
}

vn_status vn_index_resolve(int64_t index, int64_t side, int origin, int64_t *out, vn_error *err) {
    if (index == 0 && origin == 1) {
        return VN_FAIL(err, VN_ERROR_VALUE, "index 0 is out of range: indices and axes start at 1");
    }
    *out = 0;
    if (side == VN_UNKNOWN) return VN_OK;
    *out = index < 0 ? index + side : index - origin;
    if (*out >= 0 && *out < side) return VN_OK;
    return VN_FAIL(err, VN_ERROR_VALUE, "index %" PRId64 " is out of range for a side of %" PRId64,
                   index, side);
}
