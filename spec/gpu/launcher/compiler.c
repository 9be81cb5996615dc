/* Stands in for NVRTC. The whole catalogue is already compiled into this library, so an image is
 * only the source, by which the runtime finds the kernel. */
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "launcher.h"

nvrtcResult nvrtcVersion(int *major, int *minor) {
    *major = *minor = 0; /* no real NVRTC shares a cache key with it */
    return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result) {
    (void)result;
    return "the launcher refused";
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name,
                               int count, const char *const *texts, const char *const *names) {
    (void)name, (void)count, (void)texts, (void)names;
    char *image = NULL;
    if (asprintf(&image, LAUNCHER_IMAGE "%s", source) < 0) return NVRTC_ERROR_OUT_OF_MEMORY;
    *program = (nvrtcProgram)image;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
    free(*program);
    return NVRTC_SUCCESS;
}

/* The host's compiler was told the same, so the results stand for the GPU's only with these. */
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
    (void)program;
    static const char *const needed[] = {"--gpu-architecture=sm_90", "--fmad=false", "--ftz=false",
                                         "--prec-div=true", "--prec-sqrt=true"};
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++) {
        bool is_given = false;
        for (int j = 0; j < count; j++) is_given = is_given || strcmp(options[j], needed[i]) == 0;
        launcher_require(is_given, needed[i]);
    }
    launcher.compiles++;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
    *size = strlen((const char *)program) + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *out) {
    memcpy(out, program, strlen((const char *)program) + 1);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
    (void)program;
    *size = 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
    (void)program;
    *log = '\0';
    return NVRTC_SUCCESS;
}
