/* Elements of a few bits each, packed into bytes along the last axis with the low bits first. */
#include "ops/composed/composed.h"

enum { BYTE = 8 };

static bool check_packing(vn_call *call, vn_scope *s, vn_dtype dtype) {
    const int64_t bits = call->arguments[1].integer;
    REQUIRE(bits >= 1 && bits <= BYTE, VN_ERROR_VALUE, "bits must be from 1 to 8, not %" PRId64,
            bits);
    REQUIRE(!vn_dtype_is_floating(dtype) || vn_dtype_size(dtype) == 1, VN_ERROR_TYPE,
            "%s cannot be packed: it takes bool, integers, and floats of one byte",
            vn_dtype_name(dtype));
    if (vn_call_lacks_rank(call)) return false;
    REQUIRE(call->shape.rank > 0, VN_ERROR_SHAPE, "a scalar has no axis to pack along");
    return true;
}

/* 0, `step`, 2 `step` and so on below `width`, as uint8. */
static vn_tensor *shifts(vn_scope *s, const vn_tensor *like, int64_t width, int64_t step) {
    if (!like) return NULL;
    return CALL(arange, WHOLE(0), WHOLE(width), WHOLE(step), DTYPE(VN_UINT8),
                TEXT(vn_tensor_device(like)));
}

/* Reads each line of uint8 as fields of `from` bits, and gives the same bits as fields of `to`, in
 * the call's shape. Both are cut into pieces of the largest width that divides them. */
static vn_tensor *regroup(vn_scope *s, const vn_call *call, vn_tensor *x, int64_t from,
                          int64_t to) {
    if (!x) return NULL;
    const int64_t piece = (from | to) & -(from | to),
                  count = call->shape.sides[call->shape.rank - 1];
    const vn_shape leading = vn_reduced_shape(&x->shape, 1U << (x->shape.rank - 1), false);
    const int64_t lines = vn_shape_size(&leading), side = vn_last_side(x, 1);
    x = OP(bitwise_right_shift, RESHAPE(x, lines, side, 1), shifts(s, x, from, piece));
    x = RESHAPE(OP(bitwise_and, x, N((1 << piece) - 1)), lines, side * (from / piece));
    x = RESHAPE(vn_scope_resize(s, x, 1, count * (to / piece)), lines, count, to / piece);
    if (to > piece)
        x = CALL(sum, TENSOR(OP(bitwise_left_shift, x, shifts(s, x, to, piece))), INTEGER(-1));
    return CALL(reshape, TENSOR(vn_scope_convert(s, x, VN_UINT8)), SHAPE(call->shape));
}

static vn_tensor *pack(vn_call *call, vn_scope *s) {
    vn_tensor *x = call->task.inputs[0];
    const int64_t bits = call->arguments[1].integer;
    call->dtype = VN_UINT8;
    if (!check_packing(call, s, x->dtype)) return NULL;
    int64_t *side = &call->shape.sides[call->shape.rank - 1];
    if (*side != VN_UNKNOWN) *side = vn_pieces(*side * bits, BYTE);
    if (call->has_placeholder) return NULL;
    if (vn_dtype_is_floating(x->dtype)) x = CALL(bitcast, TENSOR(x), DTYPE(VN_UINT8));
    for (int end = 0; end < 2 && x && x->size > 0; end++) {
        const int64_t value = vn_scope_read(s, end ? OP(max, x) : OP(min, x));
        REQUIRE(value >= -(1 << (bits - 1)) && value < 1 << bits, VN_ERROR_VALUE,
                "%" PRId64 " does not fit %" PRId64 " bits", value, bits);
    }
    return regroup(s, call, vn_scope_convert(s, x, VN_UINT8), bits, BYTE);
}

static vn_tensor *unpack(vn_call *call, vn_scope *s) {
    vn_tensor *bytes = call->task.inputs[0];
    const int64_t bits = call->arguments[1].integer;
    call->dtype = vn_call_dtype(call, 2, VN_UINT8);
    if (call->arguments[0].tensor->weak) bytes = CALL(asarray, call->arguments[0], DTYPE(VN_UINT8));
    REQUIRE(vn_dtype_is_integer(bytes->dtype) && vn_dtype_size(bytes->dtype) == 1, VN_ERROR_TYPE,
            "bytes must be uint8 or int8, not %s; `bitcast` gives the bytes of wider words",
            vn_dtype_name(bytes->dtype));
    if (!check_packing(call, s, call->dtype)) return NULL;
    int64_t *side = &call->shape.sides[call->shape.rank - 1];
    if (*side != VN_UNKNOWN) *side = *side * BYTE / bits;
    if (call->has_placeholder) return NULL;
    vn_tensor *fields = regroup(s, call, vn_scope_convert(s, bytes, VN_UINT8), BYTE, bits);
    if (vn_dtype_is_floating(call->dtype)) return CALL(bitcast, TENSOR(fields), DTYPE(call->dtype));
    if (vn_dtype_kind(call->dtype) == VN_KIND_SIGNED) { /* extends the sign */
        vn_tensor *sign = N(1 << (bits - 1));
        fields = vn_scope_convert(s, OP(subtract, OP(bitwise_xor, fields, sign), sign), VN_INT8);
    }
    return vn_scope_convert(s, fields, call->dtype);
}

ROW(pack, "pack", "quantizing", pack,
    "Packs `bits` bits of each element into uint8 along the last axis, low bits first, and fills "
    "the last byte with zeros. A value that fits neither as signed nor as unsigned is an error.",
    "vn.pack({1, 2, -1}, 4)", OPERAND("x"), REQUIRED("bits", INTEGER));
ROW(unpack, "unpack", "quantizing", unpack,
    "The inverse of `pack`, as `dtype`: uint8 by default. A signed dtype extends the sign, and a "
    "float of one byte takes the bits as its code.",
    "vn.unpack({33, 15}, 4, \"int8\")", OPERAND("bytes"), REQUIRED("bits", INTEGER),
    OPTIONAL("dtype", DTYPE));
