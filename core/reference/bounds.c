/* Reading what is known of a wide tensor: its bound, its terms, and the ends of its intervals. */
#include "reference/lanes.h"
#include "tensor/transfer.h"

enum { PIECE = 32 * VN_LANES, MOST_SAMPLED_TERMS = 1024 };

typedef struct reading {
    const vn_tensor *x; /* dense */
    vn_planes planes;
    double *bounds;
} reading;

static inline double nearest(double x, const vn_format *f, bool is_float) {
    return is_float ? (float)x : vn_lane_round(x, f);
}

static inline void bound_lanes(const vn_span *span, int64_t count, const vn_format *format,
                               double *bounds, bool is_float) {
    const vn_span x = *span;
    const vn_format f = *format;
    VN_EACH_LANE(i, count) {
        const double first = x.low[i], last = x.high[i], centre = nearest(x.value[i], &f, is_float);
        const double low = nearest(first, &f, is_float), high = nearest(last, &f, is_float);
        const uint64_t notes = x.notes[i];
        const bool is_open =
            ((notes & VN_NOTE_OPEN_ZERO) != 0) | ((first <= 0) & (last >= 0) & (first < last));
        const double reach =
            high - low < INFINITY ? vn_larger(centre - low, high - centre) : INFINITY;
        const double bound = low < high ? reach : is_open ? -0.0 : 0.0;
        bounds[i] = notes & VN_NOTE_UNCONSTRAINED ? INFINITY : bound;
    }
}

/* vn_cell_bound for a block, but for its lanes that are VN_NOTE_WIDE_ONLY. */
VN_VECTORISED static void real_bounds(const vn_span *span, int64_t count, const vn_format *format,
                                      double *bounds) {
    if (format->p.largest == FLT_MAX) {
        bound_lanes(span, count, format, bounds, true);
    } else {
        bound_lanes(span, count, format, bounds, false);
    }
}

/* The same for complex elements, which are left to vn_cell_bound near an overflow too. */
VN_VECTORISED static uint64_t disc_bounds(const vn_planes *planes, int64_t count,
                                          const vn_format *format, double *bounds) {
    const vn_planes x = *planes;
    const vn_precision p = format->p;
    uint64_t any = 0;
    VN_EACH_LANE(i, count) {
        const double radius = x.above[i];
        const double reach = sqrt(x.value[i] * x.value[i] + x.imag[i] * x.imag[i]) + radius;
        bounds[i] = (radius + 2 * (p.unit * reach + p.tiny)) * (1 + VN_LANE_ERROR);
        any |= x.notes[i] | vn_note_if(!((reach < p.largest) & (radius > 0)), VN_NOTE_WIDE_ONLY);
    }
    return any;
}

static int64_t bound_range(const void *context, int64_t begin, int64_t end) {
    const reading *r = context;
    const vn_dtype dtype = r->x->dtype, part = vn_dtypes[dtype].part;
    const vn_format format = vn_format_of(part);
    const bool has_lanes = vn_has_lanes(part) && (dtype == part || format.p.flushed == 0);
    const vn_walk walk = {1, {r->x->size}, {1}};
    vn_lane_reader reader;
    if (dtype == part) vn_lane_reader_open(&reader, r->x, &walk, dtype, VN_FLUSHED);
    reader.takes_overflows = true;
    int64_t wide = 0;
    for (int64_t at = begin; at < end; at += VN_LANES) {
        const int64_t count = vn_min(VN_LANES, end - at);
        uint64_t notes = VN_NOTE_WIDE_ONLY;
        vn_span span = {0};
        if (has_lanes && dtype == part) {
            span = vn_lane_reader_read(&reader, at, count);
            notes = span.any_notes;
            real_bounds(&span, count, &format, r->bounds + at);
        } else if (has_lanes) {
            const vn_planes planes = vn_complex_planes_from(r->planes, at);
            notes = disc_bounds(&planes, count, &format, r->bounds + at);
        }
        for (int64_t i = 0; notes & VN_NOTE_WIDE_ONLY && i < count; i++) {
            if (span.notes && !(span.notes[i] & VN_NOTE_WIDE_ONLY)) continue;
            r->bounds[at + i] = vn_cell_bound(vn_planes_load(&r->planes, at + i), dtype);
            wide++;
        }
    }
    return wide;
}

static double terms_at(const vn_planes *p, int64_t at) {
    const uint64_t notes = p->only_values ? 0 : p->notes[at];
    const double size = notes & VN_NOTE_WIDE_ONLY
                            ? (double)vn_wide_size(vn_planes_load(p, at).value)
                        : p->imag ? hypot(p->value[at], p->imag[at])
                                  : fabs(p->value[at]);
    const double terms = vn_lane_terms(notes, size);
    return isfinite(terms) ? terms : isfinite(size) ? size : 0;
}

/* An odd step meets every column of a matrix whose sides are powers of two. */
static double typical_terms(const vn_planes *p, int64_t size) {
    const int64_t step = size / MOST_SAMPLED_TERMS | 1, count = (size + step - 1) / step;
    double mean = 0;
    for (int64_t at = 0; at < size; at += step) mean += terms_at(p, at) / (double)count;
    return mean;
}

static void fill_bounds(const vn_tensor *x, vn_tensor *out) {
    const reading r = {x, vn_planes_of(x, 0), (double *)out->data};
    if (r.planes.only_values && vn_precision_of(x->dtype).flushed == 0) {
        memset(r.bounds, 0, (size_t)x->size * sizeof *r.bounds);
    } else {
        vn_reference_parallel(x->size, PIECE, 1, bound_range, &r);
    }
    out->storage->term_size = typical_terms(&r.planes, x->size);
}

static void fill_terms(const vn_tensor *x, vn_tensor *out) {
    const vn_planes planes = vn_planes_of(x, 0);
    for (int64_t at = 0; at < x->size; at++) ((double *)out->data)[at] = terms_at(&planes, at);
}

static vn_status wide_and_dense(vn_tensor *x, vn_tensor **out, vn_error *err) {
    vn_tensor *wide = NULL;
    VN_TRY(vn_tensor_move(x, &vn_reference_device, &wide, err));
    const vn_status status = vn_tensor_dense(wide, x->dtype, out, err);
    vn_tensor_release(wide);
    return status;
}

static vn_status read_figures(vn_tensor *x, void (*fill)(const vn_tensor *, vn_tensor *),
                              vn_tensor **out, vn_error *err) {
    *out = NULL;
    VN_TRY(vn_tensor_check_given(x, err));
    if (!x->storage) return vn_tensor_placeholder(VN_FLOAT64, &x->shape, out, err);
    vn_tensor *dense = NULL;
    VN_TRY(wide_and_dense(x, &dense, err));
    const vn_status status = vn_tensor_new(&vn_cpu_device, VN_FLOAT64, &x->shape, out, err);
    if (status == VN_OK && x->size > 0) fill(dense, *out);
    vn_tensor_release(dense);
    return status;
}

vn_status vn_reference_bound(vn_tensor *x, vn_tensor **out, vn_error *err) {
    return read_figures(x, fill_bounds, out, err);
}

vn_status vn_reference_terms(vn_tensor *x, vn_tensor **out, vn_error *err) {
    return read_figures(x, fill_terms, out, err);
}

enum {
    KNOWN_ENDS = VN_NOTE_JUMPED | VN_NOTE_FINAL_ENDS,
    MAY_STRAY = KNOWN_ENDS | VN_NOTE_NEVER_NAN,
};

static bool is_stray(vn_cell x, long double actual, vn_dtype dtype) {
    x = vn_cell_flushed(x, dtype);
    if (isnan(actual) || !isfinite(vn_cell_bound(x, dtype)) ||
        actual == vn_wide_round(x.value, dtype))
        return false;
    if (x.notes & VN_NOTE_WHOLE_STEPS && actual != rintl(actual)) return true;
    const long double low = vn_cell_low(x), high = vn_cell_high(x);
    if (x.notes & VN_NOTE_FINAL_ENDS) return actual < low || actual > high;
    return actual < creall(vn_wide_round(low, dtype)) ||
           actual > creall(vn_wide_round(high, dtype));
}

/* Returns whether there is any. */
static bool mark_strays(const vn_tensor *x, const vn_tensor *actual, bool *strays) {
    const vn_planes p = vn_planes_of(x, 0), got = vn_planes_of(actual, 0);
    const uint64_t unusual = VN_NOTE_WIDE_ONLY | VN_NOTE_WHOLE_STEPS;
    const bool has_lanes = vn_has_lanes(x->dtype);
    bool any = false;
    for (int64_t at = 0; at < x->size; at++) {
        const double error = got.value[at] - p.value[at];
        const bool is_inside =
            has_lanes && !(p.notes[at] & unusual) && -error <= p.below[at] && error <= p.above[at];
        strays[at] =
            (p.notes[at] & VN_NOTE_NEVER_NAN && isnan(got.value[at])) ||
            (p.notes[at] & KNOWN_ENDS && !is_inside &&
             is_stray(vn_planes_load(&p, at), creall(vn_planes_load(&got, at).value), x->dtype));
        any |= strays[at];
    }
    return any;
}

typedef struct search {
    const uint64_t *notes;
    uint64_t wanted;
} search;

static int64_t search_range(const void *context, int64_t begin, int64_t end) {
    const search *s = context;
    return (vn_union_of_notes(s->notes + begin, end - begin) & s->wanted) != 0;
}

/* Whether any real element of x's storage has one of the notes. */
static bool has_notes(const vn_tensor *x, uint64_t notes) {
    if (vn_holds_only_values(x) || vn_dtype_is_complex(x->dtype)) return false;
    int64_t count = 0;
    const search s = {vn_planes_of_storage(x, &count).notes, notes};
    return vn_reference_parallel(count, PIECE, 1, search_range, &s) > 0;
}

bool vn_reference_has_jumps(const vn_tensor *x) {
    return x && x->storage && vn_tensor_home(x) == &vn_reference_device &&
           has_notes(x, VN_NOTE_JUMPED | VN_NOTE_NEVER_NAN);
}

vn_status vn_reference_strays(vn_tensor *x, vn_tensor *actual, vn_tensor **out, vn_error *err) {
    *out = NULL;
    VN_TRY(vn_tensor_check_data(x, err));
    VN_TRY(vn_tensor_check_data(actual, err));
    if (actual->dtype != x->dtype || actual->size != x->size)
        return VN_FAIL(err, VN_ERROR_VALUE, "the actual tensor has another dtype or size");
    vn_tensor *dense = NULL, *wide = NULL, *strays = NULL;
    VN_TRY(wide_and_dense(x, &dense, err));
    vn_status status = VN_OK;
    if (has_notes(dense, MAY_STRAY)) {
        status = wide_and_dense(actual, &wide, err);
        if (status == VN_OK)
            status = vn_tensor_new(&vn_cpu_device, VN_BOOL, &actual->shape, &strays, err);
        if (status == VN_OK && mark_strays(dense, wide, (bool *)strays->data))
            *out = vn_tensor_retain(strays);
    }
    vn_tensor_release(strays);
    vn_tensor_release(wide);
    vn_tensor_release(dense);
    return status;
}
