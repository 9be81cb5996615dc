/* Choosing the rule for an elementwise op, and what every result inherits from its operands. */
#include "reference/functions.h"
#include "reference/rules.h"

enum { MOST_TRIED_PAIRS = 64 };

/* A rule that no file defines has a null address. */
#define VN_MAP(name, ...)                                                                          \
    extern const vn_function_rule vn_reference_rule_##name                                         \
        __attribute__((weak, visibility("hidden")));
#include "formulas/elementwise.def"

static const vn_function_rule *const rules[VN_MAP_COUNT] = {
#define VN_MAP(name, ...) [VN_MAP_##name] = &vn_reference_rule_##name,
#include "formulas/elementwise.def"
};

vn_function_class vn_class_of(vn_map_id map) {
    if (rules[map]) return rules[map]->class;
    if (vn_maps[map].result == VN_RESULT_BOOL) return VN_JUMP;
    switch (map) {
    case VN_MAP_negative:
    case VN_MAP_positive:
    case VN_MAP_abs:
    case VN_MAP_minimum:
    case VN_MAP_maximum:
    case VN_MAP_copysign:
    case VN_MAP_real:
    case VN_MAP_imag:
    case VN_MAP_conj:
    case VN_MAP_complex: return VN_MOVE;
    case VN_MAP_sign:
    case VN_MAP_floor:
    case VN_MAP_ceil:
    case VN_MAP_trunc:
    case VN_MAP_rint:
    case VN_MAP_round:
    case VN_MAP_floor_divide: return VN_JUMP;
    case VN_MAP_add:
    case VN_MAP_subtract:
    case VN_MAP_multiply:
    case VN_MAP_divide:
    case VN_MAP_remainder:
    case VN_MAP_square:
    case VN_MAP_reciprocal:
    case VN_MAP_sqrt:
    case VN_MAP_nextafter:
    case VN_MAP_chain:
    case VN_MAP_chain_divide: return VN_BASIC;
    default: return VN_ELEMENTARY;
    }
}

bool vn_crosses_zero(vn_map_id map) {
    switch (map) {
    case VN_MAP_expm1:
    case VN_MAP_log:
    case VN_MAP_log2:
    case VN_MAP_log10:
    case VN_MAP_log1p:
    case VN_MAP_sin:
    case VN_MAP_cos:
    case VN_MAP_tan:
    case VN_MAP_asin:
    case VN_MAP_acos:
    case VN_MAP_atan:
    case VN_MAP_sinh:
    case VN_MAP_tanh:
    case VN_MAP_asinh:
    case VN_MAP_acosh:
    case VN_MAP_atanh:
    case VN_MAP_erf: return true;
    default: return rules[map] && rules[map]->crosses_zero;
    }
}

/* The size of the terms behind a floating result, or 0 for its own. A sum's terms add up. A
 * function starts afresh, so that the figure does not grow with depth. */
static double terms_of(vn_map_id map, vn_cell x, vn_cell y, vn_wide value) {
    const double tx = vn_cell_terms(x), ty = vn_cell_terms(y);
    const double size = (double)vn_wide_size(x.value);
    switch (map) {
    case VN_MAP_add:
    case VN_MAP_subtract: return tx + ty;
    case VN_MAP_multiply:
    case VN_MAP_chain: return vn_product_terms(size, tx, (double)vn_wide_size(y.value), ty);
    case VN_MAP_square: return vn_product_terms(size, tx, size, tx);
    case VN_MAP_divide:
    case VN_MAP_chain_divide: return (double)(tx / vn_wide_size(y.value));
    case VN_MAP_sqrt: return vn_root_terms(sqrt(size), tx);
    case VN_MAP_remainder: return fmin(tx, ty);
    case VN_MAP_complex:
    case VN_MAP_hypot: return hypot(tx, ty);
    case VN_MAP_minimum:
    case VN_MAP_maximum: /* the operand that loses counts as far as it comes close */
        return fmax(tx - (double)fabsl(creall(x.value - value)),
                    ty - (double)fabsl(creall(y.value - value)));
    default: return vn_class_of(map) == VN_MOVE ? tx : vn_crosses_zero(map) ? fmin(tx, 1) : 0;
    }
}

static bool is_monotonic_in_integers(vn_map_id map, vn_cell y) {
    switch (map) {
    case VN_MAP_floor_divide: return !vn_cell_may_be_zero(y) && y.value != 0;
    case VN_MAP_add:
    case VN_MAP_subtract:
    case VN_MAP_multiply:
    case VN_MAP_negative:
    case VN_MAP_positive:
    case VN_MAP_minimum:
    case VN_MAP_maximum:
    case VN_MAP_less:
    case VN_MAP_less_equal:
    case VN_MAP_greater:
    case VN_MAP_greater_equal: return true;
    default: return false;
    }
}

/* Integers have intervals only after a jump. Short ones are tried in full. Long ones are tried at
 * their ends, without wrapping, since a result that may wrap could be anything. */
static vn_cell integer_rule(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y,
                            long double value) {
    const long double x_low = vn_cell_low(x), x_span = vn_cell_high(x) - x_low;
    const long double y_low = vn_cell_low(y), y_span = vn_cell_high(y) - y_low;
    const bool tries_all = (x_span + 1) * (y_span + 1) <= MOST_TRIED_PAIRS;
    if (!tries_all && !is_monotonic_in_integers(map, y)) return vn_cell_unconstrained(value);
    const int x_steps = tries_all ? (int)x_span : 1, y_steps = tries_all ? (int)y_span : 1;
    long double low = value, high = value;
    for (int i = 0; i <= x_steps; i++) {
        for (int j = 0; j <= y_steps; j++) {
            vn_wide result = 0;
            vn_wide_apply(map, tries_all ? dtype : VN_FLOAT64, x_low + i * (tries_all ? 1 : x_span),
                          y_low + j * (tries_all ? 1 : y_span), &result);
            low = fminl(low, creall(result));
            high = fmaxl(high, creall(result));
        }
    }
    if (low < vn_dtype_lowest(dtype) || high > vn_dtype_highest(dtype))
        return vn_cell_unconstrained(value);
    return vn_cell_stepping(value, low, high);
}

static vn_cell apply_rule(vn_map_id map, vn_dtype dtype, const vn_cell *operands, vn_wide value) {
    const vn_cell x = operands[0], y = operands[1];
    bool exact = true, unconstrained = false;
    for (int i = 0; i < vn_maps[map].arity; i++) {
        exact &= vn_cell_is_point(operands[i]);
        unconstrained |= vn_cell_is_unconstrained(operands[i]);
    }
    if ((map == VN_MAP_chain || map == VN_MAP_chain_divide) && vn_cell_is_point(x) && x.value == 0)
        return (vn_cell){value, .open_zero = true};
    if (unconstrained) return vn_cell_unconstrained(value);
    if (!vn_dtype_is_floating(dtype))
        return exact ? (vn_cell){value} : integer_rule(map, dtype, x, y, creall(value));
    vn_cell out = vn_dtype_is_complex(dtype) || map == VN_MAP_complex
                      ? vn_complex_rule(map, dtype, x, y, value)
                      : vn_real_rule(map, rules[map], dtype, operands, creall(value));
    if (vn_cell_is_unconstrained(out)) return out;
    if (map == VN_MAP_negative || map == VN_MAP_positive || map == VN_MAP_conj) {
        out.notes = x.notes;
        out.sum_size = x.sum_size;
        out.sum_count = x.sum_count;
    }
    vn_regroup(map, dtype, x, y, &out);
    return out;
}

static bool is_large(vn_cell x, vn_dtype dtype) {
    return vn_wide_size(x.value) > vn_precision_of(dtype).excused;
}

bool vn_cell_map(vn_map_id map, vn_dtype dtype, const vn_cell *given, vn_cell *out) {
    const vn_function_rule *rule = rules[map];
    const bool is_floating = vn_dtype_is_floating(dtype);
    if (rule && rule->cell) return *out = rule->cell(given, dtype), true;
    if (vn_reference_has_function(map)) return *out = vn_function_cell(map, dtype, given), true;
    vn_cell operands[VN_MAX_ARITY];
    long double values[VN_MAX_ARITY];
    uint32_t notes = 0;
    operands[0] = given[0];
    /* An op of one operand gets a second that is in no way special. */
    operands[1] = (vn_cell){is_floating ? 0.5L : 0};
    for (int i = 0; i < vn_maps[map].arity; i++) {
        operands[i] = given[i];
        values[i] = creall(given[i].value);
        notes |= given[i].notes;
    }
    const vn_cell x = given[0], y = operands[1];
    vn_wide value = 0;
    if (rule) {
        if (vn_dtype_kind(dtype) != VN_KIND_REAL) return false;
        value = rule->value(values);
    } else if (!vn_wide_apply(map, dtype, x.value, y.value, &value)) {
        return false;
    }
    *out = apply_rule(map, dtype, operands, value);
    if (vn_cell_is_unconstrained(*out)) {
        if (vn_wide_has_nan(x.value) || vn_wide_has_nan(y.value)) {
            *out = vn_rule_after_nan(map, dtype, x, y, value);
        } else if ((!rule || map == VN_MAP_lgamma) && vn_may_rule_out_nan(dtype) &&
                   map != VN_MAP_complex && vn_maps[map].result != VN_RESULT_BOOL) {
            *out = vn_rule_out_nan(map, dtype, x, y, value);
        }
    }
    out->notes |= notes & VN_NOTE_JUMPED;
    if (is_floating) out->terms = fmax(out->terms, terms_of(map, x, y, value));
    if (vn_model.excuses & VN_EXCUSE_EXTREME && (is_large(x, dtype) || is_large(y, dtype)))
        out->notes |= VN_NOTE_FROM_LARGE_CONSTANT;
    return true;
}

__attribute__((noinline)) bool vn_cell_apply(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y,
                                             vn_cell *out) {
    const vn_cell operands[VN_MAX_ARITY] = {x, y};
    return vn_cell_map(map, dtype, operands, out);
}

static vn_cell either(const vn_cell *operands, vn_dtype dtype) {
    vn_cell out = vn_cell_either(operands[0], operands[1], dtype);
    out.terms = fmax(vn_cell_terms(operands[0]), vn_cell_terms(operands[1]));
    return out;
}

static vn_cell within(const vn_cell *operands, vn_dtype dtype) {
    (void)dtype;
    const vn_wide value = operands[0].value;
    const long double radius = vn_wide_size(operands[1].value);
    if (radius == 0) return (vn_cell){value, .computed = true};
    if (!isfinite(radius) || !vn_wide_is_finite(value)) return vn_cell_unconstrained(value);
    return (vn_cell){value, radius, radius, true, true, .terms = operands[0].terms};
}

/* With these two, a composed op says what its bound is. */
const vn_function_rule vn_reference_rule_either = {.class = VN_MOVE, .cell = either};
const vn_function_rule vn_reference_rule_within = {.class = VN_MOVE, .cell = within};
