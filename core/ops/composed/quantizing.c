/* Linear quantisation, as ONNX's QuantizeLinear and DequantizeLinear define it. */
#include "ops/composed/composed.h"

enum { INPUT, SCALE, ZERO_POINT, RESULT_DTYPE, AXIS, BLOCK_SIZE, SATURATE };

/* Checks the scale or the zero point, and gives it in a form that broadcasts against the input. For
 * placeholders it only checks. */
static vn_tensor *spread(vn_scope *s, const vn_call *call, int parameter) {
    const vn_tensor *x = call->task.inputs[INPUT];
    vn_tensor *given = vn_call_tensor(call, parameter);
    const char *name = call->op->info.parameters[parameter].name;
    const int64_t block = vn_call_integer(call, BLOCK_SIZE, 0);
    REQUIRE(block >= 0, VN_ERROR_VALUE, "block_size must not be negative, but is %" PRId64, block);
    if (!given || given->size == VN_UNKNOWN) return NULL;
    if (given->size == 1 && given->shape.rank <= 1)
        return CALL(reshape, TENSOR(given), INTEGERS(NULL, 0));
    const int rank = x->shape.rank, axis = vn_scope_axis(s, call, AXIS, rank > 1, rank);
    if (s->status != VN_OK) return NULL;
    if (block == 0 && rank > 1 && given->shape.rank == rank)
        return vn_scope_check(s, vn_shape_check_stretch(&given->shape, &x->shape, s->err)) ? given
                                                                                           : NULL;
    const int64_t side = x->shape.sides[axis];
    vn_shape shape = block > 0 ? x->shape : (vn_shape){1, {side}};
    if (block > 0 && side != VN_UNKNOWN) shape.sides[axis] = vn_pieces(side, block);
    if (!vn_scope_require_shape(s, given, name, shape) || call->has_placeholder) return NULL;
    if (block == 0) return vn_scope_along(s, given, axis, rank);
    return vn_scope_part(s, vn_scope_repeat(s, given, axis, vn_min(block, side)), axis, 0, side);
}

static bool can_be_quantized(vn_dtype dtype) {
    return vn_dtype_is_integer(dtype) || vn_dtype_kind(dtype) == VN_KIND_REAL;
}

static vn_tensor *quantize(vn_call *call, vn_scope *s) {
    vn_tensor *zero_point = vn_call_tensor(call, ZERO_POINT);
    const bool shows_dtype = zero_point && !call->arguments[ZERO_POINT].tensor->weak;
    vn_scope_use_real(s, call);
    const vn_dtype division = call->dtype;
    call->dtype = vn_call_dtype(call, RESULT_DTYPE, shows_dtype ? zero_point->dtype : VN_UINT8);
    REQUIRE(can_be_quantized(call->dtype), VN_ERROR_TYPE, "cannot quantize to %s",
            vn_dtype_name(call->dtype));
    REQUIRE(!shows_dtype || zero_point->dtype == call->dtype, VN_ERROR_TYPE,
            "the zero point is %s, but the dtype is %s", vn_dtype_name(zero_point->dtype),
            vn_dtype_name(call->dtype));
    if (vn_call_lacks_rank(call)) return NULL;
    vn_tensor *scale = spread(s, call, SCALE);
    zero_point = spread(s, call, ZERO_POINT);
    if (call->has_placeholder) return NULL;

    vn_tensor *steps = OP(divide, vn_scope_convert(s, call->task.inputs[INPUT], division), scale);
    if (vn_dtype_is_floating(call->dtype)) {
        if (zero_point) steps = OP(add, steps, vn_scope_convert(s, zero_point, division));
        const bool saturates = !vn_call_has(call, SATURATE) || vn_call_flag(call, SATURATE);
        return CALL(astype, TENSOR(steps), DTYPE(call->dtype), BOOLEAN(saturates));
    }
    steps = OP(rint, steps);
    if (zero_point) steps = OP(add, vn_scope_convert(s, steps, VN_FLOAT64), zero_point);
    return CALL(astype, TENSOR(steps), DTYPE(call->dtype));
}

static vn_tensor *dequantize(vn_call *call, vn_scope *s) {
    vn_tensor *q = call->task.inputs[INPUT];
    vn_scope_require_ordered(s, q->dtype);
    vn_scope_use_real(s, call);
    const vn_dtype own = vn_dtype_size(call->dtype) == 1 ? VN_FLOAT32 : call->dtype;
    call->dtype = vn_call_dtype(call, RESULT_DTYPE, own);
    REQUIRE(vn_dtype_kind(call->dtype) == VN_KIND_REAL, VN_ERROR_TYPE, "cannot dequantize to %s",
            vn_dtype_name(call->dtype));
    if (vn_call_has(call, ZERO_POINT))
        vn_scope_require_ordered(s, vn_call_tensor(call, ZERO_POINT)->dtype);
    if (vn_call_lacks_rank(call)) return NULL;
    vn_tensor *scale = spread(s, call, SCALE), *zero_point = spread(s, call, ZERO_POINT);
    if (call->has_placeholder) return NULL;

    /* The difference is exact in float64, for codes of up to 32 bits. */
    const vn_dtype working = vn_dtype_promote(vn_dtype_arithmetic(own), call->dtype);
    vn_tensor *steps =
        zero_point ? OP(subtract, vn_scope_convert(s, q, VN_FLOAT64), zero_point) : q;
    scale = vn_scope_convert(s, scale, working);
    vn_tensor *y = OP(multiply, vn_scope_convert(s, steps, working), scale);
    if (zero_point && vn_reference_is_active()) { /* a kernel may take q * scale - zero * scale */
        vn_tensor *offset = OP(multiply, vn_scope_convert(s, zero_point, working), scale);
        vn_tensor *product = OP(multiply, vn_scope_convert(s, q, working), scale);
        y = OP(either, y, OP(subtract, product, offset));
    }
    return vn_scope_convert(s, y, call->dtype);
}

/* clang-format off */
#define QUANTIZATION OPERAND("scale"), OPTIONAL_UNPROMOTED("zero_point"), OPTION("dtype", DTYPE), \
    OPTION("axis", INTEGER), OPTION("block_size", INTEGER)
/* clang-format on */

ROW(quantize, "quantize", "quantizing", quantize,
    "`rint(x / scale) + zero_point`, saturated to `dtype`: by default that of the zero point, or "
    "uint8. For a floating dtype the cast rounds, and saturates unless `saturate` is false. The "
    "scale and the zero point are scalars, or vectors along `axis`, 2 by default. Or they have the "
    "rank of x and broadcast, or with `block_size` have an element for each block along the axis.",
    "vn.quantize({0.3, 100}, 0.25, {dtype = \"int8\"})", OPERAND("x"), QUANTIZATION,
    OPTION("saturate", BOOLEAN));
ROW(dequantize, "dequantize", "quantizing", dequantize,
    "`(q - zero_point) * scale`, laid out as in `quantize`. `dtype` is by default that of the "
    "scale.",
    "vn.dequantize({1, 127}, 0.25)", UNPROMOTED("q"), QUANTIZATION);
