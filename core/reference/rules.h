/* The parts of the rule for an elementwise op, and the way to add a function.
 *
 * To give the op `name` of formulas/elementwise.def a reference, define in any file of this folder
 *
 *     const vn_function_rule vn_reference_rule_name = {.value = ...};
 *
 * The function is then evaluated at the ends of its operands' intervals, and at 0 where they cross
 * it, and allowed the model's ULP on top. gamma_rules.c has examples. */
#ifndef VN_REFERENCE_RULES_H
#define VN_REFERENCE_RULES_H

#include "reference/cell.h"

typedef enum vn_function_class {
    VN_ELEMENTARY, /* allowed a few ULP */
    VN_BASIC,      /* correctly rounded */
    VN_MOVE,       /* commutes with rounding */
    VN_JUMP,       /* gives exact whole numbers, and is not continuous */
} vn_function_class;

/* Each function gets as many real operands as the op has. Only `value` or `cell` is required. */
typedef struct vn_function_rule {
    long double (*value)(const long double *operands);
    vn_function_class class;

    /* It passes through 0 with a slope near 1, so that its error is measured by its operand. */
    bool crosses_zero;

    /* Whether a pole or a jump may lie inside the operands' intervals. */
    bool (*hides_a_break)(const vn_cell *operands);

    /* Widens a result for what else a sound implementation may lose, or for a turn inside the
     * intervals. It may set the result's `terms`. */
    void (*allow)(vn_cell *result, const vn_cell *operands, vn_dtype dtype);

    /* Replaces all of the above, for operands of any dtype. They are not yet rounded. */
    vn_cell (*cell)(const vn_cell *operands, vn_dtype dtype);
} vn_function_rule;

vn_function_class vn_class_of(vn_map_id map);

/* Whether the op has `crosses_zero`. */
bool vn_crosses_zero(vn_map_id map);

static inline bool vn_is_quotient(vn_map_id map) {
    return map == VN_MAP_divide || map == VN_MAP_chain_divide;
}

/* Whether every sound evaluation has the same bits. */
static inline bool vn_cell_is_settled(vn_cell x) {
    return vn_cell_is_point(x) && !(x.open_zero && x.value == 0);
}

static inline bool vn_cell_may_be_zero(vn_cell x) {
    return !vn_cell_is_settled(x) && vn_cell_low(x) <= 0 && vn_cell_high(x) >= 0;
}

/* real_rules.c: `rule` is NULL for the ops of elementwise.c. No operand is unconstrained. */
vn_cell vn_real_rule(vn_map_id map, const vn_function_rule *rule, vn_dtype dtype,
                     const vn_cell *operands, long double value);

/* complex_rules.c */
vn_cell vn_complex_rule(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, vn_wide value);

/* What is still known of an unconstrained result, where an operand holds a NaN. */
vn_cell vn_rule_after_nan(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, vn_wide value);

/* infinities.c: the same for a real op of elementwise.c on operands that hold none. */
vn_cell vn_rule_out_nan(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, vn_wide value);

/* fast_math.c: the error of CUDA's intrinsic for an elementary op, beyond the model's ULP. */
long double vn_fast_math_error(vn_map_id map, const vn_cell *operands, long double value);

/* The error of __expf grows by this many ULP for each unit of its argument. Past its range it is
 * 0 or infinite. */
#define VN_FAST_EXP_GROWTH 1.173
#define VN_FAST_EXP_RANGE 104

/* regroup.c: widens the result of an op that adds to a sum or scales one, so that it admits any
 * order of all the terms. The operands are not yet rounded. */
void vn_regroup(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, vn_cell *result);

#endif
