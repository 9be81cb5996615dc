/* Counting elements by label, or by bin. */
#include <math.h>

#include "ops/composed/composed.h"

static vn_tensor *bincount(vn_call *call, vn_scope *s) {
    vn_tensor *labels = call->task.inputs[0], *weights = vn_call_tensor(call, 1);
    int64_t length = vn_call_integer(call, 2, 0);
    vn_call_use_floating(call);
    if (!weights) call->dtype = VN_INT64;
    call->shape = (vn_shape){1, {VN_UNKNOWN}};
    vn_scope_require_integers(s, labels, "the labels");
    vn_scope_require_shape(s, labels, "the labels", call->shape);
    vn_scope_require_shape(s, weights, "the weights", labels->shape);
    REQUIRE(length >= 0, VN_ERROR_VALUE, "minlength must not be negative, but is %" PRId64, length);
    if (call->has_placeholder) return NULL;
    labels = vn_scope_labels(s, call, labels, INT64_MAX - 1);
    if (labels && labels->size > 0) length = vn_max(length, vn_scope_read(s, OP(max, labels)) + 1);
    if (!weights) return vn_scope_scatter_count(s, labels, 0, length);
    return vn_scope_scatter_sum(s, vn_scope_convert(s, weights, call->dtype), labels, 0, length);
}

ROW(bincount, "bincount", "statistics", bincount,
    "Element i counts the labels equal to i, or adds up their `weights`. Labels start at 1, as "
    "indices do. It ends at the largest label, or at `minlength`.",
    "vn.bincount{1, 3, 3}", UNPROMOTED("labels"), OPTIONAL_OPERAND("weights"),
    OPTION("minlength", INTEGER));

enum { BINS = 1, WEIGHTS, RANGE, DENSITY };
enum { DEFAULT_BINS = 10 };

/* The range as given, or else that of the data. */
static bool read_range(vn_scope *s, const vn_call *call, vn_tensor *x, double ends[2]) {
    if (vn_call_has(call, RANGE)) {
        const vn_tensor *given = vn_scope_numbers(s, call, RANGE, VN_FLOAT64);
        if (!vn_scope_require_shape(s, given, "the range", (vn_shape){1, {2}})) return false;
        for (int end = 0; end < 2; end++) ends[end] = ((const double *)given->data)[end];
    }
    for (int end = 0; end < 2 && !vn_call_has(call, RANGE) && x->size > 0; end++) {
        vn_scalar value;
        if (vn_scope_item(s, end ? OP(max, x) : OP(min, x), &value))
            s->status = vn_scalar_store(value, VN_FLOAT64, &ends[end], s->err);
    }
    REQUIRE(isfinite(ends[0]) && isfinite(ends[1]) && ends[0] <= ends[1], VN_ERROR_VALUE,
            "the range must be finite and must not fall, but is from %g to %g", ends[0], ends[1]);
    const double margin = ends[0] == ends[1] ? 0.5 : 0;
    ends[0] -= margin;
    ends[1] += margin;
    return true;
}

/* The edges, of which a placeholder gives only the shape. */
static vn_tensor *read_edges(vn_scope *s, const vn_call *call) {
    vn_tensor *x = call->task.inputs[0], *bins = vn_call_tensor(call, BINS);
    if (bins && bins->shape.rank != 0) {
        vn_scope_require_ordered(s, bins->dtype);
        vn_scope_require_shape(s, bins, "a list of edges", (vn_shape){1, {VN_UNKNOWN}});
        REQUIRE(bins->size == VN_UNKNOWN || bins->size >= 2, VN_ERROR_VALUE,
                "a bin needs two edges");
        if (!call->has_placeholder) vn_scope_require_rising(s, bins, "the edges");
        const vn_dtype dtype = vn_dtype_promote(bins->dtype, call->dtype);
        return OP(copy, vn_scope_convert(s, bins, dtype));
    }
    if (bins && !vn_scope_require_integers(s, bins, "a count of bins")) return NULL;
    if (bins && !bins->storage)
        return vn_scope_placeholder(s, call->dtype, (vn_shape){1, {VN_UNKNOWN}});
    const int64_t count = bins ? vn_scope_read(s, bins) : DEFAULT_BINS;
    REQUIRE(count > 0 && count < INT64_MAX, VN_ERROR_VALUE, "there cannot be %" PRId64 " bins",
            count);
    if (call->has_placeholder)
        return vn_scope_placeholder(s, call->dtype, (vn_shape){1, {count + 1}});
    double ends[] = {0, 1};
    if (!read_range(s, call, x, ends)) return NULL;
    return CALL(linspace, REAL(ends[0]), REAL(ends[1]), INTEGER(count + 1), DTYPE(call->dtype),
                TEXT(vn_tensor_device(x)));
}

static bool histogram(vn_call *call, vn_scope *s, vn_tensor_list *out) {
    vn_tensor *x = call->task.inputs[0], *weights = vn_call_tensor(call, WEIGHTS);
    vn_scope_use_real(s, call);
    vn_scope_require_shape(s, weights, "the weights", x->shape);
    vn_tensor *edges = s->status == VN_OK ? read_edges(s, call) : NULL, *totals = NULL;
    if (!edges) return false;
    const int64_t count = edges->size == VN_UNKNOWN ? VN_UNKNOWN : edges->size - 1;
    const vn_dtype dtype = weights ? vn_total_dtype(weights->dtype) : VN_INT64;
    const bool density = vn_call_flag(call, DENSITY);
    const vn_dtype floating = weights ? vn_dtype_promote(dtype, edges->dtype) : edges->dtype;
    if (call->has_placeholder) {
        return RESULTS(vn_scope_placeholder(s, density ? floating : dtype, (vn_shape){1, {count}}),
                       vn_scope_placeholder(s, edges->dtype, edges->shape));
    }

    /* Slot 0 takes what is below the bins, and the last slot what is above them or NaN. */
    x = vn_scope_flatten(s, x);
    vn_tensor *on_last_edge = OP(equal, x, CALL(index, TENSOR(edges), INTEGER(-1)));
    vn_tensor *slots = OP(where, on_last_edge, N(count), vn_scope_count_before(s, edges, x, true));
    if (weights) {
        weights = vn_scope_convert(s, vn_scope_flatten(s, weights), dtype);
        totals = vn_scope_scatter_sum(s, weights, slots, 0, count + 2);
    } else {
        totals = vn_scope_scatter_count(s, slots, 0, count + 2);
    }
    totals = OP(copy, vn_scope_part(s, totals, 0, 1, count));
    if (!density) return RESULTS(totals, edges);
    totals = vn_scope_widen(s, totals, floating);
    vn_tensor *shares = OP(divide, OP(divide, totals, OP(sum, totals)), OP(diff, edges));
    return RESULTS(vn_scope_convert(s, shares, floating), edges);
}

LIST_ROW(histogram, "histogram", "statistics", histogram,
         "The count in each bin, or the sum of `weights` there, and the edges. `bins` is a list of "
         "edges, or how many equal bins divide `range`: by default 10, over the data's own. A bin "
         "holds its lower edge, and the last both. `density` scales the result to an area of 1.",
         "vn.histogram({0, 1, 4}, 2)", OPERAND("x"), OPTIONAL_UNPROMOTED("bins"),
         OPTIONAL_UNPROMOTED("weights"), {"range", VN_TYPE_SCALAR, VN_NAMED | VN_OR_TENSOR},
         OPTION("density", BOOLEAN));
