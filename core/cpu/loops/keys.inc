/* Between elements of one size and their keys. Needs KEY, BITS and T (a signed integer of that many
 * bits), and undefines the last two. A real's key is its magnitude's bits, with its sign. */

typedef T FN(element) __attribute__((may_alias));

#define MAGNITUDE ((KEY)(UINT64_MAX >> (65 - BITS)))

/* What to invert in an integer. */
static KEY FN(inversion)(vn_order order) {
    const KEY sign = vn_dtype_kind(order.dtype) == VN_KIND_SIGNED ? 0 : ~MAGNITUDE;
    return order.descending ? ~sign : sign;
}

static bool FN(encode)(void *keys, const void *elements, int64_t count, vn_order order) {
    const FN(element) *in = elements;
    KEY *out = keys;
    if (!vn_dtype_is_floating(order.dtype)) {
        const KEY inverted = FN(inversion)(order);
        VN_INDEPENDENT for (int64_t i = 0; i < count; i++) out[i] = in[i] ^ inverted;
        return false;
    }
    const KEY infinity = (KEY)vn_dtype_infinity_bits(order.dtype), turned = -(KEY)order.descending;
    const KEY nan = order.nan_first ? -MAGNITUDE : MAGNITUDE;
    KEY lost = 0;
    VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {
        const KEY size = in[i] & MAGNITUDE, sign = -(KEY)(in[i] < 0) ^ turned;
        lost |= -(KEY)(size > infinity) | -(KEY)(in[i] == ~MAGNITUDE);
        out[i] = size > infinity ? nan : (size ^ sign) - sign;
    }
    return lost != 0;
}

static void FN(decode)(void *elements, const void *keys, int64_t count, vn_order order) {
    FN(element) *out = elements;
    const KEY *in = keys;
    if (!vn_dtype_is_floating(order.dtype)) {
        const KEY inverted = FN(inversion)(order);
        VN_INDEPENDENT for (int64_t i = 0; i < count; i++) out[i] = (T)(in[i] ^ inverted);
        return;
    }
    const KEY turned = -(KEY)order.descending;
    VN_INDEPENDENT for (int64_t i = 0; i < count; i++) {
        const KEY key = (in[i] ^ turned) - turned;
        out[i] = (T)(key < 0 ? -key | ~MAGNITUDE : key);
    }
}

#undef MAGNITUDE
#undef BITS
#undef T
