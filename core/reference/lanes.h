/* The rules of cell.h again, in double and on blocks of elements, for integers and for floats no
 * wider than float32. These loops vectorise. They take the ordinary cases and mark any other lane
 * VN_NOTE_WIDE_ONLY, for the caller to redo with the rules in long double.
 *
 * Double has 29 bits to spare, and VN_LANE_ERROR is added to every interval for its own rounding.
 */
#ifndef VN_REFERENCE_LANES_H
#define VN_REFERENCE_LANES_H

#include "reference/cell.h"

enum { VN_LANES = 256 };

#define VN_LANE_ERROR 0x1p-48

/* Marks a loop whose arrays do not overlap, or overlap only lane by lane. */
#if defined(__GNUC__) && !defined(__clang__)
#define VN_EACH_LANE(i, count) _Pragma("GCC ivdep") for (int64_t i = 0; i < (count); i++)
#else
#define VN_EACH_LANE(i, count) for (int64_t i = 0; i < (count); i++)
#endif

/* A dtype's figures for these loops. */
typedef struct vn_format {
    vn_precision p;
    double lift;            /* 2^(53 - digits), or 0 where rounding changes nothing */
    double lowest, highest; /* a result outside these is left to the wide rules */
} vn_format;

vn_format vn_format_of(vn_dtype dtype);

/* Whether the loops compute in this dtype under the current model. */
bool vn_has_lanes(vn_dtype dtype);

static inline double vn_larger(double a, double b) { return a > b ? a : b; }
static inline double vn_smaller(double a, double b) { return a < b ? a : b; }
static inline uint64_t vn_note_if(bool condition, uint64_t note) { return condition ? note : 0; }

/* The greatest power of two that is not above |x|, nor below the least normal value. */
static inline double vn_lane_binade(double x, const vn_format *f) {
    const double power = vn_double_of(vn_bits_of(x) & UINT64_C(0x7ff0000000000000));
    return vn_smaller(vn_larger(power, f->p.least_normal), VN_LANE_MOST);
}

/* The nearest value of the format: adding a large power of two pushes the other digits out. */
static inline double vn_lane_round(double x, const vn_format *f) {
    const double large = vn_lane_binade(x, f) * f->lift, size = (fabs(x) + large) - large;
    return copysign(size > f->p.largest ? INFINITY : size, x);
}

static inline double vn_lane_terms(uint64_t notes, double value) {
    return vn_larger(vn_double_of(notes & VN_HIGH_HALF), fabs(value));
}

static inline uint64_t vn_terms_note(double terms) { return vn_bits_of(terms) & VN_HIGH_HALF; }

/* Whether an end of the interval is past the dtype's range. It may be infinite. */
static inline bool vn_lane_overflows(uint64_t notes) {
    return (notes & (VN_NOTE_NEVER_NAN | VN_NOTE_UNCONSTRAINED)) == VN_NOTE_NEVER_NAN;
}

/* Moves an end outwards, but not past zero. */
static inline double vn_lower_by(double low, double distance) {
    return vn_larger(low >= 0 ? 0 : -INFINITY, low - distance);
}

static inline double vn_raise_by(double high, double distance, double value) {
    const bool stays_negative = (high <= 0) & (copysign(1, value) < 0);
    return vn_smaller(stays_negative ? 0 : INFINITY, high + distance);
}

/* A block of operands, with the ends of their intervals. */
typedef struct vn_span {
    const double *value, *low, *high;
    const uint64_t *notes, *sums;
    uint64_t any_notes; /* holds every note that one of them has */
} vn_span;

static inline bool vn_span_is_exact(const vn_span *x) { return x->low == x->value; }

/* How an op finds its operands. */
typedef enum vn_preparation {
    VN_AS_STORED,
    VN_FLUSHED,     /* as vn_cell_flushed */
    VN_ROUNDED,     /* as vn_cell_rounded */
    VN_AS_ARGUMENT, /* and with room for a function to scale it */
} vn_preparation;

/* Room for a block of elements, as planes. */
typedef struct vn_block {
    _Alignas(64) double value[VN_LANES];
    double below[VN_LANES], above[VN_LANES], rest[VN_LANES];
    uint64_t notes[VN_LANES], sums[VN_LANES];
} vn_block;

static inline vn_planes vn_block_planes(vn_block *b) {
    return (vn_planes){b->value, b->below, b->above, b->notes, b->sums, b->rest};
}

/* Reads a tensor that is not complex in blocks. What it gives lasts until the next read. */
typedef struct vn_lane_reader {
    vn_planes planes;
    const vn_walk *walk;
    vn_format format;
    vn_preparation preparation;
    bool converts;          /* the tensor's dtype is not the one that is asked for */
    bool takes_overflows;   /* otherwise they become VN_NOTE_WIDE_ONLY */
    uint64_t closing_notes; /* a sum with one of these counts as a single term */
    vn_span last;           /* reused while one element is repeated */
    int64_t repeated_offset, repeated_count;
    vn_block room;
    _Alignas(64) double low[VN_LANES];
    double high[VN_LANES];
} vn_lane_reader;

void vn_lane_reader_open(vn_lane_reader *reader, const vn_tensor *x, const vn_walk *walk,
                         vn_dtype dtype, vn_preparation preparation);

/* `count` operands, from a position of the walk on. */
vn_span vn_lane_reader_read(vn_lane_reader *reader, int64_t position, int64_t count);

/* One elementwise op on one block. The op fills `value`, `low`, `high` and `notes`, and `sums` if
 * it makes sums. It need not pass on the notes that every result inherits. A value that is not
 * finite is taken to be certain. */
typedef struct vn_lane_call {
    vn_map_id map;
    int64_t count;
    vn_format format; /* of the operands; in a cast, of the result */
    vn_precision sums_precision;
    double ulps;
    bool is_fast_math;
    bool may_overflow; /* its results need not be left to the wide rules when they do */
    vn_span x, y;      /* the same for an op of one operand */
    double *value, *low, *high;
    uint64_t *notes, *sums;
} vn_lane_call;

typedef void vn_lane_op(const vn_lane_call *call);

/* Turns the op's ends into distances, and completes its notes. Returns the union of all notes. */
uint64_t vn_lanes_finish(const vn_lane_call *call, const vn_format *format, double *below,
                         double *above);

/* lane_arithmetic.c and lane_functions.c: the loop for an op on real operands, or NULL. */
vn_lane_op *vn_lane_arithmetic(vn_map_id map, vn_dtype dtype);
vn_lane_op *vn_lane_function(vn_map_id map, vn_dtype dtype);

/* lane_exact.c: the same for ops that never round, on reals, integers and booleans. */
vn_lane_op *vn_lane_exact(vn_map_id map, vn_dtype dtype);
vn_lane_op *vn_lane_cast(vn_dtype from, vn_dtype to);

/* dots.c: adds to c[i * c_step + j] the dot product of line i of `a` and line j of `b`, in any
 * order. The lines have `length` elements and lie end to end. */
void vn_add_dots(const double *a, int64_t a_lines, const double *b, int64_t b_lines, int64_t length,
                 double *c, int64_t c_step);

#endif
