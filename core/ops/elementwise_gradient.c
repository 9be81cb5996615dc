/* The gradients of elementwise.def, and the notation that they are written in. */
#include <math.h>

#include "ops/elementwise.h"
#include "ops/special.h"

typedef vn_tensor *(*gradient)(vn_scope *s, vn_tensor *g, vn_tensor *x, vn_tensor *y, vn_tensor *z,
                               vn_tensor *out);

/* The upstream times, or over, the derivative of a holomorphic function. */
#define TIMES(derivative) OP(chain, g, OP(conj, derivative))
#define OVER(inverse) OP(chain_divide, g, OP(conj, inverse))

/* OVER a product that could overflow. */
#define OVER_BOTH(first, second) over_both(s, g, first, second)
#define OVER_SQUARE(root) over_square(s, g, root)

#define ZERO NULL
#define IMAGINARY vn_scope_number(s, 0, 1)
#define REAL_OR_COMPLEX(real, complex) (vn_dtype_is_complex(x->dtype) ? (complex) : (real))
#define IF_COMPLEX(gradient) REAL_OR_COMPLEX(ZERO, gradient)

/* A divisor that makes the gradient 0 where it is 0 itself. */
#define INFINITE_AT_ZERO(divisor) infinite_at_zero(s, divisor)

/* Unlike a sum, it keeps the sign of a zero imaginary part, and with it the side of a cut. */
#define PLUS_ONE(v) OP(subtract, v, K(-1))

/* x - y, but 0 between equal infinities. */
#define LEAD(x, y)                                                                                 \
    OP(where, OP(logical_and, OP(equal, x, y), OP(isinf, x)), K(0), OP(subtract, x, y))

/* Forms that neither cancel nor overflow. BELL is the derivative of the sigmoid. */
#define ROOT_OF_ONE_MINUS_SQUARE(v) root_of_one_minus_square(s, v)
#define BELL(v) OP(multiply, OP(sigmoid, v), OP(sigmoid, OP(negative, v)))
#define DISTANCE INFINITE_AT_ZERO(OP(hypot, x, y))

#define NORMAL_DENSITY(v)                                                                          \
    OP(multiply, OP(exp, OP(multiply, OP(square, v), K(-0.5))), K(M_2_SQRTPI *M_SQRT1_2 / 2))

/* i1(x) / x. */
#define HALF_AT_ZERO(top, x) OP(where, x, OP(divide, top, INFINITE_AT_ZERO(x)), K(0.5))

/* y, but `harmless` where x is 0 and y is at or past the pole of its logarithm. */
#define UNLESS_ZERO_LOG(y, pole, harmless)                                                         \
    OP(where, OP(logical_and, OP(equal, x, K(0)), OP(less_equal, y, K(pole))), K(harmless), y)

/* The upstream, except where this operand `loses`, and halved where x equals y. */
#define HALF_AT_TIES(loses)                                                                        \
    OP(where, loses, K(0), OP(where, OP(equal, x, y), OP(multiply, g, K(0.5)), g))

static vn_tensor *infinite_at_zero(vn_scope *s, vn_tensor *divisor) {
    return OP(where, divisor, divisor, K(INFINITY));
}

static vn_tensor *over_both(vn_scope *s, vn_tensor *g, vn_tensor *first, vn_tensor *second) {
    return OP(chain_divide, OVER(first), OP(conj, second));
}

static vn_tensor *over_square(vn_scope *s, vn_tensor *g, vn_tensor *root) {
    return over_both(s, g, root, root);
}

/* The complex one has the cuts of asin. */
static vn_tensor *root_of_one_minus_square(vn_scope *s, vn_tensor *x) {
    if (!x) return NULL;
    return REAL_OR_COMPLEX(
        OP(sqrt, OP(multiply, OP(subtract, K(1), x), PLUS_ONE(x))),
        OP(multiply, OP(sqrt, PLUS_ONE(OP(negative, x))), OP(sqrt, PLUS_ONE(x))));
}

#define DEFINE(function, expression)                                                               \
    static vn_tensor *function(vn_scope *s, vn_tensor *g, vn_tensor *x, vn_tensor *y,              \
                               vn_tensor *z, vn_tensor *out) {                                     \
        (void)s, (void)g, (void)x, (void)y, (void)z, (void)out;                                    \
        return expression;                                                                         \
    }
#define VN_GRADIENT(name, for_x) DEFINE(name##_for_x, for_x)
#define VN_GRADIENTS(name, x_gradient, y_gradient)                                                 \
    DEFINE(name##_for_x, x_gradient) DEFINE(name##_for_y, y_gradient)
#define VN_GRADIENTS3(name, x_gradient, y_gradient, z_gradient)                                    \
    VN_GRADIENTS(name, x_gradient, y_gradient) DEFINE(name##_for_z, z_gradient)
#include "formulas/elementwise.def"

static const gradient gradients[VN_MAP_COUNT][VN_MAX_ARITY] = {
#define VN_GRADIENT(name, gradient) [VN_MAP_##name] = {name##_for_x},
#define VN_GRADIENTS(name, x_gradient, y_gradient) [VN_MAP_##name] = {name##_for_x, name##_for_y},
#define VN_GRADIENTS3(name, ...) [VN_MAP_##name] = {name##_for_x, name##_for_y, name##_for_z},
#include "formulas/elementwise.def"
};

vn_tensor *vn_map_vjp(vn_scope *s, const vn_task *task, vn_tensor *g, int64_t input) {
    const gradient rule = gradients[task->map.id][input];
    if (!rule) return FAIL(VN_ERROR_VALUE, "%s has no gradient", vn_maps[task->map.id].name);
    vn_tensor *operands[VN_MAX_ARITY] = {NULL};
    for (int64_t i = 0; i < task->input_count; i++) {
        operands[i] = vn_scope_convert(s, task->inputs[i], task->map.operand_dtype);
    }
    if (s->status != VN_OK) return NULL;
    return rule(s, g, operands[0], operands[1], operands[2], task->output);
}
