/* The rules of lgamma, polygamma and logaddexp, whose usual formulas have terms that cancel. */
#include "reference/rules.h"

static bool spans_a_pole(const vn_cell *operands) {
    return ceill(vn_cell_low(operands[0])) <= fminl(vn_cell_high(operands[0]), 0);
}

/* What lgamma, or its derivative of order n + 1, may lose besides. It is made of terms that cancel
 * near its zeros, and may have a minimum inside the interval, where it is convex. */
static void allow_for_gamma(vn_cell *out, vn_cell x, long double n, vn_dtype dtype) {
    const long double at = creall(x.value), low = vn_cell_low(x), high = vn_cell_high(x);
    if (!isfinite(creall(out->value)) || !isfinite(at)) return;
    const long double slope = low < high ? vn_wide_polygamma(low, n + 1) : 0;
    if (slope < 0 && vn_wide_polygamma(high, n + 1) > 0) out->below -= slope * (high - low);
    long double terms = n < 0 ? 1 : n == 0 ? 2 + log1pl(fabsl(at)) : 0;
    if (n > 0 && at < 0) terms = vn_wide_polygamma(0.5L, n);
    const long double lost = 2 * vn_model.ulps * vn_wide_ulp(fabsl(terms), dtype);
    const long double own = vn_model.ulps * vn_wide_ulp(creall(out->value), dtype);
    const long double more = terms == 0 ? own : fmaxl(own, lost - own);
    out->below += more;
    out->above += more;
}

static long double log_gamma(const long double *x) { return vn_wide_log_gamma(x[0]); }

static void allow_for_log_gamma(vn_cell *out, const vn_cell *operands, vn_dtype dtype) {
    allow_for_gamma(out, operands[0], -1, dtype);
}

const vn_function_rule vn_reference_rule_lgamma = {log_gamma, VN_ELEMENTARY, true, spans_a_pole,
                                                   allow_for_log_gamma};

static long double polygamma(const long double *x) { return vn_wide_polygamma(x[0], x[1]); }

static void allow_for_polygamma(vn_cell *out, const vn_cell *operands, vn_dtype dtype) {
    allow_for_gamma(out, operands[0], creall(operands[1].value), dtype);
}

const vn_function_rule vn_reference_rule_polygamma = {polygamma, VN_ELEMENTARY, true, spans_a_pole,
                                                      allow_for_polygamma};

static long double log_add_exp(const long double *x) { return vn_wide_log_add_exp(x[0], x[1]); }

/* The usual logaddexp rounds x - y, and adds a logarithm that the larger operand may cancel. */
static void allow_for_log_add_exp(vn_cell *out, const vn_cell *operands, vn_dtype dtype) {
    const vn_cell x = operands[0], y = operands[1];
    const long double gap = fabsl(creall(x.value) - creall(y.value));
    if (!isfinite(gap)) return;
    const long double nearest = fmaxl(gap - vn_cell_radius(x) - vn_cell_radius(y), 0);
    const long double roundings = nearest + 4 * vn_model.ulps;
    long double more = vn_precision_of(dtype).unit * roundings * log1pl(expl(-nearest));
    if (vn_has_fast_math(dtype)) more += vn_fast_math_error(VN_MAP_log, &(vn_cell){1}, 0);
    out->terms = (double)(fabsl(fmaxl(creall(x.value), creall(y.value))) + log1pl(expl(-gap)));
    out->below += more;
    out->above += more;
}

const vn_function_rule vn_reference_rule_logaddexp = {log_add_exp, .allow = allow_for_log_add_exp};
