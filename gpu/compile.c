#include "compile.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* IEEE arithmetic: subnormals kept, division and roots correctly rounded, nothing fused. */
static const char *const fixed_options[] = {
    "--std=c++17",      "--ftz=false",  "--prec-div=true",
    "--prec-sqrt=true", "--fmad=false", "--device-as-default-execution-space"};
enum { FIXED_OPTIONS = sizeof fixed_options / sizeof *fixed_options };

uint64_t vn_digest(uint64_t digest, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        digest = (digest ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    }
    return digest;
}

static uint64_t digest_texts(uint64_t digest, const char *const *texts, int count) {
    for (int i = 0; i < count; i++) digest = vn_digest(digest, texts[i], strlen(texts[i]) + 1);
    return digest;
}

static vn_status check(nvrtcResult result, vn_error *err) {
    if (result == NVRTC_SUCCESS) return VN_OK;
    const vn_status kind = result == NVRTC_ERROR_OUT_OF_MEMORY ? VN_ERROR_MEMORY : VN_ERROR_DEVICE;
    return VN_FAIL(err, kind, "NVRTC failed: %s", nvrtcGetErrorString(result));
}

vn_status vn_compile_key(const char *source, int architecture, uint64_t *out, vn_error *err) {
    int numbers[] = {0, 0, architecture};
    VN_TRY(check(nvrtcVersion(&numbers[0], &numbers[1]), err));
    uint64_t digest = vn_digest(VN_DIGEST_START, numbers, sizeof numbers);
    digest = digest_texts(digest, fixed_options, FIXED_OPTIONS);
    digest = digest_texts(digest, vn_embedded_texts, vn_embedded_count);
    *out = digest_texts(digest, &source, 1);
    return VN_OK;
}

static vn_status explain(nvrtcProgram program, nvrtcResult result, int architecture,
                         vn_error *err) {
    size_t size = 0;
    VN_TRY(check(nvrtcGetProgramLogSize(program, &size), err));
    char *log = calloc(size + 1, 1);
    if (!log) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for the compiler's messages");
    vn_status status = check(nvrtcGetProgramLog(program, log), err);
    if (status == VN_OK) {
        status = VN_FAIL(err, VN_ERROR_DEVICE, "NVRTC cannot compile for sm_%d (%s): %.1200s",
                         architecture, nvrtcGetErrorString(result), log);
    }
    free(log);
    return status;
}

static vn_status build(nvrtcProgram program, int architecture, vn_image *out, vn_error *err) {
    char target[48];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", architecture);
    const char *options[FIXED_OPTIONS + 2] = {target,
                                              [FIXED_OPTIONS + 1] = "--fdevice-syntax-only"};
    memcpy(options + 1, fixed_options, sizeof fixed_options);
    const nvrtcResult result = nvrtcCompileProgram(program, FIXED_OPTIONS + 1 + !out, options);
    if (result != NVRTC_SUCCESS) return explain(program, result, architecture, err);
    if (!out) return VN_OK;
    VN_TRY(check(nvrtcGetCUBINSize(program, &out->size), err));
    out->bytes = malloc(out->size + 1);
    if (!out->bytes) return VN_FAIL(err, VN_ERROR_MEMORY, "no memory for a compiled kernel");
    return check(nvrtcGetCUBIN(program, out->bytes), err);
}

/* NVRTC loads this library by its bare name, and so misses it where only our run path leads to the
 * toolkit. Once it is loaded, that name finds it. If it is elsewhere, NVRTC searches as usual. */
static void load_builtins(void) {
    static void *builtins;
    int major = 0, minor = 0;
    Dl_info info;
    if (builtins || nvrtcVersion(&major, &minor) != NVRTC_SUCCESS) return;
    const char *slash = dladdr((void *)nvrtcVersion, &info) ? strrchr(info.dli_fname, '/') : NULL;
    if (!slash) return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - info.dli_fname),
             info.dli_fname, major, minor);
    builtins = dlopen(path, RTLD_LAZY);
}

vn_status vn_compile(const char *source, int architecture, vn_image *out, vn_error *err) {
    if (out) *out = (vn_image){0};
    load_builtins();
    nvrtcProgram program = NULL;
    VN_TRY(check(nvrtcCreateProgram(&program, source, "vernier.cu", vn_embedded_count,
                                    vn_embedded_texts, vn_embedded_names),
                 err));
    vn_status status = build(program, architecture, out, err);
    const nvrtcResult destroyed = nvrtcDestroyProgram(&program);
    if (status == VN_OK) status = check(destroyed, err);
    if (status == VN_OK || !out) return status;
    free(out->bytes);
    *out = (vn_image){0};
    return status;
}
