/* Whether a comparison with no mismatch has shown anything.
 *
 * A worst-case bound can be infinite, or wider than the values themselves, and then zeros would
 * pass. Where that is so for most elements, the bound is set aside: the comparison counts only if
 * those elements agree in half of their digits anyway. */
#include "compare/task.h"

/* A bound below this share of the terms behind its element is useful even if it exceeds the
 * element, which has then cancelled to rounding noise, as a residual does. */
static const double SHARP_SHARE = 0x1p-9;

/* Infinities in a derived bound are an accident, and those in any other are a mask that was meant.
 * These are the shares of the elements that each may leave open. */
static const double MOST_OPEN_DERIVED = 0.5, MOST_OPEN_BY_HAND = 0.9;

typedef struct cursor {
    const vn_tensor *x;
    int64_t strides[VN_MAX_RANK];
} cursor;

static cursor cursor_over(const vn_tensor *x, const vn_shape *shape) {
    cursor c = {x};
    vn_tensor_broadcast_strides(x, shape, c.strides);
    return c;
}

static vn_number number_at_position(const cursor *c, const vn_shape *shape, int64_t position) {
    int64_t offset = 0;
    for (int axis = shape->rank - 1; axis > 0; position /= shape->sides[axis--]) {
        offset += position % shape->sides[axis] * c->strides[axis];
    }
    if (shape->rank > 0) offset += position * c->strides[0];
    return number_at(c->x->dtype, c->x->data + offset * vn_tensor_element_size(c->x));
}

/* The geometric mean of the finite magnitudes that are not zero, which no outlier can dominate. */
static double typical_size(const cursor *c, const vn_shape *shape, int64_t count) {
    double exponents = 0, used = 0;
    for (int64_t i = 0; i < count; i++) {
        const vn_number number = number_at_position(c, shape, i);
        const double size = judge_modulus(number.re, number.im);
        if (size == 0 || !judge_is_finite(size)) continue;
        exponents += logb(size);
        used++;
    }
    return used > 0 ? exp2(exponents / used) : 0;
}

/* The relative error at which half of a dtype's digits agree. Integers must be equal, and so must
 * floats of one byte. */
static double half_of_digits(vn_dtype dtype) {
    const vn_dtype_info *info = vn_dtype_describe(dtype);
    return vn_dtype_is_floating(dtype) && info->size > 1 ? exp2((1 - info->precision) / 2.0) : 0;
}

static bool agree(vn_number expected, vn_number actual, double share, double typical) {
    const vn_limits limits = {.nan_equal = 1};
    if (!judge_special_parts(&limits, &expected.re, &actual.re) ||
        !judge_special_parts(&limits, &expected.im, &actual.im)) {
        return false;
    }
    double lost = 0;
    const double size = fmax(judge_modulus(expected.re, expected.im), typical);
    return judge_distance(expected, actual, &lost) <= share * size;
}

bool vn_compare_needs_weighing(const vn_compare_task *task) {
    return task->tally.unconstrained > 0 ||
           task->tally.max_rel > half_of_digits(task->actual->dtype);
}

vn_evidence vn_compare_weigh(const vn_compare_task *task, double term_size) {
    const vn_shape *shape = &task->actual->shape;
    const int64_t count = task->actual->size;
    const cursor expected = cursor_over(task->expected, shape);
    const cursor actual = cursor_over(task->actual, shape), atol = cursor_over(task->atol, shape);
    const bool is_derived = term_size > 0;
    const double sharp = SHARP_SHARE * (is_derived ? term_size : 1);
    const double share = half_of_digits(task->actual->dtype);
    const double typical = typical_size(&expected, shape, count);

    /* An element is firm if its bound would tell it from zero, or it is noise. Exact zeros are
     * neither firm nor wide, or a sparse result would hide a useless bound on the rest. */
    int64_t firm = 0, wide = 0, open_apart = 0, wide_apart = 0;
    for (int64_t i = 0; i < count; i++) {
        const vn_number e = number_at_position(&expected, shape, i);
        const double bound = number_at_position(&atol, shape, i).re * task->atol_scale;
        const double size = judge_modulus(e.re, e.im);
        const bool is_open = bound == INFINITY || (bound == DBL_MAX && !judge_has_nan(e));
        const bool is_wide = !is_open && bound >= size && bound > sharp && (size > 0 || is_derived);
        if (!is_open && !is_wide) {
            firm += size != 0;
            continue;
        }
        const bool is_apart = !agree(e, number_at_position(&actual, shape, i), share, typical);
        wide += is_wide;
        wide_apart += is_wide && is_apart;
        open_apart += is_open && is_apart;
    }
    const double most_open = is_derived ? MOST_OPEN_DERIVED : MOST_OPEN_BY_HAND;
    const bool is_useless =
        wide > firm || (double)(task->tally.unconstrained + wide) > most_open * (double)count;
    return (vn_evidence){!is_useless || open_apart + wide_apart == 0, wide_apart};
}
