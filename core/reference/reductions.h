/* Combining many cells into one, for reductions and matrix products. */
#ifndef VN_REFERENCE_REDUCTIONS_H
#define VN_REFERENCE_REDUCTIONS_H

#include "reference/lanes.h"

/* Combines cells in order, except that a floating sum or product is bounded for any order. */
typedef struct vn_accumulator {
    vn_map_id map;
    vn_dtype dtype;
    bool started;
    vn_cell value;
    union {
        vn_terms terms;
        vn_factors factors;
    };
} vn_accumulator;

/* The map must have a reference for the dtype. */
void vn_accumulator_start(vn_accumulator *a, vn_map_id map, vn_dtype dtype, bool averages);
void vn_accumulate(vn_accumulator *a, vn_cell term);
vn_cell vn_accumulated(const vn_accumulator *a);

/* lane_reductions.c: takes in `count` elements of a span from `first` on. They are VN_ROUNDED for
 * a sum, and otherwise VN_AS_STORED. Returns false, and takes none, if any needs the wide rules. */
bool vn_accumulate_span(vn_accumulator *a, const vn_span *span, int64_t first, int64_t count);

/* A walk over x with the axes whose bits are set moved to the end. `*length` is their size. */
vn_walk vn_walk_lines(const vn_tensor *x, uint32_t axes, int64_t *length);

/* The operands of a matrix product, as lines of `length` elements: the rows of the first and the
 * columns of the second. Each walk goes through every batch of the output. */
typedef struct vn_product {
    const vn_task *task;
    int64_t batches, lines[2], length;
    vn_walk walks[2];
    vn_planes inputs[2], output;
    atomic_bool *lacks_memory;
} vn_product;

vn_product vn_product_of(const vn_task *task);

/* matmul.c: one element by the wide rules. Lines count on through the batches. */
vn_cell vn_product_cell(const vn_product *p, int64_t row, int64_t column);

/* lane_products.c */

/* A line of factors as VN_LINE_ARRAYS arrays. Those that are not ordinary need the wide rules. */
typedef struct vn_line {
    double *re, *im, *re_rest, *im_rest, *size, *radius;
    bool is_ordinary, has_jumps;
} vn_line;

enum { VN_LINE_ARRAYS = 6 };

void vn_line_open(vn_line *line, double *room, int64_t length);
void vn_line_set_exact(vn_line *line, int64_t at, double re, double im);

/* The cell has been through vn_cell_rounded. */
void vn_line_set(vn_line *line, int64_t at, vn_cell x);

/* vn_terms_add_products for two ordinary lines, where nothing is flushed. */
void vn_terms_add_lines(vn_terms *terms, const vn_line *x, const vn_line *y, int64_t count);

/* lane_matmul.c: the whole product. */
void vn_product_in_lanes(const vn_product *p);

#endif
