/* Products of matrices so small that BLAS spends more on packing them than on multiplying. */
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

/* For float32, then for float64. */
typedef struct vn_product_loops {
    void (*multiply[2])(const vn_product *product);
} vn_product_loops;

#endif
