/* Random tensors from Philox4x32-10, with one block of 128 bits for each element. */
#include "vernier/random.h"

#include <inttypes.h>
#include <math.h>

#include "cpu/host.h"
#include "tensor/philox.h"
#include "tensor/transfer.h"

typedef struct draw {
    vn_random random;
    int parts;              /* 2 for a complex dtype */
    double first, second;   /* low and high, or mean and deviation */
    double lowest, highest; /* the values of the dtype that a uniform draw is kept between */
    uint64_t low, span;     /* integers: span is high - low */
} draw;

static void generate_uniform(const void *context, int64_t start, int64_t count, void *values) {
    const draw d = *(const draw *)context;
    double *out = values;
    vn_host_draw(false, d.random, start, count, d.parts, out);
    for (int64_t i = 0; i < count * d.parts; i++) {
        const double u = out[i],
                     value = d.first * (1 - u) + d.second * u; /* high - low may overflow */
        out[i] = value < d.lowest ? d.lowest : value > d.highest ? d.highest : value;
    }
}

static void generate_normal(const void *context, int64_t start, int64_t count, void *values) {
    const draw d = *(const draw *)context;
    double *out = values;
    vn_host_draw(true, d.random, start, count, d.parts, out);
    for (int64_t i = 0; i < count * d.parts; i++) out[i] = d.first + d.second * out[i];
}

static void generate_integers(const void *context, int64_t start, int64_t count, void *values) {
    const draw *d = context;
    uint64_t *out = values;
    for (int64_t i = 0; i < count; i++) {
        out[i] = d->low + integer_up_to(bits_at(d->random, start + i), d->span);
    }
}

static vn_status run_draw(vn_random *random, const vn_random_request *request,
                          vn_generator generate, draw *d, vn_tensor **out, vn_error *err) {
    const vn_device *device = NULL;
    vn_tensor *x = NULL;
    VN_TRY(vn_device_find(request->device, &device, err));
    VN_TRY(vn_tensor_new(&vn_cpu_device, request->dtype, &request->shape, &x, err));
    d->random = *random;
    d->parts = vn_dtype_is_complex(x->dtype) ? 2 : 1;
    vn_host_generate(x, vn_dtype_is_floating(x->dtype) ? vn_dtype_widest(x->dtype) : VN_UINT64,
                     generate, d);
    VN_TRY(vn_tensor_deliver(x, device, out, err));
    random->draws++;
    return VN_OK;
}

static vn_status check_floating(vn_dtype dtype, vn_error *err) {
    VN_TRY(vn_dtype_check(dtype, err));
    if (vn_dtype_is_floating(dtype)) return VN_OK;
    return VN_FAIL(err, VN_ERROR_TYPE, "the dtype must be floating, not %s", vn_dtype_name(dtype));
}

/* The gap between the values of `dtype` around x. */
static double spacing(double x, vn_dtype dtype) {
    const vn_dtype_info *info = &vn_dtypes[dtype];
    const int lowest = info->min_exponent;
    return ldexp(1, (int)vn_max(x == 0 ? lowest : ilogb(x), lowest) + 1 - info->precision);
}

vn_status vn_random_uniform(vn_random *random, const vn_random_request *request, double low,
                            double high, vn_tensor **out, vn_error *err) {
    *out = NULL;
    const vn_dtype dtype = request->dtype;
    VN_TRY(check_floating(dtype, err));
    const vn_dtype_info *info = &vn_dtypes[dtype];
    const double largest = info->largest;
    if (!(low >= -largest && low < high && high <= largest)) {
        return VN_FAIL(err, VN_ERROR_VALUE,
                       "low must be below high and both finite in %s, but they are %g and %g",
                       info->name, low, high);
    }
    const double under = nextafter(high, -INFINITY);
    const double low_gap = spacing(low, dtype), high_gap = spacing(under, dtype);
    draw d = {
        .first = low,
        .second = high,
        .lowest = info->has_zero || low > 0 ? ceil(low / low_gap) * low_gap
                                            : ldexp(1, info->min_exponent),
        .highest = floor(under / high_gap) * high_gap,
    };
    if (d.lowest > d.highest) {
        return VN_FAIL(err, VN_ERROR_VALUE, "%s has no value from %.17g up to %.17g", info->name,
                       low, high);
    }
    return run_draw(random, request, generate_uniform, &d, out, err);
}

vn_status vn_random_normal(vn_random *random, const vn_random_request *request, double mean,
                           double deviation, vn_tensor **out, vn_error *err) {
    *out = NULL;
    VN_TRY(check_floating(request->dtype, err));
    if (!isfinite(mean) || !isfinite(deviation) || deviation < 0) {
        return VN_FAIL(err, VN_ERROR_VALUE,
                       "mean and std must be finite and std not negative, but they are %g and %g",
                       mean, deviation);
    }
    draw d = {.first = mean, .second = deviation};
    return run_draw(random, request, generate_normal, &d, out, err);
}

static vn_status check_end(const int64_t *end, vn_dtype dtype, vn_error *err) {
    if (!end || dtype == VN_UINT64 || vn_dtype_holds(dtype, *end)) return VN_OK;
    return VN_FAIL(err, VN_ERROR_VALUE, "%" PRId64 " does not fit %s", *end, vn_dtype_name(dtype));
}

vn_status vn_random_integers(vn_random *random, const vn_random_request *request,
                             const int64_t *low, const int64_t *high, vn_tensor **out,
                             vn_error *err) {
    *out = NULL;
    const vn_dtype dtype = request->dtype;
    VN_TRY(vn_dtype_check(dtype, err));
    if (vn_dtype_is_floating(dtype)) {
        return VN_FAIL(err, VN_ERROR_TYPE, "the dtype must be an integer type or bool, not %s",
                       vn_dtype_name(dtype));
    }
    VN_TRY(check_end(low, dtype, err));
    VN_TRY(check_end(high, dtype, err));
    const int64_t first = low ? *low : vn_dtype_lowest(dtype);
    const int64_t last = high ? *high : (int64_t)vn_dtype_highest(dtype);
    if (dtype == VN_UINT64 ? (uint64_t)first > (uint64_t)last : first > last) {
        return VN_FAIL(err, VN_ERROR_VALUE, "low %" PRId64 " is above high %" PRId64 " in %s",
                       first, last, vn_dtype_name(dtype));
    }
    draw d = {.low = (uint64_t)first, .span = (uint64_t)last - (uint64_t)first};
    return run_draw(random, request, generate_integers, &d, out, err);
}

vn_status vn_random_permutation(vn_random *random, int64_t count, int origin, vn_tensor **out,
                                vn_error *err) {
    *out = NULL;
    VN_TRY(vn_tensor_new(&vn_cpu_device, VN_INT64, &(vn_shape){1, {count}}, out, err));
    int64_t *items = (int64_t *)(*out)->data;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t other = integer_up_to(bits_at(*random, i), (uint64_t)i);
        if (other != (uint64_t)i) items[i] = items[other];
        items[other] = i + origin;
    }
    random->draws++;
    return VN_OK;
}
