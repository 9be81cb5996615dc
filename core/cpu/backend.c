/* The CPU backend, and its small services to the rest of the core. */
#include <fftw3.h>
#include <string.h>

#include "cpu/blas.h"
#include "cpu/loops/draws.h"
#include "cpu/loops/products.h"
#include "tensor/pool.h"

static size_t element_size(vn_dtype dtype) { return vn_dtype_size(dtype); }

static vn_status upload(const vn_tensor *to, const void *from, vn_error *err) {
    (void)err;
    memcpy(to->data, from, (size_t)to->size * vn_dtype_size(to->dtype));
    return VN_OK;
}

static vn_status download(const vn_tensor *from, void *to, vn_error *err) {
    (void)err;
    memcpy(to, from->data, (size_t)from->size * vn_dtype_size(from->dtype));
    return VN_OK;
}

static const vn_backend backend = {
    .in_host_memory = true,
    .element_size = element_size,
    .allocate = vn_pool_allocate_for,
    .release = vn_pool_release_for,
    .upload = upload,
    .download = download,
    .kernels =
        {
#define VN_REQUIRED_KERNEL(name, ...) [VN_KERNEL_##name] = vn_cpu_##name,
#include "tensor/kernels.def"
        },
    .compare = vn_cpu_compare,
    .mean_magnitude = vn_cpu_mean_magnitude,
};

const vn_device vn_cpu_device = {&backend, 0, "cpu"};

vn_status vn_host_describe(vn_runtime_info *info, vn_error *err) {
    vn_blas_describe(info);
    info->fftw = fftw_version;
    return vn_cpu_describe_isa(info, err);
}

bool vn_host_fuses_products(void) { return vn_cpu_loops.product->fused[0] != NULL; }

void vn_host_cast(void *to, vn_dtype to_dtype, const void *from, vn_dtype from_dtype,
                  int64_t count) {
    vn_cpu_loops.cast[from_dtype][to_dtype](to, from, count);
}

void vn_host_draw(bool normal, vn_random random, int64_t start, int64_t count, int parts,
                  double *values) {
    (normal ? vn_cpu_loops.draw->normal : vn_cpu_loops.draw->uniform)(random, start, count, parts,
                                                                      values);
}

typedef struct generation {
    const vn_tensor *x;
    vn_dtype value_dtype;
    vn_generator generate;
    const void *context;
} generation;

static void generate_range(const void *context, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const generation *g = context;
    enum { CHUNK = VN_CHUNK_BYTES / sizeof(vn_element) };
    vn_element values[CHUNK];
    for (int64_t at = begin; at < end; at += CHUNK) {
        const int64_t count = vn_min(CHUNK, end - at);
        g->generate(g->context, at, count, values);
        vn_host_cast(g->x->data + at * (int64_t)vn_dtype_size(g->x->dtype), g->x->dtype, values,
                     g->value_dtype, count);
    }
}

void vn_host_generate(const vn_tensor *x, vn_dtype value_dtype, vn_generator generate,
                      const void *context) {
    const generation g = {x, value_dtype, generate, context};
    vn_host_parallel(vn_cpu_workers(x->size, x->size * 16), x->size, generate_range, &g);
}
