/* Scaled dot-product attention, a block of queries at a time, so that its memory grows with the
 * length and not with its square. */
#include <math.h>

#include "ops/composed/composed.h"
#include "ops/fused.h"

enum { QUERY, KEY, VALUE, MASK, DROPOUT_P, IS_CAUSAL, SCALE, ENABLE_GQA };

/* Fewer queries than this make a matrix product slow. */
enum { LEAST_BLOCK = 64 };

typedef struct attention {
    vn_tensor *queries; /* scaled */
    vn_tensor *keys, *values;
    vn_tensor *mask; /* NULL, or with the shape of the scores */
    bool causal;
} attention;

static vn_tensor *rows_of(vn_scope *s, vn_tensor *x, int64_t start, int64_t count) {
    return x ? vn_scope_part(s, x, x->shape.rank - 2, start, count) : NULL;
}

/* A kernel may skip a masked key, or multiply its value by a weight of 0, which gives NaN if that
 * value is not finite. */
static vn_tensor *admit_skipping(vn_scope *s, vn_tensor *result, vn_tensor *scores,
                                 vn_tensor *values) {
    vn_tensor *nonfinite = OP(logical_not, OP(isfinite, values));
    if (!vn_scope_read(s, OP(any, nonfinite))) return result;
    vn_tensor *disputed = OP(matmul, OP(equal, scores, K(-INFINITY)), nonfinite);
    return OP(either, result, OP(where, disputed, K(0), result));
}

static vn_tensor *attend(vn_scope *s, const void *context, int64_t start, int64_t count) {
    const attention *a = context;
    int64_t length = vn_last_side(a->keys, 2);
    /* No query of a causal block sees the later keys. The reference must know if they are finite.
     */
    if (a->causal && !vn_reference_is_active()) length = vn_min(length, start + count);
    vn_tensor *keys = vn_scope_move_axis(s, rows_of(s, a->keys, 0, length), -1, -2);
    vn_tensor *values = rows_of(s, a->values, 0, length), *unseeing = NULL;
    vn_tensor *scores = OP(matmul, rows_of(s, a->queries, start, count), keys);
    if (a->mask) {
        vn_tensor *mask = rows_of(s, a->mask, start, count);
        mask = vn_scope_part(s, mask, a->mask->shape.rank - 1, 0, length);
        scores = a->mask->dtype == VN_BOOL ? OP(where, mask, scores, K(-INFINITY))
                                           : OP(add, scores, mask);
    }
    if (a->causal) {
        vn_tensor *rows = RESHAPE(OP(add, vn_scope_positions(s, keys, count), N(start)), count, 1);
        vn_tensor *seen = OP(less_equal, vn_scope_positions(s, keys, length), rows);
        scores = OP(where, seen, scores, K(-INFINITY));
    }
    vn_tensor *logits = scores;
    if (a->mask && length > 0) {
        vn_tensor *top = CALL(max, TENSOR(OP(stop_gradient, scores)), INTEGER(-1), BOOLEAN(true));
        unseeing = OP(equal, top, K(-INFINITY));
        logits = OP(where, unseeing, K(0), scores);
    }
    vn_tensor *result = OP(matmul, OP(softmax, logits), values);
    if (vn_reference_is_active() && (a->mask || a->causal))
        result = admit_skipping(s, result, scores, values);
    return unseeing ? OP(where, unseeing, K(0), result) : result;
}

/* Joins the leading axes of the key or the value to `batch`. With `grouped`, a head of theirs
 * serves several of the query. */
static bool join_batch(vn_scope *s, const vn_tensor *query, const vn_tensor *x, bool grouped,
                       vn_shape *batch) {
    vn_shape leading = x->shape;
    leading.rank -= 2;
    if (grouped) {
        const int64_t heads = vn_last_side(query, 3), own = vn_last_side(x, 3);
        REQUIRE(heads == own || heads < 0 || own < 0 || (own > 0 && heads % own == 0),
                VN_ERROR_SHAPE, "%" PRId64 " heads of the query cannot share %" PRId64 " evenly",
                heads, own);
        leading.sides[leading.rank - 1] = heads;
    }
    vn_error ignored;
    REQUIRE(vn_shape_broadcast(batch, &leading, batch, &ignored) == VN_OK, VN_ERROR_SHAPE,
            "the leading axes of %s and %s do not broadcast%s", SHAPE_TEXT(query), SHAPE_TEXT(x),
            grouped ? "" : "; for fewer heads of keys than of queries, set enable_gqa");
    return true;
}

/* Sets the result's shape, and gives that of the scores. */
static bool infer_attention(vn_call *call, vn_scope *s, vn_shape *scores) {
    vn_tensor *const *inputs = call->task.inputs;
    const vn_tensor *q = inputs[QUERY], *k = inputs[KEY], *v = inputs[VALUE];
    const bool grouped = vn_call_flag(call, ENABLE_GQA);
    REQUIRE(vn_min(q->shape.rank, vn_min(k->shape.rank, v->shape.rank)) >= 2 + grouped &&
                vn_side_fits(vn_last_side(q, 1), vn_last_side(k, 1)) &&
                vn_side_fits(vn_last_side(k, 2), vn_last_side(v, 2)),
            VN_ERROR_SHAPE,
            "query, key and value must be [..., L, E], [..., S, E] and [..., S, V]%s, but are %s, "
            "%s and %s",
            grouped ? " with an axis of heads" : "", SHAPE_TEXT(q), SHAPE_TEXT(k), SHAPE_TEXT(v));
    vn_shape *shape = &call->shape;
    shape->rank -= 2;
    if (!join_batch(s, q, k, grouped, shape) || !join_batch(s, q, v, grouped, shape)) return false;
    shape->sides[shape->rank++] = vn_last_side(q, 2);
    *scores = *shape;
    shape->sides[shape->rank++] = vn_last_side(v, 1);
    scores->sides[scores->rank++] = vn_last_side(k, 2);
    return vn_scope_check(s, vn_shape_check(scores, true, s->err)) &&
           (!vn_call_has(call, MASK) ||
            vn_scope_check(s, vn_shape_check_stretch(&inputs[MASK]->shape, scores, s->err)));
}

static vn_tensor *key_or_value(vn_scope *s, const vn_call *call, int parameter) {
    vn_tensor *x = vn_scope_widen(s, call->task.inputs[parameter], call->dtype);
    if (!x || !vn_call_flag(call, ENABLE_GQA)) return x;
    const int64_t heads = vn_last_side(call->task.inputs[QUERY], 3), own = vn_last_side(x, 3);
    if (own == heads || own == 1) return x;
    return vn_scope_repeat(s, x, x->shape.rank - 3, heads / own);
}

static vn_tensor *scaled_queries(vn_scope *s, const vn_call *call) {
    vn_tensor *q = vn_scope_widen(s, call->task.inputs[QUERY], call->dtype);
    if (!q) return NULL;
    const long double factor =
        vn_call_has(call, SCALE) ? vn_scope_real(s, call, SCALE, 0) : 1 / sqrtl(vn_last_side(q, 1));
    vn_tensor *scale = vn_scope_constant(s, factor, q);
    /* A kernel may fold log2(e) into the scale, or give its root to the queries and to the keys. */
    if (vn_reference_is_active())
        scale = vn_scope_allow(s, scale, scale, 2 * vn_unit_roundoff(call->dtype));
    return OP(multiply, q, scale);
}

static vn_tensor *rewrite_attention(vn_call *call, vn_scope *s) {
    vn_tensor *mask = vn_call_tensor(call, MASK);
    vn_scope_use_real(s, call);
    REQUIRE(vn_scope_real(s, call, DROPOUT_P, 0) == 0, VN_ERROR_VALUE,
            "dropout_p must be 0, since dropout has no one right result");
    REQUIRE(!mask || mask->dtype == VN_BOOL || vn_dtype_kind(mask->dtype) == VN_KIND_REAL,
            VN_ERROR_TYPE, "the mask must be bool or real floating, not %s",
            vn_dtype_name(mask->dtype));
    vn_shape scores;
    if (vn_call_lacks_rank(call) || !infer_attention(call, s, &scores) || call->has_placeholder)
        return NULL;

    if (mask && mask->dtype != VN_BOOL) mask = vn_scope_widen(s, mask, call->dtype);
    const attention a = {.queries = scaled_queries(s, call),
                         .keys = key_or_value(s, call, KEY),
                         .values = key_or_value(s, call, VALUE),
                         .mask = mask ? CALL(broadcast_to, TENSOR(mask), SHAPE(scores)) : NULL,
                         .causal = vn_call_flag(call, IS_CAUSAL)};
    vn_tensor *fused =
        vn_fused_attention(s, a.queries, a.keys, a.values, a.mask, a.causal, call->shape);
    if (fused) return vn_scope_convert(s, fused, call->dtype);
    const int axis = scores.rank - 2;
    const int64_t queries = scores.sides[axis];
    scores.sides[axis] = 1;
    const int64_t block =
        vn_max(LEAST_BLOCK, VN_BLOCK_ELEMENTS / vn_max(vn_shape_size(&scores), 1));
    return vn_scope_convert(s, vn_scope_in_blocks(s, attend, &a, axis, queries, block),
                            call->dtype);
}

ROW(attention, "nn.scaled_dot_product_attention", "layers", rewrite_attention,
    "`softmax(query key' * scale + attn_mask) value`: [..., L, E], [..., S, E] and [..., S, V] "
    "give "
    "[..., L, V]. `scale` is `1 / sqrt(E)` by default. A bool mask is true where a query sees a "
    "key, "
    "and with `is_causal` query i sees keys 1 to i. A query that sees none gives zeros. With "
    "`enable_gqa`, neighbouring heads of the query share a head of the key and value.",
    "vn.nn.scaled_dot_product_attention({{1}, {1}}, {{1}, {1}}, {{2}, {4}}, {is_causal = true})",
    OPERAND("query"), OPERAND("key"), OPERAND("value"), OPTIONAL_UNPROMOTED("attn_mask"),
    OPTION("dropout_p", SCALAR), OPTION("is_causal", BOOLEAN), OPTION("scale", SCALAR),
    OPTION("enable_gqa", BOOLEAN));
