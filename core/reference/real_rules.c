/* How a real elementwise op carries its operands' intervals to its result. It is evaluated at the
 * ends of the intervals, and at 0 where they cross it. */
#include "reference/rules.h"

/* One op on operands that have been rounded. */
typedef struct call {
    vn_map_id map;
    const vn_function_rule *rule;
    vn_dtype dtype;
    int arity;
    vn_cell operands[VN_MAX_ARITY];
} call;

/* The points of an interval where an op can be at its least or greatest. Returns their number. */
static int probes(vn_cell x, long double *points) {
    points[0] = vn_cell_low(x);
    points[1] = vn_cell_high(x);
    points[2] = 0;
    return vn_cell_is_settled(x) ? 1 : points[0] < 0 && points[1] > 0 ? 3 : 2;
}

static vn_cell over_intervals(const call *c, vn_map_id map, long double value) {
    long double points[VN_MAX_ARITY][3], low = value, high = value;
    int counts[VN_MAX_ARITY], combinations = 1;
    for (int i = 0; i < c->arity; i++)
        combinations *= counts[i] = probes(c->operands[i], points[i]);
    if (combinations == 1) return (vn_cell){value};
    for (int at = 0; at < combinations; at++) {
        long double arguments[VN_MAX_ARITY] = {0};
        for (int i = 0, rest = at; i < c->arity; rest /= counts[i++])
            arguments[i] = points[i][rest % counts[i]];
        vn_wide result = c->rule ? c->rule->value(arguments) : 0;
        if (!c->rule) vn_wide_apply(map, c->dtype, arguments[0], arguments[1], &result);
        if (isnan(creall(result)) != isnan(value)) return vn_cell_unconstrained(value);
        if (creall(result) < low) low = creall(result);
        if (creall(result) > high) high = creall(result);
    }
    return vn_cell_between(value, low, high);
}

/* Whether a pole or a turn may lie between the points that are probed. */
static bool hides_a_pole(const call *c) {
    const vn_cell x = c->operands[0], y = c->operands[1];
    if (c->rule) return c->rule->hides_a_break && c->rule->hides_a_break(c->operands);
    switch (c->map) {
    case VN_MAP_divide:
    case VN_MAP_chain_divide:
    case VN_MAP_floor_divide:
    case VN_MAP_remainder: return vn_cell_may_be_zero(y);
    case VN_MAP_reciprocal: return vn_cell_may_be_zero(x);
    case VN_MAP_pow:
        return vn_cell_low(x) < 0 &&
               (!vn_cell_is_point(y) || (vn_cell_may_be_zero(x) && creall(y.value) < 0));
    case VN_MAP_tan: return x.below + x.above > 1 || tanl(vn_cell_low(x)) > tanl(vn_cell_high(x));
    default: return false;
    }
}

/* Where a jump may lie between the points that are probed, gives both its sides. */
static bool hides_a_jump(const call *c, long double *low, long double *high) {
    const vn_cell x = c->operands[0], y = c->operands[1];
    switch (c->map) {
    case VN_MAP_atan2:
        *low = -M_PIl, *high = M_PIl;
        return vn_cell_may_be_zero(x) && vn_cell_low(y) <= 0;
    case VN_MAP_equal:
    case VN_MAP_not_equal:
        *low = 0, *high = 1;
        return !(vn_cell_is_point(x) && vn_cell_is_point(y)) && vn_cell_low(x) <= vn_cell_high(y) &&
               vn_cell_low(y) <= vn_cell_high(x);
    case VN_MAP_remainder: {
        vn_wide whole = 0;
        vn_wide_apply(VN_MAP_floor_divide, c->dtype, x.value, y.value, &whole);
        *low = fminl(vn_cell_low(y), 0), *high = fmaxl(vn_cell_high(y), 0);
        return !vn_cell_is_point(over_intervals(c, VN_MAP_floor_divide, creall(whole)));
    }
    default: return false;
    }
}

static vn_cell result_interval(const call *c, long double value) {
    const vn_cell x = c->operands[0];
    bool settled = true;
    for (int i = 0; i < c->arity; i++) settled &= vn_cell_is_settled(c->operands[i]);
    if (settled) return (vn_cell){value};
    if (hides_a_pole(c)) return vn_cell_unconstrained(value);
    if (c->map == VN_MAP_sin || c->map == VN_MAP_cos) { /* they turn, but are no steeper than 1 */
        const long double slack = isfinite(value) ? vn_cell_radius(x) : 0;
        return (vn_cell){value, slack, slack};
    }
    long double low = 0, high = 0;
    if (!hides_a_jump(c, &low, &high)) return over_intervals(c, c->map, value);
    vn_cell out = vn_cell_between(value, low, high);
    out.notes = VN_NOTE_JUMPED;
    return out;
}

static bool is_landmark(vn_cell x) {
    const long double size = fabsl(creall(x.value));
    return vn_cell_is_point(x) && (size == 0 || size == 1 || isinf(size));
}

static void allow_ulps(const call *c, vn_cell *out) {
    const long double value = creall(out->value), ulps = vn_model.ulps;
    if (!isfinite(value)) return;
    long double more =
        vn_has_fast_math(c->dtype) ? vn_fast_math_error(c->map, c->operands, value) : 0;
    const bool at_landmark = is_landmark(c->operands[0]) || is_landmark(c->operands[1]);
    if (value == 0 && more == 0 && vn_cell_is_point(*out) && at_landmark) return; /* log 1, sin 0 */
    const vn_precision p = vn_precision_of(c->dtype);
    const long double low = value - out->below, high = value + out->above;
    const long double flush = vn_flushed_step(&p);
    vn_cell_widen(out, isfinite(low) ? ulps * vn_wide_ulp(low, c->dtype) + flush : 0,
                  isfinite(high) ? ulps * vn_wide_ulp(high, c->dtype) + flush : 0);
    out->below += more;
    out->above += more;
}

/* A quotient of computed values may be a product with a reciprocal or with rsqrt. CUDA's fast one
 * is good to 2 ULP, and is 0 where the reciprocal underflows. Its fast root is as good. */
static void allow_for_division(const call *c, bool rearranged, vn_cell *out) {
    const long double value = creall(out->value);
    const bool is_quotient = vn_is_quotient(c->map);
    const bool is_fast = vn_has_fast_math(c->dtype) &&
                         (is_quotient || c->map == VN_MAP_reciprocal || c->map == VN_MAP_sqrt);
    const int roundings = 4 * (is_quotient && rearranged) + 4 * is_fast;
    if (roundings == 0 || !isfinite(value)) return;
    const vn_precision p = vn_precision_of(c->dtype);
    vn_cell_widen(out, roundings * p.unit * fabsl(value), roundings * p.unit * fabsl(value));
    if (is_fast && is_quotient && fabsl(creall(c->operands[1].value)) * p.least_normal > 1)
        *(value > 0 ? &out->below : &out->above) = fabsl(value);
}

/* An overflow that starts here is excused. One that an operand brings along is not: the true value
 * of a naive exp(x) / sum(exp(x)) is still what a sound softmax must give. */
static void allow_overflow(const call *c, vn_cell *out) {
    const long double largest = vn_precision_of(c->dtype).largest, value = creall(out->value);
    if (!isfinite(value) || (value + out->above <= largest && value - out->below >= -largest))
        return;
    for (int i = 0; i < c->arity; i++) {
        if (fabsl(creall(c->operands[i].value)) > largest) return;
    }
    if (!vn_wide_is_finite(vn_wide_round(fmaxl(value + out->above, 0), c->dtype)))
        out->above = INFINITY;
    if (!vn_wide_is_finite(vn_wide_round(fminl(value - out->below, 0), c->dtype)))
        out->below = INFINITY;
}

/* What the model's excuses say of this op, beyond what they say of every value. */
static void allow_excuses(const call *c, vn_cell *out) {
    const vn_cell x = c->operands[0];
    const long double at = creall(x.value);
    const bool is_periodic = c->map == VN_MAP_sin || c->map == VN_MAP_cos || c->map == VN_MAP_tan;
    if (vn_model.excuses & VN_EXCUSE_EXTREME && is_periodic && isfinite(at) &&
        2 * fabsl(at) * vn_precision_of(c->dtype).unit > 1) {
        *out = vn_cell_unconstrained(out->value);
    }
    if (vn_model.excuses & VN_EXCUSE_TIES && (c->map == VN_MAP_round || c->map == VN_MAP_rint) &&
        vn_cell_is_point(x) && at - floorl(at) == 0.5L) {
        *out = vn_cell_stepping(creall(out->value), floorl(at), ceill(at));
    }
}

static bool is_tie_of_zeros(const call *c) {
    const long double x = creall(c->operands[0].value), y = creall(c->operands[1].value);
    return (c->map == VN_MAP_minimum || c->map == VN_MAP_maximum) && x == y &&
           !signbit(x) != !signbit(y);
}

vn_cell vn_real_rule(vn_map_id map, const vn_function_rule *rule, vn_dtype dtype,
                     const vn_cell *operands, long double value) {
    const vn_function_class class = vn_class_of(map);
    call c = {map, rule, dtype, vn_maps[map].arity};
    bool rearranged = false, open_zero = false;
    c.operands[1] = operands[1];
    for (int i = 0; i < c.arity; i++) {
        vn_cell *x = &c.operands[i];
        *x = class == VN_MOVE ? operands[i] : vn_cell_rounded(operands[i], dtype);
        rearranged |= x->computed;
        open_zero |= x->open_zero;
        if (class != VN_ELEMENTARY || !x->computed || !isfinite(creall(x->value))) continue;
        /* A function may scale its argument first, as exp does on its way to exp2. */
        const long double scaling = 2 * vn_precision_of(dtype).unit * fabsl(creall(x->value));
        vn_cell_widen(x, scaling, scaling);
    }
    vn_cell out = result_interval(&c, value);
    if (vn_cell_is_unconstrained(out)) return vn_cell_unconstrained(value);
    if (class == VN_JUMP) out = vn_cell_stepping(value, vn_cell_low(out), vn_cell_high(out));
    if (class == VN_ELEMENTARY) allow_ulps(&c, &out);
    if (class == VN_ELEMENTARY && !rearranged && !vn_has_fast_math(dtype))
        out.notes |= VN_NOTE_FINAL_ENDS;
    if (rule && rule->allow) rule->allow(&out, c.operands, dtype);
    if (class == VN_BASIC) allow_for_division(&c, rearranged, &out);
    if (class == VN_BASIC) allow_overflow(&c, &out);
    if (vn_model.excuses) allow_excuses(&c, &out);
    if (vn_maps[map].result == VN_RESULT_BOOL) return out;
    out.computed = rearranged || class != VN_MOVE;
    out.open_zero = open_zero || is_tie_of_zeros(&c) || (rearranged && class != VN_MOVE);
    return out;
}
