/* Judges float32 results by an estimate in double, which gives each error an interval.
 *
 * MPFR settles a result whose interval leaves a count in doubt, and those that may be the worst. It
 * also audits the estimate at one input of every block, whatever the result there, so that a fault
 * that libm shares with the code under test does not agree with itself. */
#include <math.h>
#include <string.h>

#include "oracle.h"

/* How many of a block's candidates for the worst are settled, largest first. Any others tie with
 * these to within the margin, as all do where a function is level. */
enum { MOST_CANDIDATES = 4 };

/* Estimates may be 0 below this, which is 2^-51 of the smallest float32. */
#define NEGLIGIBLE 0x1p-200

typedef struct block_state {
    const vno_survey *survey;
    vno_tally *tally;
    double bar;                            /* an error below this cannot be the worst */
    vno_point candidates[MOST_CANDIDATES]; /* by the upper ends of their intervals, descending */
} block_state;

/* The column of the last input with some sign, which the next one is likely to share. */
typedef struct cursor {
    int column;
    double low, high;
} cursor;

static float load(const char *elements, size_t index) {
    float value = 0;
    memcpy(&value, elements + index * sizeof value, sizeof value);
    return value;
}

static uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* One over the ULP of float32 at a magnitude. */
static double per_ulp(double magnitude, int least_exponent) {
    int64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    const int64_t exponent = (bits >> 52) - 1023;
    bits = (1023 + 23 - (exponent > least_exponent ? exponent : least_exponent)) << 52;
    memcpy(&magnitude, &bits, sizeof bits);
    return magnitude;
}

static int side_of(const vno_function *function, double x) {
    if (!function->sides || x == 0 || isinf(x)) return '.';
    if (fabs(x) > 2) return function->sides[x < 0 ? 0 : 3];
    return fabs(x) < 0x1p-10 ? function->sides[x < 0 ? 1 : 2] : '.';
}

static void move_cursor(const vno_survey *survey, cursor *at, double x) {
    at->column = vno_column_of(survey, x);
    at->low = at->column > 0 ? survey->edges[at->column - 1] : -INFINITY;
    at->high = at->column < VNO_COLUMNS - 1 ? survey->edges[at->column] : INFINITY;
}

static void nominate(block_state *state, vno_point point) {
    int i = MOST_CANDIDATES - 1;
    for (; i > 0 && point.error > state->candidates[i - 1].error; i--) {
        state->candidates[i] = state->candidates[i - 1];
    }
    state->candidates[i] = point;
    state->bar = fmax(state->bar, state->candidates[MOST_CANDIDATES - 1].error);
}

/* Counts a result by its estimate. Returns false, and counts nothing, when that is not enough. */
static inline bool judge(block_state *state, cursor *at, double x, float got, double estimate) {
    const vno_rule *rule = &state->survey->rule;
    const double inner = estimate * (1 - VNO_MARGIN), outer = estimate * (1 + VNO_MARGIN);
    const float rounded = (float)inner;
    const bool is_rounded = bits_of(got) == bits_of(rounded) || (isnan(got) && isnan(rounded));
    if (!isnan(rounded) && rounded != (float)outer) return false;
    if (is_rounded && !isfinite(got)) {
        state->tally->rounded++;
        return true;
    }
    if (!(x >= at->low && x < at->high)) move_cursor(state->survey, at, x);
    vno_point point = {.x = x, .got = got};
    if (!isfinite(got) || !isfinite(rounded)) {
        vno_tally_fault(state->tally, at->column, vno_fault_of(rule, got, rounded, 0), point);
        return true;
    }
    const double gap = fabs(got - estimate);
    const double doubt = (fabs(estimate) + gap) * VNO_MARGIN + NEGLIGIBLE;
    double scale = per_ulp(fabs(inner), rule->least_exponent);
    if (scale != per_ulp(fabs(outer), rule->least_exponent)) {
        const int side = side_of(rule->function, x);
        if (side == '.') return false;
        if (side == '+') scale /= 2;
    }
    const double low = (gap - doubt) * scale, high = (gap + doubt) * scale;
    if (high > rule->limit && low <= rule->limit) return false;

    point.error = gap * scale;
    state->tally->rounded += is_rounded;
    if (!is_rounded || low > rule->limit) {
        const vno_fault fault = is_rounded ? VNO_OVER_LIMIT : vno_fault_of(rule, got, rounded, low);
        if (fault != VNO_NO_FAULT) vno_tally_fault(state->tally, at->column, fault, point);
    }
    vno_point *worst = &state->tally->columns[at->column].worst;
    if (point.error >= worst->error) vno_keep_worse(worst, point);
    if (high > state->bar) nominate(state, (vno_point){.x = x, .got = got, .error = high});
    return true;
}

static void audit(const vno_function *function, vno_tally *tally, double x, double estimate) {
    MPFR_DECL_INIT(input, 24);
    MPFR_DECL_INIT(truth, 53);
    mpfr_set_d(input, x, MPFR_RNDN);
    function->unary(truth, input, MPFR_RNDN);
    const double value = mpfr_get_d(truth, MPFR_RNDN);
    const bool agrees = isnan(value) ? isnan(estimate)
                        : isinf((float)value)
                            ? (float)estimate == (float)value
                            : fabs(estimate - value) <= fabs(value) * (VNO_MARGIN / 2) + NEGLIGIBLE;
    tally->settled++;
    if (agrees) return;
    tally->is_misled = true;
    tally->misled_at = x;
}

void vno_screen(const vno_survey *survey, vno_tally *tally, vno_batch block) {
    const vno_function *function = survey->rule.function;
    block_state state = {survey, tally, survey->tally.worst.error};
    for (int i = 0; i < MOST_CANDIDATES; i++) state.candidates[i].error = -1;
    cursor cursors[2] = {{0}};
    const size_t audited =
        (bits_of(load(block.x, 0)) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % block.count;
    float previous = NAN;
    double estimate = 0;
    for (size_t i = 0; i < block.count; i++) {
        const float x = load(block.x, i), got = load(block.got, i);
        const bool is_mirror = function->parity && x == -previous && x != 0;
        estimate = is_mirror ? estimate * function->parity : function->estimate(x);
        previous = x;
        if (i == audited) audit(function, tally, x, estimate);
        if (!judge(&state, &cursors[x < 0], x, got, estimate)) {
            vno_tally_settle(survey, tally, (vno_point){.x = x, .got = got});
        }
    }
    for (int i = 0; i < MOST_CANDIDATES && state.candidates[i].error >= 0; i++) {
        vno_point point = state.candidates[i];
        point.error = vno_measure(&survey->rule, point, NULL).error;
        tally->settled++;
        vno_keep_worse(&tally->worst, point);
    }
}
