/* The activation functions of vn.nn. Each takes its value from a form that does not cancel in the
 * tails, and its reference also admits the form that most libraries use. */
#include <math.h>

#include "ops/composed/composed.h"
#include "ops/fused.h"
#include "vernier/autograd.h"

static const long double ROOT_OF_HALF = 0.707106781186547524400844362104849039L;
static const long double ROOT_OF_8_OVER_PI = 1.595769121605730711759784239737527474L;
static const long double GELU_CUBIC = 0.044715L;
static const double SOFTPLUS_THRESHOLD = 20;

/* The operand in the dtype that the op works in. */
static vn_tensor *operand(vn_call *call, vn_scope *s) {
    return vn_scope_use_real(s, call) ? vn_scope_widen(s, call->task.inputs[0], call->dtype) : NULL;
}

static vn_tensor *relu(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    if (!vn_scope_require_ordered(s, x->dtype)) return NULL;
    /* The gradient of `maximum` at a tie is a half, and that of relu is 0. */
    if (vn_tensor_is_traced(x)) return OP(where, OP(less_equal, x, N(0)), N(0), x);
    return OP(maximum, x, N(0));
}

static double slope_of(const vn_call *call, vn_scope *s) { return vn_scope_real(s, call, 1, 0.01); }

static vn_tensor *leaky_relu(vn_call *call, vn_scope *s) {
    vn_tensor *x = operand(call, s);
    vn_tensor *slope = vn_scope_constant(s, slope_of(call, s), x);
    vn_tensor *y = OP(where, OP(greater, x, K(0)), x, OP(multiply, x, slope));
    return vn_scope_convert(s, y, call->dtype);
}

static vn_tensor *elu(vn_call *call, vn_scope *s) {
    vn_tensor *x = operand(call, s), *alpha = vn_scope_constant(s, vn_scope_real(s, call, 1, 1), x);
    vn_tensor *y = OP(where, OP(greater, x, K(0)), x, OP(multiply, OP(expm1, x), alpha));
    return vn_scope_convert(s, y, call->dtype);
}

/* (1 + t) / 2, which is how libraries get a gate from erf or tanh. */
static vn_tensor *shifted_to_unit(vn_scope *s, vn_tensor *t) {
    return OP(multiply, OP(add, t, K(1)), K(0.5));
}

static vn_tensor *normal_gate(vn_scope *s, vn_tensor *x) {
    vn_tensor *z = OP(multiply, x, vn_scope_constant(s, -ROOT_OF_HALF, x));
    vn_tensor *gate = OP(multiply, OP(erfc, z), K(0.5));
    if (!vn_reference_is_active()) return gate;
    return OP(either, gate, shifted_to_unit(s, OP(erf, OP(negative, z))));
}

static vn_tensor *tanh_gate(vn_scope *s, vn_tensor *x) {
    vn_tensor *cube = OP(multiply, OP(square, x), x);
    vn_tensor *z = OP(add, x, OP(multiply, cube, vn_scope_constant(s, GELU_CUBIC, x)));
    z = OP(multiply, z, vn_scope_constant(s, ROOT_OF_8_OVER_PI, x));
    vn_tensor *gate = OP(sigmoid, z);
    if (!vn_reference_is_active()) return gate;
    return OP(either, gate, shifted_to_unit(s, OP(tanh, OP(multiply, z, K(0.5)))));
}

static bool is_by_tanh(const vn_call *call, vn_scope *s) {
    return vn_scope_word(s, call, 1, (const char *[]){"none", "tanh", NULL}) == 1;
}

static vn_tensor *gelu(vn_call *call, vn_scope *s) {
    const bool by_tanh = is_by_tanh(call, s);
    vn_tensor *x = operand(call, s), *gate = by_tanh ? tanh_gate(s, x) : normal_gate(s, x);
    return vn_scope_convert(s, OP(multiply, x, gate), call->dtype);
}

static vn_tensor *silu(vn_call *call, vn_scope *s) {
    vn_tensor *x = operand(call, s), *gate = OP(sigmoid, x);
    if (vn_reference_is_active()) { /* x / (1 + exp(-x)) is 0 once the exponential overflows */
        const double overflow = vn_dtypes[call->dtype].max_exponent * log(2);
        vn_tensor *flushed = OP(less, x, K(-floor(overflow)));
        gate = OP(either, gate, OP(where, flushed, K(0), gate));
    }
    return vn_scope_convert(s, OP(multiply, x, gate), call->dtype);
}

static vn_tensor *softplus(vn_call *call, vn_scope *s) {
    const double beta = vn_scope_real(s, call, 1, 1);
    REQUIRE(isfinite(beta) && beta != 0, VN_ERROR_VALUE, "beta must be finite and not 0");
    vn_tensor *x = operand(call, s), *factor = vn_scope_constant(s, beta, x);
    vn_tensor *z = beta == 1 ? x : OP(multiply, x, factor), *smooth = OP(logaddexp, z, K(0));
    if (beta != 1) smooth = OP(divide, smooth, factor);
    vn_tensor *threshold = K(vn_scope_real(s, call, 2, SOFTPLUS_THRESHOLD));
    vn_tensor *y = OP(where, OP(greater, z, threshold), x, smooth);
    if (vn_reference_is_active() && !vn_call_has(call, 2)) y = OP(either, y, smooth);
    return vn_scope_convert(s, y, call->dtype);
}

static vn_tensor *mish(vn_call *call, vn_scope *s) {
    vn_tensor *x = operand(call, s);
    return vn_scope_convert(s, OP(multiply, x, OP(tanh, OP(logaddexp, x, K(0)))), call->dtype);
}

static vn_tensor *hard_gate(vn_scope *s, vn_tensor *x) {
    vn_tensor *gate = OP(divide, OP(add, x, K(3)), K(6));
    if (vn_reference_is_active()) {
        vn_tensor *sixth = OP(multiply, x, vn_scope_constant(s, 1.0L / 6, x));
        gate = OP(either, gate, OP(add, sixth, K(0.5)));
    }
    /* At the two kinks the gradient is that of the flat side. */
    return OP(where, OP(less_equal, x, K(-3)), K(0),
              OP(where, OP(greater_equal, x, K(3)), K(1), gate));
}

static vn_tensor *hardsigmoid(vn_call *call, vn_scope *s) {
    vn_tensor *x = operand(call, s);
    return vn_scope_convert(s, hard_gate(s, x), call->dtype);
}

static vn_tensor *hardswish(vn_call *call, vn_scope *s) {
    vn_tensor *x = operand(call, s);
    vn_tensor *y = OP(multiply, x, hard_gate(s, x));
    if (vn_reference_is_active()) { /* a kernel may divide by 6 last */
        vn_tensor *sixfold = OP(clip, OP(add, x, K(3)), K(0), K(6));
        y = OP(either, y, OP(divide, OP(multiply, x, sixfold), K(6)));
    }
    return vn_scope_convert(s, y, call->dtype);
}

/* Each op is done in one pass if `fused` gives a tensor, or else composed, in blocks if it can be.
 */
#define FASTEST(name, fused)                                                                       \
    static vn_tensor *fastest_##name(vn_call *call, vn_scope *s) {                                 \
        vn_tensor *y = (fused);                                                                    \
        if (!y) y = vn_fused_blocks(s, call);                                                      \
        return y ? y : name(call, s);                                                              \
    }
#define ALONE(function) vn_fused_activation(s, function, call->task.inputs, 1)

FASTEST(leaky_relu,
        vn_fused_activation(s, VN_LEAKY_RELU,
                            (vn_tensor *[]){call->task.inputs[0], K(slope_of(call, s))}, 2))
FASTEST(elu, NULL)
FASTEST(gelu, ALONE(is_by_tanh(call, s) ? VN_GELU_BY_TANH : VN_GELU))
FASTEST(silu, ALONE(VN_SILU))
FASTEST(softplus, NULL)
FASTEST(mish, NULL)
FASTEST(hardsigmoid, ALONE(VN_HARDSIGMOID))
FASTEST(hardswish, ALONE(VN_HARDSWISH))

ROW(relu, "nn.relu", "activations", relu, "`maximum(x, 0)`. Its gradient at 0 is 0.",
    "vn.nn.relu{-1, 2}", OPERAND("x"));
ROW(leaky_relu, "nn.leaky_relu", "activations", fastest_leaky_relu,
    "x above 0, and `negative_slope * x` elsewhere. The slope is 0.01 by default.",
    "vn.nn.leaky_relu({-1, 2}, 0.25)", OPERAND("x"), OPTIONAL("negative_slope", SCALAR));
ROW(elu, "nn.elu", "activations", fastest_elu,
    "x above 0, and `alpha * expm1(x)` elsewhere. `alpha` is 1 by default.", "vn.nn.elu{-50, 2}",
    OPERAND("x"), OPTIONAL("alpha", SCALAR));
ROW(gelu, "nn.gelu", "activations", fastest_gelu,
    "x times the normal distribution function at x. `approximate = \"tanh\"` gives GPT-2's form.",
    "vn.nn.gelu{0, 10}", OPERAND("x"), OPTION("approximate", TEXT));
ROW(silu, "nn.silu", "activations", fastest_silu, "`x * sigmoid(x)`.", "vn.nn.silu{0, 50}",
    OPERAND("x"));
ROW(softplus, "nn.softplus", "activations", fastest_softplus,
    "`log1p(exp(beta * x)) / beta`, or x where `beta * x` is above `threshold`. They are 1 and 20 "
    "by default.",
    "vn.nn.softplus{-math.huge, 30}", OPERAND("x"), OPTION("beta", SCALAR),
    OPTION("threshold", SCALAR));
ROW(mish, "nn.mish", "activations", fastest_mish, "`x * tanh(softplus(x))`.", "vn.nn.mish{0, 50}",
    OPERAND("x"));
ROW(hardsigmoid, "nn.hardsigmoid", "activations", fastest_hardsigmoid, "`clip((x + 3) / 6, 0, 1)`.",
    "vn.nn.hardsigmoid{-4, 0, 4}", OPERAND("x"));
ROW(hardswish, "nn.hardswish", "activations", fastest_hardswish, "`x * hardsigmoid(x)`.",
    "vn.nn.hardswish{1.5, 4}", OPERAND("x"));
