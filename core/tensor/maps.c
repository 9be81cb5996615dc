/* The table of elementwise ops. */
#include "tensor/maps.h"

#include "tensor/error.h"

const vn_map_info vn_maps[VN_MAP_COUNT] = {
#define VN_MAP(name, arity, operands, result, ...)                                                 \
    [VN_MAP_##name] = {#name, arity, VN_OPERANDS_##operands, VN_RESULT_##result},
#include "formulas/elementwise.def"
};

static const bool has_formula[VN_MAP_COUNT][VN_KIND_COMPLEX + 1] = {
#define VN_ON_BOOL(name, formula) [VN_MAP_##name][VN_KIND_BOOL] = true,
#define VN_ON_INTEGER(name, formula)                                                               \
    [VN_MAP_##name][VN_KIND_SIGNED] = true, [VN_MAP_##name][VN_KIND_UNSIGNED] = true,
#define VN_ON_REAL(name, formula) [VN_MAP_##name][VN_KIND_REAL] = true,
#define VN_ON_COMPLEX(name, formula) [VN_MAP_##name][VN_KIND_COMPLEX] = true,
#include "formulas/elementwise.def"
};

bool vn_map_has_formula(vn_map_id map, vn_kind kind) { return has_formula[map][kind]; }

vn_status vn_map_check_dtype(vn_map_id map, vn_dtype dtype, vn_error *err) {
    if (has_formula[map][vn_dtype_kind(dtype)]) return VN_OK;
    return VN_FAIL(err, VN_ERROR_TYPE, "not defined for %s", vn_dtype_name(dtype));
}

vn_dtype vn_map_result_dtype(vn_map_id map, vn_dtype operand_dtype) {
    switch (vn_maps[map].result) {
    case VN_RESULT_BOOL: return VN_BOOL;
    case VN_RESULT_PART: return vn_dtypes[operand_dtype].part;
    case VN_RESULT_COMPLEX: return vn_dtype_promote(operand_dtype, VN_COMPLEX64);
    default: return operand_dtype;
    }
}
