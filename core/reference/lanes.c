/* The first and the last step of every loop in double: reading operands, and storing results. */
#include "reference/lanes.h"

static const _Alignas(64) double no_distances[VN_LANES];
static const _Alignas(64) uint64_t no_notes[VN_LANES];

bool vn_has_lanes(vn_dtype dtype) {
    if (vn_model.long_double || vn_dtype_is_complex(dtype)) return false;
    const vn_dtype_info *info = &vn_dtypes[dtype];
    return !vn_dtype_is_floating(dtype) || (info->has_infinity && info->precision <= FLT_MANT_DIG);
}

vn_format vn_format_of(vn_dtype dtype) {
    if (!vn_dtype_is_floating(dtype)) {
        return (vn_format){
            {.largest = INFINITY},
            .lowest = vn_larger((double)vn_dtype_lowest(dtype), -VN_LANE_MOST_INTEGER),
            .highest = vn_smaller((double)vn_dtype_highest(dtype), VN_LANE_MOST_INTEGER)};
    }
    const vn_precision p = vn_precision_of(dtype);
    const double highest = vn_smaller(vn_smaller(p.largest, p.excused), VN_LANE_MOST);
    return (vn_format){p, p.unit > 0x1p-53 ? 0x1p53 * p.unit : 0, -highest, highest};
}

void vn_lane_reader_open(vn_lane_reader *r, const vn_tensor *x, const vn_walk *walk, vn_dtype dtype,
                         vn_preparation preparation) {
    r->planes = vn_planes_of(x, 0);
    r->walk = walk;
    r->format = vn_format_of(dtype);
    r->preparation = vn_dtype_is_floating(dtype) ? preparation : VN_AS_STORED;
    r->converts =
        x->dtype != dtype && (vn_dtype_is_floating(x->dtype) || vn_dtype_is_floating(dtype));
    r->takes_overflows = false;
    r->closing_notes = 0;
    r->repeated_count = 0;
}

/* Elements as they are stored. Every plane is valid. */
static vn_planes fetch(vn_lane_reader *r, int64_t position, int64_t count) {
    const int64_t step = vn_walk_step(r->walk);
    int64_t run = 0, offset = vn_walk_offset(r->walk, position, &run);
    vn_planes got = vn_planes_from(r->planes, offset);
    if (run < count || (step != 1 && count > 1)) {
        got = vn_block_planes(&r->room);
        got.only_values = r->planes.only_values;
        for (int64_t done = 0; done < count; done += run) {
            if (done > 0) offset = vn_walk_offset(r->walk, position + done, &run);
            vn_planes_copy(&got, done, 1, &r->planes, offset, step, vn_min(run, count - done));
        }
    }
    if (got.only_values) {
        got.below = got.above = (double *)no_distances;
        got.notes = got.sums = (uint64_t *)no_notes;
    }
    return got;
}

/* This and find_rounded_ends return the union of the notes. */
VN_VECTORISED static uint64_t find_ends(const vn_planes *from, int64_t count, vn_lane_reader *r) {
    const vn_planes x = *from;
    double *low = r->low, *high = r->high;
    uint64_t any = 0;
    VN_EACH_LANE(i, count) {
        low[i] = x.value[i] - x.below[i];
        high[i] = x.value[i] + x.above[i];
        any |= x.notes[i];
    }
    return any;
}

/* vn_cell_flushed, into the reader's room. */
VN_VECTORISED static void flush(vn_planes *from, int64_t count, vn_lane_reader *r) {
    const vn_planes x = *from;
    const double least = r->format.p.flushed;
    double *below = from->below = r->room.below, *above = from->above = r->room.above;
    VN_EACH_LANE(i, count) {
        const double v = x.value[i], down = x.below[i], up = x.above[i];
        const bool positive = (v + up > 0) & (v - down < least);
        const bool negative = (v - down < 0) & (v + up > -least);
        below[i] = (positive | negative) ? vn_larger(down, v + (negative ? least : 0)) : down;
        above[i] = (positive | negative) ? vn_larger(up, (positive ? least : 0) - v) : up;
    }
}

static inline uint64_t round_ends(const vn_planes *from, int64_t count, vn_lane_reader *r,
                                  bool is_argument) {
    const vn_planes x = *from;
    const vn_format f = r->format;
    const double share = 2 * f.p.unit;
    double *low = r->low, *high = r->high;
    uint64_t any = 0;
    VN_EACH_LANE(i, count) {
        const double v = x.value[i], size = fabs(v), l = v - x.below[i], h = v + x.above[i];
        const uint64_t kind = x.notes[i] & (VN_NOTE_COMPUTED | VN_NOTE_WHOLE_STEPS);
        const double large = vn_lane_binade(v, &f) * f.lift;
        const bool is_inexact = (l != h) | ((size + large) - large != size);
        const bool rounds = (kind == VN_NOTE_COMPUTED) & is_inexact;
        double down = rounds ? share * fabs(l) + f.p.tiny : 0;
        double up = rounds ? share * fabs(h) + f.p.tiny : 0;
        if (is_argument) {
            const double scaled = ((kind != 0) & (size < INFINITY)) ? share * size : 0;
            down += scaled;
            up += scaled;
        }
        low[i] = vn_lower_by(l, down);
        high[i] = vn_smaller(h <= 0 ? 0 : INFINITY, h + up);
        any |= x.notes[i];
    }
    return any;
}

VN_VECTORISED static uint64_t find_rounded_ends(const vn_planes *from, int64_t count,
                                                vn_lane_reader *r) {
    return r->preparation == VN_AS_ARGUMENT ? round_ends(from, count, r, true)
                                            : round_ends(from, count, r, false);
}

/* Only a value that both dtypes hold exactly changes its dtype here. */
VN_VECTORISED static uint64_t amend_notes(const vn_planes *from, int64_t count, vn_lane_reader *r) {
    const vn_planes x = *from;
    const vn_format f = r->format;
    const uint64_t refusal = r->converts ? VN_NOTE_WIDE_ONLY : 0;
    const uint64_t closing = r->closing_notes;
    const uint64_t for_overflow = r->takes_overflows ? 0 : VN_NOTE_WIDE_ONLY;
    uint64_t *notes = r->room.notes, any = 0;
    VN_EACH_LANE(i, count) {
        const double v = x.value[i];
        const uint64_t own = x.notes[i];
        const bool changes = (fabs(vn_lane_round(v, &f) - v) > 0) | (x.below[i] + x.above[i] > 0) |
                             ((own & (VN_NOTE_COMPUTED | VN_NOTE_OPEN_ZERO)) != 0);
        notes[i] = (own & ~vn_note_if(own & closing, VN_NOTES_OF_SUMS)) |
                   vn_note_if(changes, refusal) | vn_note_if(vn_lane_overflows(own), for_overflow);
        any |= notes[i];
    }
    return any;
}

vn_span vn_lane_reader_read(vn_lane_reader *r, int64_t position, int64_t count) {
    int64_t run = 0, offset = 0;
    if (vn_walk_step(r->walk) == 0) offset = vn_walk_offset(r->walk, position, &run);
    if (run >= count && r->repeated_count >= count && offset == r->repeated_offset) return r->last;
    r->repeated_offset = offset;
    r->repeated_count = run >= count ? count : 0;

    vn_planes x = fetch(r, position, count);
    const bool flushes = r->format.p.flushed > 0 && r->preparation != VN_AS_STORED;
    const bool rounds = r->preparation == VN_ROUNDED || r->preparation == VN_AS_ARGUMENT;
    r->last = (vn_span){x.value, x.value, x.value, x.notes, x.sums};
    if (flushes) flush(&x, count, r);
    if (!x.only_values || flushes) {
        r->last.any_notes = (rounds ? find_rounded_ends : find_ends)(&x, count, r);
        r->last.low = r->low;
        r->last.high = r->high;
    }
    const uint64_t amended = r->closing_notes | (r->takes_overflows ? 0 : VN_NOTE_NEVER_NAN);
    if (r->converts || amended & r->last.any_notes) {
        r->last.any_notes = amend_notes(&x, count, r);
        r->last.notes = r->room.notes;
    }
    return r->last;
}

enum { HERITAGE = VN_NOTE_JUMPED | VN_NOTE_WIDE_ONLY | VN_NOTE_UNCONSTRAINED };

typedef struct distances {
    double below, above;
} distances;

/* With room for the lanes' own error, which never carries an end past zero. */
static inline distances distances_of(double v, double low, double high, double width) {
    const double error = VN_LANE_ERROR * (fabs(v) + width);
    const double below = vn_smaller(low >= 0 ? v : INFINITY, (v - low) + error);
    const double above = vn_smaller(high <= 0 ? -v : INFINITY, (high - v) + error);
    return (distances){low < v ? below : 0, high > v ? above : 0};
}

/* What `finish` does for finite results in range whose operands pass on no notes. Any other sets
 * VN_NOTE_WIDE_ONLY in the union, though not in its own notes. */
VN_VECTORISED static uint64_t finish_ordinary(const vn_lane_call *call, const vn_format *format,
                                              double *below, double *above) {
    const vn_lane_call c = *call;
    const double lowest = format->lowest, highest = format->highest;
    uint64_t any = 0;
    VN_EACH_LANE(i, c.count) {
        const double v = c.value[i], l = c.low[i], h = c.high[i];
        const distances d = distances_of(v, l, h, h - l);
        below[i] = d.below;
        above[i] = d.above;
        const double size = v == 0 ? 1 : fabs(v);
        const bool fits =
            (l >= lowest) & (h <= highest) & (size >= VN_LANE_LEAST) & (size <= VN_LANE_MOST);
        any |= fits ? c.notes[i] : VN_NOTE_WIDE_ONLY;
    }
    return any;
}

VN_VECTORISED static uint64_t finish(const vn_lane_call *call, const vn_format *format,
                                     double *below, double *above) {
    const vn_lane_call c = *call;
    const double lowest = format->lowest, highest = format->highest;
    const uint64_t anything = VN_NOTE_COMPUTED | VN_NOTE_OPEN_ZERO;
    /* An unconstrained float needs no second look, but an integer must still be in range. */
    const bool is_integer = format->p.unit == 0;
    const uint64_t insisted = is_integer || c.map == VN_MAP_within ? VN_NOTE_WIDE_ONLY : 0;
    uint64_t any = 0;
    VN_EACH_LANE(i, c.count) {
        const double v = c.value[i], l = c.low[i], h = c.high[i], size = fabs(v);
        const uint64_t both = c.x.notes[i] | c.y.notes[i];
        /* Only the wide rules can tell whether what may be infinite turns into a NaN. */
        const bool is_doubtful = ((both & VN_NOTE_NEVER_NAN) != 0) &
                                 (((both & VN_NOTE_UNCONSTRAINED) != 0) | !(size < INFINITY));
        const uint64_t inherited = (both & HERITAGE) | vn_note_if(is_doubtful, VN_NOTE_WIDE_ONLY);
        const bool is_finite = size < INFINITY, is_open = inherited & VN_NOTE_UNCONSTRAINED;
        const distances d = distances_of(v, l, h, h - l);
        below[i] = is_open ? INFINITY : is_finite ? d.below : 0;
        above[i] = is_open ? INFINITY : is_finite ? d.above : 0;
        const bool fits = (l >= lowest) & (h <= highest);
        const uint64_t own = is_finite ? c.notes[i] | vn_note_if(!fits, VN_NOTE_WIDE_ONLY)
                                       : c.notes[i] & ~(uint64_t)VN_NOTES_OF_SUMS;
        const bool is_remote =
            ((size < VN_LANE_LEAST) & (size > 0)) | ((size > VN_LANE_MOST) & is_finite);
        const uint64_t notes = inherited | (is_open ? anything | (own & insisted) : own) |
                               vn_note_if(is_remote, VN_NOTE_WIDE_ONLY);
        c.notes[i] = notes;
        any |= notes;
    }
    return any;
}

/* allow_overflow, for the lanes that `finish` left only because one end is out of range. */
static uint64_t finish_overflows(const vn_lane_call *c, const vn_format *f,
                                 const uint64_t *own_notes, double *below, double *above) {
    uint64_t any = 0;
    for (int64_t i = 0; i < c->count; any |= c->notes[i++]) {
        const uint64_t both = c->x.notes[i] | c->y.notes[i];
        if (!(c->notes[i] & VN_NOTE_WIDE_ONLY) ||
            (both | own_notes[i]) & (VN_NOTE_WIDE_ONLY | VN_NOTE_UNCONSTRAINED))
            continue;
        const double v = c->value[i];
        double low = c->low[i], high = c->high[i];
        const double near = v > 0 ? low : -high, far = v > 0 ? high : -low;
        /* An interval that reaches zero may come from a zero times an infinity. */
        if (!(near > 0 && fabs(v) >= VN_LANE_LEAST && fabs(v) <= VN_LANE_MOST) ||
            !(far > 2 * f->highest && (far <= VN_LANE_MOST || far == INFINITY)))
            continue;
        if (fabs(c->x.value[i]) <= f->highest && fabs(c->y.value[i]) <= f->highest)
            *(v > 0 ? &high : &low) *= INFINITY;
        const bool is_infinite = high - low == INFINITY;
        const distances d = distances_of(v, low, high, is_infinite ? fabs(v) : high - low);
        below[i] = d.below;
        above[i] = d.above;
        c->notes[i] = (own_notes[i] & ~vn_note_if(is_infinite, VN_NOTES_OF_SUMS)) |
                      (both & VN_NOTE_JUMPED) | vn_note_if(low < high, VN_NOTE_NEVER_NAN);
    }
    return any;
}

uint64_t vn_lanes_finish(const vn_lane_call *call, const vn_format *format, double *below,
                         double *above) {
    if (!((call->x.any_notes | call->y.any_notes) & HERITAGE)) {
        const uint64_t any = finish_ordinary(call, format, below, above);
        if (!(any & VN_NOTE_WIDE_ONLY)) return any;
    }
    uint64_t own_notes[VN_LANES];
    if (call->may_overflow) memcpy(own_notes, call->notes, (size_t)call->count * sizeof *own_notes);
    const uint64_t any = finish(call, format, below, above);
    if (!call->may_overflow || !(any & VN_NOTE_WIDE_ONLY)) return any;
    return finish_overflows(call, format, own_notes, below, above);
}
