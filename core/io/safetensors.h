/* .safetensors: the length of a header in 64 bits, the header, and the tensors end to end. The
 * header is a JSON object that gives each name a dtype, a shape and the offsets of its bytes. */
#ifndef VN_IO_SAFETENSORS_H
#define VN_IO_SAFETENSORS_H

#include "io/json.h"

#define VN_METADATA_KEY "__metadata__"

enum { VN_LENGTH_SIZE = 8 };

typedef struct vn_safetensors_dtype {
    const char *name; /* NULL for one that the format lacks */
    int order;        /* files hold tensors in this order, widest first, which aligns them all */
} vn_safetensors_dtype;

extern const vn_safetensors_dtype vn_safetensors_dtypes[VN_DTYPE_COUNT];

#endif
