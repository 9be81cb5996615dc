/* The loops of products.h, in both precisions. */
#include "cpu/loops/products.h"

#include <string.h>

#include "cpu/loops/loops.h"

#ifdef __AVX2__
enum { WIDTH = 32 };
#else
enum { WIDTH = 16 };
#endif

enum { TILE_ROWS = 4 };

#define FN(name) VN_JOIN(name, T)

#define T float
#include "cpu/loops/products.inc"
#define T double
#include "cpu/loops/products.inc"

const vn_product_loops VN_FOR_ISA(vn_products) = {{multiply_float, multiply_double}};
