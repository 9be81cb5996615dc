/* Moving elements between planes, and between planes and cells. */
#include "reference/cell.h"

enum { SCALE_BITS = 256, SCALE_SIGN = 0x40, SCALE_MASK = 2 * SCALE_SIGN - 1 };

/* Below this, the digits that follow a double's own would underflow. */
#define LEAST_UNSCALED 0x1p-960L

vn_planes vn_planes_of_storage(const vn_tensor *x, int64_t *count) {
    vn_tensor whole = {.storage = x->storage, .dtype = x->dtype};
    whole.data = x->storage->block ? x->storage->block : x->storage->inline_elements;
    *count = (int64_t)(x->storage->bytes / vn_cell_size(x->dtype));
    return vn_planes_of(&whole, 0);
}

VN_VECTORISED static uint64_t union_of(const uint64_t *notes, int64_t count) {
    uint64_t any = 0;
    for (int64_t i = 0; i < count; i++) any |= notes[i];
    return any;
}

uint64_t vn_union_of_notes(const uint64_t *notes, int64_t count) { return union_of(notes, count); }

void vn_planes_expand(const vn_tensor *x) {
    if (!vn_holds_only_values(x)) return;
    int64_t count = 0;
    const vn_planes p = vn_planes_of_storage(x, &count);
    const size_t bytes = (size_t)count * sizeof(double);
    memset(p.below, 0, bytes);
    memset(p.above, 0, bytes);
    memset(p.notes, 0, bytes);
    x->storage->holds_only_values = false;
}

static inline void copy_words(double *to, int64_t to_step, const double *from, int64_t from_step,
                              int64_t count) {
    if (to_step == 1 && from_step == 1 && count > 4) {
        memcpy(to, from, (size_t)count * sizeof *to);
    } else if (to_step == 1 && from_step == 0) {
        double word;
        memcpy(&word, from, sizeof word);
        for (int64_t i = 0; i < count; i++) memcpy(to + i, &word, sizeof word);
    } else {
        for (int64_t i = 0; i < count; i++)
            memcpy(to + i * to_step, from + i * from_step, sizeof *to);
    }
}

VN_VECTORISED static void copy_planes(const vn_planes *to, int64_t to_at, int64_t to_step,
                                      const vn_planes *from, int64_t from_at, int64_t from_step,
                                      int64_t count) {
#define COPY(plane)                                                                                \
    copy_words((double *)to->plane + to_at, to_step, (double *)from->plane + from_at, from_step,   \
               count)
#define CLEAR(plane) copy_words((double *)to->plane + to_at, to_step, &(double){0}, 0, count)
    COPY(value);
    if (to->imag && from->imag) COPY(imag);
    if (to->imag && !from->imag) CLEAR(imag);
    if (to->only_values) return;
    if (from->only_values) {
        CLEAR(below);
        CLEAR(above);
        CLEAR(notes);
        return;
    }
    COPY(below);
    COPY(above);
    COPY(notes);
    uint64_t any = 0;
    if (to_step == 1) {
        for (int64_t i = 0; i < count; i++) any |= to->notes[to_at + i];
    } else {
        any = ~any;
    }
    if (any & VN_NOTE_SUM) COPY(sums);
    if (any & VN_NOTE_HAS_REST) COPY(rest);
    if (any & VN_NOTE_HAS_REST && to->imag && from->imag) COPY(imag_rest);
#undef COPY
#undef CLEAR
}

void vn_planes_copy(const vn_planes *to, int64_t to_at, int64_t to_step, const vn_planes *from,
                    int64_t from_at, int64_t from_step, int64_t count) {
    copy_planes(to, to_at, to_step, from, from_at, from_step, count);
}

vn_walk vn_walk_new(const vn_shape *shape, const int64_t *strides) {
    vn_walk walk;
    walk.rank = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t side = shape->sides[axis];
        if (side == 1) continue;
        const bool merges = walk.rank > 0 && vn_walk_step(&walk) == side * strides[axis];
        if (!merges) walk.sides[walk.rank++] = 1;
        walk.sides[walk.rank - 1] *= side;
        walk.strides[walk.rank - 1] = strides[axis];
    }
    if (walk.rank == 0) walk.sides[0] = walk.strides[0] = walk.rank = 1;
    return walk;
}

vn_walk vn_walk_over(const vn_tensor *x, const vn_shape *shape) {
    int64_t strides[VN_MAX_RANK];
    const int missing = shape->rank - x->shape.rank;
    for (int axis = 0; axis < shape->rank; axis++) {
        const bool is_own = axis >= missing && x->shape.sides[axis - missing] > 1;
        strides[axis] = is_own ? x->strides[axis - missing] : 0;
    }
    return vn_walk_new(shape, strides);
}

static inline long double joined(double head, double rest) {
    return rest == 0 ? head : (long double)head + rest;
}

/* A part outside the range of double has a scale. The interval shares the larger one, unless that
 * is negative, since an interval is at least as wide as an underflow. `sign` is 1 or -1. */
__attribute__((noinline)) static vn_cell rescaled(vn_cell x, uint64_t notes, int sign) {
    const int re = (int)((notes >> VN_SCALE_SHIFT & SCALE_MASK) ^ SCALE_SIGN) - SCALE_SIGN;
    const int im = (int)((notes >> VN_IMAG_SCALE_SHIFT & SCALE_MASK) ^ SCALE_SIGN) - SCALE_SIGN;
    const int step = sign * SCALE_BITS, of_interval = (int)vn_max(vn_max(re, im), 0);
    x.value = vn_wide_of(ldexpl(creall(x.value), re * step), ldexpl(cimagl(x.value), im * step));
    x.below = ldexpl(x.below, of_interval * step);
    x.above = ldexpl(x.above, of_interval * step);
    return x;
}

static inline uint64_t scale_of(long double size) {
    const bool is_outside = size > DBL_MAX || (size < LEAST_UNSCALED && size > 0);
    return is_outside ? (uint64_t)(ilogbl(size) / SCALE_BITS) & SCALE_MASK : 0;
}

vn_cell vn_planes_load(const vn_planes *p, int64_t at) {
    const double imag = p->imag ? p->imag[at] : 0;
    if (p->only_values) return (vn_cell){vn_wide_of(p->value[at], imag)};
    const uint64_t notes = p->notes[at];
    vn_cell x = {vn_wide_of(p->value[at], imag),
                 p->below[at],
                 p->above[at],
                 notes & VN_NOTE_COMPUTED,
                 notes & VN_NOTE_OPEN_ZERO,
                 (uint32_t)notes & VN_NOTES_OF_CELLS,
                 vn_double_of(notes & VN_HIGH_HALF)};
    if (notes & VN_NOTE_SUM) {
        x.sum_size = vn_sum_size(p->sums[at]);
        x.sum_count = vn_sum_count(p->sums[at]);
    }
    if (notes & VN_NOTE_HAS_REST) {
        x.value = vn_wide_of(joined(p->value[at], p->rest[at]),
                             p->imag ? joined(imag, p->imag_rest[at]) : 0);
        if (!p->imag && x.below == p->value[at]) x.below = creall(x.value);
        if (!p->imag && x.above == -p->value[at]) x.above = -creall(x.value);
    }
    return (uint32_t)notes >> VN_IMAG_SCALE_SHIFT ? rescaled(x, notes, 1) : x;
}

static inline double split(long double x, double *rest) {
    double head = (double)x;
    *rest = 0;
    if (head == x || isnan(x)) return head;
    const uint64_t bits = vn_bits_of(head);
    if (bits % 2 == 0) head = vn_double_of(fabsl(x) > fabs(head) ? bits + 1 : bits - 1);
    *rest = (double)(x - head);
    return head;
}

/* Rounding a distance up must not carry an end across zero, so one that reaches zero is stored as
 * the value's `head` is. */
static inline double stored_distance(long double distance, long double value, double head) {
    const double rounded = vn_round_up(distance);
    if (!(head > 0) || head == value || rounded < head) return rounded;
    return distance <= value ? head : rounded > head ? rounded : nextafter(head, INFINITY);
}

static inline long double finite_size(long double x) { return isfinite(x) ? fabsl(x) : 0; }

static bool suits_lanes(vn_cell x, long double size, vn_dtype dtype) {
    if (vn_cell_must_be_nonfinite(x) || (x.notes & VN_NOTE_SUM && isinf(creall(x.value))))
        return false;
    if (!vn_dtype_is_floating(dtype)) return vn_cell_is_point(x) && size < VN_LANE_MOST_INTEGER;
    if (size > VN_LANE_MOST || (size < VN_LANE_LEAST && size > 0)) return false;
    if (vn_cell_is_unconstrained(x) || vn_cell_radius(x) <= VN_LANE_MOST) return true;
    return isinf(vn_cell_radius(x)) && fminl(x.below, x.above) <= VN_LANE_MOST &&
           vn_may_rule_out_nan(dtype);
}

/* An end of its interval may round to an infinity, and its bound is then infinite too. */
static bool may_overflow(vn_cell x, long double size, vn_dtype dtype) {
    return size + vn_cell_radius(x) > vn_dtypes[dtype].largest && !vn_cell_is_point(x) &&
           vn_may_rule_out_nan(dtype);
}

void vn_planes_store(const vn_planes *p, int64_t at, vn_cell x, vn_dtype dtype) {
    const long double re = finite_size(creall(x.value)), im = finite_size(cimagl(x.value));
    const long double size = re > im ? re : im;
    if (vn_model.excuses & VN_EXCUSE_EXTREME && x.computed && vn_dtype_is_floating(dtype) &&
        !(x.notes & VN_NOTE_FROM_LARGE_CONSTANT) && size > vn_precision_of(dtype).excused) {
        x = vn_cell_unconstrained(x.value);
    }
    uint64_t notes = (vn_bits_of(x.terms) & VN_HIGH_HALF) | x.notes |
                     (x.computed ? VN_NOTE_COMPUTED : 0) | (x.open_zero ? VN_NOTE_OPEN_ZERO : 0);
    if (vn_cell_is_unconstrained(x)) {
        notes |= VN_NOTE_UNCONSTRAINED;
    } else if (may_overflow(x, size, dtype)) {
        notes |= VN_NOTE_NEVER_NAN;
    }
    if (!suits_lanes(x, size, dtype)) notes |= VN_NOTE_WIDE_ONLY;
    const uint64_t scales = scale_of(re) << VN_SCALE_SHIFT | scale_of(im) << VN_IMAG_SCALE_SHIFT;
    if (scales) {
        x = rescaled(x, scales, -1);
        notes |= scales | VN_NOTE_WIDE_ONLY;
    }
    double rest = 0, imag_rest = 0;
    p->value[at] = split(creall(x.value), &rest);
    if (p->imag) p->imag[at] = split(cimagl(x.value), &imag_rest);
    if (rest != 0 || imag_rest != 0) {
        notes |= VN_NOTE_HAS_REST;
        p->rest[at] = rest;
        if (p->imag) p->imag_rest[at] = imag_rest;
    }
    p->below[at] = stored_distance(x.below, creall(x.value), p->imag ? 0 : p->value[at]);
    p->above[at] = stored_distance(x.above, -creall(x.value), p->imag ? 0 : -p->value[at]);
    p->notes[at] = notes;
    if (notes & VN_NOTE_SUM) p->sums[at] = vn_pack_sum(x.sum_size, x.sum_count);
}

vn_cell vn_cell_load(const vn_tensor *x, int64_t offset) {
    const vn_planes p = vn_planes_of(x, offset);
    return vn_planes_load(&p, 0);
}

void vn_cell_store(const vn_tensor *x, int64_t offset, vn_cell cell) {
    vn_planes_expand(x);
    const vn_planes p = vn_planes_of(x, offset);
    vn_planes_store(&p, 0, cell, x->dtype);
}
