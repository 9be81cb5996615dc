/* What the rows of formulas/elementwise.def say, for the op layer and for backends. A map is an
 * elementwise op. */
#ifndef VN_TENSOR_MAPS_H
#define VN_TENSOR_MAPS_H

#include "tensor/dtype.h"

typedef enum vn_map_id {
#define VN_MAP(name, ...) VN_MAP_##name,
#include "formulas/elementwise.def"
    VN_MAP_COUNT,
} vn_map_id;

enum { VN_MAX_ARITY = 3 };

/* The compositions of maps that the kernel `activate` does in one pass. */
typedef enum vn_activation {
    VN_CLIP,
    VN_GELU,
    VN_GELU_BY_TANH,
    VN_SILU,
    VN_LEAKY_RELU,
    VN_HARDSIGMOID,
    VN_HARDSWISH
} vn_activation;

/* How the operands' promoted dtype becomes the one that the formula sees. */
typedef enum vn_operand_rule {
    VN_OPERANDS_PROMOTED,     /* as it is */
    VN_OPERANDS_COMPARED,     /* as it is, but signed meets uint64 exactly */
    VN_OPERANDS_ONLY_COMPLEX, /* an operand that is not complex is the result */
    VN_OPERANDS_NUMERIC,      /* bool becomes int8 */
    VN_OPERANDS_POWER,        /* the same, and an integer exponent must not be negative */
    VN_OPERANDS_FLOATING,     /* an integer becomes the smallest float that holds it */
    VN_OPERANDS_STEPPED,      /* the same, but narrow floats go to the row narrow_after */
    VN_OPERANDS_FUSED,        /* the same, with the row narrow_fma */
    VN_OPERANDS_QUOTIENT,     /* an integer becomes float64 */
    VN_OPERANDS_PARTS,        /* float32 or float64 */
    VN_OPERANDS_TRUTH,        /* bool */
} vn_operand_rule;

typedef enum vn_result_rule {
    VN_RESULT_SAME,
    VN_RESULT_BOOL,
    VN_RESULT_PART,
    VN_RESULT_COMPLEX,
} vn_result_rule;

typedef struct vn_map_info {
    const char *name;
    int arity;
    vn_operand_rule operands;
    vn_result_rule result;
} vn_map_info;

extern const vn_map_info vn_maps[VN_MAP_COUNT];

bool vn_map_has_formula(vn_map_id map, vn_kind kind);

/* Refuses a dtype for which the op has no formula. */
VN_CHECKED vn_status vn_map_check_dtype(vn_map_id map, vn_dtype dtype, vn_error *err);

vn_dtype vn_map_result_dtype(vn_map_id map, vn_dtype operand_dtype);

#endif
