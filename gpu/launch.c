/* Finding a kernel (in memory, on disk, or by compiling it) and queueing it. */
#include <stdio.h>
#include <stdlib.h>

#include "compile.h"
#include "gpu.h"

/* A library that yields its kernel stays loaded for the life of the process. */
static vn_status load(const vn_image *image, const char *name, cudaKernel_t *out, vn_error *err) {
    cudaLibrary_t library = NULL;
    VN_TRY(VN_CUDA(cudaLibraryLoadData, &library, image->bytes, NULL, NULL, 0, NULL, NULL, 0));
    cudaKernel_t kernel = NULL;
    const vn_status status = VN_CUDA(cudaLibraryGetKernel, &kernel, library, name);
    if (status == VN_OK) {
        *out = kernel;
    } else {
        VN_TRY(VN_CUDA(cudaLibraryUnload, library));
    }
    return status;
}

static vn_status obtain(const vn_gpu *gpu, vn_variant variant, cudaKernel_t *out, vn_error *err) {
    vn_variant_text text;
    vn_variant_describe(variant, &text);
    if (!vn_variant_exists(variant)) {
        return VN_FAIL(err, VN_ERROR_DEVICE, "the CUDA backend has no kernel %s", text.name);
    }
    for (bool renews = false;; renews = true) {
        vn_image image;
        VN_TRY(vn_cached_image(&text, gpu->architecture, renews, &image, err));
        const vn_status status = load(&image, text.name, out, err);
        free(image.bytes);
        if (status != VN_ERROR_DEVICE || renews) return status;
        VN_TRY(vn_gpu_check_alive(err)); /* the driver refused the entry, so it is replaced */
    }
}

vn_status vn_gpu_launch(vn_gpu *gpu, vn_variant variant, int64_t blocks, void *arguments,
                        vn_error *err) {
    if (!gpu->kernels) gpu->kernels = calloc(VN_VARIANT_LIMIT, sizeof(cudaKernel_t));
    if (!gpu->kernels) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for the table of kernels");
    cudaKernel_t *kernel = &gpu->kernels[vn_variant_number(variant)];
    if (!*kernel) VN_TRY(obtain(gpu, variant, kernel, err));
    const dim3 grid = {(unsigned)vn_min(blocks, gpu->most_blocks), 1, 1};
    const dim3 block = {VN_THREADS, 1, 1};
    return VN_CUDA(cudaLaunchKernel, *kernel, grid, block, &arguments, 0, NULL);
}
