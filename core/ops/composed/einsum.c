/* einsum, as a matrix product for each pair of operands, the cheapest pair first. */
#include <math.h>

#include "ops/composed/equation.h"

typedef struct term {
    vn_tensor *x;
    vn_labels labels; /* distinct, and of their full sides */
} term;

typedef struct contraction {
    const vn_equation *equation;
    int count;
    term terms[VN_MAX_EINSUM_OPERANDS];
    bool sums_early; /* some axis was summed before its products were formed */
} contraction;

static bool has(const vn_labels *labels, int label) { return vn_labels_find(labels, label) >= 0; }

static void remove_label(vn_labels *labels, int axis) {
    labels->count--;
    for (int i = axis; i < labels->count; i++) labels->items[i] = labels->items[i + 1];
}

/* Whether the result has the label, or a term other than these two. */
static bool is_needed(const contraction *c, int label, int first, int second) {
    for (int i = 0; i < c->count; i++) {
        if (i != first && i != second && has(&c->terms[i].labels, label)) return true;
    }
    return has(&c->equation->result, label);
}

/* Takes the diagonal for each repeated label, and drops each side of 1 that broadcasts. */
static term simplified(vn_scope *s, const vn_equation *e, term t) {
    for (int axis = 0; axis < t.labels.count && t.x; axis++) {
        const uint8_t label = t.labels.items[axis];
        const int first = vn_labels_find(&t.labels, label);
        if (first < 0 || first >= axis) continue;
        t.x = OP(diagonal, vn_scope_axes_last(s, t.x, 1U << first | 1U << axis));
        remove_label(&t.labels, axis);
        remove_label(&t.labels, first);
        t.labels.items[t.labels.count++] = label;
        axis = -1; /* the axes have moved, so start again */
    }
    for (int axis = t.labels.count - 1; axis >= 0 && t.x; axis--) {
        if (t.x->shape.sides[axis] == e->sides[t.labels.items[axis]]) continue;
        t.x = CALL(squeeze, TENSOR(t.x), INTEGER(axis));
        remove_label(&t.labels, axis);
    }
    return t;
}

static void sum_own_axes(vn_scope *s, contraction *c, int index) {
    term *t = &c->terms[index];
    uint32_t axes = 0;
    vn_labels kept = {0};
    for (int axis = 0; axis < t->labels.count; axis++) {
        if (is_needed(c, t->labels.items[axis], index, index)) {
            kept.items[kept.count++] = t->labels.items[axis];
        } else {
            axes |= UINT32_C(1) << axis;
        }
    }
    t->labels = kept;
    if (!axes || !t->x) return;
    int64_t room[VN_MAX_RANK];
    t->x = vn_scope_convert(s, CALL(sum, TENSOR(t->x), vn_axes_argument(axes, room)), t->x->dtype);
    c->sums_early = true;
}

/* The axes of a product of two terms: [batch, rows, inner] by [batch, inner, columns]. */
enum { BATCH, ROWS, INNER, COLUMNS, GROUPS };

typedef struct pairing {
    int first, second;
    vn_labels groups[GROUPS];
    double sizes[GROUPS];
} pairing;

static pairing pair_up(const contraction *c, int first, int second) {
    pairing p = {first, second, .sizes = {1, 1, 1, 1}};
    const vn_labels *a = &c->terms[first].labels, *b = &c->terms[second].labels;
    for (int i = 0; i < a->count + b->count; i++) {
        const uint8_t label = i < a->count ? a->items[i] : b->items[i - a->count];
        if (i >= a->count && has(a, label)) continue;
        const int group = i >= a->count                        ? COLUMNS
                          : !has(b, label)                     ? ROWS
                          : is_needed(c, label, first, second) ? BATCH
                                                               : INNER;
        p.groups[group].items[p.groups[group].count++] = label;
        p.sizes[group] *= (double)c->equation->sides[label];
    }
    return p;
}

/* The pair whose product frees the most elements, or adds the fewest. */
static pairing best_pair(const contraction *c) {
    pairing best = pair_up(c, 0, 1);
    double least = INFINITY;
    for (int second = 1; second < c->count; second++) {
        for (int first = 0; first < second; first++) {
            const pairing p = pair_up(c, first, second);
            const double *n = p.sizes;
            const double growth =
                n[BATCH] * (n[ROWS] * n[COLUMNS] - n[INNER] * (n[ROWS] + n[COLUMNS]));
            if (growth >= least) continue;
            least = growth;
            best = p;
        }
    }
    return best;
}

/* A term as a stack of matrices, whose axes are three of the groups. */
static vn_tensor *as_matrices(vn_scope *s, const contraction *c, const term *t, const pairing *p,
                              const int order[3]) {
    int64_t perm[VN_MAX_RANK], sides[] = {1, 1, 1};
    int rank = 0;
    for (int i = 0; i < 3; i++) {
        const vn_labels *group = &p->groups[order[i]];
        for (int j = 0; j < group->count; j++) {
            perm[rank++] = vn_labels_find(&t->labels, group->items[j]);
            sides[i] *= c->equation->sides[group->items[j]];
        }
    }
    vn_tensor *x = CALL(permute_dims, TENSOR(t->x), INTEGERS(perm, rank));
    return CALL(reshape, TENSOR(x), INTEGERS(sides, 3));
}

static term multiply_pair(vn_scope *s, const contraction *c, const pairing *p) {
    term product = {0};
    vn_shape shape = {0};
    for (int group = 0; group < GROUPS; group++) {
        for (int i = 0; group != INNER && i < p->groups[group].count; i++) {
            if (s->status != VN_OK || !vn_scope_check(s, vn_rank_check(shape.rank + 1, s->err)))
                return product;
            product.labels.items[product.labels.count++] = p->groups[group].items[i];
            shape.sides[shape.rank++] = c->equation->sides[p->groups[group].items[i]];
        }
    }
    vn_tensor *a = as_matrices(s, c, &c->terms[p->first], p, (int[]){BATCH, ROWS, INNER});
    vn_tensor *b = as_matrices(s, c, &c->terms[p->second], p, (int[]){BATCH, INNER, COLUMNS});
    vn_tensor *x = p->sizes[INNER] == 1 ? OP(multiply, a, b) : OP(matmul, a, b);
    product.x = CALL(reshape, TENSOR(x), SHAPE(shape));
    return product;
}

/* With `magnitudes`, of the operands' absolute values. */
static vn_tensor *contract(vn_scope *s, const vn_call *call, contraction *c, bool magnitudes) {
    c->count = (int)call->task.input_count;
    for (int i = 0; i < c->count; i++) {
        vn_tensor *x = vn_scope_widen(s, call->task.inputs[i], call->dtype);
        c->terms[i] = simplified(s, c->equation,
                                 (term){magnitudes ? OP(abs, x) : x, c->equation->operands[i]});
    }
    for (int i = 0; i < c->count; i++) sum_own_axes(s, c, i);
    while (c->count > 1 && s->status == VN_OK) {
        const pairing p = best_pair(c);
        c->terms[p.first] = multiply_pair(s, c, &p);
        c->terms[p.second] = c->terms[--c->count];
    }
    const vn_labels *result = &c->equation->result;
    int64_t perm[VN_MAX_RANK];
    for (int axis = 0; axis < result->count; axis++)
        perm[axis] = vn_labels_find(&c->terms[0].labels, result->items[axis]);
    return CALL(permute_dims, TENSOR(c->terms[0].x), INTEGERS(perm, result->count));
}

/* The bound of one order of contraction does not cover the others. That of plain nested loops,
 * which form every product and add them all, covers every order. */
static vn_tensor *allow_any_order(vn_scope *s, const vn_call *call, contraction *c, vn_tensor *y) {
    double terms = 1;
    for (int label = 0; label < VN_LABELS; label++) {
        if (!has(&c->equation->result, label)) terms *= (double)c->equation->sides[label];
    }
    const double share = (double)call->task.input_count * vn_unit_roundoff(call->dtype) +
                         terms * vn_unit_roundoff(vn_dtype_arithmetic(call->dtype));
    return vn_scope_allow(s, y, contract(s, call, c, true), share);
}

static vn_tensor *einsum(vn_call *call, vn_scope *s) {
    const int64_t count = call->task.input_count;
    REQUIRE(count > 0, VN_ERROR_TYPE, "the equation must be followed by its operands");
    call->dtype = vn_result_type(call->task.inputs, count);
    vn_equation equation;
    if (vn_call_lacks_rank(call) || !vn_equation_read(s, call, &equation)) return NULL;
    call->shape.rank = equation.result.count;
    for (int axis = 0; axis < call->shape.rank; axis++)
        call->shape.sides[axis] = equation.sides[equation.result.items[axis]];
    if (!vn_scope_check(s, vn_shape_check(&call->shape, true, s->err)) || call->has_placeholder)
        return NULL;

    contraction c = {&equation};
    vn_tensor *y = contract(s, call, &c, false);
    const bool has_orders = count > 2 || (count == 2 && c.sums_early);
    if (has_orders && vn_reference_is_active() && vn_dtype_is_floating(call->dtype))
        y = allow_any_order(s, call, &c, y);
    return vn_scope_convert(s, y, call->dtype);
}

ROW(einsum, "einsum", "products", einsum,
    "Sums of products, by an equation that gives each axis a letter. Letters that the result lacks "
    "are summed over, and `...` stands for axes that broadcast. With no `->` the result has the "
    "letters that stand once, in order. One that only permutes axes gives a view.",
    "vn.einsum(\"ij,j->i\", {{1, 2}, {3, 4}}, {1, 10})", REQUIRED("equation", TEXT),
    {"operands", VN_TYPE_TENSORS, VN_VARIADIC});
