/* What the files of vernier.oracle share. The module measures results against MPFR, and takes no
 * arithmetic or conversion from the library that it judges. */
#ifndef VN_LUA_ORACLE_H
#define VN_LUA_ORACLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h> /* before MPFR, which then declares its printing */

#include <mpfr.h>

/* formats.c */

typedef struct vno_format {
    const char *name;
    int size;         /* bytes */
    int precision;    /* significant bits */
    int max_exponent; /* every finite value is below 2^max_exponent */
} vno_format;

const vno_format *vno_format_find(const char *name);

/* An element of an array that need not be aligned. */
double vno_format_load(const vno_format *format, const char *elements, size_t index);

/* Writes each of `count` magnitudes from `first` on, as bit patterns, with either sign in turn.
 * Leaves out those whose ordinal is not from `low` to `high`: +0 is 0, and -0 is -1. Returns the
 * number of elements. */
size_t vno_format_enumerate(const vno_format *format, int64_t first, int64_t count, int64_t low,
                            int64_t high, char *out);

/* The value m 2^exponent, with m below 2^precision, that is nearest to a multiple of pi/2. */
double vno_format_near_quadrant(const vno_format *format, int exponent);

/* functions.c */

typedef struct vno_function {
    const char *name;
    /* One of these two. They behave as MPFR's own functions do. */
    int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
    /* An estimate, good to VNO_MARGIN at every float32. A special function has none. */
    double (*estimate)(double);
    int parity; /* 1 if it is even, -1 if it is odd */
    /* Where a function levels off at a power of two, its estimate cannot tell which binade it is
     * in. These four characters do, for x < -2, for x just below 0 and just above, and for x > 2:
     * '-' when the magnitude is below that power, '+' when above, '.' when not known. */
    const char *sides;
} vno_function;

/* Both give NULL when there is no such function. */
const vno_function *vno_function_at(size_t index);
const vno_function *vno_function_find(const char *name);

/* special.c: those that vno_function_at gives last */

const vno_function *vno_special_at(size_t index);

/* measure.c */

typedef struct vno_rule {
    const vno_function *function;
    const vno_format *format;
    double limit;       /* in ULP; at 0.5 or less a result must also be correctly rounded */
    int least_exponent; /* the ULP shrinks no further below 2 to this power */
} vno_rule;

typedef struct vno_point {
    double x, y, got; /* y is 0 for a unary function */
    double error;     /* in ULP */
} vno_point;

typedef enum vno_fault {
    VNO_OVER_LIMIT,
    VNO_WRONG_NAN,
    VNO_WRONG_INFINITY,
    VNO_WRONG_ZERO,
    VNO_NO_FAULT,
} vno_fault;

typedef struct vno_verdict {
    vno_fault fault;
    bool is_rounded; /* the result is the correctly rounded one */
    double error;    /* 0 unless the result and the rounded true value are both finite */
    double rounded;  /* the true value, rounded once to the format */
} vno_verdict;

enum { VNO_TEXT_SIZE = 64 };

/* Judges one result with MPFR. `text`, unless NULL, receives the true value's digits. */
vno_verdict vno_measure(const vno_rule *rule, vno_point point, char text[VNO_TEXT_SIZE]);

/* The fault of a result that is not the correctly rounded one. `error` is in ULP. */
vno_fault vno_fault_of(const vno_rule *rule, double got, double rounded, double error);

/* tally.c */

enum { VNO_COLUMNS = 512 };

typedef struct vno_column {
    vno_point worst; /* its error is negative while the column is empty */
    bool has_wrong_class;
} vno_column;

/* What a survey has seen. It does not depend on the number of threads. */
typedef struct vno_tally {
    int64_t inputs, rounded, settled;
    vno_point worst; /* always measured with MPFR; its error is negative while there is none */
    int64_t faults[VNO_NO_FAULT];
    vno_point examples[VNO_NO_FAULT]; /* of each, the one with the smallest input */
    vno_column columns[VNO_COLUMNS];
    bool is_misled; /* MPFR has contradicted the screen, at this input: */
    double misled_at;
} vno_tally;

typedef struct vno_survey {
    vno_rule rule;
    bool is_screened;              /* only for float32, and with an estimate */
    double edges[VNO_COLUMNS - 1]; /* ascending; column i holds the x from edge i - 1 to edge i */
    vno_tally tally;
} vno_survey;

typedef struct vno_batch {
    const char *x, *y, *got; /* y is NULL for a unary function */
    size_t count;
} vno_batch;

void vno_tally_clear(vno_tally *tally);
int vno_column_of(const vno_survey *survey, double x);

/* Counts a fault, whose point lies in that column. */
void vno_tally_fault(vno_tally *tally, int column, vno_fault fault, vno_point point);

/* Puts `point` in place of `*worst` if it is worse. */
void vno_keep_worse(vno_point *worst, vno_point point);

/* Judges one result with MPFR, and counts it. */
void vno_tally_settle(const vno_survey *survey, vno_tally *tally, vno_point point);

void vno_survey_add(vno_survey *survey, vno_batch batch, int threads);

/* screen.c */

/* The relative error that an estimate may have: 256 ULP of a double, where libm has a few. */
#define VNO_MARGIN 0x1p-44

enum { VNO_SCREEN_BLOCK = 8192 };

/* Counts up to VNO_SCREEN_BLOCK results, and asks MPFR only about those that matter. */
void vno_screen(const vno_survey *survey, vno_tally *tally, vno_batch block);

#endif
