/* Ops that make tensors from numbers. */
#include <inttypes.h>
#include <math.h>

#include "cpu/host.h"
#include "ops/scope.h"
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
#define DTYPE_AND_DEVICE {"dtype", VN_TYPE_DTYPE, VN_OPTIONAL}, {"device", VN_TYPE_TEXT, VN_OPTIONAL}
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

static vn_status generate(vn_call *call, int device_at, vn_dtype value_dtype,
                          vn_generator generator, const void *context, vn_tensor **out,
                          vn_error *err) {
    const vn_device *device = NULL;
    vn_tensor *x = NULL;
    VN_TRY(find_device(call, device_at, &device, err));
    VN_TRY(vn_tensor_new(&vn_cpu_device, call->dtype, &call->shape, &x, err));
    vn_host_generate(x, value_dtype, generator, context);
    return vn_tensor_deliver(x, device, out, err);
}

static void generate_identity(const void *context, int64_t start, int64_t count, void *values) {
    const int64_t columns = *(const int64_t *)context;
    for (int64_t i = 0; i < count; i++) {
        ((uint8_t *)values)[i] = (start + i) / columns == (start + i) % columns;
    }
}

static vn_status run_eye(vn_call *call, vn_tensor **out, vn_error *err) {
    const int64_t rows = call->arguments[0].integer, columns = vn_call_integer(call, 1, rows);
    call->shape = (vn_shape){2, {rows, columns}};
    call->dtype = vn_call_dtype(call, 2, VN_FLOAT64);
    return generate(call, 3, VN_BOOL, generate_identity, &columns, out, err);
}

const vn_op vn_op_eye = {
    {"eye", "making", "An n by m matrix with ones on its diagonal, float64 by default.",
     "vn.eye(2)",
     .parameters = {{"n", VN_TYPE_INTEGER}, {"m", VN_TYPE_INTEGER, VN_OPTIONAL}, DTYPE_AND_DEVICE}},
    .run = run_eye,
};

/* Element i is start + i * step, except that element `last_at` is `last`. */
typedef struct progression {
    vn_scalar start, step;
    int64_t last_at;
    double last;
} progression;

static void generate_integers(const void *context, int64_t start, int64_t count, void *values) {
    const progression *p = context;
    for (int64_t i = 0; i < count; i++) {
        ((uint64_t *)values)[i] =
            (uint64_t)p->start.integer + (uint64_t)(start + i) * (uint64_t)p->step.integer;
    }
}

static void generate_reals(const void *context, int64_t start, int64_t count, void *values) {
    const progression *p = context;
    for (int64_t i = 0; i < count; i++) {
        const double steps = (double)(start + i);
        double value = p->start.re + steps * p->step.re;
        if (isinf(value)) value = 2 * (p->start.re / 2 + steps * (p->step.re / 2));
        ((double *)values)[i] = start + i == p->last_at ? p->last : value;
    }
}

static bool is_whole(vn_scalar value) {
    return value.kind != VN_KIND_REAL && value.kind != VN_KIND_COMPLEX;
}

/* Sets `re` of a finite real number, whichever way it was given. */
static vn_status take_real(vn_scalar *value, vn_error *err) {
    VN_TRY(vn_scalar_store(*value, VN_FLOAT64, &value->re, err));
    if (isfinite(value->re)) return VN_OK;
    return VN_FAIL(err, VN_ERROR_VALUE, "the ends and the step must be finite, not %g", value->re);
}

/* The ends show whether an integer dtype can hold every element. */
static vn_status run_progression(vn_call *call, const progression *p, vn_generator generator,
                                 vn_tensor **out, vn_error *err) {
    VN_TRY(vn_shape_check(&call->shape, false, err));
    const vn_dtype value_dtype = generator == generate_integers ? VN_INT64 : VN_FLOAT64;
    const int64_t count = call->shape.sides[0];
    for (int end = 0; end < 2 && count > 0; end++) {
        vn_element element;
        generator(p, end * (count - 1), 1, &element);
        VN_TRY(vn_scalar_store(vn_scalar_load(value_dtype, &element), call->dtype, &element, err));
    }
    return generate(call, 4, value_dtype, generator, p, out, err);
}

static int64_t count_steps(const progression *p, vn_scalar stop, bool whole) {
    if (!whole) {
        const double span = stop.re - p->start.re;
        const double steps =
            isinf(span) ? stop.re / p->step.re - p->start.re / p->step.re : span / p->step.re;
        if (steps == 0) return span != 0 && !signbit(steps); /* the quotient may underflow */
        return steps < 0 ? 0 : steps < 0x1p62 ? (int64_t)ceil(steps) : INT64_MAX;
    }
    const __int128_t span = (__int128_t)stop.integer - p->start.integer, step = p->step.integer;
    const __int128_t steps = (span + step - (step > 0 ? 1 : -1)) / step;
    return steps < 0 ? 0 : steps < INT64_MAX ? (int64_t)steps : INT64_MAX;
}

static vn_status run_arange(vn_call *call, vn_tensor **out, vn_error *err) {
    const vn_argument *arguments = call->arguments;
    progression p = {
        .start = vn_call_has(call, 1) ? arguments[0].scalar : zero,
        .step = vn_call_has(call, 2) ? arguments[2].scalar : one,
        .last_at = -1,
    };
    vn_scalar stop = arguments[vn_call_has(call, 1) ? 1 : 0].scalar;
    VN_TRY(take_real(&p.start, err));
    VN_TRY(take_real(&stop, err));
    VN_TRY(take_real(&p.step, err));
    if (p.step.re == 0) return VN_FAIL(err, VN_ERROR_VALUE, "the step must not be 0");
    const bool whole = is_whole(p.start) && is_whole(stop) && is_whole(p.step);
    call->dtype = vn_call_dtype(call, 3, whole ? VN_INT64 : VN_FLOAT64);
    call->shape = (vn_shape){1, {count_steps(&p, stop, whole)}};
    return run_progression(call, &p, whole ? generate_integers : generate_reals, out, err);
}

const vn_op vn_op_arange = {
    {"arange", "making",
     "From `start` up to but not including `stop`. With one number, from 0 up to it.",
     "vn.arange(1, 10, 3)",
     .parameters = {{"start", VN_TYPE_SCALAR},
                    {"stop", VN_TYPE_SCALAR, VN_OPTIONAL},
                    {"step", VN_TYPE_SCALAR, VN_OPTIONAL},
                    DTYPE_AND_DEVICE}},
    .run = run_arange,
};

static void generate_floors(const void *context, int64_t start, int64_t count, void *values) {
    generate_reals(context, start, count, values);
    for (int64_t i = 0; i < count; i++) ((double *)values)[i] = floor(((double *)values)[i]);
}

static vn_status run_linspace(vn_call *call, vn_tensor **out, vn_error *err) {
    const int64_t count = call->arguments[2].integer;
    if (count < 0) return VN_FAIL(err, VN_ERROR_VALUE, "count %" PRId64 " is negative", count);
    vn_scalar last = call->arguments[1].scalar;
    progression p = {.start = call->arguments[0].scalar, .last_at = count > 1 ? count - 1 : -1};
    VN_TRY(take_real(&p.start, err));
    VN_TRY(take_real(&last, err));
    const double gaps = (double)(count - 1), span = last.re - p.start.re;
    p.step.re = count < 3 ? 0 : isinf(span) ? last.re / gaps - p.start.re / gaps : span / gaps;
    p.last = last.re;
    call->dtype = vn_call_dtype(call, 3, VN_FLOAT64);
    call->shape = (vn_shape){1, {count}};
    const bool floors = vn_dtype_is_integer(call->dtype);
    return run_progression(call, &p, floors ? generate_floors : generate_reals, out, err);
}

const vn_op vn_op_linspace = {
    {"linspace", "making",
     "`count` evenly spaced values with both ends included. An integer dtype rounds them down.",
     "vn.linspace(0, 1, 5)",
     .parameters = {{"first", VN_TYPE_SCALAR},
                    {"last", VN_TYPE_SCALAR},
                    {"count", VN_TYPE_INTEGER},
                    DTYPE_AND_DEVICE}},
    .run = run_linspace,
};
