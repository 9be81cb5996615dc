/* Keys, and the sorting networks and searches over them. */
#include "cpu/loops/orders.h"

#include <string.h>

#if defined(VN_USE_INTRINSICS) && defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/* clang-format off */
#define FN(name) VN_JOIN(name, BITS)
#define KEY int32_t
#define BITS 8
#define T int8_t
#include "cpu/loops/keys.inc"
#define BITS 16
#define T int16_t
#include "cpu/loops/keys.inc"
#define BITS 32
#define T int32_t
#include "cpu/loops/keys.inc"
#undef KEY
#define KEY int64_t
#define BITS 64
#define T int64_t
#include "cpu/loops/keys.inc"

#define BITS 32
#define T int32_t
#define HIGHEST INT32_MAX
#include "cpu/loops/networks.inc"
#define BITS 64
#define T int64_t
#define HIGHEST INT64_MAX
#include "cpu/loops/networks.inc"
/* clang-format on */

const vn_order_loops VN_FOR_ISA(vn_orders) = {
    .encode = {encode_8, encode_16, encode_32, encode_64},
    .decode = {decode_8, decode_16, decode_32, decode_64},
    .keys = {{network_32, span_32, first_least_32, keep_least_32},
             {network_64, span_64, first_least_64, keep_least_64}},
};
