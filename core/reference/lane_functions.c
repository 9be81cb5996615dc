/* Elementary functions on blocks: real_rules.c in double. The most used have series of their own,
 * good to VN_LANE_ERROR, and the rest come from the C library's double functions. Neither is what
 * the fast backend calls. */
#include <pthread.h>

#include "reference/lanes.h"
#include "reference/rules.h"

/* exp is 0 below the first and infinite above the second, which are within VN_LANE_LEAST and
 * VN_LANE_MOST. */
#define LEAST_EXPONENT (-270.0)
#define MOST_EXPONENT 270.0

/* log 2 in two parts. The first has so few digits that its product with an exponent is exact. */
#define LN2_HEAD 0x1.62e42feep-1
#define LN2_TAIL 0x1.a39ef35793c76p-33

#define WHOLE_NUMBER_SHIFT 0x1.8p52 /* a sum with this has its whole part in its lowest bits */

enum { ERF_NODES_PER_UNIT = 128, ERF_END = 6, ERF_NODES = ERF_NODES_PER_UNIT * ERF_END + 1 };

typedef void array_function(const double *x, double *y, int64_t count);

/* e^x is `*power` times one more than the result, which is Taylor's series for |r| <= log(2) / 2.
 */
static inline double exp_series(double x, double *power) {
    const double shifted = x * M_LOG2E + WHOLE_NUMBER_SHIFT, k = shifted - WHOLE_NUMBER_SHIFT;
    const double r = (x - k * LN2_HEAD) - k * LN2_TAIL, r2 = r * r, r4 = r2 * r2;
    *power = vn_double_of((vn_bits_of(shifted) + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1));
    const double from_2 = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    const double from_6 = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    const double from_10 = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600);
    return r + r2 * (from_2 + r4 * (from_6 + r4 * from_10));
}

static inline double exp_lane(double x) {
    double power = 0;
    const double series = exp_series(x, &power);
    return x < LEAST_EXPONENT ? 0 : x > MOST_EXPONENT ? INFINITY : power * (1 + series);
}

VN_VECTORISED static void exp_each(const double *x, double *y, int64_t count) {
    VN_EACH_LANE(i, count) y[i] = exp_lane(x[i]);
}

VN_VECTORISED static void sigmoid_each(const double *x, double *y, int64_t count) {
    VN_EACH_LANE(i, count) y[i] = 1 / (1 + exp_lane(-x[i]));
}

VN_VECTORISED static void tanh_each(const double *x, double *y, int64_t count) {
    VN_EACH_LANE(i, count) {
        double power = 0;
        const double series = exp_series(vn_smaller(MOST_EXPONENT, 2 * fabs(x[i])), &power);
        const double exp_less_one = power * series + (power - 1);
        y[i] = copysign(exp_less_one / (exp_less_one + 2), x[i]);
    }
}

VN_VECTORISED static void rsqrt_each(const double *x, double *y, int64_t count) {
    VN_EACH_LANE(i, count) y[i] = 1 / sqrt(x[i]);
}

static double erf_values[ERF_NODES], erf_slopes[ERF_NODES];

static void tabulate_erf(void) {
    for (int node = 0; node < ERF_NODES; node++) {
        const long double x = (long double)node / ERF_NODES_PER_UNIT;
        erf_values[node] = (double)erfl(x);
        erf_slopes[node] = (double)(M_2_SQRTPIl * expl(-x * x));
    }
}

/* Taylor's series around the nearest node, whose terms are Hermite's polynomials. */
VN_VECTORISED static void erf_from_table(const double *x, double *y, int64_t count) {
    double values[VN_LANES], slopes[VN_LANES], nodes[VN_LANES];
    VN_EACH_LANE(i, count)
    nodes[i] = nearbyint(vn_smaller(fabs(x[i]), ERF_END) * ERF_NODES_PER_UNIT);
    VN_EACH_LANE(i, count) {
        values[i] = erf_values[(int)nodes[i]];
        slopes[i] = erf_slopes[(int)nodes[i]];
    }
    VN_EACH_LANE(i, count) {
        const double a = nodes[i] * (1.0 / ERF_NODES_PER_UNIT), a2 = a * a;
        const double h = vn_smaller(ERF_END, fabs(x[i])) - a;
        const double fourth = ((4 * a2 - 12) * a2 + 3) * (1.0 / 30);
        const double fifth = ((4 * a2 - 20) * a2 + 15) * a * (1.0 / 90);
        const double third = (2 * a2 - 3) * a * (1.0 / 6), second = (2 * a2 - 1) * (1.0 / 3);
        const double series =
            h - h * h * (a - h * (second - h * (third - h * (fourth - h * fifth))));
        y[i] = copysign(values[i] + slopes[i] * series, x[i]);
    }
}

static void erf_each(const double *x, double *y, int64_t count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, tabulate_erf);
    erf_from_table(x, y, count);
}

/* Each is monotonic wherever it is defined, or is a wave. */
static const struct {
    array_function *each;
    double (*one)(double);
} functions[VN_MAP_COUNT] = {
    [VN_MAP_exp] = {exp_each},       [VN_MAP_sigmoid] = {sigmoid_each},
    [VN_MAP_tanh] = {tanh_each},     [VN_MAP_rsqrt] = {rsqrt_each},
    [VN_MAP_erf] = {erf_each},       [VN_MAP_exp2] = {.one = exp2},
    [VN_MAP_expm1] = {.one = expm1}, [VN_MAP_log] = {.one = log},
    [VN_MAP_log2] = {.one = log2},   [VN_MAP_log10] = {.one = log10},
    [VN_MAP_log1p] = {.one = log1p}, [VN_MAP_erfc] = {.one = erfc},
    [VN_MAP_asin] = {.one = asin},   [VN_MAP_acos] = {.one = acos},
    [VN_MAP_atan] = {.one = atan},   [VN_MAP_sinh] = {.one = sinh},
    [VN_MAP_asinh] = {.one = asinh}, [VN_MAP_acosh] = {.one = acosh},
    [VN_MAP_atanh] = {.one = atanh}, [VN_MAP_cbrt] = {.one = cbrt},
    [VN_MAP_sin] = {.one = sin},     [VN_MAP_cos] = {.one = cos},
};

static void evaluate(vn_map_id map, const double *x, double *y, int64_t count) {
    if (functions[map].each) {
        functions[map].each(x, y, count);
        return;
    }
    for (int64_t i = 0; i < count; i++) y[i] = functions[map].one(x[i]);
}

/* `first` and `last` are the function at the ends of each interval. */
VN_VECTORISED static void allow_ulps(const vn_lane_call *call, const double *first,
                                     const double *last) {
    const vn_lane_call c = *call;
    const vn_format f = c.format;
    const double most_terms = vn_crosses_zero(c.map) ? 1 : 0, flush = vn_flushed_step(&f.p);
    const double growth = c.is_fast_math ? VN_FAST_EXP_GROWTH : 0, half = c.is_fast_math ? 0.5 : 0;
    const uint64_t final_ends = c.is_fast_math ? 0 : VN_NOTE_FINAL_ENDS;
    /* A softmax often takes exp of a large negative difference. Its interval reaches zero anyway,
     * so it loses nothing by being zero. */
    const uint64_t may_vanish = c.map == VN_MAP_exp ? VN_NOTE_SUM : 0;
    VN_EACH_LANE(i, c.count) {
        const double x = c.x.value[i], v = c.value[i], a = first[i], b = last[i];
        const uint64_t notes = c.x.notes[i];
        const double low = vn_smaller(vn_smaller(a, b), v), high = vn_larger(vn_larger(a, b), v);
        const bool is_point = c.x.low[i] == c.x.high[i];
        const bool at_landmark = is_point & ((x == 0) | (fabs(x) == 1) | (fabs(x) == INFINITY));
        const bool is_exact = at_landmark & (v == 0);
        const double gap = 2 * f.p.unit;
        const double fast =
            (half + growth * vn_smaller(fabs(x), VN_FAST_EXP_RANGE)) * gap * vn_lane_binade(v, &f);
        const double down = c.ulps * gap * vn_lane_binade(low, &f) + flush;
        const double up = c.ulps * gap * vn_lane_binade(high, &f) + flush;
        c.low[i] = is_exact ? v : vn_lower_by(low, down) - fast;
        c.high[i] = is_exact ? v : vn_raise_by(high, up, v) + fast;

        const bool is_nan = v != v;
        const bool leaves_domain = ((a != a) != is_nan) | ((b != b) != is_nan);
        const bool leaves_range = (fabs(v) == INFINITY) | ((v == 0) & ((notes & may_vanish) == 0));
        const bool is_rare = leaves_domain | (leaves_range & !at_landmark);
        c.notes[i] = VN_NOTE_COMPUTED | (notes & VN_NOTE_OPEN_ZERO) |
                     (notes & VN_NOTE_COMPUTED ? VN_NOTE_OPEN_ZERO : final_ends) |
                     vn_note_if(is_rare | ((x == 0) & ((notes & VN_NOTE_OPEN_ZERO) != 0) &
                                           (fabs(v) == INFINITY)),
                                VN_NOTE_WIDE_ONLY) |
                     vn_terms_note(vn_smaller(vn_lane_terms(notes, x), most_terms));
    }
}

static void monotonic(const vn_lane_call *c) {
    evaluate(c->map, c->x.value, c->value, c->count);
    if (vn_span_is_exact(&c->x)) {
        allow_ulps(c, c->value, c->value);
        return;
    }
    evaluate(c->map, c->x.low, c->low, c->count);
    evaluate(c->map, c->x.high, c->high, c->count);
    allow_ulps(c, c->low, c->high);
}

static void wave(const vn_lane_call *c) {
    evaluate(c->map, c->x.value, c->value, c->count);
    for (int64_t i = 0; i < c->count; i++) {
        const double x = c->x.value[i], slack = vn_larger(x - c->x.low[i], c->x.high[i] - x);
        c->low[i] = c->value[i] - slack;
        c->high[i] = c->value[i] + slack;
    }
    allow_ulps(c, c->low, c->high);
}

/* For an exact exponent, a power is monotonic on each side of zero. */
static void power(const vn_lane_call *c) {
    for (int64_t i = 0; i < c->count; i++) {
        const double x = c->x.value[i], y = c->y.value[i], v = c->value[i] = pow(x, y);
        c->low[i] = c->x.low[i] == x ? v : pow(c->x.low[i], y);
        c->high[i] = c->x.high[i] == x ? v : pow(c->x.high[i], y);
    }
    allow_ulps(c, c->low, c->high);
    for (int64_t i = 0; i < c->count; i++) {
        const double low = c->x.low[i], high = c->x.high[i];
        const bool is_rare = c->y.low[i] != c->y.high[i] || c->y.notes[i] & VN_NOTE_COMPUTED ||
                             (low <= 0 && high >= 0 && low < high);
        c->notes[i] |= vn_note_if(is_rare, VN_NOTE_WIDE_ONLY);
    }
}

vn_lane_op *vn_lane_function(vn_map_id map, vn_dtype dtype) {
    /* Under half an ULP, double could not tell which way a result must round. */
    if (vn_model.ulps < 0.5 || (vn_has_fast_math(dtype) && map != VN_MAP_exp)) return NULL;
    if (map == VN_MAP_pow) return power;
    if (!functions[map].each && !functions[map].one) return NULL;
    if (map != VN_MAP_sin && map != VN_MAP_cos) return monotonic;
    return vn_model.excuses & VN_EXCUSE_EXTREME ? NULL : wave;
}
