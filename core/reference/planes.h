/* How the elements of a reference tensor are stored: one array of 64-bit words, a plane, for each
 * field. Loops over planes vectorise, and a plane that is not needed is never touched.
 *
 * A storage that `holds_only_values` has exact elements that no arithmetic has made, as an input
 * does. Only its `value` and `imag` planes are valid. */
#ifndef VN_REFERENCE_PLANES_H
#define VN_REFERENCE_PLANES_H

#include <string.h>

#include "reference/model.h"

/* The low half of an element's notes. The high half is that of a double: the size of its terms. */
enum {
    VN_NOTE_COMPUTED = 1 << 0,  /* by arithmetic, which an implementation may have rearranged */
    VN_NOTE_OPEN_ZERO = 1 << 1, /* if it is zero, its sign is open */
    VN_NOTE_UNCONSTRAINED = 1 << 2,

    /* It has met a NaN in complex arithmetic. Libraries differ on which part holds it, and C may
     * turn it into an infinity, so nothing is known but that it is not wholly finite. */
    VN_NOTE_MUST_BE_NONFINITE = 1 << 3,
    VN_NOTE_IN_REAL_PART = 1 << 4, /* and the real part alone must not be */

    VN_NOTE_JUMPED = 1 << 5,      /* it depends on which side of a jump an operand fell */
    VN_NOTE_WHOLE_STEPS = 1 << 6, /* only the whole numbers in its interval are sound */
    VN_NOTE_FINAL_ENDS = 1 << 7,  /* its interval includes its last rounding */

    /* It is a sum, to which more terms may be added in any order. See regroup.c. */
    VN_NOTE_SUM = 1 << 8,
    VN_NOTE_REDUCED = 1 << 9,      /* it comes from a reduction or a matrix product */
    VN_NOTE_AVERAGE = 1 << 10,     /* it comes from a mean */
    VN_NOTE_EXACT_SUM = 1 << 11,   /* no order rounds, so its interval has no room for that */
    VN_NOTE_WHOLE_TERMS = 1 << 12, /* and its terms are whole numbers */
    VN_NOTES_OF_SUMS =
        VN_NOTE_SUM | VN_NOTE_REDUCED | VN_NOTE_AVERAGE | VN_NOTE_EXACT_SUM | VN_NOTE_WHOLE_TERMS,

    VN_NOTE_HAS_REST = 1 << 13,  /* the `rest` planes hold more of its digits */
    VN_NOTE_WIDE_ONLY = 1 << 14, /* the loops in double must leave it to the rules in long double */

    /* It is large because a constant of the formula is, such as a mask, so that excuses nothing. */
    VN_NOTE_FROM_LARGE_CONSTANT = 1 << 15,

    VN_NOTE_NEVER_NAN = 1 << 16, /* although its bound is infinite. See infinities.c. */
    VN_NOTE_PEAK = 1 << 17,      /* it is the least or the greatest of a line */

    /* Seven bits for each part: a signed power of 2^256, for values outside the range of double. */
    VN_IMAG_SCALE_SHIFT = 18,
    VN_SCALE_SHIFT = 25,
};

#define VN_HIGH_HALF UINT64_C(0xffffffff00000000)

/* The loops in double take sizes between these. No product of two can then overflow or underflow.
 */
#define VN_LANE_LEAST 0x1p-500
#define VN_LANE_MOST 0x1p400
#define VN_LANE_MOST_INTEGER 0x1p51

typedef struct vn_planes {
    double *value;         /* rounded to odd, so that a later rounding is not a double one */
    double *below, *above; /* the interval, as distances from the value */
    uint64_t *notes;
    uint64_t *sums; /* of a sum: the high halves of its terms' total size, and of their number */
    double *rest;
    double *imag, *imag_rest; /* NULL unless the dtype is complex */
    bool only_values;
} vn_planes;

/* Each has a word to spare, which sets the planes apart so that they do not share cache sets. */
enum { VN_REAL_CELL_BYTES = 8 * 7, VN_COMPLEX_CELL_BYTES = 8 * 9, VN_MOST_PLANE_GAP = 72 };

static inline size_t vn_cell_size(vn_dtype dtype) {
    return vn_dtype_is_complex(dtype) ? VN_COMPLEX_CELL_BYTES : VN_REAL_CELL_BYTES;
}

/* The planes of x from the element `offset` on. x->data serves only to say where x starts. */
static inline vn_planes vn_planes_of(const vn_tensor *x, int64_t offset) {
    vn_storage *storage = x->storage;
    char *block = storage->block ? storage->block : storage->inline_elements;
    const bool is_complex = vn_dtype_is_complex(x->dtype);
    const size_t bytes = storage->bytes, skipped = (size_t)(x->data - block);
    const size_t count = is_complex ? bytes / VN_COMPLEX_CELL_BYTES : bytes / VN_REAL_CELL_BYTES;
    const size_t gap = count + (count / 8 < VN_MOST_PLANE_GAP ? count / 8 : VN_MOST_PLANE_GAP);
    const size_t first =
        is_complex ? skipped / VN_COMPLEX_CELL_BYTES : skipped / VN_REAL_CELL_BYTES;
    double *at = (double *)block + ((int64_t)first + offset);
    return (vn_planes){at,
                       at + gap,
                       at + 2 * gap,
                       (uint64_t *)(at + 3 * gap),
                       (uint64_t *)(at + 4 * gap),
                       at + 5 * gap,
                       is_complex ? at + 6 * gap : NULL,
                       is_complex ? at + 7 * gap : NULL,
                       storage->holds_only_values};
}

static inline vn_planes vn_planes_from(vn_planes p, int64_t at) {
    return (vn_planes){p.value + at,
                       p.below + at,
                       p.above + at,
                       p.notes + at,
                       p.sums + at,
                       p.rest + at,
                       p.imag ? p.imag + at : NULL,
                       p.imag ? p.imag_rest + at : NULL,
                       p.only_values};
}

/* The same, for a caller that knows the dtype to be complex. */
static inline vn_planes vn_complex_planes_from(vn_planes p, int64_t at) {
    if (!p.imag) __builtin_unreachable();
    return vn_planes_from(p, at);
}

static inline uint64_t vn_bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline double vn_double_of(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Both figures are rounded up. */
static inline uint64_t vn_pack_sum(double size, double count) {
    const uint64_t up = ~VN_HIGH_HALF;
    return ((vn_bits_of(size) + up) & VN_HIGH_HALF) | (vn_bits_of(count) + up) >> 32;
}

static inline double vn_sum_size(uint64_t sums) { return vn_double_of(sums & VN_HIGH_HALF); }
static inline double vn_sum_count(uint64_t sums) { return vn_double_of(sums << 32); }

static inline bool vn_holds_only_values(const vn_tensor *x) {
    return x->storage->holds_only_values;
}

/* The planes of all `*count` elements in x's storage. */
vn_planes vn_planes_of_storage(const vn_tensor *x, int64_t *count);

uint64_t vn_union_of_notes(const uint64_t *notes, int64_t count);

/* Makes every plane of x's storage valid. */
void vn_planes_expand(const vn_tensor *x);

/* Copies `count` elements, which lie the given steps apart. Unless `to` holds only values, all its
 * planes are written. */
void vn_planes_copy(const vn_planes *to, int64_t to_at, int64_t to_step, const vn_planes *from,
                    int64_t from_at, int64_t from_step, int64_t count);

/* The elements of a strided array in row-major order, with axes merged where that is possible. */
typedef struct vn_walk {
    int rank; /* 1 or more */
    int64_t sides[VN_MAX_RANK], strides[VN_MAX_RANK];
} vn_walk;

vn_walk vn_walk_new(const vn_shape *shape, const int64_t *strides);

/* Over x, broadcast to `shape`. */
vn_walk vn_walk_over(const vn_tensor *x, const vn_shape *shape);

static inline int64_t vn_walk_step(const vn_walk *walk) { return walk->strides[walk->rank - 1]; }

/* The offset of the element at `position`. `*run` elements from there on lie one step apart. */
static inline int64_t vn_walk_offset(const vn_walk *walk, int64_t position, int64_t *run) {
    int64_t offset = 0;
    *run = walk->sides[0] - position;
    for (int axis = walk->rank - 1; axis > 0; axis--) {
        const int64_t index = position % walk->sides[axis];
        if (axis == walk->rank - 1) *run = walk->sides[axis] - index;
        offset += index * walk->strides[axis];
        position /= walk->sides[axis];
    }
    return offset + position * walk->strides[0];
}

#endif
