/* The reference's linear algebra: textbook methods in complex long double, one matrix at a time.
 *
 * A sound factorisation is the exact one of a nearby matrix A + E (Higham, Accuracy and Stability
 * of Numerical Algorithms). Each bound is what such an E can do to the result, to first order,
 * where E holds the rounding errors and the input's own intervals. Where first order does not hold,
 * as for a matrix that E could make singular, the result is unconstrained. */
#ifndef VN_REFERENCE_LINALG_H
#define VN_REFERENCE_LINALG_H

#include "reference/cell.h"
#include "tensor/matrices.h"

/* A view of elements in a job's memory. Vectors, and matrices of sizes, are these too. */
typedef struct vn_matrix {
    vn_wide *elements;
    int64_t rows, columns, down, across;
} vn_matrix;

#define AT(x, i, j) ((x).elements[(i) * (x).down + (j) * (x).across])
#define SIZE_AT(x, i, j) vn_wide_size(AT(x, i, j))
#define REAL_AT(x, i) (__real__ AT(x, i, 0))

static inline vn_matrix vn_matrix_transposed(vn_matrix x) {
    return (vn_matrix){x.elements, x.columns, x.rows, x.across, x.down};
}

static inline long double vn_wide_square(vn_wide z) {
    return creall(z) * creall(z) + cimagl(z) * cimagl(z);
}

/* z / |z|, and 1 for 0. */
static inline vn_wide vn_wide_phase(vn_wide z) { return z == 0 ? 1 : z / vn_wide_size(z); }

enum { VN_MOST_MATRICES = 16 };

/* The work on one matrix of a stack. */
typedef struct vn_matrix_job {
    const vn_task *task;
    int64_t index;
    vn_matrix a, radii; /* inputs[0], which the work may overwrite, and how uncertain it is */
    long double share;  /* of a sound method's backward error in the size of what it handles */
    long double floor;  /* the size below which that error is no longer relative */
    bool is_exact;      /* all radii are 0 */
    bool may_overflow;  /* then every result is unconstrained */
    vn_status status;   /* set by vn_matrix_new */
    vn_error *err;
    int count;
    vn_matrix held[VN_MOST_MATRICES];
} vn_matrix_job;

/* linalg.c */

VN_CHECKED vn_status vn_for_each_matrix(const vn_task *task, vn_status (*work)(vn_matrix_job *),
                                        vn_error *err);

/* Zeros, which last as long as the job. Test the job's status before using them. */
vn_matrix vn_matrix_new(vn_matrix_job *j, int64_t rows, int64_t columns);

/* Reads the job's matrix of an input. */
void vn_matrix_load(const vn_matrix_job *j, int input, vn_matrix values, vn_matrix radii);

/* Writes element `at` of the job's part of an output. A radius that is not finite allows anything.
 */
void vn_matrix_store(const vn_matrix_job *j, int output, int64_t at, vn_wide value,
                     long double radius);

/* Overwrites `a` with R, by LAPACK's reflections, and fills `q`, which has as many rows. Where
 * given, `margins` gets for each step how much its column could change before a sign would. */
void vn_matrix_qr(vn_matrix a, vn_matrix q, bool is_complex, const vn_matrix *margins);

/* linalg_triangular.c */

/* The length of row i of the inverse of the lower triangle `t`, with its columns scaled by
 * `weights`. Columns that a tall `t` lacks are the identity's. `room` has an element for each row.
 */
long double vn_inverse_row_length(vn_matrix t, bool has_unit_diagonal, int64_t i, vn_matrix weights,
                                  vn_matrix room);

/* The kernel of det, or with two outputs of slogdet. Other backends compose them from `lu`. */
vn_kernel vn_reference_determinant;

#endif
