/* Matrix products for which BLAS would spend too much on packing its operands. */
#ifndef VN_CPU_LOOPS_PRODUCTS_H
#define VN_CPU_LOOPS_PRODUCTS_H

#include <stdint.h>

/* c, which is dense [m, n], becomes a times b. Steps are in elements, and b's rows are dense. Each
 * element sums its terms in order. */
typedef struct vn_product {
    void *c;
    const void *a, *b;
    int64_t m, k, n;
    int64_t a_down, a_across, b_down;
} vn_product;

/* c [m, n] becomes a [m, k] times b [k, n]. All rows are dense, and row i of b starts `b_rows[i]`
 * elements from b. */
typedef struct vn_fused_product {
    void *c;
    const void *a, *b;
    const int64_t *b_rows;
    int64_t m, k, n;
    int64_t a_down, c_down;
} vn_fused_product;

/* y becomes the `m` rows of a, which start `a_down` elements apart, times the `k` elements of x. */
typedef void (*vn_half_product)(float *y, const uint16_t *a, int64_t a_down, const float *x,
                                int64_t m, int64_t k);

/* For float32, then for float64. */
typedef struct vn_product_loops {
    void (*multiply[2])(const vn_product *product);
    void (*fused[2])(const vn_fused_product *product); /* NULL without fused multiply-add */

    /* Copies the first `columns` of each row of `width` elements, and adds `*bias` unless it is
     * NULL. */
    void (*crop[2])(void *to, const void *from, int64_t rows, int64_t columns, int64_t width,
                    const void *bias);

    vn_half_product by_vector[2]; /* of float16, then bfloat16; NULL as `fused` is */
} vn_product_loops;

#endif
