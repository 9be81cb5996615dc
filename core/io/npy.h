/* The header of an .npy file, which each member of an .npz archive also has. */
#ifndef VN_IO_NPY_H
#define VN_IO_NPY_H

#include "io/file.h"

/* Gives the next `size` bytes, all of them. */
typedef vn_status (*vn_byte_source)(void *context, void *bytes, int64_t size, vn_error *err);

/* Reads up to the elements of a source of `size` bytes, which they must fill exactly. */
VN_CHECKED vn_status vn_npy_read_header(vn_byte_source next, void *context, int64_t size,
                                        vn_stored *out, vn_error *err);

/* Reads the Python dictionary in a header. `text` has a zero byte after its `size`. */
VN_CHECKED vn_status vn_npy_parse(const char *text, size_t size, vn_stored *out, vn_error *err);

/* NumPy's kind and size, as "f4". NULL for a dtype that it lacks. */
const char *vn_npy_code(vn_dtype dtype);

typedef struct vn_npy_header {
    int64_t size;
    char bytes[512];
} vn_npy_header;

/* The one that numpy.save writes for x in C order. */
vn_npy_header vn_npy_header_for(const vn_tensor *x);

#endif
