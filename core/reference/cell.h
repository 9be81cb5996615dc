/* A reference element: the true value, and how far from it a sound implementation may be.
 *
 * The interval is that of the sound result *before its own last rounding*. Rounding is monotonic,
 * so a moved element needs no change, and one exact operation on exact operands allows nothing. The
 * rounding is added when arithmetic uses the element, or when its bound is read. */
#ifndef VN_REFERENCE_CELL_H
#define VN_REFERENCE_CELL_H

#include "reference/reference.h"

typedef struct vn_cell {
    vn_wide value;

    /* One may be infinite, after an overflow. Both infinite allow anything, NaN included.
     * In a complex element both are the radius of a disc. */
    long double below, above;

    bool computed;  /* by arithmetic, which an implementation may have rearranged */
    bool open_zero; /* if it is zero, its sign is free */
} vn_cell;

/* As stored, after the value. The signs hold the two flags. */
typedef struct vn_stored_interval {
    double below, above;
} vn_stored_interval;

static inline size_t vn_cell_size(vn_dtype dtype) {
    return (vn_dtype_is_complex(dtype) ? sizeof(vn_wide) : sizeof(long double)) +
           sizeof(vn_stored_interval);
}

static inline char *vn_cell_address(const vn_tensor *x, int64_t offset) {
    return x->data + offset * (int64_t)vn_cell_size(x->dtype);
}

/* `offset` counts elements from x->data. */
static inline vn_cell vn_cell_load(const vn_tensor *x, int64_t offset) {
    const long double *parts = (const long double *)vn_cell_address(x, offset);
    const bool is_complex = vn_dtype_is_complex(x->dtype);
    const vn_stored_interval *interval = (const vn_stored_interval *)(parts + 1 + is_complex);
    return (vn_cell){vn_wide_of(parts[0], is_complex ? parts[1] : 0), fabs(interval->below),
                     fabs(interval->above), signbit(interval->below), signbit(interval->above)};
}

static inline double vn_round_up(long double radius) {
    return radius == 0 ? 0 : (double)(radius * (1 + 0x1p-52L) + 0x1p-1074L);
}

static inline void vn_cell_store(const vn_tensor *x, int64_t offset, vn_cell cell) {
    long double *parts = (long double *)vn_cell_address(x, offset);
    *parts++ = creall(cell.value);
    if (vn_dtype_is_complex(x->dtype)) *parts++ = cimagl(cell.value);
    const double below = vn_round_up(cell.below), above = vn_round_up(cell.above);
    *(vn_stored_interval *)parts =
        (vn_stored_interval){cell.computed ? -below : below, cell.open_zero ? -above : above};
}

static inline vn_cell vn_cell_at(const vn_tensor *x, const int64_t *index, int rank) {
    return vn_cell_load(x, vn_offset_of(x, index, rank));
}

static inline bool vn_cell_is_point(vn_cell x) { return x.below == 0 && x.above == 0; }
static inline bool vn_cell_is_free(vn_cell x) { return isinf(x.below) && isinf(x.above); }
static inline vn_cell vn_cell_free(vn_wide value) {
    return (vn_cell){value, INFINITY, INFINITY, true, true};
}

/* A spoilt element has met a NaN in complex arithmetic. Libraries differ on which part holds it,
 * and C may turn it into an infinity, so the element is free but for this: it is not wholly finite.
 * The flags, which a free element has no other use for, say so, and whether the real part is to
 * blame. */
static inline vn_cell vn_cell_spoilt(vn_wide value, bool in_real_part) {
    if (!vn_wide_has_nan(value)) return vn_cell_free(value);
    return (vn_cell){value, INFINITY, INFINITY, false, !in_real_part};
}
static inline bool vn_cell_is_spoilt(vn_cell x) {
    return !x.computed && vn_cell_is_free(x) && vn_wide_has_nan(x.value);
}

/* Whether every sum and product with x in it is spoilt. */
static inline bool vn_cell_spoils(vn_cell x, vn_dtype dtype) {
    return vn_wide_has_nan(x.value) &&
           (vn_cell_is_free(x) ? vn_cell_is_spoilt(x) : vn_dtype_is_complex(dtype));
}

/* The real part of a free element. */
static inline vn_cell vn_cell_free_real_part(vn_cell x, vn_wide part) {
    return vn_cell_is_spoilt(x) && !x.open_zero ? vn_cell_spoilt(part, true) : vn_cell_free(part);
}

static inline long double vn_cell_radius(vn_cell x) {
    return x.below > x.above ? x.below : x.above;
}

/* The sizes that errors in a floating dtype are measured by. */
typedef struct vn_precision {
    long double unit;    /* half the gap above 1 */
    long double tiny;    /* the smallest positive value */
    long double largest; /* the largest finite one */
} vn_precision;

vn_precision vn_precision_of(vn_dtype dtype);

/* What `count` roundings in a row can add up to, as a share. */
long double vn_roundings(long double count, vn_dtype dtype);

/* interval.c */

/* A real value with the interval from `low` to `high`, which need not contain it. */
vn_cell vn_cell_between(long double value, long double low, long double high);

/* The ends of a real interval. An open zero runs from -0 to +0. */
long double vn_cell_low(vn_cell x);
long double vn_cell_high(vn_cell x);

/* x as arithmetic finds it: with its rounding to `dtype` added. */
vn_cell vn_cell_rounded(vn_cell x, vn_dtype dtype);

/* `chosen`, with an interval that also covers `other`. */
vn_cell vn_cell_either(vn_cell chosen, vn_cell other, vn_dtype dtype);

/* As vn_wide_convert. */
vn_cell vn_cell_convert(vn_cell x, vn_dtype from, vn_dtype to, bool rounds);

/* How far a sound result may be from x rounded to `dtype`; -0 when only a zero's sign is free. */
double vn_cell_bound(vn_cell x, vn_dtype dtype);

/* propagate.c */

/* One elementwise op on cells of `dtype`. False when it has no reference. */
bool vn_cell_apply(vn_map_id map, vn_dtype dtype, vn_cell x, vn_cell y, vn_cell *out);

/* terms.c */

/* Floating terms that may be added in any order, in `dtype` or float32, whichever is wider. */
typedef struct vn_terms {
    vn_dtype dtype;
    vn_precision precision; /* of the additions */
    vn_wide_sum re, im;
    long double rising, falling; /* the most that the positive and the negative terms can reach */
    long double below, above;    /* the terms' own intervals, and those too small to round */
    int64_t count, live;         /* all terms, and those that are not zero */
    bool fractional;             /* some term is not an exact whole number */
    bool products;               /* the terms are, and each is rounded too */
    bool out_of_range, has_nan, is_free, is_spoilt;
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
    bool open_zero, has_nan, is_free, is_spoilt;
} vn_factors;

vn_factors vn_factors_new(vn_dtype dtype);

/* The cell has been through vn_cell_rounded. */
void vn_factors_add(vn_factors *factors, vn_cell factor);

vn_cell vn_factors_product(const vn_factors *factors);

#endif
