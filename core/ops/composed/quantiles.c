/* The median and other quantiles, by the methods of Hyndman and Fan (1996) under NumPy's names. */
#include <math.h>

#include "ops/composed/composed.h"

/* clang-format off */
typedef enum method {
    LINEAR, MIDPOINT, AVERAGED_INVERTED_CDF, INTERPOLATED_INVERTED_CDF, HAZEN, WEIBULL,
    MEDIAN_UNBIASED, NORMAL_UNBIASED,
    LOWER, HIGHER, NEAREST, INVERTED_CDF, CLOSEST_OBSERVATION, /* these pick one element */
} method;
static const char *const METHODS[] = {
    "linear", "midpoint", "averaged_inverted_cdf", "interpolated_inverted_cdf", "hazen", "weibull",
    "median_unbiased", "normal_unbiased",
    "lower", "higher", "nearest", "inverted_cdf", "closest_observation", NULL,
};
/* clang-format on */

static double plotting_position(double q, double n, double alpha, double beta) {
    return n * q + (alpha + q * (1 - alpha - beta)) - 1;
}

/* Where the quantile lies among n sorted elements, from 0. A fraction lies between two. */
static double position_of(method m, double q, double n) {
    const double plain = (n - 1) * q, by_cdf = n * q - 1;
    switch (m) {
    case LINEAR: return plain;
    case MIDPOINT: return (floor(plain) + ceil(plain)) / 2;
    case AVERAGED_INVERTED_CDF: return by_cdf == floor(by_cdf) ? by_cdf + 0.5 : ceil(by_cdf);
    case INTERPOLATED_INVERTED_CDF: return by_cdf;
    case HAZEN: return plotting_position(q, n, 0.5, 0.5);
    case WEIBULL: return plotting_position(q, n, 0, 0);
    case MEDIAN_UNBIASED: return plotting_position(q, n, 1 / 3.0, 1 / 3.0);
    case NORMAL_UNBIASED: return plotting_position(q, n, 3 / 8.0, 3 / 8.0);
    case LOWER: return floor(plain);
    case HIGHER: return ceil(plain);
    case NEAREST: return rint(plain);
    case INVERTED_CDF: return ceil(by_cdf);
    default: return rint(n * q) - 1;
    }
}

/* The point at `share` of the way from `low` to `high`. This form cannot overflow, and keeps an
 * infinite end. `spread` is how far a rounded share may be off, in roundings. */
static vn_tensor *between(vn_scope *s, vn_tensor *low, vn_tensor *high, double share,
                          double spread) {
    vn_tensor *y = OP(add, OP(multiply, low, vn_scope_constant(s, 1.0L - share, low)),
                      OP(multiply, high, vn_scope_constant(s, share, low)));
    if (!y) return NULL;
    if (!vn_reference_is_active()) { /* rounding must not carry it past an end */
        vn_tensor *first = OP(stop_gradient, low), *last = OP(stop_gradient, high);
        vn_tensor *is_outside = OP(logical_or, OP(less, y, first), OP(greater, y, last));
        return OP(where, is_outside, share < 0.5 ? low : high, y);
    }
    /* Most libraries take low + share * (high - low). */
    vn_tensor *gap = OP(subtract, high, low);
    y = vn_scope_allow(s, y, OP(add, OP(abs, low), OP(abs, high)), 2 * vn_unit_roundoff(y->dtype));
    return vn_scope_allow(s, y, gap, spread * vn_unit_roundoff(vn_dtype_arithmetic(low->dtype)));
}

/* One quantile of lines that are sorted along the first axis, where NaN is last. */
static vn_tensor *of_sorted(vn_scope *s, const vn_call *call, vn_tensor *sorted, method m,
                            double q) {
    const double n = (double)sorted->shape.sides[0];
    const double position = fmin(fmax(position_of(m, q, n), 0), n - 1), below = floor(position);
    vn_tensor *y = CALL(index, TENSOR(sorted), INTEGER((int64_t)below));
    if (position > below) {
        vn_tensor *high = CALL(index, TENSOR(sorted), INTEGER((int64_t)below + 1));
        const double spread = call->op == &vn_op_median ? 0 : 2 * position;
        y = between(s, vn_scope_widen(s, y, call->dtype), vn_scope_widen(s, high, call->dtype),
                    position - below, spread);
    }
    vn_tensor *last = CALL(index, TENSOR(sorted), INTEGER(-1));
    return vn_scope_convert(s, OP(where, OP(isnan, last), last, y), call->dtype);
}

typedef struct request {
    const vn_call *call;
    vn_tensor *sorted;
    method method;
    const double *fractions;
} request;

static vn_tensor *one_quantile(vn_scope *s, const void *context, int64_t at, int64_t count) {
    (void)count;
    const request *r = context;
    return of_sorted(s, r->call, r->sorted, r->method, r->fractions[at]);
}

/* `q` has rank 0 or 1. The axes are at parameter `axes_at`, and keepdims follows them. */
static vn_tensor *quantiles(vn_call *call, vn_scope *s, const vn_tensor *q, method m, int axes_at) {
    vn_tensor *x = call->task.inputs[0];
    uint32_t axes = 0;
    if (m < LOWER) vn_call_use_floating(call);
    if (!vn_scope_require_ordered(s, x->dtype) ||
        !vn_scope_check(s, vn_call_axes(call, axes_at, x->shape.rank, &axes, s->err)) ||
        vn_call_lacks_rank(call))
        return NULL;
    const vn_shape each = vn_reduced_shape(&x->shape, axes, vn_call_flag(call, axes_at + 1));
    if (!vn_scope_check(s, vn_rank_check(q->shape.rank + each.rank, s->err))) return NULL;
    call->shape = q->shape;
    for (int axis = 0; axis < each.rank; axis++)
        call->shape.sides[call->shape.rank++] = each.sides[axis];
    if (call->has_placeholder) return NULL;

    if (x->size == 0 || q->size == 0) {
        const bool is_floating = vn_dtype_is_floating(call->dtype);
        REQUIRE(is_floating || vn_shape_size(&call->shape) == 0, VN_ERROR_VALUE,
                "shape %s is empty along a reduced axis, so there is no element to choose",
                SHAPE_TEXT(x));
        return CALL(full, SHAPE(call->shape), REAL(is_floating ? NAN : 0), DTYPE(call->dtype),
                    TEXT(vn_tensor_device(x)));
    }
    vn_tensor *lines = RESHAPE(vn_scope_axes_last(s, x, axes), vn_shape_size(&each), -1);
    const request r = {call, vn_scope_move_axis(s, OP(sort, lines), 1, 0), m,
                       (const double *)q->data};
    return CALL(reshape, TENSOR(vn_scope_in_blocks(s, one_quantile, &r, 0, q->size, 1)),
                SHAPE(call->shape));
}

static vn_tensor *median(vn_call *call, vn_scope *s) {
    vn_tensor *half = vn_scope_table(s, VN_FLOAT64, (vn_shape){0});
    if (!half) return NULL;
    *(double *)half->data = 0.5;
    return quantiles(call, s, half, LINEAR, 1);
}

static vn_tensor *quantile(vn_call *call, vn_scope *s) {
    const method m = (method)vn_scope_word(s, call, 4, METHODS);
    const vn_tensor *q = vn_scope_numbers(s, call, 1, VN_FLOAT64);
    if (!q) return NULL;
    REQUIRE(q->shape.rank <= 1, VN_ERROR_SHAPE, "q is a number or a list, but has shape %s",
            SHAPE_TEXT(q));
    for (int64_t i = 0; i < q->size; i++) {
        const double fraction = ((const double *)q->data)[i];
        REQUIRE(fraction >= 0 && fraction <= 1, VN_ERROR_VALUE, "q must be from 0 to 1, not %g",
                fraction);
    }
    return quantiles(call, s, q, m, 2);
}

ROW(median, "median", "statistics", median,
    "The middle element along the named axes, or of all, or the mean of the middle two. NaN "
    "propagates, and no element gives NaN.",
    "vn.median{1, 9, 2, 4}", OPERAND("x"), ONE_OR_MORE("axis", VN_OPTIONAL),
    OPTION("keepdims", BOOLEAN));
ROW(quantile, "quantile", "statistics", quantile,
    "The value below which the share `q` of the elements lie. A list of shares makes a new first "
    "axis. `method` is any of NumPy's: \"linear\", the default, \"lower\", \"higher\", "
    "\"nearest\", "
    "\"midpoint\", \"hazen\" and so on.",
    "vn.quantile({1, 2, 3}, {0.25, 1})", OPERAND("x"), {"q", VN_TYPE_SCALAR, VN_OR_TENSOR},
    ONE_OR_MORE("axis", VN_OPTIONAL), OPTION("keepdims", BOOLEAN), OPTION("method", TEXT));
