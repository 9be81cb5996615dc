/* arange and linspace. Whole numbers are stepped exactly, in 128 bits, and others in double. */
#include <inttypes.h>
#include <math.h>

#include "ops/making.h"

typedef __int128_t wide;

enum { DTYPE_AT = 3, DEVICE_AT = 4 };

/* An end or a step as the caller gave it. */
typedef struct number {
    double real;
    wide whole;
    bool is_integer; /* it was given as one */
    bool is_whole;   /* `whole` holds it */
} number;

static vn_status read_number(const vn_call *call, int parameter, int otherwise, number *out,
                             vn_error *err) {
    const vn_scalar given = vn_call_has(call, parameter) ? call->arguments[parameter].scalar
                                                         : (vn_scalar){VN_KIND_SIGNED, otherwise};
    VN_TRY(vn_scalar_store(given, VN_FLOAT64, &out->real, err));
    if (!isfinite(out->real)) {
        return VN_FAIL(err, VN_ERROR_VALUE, "the ends and the step must be finite, not %g",
                       out->real);
    }
    out->is_integer = given.kind != VN_KIND_REAL;
    out->is_whole = out->is_integer || (out->real == trunc(out->real) && fabs(out->real) <= 0x1p64);
    out->whole = given.kind == VN_KIND_UNSIGNED ? (wide)(uint64_t)given.integer
                 : out->is_integer              ? given.integer
                 : out->is_whole                ? (wide)out->real
                                                : 0;
    return VN_OK;
}

/* Lua holds a uint64 from 2^63 on as a negative integer. */
static void unwrap(number *x) {
    if (!x->is_integer || x->whole >= 0) return;
    x->whole += (wide)1 << 64;
    x->real = (double)x->whole;
}

/* Element i is start + floor(i * rise / run). */
typedef struct whole_steps {
    wide start, rise, run;
} whole_steps;

static wide whole_at(const whole_steps *p, int64_t i) {
    const wide climbed = i * p->rise;
    return p->start + (p->run == 1 ? climbed : climbed / p->run - (climbed % p->run < 0));
}

static void generate_wholes(const void *context, int64_t start, int64_t count, void *values) {
    const whole_steps p = *(const whole_steps *)context;
    uint64_t *out = values;
    if (p.run == 1) { /* the same low bits, in a form that is vectorised */
        for (int64_t i = 0; i < count; i++)
            out[i] = (uint64_t)p.start + (uint64_t)(start + i) * (uint64_t)p.rise;
    } else {
        for (int64_t i = 0; i < count; i++) out[i] = (uint64_t)whole_at(&p, start + i);
    }
}

static vn_status refuse(const vn_call *call, wide value, vn_error *err) {
    return VN_FAIL(err, VN_ERROR_VALUE, "%.0Lf does not fit %s", (long double)value,
                   vn_dtype_name(call->dtype));
}

static vn_status run_wholes(vn_call *call, const whole_steps *p, vn_tensor **out, vn_error *err) {
    VN_TRY(vn_shape_check(&call->shape, false, err));
    const int64_t count = call->shape.sides[0];
    const wide last = whole_at(p, vn_max(count - 1, 0));
    const wide least = last < p->start ? last : p->start, most = last < p->start ? p->start : last;
    const vn_dtype carrier = most > INT64_MAX ? VN_UINT64 : VN_INT64;
    const vn_dtype range = vn_dtype_is_integer(call->dtype) ? call->dtype : carrier;
    if (count > 0 && least < vn_dtype_lowest(range)) return refuse(call, least, err);
    if (count > 0 && most > vn_dtype_highest(range)) return refuse(call, most, err);
    return vn_call_generate(call, DEVICE_AT, carrier, generate_wholes, p, out, err);
}

/* Element i is start + i * step, except that element `last_at` is `last`. */
typedef struct real_steps {
    double start, step;
    int64_t last_at;
    double last;
    bool floors;
} real_steps;

static void generate_reals(const void *context, int64_t start, int64_t count, void *values) {
    const real_steps p = *(const real_steps *)context;
    for (int64_t i = 0; i < count; i++) {
        const double steps = (double)(start + i);
        double value = p.start + steps * p.step;
        if (isinf(value)) value = 2 * (p.start / 2 + steps * (p.step / 2));
        if (start + i == p.last_at) value = p.last;
        ((double *)values)[i] = p.floors ? floor(value) : value;
    }
}

/* The ends show whether an integer dtype can hold every element, and whether double can. */
static vn_status run_reals(vn_call *call, const real_steps *p, vn_tensor **out, vn_error *err) {
    VN_TRY(vn_shape_check(&call->shape, false, err));
    const int64_t count = call->shape.sides[0];
    for (int end = 0; end < 2 && count > 0; end++) {
        vn_scalar value = {.kind = VN_KIND_REAL};
        vn_element element;
        generate_reals(p, end * (count - 1), 1, &value.re);
        VN_TRY(vn_scalar_store(value, call->dtype, &element, err));
        if (vn_dtype_is_integer(call->dtype) && fabs(value.re) >= 0x1p53) {
            return VN_FAIL(err, VN_ERROR_VALUE,
                           "%s values from 2^53 on need whole ends and a whole step",
                           vn_dtype_name(call->dtype));
        }
    }
    return vn_call_generate(call, DEVICE_AT, VN_FLOAT64, generate_reals, p, out, err);
}

static int64_t count_real_steps(double start, double stop, double step) {
    const double span = stop - start;
    const double steps = isinf(span) ? stop / step - start / step : span / step;
    if (steps == 0) return span != 0 && !signbit(steps); /* the quotient may underflow */
    return steps < 0 ? 0 : steps < 0x1p62 ? (int64_t)ceil(steps) : INT64_MAX;
}

static int64_t count_whole_steps(wide start, wide stop, wide step) {
    const wide steps = (stop - start + step - (step > 0 ? 1 : -1)) / step;
    return steps < 0 ? 0 : steps < INT64_MAX ? (int64_t)steps : INT64_MAX;
}

static vn_status run_arange(vn_call *call, vn_tensor **out, vn_error *err) {
    number start, stop, step;
    const bool has_stop = vn_call_has(call, 1);
    VN_TRY(read_number(call, !has_stop, 0, &start, err));
    VN_TRY(read_number(call, has_stop, 0, &stop, err));
    VN_TRY(read_number(call, 2, 1, &step, err));
    if (step.real == 0) return VN_FAIL(err, VN_ERROR_VALUE, "the step must not be 0");
    const bool all_integers = start.is_integer && stop.is_integer && step.is_integer;
    call->dtype = vn_call_dtype(call, DTYPE_AT, all_integers ? VN_INT64 : VN_FLOAT64);
    if (call->dtype == VN_UINT64) { /* but counting down to 0 stops at a true -1 */
        if (step.real > 0 || start.whole < 0) unwrap(&stop);
        if (step.real > 0 && start.whole < 0 && stop.whole <= INT64_MAX)
            return refuse(call, start.whole, err);
        unwrap(&start);
    }
    const bool all_whole = start.is_whole && stop.is_whole && step.is_whole;
    const int64_t count = all_whole ? count_whole_steps(start.whole, stop.whole, step.whole)
                                    : count_real_steps(start.real, stop.real, step.real);
    call->shape = (vn_shape){1, {count}};
    if (all_integers || (start.is_whole && step.is_whole && vn_dtype_is_integer(call->dtype))) {
        return run_wholes(call, &(whole_steps){start.whole, step.whole, 1}, out, err);
    }
    return run_reals(call, &(real_steps){start.real, step.real, .last_at = -1}, out, err);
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

static vn_status run_linspace(vn_call *call, vn_tensor **out, vn_error *err) {
    const int64_t count = call->arguments[2].integer;
    if (count < 0) return VN_FAIL(err, VN_ERROR_VALUE, "count %" PRId64 " is negative", count);
    number first, last;
    VN_TRY(read_number(call, 0, 0, &first, err));
    VN_TRY(read_number(call, 1, 0, &last, err));
    call->dtype = vn_call_dtype(call, DTYPE_AT, VN_FLOAT64);
    call->shape = (vn_shape){1, {count}};
    if (call->dtype == VN_UINT64) {
        unwrap(&first);
        unwrap(&last);
    }
    const bool has_endpoint = !vn_call_has(call, 5) || vn_call_flag(call, 5);
    const int64_t gaps = count - has_endpoint;
    const bool floors = vn_dtype_is_integer(call->dtype);
    if (floors && first.is_whole && last.is_whole) {
        return run_wholes(
            call, &(whole_steps){first.whole, last.whole - first.whole, vn_max(gaps, 1)}, out, err);
    }
    const double span = last.real - first.real, parts = (double)gaps;
    const double step = gaps < 2      ? 0
                        : isinf(span) ? last.real / parts - first.real / parts
                                      : span / parts;
    return run_reals(call, &(real_steps){first.real, step, gaps > 0 ? gaps : -1, last.real, floors},
                     out, err);
}

const vn_op vn_op_linspace = {
    {"linspace", "making",
     "`count` evenly spaced values from `first` to `last`, which `endpoint = false` leaves out. An "
     "integer dtype rounds them down.",
     "vn.linspace(0, 1, 5)",
     .parameters = {{"first", VN_TYPE_SCALAR},
                    {"last", VN_TYPE_SCALAR},
                    {"count", VN_TYPE_INTEGER},
                    DTYPE_AND_DEVICE,
                    {"endpoint", VN_TYPE_BOOLEAN, VN_NAMED}}},
    .run = run_linspace,
};
