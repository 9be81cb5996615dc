/* LAPACK's factorisations and solvers for one large matrix, cut into panels for our threads. The
 * cuts depend on the sides alone, so the number of workers does not change the bits. Matrices are
 * dense and column-major, and of a dtype that BLAS has. */
#ifndef VN_CPU_PANELS_H
#define VN_CPU_PANELS_H

#include "cpu/cpu.h"

typedef struct vn_panels {
    vn_dtype dtype;
    int workers;
    void *a;
    int rows, columns;
    int *pivots;
} vn_panels;

/* getrf. False if a pivot is 0. */
bool vn_panels_lu(const vn_panels *p);

/* potrf of the upper triangle, which also overwrites part of the lower. False if the matrix is not
 * positive definite. */
bool vn_panels_cholesky(const vn_panels *p);

/* getrs, after vn_panels_lu, for `sides` columns of b. */
void vn_panels_solve(const vn_panels *p, void *b, int sides);

/* trsm: each of the `sides` rows of b is divided on the right by the triangle "U" or "L". */
void vn_panels_substitute(const vn_panels *p, const char *triangle, void *b, int sides);

#endif
