/* The way between ordinary elements and reference tensors. */
#include "reference/lanes.h"
#include "tensor/transfer.h"

enum { PIECE = 64 * VN_LANES, DOUBLE_FRACTION_BITS = DBL_MANT_DIG - 1, HALF_SIGN = 0x8000 };

typedef struct exchange {
    vn_planes planes;
    vn_dtype dtype;
    char *elements;
} exchange;

/* A 16-bit float is a double with fewer bits in each field, and another bias. */
typedef struct half_layout {
    int shift;
    double scale;
    uint64_t infinity;
} half_layout;

static bool is_half(vn_dtype dtype) {
    return vn_dtype_kind(dtype) == VN_KIND_REAL && vn_dtype_size(dtype) == 2;
}

static half_layout layout_of(vn_dtype dtype) {
    const int fraction_bits = vn_dtypes[dtype].precision - 1;
    return (half_layout){DOUBLE_FRACTION_BITS - fraction_bits,
                         ldexp(1, DBL_MAX_EXP - vn_dtypes[dtype].max_exponent),
                         HALF_SIGN - (UINT64_C(1) << fraction_bits)};
}

#define DECODE(type, formula)                                                                      \
    VN_EACH_LANE(i, count) {                                                                       \
        type x;                                                                                    \
        memcpy(&x, from + i * parts * (int64_t)sizeof x, sizeof x);                                \
        to[i] = (double)(formula);                                                                 \
    }                                                                                              \
    return

static inline double decode_half(uint64_t bits, half_layout h) {
    const uint64_t size = bits % HALF_SIGN;
    const double x = size < h.infinity    ? vn_double_of(size << h.shift) * h.scale
                     : size == h.infinity ? INFINITY
                                          : NAN;
    return bits >= HALF_SIGN ? -x : x;
}

/* One part of each element, rounded if it is a long integer. `parts` is a constant. */
static inline void decode_parts(const char *from, int64_t parts, vn_dtype part, double *to,
                                int64_t count) {
    if (is_half(part)) {
        const half_layout layout = layout_of(part);
        DECODE(uint16_t, decode_half(x, layout));
    }
    switch (part) {
    case VN_FLOAT32: DECODE(float, x);
    case VN_FLOAT64: DECODE(double, x);
    case VN_BOOL: DECODE(uint8_t, x != 0);
    case VN_UINT8: DECODE(uint8_t, x);
    case VN_INT8: DECODE(int8_t, x);
    case VN_INT16: DECODE(int16_t, x);
    case VN_INT32: DECODE(int32_t, x);
    case VN_INT64: DECODE(int64_t, x);
    default:
        for (int64_t i = 0; i < count; i++)
            to[i] = (double)vn_wide_decode(from + i * parts * (int64_t)vn_dtype_size(part), part);
    }
}

VN_VECTORISED static int64_t upload_range(const void *context, int64_t begin, int64_t end) {
    const exchange *e = context;
    const vn_dtype part = vn_dtypes[e->dtype].part;
    const char *from = e->elements + begin * (int64_t)vn_dtype_size(e->dtype);
    if (!e->planes.imag) {
        decode_parts(from, 1, part, e->planes.value + begin, end - begin);
        return 0;
    }
    decode_parts(from, 2, part, e->planes.value + begin, end - begin);
    decode_parts(from + vn_dtype_size(part), 2, part, e->planes.imag + begin, end - begin);
    return 0;
}

VN_VECTORISED static bool reaches(const double *values, int64_t count, double size) {
    uint64_t any = 0;
    VN_EACH_LANE(i, count) any |= vn_note_if(fabs(values[i]) >= size, 1);
    return any;
}

vn_status vn_reference_upload(const vn_tensor *to, const void *from, vn_error *err) {
    (void)err;
    const exchange e = {vn_planes_of(to, 0), to->dtype, (char *)from};
    to->storage->holds_only_values = true;
    vn_reference_parallel(to->size, PIECE, 1, upload_range, &e);
    if (vn_dtype_is_integer(to->dtype) && vn_dtype_size(to->dtype) == sizeof(int64_t) &&
        reaches(e.planes.value, to->size, VN_LANE_MOST_INTEGER)) {
        for (int64_t i = 0; i < to->size; i++)
            vn_cell_store(to, i,
                          (vn_cell){vn_wide_decode(e.elements + i * sizeof(int64_t), to->dtype)});
    }
    return VN_OK;
}

#define ENCODE(type, formula)                                                                      \
    VN_EACH_LANE(i, count) {                                                                       \
        const double x = from[i];                                                                  \
        const type element = (type)(formula);                                                      \
        memcpy(to + i * parts * (int64_t)sizeof element, &element, sizeof element);                \
    }                                                                                              \
    return true

static inline uint64_t encode_half(double x, const vn_format *f, half_layout h) {
    const double size = fabs(vn_lane_round(x, f));
    const uint64_t quiet = (HALF_SIGN - h.infinity) / 2;
    const uint64_t bits = size < INFINITY    ? vn_bits_of(size * (1 / h.scale)) >> h.shift
                          : size == INFINITY ? h.infinity
                                             : h.infinity + quiet;
    return bits + (vn_bits_of(x) >> 63) * HALF_SIGN;
}

/* False when there is no loop for the dtype. */
static inline bool encode_parts(const double *from, int64_t count, char *to, int64_t parts,
                                vn_dtype part) {
    if (is_half(part)) {
        const half_layout layout = layout_of(part);
        const vn_format format = vn_format_of(part);
        ENCODE(uint16_t, encode_half(x, &format, layout));
    }
    switch (part) {
    case VN_FLOAT32: ENCODE(float, x);
    case VN_FLOAT64: ENCODE(double, x);
    case VN_BOOL:
    case VN_UINT8: ENCODE(uint8_t, x);
    case VN_INT8: ENCODE(int8_t, x);
    case VN_INT16: ENCODE(int16_t, x);
    case VN_INT32: ENCODE(int32_t, x);
    case VN_INT64: ENCODE(int64_t, vn_smaller(x, VN_LANE_MOST_INTEGER));
    default: return false;
    }
}

VN_VECTORISED static bool encode_values(const exchange *e, int64_t begin, int64_t count) {
    const vn_dtype part = vn_dtypes[e->dtype].part;
    char *to = e->elements + begin * (int64_t)vn_dtype_size(e->dtype);
    if (!e->planes.imag) return encode_parts(e->planes.value + begin, count, to, 1, part);
    return encode_parts(e->planes.value + begin, count, to, 2, part) &&
           encode_parts(e->planes.imag + begin, count, to + vn_dtype_size(part), 2, part);
}

static int64_t download_range(const void *context, int64_t begin, int64_t end) {
    const exchange *e = context;
    const vn_dtype part = vn_dtypes[e->dtype].part;
    const bool needs_rest = vn_dtype_size(part) == sizeof(double);
    const uint64_t special = VN_NOTE_WIDE_ONLY | (needs_rest ? VN_NOTE_HAS_REST : 0);
    const bool encoded = encode_values(e, begin, end - begin);
    if (encoded && (e->planes.only_values ||
                    !(vn_union_of_notes(e->planes.notes + begin, end - begin) & special)))
        return 0;
    for (int64_t at = begin; at < end; at++) {
        if (encoded && !(e->planes.notes[at] & special)) continue;
        const vn_wide value = vn_planes_load(&e->planes, at).value;
        char *element = e->elements + at * (int64_t)vn_dtype_size(e->dtype);
        vn_wide_encode(creall(value), part, element);
        if (e->planes.imag) vn_wide_encode(cimagl(value), part, element + vn_dtype_size(part));
    }
    return 0;
}

vn_status vn_reference_download(const vn_tensor *from, void *to, vn_error *err) {
    (void)err;
    const exchange e = {vn_planes_of(from, 0), from->dtype, to};
    vn_reference_parallel(from->size, PIECE, 1, download_range, &e);
    return VN_OK;
}

/* Leaves unconstrained those elements of a new input that the model excuses. Constants that the
 * function makes, such as a mask of infinities, do not come this way. */
static void excuse_corners(const vn_tensor *x) {
    const uint32_t excuses = vn_model.excuses;
    const vn_planes p = vn_planes_of(x, 0);
    const double most = vn_precision_of(x->dtype).excused;
    for (int64_t at = 0; at < x->size; at++) {
        const double re = fabs(p.value[at]), im = p.imag ? fabs(p.imag[at]) : 0;
        const double finite_re = isfinite(re) ? re : 0, finite_im = isfinite(im) ? im : 0;
        const double size = finite_im == 0 ? finite_re : hypot(finite_re, finite_im);
        const bool is_excused = (excuses & VN_EXCUSE_NAN && isunordered(re, im)) ||
                                (excuses & VN_EXCUSE_INFINITY && (isinf(re) || isinf(im))) ||
                                size > most;
        if (is_excused) vn_cell_store(x, at, vn_cell_unconstrained(vn_cell_load(x, at).value));
    }
}

vn_status vn_reference_adapt(vn_tensor *x, vn_tensor **out, vn_error *err) {
    *out = NULL;
    VN_TRY(vn_tensor_check_given(x, err));
    const bool active = vn_reference_is_active();
    if (!x->storage || active == (vn_tensor_home(x) == &vn_reference_device)) {
        *out = vn_tensor_retain(x);
        return VN_OK;
    }
    VN_TRY(vn_tensor_move(x, active ? &vn_reference_device : &vn_cpu_device, out, err));
    (*out)->trace = x->trace; /* to a tape it is the same value */
    if (active && vn_model.excuses && vn_dtype_is_floating(x->dtype)) excuse_corners(*out);
    return VN_OK;
}

/* The sign and the payload of a NaN that arithmetic made differ from one processor to the next. */
static bool has_known_bits(vn_cell x, vn_dtype dtype) {
    const double bound = vn_cell_bound(x, dtype);
    const vn_wide value = vn_wide_round(x.value, dtype);
    const bool has_zero = creall(value) == 0 || (vn_dtype_is_complex(dtype) && cimagl(value) == 0);
    return bound == 0 && !(signbit(bound) && has_zero && vn_dtype_is_floating(dtype)) &&
           !(x.computed && vn_wide_has_nan(value));
}

void vn_reference_carry_doubt(const vn_tensor *x, const vn_tensor *bits) {
    if (vn_holds_only_values(x) || x->size == 0) return;
    const int64_t from_size = (int64_t)vn_dtype_size(x->dtype),
                  to_size = (int64_t)vn_dtype_size(bits->dtype);
    int64_t index[VN_MAX_RANK] = {0};
    for (int64_t at = 0; at < x->size; at++, vn_next_index(index, &x->shape)) {
        if (has_known_bits(vn_cell_at(x, index, x->shape.rank), x->dtype)) continue;
        for (int64_t i = at * from_size / to_size; i * to_size < (at + 1) * from_size; i++)
            vn_cell_store(bits, i, vn_cell_unconstrained(vn_cell_load(bits, i).value));
    }
}
