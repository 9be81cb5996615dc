/* From CUDA source to machine code: NVRTC, and the disk cache. Needs no GPU. */
#ifndef VN_GPU_COMPILE_H
#define VN_GPU_COMPILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tensor/error.h"
#include "variants.h"

/* The files that kernels may include, embedded by cmake/Embed.cmake. */
extern const char *const vn_embedded_names[], *const vn_embedded_texts[];
extern const int vn_embedded_count;

/* A cubin. Its owner frees `bytes`. */
typedef struct vn_image {
    char *bytes;
    size_t size;
} vn_image;

/* `architecture` is 90 for sm_90. With no `out`, the source is only checked. */
VN_CHECKED vn_status vn_compile(const char *source, int architecture, vn_image *out, vn_error *err);

/* A digest of all that decides the result: source, included files, options and compiler. */
VN_CHECKED vn_status vn_compile_key(const char *source, int architecture, uint64_t *out,
                                    vn_error *err);

#define VN_DIGEST_START UINT64_C(0xcbf29ce484222325)

/* FNV-1a. */
uint64_t vn_digest(uint64_t digest, const void *bytes, size_t size);

/* A kernel's machine code from the disk cache, or compiled and kept there if the cache has no sound
 * entry or if `renews`. The cache only saves time, so it is never the cause of a failure. */
VN_CHECKED vn_status vn_cached_image(const vn_variant_text *text, int architecture, bool renews,
                                     vn_image *out, vn_error *err);

#endif
