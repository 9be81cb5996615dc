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

/* Results are skimmed this many at a time, by a loop that vectorises. */
enum { GROUP = 128 };

#ifdef __x86_64__
#define WIDEST __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST
#endif

/* Estimates may be 0 below this, which is 2^-51 of the smallest float32. */
#define NEGLIGIBLE 0x1p-200

/* The column of the last input with some sign, which the next one is likely to share. */
typedef struct cursor {
    int column;
    double low, high;
} cursor;

typedef struct block_state {
    const vno_survey *survey;
    vno_tally *tally;
    double least;                          /* 2 to the rule's least exponent */
    double bar;                            /* an error below this cannot be the worst */
    vno_point candidates[MOST_CANDIDATES]; /* by the upper ends of their intervals, descending */
    cursor cursors[2];                     /* for x < 0 at 1 */
} block_state;

typedef struct group {
    int count;
    float x[GROUP], got[GROUP];
    double estimate[GROUP];
} group;

static uint32_t bits_of(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* One over the ULP of float32 at a magnitude, or at `least` if that is larger. */
static inline double per_ulp(double magnitude, double least) {
    magnitude = magnitude > least ? magnitude : least;
    uint64_t bits = 0;
    memcpy(&bits, &magnitude, sizeof bits);
    bits = (2 * 1023 + 23 - (bits >> 52)) << 52;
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
static bool try_estimate(block_state *state, double x, float got, double estimate) {
    cursor *at = &state->cursors[x < 0];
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
    double scale = per_ulp(fabs(inner), state->least);
    if (scale != per_ulp(fabs(outer), state->least)) {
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

static void judge(block_state *state, const group *g, int i) {
    if (try_estimate(state, g->x[i], g->got[i], g->estimate[i])) return;
    vno_tally_settle(state->survey, state->tally, (vno_point){.x = g->x[i], .got = g->got[i]});
}

/* Counts the correctly rounded results of a whole group, if none is in doubt, at fault or outside
 * the cursors' columns; otherwise gives -1. `keys` order the errors, and are 0 where there is none.
 */
WIDEST static int skim(const block_state *state, const group *g, int32_t *restrict keys) {
    const double limit = state->survey->rule.limit, least = state->least;
    const cursor plus = state->cursors[0], minus = state->cursors[1];
    const int needs_rounding = limit <= 0.5;
    int count = 0, is_plain = 1;
    for (int i = 0; i < GROUP; i++) {
        const double x = g->x[i], estimate = g->estimate[i];
        const double inner = estimate * (1 - VNO_MARGIN), outer = estimate * (1 + VNO_MARGIN);
        const float got = g->got[i], rounded = (float)inner;
        const int both_nan = (got != got) & (rounded != rounded);
        const int is_clear = rounded == (float)outer, is_finite = fabsf(rounded) < INFINITY;
        const int is_rounded = both_nan | (is_clear & (bits_of(got) == bits_of(rounded)));
        const double gap = fabs(got - estimate), scale = per_ulp(fabs(inner), least);
        const double high = (gap + (fabs(estimate) + gap) * VNO_MARGIN + NEGLIGIBLE) * scale;
        const int is_close =
            is_clear & (got != 0) & !needs_rounding & (scale == per_ulp(fabs(outer), least));
        const int is_placed = ((x >= plus.low) & (x < plus.high) & (x >= 0)) |
                              ((x >= minus.low) & (x < minus.high) & (x < 0));
        is_plain &= (is_rounded & !is_finite) |
                    (is_finite & (is_rounded | is_close) & (high <= limit) & is_placed);
        count += is_rounded;
        keys[i] = (int32_t)((bits_of((float)high) & INT32_MAX) | 1) & -is_finite;
    }
    return is_plain ? count : -1;
}

/* The place of the largest key among the inputs of one sign, or -1 if none has an error. */
WIDEST static int find_largest(const group *g, const int32_t *keys, int is_negative) {
    int32_t largest = 0, place = GROUP;
    for (int i = 0; i < GROUP; i++) {
        const int32_t key = keys[i] & -((g->x[i] < 0) == is_negative);
        largest = key > largest ? key : largest;
    }
    for (int i = 0; i < GROUP; i++) {
        const int32_t at = i | GROUP * ((keys[i] != largest) | ((g->x[i] < 0) != is_negative));
        place = at < place ? at : place;
    }
    return largest > 0 ? place : -1;
}

static void judge_group(block_state *state, const group *g) {
    int32_t keys[GROUP];
    const int rounded = g->count == GROUP ? skim(state, g, keys) : -1;
    if (rounded < 0) {
        for (int i = 0; i < g->count; i++) judge(state, g, i);
        return;
    }
    const int64_t total = state->tally->rounded + rounded;
    for (int is_negative = 0; is_negative < 2; is_negative++) {
        const int place = find_largest(g, keys, is_negative);
        if (place >= 0) judge(state, g, place);
    }
    state->tally->rounded = total;
}

/* An input that follows its own negative, as in an exhaustive survey, may share its estimate. */
static void estimate_group(const vno_function *function, group *g) {
    double (*const estimate)(double) = function->estimate;
    const double parity = function->parity;
    for (int i = 0; i < g->count; i++) {
        const bool is_mirror =
            parity != 0 && i > 0 && (bits_of(g->x[i]) ^ bits_of(g->x[i - 1])) == 1U << 31;
        g->estimate[i] = is_mirror ? g->estimate[i - 1] * parity : estimate(g->x[i]);
    }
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
    block_state state = {.survey = survey,
                         .tally = tally,
                         .bar = survey->tally.worst.error,
                         .least = ldexp(1, survey->rule.least_exponent)};
    for (int i = 0; i < MOST_CANDIDATES; i++) state.candidates[i].error = -1;
    uint32_t start = 0;
    memcpy(&start, block.x, sizeof start);
    const size_t audited = (start * UINT64_C(0x9e3779b97f4a7c15) >> 40) % block.count;
    group g;
    for (size_t first = 0; first < block.count; first += GROUP) {
        const size_t count = block.count - first < GROUP ? block.count - first : GROUP;
        g.count = (int)count;
        memcpy(g.x, block.x + first * sizeof(float), count * sizeof(float));
        memcpy(g.got, block.got + first * sizeof(float), count * sizeof(float));
        estimate_group(survey->rule.function, &g);
        if (audited - first < count) {
            audit(survey->rule.function, tally, g.x[audited - first], g.estimate[audited - first]);
        }
        judge_group(&state, &g);
    }
    for (int i = 0; i < MOST_CANDIDATES && state.candidates[i].error >= 0; i++) {
        vno_point point = state.candidates[i];
        point.error = vno_measure(&survey->rule, point, NULL).error;
        tally->settled++;
        vno_keep_worse(&tally->worst, point);
    }
}
