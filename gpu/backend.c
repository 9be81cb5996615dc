/* The plugin's face to the core: its devices, and the one door through which every call goes. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"
#include "tensor/plugin.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static vn_gpu *gpus;
static int gpu_count;

/* What a caller wants done: the fields that its action reads. */
typedef struct request {
    vn_gpu_kernel *kernel;
    const vn_task *task;
    const vn_tensor *x;
    const void *from;
    void *out;
    size_t bytes;
} request;

typedef vn_status (*action)(vn_scratch *s, const request *r, vn_error *err);

static vn_status attempt(vn_gpu *gpu, action act, const request *r, vn_error *err) {
    VN_TRY(vn_gpu_check_alive(err));
    VN_TRY(VN_CUDA(cudaSetDevice, gpu->device.index));
    gpu->is_used = true;
    vn_scratch s;
    s.gpu = gpu;
    s.count = 0;
    const vn_status status = act(&s, r, err);
    vn_scratch_close(&s);
    return status;
}

static vn_status make_room(vn_scratch *s, const request *r, vn_error *err) {
    (void)r;
    VN_TRY(vn_gpu_forget_plans(s->gpu, err));
    return vn_gpu_trim(s->gpu, err);
}

/* Whatever ran out of memory, be it cuBLAS or the loading of a kernel, gets a second try with the
 * caches emptied. If that fails too, the Lua module collects garbage and asks again. */
static vn_status perform(const vn_device *device, action act, const request *r, vn_error *err) {
    vn_gpu *gpu = &gpus[device->index];
    pthread_mutex_lock(&lock);
    vn_status status = attempt(gpu, act, r, err);
    if (status == VN_ERROR_MEMORY) {
        status = attempt(gpu, make_room, r, err);
        if (status == VN_OK) status = attempt(gpu, act, r, err);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static size_t element_size(vn_dtype dtype) { return vn_dtype_size(dtype); }

static vn_status do_allocate(vn_scratch *s, const request *r, vn_error *err) {
    return vn_gpu_allocate(s->gpu, r->bytes, r->out, err);
}

static vn_status allocate(const vn_device *device, size_t bytes, void **out, vn_error *err) {
    return perform(device, do_allocate, &(request){.bytes = bytes, .out = out}, err);
}

static void release(const vn_device *device, void *block, size_t bytes) {
    pthread_mutex_lock(&lock);
    vn_gpu_release(&gpus[device->index], block, bytes);
    pthread_mutex_unlock(&lock);
}

/* From pageable memory the copy returns once the bytes are staged, without waiting for the queue.
 */
static vn_status do_upload(vn_scratch *s, const request *r, vn_error *err) {
    (void)s;
    return VN_CUDA(cudaMemcpyAsync, r->x->data, r->from, (size_t)(r->x->size * vn_gpu_size(r->x)),
                   cudaMemcpyHostToDevice, NULL);
}

static vn_status upload(const vn_tensor *to, const void *from, vn_error *err) {
    return perform(vn_tensor_home(to), do_upload, &(request){.x = to, .from = from}, err);
}

static vn_status do_download(vn_scratch *s, const request *r, vn_error *err) {
    (void)s;
    return VN_CUDA(cudaMemcpy, r->out, r->x->data, (size_t)(r->x->size * vn_gpu_size(r->x)),
                   cudaMemcpyDeviceToHost);
}

static vn_status download(const vn_tensor *from, void *to, vn_error *err) {
    return perform(vn_tensor_home(from), do_download, &(request){.x = from, .out = to}, err);
}

static vn_status do_kernel(vn_scratch *s, const request *r, vn_error *err) {
    return r->kernel(s, r->task, err);
}

#define VN_FUSED_KERNEL(name, ...)
#define VN_REQUIRED_KERNEL(name, ...)                                                              \
    static vn_status run_##name(const vn_task *task, vn_error *err) {                              \
        const request r = {.kernel = vn_gpu_##name, .task = task};                                 \
        return perform(vn_tensor_home(task->output), do_kernel, &r, err);                          \
    }
#include "tensor/kernels.def"

static vn_status do_compare(vn_scratch *s, const request *r, vn_error *err) {
    return vn_gpu_compare(s, r->out, err);
}

static vn_status compare(vn_compare_task *task, vn_error *err) {
    return perform(vn_tensor_home(task->actual), do_compare, &(request){.out = task}, err);
}

static vn_status do_mean_magnitude(vn_scratch *s, const request *r, vn_error *err) {
    return vn_gpu_mean_magnitude(s, r->x, r->out, err);
}

static vn_status mean_magnitude(const vn_tensor *x, double *out, vn_error *err) {
    return perform(vn_tensor_home(x), do_mean_magnitude, &(request){.x = x, .out = out}, err);
}

static vn_status do_synchronize(vn_scratch *s, const request *r, vn_error *err) {
    (void)s, (void)r;
    return vn_gpu_check(cudaDeviceSynchronize(), "cudaDeviceSynchronize", err);
}

/* A GPU that was never used is left without a context. */
static vn_status synchronize(vn_error *err) {
    for (int i = 0; i < gpu_count; i++) {
        pthread_mutex_lock(&lock);
        const bool is_used = gpus[i].is_used;
        pthread_mutex_unlock(&lock);
        if (is_used) VN_TRY(perform(&gpus[i].device, do_synchronize, NULL, err));
    }
    return VN_OK;
}

static vn_status do_trim(vn_scratch *s, const request *r, vn_error *err) {
    (void)r;
    return vn_gpu_trim(s->gpu, err);
}

/* An error that sticks is reported by the next op. */
static void trim(void) {
    vn_error ignored;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < gpu_count; i++) {
        if (gpus[i].is_used && attempt(&gpus[i], do_trim, NULL, &ignored) != VN_OK) break;
    }
    pthread_mutex_unlock(&lock);
}

static const vn_backend backend = {
    .element_size = element_size,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .kernels =
        {
#define VN_FUSED_KERNEL(name, ...)
#define VN_REQUIRED_KERNEL(name, ...) [VN_KERNEL_##name] = run_##name,
#include "tensor/kernels.def"
        },
    .compare = compare,
    .mean_magnitude = mean_magnitude,
};

static const vn_device *device_at(int index) { return &gpus[index].device; }

static vn_status describe_gpu(vn_gpu *gpu, int index, vn_error *err) {
    snprintf(gpu->name, sizeof gpu->name, index == 0 ? "cuda" : "cuda:%d", index);
    gpu->device = (vn_device){&backend, index, gpu->name};
    int major = 0, minor = 0;
    VN_TRY(VN_CUDA(cudaDeviceGetAttribute, &major, cudaDevAttrComputeCapabilityMajor, index));
    VN_TRY(VN_CUDA(cudaDeviceGetAttribute, &minor, cudaDevAttrComputeCapabilityMinor, index));
    gpu->architecture = 10 * major + minor;
    VN_TRY(VN_CUDA(cudaDeviceGetAttribute, &gpu->most_blocks, cudaDevAttrMaxGridDimX, index));
    return VN_CUDA(cudaDeviceGetAttribute, &gpu->multiprocessors, cudaDevAttrMultiProcessorCount,
                   index);
}

static vn_status count_gpus(int *count, vn_error *err) {
    const cudaError_t result = cudaGetDeviceCount(count);
    if (result == cudaErrorNoDevice || (result == cudaSuccess && *count == 0)) {
        return VN_FAIL(err, VN_ERROR_DEVICE, "the NVIDIA driver finds no GPU");
    }
    if (result == cudaErrorInsufficientDriver) {
        return VN_FAIL(err, VN_ERROR_DEVICE, "the NVIDIA driver is too old for CUDA %d",
                       CUDART_VERSION / 1000);
    }
    if (result == cudaSuccess) return VN_OK;
    return VN_FAIL(err, VN_ERROR_DEVICE, "the NVIDIA driver does not start: %s",
                   cudaGetErrorString(result));
}

VN_API vn_plugin_opener vn_plugin_open;

vn_status vn_plugin_open(const char *version, vn_plugin *out, vn_error *err) {
    if (strcmp(version, VN_VERSION) != 0) {
        return VN_FAIL(err, VN_ERROR_DEVICE, "the CUDA backend is of version %s, and vernier of %s",
                       VN_VERSION, version);
    }
    int count = 0;
    VN_TRY(count_gpus(&count, err));
    gpus = calloc((size_t)count, sizeof *gpus);
    if (!gpus) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for the list of GPUs");
    for (int i = 0; i < count; i++) VN_TRY(describe_gpu(&gpus[i], i, err));
    gpu_count = count;
    *out = (vn_plugin){count, device_at, synchronize, trim};
    return VN_OK;
}
