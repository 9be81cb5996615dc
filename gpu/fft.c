/* Transforms by cuFFT, up to three axes at a time. Axes that are not the last are moved there and
 * back. Plans are kept, and take their work area from the pool. */
#include <cufft.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

enum { MOST_AXES = 3, MOST_PLANS = 32 };

typedef struct problem {
    long long type, rank, sides[MOST_AXES], batch; /* one type, so that there is no padding */
} problem;

typedef struct plan {
    problem problem;
    cufftHandle handle;
    size_t work_bytes;
} plan;

struct vn_gpu_plans {
    int count;
    plan recent[MOST_PLANS]; /* the last used is first */
};

static vn_status check(cufftResult result, const char *call, vn_error *err) {
    if (result == CUFFT_SUCCESS) return VN_OK;
    /* cuFFT also reports a lack of memory as an internal error, which so earns the second try. */
    const bool is_full = result == CUFFT_ALLOC_FAILED || result == CUFFT_INTERNAL_ERROR;
    char cause[48];
    snprintf(cause, sizeof cause, "cufftResult %d", (int)result);
    return vn_gpu_fail(is_full ? VN_ERROR_MEMORY : VN_ERROR_DEVICE, call,
                       result == CUFFT_ALLOC_FAILED ? "out of memory" : cause, err);
}
#define FFT(function, ...) check(function(__VA_ARGS__), #function, err)

/* A queued transform may still read the plan's tables. */
static vn_status drop_oldest(struct vn_gpu_plans *plans, vn_error *err) {
    VN_TRY(vn_gpu_check(cudaDeviceSynchronize(), "cudaDeviceSynchronize", err));
    return FFT(cufftDestroy, plans->recent[--plans->count].handle);
}

vn_status vn_gpu_forget_plans(vn_gpu *gpu, vn_error *err) {
    while (gpu->plans && gpu->plans->count > 0) VN_TRY(drop_oldest(gpu->plans, err));
    return VN_OK;
}

static vn_status make_plan(problem p, plan *out, vn_error *err) {
    *out = (plan){p};
    VN_TRY(FFT(cufftCreate, &out->handle));
    vn_status status = FFT(cufftSetAutoAllocation, out->handle, 0);
    if (status == VN_OK) {
        status = FFT(cufftMakePlanMany64, out->handle, (int)p.rank, p.sides, NULL, 1, 0, NULL, 1, 0,
                     (cufftType)p.type, p.batch, &out->work_bytes);
    }
    if (status != VN_OK) VN_TRY(FFT(cufftDestroy, out->handle));
    return status;
}

static vn_status find_plan(vn_gpu *gpu, const problem *p, plan *out, vn_error *err) {
    if (!gpu->plans) gpu->plans = calloc(1, sizeof *gpu->plans);
    struct vn_gpu_plans *plans = gpu->plans;
    if (!plans) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for the table of FFT plans");
    int at = 0;
    while (at < plans->count && memcmp(&plans->recent[at].problem, p, sizeof *p) != 0) at++;
    if (at < plans->count) {
        *out = plans->recent[at];
    } else {
        if (plans->count == MOST_PLANS) VN_TRY(drop_oldest(plans, err));
        VN_TRY(make_plan(*p, out, err));
        at = plans->count++;
    }
    memmove(&plans->recent[1], &plans->recent[0], (size_t)at * sizeof *out);
    plans->recent[0] = *out;
    return VN_OK;
}

/* Complex to complex, which leaves `from` as it was unless it is `to`. */
static vn_status execute(vn_scratch *s, const problem *p, void *to, void *from, bool inverse,
                         vn_error *err) {
    plan found;
    VN_TRY(find_plan(s->gpu, p, &found, err));
    if (found.work_bytes > 0) {
        void *work = NULL;
        VN_TRY(vn_scratch_bytes(s, (int64_t)found.work_bytes, &work, err));
        VN_TRY(FFT(cufftSetWorkArea, found.handle, work));
    }
    const int direction = inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    if (p->type == CUFFT_C2C) return FFT(cufftExecC2C, found.handle, from, to, direction);
    return FFT(cufftExecZ2Z, found.handle, from, to, direction);
}

/* Transforms x over one to three axes into `out`, which may be x. */
static vn_status transform(vn_scratch *s, const vn_tensor *out, const vn_tensor *x, uint32_t axes,
                           bool inverse, vn_error *err) {
    problem p = {.type = out->dtype == VN_COMPLEX64 ? CUFFT_C2C : CUFFT_Z2Z, .batch = 1};
    int order[VN_MAX_RANK], others = 0;
    const int first = out->shape.rank - __builtin_popcount(axes);
    for (int axis = 0; axis < out->shape.rank; axis++) {
        if (axes >> axis & 1) {
            order[first + p.rank] = axis;
            p.sides[p.rank++] = out->shape.sides[axis];
        } else {
            order[others++] = axis;
            p.batch *= out->shape.sides[axis];
        }
    }
    const vn_tensor to = vn_gpu_permuted(out, order), from = vn_gpu_permuted(x, order);
    vn_tensor work = to;
    const bool moves = !vn_gpu_is_dense(&to);
    if (moves) VN_TRY(vn_scratch_tensor(s, to.dtype, &to.shape, &work, err));
    const bool is_ready = from.dtype == to.dtype && vn_gpu_is_dense(&from);
    if (!is_ready) VN_TRY(vn_gpu_write(s, &work, &from, err));
    VN_TRY(execute(s, &p, work.data, is_ready ? from.data : work.data, inverse, err));
    return moves ? vn_gpu_write(s, &to, &work, err) : VN_OK;
}

static vn_status divide(vn_gpu *gpu, const vn_tensor *x, double divisor, vn_error *err) {
    const int64_t size = vn_gpu_size(x) / 2, sizes[VN_WALK_OPERANDS] = {size, size};
    vn_map_arguments a = {.data = {x->data, x->data}, .divisor = divisor};
    vn_walk_add(&a.packs, 2 * x->size, sizes);
    vn_walk_finish(&a.packs);
    const vn_variant variant = {VN_FAMILY_SCALE, .from = vn_dtypes[x->dtype].part};
    return vn_gpu_launch_map(gpu, variant, &a, sizes, err);
}

vn_status vn_gpu_fft(vn_scratch *s, const vn_task *task, vn_error *err) {
    const vn_tensor *x = task->inputs[0], *out = task->output;
    uint32_t group = 0;
    for (int axis = VN_MAX_RANK - 1; axis >= 0; axis--) {
        if (task->fft.axes >> axis & 1 && out->shape.sides[axis] > 1) group |= UINT32_C(1) << axis;
        if (!group || (axis > 0 && __builtin_popcount(group) < MOST_AXES)) continue;
        VN_TRY(transform(s, out, x, group, task->fft.inverse, err));
        vn_scratch_close(s);
        x = out;
        group = 0;
    }
    if (x != out) VN_TRY(vn_gpu_write(s, out, x, err));
    return task->fft.divisor == 1 ? VN_OK : divide(s->gpu, out, task->fft.divisor, err);
}
