/* The reference backend's table. A row of tensor/kernels.def asks for a function vn_reference_NAME,
 * which any file of this folder may define. */
#include "reference/cell.h"
#include "tensor/pool.h"

enum {
    CALL_WORK = 500, /* of one kernel, apart from its elements */
    LEAST_ROUNDED = 64 << 10,
};

vn_status vn_reference_missing(vn_map_id map, vn_dtype dtype, vn_error *err) {
    return VN_FAIL(err, VN_ERROR_TYPE, "%s has no reference for %s", vn_maps[map].name,
                   vn_dtype_name(dtype));
}

static vn_status run(vn_kernel_id id, vn_kernel *kernel, const vn_task *task, vn_error *err) {
    vn_reference_count_work(CALL_WORK);
    VN_TRY(kernel(task, err));
    return vn_model.sample ? vn_reference_sample(id, task, err) : VN_OK;
}

#define VN_FUSED_KERNEL(name, ...)
#define VN_REQUIRED_KERNEL(name, ...)                                                              \
    static vn_status run_##name(const vn_task *task, vn_error *err) {                              \
        return run(VN_KERNEL_##name, vn_reference_##name, task, err);                              \
    }
#include "tensor/kernels.def"

static vn_status run_pick(const vn_task *task, vn_error *err) {
    return run(VN_KERNEL_pick, vn_reference_pick, task, err);
}

static size_t element_size(vn_dtype dtype) { return vn_cell_size(dtype); }

/* A check's cases have many sizes, and with few sizes of block they find one to use again. The
 * room past the planes is never touched. */
static size_t capacity_for(size_t bytes) {
    const bool is_rounded = bytes > LEAST_ROUNDED && bytes < VN_POOL_CAP / 4;
    return is_rounded ? (size_t)2 << (63 - __builtin_clzll(bytes - 1)) : bytes;
}

static vn_status allocate(const vn_device *device, size_t bytes, void **out, vn_error *err) {
    return vn_pool_allocate_for(device, capacity_for(bytes), out, err);
}

static void release(const vn_device *device, void *block, size_t bytes) {
    vn_pool_release_for(device, block, capacity_for(bytes));
}

static const vn_backend backend = {
    .in_host_memory = true,
    .element_size = element_size,
    .allocate = allocate,
    .release = release,
    .upload = vn_reference_upload,
    .download = vn_reference_download,
    .kernels =
        {
            /* Composed of comparisons, an index could not be told from any other. */
            [VN_KERNEL_pick] = run_pick,
#define VN_FUSED_KERNEL(name, ...)
#define VN_REQUIRED_KERNEL(name, ...) [VN_KERNEL_##name] = run_##name,
#include "tensor/kernels.def"
        },
};

/* It answers to "cpu", so that a function that asks for its input's device can name it again. */
const vn_device vn_reference_device = {&backend, 0, "cpu"};
