/* The error model of each thread, and the figures that follow from it. docs/internals/reference.md
 * gives their sources. */
#include "reference/model.h"

#include "tensor/threads.h"

enum {
    WORK_PER_THREAD = 100000, /* less than this is done before another thread has woken */
    TENSOR_CORES = VN_ARITHMETIC_TENSOR_CORE | VN_ARITHMETIC_TF32,
};

/* A term that is added alone loses 2^-24 as it is aligned, and its sum 2^-23 as it is truncated. */
#define TENSOR_CORE_UNIT (0x1p-24 + 0x1p-23)
#define FLOAT8_TENSOR_CORE_UNIT (0x1p-13 + 0x1p-13)
#define TF32_TRUNCATION 0x1p-10

_Thread_local vn_error_model vn_model = {.ulps = 2};
static _Thread_local int64_t work_done;
static vn_precision formats[VN_DTYPE_COUNT];

__attribute__((constructor)) static void describe_formats(void) {
    for (int dtype = 0; dtype < VN_DTYPE_COUNT; dtype++) {
        if (!vn_dtype_is_floating(dtype)) continue;
        const vn_dtype_info *info = &vn_dtypes[dtype];
        const double unit = ldexp(1, -info->precision), normal = ldexp(1, info->min_exponent);
        formats[dtype] =
            (vn_precision){unit, 2 * unit * normal, normal, info->largest, 0, INFINITY};
    }
}

vn_error_model vn_reference_model(void) { return vn_model; }

void vn_reference_set_model(vn_error_model model) {
    const bool is_real =
        vn_dtype_describe(model.accumulator) && vn_dtype_kind(model.accumulator) == VN_KIND_REAL;
    if (!is_real) model.accumulator = VN_BOOL;
    if (!(model.ulps >= 0)) model.ulps = vn_model.ulps;
    vn_model = model;
}

double vn_reference_allow_ulps(double ulps) {
    const double previous = vn_model.ulps;
    if (ulps >= 0) vn_model.ulps = ulps;
    return previous;
}

bool vn_has_fast_math(vn_dtype dtype) {
    return vn_model.arithmetic & VN_ARITHMETIC_FAST_MATH && vn_dtypes[dtype].part != VN_FLOAT64;
}

vn_precision vn_precision_of(vn_dtype dtype) {
    vn_precision p = formats[dtype];
    const vn_error_model *model = &vn_model;
    if ((model->arithmetic | model->excuses) == 0 || !vn_dtype_is_floating(dtype)) return p;
    if (model->arithmetic & VN_ARITHMETIC_FLUSH_TO_ZERO || vn_has_fast_math(dtype) ||
        model->excuses & (VN_EXCUSE_SUBNORMAL | VN_EXCUSE_EXTREME)) {
        p.tiny = p.flushed = p.least_normal;
    }
    if (model->excuses & VN_EXCUSE_EXTREME) {
        p.flushed = sqrt(p.least_normal);
        p.excused = sqrt(p.largest);
    }
    return p;
}

vn_precision vn_sum_precision(vn_dtype dtype) {
    vn_precision p = vn_precision_of(vn_dtype_arithmetic(dtype));
    if (vn_dtypes[dtype].part != VN_FLOAT64) {
        if (vn_model.arithmetic & TENSOR_CORES) p.unit = TENSOR_CORE_UNIT;
        if (vn_model.arithmetic & VN_ARITHMETIC_TENSOR_CORE_FLOAT8)
            p.unit = FLOAT8_TENSOR_CORE_UNIT;
    }
    if (vn_model.accumulator == VN_BOOL) return p;
    const vn_precision narrow = vn_precision_of(vn_model.accumulator);
    if (narrow.unit <= formats[vn_dtype_arithmetic(dtype)].unit) return p;
    p.unit += narrow.unit;
    p.tiny = fmax(p.tiny, narrow.tiny);
    p.largest = fmin(p.largest, narrow.largest);
    return p;
}

double vn_factor_truncation(vn_dtype dtype) {
    const bool is_tf32 = vn_model.arithmetic & VN_ARITHMETIC_TF32;
    return is_tf32 && vn_dtypes[dtype].part == VN_FLOAT32 ? TF32_TRUNCATION : 0;
}

/* Where gamma fails, this is the (1 + u)^n - 1 that it stands for. */
long double vn_gamma(long double count, long double unit) {
    const long double plain = count * unit;
    return plain < 0.5L ? plain / (1 - plain) : expm1l(plain);
}

long double vn_roundings(long double count, vn_dtype dtype) {
    return vn_gamma(count, formats[dtype].unit);
}

int64_t vn_reference_work(void) { return work_done; }
void vn_reference_count_work(int64_t work) { work_done += work; }

typedef struct sharing {
    vn_reference_job job;
    const void *context;
    int64_t count, piece;
    vn_error_model model;
    _Atomic int64_t *wide;
} sharing;

static void run_pieces(const void *context, int64_t first, int64_t end, int worker) {
    const sharing *s = context;
    if (worker > 0) vn_model = s->model;
    int64_t wide = 0;
    for (int64_t begin = first * s->piece; begin < end * s->piece; begin += s->piece)
        wide += s->job(s->context, begin, vn_min(begin + s->piece, s->count));
    if (wide > 0) *s->wide += wide;
}

int64_t vn_reference_parallel(int64_t count, int64_t piece, int64_t item_work, vn_reference_job job,
                              const void *context) {
    const int64_t pieces = (count + piece - 1) / piece;
    const int64_t useful = vn_min(pieces, count * item_work / WORK_PER_THREAD);
    _Atomic int64_t wide = 0;
    const sharing s = {job, context, count, piece, vn_model, &wide};
    if (useful < 2) {
        run_pieces(&s, 0, pieces, 0);
    } else {
        vn_host_parallel((int)vn_min(useful, vn_host_threads()), pieces, run_pieces, &s);
    }
    work_done += count * item_work + wide * VN_WIDE_WORK;
    return wide;
}
