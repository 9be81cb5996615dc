/* The element types of GGUF files, most of which are blocks of quantised weights. */
#ifndef VN_IO_GGML_TYPES_H
#define VN_IO_GGML_TYPES_H

#include "vernier/dtype.h"

typedef struct vn_ggml_type {
    const char *name;
    int block_elements, block_bytes; /* 0 for a type that is not read */
    vn_dtype dtype;                  /* of the loaded tensor */

    /* Turns one block into its weights. NULL where the elements are stored as they are. */
    void (*dequantize)(const uint8_t *block, float *weights);
} vn_ggml_type;

/* The type with this number in a file, or NULL. */
const vn_ggml_type *vn_ggml_type_find(uint32_t number);

#endif
