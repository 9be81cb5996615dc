/* The layouts of ggml's blocks. Scales are float16, and each weight is computed in float32 with one
 * rounding for each operation, so the weights have the bits that ggml gives them. */
#include "io/ggml_types.h"

#include <math.h>
#include <string.h>

#define VN_FORMULA static inline
#include "formulas/half.h"

enum { BLOCK = 32, SUPER_BLOCK = 256 };

static float half_at(const uint8_t *bytes) {
    return float_of_float16((uint16_t)(bytes[0] | bytes[1] << 8));
}

/* Field `i` of `bits` bits, where fields fill the low bits of `span` bytes, then their next bits,
 * and go on to the next `span` bytes when these are full. */
static int field(const uint8_t *bytes, int bits, int span, int i) {
    const int per_span = span * 8 / bits;
    return bytes[i / per_span * span + i % span] >> (i % per_span / span * bits) &
           ((1 << bits) - 1);
}

/* scale, 32 signed bytes */
static void dequantize_q8_0(const uint8_t *block, float *weights) {
    const float scale = half_at(block);
    for (int i = 0; i < BLOCK; i++) weights[i] = scale * (float)(int8_t)block[2 + i];
}

/* scale, a minimum or none, 32 fifth bits or none, 32 nibbles. With no minimum, the codes are
 * centred on zero. */
static void dequantize_nibbles(const uint8_t *block, float *weights, int bits, bool has_minimum) {
    const uint8_t *fifth_bits = block + (has_minimum ? 4 : 2);
    const uint8_t *nibbles = fifth_bits + (bits == 5 ? BLOCK / 8 : 0);
    const float scale = half_at(block), minimum = half_at(block + 2);
    for (int i = 0; i < BLOCK; i++) {
        const int code =
            field(nibbles, 4, 16, i) | (bits == 5 ? field(fifth_bits, 1, 1, i) << 4 : 0);
        weights[i] =
            has_minimum ? scale * (float)code + minimum : scale * (float)(code - (1 << (bits - 1)));
    }
}

static void dequantize_q4_0(const uint8_t *block, float *w) { dequantize_nibbles(block, w, 4, 0); }
static void dequantize_q4_1(const uint8_t *block, float *w) { dequantize_nibbles(block, w, 4, 1); }
static void dequantize_q5_0(const uint8_t *block, float *w) { dequantize_nibbles(block, w, 5, 0); }
static void dequantize_q5_1(const uint8_t *block, float *w) { dequantize_nibbles(block, w, 5, 1); }

/* The six-bit scale (`which` is 0) or minimum (1) of one of eight blocks, out of twelve bytes.
 * Those of the first four lie whole in the low bits; the rest are a nibble and two high bits. */
static int six_bits(const uint8_t *packed, int which, int block) {
    const uint8_t shared = packed[4 * which + block % 4];
    return block < 4 ? shared & 63 : (packed[4 + block] >> 4 * which & 15) | shared >> 6 << 4;
}

/* scale of scales, scale of minima, 12 bytes of both, 256 fifth bits or none, 256 nibbles */
static void dequantize_k(const uint8_t *block, float *weights, int bits) {
    const uint8_t *packed = block + 4, *fifth_bits = packed + 12;
    const uint8_t *nibbles = fifth_bits + (bits == 5 ? SUPER_BLOCK / 8 : 0);
    for (int part = 0; part < SUPER_BLOCK / BLOCK; part++) {
        const float scale = half_at(block) * (float)six_bits(packed, 0, part);
        const float minimum = half_at(block + 2) * (float)six_bits(packed, 1, part);
        for (int i = part * BLOCK; i < (part + 1) * BLOCK; i++) {
            const int code =
                field(nibbles, 4, 32, i) | (bits == 5 ? field(fifth_bits, 1, 32, i) << 4 : 0);
            weights[i] = scale * (float)code - minimum;
        }
    }
}

static void dequantize_q4_k(const uint8_t *block, float *w) { dequantize_k(block, w, 4); }
static void dequantize_q5_k(const uint8_t *block, float *w) { dequantize_k(block, w, 5); }

/* 256 nibbles, 256 pairs of high bits, 16 signed scales, scale of scales */
static void dequantize_q6_k(const uint8_t *block, float *weights) {
    const uint8_t *high_bits = block + SUPER_BLOCK / 2, *scales = high_bits + SUPER_BLOCK / 4;
    const float scale = half_at(scales + 16);
    for (int i = 0; i < SUPER_BLOCK; i++) {
        const int code = field(block, 4, 64, i) | field(high_bits, 2, 32, i) << 4;
        weights[i] = scale * (float)(int8_t)scales[i / 16] * (float)(code - 32);
    }
}

static const vn_ggml_type types[] = {
    [0] = {"F32", 1, 4, VN_FLOAT32},
    [1] = {"F16", 1, 2, VN_FLOAT16},
    [2] = {"Q4_0", BLOCK, 18, VN_FLOAT32, dequantize_q4_0},
    [3] = {"Q4_1", BLOCK, 20, VN_FLOAT32, dequantize_q4_1},
    [6] = {"Q5_0", BLOCK, 22, VN_FLOAT32, dequantize_q5_0},
    [7] = {"Q5_1", BLOCK, 24, VN_FLOAT32, dequantize_q5_1},
    [8] = {"Q8_0", BLOCK, 34, VN_FLOAT32, dequantize_q8_0},
    [9] = {"Q8_1"},
    [10] = {"Q2_K"},
    [11] = {"Q3_K"},
    [12] = {"Q4_K", SUPER_BLOCK, 144, VN_FLOAT32, dequantize_q4_k},
    [13] = {"Q5_K", SUPER_BLOCK, 176, VN_FLOAT32, dequantize_q5_k},
    [14] = {"Q6_K", SUPER_BLOCK, 210, VN_FLOAT32, dequantize_q6_k},
    [15] = {"Q8_K"},
    [16] = {"IQ2_XXS"},
    [17] = {"IQ2_XS"},
    [18] = {"IQ3_XXS"},
    [19] = {"IQ1_S"},
    [20] = {"IQ4_NL"},
    [21] = {"IQ3_S"},
    [22] = {"IQ2_S"},
    [23] = {"IQ4_XS"},
    [24] = {"I8", 1, 1, VN_INT8},
    [25] = {"I16", 1, 2, VN_INT16},
    [26] = {"I32", 1, 4, VN_INT32},
    [27] = {"I64", 1, 8, VN_INT64},
    [28] = {"F64", 1, 8, VN_FLOAT64},
    [29] = {"IQ1_M"},
    [30] = {"BF16", 1, 2, VN_BFLOAT16},
    [34] = {"TQ1_0"},
    [35] = {"TQ2_0"},
    [39] = {"MXFP4"},
    [40] = {"NVFP4"},
    [41] = {"Q1_0"},
};

const vn_ggml_type *vn_ggml_type_find(uint32_t number) {
    return number < sizeof types / sizeof *types && types[number].name ? &types[number] : NULL;
}
