/* The libFuzzer harness that scripts/fuzz builds. Each input is opened as every format. Tensors
 * come from malloc here, so that ASan sees their exact ends, and none may be larger than the input
 * could hold. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vernier/io.h>

#include "../../../core/tensor/backend.h"
#include "tensor/threads.h"

enum { FORMATS = 5, MOST_DEFLATED = 1032, MOST_DEQUANTIZED = 8 };

static const char *const paths[FORMATS] = {"input.npy", "input.npz", "input.safetensors",
                                           "input.json", "input.gguf"};
static int input;
static size_t most_bytes;
static const unsigned char *latest_block;

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "fuzz: %s\n", what);
    abort();
}

static vn_status allocate(const vn_device *device, size_t bytes, void **out, vn_error *err) {
    (void)device, (void)err;
    require(bytes <= most_bytes, "a tensor is larger than the file could hold");
    *out = malloc(bytes);
    latest_block = *out;
    return VN_OK;
}

static void release(const vn_device *device, void *block, size_t bytes) {
    (void)device, (void)bytes;
    free(block);
}

static size_t element_size(vn_dtype dtype) { return vn_dtype_describe(dtype)->size; }

/* It does not claim host memory, or small tensors would lie inside their headers. */
static const vn_backend backend = {false, element_size, allocate, release};
const vn_device vn_cpu_device = {&backend, 0, "cpu"};

vn_status vn_device_find(const char *name, const vn_device **out, vn_error *err) {
    (void)name, (void)err;
    *out = &vn_cpu_device;
    return VN_OK;
}

int vn_host_threads(void) { return 1; }
void vn_host_parallel(int most, int64_t count, vn_work work, const void *context) {
    (void)most;
    work(context, 0, count, 0);
}

static void check_refusal(vn_status status, const vn_error *err) {
    require(status == VN_ERROR_FILE && err->status == status, err->message);
    for (const char *at = err->message; *at; at++) {
        require((unsigned char)*at >= ' ', "a message holds a control character");
    }
}

static void read_all(const char *path) {
    vn_error err;
    vn_file *file = NULL;
    vn_status status = vn_file_open(path, &file, &err);
    if (status != VN_OK) {
        check_refusal(status, &err);
        return;
    }
    const char *name = NULL;
    for (int64_t i = 0; (name = vn_file_name_at(file, i)); i++) {
        vn_tensor *x = NULL;
        status = vn_file_read(file, name, NULL, &x, &err);
        if (status != VN_OK) check_refusal(status, &err);
        for (int64_t at = 0; x && vn_tensor_dtype(x) == VN_BOOL && at < vn_tensor_size(x); at++) {
            require(latest_block[at] <= 1, "a bool is neither 0 nor 1");
        }
        vn_tensor_release(x);
    }
    const vn_file_metadata *item = NULL;
    for (int64_t i = 0; (item = vn_file_metadata_at(file, i)); i++) {
        require(strlen(item->key) + strlen(item->value) < most_bytes, "the metadata is too long");
    }
    vn_file_close(file);
}

/* The paths are links, in the current folder, to one file in memory. */
static void make_input(void) {
    input = memfd_create("input", 0);
    char target[64];
    snprintf(target, sizeof target, "/proc/self/fd/%d", input);
    for (int i = 0; i < FORMATS; i++) {
        unlink(paths[i]);
        require(input > 0 && symlink(target, paths[i]) == 0, "cannot make the input file");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!input) make_input();
    require(ftruncate(input, (off_t)size) == 0 && pwrite(input, data, size, 0) == (ssize_t)size,
            "cannot write the input file");
    for (int i = 0; i < FORMATS; i++) {
        most_bytes = size * (i == VN_FILE_NPZ    ? MOST_DEFLATED
                             : i == VN_FILE_GGUF ? MOST_DEQUANTIZED
                                                 : 1);
        read_all(paths[i]);
    }
    return 0;
}
