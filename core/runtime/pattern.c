/* Tensors of test values: a window onto the stream of a pattern. */
#include "runtime/pattern.h"

#include <math.h>
#include <string.h>

#include "cpu/host.h"
#include "tensor/transfer.h"

enum { CHUNK = 128 };

typedef struct filling {
    vn_stream stream;
    const vn_window *window;
    const vn_tensor *x;
} filling;

/* Finds where `count` elements from the one at `start` lie in the stream, and which are live.
 * The sums are unsigned so that a window from a damaged replay string only wraps. */
static void locate(const filling *f, int64_t start, int count, int64_t *positions, bool *live) {
    const vn_window *window = f->window;
    const vn_shape *shape = &f->x->shape;
    for (int i = 0; i < count; i++) {
        positions[i] = start + i;
        live[i] = !window;
        if (!window) continue;
        uint64_t position = (uint64_t)window->start;
        int64_t rest = start + i;
        for (int axis = shape->rank - 1; axis >= 0; rest /= shape->sides[axis--]) {
            position += (uint64_t)(rest % shape->sides[axis]) * (uint64_t)window->strides[axis];
        }
        positions[i] = (int64_t)position;
        for (int64_t k = 0; k < window->live_count && !live[i]; k++) {
            live[i] =
                positions[i] >= window->live[2 * k] && positions[i] <= window->live[2 * k + 1];
        }
    }
}

/* A cast would make a signalling NaN quiet. */
static void store_nan(double value, vn_dtype part, char *element) {
    const int width = 8 * (int)vn_dtype_size(part), stored = vn_dtypes[part].precision - 1;
    if (!vn_dtypes[part].has_infinity) return; /* it has no payloads */
    uint64_t wide = 0;
    memcpy(&wide, &value, sizeof wide);
    const uint64_t payload = wide << 12 >> (64 - stored);
    if (payload == 0) return; /* the cast's own NaN stays */
    const uint64_t exponent = ((UINT64_C(1) << (width - 1 - stored)) - 1) << stored;
    const uint64_t narrow = wide >> 63 << (width - 1) | exponent | payload;
    vn_host_cast(element, vn_dtype_of(VN_KIND_UNSIGNED, vn_dtype_size(part)), &narrow, VN_UINT64,
                 1);
}

static void fill_reals(const filling *f, const int64_t *positions, const bool *live, int count,
                       char *elements) {
    const vn_dtype part = f->stream.part;
    const int parts = vn_dtype_is_complex(f->x->dtype) ? 2 : 1;
    double values[2 * CHUNK] = {0};
    for (int i = 0; i < count * parts; i++) {
        const int element = i >> (parts - 1), which = i & (parts - 1);
        values[i] = live[element] ? vn_stream_real(&f->stream, positions[element], which)
                    : which       ? f->window->fill.im
                                  : f->window->fill.re;
    }
    vn_host_cast(elements, part, values, VN_FLOAT64, (int64_t)count * parts);
    for (int i = 0; i < count * parts; i++) {
        if (isnan(values[i])) store_nan(values[i], part, elements + i * vn_dtype_size(part));
    }
}

static void fill_integers(const filling *f, const int64_t *positions, const bool *live, int count,
                          char *elements) {
    uint64_t values[CHUNK] = {0};
    for (int i = 0; i < count; i++) {
        values[i] = live[i] ? vn_stream_integer(&f->stream, positions[i])
                            : (uint64_t)f->window->fill.integer;
    }
    vn_host_cast(elements, f->x->dtype, values, VN_UINT64, count);
}

static void generate(const void *context, int64_t start, int64_t count, void *values) {
    const filling *f = context;
    for (int64_t done = 0; done < count; done += CHUNK) {
        const int length = (int)vn_min(CHUNK, count - done);
        int64_t positions[CHUNK];
        bool live[CHUNK];
        locate(f, start + done, length, positions, live);
        char *elements = (char *)values + done * (int64_t)vn_dtype_size(f->x->dtype);
        (vn_dtype_is_floating(f->x->dtype) ? fill_reals : fill_integers)(f, positions, live, length,
                                                                         elements);
    }
}

static vn_status check_pattern(const vn_pattern *pattern, vn_dtype dtype, vn_error *err) {
    VN_TRY(vn_dtype_check(dtype, err));
    if ((unsigned)pattern->kind >= VN_PATTERN_COUNT) {
        return VN_FAIL(err, VN_ERROR_VALUE, "there is no pattern %d", (int)pattern->kind);
    }
    const int64_t low = pattern->low.integer, high = pattern->high.integer;
    const bool is_range = vn_dtype_is_floating(dtype) ? pattern->low.re <= pattern->high.re
                          : dtype == VN_UINT64        ? (uint64_t)low <= (uint64_t)high
                                                      : low <= high && vn_dtype_holds(dtype, low) &&
                                                     vn_dtype_holds(dtype, high);
    if (is_range) return VN_OK;
    return VN_FAIL(err, VN_ERROR_VALUE, "low and high are not a range of %s", vn_dtype_name(dtype));
}

vn_status vn_random_pattern(const vn_pattern *pattern, const vn_window *window,
                            const vn_random_request *request, vn_tensor **out, vn_error *err) {
    *out = NULL;
    VN_TRY(check_pattern(pattern, request->dtype, err));
    const vn_device *device = NULL;
    vn_tensor *x = NULL;
    VN_TRY(vn_device_find(request->device, &device, err));
    VN_TRY(vn_tensor_new(&vn_cpu_device, request->dtype, &request->shape, &x, err));
    const bits traits = bits_at((vn_random){pattern->seed, 3}, 0);
    filling f = {{*pattern, vn_dtypes[x->dtype].part, traits}, window, x};
    if (vn_dtype_is_floating(x->dtype)) vn_stream_prepare_real(&f.stream);
    vn_host_generate(x, x->dtype, generate, &f);
    return vn_tensor_deliver(x, device, out, err);
}
