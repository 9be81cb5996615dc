/* Sample evaluations, from which vn.estimate measures the error of sound code. After each kernel,
 * its exact results become what one sound implementation in the nominal dtype might have given, and
 * lose their intervals.
 *
 * Sums and matrix products are really added up, one term after another, since that is the order
 * that errs the most. Other results move by a random share of their intervals. The share is drawn
 * from the value, so that equal values err alike, as they do in real code. */
#include "reference/reductions.h"
#include "tensor/pool.h"

enum { PIECE = 4 * VN_LANES, WIDTH = 64 }; /* of a panel of columns */

/* SplitMix64's finaliser. */
static uint64_t mixed(uint64_t x) {
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Uniform between -1 and 1. */
static double noise(uint64_t *state) {
    *state = mixed(*state + UINT64_C(0x9e3779b97f4a7c15));
    return (double)(int64_t)*state * 0x1p-63;
}

/* How one sample adds up lines of some length. */
typedef struct summing {
    int64_t length, first, step; /* the terms are taken in a circle; the step is 1 or length - 1 */
    vn_format format;
    uint64_t kept, kept_of_factors; /* masks, which drop the bits that tensor cores truncate */
} summing;

static summing summing_for(vn_dtype dtype, int64_t length) {
    const uint64_t sample = vn_model.sample;
    const bool is_backwards = sample % 2, is_turned = sample / 2 % 2;
    const int64_t turn = is_turned ? (int64_t)(mixed(sample) % (uint64_t)length) : 0;
    vn_dtype carrier = vn_dtype_arithmetic(dtype);
    const vn_dtype asked = vn_model.accumulator;
    if (asked != VN_BOOL && vn_dtypes[asked].precision < vn_dtypes[carrier].precision)
        carrier = asked;
    summing s = {length,
                 is_backwards ? length - 1 - turn : turn,
                 is_backwards ? length - 1 : 1,
                 vn_format_of(carrier),
                 ~UINT64_C(0),
                 ~UINT64_C(0)};
    const double unit = vn_sum_precision(dtype).unit, truncation = vn_factor_truncation(dtype);
    if (unit > 2 * s.format.p.unit) {
        s.kept <<= DBL_MANT_DIG - 1 + ilogb(unit);
        s.format.lift = 0;
    }
    if (truncation > 0) s.kept_of_factors <<= DBL_MANT_DIG - 1 + ilogb(truncation);
    return s;
}

static inline double masked(double x, uint64_t mask) { return vn_double_of(vn_bits_of(x) & mask); }

static inline double added(const summing *s, double total, double term) {
    return masked(vn_lane_round(total + vn_lane_round(term, &s->format), &s->format), s->kept);
}

static int64_t after(const summing *s, int64_t k) {
    return k + s->step < s->length ? k + s->step : k + s->step - s->length;
}

/* A total stands for the exact one only if both are ordinary. Returns whether it does. */
static bool replace_value(const vn_planes *out, int64_t at, double re, double im) {
    if (!isfinite(re + im) || out->notes[at] & (VN_NOTE_WIDE_ONLY | VN_NOTE_UNCONSTRAINED))
        return false;
    out->value[at] = re;
    if (out->imag) out->imag[at] = im;
    out->notes[at] &= ~(uint64_t)VN_NOTE_HAS_REST;
    return true;
}

static void replace_cell(const vn_planes *out, int64_t at, double re, double im) {
    if (replace_value(out, at, re, im)) out->below[at] = out->above[at] = 0;
}

static void resum_lines(const vn_task *task) {
    const vn_planes x = vn_planes_of(task->inputs[0], 0), out = vn_planes_of(task->output, 0);
    int64_t length = 0, run = 0;
    const vn_walk walk = vn_walk_lines(task->inputs[0], task->reduce.axes, &length);
    const summing s = summing_for(task->output->dtype, length);
    const double divisor = task->reduce.average ? (double)length : 1;
    for (int64_t line = 0; line < task->output->size; line++) {
        double re = 0, im = 0;
        for (int64_t i = 0, k = s.first; i < length; i++, k = after(&s, k)) {
            const int64_t at = vn_walk_offset(&walk, line * length + k, &run);
            re = added(&s, re, x.value[at]);
            if (x.imag) im = added(&s, im, x.imag[at]);
        }
        replace_cell(&out, line, re / divisor, im / divisor);
    }
}

/* A running total has only one plain order, so it keeps its interval to stand for the others. */
static void rescan_lines(const vn_task *task) {
    const vn_tensor *input = task->inputs[0];
    const vn_planes x = vn_planes_of(input, 0), out = vn_planes_of(task->output, 0);
    const uint32_t axes = UINT32_C(1) << task->scan.axis;
    int64_t length = 0, run = 0;
    const vn_walk from = vn_walk_lines(input, axes, &length);
    const vn_walk to = vn_walk_lines(task->output, axes, &length);
    const summing s = summing_for(task->output->dtype, length);
    for (int64_t start = 0; start < input->size; start += length) {
        double re = 0, im = 0;
        for (int64_t position = start; position < start + length; position++) {
            const int64_t at = vn_walk_offset(&from, position, &run);
            re = added(&s, re, x.value[at]);
            if (x.imag) im = added(&s, im, x.imag[at]);
            replace_value(&out, vn_walk_offset(&to, position, &run), re, im);
        }
    }
}

VN_VECTORISED static void add_multiple(const summing *summation, double multiple, const double *row,
                                       double *totals, int64_t count) {
    const summing s = *summation;
    VN_EACH_LANE(j, count) totals[j] = added(&s, totals[j], multiple * row[j]);
}

typedef struct factor {
    double re, im;
} factor;

static factor factor_at(const vn_product *p, int side, int64_t position, const summing *s) {
    const vn_planes *x = &p->inputs[side];
    int64_t run = 0;
    const int64_t at = vn_walk_offset(&p->walks[side], position, &run);
    return (factor){masked(x->value[at], s->kept_of_factors),
                    x->imag ? masked(x->imag[at], s->kept_of_factors) : 0};
}

/* Each piece is a panel of columns of one batch. */
static int64_t remultiply_panel(const void *context, int64_t number, int64_t end) {
    (void)end;
    const vn_product *p = context;
    const int64_t m = p->lines[0], n = p->lines[1], panels = (n + WIDTH - 1) / WIDTH;
    const int64_t batch = number / panels, first = number % panels * WIDTH,
                  count = vn_min(WIDTH, n - first);
    const summing s = summing_for(p->task->output->dtype, p->length);
    const bool is_complex = p->output.imag;
    const size_t bytes = (size_t)((1 + is_complex) * s.length * count) * sizeof(double);
    void *block = NULL;
    vn_error ignored;
    if (vn_pool_allocate(bytes, &block, &ignored) != VN_OK)
        return atomic_store(p->lacks_memory, true), 0;
    double *panel = block, *imag_panel = panel + s.length * count;
    for (int64_t at = 0; at < s.length * count; at++) {
        const int64_t position = (batch * n + first + at % count) * s.length + at / count;
        const factor y = factor_at(p, 1, position, &s);
        panel[at] = y.re;
        if (is_complex) imag_panel[at] = y.im;
    }
    for (int64_t row = batch * m; row < (batch + 1) * m; row++) {
        double re[WIDTH] = {0}, im[WIDTH] = {0};
        for (int64_t i = 0, k = s.first; i < s.length; i++, k = after(&s, k)) {
            const factor x = factor_at(p, 0, row * s.length + k, &s);
            add_multiple(&s, x.re, panel + k * count, re, count);
            if (!is_complex) continue;
            add_multiple(&s, -x.im, imag_panel + k * count, re, count);
            add_multiple(&s, x.re, imag_panel + k * count, im, count);
            add_multiple(&s, x.im, panel + k * count, im, count);
        }
        for (int64_t j = 0; j < count; j++)
            replace_cell(&p->output, row * n + first + j, re[j], im[j]);
    }
    vn_pool_release(block, bytes);
    return 0;
}

static vn_status remultiply(const vn_task *task, vn_error *err) {
    atomic_bool lacks_memory = false;
    vn_product p = vn_product_of(task);
    p.lacks_memory = &lacks_memory;
    vn_reference_parallel(p.batches * ((p.lines[1] + WIDTH - 1) / WIDTH), 1,
                          p.lines[0] * p.length * vn_min(WIDTH, p.lines[1]), remultiply_panel, &p);
    return lacks_memory
               ? VN_FAIL(err, VN_ERROR_MEMORY, "no memory for a sample of a matrix product")
               : VN_OK;
}

typedef struct settling {
    const vn_task *task;
    vn_kernel_id kernel;
    const vn_tensor *out;
    vn_planes inputs[VN_MAX_ARITY]; /* of a map */
    vn_walk walks[VN_MAX_ARITY];
} settling;

/* A reduction stays open, for the error of starting it from what is added to it later. Its count of
 * terms fades with each op, since no kernel keeps one total through a whole network. */
static double count_of_terms(const settling *s, int64_t position, double own) {
    if (s->kernel != VN_KERNEL_map) return own;
    double longest = 1;
    for (int64_t i = 0, run = 0; i < s->task->input_count; i++) {
        const vn_planes *x = &s->inputs[i];
        const int64_t at = vn_walk_offset(&s->walks[i], position, &run);
        if (!x->only_values && x->notes[at] & VN_NOTE_REDUCED)
            longest = vn_larger(longest, vn_sum_count(x->sums[at]));
    }
    return longest / 2;
}

/* How far a sound result may typically be. An interval holds errors that all fall on one side, but
 * those of t roundings add up to about the root of t. */
static long double typical_error(const settling *s, vn_cell x) {
    const long double radius = vn_cell_radius(x);
    if (isinf(radius)) return 0;
    if (s->kernel == VN_KERNEL_fft)
        return fminl(radius, vn_precision_of(s->out->dtype).unit * x.terms);
    return x.notes & VN_NOTE_REDUCED ? radius / sqrt(fmax(x.sum_count, 1)) : radius / 2;
}

/* A value that is not exact rounds up or down at random. */
static long double disturbed(long double part, long double error, vn_dtype dtype, uint64_t *state) {
    const long double nearest = creall(vn_wide_round(part, dtype));
    if (!isfinite(nearest) || (nearest == part && error == 0)) return nearest;
    const long double moved =
        part + error * noise(state) + vn_wide_ulp(part, dtype) / 2 * noise(state);
    return creall(vn_wide_round(moved * part < 0 && error < fabsl(part) ? part : moved, dtype));
}

VN_FLAT static void settle_cell(const settling *s, const vn_planes *out, int64_t at) {
    const vn_dtype dtype = s->out->dtype, part = vn_dtypes[dtype].part;
    const vn_cell x = vn_planes_load(out, at);
    vn_cell settled = {x.value};
    if (vn_dtype_is_floating(dtype) && x.computed) {
        uint64_t state = mixed(vn_model.sample) ^ vn_bits_of(out->value[at]);
        const long double error = typical_error(s, x);
        settled.value = disturbed(creall(x.value), error, part, &state);
        if (out->imag)
            settled.value =
                vn_wide_of(creall(settled.value), disturbed(cimagl(x.value), error, part, &state));
    }
    if (x.notes & VN_NOTE_REDUCED) {
        settled.notes = x.notes & VN_NOTES_OF_SUMS;
        settled.sum_size = (double)vn_wide_size(x.value);
        settled.sum_count = count_of_terms(s, at, x.sum_count);
    }
    vn_planes_store(out, at, settled, dtype);
}

/* The same in double. Returns the union of the notes, and leaves the lanes that it cannot do. */
VN_VECTORISED static uint64_t settle_lanes(const vn_planes *planes, int64_t count,
                                           const vn_format *format) {
    const vn_planes x = *planes;
    const vn_format f = *format;
    const uint64_t seed = mixed(vn_model.sample);
    uint64_t any = 0;
    VN_EACH_LANE(i, count) {
        const uint64_t notes = x.notes[i];
        const double v = x.value[i], radius = vn_larger(x.below[i], x.above[i]);
        const double terms = notes & VN_NOTE_REDUCED ? vn_larger(vn_sum_count(x.sums[i]), 1) : 4;
        const double error = radius < INFINITY ? radius / sqrt(terms) : 0;
        const double nearest = vn_lane_round(v, &f), half_ulp = f.p.unit * vn_lane_binade(v, &f);
        uint64_t state = seed ^ vn_bits_of(v);
        const double shifted = v + error * noise(&state),
                     moved = shifted + half_ulp * noise(&state);
        const bool stays = (!(fabs(nearest) < INFINITY)) | ((nearest == v) & (error == 0)) |
                           ((moved * v < 0) & (error < fabs(v)));
        const double settled = stays ? nearest : vn_lane_round(moved, &f);
        const bool is_left = notes & VN_NOTE_WIDE_ONLY;
        x.value[i] =
            (notes & (VN_NOTE_COMPUTED | VN_NOTE_WIDE_ONLY)) == VN_NOTE_COMPUTED ? settled : v;
        x.below[i] = is_left ? x.below[i] : 0;
        x.above[i] = is_left ? x.above[i] : 0;
        x.notes[i] =
            is_left ? notes : vn_note_if(notes & VN_NOTE_REDUCED, notes & VN_NOTES_OF_SUMS);
        any |= notes;
    }
    return any;
}

static int64_t settle_range(const void *context, int64_t begin, int64_t end) {
    const settling *s = context;
    const vn_planes out = vn_planes_of(s->out, 0), block = vn_planes_from(out, begin);
    const vn_format format = vn_format_of(s->out->dtype);
    const bool has_lanes = vn_has_lanes(s->out->dtype) && vn_dtype_is_floating(s->out->dtype);
    if (has_lanes &&
        !(settle_lanes(&block, end - begin, &format) & (VN_NOTE_WIDE_ONLY | VN_NOTE_REDUCED)))
        return 0;
    int64_t wide = 0;
    for (int64_t at = begin; at < end; at++) {
        if (!has_lanes || out.notes[at] & VN_NOTE_WIDE_ONLY) {
            settle_cell(s, &out, at);
            wide++;
        } else if (out.notes[at] & VN_NOTE_REDUCED) {
            const double count = count_of_terms(s, at, vn_sum_count(out.sums[at]));
            out.sums[at] = vn_pack_sum(isfinite(out.value[at]) ? fabs(out.value[at]) : 0, count);
        }
    }
    return wide;
}

vn_status vn_reference_sample(vn_kernel_id kernel, const vn_task *task, vn_error *err) {
    if (kernel == VN_KERNEL_cast && task->inputs[0]->dtype == task->output->dtype) return VN_OK;
    if (vn_dtype_is_floating(task->output->dtype)) {
        if (kernel == VN_KERNEL_matmul) VN_TRY(remultiply(task, err));
        if (kernel == VN_KERNEL_reduce && task->reduce.map == VN_MAP_add) resum_lines(task);
        if (kernel == VN_KERNEL_scan && task->scan.map == VN_MAP_add &&
            task->output->size == task->inputs[0]->size) {
            rescan_lines(task);
        }
    }
    for (int i = 0, count = vn_task_output_count(task); i < count; i++) {
        settling s = {task, kernel, task->outputs[i]};
        if (vn_holds_only_values(s.out)) continue;
        for (int j = 0; kernel == VN_KERNEL_map && j < task->input_count; j++) {
            s.inputs[j] = vn_planes_of(task->inputs[j], 0);
            s.walks[j] = vn_walk_over(task->inputs[j], &s.out->shape);
        }
        vn_reference_parallel(s.out->size, PIECE, 2 * VN_LANE_WORK, settle_range, &s);
    }
    return VN_OK;
}
