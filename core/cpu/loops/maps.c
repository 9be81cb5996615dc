/* A loop for every formula of elementwise.def and every arithmetic dtype. */
#include <math.h>
#include <string.h>

#include "cpu/libm.h"
#include "cpu/loops/vector.h"

#pragma GCC diagnostic ignored "-Woverride-init"

#define VN_FORMULA static inline __attribute__((unused))
#include "formulas/double.h"
#include "formulas/half.h"

enum {
#define VN_MAP(name, arity, ...) ARITY_##name = (arity),
#include "formulas/elementwise.def"
};

#define FN(name) VN_JOIN(name, LANE)

#define KIND_BOOL 1
#define KIND_INTEGER 2
#define KIND_REAL 3
#define KIND_COMPLEX 4

/* clang-format off */
#define KIND KIND_BOOL
#define LANE boolean
#define T uint8_t
#include "cpu/loops/maps.inc"
#undef KIND

#define KIND KIND_INTEGER
#define U uint32_t
#define LANE int8
#define T int8_t
#include "cpu/loops/maps.inc"
#define LANE int16
#define T int16_t
#include "cpu/loops/maps.inc"
#define LANE int32
#define T int32_t
#include "cpu/loops/maps.inc"
#define LANE uint8
#define T uint8_t
#include "cpu/loops/maps.inc"
#define LANE uint16
#define T uint16_t
#include "cpu/loops/maps.inc"
#define LANE uint32
#define T uint32_t
#include "cpu/loops/maps.inc"
#undef U
#define U uint64_t
#define LANE int64
#define T int64_t
#include "cpu/loops/maps.inc"
#define LANE uint64
#define T uint64_t
#include "cpu/loops/maps.inc"
#undef KIND

#define KIND KIND_REAL
#define MATH(name) name##f
#define WIDTH 32
#define LANE float32
#define T float
#include "cpu/loops/maps.inc"
#undef MATH
#undef WIDTH
#define WIDTH 64
#define MATH(name) name
#define LANE float64
#define T double
#include "cpu/loops/maps.inc"
#undef KIND

#define KIND KIND_COMPLEX
#define LANE complex64
#define T float
#include "cpu/loops/maps.inc"
#define LANE complex128
#define T double
#include "cpu/loops/maps.inc"
/* clang-format on */

#include "cpu/loops/halves.inc"

vn_map_loops VN_FOR_ISA(vn_maps) = {
    [VN_FLOAT16] = loops_float16,     [VN_BOOL] = loops_boolean,
    [VN_INT8] = loops_int8,           [VN_INT16] = loops_int16,
    [VN_INT32] = loops_int32,         [VN_INT64] = loops_int64,
    [VN_UINT8] = loops_uint8,         [VN_UINT16] = loops_uint16,
    [VN_UINT32] = loops_uint32,       [VN_UINT64] = loops_uint64,
    [VN_FLOAT32] = loops_float32,     [VN_FLOAT64] = loops_float64,
    [VN_COMPLEX64] = loops_complex64, [VN_COMPLEX128] = loops_complex128,
    [VN_BFLOAT16] = loops_bfloat16,
};
