/* What the rows of formulas/rows/ cannot say of themselves: ops with an optional operand, an
 * integer operand or two results, and the longer derivatives of the special functions. */
#include "ops/special.h"

#include <math.h>

#include "ops/elementwise.h"

static vn_tensor *rewrite_zeta(vn_call *call, vn_scope *s) {
    const vn_op *op = vn_call_has(call, 1) ? &vn_op_hurwitz_zeta : &vn_op_riemann_zeta;
    return vn_scope_apply(s, op, call->task.inputs, (int)call->task.input_count);
}

const vn_op vn_op_zeta = {
    {"zeta", "special",
     "The sum of `(q + k)^-x` over k = 0, 1, 2 and so on, for x > 1. Without q it is Riemann's "
     "function, for any x.",
     "vn.zeta{2, -1}", .parameters = {{"x", VN_TYPE_TENSOR}, {"q", VN_TYPE_TENSOR, VN_OPTIONAL}}},
    .rewrite = rewrite_zeta,
};

/* The first operand in the dtype that arithmetic is done in. Sets the call's dtype. */
static vn_tensor *real_operand(vn_call *call, vn_scope *s) {
    if (!vn_dtype_is_floating(call->dtype)) call->dtype = vn_dtype_promote(call->dtype, VN_FLOAT16);
    vn_scope_check(s, vn_map_check_dtype(VN_MAP_scale, call->dtype, s->err));
    vn_tensor *x = vn_scope_convert(s, call->task.inputs[0], call->dtype);
    return vn_scope_convert(s, x, vn_dtype_arithmetic(call->dtype));
}

static vn_tensor *rewrite_ldexp(vn_call *call, vn_scope *s) {
    vn_tensor *x = real_operand(call, s), *n = call->task.inputs[1];
    if (!x) return NULL;
    if (vn_dtype_is_floating(n->dtype) && n->size != 0) {
        return FAIL(VN_ERROR_TYPE, "the exponents are integers, not %s", vn_dtype_name(n->dtype));
    }
    return vn_scope_convert(s, OP(scale, x, vn_scope_convert(s, n, x->dtype)), call->dtype);
}

const vn_op vn_op_ldexp = {
    {"ldexp", "special", "`x * 2^exponent` for an integer exponent, rounded once.",
     "vn.ldexp(1.5, {1, -1})",
     .parameters = {{"x", VN_TYPE_TENSOR}, {"exponent", VN_TYPE_TENSOR, VN_UNPROMOTED}}},
    .rewrite = rewrite_ldexp,
};

static vn_status expand_frexp(vn_call *call, vn_tensor_list *out, vn_error *err) {
    VN_TRY(vn_tensor_list_new(2, out, err));
    vn_scope scope, *s = &scope;
    vn_scope_open(s, err);
    vn_tensor *x = real_operand(call, s), *exponent = OP(exponent, x);
    vn_tensor *fraction = vn_scope_convert(s, OP(scale, x, OP(negative, exponent)), call->dtype);
    out->items[1] = vn_tensor_retain(vn_scope_convert(s, exponent, VN_INT32));
    return vn_scope_close(s, fraction, &out->items[0]);
}

const vn_op vn_op_frexp = {
    {"frexp",
     "special",
     "A fraction, of magnitude from 0.5 up to 1, and the int32 exponent with which `ldexp` gives "
     "x. "
     "Zeros, infinities and NaN give themselves and 0.",
     "vn.frexp{8, -0.75}",
     true,
     {{"x", VN_TYPE_TENSOR}},
     .spreads_list = true},
    .expand = expand_frexp,
};

static vn_tensor *in_double(vn_scope *s, vn_tensor *x) {
    return vn_scope_convert(s, x, VN_FLOAT64);
}

/* 2x erfcx(x) - 2 / sqrt(pi) cancels for large x, where the asymptotic series serves. */
vn_tensor *vn_erfcx_slope(vn_scope *s, vn_tensor *x) {
    enum { ASYMPTOTIC_FROM = 40, TERMS = 6 };
    x = in_double(s, x);
    vn_tensor *is_far = OP(greater, x, K(ASYMPTOTIC_FROM));
    vn_tensor *near = OP(subtract, OP(multiply, OP(add, x, x), OP(erfcx, x)), K(M_2_SQRTPI));
    vn_tensor *inverse = OP(square, OP(reciprocal, OP(where, is_far, x, K(1)))), *series = K(1);
    for (int k = TERMS; k > 0; k--) {
        series = OP(subtract, K(1), OP(multiply, OP(multiply, inverse, K(k + 0.5)), series));
    }
    return OP(where, is_far, OP(multiply, OP(multiply, inverse, K(-M_2_SQRTPI / 2)), series), near);
}

/* An op and its operands in double. */
typedef struct point {
    const vn_op *op;
    int count;
    vn_tensor *operands[VN_MAX_ARITY];
} point;

/* Derivatives in a shape parameter have no closed form. They are central differences of order 8 in
 * double, of the op or of its logarithm, which leaves about 11 digits. `reach` is the distance over
 * which that changes its course. Being made of ops, the result has gradients of its own. */
static vn_tensor *differences(vn_scope *s, point p, int which, vn_tensor *reach,
                              bool of_logarithm) {
    enum { STEPS_IN_REACH_BITS = 7 };
    static const double weights[] = {4.0 / 5, -1.0 / 5, 4.0 / 105, -1.0 / 280};
    vn_tensor *step = OP(scale, K(1), OP(subtract, OP(exponent, reach), K(STEPS_IN_REACH_BITS)));
    vn_tensor *centre = p.operands[which], *sum = K(0);
    for (int k = 1; k <= 4; k++) {
        vn_tensor *ends[2];
        for (int side = 0; side < 2; side++) {
            p.operands[which] = OP(add, centre, OP(multiply, step, K(side ? k : -k)));
            ends[side] = vn_scope_apply(s, p.op, p.operands, p.count);
        }
        vn_tensor *rise =
            of_logarithm ? OP(log, OP(divide, ends[1], ends[0])) : OP(subtract, ends[1], ends[0]);
        sum = OP(add, sum, OP(multiply, rise, K(weights[k - 1])));
    }
    return OP(divide, sum, step);
}

/* The derivative of a distribution's tail in a shape parameter; 0 where the tail underflows. */
static vn_tensor *tail_slope(vn_scope *s, point p, int which) {
    vn_tensor *shape = p.operands[which], *tail = vn_scope_apply(s, p.op, p.operands, p.count);
    vn_tensor *rate = differences(s, p, which, OP(minimum, shape, OP(sqrt, shape)), true);
    return OP(multiply, tail, OP(where, OP(isfinite, rate), rate, K(0)));
}

/* From whichever tail is the smaller, and so holds more digits. */
static vn_tensor *slope_of_lower(vn_scope *s, point lower, int in_lower, point upper,
                                 int in_upper) {
    vn_tensor *is_small =
        OP(less, vn_scope_apply(s, lower.op, lower.operands, lower.count), K(0.5));
    return OP(where, is_small, tail_slope(s, lower, in_lower),
              OP(negative, tail_slope(s, upper, in_upper)));
}

vn_tensor *vn_gammainc_slope(vn_scope *s, vn_tensor *a, vn_tensor *x, int operand) {
    a = in_double(s, a);
    x = in_double(s, x);
    if (operand == 0) {
        return slope_of_lower(s, (point){&vn_op_gammainc, 2, {a, x}}, 0,
                              (point){&vn_op_gammaincc, 2, {a, x}}, 0);
    }
    vn_tensor *power = OP(subtract, OP(xlogy, OP(subtract, a, K(1)), x), x);
    return OP(where, OP(isinf, x), K(0), OP(exp, OP(subtract, power, OP(lgamma, a))));
}

vn_tensor *vn_betainc_slope(vn_scope *s, vn_tensor *a, vn_tensor *b, vn_tensor *x, int operand) {
    a = in_double(s, a);
    b = in_double(s, b);
    x = in_double(s, x);
    if (operand < 2) {
        const point upper = {&vn_op_betainc, 3, {b, a, OP(subtract, K(1), x)}};
        return slope_of_lower(s, (point){&vn_op_betainc, 3, {a, b, x}}, operand, upper,
                              1 - operand);
    }
    vn_tensor *power = OP(add, OP(xlogy, OP(subtract, a, K(1)), x),
                          OP(xlog1py, OP(subtract, b, K(1)), OP(negative, x)));
    vn_tensor *log_beta =
        OP(subtract, OP(add, OP(lgamma, a), OP(lgamma, b)), OP(lgamma, OP(add, a, b)));
    return OP(exp, OP(subtract, power, log_beta));
}

vn_tensor *vn_zeta_slope(vn_scope *s, vn_tensor *x, vn_tensor *q) {
    const point p = {q ? &vn_op_hurwitz_zeta : &vn_op_riemann_zeta,
                     q ? 2 : 1,
                     {in_double(s, x), in_double(s, q)}};
    vn_tensor *reach = OP(minimum, OP(abs, OP(subtract, p.operands[0], K(1))), K(1));
    if (q) reach = OP(divide, reach, OP(add, OP(abs, OP(log, p.operands[1])), K(1)));
    return differences(s, p, 0, reach, false);
}
