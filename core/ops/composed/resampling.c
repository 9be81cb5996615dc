/* nn.interpolate. Each axis is resampled in turn: an output is a weighted sum of a run of
 * neighbouring inputs, its taps, and a table holds their positions and weights. */
#include <math.h>

#include "ops/composed/composed.h"

enum { SIZE = 1, SCALE_FACTOR, MODE, ALIGN_CORNERS, RECOMPUTE_SCALE_FACTOR, ANTIALIAS };
typedef enum mode { NEAREST, NEAREST_EXACT, AREA, LINEAR, BILINEAR, TRILINEAR, BICUBIC } mode;
static const char *const MODES[] = {"nearest",  "nearest-exact", "area",    "linear",
                                    "bilinear", "trilinear",     "bicubic", NULL};

enum { LEADING_AXES = 2, MOST_AXES = 3 };

/* The free parameter of Keys' cubic, as PyTorch chooses it. */
static const double CUBIC_SLOPE = -0.75, ANTIALIASED_CUBIC_SLOPE = -0.5;

typedef struct resampling {
    mode mode;
    bool align_corners, antialias;
    int64_t from, to; /* the sides of the axis */
    double step;      /* between two outputs, in inputs */
} resampling;

/* PyTorch finds the nearest element in single precision, which decides the borders. */
static int64_t nearest_source(const resampling *r, int64_t at) {
    const float position = ((float)at + (r->mode == NEAREST_EXACT ? 0.5F : 0)) * (float)r->step;
    return vn_min((int64_t)floorf(position), r->from - 1);
}

static long double filter(const resampling *r, long double offset) {
    const long double t = fabsl(offset), a = r->antialias ? ANTIALIASED_CUBIC_SLOPE : CUBIC_SLOPE;
    if (r->mode != BICUBIC) return fmaxl(1 - t, 0);
    if (t <= 1) return ((a + 2) * t - (a + 3)) * t * t + 1;
    return t < 2 ? a * (t - 1) * (t - 2) * (t - 2) : 0;
}

/* Antialiasing stretches the filter when it shrinks an axis. */
static double stretch(const resampling *r) { return r->antialias ? fmax(r->step, 1) : 1; }

/* How far a tap may lie from the position of its output. */
static int64_t reach(const resampling *r) {
    if (r->mode == AREA) return vn_pieces(r->from, 2 * r->to) + 1;
    return (int64_t)fmin(ceil((r->mode == BICUBIC ? 2 : 1) * stretch(r)), (double)r->from + 1);
}

/* Where an output lies among the inputs. */
static long double position_of(const resampling *r, int64_t at) {
    /* With antialiasing, PyTorch takes only the step from align_corners. */
    if (r->align_corners && !r->antialias)
        return r->to > 1 ? (long double)at * (r->from - 1) / (r->to - 1) : 0;
    const bool by_sides = r->mode == AREA || r->step == (double)r->from / (double)r->to;
    const long double centre = at + 0.5L;
    const long double position = (by_sides ? centre * r->from / r->to : centre * r->step) - 0.5L;
    return r->mode == BICUBIC || r->mode == AREA || r->antialias ? position : fmaxl(position, 0);
}

static long double weight_of(const resampling *r, int64_t at, long double position, int64_t tap) {
    if (r->mode == AREA) {
        const __int128_t start = (__int128_t)at * r->from, scaled = (__int128_t)tap * r->to;
        return scaled + r->to > start && scaled < start + r->from;
    }
    if (r->antialias && (tap < 0 || tap >= r->from)) return 0;
    return filter(r, (tap - position) / stretch(r));
}

/* Fills one output's row of each table. A tap outside the input reads its edge. */
static void fill_taps(const resampling *r, int64_t at, int64_t taps, int64_t *sources,
                      double *weights) {
    const long double position = position_of(r, at);
    const int64_t first = (int64_t)floorl(position) + 1 - taps / 2;
    long double total = 0;
    for (int64_t i = 0; i < taps; i++) total += weight_of(r, at, position, first + i);
    for (int64_t i = 0; i < taps; i++) {
        sources[i] = vn_min(vn_max(first + i, 0), r->from - 1);
        weights[i] = total == 0 ? 0 : (double)(weight_of(r, at, position, first + i) / total);
    }
}

/* A kernel computes a position in floating point, so each weight is off by the rounding of a number
 * of that size, and by that of the filter's own terms. */
static vn_tensor *allow_for_positions(vn_scope *s, const resampling *r, vn_tensor *weights,
                                      vn_tensor *sources, vn_dtype dtype) {
    const double position_roundings = 4, filter_terms = r->mode == BICUBIC ? 8 : 1;
    vn_tensor *sizes = OP(add, vn_scope_convert(s, sources, VN_FLOAT64), K(filter_terms));
    const double unit = vn_unit_roundoff(vn_dtype_arithmetic(dtype));
    return vn_scope_allow(s, weights, sizes, position_roundings * unit / stretch(r));
}

static vn_tensor *blend(vn_scope *s, vn_tensor *x, int axis, const resampling *r) {
    /* A rounded position may bring in one more tap on either side. */
    const bool widens = vn_reference_is_active() && r->mode != AREA;
    const int64_t taps = 2 * (reach(r) + widens);
    vn_shape shape = {2, {r->to, taps}};
    vn_tensor *sources = vn_scope_table(s, VN_INT64, shape);
    vn_tensor *weights = vn_scope_table(s, VN_FLOAT64, shape);
    if (!weights) return NULL;
    for (int64_t at = 0; at < r->to; at++)
        fill_taps(r, at, taps, (int64_t *)sources->data + at * taps,
                  (double *)weights->data + at * taps);
    sources = vn_scope_beside(s, sources, x);
    weights = vn_scope_beside(s, weights, x);
    if (widens) weights = allow_for_positions(s, r, weights, sources, x->dtype);
    while (shape.rank < x->shape.rank + 1 - axis) shape.sides[shape.rank++] = 1;
    weights = CALL(reshape, TENSOR(vn_scope_convert(s, weights, x->dtype)), SHAPE(shape));

    /* Where the runs are padded to one length, a weight of 0 must not make NaN of an infinity. */
    vn_tensor *taken = CALL(take, TENSOR(x), TENSOR(sources), INTEGER(axis));
    const bool is_padded = widens || r->antialias || r->mode == AREA;
    vn_tensor *terms = is_padded ? OP(chain, weights, taken) : OP(multiply, weights, taken);
    return CALL(sum, TENSOR(terms), INTEGER(axis + 1));
}

static vn_tensor *resample(vn_scope *s, vn_tensor *x, int axis, const resampling *r) {
    if (!x || (r->from == r->to && (r->step == 1 || (r->mode > AREA && r->mode != BICUBIC))))
        return x;
    if (r->mode >= AREA) return blend(s, x, axis, r);
    vn_tensor *sources = vn_scope_table(s, VN_INT64, (vn_shape){1, {r->to}});
    for (int64_t at = 0; sources && at < r->to; at++)
        ((int64_t *)sources->data)[at] = nearest_source(r, at);
    return CALL(take, TENSOR(x), TENSOR(vn_scope_beside(s, sources, x)), INTEGER(axis));
}

/* Sets the side of the result along one axis, and the step. */
static bool plan_axis(vn_call *call, vn_scope *s, const vn_tensor *given, int axis, resampling *r) {
    const bool by_factor = vn_call_has(call, SCALE_FACTOR);
    const double value = ((const double *)given->data)[given->size > 1 ? axis - LEADING_AXES : 0];
    int64_t *side = &call->shape.sides[axis];
    REQUIRE(value > 0 && isfinite(value), VN_ERROR_VALUE, "%s must be finite and above 0, not %g",
            by_factor ? "scale_factor" : "size", value);
    r->from = *side;
    if (by_factor && r->from == VN_UNKNOWN) return true;
    const double to = by_factor ? floor((double)r->from * value) : value;
    REQUIRE(r->from != 0 && to >= 1 && to < 0x1p62, VN_ERROR_SHAPE,
            "a side of %" PRId64 " cannot be resampled to %g", r->from, to);
    *side = r->to = (int64_t)to;
    r->step =
        by_factor && !vn_call_flag(call, RECOMPUTE_SCALE_FACTOR) ? 1 / value : (double)r->from / to;
    if (r->align_corners) r->step = r->to > 1 ? (double)(r->from - 1) / (to - 1) : 0;
    return true;
}

static vn_tensor *interpolate(vn_call *call, vn_scope *s) {
    const resampling common = {(mode)vn_scope_word(s, call, MODE, MODES),
                               vn_call_flag(call, ALIGN_CORNERS), vn_call_flag(call, ANTIALIAS)};
    vn_tensor *input = call->task.inputs[0];
    if (common.mode >= AREA) vn_scope_use_real(s, call);
    REQUIRE(vn_call_has(call, SIZE) != vn_call_has(call, SCALE_FACTOR), VN_ERROR_VALUE,
            "give either size or scale_factor");
    REQUIRE(common.mode > AREA || !(common.align_corners || common.antialias), VN_ERROR_VALUE,
            "mode \"%s\" takes neither align_corners nor antialias", MODES[common.mode]);
    const vn_tensor *given =
        vn_scope_numbers(s, call, vn_call_has(call, SIZE) ? SIZE : SCALE_FACTOR, VN_FLOAT64);
    if (!given || vn_call_lacks_rank(call)) return NULL;
    const int axes = input->shape.rank - LEADING_AXES;
    const int needed = common.mode == BICUBIC ? 2 : (int)common.mode - AREA;
    REQUIRE(axes >= 1 && axes <= MOST_AXES && (needed <= 0 || axes == needed), VN_ERROR_SHAPE,
            "mode \"%s\" cannot resample shape %s, which has a batch, channels and %d axes more",
            MODES[common.mode], SHAPE_TEXT(input), axes);
    REQUIRE(given->shape.rank == 0 || (given->shape.rank == 1 && given->size == axes),
            VN_ERROR_VALUE, "%" PRId64 " sizes or factors do not go with %d axes", given->size,
            axes);
    resampling plans[MOST_AXES] = {common, common, common};
    for (int i = 0; i < axes; i++) plan_axis(call, s, given, LEADING_AXES + i, &plans[i]);
    if (s->status != VN_OK || !vn_scope_check(s, vn_shape_check(&call->shape, true, s->err)) ||
        call->has_placeholder)
        return NULL;

    vn_tensor *x = common.mode >= AREA ? vn_scope_widen(s, input, call->dtype) : input;
    for (int i = axes - 1; i >= 0; i--) x = resample(s, x, LEADING_AXES + i, &plans[i]);
    x = vn_scope_convert(s, x, call->dtype);
    return x == input ? OP(copy, x) : x;
}

ROW(interpolate, "nn.interpolate", "resampling", interpolate,
    "Resamples [batch, channels, ...] to `size`, or by `scale_factor`. `mode` is \"nearest\", the "
    "default, \"nearest-exact\", \"area\", \"linear\", \"bilinear\", \"trilinear\" or \"bicubic\". "
    "With `align_corners` the first and last elements keep their places.",
    "vn.nn.interpolate({{{0, 4}}}, 4, {mode = \"linear\"})", OPERAND("x"),
    ONE_OR_MORE("size", VN_OPTIONAL), {"scale_factor", VN_TYPE_SCALAR, VN_NAMED | VN_OR_TENSOR},
    OPTION("mode", TEXT), OPTION("align_corners", BOOLEAN),
    OPTION("recompute_scale_factor", BOOLEAN), OPTION("antialias", BOOLEAN));
