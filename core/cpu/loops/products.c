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

#if defined(VN_USE_INTRINSICS) && defined(__FMA__)
#include <immintrin.h>
#include <math.h>

/* A tile of sums fills three quarters of the registers. */
enum { MOST_ROWS = 6 };
#ifdef __AVX512F__
#define WIDE_BYTES 64
#define MOST_VECTORS 4
#define INSTRUCTION(suffix) _mm512_fmadd_##suffix
#else
#define WIDE_BYTES 32
#define MOST_VECTORS 2
#define INSTRUCTION(suffix) _mm256_fmadd_##suffix
#endif
enum { PACKED_BYTES = 144 << 10, FEWEST_FOR_PACKING = 8 * MOST_ROWS };
#define UNROLLED _Pragma("GCC unroll 8")

#define T float
#define FUSED INSTRUCTION(ps)
#include "cpu/loops/fused_products.inc"
#define T double
#define FUSED INSTRUCTION(pd)
#include "cpu/loops/fused_products.inc"
#include "cpu/loops/half_products.inc"
#else
#define float16_by_vector NULL
#define bfloat16_by_vector NULL
#define fused_float NULL
#define fused_double NULL
#endif

const vn_product_loops VN_FOR_ISA(vn_products) = {{multiply_float, multiply_double},
                                                  {fused_float, fused_double},
                                                  {crop_float, crop_double},
                                                  {float16_by_vector, bfloat16_by_vector}};
