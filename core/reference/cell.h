/* A reference element, or cell: the true value, and how far from it a sound implementation may be.
 * The rules declared here work in long double, on one cell at a time, and define every bound.
 *
 * The interval is that of the sound result *before its own last rounding*. Rounding is monotonic,
 * so a moved element needs no change, and one exact operation on exact operands allows nothing. The
 * rounding is added when arithmetic uses the element, or when its bound is read. */
#ifndef VN_REFERENCE_CELL_H
#define VN_REFERENCE_CELL_H

#include "reference/planes.h"

enum {
    VN_NOTES_OF_CELLS = VN_NOTE_MUST_BE_NONFINITE | VN_NOTE_IN_REAL_PART | VN_NOTE_JUMPED |
                        VN_NOTE_WHOLE_STEPS | VN_NOTE_FINAL_ENDS | VN_NOTES_OF_SUMS |
                        VN_NOTE_NEVER_NAN | VN_NOTE_PEAK,
};

/* Every field after the value may be left at zero. */
typedef struct vn_cell {
    vn_wide value;

    /* One may be infinite, after an overflow. Both infinite allow any number, and NaN too
     * unless the notes rule that out.
     * In a complex element both are the radius of a disc. */
    long double below, above;

    bool computed;  /* by arithmetic, which an implementation may have rearranged */
    bool open_zero; /* if it is zero, its sign is open */
    uint32_t notes; /* among VN_NOTES_OF_CELLS */
    double terms;   /* the size of the terms behind it, where that is more than its own */
    double sum_size, sum_count; /* with VN_NOTE_SUM: the total size and the number of its terms */
} vn_cell;

/* planes.c */

vn_cell vn_planes_load(const vn_planes *planes, int64_t at);
void vn_planes_store(const vn_planes *planes, int64_t at, vn_cell x, vn_dtype dtype);

/* The same for a tensor. `offset` counts elements from its first. */
vn_cell vn_cell_load(const vn_tensor *x, int64_t offset);
void vn_cell_store(const vn_tensor *x, int64_t offset, vn_cell cell);

static inline vn_cell vn_cell_at(const vn_tensor *x, const int64_t *index, int rank) {
    return vn_cell_load(x, vn_offset_of(x, index, rank));
}

static inline double vn_round_up(long double radius) {
    const double nearest = (double)radius;
    return nearest < radius ? vn_double_of(vn_bits_of(nearest) + 1) : nearest;
}

static inline bool vn_cell_is_point(vn_cell x) { return x.below == 0 && x.above == 0; }
static inline long double vn_cell_radius(vn_cell x) {
    return x.below > x.above ? x.below : x.above;
}

static inline bool vn_cell_is_unconstrained(vn_cell x) {
    return x.below == INFINITY && x.above == INFINITY;
}

static inline vn_cell vn_cell_unconstrained(vn_wide value) {
    return (vn_cell){value, INFINITY, INFINITY, true, true};
}

/* Unconstrained, except that it is not wholly finite. See VN_NOTE_MUST_BE_NONFINITE. */
static inline vn_cell vn_cell_nonfinite(vn_wide value, bool in_real_part) {
    if (!vn_wide_has_nan(value)) return vn_cell_unconstrained(value);
    return (vn_cell){
        value, INFINITY, INFINITY,
        false, true,     VN_NOTE_MUST_BE_NONFINITE | (in_real_part ? VN_NOTE_IN_REAL_PART : 0)};
}

static inline bool vn_cell_must_be_nonfinite(vn_cell x) {
    return x.notes & VN_NOTE_MUST_BE_NONFINITE;
}

/* Whether every sum and product with x in it must not be finite. */
static inline bool vn_cell_spreads_nan(vn_cell x, vn_dtype dtype) {
    return vn_wide_has_nan(x.value) && (vn_cell_is_unconstrained(x) ? vn_cell_must_be_nonfinite(x)
                                                                    : vn_dtype_is_complex(dtype));
}

/* The real part of an unconstrained element. */
static inline vn_cell vn_cell_unconstrained_real_part(vn_cell x, vn_wide part) {
    return x.notes & VN_NOTE_IN_REAL_PART ? vn_cell_nonfinite(part, true)
                                          : vn_cell_unconstrained(part);
}

/* cabsl is slow, and is needed only where the squares leave the range. */
static inline long double vn_wide_size(vn_wide z) {
    if (cimagl(z) == 0) return fabsl(creall(z));
    const long double square = creall(z) * creall(z) + cimagl(z) * cimagl(z);
    return square >= LDBL_MIN / LDBL_EPSILON && square <= LDBL_MAX ? sqrtl(square) : cabsl(z);
}

/* The size of the terms behind x. */
static inline double vn_cell_terms(vn_cell x) {
    const double size = (double)vn_wide_size(x.value);
    return x.terms > size ? x.terms : size;
}

/* The terms behind a product of factors of sizes x and y, to first order: what has cancelled in one
 * factor counts times the size of the other. With tx * ty, the terms behind (x - mean)^2 would be
 * as large as x^2, and a variance that is all rounding error would be a small share of them. */
static inline double vn_product_terms(double x, double tx, double y, double ty) {
    return x * ty + y * (tx - x);
}

/* The inverse of that for a square, so that a norm has the terms of its elements. */
static inline double vn_root_terms(double root, double terms) {
    return root > 0 ? (terms / root + root) / 2 : sqrt(terms);
}

/* interval.c */

/* A real value with the interval from `low` to `high`, which need not contain it. */
vn_cell vn_cell_between(long double value, long double low, long double high);

/* The same for a result that jumps between whole numbers. */
vn_cell vn_cell_stepping(long double value, long double low, long double high);

/* The ends of a real interval. An open zero runs from -0 to +0. */
long double vn_cell_low(vn_cell x);
long double vn_cell_high(vn_cell x);

/* Widens both ends of a real interval, but not past zero. */
void vn_cell_widen(vn_cell *x, long double below, long double above);

/* x with room for a flush to zero, if the model has that. */
vn_cell vn_cell_flushed(vn_cell x, vn_dtype dtype);

/* x as arithmetic finds it: with its rounding to `dtype` added. */
vn_cell vn_cell_rounded(vn_cell x, vn_dtype dtype);

/* `chosen`, with an interval that also covers `other`. */
vn_cell vn_cell_either(vn_cell chosen, vn_cell other, vn_dtype dtype);

/* As vn_wide_convert. */
vn_cell vn_cell_convert(vn_cell x, vn_dtype from, vn_dtype to, bool rounds);

/* How far a sound result may be from x rounded to `dtype`, as vn_reference_bound gives it. */
double vn_cell_bound(vn_cell x, vn_dtype dtype);

/* infinities.c */

/* Under an excuse an infinite bound always admits NaN. So it does with fast math, whose quotients
 * and powers have steps of their own that may be zero times infinity. */
static inline bool vn_may_rule_out_nan(vn_dtype dtype) {
    return vn_dtype_kind(dtype) == VN_KIND_REAL && vn_dtypes[dtype].has_infinity &&
           vn_model.excuses == 0 && !vn_has_fast_math(dtype);
}

/* Terms of one sign cannot overflow while they add up to this share of the largest value. */
#define VN_MOST_OPPOSED 0.5

/* A sum that may overflow. `opposed` is at least the total size of its terms of the lesser sign,
 * and is 0 only if it has none. It is kept as the result's `sum_size`. */
vn_cell vn_cell_overflowed(vn_wide value, long double opposed, vn_dtype dtype);

/* A real sum that is infinite is NaN if its finite terms of the other sign overflow first. Once
 * their total size `opposed` could take the largest value past its last digit, it is kept as the
 * result's `sum_size`, for the terms that later ops add. */
vn_cell vn_cell_infinite_sum(vn_cell sum, long double opposed, uint32_t notes,
                             const vn_precision *p);

static inline double vn_least_opposed(const vn_precision *p) { return p->largest * p->unit / 64; }

/* propagate.c */

/* One elementwise op on as many cells of `dtype` as it takes. False when it has no reference. */
bool vn_cell_map(vn_map_id map, vn_dtype dtype, const vn_cell *operands, vn_cell *out);

/* The same for an op of one or two operands. */
bool vn_cell_apply(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, vn_cell *out);

/* terms.c */

/* A term no larger than this many underflows is charged its own size, and not a rounding. */
enum { VN_NEGLIGIBLE_UNDERFLOWS = 16 };

/* Floating terms that may be added in any order, with the precision of vn_sum_precision. */
typedef struct vn_terms {
    vn_dtype dtype;
    vn_precision precision;
    vn_wide_sum re, im;
    long double rising, falling; /* the most that the positive and the negative terms can reach */
    long double below, above;    /* the terms' own intervals, and those too small to round */
    double behind;               /* the size of the terms behind the terms */
    int64_t count, live;         /* all terms, and those that are not zero */

    /* A term that is itself a sum gives its own terms to the order. This is how many more they
     * are, how much larger, and how much of their error its interval holds already. */
    double inner_count, inner_size, inner_error;

    bool may_fall, may_rise; /* some term may be below zero, or above it */
    bool averages;           /* they are for a mean */
    bool fractional;         /* some term is not an exact whole number */
    bool products;           /* the terms are, and each is rounded too */
    bool out_of_range, has_nan, is_unconstrained, must_be_nonfinite, jumped;
} vn_terms;

vn_terms vn_terms_new(vn_dtype dtype);

/* The cells have been through vn_cell_rounded. */
void vn_terms_add(vn_terms *terms, vn_cell term);
void vn_terms_add_products(vn_terms *terms, const vn_cell *x, const vn_cell *y, int64_t count);

vn_cell vn_terms_sum(const vn_terms *terms);
vn_cell vn_terms_mean(const vn_terms *terms);

/* factors.c */

/* Floating factors that may be multiplied in any order, in `dtype` or float32, whichever is wider.
 */
typedef struct vn_factors {
    vn_dtype dtype;
    vn_wide product; /* times 2 to the power `exponent` */
    int64_t exponent;
    long double rising, falling; /* the most and the least, but for 0, that some of them can make */
    long double share;           /* what their own intervals add up to, as a share of the product */
    long double reach;           /* the product of their greatest sizes */
    int64_t count, live;         /* all factors, and those that are not exact powers of two */
    bool fractional;             /* some factor is not an exact whole number */
    bool near_zero;              /* some factor's interval reaches zero */
    bool open_zero, has_nan, is_unconstrained, must_be_nonfinite;
} vn_factors;

vn_factors vn_factors_new(vn_dtype dtype);

/* The cell has been through vn_cell_rounded. */
void vn_factors_add(vn_factors *factors, vn_cell factor);

vn_cell vn_factors_product(const vn_factors *factors);

#endif
