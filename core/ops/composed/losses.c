/* Cross-entropy and the negative log-likelihood. */
#include "ops/composed/composed.h"

enum { INPUT, TARGET, WEIGHT, IGNORE_INDEX, REDUCTION, LABEL_SMOOTHING };
enum { MEAN, SUM, NONE };
enum { DEFAULT_IGNORE_INDEX = -100 };

typedef struct loss {
    vn_tensor *log_probabilities;
    vn_tensor *weights; /* NULL, or along the axis of the classes */
    int axis;           /* of the classes */
    int64_t classes;
    long double smoothing;
    vn_tensor *total_weight; /* what the mean divides by; set with the losses */
} loss;

static vn_tensor *weighted(vn_scope *s, const loss *l, vn_tensor *x) {
    return l->weights ? OP(multiply, x, l->weights) : x;
}

static vn_tensor *scaled(vn_scope *s, vn_tensor *x, long double factor) {
    return OP(multiply, x, vn_scope_constant(s, factor, x));
}

static vn_tensor *losses_of_probabilities(vn_scope *s, const vn_call *call, loss *l) {
    vn_tensor *target = vn_scope_widen(s, call->task.inputs[TARGET], call->dtype);
    if (l->smoothing > 0) {
        target = OP(add, scaled(s, target, 1 - l->smoothing),
                    vn_scope_constant(s, l->smoothing / l->classes, target));
    }
    vn_tensor *terms = weighted(s, l, OP(multiply, l->log_probabilities, target));
    vn_tensor *losses = OP(negative, CALL(sum, TENSOR(terms), INTEGER(l->axis)));
    if (losses) l->total_weight = vn_scope_constant(s, losses->size, losses);
    return losses;
}

/* The element of each sample's own class. */
static vn_tensor *at_labels(vn_scope *s, const loss *l, vn_tensor *x, vn_tensor *labels) {
    labels = CALL(expand_dims, TENSOR(labels), INTEGER(l->axis));
    x = CALL(take_along_axis, TENSOR(x), TENSOR(labels), INTEGER(l->axis));
    return CALL(squeeze, TENSOR(x), INTEGER(l->axis));
}

static vn_tensor *losses_of_labels(vn_scope *s, const vn_call *call, loss *l) {
    vn_tensor *target = call->task.inputs[TARGET];
    vn_tensor *counted =
        OP(not_equal, target, N(vn_call_integer(call, IGNORE_INDEX, DEFAULT_IGNORE_INDEX)));
    vn_tensor *labels =
        vn_scope_labels(s, call, OP(where, counted, target, N(call->origin)), l->classes);
    vn_tensor *losses = at_labels(s, l, l->log_probabilities, labels);
    if (!losses) return NULL;
    vn_tensor *shares = vn_scope_convert(s, counted, losses->dtype);
    if (l->weights) {
        shares = OP(where, counted, at_labels(s, l, l->weights, labels), K(0));
        losses = OP(multiply, losses, shares);
    }
    if (l->smoothing > 0) {
        vn_tensor *all = CALL(sum, TENSOR(weighted(s, l, l->log_probabilities)), INTEGER(l->axis));
        losses =
            OP(add, scaled(s, losses, 1 - l->smoothing), scaled(s, all, l->smoothing / l->classes));
    }
    l->total_weight = OP(sum, shares);
    return OP(where, counted, OP(negative, losses), K(0));
}

/* Kernels often take `x - logsumexp(x)`, which rounds at the size of the largest logit. */
static vn_tensor *log_softmax(vn_scope *s, vn_tensor *x, int axis) {
    vn_tensor *y = CALL(log_softmax, TENSOR(x), INTEGER(axis));
    if (!y || !vn_reference_is_active()) return y;
    vn_tensor *total = CALL(logsumexp, TENSOR(x), INTEGER(axis), BOOLEAN(true));
    return vn_scope_allow(s, y, total, 2 * vn_unit_roundoff(y->dtype));
}

static vn_tensor *rewrite_loss(vn_call *call, vn_scope *s) {
    const bool from_logits = call->op == &vn_op_cross_entropy;
    const vn_tensor *input = call->task.inputs[INPUT], *target = call->task.inputs[TARGET];
    const bool has_labels = !from_logits || vn_dtype_kind(target->dtype) != VN_KIND_REAL;
    const int reduction =
        vn_scope_word(s, call, REDUCTION, (const char *[]){"mean", "sum", "none", NULL});
    loss l = {.smoothing = from_logits ? vn_scope_real(s, call, LABEL_SMOOTHING, 0) : 0};
    vn_scope_use_real(s, call);
    if (has_labels) vn_scope_require_integers(s, target, "the labels");
    REQUIRE(l.smoothing >= 0 && l.smoothing <= 1, VN_ERROR_VALUE,
            "label_smoothing must be from 0 to 1, not %Lg", l.smoothing);
    REQUIRE(has_labels || vn_call_integer(call, IGNORE_INDEX, -1) < 0, VN_ERROR_VALUE,
            "ignore_index goes with labels, but the target holds probabilities");
    if (vn_call_lacks_rank(call)) return NULL;
    REQUIRE(input->shape.rank > 0, VN_ERROR_SHAPE, "a scalar has no axis of classes");
    l.axis = input->shape.rank > 1;
    l.classes = input->shape.sides[l.axis];
    const vn_shape samples = vn_reduced_shape(&input->shape, 1U << l.axis, false);
    vn_scope_require_shape(s, target, has_labels ? "the labels" : "a target of probabilities",
                           has_labels ? samples : input->shape);
    vn_scope_require_shape(s, vn_call_tensor(call, WEIGHT), "the weight",
                           (vn_shape){1, {l.classes}});
    call->shape = reduction == NONE ? samples : (vn_shape){0};
    if (call->has_placeholder) return NULL;

    vn_tensor *x = vn_scope_widen(s, call->task.inputs[INPUT], call->dtype);
    l.log_probabilities = from_logits ? log_softmax(s, x, l.axis) : x;
    l.weights = vn_scope_along(s, vn_scope_widen(s, vn_call_tensor(call, WEIGHT), call->dtype),
                               l.axis, input->shape.rank);
    vn_tensor *y =
        has_labels ? losses_of_labels(s, call, &l) : losses_of_probabilities(s, call, &l);
    if (reduction != NONE) y = OP(sum, y);
    if (reduction == MEAN) y = OP(divide, y, l.total_weight);
    return vn_scope_convert(s, y, call->dtype);
}

ROW(nll_loss, "nn.nll_loss", "losses", rewrite_loss,
    "Minus the element of [batch, classes, ...] at each label of [batch, ...], times the weight of "
    "its class. A label equal to `ignore_index`, -100 by default, counts for nothing. `reduction` "
    "is \"mean\", which divides by the weights that count, \"sum\" or \"none\".",
    "vn.nn.nll_loss({{-1, -2}, {-3, -4}}, {2, 1})", OPERAND("x"), UNPROMOTED("target"),
    OPTIONAL_OPERAND("weight"), OPTION("ignore_index", INTEGER), OPTION("reduction", TEXT));
ROW(cross_entropy, "nn.cross_entropy", "losses", rewrite_loss,
    "`nll_loss` of the `log_softmax` over the classes. A floating target has the shape of x, and "
    "holds probabilities. `label_smoothing` spreads that share of the target over all classes.",
    "vn.nn.cross_entropy({0, -1000}, 2)", OPERAND("x"), UNPROMOTED("target"),
    OPTIONAL_OPERAND("weight"), OPTION("ignore_index", INTEGER), OPTION("reduction", TEXT),
    OPTION("label_smoothing", SCALAR));
