/* Ops that make tensors of one value, and `eye`. */
#include "ops/making.h"

#include "tensor/transfer.h"

static const vn_scalar zero = {.kind = VN_KIND_SIGNED},
                       one = {.kind = VN_KIND_SIGNED, .integer = 1};

static vn_status find_device(const vn_call *call, int parameter, const vn_device **out,
                             vn_error *err) {
    if (vn_call_has(call, parameter))
        return vn_device_find(call->arguments[parameter].text, out, err);
    if (call->task.input_count == 0) return vn_device_find(NULL, out, err);
    return vn_device_find(vn_tensor_device(call->task.inputs[0]), out, err);
}

static vn_dtype natural_dtype(vn_scalar value) {
    static const vn_dtype dtypes[] = {VN_BOOL, VN_INT64, VN_UINT64, VN_FLOAT64, VN_COMPLEX128};
    return dtypes[value.kind];
}

/* The six filling ops all take (shape or x, value?, dtype?, device?). */
static bool takes_value(const vn_call *call) {
    return call->op->info.parameters[1].type == VN_TYPE_SCALAR;
}

static vn_status infer_filled(vn_call *call, vn_error *err) {
    const int dtype_at = takes_value(call) ? 2 : 1;
    if (call->task.input_count == 0) {
        const vn_integers sides = vn_call_integers(call, 0);
        VN_TRY(vn_shape_from_list(sides.items, sides.count, false, &call->shape, err));
        call->dtype = takes_value(call) ? natural_dtype(call->arguments[1].scalar) : VN_FLOAT64;
    }
    call->dtype = vn_call_dtype(call, dtype_at, call->dtype);
    vn_element element;
    return takes_value(call)
               ? vn_scalar_store(call->arguments[1].scalar, call->dtype, &element, err)
               : VN_OK;
}

static vn_status fill(vn_call *call, vn_scalar value, vn_tensor **out, vn_error *err) {
    const vn_device *device = NULL;
    VN_TRY(find_device(call, takes_value(call) ? 3 : 2, &device, err));
    return vn_tensor_full(device, call->dtype, &call->shape, value, out, err);
}

static vn_status run_zeros(vn_call *call, vn_tensor **out, vn_error *err) {
    return fill(call, zero, out, err);
}

static vn_status run_ones(vn_call *call, vn_tensor **out, vn_error *err) {
    return fill(call, one, out, err);
}

static vn_status run_full(vn_call *call, vn_tensor **out, vn_error *err) {
    return fill(call, call->arguments[1].scalar, out, err);
}

/* clang-format off */
#define NEW_SHAPE {"shape", VN_TYPE_INTEGERS, VN_OR_INTEGER}
#define LIKE {"x", VN_TYPE_TENSOR}
#define VALUE {"value", VN_TYPE_SCALAR}
#define FILLING(name, function, summary, example, ...)                                             \
    const vn_op vn_op_##name = {                                                                   \
        {#name, "making", summary, example, false, {__VA_ARGS__, DTYPE_AND_DEVICE}},               \
        .infer = infer_filled, .run = (function), .is_view = true, .is_constant = true,            \
    }
/* clang-format on */

FILLING(zeros, run_zeros, "All zeros, float64 by default.", "vn.zeros({2, 3}, \"int8\")",
        NEW_SHAPE);
FILLING(ones, run_ones, "All ones, float64 by default.", "vn.ones{3}", NEW_SHAPE);
FILLING(full, run_full, "One value everywhere, by default in the dtype that `vn.tensor` gives it.",
        "vn.full({3}, 2.5)", NEW_SHAPE, VALUE);
FILLING(zeros_like, run_zeros, "Zeros with the shape of x, and by default its dtype and device.",
        "vn.zeros_like{1, 2}", LIKE);
FILLING(ones_like, run_ones, "Ones with the shape of x, and by default its dtype and device.",
        "vn.ones_like{1, 2}", LIKE);
FILLING(full_like, run_full, "One value with the shape of x, and by default its dtype and device.",
        "vn.full_like({1, 2}, 7)", LIKE, VALUE);

vn_status vn_call_generate(vn_call *call, int device_at, vn_dtype value_dtype,
                           vn_generator generator, const void *context, vn_tensor **out,
                           vn_error *err) {
    const vn_device *device = NULL;
    vn_tensor *x = NULL;
    VN_TRY(find_device(call, device_at, &device, err));
    VN_TRY(vn_tensor_new(&vn_cpu_device, call->dtype, &call->shape, &x, err));
    vn_host_generate(x, value_dtype, generator, context);
    return vn_tensor_deliver(x, device, out, err);
}

typedef struct diagonal {
    int64_t columns, offset;
} diagonal;

static void generate_identity(const void *context, int64_t start, int64_t count, void *values) {
    const diagonal d = *(const diagonal *)context;
    for (int64_t i = 0; i < count; i++) {
        ((uint8_t *)values)[i] = (start + i) % d.columns - (start + i) / d.columns == d.offset;
    }
}

static vn_status run_eye(vn_call *call, vn_tensor **out, vn_error *err) {
    const int64_t rows = call->arguments[0].integer, columns = vn_call_integer(call, 1, rows);
    call->shape = (vn_shape){2, {rows, columns}};
    call->dtype = vn_call_dtype(call, 2, VN_FLOAT64);
    const diagonal d = {columns, vn_call_integer(call, 4, 0)};
    return vn_call_generate(call, 3, VN_BOOL, generate_identity, &d, out, err);
}

const vn_op vn_op_eye = {
    {"eye", "making",
     "An n by m matrix with ones on its diagonal, or on the one `k` places above it; float64 by "
     "default.",
     "vn.eye(2)",
     .parameters = {{"n", VN_TYPE_INTEGER},
                    {"m", VN_TYPE_INTEGER, VN_OPTIONAL},
                    DTYPE_AND_DEVICE,
                    {"k", VN_TYPE_INTEGER, VN_NAMED}}},
    .run = run_eye,
};
